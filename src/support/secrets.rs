//! Keeps secret values out of every output.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, OnceLock, RwLock};

use aho_corasick::AhoCorasick;

use super::spellings::spellings;

/// Replacing anything shorter would garble ordinary text.
pub const MIN_SECRET_LENGTH: usize = 4;

/// The secret values seen so far, each with the reference that stands in for it. Clones share one list.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    references: HashMap<String, String>,
    /// Finds any of the values in one pass, as a cookie that rotates leaves thousands.
    finder: OnceLock<AhoCorasick>,
}

impl Known {
    fn finder(&self) -> &AhoCorasick {
        self.finder.get_or_init(|| AhoCorasick::new(self.references.keys()).expect("they fit in memory"))
    }
}

impl Secrets {
    /// From now on `value`, in any usual encoding, reads as `reference`.
    pub fn hide(&self, value: &str, reference: &str) {
        if value.len() < MIN_SECRET_LENGTH {
            return;
        }
        self.add(spellings(value).into_iter().map(|spelling| (spelling, reference.to_owned())));
    }

    /// From now on these hide all that `other` hides today.
    pub fn absorb(&self, other: &Secrets) {
        let references = other.0.read().expect("no panic under this lock").references.clone();
        self.add(references);
    }

    fn add(&self, references: impl IntoIterator<Item = (String, String)>) {
        let mut known = self.0.write().expect("no panic under this lock");
        for (value, reference) in references {
            if let Entry::Vacant(unknown) = known.references.entry(value) {
                unknown.insert(reference);
                known.finder.take();
            }
        }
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
        let known = self.0.read().expect("no panic under this lock");
        if known.references.is_empty() {
            return;
        }
        let mut found: Vec<String> =
            known.finder().find_overlapping_iter(&*text).map(|it| text[it.range()].into()).collect();
        // The longest first, so that no secret is left half shown by another that overlaps it.
        found.sort_by(|one, other| (other.len(), one).cmp(&(one.len(), other)));
        found.dedup();
        for value in found {
            *text = text.replace(&value, &known.references[&value]);
        }
    }

    /// The same for what need not be UTF-8.
    pub fn redact_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        let known = self.0.read().expect("no panic under this lock");
        if known.references.is_empty() || !known.finder().is_match(&bytes) {
            return bytes;
        }
        drop(known);
        bytes
            .utf8_chunks()
            .flat_map(|chunk| [self.redact(chunk.valid()).as_bytes(), chunk.invalid()].concat())
            .collect()
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redact_in_place(&mut text);
        text
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secrets(..)")
    }
}
