//! As much of CSS as it takes to tell where two sites' style sheets can make a page differ.

pub mod media;
mod selector;
mod sheet;

pub use selector::{Selector, name_hash};
pub use sheet::{Rule, Sheet};
