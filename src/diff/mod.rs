//! Finds the differences between two captures.

mod align;
mod capture_diff;
pub mod colour;
mod describe;
mod difference;
mod excerpt;
mod harm;
pub mod json;
mod later;
mod lines;
mod looks;
pub mod noise;
pub mod normalize;
pub mod page_fields;
pub mod pixels;
mod previews;
pub mod repeats;
mod response;
pub mod role_words;
mod rows;
mod sections;
mod sentences;
pub mod substitution;
#[cfg(test)]
pub mod tests;
mod timings;
pub mod tree;
mod visual;
pub mod words;

pub use capture_diff::{CaptureDiff, ChangedImage};
pub use difference::*;
pub use excerpt::BodyExcerpt;
pub use sections::{DiffOptions, diff_captures};
