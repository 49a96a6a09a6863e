//! The ways in which two sites can be equal and still nothing has been compared.

use std::collections::{BTreeMap, BTreeSet};

use super::examined::ExaminedRun;
use super::facade::{base_url_problem, facade_problem};
use super::model::Status;
use crate::capture::addresses::{is_sign_in, without_query};
use crate::capture::model::{Capture, Content, Failure, FailureKind, Note, NoteKind, Section};

const FEWEST_REFUSALS: usize = 3;

/// Two equal error pages are no comparison. `may_be_errors` is for a journey that says what it expects.
pub fn check_both_answered([baseline, target]: [&Capture; 2], may_be_errors: bool) -> Option<Failure> {
    let broken = |at: &Section, message| Failure {
        kind: FailureKind::Broken,
        file: None,
        line: at.line,
        step: at.heading.clone(),
        message,
        url: None,
    };
    let both_erred = baseline.sections.iter().zip(&target.sections).find_map(|(old, new)| {
        let (statuses, advice) = match (&old.content, &new.content) {
            (Content::Status(old @ 400..), Content::Status(new @ 400..)) if !may_be_errors => {
                ([*old, *new], "an `expect` in a journey")
            }
            (Content::Response(old), Content::Response(new))
                if [old, new].iter().all(|it| it.status >= 500 || it.status == 429) && !new.status_expected =>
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
        Some(broken(new, message))
    });
    let is_shut_out = |capture: &Capture| {
        let (refused, all) = (capture.setbacks, capture.sections.len());
        // A health check answers whoever asks.
        (refused >= all || (refused >= FEWEST_REFUSALS && refused * 2 > all))
            && capture.sections.iter().all(|section| matches!(section.content, Content::Response(_)))
    };
    let message = "both sites refuse the requests or send them to a login form, so they are not compared. \
                   Check the credentials; if that is meant, say so with `# @expect status`";
    let first = target.sections.first().filter(|_| is_shut_out(baseline) && is_shut_out(target));
    both_erred.or_else(|| Some(broken(first?, message.into())))
}

/// Errors that are equal on both sites and may be meant, but say nothing of what lies behind them.
pub fn shared_errors([baseline, target]: [&Capture; 2]) -> Vec<Note> {
    let refusal = |(old, new): (&Section, &Section)| match (&old.content, &new.content) {
        (Content::Response(was), Content::Response(is)) if matches!(is.status, 401 | 403 | 404 | 407) => {
            (was.status == is.status && !is.status_expected)
                .then(|| format!("both sites answer {} to {}", is.status, new.heading))
        }
        _ => None,
    };
    let refusals = baseline.sections.iter().zip(&target.sections).filter_map(refusal);
    let failed = baseline.failed_data.iter().filter(|it| target.failed_data.contains(it));
    let lost = baseline.lost_files.iter().filter(|file| target.lost_files.contains(file));
    let lost_data = lost.clone().filter(|file| file.kind == "Data").map(|file| without_query(&file.address));
    let data = BTreeSet::from_iter(failed.map(String::as_str).chain(lost_data));
    let code = lost.filter(|file| matches!(&*file.kind, "Script" | "Stylesheet"));
    let details = refusals
        .chain(data.iter().map(|request| format!("what {request} would have shown; it fails on both sites")))
        .chain(code.map(|file| format!("the page as it is with {}, which both sites lack", file.address)));
    details.map(|detail| Note::new(NoteKind::NotCompared, detail)).collect()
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
    let landing = (0..2).find_map(|side| landing_problem(run, side));
    let unseen = landing.or_else(|| facade_problem(&run.examined).map(str::to_owned));
    problems.extend(unseen.or_else(|| base_url_problem(&run.examined)).map(|problem| (problem, 3)));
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
    let mut times_asked: BTreeMap<&str, usize> = BTreeMap::new();
    landings.iter().for_each(|[from, _]| *times_asked.entry(from.trim_end_matches('/')).or_default() += 1);
    let others = |destination: &str| landings.len() - times_asked.get(destination).unwrap_or(&0);
    let (destination, _) = by_destination.iter().find(|(destination, sources)| {
        let is_everything = sources.len() == others(destination);
        let asked_for_it = |source: &&&str| is_sign_in(source);
        let turned_away =
            if is_sign_in(destination) { sources.len() - sources.iter().filter(asked_for_it).count() } else { 0 };
        (is_everything && (sources.len() > 1 || turned_away > 0))
            || (turned_away > 1 && turned_away * 2 >= landings.len())
    })?;
    let destination = destination.trim_start_matches("{origin}").trim_start_matches("{base}");
    Some(format!(
        "the pages of {site} land on {}, so they are not compared. If it is a login form, give the site a `login` journey in journeys.toml",
        if destination.is_empty() { "/" } else { destination }
    ))
}
