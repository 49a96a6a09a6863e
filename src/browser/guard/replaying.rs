//! Answers a request that the guard lets through from a capture, in place of the network.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::{FailRequestParams, FulfillRequestParams, HeaderEntry};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use url::Url;

use super::RequestPaused;
use super::blocked_writes::goes_without;
use crate::archive::{self, Destination, Outcome, Replay, Response};
use crate::browser::data::{Note, NoteKind};
use crate::browser::error::BrowserError;
use crate::browser::events::activity::Activity;
use crate::browser::protocol::connection::Session;
use crate::support::addresses::without_query;
use crate::support::safety::is_telemetry;

pub fn answer(browser: &Session, activity: &mut Activity, replay: &Replay, url: &Url, paused: RequestPaused) {
    let RequestPaused { request_id, request, resource_type, network_id, .. } = paused;
    let fail = |reason| browser.send(FailRequestParams::new(request_id.clone(), reason));
    if activity.policy.is_offline {
        return fail(ErrorReason::InternetDisconnected);
    }
    let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let (body, destination) = (request.body().unwrap_or_default(), Destination::of_resource_type(&resource_type));
    let asked = archive::Request::new(&request.method, url.as_str(), headers, &body, destination);
    match replay.answer(asked, &activity.policy.site.secrets) {
        Some(Outcome::Answered(Response { status, reason, headers, body, .. })) => {
            // Their values are not kept, so the page does not get them.
            let (cookies, headers): (Vec<_>, Vec<_>) =
                headers.into_iter().partition(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
            activity.requests.note_cookies(network_id, cookies.into_iter().map(|(_, cookie)| cookie));
            browser.send(FulfillRequestParams {
                response_headers: Some(headers.into_iter().map(|(name, value)| HeaderEntry { name, value }).collect()),
                response_phrase: Some(if reason.is_empty() { "-".into() } else { reason }),
                body: Some(STANDARD.encode(body).into()),
                ..FulfillRequestParams::new(request_id.clone(), status)
            });
        }
        Some(Outcome::Failed) => fail(ErrorReason::Failed),
        Some(Outcome::Aborted) => fail(ErrorReason::Aborted),
        Some(Outcome::Unanswered) => {}
        None => {
            let is_idle_talk =
                matches!(&*resource_type, "Ping" | "Prefetch" | "CSPViolationReport") || is_telemetry(url);
            if !is_idle_talk && url.path() != "/favicon.ico" {
                note_lack(activity, replay, &request.method, url);
            }
            fail(ErrorReason::BlockedByClient);
        }
    }
}

pub fn note_lack(activity: &mut Activity, replay: &Replay, method: &str, url: &Url) {
    if !goes_without(&activity.policy.site, url) && replay.note_lack(method, url.as_str()) {
        // It ends the step. The reading's failure is worded when it is over.
        activity.refusal.get_or_insert(BrowserError::Broken(format!("the capture lacks {url}")));
    } else {
        let detail = format!("{method} {}, which the capture lacks", without_query(url.as_str()));
        activity.notes.insert(Note::new(NoteKind::NotCompared, detail));
    }
}
