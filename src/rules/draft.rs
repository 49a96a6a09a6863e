//! A suggested rule on its way into a file, which still lacks its limit.

use std::fmt::Display;
use std::sync::Arc;

use super::batch::Batch;
use super::load::{RuleSet, Staleness};
use super::parse::{parse_rule, parse_rule_under};
use super::pattern::Pattern;
use super::scope::PageAndWindow;
use super::syntax::{Dialect, Rule};
use crate::diff::Difference;

pub struct Draft {
    rule: Arc<Rule>,
    /// With the spaces before it.
    comment: String,
}

impl Draft {
    /// `line` is one line of a suggestion, and `step` the heading of the read that it is for.
    pub fn new(step: &str, line: &str) -> Option<Draft> {
        Draft::of(parse_rule(step, line)?, line)
    }

    /// For that read of any listed or crawled page.
    pub fn for_pages(step: &str, line: &str) -> Option<Draft> {
        Draft::of(parse_rule_under(step, Pattern::Glob(vec![String::new(), format!(": {step}")]), line)?, line)
    }

    pub fn for_every_step(line: &str) -> Option<Draft> {
        Draft::of(parse_rule_under("*", Pattern::glob("*"), line)?, line)
    }

    fn of(rule: Rule, line: &str) -> Option<Draft> {
        Some(Draft { comment: line.strip_prefix(&rule.text)?.to_owned(), rule: Arc::new(rule) })
    }

    /// The rule without its comment.
    pub fn text(&self) -> &str {
        &self.rule.text
    }

    pub fn with_limit(&self, limit: &impl Display) -> String {
        format!("{} {limit}{}", self.rule.text, self.comment)
    }

    /// How often each of `drafts` fits `differences`.
    pub fn count_all(drafts: &[&Draft], differences: &[&Difference], dialect: Dialect) -> Vec<usize> {
        Draft::count_on(None, drafts, differences, dialect)
    }

    /// The same for the differences of a page, if there is one.
    pub fn count_on(
        page: Option<&str>,
        drafts: &[&Draft],
        differences: &[&Difference],
        dialect: Dialect,
    ) -> Vec<usize> {
        let counts = as_set(drafts, dialect).count_matches(differences, PageAndWindow { page, window: None });
        (0..drafts.len()).map(|index| counts.get(&index).copied().unwrap_or(1)).collect()
    }

    /// The count and the digests of what each of `drafts` fits.
    pub fn batches_on(
        page: Option<&str>,
        drafts: &[&Draft],
        differences: &[&Difference],
        dialect: Dialect,
    ) -> Vec<Batch> {
        as_set(drafts, dialect).batches(differences, PageAndWindow { page, window: None })
    }
}

fn as_set(drafts: &[&Draft], dialect: Dialect) -> RuleSet {
    RuleSet::new(dialect, drafts.iter().map(|draft| (draft.rule.clone(), Staleness::Never)).collect())
}
