//! Closes the ways out of a page that request interception never sees.
//!
//! | Channel | Closed by |
//! |-|-|
//! | WebSocket | a network rule that takes its scheme offline; in a shared worker, a script |
//! | WebTransport, WebRTC, Background Fetch | a script that runs before the page's or worker's own |
//! | Reporting API, Network Error Logging | a denied permission |
//!
//! None of these needs a command-line flag, so all hold in a remote browser too.

use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use serde_json::{Value, json};

use crate::browser::protocol::connection::RawCommand;
use crate::sources::site::{Site, Writes};
use crate::support::safety::SIDE_CHANNELS_SCRIPT;

/// Port 1 is one of the "bad ports" of the Fetch standard, which Chrome refuses without touching the network.
pub(super) const UNREACHABLE: &str = "127.0.0.1:1";

/// The function by which `side_channels.js` tells us what it has blocked.
const BINDING: &str = "journeysBlockedConnection";

pub fn is_guarded(site: &Site) -> bool {
    !matches!(site.writes, Writes::All)
}

/// A run that may write keeps its WebSockets, and one that may write to this machine keeps those without TLS, as a
/// development server has.
pub fn blocked_sockets(site: &Site) -> &'static [&'static str] {
    match site.writes {
        Writes::Only(_) => &["ws", "wss"],
        Writes::Local(_) => &["wss"],
        Writes::All => &[],
    }
}

pub fn socket_rules(site: &Site) -> Option<RawCommand> {
    let patterns: Vec<String> = blocked_sockets(site).iter().map(|scheme| format!("{scheme}://*:*/*")).collect();
    (!patterns.is_empty()).then(|| offline_rules(&patterns))
}

/// Replaces a target's network rules with ones that take these URL patterns offline. An empty pattern matches all.
pub fn offline_rules(url_patterns: &[String]) -> RawCommand {
    let rule = |pattern| json!({"urlPattern": pattern, "offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1});
    let rules: Vec<Value> = url_patterns.iter().map(rule).collect();
    // Older versions of Chrome read only the outer `offline`, which newer ones deprecate for that of each rule.
    let params = json!({"offline": !rules.is_empty(), "matchedNetworkConditions": rules});
    RawCommand::raw("Network.emulateNetworkConditionsByRule", &params)
}

/// The commands that put `side_channels.js` into a target of this type before its own scripts run.
pub fn script_commands(site: &Site, target_type: &str) -> Vec<RawCommand> {
    if !is_guarded(site) {
        return Vec::new();
    }
    let socket_schemes = if target_type == "shared_worker" { blocked_sockets(site) } else { &[] };
    let settings = json!({"binding": BINDING, "unreachable": UNREACHABLE, "socketSchemes": socket_schemes});
    let source = format!("(() => {{{SIDE_CHANNELS_SCRIPT}\ncloseSideChannels({settings})}})()");
    let run = match target_type {
        "page" | "iframe" => {
            RawCommand::raw("Page.addScriptToEvaluateOnNewDocument", &json!({"source": source, "runImmediately": true}))
        }
        "worker" | "shared_worker" | "service_worker" => {
            RawCommand::raw("Runtime.evaluate", &json!({"expression": source}))
        }
        _ => return Vec::new(),
    };
    vec![RawCommand::raw("Runtime.addBinding", &json!({"name": BINDING})), run]
}

/// A command for the browser's own session. Chrome uploads reports only for origins that may use Background Sync.
pub fn stop_reports(context: &BrowserContextId) -> RawCommand {
    let params = json!({"permission": {"name": "background-sync"}, "setting": "denied", "browserContextId": context});
    RawCommand::raw("Browser.setPermission", &params)
}
