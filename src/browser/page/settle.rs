//! Waits, by evidence and within a bound, until a page has come to rest.
//!
//! Rest means that no request is open, no stream brings messages, no worker is at work and `settle.js` finds nothing left to do. The checks
//! alternate, because a response sets timers and a timer sends requests.

use std::collections::HashMap;
use std::time::Duration;

use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::Page;
use crate::browser::data::{Node, Note, NoteKind};
use crate::browser::error::{BrowserError, BrowserResult, unless_gone};
use crate::browser::events::activity::{Activity, Progress};
use crate::browser::events::requests::{Request, RequestState};

pub const LOAD_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// For a URL that has outlasted [`REQUEST_TIMEOUT`] on several pages.
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(1);
const SETTLE_TIMEOUT: Duration = Duration::from_secs(20);
/// For a document that has failed to settle before.
const RESTLESS_TIMEOUT: Duration = Duration::from_millis(200);
/// A link to `mailto:` or a download asks to leave and never does.
const LEAVING_TIMEOUT: Duration = Duration::from_millis(500);
const WORKER_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_WORKER_ANSWERS_WITHIN: Duration = Duration::from_millis(50);
/// A page that fails to settle polls an address if it asked for it this often in the second half of the wait.
const POLLS: usize = 5;
/// How often polling gets another turn after the network was busy.
const ROUNDS: u32 = 4;

/// How far a page's timers are wound forward, in milliseconds. Notices that dismiss themselves outlast the first two.
pub const HORIZON_AFTER_LOAD: u32 = 2500;
pub const HORIZON_AFTER_ACTION: u32 = 1000;
pub const HORIZON_AT_END: u32 = 10_000;

/// What `settle.js` cannot see for itself.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OutsideThePage {
    load_is_held_back: bool,
    workers_started: usize,
    workers_were_busy: bool,
}

/// How far the page is known to be at rest.
pub(super) struct Rest {
    is_settled: bool,
    /// The page has been scrolled through since anything else happened.
    pub is_revealed: bool,
    /// The whole accessibility tree, while nothing has happened since it was read.
    pub known_tree: Option<Vec<Node>>,
    /// Counts the turns that the page's polling timers have been given.
    round: u32,
    /// A document that has failed to settle.
    restless_document: Option<u32>,
}

impl Rest {
    pub fn new() -> Rest {
        Rest { is_settled: true, is_revealed: false, known_tree: None, round: 0, restless_document: None }
    }
}

impl Page<'_> {
    /// For when something has happened to the page that it may react to.
    pub fn unsettle(&mut self) {
        self.rest.is_settled = false;
        self.rest.is_revealed = false;
        self.rest.known_tree = None;
    }

    /// Scrolling and resizing reach the page's scripts with the next frame.
    pub async fn next_frame(&self) -> BrowserResult {
        unless_gone(self.call::<IgnoredAny>("clock.frame", ()).await).map(drop)
    }

    pub async fn settle(&mut self) -> BrowserResult {
        self.unsettle();
        let last_round = self.rest.round + ROUNDS;
        self.rest.round += 1;
        let mut deadline = None;
        let mut worker_timeout = WORKER_TIMEOUT;
        loop {
            self.wait_for_document().await?;
            let is_restless = self.rest.restless_document == Some(self.tab.document());
            let deadline =
                *deadline.get_or_insert(Instant::now() + if is_restless { RESTLESS_TIMEOUT } else { SETTLE_TIMEOUT });
            let timeout = deadline.saturating_duration_since(Instant::now());
            let is_idle = self.tab.wait_for(timeout, |activity| self.is_idle(activity).then_some(())).await?.is_some();
            if is_restless && !is_idle {
                self.wait_for_requests_made_by(deadline).await?;
            }
            let traffic_before = self.tab.activity.read(traffic);
            let workers_were_busy = self.wait_for_workers(&mut worker_timeout).await;
            let outside = self.tab.activity.read(|activity| OutsideThePage {
                load_is_held_back: activity.unfinished.load_is_held_back,
                workers_started: activity.unfinished.workers_started,
                workers_were_busy,
            });
            let states: Vec<String> = self.call_in_frames("settling.settle", (self.rest.round, outside)).await?;
            if self.tab.activity.read(|activity| traffic(activity) != traffic_before || !self.is_idle(activity)) {
                self.rest.round = last_round.min(self.rest.round + 1);
            } else if states.iter().all(|state| state == "quiet") && !self.wait_for_workers(&mut worker_timeout).await {
                break;
            } else if states.iter().all(|state| state != "busy") {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            if !is_idle || Instant::now() > deadline {
                self.give_up();
                break;
            }
        }
        self.rest.is_settled = true;
        Ok(())
    }

    async fn wait_for_document(&self) -> BrowserResult {
        let is_parsed = |activity: &mut Activity| (!is_loading_document(activity)).then_some(());
        let waited = self.tab.wait_for(LOAD_TIMEOUT, is_parsed).await?;
        waited.ok_or_else(|| BrowserError::Broken(format!("the page did not finish loading in {LOAD_TIMEOUT:?}")))
    }

    /// Even on a page that never rests, the answer to what a step asked for is worth waiting for.
    async fn wait_for_requests_made_by(&self, time: Instant) -> BrowserResult {
        let have_ended = |activity: &mut Activity| {
            self.is_idle(activity) || awaited_requests(activity).all(|request| request.started > time)
        };
        self.tab.wait_for(REQUEST_TIMEOUT, |activity| have_ended(activity).then_some(())).await.map(drop)
    }

    /// A worker evaluates an expression only between its own tasks, so the answer shows that it has done its work.
    /// Returns whether any kept us waiting, and takes the wait from `timeout`.
    async fn wait_for_workers(&self, timeout: &mut Duration) -> bool {
        let workers = self.tab.activity.read(|activity| {
            activity.unfinished.workers.retain(|worker| !worker.gone.is_cancelled());
            activity.unfinished.workers.clone()
        });
        if workers.is_empty() {
            return false;
        }
        let asked_at = Instant::now();
        let answers = workers.iter().map(|worker| worker.call_as::<IgnoredAny, _>(EvaluateParams::new("0")));
        if tokio::time::timeout(*timeout, futures::future::join_all(answers)).await.is_err() {
            self.tab.activity.read(|activity| activity.unfinished.workers.clear());
            self.note(NoteKind::Unsettled, "a worker did not finish its work");
        }
        let were_busy = asked_at.elapsed() > IDLE_WORKER_ANSWERS_WITHIN;
        if were_busy {
            *timeout = timeout.saturating_sub(asked_at.elapsed());
        }
        were_busy
    }

    /// Later waits leave out what the page polls. Only if that is not what kept it busy are they cut short.
    fn give_up(&mut self) {
        if !self.tab.activity.read(note_polled_addresses) {
            self.rest.restless_document = Some(self.tab.document());
        }
        self.note(NoteKind::Unsettled, "the page kept changing, and was read as it was");
    }

    /// Before a read: settles only if something has happened since the page last came to rest.
    pub async fn ensure_settled(&mut self) -> BrowserResult {
        if self.rest.is_settled { Ok(()) } else { self.settle().await }
    }

    /// `None` lets every timer run in real time, as a step that waits for something needs.
    pub async fn set_horizon(&mut self, horizon: Option<u32>) -> BrowserResult {
        self.unsettle();
        self.call_in_frames::<()>("clock.setHorizon", [horizon]).await.map(drop)
    }

    fn is_idle(&self, activity: &mut Activity) -> bool {
        let now = Instant::now();
        let mut is_busy = activity.leaving_since.is_some_and(|since| now < since + LEAVING_TIMEOUT);
        let mut unfinished_requests = self.tab.browser.unfinished_requests.lock().expect("no panic under this lock");
        for address in activity.requests.abandon_long_polls() {
            activity.notes.insert(Note::new(NoteKind::Unsettled, format!("{address} is asked for again and again")));
        }
        let mut overdue = Vec::new();
        for request in awaited_requests(activity) {
            let address = request.address();
            let timeout = timeout_for(address, &unfinished_requests);
            if request.counts_as_ended_at().is_some_and(|end| now >= end) {
                request.state = RequestState::Stuck;
            } else if now >= request.started + timeout && !request.is_navigation {
                *unfinished_requests.entry(address.to_owned()).or_default() += 1;
                request.state = RequestState::Stuck;
                overdue.push(request.clone());
            } else {
                is_busy = true;
            }
        }
        for request in overdue {
            let detail = format!("{} {} did not end", request.method, request.address());
            activity.notes.insert(Note::new(NoteKind::Unsettled, detail));
            activity.unfinished.load_is_held_back |= !matches!(&*request.kind, "Fetch" | "XHR" | "EventSource");
        }
        is_busy |= awaits_a_stream(activity, &mut unfinished_requests);
        let needed = if activity.unfinished.load_is_held_back { Progress::Parsed } else { Progress::Loaded };
        !is_busy && activity.progress >= needed
    }
}

/// `times_unfinished` is by address, for all pages.
fn timeout_for(address: &str, times_unfinished: &HashMap<String, u32>) -> Duration {
    if times_unfinished.get(address).is_some_and(|times| *times >= 3) { LONG_POLL_TIMEOUT } else { REQUEST_TIMEOUT }
}

/// One that never falls silent, or never says anything, is soon given as little time as a long poll.
fn awaits_a_stream(activity: &mut Activity, times_unfinished: &mut HashMap<String, u32>) -> bool {
    let now = Instant::now();
    for stream in activity.unfinished.streams.awaited() {
        let is_overdue = now >= stream.began + timeout_for(stream.address(), times_unfinished);
        stream.is_awaited = !is_overdue && now < stream.falls_silent_at();
        if is_overdue || (!stream.is_awaited && stream.last_heard.is_none()) {
            *times_unfinished.entry(stream.address().to_owned()).or_default() += 1;
        }
        if is_overdue && stream.last_heard.is_some() {
            activity.notes.insert(Note::new(NoteKind::Unsettled, format!("{} did not fall silent", stream.address())));
        }
    }
    activity.unfinished.streams.awaited().next().is_some()
}

fn awaited_requests(activity: &mut Activity) -> impl Iterator<Item = &mut Request> {
    let polled = &activity.unfinished.polled_addresses;
    activity.requests.open().filter(|request| request.is_navigation || !polled.contains(request.address()))
}

/// Changes when the page makes a request that is waited for, or becomes another document.
fn traffic(activity: &mut Activity) -> (Option<usize>, u32) {
    let polled = &activity.unfinished.polled_addresses;
    let latest = activity.requests.all.iter().rposition(|request| !polled.contains(request.address()));
    (latest, activity.document)
}

/// Returns whether it found any that were not known.
fn note_polled_addresses(activity: &mut Activity) -> bool {
    let mut times_asked: HashMap<&str, usize> = HashMap::new();
    for request in activity.requests.all.iter().rev().take_while(|it| it.started.elapsed() < SETTLE_TIMEOUT / 2) {
        *times_asked.entry(request.address()).or_default() += 1;
    }
    let polled = &mut activity.unfinished.polled_addresses;
    let known = polled.len();
    polled.extend(times_asked.into_iter().filter(|(_, times)| *times >= POLLS).map(|(address, _)| address.to_owned()));
    polled.len() > known
}

fn is_loading_document(activity: &mut Activity) -> bool {
    activity.progress == Progress::Parsing || activity.requests.open().any(|request| request.is_navigation)
}
