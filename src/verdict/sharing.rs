//! Chooses the rule of each difference, so that differences with one cause share one.
//!
//! A difference starts with the narrowest rule of its own. It gives that up for a rule with the page's own path or
//! title left open, or for that of a substitution, a whole list or a custom property, where enough others can have
//! the same.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::judge::Judged;
use super::model::Standing;
use crate::diff::substitution::Substitution;
use crate::diff::{Difference, StyleOrigin};
use crate::rules::{
    Dialect, SuggestedRule, suggest_batch, suggest_custom_property, suggest_one, suggest_substitution,
    with_placeholders,
};

/// How many rules one must stand for. Fewer are easier to read one by one.
const FEWEST_FOR_A_SUBSTITUTION: usize = 4;
const FEWEST_FOR_A_BATCH: usize = 10;
/// A line with a digest for each of more pages than this is too long to read.
pub const MOST_PAGES_WITH_OWN_DIGESTS: usize = 12;

#[derive(Clone, Default)]
pub enum Sharing {
    /// Only equal differences have the rule.
    #[default]
    Equal,
    Substitution {
        edit: Substitution,
        is_in_several_steps: bool,
    },
    /// The like differences in one list, table or array.
    Batch,
    /// The styles that changed through one custom property.
    CustomProperty,
}

pub struct ChosenRule {
    /// The narrowest.
    pub own: SuggestedRule,
    /// The difference as `own` has it, if that is with placeholders.
    pub reading: Option<Box<Difference>>,
    pub sharing: Sharing,
    /// The rule for all that share it, unless those are equal.
    pub shared: Option<String>,
}

/// A difference, by the index of its result and its index in that.
type Position = (usize, usize);

/// For each result and difference.
pub fn choose_rules(judged: &[Judged]) -> Vec<Vec<ChosenRule>> {
    let start = |own| ChosenRule { own, reading: None, sharing: Sharing::Equal, shared: None };
    let chosen = judged.par_iter().map(|one| one.suggestions().into_iter().map(start).collect()).collect();
    let mut chooser = Chooser { judged, chosen };
    chooser.use_placeholders();
    chooser.share_substitutions();
    chooser.share_batches();
    chooser.share_custom_properties();
    chooser.chosen
}

struct Chooser<'j, 'a> {
    judged: &'j [Judged<'a>],
    chosen: Vec<Vec<ChosenRule>>,
}

impl<'a> Chooser<'_, 'a> {
    fn difference(&self, (result, index): Position) -> &'a Difference {
        &self.judged[result].unjudged.differences[index]
    }

    fn standing(&self, (result, index): Position) -> Standing {
        self.judged[result].standings[index]
    }

    fn own_rule(&self, (result, index): Position) -> &str {
        &self.chosen[result][index].own.rule
    }

    /// The differences that are steady, can have rules, and share none yet.
    fn open(&self) -> Vec<Position> {
        let with_rules = self.judged.iter().enumerate().filter(|(_, one)| one.unjudged.compared_file.is_some());
        let all = with_rules.flat_map(|(result, one)| (0..one.standings.len()).map(move |index| (result, index)));
        let is_open = |&(result, index): &Position| {
            let difference = self.difference((result, index));
            let is_steady = !difference.is_noise() && difference.varying_words.is_empty();
            is_steady && !self.judged[result].is_silent(index) && self.chosen[result][index].shared.is_none()
        };
        all.filter(is_open).collect()
    }

    fn distinct_rules(&self, positions: &[Position]) -> usize {
        positions.iter().map(|at| self.own_rule(*at)).collect::<HashSet<_>>().len()
    }

    /// A digest would hold the words that vary too, and never fit again.
    fn results_with_varying_words(&self) -> HashSet<usize> {
        let varies = |it: &Difference| !it.is_noise() && !it.varying_words.is_empty();
        (0..self.judged.len()).filter(|result| self.judged[*result].unjudged.differences.iter().any(varies)).collect()
    }

    /// A new link in every page's menu leads to the page itself on one of them, so the reading on most pages wins.
    fn use_placeholders(&mut self) {
        let open = self.open();
        let readings_of = |at: &Position| -> Vec<(SuggestedRule, Difference)> {
            let readings = with_placeholders(self.difference(*at), self.judged[at.0].unjudged.page.as_deref());
            readings.into_iter().map(|reading| (suggest_one(&reading), reading)).collect()
        };
        let readings: Vec<_> = open.par_iter().map(readings_of).collect();
        let mut pages: HashMap<String, HashSet<Option<&str>>> = HashMap::new();
        for (at, readings) in open.iter().zip(&readings) {
            for rule in readings.iter().map(|(suggested, _)| &*suggested.rule).chain([self.own_rule(*at)]) {
                pages.entry(rule.to_owned()).or_default().insert(self.judged[at.0].unjudged.page.as_deref());
            }
        }
        for ((result, index), readings) in open.into_iter().zip(readings) {
            let chosen = &mut self.chosen[result][index];
            for (suggested, reading) in readings {
                if pages[&suggested.rule].len() > pages[&chosen.own.rule].len() {
                    chosen.own = suggested;
                    chosen.reading = Some(Box::new(reading));
                }
            }
        }
    }

    fn share_substitutions(&mut self) {
        let unsteady = self.results_with_varying_words();
        let mut open = self.open();
        open.retain(|at| {
            let (file, section) = (&self.judged[at.0].unjudged.compared_file, &self.difference(*at).section);
            let is_journey = file.as_ref().is_some_and(|file| file.dialect == Dialect::Journey);
            is_journey && section.state.is_empty() && section.heading != "errors" && !unsteady.contains(&at.0)
        });
        let candidates: Vec<_> = open.par_iter().map(|at| Substitution::all_for(self.difference(*at))).collect();
        let mut rules: HashMap<&Substitution, HashSet<&str>> = HashMap::new();
        for (at, edits) in open.iter().zip(&candidates) {
            for edit in edits {
                rules.entry(edit).or_default().insert(self.own_rule(*at));
            }
        }
        let mut sharers: HashMap<(Standing, &Substitution), Vec<Position>> = HashMap::new();
        for (at, edits) in open.iter().zip(&candidates) {
            if let Some(commonest) = edits.iter().rev().max_by_key(|edit| rules[edit].len()) {
                sharers.entry((self.standing(*at), commonest)).or_default().push(*at);
            }
        }
        // Among a table's many new prices some changed alike, and that is no cause of its own.
        let batches = self.batches();
        let batch_of: HashMap<Position, usize> =
            batches.iter().enumerate().flat_map(|(batch, (_, all))| all.iter().map(move |at| (*at, batch))).collect();
        let only_splits_batches = |positions: &[Position]| {
            let mut taken: HashMap<Option<usize>, usize> = HashMap::new();
            positions.iter().for_each(|at| *taken.entry(batch_of.get(at).copied()).or_default() += 1);
            taken.into_iter().all(|(batch, taken)| batch.is_some_and(|batch| taken < batches[batch].1.len()))
        };
        sharers.retain(|_, positions| {
            self.distinct_rules(positions) >= FEWEST_FOR_A_SUBSTITUTION && !only_splits_batches(positions)
        });
        for ((_, edit), positions) in sharers {
            let step = |at: &Position| &self.difference(*at).section.heading;
            let is_in_several_steps = positions.iter().any(|at| step(at) != step(&positions[0]));
            let sharing = Sharing::Substitution { edit: edit.clone(), is_in_several_steps };
            self.share(&positions, &sharing, &suggest_substitution(edit));
        }
    }

    fn share_batches(&mut self) {
        for (rule, positions) in self.batches() {
            self.share(&positions, &Sharing::Batch, &rule);
        }
    }

    /// The rule of each batch that the open differences would make, and those in it.
    fn batches(&self) -> Vec<(String, Vec<Position>)> {
        let mut batches: HashMap<_, Vec<Position>> = HashMap::new();
        for at in self.open() {
            let difference = self.difference(at);
            if let Some(rule) = suggest_batch(difference) {
                let sort = (self.standing(at), difference.is_regrouping());
                batches.entry((at.0, &difference.section.heading, sort, rule)).or_default().push(at);
            }
        }
        let unsteady = self.results_with_varying_words();
        batches.retain(|(result, ..), positions| {
            self.distinct_rules(positions) >= FEWEST_FOR_A_BATCH && !unsteady.contains(result)
        });
        batches.into_iter().map(|((.., rule), positions)| (rule, positions)).collect()
    }

    /// On many pages, the rules for each style and value are the shorter way to be exact.
    fn share_custom_properties(&mut self) {
        let mut sharers: HashMap<(Standing, &StyleOrigin), Vec<Position>> = HashMap::new();
        for at in self.open() {
            if let Some(origin) = &self.difference(at).origin {
                sharers.entry((self.standing(at), origin)).or_default().push(at);
            }
        }
        let unsteady = self.results_with_varying_words();
        for ((_, origin), positions) in sharers {
            let results: HashSet<usize> = positions.iter().map(|(result, _)| *result).collect();
            let styles: HashSet<_> = positions.iter().map(|at| self.difference(*at).visual_change()).collect();
            let is_shorter = styles.len() > 1 && results.len() <= MOST_PAGES_WITH_OWN_DIGESTS;
            if let Some(rule) = suggest_custom_property(origin).filter(|_| is_shorter && results.is_disjoint(&unsteady))
            {
                self.share(&positions, &Sharing::CustomProperty, &rule);
            }
        }
    }

    fn share(&mut self, positions: &[Position], sharing: &Sharing, rule: &str) {
        for &(result, index) in positions {
            let chosen = &mut self.chosen[result][index];
            chosen.sharing = sharing.clone();
            chosen.shared = Some(rule.to_owned());
        }
    }
}
