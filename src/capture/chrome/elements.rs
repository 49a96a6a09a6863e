//! Finds the elements that a locator names.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use chromiumoxide::cdp::js_protocol::runtime::{CallArgument, CallFunctionOnParams, RemoteObjectId};
use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::connection::Session;
use super::fault::{Fault, Outcome, unless_gone};
use super::helpers::{HELPERS, helper_call};
use super::tab::Evaluated;
use super::visit::Visit;
use crate::sources::journey::Locator;
use crate::support::wording::cut;

pub const ELEMENT_PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What an element must be before a step can use it.
#[derive(Clone, Copy, Serialize)]
pub struct Needs {
    visible: bool,
    enabled: bool,
    /// Nothing covers the point where it would be clicked.
    pointer: bool,
}

impl Needs {
    pub const ATTACHED: Needs = Needs { visible: false, enabled: false, pointer: false };
    pub const VISIBLE: Needs = Needs { visible: true, ..Needs::ATTACHED };
    pub const READY: Needs = Needs { enabled: true, ..Needs::VISIBLE };
    pub const HOVERABLE: Needs = Needs { pointer: true, ..Needs::VISIBLE };
    pub const CLICKABLE: Needs = Needs { pointer: true, ..Needs::READY };
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Chosen {
    pub x: f64,
    pub y: f64,
    problem: Option<String>,
}

/// How many elements match, and what was read from the first.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub count: u32,
    pub value: Option<String>,
}

/// The pace and the deadline of a step that waits for something.
pub struct Polling {
    deadline: Instant,
    has_waited: bool,
}

impl Polling {
    pub fn new(patience: Duration) -> Polling {
        Polling { deadline: Instant::now() + patience, has_waited: false }
    }

    /// Waits a moment, with the page's timers running freely. Returns false once the time is up.
    pub async fn again(&mut self, visit: &mut Visit<'_>) -> Outcome<bool> {
        visit.take_refusal()?;
        if self.has_waited && Instant::now() >= self.deadline {
            return Ok(false);
        }
        visit.set_horizon(None).await?;
        self.has_waited = true;
        tokio::time::sleep(POLL_INTERVAL).await;
        Ok(true)
    }
}

impl Visit<'_> {
    /// Waits for the first match that is fit for use, which the page's helpers then know as the chosen one.
    pub(super) async fn choose(&mut self, locator: &Locator, needs: Needs) -> Outcome<Chosen> {
        let mut polling = Polling::new(ELEMENT_PATIENCE);
        loop {
            let problem = match self.with_matches::<Chosen>(locator, "choose", json!([needs])).await? {
                Some(Chosen { problem: Some(problem), .. }) => problem,
                Some(chosen) => return Ok(chosen),
                None => "no page is open".to_owned(),
            };
            if !polling.again(self).await? {
                let problem = self.excerpt(&problem, 120);
                return Err(format!("waited {ELEMENT_PATIENCE:?} for {locator}, but {problem}").into());
            }
        }
    }

    /// The start of a page's text. It is redacted before it is cut, or half a secret would remain.
    pub(super) fn excerpt(&self, text: &str, length: usize) -> String {
        cut(&self.settings.site.secrets.redact(text), length)
    }

    pub(super) async fn read_first(&mut self, locator: &Locator, what: &str, name: Value) -> Outcome<Option<Reading>> {
        self.with_matches(locator, "read", json!([what, name])).await
    }

    /// Calls a helper with the matches. `None` while the page is between documents.
    async fn with_matches<T: DeserializeOwned>(
        &mut self,
        locator: &Locator,
        name: &str,
        rest: Value,
    ) -> Outcome<Option<T>> {
        let call = |matches: &str| format!("{HELPERS}?.elements.{name}({matches}, ...{rest})");
        let ask = async {
            let Locator::Role { value: role, name, exact } = locator else {
                return self.tab.evaluate(call(&helper_call("elements.find", [locator]))).await;
            };
            let ids = self.dom_ids_by_role(role, name.as_deref(), *exact).await?;
            let resolve = |id: &u32| {
                let params = ResolveNodeParams::builder().backend_node_id(BackendNodeId::new(*id)).build();
                self.tab.session.call_as::<Value, _>(params)
            };
            let resolved = join_all(ids.iter().map(resolve)).await;
            let objects: Vec<RemoteObjectId> = resolved
                .iter()
                .flatten()
                .filter_map(|it| Some(RemoteObjectId::new(it["object"]["objectId"].as_str()?)))
                .collect();
            let Some(first) = objects.first().cloned() else { return self.tab.evaluate(call("[]")).await };
            let function =
                format!("(...nodes) => {}", call("nodes.map((it) => it.nodeType === 3 ? it.parentElement : it)"));
            let params = CallFunctionOnParams {
                object_id: Some(first),
                arguments: Some(objects.into_iter().map(|id| CallArgument::builder().object_id(id).build()).collect()),
                return_by_value: Some(true),
                ..CallFunctionOnParams::new(function)
            };
            self.tab.session.call_as::<Evaluated, _>(params).await?.into_value()
        };
        Ok(unless_gone(ask.await)?.flatten())
    }

    pub(super) async fn remote_element(&self, expression: String) -> Outcome<Option<RemoteObjectId>> {
        Ok(self.tab.evaluate_remote(expression, false).await?.into_remote()?.object_id.map(RemoteObjectId::new))
    }
}

pub async fn dom_id(session: &Session, element: RemoteObjectId) -> Outcome<u32> {
    let described: Value = session.call_as(DescribeNodeParams::builder().object_id(element).depth(0).build()).await?;
    let id =
        described["node"]["backendNodeId"].as_u64().ok_or_else(|| Fault::Refused("the element has gone".into()))?;
    Ok(id as u32)
}

pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
