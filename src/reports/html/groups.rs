//! Sorts a report into the entries of the page's list, with the worst first.

use std::collections::BTreeMap;

use super::bodies::{AssessmentBody, ChangeBody, FailureBody, GapsBody, OutcomeBody, OutcomesById, StaleBody};
use super::links;
use crate::reports::phrases;
use crate::support::wording::{count, cut};
use crate::verdict::model::{Change, Outcome, Rank, Report, RuleLine, Standing, Status};

/// Pages that are rendered here, with their timelines. The page's script makes the entries of all others.
const MAX_PAGES_IN_FULL: usize = 50;
/// Those that fail come first. An entry takes a kilobyte, and no browser opens a hundred megabytes.
pub const MAX_CHANGES: usize = 10_000;
const MAX_TITLE_CHARS: usize = 160;

#[derive(Default)]
pub struct EntryGroup {
    pub title: &'static str,
    pub folds: Vec<Fold>,
    /// Those that have no entry.
    pub unlisted: usize,
    /// Pages whose entries the script adds.
    pub added_by_script: usize,
    /// The overview lists its first entries, and does not only count them.
    pub needs_attention: bool,
}

/// Entries that are folded under their rules, or that simply show if there are none.
pub struct Fold {
    pub rules: Vec<RuleLine>,
    pub entries: Vec<ListEntry>,
}

pub struct ListEntry {
    /// The fragment that selects it.
    pub link: String,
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
        let folds = vec![Fold { rules: Vec::new(), entries: entries.collect() }];
        EntryGroup { title, folds, needs_attention: true, ..EntryGroup::default() }
    }

    fn only_counted(self) -> EntryGroup {
        EntryGroup { needs_attention: false, ..self }
    }

    pub fn total(&self) -> usize {
        self.entries().count() + self.unlisted + self.added_by_script
    }

    pub fn entries(&self) -> impl Iterator<Item = &ListEntry> {
        self.folds.iter().flat_map(|fold| &fold.entries)
    }
}

impl ListEntry {
    fn new(link: String, tone: &str, title: &str, subtitle: &str, body: &impl ToString) -> ListEntry {
        let [title, subtitle] = [title, subtitle].map(|text| cut(text, MAX_TITLE_CHARS));
        ListEntry { link, tone: tone.into(), title, subtitle, badge: String::new(), body: body.to_string() }
    }
}

struct ChangeEntries<'a> {
    report: &'a Report,
    links: &'a [String],
    outcomes: OutcomesById<'a>,
}

pub fn of(report: &Report, change_links: &[String]) -> Vec<EntryGroup> {
    let outcomes = report.outcomes.iter().map(|outcome| (outcome.id.as_str(), outcome)).collect();
    let changes = ChangeEntries { report, links: change_links, outcomes };
    let mut groups = vec![assessment(report), failures(report)];
    for rank in Rank::ALL {
        groups.push(changes.group(rank.label(), |it| it.standing == Standing::Unexplained && it.rank == rank));
    }
    groups.extend([
        stale_rules("Stale rules", &report.stale_rules, None),
        changes.group("Visual changes", |it| it.standing == Standing::Reported),
        changes.group("Noise", |it| it.standing == Standing::Noise).only_counted(),
        changes.explained(),
        stale_rules("Inherited stale rules", &report.inherited_rules, report.base.as_deref()).only_counted(),
        not_covered(report),
        journeys_and_pages(report),
    ]);
    groups.retain(|group| group.total() > 0);
    groups
}

impl ChangeEntries<'_> {
    fn listed(&self) -> impl Iterator<Item = (&String, &Change)> {
        self.links.iter().zip(&self.report.changes)
    }

    fn unlisted(&self, is_wanted: impl Fn(&Change) -> bool) -> usize {
        self.report.changes[self.links.len()..].iter().filter(|change| is_wanted(change)).count()
    }

    fn group(&self, title: &'static str, is_wanted: impl Fn(&Change) -> bool) -> EntryGroup {
        let listed = self.listed().filter(|(_, change)| is_wanted(change));
        let group = EntryGroup::flat(title, listed.map(|(link, change)| self.entry(link, change)));
        EntryGroup { unlisted: self.unlisted(is_wanted), ..group }
    }

    fn entry(&self, link: &str, change: &Change) -> ListEntry {
        let tone = match change.standing {
            Standing::Unexplained => "fail",
            Standing::Reported => "warn",
            Standing::Noise => "info",
            Standing::Explained => "passed",
        };
        let body = ChangeBody::new(change, &self.outcomes, self.report.rule_file.is_some());
        let first_place = change.occurrences.first().map_or("", |first| &first.outcome);
        let badge = if change.occurrences.len() > 1 { body.extent().into() } else { String::new() };
        ListEntry { badge, ..ListEntry::new(link.into(), tone, &change.summary, first_place, &body) }
    }

    fn explained(&self) -> EntryGroup {
        let is_explained = |change: &Change| change.standing == Standing::Explained;
        let mut by_rules = BTreeMap::<_, Vec<_>>::new();
        for (link, change) in self.listed().filter(|(_, change)| is_explained(change)) {
            by_rules.entry(&change.explained_by).or_default().push(self.entry(link, change));
        }
        let folds = by_rules.into_iter().map(|(rules, entries)| Fold { rules: rules.clone(), entries }).collect();
        EntryGroup {
            title: "Explained by rules",
            folds,
            unlisted: self.unlisted(is_explained),
            ..EntryGroup::default()
        }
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
    let bodies = || {
        report
            .outcomes
            .iter()
            .flat_map(|outcome| outcome.failures.iter().map(move |failed| FailureBody { outcome, failed }))
    };
    let links =
        links::numbering_repeats(bodies().map(|it| links::to("failure", &[&it.outcome.id, &it.failed.failure.step])));
    let entries = bodies().zip(links);
    let entries =
        entries.map(|(body, link)| ListEntry::new(link, "fail", &body.failed.failure.step, &body.outcome.id, &body));
    EntryGroup::flat("Failed steps", entries)
}

/// `base` is the git revision that had the rules already.
fn stale_rules(title: &'static str, rules: &[RuleLine], base: Option<&str>) -> EntryGroup {
    let (kind, tone) = if base.is_some() { ("inherited", "info") } else { ("stale", "fail") };
    let links = links::numbering_repeats(rules.iter().map(|rule| links::to(kind, &[&rule.location.file, &rule.text])));
    let entry = |(rule, link): (&RuleLine, _)| {
        ListEntry::new(link, tone, &rule.text, &rule.location.to_string(), &StaleBody { rule, base })
    };
    EntryGroup::flat(title, rules.iter().zip(links).map(entry))
}

fn journeys_and_pages(report: &Report) -> EntryGroup {
    let mut in_full = phrases::outcomes_worst_first(report);
    in_full.retain(|outcome| has_more_than_a_result(outcome));
    let mut pages = 0;
    in_full.retain(|outcome| {
        pages += usize::from(outcome.file.is_none());
        outcome.file.is_some() || pages <= MAX_PAGES_IN_FULL
    });
    let entries = in_full.iter().map(|outcome| {
        let worst = outcome.findings.iter().map(|it| it.severity).min().filter(|_| outcome.status == Status::Passed);
        let tone = worst.as_ref().map_or(outcome.status.label(), phrases::severity);
        let (link, result) = (links::to_outcome(outcome), phrases::result(outcome));
        let entry = ListEntry::new(link, tone, &outcome.id, &result, &OutcomeBody { outcome });
        ListEntry { badge: phrases::counts([(outcome.findings.len(), "finding")]), ..entry }
    });
    let title = match report.outcomes.iter().filter(|outcome| outcome.file.is_some()).count() {
        0 => "Pages",
        journeys if journeys == report.outcomes.len() => "Journeys",
        _ => "Journeys and pages",
    };
    EntryGroup {
        added_by_script: report.outcomes.len() - in_full.len(),
        needs_attention: report.baseline.is_none(),
        ..EntryGroup::flat(title, entries)
    }
}

fn has_more_than_a_result(outcome: &Outcome) -> bool {
    outcome.file.is_some()
        || outcome.status.exit_code() > 0
        || !(outcome.timeline.is_empty() && outcome.checkpoints.is_empty())
}

fn not_covered(report: &Report) -> EntryGroup {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for (index, gap) in report.not_covered.iter().enumerate() {
        by_kind.entry(gap.note.kind).or_default().push((index, gap));
    }
    let entries = by_kind.into_iter().map(|(kind, gaps)| {
        let link = format!("gap={}", kind.label().replace(' ', "-"));
        let entry = ListEntry::new(link, "info", kind.label(), &gaps[0].1.note.detail, &GapsBody { kind, gaps: &gaps });
        ListEntry { badge: count(gaps.len(), "item"), ..entry }
    });
    EntryGroup::flat("Not covered", entries)
}
