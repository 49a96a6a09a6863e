//! `open`, `back`, `forward` and `reload`.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use serde_json::Value;
use tokio::time::Instant;
use url::{Position, Url};

use super::fault::{Fault, Outcome};
use super::settle::LOAD_PATIENCE;
use super::visit::Visit;
use crate::capture::http::retry_delay;
use crate::capture::model::Content;
use crate::sources::journey::HistoryMove;

const RATE_LIMIT_RETRIES: u32 = 4;

impl Visit<'_> {
    /// Returns the status, unless the page only moved within its document.
    pub(super) async fn open(&mut self, address: &str) -> Outcome<Option<Content>> {
        let url = self.settings.site.base.join(address).map_err(|error| format!("{address} is not a URL: {error}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(format!("only http and https pages can be opened, and {address} is neither").into());
        }
        let url = self.settings.site.with_query(url, &mut Default::default());
        let mut attempt = 0;
        loop {
            let pause = self.tab.browser.pauses.lock().expect("no panic under this lock").get(&url.origin()).copied();
            if let Some(until) = pause {
                tokio::time::sleep_until(until).await;
            }
            let is_new_document = self.navigate(&url).await?;
            let response = self.tab.watch.read(|activity| {
                let mut answered = activity.requests.all.iter().filter(|request| request.is_navigation);
                let page = answered.rfind(|request| request.response.is_some())?;
                activity.lost_files.forget(page);
                page.response.clone()
            });
            match response.filter(|_| is_new_document) {
                Some(response) if response.status == 429 && attempt < RATE_LIMIT_RETRIES => {
                    let until = Instant::now() + retry_delay(response.header("retry-after"), attempt);
                    self.tab.browser.pauses.lock().expect("no panic under this lock").insert(url.origin(), until);
                    attempt += 1;
                }
                // A cached page that the server confirmed is the same page.
                response => {
                    return Ok(response.map(|it| Content::Status(if it.status == 304 { 200 } else { it.status })));
                }
            }
        }
    }

    async fn navigate(&mut self, url: &Url) -> Outcome<bool> {
        let before = self.tab.document();
        let unanswered = |cause: &str| Fault::Broken(format!("{url} does not answer: {cause}"));
        let started: Value = match self.tab.session.call_as(NavigateParams::new(url.as_str())).await {
            Err(Fault::Broken(cause)) if !self.tab.session.gone.is_cancelled() => return Err(unanswered(&cause)),
            other => other?,
        };
        self.take_refusal()?;
        let is_new_document = started["loaderId"].is_string();
        let has_left = self.tab.watch.read(|activity| activity.left_for.is_some());
        match started["errorText"].as_str() {
            // An error status with no body, or with a challenge that we do not answer, is still an answer.
            None | Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS") => {}
            Some(_) if has_left => {}
            Some("net::ERR_ABORTED") if self.is_page() => {
                self.shows_nothing = true;
                return Ok(true);
            }
            Some("net::ERR_ABORTED") => {
                return Err(format!("{url} is a download or an empty response, not a page").into());
            }
            Some(error @ "net::ERR_INTERNET_DISCONNECTED") if self.is_offline => return Err(error.to_owned().into()),
            Some(error) => return Err(unanswered(error)),
        }
        if is_new_document {
            let shown =
                self.tab.wait_for(LOAD_PATIENCE, |activity| (activity.document != before).then_some(())).await?;
            shown.ok_or_else(|| unanswered("no page appeared"))?;
        }
        self.settle().await?;
        self.same_document = self.tab.document();
        let landed = self.tab.watch.read(|activity| activity.left_for.clone().unwrap_or_else(|| activity.url.clone()));
        self.capture.landings.push(landing(url, &landed));
        Ok(is_new_document)
    }

    pub(super) async fn travel(&mut self, direction: HistoryMove) -> Outcome {
        let session = self.tab.session.clone();
        let before = (self.tab.document(), self.tab.url());
        let mut patience = LOAD_PATIENCE;
        if direction == HistoryMove::Reload {
            session.call(ReloadParams::default()).await?;
        } else {
            let history: Value = session.call_as(GetNavigationHistoryParams::default()).await?;
            let step = if direction == HistoryMove::Back { -1 } else { 1 };
            let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or(0) + step).unwrap_or(usize::MAX);
            let entry = &history["entries"][index];
            let Some(id) = entry["id"].as_i64().filter(|_| entry["url"] != "about:blank") else { return Ok(()) };
            if entry["url"] == before.1.as_str() {
                // Two entries of one document can have the same URL, and then nothing shows the move.
                patience = Duration::from_millis(500);
            }
            session.call(NavigateToHistoryEntryParams::new(id)).await?;
        }
        let has_moved = |it: &mut super::activity::Activity| (it.document, &it.url) != (before.0, &before.1);
        self.tab
            .wait_for(patience, |activity| (has_moved(activity) || activity.refusal.is_some()).then_some(()))
            .await?;
        self.settle().await?;
        self.same_document = self.tab.document();
        Ok(())
    }
}

/// What was asked for, and where that ended if it is another page.
fn landing(asked: &Url, landed: &str) -> [String; 2] {
    let page = |url: &Url, with_query: bool| {
        let route = url.fragment().filter(|it| it.starts_with(['/', '!'])).and_then(|it| it.split('?').next());
        let address = &url[..if with_query { Position::AfterQuery } else { Position::AfterPath }];
        format!("{}{}", address.trim_end_matches('/'), route.map(|route| format!("#{route}")).unwrap_or_default())
    };
    let Ok(landed) = Url::parse(landed) else { return [page(asked, true), String::new()] };
    // A login form's query says where to go back to, unless the query is all that tells pages apart.
    let with_query = page(asked, false) == page(&landed, false);
    let elsewhere = Some(page(&landed, with_query)).filter(|landed| *landed != page(asked, true));
    [page(asked, true), elsewhere.unwrap_or_default()]
}
