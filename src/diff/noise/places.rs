//! Numbers that one page has shown to be noise, such as the timings in a footer, are noise in that place on the others.
//! A page alone may not show it, as a quick page takes 1 ms many times in a row.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::subject::text;
use crate::capture::model::{Node, Side};
use crate::diff::difference::{Aspect, Difference};
use crate::support::digest::quick_hash;
use crate::support::regexes::expression;

/// A version such as `1.21.4` is one number.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| expression(r"\d+([.,:]\d+)*"));
static DURATION: LazyLock<Regex> = LazyLock::new(|| expression(r"^ ?([mµμ]?s|secs?|seconds)\b"));
static WORD: LazyLock<Regex> = LazyLock::new(|| expression(r"\p{L}{3}"));

const REASON: &str = "varies by itself in the same place on other pages";

/// Each place, with the index of a number in its text.
#[derive(Default)]
pub struct NoisyPlaces(HashSet<(u64, usize)>);

impl NoisyPlaces {
    /// Gives their places to the differences in `tree`, which is the baseline's.
    pub fn locate(differences: &mut [Difference], tree: &[Node]) {
        for difference in differences {
            difference.place = place_of(difference, tree);
        }
    }

    pub fn learn(&mut self, differences: &[Difference]) {
        for difference in differences.iter().filter(|difference| difference.is_noise()) {
            self.0.extend(
                difference.place.into_iter().flat_map(|place| changed_numbers(difference).map(move |it| (place, it.0))),
            );
        }
    }

    pub fn mark(&self, differences: &mut [Difference]) {
        for difference in differences.iter_mut().filter(|difference| !difference.is_noise()) {
            let is_noisy = |place| changed_numbers(difference).all(|(index, _)| self.0.contains(&(place, index)));
            if difference.place.is_some_and(is_noisy) {
                difference.noise_reason = Some(REASON.into());
            }
        }
    }
}

/// The index of each, and the baseline's text after it.
fn changed_numbers(difference: &Difference) -> impl Iterator<Item = (usize, &str)> {
    let (old, new) = (text(&difference.old), text(&difference.new));
    let numbers = NUMBER.find_iter(old).zip(NUMBER.find_iter(new)).enumerate();
    numbers.filter(|(_, (was, is))| was.as_str() != is.as_str()).map(|(index, (was, _))| (index, &old[was.end()..]))
}

/// The roles around a text, its words, and the text before it if it has none.
fn place_of(difference: &Difference, tree: &[Node]) -> Option<u64> {
    let subject = difference.node().filter(|it| matches!(&it.aspect, Aspect::Field { name, .. } if name == "name"))?;
    let [old, new] = [&difference.old, &difference.new].map(|value| NUMBER.replace_all(text(value), "0"));
    let roles = Vec::from_iter(subject.ancestors.iter().chain([&subject.node]).map(|node| &*node.role));
    // The same place in two pages' own content holds different things, such as the prices of two teas.
    let is_own_content = roles.iter().any(|role| matches!(*role, "main" | "article" | "row" | "listitem"))
        && !roles.contains(&"contentinfo")
        && !changed_numbers(difference).all(|(_, unit)| DURATION.is_match(unit));
    if old != new || is_own_content || difference.section.has_fields {
        return None;
    }
    let label = if WORD.is_match(&old) { "" } else { text_before(tree, &difference.tree_paths[Side::Baseline])? };
    Some(quick_hash((roles, old, NUMBER.replace_all(label, "0"))))
}

fn text_before<'a>(nodes: &'a [Node], path: &[u32]) -> Option<&'a str> {
    let (index, below) = path.split_first()?;
    let (earlier, rest) = nodes.split_at_checked(*index as usize)?;
    let last_in = |node: &'a Node| node.descendants().map(|node| &*node.name).filter(|name| !name.is_empty()).last();
    text_before(&rest.first()?.children, below).or_else(|| earlier.iter().rev().find_map(last_in))
}
