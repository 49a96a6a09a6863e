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
            // A verified transcript has the pieces of a text, so there they do count.
            let is_no_change = difference.is_no_change() && unjudged.compared_file.is_some();
            standings.push(if rules.is_empty() && !is_no_change {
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

    /// Whether it is neither a change nor named by a rule, and so not worth telling.
    pub fn is_silent(&self, difference: usize) -> bool {
        self.standings[difference] == Standing::Explained && self.applied.explanations[difference].is_empty()
    }

    /// Why a rule that fits the difference does not explain it, if its limit is why.
    pub fn over_limit_remark(&self, difference: usize) -> Option<String> {
        let (rule, _) = &self.rules?.rules[*self.applied.over_limit.get(&difference)?];
        Some(match rule.batch {
            Some(_) => format!("not the ones that {} stands for", rule.location),
            None => format!("more often than {} allows", rule.location),
        })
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
    let is_only_a_look = difference.section.is_screenshot || (difference.is_regrouping() && !difference.is_no_change());
    if difference.is_noise() {
        Standing::Noise
    } else if is_only_a_look && unjudged.image_mode != ImageMode::Fail && !is_in_words {
        Standing::Reported
    } else {
        Standing::Unexplained
    }
}

pub fn rule_line(rules: &RuleSet, index: usize) -> RuleLine {
    let rule = &rules.rules[index].0;
    RuleLine { location: rule.location.clone(), text: rule.text.clone() }
}
