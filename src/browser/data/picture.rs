use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Layout;
use crate::support::geometry::Rect;

/// An image kept as PNG tiles, so that a very tall page is never decoded at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// They cover the picture, row by row. Where two overlap, the later one counts.
    pub tiles: Vec<Tile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tile {
    pub area: Rect,
    #[serde(with = "serde_bytes")]
    pub png: Vec<u8>,
}

/// What a `screenshot` step saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shot {
    /// The path that the step gave, such as `shots/home.png`.
    pub path: String,
    /// The page, then the whole content of each element that scrolls inside it.
    pub panes: Vec<Pane>,
    /// Taken only when it may be needed to explain a difference.
    pub layout: Option<Layout>,
    /// The DOM ids of what it is a picture of, such as an opened menu, if the rest is only its background.
    pub subject: Option<Vec<u32>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pane {
    pub picture: Arc<Picture>,
    /// The picture's top left corner, in the CSS pixels of the layout.
    pub origin: (f32, f32),
    /// Picture pixels to a CSS pixel.
    pub scale: f32,
    /// The DOM id of the element that scrolls; 0 for the page.
    pub scroller: u32,
}

impl Picture {
    /// Adds a tile, growing to hold it.
    pub fn add(&mut self, tile: Tile) {
        self.width = self.width.max(tile.area.right() as u32);
        self.height = self.height.max(tile.area.bottom() as u32);
        self.tiles.push(tile);
    }
}

impl Shot {
    /// Equal for two screenshots whose bytes are equal.
    pub fn quick_hash(&self) -> u64 {
        let tiles = self.panes.iter().flat_map(|pane| &pane.picture.tiles);
        crate::support::digest::quick_hash(tiles.map(|tile| (tile.area, &tile.png)).collect::<Vec<_>>())
    }
}
