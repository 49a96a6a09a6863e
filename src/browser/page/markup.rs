//! Reads a page's documents as they are now, node by node, and the files that it has loaded.

use chromiumoxide::cdp::browser_protocol::dom_snapshot::CaptureSnapshotParams;

use super::Page;
use super::dom_snapshot::{Document, Snapshot};
use crate::browser::error::BrowserResult;
use crate::support::digest::quick_hash;

/// Equal markup and style sheets give equal styles. These few are read all the same, in case a sheet was not heeded.
const CHECKED_STYLES: [&str; 6] = ["z-index", "color", "background-color", "font-family", "opacity", "visibility"];

/// The documents of all frames, with their shadow trees in place.
pub struct Markup {
    snapshot: Snapshot,
    /// Some frame runs in another process, and is missing.
    pub is_partial: bool,
}

pub struct MarkupNode<'a> {
    /// An index among the nodes of its document.
    pub parent: Option<usize>,
    /// `DIV`, `svg`, `#text`, `::before` and so on.
    pub name: &'a str,
    /// A text's.
    pub text: &'a str,
    pub attributes: Vec<(&'a str, &'a str)>,
    /// That of its document.
    pub base_url: &'a str,
    /// Of the value of a control, and whether it is checked or selected.
    pub control_state: u64,
    /// Of the places, texts and some styles of its boxes, if it has any.
    pub boxes: Option<u64>,
    /// Of only the texts of its boxes, and whether they are visible.
    pub shown: u64,
    /// It has a `z-index`.
    pub is_stacked: bool,
    /// No script of ours can reach it, if it was declared so in HTML.
    pub is_in_closed_shadow_tree: bool,
}

impl Markup {
    /// The nodes of each document, each before those inside it.
    pub fn documents(&self) -> impl Iterator<Item = Vec<MarkupNode<'_>>> {
        self.snapshot.documents.iter().map(|document| self.nodes_of(document))
    }

    fn nodes_of<'a>(&'a self, Document { nodes, layout, base_url, .. }: &'a Document) -> Vec<MarkupNode<'a>> {
        let string = |index: &i64| self.snapshot.string(*index);
        let mut boxes = vec![None; nodes.parent_index.len()];
        let mut shown = vec![0; nodes.parent_index.len()];
        let mut is_stacked = vec![false; nodes.parent_index.len()];
        for (index, node) in layout.node_index.iter().enumerate() {
            let styles = Vec::from_iter(layout.styles[index].iter().map(string));
            let style = |name: &str| CHECKED_STYLES.iter().zip(&styles).find(|it| *it.0 == name).map(|it| *it.1);
            is_stacked[*node] = style("z-index").is_some_and(|z_index| z_index != "auto");
            shown[*node] = quick_hash((shown[*node], string(&layout.text[index]), style("visibility")));
            let bounds = layout.bounds[index].map(f32::to_bits);
            boxes[*node] = Some(quick_hash((boxes[*node], bounds, string(&layout.text[index]), styles)));
        }
        let node = |index: usize| {
            let value = nodes.input_value.get(index).or(nodes.text_value.get(index));
            let is_on = nodes.input_checked.has(index) || nodes.option_selected.has(index);
            MarkupNode {
                parent: usize::try_from(nodes.parent_index[index]).ok(),
                name: string(&nodes.node_name[index]),
                text: string(&nodes.node_value[index]),
                attributes: nodes.attributes[index]
                    .chunks_exact(2)
                    .map(|it| (string(&it[0]), string(&it[1])))
                    .collect(),
                base_url: string(base_url),
                control_state: quick_hash((value.as_ref().map(string), is_on)),
                boxes: boxes[index],
                shown: shown[index],
                is_stacked: is_stacked[index],
                is_in_closed_shadow_tree: nodes.shadow_root_type.get(index).is_some_and(|it| string(&it) == "closed"),
            }
        };
        (0..nodes.parent_index.len()).map(node).collect()
    }
}

impl Page<'_> {
    pub async fn markup(&self) -> BrowserResult<Markup> {
        let params = CaptureSnapshotParams::new(CHECKED_STYLES.map(String::from).into());
        let snapshot = self.tab.session.call_as(params).await?;
        Ok(Markup {
            snapshot,
            is_partial: self.tab.frames().iter().any(|frame| frame.session.id != self.tab.session.id),
        })
    }
}
