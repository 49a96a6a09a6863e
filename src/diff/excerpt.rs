//! The part of a JSON body around a difference, for a report to show.
//!
//! ```text
//! {
//!   "teas": [
//!     …
//!     {
//!       "name": "Sencha"
//!       "price": 4
//!     }
//!   ]
//! }
//! ```

use serde::{Deserialize, Serialize};

use super::json::fits;
use crate::support::json::{Json, quote};
use crate::support::wording::cut;

/// Members shown on each side of the changed one, and on each side of those that hold it.
const NEIGHBOURS: usize = 5;
const OUTER_NEIGHBOURS: usize = 1;
/// So many levels are shown, from the inside.
const MAX_LEVELS: usize = 4;
/// An array or object with more values is shown as its brackets.
const MAX_VALUES_IN_A_LINE: usize = 12;
const MAX_LINE_CHARS: usize = 120;

/// Lines of one side's body, with a member on each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BodyExcerpt {
    /// The lines above the change.
    pub above: Vec<String>,
    /// None on the side that lacks the member.
    pub changed: Option<String>,
    /// The lines below the change.
    pub below: Vec<String>,
}

impl BodyExcerpt {
    /// `path` has the indexes of the members that lead to the change. On the side that lacks the member it ends at the
    /// parent, and `other_path` tells about where the member would be.
    pub(super) fn of(body: &Json, path: &[u32], other_path: &[u32]) -> BodyExcerpt {
        let levels = path.len().max(other_path.len());
        let first_shown = levels.saturating_sub(MAX_LEVELS);
        let mut excerpt = BodyExcerpt::default();
        let (mut key, mut parent) = (String::new(), body);
        let indexes = path.iter().chain(other_path.iter().skip(path.len()));
        for (level, index) in indexes.enumerate() {
            let index = (*index as usize).min(member_count(parent));
            let has_member = level < path.len();
            if let Some(depth) = level.checked_sub(first_shown) {
                let reach = if level + 1 == levels { NEIGHBOURS } else { OUTER_NEIGHBOURS };
                let next = if has_member { index + 1 } else { index };
                excerpt.enter(&key, parent, depth, [index, next], reach);
            }
            let Some(inner) = member(parent, index).filter(|_| has_member) else { return excerpt };
            (key, parent) = inner;
        }
        BodyExcerpt { changed: Some(line(levels - first_shown, &key, parent)), ..excerpt }
    }

    /// Adds the brackets of `parent`, and up to `reach` of its members before `start` and from `end` on.
    fn enter(&mut self, key: &str, parent: &Json, depth: usize, [start, end]: [usize; 2], reach: usize) {
        let (indent, (open, close)) = ("  ".repeat(depth), brackets(parent));
        let neighbour = |index| member(parent, index).map(|(key, value)| line(depth + 1, &key, value));
        let ellipsis = || format!("{indent}  …");

        self.above.push(format!("{indent}{key}{open}"));
        self.above.extend((start > reach).then(ellipsis));
        self.above.extend((start.saturating_sub(reach)..start).filter_map(neighbour));

        let mut below: Vec<String> = (end..end + reach).filter_map(neighbour).collect();
        below.extend((end + reach < member_count(parent)).then(ellipsis));
        below.push(format!("{indent}{close}"));
        self.below.splice(0..0, below);
    }
}

fn member_count(json: &Json) -> usize {
    match json {
        Json::Array(items) => items.len(),
        Json::Object(members) => members.len(),
        _ => 0,
    }
}

/// What goes before its value, and that value.
fn member<'j, 'a>(json: &'j Json<'a>, index: usize) -> Option<(String, &'j Json<'a>)> {
    match json {
        Json::Array(items) => Some((String::new(), items.get(index)?)),
        Json::Object(members) => {
            members.get(index).map(|(key, value)| (format!("{}: ", quote(&cut(key, MAX_LINE_CHARS))), value))
        }
        _ => None,
    }
}

fn brackets(json: &Json) -> (char, char) {
    if matches!(json, Json::Array(_)) { ('[', ']') } else { ('{', '}') }
}

fn line(depth: usize, key: &str, value: &Json) -> String {
    let (open, close) = brackets(value);
    let text = if fits(value, MAX_VALUES_IN_A_LINE).is_some() { value.compact() } else { format!("{open}…{close}") };
    format!("{}{key}{}", "  ".repeat(depth), cut(&text, MAX_LINE_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(body: &str, path: &[u32], other_path: &[u32]) -> String {
        let BodyExcerpt { above, changed, below } = BodyExcerpt::of(&Json::parse(body).unwrap(), path, other_path);
        let lines = above.iter().cloned().chain([format!("<{}>", changed.unwrap_or_default().trim())]).chain(below);
        lines.map(|line| line.trim().to_owned()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn shows_the_item_that_holds_the_change_and_its_neighbours() {
        let body = r#"{"teas":[0,1,{"name":"Sencha","price":4},3,4],"total":5}"#;
        let expected = r#"{ "teas": [ … 1 { "name": "Sencha" <"price": 4> } 3 … ] "total": 5 }"#;
        assert_eq!(shown(body, &[0, 2, 1], &[0, 2, 1]), expected);
    }

    #[test]
    fn shows_where_a_missing_member_would_be() {
        assert_eq!(shown(r#"{"a":1,"c":3}"#, &[], &[1]), r#"{ "a": 1 <> "c": 3 }"#);
        assert_eq!(shown("[]", &[], &[7]), "[ <> ]");
    }
}
