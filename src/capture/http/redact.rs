//! Takes secrets out of a finished capture. A token is known to be one only when a later request sends it, so
//! nothing is redacted before the file has ended.

use std::borrow::Cow;

use memchr::memmem;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::capture::model::{Body, Capture, Content};
use crate::support::json::Json;
use crate::support::secrets::Secrets;
use crate::support::wording::cut;

/// A shorter cookie that is a plain word or number, and that scripts may read, is a setting such as `theme=dark`.
const MIN_TOKEN_LENGTH: usize = 8;
const MAX_MESSAGE_LENGTH: usize = 1000;

/// Hides `value`, also as it reads once a URL's path or query has been normalised.
pub fn hide(secrets: &Secrets, value: &str, reference: &str) {
    secrets.hide(value, reference);
    let mut url = Url::parse("http://localhost").expect("a valid URL");
    url.set_query(Some(value));
    url.set_path(&format!("/{value}"));
    for spelling in [&url.path()[1..], url.query().unwrap_or_default()] {
        if spelling.len() > value.len() {
            secrets.hide(spelling, reference);
        }
    }
}

pub fn hide_cookie(secrets: &Secrets, name: &str, value: &str, http_only: bool) {
    let value = value.trim_matches('"');
    let is_plain = value.chars().all(|c| c.is_ascii_alphabetic() || c == '-') || value.parse::<u32>().is_ok();
    if (http_only || !is_plain || value.len() >= MIN_TOKEN_LENGTH) && !matches!(value, "true" | "false" | "null") {
        let reference = format!("{{{{cookie {}}}}}", name.replace(['"', '\\'], ""));
        secrets.hide(value, &reference);
        secrets.hide(&percent_decode_str(value).decode_utf8_lossy(), &reference);
    }
}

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
