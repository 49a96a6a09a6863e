mod exit_codes;
mod grouping;
mod spreading;
mod staleness;

use super::conclude;
use super::examined::{Examined, ExaminedRun, Owner};
use super::judge::Judged;
use super::model::{Outcome, Report};
use crate::diff::tests::{differences_of, snapshot};
use crate::rules::{Dialect, RuleSet};
use crate::sources::journey::{Viewport, Window};

/// A page whose one read, `snapshot`, gave these two trees in the default window.
fn page(path: &str, baseline: &str, target: &str) -> Examined {
    Examined {
        outcome: Outcome { id: path.into(), ..Outcome::default() },
        owner: Some(Owner { file: "pages.journey".into(), dialect: Dialect::Journey }),
        page: Some(path.into()),
        window: Some(Window::default()),
        headings: vec!["snapshot".into()],
        differences: differences_of(&snapshot(baseline), &snapshot(target)),
        ..Examined::default()
    }
}

fn unchanged(path: &str) -> Examined {
    page(path, "main", "main")
}

/// A page that has lost so many of its two Pay buttons.
fn lost_buttons(path: &str, lost: usize) -> Examined {
    let with_buttons = ["button 'Pay'; separator; button 'Pay'", "separator; button 'Pay'", "separator"];
    page(path, with_buttons[0], with_buttons[lost])
}

fn on_a_phone(mut examined: Examined) -> Examined {
    examined.outcome.id += "@phone";
    Examined { window: Some(Window { viewport: Viewport::PHONE, ..Window::default() }), ..examined }
}

fn run_of(examined: impl IntoIterator<Item = Examined>) -> ExaminedRun {
    ExaminedRun { examined: examined.into_iter().collect(), ..ExaminedRun::default() }
}

fn judge_by(run: &ExaminedRun, rules: &RuleSet) -> Report {
    let judged: Vec<Judged> = run.examined.iter().map(|examined| Judged::new(examined, Some(rules))).collect();
    conclude(run, &judged).report
}

/// With `rules` as the sidecar.
fn judge(run: &ExaminedRun, rules: &str) -> Report {
    judge_by(run, &RuleSet::from_text(rules, "rules").unwrap())
}

/// The suggested rules, which must make the run pass.
#[track_caller]
fn suggested(run: &ExaminedRun) -> String {
    let suggestions = judge(run, "").changes.into_iter().filter_map(|change| change.suggestion);
    let rules: String = suggestions.map(|it| format!("## {}\n{}\n", it.heading, it.rule)).collect();
    assert_eq!(judge(run, &rules).exit_code, 0, "{rules}");
    rules
}
