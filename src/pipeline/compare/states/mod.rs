//! Compares a page in the states that a visitor reaches without changing anything.
//!
//! Nothing is explored where the live documents are the same. Otherwise the page is read in the other [`windows`] that
//! its style sheets point to. In each of those, the [`wishes`] are the controls to open and the kinds of control to hover
//! and focus. A wish has a key, which is the same on all pages that can only give the same answer. The first page with
//! a key finds the answer, and the others take it ([`turns`]).
//!
//! Every state that differs is read in a fresh load, and is confirmed as any reading is ([`reading`]).

mod reading;
pub mod state;
mod turns;
mod windows;
mod wishes;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;

pub use self::reading::MOST_INNER_CONTROLS;
use self::reading::{Findings, StateReader};
use self::state::State;
use self::turns::{Turn, Turns};
use self::windows::other_windows;
pub use self::windows::windows_that_scripts_ask_about;
use self::wishes::{View, Wish, WishKind};
use super::comparer::Comparer;
use super::job::Job;
use super::ladder::{digests_of, may_differ_in_other_states};
use crate::capture::live::LiveDocument;
use crate::capture::model::{Capture, Note, NoteKind};
use crate::diff::Subject;
use crate::diff::repeats::Told;
use crate::sources::states::Exploration;
use crate::sources::window::{Medium, Viewport, Window};
use crate::support::error::Result;
use crate::support::wording::count;
use crate::verdict::unjudged::UnjudgedResult;

/// For one page, of those that no earlier page has tried.
const MOST_WIDTHS: usize = 4;
pub const MOST_OPENED: usize = 40;
const MOST_KINDS: usize = 60;

const PAGE_THAT_WROTE: &str =
    "the other windows and the controls of a page that writes as it loads, which is not done twice";

/// `Err` if the page that was to find it gave up.
type Answer = Shared<oneshot::Receiver<Rc<Findings>>>;
type Claim = (Wish, oneshot::Sender<Rc<Findings>>);

#[derive(Default)]
pub struct Explorer {
    window_turns: Turns,
    control_turns: Turns,
    /// A digest of each window with each cause that it has been read for.
    causes_read: RefCell<HashSet<u64>>,
    /// The first windows of the pages that were explored for their data alone.
    data_explored_in: RefCell<Vec<Window>>,
    /// By the key of a wish.
    answers: RefCell<HashMap<u64, Answer>>,
    harmless: RefCell<HashSet<u64>>,
}

/// A page's place in the order in which pages claim states.
pub struct Ticket<'a> {
    for_windows: Turn<'a>,
    for_controls: Turn<'a>,
}

impl Explorer {
    /// To be taken as a page begins, and dropped if it is not explored.
    pub fn ticket(&self) -> Ticket<'_> {
        Ticket { for_windows: self.window_turns.take(), for_controls: self.control_turns.take() }
    }

    /// Adds to `result` what the page's other states show and its first, which `captures` are of, does not.
    pub async fn explore(
        &self,
        comparer: &Comparer<'_>,
        job: &Job,
        captures: [Arc<Capture>; 2],
        result: &mut UnjudgedResult,
        Ticket { for_windows, for_controls }: Ticket<'_>,
    ) -> Result<()> {
        let Some((at_rest, digests)) = View::of(State::at_rest(job.variant.window), &captures)
            .zip(digests_of([&captures[0], &captures[1]]))
            .filter(|_| is_worth_exploring(result))
        else {
            return Ok(());
        };
        let has_other_data = digests[0].data != digests[1].data;
        let may_differ = may_differ_in_other_states(digests)
            || (has_other_data && self.claim_data(job.variant.window, &for_windows).await);
        if !may_differ {
            return Ok(());
        }
        if captures.iter().any(|capture| capture.wrote) {
            result.notes.push(Note::new(NoteKind::NotCompared, PAGE_THAT_WROTE));
            result.exploration = Exploration::Nothing;
            return Ok(());
        }
        drop(captures);
        let reader = StateReader { comparer, page: job, at_rest: digests, harmless: &self.harmless };
        let mut told = Told::default();
        told.add(&result.differences);

        let mut windows = Vec::new();
        if result.exploration == Exploration::AllWindows {
            windows.push(Window::PHONE);
            windows.extend(self.claim_windows(&at_rest.live, &for_windows, result).await);
        }
        drop(for_windows);
        let mut views = vec![at_rest];
        for window in windows {
            let state = State::in_window(window);
            let (findings, captures) = reader.compare(&state, &told).await?;
            findings.add_to(result, &mut told, true);
            views.extend(captures.and_then(|captures| View::of(state, &captures)));
        }

        let wishes = wishes::of(&views, &mut result.notes);
        if !wishes.is_empty() {
            for_controls.wait().await;
        }
        let (claims, answers) = self.claim_wishes(wishes, result);
        drop(for_controls);
        let claimed: HashSet<u64> = claims.iter().map(|(wish, _)| wish.key).collect();
        answer(&reader, &views, claims, &told).await?;
        for (key, answer) in answers {
            answer.await.iter().for_each(|findings| findings.add_to(result, &mut told, claimed.contains(&key)));
        }
        result.notes.sort();
        result.notes.dedup();
        Ok(())
    }

    /// Much data differs in each answer and shows nowhere, so one page that differs in nothing else stands for all.
    pub fn has_explored_data(&self, window: Window) -> bool {
        self.data_explored_in.borrow().contains(&window)
    }

    async fn claim_data(&self, window: Window, turn: &Turn<'_>) -> bool {
        if !self.has_explored_data(window) {
            turn.wait().await;
        }
        let is_first = !self.has_explored_data(window);
        self.data_explored_in.borrow_mut().extend(is_first.then_some(window));
        is_first
    }

    /// The windows, beyond a phone, in which the page has a cause to differ that no earlier page had there.
    async fn claim_windows(
        &self,
        live: &[Arc<LiveDocument>; 2],
        turn: &Turn<'_>,
        result: &mut UnjudgedResult,
    ) -> Vec<Window> {
        let wanted = other_windows([&live[0], &live[1]]);
        if !wanted.is_empty() {
            turn.wait().await;
        }
        let mut causes_read = self.causes_read.borrow_mut();
        let (mut windows, mut left_out) = (Vec::new(), BTreeSet::new());
        let is_a_width = |it: &Window| it.medium == Medium::Screen && it.viewport.width != Viewport::DESKTOP.width;
        for (window, causes) in wanted {
            if causes.iter().all(|cause| causes_read.contains(cause)) {
                continue;
            }
            if is_a_width(&window) && windows.iter().filter(|window| is_a_width(window)).count() == MOST_WIDTHS {
                left_out.insert(format!("{}px", window.viewport.width));
            } else {
                causes_read.extend(causes);
                windows.push(window);
            }
        }
        result.notes.extend(limit_note(result, &count(MOST_WIDTHS, "further width"), left_out));
        windows
    }

    /// Gives the wishes that this page is to answer, and the answers to all of its wishes that are within the bounds.
    fn claim_wishes(&self, wishes: Vec<Wish>, result: &mut UnjudgedResult) -> (Vec<Claim>, Vec<(u64, Answer)>) {
        let mut known = self.answers.borrow_mut();
        let (mut claims, mut answers): (Vec<Claim>, _) = (Vec::new(), Vec::new());
        for (kind, most, noun) in
            [(WishKind::Open, MOST_OPENED, "opened control"), (WishKind::Looks, MOST_KINDS, "hovered control")]
        {
            let (claimed_before, mut left_out) = (claims.len(), BTreeSet::new());
            for wish in wishes.iter().filter(|wish| wish.kind == kind) {
                if !known.contains_key(&wish.key) && claims.len() - claimed_before < most {
                    let (sender, receiver) = oneshot::channel();
                    known.insert(wish.key, receiver.shared());
                    claims.push((wish.clone(), sender));
                }
                match known.get(&wish.key) {
                    Some(answer) => answers.push((wish.key, answer.clone())),
                    None => drop(left_out.insert(wish.controls[0].headline())),
                }
            }
            result.notes.extend(limit_note(result, &count(most, noun), left_out));
        }
        (claims, answers)
    }
}

/// Another sort of page, or none at all, has no states to pair.
fn is_worth_exploring(result: &UnjudgedResult) -> bool {
    let is_another_page = result.differences.iter().any(|it| matches!(it.subject, Subject::Status | Subject::Section));
    result.is_complete() && result.interstitial.is_none() && !is_another_page
}

fn limit_note(result: &UnjudgedResult, bound: &str, left_out: BTreeSet<String>) -> Option<Note> {
    let note = Note::naming(&format!("{} has more than {bound}, which leaves out", result.outcome.id), left_out)?;
    Some(Note { kind: NoteKind::Limit, ..note })
}

async fn answer(reader: &StateReader<'_>, views: &[View], mut claims: Vec<Claim>, told: &Told) -> Result<()> {
    for (index, view) in views.iter().enumerate() {
        for kind in [WishKind::Open, WishKind::Looks] {
            let (wishes, senders): (Vec<Wish>, Vec<_>) =
                claims.extract_if(.., |(wish, _)| wish.view == index && wish.kind == kind).unzip();
            let controls = Vec::from_iter(wishes.into_iter().map(|wish| wish.controls));
            let findings = match kind {
                _ if controls.is_empty() => continue,
                WishKind::Open => reader.open(view, controls, told).await?,
                WishKind::Looks => reader.hover_and_focus(view, controls, told).await?,
            };
            for (sender, findings) in senders.into_iter().zip(findings) {
                // The explorer keeps every receiver.
                let _ = sender.send(Rc::new(findings));
            }
        }
    }
    Ok(())
}
