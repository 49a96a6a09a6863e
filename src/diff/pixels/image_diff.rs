//! The result of comparing two pictures.

use crate::support::geometry::Rect;

/// How two pictures differ. At least one pixel is added, removed or changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageDiff {
    /// The diff image, as wide and as tall as the larger of the two: the target faded to grey, with what was added in
    /// green, changed in red and moved in faint blue. Orange shows what was removed, or a line where it was.
    pub png: Vec<u8>,
    /// Width and height.
    pub baseline_size: (u32, u32),
    /// Width and height.
    pub target_size: (u32, u32),
    /// Pixels in rows or columns that only the target has.
    pub added: u64,
    /// Pixels in rows or columns that only the baseline has.
    pub removed: u64,
    /// Pixels that both have, in different colours.
    pub changed: u64,
    /// Pixels that are the same, but higher or lower.
    pub moved: u64,
    /// Where the diff image shows added, removed or changed pixels: at most 200 rectangles, from the top.
    pub regions: Vec<Rect>,
}
