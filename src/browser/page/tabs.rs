//! The tabs that a journey's pages open, and their dialogs.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::BringToFrontParams;

use super::Page;
use super::settle::LOAD_TIMEOUT;
use crate::browser::error::BrowserResult;
use crate::browser::events::activity::{Activity, SharedActivity};
use crate::browser::events::requests::{Request, RequestState};

const OPENING_TIMEOUT: Duration = Duration::from_secs(5);

impl Page<'_> {
    /// The first, and then those that were opened.
    pub(super) fn tabs(&self) -> Vec<Arc<SharedActivity>> {
        let popups = self.tab.first.read(|first| first.popups.clone());
        [vec![self.tab.first.clone()], popups].concat()
    }

    pub(super) fn is_in_a_popup(&self) -> bool {
        !Arc::ptr_eq(&self.tab.activity, &self.tab.first)
    }

    /// They count from 1.
    pub async fn move_to_tab(&mut self, number: usize) -> BrowserResult {
        let nth = || self.tabs().get(number - 1).filter(|tab| tab.read(|it| it.guarded.is_some())).cloned();
        let tab = self.tab.poll(OPENING_TIMEOUT, nth).await?;
        let tab =
            tab.ok_or_else(|| format!("waited {OPENING_TIMEOUT:?}, but the last tab is number {}", self.tabs().len()))?;
        if !self.enter(tab) {
            return Err(format!("tab {number} has closed").into());
        }
        self.tab.session.call(BringToFrontParams::default()).await?;
        self.apply_window().await?;
        // A popup is blank until its page comes, and for good if a script writes into it.
        self.tab.wait_for(OPENING_TIMEOUT, |activity| (!is_about_to_load(activity)).then_some(())).await?;
        self.settle().await
    }

    fn enter(&mut self, tab: Arc<SharedActivity>) -> bool {
        let session = tab.read(|it| it.main_session.clone()).filter(|session| !session.gone.is_cancelled());
        let Some(session) = session else { return false };
        tab.read(|activity| activity.was_entered = true);
        (self.tab.session, self.tab.activity) = (session, tab);
        true
    }

    /// Goes back to the first tab if this one has closed, and returns whether it did.
    pub fn leave_closed_tab(&mut self) -> bool {
        self.is_in_a_popup() && self.tab.session.gone.is_cancelled() && self.enter(self.tab.first.clone())
    }

    /// For each tab that was opened, the request for its first page and the redirects that followed.
    pub async fn first_requests_of_popups(&self) -> BrowserResult<Vec<Vec<Request>>> {
        let is_answered = |activity: &mut Activity| {
            let is_waiting = |it: &Request| it.is_navigation && it.response.is_none() && it.state == RequestState::Open;
            let has_closed = activity.main_session.as_ref().is_some_and(|session| session.gone.is_cancelled());
            has_closed || !(is_about_to_load(activity) || activity.requests.all.iter().any(is_waiting))
        };
        self.tab.poll(LOAD_TIMEOUT, || self.tabs()[1..].iter().all(|tab| tab.read(is_answered)).then_some(())).await?;
        let first_requests = |activity: &mut Activity| {
            let navigations = activity.requests.all.iter().filter(|request| request.is_navigation);
            let first = navigations.clone().next().map(|request| &request.id);
            navigations.filter(|request| Some(&request.id) == first).cloned().collect()
        };
        Ok(self.tabs()[1..].iter().map(|tab| tab.read(first_requests)).collect())
    }

    pub fn accept_next_dialog(&self, text: Option<String>) {
        self.tab.activity.read(|activity| activity.dialogs.answers.push_back(text));
    }

    /// Fails if a dialog that was to be accepted has not opened.
    pub fn check_dialogs_came(&self) -> BrowserResult {
        match self.tab.activity.read(|activity| activity.dialogs.answers.drain(..).count()) {
            0 => Ok(()),
            _ => Err("it opened no dialog for the `dialog accept` before it".to_owned().into()),
        }
    }

    pub fn accepted_dialogs(&self) -> Vec<String> {
        self.tabs().iter().flat_map(|tab| tab.read(|activity| activity.dialogs.accepted.clone())).collect()
    }
}

/// Chrome tells of a new tab before it tells of its first request.
fn is_about_to_load(activity: &mut Activity) -> bool {
    activity.requests.all.is_empty() && activity.opened_at.is_some_and(|at| at.elapsed() < Duration::from_secs(2))
}
