//! What GitHub Actions shows: the job's summary, and annotations on lines of the user's files.

use std::collections::HashMap;

use super::phrases;
use crate::support::diagnostic::Location;
use crate::support::wording::{count, cut, printable};
use crate::verdict::model::{Report, Status};

/// Five tables of this many rows, with cells of this many four-byte characters, stay below GitHub's 1 MiB.
const MAX_ROWS: usize = 60;
const MAX_CELL_CHARS: usize = 240;
/// GitHub keeps no more errors for a step.
const MAX_ANNOTATIONS: usize = 10;
const MAX_ANNOTATION_CHARS: usize = 2000;

/// Markdown for `GITHUB_STEP_SUMMARY`.
pub fn summary(report: &Report) -> String {
    let sites = match &report.baseline {
        Some(baseline) => format!("{} → {}", cell(baseline), cell(&report.target)),
        None => cell(&report.target),
    };
    let mut facts = vec![format!("`journeys {}` {sites}", report.command), phrases::tally(report)];
    facts.extend(
        Some(phrases::compared(&report.outcomes)).filter(|all| !all.is_empty()).map(|all| format!("compared {all}")),
    );
    facts.extend(report.assessment.iter().map(|agent| format!("the agent's verdict: {}", cell(&agent.verdict))));

    let problems = report.problems.iter().map(|problem| [problem.clone()]);
    let changes = report.changes.iter().filter_map(|change| {
        let standing = phrases::open_standing(change)?.into();
        Some([change.summary.clone(), change.rank.label().into(), standing, phrases::places(change)])
    });
    let stale = report.stale_rules.iter().map(|rule| [rule.text.clone(), rule.location.to_string()]);
    let gaps = report.not_covered.iter().map(|gap| [gap.note.detail.clone(), gap.note.kind.label().into()]);
    [
        format!("## {}: {}\n\n{}\n", phrases::verdict(report), phrases::headline(report), facts.join(" · ")),
        table(["Problem"], problems),
        table(["Change", "Rank", "Standing", "Where"], changes),
        table(["Stale rule", "Where"], stale),
        table(["Journey or page", "Result", "Why"], outcome_rows(report).into_iter()),
        table(["Not covered", "Why"], gaps),
    ]
    .concat()
}

/// The worst first. Pages that passed are only counted.
fn outcome_rows(report: &Report) -> Vec<[String; 3]> {
    let reasons = phrases::reasons(report);
    let mut outcomes = phrases::outcomes_worst_first(report);
    outcomes.retain(|outcome| outcome.file.is_some() || outcome.status != Status::Passed);
    let rows = outcomes.into_iter().map(|outcome| {
        let why = match reasons[outcome.id.as_str()].as_slice() {
            [] => outcome.skip_reason.clone().unwrap_or_default(),
            [only] => only.clone(),
            [first, rest @ ..] => format!("{first} (and {} more)", rest.len()),
        };
        [outcome.id.clone(), phrases::result(outcome), why]
    });
    rows.collect()
}

fn table<const N: usize>(headings: [&str; N], mut rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |row: [String; N]| format!("| {} |\n", row.map(|text| cell(&text)).join(" | "));
    let shown: String = rows.by_ref().take(MAX_ROWS).map(line).collect();
    if shown.is_empty() {
        return shown;
    }
    let rest = match rows.count() {
        0 => String::new(),
        rest => format!("\n…and {rest} more in report.json.\n"),
    };
    format!("\n| {} |\n{}|\n{shown}{rest}", headings.join(" | "), "|-".repeat(N))
}

fn cell(text: &str) -> String {
    phrases::markdown(&cut(&printable(text), MAX_CELL_CHARS))
}

/// Workflow commands, one line each, to print on standard output.
pub fn annotations(report: &Report) -> Vec<String> {
    let files: HashMap<_, _> = report.outcomes.iter().filter_map(|one| Some((&one.id, one.file.as_ref()?))).collect();
    let problems = report.problems.iter().map(|problem| annotation("The run failed", None, problem));
    let failures = report.outcomes.iter().flat_map(|outcome| {
        let title = format!("Failed step in {}", outcome.id);
        outcome
            .failures
            .iter()
            .map(move |failed| annotation(&title, failed.location.as_ref(), &phrases::failure(failed)))
    });
    let stale = report.stale_rules.iter().map(|rule| {
        annotation("Stale rule", Some(&rule.location), &format!("This rule explained nothing: {}", rule.text))
    });
    let changes = phrases::unexplained(report).map(|change| {
        let mut places = change.occurrences.iter();
        let step = places.find_map(|at| Some(Location { file: files.get(&at.outcome)?.to_string(), line: at.line }));
        let mut message = change.summary.clone();
        if let Some(first) = change.occurrences.first() {
            message += &format!("\nFound in {}, first in {}", count(change.occurrences.len(), "place"), first.outcome);
        }
        if let Some(suggestion) = &change.suggestion {
            message += &format!("\nIf this is intended, add:\n## {}\n{}", suggestion.heading, suggestion.rule);
        }
        annotation(&format!("Unexplained change ({})", change.rank.label().to_lowercase()), step.as_ref(), &message)
    });
    let mut all: Vec<String> = problems.chain(failures).chain(changes).chain(stale).collect();
    if all.len() > MAX_ANNOTATIONS {
        let rest = all.split_off(MAX_ANNOTATIONS - 1).len();
        all.push(annotation("More failures", None, &format!("The report lists {rest} more.")));
    }
    all
}

fn annotation(title: &str, location: Option<&Location>, message: &str) -> String {
    let data = |text: &str| phrases::printable_lines(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = location.map(|at| format!("file={},line={},", property(&at.file), at.line.max(1))).unwrap_or_default();
    format!("::error {place}title={}::{}", property(title), data(&cut(message, MAX_ANNOTATION_CHARS)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reports::fixture;

    #[test]
    fn the_summary_leads_with_the_verdict_and_lists_what_failed() {
        let summary = summary(&fixture::comparison());
        assert!(summary.starts_with("## Failed: 2 unexplained changes, 1 failed step, 1 stale rule"), "{summary}");
        assert!(summary.contains("| compare/basket | failed, newly failing | expect text"), "{summary}");
    }

    #[test]
    fn page_text_stays_text_in_its_cell() {
        let html = fixture::markdown_to_html(&summary(&fixture::hostile()));
        assert!(html.contains("&lt;img src=x onerror=alert(1)&gt; | `b` *c* [d](e)"), "{html}");
        assert!(!html.contains("<img") && !html.contains("<a "), "{html}");
    }

    #[test]
    fn the_largest_summary_fits() {
        let mut report = fixture::with_text(&"𝄞".repeat(1000));
        report.problems = vec![report.problems[0].clone(); 500];
        report.changes = vec![report.changes[0].clone(); 500];
        report.outcomes = vec![report.outcomes[1].clone(); 500];
        report.stale_rules = vec![report.stale_rules[0].clone(); 500];
        report.not_covered = vec![report.not_covered[0].clone(); 500];
        let summary = summary(&report);
        assert!(summary.len() < 1_000_000, "{}", summary.len());
        assert_eq!(summary.matches("…and 440 more").count(), 5);
    }

    #[test]
    fn annotations_point_at_the_step_or_rule() {
        let annotations = annotations(&fixture::comparison());
        let places: Vec<_> = annotations.iter().map(|line| line.split(",title").next().unwrap()).collect();
        assert_eq!(
            places,
            [
                "::error file=journeys/compare/basket.journey,line=4",
                "::error file=journeys/compare/home.journey,line=3",
                "::error file=journeys/compare/basket.journey,line=5",
                "::error file=rules/compare/home.differences,line=7",
            ]
        );
    }

    #[test]
    fn the_last_annotation_that_github_keeps_counts_the_rest() {
        let annotations = annotations(&fixture::crawl(30, 30));
        assert_eq!(annotations.len(), 10);
        assert!(annotations[0].contains("paragraph 0") && annotations[9].ends_with("22 more."), "{annotations:?}");
    }

    #[test]
    fn text_cannot_end_a_command_or_start_another() {
        let location = Location { file: "a,b:c".into(), line: 2 };
        assert_eq!(
            annotation("x::y", Some(&location), "100%\r::stop\n::add-mask::z"),
            "::error file=a%2Cb%3Ac,line=2,title=x%3A%3Ay::100%25\\r::stop%0A\\u{3a}:add-mask::z"
        );
    }
}
