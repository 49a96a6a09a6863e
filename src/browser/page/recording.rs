//! The bodies that a page received, which Chrome keeps for us. Nothing is requested again, and the page notices nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use futures::future::join_all;
use serde::Deserialize;

use super::Page;
use crate::archive::{self, Destination, Outcome, Recording};
use crate::browser::error::{BrowserResult, unless_gone};
use crate::browser::events::activity::{Activity, SharedActivity};
use crate::browser::events::requests::{Request, RequestState, Response};
use crate::browser::guard::blocked_writes::STAND_IN;

impl Page<'_> {
    /// `None` if Chrome no longer holds it.
    pub async fn response_body(&self, request_id: &str) -> BrowserResult<Option<Vec<u8>>> {
        body_in(&self.tab.activity, request_id).await
    }

    /// Gives the addresses that were asked for, and of which Chrome has no whole answer.
    pub async fn record_requests(&self, recording: &Recording) -> Vec<String> {
        let mut not_kept = Vec::new();
        for tab in self.tabs() {
            let begun = tab.read(|activity| {
                Vec::from_iter(activity.requests.all.iter().filter_map(|it| begin(activity, it, recording)))
            });
            let complete = async |(request, exchange, outcome): (Request, _, Outcome)| {
                Some((exchange, with_body(&tab, &request, outcome).await?))
            };
            for (exchange, outcome) in join_all(begun.into_iter().map(&complete)).await.into_iter().flatten() {
                recording.end(exchange, outcome);
            }
            not_kept.extend(tab.read(|activity| {
                let is_settled = |url: &String| {
                    recording.has(url) || activity.requests.all.iter().any(|it| it.url == *url && has_no_end(it))
                };
                Vec::from_iter(activity.requests.let_through.iter().filter(|url| !is_settled(url)).cloned())
            }));
        }
        not_kept
    }
}

/// Asking again would get no further.
fn has_no_end(request: &Request) -> bool {
    let is_unanswered =
        request.response.is_none() && request.state != RequestState::Ended && !request.loader.is_empty();
    request.is_an_event_stream() || request.has_failed_on_the_way() || is_unanswered
}

/// `None` for what is not to be recorded. An answer is without its body.
fn begin(
    activity: &Activity,
    request: &Request,
    recording: &Recording,
) -> Option<(Request, archive::Exchange, Outcome)> {
    let outcome = match (&request.response, request.error.as_deref()) {
        (Some(response), _) if response.status_text == STAND_IN => return None,
        (Some(response), _) => Outcome::Answered(head_of(response, activity, request)),
        (None, Some(error)) if error.contains("BLOCKED_BY_CLIENT") || error.contains("INTERNET_DISCONNECTED") => {
            return None;
        }
        (None, Some(error)) if error.contains("ERR_ABORTED") => Outcome::Aborted,
        (None, Some(_)) => Outcome::Failed,
        (None, None) if has_no_end(request) => Outcome::Unanswered,
        (None, None) => return None,
    };
    let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    headers.clone().for_each(|(name, value)| recording.hide_credential(&name.to_ascii_lowercase(), value));
    let asked = archive::Request::new(
        &request.method,
        &request.url,
        headers,
        &request.body,
        Destination::of_resource_type(&request.kind),
    );
    let head = if let Outcome::Answered(head) = &outcome { Some(head) } else { None };
    Some((request.clone(), recording.begin(asked, head)?, outcome))
}

fn head_of(response: &Response, activity: &Activity, request: &Request) -> archive::Response {
    // Chrome joins a repeated header with line ends.
    let lines =
        response.headers.iter().flat_map(|(name, values)| values.split('\n').map(|it| (name.clone(), it.to_owned())));
    let mut head = archive::Response {
        status: response.status,
        reason: response.status_text.clone(),
        headers: lines.collect(),
        ..Default::default()
    };
    head.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("set-cookie"));
    let is_last_hop =
        activity.requests.all.iter().rfind(|hop| hop.id == request.id).is_some_and(|last| std::ptr::eq(last, request));
    let cookies = if is_last_hop { activity.requests.cookies_set_for(request) } else { Vec::new() };
    head.headers.extend(cookies.into_iter().map(|cookie| ("Set-Cookie".to_owned(), cookie)));
    // The page got what the cache held.
    if matches!(head.status, 304 | 206) && request.headers.get("Range").is_none_or(|range| range == "bytes=0-") {
        (head.status, head.reason) = (200, "OK".into());
        head.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-range"));
    }
    head
}

async fn with_body(tab: &SharedActivity, request: &Request, outcome: Outcome) -> Option<Outcome> {
    let Outcome::Answered(mut response) = outcome else { return Some(outcome) };
    let is_empty = response.header("content-length") == Some("0") || response.status == 204;
    if !is_empty && !response.is_a_redirect() && !matches!(&*request.method, "HEAD" | "OPTIONS") {
        let has_ended = request.state == RequestState::Ended && request.error.is_none();
        let body = body_in(tab, &request.id).await.ok().flatten();
        let is_whole = |body: &Vec<u8>| match response
            .header("content-length")
            .filter(|_| response.header("content-encoding").is_none())
        {
            Some(length) => length == body.len().to_string() || (has_ended && !body.is_empty()),
            None => has_ended && (!body.is_empty() || request.received_bytes == 0),
        };
        response.body = if request.is_an_event_stream() { body? } else { body.filter(is_whole)? };
    }
    Some(Outcome::Answered(response))
}

async fn body_in(tab: &SharedActivity, request_id: &str) -> BrowserResult<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        body: String,
        base64_encoded: bool,
    }
    let holder = |activity: &mut Activity| {
        activity
            .requests
            .holders
            .get(request_id)
            .filter(|it| !it.gone.is_cancelled())
            .or(activity.main_session.as_ref())
            .cloned()
    };
    let Some(session) = tab.read(holder) else { return Ok(None) };
    let asked = unless_gone(session.call_as::<Body, _>(GetResponseBodyParams::new(request_id.to_owned())).await)?;
    Ok(asked.and_then(|it| if it.base64_encoded { STANDARD.decode(it.body).ok() } else { Some(it.body.into_bytes()) }))
}
