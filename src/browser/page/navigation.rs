//! Going to a page, and through the history.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use serde_json::Value;
use url::Url;

use super::Page;
use super::settle::LOAD_TIMEOUT;
use crate::browser::error::{BrowserError, BrowserResult};
use crate::browser::events::activity::Activity;
use crate::browser::events::requests::Response;

/// Two entries of one document can have the same URL, and then nothing shows the move between them.
const SAME_URL_TIMEOUT: Duration = Duration::from_millis(500);

/// What an address turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    NewDocument,
    /// Another place in the document that was open.
    SameDocument,
    /// A download or an empty response, which leaves the page as it was.
    Nothing,
}

impl Page<'_> {
    /// Returns once the page is at rest.
    pub async fn navigate(&mut self, url: &Url) -> BrowserResult<Arrival> {
        let before = self.tab.document();
        let unanswered = |cause: &str| BrowserError::Broken(format!("{url} does not answer: {cause}"));
        let started: Value = match self.tab.session.call_as(NavigateParams::new(url.as_str())).await {
            Err(BrowserError::Broken(cause)) if !self.tab.session.gone.is_cancelled() => {
                return Err(unanswered(&cause));
            }
            other => other?,
        };
        self.take_refusal()?;
        let is_new_document = started["loaderId"].is_string();
        let has_left = self.tab.activity.read(|activity| activity.left_for.is_some());
        match started["errorText"].as_str() {
            // An error status with no body, or with a challenge that we do not answer, is still an answer.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS") => {}
            Some(_) if has_left => {}
            Some("net::ERR_ABORTED") => return Ok(Arrival::Nothing),
            Some(error @ "net::ERR_INTERNET_DISCONNECTED") if self.is_offline => return Err(error.to_owned().into()),
            Some(error) => return Err(unanswered(error)),
        }
        if is_new_document {
            let shown = self.tab.wait_for(LOAD_TIMEOUT, |activity| (activity.document != before).then_some(())).await?;
            shown.ok_or_else(|| unanswered("no page appeared"))?;
        }
        self.settle().await?;
        Ok(if is_new_document { Arrival::NewDocument } else { Arrival::SameDocument })
    }

    /// The answer to the latest navigation. An error status is then the caller's to tell, and no lost file.
    pub fn claim_response(&self) -> Option<Response> {
        self.tab.activity.read(|activity| {
            let mut navigations = activity.requests.all.iter().filter(|request| request.is_navigation);
            let answered = navigations.rfind(|request| request.response.is_some())?;
            activity.lost_files.forget(answered);
            answered.response.clone()
        })
    }

    pub async fn reload(&mut self) -> BrowserResult {
        let before = (self.document(), self.url());
        self.tab.session.call(ReloadParams::default()).await?;
        self.wait_to_leave(before, LOAD_TIMEOUT).await
    }

    /// -1 is back and 1 is forward. Returns false if the history has no such entry.
    pub async fn move_in_history(&mut self, offset: i64) -> BrowserResult<bool> {
        let (document, url) = (self.document(), self.url());
        let history: Value = self.tab.session.call_as(GetNavigationHistoryParams::default()).await?;
        let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or(0) + offset).unwrap_or(usize::MAX);
        let entry = &history["entries"][index];
        let Some(id) = entry["id"].as_i64().filter(|_| entry["url"] != "about:blank") else { return Ok(false) };
        let timeout = if entry["url"] == url.as_str() { SAME_URL_TIMEOUT } else { LOAD_TIMEOUT };
        self.tab.session.call(NavigateToHistoryEntryParams::new(id)).await?;
        self.wait_to_leave((document, url), timeout).await.map(|()| true)
    }

    async fn wait_to_leave(&mut self, (document, url): (u32, String), timeout: Duration) -> BrowserResult {
        let has_left = |activity: &mut Activity| {
            activity.document != document || activity.url != url || activity.refusal.is_some()
        };
        self.tab.wait_for(timeout, |activity| has_left(activity).then_some(())).await?;
        self.settle().await
    }
}
