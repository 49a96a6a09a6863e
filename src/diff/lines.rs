//! Differences between two texts, line by line.

use std::sync::Arc;

use super::align::{Pairing, Traits, align};
use super::difference::{Difference, MAX_DIFFERENCES, SectionName, Subject, Value};
use super::words::{MAX_FEATURES, hash_with, word_hashes};
use crate::capture::model::Side;

/// Markup with a line longer than this is taken to be minified.
const LONG_LINE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum TextKind {
    Plain,
    /// HTML or XML, which is split at its tags if it is minified.
    Markup,
}

pub fn diff_lines(section: &Arc<SectionName>, baseline: &str, target: &str, kind: TextKind) -> Vec<Difference> {
    if baseline == target {
        return Vec::new();
    }
    let is_minified = |text: &&str| text.lines().nth(1).is_none() || text.lines().any(|line| line.len() > LONG_LINE);
    let at_tags = kind == TextKind::Markup && [baseline, target].iter().any(is_minified);
    let lines = [baseline, target].map(|text| split(text, at_tags));
    let [old, new] = Side::BOTH.map(|side| lines[side].iter().map(|line| hash_with(0, line)).collect::<Vec<_>>());
    let traits = |side: Side, index: usize| Traits {
        features: word_hashes(lines[side][index]).take(MAX_FEATURES).collect(),
        ..Traits::default()
    };

    let whole =
        Arc::new(SectionName { texts: [baseline.to_owned(), target.to_owned()], ..SectionName::clone(section) });
    let line = |places: [Option<usize>; 2]| {
        let [old, new] = Side::BOTH.map(|side| places[side].map(|index| Value::text(lines[side][index])));
        let tree_paths = places.map(|place| place.map(|index| index as u32).into_iter().collect());
        Difference::of_values(&whole, Subject::Line, old, new).at(tree_paths)
    };
    let mut found = Vec::new();
    for pairing in align(&old, &new, traits) {
        match pairing {
            _ if found.len() > MAX_DIFFERENCES => break,
            Pairing::Same(..) => {}
            Pairing::Edited(i, j) => found.push(line([Some(i), Some(j)])),
            // Rules know a moved line as one removed and one added. Both have both its paths.
            Pairing::Moved(i, j) if old[i] == new[j] => {
                let halves = [line([Some(i), None]), line([None, Some(j)])];
                found.extend(halves.map(|half| half.at([vec![i as u32], vec![j as u32]])));
            }
            Pairing::Moved(i, j) => found.extend([line([Some(i), None]), line([None, Some(j)])]),
            Pairing::Removed(i) => found.push(line([Some(i), None])),
            Pairing::Added(j) => found.push(line([None, Some(j)])),
        }
    }
    if found.is_empty() {
        // Only line ends differ.
        found.push(Difference::of_values(
            section,
            Subject::Text,
            Some(Value::text(baseline)),
            Some(Value::text(target)),
        ));
    }
    found
}

fn split(text: &str, at_tags: bool) -> Vec<&str> {
    let mut lines = Vec::new();
    for line in text.split_terminator('\n') {
        let mut start = 0;
        // A closing tag stays with the text before it.
        for (at, _) in line.match_indices('<').filter(|_| at_tags) {
            if at > start && (!line[at..].starts_with("</") || line[..at].ends_with('>')) {
                lines.push(&line[start..at]);
                start = at;
            }
        }
        lines.push(&line[start..]);
    }
    lines
}
