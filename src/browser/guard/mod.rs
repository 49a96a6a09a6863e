//! Decides, for every request that the browser is about to send, whether it may go and with which headers.

pub mod blocked_writes;
pub mod policy;
pub mod replaying;
pub mod self_test;
pub mod side_channels;

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams, ContinueWithAuthParams,
    FailRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::{Position, Url};

use crate::browser::data::{Note, NoteKind};
use crate::browser::error::BrowserError;
use crate::browser::events::activity::{Activity, SharedActivity};
use crate::browser::protocol::connection::Session;
use crate::sources::site::{Credentials, is_safe_method};
use crate::support::safety::is_graphql_query;
use blocked_writes::Sender;
use policy::{OffSite, RequestPolicy};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPaused {
    request_id: String,
    request: PausedRequest,
    #[serde(default)]
    pub frame_id: String,
    resource_type: String,
    #[serde(default)]
    network_id: String,
    auth_challenge: Option<IgnoredAny>,
    redirected_request_id: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PausedRequest {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<BodyPart>,
}

/// A file or a stream comes without its bytes.
#[derive(Deserialize)]
struct BodyPart {
    bytes: Option<String>,
}

enum Decision {
    Send,
    Refuse,
    StandIn,
}

impl PausedRequest {
    /// `None` if Chrome has not shown all of it.
    fn body(&self) -> Option<Vec<u8>> {
        let parts = self.post_data_entries.iter().map(|part| STANDARD.decode(part.bytes.as_ref()?).ok());
        Some(parts.collect::<Option<Vec<_>>>()?.concat())
    }

    fn only_reads(&self, url: &Url) -> bool {
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        is_safe_method(&self.method)
            || self.body().is_some_and(|body| is_graphql_query(&self.method, url, headers, &body))
    }
}

impl RequestPaused {
    fn navigates(&self, frame: &str) -> bool {
        self.resource_type == "Document" && self.frame_id == frame
    }
}

pub fn answer(browser: &Session, activity: &SharedActivity, paused: RequestPaused) {
    let Ok(url) = Url::parse(&paused.request.url) else { return refuse(browser, paused) };
    if url.as_str() == self_test::post_url() {
        return refuse(browser, paused);
    }
    activity.update(|activity| {
        if paused.auth_challenge.is_some() {
            answer_challenge(browser, &mut activity.policy, &url, paused);
        } else if activity.policy.must_stay && paused.navigates(&activity.main_frame) {
            // For any other reason, Chrome would put its error page in place of the document.
            browser.send(FailRequestParams::new(paused.request_id, ErrorReason::Aborted));
        } else {
            match decide(activity, &url, &paused) {
                Decision::Send => match activity.policy.traffic.replay().cloned() {
                    Some(replay) => replaying::answer(browser, activity, &replay, &url, paused),
                    None => send(browser, activity, &url, paused),
                },
                Decision::Refuse => refuse(browser, paused),
                Decision::StandIn => {
                    let origin = paused.request.headers.get("Origin").map_or("*", String::as_str);
                    browser.send(blocked_writes::stand_in(paused.request_id.clone(), origin));
                }
            }
        }
    });
}

/// A request that no tab is known to have made may only read, and only where every tab may.
pub fn answer_without_tab(browser: &Session, activities: &[Arc<SharedActivity>], paused: RequestPaused) {
    let is_allowed = |url: Url| {
        activities.iter().all(|activity| {
            activity.update(|it| it.policy.site.allows_host(&url) && it.policy.traffic.replay().is_none())
        })
    };
    if paused.auth_challenge.is_some() {
        let cancel = AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth);
        browser.send(ContinueWithAuthParams::new(paused.request_id, cancel));
    } else if is_safe_method(&paused.request.method) && Url::parse(&paused.request.url).is_ok_and(is_allowed) {
        browser.send(ContinueRequestParams::new(paused.request_id));
    } else {
        refuse(browser, paused);
    }
}

fn send(browser: &Session, activity: &mut Activity, url: &Url, paused: RequestPaused) {
    let with_query = with_site_query(activity, url, &paused);
    if activity.policy.traffic.recording().is_some() && paused.request.method == "GET" {
        activity.requests.let_through.insert(url[..Position::AfterQuery].to_owned());
    }
    let headers = headers_for(&activity.policy, url, paused.request.headers);
    browser.send(ContinueRequestParams { url: with_query, headers, ..ContinueRequestParams::new(paused.request_id) });
}

fn refuse(browser: &Session, paused: RequestPaused) {
    browser.send(FailRequestParams::new(paused.request_id, ErrorReason::BlockedByClient));
}

fn decide(activity: &mut Activity, url: &Url, paused: &RequestPaused) -> Decision {
    let method = paused.request.method.as_str();
    let sender = match &*paused.resource_type {
        _ if paused.navigates(&activity.main_frame) => Sender::MainFrame,
        "Fetch" | "XHR" => Sender::Script,
        "Ping" | "CSPViolationReport" => Sender::Beacon,
        _ => Sender::Other,
    };
    if sender == Sender::MainFrame {
        blocked_writes::note_leaving(activity);
        if !may_navigate_to(activity, url) {
            return Decision::Refuse;
        }
    }
    let site = &activity.policy.site;
    if !site.allows_host(url) {
        activity.notes.insert(Note::new(NoteKind::RefusedHost, url.host_str().unwrap_or(url.scheme())));
        Decision::Refuse
    } else if paused.request.only_reads(url) {
        Decision::Send
    } else if site.allows_request(method, url) {
        activity.wrote = true;
        Decision::Send
    } else if blocked_writes::note_request(activity, method, url, sender) {
        Decision::StandIn
    } else {
        Decision::Refuse
    }
}

fn may_navigate_to(activity: &mut Activity, url: &Url) -> bool {
    let RequestPolicy { site, other, off_site, .. } = &activity.policy;
    let is_listed = url.host_str().is_some_and(|host| site.allow.iter().any(|pattern| pattern.matches(host)));
    let message = format!("the page left the site for {url}. If that host is part of the site, name it with --allow");
    let error = match off_site {
        _ if other.as_ref().is_some_and(|other| site.yields_to(other, url)) => BrowserError::Broken(format!(
            "{} redirects or links to the other site, at {url}, which would be compared with itself",
            site.label
        )),
        _ if site.is_own_host(url) => return true,
        OffSite::IsRecorded => {
            activity.left_for = Some(url.to_string());
            return false;
        }
        OffSite::IsAllowed => return true,
        _ if is_listed => return true,
        OffSite::Fails => BrowserError::Failed(message),
        OffSite::IsBroken => BrowserError::Broken(message),
    };
    activity.refusal.get_or_insert(error);
    false
}

/// The address to send a navigation to, if a link or a redirect has dropped the query of the site's URL.
fn with_site_query(activity: &mut Activity, url: &Url, paused: &RequestPaused) -> Option<String> {
    if !paused.navigates(&activity.main_frame) {
        return None;
    }
    let RequestPolicy { site, paths_in_chain, .. } = &mut activity.policy;
    if paused.redirected_request_id.is_none() {
        paths_in_chain.clear();
    }
    Some(site.with_query(url.clone(), paths_in_chain)).filter(|with_query| with_query != url).map(String::from)
}

/// The request's headers with ours added, or `None` to leave them alone.
fn headers_for(policy: &RequestPolicy, url: &Url, mut headers: BTreeMap<String, String>) -> Option<Vec<HeaderEntry>> {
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

fn answer_challenge(browser: &Session, policy: &mut RequestPolicy, url: &Url, paused: RequestPaused) {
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
