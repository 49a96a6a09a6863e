//! Differences between two HTTP responses.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::difference::{BodySubject, Difference, SectionName, Subject, Value};
use super::json::diff_json;
use super::lines::{TextKind, diff_lines};
use crate::capture::model::{Binary, Body, Response};
use crate::support::json::Json;

enum ParsedBody<'a> {
    Empty,
    Json(Json<'a>),
    Text(&'a str),
    TextType(&'a str),
    Binary(&'a Binary),
}

impl<'a> ParsedBody<'a> {
    fn of(body: &'a Body) -> ParsedBody<'a> {
        match body {
            Body::Empty => ParsedBody::Empty,
            Body::Json(text) | Body::Events(text) => Json::parse(text).map_or(ParsedBody::Text(text), ParsedBody::Json),
            Body::Text(text) => ParsedBody::Text(text),
            Body::TextType(media_type) => ParsedBody::TextType(media_type),
            Body::Binary(binary) => ParsedBody::Binary(binary),
        }
    }

    fn whole(&self) -> Option<(Subject, Value)> {
        Some(match self {
            ParsedBody::Empty => return None,
            ParsedBody::Json(json) => (Subject::Body(BodySubject { path: Vec::new(), item: None }), Value::json(json)),
            ParsedBody::Text(text) | ParsedBody::TextType(text) => (Subject::Text, Value::text(*text)),
            ParsedBody::Binary(Binary { length, media_type, digest, .. }) => {
                let digest = digest.as_ref().map(|digest| format!(", sha256 {digest}")).unwrap_or_default();
                (Subject::Binary, Value::text(format!("{length} bytes, {media_type}{digest}")))
            }
        })
    }
}

pub fn diff_responses(section: &Arc<SectionName>, baseline: &Response, target: &Response) -> Vec<Difference> {
    let mut found = Vec::new();
    // HTTP/2 has no reason phrase.
    let has_reasons = !baseline.reason.is_empty() && !target.reason.is_empty();
    if baseline.status != target.status || (has_reasons && baseline.reason != target.reason) {
        let [old, new] = [baseline, target].map(|response| Some(Value::text(response.status_line())));
        found.push(Difference::of_values(section, Subject::Status, old, new));
    }
    for name in baseline.headers.keys().chain(target.headers.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [baseline, target].map(|response| response.headers.get(name).map(Value::text));
        if old != new && !is_only_reordered(name, [&old, &new]) {
            found.push(Difference::of_values(section, Subject::Header(name.clone()), old, new));
        }
    }
    if baseline.body != target.body {
        let is_markup = target.headers.get("content-type").is_some_and(|it| it.contains("html") || it.contains("xml"));
        found.extend(diff_bodies(
            section,
            &baseline.body,
            &target.body,
            if is_markup { TextKind::Markup } else { TextKind::Plain },
        ));
    }
    found
}

/// Some frameworks list the members of these headers in another order with each start.
fn is_only_reordered<'a>(header: &str, [old, new]: [&'a Option<Value>; 2]) -> bool {
    let members = |value: &'a Value| BTreeSet::from_iter(value.text.split(',').map(str::trim));
    (matches!(header, "allow" | "vary") || header.starts_with("access-control-"))
        && old.as_ref().map(members) == new.as_ref().map(members)
}

fn diff_bodies(section: &Arc<SectionName>, baseline: &Body, target: &Body, kind: TextKind) -> Vec<Difference> {
    let (old, new) = rayon::join(|| ParsedBody::of(baseline), || ParsedBody::of(target));
    let of = |subject, old, new| Difference::of_values(section, subject, old, new);
    match (&old, &new) {
        (ParsedBody::Json(old), ParsedBody::Json(new)) => diff_json(section, old, new),
        (ParsedBody::Text(old), ParsedBody::Text(new)) => diff_lines(section, old, new, kind),
        _ => match (old.whole(), new.whole()) {
            (Some((one, old)), Some((other, new)))
                if std::mem::discriminant(&one) == std::mem::discriminant(&other) =>
            {
                (old != new).then(|| of(one, Some(old), Some(new))).into_iter().collect()
            }
            (old, new) => {
                let removed = old.map(|(subject, old)| of(subject, Some(old), None));
                removed.into_iter().chain(new.map(|(subject, new)| of(subject, None, Some(new)))).collect()
            }
        },
    }
}
