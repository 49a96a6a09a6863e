//! Tells Chrome's own rounding from a change.
//!
//! Chrome blends a page in layers, and styles that show nothing, such as `overflow` or `will-change`, decide which
//! boxes get a layer of their own. The same shadow or image then comes out a few levels of 255 apart. That is let off
//! only where all that is drawn is known to be the same: equal styles and text, and images with equal bytes. A canvas,
//! a video, an inline SVG and an image with other bytes are compared exactly.

use super::box_tree::have_same_image_files;
use super::display_list::{Layer, Paint};
use super::scan_state::PixelScan;
use crate::capture::model::ImageFiles;
use crate::capture::model::Side::Target;

/// How far blending in another order takes a channel.
const BLENDING_ERROR: u8 = 3;
/// The same, for an image that is also scaled from another origin.
pub const SCALING_ERROR: u8 = 8;

impl PixelScan<'_> {
    /// How much a channel may differ by rounding alone, where the target shows `stack` and no cause was found.
    pub fn rounding_error(&self, stack: &[&Layer], (x, y): (i32, i32)) -> u8 {
        let is_one_fill = stack.first().is_none_or(|top| top.opaque.is_some() && top.flat.contains(x, y));
        let pictures: Vec<usize> = stack.iter().filter(|it| self.has_picture(it)).map(|it| it.index).collect();
        if is_one_fill || !pictures.iter().all(|index| have_same_image_files(self.pages, *index)) {
            0
        } else if pictures.is_empty() {
            BLENDING_ERROR
        } else {
            SCALING_ERROR
        }
    }

    fn has_picture(&self, layer: &Layer) -> bool {
        layer.paint == Paint::Picture || self.pages[Target].at(layer.index).images != ImageFiles::None
    }
}
