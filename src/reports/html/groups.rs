//! Sorts a report into the entries of the page's list, with what needs attention first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::bodies::{AssessmentBody, ChangeBody, FailureBody, GapsBody, OutcomeBody, OutcomesById, StaleBody};
use crate::reports::phrases;
use crate::support::wording::{count, cut};
use crate::verdict::model::{Change, Outcome, Report, RuleLine, Standing, Status};

/// Pages with an entry of their own. A crawl's changes are listed once each, so more would only repeat them.
const MAX_PAGES: usize = 50;
/// Those that fail come first. An entry takes a kilobyte, and no browser opens a hundred megabytes.
const MAX_CHANGES: usize = 10_000;
const MAX_TITLE_CHARS: usize = 160;

pub struct EntryGroup {
    pub title: &'static str,
    pub folds: Vec<Fold>,
    /// Those that have no entry.
    pub unlisted: usize,
}

/// Entries that are folded under their rules, or that simply show if there are none.
pub struct Fold {
    pub rules: Vec<RuleLine>,
    pub entries: Vec<ListEntry>,
}

pub struct ListEntry {
    /// The fragment that selects it.
    pub id: String,
    /// A class that colours its dot: a status or a severity.
    pub tone: String,
    pub title: String,
    pub subtitle: String,
    pub badge: String,
    /// HTML.
    pub body: String,
}

impl EntryGroup {
    fn flat(title: &'static str, entries: impl Iterator<Item = ListEntry>) -> EntryGroup {
        EntryGroup { title, folds: vec![Fold { rules: Vec::new(), entries: entries.collect() }], unlisted: 0 }
    }

    pub fn total(&self) -> usize {
        self.folds.iter().map(|fold| fold.entries.len()).sum::<usize>() + self.unlisted
    }
}

impl ListEntry {
    fn new(id: String, tone: &str, title: &str, subtitle: &str, body: &impl ToString) -> ListEntry {
        let [title, subtitle] = [title, subtitle].map(|text| cut(text, MAX_TITLE_CHARS));
        ListEntry { id, tone: tone.into(), title, subtitle, badge: String::new(), body: body.to_string() }
    }
}

pub fn of(report: &Report) -> Vec<EntryGroup> {
    let outcomes: OutcomesById = report.outcomes.iter().map(|outcome| (outcome.id.as_str(), outcome)).collect();
    let changes = |title, standing| {
        let listed = listed_changes(report).filter(|(_, change)| change.standing == standing);
        let group = EntryGroup::flat(title, listed.map(|(index, change)| change_entry(index, change, &outcomes)));
        EntryGroup { unlisted: unlisted_changes(report, standing), ..group }
    };
    let groups = [
        assessment(report),
        changes("Unexplained", Standing::Unexplained),
        failures(report),
        stale_rules(report),
        changes("Visual changes", Standing::Reported),
        changes("Noise", Standing::Noise),
        explained(report, &outcomes),
        journeys_and_pages(report),
        not_covered(report),
    ];
    groups.into_iter().filter(|group| group.total() > 0).collect()
}

fn listed_changes(report: &Report) -> impl Iterator<Item = (usize, &Change)> {
    report.changes.iter().enumerate().take(MAX_CHANGES)
}

fn unlisted_changes(report: &Report, standing: Standing) -> usize {
    report.changes.iter().skip(MAX_CHANGES).filter(|change| change.standing == standing).count()
}

fn change_entry(index: usize, change: &Change, outcomes: &OutcomesById) -> ListEntry {
    let tone = match change.standing {
        Standing::Unexplained => "fail",
        Standing::Reported => "warn",
        Standing::Noise => "info",
        Standing::Explained => "passed",
    };
    let body = ChangeBody::new(change, outcomes);
    let entry = ListEntry::new(format!("change-{index}"), tone, &change.summary, &change.step, &body);
    ListEntry { badge: body.extent().into(), ..entry }
}

fn explained(report: &Report, outcomes: &OutcomesById) -> EntryGroup {
    let mut by_rules = BTreeMap::<_, Vec<_>>::new();
    for (index, change) in listed_changes(report) {
        if change.standing == Standing::Explained {
            by_rules.entry(&change.explained_by).or_default().push(change_entry(index, change, outcomes));
        }
    }
    let folds = by_rules.into_iter().map(|(rules, entries)| Fold { rules: rules.clone(), entries });
    EntryGroup {
        title: "Explained by rules",
        folds: folds.collect(),
        unlisted: unlisted_changes(report, Standing::Explained),
    }
}

fn assessment(report: &Report) -> EntryGroup {
    let entries = report.assessment.iter().map(|assessment| {
        let body = AssessmentBody { assessment };
        ListEntry::new("assessment".into(), &assessment.verdict, &assessment.goal, &assessment.verdict, &body)
    });
    EntryGroup::flat("Agent's assessment", entries)
}

fn failures(report: &Report) -> EntryGroup {
    let failures = report.outcomes.iter().flat_map(|outcome| outcome.failures.iter().map(move |one| (outcome, one)));
    let entries = failures.enumerate().map(|(index, (outcome, failed))| {
        let body = FailureBody { outcome, failed };
        ListEntry::new(format!("failure-{index}"), "fail", &failed.failure.step, &outcome.id, &body)
    });
    EntryGroup::flat("Failed steps", entries)
}

fn stale_rules(report: &Report) -> EntryGroup {
    let entries = report.stale_rules.iter().enumerate().map(|(index, rule)| {
        ListEntry::new(format!("stale-{index}"), "fail", &rule.text, &rule.location.to_string(), &StaleBody { rule })
    });
    EntryGroup::flat("Stale rules", entries)
}

fn journeys_and_pages(report: &Report) -> EntryGroup {
    let mut listed: Vec<_> = report.outcomes.iter().enumerate().filter(|(_, outcome)| has_news(outcome)).collect();
    listed.sort_by_key(|(_, outcome)| (outcome.failures.is_empty(), Reverse(outcome.status)));
    let mut pages = 0;
    listed.retain(|(_, outcome)| {
        pages += usize::from(outcome.file.is_none());
        outcome.file.is_some() || pages <= MAX_PAGES
    });

    let mut changes: HashMap<_, Vec<_>> = listed.iter().map(|(_, one)| (one.id.as_str(), Vec::new())).collect();
    for (index, change) in listed_changes(report) {
        for run in change.occurrences.chunk_by(|a, b| a.outcome == b.outcome) {
            changes.entry(&run[0].outcome).and_modify(|changes| changes.push((index, change)));
        }
    }

    let entries = listed.iter().map(|&(index, outcome)| {
        let worst = outcome.findings.iter().map(|it| it.severity).min().filter(|_| outcome.status == Status::Passed);
        let tone = worst.as_ref().map_or(outcome.status.label(), phrases::severity);
        let changes = &changes[outcome.id.as_str()];
        let subtitle = phrases::result(outcome);
        let entry =
            ListEntry::new(format!("outcome-{index}"), tone, &outcome.id, &subtitle, &OutcomeBody { outcome, changes });
        ListEntry { badge: phrases::counts([(changes.len(), "change"), (outcome.findings.len(), "finding")]), ..entry }
    });
    let title = match report.outcomes.iter().filter(|outcome| outcome.file.is_some()).count() {
        0 => "Pages",
        journeys if journeys == report.outcomes.len() => "Journeys",
        _ => "Journeys and pages",
    };
    EntryGroup { unlisted: report.outcomes.len() - listed.len(), ..EntryGroup::flat(title, entries) }
}

/// A page that simply passed is only counted.
fn has_news(outcome: &Outcome) -> bool {
    outcome.file.is_some()
        || outcome.status != Status::Passed
        || outcome.trend.is_some()
        || !(outcome.images.is_empty() && outcome.timeline.is_empty() && outcome.checkpoints.is_empty())
}

fn not_covered(report: &Report) -> EntryGroup {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for gap in &report.not_covered {
        by_kind.entry(gap.note.kind).or_default().push(gap);
    }
    let entries = by_kind.into_iter().enumerate().map(|(index, (kind, gaps))| {
        let body = GapsBody { label: kind.label(), gaps: &gaps };
        let entry = ListEntry::new(format!("gap-{index}"), "info", kind.label(), &gaps[0].note.detail, &body);
        ListEntry { badge: count(gaps.len(), "item"), ..entry }
    });
    EntryGroup::flat("Not covered", entries)
}
