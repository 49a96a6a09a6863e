//! A suggested rule on its way into a file, which still lacks its limit.

use std::sync::Arc;

use super::load::{RuleSet, Staleness};
use super::parse::parse_rule;
use super::scope::Limit;
use super::syntax::{Dialect, Rule};
use crate::diff::Difference;

pub struct Draft {
    rule: Arc<Rule>,
    /// With the spaces before it.
    comment: String,
}

impl Draft {
    /// `line` is one line of a suggestion, and `step` the heading of the read that it is for, without a page's path.
    pub fn new(step: &str, line: &str) -> Option<Draft> {
        let rule = Arc::new(parse_rule(step, line)?);
        Some(Draft { comment: line.strip_prefix(&rule.text)?.to_owned(), rule })
    }

    /// The rule without its comment.
    pub fn text(&self) -> &str {
        &self.rule.text
    }

    pub fn with_limit(&self, limit: &Limit) -> String {
        format!("{} {limit}{}", self.rule.text, self.comment)
    }

    /// How often each of `drafts` fits `differences`.
    pub fn count_all(drafts: &[&Draft], differences: &[&Difference], dialect: Dialect) -> Vec<usize> {
        let rules = drafts.iter().map(|draft| (draft.rule.clone(), Staleness::Never)).collect();
        let counts = RuleSet::new(dialect, rules).count_matches(differences);
        (0..drafts.len()).map(|index| counts.get(&index).copied().unwrap_or(1)).collect()
    }
}
