//! Finds elements, in the page or else in its frames, and hands them to our page scripts.

use chromiumoxide::cdp::browser_protocol::dom::{
    BackendNodeId, DescribeNodeParams, ResolveNodeParams, SetFileInputFilesParams,
};
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, ExecutionContextId, RemoteObjectId,
};
use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tree::{dom_ids_by_role, roles_and_names};
use super::{Page, Point};
use crate::browser::error::{BrowserError, BrowserResult, unless_gone};
use crate::browser::events::activity::Frame;
use crate::browser::protocol::connection::Session;
use crate::browser::scripts::{HELPERS, function_call, helper_call};
use crate::browser::tab::Evaluated;

/// As `elements.js` says it.
pub const NOTHING_MATCHES: &str = "nothing matches";

pub enum ElementQuery<'a> {
    /// The argument of `elements.find`.
    Script(Value),
    /// As the accessibility tree has them.
    Role { role: &'a str, name: Option<&'a str>, exact: bool },
}

/// Where an element would be clicked, or why it cannot be used.
#[derive(Deserialize)]
pub struct Choice {
    #[serde(flatten)]
    pub point: Point,
    pub problem: Option<String>,
}

/// A frame inside the page.
#[derive(Clone)]
pub(super) struct InnerFrame {
    frame: Frame,
    /// Each frame around it, the nearest first, with the DOM id of the element there that holds it.
    holders: Vec<(Frame, u32)>,
}

impl Frame {
    /// Calls `elements.NAME` with the matches and then `arguments`. `None` while it is between documents.
    async fn call_with_matches<T: DeserializeOwned>(
        &self,
        query: &ElementQuery<'_>,
        name: &str,
        arguments: &Value,
    ) -> BrowserResult<Option<T>> {
        let answer = async {
            match query {
                ElementQuery::Script(query) => {
                    let matches = helper_call("elements.find", [query]);
                    self.evaluate(format!("{HELPERS}?.elements.{name}({matches}, ...{arguments})")).await
                }
                ElementQuery::Role { role, name: label, exact } => {
                    self.call_with_nodes(&dom_ids_by_role(self, role, *label, *exact).await?, name, arguments).await
                }
            }
        };
        Ok(unless_gone(answer.await)?.flatten())
    }

    /// Leaves out the nodes that have gone.
    async fn call_with_nodes<T: DeserializeOwned>(
        &self,
        dom_ids: &[u32],
        name: &str,
        arguments: &Value,
    ) -> BrowserResult<T> {
        let context = Some(ExecutionContextId::new(self.context));
        let resolve = |id: &u32| {
            let params = ResolveNodeParams::builder().backend_node_id(BackendNodeId::new(*id)).build();
            self.session.call_as::<Value, _>(ResolveNodeParams { execution_context_id: context, ..params })
        };
        let resolved = join_all(dom_ids.iter().map(resolve)).await;
        let objects = resolved.iter().flatten().filter_map(|node| node["object"]["objectId"].as_str());
        let elements = "nodes.map((it) => it.nodeType === 3 ? it.parentElement : it)";
        let params = CallFunctionOnParams {
            execution_context_id: context,
            arguments: Some(
                objects.map(|id| CallArgument::builder().object_id(RemoteObjectId::new(id)).build()).collect(),
            ),
            return_by_value: Some(true),
            ..CallFunctionOnParams::new(format!("(...nodes) => {HELPERS}?.elements.{name}({elements}, ...{arguments})"))
        };
        self.session.call_as::<Evaluated, _>(params).await?.into_value()
    }
}

impl InnerFrame {
    /// The same place in the page's window. With `must_reach`, nothing may cover it on the way.
    async fn place_in_page(&self, point: Point, must_reach: bool) -> BrowserResult<Choice> {
        let mut choice = Choice { point, problem: None };
        for (holder, element) in &self.holders {
            let arguments = json!([choice.point.x, choice.point.y, must_reach]);
            choice = holder.call_with_nodes(&[*element], "placeOutsideFrame", &arguments).await?;
            if choice.problem.is_some() {
                break;
            }
        }
        Ok(choice)
    }
}

impl Page<'_> {
    /// Those that are shown, each before those inside it.
    async fn inner_frames(&self) -> BrowserResult<Vec<InnerFrame>> {
        let (mut found, mut pending) =
            (Vec::new(), vec![InnerFrame { frame: self.tab.main_frame()?, holders: Vec::new() }]);
        while let Some(outer) = pending.pop() {
            for (element, frame) in self.tab.child_frames(&outer.frame).await?.into_iter().rev() {
                let is_shown = outer.frame.call_with_nodes(&[element], "isAnyVisible", &json!([])).await;
                if unless_gone(is_shown)?.flatten() == Some(true) {
                    let holders = [&[(outer.frame.clone(), element)], &outer.holders[..]].concat();
                    pending.push(InnerFrame { frame, holders });
                }
            }
            found.extend(Some(outer).filter(|outer| !outer.holders.is_empty()));
        }
        Ok(found)
    }

    /// Calls `elements.read` in the page, and in its frames until one `has_matches`.
    pub async fn read_matches<T: DeserializeOwned>(
        &self,
        query: &ElementQuery<'_>,
        arguments: Value,
        has_matches: impl Fn(&T) -> bool,
    ) -> BrowserResult<Option<T>> {
        let Ok(main) = self.tab.main_frame() else { return Ok(None) };
        let in_page = main.call_with_matches(query, "read", &arguments).await?;
        if in_page.as_ref().is_some_and(|found| !has_matches(found)) {
            for InnerFrame { frame, .. } in self.inner_frames().await? {
                if let Some(found) = frame.call_with_matches(query, "read", &arguments).await?.filter(&has_matches) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(in_page)
    }

    /// Takes the first match that has what `elements.choose` is told that it `needs`. `None` between documents.
    pub async fn choose(&mut self, query: &ElementQuery<'_>, needs: Value) -> BrowserResult<Option<Choice>> {
        let (Ok(main), must_reach) = (self.tab.main_frame(), needs["pointer"] == true) else { return Ok(None) };
        let arguments = json!([needs]);
        self.chosen_in = None;
        let mut best: Option<Choice> = main.call_with_matches(query, "choose", &arguments).await?;
        let is_unmatched = |choice: &Choice| choice.problem.as_deref() == Some(NOTHING_MATCHES);
        if best.as_ref().is_some_and(is_unmatched) {
            for inner in self.inner_frames().await? {
                let found = inner.frame.call_with_matches(query, "choose", &arguments).await?;
                let Some(mut choice) = found.filter(|choice| !is_unmatched(choice)) else { continue };
                if choice.problem.is_none() && must_reach {
                    // A frame in another process scrolls the page, and takes clicks, only once both are drawn.
                    inner.frame.call::<Value>("clock.frame", ()).await?;
                    self.next_frame().await?;
                    choice = unless_gone(inner.place_in_page(choice.point, true).await)?.unwrap_or(choice);
                }
                self.chosen_in = Some(inner);
                if best.insert(choice).problem.is_none() {
                    break;
                }
            }
        }
        Ok(best)
    }

    /// What a query of this kind could find, each with its role if it goes by one.
    pub async fn candidates(&self, query: &ElementQuery<'_>) -> BrowserResult<Vec<(String, String)>> {
        Ok(match query {
            ElementQuery::Script(query) => {
                let texts = self.call_in_frames::<Vec<String>>("elements.candidates", [query]).await?.concat();
                texts.into_iter().map(|text| (String::new(), text)).collect()
            }
            ElementQuery::Role { .. } => {
                join_all(self.tab.frames().iter().map(roles_and_names)).await.into_iter().flatten().flatten().collect()
            }
        })
    }

    fn frame_of_chosen(&self) -> BrowserResult<Frame> {
        self.chosen_in.as_ref().map_or_else(|| self.tab.main_frame(), |inner| Ok(inner.frame.clone()))
    }

    /// Calls `elements.NAME` where the chosen element is.
    pub async fn call_chosen<T: DeserializeOwned>(&self, name: &str, arguments: impl Serialize) -> BrowserResult<T> {
        self.frame_of_chosen()?.evaluate(helper_call(&format!("elements.{name}"), arguments)).await
    }

    /// The new point to click, if the chosen element is no longer at this one.
    pub async fn follow_chosen(&self, point: Point) -> BrowserResult<Option<Point>> {
        let Some(inner) = &self.chosen_in else { return self.call_chosen("followChosen", (point.x, point.y)).await };
        let Some(inside) = self.call_chosen("followChosen", (-1e9, -1e9)).await? else { return Ok(None) };
        let Choice { point: now, problem } = inner.place_in_page(inside, true).await?;
        Ok(Some(now).filter(|now| problem.is_none() && (now.x - point.x).hypot(now.y - point.y) > 2.0))
    }

    /// Its left, top, width and height in the page's window, once it is in view.
    pub async fn chosen_box(&self) -> BrowserResult<[f64; 4]> {
        let [x, y, width, height] = self.call_chosen("chosenBox", ()).await?;
        let Some(inner) = &self.chosen_in else { return Ok([x, y, width, height]) };
        self.next_frame().await?;
        let Point { x, y } = inner.place_in_page(Point { x, y }, false).await?.point;
        Ok([x, y, width, height])
    }

    /// Gives files, by their absolute paths, to the chosen input.
    pub async fn upload(&self, files: Vec<String>) -> BrowserResult {
        let frame = self.frame_of_chosen()?;
        let input = frame.evaluation(helper_call("elements.fileInput", [files.len()]));
        let object_id = frame.session.call_as::<Evaluated, _>(input).await?.into_remote()?.object_id;
        let params = SetFileInputFilesParams {
            object_id: object_id.map(RemoteObjectId::new),
            ..SetFileInputFilesParams::new(files)
        };
        frame.session.call(params).await.map(drop)
    }

    /// Of the nodes in the list that the body of a function returns.
    pub async fn dom_ids_of(&self, body: &str) -> BrowserResult<Vec<u32>> {
        let list = self.tab.main_frame()?.list_with_dom_ids(function_call(body)).await?;
        Ok(list.iter().filter_map(|node| Some(node["value"]["backendNodeId"].as_u64()? as u32)).collect())
    }

    /// Of the first match.
    pub(super) async fn dom_id_of(&self, selector: &str) -> BrowserResult<u32> {
        let first = format!("{}[0]", helper_call("elements.query", [selector]));
        let element = self.tab.evaluate_remote(first, false).await?.into_remote()?.object_id.map(RemoteObjectId::new);
        dom_id(&self.tab.session, element.ok_or(format!("{NOTHING_MATCHES} {selector}"))?).await
    }
}

pub async fn dom_id(session: &Session, element: RemoteObjectId) -> BrowserResult<u32> {
    let described: Value = session.call_as(DescribeNodeParams::builder().object_id(element).depth(0).build()).await?;
    let id = described["node"]["backendNodeId"]
        .as_u64()
        .ok_or_else(|| BrowserError::Refused("the element has gone".into()))?;
    Ok(id as u32)
}
