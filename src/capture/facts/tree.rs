//! `snapshot`: the accessibility tree, or as much of it as the step asks for.

use crate::browser::{BrowserResult, RARE_STATES, UNPRINTED};
use crate::capture::model::{LANDMARK_ROLES, Node};
use crate::capture::visit::{Detail, Visit};
use crate::sources::journey::SnapshotOptions;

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

pub async fn read(visit: &mut Visit<'_>, options: &SnapshotOptions) -> BrowserResult<Vec<Node>> {
    let (mut tree, detail) = (Vec::new(), visit.recording.detail);
    match &options.within {
        Some(selector) => shape(&visit.page.subtree(selector).await?, options, detail, &mut tree),
        None => shape(visit.page.tree().await?, options, detail, &mut tree),
    }
    if let Some(depth) = options.depth {
        cut_below(&mut tree, depth);
    }
    Ok(tree)
}

fn shape(nodes: &[Node], options: &SnapshotOptions, detail: Detail, into: &mut Vec<Node>) {
    for source in nodes {
        let role = source.role.as_str();
        if options.compact && matches!(role, "ListMarker" | "LineBreak") {
            continue;
        }
        let is_interactive =
            INTERACTIVE_ROLES.contains(&role) || (LANDMARK_ROLES.contains(&role) && !source.name.is_empty());
        if options.interactive && !is_interactive {
            shape(&source.children, options, detail, into);
            continue;
        }
        let mut node = source.without_children();
        node.children.reserve_exact(source.children.len());
        shape(&source.children, options, detail, &mut node.children);
        node.attrs.retain(|(key, _)| detail == Detail::Comparison || !RARE_STATES.contains(&key.as_str()));
        let is_bare =
            node.name.is_empty() && node.value.is_empty() && node.children.is_empty() && node.attrs.is_empty();
        node.attrs.retain(|(key, _)| key != UNPRINTED && (options.urls || key != "url"));
        if !(options.compact && is_bare) {
            into.push(node);
        }
    }
}

fn cut_below(nodes: &mut [Node], depth: u32) {
    for node in nodes {
        if depth == 0 { node.children.clear() } else { cut_below(&mut node.children, depth - 1) }
    }
}
