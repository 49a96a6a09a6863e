//! The commands that work on files, with no browser.

pub mod image_files;
pub mod listing;
pub mod merge;
