//! Decides, for every request that the browser is about to send, whether it may go and with which headers.

pub mod self_test;
pub mod side_channels;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams, ContinueWithAuthParams,
    FailRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::{Host, Position, Url};

use super::activity::{Activity, Watch};
use super::connection::Session;
use super::fault::Fault;
use crate::capture::model::{Note, NoteKind};
use crate::sources::site::{Credentials, Site, blocked_write_message, is_safe_method};
use crate::support::safety::is_telemetry;
pub use side_channels::blocked_sockets;

/// What one tab may do.
pub struct Policy {
    pub site: Site,
    /// The site that this one is compared with. Landing there would compare it with itself.
    pub other: Option<Site>,
    pub leaving: Leaving,
    /// From `set headers`.
    pub headers: Vec<(String, String)>,
    /// From `set credentials`.
    pub credentials: Option<Credentials>,
    /// Requests whose challenge was answered once; a second means that the password is wrong.
    challenged: HashSet<String>,
    /// The paths that the latest navigation has been redirected through.
    paths_in_chain: HashSet<String>,
}

/// What it means when the page goes to a host that is not the site's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    FailsTheStep,
    BreaksTheComparison,
    /// The destination is what gets compared.
    IsRecorded,
}

impl Policy {
    pub fn new(site: Site, other: Option<Site>, leaving: Leaving) -> Policy {
        Policy {
            site,
            other,
            leaving,
            headers: Vec::new(),
            credentials: None,
            challenged: HashSet::new(),
            paths_in_chain: HashSet::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPaused {
    request_id: String,
    request: PausedRequest,
    #[serde(default)]
    pub frame_id: String,
    resource_type: String,
    auth_challenge: Option<IgnoredAny>,
    redirected_request_id: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct PausedRequest {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
}

impl RequestPaused {
    fn navigates(&self, frame: &str) -> bool {
        self.resource_type == "Document" && self.frame_id == frame
    }
}

pub fn answer(browser: &Session, watch: &Watch, paused: RequestPaused) {
    let Ok(url) = Url::parse(&paused.request.url) else { return refuse(browser, paused) };
    if url.as_str() == self_test::post_url() {
        return refuse(browser, paused);
    }
    watch.update(|activity| {
        if paused.auth_challenge.is_some() {
            answer_challenge(browser, &mut activity.policy, &url, paused);
        } else if may_send(activity, &url, &paused) {
            let with_query = with_site_query(activity, &url, &paused);
            let headers = headers_for(&activity.policy, &url, paused.request.headers);
            browser.send(ContinueRequestParams {
                url: with_query,
                headers,
                ..ContinueRequestParams::new(paused.request_id)
            });
        } else {
            refuse(browser, paused);
        }
    });
}

/// A request that no tab is known to have made may only read, and only where every tab may.
pub fn answer_without_tab(browser: &Session, watches: &[Arc<Watch>], paused: RequestPaused) {
    let is_allowed = |url: Url| watches.iter().all(|watch| watch.update(|it| it.policy.site.allows_host(&url)));
    if paused.auth_challenge.is_some() {
        let cancel = AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth);
        browser.send(ContinueWithAuthParams::new(paused.request_id, cancel));
    } else if is_safe_method(&paused.request.method) && Url::parse(&paused.request.url).is_ok_and(is_allowed) {
        browser.send(ContinueRequestParams::new(paused.request_id));
    } else {
        refuse(browser, paused);
    }
}

fn refuse(browser: &Session, paused: RequestPaused) {
    browser.send(FailRequestParams::new(paused.request_id, ErrorReason::BlockedByClient));
}

fn may_send(activity: &mut Activity, url: &Url, paused: &RequestPaused) -> bool {
    let method = paused.request.method.as_str();
    let is_main_navigation = paused.navigates(&activity.main_frame);
    if is_main_navigation && !may_navigate_to(activity, url) {
        return false;
    }
    let site = &activity.policy.site;
    if !site.allows_host(url) {
        activity.notes.insert(Note::new(NoteKind::RefusedHost, url.host_str().unwrap_or(url.scheme())));
        return false;
    }
    if site.allows_request(method, url) {
        activity.wrote |= !is_safe_method(method);
        return true;
    }
    let is_beacon = matches!(&*paused.resource_type, "Ping" | "CSPViolationReport") || is_telemetry(url);
    if is_main_navigation || (is_own_domain(site, url) && !is_beacon) {
        activity.refusal.get_or_insert(Fault::Step(blocked_write_message(method, url)));
    } else {
        activity.notes.insert(Note::new(NoteKind::BlockedWrite, format!("{method} {}", &url[..Position::AfterPath])));
    }
    false
}

fn may_navigate_to(activity: &mut Activity, url: &Url) -> bool {
    let Policy { site, other, leaving, .. } = &activity.policy;
    let is_listed = url.host_str().is_some_and(|host| site.allow.iter().any(|pattern| pattern.matches(host)));
    let message = format!("the page left the site for {url}. If that host is part of the site, name it with --allow");
    let fault = match leaving {
        _ if other.as_ref().is_some_and(|other| site.yields_to(other, url)) => Fault::Broken(format!(
            "{} redirects or links to the other site, at {url}, which would be compared with itself",
            site.label
        )),
        _ if site.is_own_host(url) => return true,
        Leaving::IsRecorded => {
            activity.left_for = Some(url.to_string());
            return false;
        }
        _ if is_listed => return true,
        Leaving::FailsTheStep => Fault::Step(message),
        Leaving::BreaksTheComparison => Fault::Broken(message),
    };
    activity.refusal.get_or_insert(fault);
    false
}

pub fn is_own_domain(site: &Site, url: &Url) -> bool {
    let domain = |url: &Url| match url.host() {
        Some(Host::Domain(name)) => psl::domain_str(name).map(str::to_owned),
        _ => None,
    };
    site.is_own_host(url) || domain(url).is_some_and(|name| Some(name) == domain(&site.base))
}

/// The address to send a navigation to, if a link or a redirect has dropped the query of the site's URL.
fn with_site_query(activity: &mut Activity, url: &Url, paused: &RequestPaused) -> Option<String> {
    if !paused.navigates(&activity.main_frame) {
        return None;
    }
    let Policy { site, paths_in_chain, .. } = &mut activity.policy;
    if paused.redirected_request_id.is_none() {
        paths_in_chain.clear();
    }
    Some(site.with_query(url.clone(), paths_in_chain)).filter(|with_query| with_query != url).map(String::from)
}

/// The request's headers with ours added, or `None` to leave them alone.
fn headers_for(policy: &Policy, url: &Url, mut headers: BTreeMap<String, String>) -> Option<Vec<HeaderEntry>> {
    let mut ours = policy.site.headers_for(url);
    // A token that the page sends itself is not replaced by the site's password.
    let has_own_token = headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
    ours.retain(|(name, _)| !(has_own_token && name.eq_ignore_ascii_case("authorization")));
    if policy.site.is_own_origin(url) {
        ours.extend(policy.headers.iter().cloned());
    }
    if ours.is_empty() {
        return None;
    }
    for (name, value) in ours {
        headers.retain(|present, _| !present.eq_ignore_ascii_case(&name));
        headers.insert(name, value);
    }
    Some(headers.into_iter().map(|(name, value)| HeaderEntry { name, value }).collect())
}

fn answer_challenge(browser: &Session, policy: &mut Policy, url: &Url, paused: RequestPaused) {
    let may_answer = policy.site.is_own_origin(url) && policy.challenged.insert(paused.request_id.clone());
    let response = match policy.credentials.as_ref().or(policy.site.credentials.as_ref()).filter(|_| may_answer) {
        Some(Credentials { user, password }) => AuthChallengeResponse {
            response: AuthChallengeResponseResponse::ProvideCredentials,
            username: Some(user.clone()),
            password: Some(password.clone()),
        },
        None => AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth),
    };
    browser.send(ContinueWithAuthParams::new(paused.request_id, response));
}
