//! `.differences` files: the rules that say which differences were meant.

mod edit;
mod explain;
mod index;
mod load;
mod parse;
mod pattern;
mod select;
mod suggest;
mod syntax;
mod target;
#[cfg(test)]
mod tests;

pub use edit::RuleEditor;
pub use load::{Loader, RuleSet, Staleness, sidecar_of};
pub use suggest::{Likeness, as_optional, suggest_all, suggest_heading};
pub use syntax::Dialect;
