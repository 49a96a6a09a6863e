//! Runs a journey's steps in one tab, and gathers what they read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chromiumoxide::cdp::browser_protocol::page::{RemoveScriptToEvaluateOnNewDocumentParams, ScriptIdentifier};
use tokio::time::Instant;

use super::activity::A_DOWNLOAD;
use super::browser::Chrome;
use super::fault::{Fault, Outcome, unless_gone};
use super::guard::{Leaving, Policy};
use super::helpers::PageSetup;
use super::painting::Painting;
use super::requests::Request;
use super::screenshot::Twin;
use super::session_state::SignedIn;
use super::settle::HORIZON_AFTER_LOAD;
use super::tab::Tab;
use crate::capture::addresses::was_turned_away;
use crate::capture::model::{Capture, Content, EventKind, Failure, Node, Note, NoteKind, Section};
use crate::sources::context::{Context, first_unmet};
use crate::sources::journey::{ColorScheme, Command, Journey, Read, Step, Viewport};
use crate::sources::site::Site;

/// The page's clock moves on by this much with each document, so that it never runs backwards after being wound on.
const CLOCK_STEP_MS: i64 = 3000;

/// What a visit is for, which decides what it reads beside the journey's own reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Only what the steps ask for.
    Check,
    /// Also each `open`'s status, what appears later, and uncaught errors.
    Compare,
    /// As a comparison, but a redirect to another host is followed no further.
    Page,
}

/// The start of the page's clock, in milliseconds since 1970, and the seed of its random numbers.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Moment {
    pub epoch: i64,
    pub seed: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub every_step: bool,
    pub on_failure: bool,
    pub video: bool,
}

pub struct VisitSettings<'a> {
    pub site: &'a Site,
    pub other: Option<&'a Site>,
    pub client: &'a reqwest::Client,
    pub purpose: Purpose,
    /// A `feature` block runs only if it applies in all of these.
    pub contexts: &'a [Context],
    pub viewport: Viewport,
    pub color_scheme: ColorScheme,
    /// With none, the page has the real time and real random numbers.
    pub moment: Option<Moment>,
    /// Where uploads are looked for.
    pub folder: PathBuf,
    pub root: &'a std::path::Path,
    /// With none, `screenshot` steps are passed over.
    pub twin: Option<Twin>,
    pub evidence: Evidence,
    pub signed_in: Option<&'a SignedIn>,
    /// A wiped tab will do. A second reading takes a new one, so that no cache can hide what varies.
    pub may_reuse_tab: bool,
    pub wants_links: bool,
}

type Reads = (usize, usize, Option<Twin>);

pub struct Visit<'a> {
    pub(super) chrome: &'a Chrome,
    pub(super) tab: Tab,
    pub settings: VisitSettings<'a>,
    pub capture: Capture,
    pub(super) began: Instant,
    pub(super) viewport: Viewport,
    pub(super) is_settled: bool,
    /// The page has been scrolled through since anything else happened.
    pub(super) is_revealed: bool,
    pub(super) is_offline: bool,
    /// The listed page turned out to be a download.
    pub(super) shows_nothing: bool,
    pub(super) round: u32,
    pub(super) restless_document: Option<u32>,
    /// The document that `expect same-document` compares with.
    pub(super) same_document: u32,
    pub(super) har_from: Option<usize>,
    /// The whole accessibility tree, while nothing has happened since it was read.
    pub(super) known_tree: Option<Vec<Node>>,
    /// The script that gives the first document the signed-in storage.
    pub(super) storage_seed: Option<ScriptIdentifier>,
    pub(super) painting: Painting,
    veils_pages: bool,
    pub(super) first_document: u32,
}

impl<'a> Visit<'a> {
    pub async fn begin(chrome: &'a Chrome, settings: VisitSettings<'a>) -> Result<Visit<'a>, Failure> {
        let begin = async {
            let leaving = match settings.purpose {
                Purpose::Check => Leaving::FailsTheStep,
                Purpose::Compare => Leaving::BreaksTheComparison,
                Purpose::Page => Leaving::IsRecorded,
            };
            let policy = Policy::new(settings.site.clone(), settings.other.cloned(), leaving);
            let spare = settings.may_reuse_tab.then(|| chrome.take_spare_tab(&settings.tab_key())).flatten();
            let is_new = spare.is_none();
            let tab = match spare {
                Some(tab) => {
                    tab.watch.update(|activity| activity.start_over(policy));
                    tab
                }
                None => Tab::open(chrome.browser().await?, policy).await?,
            };
            let mut visit = Visit {
                chrome,
                viewport: settings.viewport,
                first_document: tab.document(),
                same_document: tab.document(),
                tab,
                settings,
                capture: Capture::default(),
                began: Instant::now(),
                is_settled: true,
                is_revealed: false,
                is_offline: false,
                shows_nothing: false,
                round: 0,
                restless_document: None,
                har_from: None,
                known_tree: None,
                storage_seed: None,
                painting: Painting::Window,
                veils_pages: false,
            };
            if is_new {
                visit.apply_presets().await?;
            }
            if chrome.painting == Painting::WholePage {
                visit.painting = *visit.tab.browser.painting.get_or_try_init(|| visit.find_painting()).await?;
            }
            visit.restore_sign_in().await?;
            visit.start_video();
            Ok(visit)
        };
        begin.await.map_err(|fault| failure(fault, 0, "start the browser", None))
    }

    /// Runs every step that applies, up to the first that fails.
    pub async fn walk(&mut self, journey: &Journey) -> Result<(), Failure> {
        let is_timed = journey.steps.iter().any(|step| step.command.is_timed());
        let Evidence { every_step, on_failure, video } = self.settings.evidence;
        self.veils_pages = self.settings.purpose != Purpose::Check && !(is_timed || every_step || on_failure || video);
        for step in self.applicable_steps(journey) {
            match step {
                Ok(step) => self.step(step).await?,
                Err(mut skipped) => {
                    skipped.url = Some(self.tab.url());
                    self.capture.sections.push(skipped);
                }
            }
            if self.shows_nothing {
                self.note(NoteKind::NotCompared, A_DOWNLOAD);
            }
            if self.is_page() && (self.shows_nothing || self.tab.watch.read(|it| it.left_for.is_some())) {
                break;
            }
        }
        Ok(())
    }

    /// The steps to run, with a section in place of each `feature` block that does not apply.
    pub fn applicable_steps<'j>(&mut self, journey: &'j Journey) -> Vec<Result<&'j Step, Section>> {
        self.tab.watch.update(|activity| activity.policy.site.allow.extend(journey.allow.iter().cloned()));
        let mut last_block = None;
        let mut steps = Vec::new();
        for step in &journey.steps {
            let block = step.block.map(|index| &journey.blocks[index]);
            match block.and_then(|block| Some((block, first_unmet(self.settings.contexts, &block.conditions)?))) {
                None => steps.push(Ok(step)),
                Some((block, unmet)) if last_block != step.block => {
                    let heading = block.conditions.iter().fold("feature".to_owned(), |text, it| format!("{text} {it}"));
                    let section = Section::new(heading, None, Content::Text(format!("skipped: {unmet}")));
                    steps.push(Err(Section { line: block.line, ..section }));
                }
                Some(_) => {}
            }
            last_block = step.block;
        }
        steps
    }

    pub async fn step(&mut self, step: &Step) -> Result<(), Failure> {
        self.log(EventKind::Step, &step.heading, None);
        let done = self.perform(step).await;
        if let Some(seed) = self.storage_seed.take_if(|_| self.tab.document() != self.first_document) {
            self.tab.session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(seed));
        }
        // A blocked request is the cause of whatever else went wrong.
        let done = self.take_refusal().and(done);
        self.shoot_evidence(done.is_err()).await;
        done.map_err(|fault| failure(fault, step.line, &step.heading, Some(self.tab.url())))
    }

    async fn perform(&mut self, step: &Step) -> Outcome {
        self.wind_clock().await?;
        let looks_past_a_veil = matches!(
            step.command,
            Command::Open(_) | Command::Screenshot(_) | Command::Read(Read::Title | Read::Snapshot(_))
        );
        if self.veils_pages && !looks_past_a_veil {
            unless_gone(self.tab.ask::<()>("picture.unveil", ()).await)?;
        }
        let content = match &step.command {
            Command::Open(address) => self.open(address).await?.filter(|_| self.settings.purpose != Purpose::Check),
            Command::Read(read) => Some(self.read(read).await?),
            Command::Screenshot(screenshot) => self.screenshot(screenshot).await?,
            Command::Checkpoint(name) => return self.checkpoint(step, name).await,
            Command::Expect(expect) => return self.expect(expect).await,
            Command::Wait(wait) => return self.wait(wait).await,
            Command::Set(setting) => return self.set(setting).await,
            Command::History(direction) => return self.travel(*direction).await,
            Command::Act(locator, action) => return self.act(locator, action).await,
            Command::Drag { from, to } => return self.drag(from, to).await,
            Command::Scroll { dx, dy, within } => return self.scroll(*dx, *dy, within.as_ref()).await,
            Command::Press(chord) => return self.press(chord).await,
            Command::TypeKeys(text) => return self.enter_text(text, true).await,
            Command::InsertText(text) => return self.enter_text(text, false).await,
            Command::Clear(log) => return self.clear(*log),
            Command::HarStart => return self.start_har(),
            Command::HarStop(path) => return self.stop_har(path),
        };
        content.into_iter().for_each(|content| self.record(step.heading.clone(), step.line, content));
        Ok(())
    }

    pub(super) fn record(&mut self, heading: String, line: usize, content: Content) {
        // A page's address is told once, by its `open`; a journey's by each of its own reads.
        let has_url = match content {
            Content::Status(_) => self.is_page(),
            Content::Screenshot(_) => false,
            _ => !self.is_page() && line > 0,
        };
        let url = has_url.then(|| self.tab.watch.read(|it| it.left_for.clone().unwrap_or_else(|| it.url.clone())));
        self.capture.sections.push(Section { heading, line, url, document: self.tab.document(), content });
    }

    pub async fn finish(mut self, failure: Option<Failure>) -> Capture {
        self.save_video().await;
        self.complete_timeline();
        let mut capture = std::mem::take(&mut self.capture);
        self.tab.watch.read(|activity| {
            capture.notes.extend(activity.notes.iter().cloned());
            capture.wrote |= activity.wrote;
            let mut answers = activity.requests.all.iter().filter_map(|request| request.response.as_ref());
            capture.latency_ms =
                answers.next().map_or(0, |it| (it.timing.receive_headers_end - it.timing.send_start) as u32);
            capture.is_static = !activity.requests.all.iter().any(|request| request.may_vary());
            // What polls a broken address is counted once, however long it went on.
            let failed = activity.requests.all.iter().filter(|request| request.is_setback());
            let data = failed.clone().filter(|request| matches!(&*request.kind, "Fetch" | "XHR")).map(Request::address);
            capture.failed_data = BTreeSet::from_iter(data).into_iter().map(str::to_owned).collect();
            capture.lost_files = activity.lost_files.files(self.settings.site);
            capture.setbacks = BTreeSet::from_iter(failed.map(Request::address)).len()
                + capture.landings.iter().filter(|[asked, landed]| was_turned_away(200, asked, landed)).count();
        });
        capture.failure = failure;
        capture.redact(&self.settings.site.secrets);
        if self.settings.purpose != Purpose::Check
            && capture.failure.is_none()
            && self.tab.document() == self.first_document + 1
        {
            capture.is_inert = self.tab.ask("settling.isInert", ()).await.unwrap_or(false);
        }
        if self.settings.may_reuse_tab
            && capture.failure.is_none()
            && self.wipe(capture.is_inert).await.is_ok_and(|is_clean| is_clean)
        {
            self.chrome.keep_spare_tab(self.settings.tab_key(), self.tab);
        }
        capture
    }

    /// Before a set-up or clean-up journey, whose reads and screenshots are nobody's concern.
    pub fn set_reads_aside(&mut self) -> Reads {
        (self.capture.sections.len(), self.capture.landings.len(), self.settings.twin.take())
    }

    pub fn restore_reads(&mut self, (sections, redirects, twin): Reads) {
        self.capture.sections.truncate(sections);
        self.capture.landings.truncate(redirects);
        self.settings.twin = twin;
    }

    async fn wind_clock(&mut self) -> Outcome {
        let documents = self.tab.document() - self.first_document;
        let steps = i64::from(documents).max(self.began.elapsed().as_millis() as i64 / CLOCK_STEP_MS);
        let moment = self.settings.moment;
        let epoch = moment.map(|moment| moment.epoch + if documents == 0 { 0 } else { steps * CLOCK_STEP_MS });
        let seed = moment.map(|moment| moment.seed.wrapping_add(documents));
        // A page has no next document but by its own redirect.
        if self.is_page() && documents > 0 {
            return Ok(());
        }
        self.tab.install(PageSetup { epoch, seed, horizon: HORIZON_AFTER_LOAD, veiled: self.veils_pages }).await
    }

    pub(super) fn is_page(&self) -> bool {
        self.settings.purpose == Purpose::Page
    }

    pub(super) fn unsettle(&mut self) {
        (self.is_settled, self.is_revealed, self.known_tree) = (false, false, None);
    }

    pub(super) fn take_refusal(&self) -> Outcome {
        self.tab.watch.read(|activity| activity.refusal.take()).map_or(Ok(()), Err)
    }

    pub(super) fn note(&self, kind: NoteKind, detail: impl Into<String>) {
        self.tab.watch.read(|activity| activity.notes.insert(Note::new(kind, detail)));
    }

    pub(super) fn reveal(&self, word: &str) -> Outcome<String> {
        if word.starts_with("$env:") {
            self.settings.site.check_may_get_secrets()?;
        }
        Ok(self.settings.site.secrets.resolve(word)?)
    }
}

impl VisitSettings<'_> {
    fn tab_key(&self) -> String {
        format!("{:p} {} {}", self.site, self.viewport, self.color_scheme)
    }
}

pub(super) fn failure(fault: Fault, line: usize, step: &str, url: Option<String>) -> Failure {
    let (kind, message) = fault.into_parts();
    Failure { kind, file: None, line, step: step.to_owned(), message, url }
}
