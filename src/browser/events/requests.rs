//! A tab's requests: for settling, `network requests`, `expect request` and HAR files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use tokio::time::Instant;

use crate::browser::protocol::connection::{RawEvent, Session};
use crate::support::addresses::{was_turned_away, without_query};
use crate::support::http_client::is_an_old_file;

/// Chrome never reports the end of an uncacheable body that the page does not read.
const UNREAD_BODY_TIMEOUT: Duration = Duration::from_millis(300);
const SLOW: Duration = Duration::from_secs(1);
const POLLS_BEFORE_GIVING_UP: usize = 4;

pub type Headers = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Request {
    /// Chrome's, which the hops of a redirect share.
    pub id: String,
    pub url: String,
    pub method: String,
    /// Chrome's resource type, such as `Stylesheet`.
    pub kind: String,
    pub frame: String,
    pub loader: String,
    /// It loads a document into the main frame.
    pub is_navigation: bool,
    pub headers: Headers,
    pub body: Vec<u8>,
    pub response: Option<Response>,
    pub error: Option<String>,
    pub started: Instant,
    pub last_heard: Instant,
    pub received_bytes: u64,
    pub state: RequestState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestState {
    Open,
    /// Still open, but no longer waited for.
    Stuck,
    Ended,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
    pub mime_type: String,
    pub protocol: String,
    pub timing: Timing,
}

/// In milliseconds.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Timing {
    pub send_start: f64,
    pub receive_headers_end: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkEvent {
    request_id: String,
    loader_id: String,
    frame_id: String,
    r#type: String,
    request: Sent,
    redirect_response: Option<Response>,
    response: Option<Response>,
    error_text: Option<String>,
    data_length: u64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Sent {
    url: String,
    method: String,
    headers: Headers,
    post_data_entries: Vec<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExtraInfo {
    request_id: String,
    headers: Headers,
}

#[derive(Default)]
pub struct RequestLog {
    /// In start order, one for each redirect hop.
    pub all: Vec<Request>,
    /// Where `network requests --clear` last left off.
    pub cleared: usize,
    unended: HashMap<String, usize>,
    /// `Set-Cookie` values by request id. Chrome leaves them out of a response's headers, and tells them apart.
    set_cookies: HashMap<String, Vec<String>>,
    /// While it is recorded: the address of each GET that the guard saw, which has downloads and service workers too.
    pub let_through: BTreeSet<String>,
    /// By request id, the frame or worker that has the body, if the page itself has not.
    pub holders: HashMap<String, Session>,
}

impl RequestLog {
    /// Returns the request that the event is about.
    pub fn note(&mut self, event: &RawEvent, main_frame: &str) -> Option<&Request> {
        let name = event.method.strip_prefix("Network.")?;
        if name == "responseReceivedExtraInfo" {
            let ExtraInfo { request_id, headers } = event.params()?;
            let (_, cookies) = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("set-cookie"))?;
            self.note_cookies(request_id, cookies.lines().map(str::to_owned));
        }
        if !matches!(
            name,
            "requestWillBeSent" | "responseReceived" | "dataReceived" | "loadingFinished" | "loadingFailed"
        ) {
            return None;
        }
        let mut event: NetworkEvent = event.params()?;
        if name == "requestWillBeSent" {
            if let Some(hop) = self.unended.remove(&event.request_id) {
                (self.all[hop].response, self.all[hop].state) = (event.redirect_response.take(), RequestState::Ended);
            }
            return self.begin(event, main_frame);
        }
        let request = &mut self.all[*self.unended.get(&event.request_id)?];
        request.last_heard = Instant::now();
        request.received_bytes += event.data_length;
        request.response = event.response.or(request.response.take());
        if name.starts_with("loading") {
            (request.state, request.error) = (RequestState::Ended, event.error_text);
            self.unended.remove(&event.request_id);
        }
        Some(request)
    }

    fn begin(&mut self, event: NetworkEvent, main_frame: &str) -> Option<&Request> {
        let NetworkEvent { request_id, loader_id: loader, frame_id: frame, r#type: kind, request, .. } = event;
        if !request.url.starts_with("http") {
            return None;
        }
        let parts = request.post_data_entries.iter().filter_map(|entry| STANDARD.decode(entry.get("bytes")?).ok());
        // Streams and beacons have no end to wait for, and a worker's script ends where we do not look.
        let is_unbounded = matches!(&*kind, "Ping" | "CSPViolationReport" | "Prefetch" | "Preflight")
            || (loader.is_empty() && matches!(&*kind, "Script" | "Other"));
        self.unended.insert(request_id.clone(), self.all.len());
        self.all.push(Request {
            id: request_id,
            is_navigation: kind == "Document" && frame == main_frame,
            body: parts.flatten().collect(),
            url: request.url,
            method: request.method,
            headers: request.headers,
            state: if is_unbounded { RequestState::Stuck } else { RequestState::Open },
            kind,
            frame,
            loader,
            response: None,
            error: None,
            started: Instant::now(),
            last_heard: Instant::now(),
            received_bytes: 0,
        });
        self.all.last()
    }

    /// Stops waiting for the requests of a document that has gone.
    pub fn abandon(&mut self, is_orphan: impl Fn(&Request) -> bool) {
        self.open().filter(|request| is_orphan(request)).for_each(|request| request.state = RequestState::Stuck);
    }

    /// Stops waiting for a request that only takes the place of slow ones to the same address. Gives those addresses.
    pub fn abandon_long_polls(&mut self) -> Vec<String> {
        let is_long_poll = |index: &usize| {
            let request = &self.all[*index];
            let is_forerunner = |it: &&Request| {
                let was_slow = it.last_heard - it.started >= SLOW && it.last_heard <= request.started;
                was_slow && it.address() == request.address() && it.loader == request.loader
            };
            let is_scripted = request.state == RequestState::Open && matches!(&*request.kind, "Fetch" | "XHR");
            is_scripted
                && self.all[..*index].iter().rev().take(1000).filter(is_forerunner).count() >= POLLS_BEFORE_GIVING_UP
        };
        let polls: Vec<usize> = self.unended.values().copied().filter(is_long_poll).collect();
        polls.iter().for_each(|index| self.all[*index].state = RequestState::Stuck);
        polls.iter().map(|index| self.all[*index].address().to_owned()).collect()
    }

    pub fn open(&mut self) -> impl Iterator<Item = &mut Request> {
        let first = self.unended.values().min().copied().unwrap_or(self.all.len());
        self.all[first..].iter_mut().filter(|request| request.state == RequestState::Open)
    }

    pub fn note_cookies(&mut self, request_id: String, set_cookies: impl Iterator<Item = String>) {
        self.set_cookies.entry(request_id).or_default().extend(set_cookies);
    }

    /// With those of the redirects before it.
    pub fn cookies_set_for(&self, request: &Request) -> Vec<String> {
        self.set_cookies.get(&request.id).cloned().unwrap_or_default()
    }

    pub fn since_clear(&self) -> &[Request] {
        &self.all[self.cleared..]
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

impl Request {
    /// The URL without its query.
    pub fn address(&self) -> &str {
        without_query(&self.url)
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    pub fn is_an_event_stream(&self) -> bool {
        self.response.as_ref().is_some_and(|response| response.mime_type == "text/event-stream")
    }

    /// When to stop waiting for a response that has begun and whose end may never be reported.
    pub fn counts_as_ended_at(&self) -> Option<Instant> {
        let response = self.response.as_ref()?;
        let is_stream = matches!(&*self.kind, "Media" | "EventSource") || self.is_an_event_stream();
        let is_uncacheable = response.header("cache-control").is_some_and(|value| value.contains("no-store"));
        let is_unread = self.kind == "Fetch" && is_uncacheable && self.received_bytes == 0;
        let since =
            if is_stream { self.last_heard.min(self.started + Duration::from_secs(1)) } else { self.last_heard };
        (is_stream || is_unread).then(|| since + UNREAD_BODY_TIMEOUT)
    }

    /// Whether the server might answer differently next time: it did not call the content an old file.
    pub fn may_vary(&self) -> bool {
        if self.has_failed() {
            return true;
        }
        let Some(response) = self.response.as_ref().filter(|it| !(300..400).contains(&it.status)) else { return false };
        !is_an_old_file(response.header("last-modified")) && (response.status < 400 || self.is_navigation)
    }

    pub fn has_failed_on_the_way(&self) -> bool {
        self.error.as_ref().is_some_and(|it| !it.contains("ERR_ABORTED") && !it.contains("ERR_BLOCKED_BY_CLIENT"))
    }

    pub fn has_failed(&self) -> bool {
        let is_refusal = |status| status >= 500 || was_turned_away(status, &self.url, &self.url);
        self.has_failed_on_the_way() || self.status().is_some_and(is_refusal)
    }

    pub fn line(&self) -> String {
        let outcome = self.status().map(|status| status.to_string()).or_else(|| self.error.clone());
        format!("{} {} ({}) {}", self.method, self.url, self.kind, outcome.unwrap_or_default()).trim_end().to_owned()
    }
}
