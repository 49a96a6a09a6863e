//! One walk of a journey in one window.

use tokio_util::sync::CancellationToken;

use crate::capture::facts::violations::{self, Violation};
use crate::capture::model::{Capture, Content, Failure, FailureKind, Node, Picture};
use crate::capture::run::ScriptRun;
use crate::diff::pixels::to_png;
use crate::pipeline::output::artifacts::Artifacts;
use crate::sources::journey::{
    Command, Log, Read, RequestFilter, Screenshot, ScreenshotArea, Setting, SnapshotOptions, Step,
};
use crate::support::error::{Error, Result};
use crate::support::wording::cut;
use crate::verdict::findings::{Example, Observation, ambiguous_controls, low_contrast, sideways_overflow};
use crate::verdict::model::{Checkpoint, Severity};

const MAX_ERROR_CHARS: usize = 300;

pub struct Pass<'a> {
    /// Of the window.
    name: &'a str,
    artifacts: &'a Artifacts,
    folder: String,
    pub capture: Capture,
    /// Each with its place in the journey.
    pub observations: Vec<(Observation, String)>,
    pub checkpoints: Vec<Checkpoint>,
    /// The log of requests is not cleared as they are noted, since `expect request` needs it.
    requests_noted: usize,
}

impl AsRef<[Capture]> for Pass<'_> {
    fn as_ref(&self) -> &[Capture] {
        std::slice::from_ref(&self.capture)
    }
}

impl<'a> Pass<'a> {
    pub fn new(name: &'a str, artifacts: &'a Artifacts, folder: String) -> Pass<'a> {
        let (capture, observations, checkpoints) = Default::default();
        Pass { name, artifacts, folder, capture, observations, checkpoints, requests_noted: 0 }
    }

    pub fn note(&mut self, observation: Observation, place: &str) {
        self.observations.push((observation, place.to_owned()));
    }

    pub async fn walk(mut self, mut run: ScriptRun<'_>, interrupted: &CancellationToken) -> Pass<'a> {
        let walked = interrupted.run_until_cancelled(self.take_all(&mut run)).await;
        if let Err(failure) = walked.unwrap_or_else(|| Err(Failure::interrupted())) {
            run.fail(failure);
        }
        Pass { capture: run.finish().await, ..self }
    }

    async fn take_all(&mut self, run: &mut ScriptRun<'_>) -> Result<(), Failure> {
        let steps = run.set_up().await?;
        for step in &steps {
            if let Err(failure) = self.take(run, step).await {
                // An error is often why a step cannot be done, but the step's failure is what must be told.
                if failure.kind != FailureKind::Broken {
                    let _ = self.note_logs(run, step, &format!("line {}", step.line)).await;
                }
                return Err(failure);
            }
        }
        match steps.last() {
            // A journey with no checkpoint still shows where it ended.
            Some(last) if self.checkpoints.is_empty() => self.checkpoint(run, last, "end").await,
            Some(last) => self.note_logs(run, last, &format!("line {}", last.line)).await,
            None => Ok(()),
        }
    }

    async fn take(&mut self, run: &mut ScriptRun<'_>, step: &Step) -> Result<(), Failure> {
        match &step.command {
            _ if step.is_conditional && !run.open_visit().condition_holds => Ok(()),
            Command::Checkpoint(name) => self.checkpoint(run, step, name).await,
            // The pass decides the size.
            Command::Set(Setting::Viewport(_) | Setting::Device(_)) => Ok(()),
            Command::Expect(_) | Command::Read(_) => match take(run, step).await {
                Err(Failure { kind: FailureKind::Step, step: heading, message, .. }) => {
                    let subject = run.site().secrets.redact(&format!("{heading}: {message}"));
                    self.note(Observation::new(Severity::Fail, subject), &format!("line {}", step.line));
                    Ok(())
                }
                done => done,
            },
            Command::Clear(Log::Requests) => take(run, step).await.map(|()| self.requests_noted = 0),
            _ => take(run, step).await,
        }
    }

    /// Uncaught errors and failed requests since the last time.
    async fn note_logs(&mut self, run: &mut ScriptRun<'_>, step: &Step, place: &str) -> Result<(), Failure> {
        let origin = run.site().origin();
        let text =
            |content| if let Some(Content::Text(text)) = content { text.replace(&origin, "") } else { String::new() };
        for error in text(read(run, step, Command::Read(Read::Errors)).await?).lines() {
            // One missing script gives the same error in many places.
            let (message, source) = split_source(error);
            let subject = format!("page error: {}", cut(message, MAX_ERROR_CHARS));
            self.note(Observation::new(Severity::Fail, subject).with(source.map(Example::named)), place);
        }
        read(run, step, Command::Clear(Log::Errors)).await?;
        let failed = Read::Requests { filter: RequestFilter { failed: true, ..Default::default() }, strict: false };
        let failed = text(read(run, step, Command::Read(failed)).await?);
        let new = failed.lines().skip(self.requests_noted);
        self.requests_noted = failed.lines().count();
        let examples: Vec<_> = new.map(|request| Example::named(cut(request, MAX_ERROR_CHARS))).collect();
        if !examples.is_empty() {
            self.note(Observation::new(Severity::Warn, "requests failed").with(examples), place);
        }
        Ok(())
    }

    async fn checkpoint(&mut self, run: &mut ScriptRun<'_>, step: &Step, name: &str) -> Result<(), Failure> {
        let name = &self.unused_name(name);
        let screenshot =
            Screenshot { path: format!("{name}.png"), area: ScreenshotArea::FullPage, outlines: Vec::new() };
        let snapshot = SnapshotOptions { compact: true, urls: true, ..SnapshotOptions::default() };
        let shot = read(run, step, Command::Screenshot(screenshot)).await?;
        let backdrop = run.open_visit().page.backdrop().await;
        let tree = read(run, step, Command::Read(Read::Snapshot(snapshot))).await?;
        let (Some(Content::Screenshot(shot)), Some(Content::Tree(tree))) = (shot, tree) else {
            unreachable!("each read gives its own kind of content")
        };
        self.note_logs(run, step, name).await?;

        let (picture, layout) = (&shot.panes[0].picture, shot.layout.as_ref());
        let window_width = run.open_visit().page.window().viewport.width;
        let contrast =
            layout.zip(backdrop).and_then(|(layout, backdrop)| low_contrast(layout, picture, &backdrop).ok());
        let has_contrast = contrast.is_some();
        let mut seen =
            contrast.unwrap_or_else(|| vec![Observation::new(Severity::Warn, "text contrast could not be measured")]);
        seen.extend(layout.and_then(|layout| sideways_overflow(layout, picture.width, window_width)));
        ambiguous_controls(&tree, "the page", &mut seen);
        let violations = violations::read(run.open_visit(), None).await.map_err(Error::from);
        match &violations {
            // The pixels have judged contrast, and better.
            Ok(all) => seen.extend(all.iter().filter(|it| !(has_contrast && it.id == "color-contrast")).map(observe)),
            Err(error) => {
                let subject = format!("axe did not run, so violations are unknown: {error}");
                seen.push(Observation::new(Severity::Warn, run.site().secrets.redact(&subject)));
            }
        }
        seen.into_iter().for_each(|observation| self.note(observation, name));

        let saved = self
            .save(name, picture, &tree, violations.ok())
            .map_err(|error| Failure { line: step.line, ..Failure::broken(&step.heading, error) });
        self.checkpoints.push(saved?);
        Ok(())
    }

    /// A journey may give two checkpoints one name.
    fn unused_name(&self, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}.{number}")));
        let is_unused = |name: &String| self.checkpoints.iter().all(|it| !it.name.eq_ignore_ascii_case(name));
        names.find(is_unused).expect("the numbers have no end")
    }

    fn save(&self, name: &str, picture: &Picture, tree: &[Node], axe: Option<Vec<Violation>>) -> Result<Checkpoint> {
        let write = |kind: &str, content: &[u8]| {
            self.artifacts.write(&format!("{}/{name}.{}.{kind}", self.folder, self.name), content)
        };
        let axe = axe.map(|violations| serde_json::to_vec_pretty(&violations).expect("violations are plain data"));
        Ok(Checkpoint {
            name: name.to_owned(),
            viewport: self.name.to_owned(),
            screenshot: write("png", &to_png(picture).map_err(Error::Broken)?)?,
            tree: write("ax.txt", tree.iter().map(Node::outline).collect::<String>().as_bytes())?,
            axe: axe.map(|json| write("axe.json", &json)).transpose()?,
        })
    }
}

async fn take(run: &mut ScriptRun<'_>, step: &Step) -> Result<(), Failure> {
    run.take_step(step).await.failure.map_or(Ok(()), Err)
}

/// Runs `command` in the name of `step`, and gives what it read.
async fn read(run: &mut ScriptRun<'_>, step: &Step, command: Command) -> Result<Option<Content>, Failure> {
    let Capture { failure, mut sections, .. } =
        run.take_unlogged_step(&Step { command, is_conditional: false, ..step.clone() }).await;
    failure.map_or(Ok(sections.pop().map(|section| section.content)), Err)
}

/// `message (file:line:column)` as its two parts.
fn split_source(error: &str) -> (&str, Option<&str>) {
    let parts = error.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let parts = parts.filter(|(_, source)| source.contains(':') && source.ends_with(|c: char| c.is_ascii_digit()));
    parts.map_or((error, None), |(message, source)| (message, Some(source)))
}

fn observe(Violation { id, impact, help, nodes, .. }: &Violation) -> Observation {
    let severity = match impact.as_str() {
        "critical" => Severity::Fail,
        "serious" => Severity::Warn,
        _ => Severity::Info,
    };
    // A rule about the whole document names it by all its text.
    let elements = nodes.iter().filter(|node| *node != "html" && !node.starts_with("html \""));
    Observation::new(severity, format!("{help} ({id})")).with(elements.map(Example::named))
}
