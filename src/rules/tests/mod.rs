mod fuzz;
mod narrowness;
mod random;
mod suggestions;
mod syntax;
mod worked_cases;

use super::{Dialect, RuleSet, suggest_all, suggest_heading};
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
    let explanations = set.explain(&differences, "");
    let used = set.used(&differences, &explanations);
    let stale = (0..set.rules.len()).filter(|index| !used.contains(index) && !set.rules[*index].0.maybe);
    (explanations.iter().filter(|by| by.is_empty()).count(), stale.count())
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

/// The rule file that would be recorded.
fn suggested(differences: &[Difference]) -> String {
    let rules = suggest_all(&differences.iter().collect::<Vec<_>>());
    let sections = differences.iter().zip(rules);
    sections.map(|(it, likeness)| format!("## {}\n{}\n", suggest_heading(&it.section.heading), likeness.rule)).collect()
}
