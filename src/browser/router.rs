//! Hands each of Chrome's events to the tab that it concerns, and prepares each new target before it runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{BrowserContextId, CancelDownloadParams};
use chromiumoxide::cdp::browser_protocol::{network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::data::{Note, NoteKind};
use super::error::{BrowserError, BrowserResult};
use super::events::activity::SharedActivity;
use super::events::downloads::Download;
use super::guard::self_test::Attempt;
use super::guard::{self, RequestPaused, blocked_writes, side_channels};
use super::protocol::connection::{RawCommand, RawEvent, Session};

/// A frame's first request can arrive before the news of the frame, since they come from different processes.
const UNKNOWN_FRAME_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_REQUEST_BODY_BYTES: i64 = 4 << 20;
/// Of the latest responses, which Chrome keeps for us. It drops the bytes of a font or a script once it has used them.
const KEPT_BYTES: i64 = 64 << 20;

#[derive(Default)]
pub struct Router(Mutex<Routes>);

#[derive(Default)]
struct Routes {
    by_context: HashMap<String, Arc<SharedActivity>>,
    by_session: HashMap<String, Route>,
    /// Frames and workers stay here after they end, as their last requests outlive them.
    by_frame: HashMap<String, Arc<SharedActivity>>,
    /// The session in which the guard is being tested, and who hears of its requests in place of its tab.
    self_test: Option<(String, mpsc::UnboundedSender<Attempt>)>,
}

#[derive(Clone)]
struct Route {
    activity: Arc<SharedActivity>,
    session: Session,
    /// The journey's own page, or a frame or worker of it; not a popup or a shared worker.
    is_observed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    r#type: String,
    #[serde(default)]
    browser_context_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EventIds {
    session_id: Option<String>,
    frame_id: Option<String>,
}

#[derive(Deserialize)]
struct BindingCalled {
    payload: String,
}

pub fn auto_attach() -> target::SetAutoAttachParams {
    target::SetAutoAttachParams { flatten: Some(true), ..target::SetAutoAttachParams::new(true, true) }
}

impl Router {
    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.0.lock().expect("no panic under this lock")
    }

    pub fn register(&self, context: &BrowserContextId, activity: Arc<SharedActivity>) {
        self.routes().by_context.insert(context.inner().clone(), activity);
    }

    pub fn contexts(&self) -> Vec<BrowserContextId> {
        self.routes().by_context.keys().map(BrowserContextId::new).collect()
    }

    /// Ends a context with all its pages and workers.
    pub fn dispose(self: &Arc<Self>, browser: &Session, context: BrowserContextId) -> impl Future<Output = ()> + use<> {
        let disposed = browser.call(target::DisposeBrowserContextParams::new(context.clone()));
        let router = self.clone();
        async move {
            // A context that cannot be disposed of went with its browser.
            let _ = disposed.await;
            let mut routes = router.routes();
            if let Some(activity) = routes.by_context.remove(context.inner()) {
                for tab in activity.read(|first| first.popups.clone()).iter().chain([&activity]) {
                    routes.by_frame.retain(|_, owner| !Arc::ptr_eq(owner, tab));
                    routes.by_session.retain(|_, route| !Arc::ptr_eq(&route.activity, tab));
                }
            }
        }
    }

    /// Runs the guard's self-test in a blank page, whose tab learns nothing of it.
    pub async fn test_guard(&self, page: &Session) -> BrowserResult {
        let (sender, attempts) = mpsc::unbounded_channel();
        self.routes().self_test = page.id.clone().map(|id| (id, sender));
        let outcome = guard::self_test::run(page, attempts).await;
        self.routes().self_test = None;
        outcome
    }

    fn self_test_listener(&self, event: &RawEvent) -> Option<mpsc::UnboundedSender<Attempt>> {
        let routes = self.routes();
        let (session, listener) = routes.self_test.as_ref()?;
        (event.session_id == Some(session) && event.method.starts_with("Network.")).then(|| listener.clone())
    }

    pub fn route(self: &Arc<Self>, browser: &Session, event: &RawEvent) -> Option<()> {
        if let Some(listener) = self.self_test_listener(event) {
            return listener.send(Attempt::from_event(event)?).ok();
        }
        let route = event.session_id.and_then(|id| self.routes().by_session.get(id).cloned());
        match event.method {
            "Fetch.requestPaused" | "Fetch.authRequired" => self.answer_request(browser, event.params()?),
            "Target.attachedToTarget" => self.prepare(browser, route, event.params()?),
            "Target.detachedFromTarget" => {
                let ended = self.routes().by_session.remove(&event.params::<EventIds>()?.session_id?)?;
                ended.session.gone.cancel();
            }
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => self.note_download(browser, event.params()?)?,
            "Inspector.targetCrashed" => route?.session.gone.cancel(),
            "Runtime.bindingCalled" => {
                let report = serde_json::from_str(&event.params::<BindingCalled>()?.payload).ok()?;
                route?.activity.update(|activity| blocked_writes::note_report(activity, report));
            }
            method => {
                let route = route?;
                if method == "Page.frameAttached" {
                    self.routes().by_frame.insert(event.params::<EventIds>()?.frame_id?, route.activity.clone());
                }
                route.activity.update(|activity| activity.note(&route.session, route.is_observed, event));
            }
        }
        Some(())
    }

    /// Only the start of a download names its frame, so it is entered among the frames.
    fn note_download(&self, browser: &Session, news: Download) -> Option<()> {
        let mut routes = self.routes();
        let activity = routes.by_frame.get(&news.guid).or(routes.by_frame.get(&news.frame_id))?.clone();
        routes.by_frame.insert(news.guid.clone(), activity.clone());
        let guid = news.guid.clone();
        if activity.update(|activity| activity.note_download(news)) {
            for context in routes.by_context.keys() {
                let browser_context_id = Some(BrowserContextId::new(context));
                browser.send(CancelDownloadParams { guid: guid.clone(), browser_context_id });
            }
        }
        Some(())
    }

    fn answer_request(self: &Arc<Self>, browser: &Session, paused: RequestPaused) {
        let (router, browser) = (self.clone(), browser.clone());
        let owner =
            move |router: &Router, paused: &RequestPaused| router.routes().by_frame.get(&paused.frame_id).cloned();
        if let Some(activity) = owner(self, &paused) {
            return guard::answer(&browser, &activity, paused);
        }
        tokio::spawn(async move {
            let deadline = tokio::time::Instant::now() + UNKNOWN_FRAME_TIMEOUT;
            while tokio::time::Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(2)).await;
                if let Some(activity) = owner(&router, &paused) {
                    return guard::answer(&browser, &activity, paused);
                }
            }
            let activities: Vec<Arc<SharedActivity>> = router.routes().by_context.values().cloned().collect();
            guard::answer_without_tab(&browser, &activities, paused);
        });
    }

    fn prepare(&self, browser: &Session, parent: Option<Route>, Attached { session_id, target_info }: Attached) {
        let session = browser.child(&session_id);
        let by_context = || self.routes().by_context.get(&target_info.browser_context_id).cloned();
        let Some(mut activity) = parent.as_ref().map(|parent| parent.activity.clone()).or_else(by_context) else {
            return session.send(runtime::RunIfWaitingForDebuggerParams::default());
        };
        let kind = target_info.r#type.as_str();
        let is_a_popup = kind == "page" && activity.read(|activity| activity.main_session.is_some());
        if is_a_popup {
            let popup = activity.update(|opener| {
                (opener.has_popup, opener.has_unobserved_targets) = (true, true);
                opener.policy.is_a_journey().then(|| opener.add_popup())
            });
            activity = popup.unwrap_or(activity);
        }
        let is_main =
            kind == "page" && activity.update(|activity| activity.claim_main(&target_info.target_id, &session));
        let is_observed = is_main || (matches!(kind, "iframe" | "worker") && parent.is_some_and(|it| it.is_observed));
        activity.update(|activity| {
            activity.has_unobserved_targets |= !is_observed;
            if kind == "page" && !is_main {
                activity.notes.insert(Note::new(NoteKind::NotCompared, "what opens in another tab"));
            }
        });
        let mut routes = self.routes();
        routes.by_frame.insert(target_info.target_id.clone(), activity.clone());
        routes
            .by_session
            .insert(session_id, Route { activity: activity.clone(), session: session.clone(), is_observed });
        drop(routes);

        let body_limit = network::EnableParams::builder().max_post_data_size(MAX_REQUEST_BODY_BYTES);
        session.send(body_limit.max_total_buffer_size(KEPT_BYTES).max_resource_buffer_size(KEPT_BYTES / 4).build());
        // The page's own process keeps a text only as it has decoded it, and only until the next document.
        let as_served = json!({"maxTotalBufferSize": KEPT_BYTES / 2, "maxResourceBufferSize": KEPT_BYTES / 4});
        session.send_raw(&RawCommand::raw("Network.configureDurableMessages", &as_served));
        let emulation = activity.read(|activity| activity.emulation.clone());
        session.send(auto_attach());
        if is_observed {
            session.send(runtime::EnableParams::default());
        }
        let shows_documents = matches!(kind, "page" | "iframe");
        if shows_documents {
            session.send(page::EnableParams::default());
        }
        let site = activity.read(|activity| activity.policy.site.clone());
        // A target that has no process yet answers these only once it runs.
        side_channels::script_commands(&site, kind).iter().for_each(|command| session.send_raw(command));
        let rules = side_channels::needs_network_rules(&site).then(|| side_channels::network_rules(&site, false));
        for command in emulation
            .iter()
            .filter(|it| (is_a_popup || !is_main) && (shows_documents || it.method.starts_with("Network.")))
        {
            session.send_raw(command);
        }
        let (browser, target) = (browser.clone(), target_info.target_id);
        tokio::spawn(async move {
            let guarded = apply_rules(&session, rules).await;
            if guarded.is_ok() {
                session.send(runtime::RunIfWaitingForDebuggerParams::default());
            } else if is_a_popup || !is_main {
                // It may not start, and while it waits it holds up the page that opened it.
                browser.send(target::CloseTargetParams::new(target));
            }
            if is_main {
                activity.update(|activity| activity.guarded = Some(guarded));
            }
        });
    }
}

/// A target that is only just being made may refuse at first.
async fn apply_rules(session: &Session, rules: Option<RawCommand>) -> BrowserResult {
    let Some(rules) = rules else { return Ok(()) };
    for _ in 0..3 {
        match session.run(&rules).await {
            Err(BrowserError::Refused(_)) => tokio::time::sleep(Duration::from_millis(50)).await,
            other => return other.map(drop),
        }
    }
    session.run(&rules).await.map(drop)
}
