//! The differences that share one rule, and are reported as one change.

use std::collections::{BTreeSet, HashSet};

use super::model::{Change, Occurrence, RuleLine, Standing};
use super::rank::rank_of;
use super::sharing::{ChosenRule, Sharing};
use super::unjudged::UnjudgedResult;
use crate::capture::model::{Side, quoted};
use crate::diff::role_words::spoken_role;
use crate::diff::{Aspect, Difference, Sentence, StyleOrigin};
use crate::support::wording::{count, cut};

/// An occurrence lists no more regions of its screenshot than this.
pub(super) const MAX_REGIONS: usize = 200;
const MAX_EXAMPLES: usize = 1000;

/// The step, and the heading, of a change that every request of a file has.
pub const EVERY_STEP: &str = "*";

/// Differences with the same key are reported as one change.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct ChangeKey<'a> {
    pub standing: Standing,
    pub step: &'a str,
    pub rule: String,
    pub custom_property: Option<&'a StyleOrigin>,
    pub is_regrouping: bool,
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
    pub(super) sharing: Sharing,
    pub(super) is_style: bool,
    /// The sentence and the origin that all its differences have, if they have the same.
    pub(super) sentence: Option<&'a Sentence>,
    pub(super) origin: Option<&'a StyleOrigin>,
    /// The elements whose styles changed, each by the index of its result and its path.
    pub(super) boxes: BTreeSet<(usize, &'a [u32])>,
    /// One difference for each style that changed.
    pub(super) styles: Vec<&'a Difference>,
    pub(super) is_page: bool,
    /// For a rule that unequal differences share: their own rules, and whether they are all in the place of the first.
    own_rules: HashSet<String>,
    is_in_one_place: bool,
    /// The indexes of the results that have it, one for each occurrence.
    pub(super) found_in: Vec<usize>,
    /// For a change of style: what all its rules end in, the rules of the single elements, and their roles.
    style_ending: String,
    elements: BTreeSet<String>,
    roles: BTreeSet<String>,
    pub(super) over_limit_remark: Option<String>,
    is_overflow: bool,
}

impl<'a> ChangeGroup<'a> {
    pub(super) fn new(
        first: &'a Difference,
        key: &ChangeKey,
        chosen: &ChosenRule,
        is_overflow: bool,
    ) -> ChangeGroup<'a> {
        let (suggested, told) = (&chosen.own, chosen.reading.as_deref().unwrap_or(first));
        let [old, new] = if is_overflow { [None, None] } else { first.details() };
        let change = Change {
            summary: told.to_string(),
            step: key.step.to_owned(),
            standing: key.standing,
            rank: rank_of(first),
            folded: Vec::new(),
            old,
            new,
            bodies: first.bodies.as_deref().filter(|_| !is_overflow).cloned(),
            explained_by: key.explained_by.clone(),
            noise_reason: first.noise_reason.clone().filter(|_| key.standing == Standing::Noise),
            suggestion: None,
            occurrences: Vec::new(),
        };
        ChangeGroup {
            change,
            first,
            rule: chosen.shared.as_ref().unwrap_or(&suggested.rule).clone(),
            sharing: chosen.sharing.clone(),
            sentence: first.sentence.as_deref(),
            origin: first.origin.as_ref(),
            boxes: BTreeSet::new(),
            styles: first.style_name().map(|_| first).into_iter().collect(),
            is_page: key.is_page,
            own_rules: HashSet::new(),
            is_in_one_place: true,
            is_style: suggested.style.is_some(),
            found_in: Vec::new(),
            style_ending: suggested.style.as_ref().map(|style| style.ending.clone()).unwrap_or_default(),
            elements: BTreeSet::new(),
            roles: BTreeSet::new(),
            over_limit_remark: None,
            is_overflow,
        }
    }

    pub(super) fn add(
        &mut self,
        result_index: usize,
        result: &UnjudgedResult,
        difference: &'a Difference,
        chosen: ChosenRule,
    ) {
        self.sentence = self.sentence.filter(|own| difference.sentence.as_deref() == Some(own));
        self.origin = self.origin.filter(|own| difference.origin.as_ref() == Some(own));
        if difference.style_name().is_some() {
            self.boxes.insert((result_index, &difference.tree_paths[Side::Target]));
        }
        if chosen.shared.is_some() {
            if !self.is_overflow && self.own_rules.insert(chosen.own.rule) {
                self.add_example(difference);
            }
        } else if let Some(style) = chosen.own.style {
            self.roles.insert(style.role);
            self.elements.insert(chosen.own.rule);
        }
        let occurrences = &mut self.change.occurrences;
        if self.found_in.last() != Some(&result_index) {
            self.found_in.push(result_index);
            occurrences.push(Occurrence {
                outcome: result.outcome.id.clone(),
                line: difference.section.line,
                actions: difference.section.actions.clone(),
                count: 0,
                image: None,
                regions: Vec::new(),
                outlines: Vec::new(),
            });
        }
        let occurrence = occurrences.last_mut().expect("just made sure of");
        occurrence.count += 1;
        let Some(shown) = &difference.shown_in else { return };
        let first_image = *occurrence.image.get_or_insert(shown.image);
        if shown.image == first_image {
            let room = MAX_REGIONS.saturating_sub(occurrence.regions.len());
            occurrence.regions.extend(shown.regions.iter().take(room));
            let room = MAX_REGIONS.saturating_sub(occurrence.outlines.len());
            occurrence.outlines.extend(shown.outlines.iter().take(room));
        }
    }

    pub(super) fn has_custom_property(&self) -> bool {
        matches!(self.origin, Some(StyleOrigin::CustomProperty { .. }))
    }

    /// It is a substitution that was made in several places.
    pub(super) fn is_spread_out(&self) -> bool {
        !self.is_in_one_place
    }

    fn add_example(&mut self, difference: &Difference) {
        self.is_in_one_place &= difference.place_in_words() == self.first.place_in_words();
        self.change.rank = self.change.rank.min(rank_of(difference));
        if self.change.folded.len() < MAX_EXAMPLES {
            self.change.folded.push(difference.to_string());
        }
    }

    /// As in `changed 300 options`.
    fn tell_the_shared_rule(&mut self) {
        let (total, first) = (self.own_rules.len(), self.first);
        let place = if self.is_in_one_place { first.place_in_words() } else { String::new() };
        let what = match (&self.sharing, first.node()) {
            (Sharing::Substitution { edit, .. }, _) => {
                let [old, new] = [&edit.old, &edit.new].map(|text| quoted(&cut(text, 90)));
                format!("{old} -> {new} in {}", count(total, "text"))
            }
            (_, Some(subject)) => {
                let items = count(total, spoken_role(&subject.node.role));
                match &subject.aspect {
                    Aspect::Field { name, .. } if name != "name" => format!("the {name} of {items}"),
                    _ => items,
                }
            }
            (_, None) => {
                format!("{} at {}", count(total, "value"), self.rule.splitn(3, ' ').last().unwrap_or_default())
            }
        };
        self.change.summary = format!("{place}{} {what}", first.verb.word());
        let examples = &mut self.change.folded;
        for example in examples.iter_mut() {
            example.drain(..place.len());
        }
        if total > examples.len() {
            examples.push(format!("and {} more", total - examples.len()));
        }
    }

    pub(super) fn finish(&mut self) {
        match self.own_rules.len() {
            0 | 1 => self.change.folded.clear(),
            _ if self.has_custom_property() => {}
            _ => self.tell_the_shared_rule(),
        }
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
        if let (Sharing::CustomProperty, Some(origin), false) = (&self.sharing, self.origin, self.is_overflow) {
            change.summary = format!("{origin}, {}", count(self.boxes.len(), "element"));
        }
        if let Some(remark) = &self.over_limit_remark {
            change.summary += &format!(" ({remark})");
        }
    }
}
