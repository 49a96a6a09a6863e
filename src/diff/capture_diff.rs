//! All that differs between two captures.

use std::sync::Arc;

use super::difference::Difference;
use super::pixels::ImageDiff;
use crate::capture::model::Picture;
use crate::support::geometry::Rect;

#[derive(Default)]
pub struct CaptureDiff {
    pub differences: Vec<Difference>,
    pub images: Vec<ChangedImage>,
    /// The ids that a page has lost and that are no difference, unless another page links to them.
    pub lost_ids: Vec<String>,
}

pub struct ChangedImage {
    /// A relative path without its `.png`.
    pub name: String,
    pub pictures: [Arc<Picture>; 2],
    pub diff_png: Vec<u8>,
    pub changed_pixels: u64,
    pub regions: Vec<Rect>,
}

impl ChangedImage {
    pub(super) fn from_plain(name: String, pictures: [Arc<Picture>; 2], drawn: ImageDiff) -> ChangedImage {
        let changed_pixels = drawn.added + drawn.removed + drawn.changed;
        ChangedImage { name, pictures, diff_png: drawn.png, changed_pixels, regions: drawn.regions }
    }
}
