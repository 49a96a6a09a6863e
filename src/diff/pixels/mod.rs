//! Compares pictures exactly, and draws what differs.
//!
//! Samples are compared as stored: gamma and colour profiles are not applied. Fully transparent pixels are all equal.

mod align;
mod bitmap;
mod canvas;
mod codec;
mod engine;
mod equality;
mod gutters;
mod image_diff;
mod layout;
mod painter;
mod pixel;
mod regions;
mod rows;
mod similarity;
#[cfg(test)]
mod tests;

pub use codec::picture_from_png;
pub use engine::{diff_named, diff_pictures};
pub use equality::{differs, is_of_one_colour};
pub use image_diff::ImageDiff;
pub use painter::{DiffPainter, Mark};
pub use regions::RegionFinder;
pub use rows::{Rows, to_png};
pub use similarity::similarity;
