//! Applies the rules to the differences of one journey or page.

use super::model::{RuleLine, Standing, Status};
use super::unjudged::{ImageMode, UnjudgedResult};
use crate::diff::Difference;
use crate::rules::{Application, Dialect, PageAndWindow, RuleSet, SuggestedRule, suggest_all};

pub struct Judged<'a> {
    pub unjudged: &'a UnjudgedResult,
    pub rules: Option<&'a RuleSet>,
    /// One for each difference.
    pub standings: Vec<Standing>,
    pub applied: Application,
}

impl<'a> Judged<'a> {
    pub fn new(unjudged: &'a UnjudgedResult, rules: Option<&'a RuleSet>) -> Judged<'a> {
        let differences: Vec<&Difference> = unjudged.differences.iter().collect();
        let place = PageAndWindow { page: unjudged.page.as_deref(), window: unjudged.window };
        let no_rules = RuleSet::new(Dialect::Journey, Vec::new());
        let applied = rules.unwrap_or(&no_rules).apply(&differences, place);
        let mut standings = Vec::new();
        for (difference, rules) in differences.iter().zip(&applied.explanations) {
            standings.push(if rules.is_empty() {
                standing_without_rule(difference, unjudged)
            } else {
                Standing::Explained
            });
        }
        Judged { unjudged, rules, standings, applied }
    }

    pub fn explained_by(&self, difference: usize) -> Vec<RuleLine> {
        self.applied.explanations[difference].iter().filter_map(|rule| Some(rule_line(self.rules?, *rule))).collect()
    }

    /// A rule that would explain the difference, were it not over its limit.
    pub fn rule_over_limit(&self, difference: usize) -> Option<RuleLine> {
        Some(rule_line(self.rules?, *self.applied.over_limit.get(&difference)?))
    }

    /// The differences that count against the limits of rules.
    pub fn counted_differences(&self) -> Vec<&'a Difference> {
        let differences = self.unjudged.differences.iter().zip(&self.applied.is_counted);
        differences.filter(|(_, is_counted)| **is_counted).map(|(difference, _)| difference).collect()
    }

    pub fn suggestions(&self) -> Vec<SuggestedRule> {
        suggest_all(&self.unjudged.differences.iter().collect::<Vec<_>>())
    }

    pub fn status(&self) -> Status {
        let by_differences =
            if self.standings.contains(&Standing::Unexplained) { Status::Failed } else { Status::Skipped };
        self.unjudged.outcome.status.max(by_differences)
    }
}

fn standing_without_rule(difference: &Difference, unjudged: &UnjudgedResult) -> Standing {
    // All that a page says is to be compared, whether or not its tree has it.
    let is_in_words = unjudged.page.is_some() && difference.is_in_drawn_words();
    if difference.is_noise() {
        Standing::Noise
    } else if difference.section.is_screenshot && unjudged.image_mode != ImageMode::Fail && !is_in_words {
        Standing::Reported
    } else {
        Standing::Unexplained
    }
}

pub fn rule_line(rules: &RuleSet, index: usize) -> RuleLine {
    let rule = &rules.rules[index].0;
    RuleLine { location: rule.location.clone(), text: rule.text.clone() }
}
