//! Takes secrets out of a finished capture. A token is known to be one only when a later request sends it, so
//! nothing is redacted before the file has ended.

use std::borrow::Cow;
use std::collections::BTreeSet;

use memchr::memmem;

use crate::capture::model::{Body, Capture, Content, Note, NoteKind};
use crate::support::json::Json;
use crate::support::safety::COOKIE_MARK;
use crate::support::secrets::Secrets;
use crate::support::wording::cut;

const MAX_MESSAGE_LENGTH: usize = 1000;

/// Headings stay: they are the file's own text, and they pair the two sites' sections.
pub fn redact_capture(capture: &mut Capture, secrets: &Secrets) {
    for section in &mut capture.sections {
        let Content::Response(response) = &mut section.content else { continue };
        response.headers.values_mut().for_each(|value| secrets.redact_in_place(value));
        match &mut response.body {
            Body::Json(text) | Body::Events(text) => redact_json(text, secrets),
            Body::Text(text) => secrets.redact_in_place(text),
            Body::Empty | Body::TextType(_) | Body::Binary(_) => {}
        }
        if let Body::Json(text) | Body::Events(text) | Body::Text(text) = &response.body {
            let names: BTreeSet<&str> =
                text.split(COOKIE_MARK).skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0)).collect();
            let masked =
                |name| Note::new(NoteKind::NotCompared, format!("the value of the cookie {name}, where a body has it"));
            capture.notes.extend(names.into_iter().map(masked));
        }
    }
    capture.timeline.iter_mut().for_each(|event| secrets.redact_in_place(&mut event.text));
    capture.notes.iter_mut().for_each(|note| secrets.redact_in_place(&mut note.detail));
    if let Some(failure) = &mut capture.failure {
        // Cut last, or the start of a secret could be left standing.
        failure.message = cut(&secrets.redact(&failure.message), MAX_MESSAGE_LENGTH);
    }
}

/// Goes through the values where an escape could disguise a secret, or where replacing text could break the JSON.
fn redact_json(text: &mut String, secrets: &Secrets) {
    let has_escapes = [r"\u", r"\/"].iter().any(|escape| memmem::find(text.as_bytes(), escape.as_bytes()).is_some());
    if !has_escapes && secrets.redact(text) == *text {
        return;
    }
    if let Some(mut json) = Json::parse(text)
        && redact_values(&mut json, secrets)
    {
        *text = json.compact();
    }
    secrets.redact_in_place(text);
}

/// Whether anything changed.
fn redact_values(json: &mut Json, secrets: &Secrets) -> bool {
    let redact = |text: &mut Cow<str>| {
        let redacted = secrets.redact(text);
        let changed = redacted != *text;
        if changed {
            *text = redacted.into();
        }
        changed
    };
    match json {
        Json::Null | Json::Bool(_) => false,
        Json::String(text) => redact(text),
        Json::Number(number) => {
            let mut text = Cow::Borrowed(*number);
            let changed = redact(&mut text);
            if changed {
                *json = Json::String(text);
            }
            changed
        }
        Json::Array(items) => items.iter_mut().fold(false, |changed, item| changed | redact_values(item, secrets)),
        Json::Object(members) => members
            .iter_mut()
            .fold(false, |changed, (key, value)| changed | redact(key) | redact_values(value, secrets)),
    }
}
