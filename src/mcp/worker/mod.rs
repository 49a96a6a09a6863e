//! Answers an agent's calls one at a time, and owns all that its session has gathered.

pub mod comparing;
#[cfg(feature = "direct")]
pub mod directed;
pub mod exploring;
pub mod saving;

use std::path::PathBuf;

use rmcp::model::{CallToolResult, ContentBlock};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use self::comparing::Compare;
use self::exploring::{OpenSite, RunCommands};
use self::saving::{KeptStep, SaveJourney};
use super::assessment::{GiveVerdict, assess, not_assessed};
use super::brief::Brief;
use super::evidence::{Answer, EvidenceLog};
use super::limits::Limits;
use crate::capture::model::Capture;
use crate::pipeline::Finished;
use crate::pipeline::options::RunOptions;
use crate::pipeline::output::artifacts::Artifacts;
use crate::pipeline::output::finish::Finisher;
use crate::pipeline::output::outcomes::{add_capture, empty_result};
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::error::{Error, Result};
use crate::support::secrets::Secrets;
use crate::verdict::conclude;
use crate::verdict::judge::Judged;
use crate::verdict::model::{Assessment, Report};
use crate::verdict::unjudged::UnjudgedRun;

pub enum Request {
    Open(OpenSite),
    Run(RunCommands),
    Save(SaveJourney),
    Compare(Compare),
    Record,
    Verdict(GiveVerdict),
}

pub struct Call {
    pub request: Request,
    pub cancelled: CancellationToken,
    pub reply: oneshot::Sender<CallToolResult>,
}

/// All that happened between one `open_site` and the next.
pub struct Exploration {
    pub script: Script,
    pub site: String,
    pub capture: Capture,
    pub seconds: f64,
}

pub struct Worker<'a> {
    pub limits: Limits<'a>,
    pub evidence: EvidenceLog,
    pub explorations: Vec<Exploration>,
    /// Those that worked, since the last `open_site`.
    pub steps: Vec<KeptStep>,
    /// As the last `open_site` named it.
    last_site: Option<String>,
    pub saved: Vec<PathBuf>,
    /// The last comparison ran to its end, so there is something to record.
    pub has_compared: bool,
    assessment: Option<Assessment>,
    /// The reports' exit code, and how many explorations they hold.
    published: Option<(u8, usize)>,
    finisher: Finisher<'a>,
    calls: mpsc::UnboundedReceiver<Call>,
    over: CancellationToken,
}

impl<'a> Worker<'a> {
    pub fn new(
        command: &'static str,
        project: &'a Project,
        options: &'a RunOptions,
        brief: Option<&'a Brief>,
        calls: mpsc::UnboundedReceiver<Call>,
        over: CancellationToken,
    ) -> Result<Worker<'a>> {
        let secrets = Secrets::default();
        brief.into_iter().try_for_each(|brief| brief.hide_secrets(&secrets))?;
        let mut worker = Worker {
            limits: Limits { project, options, brief },
            evidence: EvidenceLog::new(secrets),
            explorations: Vec::new(),
            steps: Vec::new(),
            last_site: None,
            saved: Vec::new(),
            has_compared: false,
            assessment: None,
            published: None,
            finisher: Finisher::begin(command, project, &options.outputs),
            calls,
            over,
        };
        if brief.is_some() {
            // If the server is killed, an earlier session's pass must not be left to stand for this one.
            worker.publish()?;
        }
        Ok(worker)
    }

    pub async fn serve_calls(&mut self) {
        let mut next = self.next_call().await;
        while let Some(call) = next {
            next = match call.request {
                Request::Open(open) => self.explore(open, call.cancelled, call.reply).await,
                _ => {
                    self.answer(call).await;
                    self.next_call().await
                }
            };
        }
    }

    pub async fn work(mut self) -> Result<u8> {
        self.serve_calls().await;
        match self.published {
            Some((exit_code, explorations)) if explorations == self.explorations.len() => Ok(exit_code),
            None if self.explorations.is_empty() => Ok(0),
            _ => Ok(self.publish()?.report.exit_code),
        }
    }

    pub async fn next_call(&mut self) -> Option<Call> {
        self.over.run_until_cancelled(self.calls.recv()).await.flatten()
    }

    /// Answers a call that has no page to work on.
    pub async fn answer(&mut self, Call { request, cancelled, reply }: Call) {
        let answer = match request {
            Request::Open(_) | Request::Run(_) => Err(Error::Usage("no page is open: call open_site".into())),
            Request::Save(save) => self.save(&save),
            Request::Compare(compare) => self.compare(compare, cancelled).await,
            Request::Record => self.record(),
            Request::Verdict(verdict) => self.take_verdict(&verdict),
        };
        self.send(reply, answer);
    }

    pub fn send(&self, reply: oneshot::Sender<CallToolResult>, answer: Result<Answer>) {
        let result = match answer {
            Ok(answer) => answer.into_result(),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(self.evidence.explain(&error))]),
        };
        // A client that cancelled its call no longer listens.
        let _ = reply.send(result);
    }

    pub fn assess(&self, verdict: &GiveVerdict) -> Result<Assessment> {
        let brief = self.limits.brief.ok_or_else(|| Error::Usage("there is no brief to judge".into()))?;
        assess(brief, verdict, &self.evidence)
    }

    fn take_verdict(&mut self, verdict: &GiveVerdict) -> Result<Answer> {
        self.assessment = Some(self.assess(verdict)?);
        let Finished { artifacts_shown, .. } = self.publish()?;
        Ok(Answer::saying(format!("The verdict is in {artifacts_shown}/report.html and report.json.")))
    }

    /// The folder is locked only meanwhile, so that other commands can run beside the server.
    fn publish(&mut self) -> Result<Finished> {
        self.publish_with(|_, _| Ok(()))
    }

    fn publish_with(&mut self, amend: impl FnOnce(&mut Report, &Artifacts) -> Result<()>) -> Result<Finished> {
        let Limits { project, options, brief } = self.limits;
        let artifacts = Artifacts::cleared(project, &options.outputs)?;
        let mut run = UnjudgedRun { may_skip_everything: true, ..UnjudgedRun::default() };
        for Exploration { script, site, capture, seconds } in &self.explorations {
            let mut unjudged = empty_result(script, script.id.clone());
            add_capture(&mut unjudged, script, &mut capture.clone(), None, &artifacts)?;
            unjudged.outcome.seconds = *seconds;
            run.results.push(unjudged);
            run.target.clone_from(site);
        }
        let judged: Vec<_> = run.results.iter().map(|it| Judged::new(it, None)).collect();
        let assessment = self.assessment.clone().or_else(|| brief.map(not_assessed));
        let mut report = Report { assessment, ..conclude(&run, &judged).report };
        amend(&mut report, &artifacts)?;
        let finished = self.finisher.publish(report, &artifacts)?;
        self.published = Some((finished.report.exit_code, self.explorations.len()));
        Ok(finished)
    }
}
