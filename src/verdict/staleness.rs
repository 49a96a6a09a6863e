//! Which rules explained nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::examined::{ExaminedRun, ImageMode, Owner};
use super::judge::Judged;
use crate::rules::{RuleSet, Staleness};

/// How one file's rules fared, over all its viewports or all pages.
pub struct Usage<'a> {
    pub rules: &'a RuleSet,
    pub used: BTreeSet<usize>,
    pub headings: BTreeSet<String>,
    /// Every read was made, so a rule that explained nothing had its chance.
    pub is_complete: bool,
    is_partial: bool,
    lacks_pixels: bool,
}

pub fn usage_by_owner<'a>(run: &ExaminedRun, judged: &[Judged<'a>]) -> BTreeMap<&'a Owner, Usage<'a>> {
    let mut owners = BTreeMap::new();
    for Judged { examined, rules, used, .. } in judged {
        let (Some(owner), Some(rules)) = (&examined.owner, rules) else { continue };
        let is_partial = examined.page.is_some() && run.has_only_some_pages;
        let is_complete = run.problems.is_empty() && run.shard.is_none() && !run.stopped_early;
        let unused = || Usage {
            rules,
            used: BTreeSet::new(),
            headings: BTreeSet::new(),
            is_complete,
            is_partial,
            lacks_pixels: false,
        };
        let usage = owners.entry(owner).or_insert_with(unused);
        usage.used.extend(used);
        let prefix = examined.prefix();
        usage.headings.extend(examined.headings.iter().map(|heading| format!("{prefix}{heading}")));
        // A page that both sites lack has nothing for a rule to explain.
        usage.is_complete &=
            examined.is_complete() || (examined.page.is_some() && examined.outcome.skip_reason.is_some());
        usage.lacks_pixels |= examined.takes_screenshots && examined.image_mode == ImageMode::Off;
    }
    owners
}

impl Usage<'_> {
    /// Indexes into its rules.
    pub fn stale(&self) -> impl Iterator<Item = usize> {
        (0..self.rules.rules.len())
            .filter(|index| self.is_complete && !self.used.contains(index) && self.had_its_chance(*index))
    }

    /// Whether the rule was used, or might have been in a run with every page and screenshot.
    pub fn may_need(&self, index: usize) -> bool {
        let rule = &self.rules.rules[index].0;
        self.used.contains(&index)
            || (self.lacks_pixels && rule.may_be_about_pixels())
            || (self.is_partial && rule.exact_heading().is_none())
    }

    /// Whether the rule would be stale here if it explained nothing.
    fn had_its_chance(&self, index: usize) -> bool {
        let (rule, staleness) = &self.rules.rules[index];
        let exact_heading = rule.exact_heading();
        let applies = || match exact_heading {
            Some(heading) => self.headings.contains(heading),
            None => rule.heading.is_none() || self.headings.iter().any(|heading| rule.applies_under(heading)),
        };
        !(rule.maybe || (self.lacks_pixels && rule.may_be_about_pixels()))
            && match staleness {
                Staleness::Never => false,
                // A rule for any page may be needed on one that was left out.
                _ if self.is_partial => exact_heading.is_some() && applies(),
                Staleness::WhereItApplies => applies(),
                Staleness::Always => true,
            }
    }
}
