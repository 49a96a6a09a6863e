//! Compares pictures exactly, and draws what differs.
//!
//! Samples are compared as stored: gamma and colour profiles are not applied. Fully transparent pixels are all equal.

mod bitmap;
mod codec;
mod equality;
mod painter;
mod pixel;
mod regions;
mod rows;
mod similarity;

pub use codec::{picture_from_png, to_png};
pub use equality::differs;
pub use painter::{DiffPainter, Mark};
pub use regions::RegionFinder;
pub use rows::Rows;
pub use similarity::similarity;
