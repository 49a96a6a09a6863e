//! The elements that have no box in this window, and that a rule for another may show.

use std::collections::HashMap;

use super::attributes::{Effect, OwnOrigins, effect_of};
use super::files::{FileDigests, address_digest};
use super::nodes::NOT_DRAWN;
use crate::browser::MarkupNode;
use crate::capture::resources::SiteAccess;
use crate::support::digest::quick_hash;

/// By a digest of all that it would draw but its words, which are read as hidden text: what selectors know each by, or
/// one of the hidden elements around it.
pub type HiddenElements = HashMap<u64, Vec<u64>>;

/// How far out a hidden element is looked for.
const MOST_LEVELS: usize = 12;

pub fn read(documents: &[Vec<MarkupNode>], files: &FileDigests, access: SiteAccess) -> HiddenElements {
    let (origins, mut hidden) = (OwnOrigins::of(access), HiddenElements::new());
    let is_hidden = |node: &&MarkupNode| node.is_element() && node.boxes.is_none();
    for nodes in documents {
        for node in nodes.iter().filter(is_hidden) {
            let tag = node.name.to_ascii_lowercase();
            let drawn = node.attributes.iter().filter(|(name, value)| {
                *name != "id" && !NOT_DRAWN.contains(&&*tag) && effect_of(&tag, name, value) == Effect::Drawing
            });
            let attributes = Vec::from_iter(drawn.map(|(name, value)| (name, origins.remove_from(value))));
            let source = Some(node.attribute("src")).filter(|it| !it.is_empty()).and_then(|it| node.resolve(it));
            let image = source.and_then(|url| files.get(&address_digest(access.site, url.as_str())));
            let lineage = std::iter::successors(Some(node), |inner| Some(&nodes[inner.parent?])).take_while(is_hidden);
            let names = Vec::from_iter(lineage.take(MOST_LEVELS).flat_map(MarkupNode::names));
            hidden.insert(quick_hash((attributes, image, &names)), names);
        }
    }
    hidden
}
