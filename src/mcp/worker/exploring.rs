//! `open_site` and `run_commands`: one tab, driven a few steps at a time.

use std::time::Instant;

use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::saving::KeptStep;
use super::{Call, Exploration, Request, Worker};
use crate::capture::model::{
    Attachment, Capture, Content, Event, EventKind, Failure, FailureKind, Node, Picture, quoted,
};
use crate::capture::plan::ReadPlan;
use crate::capture::run::ScriptRun;
use crate::diff::pixels::to_png;
use crate::mcp::evidence::{Answer, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE};
use crate::pipeline::one_site::the_site;
use crate::pipeline::runner::session::{Painting, Session};
use crate::pipeline::runner::sites::NamedSite;
use crate::sources::journey::{Command, Journey, Step};
use crate::sources::script::{Script, ScriptBody};
use crate::support::error::{Error, Result};

/// Screenshots of one exploration that the reports show.
const MAX_KEPT_SCREENSHOTS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenSite {
    /// A name from journeys.toml, a URL, or a folder in the project. By default the brief's site, or the only one.
    site: Option<String>,
    /// The first page, relative to the site. By default its home page.
    page: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCommands {
    /// Journey commands, one to a line.
    commands: String,
}

/// An open tab.
struct OpenTab<'a> {
    run: ScriptRun<'a>,
    began: Instant,
    /// The site or the browser did not answer, and no page has been opened since.
    breakdown: Option<Failure>,
}

impl<'a> Worker<'a> {
    /// Opens a site and serves calls on it. Gives the first call that is not for this page.
    pub async fn explore(
        &mut self,
        open: OpenSite,
        cancelled: CancellationToken,
        reply: oneshot::Sender<CallToolResult>,
    ) -> Option<Call> {
        let (session, first_steps) = match self.prepare(&open).await {
            Ok(prepared) => prepared,
            Err(error) => {
                self.send(reply, Err(error));
                return self.next_call().await;
            }
        };
        self.steps.clear();
        self.last_site = open.site;
        let (script, began, reader) = (self.blank_script(), Instant::now(), &session.readers[0]);
        let mut page = OpenTab { run: reader.start(&script, self.read_plan()).await, began, breakdown: None };
        let next = match page.run.set_up().await {
            Ok(_) => {
                page.run.open_visit().folder = self.limits.journeys_folder();
                let answer = self.run_steps(&mut page, first_steps, &cancelled).await;
                self.send(reply, Ok(answer));
                Some(self.serve_page(&mut page).await)
            }
            Err(Failure { step, message, .. }) => {
                let mut answer = Answer::default();
                self.evidence.give(&mut answer, &step, false, &reader.site.secrets.redact(&message));
                self.send(reply, Ok(answer));
                None
            }
        };
        page.breakdown.into_iter().for_each(|failure| page.run.fail(failure));
        let capture = page.run.finish().await;
        session.close().await;
        let (site, seconds) = (reader.site.label.clone(), began.elapsed().as_secs_f64());
        self.explorations.push(Exploration { script, site, capture, seconds });
        match next {
            Some(next) => next,
            None => self.next_call().await,
        }
    }

    async fn prepare(&self, OpenSite { site, page }: &OpenSite) -> Result<(Session, Vec<Step>)> {
        let steps = self.limits.steps(&format!("open {}\nsnapshot -c", quoted(page.as_deref().unwrap_or("./"))))?;
        Ok((self.session_on(site.as_ref()).await?, steps))
    }

    pub(super) async fn session_on(&self, site: Option<&String>) -> Result<Session> {
        let limits = self.limits;
        let named: NamedSite = match site.or(limits.brief.and_then(|brief| brief.site.as_ref())) {
            Some(word) => limits.site(word)?,
            None => the_site(limits.project, None)?,
        };
        let session = Session::open(limits.project, &[named], limits.options, Painting::Window).await?;
        limits.brief.into_iter().try_for_each(|brief| brief.hide_secrets(&session.readers[0].site.secrets))?;
        Ok(session)
    }

    pub(super) fn read_plan<'p>(&self) -> ReadPlan<'p> {
        let mut plan = ReadPlan::steps_only(&[], self.limits.options.variants()[0].window);
        plan.recording.evidence = self.limits.options.evidence;
        plan
    }

    fn blank_script(&self) -> Script {
        let id = format!("agent/{}", self.explorations.len() + 1);
        let (path, body) = (self.limits.journeys_folder(), ScriptBody::Journey(Journey::default()));
        match self.limits.brief {
            Some(brief) => Script { id, path, ..brief.hooks.clone() },
            None => Script { id, path, file: String::new(), text: String::new(), body, before: vec![], after: vec![] },
        }
    }

    async fn serve_page(&mut self, page: &mut OpenTab<'_>) -> Option<Call> {
        loop {
            let call = self.next_call().await?;
            match &call.request {
                Request::Open(_) => return Some(call),
                // A verdict that is refused leaves the page open, for the evidence that it lacks.
                Request::Verdict(verdict) if self.assess(verdict).is_ok() => return Some(call),
                Request::Run(RunCommands { commands }) => {
                    let answer = match self.limits.steps(commands) {
                        Ok(steps) => Ok(self.run_steps(page, steps, &call.cancelled).await),
                        Err(error) => Err(error),
                    };
                    self.send(call.reply, answer);
                }
                _ => self.answer(call).await,
            }
        }
    }

    async fn run_steps(&mut self, page: &mut OpenTab<'_>, steps: Vec<Step>, cancelled: &CancellationToken) -> Answer {
        let mut answer = Answer::default();
        let mut steps = steps.into_iter();
        for step in steps.by_ref() {
            // A line of a call is in no file.
            let step = Step { line: 0, ..step };
            let Some(read) = cancelled.run_until_cancelled(page.run.take_step(&step)).await else {
                answer.has_failed = true;
                break;
            };
            let site = page.run.site();
            let heading = site.secrets.redact(&step.heading);
            if let Some(failure) = read.failure {
                self.evidence.give(&mut answer, &heading, false, &failure.message);
                if failure.kind == FailureKind::Broken {
                    page.breakdown = Some(failure);
                }
                break;
            }
            let id = self.evidence.give(&mut answer, &heading, true, &text_of(&read));
            for shot in read.shots() {
                if let Err(error) = show(&shot.panes[0].picture, &id, page, &mut answer) {
                    answer.say(error.to_string());
                }
            }
            if matches!(step.command, Command::Open(_)) {
                page.breakdown = None;
            }
            self.steps.push(KeptStep::new(id, step, site));
        }
        if let Some(next) = steps.next() {
            answer.say(format!("Line {} and those after it did not run.", next.line));
        }
        answer
    }
}

fn text_of(read: &Capture) -> String {
    let texts = read.sections.iter().filter_map(|section| match &section.content {
        Content::Tree(nodes) => Some(nodes.iter().map(Node::outline).collect()),
        Content::Text(text) => Some(text.clone()),
        _ => None,
    });
    texts.collect::<Vec<String>>().join("\n")
}

/// Gives a screenshot to the agent, and keeps it for the report's timeline.
fn show(picture: &Picture, id: &str, page: &mut OpenTab, answer: &mut Answer) -> Result<()> {
    let too_large =
        || Error::Usage("The screenshot is too large to send. Leave out --full, or name an element.".into());
    if picture.width.max(picture.height) > MAX_IMAGE_SIDE {
        return Err(too_large());
    }
    let png = to_png(picture).map_err(Error::Broken)?;
    if png.len() > MAX_IMAGE_BYTES {
        return Err(too_large());
    }
    answer.show(&png);
    let at_ms = page.began.elapsed().as_millis() as u64;
    let capture = &mut page.run.open_visit().capture;
    if capture.attachments.len() < MAX_KEPT_SCREENSHOTS {
        let path = format!("{id}.png");
        capture.timeline.push(Event { at_ms, kind: EventKind::Evidence, text: id.into(), file: Some(path.clone()) });
        capture.attachments.push(Attachment { path, content: png.into_owned() });
    }
    Ok(())
}
