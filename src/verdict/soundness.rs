//! The ways in which two sites can be equal and still nothing has been compared.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::examined::ExaminedRun;
use super::model::Status;
use crate::capture::model::{Capture, Content, Failure, FailureKind};

static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(\b|_)(log[-_]?[io]n|sign[-_]?in|sso|oauth2?|authorize|auth)(\b|_)").expect("a valid expression")
});

/// Two equal error pages are no comparison. `may_be_errors` is for a journey that says what it expects.
pub fn check_both_answered([baseline, target]: [&Capture; 2], may_be_errors: bool) -> Option<Failure> {
    baseline.sections.iter().zip(&target.sections).find_map(|(old, new)| {
        let (statuses, advice) = match (&old.content, &new.content) {
            (Content::Status(old @ 400..), Content::Status(new @ 400..)) if !may_be_errors => {
                ([*old, *new], "an `expect` in a journey")
            }
            (Content::Response(old), Content::Response(new))
                if old.status.min(new.status) >= 500 && !new.status_expected =>
            {
                ([old.status, new.status], "`# @expect status`")
            }
            _ => return None,
        };
        let answers = if statuses[0] == statuses[1] {
            statuses[0].to_string()
        } else {
            format!("{} and {}", statuses[0], statuses[1])
        };
        let message =
            format!("both sites answer {answers}, so nothing is compared. If that is meant, say so with {advice}");
        Some(Failure {
            kind: FailureKind::Broken,
            file: None,
            line: new.line,
            step: new.heading.clone(),
            message,
            url: None,
        })
    })
}

/// What makes the run as a whole mean nothing, each with its exit code.
pub fn problems(run: &ExaminedRun) -> Vec<(String, u8)> {
    let mut problems: Vec<(String, u8)> = run.problems.iter().map(|problem| (problem.clone(), 3)).collect();
    if run.shard.is_some() {
        return problems;
    }
    if problems.is_empty()
        && !run.may_skip_everything
        && run.examined.iter().all(|it| it.outcome.status == Status::Skipped)
    {
        problems.push((
            "everything was skipped, so nothing was checked. If that is fine, pass --allow-all-skipped".into(),
            1,
        ));
    }
    problems.extend((0..2).find_map(|side| landing_problem(run, side)).map(|problem| (problem, 3)));
    problems
}

fn landing_problem(run: &ExaminedRun, side: usize) -> Option<String> {
    let site = if side == 0 { run.baseline.as_ref()? } else { &run.target };
    let landings: BTreeSet<&[String; 2]> = run.examined.iter().flat_map(|examined| &examined.landings[side]).collect();
    let mut by_destination: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    landings
        .iter()
        .filter(|[_, to]| !to.is_empty())
        .for_each(|[from, to]| by_destination.entry(to).or_default().push(from));
    let is_elsewhere = |destination: &str| !destination.starts_with('{');
    let redirected: usize = by_destination.values().map(Vec::len).sum();
    if redirected > 0 && redirected == landings.len() && by_destination.keys().all(|it| is_elsewhere(it)) {
        let first = by_destination.keys().next()?;
        return Some(format!("every page of {site} redirects to another host, as to {first}, so nothing is compared"));
    }
    let others =
        |destination: &str| landings.iter().filter(|[from, _]| from.trim_end_matches('/') != destination).count();
    let (destination, _) = by_destination.iter().find(|(destination, sources)| {
        let is_everything = sources.len() == others(destination);
        let asked_for_it = |source: &&&str| SIGN_IN.is_match(source);
        let turned_away =
            if SIGN_IN.is_match(destination) { sources.len() - sources.iter().filter(asked_for_it).count() } else { 0 };
        (is_everything && (sources.len() > 1 || turned_away > 0))
            || (turned_away > 1 && turned_away * 2 >= landings.len())
    })?;
    let destination = destination.trim_start_matches("{origin}").trim_start_matches("{base}");
    Some(format!(
        "the pages of {site} land on {}, so they are not compared. If it is a login form, give the site a `login` journey in journeys.toml",
        if destination.is_empty() { "/" } else { destination }
    ))
}
