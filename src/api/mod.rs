//! The library's public face.

mod comparison;
mod diffs;
mod rules;

pub use comparison::Comparison;
pub use diffs::{diff_images, diff_json, diff_trees};
pub use rules::{Applied, Rules};
