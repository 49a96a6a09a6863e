//! Tells each change once, however many pages have it, and concludes the run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::examined::{Examined, ExaminedRun, Owner};
use super::facade::sameness_note;
use super::judge::{Judged, rule_line};
use super::model::{Change, Gap, Occurrence, REPORT_VERSION, Report, RuleLine, Standing, Status, Suggestion};
use super::soundness::problems;
use super::staleness::usage_by_owner;
use crate::capture::model::Note;
use crate::diff::{Difference, Subject};
use crate::rules::{Likeness, as_optional, suggest_heading};
use crate::support::wording::count;

/// A rule that explains more different things than this has the rest counted, not listed.
const MAX_LISTED_PER_RULE: usize = 200;

/// The step, and the heading, of a change that every request of a file has.
pub const EVERY_STEP: &str = "*";
const FEWEST_FOR_EVERY_STEP: usize = 3;

pub struct Verdict<'a> {
    pub report: Report,
    /// For each file, the headings and rules that would explain what fails in it.
    pub to_record: BTreeMap<&'a Owner, Vec<(String, String)>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Sameness<'a> {
    standing: Standing,
    step: &'a str,
    rule: String,
    explained_by: Vec<RuleLine>,
    /// Set where pages may not share a rule: one that excused any lost page would excuse the next too.
    own_page: Option<&'a str>,
    is_page: bool,
}

pub struct Group<'a> {
    pub change: Change,
    first: &'a Difference,
    /// The different rules that its members would have by themselves.
    members: BTreeSet<String>,
    roles: BTreeSet<String>,
    likeness: Likeness,
    pages: BTreeSet<&'a str>,
    owners: BTreeSet<&'a Owner>,
    is_overflow: bool,
}

/// The changes, those that fail first, and among them the most widespread.
pub fn group<'a>(judged: &[Judged<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places: HashMap<Sameness, usize> = HashMap::new();
    let mut listed: HashMap<Vec<RuleLine>, usize> = HashMap::new();
    for one in judged {
        let examined = one.examined;
        let suggestions = one.suggestions();
        let on_every_response = headers_on_every_response(examined, &suggestions);
        for (index, (difference, likeness)) in examined.differences.iter().zip(suggestions).enumerate() {
            let is_about_the_page = matches!(difference.subject, Subject::Status | Subject::Url | Subject::Section);
            let mut sameness = Sameness {
                standing: one.standings[index],
                step: if on_every_response.contains(&likeness.rule) { EVERY_STEP } else { &difference.section.heading },
                rule: likeness.style.as_ref().map_or(&likeness.rule, |(_, ending)| ending).clone(),
                explained_by: one.explained_by(index),
                own_page: examined.page.as_deref().filter(|_| is_about_the_page),
                is_page: examined.page.is_some(),
            };
            let is_overflow = sameness.standing == Standing::Explained && !places.contains_key(&sameness) && {
                let so_far = listed.entry(sameness.explained_by.clone()).or_default();
                *so_far += 1;
                *so_far > MAX_LISTED_PER_RULE
            };
            if is_overflow {
                (sameness.rule, sameness.own_page) = (String::new(), None);
            }
            let place = *places.entry(sameness).or_insert_with_key(|sameness| {
                groups.push(Group::new(difference, sameness, likeness.clone(), is_overflow));
                groups.len() - 1
            });
            groups[place].add(one, difference, likeness);
        }
    }
    groups.iter_mut().for_each(Group::finish);
    groups.sort_by_key(|group| (group.change.standing, std::cmp::Reverse(group.change.occurrences.len())));
    groups
}

/// The rules for the changes of a header that all of a file's requests have alike.
fn headers_on_every_response(examined: &Examined, suggestions: &[Likeness]) -> HashSet<String> {
    let mut steps: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (difference, Likeness { rule, .. }) in examined.differences.iter().zip(suggestions) {
        if matches!(difference.subject, Subject::Header(_)) {
            steps.entry(rule).or_default().insert(&difference.section.heading);
        }
    }
    let all = examined.headings.len().max(FEWEST_FOR_EVERY_STEP);
    steps.into_iter().filter(|(_, steps)| steps.len() == all).map(|(rule, _)| rule.to_owned()).collect()
}

impl<'a> Group<'a> {
    fn new(first: &'a Difference, sameness: &Sameness, likeness: Likeness, is_overflow: bool) -> Group<'a> {
        let [old, new] = if is_overflow { [None, None] } else { first.details() };
        let (step, standing, explained_by) =
            (sameness.step.to_owned(), sameness.standing, sameness.explained_by.clone());
        let change = Change {
            summary: first.to_string(),
            step,
            standing,
            old,
            new,
            explained_by,
            noise_reason: first.noise_reason.clone().filter(|_| standing == Standing::Noise),
            suggestion: None,
            occurrences: Vec::new(),
        };
        let (members, roles, pages, owners) = Default::default();
        Group { change, first, members, roles, likeness, pages, owners, is_overflow }
    }

    fn add(&mut self, judged: &Judged<'a>, difference: &Difference, likeness: Likeness) {
        let examined = judged.examined;
        self.pages.extend(examined.page.as_deref());
        self.owners.extend(&examined.owner);
        if let Some((role, _)) = likeness.style {
            self.roles.insert(role);
            self.members.insert(likeness.rule);
        }
        let occurrences = &mut self.change.occurrences;
        if occurrences.last().is_none_or(|last| last.outcome != examined.outcome.id) {
            let (outcome, line) = (examined.outcome.id.clone(), difference.section.line);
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
        let mut rule = self.likeness.rule.clone();
        if self.is_overflow {
            change.summary =
                format!("and {}", count(change.occurrences.iter().map(|it| it.count).sum(), "more difference"));
        } else if let (2.., Some((role, ending)), Some(look)) =
            (self.members.len(), &self.likeness.style, self.first.look())
        {
            // One edit to a stylesheet restyles many elements, and is still one change.
            let element = change.summary.strip_suffix(&format!(": {look}")).unwrap_or(&change.summary);
            change.summary = format!("{element} and {}: {look}", count(self.members.len() - 1, "other"));
            rule = format!("changed {} {ending}", if self.roles.len() == 1 { role } else { "*" });
        }
        if change.standing == Standing::Noise {
            rule = as_optional(&rule);
        }
        let heading = match (self.pages.first(), self.pages.len()) {
            (None, _) if change.step == EVERY_STEP => EVERY_STEP.to_owned(),
            (None, _) => suggest_heading(&change.step),
            (Some(page), 1) => suggest_heading(&format!("{page}: {}", change.step)),
            _ => format!("*: {}", change.step),
        };
        change.suggestion =
            (change.standing != Standing::Explained && !self.owners.is_empty()).then_some(Suggestion { heading, rule });
    }
}

/// The result of the whole run. `judged` is in the order of `run.examined`.
pub fn conclude<'a>(run: &ExaminedRun, judged: &[Judged<'a>]) -> Verdict<'a> {
    let mut stale_rules = BTreeSet::new();
    let mut with_stale_rules = BTreeSet::new();
    for (owner, usage) in usage_by_owner(run, judged) {
        for index in usage.stale() {
            stale_rules.insert(rule_line(usage.rules, index));
            with_stale_rules.insert(owner);
        }
    }
    let outcome = |one: &Judged| {
        let has_stale_rule = one.examined.page.is_none()
            && one.examined.owner.as_ref().is_some_and(|owner| with_stale_rules.contains(owner));
        let status = if has_stale_rule { one.status().max(Status::Failed) } else { one.status() };
        super::model::Outcome { status, ..one.examined.outcome.clone() }
    };
    let outcomes: Vec<_> = judged.iter().map(outcome).collect();

    let sameness = sameness_note(&run.examined);
    let mut gaps: BTreeMap<&Note, usize> = run.notes.iter().chain(&sameness).map(|note| (note, 0)).collect();
    run.examined.iter().flat_map(|examined| &examined.notes).for_each(|note| *gaps.entry(note).or_default() += 1);
    let (problems, codes): (Vec<String>, Vec<u8>) = problems(run).into_iter().unzip();
    let exit_code =
        outcomes.iter().map(|it| it.status.exit_code()).chain(codes).fold(u8::from(!stale_rules.is_empty()), u8::max);

    let groups = group(judged);
    let mut to_record: BTreeMap<&Owner, Vec<_>> = BTreeMap::new();
    for Group { change, owners, .. } in groups.iter().filter(|group| group.change.standing == Standing::Unexplained) {
        for (owner, Suggestion { heading, rule }) in
            owners.iter().flat_map(|owner| Some((owner, change.suggestion.clone()?)))
        {
            to_record.entry(owner).or_default().push((heading, rule));
        }
    }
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
