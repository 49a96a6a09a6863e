//! One edit that was made in many texts, such as `6.3` to `7.0`.

use std::sync::LazyLock;

use regex::Regex;

use super::difference::{Aspect, Difference, Subject};
use crate::support::regexes::expression;

/// A substitution is looked for in no longer text, and takes no more tokens on either side.
const LONGEST_TEXT: usize = 4000;
const MOST_TOKENS: usize = 9;
/// How many tokens before and after the edit may be needed to tell where it applies.
const CONTEXTS: [(usize, usize); 4] = [(0, 0), (1, 1), (0, 2), (2, 0)];

/// A number, a word, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| expression(r"(?s)\d+(?:[.,:]\d+)*|[\p{L}\p{M}--\p{Han}]+|."));

fn tokens(text: &str) -> Vec<&str> {
    TOKEN.find_iter(text).map(|found| found.as_str()).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Substitution {
    pub old: String,
    pub new: String,
}

impl Substitution {
    /// Whether putting `new` for every `old` in the baseline's text gives the target's. `4` is not in `40` or `4.5`.
    pub fn explains(old: &str, new: &str, difference: &Difference) -> bool {
        edited_text(difference).is_some_and(|[before, after]| {
            before.contains(old) && replaced(&tokens(before), &tokens(old), new) == after
        })
    }

    /// Those that explain the difference, the shortest first.
    pub fn all_for(difference: &Difference) -> Vec<Substitution> {
        let Some(texts) = edited_text(difference).filter(|texts| texts.iter().all(|it| it.len() <= LONGEST_TEXT))
        else {
            return Vec::new();
        };
        let [before, after] = texts.map(tokens);
        let start = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
        let lengths = (1..=2 * MOST_TOKENS).flat_map(|sum| (0..=sum).map(move |old| (old, sum - old)));
        let goes_on_alike = |&(old_end, new_end): &(usize, usize)| {
            old_end <= before.len() && new_end <= after.len() && before.get(old_end) == after.get(new_end)
        };
        let ends: Vec<_> = lengths.map(|(old, new)| (start + old, start + new)).filter(goes_on_alike).collect();

        let mut found = Vec::new();
        for (ahead, behind) in CONTEXTS {
            let from = start.saturating_sub(ahead);
            let shortest = ends.iter().find_map(|(old_end, new_end)| {
                let old = &before[from..before.len().min(old_end + behind)];
                let new = after[from..after.len().min(new_end + behind)].concat();
                let [_, wanted] = texts;
                (replaced(&before, old, &new) == wanted).then(|| Substitution { old: old.concat(), new })
            });
            found.extend(shortest.filter(|substitution| !found.contains(substitution)));
        }
        found
    }
}

fn replaced<'a>(mut text: &[&'a str], old: &[&'a str], new: &str) -> String {
    let mut result = String::new();
    while let [first, rest @ ..] = text {
        let after_match = text.strip_prefix(old).filter(|_| !old.is_empty());
        result += if after_match.is_some() { new } else { first };
        text = after_match.unwrap_or(rest);
    }
    result
}

/// The two values of a difference in wording or in an address.
fn edited_text(difference: &Difference) -> Option<[&str; 2]> {
    let is_text = match &difference.subject {
        Subject::Line | Subject::Text => true,
        Subject::Node(subject) => match &subject.aspect {
            Aspect::Field { name, .. } => difference.section.has_fields || matches!(&**name, "name" | "value" | "url"),
            _ => false,
        },
        _ => false,
    };
    let (old, new) = difference.old.as_ref().zip(difference.new.as_ref())?;
    (is_text && !difference.section.is_screenshot).then_some([&old.text, &new.text])
}
