mod exit_codes;
mod folding;
mod grouping;
mod sharing;
mod spreading;
mod staleness;

use super::conclude;
use super::judge::Judged;
use super::model::{Outcome, Report};
use super::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};
use crate::diff::tests::{differences_of, snapshot};
use crate::rules::{Dialect, RuleSet};
use crate::sources::journey::{Viewport, Window};

/// A page whose one read, `snapshot`, gave these two trees in the default window.
fn page(path: &str, baseline: &str, target: &str) -> UnjudgedResult {
    UnjudgedResult {
        outcome: Outcome { id: path.into(), ..Outcome::default() },
        compared_file: Some(ComparedFile { file: "pages.journey".into(), dialect: Dialect::Journey }),
        page: Some(path.into()),
        window: Some(Window::default()),
        headings: vec!["snapshot".into()],
        differences: differences_of(&snapshot(baseline), &snapshot(target)),
        ..UnjudgedResult::default()
    }
}

fn unchanged(path: &str) -> UnjudgedResult {
    page(path, "main", "main")
}

/// A page that has lost so many of its two Pay buttons.
fn lost_buttons(path: &str, lost: usize) -> UnjudgedResult {
    let with_buttons = ["button 'Pay'; separator; button 'Pay'", "separator; button 'Pay'", "separator"];
    page(path, with_buttons[0], with_buttons[lost])
}

fn on_a_phone(mut result: UnjudgedResult) -> UnjudgedResult {
    result.outcome.id += "@phone";
    UnjudgedResult { window: Some(Window { viewport: Viewport::PHONE, ..Window::default() }), ..result }
}

fn run_of(results: impl IntoIterator<Item = UnjudgedResult>) -> UnjudgedRun {
    UnjudgedRun { results: results.into_iter().collect(), ..UnjudgedRun::default() }
}

fn judge_by(run: &UnjudgedRun, rules: &RuleSet) -> Report {
    let judged: Vec<Judged> = run.results.iter().map(|result| Judged::new(result, Some(rules))).collect();
    conclude(run, &judged).report
}

/// With `rules` as the sidecar.
fn judge(run: &UnjudgedRun, rules: &str) -> Report {
    judge_by(run, &RuleSet::from_text(rules, "rules").unwrap())
}

/// The suggested rules, which must make the run pass.
#[track_caller]
fn suggested(run: &UnjudgedRun) -> String {
    let suggestions = judge(run, "").changes.into_iter().filter_map(|change| change.suggestion);
    let rules: String = suggestions.map(|it| format!("## {}\n{}\n", it.heading, it.rule)).collect();
    assert_eq!(judge(run, &rules).exit_code, 0, "{rules}");
    rules
}
