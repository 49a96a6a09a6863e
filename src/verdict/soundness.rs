//! The ways in which two sites can be equal and still nothing has been compared.

use std::collections::{BTreeMap, BTreeSet};

use super::model::Status;
use super::placeholders::{base_url_problem, placeholder_problem};
use super::unjudged::UnjudgedRun;
use crate::capture::model::{Capture, Content, Failure, Navigation, Note, NoteKind, Section, SectionKind, Side};
use crate::support::addresses::{is_sign_in, without_query};

const FEWEST_REFUSALS: usize = 3;

/// Two equal error pages are no comparison. `may_be_errors` is for a journey that says what it expects.
pub fn check_both_answered([baseline, target]: [&Capture; 2], may_be_errors: bool) -> Option<Failure> {
    let broken = |at: &Section, message: String| Failure { line: at.line, ..Failure::broken(&at.heading, message) };
    let both_erred = baseline.sections.iter().zip(&target.sections).find_map(|(old, new)| {
        let ([old_status, new_status], advice) = match (&old.content, &new.content) {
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
        let answers =
            if old_status == new_status { old_status.to_string() } else { format!("{old_status} and {new_status}") };
        let message =
            format!("both sites answer {answers}, so nothing is compared. If that is meant, say so with {advice}");
        Some(broken(new, message))
    });
    let is_shut_out = |capture: &Capture| {
        let (refused, all) = (capture.failed_requests, capture.sections.len());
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
    let (old_files, new_files) = (unanswered_files(baseline), unanswered_files(target));
    let files =
        old_files.intersection(&new_files).map(|(file, status)| format!("both sites answer {status} to {file}"));
    let details = refusals
        .chain(files)
        .chain(data.iter().map(|request| format!("what {request} would have shown; it fails on both sites")))
        .chain(code.map(|file| format!("the page as it is with {}, which both sites lack", file.address)));
    details.map(|detail| Note::new(NoteKind::NotCompared, detail)).collect()
}

/// The address and status of each linked file that was an error.
fn unanswered_files(capture: &Capture) -> BTreeSet<(&str, u16)> {
    let files = capture.sections.iter().flat_map(|section| match &section.content {
        Content::Fields(files) if section.kind == SectionKind::Files => &files[..],
        _ => &[],
    });
    files.filter_map(|file| Some((&*file.name, file.value.parse().ok()?))).collect()
}

/// What makes the run as a whole mean nothing, each with its exit code.
pub fn problems(run: &UnjudgedRun) -> Vec<(String, u8)> {
    let mut problems: Vec<(String, u8)> = run.problems.iter().map(|problem| (problem.clone(), 3)).collect();
    if run.shard.is_some() {
        return problems;
    }
    if problems.is_empty()
        && !run.may_skip_everything
        && run.results.iter().all(|it| it.outcome.status == Status::Skipped)
    {
        problems.push((
            "everything was skipped, so nothing was checked. If that is fine, pass --allow-all-skipped".into(),
            1,
        ));
    }
    let redirected = Side::BOTH.into_iter().find_map(|side| redirect_problem(run, side));
    let unseen = redirected.or_else(|| placeholder_problem(&run.results).map(str::to_owned));
    problems.extend(unseen.or_else(|| base_url_problem(&run.results)).map(|problem| (problem, 3)));
    problems
}

/// Pages that were all sent to one place, or to another host, were not compared.
fn redirect_problem(run: &UnjudgedRun, side: Side) -> Option<String> {
    let site = [run.baseline.as_ref(), Some(&run.target)][side]?;
    let navigations: BTreeSet<&Navigation> = run.results.iter().flat_map(|it| &it.navigations[side]).collect();
    let mut sources_of: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut times_requested: BTreeMap<&str, usize> = BTreeMap::new();
    for Navigation { requested, redirected_to } in &navigations {
        *times_requested.entry(requested.trim_end_matches('/')).or_default() += 1;
        if let Some(destination) = redirected_to {
            sources_of.entry(destination).or_default().push(requested);
        }
    }
    let is_another_host = |destination: &&str| !destination.starts_with('{');
    let redirected: usize = sources_of.values().map(Vec::len).sum();
    if redirected > 0 && redirected == navigations.len() && sources_of.keys().all(is_another_host) {
        let first = sources_of.keys().next()?;
        return Some(format!("every page of {site} redirects to another host, as to {first}, so nothing is compared"));
    }
    let (destination, _) = sources_of.iter().find(|(destination, sources)| {
        let other_pages = navigations.len() - times_requested.get(*destination).unwrap_or(&0);
        let turned_away = sources.iter().filter(|source| is_sign_in(destination) && !is_sign_in(source)).count();
        let takes_every_page = sources.len() == other_pages && (sources.len() > 1 || turned_away > 0);
        takes_every_page || (turned_away > 1 && turned_away * 2 >= navigations.len())
    })?;
    let destination = destination.trim_start_matches("{origin}").trim_start_matches("{base}");
    Some(format!(
        "the pages of {site} land on {}, so they are not compared. If it is a login form, give the site a `login` journey in journeys.toml",
        if destination.is_empty() { "/" } else { destination }
    ))
}
