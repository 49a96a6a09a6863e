//! Runs one journey or `.http` file on one site, between its set-up and its clean-up.

use std::vec;

use super::archiving::{note_gaps, record_traffic};
use super::client::SiteClient;
use super::evidence::{clear_log, complete_timeline, save_video};
use super::facts::screenshot::{add_boxes, add_rules};
use super::http::{self, CookieJar, HttpRun};
use super::live::{self, Digests};
use super::model::{Capture, Content, FAILURE_SCREENSHOT, Failure, FailureKind, Note, NoteKind, Section};
use super::plan::{ReadPlan, Reads};
use super::program::run_program;
use super::resources::SiteAccess;
use super::steps::{self, PlannedStep, plan_steps};
use super::visit::{Detail, EvidenceOptions, Screenshots, Visit};
use crate::archive::Traffic;
use crate::browser::{BrowserResult, Page, PageOptions, SessionState};
use crate::sources::http::HttpFile;
use crate::sources::journey::{Command, Log, Read, Step};
use crate::sources::script::{Hook, Script, ScriptBody};
use crate::sources::site::Site;
use crate::support::digest::quick_hash;
use crate::support::secrets::Secrets;

/// A script and its hooks share a page if any of them is a journey, and cookies in any case.
pub struct ScriptRun<'a> {
    access: SiteAccess<'a>,
    client: SiteClient,
    script: &'a Script,
    plan: ReadPlan<'a>,
    visit: Option<Visit<'a>>,
    progress: Progress<'a>,
    jar: CookieJar,
    /// What was read over plain HTTP.
    responses: Capture,
    /// What its `.http` files came by. Other scripts run at other times on each site, so they do not share these.
    secrets: Secrets,
    seed: u64,
    now: jiff::Timestamp,
}

enum Progress<'a> {
    /// Nothing has run, so nothing needs cleaning up.
    CouldNotStart(Failure),
    Ready,
    /// The page's live document has been read, and the caller may leave out the reads that it makes needless.
    AtLiveDocument {
        rest: vec::IntoIter<PlannedStep<'a>>,
    },
    /// The step has taken its screenshot, and has yet to end.
    AtScreenshot {
        step: &'a Step,
        done: BrowserResult,
        rest: vec::IntoIter<PlannedStep<'a>>,
    },
    Over(Result<(), Failure>),
}

impl<'a> ScriptRun<'a> {
    pub(super) async fn start(
        access: SiteAccess<'a>,
        client: SiteClient,
        script: &'a Script,
        plan: ReadPlan<'a>,
        session: Result<Option<&'a SessionState>, Failure>,
    ) -> ScriptRun<'a> {
        let cookies = session.iter().flatten().flat_map(|session| session.cookies.clone()).collect();
        let visit = match session {
            Ok(session) if script.needs_browser() => open_page(access, &client, &plan, session).await.map(Some),
            other => other.map(|_| None),
        };
        let (visit, progress) = match visit {
            Ok(visit) => (visit, Progress::Ready),
            Err(failure) => (None, Progress::CouldNotStart(failure)),
        };
        let now = plan.clock.and_then(|clock| jiff::Timestamp::from_millisecond(clock.epoch).ok());
        ScriptRun {
            access,
            client,
            script,
            visit,
            progress,
            jar: CookieJar::new(cookies),
            responses: Capture::default(),
            secrets: Secrets::default(),
            seed: plan.clock.map_or_else(|| fastrand::u64(..), |clock| quick_hash((clock.epoch, &script.id))),
            now: now.unwrap_or_else(jiff::Timestamp::now),
            plan,
        }
    }

    /// For a plan that reads the live document: goes on until that is done. `None` if the page has none.
    pub async fn continue_to_live_document(&mut self) -> Option<Digests> {
        self.go_on().await;
        self.visit.as_ref()?.capture.digests
    }

    pub fn read_only(&mut self, reads: Reads) {
        self.visit.iter_mut().for_each(|visit| visit.reads = reads);
    }

    /// Goes on until a screenshot has been taken, and gives its hash. `None` once the script is over.
    pub async fn continue_to_screenshot(&mut self) -> Option<u64> {
        self.go_on().await;
        if matches!(self.progress, Progress::AtLiveDocument { .. }) {
            self.go_on().await;
        }
        let shot = self.visit.as_ref()?.capture.shots().last();
        shot.filter(|_| matches!(self.progress, Progress::AtScreenshot { .. })).map(|shot| shot.quick_hash())
    }

    /// Whether the script is over, and has left its page open.
    pub fn has_ended_well(&self) -> bool {
        matches!(self.progress, Progress::Over(Ok(()))) && self.visit.as_ref().is_some_and(has_page)
    }

    async fn go_on(&mut self) {
        if !matches!(self.progress, Progress::CouldNotStart(_) | Progress::Over(_)) {
            let advanced = self.access.resources.interrupted.run_until_cancelled(self.advance()).await;
            let advanced = advanced.unwrap_or_else(|| Err(Failure::interrupted()));
            self.progress = advanced.unwrap_or_else(|failure| Progress::Over(Err(failure)));
        }
    }

    /// Of the page as the screenshot that [`Self::continue_to_screenshot`] stopped at shows it, without its rules.
    /// Gives a digest of its styles.
    pub async fn read_layout(&mut self) -> Option<u64> {
        let (Progress::AtScreenshot { done, .. }, Some(visit)) = (&mut self.progress, &mut self.visit) else {
            return None;
        };
        *done = add_boxes(visit).await;
        Some(visit.capture.shots().last()?.layout.as_ref()?.digest_of_styles(&self.access.site.origin()))
    }

    /// After [`Self::read_layout`].
    pub async fn read_rules(&mut self) {
        if let (Progress::AtScreenshot { done: done @ Ok(()), .. }, Some(visit)) = (&mut self.progress, &mut self.visit)
        {
            *done = add_rules(visit).await;
        }
    }

    async fn advance(&mut self) -> Result<Progress<'a>, Failure> {
        let mut rest = match std::mem::replace(&mut self.progress, Progress::Ready) {
            Progress::AtScreenshot { step, done, rest } => {
                steps::end(self.open_visit(), step, done).await?;
                rest
            }
            Progress::AtLiveDocument { rest } => rest,
            _ => {
                self.run_set_up().await?;
                match &self.script.body {
                    ScriptBody::Journey(_) => self.prepare_steps(self.script).into_iter(),
                    ScriptBody::Http(file) => return Ok(Progress::Over(self.send_requests(self.script, file).await)),
                }
            }
        };
        let (visit, facts) = (self.visit.as_mut().expect("a journey has a page"), &self.plan.facts);
        while let Some(planned) = rest.next().filter(|_| has_page(visit)) {
            match planned {
                PlannedStep::Skipped(section) => {
                    visit.capture.sections.push(Section { url: Some(visit.page.url()), ..*section });
                }
                PlannedStep::Take(step) if is_left_out(step, visit.reads) => {}
                PlannedStep::Take(step) => match steps::begin(visit, step).await {
                    done @ Ok(()) if visit.page.is_held() => return Ok(Progress::AtScreenshot { step, done, rest }),
                    done => steps::end(visit, step, done).await?,
                },
            }
            let next = rest.as_slice().first().and_then(PlannedStep::step).filter(|_| has_page(visit));
            if let Some(step) = next.filter(|step| visit.reads.live && is_a_snapshot(step)) {
                let done = live::record(visit).await;
                steps::end(visit, step, done).await?;
                return Ok(Progress::AtLiveDocument { rest });
            }
        }
        let has_document = has_page(visit) && visit.page.documents_shown() > 0;
        for fact in facts.iter().filter(|fact| has_document || !fact.needs_document) {
            if let Err(error) = (fact.read)(visit).await {
                let failure = Failure::in_browser("read the page after the last step", error);
                return Err(Failure { url: Some(visit.page.url()), ..failure });
            }
        }
        Ok(Progress::Over(Ok(())))
    }

    /// For a caller that takes the steps itself: runs the set-up, and gives the steps that apply.
    pub async fn set_up(&mut self) -> Result<Vec<&'a Step>, Failure> {
        if let Progress::CouldNotStart(failure) = &self.progress {
            return Err(failure.clone());
        }
        self.run_set_up().await?;
        Ok(self.prepare_steps(self.script).iter().filter_map(PlannedStep::step).collect())
    }

    /// # Panics
    /// Unless the script has a journey and could start.
    pub fn open_visit(&mut self) -> &mut Visit<'a> {
        self.visit.as_mut().expect("a journey has a page")
    }

    /// Takes one step, and gives what it read, without secrets, in place of adding that to the capture.
    pub async fn take_step(&mut self, step: &Step) -> Capture {
        let visit = self.open_visit();
        let failure = steps::take(visit, step).await.err();
        let mut read = Capture { sections: std::mem::take(&mut visit.capture.sections), failure, ..Capture::default() };
        read.redact(&visit.access.site.secrets);
        read
    }

    /// The same, and it leaves no step in the timeline and no evidence.
    pub async fn take_unlogged_step(&mut self, step: &Step) -> Capture {
        let visit = self.open_visit();
        let (position, evidence) = (visit.capture.timeline.len(), std::mem::take(&mut visit.recording.evidence));
        let read = self.take_step(step).await;
        let visit = self.open_visit();
        visit.recording.evidence = evidence;
        if position < visit.capture.timeline.len() {
            visit.capture.timeline.remove(position);
        }
        read
    }

    pub fn site(&self) -> &'a Site {
        self.access.site
    }

    /// For a caller that has taken the steps itself.
    pub fn fail(&mut self, failure: Failure) {
        if !matches!(self.progress, Progress::CouldNotStart(_)) {
            self.progress = Progress::Over(Err(failure));
        }
    }

    /// Cleans up, however the script went.
    pub async fn finish(self) -> Capture {
        let (site, traffic, secrets) = (self.access.site, self.client.traffic.clone(), self.secrets.clone());
        let mut capture = self.clean_up().await;
        match traffic {
            Traffic::Live => {}
            Traffic::Replayed(replay) => note_gaps(&mut capture, replay.gaps().clone(), site, &secrets),
            Traffic::Recorded(recording) => {
                recording.recorder.secrets.absorb(&secrets);
                capture.recorded = recording.findings();
            }
        }
        capture
    }

    async fn clean_up(mut self) -> Capture {
        let mut failure = match std::mem::replace(&mut self.progress, Progress::Ready) {
            Progress::CouldNotStart(failure) => {
                let mut capture = Capture { failure: Some(failure), ..Capture::default() };
                capture.redact(&self.access.site.secrets);
                return capture;
            }
            Progress::Over(done) => done.err(),
            Progress::Ready | Progress::AtLiveDocument { .. } | Progress::AtScreenshot { .. } => None,
        };
        for hook in &self.script.after {
            match self.run_hook(hook).await {
                Err(Failure { step, message, .. }) if failure.is_some() => {
                    let detail =
                        self.access.site.secrets.redact(&format!("the clean-up failed too: {step}: {message}"));
                    self.responses.notes.push(Note::new(NoteKind::NotCompared, detail));
                }
                cleaned => failure = failure.or(cleaned.err()),
            }
        }
        let Some(visit) = self.visit else { return Capture { failure, ..self.responses } };
        let mut capture = close_page(visit, failure).await;
        capture.redact(&self.secrets);
        capture.append(self.responses);
        capture
    }

    /// Runs the script as a site's `login`, and gives what it leaves.
    pub(super) async fn sign_in(&mut self) -> Result<SessionState, Failure> {
        if let Progress::CouldNotStart(failure) = &self.progress {
            return Err(failure.clone());
        }
        let script = self.script;
        let in_the_file = |failure| Failure { file: Some(script.file.clone()), kind: FailureKind::Broken, ..failure };
        self.run_helper(script).await.map_err(in_the_file)?;
        if let Some(Section { heading, line, content: Content::Response(last), .. }) = self.responses.sections.last()
            && last.status >= 400
            && !last.status_expected
        {
            let refusal = Failure::broken(heading, format!("the site answers {}", last.status));
            return Err(in_the_file(Failure { line: *line, ..refusal }));
        }
        self.access.site.secrets.absorb(&self.secrets);
        match &self.visit {
            Some(visit) => {
                visit.page.session_state().await.map_err(|error| Failure::broken("sign in", error.into_message()))
            }
            None => Ok(SessionState::with_cookies(self.jar.cookies())),
        }
    }

    pub(super) fn failure_screenshot(self) -> Option<Vec<u8>> {
        let mut attachments = self.visit?.capture.attachments.into_iter();
        attachments.find(|attachment| attachment.path == FAILURE_SCREENSHOT).map(|attachment| attachment.content)
    }

    async fn run_set_up(&mut self) -> Result<(), Failure> {
        for hook in &self.script.before {
            self.run_hook(hook).await.map_err(|failure| match failure.kind {
                FailureKind::Step => Failure { kind: FailureKind::Blocked, ..failure },
                _ => failure,
            })?;
        }
        // The journey reads only its own messages and requests.
        if let Some(visit) = &mut self.visit {
            [Log::Console, Log::Errors, Log::Requests].into_iter().for_each(|log| clear_log(visit, log));
        }
        Ok(())
    }

    async fn run_hook(&mut self, hook: &'a Hook) -> Result<(), Failure> {
        match hook {
            Hook::Script(script) => {
                let done = self.run_unrecorded(script).await;
                done.map_err(|failure| Failure { file: Some(script.file.clone()), ..failure })
            }
            // It would act on the site as it is now.
            Hook::Program { .. } if self.client.traffic.replay().is_some() => Ok(()),
            Hook::Program { path, file } => {
                self.responses.wrote = true;
                let site = self.access.site;
                let done = run_program(path, site).await;
                done.map_err(|message| Failure::new(FailureKind::Step, file, site.secrets.redact(&message)))
            }
        }
    }

    /// What a hook reads is not compared.
    async fn run_unrecorded(&mut self, script: &'a Script) -> Result<(), Failure> {
        let (responses, failed_requests) = (self.responses.sections.len(), self.responses.failed_requests);
        let before = self.visit.as_mut().map(|visit| {
            visit.recording.screenshots = Screenshots::Skipped;
            (visit.capture.sections.len(), visit.capture.navigations.len())
        });
        let done = self.run_helper(script).await;
        self.responses.sections.truncate(responses);
        self.responses.failed_requests = failed_requests;
        if let Some((visit, (sections, navigations))) = self.visit.as_mut().zip(before) {
            visit.recording.screenshots = self.plan.recording.screenshots;
            visit.capture.sections.truncate(sections);
            visit.capture.navigations.truncate(navigations);
        }
        done
    }

    /// Runs a hook or a `login` straight through.
    async fn run_helper(&mut self, script: &'a Script) -> Result<(), Failure> {
        if let ScriptBody::Http(file) = &script.body {
            return self.send_requests(script, file).await;
        }
        for step in self.prepare_steps(script).iter().filter_map(PlannedStep::step) {
            steps::take(self.open_visit(), step).await?;
        }
        Ok(())
    }

    fn prepare_steps(&mut self, script: &'a Script) -> Vec<PlannedStep<'a>> {
        let journey = script.journey().expect("only a journey has steps");
        let visit = self.open_visit();
        visit.folder = script.folder().to_owned();
        visit.page.allow_hosts(&journey.allow);
        let is_timed = journey.steps.iter().any(|step| step.command.is_timed());
        let is_watched = is_timed || visit.recording.evidence != EvidenceOptions::default();
        visit.page.defer_painting(visit.recording.detail == Detail::Comparison && !is_watched);
        plan_steps(journey, self.plan.contexts)
    }

    async fn send_requests(&mut self, script: &Script, file: &HttpFile) -> Result<(), Failure> {
        let sharing = |error| Failure { kind: FailureKind::Broken, ..Failure::in_browser("share cookies", error) };
        if let Some(visit) = &self.visit {
            self.jar = CookieJar::new(visit.page.cookies().await.map_err(sharing)?);
        }
        let SiteAccess { site, other, resources, .. } = self.access;
        let run = HttpRun {
            site,
            other_site: other,
            client: &self.client,
            folder: script.folder(),
            root: &resources.root,
            options: &resources.http,
            seed: self.seed,
            now: self.now,
            jar: &self.jar,
            secrets: &self.secrets,
        };
        let mut read = http::run(file, &run).await;
        let failure = read.failure.take();
        self.responses.append(read);
        if let Some(visit) = &self.visit {
            visit.page.replace_cookies(&self.jar.cookies()).await.map_err(sharing)?;
        }
        failure.map_or(Ok(()), Err)
    }
}

fn is_a_snapshot(step: &Step) -> bool {
    matches!(step.command, Command::Read(Read::Snapshot(_)))
}

fn is_left_out(step: &Step, reads: Reads) -> bool {
    (is_a_snapshot(step) && !reads.tree) || (matches!(step.command, Command::Screenshot(_)) && !reads.screenshot)
}

fn has_page(visit: &Visit) -> bool {
    visit.file.is_none() && visit.page.left_for().is_none()
}

async fn open_page<'a>(
    access: SiteAccess<'a>,
    client: &SiteClient,
    plan: &ReadPlan<'_>,
    session: Option<&'a SessionState>,
) -> Result<Visit<'a>, Failure> {
    let ReadPlan { window, clock, off_site, may_reuse_tab, recording, purpose, .. } = *plan;
    let options = PageOptions {
        site: access.site,
        other_site: access.other,
        off_site,
        window,
        clock,
        session,
        may_reuse_tab,
        purpose,
        traffic: client.traffic.clone(),
    };
    let page = Page::open(&access.resources.chrome, options).await;
    let mut page = page.map_err(|error| Failure::in_browser("start the browser", error))?;
    if !plan.reads.scrolling {
        page.skip_scrolling();
    }
    if recording.evidence.video {
        page.start_video();
    }
    Ok(Visit::new(page, access, client.clone(), plan))
}

async fn close_page(mut visit: Visit<'_>, failure: Option<Failure>) -> Capture {
    if visit.recording.evidence.video {
        save_video(&mut visit).await;
    }
    record_traffic(&visit).await;
    complete_timeline(&mut visit);
    visit.summarize_traffic();
    let Visit { page, mut capture, access, recording, reads, .. } = visit;
    capture.reads = reads;
    capture.failure = failure;
    capture.redact(&access.site.secrets);
    if capture.failure.is_none() {
        if recording.detail == Detail::Comparison && page.documents_shown() == 1 {
            capture.is_inert = page.call("settling.isInert", ()).await.unwrap_or(false);
        }
        if recording.detail == Detail::Comparison && !capture.is_inert {
            capture.random_draws = page.call("clock.randomDraws", ()).await.unwrap_or_default();
        }
        page.recycle(capture.is_inert).await;
    }
    capture
}
