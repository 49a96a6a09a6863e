//! Sorts every node and attribute of a page into the digests that it can bear on.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

use super::ElementKind;
use super::attributes::{Effect, OwnOrigins, effect_of};
use super::code::{Code, Place};
use crate::browser::MarkupNode;
use crate::capture::css::name_hash;
use crate::capture::interstitial::{FEWEST_WORDS_OF_CONTENT, is_around_the_content};
use crate::support::digest::quick_hash;

/// What these show is not in the document.
const OPAQUE_BOXES: [&str; 6] = ["canvas", "video", "audio", "object", "embed", "marquee"];
const SVG_ANIMATIONS: [&str; 4] = ["animate", "animatetransform", "animatemotion", "set"];
/// These draw nothing, whatever their attributes.
pub(super) const NOT_DRAWN: [&str; 5] = ["script", "style", "link", "meta", "noscript"];
/// A server may refuse a file by its referrer.
pub const META_THAT_IS_DRAWN: [&str; 7] =
    ["viewport", "handheldfriendly", "mobileoptimized", "text-scale", "color-scheme", "content-language", "referrer"];

#[derive(Default)]
pub struct Nodes {
    pub structure: Xxh3Default,
    pub building_blocks: BTreeSet<u64>,
    pub text: u64,
    pub layout: Xxh3Default,
    pub shown: Xxh3Default,
    /// The code and attributes of its `script` elements.
    pub script_elements: Xxh3Default,
    /// How many elements come before each of those.
    elements_before_scripts: Vec<usize>,
    pub wiring: Xxh3Default,
    pub semantics: Xxh3Default,
    pub metadata: Xxh3Default,
    pub element_kinds: HashMap<u64, ElementKind>,
    /// Of the inline scripts.
    pub code: Code,
    pub is_opaque: bool,
    has_password_field: bool,
    pub words_of_content: usize,
    /// How many elements there were so far, apart from those of the head.
    elements: usize,
}

/// An element, as the nodes inside it need to know it.
#[derive(Clone, Default)]
struct Parent {
    tag: String,
    depth: usize,
    /// Of its tag and classes, and those of all around it.
    lineage: u64,
    is_in_head: bool,
    is_around_the_content: bool,
}

impl MarkupNode<'_> {
    pub(super) fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }

    pub(super) fn is_element(&self) -> bool {
        !self.name.starts_with(['#', ':'])
    }

    pub(super) fn resolve(&self, address: &str) -> Option<Url> {
        Url::parse(self.base_url).ok()?.join(address).ok()
    }

    fn is_a_plain_link(&self) -> bool {
        !self.attribute("href").is_empty() && self.attribute("role").is_empty()
    }

    /// Its tag, id and classes, as selectors know them.
    pub(super) fn names(&self) -> impl Iterator<Item = u64> {
        let classes = self.attribute("class").split_ascii_whitespace().map(|class| name_hash(".", class));
        let tag = self.name.rsplit(':').next().unwrap_or_default();
        classes.chain([name_hash("", tag), name_hash("#", self.attribute("id"))])
    }
}

impl Nodes {
    /// `styled` has the attributes that style rules ask about, each with whether its value matters to them.
    pub fn read(documents: &[Vec<MarkupNode>], styled: &HashMap<String, bool>, origins: &OwnOrigins) -> Nodes {
        let mut read = Nodes::default();
        for nodes in documents {
            let mut parents: Vec<Parent> = Vec::with_capacity(nodes.len());
            for (index, node) in nodes.iter().enumerate() {
                let root = Parent::default();
                let parent = node.parent.map_or(&root, |parent| &parents[parent]);
                let mut own = Parent { depth: parent.depth + 1, tag: String::new(), ..*parent };
                node.boxes.iter().for_each(|boxes| (read.elements, boxes).hash(&mut read.layout));
                node.shown.hash(&mut read.shown);
                read.is_opaque |= node.is_in_closed_shadow_tree;
                if node.name == "#text" {
                    read.add_text(node, parent, origins);
                } else if node.is_element() {
                    own.tag = node.name.to_ascii_lowercase();
                    own.lineage = quick_hash((parent.lineage, node.name, node.attribute("class")));
                    own.is_in_head |= own.tag == "head";
                    own.is_around_the_content |= is_around_the_content(&own.tag, node.attribute("role"));
                    let is_named_by_text = nodes.get(index + 1).is_some_and(|next| is_text_of(next, index));
                    read.add_element(node, &own, is_named_by_text, styled, origins);
                }
                parents.push(own);
            }
        }
        read
    }

    /// A script that has moved finds other elements as it runs.
    pub fn script_places(&self) -> Vec<Place> {
        let place = |&before: &usize| match self.elements - before {
            after if after < before => Place::FromTheEnd(after),
            _ => Place::FromTheStart(before),
        };
        self.elements_before_scripts.iter().map(place).collect()
    }

    pub fn may_be_placeholder(&self) -> bool {
        self.has_password_field || self.words_of_content < FEWEST_WORDS_OF_CONTENT
    }

    fn add_text(&mut self, node: &MarkupNode, parent: &Parent, origins: &OwnOrigins) {
        match &*parent.tag {
            "script" => {
                let code = origins.remove_from(node.text);
                code.hash(&mut self.script_elements);
                self.code.add_inline_script(&code);
            }
            "style" | "noscript" => {}
            _ if parent.is_in_head => node.text.hash(&mut self.metadata),
            _ => {
                self.text = self.text.wrapping_add(quick_hash(node.text));
                (self.elements, parent.depth, node.text).hash(&mut self.layout);
                if node.boxes.is_some() && !parent.is_around_the_content {
                    self.words_of_content += node.text.split_whitespace().take(FEWEST_WORDS_OF_CONTENT).count();
                }
            }
        }
    }

    fn add_element(
        &mut self,
        node: &MarkupNode,
        own: &Parent,
        is_named_by_text: bool,
        styled: &HashMap<String, bool>,
        origins: &OwnOrigins,
    ) {
        let (tag, kind) = (&*own.tag, node.attribute("type"));
        self.is_opaque |= (OPAQUE_BOXES.contains(&tag) && node.boxes.is_some()) || SVG_ANIMATIONS.contains(&tag);
        self.has_password_field |= kind.eq_ignore_ascii_case("password");
        let is_hidden_field = tag == "input" && kind.eq_ignore_ascii_case("hidden");
        let is_drawn_meta = tag == "meta"
            && ["name", "http-equiv"]
                .iter()
                .any(|key| META_THAT_IS_DRAWN.contains(&&*node.attribute(key).to_lowercase()));
        if tag == "script" {
            self.elements_before_scripts.push(self.elements);
        }
        if !own.is_in_head {
            self.elements += 1;
            self.building_blocks.insert(own.lineage);
            (tag, own.depth, Some(node.control_state).filter(|_| !is_hidden_field)).hash(&mut self.structure);
            let kind = quick_hash((tag, node.attribute("class"), origins.remove_from(node.attribute("style"))));
            self.element_kinds
                .entry(kind)
                .or_insert_with(|| ElementKind { names: node.names().collect(), is_stacked: node.is_stacked });
        }
        for (name, written) in &node.attributes {
            let name = if name.bytes().any(|it| it.is_ascii_uppercase()) { &name.to_ascii_lowercase() } else { *name };
            let value = origins.remove_from(written);
            let effect = match (tag, name) {
                _ if is_drawn_meta => Effect::Drawing,
                ("script", _) if !matches!(name, "src" | "nonce" | "integrity") => Effect::Scripts,
                _ if NOT_DRAWN.contains(&tag) || (is_hidden_field && name == "value") => Effect::Metadata,
                ("a", "title") if is_named_by_text && node.is_a_plain_link() => Effect::Metadata,
                _ => effect_of(tag, name, &value),
            };
            self.is_opaque |= value.starts_with("blob:");
            if effect == Effect::Drawing && name != "id" {
                self.building_blocks.insert(quick_hash((own.lineage, name, &value)));
            }
            let (digest, place) = match effect {
                Effect::Drawing => (&mut self.structure, self.elements),
                Effect::Scripts => (&mut self.script_elements, self.elements_before_scripts.len()),
                Effect::Wiring => (&mut self.wiring, self.elements),
                Effect::Semantics => (&mut self.semantics, self.elements),
                Effect::Metadata => (&mut self.metadata, self.elements),
            };
            (place, name, &value).hash(digest);
            // Chrome's own style sheet asks whether a link has an address, and an abbreviation a title.
            let is_styled_by_chrome = matches!((tag, name), ("a", "href") | ("abbr" | "acronym", "title"));
            match styled.get(name).copied().or(is_styled_by_chrome.then_some(false)) {
                Some(value_matters) if !own.is_in_head && name != "id" => {
                    let as_styled = quick_hash((own.lineage, name, value_matters.then_some(written)));
                    as_styled.hash(&mut self.structure);
                    self.building_blocks.insert(as_styled);
                }
                _ => {}
            }
        }
    }
}

fn is_text_of(node: &MarkupNode, parent: usize) -> bool {
    node.parent == Some(parent) && node.name == "#text" && node.boxes.is_some() && !node.text.trim().is_empty()
}
