//! Waits, by evidence and within a bound, until a page has come to rest.
//!
//! Rest means that no request is open, no worker is at work and `settle.js` finds nothing left to do. The checks
//! alternate, because a response sets timers and a timer sends requests.

use std::collections::HashMap;
use std::time::Duration;

use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::activity::{Activity, Progress};
use super::fault::{Fault, Outcome};
use super::requests::{Request, RequestState};
use super::visit::Visit;
use crate::capture::model::{Note, NoteKind};

pub const LOAD_PATIENCE: Duration = Duration::from_secs(30);
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
/// For a URL that has outlasted [`REQUEST_PATIENCE`] on several pages.
const LONG_POLL_PATIENCE: Duration = Duration::from_secs(1);
const SETTLE_PATIENCE: Duration = Duration::from_secs(20);
/// For a document that has failed to settle before.
const RESTLESS_PATIENCE: Duration = Duration::from_millis(200);
/// A link to `mailto:` or a download asks to leave and never does.
const LEAVING_PATIENCE: Duration = Duration::from_millis(500);
const WORKER_PATIENCE: Duration = Duration::from_secs(10);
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

impl Visit<'_> {
    pub(super) async fn settle(&mut self) -> Outcome {
        self.unsettle();
        let last_round = self.round + ROUNDS;
        self.round += 1;
        let mut deadline = None;
        let mut worker_patience = WORKER_PATIENCE;
        loop {
            self.wait_for_document().await?;
            let is_restless = self.restless_document == Some(self.tab.document());
            let deadline =
                *deadline.get_or_insert(Instant::now() + if is_restless { RESTLESS_PATIENCE } else { SETTLE_PATIENCE });
            let patience = deadline.saturating_duration_since(Instant::now());
            let is_idle = self.tab.wait_for(patience, |activity| self.is_idle(activity).then_some(())).await?.is_some();
            if is_restless && !is_idle {
                self.wait_for_requests_made_by(deadline).await?;
            }
            let traffic_before = self.tab.watch.read(traffic);
            let workers_were_busy = self.wait_for_workers(&mut worker_patience).await;
            let outside = self.tab.watch.read(|activity| OutsideThePage {
                load_is_held_back: activity.unfinished.load_is_held_back,
                workers_started: activity.unfinished.workers_started,
                workers_were_busy,
            });
            let states: Vec<String> = self.tab.ask_frames("settling.settle", (self.round, outside)).await?;
            if self.tab.watch.read(|activity| traffic(activity) != traffic_before || !self.is_idle(activity)) {
                self.round = last_round.min(self.round + 1);
            } else if states.iter().all(|state| state == "quiet") && !self.wait_for_workers(&mut worker_patience).await
            {
                break;
            } else if states.iter().all(|state| state != "busy") {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            if !is_idle || Instant::now() > deadline {
                self.give_up();
                break;
            }
        }
        self.is_settled = true;
        Ok(())
    }

    async fn wait_for_document(&self) -> Outcome {
        let is_parsed = |activity: &mut Activity| (!is_loading_document(activity)).then_some(());
        let waited = self.tab.wait_for(LOAD_PATIENCE, is_parsed).await?;
        waited.ok_or_else(|| Fault::Broken(format!("the page did not finish loading in {LOAD_PATIENCE:?}")))
    }

    /// Even on a page that never rests, the answer to what a step asked for is worth waiting for.
    async fn wait_for_requests_made_by(&self, time: Instant) -> Outcome {
        let have_ended = |activity: &mut Activity| {
            self.is_idle(activity) || awaited_requests(activity).all(|request| request.started > time)
        };
        self.tab.wait_for(REQUEST_PATIENCE, |activity| have_ended(activity).then_some(())).await.map(drop)
    }

    /// A worker evaluates an expression only between its own tasks, so the answer shows that it has done its work.
    /// Returns whether any kept us waiting, and takes the wait from `patience`.
    async fn wait_for_workers(&self, patience: &mut Duration) -> bool {
        let workers = self.tab.watch.read(|activity| {
            activity.unfinished.workers.retain(|worker| !worker.gone.is_cancelled());
            activity.unfinished.workers.clone()
        });
        if workers.is_empty() {
            return false;
        }
        let asked_at = Instant::now();
        let answers = workers.iter().map(|worker| worker.call_as::<IgnoredAny, _>(EvaluateParams::new("0")));
        if tokio::time::timeout(*patience, futures::future::join_all(answers)).await.is_err() {
            self.tab.watch.read(|activity| activity.unfinished.workers.clear());
            self.note(NoteKind::Unsettled, "a worker did not finish its work");
        }
        let were_busy = asked_at.elapsed() > IDLE_WORKER_ANSWERS_WITHIN;
        if were_busy {
            *patience = patience.saturating_sub(asked_at.elapsed());
        }
        were_busy
    }

    /// Later waits leave out what the page polls. Only if that is not what kept it busy are they cut short.
    fn give_up(&mut self) {
        if !self.tab.watch.read(note_polled_addresses) {
            self.restless_document = Some(self.tab.document());
        }
        self.note(NoteKind::Unsettled, "the page kept changing, and was read as it was");
    }

    /// Before a read: settles only if something has happened since the page last came to rest.
    pub(super) async fn ensure_settled(&mut self) -> Outcome {
        if self.is_settled { Ok(()) } else { self.settle().await }
    }

    /// `None` lets every timer run in real time, as a step that waits for something needs.
    pub(super) async fn set_horizon(&mut self, horizon: Option<u32>) -> Outcome {
        self.unsettle();
        self.tab.ask_frames::<()>("clock.setHorizon", [horizon]).await.map(drop)
    }

    fn is_idle(&self, activity: &mut Activity) -> bool {
        let now = Instant::now();
        let mut is_busy = activity.leaving_since.is_some_and(|since| now < since + LEAVING_PATIENCE);
        let mut stuck_requests = self.tab.browser.stuck_requests.lock().expect("no panic under this lock");
        for address in activity.requests.abandon_long_polls() {
            activity.notes.insert(Note::new(NoteKind::Unsettled, format!("{address} is asked for again and again")));
        }
        let mut overdue = Vec::new();
        for request in awaited_requests(activity) {
            let address = request.address();
            let is_long_poll = stuck_requests.get(address).is_some_and(|times| *times >= 3);
            let patience = if is_long_poll { LONG_POLL_PATIENCE } else { REQUEST_PATIENCE };
            if request.counts_as_ended_at().is_some_and(|end| now >= end) {
                request.state = RequestState::Stuck;
            } else if now >= request.started + patience && !request.is_navigation {
                *stuck_requests.entry(address.to_owned()).or_default() += 1;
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
        let needed = if activity.unfinished.load_is_held_back { Progress::Parsed } else { Progress::Loaded };
        !is_busy && activity.progress >= needed
    }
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
    for request in activity.requests.all.iter().rev().take_while(|it| it.started.elapsed() < SETTLE_PATIENCE / 2) {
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
