//! Chrome's answer to `DOMSnapshot.captureSnapshot`: every node of every frame, with its box and some of its styles.

use serde::Deserialize;

use crate::browser::data::Bounds;

/// Numbers that stand for strings index [`Snapshot::strings`]; -1 is none.
#[derive(Deserialize)]
pub struct Snapshot {
    pub documents: Vec<Document>,
    pub strings: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Document {
    #[serde(rename = "baseURL")]
    pub base_url: i64,
    pub nodes: Nodes,
    pub layout: Boxes,
    pub text_boxes: TextBoxes,
    pub scroll_offset_x: f32,
    pub scroll_offset_y: f32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Nodes {
    pub parent_index: Vec<i64>,
    pub node_name: Vec<i64>,
    pub node_value: Vec<i64>,
    pub backend_node_id: Vec<u32>,
    pub attributes: Vec<Vec<i64>>,
    pub input_value: Sparse,
    pub text_value: Sparse,
    pub input_checked: Sparse,
    pub option_selected: Sparse,
    pub shadow_root_type: Sparse,
    pub content_document_index: Sparse,
    #[serde(rename = "currentSourceURL")]
    pub current_source_url: Sparse,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sparse {
    pub index: Vec<usize>,
    pub value: Vec<i64>,
}

impl Sparse {
    /// For a flag, which has no values.
    pub fn has(&self, node: usize) -> bool {
        self.index.binary_search(&node).is_ok()
    }

    pub fn get(&self, node: usize) -> Option<i64> {
        self.index.binary_search(&node).ok().map(|position| self.value[position])
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Boxes {
    pub node_index: Vec<usize>,
    pub styles: Vec<Vec<i64>>,
    pub bounds: Vec<Bounds>,
    pub text: Vec<i64>,
    pub paint_orders: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TextBoxes {
    pub layout_index: Vec<usize>,
    pub bounds: Vec<Bounds>,
}

impl Snapshot {
    pub fn string(&self, index: i64) -> &str {
        usize::try_from(index).ok().and_then(|index| self.strings.get(index)).map_or("", String::as_str)
    }
}
