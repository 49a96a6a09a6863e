//! `.differences` files: the rules that say which differences were meant.

mod apply;
mod batch;
mod draft;
mod edit;
mod explain;
mod extent;
mod index;
mod lazy_regex;
mod load;
mod own_values;
mod parse;
mod pattern;
mod scope;
mod select;
mod suggest;
mod syntax;
mod target;
#[cfg(test)]
mod tests;
mod token;

pub use apply::Application;
pub use batch::{Batch, BatchLimit};
pub use draft::Draft;
pub use edit::{RuleEditor, rules_in};
pub use extent::TemplateThreshold;
pub use load::{CHANGES_FOLDER, Loader, RuleSet, Staleness, changes_files, is_changes_file, sidecar_of};
pub use own_values::with_placeholders;
pub use scope::{Limit, PageAndWindow, Scope};
pub use suggest::{
    SuggestedRule, as_optional, suggest_all, suggest_batch, suggest_custom_property, suggest_heading, suggest_one,
    suggest_substitution,
};
pub use syntax::{Dialect, Rule, RuleIdentity};
