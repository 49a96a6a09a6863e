//! `journeys tour`: walks a journey in several windows, for a reviewer to look at. Nothing that it finds fails the run.

mod pass;

use std::collections::BTreeMap;
use std::time::Instant;

use self::pass::Pass;
use super::Observer;
use super::one_site::{load_suite, the_site};
use super::options::{Edits, RunOptions};
use super::output::artifacts::folder_of;
use super::output::finish::{Finished, Finisher};
use super::output::outcomes::{add_capture, empty_result};
use super::runner::session::Painting;
use super::runner::{Runner, with_retries};
use crate::capture::model::{Failure, FailureKind, NoteKind};
use crate::capture::plan::{ReadPlan, Screenshots};
use crate::reports::tour_summary;
use crate::sources::context::Context;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::sources::window::{Viewport, Window};
use crate::support::error::Result;
use crate::verdict::findings::{Observation, Observations};
use crate::verdict::model::{Severity, Status};
use crate::verdict::unjudged::UnjudgedResult;

const DEFAULT_VIEWPORTS: [(&str, Viewport); 2] = [("desktop", Viewport::DESKTOP), ("phone", Viewport::PHONE)];

pub async fn tour(
    project: &Project,
    site: Option<&str>,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin_afresh("tour", project, &options.outputs)?;
    let sites = [the_site(project, site)?];
    let (_, mut suite) = load_suite(project, &options.selection)?;
    if !suite.invalid.is_empty() {
        return Err(suite.errors().into());
    }
    suite.scripts.retain(|script| script.journey().is_some());
    let runner = Runner::open(finisher, options, &sites, Painting::Window, BTreeMap::new(), observer).await?;
    let walk_all = async {
        let (mut run, contexts, scripts) = runner.begin_on_one_site(&suite.scripts).await?;
        let walk = async |script: &Script, (): &()| walk_in_each_window(&runner, script, &contexts).await;
        runner.run_list(scripts.into_iter().map(|script| (script, ())), &mut run, walk).await.map(|()| run)
    };
    let run = walk_all.await;
    let (finished, artifacts) = runner.finish(run, &Edits::default()).await?;
    artifacts.write("summary.md", tour_summary::render(&finished.report).as_bytes())?;
    Ok(finished)
}

/// Each with the name that its files and findings go by.
fn windows(options: &RunOptions) -> Vec<(String, Window)> {
    let viewports = match &options.viewports[..] {
        [] => DEFAULT_VIEWPORTS.map(|(name, viewport)| (name.to_owned(), viewport)).to_vec(),
        chosen => chosen.iter().map(|viewport| (viewport.to_string(), *viewport)).collect(),
    };
    let mut windows: Vec<(String, Window)> = Vec::new();
    for (size, viewport) in viewports {
        for &color_scheme in options.color_schemes() {
            let name = if options.color_schemes().len() > 1 { format!("{size}-{color_scheme}") } else { size.clone() };
            if windows.iter().all(|(known, _)| *known != name) {
                windows.push((name, Window::on_screen(viewport, color_scheme)));
            }
        }
    }
    windows
}

/// `None` if the run was interrupted.
async fn walk_in_each_window(
    runner: &Runner<'_>,
    script: &Script,
    contexts: &[Context],
) -> Result<Option<UnjudgedResult>> {
    let began = Instant::now();
    let mut result = empty_result(script, script.id.clone());
    let mut observations = Observations::default();
    for (name, window) in windows(runner.options) {
        let mut plan = ReadPlan::steps_only(contexts, window);
        plan.recording.screenshots = Screenshots::PicturesAndLayouts;
        plan.recording.evidence = runner.options.evidence;
        let walk = async || {
            let run = runner.only_reader().start(script, plan.clone()).await;
            Pass::new(&name, &runner.artifacts, folder_of(&script.id)).walk(run, &runner.options.interrupted).await
        };
        let (mut pass, was_retried) = with_retries(runner.options.retries, walk).await;
        if pass.capture.failure.as_ref().is_some_and(Failure::is_interruption) {
            return Ok(None);
        }
        if was_retried && pass.capture.failure.is_none() {
            result.outcome.status = result.outcome.status.max(Status::Flaky);
        }
        note_how_it_ended(&mut pass);
        for (observation, place) in pass.observations {
            observations.add(observation, &place, &name);
        }
        // All passes name their evidence alike.
        let capture = &mut pass.capture;
        let paths = capture.timeline.iter_mut().filter_map(|event| event.file.as_mut());
        let paths = paths.chain(capture.attachments.iter_mut().map(|attachment| &mut attachment.path));
        paths.for_each(|path| path.insert_str(0, &format!("{name}/")));
        add_capture(&mut result, script, capture, None, &runner.artifacts)?;
        result.outcome.checkpoints.extend(pass.checkpoints);
    }
    result.outcome.findings = observations.into_findings();
    result.outcome.seconds = began.elapsed().as_secs_f64();
    Ok(Some(result))
}

/// Only a site or a browser that does not work fails a tour. Any other failure becomes a finding.
fn note_how_it_ended(pass: &mut Pass) {
    if let Some(Failure { step, message, file, line, .. }) =
        pass.capture.failure.take_if(|failure| failure.kind != FailureKind::Broken)
    {
        let place = file.map_or(format!("line {line}"), |file| format!("{file}:{line}"));
        pass.note(Observation::new(Severity::Fail, format!("the walk ended at {step}: {message}")), &place);
    }
    for note in pass.capture.notes.clone() {
        if matches!(note.kind, NoteKind::Unsettled | NoteKind::Limit) {
            let subject = format!("the capture may be incomplete: {}", note.detail);
            pass.note(Observation::new(Severity::Warn, subject), "the walk");
        }
    }
}
