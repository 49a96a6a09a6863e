//! What has happened in one tab, kept up to date from Chrome's events.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use chromiumoxide::cdp::browser_protocol::input::DragData;
use chromiumoxide::cdp::browser_protocol::page::{HandleJavaScriptDialogParams, ScreencastFrameAckParams};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::time::Instant;
use url::Url;

use super::downloads::Download;
use super::lost_files::LostFiles;
use super::requests::RequestLog;
use super::streams::Streams;
use crate::browser::data::{Note, NoteKind};
use crate::browser::error::{BrowserError, BrowserResult};
use crate::browser::guard::blocked_writes::is_for_the_site;
use crate::browser::guard::policy::RequestPolicy;
use crate::browser::guard::replaying;
use crate::browser::protocol::connection::{RawCommand, RawEvent, Session};
use crate::browser::protocol::messages::{ConsoleCall, Thrown};
use crate::browser::scripts::helper_call;
use crate::support::safety::is_reload_socket;
use crate::support::wording::cut;

/// Per log. A page that logs in a loop would otherwise fill the memory.
const MAX_MESSAGES: usize = 10_000;
const MAX_DIALOG_LENGTH: usize = 2000;
/// Each popup numbers its documents from a multiple of this, so that no two of a journey's have one number.
const DOCUMENTS_OF_A_TAB: u32 = 1000;
const WAKING_MESSAGE: &str = "journeys: waking the frames";

/// An [`Activity`] that the router writes and the tab waits on.
pub struct SharedActivity {
    activity: Mutex<Activity>,
    pub changed: Notify,
}

impl SharedActivity {
    pub fn new(policy: RequestPolicy) -> SharedActivity {
        SharedActivity { activity: Mutex::new(Activity::new(policy)), changed: Notify::new() }
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Activity) -> T) -> T {
        let result = self.read(change);
        self.changed.notify_waiters();
        result
    }

    /// Wakes nobody, so it also serves for changes that nothing waits on.
    pub fn read<T>(&self, look: impl FnOnce(&mut Activity) -> T) -> T {
        look(&mut self.activity.lock().expect("no panic under this lock"))
    }
}

/// A frame whose document can run our scripts.
#[derive(Clone)]
pub struct Frame {
    pub id: String,
    pub session: Session,
    pub context: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Parsing,
    Parsed,
    Loaded,
}

#[derive(Clone)]
pub struct Message {
    pub at: Instant,
    pub text: String,
}

/// What settling knows of the main frame's document. The next document starts without any of it.
#[derive(Default)]
pub struct UnfinishedWork {
    /// A request that holds back the load event, and fonts with it, is no longer waited for.
    pub load_is_held_back: bool,
    /// Addresses that the page asked for without a pause, and that are no longer waited for.
    pub polled_addresses: BTreeSet<String>,
    /// The dedicated workers that are waited for.
    pub workers: Vec<Session>,
    pub workers_started: usize,
    pub streams: Streams,
}

#[derive(Default)]
pub struct Dialogs {
    /// One for each that is to be accepted, with the text for a prompt.
    pub answers: VecDeque<Option<String>>,
    pub accepted: Vec<String>,
}

pub struct Activity {
    pub policy: RequestPolicy,
    /// The overrides and scripts that frames, workers and popups get as they appear.
    pub emulation: Vec<RawCommand>,
    pub main_frame: String,
    pub main_session: Option<Session>,
    /// Set once the main page may run.
    pub guarded: Option<BrowserResult>,
    pub frames: Vec<Frame>,
    /// Child and parent ids.
    pub frame_parents: Vec<(String, String)>,
    /// The origins that may have stored something.
    pub origins: BTreeSet<String>,
    /// Counts the main frame's documents.
    pub document: u32,
    pub url: String,
    pub progress: Progress,
    /// The page has asked to go elsewhere, and no request for it is seen yet.
    pub leaving_since: Option<Instant>,
    pub requests: RequestLog,
    /// Chrome's ids of the requests for this document's images, by URL.
    pub image_requests: HashMap<String, String>,
    pub unfinished: UnfinishedWork,
    pub console: Vec<Message>,
    pub errors: Vec<Message>,
    pub lost_files: LostFiles,
    pub notes: BTreeSet<Note>,
    /// The first request that the guard stopped and that fails the running step.
    pub refusal: Option<BrowserError>,
    /// The other host that a listed page redirected to.
    pub left_for: Option<String>,
    /// The method and URL of each blocked write that got a stand-in for its answer.
    pub stand_ins: Vec<(String, Url)>,
    pub wrote: bool,
    pub has_sockets: bool,
    /// A popup or a shared or service worker has run, which wiping the tab would not undo.
    pub has_unobserved_targets: bool,
    pub has_popup: bool,
    /// In a journey's first tab: the others.
    pub popups: Vec<Arc<SharedActivity>>,
    /// In one of those.
    pub opened_at: Option<Instant>,
    pub was_entered: bool,
    pub dialogs: Dialogs,
    pub downloads: Vec<Download>,
    pub dragged: Option<DragData>,
    /// JPEGs in Base64.
    pub video_frames: Vec<Message>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PageEvent {
    frame_id: String,
    parent_frame_id: String,
    frame: FrameInfo,
    url: String,
    reason: String,
    disposition: String,
    r#type: String,
    message: String,
    default_prompt: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct FrameInfo {
    id: String,
    loader_id: String,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
    security_origin: String,
}

impl Activity {
    fn new(policy: RequestPolicy) -> Activity {
        Activity {
            policy,
            emulation: Vec::new(),
            main_frame: String::new(),
            main_session: None,
            guarded: None,
            frames: Vec::new(),
            frame_parents: Vec::new(),
            origins: BTreeSet::new(),
            document: 0,
            url: "about:blank".into(),
            progress: Progress::Loaded,
            leaving_since: None,
            requests: RequestLog::default(),
            image_requests: HashMap::new(),
            unfinished: UnfinishedWork::default(),
            console: Vec::new(),
            errors: Vec::new(),
            lost_files: LostFiles::default(),
            notes: BTreeSet::new(),
            refusal: None,
            left_for: None,
            stand_ins: Vec::new(),
            wrote: false,
            has_sockets: false,
            has_unobserved_targets: false,
            has_popup: false,
            popups: Vec::new(),
            opened_at: None,
            was_entered: false,
            dialogs: Dialogs::default(),
            downloads: Vec::new(),
            dragged: None,
            video_frames: Vec::new(),
        }
    }

    /// Forgets the last page, before the tab is used for another.
    pub fn start_over(&mut self, policy: RequestPolicy) {
        let last = std::mem::replace(self, Activity::new(policy));
        let Activity { emulation, main_frame, main_session, guarded, frames, document, .. } = last;
        (self.emulation, self.main_frame, self.main_session) = (emulation, main_frame, main_session);
        (self.guarded, self.frames, self.document) = (guarded, frames, document);
    }

    /// Gives a journey's new tab a record of its own, under the same guard.
    pub fn add_popup(&mut self) -> Arc<SharedActivity> {
        let popup = Arc::new(SharedActivity::new(self.policy.for_a_popup()));
        self.popups.push(popup.clone());
        popup.read(|popup| {
            (popup.emulation, popup.opened_at) = (self.emulation.clone(), Some(Instant::now()));
            popup.document = self.popups.len() as u32 * DOCUMENTS_OF_A_TAB;
        });
        popup
    }

    /// The first page of a context is the journey's; any later one is a popup.
    pub fn claim_main(&mut self, target: &str, session: &Session) -> bool {
        let is_first = self.main_session.is_none();
        if is_first {
            (self.main_frame, self.main_session) = (target.to_owned(), Some(session.clone()));
        }
        is_first
    }

    pub fn note(&mut self, session: &Session, is_observed: bool, event: &RawEvent) -> Option<()> {
        match event.method {
            "Page.javascriptDialogOpening" => self.answer_dialog(session, event.params()?),
            _ if !is_observed => {}
            method if method.starts_with("Network.webSocket") => self.note_socket(event)?,
            "Runtime.consoleAPICalled" => {
                let call: ConsoleCall = event.params()?;
                match call.lost_file() {
                    Some((kind, url)) => self.lost_files.note_element(kind, url, &self.requests),
                    None => log(&mut self.console, call.line()),
                }
            }
            "Runtime.exceptionThrown" => log(&mut self.errors, event.params::<Thrown>()?.exception_details.line()),
            "Runtime.executionContextCreated" => {
                let context = event.params::<serde_json::Value>()?["context"].take();
                if context["auxData"]["frameId"].is_null() {
                    self.unfinished.workers.push(session.clone());
                    self.unfinished.workers_started += 1;
                }
                let id = context["auxData"]["frameId"].as_str().filter(|_| context["auxData"]["isDefault"] == true)?;
                self.frames.retain(|frame| frame.id != id);
                self.frames.push(Frame {
                    id: id.to_owned(),
                    session: session.clone(),
                    context: context["id"].as_i64()?,
                });
            }
            "Input.dragIntercepted" => {
                self.dragged = serde_json::from_value(event.params::<serde_json::Value>()?["data"].take()).ok();
            }
            "Page.screencastFrame" => {
                let frame: serde_json::Value = event.params()?;
                session.send(ScreencastFrameAckParams::new(frame["sessionId"].as_i64()?));
                log(&mut self.video_frames, frame["data"].as_str()?.to_owned());
            }
            "Page.frameNavigated" if self.has_popup => {
                self.note_page(event.method, event.params()?);
                wake_frames(session);
            }
            method if method.starts_with("Page.") => self.note_page(method, event.params()?),
            method if method.starts_with("Network.") => {
                let request = self.requests.note(event, &self.main_frame)?;
                if request.is_an_event_stream() {
                    self.unfinished.streams.note(event, Some(&request.url), &self.policy.site);
                }
                self.leaving_since.take_if(|_| request.is_navigation);
                self.lost_files.note_response(request);
                if request.kind == "Image" && method == "Network.requestWillBeSent" {
                    let id = event.params::<serde_json::Value>()?["requestId"].as_str()?.to_owned();
                    self.image_requests.insert(request.url.clone(), id);
                }
                if self.main_session.as_ref().is_some_and(|main| main.id != session.id) {
                    let id = request.id.clone();
                    self.requests.holders.insert(id, session.clone());
                }
            }
            _ => {}
        }
        Some(())
    }

    fn answer_dialog(&mut self, session: &Session, PageEvent { r#type, message, default_prompt, .. }: PageEvent) {
        if message == WAKING_MESSAGE {
            return session.send(HandleJavaScriptDialogParams::new(false));
        }
        let answer = self.dialogs.answers.pop_front();
        let dialog = format!("{type} \"{}\"", cut(&self.policy.site.secrets.redact(&message), MAX_DIALOG_LENGTH));
        match answer {
            Some(_) => self.dialogs.accepted.push(dialog),
            None => drop(self.notes.insert(Note::new(NoteKind::Dialog, dialog))),
        }
        // Dismissing "Leave this page?" would cancel the journey's own navigation.
        let accept = answer.is_some() || r#type == "beforeunload";
        session.send(HandleJavaScriptDialogParams {
            accept,
            prompt_text: answer.map(|text| text.unwrap_or(default_prompt)),
        });
    }

    /// For its start and its progress. Returns whether it must be stopped.
    pub fn note_download(&mut self, news: Download) -> bool {
        match self.downloads.iter_mut().find(|known| known.guid == news.guid) {
            Some(known) => {
                known.note_progress(&news);
                return known.is_too_large;
            }
            None if self.policy.is_a_journey() => self.downloads.push(news),
            None => drop(self.notes.insert(Note::download())),
        }
        false
    }

    fn note_socket(&mut self, event: &RawEvent) -> Option<()> {
        // The end of one may belong to the guard's self-test, or to the tab's last page.
        self.has_sockets |= event.method != "Network.webSocketClosed";
        self.wrote |= event.method == "Network.webSocketFrameSent";
        self.unfinished.streams.note(event, None, &self.policy.site);
        let url = Url::parse(&event.params::<PageEvent>()?.url).ok()?;
        if !self.policy.site.allows_host(&url) {
            self.notes.insert(Note::new(NoteKind::RefusedHost, url.host_str()?));
        } else if is_for_the_site(&self.policy.site, &url) && !is_reload_socket(&url, "") {
            let replay = self.policy.traffic.replay()?.clone();
            replaying::note_lack(self, &replay, "WebSocket", &url);
        }
        Some(())
    }

    fn note_page(&mut self, method: &str, event: PageEvent) {
        let is_main = event.frame_id == self.main_frame;
        match method {
            "Page.frameAttached" => self.frame_parents.push((event.frame_id, event.parent_frame_id)),
            "Page.frameDetached" if event.reason == "remove" => {
                self.frames.retain(|frame| frame.id != event.frame_id);
                self.frame_parents.retain(|(child, _)| *child != event.frame_id);
                self.requests.abandon(|request| request.frame == event.frame_id);
            }
            "Page.frameNavigated" => {
                let FrameInfo { id, loader_id, url, url_fragment, unreachable_url, security_origin } = event.frame;
                let is_main = id == self.main_frame;
                self.requests.abandon(|request| (is_main || request.frame == id) && request.loader != loader_id);
                self.origins.insert(security_origin);
                if is_main {
                    self.frames.retain(|frame| frame.id == id);
                    self.frame_parents.clear();
                    self.image_requests.clear();
                    self.unfinished = UnfinishedWork::default();
                    self.url = unreachable_url.unwrap_or(url + &url_fragment);
                    self.document += 1;
                    self.progress = Progress::Parsing;
                    self.leaving_since = None;
                }
            }
            "Page.navigatedWithinDocument" if is_main => (self.url, self.leaving_since) = (event.url, None),
            "Page.frameRequestedNavigation" if is_main && event.disposition == "currentTab" => {
                self.leaving_since = Some(Instant::now());
            }
            "Page.domContentEventFired" => self.progress = self.progress.max(Progress::Parsed),
            "Page.loadEventFired" => self.progress = Progress::Loaded,
            "Page.frameStoppedLoading" if is_main => self.progress = Progress::Loaded,
            _ => {}
        }
    }
}

/// While a popup waits for its guard, Chrome pauses the page that opened it, and never resumes a frame that was on its
/// way to another site just then. The end of any later pause does, and a dialog is one.
fn wake_frames(page: &Session) {
    page.send(EvaluateParams::new(helper_call("settling.alert", [WAKING_MESSAGE])));
}

fn log(messages: &mut Vec<Message>, text: String) {
    if messages.len() < MAX_MESSAGES {
        messages.push(Message { at: Instant::now(), text });
    }
}
