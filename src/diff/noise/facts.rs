//! What noise detection asks of a difference.

use crate::diff::difference::{Aspect, Difference, Form, NodeSubject, Spot, Subject, Value, Verb};
use crate::diff::words::hash_with;
use crate::support::json::Json;

/// The name of the value that a difference is about; `None` if it is about a whole member of a list.
pub(super) fn value_name(difference: &Difference) -> Option<String> {
    let is_edit = difference.verb == Verb::Changed;
    match &difference.subject {
        Subject::Node(subject) => match &subject.aspect {
            Aspect::Field { name, .. } | Aspect::Look { name, .. } => Some(name.clone()),
            Aspect::Whole | Aspect::Rehomed(_) => None,
        },
        Subject::Line | Subject::Body(_) => is_edit.then(String::new),
        Subject::Header(name) => Some(format!("header {name}")),
        other => Some(format!("{other:?}")),
    }
}

pub(super) fn text(value: &Option<Value>) -> &str {
    value.as_ref().map_or("", |value| &value.text)
}

pub(super) fn is_move(difference: &Difference) -> bool {
    let is_half_of_a_move = matches!(difference.subject, Subject::Line)
        && difference.verb != Verb::Changed
        && difference.spots.iter().all(|spot| !spot.is_empty());
    difference.verb == Verb::Moved || is_half_of_a_move
}

/// A hash of the node or value that came or went.
pub(super) fn member(difference: &Difference) -> u64 {
    let outline = difference.node().map(|subject| subject.node.outline()).unwrap_or_default();
    [&outline, text(&difference.old), text(&difference.new)].into_iter().filter(|it| !it.is_empty()).fold(0, hash_with)
}

/// A hash of each name and value that one side has there, however the aligner cut them into members.
pub(super) fn contents(difference: &Difference, side: usize) -> Vec<u64> {
    fn of_json(json: &Json) -> Vec<u64> {
        match json {
            Json::Array(items) => items.iter().flat_map(of_json).collect(),
            Json::Object(members) => members.iter().flat_map(|(_, value)| of_json(value)).collect(),
            scalar => vec![hash_with(0, &scalar.text())],
        }
    }
    match (difference.node(), [&difference.old, &difference.new][side]) {
        (Some(NodeSubject { node, aspect: Aspect::Whole, .. }), _) => {
            let nodes = node.descendants().filter(|_| difference.verb == [Verb::Removed, Verb::Added][side]);
            nodes.flat_map(|it| [&it.name, &it.value]).filter(|it| !it.is_empty()).map(|it| hash_with(0, it)).collect()
        }
        (_, Some(Value { text, form: Form::JsonContainer })) => Json::parse(text).map_or(Vec::new(), |it| of_json(&it)),
        (_, value) => value.iter().map(|value| hash_with(0, &value.text)).collect(),
    }
}

pub(super) fn parent(spot: &[u32]) -> Spot {
    spot[..spot.len().saturating_sub(1)].to_vec()
}

pub(super) fn shown_area(difference: &Difference) -> u64 {
    let regions = difference.shown_in.iter().flat_map(|sighting| &sighting.regions);
    regions.map(|region| region.width as u64 * region.height as u64).sum()
}
