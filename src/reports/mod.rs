//! Views of a [`crate::verdict::model::Report`], one module for each format.

pub mod comment;
#[cfg(test)]
mod fixture;
pub mod gaps;
pub mod github;
pub mod history;
pub mod html;
pub mod junit;
pub mod phrases;
#[cfg(feature = "cli")]
pub mod terminal;
#[cfg(feature = "terminal-images")]
mod terminal_image;
pub mod tour_summary;
