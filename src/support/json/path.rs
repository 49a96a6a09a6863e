//! Paths into JSON, such as `$.items[*]["unit price"]`.

use super::{Json, quote};

const MAX_STEPS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum PathStep {
    /// `.key`, `["key"]` or `['key']`.
    Key(String),
    /// `[2]`.
    Index(usize),
    /// `[*]`.
    AnyIndex,
    /// `.*`.
    AnyKey,
    /// `..key` or `..["key"]`: that key at any depth, this one included.
    Descendant(String),
}

pub fn parse_path(path: &str) -> Result<Vec<PathStep>, String> {
    let mut rest = path.strip_prefix('$').ok_or("a JSON path starts with $, as in $.items[0].name")?;
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if steps.len() == MAX_STEPS {
            return Err(format!("a JSON path has at most {MAX_STEPS} steps"));
        }
        let (step, after) = parse_step(rest).ok_or_else(|| {
            let rest = crate::support::wording::cut(rest, 40);
            format!("cannot read the JSON path at {rest}: a step is .key, [\"key\"], [2], [*], .* or ..key")
        })?;
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

fn parse_step(text: &str) -> Option<(PathStep, &str)> {
    if let Some(rest) = text.strip_prefix("..") {
        let (key, rest) = bracketed_key(rest).or_else(|| bare_key(rest).filter(|(key, _)| key != "*"))?;
        return Some((PathStep::Descendant(key), rest));
    }
    if let Some(rest) = text.strip_prefix('.') {
        let (key, rest) = bare_key(rest)?;
        return Some((if key == "*" { PathStep::AnyKey } else { PathStep::Key(key) }, rest));
    }
    if let Some((key, rest)) = bracketed_key(text) {
        return Some((PathStep::Key(key), rest));
    }
    let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
    Some((if index == "*" { PathStep::AnyIndex } else { PathStep::Index(index.parse().ok()?) }, rest))
}

fn bare_key(text: &str) -> Option<(String, &str)> {
    let (key, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!key.is_empty()).then(|| (key.to_owned(), rest))
}

fn bracketed_key(text: &str) -> Option<(String, &str)> {
    if let Some(inside) = text.strip_prefix("['") {
        return inside.split_once("']").map(|(key, rest)| (key.to_owned(), rest));
    }
    let inside = text.strip_prefix('[')?;
    let mut strings = serde_json::Deserializer::from_str(inside).into_iter::<String>();
    let key = strings.next()?.ok()?;
    Some((key, inside[strings.byte_offset()..].strip_prefix(']')?))
}

/// The text that [`parse_path`] reads back as `steps`.
pub fn format_path(steps: &[PathStep]) -> String {
    let is_bare = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    let mut path = String::from("$");
    for step in steps {
        path += &match step {
            PathStep::Key(key) if is_bare(key) => format!(".{key}"),
            PathStep::Key(key) => format!("[{}]", quote(key)),
            PathStep::Index(index) => format!("[{index}]"),
            PathStep::AnyIndex => "[*]".to_owned(),
            PathStep::AnyKey => ".*".to_owned(),
            PathStep::Descendant(key) if is_bare(key) => format!("..{key}"),
            PathStep::Descendant(key) => format!("..[{}]", quote(key)),
        };
    }
    path
}

impl<'a> Json<'a> {
    /// The values that `path` leads to, each once.
    pub fn select(&self, path: &[PathStep]) -> Vec<&Json<'a>> {
        path.iter().fold(vec![self], |values, step| {
            let mut found = Vec::new();
            for value in values {
                value.follow(step, &mut found);
            }
            if matches!(step, PathStep::Descendant(_)) {
                let mut seen = std::collections::HashSet::new();
                found.retain(|value| seen.insert(std::ptr::from_ref(*value)));
            }
            found
        })
    }

    fn follow<'s>(&'s self, step: &PathStep, found: &mut Vec<&'s Json<'a>>) {
        match (step, self) {
            (PathStep::Key(key), _) => found.extend(self.get(key)),
            (PathStep::Index(index), Json::Array(items)) => found.extend(items.get(*index)),
            (PathStep::AnyIndex, Json::Array(items)) => found.extend(items),
            (PathStep::AnyKey, Json::Object(members)) => found.extend(members.iter().map(|(_, value)| value)),
            (PathStep::Descendant(_), Json::Array(items)) => items.iter().for_each(|item| item.follow(step, found)),
            (PathStep::Descendant(key), Json::Object(members)) => {
                found.extend(self.get(key));
                members.iter().for_each(|(_, value)| value.follow(step, found));
            }
            _ => {}
        }
    }
}
