//! What a difference is about, as far as noise is concerned: a value, or a member of a list.

use crate::capture::model::Side;
use crate::diff::difference::{Aspect, Difference, Form, NodeSubject, Subject, Value, Verb};
use crate::diff::words::hash_with;
use crate::support::json::Json;

/// The name of the value that a difference is about; `None` if it is about a whole member of a list.
pub fn value_name(difference: &Difference) -> Option<String> {
    let is_edit = difference.verb == Verb::Changed;
    match &difference.subject {
        Subject::Node(subject) => match &subject.aspect {
            Aspect::Field { name, .. } | Aspect::Visual { name, .. } => Some(name.clone()),
            Aspect::Whole | Aspect::Reparented(_) => None,
        },
        Subject::Line | Subject::Body(_) => is_edit.then(String::new),
        Subject::Header(name) => Some(format!("header {name}")),
        other => Some(format!("{other:?}")),
    }
}

pub fn text(value: &Option<Value>) -> &str {
    value.as_ref().map_or("", |value| &value.text)
}

pub fn is_move(difference: &Difference) -> bool {
    let is_half_of_a_move = matches!(difference.subject, Subject::Line)
        && difference.verb != Verb::Changed
        && difference.tree_paths.iter().all(|tree_path| !tree_path.is_empty());
    difference.verb == Verb::Moved || is_half_of_a_move
}

/// A hash of the node or value that came or went.
pub fn member_hash(difference: &Difference) -> u64 {
    let outline = difference.node().map(|subject| subject.node.outline()).unwrap_or_default();
    [&outline, text(&difference.old), text(&difference.new)].into_iter().filter(|it| !it.is_empty()).fold(0, hash_with)
}

/// The role of the node that came or went, or the form of the value.
pub fn member_kind(difference: &Difference) -> u64 {
    match (difference.node(), difference.old.as_ref().or(difference.new.as_ref())) {
        (Some(subject), _) => hash_with(0, &subject.node.role),
        (None, value) => value.map_or(0, |value| value.form as u64),
    }
}

/// Each name and value that one side has there, however the aligner cut them into members.
pub fn contents(difference: &Difference, side: Side) -> Vec<String> {
    match (difference.node(), difference.value_on(side)) {
        (Some(NodeSubject { node, aspect: Aspect::Whole, .. }), _) => {
            let nodes = node.descendants().filter(|_| difference.verb == Verb::only_on(side));
            nodes.flat_map(|node| [&node.name, &node.value]).filter(|text| !text.is_empty()).cloned().collect()
        }
        (_, Some(Value { text, form: Form::JsonContainer })) => {
            Json::parse(text).map_or(Vec::new(), |json| scalars_in(&json))
        }
        (_, value) => value.iter().map(|value| value.text.clone()).collect(),
    }
}

fn scalars_in(json: &Json) -> Vec<String> {
    match json {
        Json::Array(items) => items.iter().flat_map(scalars_in).collect(),
        Json::Object(members) => members.iter().flat_map(|(_, value)| scalars_in(value)).collect(),
        scalar => vec![scalar.text().into_owned()],
    }
}

pub fn parent(path: &[u32]) -> &[u32] {
    &path[..path.len().saturating_sub(1)]
}

/// How many pixels of a screenshot it covers.
pub fn shown_area(difference: &Difference) -> u64 {
    let regions = difference.shown_in.iter().flat_map(|shown| &shown.regions);
    regions.map(|region| region.width as u64 * region.height as u64).sum()
}
