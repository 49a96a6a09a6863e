//! The differences that are reported as one change.

use std::collections::BTreeSet;

use super::model::{Change, Occurrence, RuleLine, Standing};
use super::rank::rank_of;
use super::unjudged::UnjudgedResult;
use crate::diff::Difference;
use crate::rules::SuggestedRule;
use crate::support::wording::count;

/// An occurrence lists no more regions of its screenshot than this.
const MAX_REGIONS: usize = 200;

/// The step, and the heading, of a change that every request of a file has.
pub const EVERY_STEP: &str = "*";

/// Differences with the same key are reported as one change.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct ChangeKey<'a> {
    pub standing: Standing,
    pub step: &'a str,
    pub rule: String,
    pub explained_by: Vec<RuleLine>,
    /// Set where pages may not share a rule: one that excused any lost page would excuse the next too.
    pub own_page: Option<&'a str>,
    pub is_page: bool,
}

/// The differences that make one change.
pub struct ChangeGroup<'a> {
    pub change: Change,
    pub(super) first: &'a Difference,
    /// The rule for all its differences, without a limit.
    pub(super) rule: String,
    pub(super) is_style: bool,
    /// The indexes of the results that have it.
    pub(super) found_in: Vec<usize>,
    /// For a change of style: what all its rules end in, the rules of the single elements, and their roles.
    style_ending: String,
    elements: BTreeSet<String>,
    roles: BTreeSet<String>,
    pub(super) rule_over_limit: Option<RuleLine>,
    is_overflow: bool,
}

impl<'a> ChangeGroup<'a> {
    pub(super) fn new(
        first: &'a Difference,
        key: &ChangeKey,
        suggested: &SuggestedRule,
        is_overflow: bool,
    ) -> ChangeGroup<'a> {
        let [old, new] = if is_overflow { [None, None] } else { first.details() };
        let change = Change {
            summary: first.to_string(),
            step: key.step.to_owned(),
            standing: key.standing,
            rank: rank_of(first),
            folded: Vec::new(),
            old,
            new,
            explained_by: key.explained_by.clone(),
            noise_reason: first.noise_reason.clone().filter(|_| key.standing == Standing::Noise),
            suggestion: None,
            occurrences: Vec::new(),
        };
        ChangeGroup {
            change,
            first,
            rule: suggested.rule.clone(),
            is_style: suggested.style.is_some(),
            found_in: Vec::new(),
            style_ending: suggested.style.as_ref().map(|style| style.ending.clone()).unwrap_or_default(),
            elements: BTreeSet::new(),
            roles: BTreeSet::new(),
            rule_over_limit: None,
            is_overflow,
        }
    }

    pub(super) fn add(
        &mut self,
        result_index: usize,
        result: &UnjudgedResult,
        difference: &Difference,
        suggested: SuggestedRule,
    ) {
        if self.found_in.last() != Some(&result_index) {
            self.found_in.push(result_index);
        }
        if let Some(style) = suggested.style {
            self.roles.insert(style.role);
            self.elements.insert(suggested.rule);
        }
        let occurrences = &mut self.change.occurrences;
        if occurrences.last().is_none_or(|last| last.outcome != result.outcome.id) {
            occurrences.push(Occurrence {
                outcome: result.outcome.id.clone(),
                line: difference.section.line,
                actions: difference.section.actions.clone(),
                count: 0,
                image: None,
                regions: Vec::new(),
            });
        }
        let occurrence = occurrences.last_mut().expect("just made sure of");
        occurrence.count += 1;
        let Some(shown) = &difference.shown_in else { return };
        let first_image = *occurrence.image.get_or_insert(shown.image);
        if shown.image == first_image {
            let room = MAX_REGIONS.saturating_sub(occurrence.regions.len());
            occurrence.regions.extend(shown.regions.iter().take(room));
        }
    }

    pub(super) fn finish(&mut self) {
        let change = &mut self.change;
        if self.is_overflow {
            change.summary =
                format!("and {}", count(change.occurrences.iter().map(|it| it.count).sum(), "more difference"));
        } else if let Some(detail) = self.first.visual_change().filter(|_| self.elements.len() > 1) {
            // One edit to a stylesheet restyles many elements, and is still one change.
            let element = change.summary.strip_suffix(&detail).unwrap_or(&change.summary);
            change.summary = format!("{element} and {}{detail}", count(self.elements.len() - 1, "other"));
            let only_role = self.roles.first().filter(|_| self.roles.len() == 1);
            let verb = self.first.verb.word();
            self.rule = format!("{verb} {} {}", only_role.map_or("*", String::as_str), self.style_ending);
        }
        if let Some(rule) = &self.rule_over_limit {
            change.summary += &format!(" (more often than {} allows)", rule.location);
        }
    }
}
