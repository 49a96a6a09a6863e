//! The ways in which a rule can match a piece of text, and how to write one that matches exactly.

use std::sync::Arc;

use super::lazy_regex::{Alternatives, LazyRegex};
use crate::capture::model::quoted;
use crate::diff::{Form, Value};
use crate::support::digest::short_digest;
use crate::support::wording::{has_log_command, is_unprintable};

pub const DIGEST_PREFIX: &str = "sha256:";

#[derive(Clone, Debug)]
pub enum Pattern {
    /// The text between the stars.
    Glob(Vec<String>),
    Regex(Arc<LazyRegex>),
    /// In backticks: no wildcards, and JSON as JSON.
    Literal(String),
    Digest(String),
}

impl Pattern {
    pub fn glob(text: &str) -> Pattern {
        Pattern::Glob(text.split('*').map(str::to_owned).collect())
    }

    pub fn regex(source: &str) -> Result<Pattern, String> {
        Ok(Pattern::Regex(Arc::new(LazyRegex::new(source)?)))
    }

    /// A glob as it is written.
    pub fn glob_text(&self) -> Option<String> {
        if let Pattern::Glob(parts) = self { Some(parts.join("*")) } else { None }
    }

    /// The one text that this matches, if there is only one.
    pub fn as_exact(&self) -> Option<&str> {
        match self {
            Pattern::Glob(parts) if parts.len() == 1 => Some(&parts[0]),
            Pattern::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// What every text that this matches contains, as far as that is known.
    pub fn needed(&self) -> Vec<Alternatives> {
        match self {
            Pattern::Glob(parts) => {
                parts.iter().filter(|part| !part.is_empty()).map(|part| vec![part.clone()]).collect()
            }
            Pattern::Regex(regex) => regex.needed().to_vec(),
            Pattern::Literal(_) | Pattern::Digest(_) => Vec::new(),
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Pattern::Glob(parts) => match &parts[..] {
                [first, middle @ .., last] => {
                    let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
                    inside.is_some_and(|inside| {
                        middle.iter().try_fold(inside, |rest, part| Some(rest.split_once(part.as_str())?.1)).is_some()
                    })
                }
                whole => whole[0] == text,
            },
            Pattern::Regex(regex) => regex.is_match(text),
            Pattern::Literal(literal) => literal == text,
            Pattern::Digest(digest) => *digest == short_digest(text),
        }
    }

    pub fn matches_value(&self, value: &Value) -> bool {
        match self {
            Pattern::Literal(_) | Pattern::Digest(_) => self.matches(&value.literal()),
            _ => value.form != Form::JsonContainer && self.matches(&value.text),
        }
    }
}

/// Reads the inside of a token. Backslash pairs that mean nothing stay as they are.
pub fn unescape(text: &str, delimiter: char) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut characters = after.chars();
        let next = characters.next().unwrap_or('\\');
        rest = characters.as_str();
        match (next, delimiter) {
            _ if next == delimiter => plain.push(next),
            (_, '/') => plain.extend(['\\', next]),
            ('\\', _) => plain.push('\\'),
            ('n', _) => plain.push('\n'),
            ('r', _) => plain.push('\r'),
            ('t', _) => plain.push('\t'),
            ('u', '`') if let Some((character, after)) = code_point(rest) => {
                plain.push(character);
                rest = after;
            }
            _ => plain.extend(['\\', next]),
        }
    }
    plain + rest
}

/// Reads the `{1f375}` after a `\u`, and gives what follows it too.
fn code_point(text: &str) -> Option<(char, &str)> {
    let inside = text.strip_prefix('{')?;
    let end = inside.bytes().take(7).position(|byte| byte == b'}')?;
    Some((char::from_u32(u32::from_str_radix(&inside[..end], 16).ok()?)?, &inside[end + 1..]))
}

pub fn in_backticks(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('`', r"\`");
    format!("`{}`", crate::support::wording::printable(&escaped))
}

/// A token that matches `text` and nothing else.
pub fn exactly(text: &str) -> String {
    let needs_backticks =
        has_log_command(text) || text.contains(|c| c == '*' || (is_unprintable(c) && !"\n\r\t".contains(c)));
    if needs_backticks { in_backticks(text) } else { quoted(text) }
}

/// A token that matches `parts` with one word or several between each two.
pub fn with_open_words(parts: &[&str], spans_words: bool) -> String {
    let escape = |part: &&str| {
        let escaped = regex::escape(part)
            .replace('/', r"\/")
            .replace(r"\-", "-")
            .replace(r"\#", "#")
            .replace(r"\&", "&")
            .replace(r"\~", "~");
        escaped
            .chars()
            .map(|c| if is_unprintable(c) { format!(r"\x{{{:x}}}", c as u32) } else { c.to_string() })
            .collect::<String>()
    };
    format!("/^{}$/", parts.iter().map(escape).collect::<Vec<_>>().join(if spans_words { ".+" } else { r"\S+" }))
}
