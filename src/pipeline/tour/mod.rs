//! `journeys tour`: walks a journey at two sizes, for a reviewer to look at. Nothing that it finds fails the run.

mod pass;

use std::collections::BTreeMap;
use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};

use self::pass::Pass;
use super::Observer;
use super::artifacts::{Artifacts, folder_of};
use super::check::{load_suite, the_site};
use super::context::settle;
use super::finish::{Finished, Finisher, announce, note_early_end};
use super::options::{Edits, RunOptions};
use super::outcomes::{blank, skipped, take_in};
use super::session::{DEFAULT_PARALLEL, Session};
use crate::capture::chrome::{Painting, Twin};
use crate::capture::model::{Capture, Failure, FailureKind, NoteKind};
use crate::capture::reader::{Reading, SiteReader};
use crate::reports::tour_summary;
use crate::sources::context::Context;
use crate::sources::journey::Viewport;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::error::{Error, Result};
use crate::verdict::examined::{Examined, ExaminedRun};
use crate::verdict::findings::{Observation, Observations};
use crate::verdict::model::Severity;

const PASSES: [(&str, Viewport); 2] = [("desktop", Viewport::DESKTOP), ("phone", Viewport::PHONE)];

pub async fn tour(
    project: &Project,
    site: Option<&str>,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin_afresh("tour", project, &options.outputs)?;
    let named = the_site(project, site)?;
    let (_, suite) = load_suite(project, &options.selection)?;
    if !suite.invalid.is_empty() {
        return Err(suite.errors().into());
    }
    let session = Session::open(project, &[&named], options, Painting::Window).await;
    let (session, artifacts) = finisher.clear_artifacts_unless_misused(session)?;
    let walk_all = async {
        session.start_browser(true).await?;
        Session::sign_in(&session.readers).await?;
        let settled = settle(project, &named, Some(&session.readers[0]), &options.context, &suite.scripts).await;
        observer.say(&format!("context: {}", settled.told));
        let contexts = [settled.context];
        let journeys: Vec<&Script> = suite.scripts.iter().filter(|script| script.journey().is_some()).collect();
        observer.planned(journeys.len());
        let walks = journeys.iter().map(async |script| {
            if let Some(reason) = session.skip_reason(script, &contexts) {
                return Ok(skipped(script, reason));
            }
            let examined = walk_twice(&session.readers[0], script, &contexts, &artifacts).await?;
            announce(&examined, &BTreeMap::new(), observer);
            Ok::<_, Error>(examined)
        });
        let examined =
            stream::iter(walks).buffer_unordered(options.parallel.unwrap_or(DEFAULT_PARALLEL)).try_collect().await?;
        let may_skip_everything = options.allow_all_skipped;
        Ok::<_, Error>(ExaminedRun {
            target: named.label.clone(),
            context: Some(settled.told),
            may_skip_everything,
            examined,
            ..Default::default()
        })
    };
    let mut run = session.closing(walk_all).await?;
    note_early_end(&mut run, options, false);
    let finished = finisher.finish(&run, BTreeMap::new(), &Edits::default(), &artifacts)?;
    artifacts.write("summary.md", tour_summary::render(&finished.report).as_bytes())?;
    Ok(finished)
}

async fn walk_twice(
    reader: &SiteReader,
    script: &Script,
    contexts: &[Context],
    artifacts: &Artifacts,
) -> Result<Examined> {
    let began = Instant::now();
    let mut examined = blank(script, script.id.clone());
    let mut observations = Observations::default();
    for (name, viewport) in PASSES {
        let mut pass = Pass::new(name, viewport, artifacts, folder_of(&script.id), &mut observations);
        let reading = Reading { viewport, twin: Some(Twin::Unknown), ..Reading::plain(contexts) };
        let mut capture = match reader.open(script, reading).await {
            Ok(mut run) => {
                let walk = async {
                    run.set_up(script).await?;
                    pass.walk(run.visit.as_mut().expect("a journey has a tab"), script).await
                };
                let done = reader.equipment.interrupted.run_until_cancelled(walk).await;
                run.finish(script, done.unwrap_or(Ok(()))).await
            }
            Err(failure) => Capture { failure: Some(failure), ..Capture::default() },
        };
        // Only a site or a browser that does not work fails a tour.
        if let Some(Failure { step, message, file, line, .. }) =
            capture.failure.take_if(|failure| failure.kind != FailureKind::Broken)
        {
            let place = file.map_or(format!("line {line}"), |file| format!("{file}:{line}"));
            pass.note(Observation::new(Severity::Fail, format!("the walk ended at {step}: {message}")), &place);
        }
        for note in capture.notes.iter().filter(|note| matches!(note.kind, NoteKind::Unsettled | NoteKind::Limit)) {
            let subject = format!("the capture may be incomplete: {}", note.detail);
            pass.note(Observation::new(Severity::Warn, subject), "the walk");
        }
        // Both passes name their evidence alike.
        let paths = capture.timeline.iter_mut().filter_map(|event| event.file.as_mut());
        let paths = paths.chain(capture.attachments.iter_mut().map(|attachment| &mut attachment.path));
        paths.for_each(|path| path.insert_str(0, &format!("{name}/")));
        take_in(&mut examined, script, &mut capture, None, artifacts)?;
        examined.outcome.checkpoints.extend(pass.checkpoints);
    }
    examined.outcome.findings = observations.into_findings();
    examined.outcome.seconds = began.elapsed().as_secs_f64();
    Ok(examined)
}
