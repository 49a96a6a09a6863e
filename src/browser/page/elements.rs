//! Hands elements to our page scripts.

use chromiumoxide::cdp::browser_protocol::dom::{
    BackendNodeId, DescribeNodeParams, ResolveNodeParams, SetFileInputFilesParams,
};
use chromiumoxide::cdp::js_protocol::runtime::{CallArgument, CallFunctionOnParams, RemoteObjectId};
use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Page;
use crate::browser::error::{BrowserError, BrowserResult, unless_gone};
use crate::browser::protocol::connection::Session;
use crate::browser::scripts::{HELPERS, function_call, helper_call};
use crate::browser::tab::Evaluated;

pub enum ElementQuery<'a> {
    /// The argument of `elements.find`.
    Script(Value),
    /// As the accessibility tree has them.
    Role { role: &'a str, name: Option<&'a str>, exact: bool },
}

impl Page<'_> {
    /// Calls `elements.NAME` with the matches and then `arguments`. `None` while the page is between documents.
    pub async fn call_with_matches<T: DeserializeOwned>(
        &self,
        query: ElementQuery<'_>,
        name: &str,
        arguments: Value,
    ) -> BrowserResult<Option<T>> {
        let call = |matches: &str| format!("{HELPERS}?.elements.{name}({matches}, ...{arguments})");
        let answer = async {
            let objects = match query {
                ElementQuery::Script(query) => {
                    return self.evaluate(call(&helper_call("elements.find", [query]))).await;
                }
                ElementQuery::Role { role, name, exact } => {
                    self.resolve(&self.dom_ids_by_role(role, name, exact).await?).await
                }
            };
            let Some(first) = objects.first().cloned() else { return self.evaluate(call("[]")).await };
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
        Ok(unless_gone(answer.await)?.flatten())
    }

    /// Leaves out the nodes that have gone.
    async fn resolve(&self, dom_ids: &[u32]) -> Vec<RemoteObjectId> {
        let resolve = |id: &u32| {
            let params = ResolveNodeParams::builder().backend_node_id(BackendNodeId::new(*id)).build();
            self.tab.session.call_as::<Value, _>(params)
        };
        let resolved = join_all(dom_ids.iter().map(resolve)).await;
        resolved
            .iter()
            .flatten()
            .filter_map(|node| node["object"]["objectId"].as_str())
            .map(RemoteObjectId::new)
            .collect()
    }

    /// Gives files, by their absolute paths, to the input that `elements.choose` chose.
    pub async fn upload(&self, files: Vec<String>) -> BrowserResult {
        let object_id = self.remote_element(helper_call("elements.fileInput", [files.len()])).await?;
        let params = SetFileInputFilesParams { object_id, ..SetFileInputFilesParams::new(files) };
        self.tab.session.call(params).await.map(drop)
    }

    /// Of the nodes in the list that the body of a function returns.
    pub async fn dom_ids_of(&self, body: &str) -> BrowserResult<Vec<u32>> {
        let list = self.tab.main_frame()?.list_with_dom_ids(function_call(body)).await?;
        Ok(list.iter().filter_map(|node| Some(node["value"]["backendNodeId"].as_u64()? as u32)).collect())
    }

    /// Of the first match.
    pub(super) async fn dom_id_of(&self, selector: &str) -> BrowserResult<u32> {
        let element = self.remote_element(format!("{}[0]", helper_call("elements.query", [selector]))).await?;
        dom_id(&self.tab.session, element.ok_or(format!("nothing matches {selector}"))?).await
    }

    async fn remote_element(&self, expression: String) -> BrowserResult<Option<RemoteObjectId>> {
        Ok(self.tab.evaluate_remote(expression, false).await?.into_remote()?.object_id.map(RemoteObjectId::new))
    }
}

pub async fn dom_id(session: &Session, element: RemoteObjectId) -> BrowserResult<u32> {
    let described: Value = session.call_as(DescribeNodeParams::builder().object_id(element).depth(0).build()).await?;
    let id = described["node"]["backendNodeId"]
        .as_u64()
        .ok_or_else(|| BrowserError::Refused("the element has gone".into()))?;
    Ok(id as u32)
}
