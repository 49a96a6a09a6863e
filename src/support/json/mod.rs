//! A JSON tree that borrows from its text and keeps what a comparison needs: key order and numbers as written.

mod number;
mod parse;
mod path;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use number::canonical_number;
pub use path::{PathStep, format_path, parse_path};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    /// As written; see [`canonical_number`] for comparing by value.
    Number(&'a str),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// The value of `key`, if this is an object that has it.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let Json::Object(members) = self else { return None };
        members.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// A string without its quotes, a number as written, `true`, `false` or `null`.
    pub fn scalar_text(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(match self {
            Json::Null => "null",
            Json::Bool(true) => "true",
            Json::Bool(false) => "false",
            Json::Number(number) => number,
            Json::String(string) => string,
            Json::Array(_) | Json::Object(_) => return None,
        }))
    }

    /// [`Json::scalar_text`], or the compact JSON of an array or object.
    pub fn text(&self) -> Cow<'_, str> {
        self.scalar_text().unwrap_or_else(|| self.compact().into())
    }

    pub fn compact(&self) -> String {
        let mut out = String::new();
        self.write(&mut out, None);
        out
    }

    /// Indented by two spaces, with no final newline.
    pub fn pretty(&self) -> String {
        let mut out = String::new();
        self.write(&mut out, Some(0));
        out
    }

    fn write(&self, out: &mut String, depth: Option<usize>) {
        match self {
            Json::String(string) => out.push_str(&quote(string)),
            Json::Array(items) => write_list(out, depth, ['[', ']'], items, |out, item, depth| item.write(out, depth)),
            Json::Object(members) => write_list(out, depth, ['{', '}'], members, |out, (key, value), depth| {
                out.push_str(&quote(key));
                out.push_str(if depth.is_some() { ": " } else { ":" });
                value.write(out, depth);
            }),
            scalar => out.push_str(&scalar.text()),
        }
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("any string is valid JSON")
}

fn write_list<T>(
    out: &mut String,
    depth: Option<usize>,
    [open, close]: [char; 2],
    items: &[T],
    write_item: impl Fn(&mut String, &T, Option<usize>),
) {
    let new_line = |out: &mut String, depth: Option<usize>| {
        if let Some(depth) = depth {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    };
    let inner = depth.map(|depth| depth + 1);
    out.push(open);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        new_line(out, inner);
        write_item(out, item, inner);
    }
    if !items.is_empty() {
        new_line(out, depth);
    }
    out.push(close);
}
