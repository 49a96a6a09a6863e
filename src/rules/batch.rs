//! One rule for many like differences, which their digest keeps exact.
//!
//! ```text
//! changed combobox "Zone" option [name] (300 times as sha256:9f86d081884c7d65)
//! ```
//!
//! The rule explains the differences that it fits only if, taken together, they are the very ones that were recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use super::apply::Application;
use super::load::RuleSet;
use super::pattern::DIGEST_PREFIX;
use super::scope::{PageAndWindow, PageSet, times_in_words};
use crate::diff::{Aspect, Difference, Subject};
use crate::support::digest::short_digest;
use crate::support::json::format_path;

/// What a rule fits on one page. Each window and state of the page may have a digest of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Batch {
    pub times: usize,
    pub digests: BTreeSet<String>,
}

/// A limit with digests.
#[derive(Debug)]
pub struct BatchLimit {
    pub usual: Batch,
    pub exceptions: Vec<(Batch, PageSet)>,
}

impl Batch {
    /// Widens this to allow `other` too.
    pub fn include(&mut self, other: &Batch) {
        self.times = self.times.max(other.times);
        self.digests.extend(other.digests.iter().cloned());
    }

    fn of(differences: &[&Difference]) -> Batch {
        Batch { times: differences.len(), digests: BTreeSet::from([stored_batch_digest(differences)]) }
    }
}

impl BatchLimit {
    /// From what a rule fits on each page, or under `None` in journeys.
    pub fn of(batches: &BTreeMap<Option<&str>, Batch>) -> BatchLimit {
        let mut pages_by_batch: BTreeMap<Batch, PageSet> = BTreeMap::new();
        for (page, batch) in batches {
            pages_by_batch.entry(batch.clone()).or_default().paths.extend(page.map(str::to_owned));
        }
        let commonest = pages_by_batch.iter().max_by_key(|(_, pages)| pages.paths.len());
        let usual = commonest.map(|(batch, _)| batch.clone()).unwrap_or_default();
        pages_by_batch.remove(&usual);
        BatchLimit { usual, exceptions: pages_by_batch.into_iter().collect() }
    }

    fn allows(&self, page: Option<&str>, found: &Batch) -> bool {
        let exception = self.exceptions.iter().find(|(_, pages)| page.is_some_and(|page| pages.contains(page)));
        let allowed = exception.map_or(&self.usual, |(batch, _)| batch);
        found.times <= allowed.times && (allowed.digests.is_empty() || found.digests.is_subset(&allowed.digests))
    }
}

/// Rule files store it, so neither what goes into it nor the hash may change.
fn stored_batch_digest(differences: &[&Difference]) -> String {
    let mut listing = String::new();
    for difference in differences {
        let subject = match &difference.subject {
            Subject::Node(subject) => match &subject.aspect {
                Aspect::Whole | Aspect::Reparented(_) => subject.node.outline(),
                Aspect::Field { name, .. } | Aspect::Visual { name, .. } => {
                    format!("{} {} {name}", subject.node.role, subject.node.name)
                }
            },
            Subject::Body(body) => format_path(&body.path),
            _ => String::new(),
        };
        let [old, new] = [&difference.old, &difference.new].map(|value| value.as_ref().map(|it| it.literal()));
        for part in [difference.verb.word(), &subject, &old.unwrap_or_default(), &new.unwrap_or_default()] {
            write!(listing, "{}:{part}", part.len()).expect("a string takes any text");
        }
    }
    short_digest(listing)
}

impl RuleSet {
    pub(super) fn is_batch(&self, rule: usize) -> bool {
        self.rules[rule].0.batch.is_some()
    }

    /// The indexes of the differences that each rule fits, in each state of the page.
    fn fitted<'d>(
        &self,
        differences: &[&'d Difference],
        place: PageAndWindow,
        is_tried: &dyn Fn(usize) -> bool,
    ) -> BTreeMap<(usize, &'d str), Vec<usize>> {
        let mut fitted: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, rules) in self.fits_as_reported(differences, place, is_tried).into_iter().enumerate() {
            for rule in rules {
                fitted.entry((rule, differences[index].section.state_tags())).or_default().push(index);
            }
        }
        fitted
    }

    pub(super) fn apply_batches(&self, differences: &[&Difference], place: PageAndWindow, applied: &mut Application) {
        let mut refused = Vec::new();
        for ((rule, _), mut indexes) in self.fitted(differences, place, &|rule| self.is_batch(rule)) {
            // Without screenshots, nothing tells that words in other elements look different.
            if indexes.iter().any(|index| differences[*index].is_no_change()) {
                applied.used.insert(rule);
            }
            indexes.retain(|index| applied.is_counted[*index]);
            let found = Batch::of(&indexes.iter().map(|index| differences[*index]).collect::<Vec<_>>());
            if self.rules[rule].0.batch.as_ref().is_some_and(|limit| limit.allows(place.page, &found)) {
                for index in indexes {
                    applied.explanations[index].insert(rule);
                }
            } else {
                refused.extend(indexes.into_iter().map(|index| (index, rule)));
            }
        }
        for (index, rule) in refused.into_iter().filter(|(index, _)| applied.explanations[*index].is_empty()) {
            applied.exceeded.insert(rule);
            applied.over_limit.insert(index, rule);
        }
    }

    /// What each rule fits of `differences`, which is the limit that lets it explain them.
    pub(super) fn batches(&self, differences: &[&Difference], place: PageAndWindow) -> Vec<Batch> {
        let mut batches = vec![Batch::default(); self.rules.len()];
        for ((rule, _), indexes) in self.fitted(differences, place, &|_| true) {
            batches[rule].include(&Batch::of(&indexes.iter().map(|index| differences[*index]).collect::<Vec<_>>()));
        }
        batches
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", times_in_words(self.times), if self.digests.is_empty() { "" } else { " as" })?;
        self.digests.iter().try_for_each(|digest| write!(f, " {DIGEST_PREFIX}{digest}"))
    }
}

impl fmt::Display for BatchLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}", self.usual)?;
        self.exceptions.iter().try_for_each(|(batch, pages)| write!(f, ", {batch} on {pages}"))?;
        f.write_str(")")
    }
}
