mod fuzz;
mod limits;
mod narrowness;
mod pieces;
mod random;
mod stored_digests;
mod suggestions;
mod syntax;
mod worked_cases;

use super::{Dialect, Draft, Limit, PageAndWindow, RuleSet, suggest_all, suggest_heading};
use crate::capture::model::{Body, Capture, Content, Response};
use crate::diff::Difference;
use crate::diff::tests::{answer, console, differences_of, json, read, snapshot};

/// How many differences are unexplained, and how many rules stale.
type Verdict = (usize, usize);
const PASS: Verdict = (0, 0);

fn judge(differences: &[Difference], rules: &str, dialect: Dialect) -> Verdict {
    let set = RuleSet::from_text(rules, "rules").unwrap_or_else(|error| panic!("{error}\n{rules}"));
    let set = RuleSet::new(dialect, set.rules);
    let differences: Vec<&Difference> = differences.iter().collect();
    let applied = set.apply(&differences, PageAndWindow::default());
    (applied.explanations.iter().filter(|by| by.is_empty()).count(), set.unused(&applied.used).count())
}

fn dialect_of(capture: &Capture) -> Dialect {
    if matches!(capture.sections[0].content, Content::Response(_)) { Dialect::Http } else { Dialect::Journey }
}

/// Judges two captures by each set of rules, in which `; ` ends a line.
#[track_caller]
fn check(baseline: Capture, target: Capture, cases: &[(&str, Verdict)]) {
    let differences = differences_of(&baseline, &target);
    for (rules, verdict) in cases {
        let found = judge(&differences, &rules.replace("; ", "\n"), dialect_of(&baseline));
        assert_eq!(found, *verdict, "{rules}\n{:#?}", differences.iter().map(ToString::to_string).collect::<Vec<_>>());
    }
}

/// The suggested rules with their limits, as a recording writes them.
fn recorded(differences: &[Difference], dialect: Dialect) -> String {
    let differences: Vec<&Difference> = differences.iter().collect();
    let mut file = String::new();
    for (difference, suggested) in differences.iter().zip(suggest_all(&differences)) {
        let step = &difference.section.heading;
        for line in suggested.rule.lines() {
            let draft = Draft::new(step, line).expect(line);
            let times = Draft::count_all(&[&draft], &differences, dialect)[0];
            let line = draft.with_limit(&Limit { times, exceptions: Vec::new() });
            file += &format!("## {}\n{line}\n", suggest_heading(step));
        }
    }
    file
}

/// The suggested rules, without limits.
fn suggested(differences: &[Difference]) -> String {
    let rules = suggest_all(&differences.iter().collect::<Vec<_>>());
    let sections = differences.iter().zip(rules);
    sections
        .map(|(it, suggested)| format!("## {}\n{}\n", suggest_heading(&it.section.heading), suggested.rule))
        .collect()
}
