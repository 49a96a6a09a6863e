//! Tells each change once, however many pages have it, and concludes the run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::judge::{Judged, rule_line};
use super::model::{Change, Gap, Occurrence, REPORT_VERSION, Report, RuleLine, Standing, Status};
use super::placeholders::placeholder_notes;
use super::soundness::problems;
use super::staleness::usage_by_file;
use super::suggesting::{NewRule, suggest};
use super::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};
use crate::capture::model::Note;
use crate::diff::{Difference, Subject};
use crate::rules::SuggestedRule;
use crate::support::wording::count;

/// A rule that explains more different things than this has the rest counted, not listed.
const MAX_LISTED_PER_RULE: usize = 200;

/// The step, and the heading, of a change that every request of a file has.
pub const EVERY_STEP: &str = "*";
const FEWEST_FOR_EVERY_STEP: usize = 3;

pub struct Verdict<'a> {
    pub report: Report,
    /// For each file, the rules that would explain what fails in it.
    pub to_record: BTreeMap<&'a ComparedFile, Vec<NewRule>>,
}

/// Differences with the same key are told as one change.
#[derive(PartialEq, Eq, Hash)]
struct ChangeKey<'a> {
    standing: Standing,
    step: &'a str,
    rule: String,
    explained_by: Vec<RuleLine>,
    /// Set where pages may not share a rule: one that excused any lost page would excuse the next too.
    own_page: Option<&'a str>,
    is_page: bool,
}

/// The differences that make one change.
pub struct Group<'a> {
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
    rule_over_limit: Option<RuleLine>,
    is_overflow: bool,
}

/// The changes, those that fail first, and among them the most widespread.
pub fn group<'a>(judged: &[Judged<'a>]) -> Vec<Group<'a>> {
    let mut groups = group_differences(judged);
    suggest(&mut groups, judged, false);
    groups
}

fn group_differences<'a>(judged: &[Judged<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions: HashMap<ChangeKey, usize> = HashMap::new();
    let mut listed: HashMap<Vec<RuleLine>, usize> = HashMap::new();
    for (result, one) in judged.iter().enumerate() {
        let unjudged = one.unjudged;
        let suggestions = one.suggestions();
        let on_every_response = headers_on_every_response(unjudged, &suggestions);
        for (index, (difference, suggested)) in unjudged.differences.iter().zip(suggestions).enumerate() {
            let is_about_the_page = matches!(difference.subject, Subject::Status | Subject::Url | Subject::Section);
            let mut key = ChangeKey {
                standing: one.standings[index],
                step: if on_every_response.contains(&suggested.rule) {
                    EVERY_STEP
                } else {
                    &difference.section.heading
                },
                rule: suggested.style.as_ref().map_or(&suggested.rule, |style| &style.ending).clone(),
                explained_by: one.explained_by(index),
                own_page: unjudged.page.as_deref().filter(|_| is_about_the_page),
                is_page: unjudged.page.is_some(),
            };
            let mut is_overflow = false;
            if key.standing == Standing::Explained && !positions.contains_key(&key) {
                let so_far = listed.entry(key.explained_by.clone()).or_default();
                *so_far += 1;
                is_overflow = *so_far > MAX_LISTED_PER_RULE;
            }
            if is_overflow {
                key.rule.clear();
                key.own_page = None;
            }
            let position = *positions.entry(key).or_insert_with_key(|key| {
                groups.push(Group::new(difference, key, &suggested, is_overflow));
                groups.len() - 1
            });
            let group = &mut groups[position];
            group.add(result, unjudged, difference, suggested);
            if group.rule_over_limit.is_none() && group.change.standing == Standing::Unexplained {
                group.rule_over_limit = one.rule_over_limit(index);
            }
        }
    }
    groups.iter_mut().for_each(Group::finish);
    groups.sort_by_key(|group| (group.change.standing, std::cmp::Reverse(group.change.occurrences.len())));
    groups
}

/// The rules for the changes of a header that all of a file's requests have alike.
fn headers_on_every_response(unjudged: &UnjudgedResult, suggestions: &[SuggestedRule]) -> HashSet<String> {
    let mut steps: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (difference, SuggestedRule { rule, .. }) in unjudged.differences.iter().zip(suggestions) {
        if matches!(difference.subject, Subject::Header(_)) {
            steps.entry(rule).or_default().insert(&difference.section.heading);
        }
    }
    let all = unjudged.headings.len().max(FEWEST_FOR_EVERY_STEP);
    steps.into_iter().filter(|(_, steps)| steps.len() == all).map(|(rule, _)| rule.to_owned()).collect()
}

impl<'a> Group<'a> {
    fn new(first: &'a Difference, key: &ChangeKey, suggested: &SuggestedRule, is_overflow: bool) -> Group<'a> {
        let [old, new] = if is_overflow { [None, None] } else { first.details() };
        let change = Change {
            summary: first.to_string(),
            step: key.step.to_owned(),
            standing: key.standing,
            old,
            new,
            explained_by: key.explained_by.clone(),
            noise_reason: first.noise_reason.clone().filter(|_| key.standing == Standing::Noise),
            suggestion: None,
            occurrences: Vec::new(),
        };
        Group {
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

    fn add(&mut self, result: usize, unjudged: &UnjudgedResult, difference: &Difference, suggested: SuggestedRule) {
        if self.found_in.last() != Some(&result) {
            self.found_in.push(result);
        }
        if let Some(style) = suggested.style {
            self.roles.insert(style.role);
            self.elements.insert(suggested.rule);
        }
        let occurrences = &mut self.change.occurrences;
        if occurrences.last().is_none_or(|last| last.outcome != unjudged.outcome.id) {
            let (outcome, line) = (unjudged.outcome.id.clone(), difference.section.line);
            occurrences.push(Occurrence { outcome, line, count: 0, image: None, regions: Vec::new() });
        }
        let occurrence = occurrences.last_mut().expect("just made sure of");
        occurrence.count += 1;
        if let Some(sighting) =
            difference.shown_in.as_ref().filter(|it| *occurrence.image.get_or_insert(it.image) == it.image)
        {
            occurrence
                .regions
                .extend(sighting.regions.iter().take(MAX_LISTED_PER_RULE.saturating_sub(occurrence.regions.len())));
        }
    }

    fn finish(&mut self) {
        let change = &mut self.change;
        if self.is_overflow {
            change.summary =
                format!("and {}", count(change.occurrences.iter().map(|it| it.count).sum(), "more difference"));
        } else if let Some(look) = self.first.look().filter(|_| self.elements.len() > 1) {
            // One edit to a stylesheet restyles many elements, and is still one change.
            let element = change.summary.strip_suffix(&format!(": {look}")).unwrap_or(&change.summary);
            change.summary = format!("{element} and {}: {look}", count(self.elements.len() - 1, "other"));
            let only_role = self.roles.first().filter(|_| self.roles.len() == 1);
            self.rule = format!("changed {} {}", only_role.map_or("*", String::as_str), self.style_ending);
        }
        if let Some(rule) = &self.rule_over_limit {
            change.summary += &format!(" (more often than {} allows)", rule.location);
        }
    }
}

/// The result of the whole run. `judged` is in the order of `run.results`.
pub fn conclude<'a>(run: &UnjudgedRun, judged: &[Judged<'a>]) -> Verdict<'a> {
    let mut stale_rules = BTreeSet::new();
    let mut with_stale_rules = BTreeSet::new();
    for (compared_file, usage) in usage_by_file(run, judged) {
        for index in usage.stale() {
            stale_rules.insert(rule_line(usage.rules, index));
            with_stale_rules.insert(compared_file);
        }
    }
    let outcome = |one: &Judged| {
        let has_stale_rule = one.unjudged.page.is_none()
            && one
                .unjudged
                .compared_file
                .as_ref()
                .is_some_and(|compared_file| with_stale_rules.contains(compared_file));
        let status = if has_stale_rule { one.status().max(Status::Failed) } else { one.status() };
        super::model::Outcome { status, ..one.unjudged.outcome.clone() }
    };
    let outcomes: Vec<_> = judged.iter().map(outcome).collect();

    let sameness = placeholder_notes(&run.results);
    let mut gaps: BTreeMap<&Note, usize> = run.notes.iter().chain(&sameness).map(|note| (note, 0)).collect();
    run.results.iter().flat_map(|unjudged| &unjudged.notes).for_each(|note| *gaps.entry(note).or_default() += 1);
    let (problems, codes): (Vec<String>, Vec<u8>) = problems(run).into_iter().unzip();
    let exit_code =
        outcomes.iter().map(|it| it.status.exit_code()).chain(codes).fold(u8::from(!stale_rules.is_empty()), u8::max);

    let mut groups = group_differences(judged);
    let to_record = suggest(&mut groups, judged, run.has_only_some_pages);
    let report = Report {
        version: REPORT_VERSION,
        baseline: run.baseline.clone(),
        target: run.target.clone(),
        context: run.context.clone(),
        exit_code,
        outcomes,
        changes: groups.into_iter().map(|group| group.change).collect(),
        stale_rules: stale_rules.into_iter().collect(),
        problems,
        not_covered: gaps.into_iter().map(|(note, count)| Gap { note: note.clone(), count }).collect(),
        ..Report::default()
    };
    Verdict { report, to_record }
}
