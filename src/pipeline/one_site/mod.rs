//! `journeys run` and `journeys test`: one site, judged by `expect` lines, and for `test` by verified transcripts too.

pub mod transcripts;

use std::collections::BTreeMap;
use std::time::Instant;

use self::transcripts::Transcripts;
use super::Observer;
use super::options::{Edits, RunOptions, Variant};
use super::output::finish::{Finished, Finisher};
use super::output::outcomes::{add_capture, count_reads, empty_result, save_screenshots};
use super::runner::session::Painting;
use super::runner::sites::NamedSite;
use super::runner::{Runner, with_retries};
use crate::capture::model::{Failure, FailureKind};
use crate::capture::plan::ReadPlan;
use crate::sources::context::Context;
use crate::sources::discovery::{Selection, Suite};
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::sources::site::Writes;
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::verdict::model::{Compared, Outcome, Status, StepFailure};
use crate::verdict::unjudged::{UnjudgedResult, UnjudgedRun};

pub const SUITE_FOLDERS: [&str; 2] = ["journeys", "http"];

/// Every file of the project, and those that `options` picks.
pub fn load_suite(project: &Project, selection: &Selection) -> Result<(Suite, Suite)> {
    let all = Suite::load(project, selection, &SUITE_FOLDERS)?;
    if all.is_empty() {
        return Err(Error::Usage(
            "there are no journeys in journeys/ or http/. `journeys init` writes a first one".into(),
        ));
    }
    all.select(project, selection).map(|chosen| (all, chosen))
}

/// The site that the user named; with none, `local`, or the only one that there is.
pub fn the_site<'a>(project: &'a Project, word: Option<&str>) -> Result<NamedSite<'a>> {
    let sites = &project.config.sites;
    let obvious = sites.keys().find(|name| *name == "local" || sites.len() == 1).map(String::as_str);
    let unnamed = || {
        let known: String = sites.keys().map(|name| format!("{name}, ")).collect();
        Error::Usage(format!("name the site: {known}a URL or a folder"))
    };
    NamedSite::find(project, word.or(obvious).ok_or_else(unnamed)?)
}

pub async fn run_suite(
    project: &Project,
    site: Option<&str>,
    options: &RunOptions,
    transcripts: Option<&Transcripts<'_>>,
    observer: &dyn Observer,
) -> Result<Finished> {
    let command = if transcripts.is_some() { "test" } else { "run" };
    let finisher = Finisher::begin_afresh(command, project, &options.outputs)?;
    let sites = [the_site(project, site)?];
    let (all, suite) = load_suite(project, &options.selection)?;
    if suite.is_empty() {
        return finisher.finish_unchanged(&sites[0].label, observer);
    }
    if let Some(transcripts) = transcripts {
        if !suite.invalid.is_empty() {
            return Err(suite.errors().into());
        }
        transcripts.check_names(&all)?;
    }
    let runner = Runner::open(finisher, options, &sites, Painting::Window, BTreeMap::new(), observer).await?;
    let mut run = run_all(&runner, &suite, transcripts).await;
    if let (Ok(run), Some(transcripts)) = (&mut run, transcripts.filter(|_| options.selection.journeys.is_empty())) {
        run.notes.extend(transcripts.orphans(&all));
    }
    runner.finish(run, &Edits::default()).await.map(|(finished, _)| finished)
}

async fn run_all(runner: &Runner<'_>, suite: &Suite, transcripts: Option<&Transcripts<'_>>) -> Result<UnjudgedRun> {
    let (mut run, contexts, scripts) = runner.begin_on_one_site(&suite.scripts).await?;
    let Runner { project, options, observer, .. } = runner;
    let site = &runner.only_reader().site;
    if matches!(site.writes, Writes::Local(_)) {
        observer.say(&format!("writes: allowed, as {} is on this machine; --read-only stops them", site.label));
    }
    for (path, errors) in &suite.invalid {
        runner.add_result(&mut run, unparsed(project.id_of(path), project.name_of(path), errors));
    }
    let jobs =
        scripts.iter().flat_map(|script| options.variants_for(script).into_iter().map(|variant| (*script, variant)));
    let work =
        async |script: &Script, variant: &Variant| run_one(runner, script, variant, &contexts, transcripts).await;
    runner.run_list(jobs, &mut run, work).await.map(|()| run)
}

/// `None` if the run was interrupted.
async fn run_one(
    runner: &Runner<'_>,
    script: &Script,
    variant: &Variant,
    contexts: &[Context],
    transcripts: Option<&Transcripts<'_>>,
) -> Result<Option<UnjudgedResult>> {
    let (began, reader) = (Instant::now(), runner.only_reader());
    let mut plan = ReadPlan::steps_only(contexts, variant.window);
    plan.recording.evidence = runner.options.evidence;
    let read = async || [reader.read(script, plan.clone()).await];
    let ([mut capture], was_retried) = with_retries(runner.options.retries, read).await;
    if capture.failure.as_ref().is_some_and(Failure::is_interruption) {
        return Ok(None);
    }
    let mut result = empty_result(script, format!("{}{}", script.id, variant.suffix));
    result.outcome.status = if was_retried { Status::Flaky } else { Status::Passed };
    add_capture(&mut result, script, &mut capture, None, &runner.artifacts)?;
    save_screenshots(&result.outcome.id, &capture, &runner.artifacts)?;
    if let Some(transcripts) = transcripts.filter(|_| capture.failure.is_none()) {
        result.outcome.compared = Compared { screenshots: 0, ..count_reads(&capture) };
        transcripts.verify(script, &variant.suffix, capture, &reader.site, &mut result)?;
    }
    result.outcome.seconds = began.elapsed().as_secs_f64();
    Ok(Some(result))
}

fn unparsed(id: String, file: String, errors: &[Diagnostic]) -> UnjudgedResult {
    let failure = |error: &Diagnostic| {
        let line = error.location.line;
        let failure = Failure { line, ..Failure::new(FailureKind::Step, "does not parse", &error.message) };
        let excerpt = Vec::from_iter(Some((line, error.source_line.clone())).filter(|(_, text)| !text.is_empty()));
        StepFailure { side: None, location: Some(error.location.clone()), failure, excerpt, screenshot: None }
    };
    let outcome = Outcome {
        id,
        file: Some(file),
        status: Status::Failed,
        failures: errors.iter().map(failure).collect(),
        ..Outcome::default()
    };
    UnjudgedResult { outcome, ..UnjudgedResult::default() }
}
