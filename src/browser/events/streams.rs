//! The WebSockets and event streams of a document, which have no end to wait for. They are at rest once they are silent.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use url::Url;

use super::requests::Headers;
use crate::browser::guard::blocked_writes::is_for_the_site;
use crate::browser::protocol::connection::RawEvent;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::safety::is_reload_socket;

/// A server has this long for its first message, and for each one after the page has asked for something.
const SILENCE_WHILE_OWED: Duration = Duration::from_secs(2);
const SILENCE: Duration = Duration::from_secs(1);

pub struct Stream {
    url: Url,
    /// When it was opened, or the page last sent on it.
    pub began: Instant,
    pub last_heard: Option<Instant>,
    was_asked: bool,
    pub is_awaited: bool,
}

/// By Chrome's id.
#[derive(Default)]
pub struct Streams(HashMap<String, Stream>);

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct StreamEvent {
    request_id: String,
    url: String,
    request: Handshake,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Handshake {
    headers: Headers,
}

impl Stream {
    pub fn address(&self) -> &str {
        without_query(self.url.as_str())
    }

    pub fn falls_silent_at(&self) -> Instant {
        match self.last_heard {
            Some(heard) if !self.was_asked => heard + SILENCE,
            heard => heard.unwrap_or(self.began) + SILENCE_WHILE_OWED,
        }
    }
}

impl Streams {
    /// For an event about a socket, or about the event stream at `url`.
    pub fn note(&mut self, event: &RawEvent, url: Option<&str>, site: &Site) -> Option<()> {
        let name = event.method.strip_prefix("Network.")?;
        let event: StreamEvent = event.params()?;
        let id = event.request_id;
        match name {
            "webSocketCreated" => self.open(id, &event.url, site)?,
            "responseReceived" => self.open(id, url?, site)?,
            "webSocketWillSendHandshakeRequest" => {
                let protocol = event.request.headers.get("Sec-WebSocket-Protocol")?;
                if is_reload_socket(&self.0.get(&id)?.url, protocol) {
                    self.0.remove(&id);
                }
            }
            "webSocketFrameReceived" | "dataReceived" => self.0.get_mut(&id)?.last_heard = Some(Instant::now()),
            "webSocketFrameSent" => {
                let stream = self.0.get_mut(&id)?;
                (stream.began, stream.last_heard) = (Instant::now(), None);
                (stream.was_asked, stream.is_awaited) = (true, true);
            }
            "webSocketClosed" | "loadingFinished" | "loadingFailed" => drop(self.0.remove(&id)),
            _ => {}
        }
        Some(())
    }

    /// Another company's stream is waited for only once the page has been let to send on it.
    fn open(&mut self, id: String, url: &str, site: &Site) -> Option<()> {
        let url = Url::parse(url).ok().filter(|url| !is_reload_socket(url, ""))?;
        let is_awaited = is_for_the_site(site, &url);
        self.0.insert(id, Stream { url, began: Instant::now(), last_heard: None, was_asked: false, is_awaited });
        Some(())
    }

    pub fn awaited(&mut self) -> impl Iterator<Item = &mut Stream> {
        self.0.values_mut().filter(|stream| stream.is_awaited)
    }
}
