//! The fragments that select entries. Each is made of what its entry says, so after a rerun it opens the same thing
//! or nothing.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::groups::MAX_CHANGES;
use crate::support::digest::short_digest;
use crate::support::wording::printable;
use crate::verdict::model::{Change, Outcome, Report};

const DIGITS: usize = 12;

pub fn to(kind: &str, words: &[&str]) -> String {
    format!("{kind}={}", &short_digest(words.join("\n"))[..DIGITS])
}

pub fn to_outcome(outcome: &Outcome) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("page={}", utf8_percent_encode(&printable(&outcome.id), ESCAPED))
}

/// One for each change that has an entry. A change keeps its link when a rule comes to explain it.
pub fn of_changes(report: &Report) -> Vec<String> {
    numbering_repeats(report.changes.iter().take(MAX_CHANGES).map(to_change))
}

fn to_change(change: &Change) -> String {
    // Two lost pages are two changes that read alike.
    let only_place = if let [only] = &change.occurrences[..] { &only.outcome } else { "" };
    let [old, new] = [&change.old, &change.new].map(|value| value.as_deref().unwrap_or_default());
    to("change", &[&change.step, &change.summary, old, new, only_place])
}

pub fn numbering_repeats(links: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let number = |link: String| match *seen.entry(link.clone()).and_modify(|times| *times += 1).or_insert(1) {
        1 => link,
        times => format!("{link}-{times}"),
    };
    links.map(number).collect()
}
