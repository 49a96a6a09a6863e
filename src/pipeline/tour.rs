//! `journeys tour`: walks a journey at two sizes, for a reviewer to look at. Nothing that it finds fails the run.

use std::collections::BTreeMap;
use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};

use super::Observer;
use super::artifacts::{Artifacts, folder_of};
use super::check::{load_suite, the_site};
use super::context::settle;
use super::finish::{Finished, Finisher, announce, note_early_end};
use super::options::{Edits, RunOptions};
use super::outcomes::{blank, skipped, take_in};
use super::session::{DEFAULT_PARALLEL, Session};
use crate::capture::chrome::{Twin, Violation, Visit};
use crate::capture::model::{Capture, Content, Failure, FailureKind, Node, NoteKind};
use crate::capture::reader::{Reading, SiteReader};
use crate::diff::pixels::to_png;
use crate::reports::tour_summary;
use crate::sources::context::Context;
use crate::sources::journey::{Command, Read, Screenshot, ScreenshotArea, SnapshotOptions, Step, Viewport};
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::error::{Error, Result};
use crate::support::wording::count;
use crate::verdict::examined::{Examined, ExaminedRun, ImageMode};
use crate::verdict::findings::{ambiguous_controls, low_contrast, sideways_overflow};
use crate::verdict::model::{Checkpoint, Finding, Severity};

const PASSES: [(&str, Viewport); 2] = [("desktop", Viewport::DESKTOP), ("phone", Viewport::PHONE)];
const EXAMPLES: usize = 3;

pub async fn tour(
    project: &Project,
    site: Option<&str>,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin("tour", project, &options.outputs);
    let named = the_site(project, site)?;
    let (_, suite) = load_suite(project, &options.selection)?;
    if !suite.invalid.is_empty() {
        return Err(suite.errors().into());
    }
    let session = Session::open(project, &[&named], options).await?;
    let artifacts = Artifacts::open(project, &options.outputs)?;
    let walk_all = async {
        session.start_browser(true).await?;
        Session::sign_in(&session.readers).await?;
        let settled = settle(project, &named, Some(&session.readers[0]), &options.context, &suite.scripts).await;
        observer.say(&format!("context: {}", settled.told));
        artifacts.clear()?;
        let contexts = [settled.context];
        let journeys: Vec<&Script> = suite.scripts.iter().filter(|script| script.journey().is_some()).collect();
        observer.planned(journeys.len());
        let walks = journeys.iter().map(async |script| {
            if let Some(reason) = session.skip_reason(script, &contexts) {
                return Ok(skipped(script, reason));
            }
            let examined = walk_twice(&session.readers[0], script, &contexts, &artifacts).await?;
            announce(&examined, &BTreeMap::new(), ImageMode::Off, observer);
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
    // Each finding with the viewports that have it.
    let mut findings: Vec<(Finding, Vec<&str>)> = Vec::new();
    for (name, viewport) in PASSES {
        let mut pass = Pass {
            name,
            viewport,
            artifacts,
            folder: folder_of(&script.id),
            findings: Vec::new(),
            checkpoints: Vec::new(),
            errors_told: 0,
        };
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
        if let Some(Failure { step, message, line, .. }) =
            capture.failure.take_if(|failure| failure.kind != FailureKind::Broken)
        {
            pass.find(Severity::Fail, &format!("line {line}"), format!("the walk ended here: {step}: {message}"));
        }
        for note in capture.notes.iter().filter(|note| matches!(note.kind, NoteKind::Unsettled | NoteKind::Limit)) {
            pass.find(Severity::Warn, "capture", format!("the capture may be incomplete: {}", note.detail));
        }
        take_in(&mut examined, script, &mut capture, None, artifacts)?;
        examined.outcome.checkpoints.extend(pass.checkpoints);
        for mut finding in pass.findings {
            reader.site.secrets.redact_in_place(&mut finding.message);
            match findings.iter_mut().find(|(known, _)| *known == finding) {
                Some((_, passes)) if passes.contains(&name) => {}
                Some((_, passes)) => passes.push(name),
                None => findings.push((finding, vec![name])),
            }
        }
    }
    let placed = |(finding, passes): (Finding, Vec<&str>)| Finding {
        place: format!("{} ({})", finding.place, passes.join(", ")),
        ..finding
    };
    examined.outcome.findings = findings.into_iter().map(placed).collect();
    examined.outcome.findings.sort_by_key(|finding| finding.severity);
    examined.outcome.seconds = began.elapsed().as_secs_f64();
    Ok(examined)
}

struct Pass<'a> {
    name: &'static str,
    viewport: Viewport,
    artifacts: &'a Artifacts,
    folder: String,
    findings: Vec<Finding>,
    checkpoints: Vec<Checkpoint>,
    errors_told: usize,
}

impl Pass<'_> {
    fn find(&mut self, severity: Severity, place: &str, message: String) {
        self.findings.push(Finding { severity, place: place.to_owned(), message });
    }

    async fn walk(&mut self, visit: &mut Visit<'_>, script: &Script) -> Result<(), Failure> {
        let journey = script.journey().expect("only journeys are toured");
        visit.settings.folder = script.folder().to_owned();
        for step in visit.applicable_steps(journey).into_iter().flatten() {
            match &step.command {
                Command::Checkpoint(name) => self.checkpoint(visit, step, name).await?,
                // The pass decides the size.
                Command::Set(
                    crate::sources::journey::Setting::Viewport(_) | crate::sources::journey::Setting::Device(_),
                ) => {}
                command => match visit.step(step).await {
                    Err(missed) if matches!(command, Command::Expect(_)) && missed.kind == FailureKind::Step => {
                        self.find(
                            Severity::Fail,
                            &format!("line {}", step.line),
                            format!("{}: {}", missed.step, missed.message),
                        );
                    }
                    done => done?,
                },
            }
        }
        // A journey with no checkpoint still shows where it ended.
        match journey.steps.last().filter(|_| !script.has_step(|command| matches!(command, Command::Checkpoint(_)))) {
            Some(last) => self.checkpoint(visit, last, "end").await,
            None => Ok(()),
        }
    }

    async fn checkpoint(&mut self, visit: &mut Visit<'_>, step: &Step, name: &str) -> Result<(), Failure> {
        let screenshot =
            Screenshot { path: format!("{name}.png"), area: ScreenshotArea::FullPage, outlines: Vec::new() };
        let snapshot = SnapshotOptions { compact: true, urls: true, ..SnapshotOptions::default() };
        for command in
            [Command::Screenshot(screenshot), Command::Read(Read::Snapshot(snapshot)), Command::Read(Read::Errors)]
        {
            visit.step(&Step { command, ..step.clone() }).await?;
        }
        let mut read = Capture {
            sections: visit.capture.sections.split_off(visit.capture.sections.len() - 3),
            ..Capture::default()
        };
        read.redact(&visit.settings.site.secrets);
        let [Content::Screenshot(shot), Content::Tree(tree), Content::Text(errors)] =
            [0, 1, 2].map(|index| &read.sections[index].content)
        else {
            unreachable!("each read gives its own kind of content")
        };
        let picture = &shot.panes[0].picture;

        for error in errors.lines().skip(self.errors_told) {
            self.find(Severity::Fail, name, format!("page error: {error}"));
        }
        self.errors_told = errors.lines().count();
        let mut ambiguous = Vec::new();
        ambiguous_controls(tree, "the page", &mut ambiguous);
        ambiguous.into_iter().for_each(|message| self.find(Severity::Info, name, message));
        let contrast = shot
            .layout
            .as_ref()
            .zip(visit.backdrop().await)
            .and_then(|(layout, backdrop)| low_contrast(layout, picture, &backdrop).ok());
        let has_contrast = contrast.is_some();
        let overflow =
            shot.layout.as_ref().and_then(|layout| sideways_overflow(layout, picture.width, self.viewport.width));
        let contrast = contrast.unwrap_or_else(|| vec!["text contrast could not be measured".into()]);
        overflow.into_iter().chain(contrast).for_each(|message| self.find(Severity::Warn, name, message));
        let violations = visit.violations().await;
        match &violations {
            // The pixels have judged contrast, and better.
            Ok(all) => all
                .iter()
                .filter(|it| !(has_contrast && it.id == "color-contrast"))
                .for_each(|it| self.tell_violation(name, it)),
            Err(error) => {
                self.find(Severity::Warn, name, format!("axe did not run, so violations are unknown: {error}"))
            }
        }

        let write = |kind: &str, content: &[u8]| {
            self.artifacts.write(&format!("{}/{name}.{}.{kind}", self.folder, self.name), content)
        };
        let save = || {
            let screenshot = write("png", &to_png(picture).map_err(Error::Broken)?)?;
            let tree = write("ax.txt", tree.iter().map(Node::outline).collect::<String>().as_bytes())?;
            let axe = violations
                .ok()
                .map(|it| write("axe.json", &serde_json::to_vec_pretty(&it).expect("violations are plain data")))
                .transpose()?;
            Ok::<_, Error>(Checkpoint { name: name.to_owned(), viewport: self.name.to_owned(), screenshot, tree, axe })
        };
        let broken = |error: Error| Failure {
            kind: FailureKind::Broken,
            file: None,
            line: step.line,
            step: step.heading.clone(),
            message: error.to_string(),
            url: None,
        };
        let saved = save().map_err(broken)?;
        self.checkpoints.push(saved);
        Ok(())
    }

    fn tell_violation(&mut self, place: &str, Violation { id, impact, help, nodes, .. }: &Violation) {
        let severity = match impact.as_str() {
            "critical" => Severity::Fail,
            "serious" => Severity::Warn,
            _ => Severity::Info,
        };
        let mut examples: Vec<&str> = nodes.iter().map(String::as_str).collect();
        examples.dedup();
        examples.truncate(EXAMPLES);
        self.find(
            severity,
            place,
            format!("{help} ({id}, {}): {}", count(nodes.len(), "element"), examples.join("; ")),
        );
    }
}
