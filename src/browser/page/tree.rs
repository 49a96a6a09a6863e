//! Chrome's accessibility tree, tidied into [`Node`]s.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::accessibility::GetFullAxTreeParams;
use chromiumoxide::cdp::browser_protocol::dom::GetFrameOwnerParams;
use chromiumoxide::cdp::browser_protocol::page::FrameId;
use futures::future::{LocalBoxFuture, try_join_all};
use serde::Deserialize;
use serde_json::Value;

use super::Page;
use crate::browser::data::{Node, TEXT_ROLE};
use crate::browser::error::{BrowserError, BrowserResult, unless_gone};
use crate::browser::events::activity::Frame;
use crate::browser::tab::Tab;
use crate::support::wording::{as_typed, collapse};

const MAX_DEPTH: usize = 1000;
const MAX_NODES: usize = 2_000_000;
const PROPERTIES: [&str; 8] = ["level", "checked", "pressed", "expanded", "selected", "disabled", "required", "url"];
/// A node has these only where they are true.
pub const RARE_STATES: [&str; 3] = ["readonly", "invalid", "multiselectable"];
/// Marks a node that has a property which does not print, so that it does not count as empty.
pub const UNPRINTED: &str = "unprinted";

#[derive(Deserialize)]
struct RawTree {
    nodes: Vec<RawNode>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawNode {
    node_id: String,
    ignored: bool,
    role: RawValue,
    name: RawValue,
    value: RawValue,
    properties: Vec<RawProperty>,
    parent_id: Option<String>,
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    dom: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawValue {
    value: Value,
    sources: Vec<NameSource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NameSource {
    r#type: String,
    value: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct RawProperty {
    name: String,
    value: RawValue,
}

impl RawValue {
    fn text(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

/// One frame's nodes, and the trees of its frames by the DOM id of their elements.
struct Converter<'a> {
    by_id: HashMap<&'a str, &'a RawNode>,
    frames: HashMap<u32, Vec<Node>>,
    /// Ids from another process could be mistaken for the page's own.
    has_own_ids: bool,
}

impl Converter<'_> {
    fn convert(&mut self, raw: &RawNode, depth: usize, into: &mut Vec<Node>) -> BrowserResult {
        let role = raw.role.value.as_str().unwrap_or_default();
        if role == "InlineTextBox" {
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(BrowserError::Broken(format!("the page is nested more than {MAX_DEPTH} deep")));
        }
        let mut children = self.frames.remove(&raw.dom).unwrap_or_default();
        for id in &raw.child_ids {
            // Taken out, so that a repeated id cannot loop.
            if let Some(child) = self.by_id.remove(id.as_str()) {
                self.convert(child, depth + 1, &mut children)?;
            }
        }
        let name = raw.name.text();
        if raw.ignored || role == "RootWebArea" || (matches!(role, "generic" | "none") && name.is_empty()) {
            into.append(&mut children);
            return Ok(());
        }
        if !name.is_empty() {
            drop_text_that_is_said_already(raw, &name, &mut children);
        }
        let value = Some(raw.value.text()).filter(|value| *value != name).unwrap_or_default();
        let dom = if self.has_own_ids { raw.dom } else { 0 };
        into.push(Node { role: role.to_owned(), attrs: attributes(raw, role), name, value, children, dom });
        Ok(())
    }
}

/// Text under a node stays only where neither the node's name nor its value tells it.
fn drop_text_that_is_said_already(raw: &RawNode, name: &str, children: &mut Vec<Node>) {
    let source = raw.name.sources.iter().find(|source| source.value.is_some());
    let is_editable = raw.properties.iter().any(|property| property.name == "editable");
    let own_text = || children.iter().filter(|it| it.role == TEXT_ROLE).map(|it| &*it.name).collect::<String>();
    let is_said = source.is_none_or(|source| source.r#type == "contents")
        || (is_editable && !raw.value.value.is_null())
        || [name, &raw.value.text()].map(collapse).contains(&collapse(&own_text()));
    children.retain(|child| child.role != TEXT_ROLE || !(is_said || child.name.trim().is_empty()));
}

fn attributes(raw: &RawNode, role: &str) -> Vec<(String, String)> {
    let attribute = |name: &str| {
        let value = raw.properties.iter().find(|property| property.name == name)?.value.text();
        let is_printed = match name {
            "selected" | "disabled" | "required" => value == "true",
            "url" => role == "link",
            _ => true,
        };
        Some(if is_printed { (name.to_owned(), value) } else { (UNPRINTED.to_owned(), String::new()) })
    };
    let holds = |name: &&str| raw.properties.iter().any(|it| it.name == *name && it.value.text() == "true");
    let states = RARE_STATES.into_iter().filter(holds).map(|name| (name.to_owned(), "true".to_owned()));
    PROPERTIES.into_iter().filter_map(attribute).chain(states).collect()
}

async fn raw_nodes(frame: &Frame) -> BrowserResult<Vec<RawNode>> {
    let params = GetFullAxTreeParams { depth: None, frame_id: Some(FrameId::new(&frame.id)) };
    let RawTree { nodes } = frame.session.call_as(params).await?;
    if nodes.len() > MAX_NODES {
        return Err(BrowserError::Broken(format!("the page's accessibility tree has over {MAX_NODES} nodes")));
    }
    Ok(nodes)
}

impl Tab {
    pub fn main_frame(&self) -> BrowserResult<Frame> {
        self.frames().into_iter().next().ok_or_else(|| BrowserError::Failed("no page is open".into()))
    }

    /// The frames directly inside `frame`, each with the DOM id of its element.
    pub async fn child_frames(&self, frame: &Frame) -> BrowserResult<Vec<(u32, Frame)>> {
        let parents = self.activity.read(|activity| activity.frame_parents.clone());
        let children = self.frames().into_iter().filter(|it| parents.contains(&(it.id.clone(), frame.id.clone())));
        let with_owner = async |child: Frame| -> BrowserResult<_> {
            let owner = frame.session.call_as::<Value, _>(GetFrameOwnerParams::new(child.id.clone())).await;
            Ok(unless_gone(owner)?.and_then(|owner| owner["backendNodeId"].as_u64()).map(|id| (id as u32, child)))
        };
        Ok(try_join_all(children.map(with_owner)).await?.into_iter().flatten().collect())
    }

    /// The tree of `frame`, or of its element `root`, with the content of frames in place.
    fn tree_of(&self, frame: Frame, root: Option<u32>) -> LocalBoxFuture<'_, BrowserResult<Vec<Node>>> {
        Box::pin(async move {
            let nodes = raw_nodes(&frame).await?;
            let mut frames = HashMap::new();
            for (owner, child) in self.child_frames(&frame).await? {
                frames.insert(owner, unless_gone(self.tree_of(child, None).await)?.unwrap_or_default());
            }
            let is_root = |node: &&RawNode| root.map_or(node.parent_id.is_none(), |root| node.dom == root);
            let root = nodes.iter().find(is_root).ok_or_else(|| {
                BrowserError::Refused(
                    "that element has no node in the accessibility tree: it is hidden, or only a wrapper".into(),
                )
            })?;
            let by_id = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
            let mut tree = Vec::new();
            Converter { by_id, frames, has_own_ids: frame.session.id == self.session.id }
                .convert(root, 0, &mut tree)?;
            Ok(tree)
        })
    }
}

impl Page<'_> {
    /// The whole accessibility tree, with the content of frames. It is read once for as long as the page is at rest.
    pub async fn tree(&mut self) -> BrowserResult<&[Node]> {
        if self.rest.known_tree.is_none() {
            self.rest.known_tree = Some(self.tab.tree_of(self.tab.main_frame()?, None).await?);
        }
        Ok(self.rest.known_tree.as_deref().unwrap_or_default())
    }

    /// Of the first element that `selector` matches.
    pub async fn subtree(&self, selector: &str) -> BrowserResult<Vec<Node>> {
        let root = self.dom_id_of(selector).await?;
        self.tab.tree_of(self.tab.main_frame()?, Some(root)).await
    }
}

/// In document order.
pub(super) async fn dom_ids_by_role(
    frame: &Frame,
    role: &str,
    name: Option<&str>,
    exact: bool,
) -> BrowserResult<Vec<u32>> {
    let nodes = raw_nodes(frame).await?;
    let mut by_id: HashMap<&str, &RawNode> = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
    let name = name.map(as_typed);
    let name_fits = |node: &RawNode, name: &str| {
        let actual = collapse(&as_typed(&node.name.text()));
        if exact { actual == name } else { actual.to_lowercase().contains(&name.to_lowercase()) }
    };
    let mut pending: Vec<&RawNode> = nodes.iter().find(|node| node.parent_id.is_none()).into_iter().collect();
    let mut ids = Vec::new();
    while let Some(node) = pending.pop() {
        if !node.ignored
            && node.role.text().eq_ignore_ascii_case(role)
            && name.as_ref().is_none_or(|name| name_fits(node, name))
        {
            ids.push(node.dom);
        }
        pending.extend(node.child_ids.iter().rev().filter_map(|id| by_id.remove(id.as_str())));
    }
    Ok(ids)
}

/// Of the nodes that are more than text.
pub(super) async fn roles_and_names(frame: &Frame) -> BrowserResult<Vec<(String, String)>> {
    let nodes = raw_nodes(frame).await?.into_iter().filter(|node| !node.ignored);
    let named = nodes.map(|node| (node.role.text(), collapse(&node.name.text())));
    Ok(named.filter(|(role, _)| role.starts_with(|c: char| c.is_ascii_lowercase())).collect())
}
