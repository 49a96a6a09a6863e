//! Reports each change once, however many pages have it, and concludes the run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::change_group::{ChangeGroup, ChangeKey, EVERY_STEP};
use super::folding::fold;
use super::judge::{Judged, rule_line};
use super::model::{Gap, REPORT_VERSION, Report, RuleLine, Standing, Status};
use super::placeholders::placeholder_notes;
use super::sharing::{ChosenRule, Sharing, choose_rules};
use super::soundness::problems;
use super::staleness::usage_by_file;
use super::suggesting::{NewRule, suggest};
use super::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};
use crate::capture::model::Note;
use crate::diff::{StyleOrigin, Subject};

/// A rule that explains more different things than this has the rest counted, not listed.
const MAX_LISTED_PER_RULE: usize = 200;

const FEWEST_FOR_EVERY_STEP: usize = 3;

pub struct Verdict<'a> {
    pub report: Report,
    /// For each file, the rules that would explain what fails in it.
    pub to_record: BTreeMap<&'a ComparedFile, Vec<NewRule>>,
}

/// The changes, those that fail first, and among them the worst and then the most widespread.
pub fn group<'a>(judged: &[Judged<'a>]) -> Vec<ChangeGroup<'a>> {
    let mut groups = group_differences(judged);
    suggest(&mut groups, judged, false);
    in_order(fold(groups))
}

fn in_order(mut groups: Vec<ChangeGroup>) -> Vec<ChangeGroup> {
    groups.sort_by_key(|ChangeGroup { change, .. }| (change.standing, change.rank, Reverse(change.occurrences.len())));
    groups
}

fn group_differences<'a>(judged: &[Judged<'a>]) -> Vec<ChangeGroup<'a>> {
    let mut groups: Vec<ChangeGroup> = Vec::new();
    let mut positions: HashMap<ChangeKey, usize> = HashMap::new();
    let mut listed: HashMap<Vec<RuleLine>, usize> = HashMap::new();
    for (result_index, (one, chosen)) in judged.iter().zip(choose_rules(judged)).enumerate() {
        let result = one.unjudged;
        let on_every_response = headers_on_every_response(result, &chosen);
        for (index, (difference, chosen)) in result.differences.iter().zip(chosen).enumerate() {
            if one.is_silent(index) {
                continue;
            }
            let is_about_the_page = matches!(difference.subject, Subject::Status | Subject::Url | Subject::Section);
            let is_in_every_step = on_every_response.contains(&chosen.own.rule)
                || matches!(chosen.sharing, Sharing::Substitution { is_in_several_steps: true, .. });
            let style_ending = chosen.own.style.as_ref().map(|style| &style.ending);
            let mut key = ChangeKey {
                standing: one.standings[index],
                step: if is_in_every_step { EVERY_STEP } else { &difference.section.heading },
                rule: chosen.shared.as_ref().or(style_ending).unwrap_or(&chosen.own.rule).clone(),
                custom_property: difference
                    .origin
                    .as_ref()
                    .filter(|it| matches!(it, StyleOrigin::CustomProperty { .. })),
                is_regrouping: difference.is_regrouping(),
                explained_by: one.explained_by(index),
                own_page: result.page.as_deref().filter(|_| is_about_the_page),
                is_page: result.page.is_some(),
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
                groups.push(ChangeGroup::new(difference, key, &chosen, is_overflow));
                groups.len() - 1
            });
            let group = &mut groups[position];
            group.add(result_index, result, difference, chosen);
            if group.over_limit_remark.is_none() && group.change.standing == Standing::Unexplained {
                group.over_limit_remark = one.over_limit_remark(index);
            }
        }
    }
    groups.iter_mut().for_each(ChangeGroup::finish);
    in_order(groups)
}

/// The rules for the changes of a header that all of a file's requests have alike.
fn headers_on_every_response(result: &UnjudgedResult, chosen: &[ChosenRule]) -> HashSet<String> {
    let mut steps: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (difference, chosen) in result.differences.iter().zip(chosen) {
        if matches!(difference.subject, Subject::Header(_)) {
            steps.entry(&chosen.own.rule).or_default().insert(&difference.section.heading);
        }
    }
    let all = result.headings.len().max(FEWEST_FOR_EVERY_STEP);
    steps.into_iter().filter(|(_, steps)| steps.len() == all).map(|(rule, _)| rule.to_owned()).collect()
}

/// The result of the whole run. `judged` is in the order of `run.results`.
pub fn conclude<'a>(run: &UnjudgedRun, judged: &[Judged<'a>]) -> Verdict<'a> {
    let mut stale_rules = BTreeSet::new();
    let mut with_stale_rules = BTreeSet::new();
    for (file, usage) in usage_by_file(run, judged) {
        for index in usage.stale() {
            stale_rules.insert(rule_line(usage.rules, index));
            with_stale_rules.insert(file);
        }
    }
    let outcome = |one: &Judged| {
        let UnjudgedResult { page, compared_file, .. } = one.unjudged;
        let has_stale_rule =
            page.is_none() && compared_file.as_ref().is_some_and(|file| with_stale_rules.contains(file));
        let status = if has_stale_rule { one.status().max(Status::Failed) } else { one.status() };
        super::model::Outcome { status, ..one.unjudged.outcome.clone() }
    };
    let outcomes: Vec<_> = judged.iter().map(outcome).collect();

    let placeholders = placeholder_notes(&run.results);
    let mut gaps: BTreeMap<&Note, usize> = run.notes.iter().chain(&placeholders).map(|note| (note, 0)).collect();
    run.results.iter().flat_map(|result| &result.notes).for_each(|note| *gaps.entry(note).or_default() += 1);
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
        changes: in_order(fold(groups)).into_iter().map(|group| group.change).collect(),
        stale_rules: stale_rules.into_iter().collect(),
        problems,
        not_covered: gaps.into_iter().map(|(note, count)| Gap { note: note.clone(), count }).collect(),
        ..Report::default()
    };
    Verdict { report, to_record }
}
