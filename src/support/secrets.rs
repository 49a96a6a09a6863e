//! Keeps secret values out of every output.

use std::sync::{Arc, RwLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Replacing anything shorter would garble ordinary text.
pub const MIN_SECRET_LENGTH: usize = 4;

const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SCRIPT_URL_COMPONENT: &AsciiSet =
    &URL_COMPONENT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');

/// The secret values seen so far, each with the reference that stands in for it. Clones share one list.
#[derive(Clone, Default)]
pub struct Secrets {
    longest_first: Arc<RwLock<Vec<(String, String)>>>,
}

impl Secrets {
    /// From now on `value`, in any usual encoding, reads as `reference`.
    pub fn hide(&self, value: &str, reference: &str) {
        if value.len() < MIN_SECRET_LENGTH {
            return;
        }
        let json = serde_json::Value::from(value).to_string();
        let spellings = [
            value.to_owned(),
            utf8_percent_encode(value, URL_COMPONENT).to_string(),
            utf8_percent_encode(value, SCRIPT_URL_COMPONENT).to_string(),
            url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            json[1..json.len() - 1].to_owned(),
            quick_xml::escape::partial_escape(value).into_owned(),
            STANDARD.encode(value),
        ];
        let mut known = self.longest_first.write().expect("no panic under this lock");
        for spelling in spellings {
            if known.iter().all(|(seen, _)| *seen != spelling) {
                known.push((spelling, reference.to_owned()));
            }
        }
        known.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    }

    /// Reads the variable that `$env:NAME` names and hides its value; any other word is returned as it is.
    pub fn resolve(&self, word: &str) -> Result<String, String> {
        let Some(name) = word.strip_prefix("$env:") else { return Ok(word.to_owned()) };
        let value = std::env::var(name).map_err(|_| format!("the environment variable {name} is not set"))?;
        if value.chars().count() < MIN_SECRET_LENGTH {
            return Err(format!("{word} has under {MIN_SECRET_LENGTH} characters, too few to keep out of the output"));
        }
        self.hide(&value, word);
        Ok(value)
    }

    pub fn redact_in_place(&self, text: &mut String) {
        for (value, reference) in self.longest_first.read().expect("no panic under this lock").iter() {
            if text.contains(value.as_str()) {
                *text = text.replace(value.as_str(), reference);
            }
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redact_in_place(&mut text);
        text
    }

    /// A list that starts with these secrets and grows on its own.
    pub fn fork(&self) -> Secrets {
        let known = self.longest_first.read().expect("no panic under this lock").clone();
        Secrets { longest_first: Arc::new(RwLock::new(known)) }
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secrets(..)")
    }
}
