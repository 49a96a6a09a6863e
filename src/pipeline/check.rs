//! `journeys run` and `journeys test`: one site, judged by `expect` lines, and for `test` by verified transcripts too.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Instant;

use futures::{StreamExt, stream};

use super::Observer;
use super::artifacts::Artifacts;
use super::context::settle;
use super::finish::{Finished, Finisher, announce, note_early_end};
use super::options::{Edits, RunOptions};
use super::outcomes::{blank, count_reads, save_screenshots, skipped, take_in, with_retries};
use super::session::{DEFAULT_PARALLEL, Session};
use super::sites::NamedSite;
use super::transcripts::Transcripts;
use crate::capture::chrome::Painting;
use crate::capture::model::{Failure, FailureKind};
use crate::capture::reader::Reading;
use crate::sources::discovery::Suite;
use crate::sources::project::Project;
use crate::sources::site::Writes;
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::verdict::examined::{Examined, ExaminedRun};
use crate::verdict::model::{Outcome, Status, StepFailure};

pub const SUITE_FOLDERS: [&str; 2] = ["journeys", "http"];

/// Every file of the project, and those that `options` picks.
pub fn load_suite(project: &Project, selection: &crate::sources::discovery::Selection) -> Result<(Suite, Suite)> {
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

pub async fn check(
    project: &Project,
    site: Option<&str>,
    options: &RunOptions,
    transcripts: Option<&Transcripts<'_>>,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher =
        Finisher::begin_afresh(if transcripts.is_some() { "test" } else { "run" }, project, &options.outputs)?;
    let named = the_site(project, site)?;
    let (all, suite) = load_suite(project, &options.selection)?;
    if suite.is_empty() {
        observer.say("No journey has changed.");
        return finisher.finish_unchanged(&named.label);
    }
    if let Some(transcripts) = transcripts {
        if !suite.invalid.is_empty() {
            return Err(suite.errors().into());
        }
        transcripts.check_names(&all)?;
    }
    let session = Session::open(project, &[&named], options, Painting::Window).await;
    let (session, artifacts) = finisher.clear_artifacts_unless_misused(session)?;
    let mut run = session
        .closing(examine_all(project, &named, &session, &suite, options, transcripts, &artifacts, observer))
        .await?;
    if let Some(transcripts) = transcripts.filter(|_| options.selection.journeys.is_empty()) {
        run.notes.extend(transcripts.orphans(&all));
    }
    finisher.finish(&run, BTreeMap::new(), &Edits::default(), &artifacts)
}

#[expect(clippy::too_many_arguments, reason = "the parts of one run, used once")]
async fn examine_all(
    project: &Project,
    named: &NamedSite<'_>,
    session: &Session,
    suite: &Suite,
    options: &RunOptions,
    transcripts: Option<&Transcripts<'_>>,
    artifacts: &Artifacts,
    observer: &dyn Observer,
) -> Result<ExaminedRun> {
    let reader = &session.readers[0];
    session.start_browser(false).await?;
    Session::sign_in(&session.readers).await?;
    let settled = settle(project, named, Some(reader), &options.context, &suite.scripts).await;
    observer.say(&format!("context: {}", settled.told));
    if matches!(reader.site.writes, Writes::Local(_)) {
        observer.say(&format!("writes: allowed, as {} is on this machine; --read-only stops them", named.label));
    }
    let contexts = [settled.context];
    let mut run = ExaminedRun {
        target: named.label.clone(),
        context: Some(settled.told),
        may_skip_everything: options.allow_all_skipped && settled.probe_failure.is_none(),
        // An API may have no home page, and so no features.
        problems: settled.probe_failure.into_iter().filter(|it| !it.page_is_missing).map(|it| it.message).collect(),
        ..ExaminedRun::default()
    };

    let mut jobs = Vec::new();
    for script in &suite.scripts {
        match session.skip_reason(script, &contexts) {
            Some(reason) => run.examined.push(skipped(script, reason)),
            None => jobs.extend(options.variants_for(script).into_iter().map(|variant| (script, variant))),
        }
    }
    session.start_browser(jobs.iter().any(|(script, _)| script.needs_browser())).await?;
    observer.planned(jobs.len() + suite.invalid.len());
    let has_failed = Cell::new(false);
    let tell = |examined: Examined| {
        has_failed.set(announce(&examined, &BTreeMap::new(), observer) || has_failed.get());
        examined
    };
    run.examined.extend(
        suite.invalid.iter().map(|(path, errors)| tell(unparsed(project.id_of(path), project.name_of(path), errors))),
    );

    let work = jobs.iter().map(async |(script, variant)| {
        if options.interrupted.is_cancelled() || (options.fail_fast && has_failed.get()) {
            return Ok(None);
        }
        let began = Instant::now();
        let reading = || Reading {
            viewport: variant.window.viewport,
            color_scheme: variant.window.color_scheme,
            ..Reading::plain(&contexts)
        };
        let ([mut capture], was_retried) =
            with_retries(options.retries, async || [reader.read(script, reading()).await]).await;
        if capture.failure.as_ref().is_some_and(Failure::is_interruption) {
            return Ok(None);
        }
        let mut examined = blank(script, format!("{}{}", script.id, variant.suffix));
        examined.outcome.status = if was_retried { Status::Flaky } else { Status::Passed };
        take_in(&mut examined, script, &mut capture, None, artifacts)?;
        save_screenshots(&examined.outcome.id, &capture, artifacts)?;
        if let Some(transcripts) = transcripts.filter(|_| capture.failure.is_none()) {
            examined.outcome.compared = crate::verdict::model::Compared { screenshots: 0, ..count_reads(&capture) };
            transcripts.verify(script, &variant.suffix, capture, &reader.site, &mut examined)?;
        }
        examined.outcome.seconds = began.elapsed().as_secs_f64();
        Ok::<_, Error>(Some(tell(examined)))
    });
    let results: Vec<Result<Option<Examined>>> =
        stream::iter(work).buffer_unordered(options.parallel.unwrap_or(DEFAULT_PARALLEL)).collect().await;
    let has_work_left = results.iter().any(|result| matches!(result, Ok(None)));
    results.into_iter().try_for_each(|result| result.map(|examined| run.examined.extend(examined)))?;
    note_early_end(&mut run, options, has_work_left);
    Ok(run)
}

fn unparsed(id: String, file: String, errors: &[Diagnostic]) -> Examined {
    let failure = |error: &Diagnostic| {
        let (line, message) = (error.location.line, error.message.clone());
        let failure =
            Failure { kind: FailureKind::Step, file: None, line, step: "does not parse".into(), message, url: None };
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
    Examined { outcome, ..Examined::default() }
}
