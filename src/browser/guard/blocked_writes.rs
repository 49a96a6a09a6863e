//! Decides what a write that the guard has stopped means for the run.
//!
//! In a journey, one to the site's own domain fails the step. A listed or crawled page fails only if it needs the
//! answer. To find that out, a script's request gets a stand-in, and `scripts/stand_ins.js` tells if the page uses it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::{FulfillRequestParams, HeaderEntry};
use serde::Deserialize;
use url::{Position, Url};

use crate::browser::data::{Note, NoteKind};
use crate::browser::error::BrowserError;
use crate::browser::events::activity::Activity;
use crate::sources::site::{Site, blocked_write_message, glob_for};
use crate::support::safety::{is_reload_socket, is_telemetry};

/// The status text of a stand-in, and all that its JSON says.
pub const STAND_IN: &str = "Not sent by journeys";
const SOCKET_MESSAGE: &str = "WebSocket message";

/// Who makes a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Script,
    MainFrame,
    Beacon,
    Other,
}

/// What the guard's scripts tell of.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ScriptReport {
    /// It could not be opened.
    Connection(String),
    /// It was dropped.
    Message {
        url: String,
        protocol: String,
        awaits_an_answer: bool,
    },
    UsedStandIn(String),
}

/// Returns whether the request is to get a stand-in.
pub fn note_request(activity: &mut Activity, method: &str, url: &Url, sender: Sender) -> bool {
    let site = &activity.policy.site;
    let may_matter = (sender == Sender::MainFrame || (sender != Sender::Beacon && is_for_the_site(site, url)))
        && !goes_without(site, url);
    let gets_a_stand_in = may_matter && sender == Sender::Script && !activity.policy.is_a_journey();
    if gets_a_stand_in {
        activity.stand_ins.push((method.to_owned(), url.clone()));
    }
    note(activity, method, url, may_matter && !gets_a_stand_in);
    gets_a_stand_in
}

/// A page that goes elsewhere after a stand-in may do so because of it.
pub fn note_leaving(activity: &mut Activity) {
    if let Some((method, url)) = activity.stand_ins.pop() {
        note(activity, &method, &url, true);
    }
}

pub fn note_report(activity: &mut Activity, report: ScriptReport) -> Option<()> {
    match report {
        ScriptReport::Connection(connection) => {
            activity.notes.insert(Note::new(NoteKind::BlockedWrite, connection));
        }
        ScriptReport::Message { url, protocol, awaits_an_answer } => {
            let url = Url::parse(&url).ok().filter(|url| !is_reload_socket(url, &protocol))?;
            let site = &activity.policy.site;
            let is_needed = awaits_an_answer && is_for_the_site(site, &url) && !goes_without(site, &url);
            note(activity, SOCKET_MESSAGE, &url, is_needed);
        }
        ScriptReport::UsedStandIn(used) => {
            let (method, url) = activity.stand_ins.iter().rfind(|(_, url)| url.as_str() == used)?.clone();
            note(activity, &method, &url, true);
        }
    }
    Some(())
}

pub fn is_for_the_site(site: &Site, url: &Url) -> bool {
    site.is_own_domain(url) && !is_telemetry(url)
}

pub fn goes_without(site: &Site, url: &Url) -> bool {
    site.without.iter().any(|glob| glob.matches(url.as_str()))
}

fn note(activity: &mut Activity, method: &str, url: &Url, is_needed: bool) {
    if !is_needed || activity.policy.is_exploring {
        activity.notes.insert(Note::new(NoteKind::BlockedWrite, format!("{method} {}", &url[..Position::AfterPath])));
    } else if !activity.policy.is_a_journey() {
        let (path, glob) = (url.path(), glob_for(url));
        activity.refusal.get_or_insert(BrowserError::Broken(format!(
            "Blocked {method} {path}: the run is read-only, and the page needs the answer, so it was not compared.\n\
             To let it through: --writable '{glob}'\nTo compare the page without it: --without '{glob}'"
        )));
    } else {
        activity.refusal.get_or_insert(BrowserError::Failed(blocked_write_message(method, url)));
    }
}

/// `origin` is that of the page, which may be another host of the site.
pub fn stand_in(request_id: String, origin: &str) -> FulfillRequestParams {
    let headers = [
        ("content-type", "application/json"),
        ("access-control-allow-origin", origin),
        ("access-control-allow-credentials", "true"),
    ];
    FulfillRequestParams {
        response_headers: Some(headers.map(|(name, value)| HeaderEntry::new(name, value)).into()),
        response_phrase: Some(STAND_IN.into()),
        body: Some(STANDARD.encode(serde_json::json!({STAND_IN: true}).to_string()).into()),
        ..FulfillRequestParams::new(request_id, 200)
    }
}
