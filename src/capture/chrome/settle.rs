//! Waits, by evidence and within a bound, until a page has come to rest.
//!
//! Rest means that no request is open and that `settle.js` finds nothing left to do. The two alternate, because a
//! response sets timers and a timer sends requests.

use std::time::Duration;

use tokio::time::Instant;

use super::activity::{Activity, Progress};
use super::fault::{Fault, Outcome};
use super::requests::RequestState;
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
/// How often polling gets another turn after the network was busy.
const ROUNDS: u32 = 4;

/// How far a page's timers are wound forward, in milliseconds. Notices that dismiss themselves outlast the first two.
pub const HORIZON_AFTER_LOAD: u32 = 2500;
pub const HORIZON_AFTER_ACTION: u32 = 1000;
pub const HORIZON_AT_END: u32 = 10_000;

impl Visit<'_> {
    pub(super) async fn settle(&mut self) -> Outcome {
        self.unsettle();
        let last_round = self.round + ROUNDS;
        self.round += 1;
        let mut deadline = None;
        loop {
            if self
                .tab
                .wait_for(LOAD_PATIENCE, |activity| (!is_loading_document(activity)).then_some(()))
                .await?
                .is_none()
            {
                return Err(Fault::Broken(format!("the page did not finish loading in {LOAD_PATIENCE:?}")));
            }
            let is_restless = self.restless_document == Some(self.tab.document());
            let deadline =
                *deadline.get_or_insert(Instant::now() + if is_restless { RESTLESS_PATIENCE } else { SETTLE_PATIENCE });
            let patience = deadline.saturating_duration_since(Instant::now());
            let is_idle = self.tab.wait_for(patience, |activity| self.is_idle(activity).then_some(())).await?;
            let traffic = |activity: &mut Activity| (activity.requests.all.len(), activity.document);
            let (before, is_stuck) = self.tab.watch.read(|activity| (traffic(activity), has_stuck_request(activity)));
            let states: Vec<String> = self.tab.ask_frames("settling.settle", (self.round, is_stuck)).await?;
            if self.tab.watch.read(|activity| traffic(activity) != before || !self.is_idle(activity)) {
                self.round = last_round.min(self.round + 1);
            } else if states.iter().all(|state| state == "quiet") {
                break;
            } else if states.iter().all(|state| state != "busy") {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            if is_idle.is_none() || Instant::now() > deadline {
                self.restless_document = Some(self.tab.document());
                self.note(NoteKind::Unsettled, "the page kept changing, and was read as it was");
                break;
            }
        }
        self.is_settled = true;
        Ok(())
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
        for request in activity.requests.open() {
            let address = request.address();
            let is_long_poll = stuck_requests.get(address).is_some_and(|times| *times >= 3);
            let patience = if is_long_poll { LONG_POLL_PATIENCE } else { REQUEST_PATIENCE };
            if request.counts_as_ended_at().is_some_and(|end| now >= end) {
                request.state = RequestState::Stuck;
            } else if now >= request.started + patience && !request.is_navigation {
                *stuck_requests.entry(address.to_owned()).or_default() += 1;
                activity
                    .notes
                    .insert(Note::new(NoteKind::Unsettled, format!("{} {address} did not end", request.method)));
                request.state = RequestState::Stuck;
            } else {
                is_busy = true;
            }
        }
        // A request that never ends can hold back the load event, too.
        let needed = if has_stuck_request(activity) { Progress::Parsed } else { Progress::Loaded };
        !is_busy && activity.progress >= needed
    }
}

fn has_stuck_request(activity: &Activity) -> bool {
    activity.notes.iter().any(|note| note.kind == NoteKind::Unsettled)
}

fn is_loading_document(activity: &mut Activity) -> bool {
    activity.progress == Progress::Parsing || activity.requests.open().any(|request| request.is_navigation)
}
