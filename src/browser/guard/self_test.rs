//! Proves that this browser obeys the guard, before any page of a site is opened.
//!
//! The guard rests on experimental parts of Chrome's protocol, and Chrome ignores a parameter that it does not know.
//! So a blank page tries a POST and a WebSocket. Both aim at a port that Chrome never connects to, and the error tells
//! who stopped them: the guard, or else Chrome's own check of the port (`ERR_UNSAFE_PORT`).

use std::time::Duration;

use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::side_channels::UNREACHABLE;
use crate::browser::error::{BrowserError, BrowserResult};
use crate::browser::protocol::connection::{RawEvent, Session};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Why one of the two attempts failed, as a `net::ERR_` code in some text.
pub enum Attempt {
    Post(String),
    WebSocket(String),
}

impl Attempt {
    pub fn from_event(event: &RawEvent) -> Option<Attempt> {
        #[derive(Deserialize)]
        struct Failed {
            #[serde(rename = "errorText", alias = "errorMessage")]
            error: String,
        }
        match event.method {
            "Network.loadingFailed" => Some(Attempt::Post(event.params::<Failed>()?.error)),
            "Network.webSocketFrameError" => Some(Attempt::WebSocket(event.params::<Failed>()?.error)),
            _ => None,
        }
    }

    fn check_was_blocked(&self) -> BrowserResult {
        match self {
            Attempt::Post(error) if error.contains("ERR_BLOCKED_BY_CLIENT") => Ok(()),
            Attempt::WebSocket(error) if error.contains("ERR_INTERNET_DISCONNECTED") => Ok(()),
            Attempt::Post(error) => Err(BrowserError::Refused(format!("a POST got past the guard: {error}"))),
            Attempt::WebSocket(error) => Err(BrowserError::Refused(format!("a WebSocket got past the guard: {error}"))),
        }
    }
}

pub(super) fn post_url() -> String {
    format!("https://{UNREACHABLE}/self-test")
}

/// `attempts` gets what the network events of the blank `page` say.
pub async fn run(page: &Session, mut attempts: mpsc::UnboundedReceiver<Attempt>) -> BrowserResult {
    page.send(EvaluateParams::new(format!(
        "new WebSocket('wss://{UNREACHABLE}/'); void fetch('{}', {{method: 'POST', mode: 'no-cors'}}).catch(() => {{}})",
        post_url()
    )));
    let sending: serde_json::Value = page.call_as(EvaluateParams::new("String(WebSocket.prototype.send)")).await?;
    if sending["result"]["value"].as_str().is_none_or(|code| code.contains("[native code]")) {
        return Err(BrowserError::Refused("a WebSocket message would get past the guard".into()));
    }
    let (mut has_post, mut has_socket) = (false, false);
    while !(has_post && has_socket) {
        let attempt = match tokio::time::timeout(TIMEOUT, page.gone.run_until_cancelled(attempts.recv())).await {
            Ok(Some(Some(attempt))) => attempt,
            Ok(_) => return Err(page.loss()),
            Err(_) => return Err(BrowserError::Refused("it did not say what became of a blocked request".into())),
        };
        attempt.check_was_blocked()?;
        match attempt {
            Attempt::Post(_) => has_post = true,
            Attempt::WebSocket(_) => has_socket = true,
        }
    }
    Ok(())
}
