//! Closes the ways out of a page that request interception never sees.
//!
//! | Channel | Closed by |
//! |-|-|
//! | A WebSocket message | a script that drops it |
//! | A WebSocket to a host that is not allowed | a network rule |
//! | WebTransport, WebRTC, Background Fetch, a shared worker's WebSocket | a script that runs before the page's or worker's own |
//! | Reporting API, Network Error Logging | a denied permission |
//!
//! None of these needs a command-line flag, so all hold in a remote browser too.

use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use serde_json::json;

use super::blocked_writes::STAND_IN;
use crate::browser::protocol::connection::RawCommand;
use crate::sources::site::{Site, Writes};
use crate::support::safety::SIDE_CHANNELS_SCRIPT;

/// Port 1 is one of the "bad ports" of the Fetch standard, which Chrome refuses without touching the network.
pub const UNREACHABLE: &str = "127.0.0.1:1";

/// The function by which the scripts tell us what they have blocked.
const BINDING: &str = "journeysBlockedConnection";
const SCRIPTS: &str = concat!(
    include_str!("scripts/sockets.js"),
    include_str!("scripts/stand_ins.js"),
    include_str!("scripts/install.js")
);
const LOCAL_SOCKETS: &str = r"^wss?://(127(\.\d+){3}|\[::1\]|([^/]+\.)?localhost)(:\d+)?/";

pub fn is_guarded(site: &Site) -> bool {
    !matches!(site.writes, Writes::All)
}

/// A target's network rules. A socket may go to the hosts that a request may, and the first rule that fits holds.
pub fn network_rules(site: &Site, is_offline: bool) -> RawCommand {
    let rule = |pattern: String, offline: bool| json!({"urlPattern": pattern, "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1});
    let sockets_to = |host: &str, offline| ["ws", "wss"].map(|scheme| rule(format!("{scheme}://{host}:*/*"), offline));
    // An empty pattern fits all. The guard's self-test looks for the other.
    let mut rules = vec![rule(if is_offline { String::new() } else { format!("wss://{UNREACHABLE}/*") }, true)];
    if !site.allow.is_empty() {
        rules.extend(allowed_hosts(site).iter().flat_map(|host| sockets_to(host, false)));
        rules.extend(sockets_to("*", true));
    }
    // An `offline` beside the rules would take the place of their own.
    RawCommand::raw("Network.emulateNetworkConditionsByRule", &json!({"matchedNetworkConditions": rules}))
}

/// In the syntax of `URLPattern`.
fn allowed_hosts(site: &Site) -> Vec<String> {
    let own = site.base.host_str().into_iter().chain(site.aliases.iter().map(String::as_str));
    let listed = site.allow.iter().map(|pattern| pattern.to_string().replace("*.", "{*.}?"));
    own.map(|host| host.replace(':', r"\:")).chain(listed).collect()
}

pub fn needs_network_rules(site: &Site) -> bool {
    is_guarded(site) || !site.allow.is_empty()
}

/// The commands that put our scripts into a target of this type before its own run.
pub fn script_commands(site: &Site, target_type: &str) -> Vec<RawCommand> {
    let (Writes::Only(globs) | Writes::Local(globs)) = &site.writes else { return Vec::new() };
    let local = matches!(site.writes, Writes::Local(_)).then_some(LOCAL_SOCKETS);
    let settings = json!({
        "binding": BINDING,
        "unreachable": UNREACHABLE,
        "isSharedWorker": target_type == "shared_worker",
        "writable": Vec::from_iter(globs.iter().map(|glob| glob.as_regex()).chain(local)),
        "standIn": STAND_IN,
    });
    let source = format!("(() => {{{SIDE_CHANNELS_SCRIPT}{SCRIPTS}\ninstallGuard({settings})}})()");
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
