use serde::{Deserialize, Serialize};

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
    pub picture: Picture,
}
