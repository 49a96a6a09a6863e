//! Applies a set of rules to the differences of one journey, `.http` file or page, within the rules' limits.
//!
//! A rule that fits more differences than its limit explains none of them, as nothing tells which one is new. What
//! counts against a limit does not depend on other limited rules, so the count that a recording writes is the one that
//! the next run finds. Noise does not count, nor what rules without a limit explain: both vary from run to run.
//! Each state of a page is counted by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::explain::{Explanation, Matches};
use super::load::{RuleSet, Staleness};
use super::scope::PageAndWindow;
use crate::diff::{Difference, Subject, Verb};

/// What the rules made of some differences. Rules go by their indexes in the set.
#[derive(Default)]
pub struct Application {
    /// For each difference, every rule that explains it.
    pub explanations: Vec<Explanation>,
    /// For each difference, whether it counts against limits.
    pub is_counted: Vec<bool>,
    /// The rules that explained something, or would have but for their limits.
    pub used: BTreeSet<usize>,
    /// By the index of a difference, a rule that fits it and is over its limit.
    pub over_limit: BTreeMap<usize, usize>,
    /// All the rules that are over their limits.
    pub exceeded: BTreeSet<usize>,
}

impl RuleSet {
    pub fn apply(&self, differences: &[&Difference], place: PageAndWindow) -> Application {
        let limit_of = |rule: usize| self.rules[rule].0.limit.as_ref().map(|limit| limit.on(place.page));
        let explanations = self.explain(differences, place, &|rule| limit_of(rule).is_none());
        let is_counted = differences
            .iter()
            .zip(&explanations)
            .map(|(it, by)| by.is_empty() && !it.is_noise() && !it.is_no_change())
            .collect();
        let mut applied = Application { explanations, is_counted, ..Application::default() };

        if !differences.is_empty() && self.has_limits() {
            let matches = self.matches(differences, place, &|rule| limit_of(rule).is_some() && !self.is_batch(rule));
            loop {
                let is_tried = |rule| !applied.exceeded.contains(&rule) && !self.is_batch(rule);
                applied.explanations = self.explain(differences, place, &is_tried);
                let counts = applied.count(differences, &matches);
                let is_over = |(rule, times): (usize, usize)| (times > limit_of(rule)?).then_some(rule);
                let known = applied.exceeded.len();
                applied.exceeded.extend(counts.into_iter().filter_map(is_over));
                if applied.exceeded.len() == known {
                    break;
                }
            }
            for (difference, rules) in matches.iter().enumerate() {
                let exceeded = rules.keys().find(|rule| applied.exceeded.contains(rule));
                applied.over_limit.extend(exceeded.map(|rule| (difference, *rule)));
            }
            self.apply_batches(differences, place, &mut applied);
        }
        applied.used.extend(&used_rules(differences, &applied.explanations) | &applied.exceeded);
        applied
    }

    /// How often each rule fits `differences`, which is the limit that lets it explain them.
    pub fn count_matches(&self, differences: &[&Difference], place: PageAndWindow) -> Matches {
        let mut counts = CountsByState::default();
        for (difference, rules) in differences.iter().zip(self.matches(differences, place, &|_| true)) {
            rules.into_iter().for_each(|(rule, times)| counts.add(difference, rule, times));
        }
        counts.highest()
    }

    /// The rules that are stale, provided that the run read all that they are about.
    pub fn unused(&self, used: &BTreeSet<usize>) -> impl Iterator<Item = usize> {
        (0..self.rules.len()).filter(|index| {
            let (rule, staleness) = &self.rules[*index];
            !used.contains(index) && !rule.maybe && *staleness != Staleness::Never
        })
    }
}

impl Application {
    fn count(&self, differences: &[&Difference], matches: &[Matches]) -> Matches {
        let mut counts = CountsByState::default();
        for index in (0..differences.len()).filter(|index| self.is_counted[*index]) {
            for (rule, times) in &matches[index] {
                counts.add(differences[index], *rule, *times);
            }
            // A `changed` rule may explain a removal together with an addition, and fit neither by itself.
            if differences[index].verb == Verb::Removed {
                for rule in self.explanations[index].iter().filter(|rule| !matches[index].contains_key(rule)) {
                    counts.add(differences[index], *rule, 1);
                }
            }
        }
        counts.highest()
    }
}

/// How often each rule fits in each state of a page.
#[derive(Default)]
struct CountsByState<'a>(BTreeMap<(usize, &'a str), usize>);

impl<'a> CountsByState<'a> {
    fn add(&mut self, difference: &'a Difference, rule: usize, times: usize) {
        *self.0.entry((rule, difference.section.state_tags())).or_default() += times;
    }

    fn highest(self) -> Matches {
        let mut highest = Matches::new();
        for ((rule, _), times) in self.0 {
            highest.entry(rule).and_modify(|so_far| *so_far = times.max(*so_far)).or_insert(times);
        }
        highest
    }
}

/// Rules for single lines count only where they, or other rules, leave no line of that text over.
fn used_rules(differences: &[&Difference], explanations: &[Explanation]) -> BTreeSet<usize> {
    let text_of = |it: &Difference| matches!(it.subject, Subject::Line).then(|| Arc::as_ptr(&it.section));
    let explained = || differences.iter().zip(explanations);
    let left_over = explained().filter(|(it, by)| by.is_empty() && !it.is_noise());
    let unfinished: BTreeSet<_> = left_over.filter_map(|(it, _)| text_of(it)).collect();
    let finished = explained().filter(|(it, _)| text_of(it).is_none_or(|text| !unfinished.contains(&text)));
    finished.flat_map(|(_, by)| by.iter().copied()).collect()
}
