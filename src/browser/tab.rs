//! One page in a browser context of its own, and the calls into its scripts.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::SetDownloadBehaviorBehavior::{AllowAndName, Deny};
use chromiumoxide::cdp::browser_protocol::browser::{BrowserContextId, SetDownloadBehaviorParams};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams, ScriptIdentifier,
};
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::{
    EvaluateParams, ExecutionContextId, SerializationOptions, SerializationOptionsSerialization,
};
use chromiumoxide::types::Command;
use futures::future::try_join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::error::{BrowserError, BrowserResult, unless_gone};
use super::events::activity::{Activity, Frame, Progress, SharedActivity};
use super::guard::policy::RequestPolicy;
use super::guard::side_channels;
use super::instance::Browser;
use super::protocol::connection::{RawCommand, Session};
use super::protocol::messages::{Exception, RemoteValue};
use super::scripts::{LIBRARY, ScriptSettings, helper_call};
use crate::sources::window::Window;

const BLANK: &str = "about:blank";

pub struct Tab {
    pub browser: Arc<Browser>,
    pub context: BrowserContextId,
    /// Of the page that steps act on, which may be a popup.
    pub session: Session,
    pub activity: Arc<SharedActivity>,
    /// Of the page that it began with, which knows of the others.
    pub first: Arc<SharedActivity>,
    /// The one that it was last opened with.
    pub window: Window,
    pub has_had_touch: bool,
    pub may_have_mouse: bool,
    installed: Option<(ScriptSettings, ScriptIdentifier)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    result: RemoteValue,
    exception_details: Option<Exception>,
}

impl Evaluated {
    pub fn into_remote(self) -> BrowserResult<RemoteValue> {
        match self.exception_details {
            Some(exception) => Err(BrowserError::Failed(exception.message().trim_start_matches("Error: ").to_owned())),
            None => Ok(self.result),
        }
    }

    pub fn into_value<T: DeserializeOwned>(self) -> BrowserResult<T> {
        serde_json::from_value(self.into_remote()?.value)
            .map_err(|error| BrowserError::Broken(format!("the page's scripts upset ours: {error}")))
    }
}

impl Frame {
    pub fn evaluation(&self, expression: String) -> EvaluateParams {
        let context_id = Some(ExecutionContextId::new(self.context));
        EvaluateParams { context_id, await_promise: Some(true), ..EvaluateParams::new(expression) }
    }

    /// The members of the list that `expression` gives, each as `{"value": …}`. A node's has its `backendNodeId`.
    pub async fn list_with_dom_ids(&self, expression: String) -> BrowserResult<Vec<Value>> {
        let with_dom_ids = SerializationOptions {
            serialization: SerializationOptionsSerialization::Deep,
            max_depth: Some(2),
            additional_parameters: Some(json!({"maxNodeDepth": 0})),
        };
        let params = EvaluateParams { serialization_options: Some(with_dom_ids), ..self.evaluation(expression) };
        let mut list = self.session.call_as::<Evaluated, _>(params).await?.into_remote()?.deep_serialized_value;
        Ok(serde_json::from_value(list["value"].take()).unwrap_or_default())
    }

    pub async fn evaluate<T: DeserializeOwned>(&self, expression: String) -> BrowserResult<T> {
        let params = EvaluateParams { return_by_value: Some(true), ..self.evaluation(expression) };
        self.session.call_as::<Evaluated, _>(params).await?.into_value()
    }

    /// `None` if the frame has gone, or has no helpers.
    pub async fn call<T: DeserializeOwned>(&self, name: &str, arguments: impl Serialize) -> BrowserResult<Option<T>> {
        match self.evaluate(helper_call(name, arguments)).await {
            Err(error) if matches!(error, BrowserError::Refused(_)) || self.session.gone.is_cancelled() => Ok(None),
            answer => answer,
        }
    }
}

impl Tab {
    pub async fn open(browser: Arc<Browser>, policy: RequestPolicy) -> BrowserResult<Tab> {
        let mut own_context = CreateBrowserContextParams::builder().dispose_on_detach(true).build();
        if policy.traffic.replay().is_some() {
            // Sockets and early connections pass no interception. The rule takes loopback out of the usual exceptions.
            own_context.proxy_server = Some(side_channels::UNREACHABLE.into());
            own_context.proxy_bypass_list = Some("<-loopback>".into());
        }
        let context = browser.session.call(own_context).await?.browser_context_id;
        let is_guarded = side_channels::is_guarded(&policy.site);
        let reports_stopped = is_guarded.then(|| browser.session.run(&side_channels::stop_reports(&context)));
        let download_path = browser.download_folder().filter(|_| policy.is_a_journey());
        let activity = Arc::new(SharedActivity::new(policy));
        browser.router.register(&context, activity.clone());
        let browser_context_id = Some(context.clone());
        let mut tab = Tab {
            session: browser.session.clone(),
            browser,
            context,
            first: activity.clone(),
            activity,
            window: Window::default(),
            has_had_touch: false,
            may_have_mouse: false,
            installed: None,
        };

        tab.session.send(SetDownloadBehaviorParams {
            behavior: if download_path.is_some() { AllowAndName } else { Deny },
            browser_context_id: browser_context_id.clone(),
            download_path: download_path.map(|path| path.display().to_string()),
            events_enabled: Some(true),
        });
        tab.session.call(CreateTargetParams { browser_context_id, ..CreateTargetParams::new(BLANK) }).await?;
        let ready = |activity: &mut Activity| activity.guarded.clone().zip(activity.main_session.clone());
        let (guarded, session) =
            tab.wait_for(Duration::from_secs(30), ready).await?.ok_or_else(|| tab.session.loss())?;
        tab.session = session;
        guarded.map_err(unguarded_browser)?;
        if let Some(reports_stopped) = reports_stopped {
            reports_stopped.await.map_err(unguarded_browser)?;
            let self_test = || tab.browser.router.test_guard(&tab.session);
            tab.browser.guard_is_proven.get_or_try_init(self_test).await.map_err(unguarded_browser)?;
        }
        Ok(tab)
    }

    /// Waits until `look` finds something; `None` after `timeout`.
    pub async fn wait_for<T>(
        &self,
        timeout: Duration,
        look: impl Fn(&mut Activity) -> Option<T>,
    ) -> BrowserResult<Option<T>> {
        self.poll(timeout, || self.activity.read(&look)).await
    }

    /// The same for what may be in any of its pages.
    pub async fn poll<T>(&self, timeout: Duration, look: impl Fn() -> Option<T>) -> BrowserResult<Option<T>> {
        let deadline = Instant::now() + timeout;
        loop {
            let changed = self.activity.changed.notified();
            if let Some(found) = look() {
                return Ok(Some(found));
            }
            tokio::select! {
                () = changed => {}
                // Some of what `look` waits for is the passing of time.
                () = tokio::time::sleep(Duration::from_millis(50)) => {}
                () = self.session.gone.cancelled() => return Err(self.session.loss()),
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
        }
    }

    /// Has the page replace itself with a blank one. Returns whether it did.
    pub async fn go_blank(&self) -> BrowserResult<bool> {
        let before = self.document();
        unless_gone(self.evaluate::<()>(format!("void location.replace('{BLANK}')")).await)?;
        let is_blank =
            |it: &mut Activity| (it.document != before && it.progress == Progress::Loaded).then(|| it.url == BLANK);
        Ok(self.wait_for(Duration::from_secs(5), is_blank).await? == Some(true))
    }

    /// A page that is left in it would be laid out for the new window, which takes time and may load files.
    pub async fn made_ready_for(self, window: Window) -> Option<Tab> {
        (self.window == window || self.url() == BLANK || self.go_blank().await.unwrap_or(false)).then_some(self)
    }

    /// Has each new document start with our helpers and this clock.
    pub async fn install(&mut self, clock: ScriptSettings) -> BrowserResult {
        match self.installed.take() {
            Some(same) if same.0 == clock => {
                self.installed = Some(same);
                return Ok(());
            }
            Some((_, earlier)) => self.session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(earlier)),
            None => self.session.send(AddScriptToEvaluateOnNewDocumentParams::new(&*LIBRARY)),
        }
        self.remember(RawCommand::new(AddScriptToEvaluateOnNewDocumentParams::new(LIBRARY.clone() + &clock.script())));
        let script = AddScriptToEvaluateOnNewDocumentParams::new(clock.script());
        self.installed = Some((clock, self.session.call(script).await?.identifier));
        Ok(())
    }

    /// Applies an override to the page, and to the frames, workers and popups that it has or will have.
    pub fn emulate<C: Command>(&self, command: C) -> impl Future<Output = BrowserResult> + use<C> {
        let command = RawCommand::new(command);
        for frame in self.frames().iter().filter(|frame| frame.session.id != self.session.id) {
            frame.session.send_raw(&command);
        }
        let applied = self.session.run(&command);
        self.remember(command);
        async { applied.await.map(drop) }
    }

    fn remember(&self, command: RawCommand) {
        self.activity.update(|activity| {
            activity.emulation.retain(|earlier| earlier.method != command.method);
            activity.emulation.push(command);
        });
    }

    /// The main frame first.
    pub fn frames(&self) -> Vec<Frame> {
        self.activity.read(|activity| {
            let mut frames = activity.frames.clone();
            frames.sort_by_key(|frame| frame.id != activity.main_frame);
            frames
        })
    }

    pub async fn evaluate_remote(&self, expression: String, by_value: bool) -> BrowserResult<Evaluated> {
        let params = EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(expression) };
        self.session.call_as(EvaluateParams { return_by_value: Some(by_value), ..params }).await
    }

    pub async fn evaluate<T: DeserializeOwned>(&self, expression: impl Into<String>) -> BrowserResult<T> {
        self.evaluate_remote(expression.into(), true).await?.into_value()
    }

    /// Calls one of our helpers in the main frame.
    pub async fn call<T: DeserializeOwned>(&self, name: &str, arguments: impl Serialize) -> BrowserResult<T> {
        self.evaluate(helper_call(name, arguments)).await
    }

    /// Calls one of our helpers in every frame at once.
    pub async fn call_in_frames<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> BrowserResult<Vec<T>> {
        let (frames, arguments) = (self.frames(), &arguments);
        let answers = try_join_all(frames.iter().map(|frame| frame.call(name, arguments))).await?;
        Ok(answers.into_iter().flatten().collect())
    }

    pub fn url(&self) -> String {
        self.activity.read(|activity| activity.url.clone())
    }

    pub fn document(&self) -> u32 {
        self.activity.read(|activity| activity.document)
    }
}

/// A browser that has died stays one, as that is worth another try.
fn unguarded_browser(error: BrowserError) -> BrowserError {
    match error {
        BrowserError::Refused(cause) => BrowserError::Broken(format!(
            "this Chrome cannot keep pages read-only ({cause}). Use the one from `journeys browser install`"
        )),
        other => other,
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        tokio::spawn(self.browser.router.dispose(&self.browser.session, self.context.clone()));
    }
}
