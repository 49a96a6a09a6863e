//! Chrome's accessibility tree, tidied into [`Node`]s.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::accessibility::GetFullAxTreeParams;
use chromiumoxide::cdp::browser_protocol::dom::GetFrameOwnerParams;
use chromiumoxide::cdp::browser_protocol::page::FrameId;
use futures::future::{LocalBoxFuture, try_join_all};
use serde::Deserialize;
use serde_json::Value;

use super::activity::Frame;
use super::elements::{collapse, dom_id};
use super::fault::{Fault, Outcome, unless_gone};
use super::helpers::helper_call;
use super::tab::Tab;
use super::visit::{Purpose, Visit};
use crate::capture::model::{LANDMARK_ROLES, Node, TEXT_ROLE};
use crate::sources::journey::SnapshotOptions;

const MAX_DEPTH: usize = 1000;
const MAX_NODES: usize = 2_000_000;
const PROPERTIES: [&str; 8] = ["level", "checked", "pressed", "expanded", "selected", "disabled", "required", "url"];
/// Compared where they are true, but no part of a transcript.
const COMPARED_STATES: [&str; 3] = ["readonly", "invalid", "multiselectable"];
const INTERACTIVE_ROLES: [&str; 18] = [
    "button",
    "checkbox",
    "combobox",
    "heading",
    "link",
    "listbox",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "tab",
    "textbox",
    "treeitem",
];
/// Marks a node that has a property which does not print, so that `-c` keeps it.
const UNPRINTED: &str = "unprinted";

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
    fn convert(&mut self, raw: &RawNode, depth: usize, into: &mut Vec<Node>) -> Outcome {
        let role = raw.role.value.as_str().unwrap_or_default();
        if role == "InlineTextBox" {
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(Fault::Broken(format!("the page is nested more than {MAX_DEPTH} deep")));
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
    let states = COMPARED_STATES.into_iter().filter(holds).map(|name| (name.to_owned(), "true".to_owned()));
    PROPERTIES.into_iter().filter_map(attribute).chain(states).collect()
}

fn shape(nodes: &[Node], options: &SnapshotOptions, into: &mut Vec<Node>) {
    for source in nodes {
        let role = source.role.as_str();
        if options.compact && matches!(role, "ListMarker" | "LineBreak") {
            continue;
        }
        let is_interactive =
            INTERACTIVE_ROLES.contains(&role) || (LANDMARK_ROLES.contains(&role) && !source.name.is_empty());
        if options.interactive && !is_interactive {
            shape(&source.children, options, into);
            continue;
        }
        let mut node = source.without_children();
        node.children.reserve_exact(source.children.len());
        shape(&source.children, options, &mut node.children);
        let is_bare =
            node.name.is_empty() && node.value.is_empty() && node.children.is_empty() && node.attrs.is_empty();
        node.attrs.retain(|(key, _)| key != UNPRINTED && (options.urls || key != "url"));
        if !(options.compact && is_bare) {
            into.push(node);
        }
    }
}

fn drop_compared_states(nodes: &mut [Node]) {
    for node in nodes {
        node.attrs.retain(|(key, _)| !COMPARED_STATES.contains(&key.as_str()));
        drop_compared_states(&mut node.children);
    }
}

fn cut_below(nodes: &mut [Node], depth: u32) {
    for node in nodes {
        if depth == 0 { node.children.clear() } else { cut_below(&mut node.children, depth - 1) }
    }
}

async fn raw_nodes(frame: &Frame) -> Outcome<Vec<RawNode>> {
    let params = GetFullAxTreeParams { depth: None, frame_id: Some(FrameId::new(&frame.id)) };
    let RawTree { nodes } = frame.session.call_as(params).await?;
    if nodes.len() > MAX_NODES {
        return Err(Fault::Broken(format!("the page's accessibility tree has over {MAX_NODES} nodes")));
    }
    Ok(nodes)
}

impl Tab {
    pub fn main_frame(&self) -> Outcome<Frame> {
        self.frames().into_iter().next().ok_or_else(|| Fault::Step("no page is open".into()))
    }

    /// The frames directly inside `frame`, each with the DOM id of its element.
    pub async fn child_frames(&self, frame: &Frame) -> Outcome<Vec<(u32, Frame)>> {
        let parents = self.watch.read(|activity| activity.frame_parents.clone());
        let children = self.frames().into_iter().filter(|it| parents.contains(&(it.id.clone(), frame.id.clone())));
        let with_owner = async |child: Frame| -> Outcome<_> {
            let owner = frame.session.call_as::<Value, _>(GetFrameOwnerParams::new(child.id.clone())).await;
            Ok(unless_gone(owner)?.and_then(|owner| owner["backendNodeId"].as_u64()).map(|id| (id as u32, child)))
        };
        Ok(try_join_all(children.map(with_owner)).await?.into_iter().flatten().collect())
    }

    /// The tree of `frame`, or of its element `root`, with the content of frames in place.
    fn tree_of(&self, frame: Frame, root: Option<u32>) -> LocalBoxFuture<'_, Outcome<Vec<Node>>> {
        Box::pin(async move {
            let nodes = raw_nodes(&frame).await?;
            let mut frames = HashMap::new();
            for (owner, child) in self.child_frames(&frame).await? {
                frames.insert(owner, unless_gone(self.tree_of(child, None).await)?.unwrap_or_default());
            }
            let is_root = |node: &&RawNode| root.map_or(node.parent_id.is_none(), |root| node.dom == root);
            let root = nodes.iter().find(is_root).ok_or_else(|| {
                Fault::Refused(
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

impl Visit<'_> {
    pub(super) async fn snapshot(&mut self, options: &SnapshotOptions) -> Outcome<Vec<Node>> {
        let mut tree = Vec::new();
        if let Some(selector) = &options.within {
            let element = self.remote_element(format!("{}[0]", helper_call("elements.query", [selector]))).await?;
            let root = dom_id(&self.tab.session, element.ok_or(format!("nothing matches {selector}"))?).await?;
            shape(&self.read_tree(Some(root)).await?, options, &mut tree);
        } else {
            if self.known_tree.is_none() {
                self.known_tree = Some(self.read_tree(None).await?);
            }
            shape(self.known_tree.as_deref().unwrap_or_default(), options, &mut tree);
        }
        if let Some(depth) = options.depth {
            cut_below(&mut tree, depth);
        }
        Ok(tree)
    }

    async fn read_tree(&self, root: Option<u32>) -> Outcome<Vec<Node>> {
        let mut tree = self.tab.tree_of(self.tab.main_frame()?, root).await?;
        if self.settings.purpose == Purpose::Check {
            drop_compared_states(&mut tree);
        }
        Ok(tree)
    }

    /// In document order.
    pub(super) async fn dom_ids_by_role(&self, role: &str, name: Option<&str>, exact: bool) -> Outcome<Vec<u32>> {
        let nodes = raw_nodes(&self.tab.main_frame()?).await?;
        let mut by_id: HashMap<&str, &RawNode> = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
        let name_fits = |node: &RawNode, name: &str| {
            let actual = collapse(&node.name.text());
            if exact { actual == name } else { actual.to_lowercase().contains(&name.to_lowercase()) }
        };
        let mut pending: Vec<&RawNode> = nodes.iter().find(|node| node.parent_id.is_none()).into_iter().collect();
        let mut ids = Vec::new();
        while let Some(node) = pending.pop() {
            if !node.ignored
                && node.role.text().eq_ignore_ascii_case(role)
                && name.is_none_or(|name| name_fits(node, name))
            {
                ids.push(node.dom);
            }
            pending.extend(node.child_ids.iter().rev().filter_map(|id| by_id.remove(id.as_str())));
        }
        Ok(ids)
    }
}
