//! What the HTML, JUnit and Markdown reports all say about a run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::support::wording::{count, printable};
use crate::verdict::model::{
    Change, Checkpoint, Compared, Outcome, Proof, Report, Severity, Spent, Standing, Status, StepFailure, Trend,
};

pub const SCREENSHOTS_DIFFER: &str =
    "Screenshots differ. To fail on that, pass --image-diff fail or put image-diff = \"fail\" in journeys.toml.";

/// Whether the run worked but judged nothing itself: a tour, or an agent's session, whose verdict is its own.
pub fn is_neutral(report: &Report) -> bool {
    report.exit_code == 0 && (report.command == "tour" || report.command == "mcp" && report.assessment.is_some())
}

/// The exit code in words.
pub fn verdict(report: &Report) -> &'static str {
    match report.exit_code {
        0 if is_neutral(report) => "Finished",
        0 => "Passed",
        1 => "Failed",
        _ if report.baseline.is_some() => "Could not compare",
        _ => "Could not run",
    }
}

/// What needs attention: "2 unexplained changes, 1 stale rule".
pub fn headline(report: &Report) -> String {
    let changes = |standing| report.changes.iter().filter(|change| change.standing == standing).count();
    let attention = counts([
        (report.problems.len(), "problem"),
        (changes(Standing::Unexplained), "unexplained change"),
        (report.outcomes.iter().map(|outcome| outcome.failures.len()).sum(), "failed step"),
        (report.stale_rules.len(), "stale rule"),
        (changes(Standing::Reported), "visual change"),
        (report.outcomes.iter().map(|outcome| outcome.findings.len()).sum(), "finding"),
    ]);
    if let Some(assessment) = report.assessment.as_ref().filter(|_| report.command == "direct") {
        let verdict = format!("The agent's verdict is {}", assessment.verdict);
        return if attention.is_empty() { verdict } else { format!("{verdict}; {attention}") };
    }
    if !attention.is_empty() {
        return attention;
    }
    match (report.exit_code, changes(Standing::Explained)) {
        (0, 0) if report.baseline.is_some() && report.changes.is_empty() => "No differences".into(),
        (0, explained @ 1..) => format!("{}, all explained", count(explained, "change")),
        _ => tally(report),
    }
}

pub fn spending(Spent { model, steps, input_tokens, output_tokens }: &Spent) -> String {
    format!("{model} took {}, and {input_tokens} tokens in and {output_tokens} out.", count(*steps as usize, "step"))
}

/// "3 journeys, 12 pages: 2 failed, 13 passed".
pub fn tally(report: &Report) -> String {
    if report.outcomes.is_empty() {
        return "Nothing ran".into();
    }
    let mut statuses = BTreeMap::new();
    for outcome in &report.outcomes {
        *statuses.entry(outcome.status).or_insert(0) += 1;
    }
    let is_walk = matches!(&*report.command, "tour" | "mcp");
    let statuses: Vec<_> =
        statuses.iter().rev().map(|(status, n)| format!("{n} {}", label(*status, is_walk))).collect();
    let pages = report.outcomes.iter().filter(|outcome| outcome.file.is_none()).count();
    format!("{}: {}", counts([(report.outcomes.len() - pages, "journey"), (pages, "page")]), statuses.join(", "))
}

/// "4 trees, 2 screenshots", or nothing if nothing was compared.
pub fn compared(outcomes: &[Outcome]) -> String {
    let total = |kind: fn(&Compared) -> usize| outcomes.iter().map(|outcome| kind(&outcome.compared)).sum();
    counts([
        (total(|compared| compared.trees), "tree"),
        (total(|compared| compared.texts), "text"),
        (total(|compared| compared.facts), "fact list"),
        (total(|compared| compared.responses), "response"),
        (total(|compared| compared.screenshots), "screenshot"),
        (total(|compared| compared.states), "other state"),
    ])
}

/// "87 pages by the same files, 2 pages by the same document", or nothing if no page was proved the same without drawing it.
pub fn proofs(outcomes: &[Outcome]) -> String {
    let means = [
        (Proof::SameFiles, "files"),
        (Proof::SameMarkup, "markup"),
        (Proof::SameDocument, "document"),
        (Proof::SameStyles, "styles"),
    ];
    let phrase = |(proof, means): (Proof, &str)| {
        let pages = outcomes.iter().filter(|outcome| outcome.proof == Some(proof)).count();
        (pages > 0).then(|| format!("{} by the same {means}", count(pages, "page")))
    };
    Vec::from_iter(means.into_iter().filter_map(phrase)).join(", ")
}

/// The counts that are not zero, with their nouns.
pub fn counts<const N: usize>(nouns: [(usize, &str); N]) -> String {
    nouns.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect::<Vec<_>>().join(", ")
}

/// "click #buy (on the target): nothing matches".
pub fn failure(failed: &StepFailure) -> String {
    let side = failed.side.map(|side| format!(" (on the {})", side.label())).unwrap_or_default();
    format!("{}{side}: {}", failed.failure.step, failed.failure.message)
}

/// Why each outcome fails, by its id: its failed steps, then its unexplained changes.
pub fn reasons(report: &Report) -> HashMap<&str, Vec<String>> {
    let mut reasons: HashMap<_, Vec<_>> = report
        .outcomes
        .iter()
        .map(|outcome| (outcome.id.as_str(), outcome.failures.iter().map(failure).collect()))
        .collect();
    for change in unexplained(report) {
        for occurrence in &change.occurrences {
            reasons.entry(&occurrence.outcome).or_default().push(format!("{}: {}", change.step, change.summary));
        }
    }
    reasons
}

/// Those with a failed step, then each where its worst change stands among the changes, then the rest by status.
pub fn outcomes_worst_first(report: &Report) -> Vec<&Outcome> {
    let mut worst_change = HashMap::new();
    for (position, change) in unexplained(report).enumerate() {
        for occurrence in &change.occurrences {
            worst_change.entry(&occurrence.outcome).or_insert(position);
        }
    }
    let mut outcomes: Vec<_> = report.outcomes.iter().collect();
    outcomes.sort_by_cached_key(|outcome| {
        let position = worst_change.get(&outcome.id).copied().unwrap_or(usize::MAX);
        (outcome.failures.is_empty(), position, Reverse(outcome.status))
    });
    outcomes
}

pub fn unexplained(report: &Report) -> impl Iterator<Item = &Change> {
    report.changes.iter().filter(|change| change.standing == Standing::Unexplained)
}

/// What a change means for the verdict, unless a rule has settled it.
pub fn open_standing(change: &Change) -> Option<&'static str> {
    match change.standing {
        Standing::Unexplained => Some("unexplained"),
        Standing::Reported => Some("visual, not failing"),
        Standing::Noise => Some("noise"),
        Standing::Explained => None,
    }
}

/// The one journey or page with a change, or how many have it.
pub fn places(change: &Change) -> String {
    match change.occurrences.as_slice() {
        [only] => only.outcome.clone(),
        many => count(many.len(), "place"),
    }
}

/// A tour's checkpoints in the order of the walk, each at all its viewports.
pub fn checkpoints(outcome: &Outcome) -> Vec<Vec<&Checkpoint>> {
    let mut named: Vec<Vec<&Checkpoint>> = Vec::new();
    for checkpoint in &outcome.checkpoints {
        match named.iter_mut().find(|views| views[0].name == checkpoint.name) {
            Some(views) => views.push(checkpoint),
            None => named.push(vec![checkpoint]),
        }
    }
    named
}

/// The status with its trend: "failed, newly failing".
pub fn result(outcome: &Outcome) -> String {
    let trend = match outcome.trend {
        None => "",
        Some(Trend::Flaky) if outcome.status == Status::Flaky => "",
        Some(Trend::NewlyFailing) => ", newly failing",
        Some(Trend::StillFailing) => ", still failing",
        Some(Trend::Fixed) => ", fixed",
        Some(Trend::Flaky) => ", flaky lately",
    };
    let is_walk = !(outcome.checkpoints.is_empty() && outcome.findings.is_empty());
    format!("{}{trend}", label(outcome.status, is_walk))
}

/// Nothing judges a tour or an agent's exploration, so neither is said to have passed.
fn label(status: Status, is_walk: bool) -> &'static str {
    if is_walk && status == Status::Passed { "walked" } else { status.label() }
}

pub fn severity(severity: &Severity) -> &'static str {
    match severity {
        Severity::Fail => "fail",
        Severity::Warn => "warn",
        Severity::Info => "info",
    }
}

/// An artifact's path as a relative URL. It can name neither a scheme nor a host.
pub fn link(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path.trim_start_matches('/'), ESCAPED).to_string()
}

/// [`printable`], but with the line breaks and tabs kept.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Text that stays text inside a line or table cell of GitHub's Markdown.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        if r"\`*_[]<>&|~#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    // GitHub makes a link of a bare address.
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}
