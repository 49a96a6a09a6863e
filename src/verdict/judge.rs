//! Applies the rules to the differences of one journey or page.

use std::collections::BTreeSet;

use super::examined::{Examined, ImageMode};
use super::model::{RuleLine, Standing, Status};
use crate::diff::Difference;
use crate::rules::{Likeness, RuleSet, suggest_all};

pub struct Judged<'a> {
    pub examined: &'a Examined,
    pub rules: Option<&'a RuleSet>,
    /// One for each difference.
    pub standings: Vec<Standing>,
    explanations: Vec<BTreeSet<usize>>,
    /// Indexes of the rules that explained something.
    pub used: BTreeSet<usize>,
}

impl<'a> Judged<'a> {
    pub fn new(examined: &'a Examined, rules: Option<&'a RuleSet>) -> Judged<'a> {
        let differences: Vec<&Difference> = examined.differences.iter().collect();
        let explanations = rules.map_or_else(
            || vec![BTreeSet::new(); differences.len()],
            |rules| rules.explain(&differences, &examined.prefix()),
        );
        let standing = |(difference, explanation): (&&Difference, &BTreeSet<usize>)| match explanation.is_empty() {
            false => Standing::Explained,
            true if difference.is_noise() => Standing::Noise,
            // All that a page says is to be compared, whether or not its tree has it.
            true if examined.page.is_some() && difference.is_in_drawn_words() => Standing::Unexplained,
            true if difference.section.is_screenshot && examined.image_mode != ImageMode::Fail => Standing::Reported,
            true => Standing::Unexplained,
        };
        let standings = differences.iter().zip(&explanations).map(standing).collect();
        let used = rules.map(|rules| rules.used(&differences, &explanations)).unwrap_or_default();
        Judged { examined, rules, standings, explanations, used }
    }

    pub fn explained_by(&self, difference: usize) -> Vec<RuleLine> {
        self.explanations[difference].iter().filter_map(|rule| Some(rule_line(self.rules?, *rule))).collect()
    }

    pub fn suggestions(&self) -> Vec<Likeness> {
        suggest_all(&self.examined.differences.iter().collect::<Vec<_>>())
    }

    pub fn status(&self) -> Status {
        let by_differences =
            if self.standings.contains(&Standing::Unexplained) { Status::Failed } else { Status::Skipped };
        self.examined.outcome.status.max(by_differences)
    }
}

pub fn rule_line(rules: &RuleSet, index: usize) -> RuleLine {
    let rule = &rules.rules[index].0;
    RuleLine { location: rule.location.clone(), text: rule.text.clone() }
}
