//! Splits text into words, the grain of likeness and of noise.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::align::{Pairing, Traits, align};
use crate::support::regexes::expression;

/// Likeness looks no further into an item than this.
pub const MAX_FEATURES: usize = 256;

/// Scripts without spaces have a word to a character.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}";
    expression(&format!(r"[{unspaced}]|[\p{{L}}\p{{N}}\p{{M}}--[{unspaced}]]+"))
});

/// The start of a date, or a whole one up to its hour.
static DATE: LazyLock<Regex> = LazyLock::new(|| expression(r"^(\d{4}-\d\d(-\d\d(T\d\d)?)?|\d\d-\d\d(-\d{4})?)$"));

/// `12:00:59`, `1.25` and `2031-04-09` are one word each; `1.4.0-8812` is two.
pub fn word_ranges(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for word in WORD.find_iter(text).map(|found| found.range()) {
        let is_digit_at = |at: usize| text.as_bytes()[at].is_ascii_digit();
        match words.last_mut() {
            Some(last)
                if is_digit_at(last.end - 1)
                    && is_digit_at(word.start)
                    && match &text[last.end..word.start] {
                        "-" => DATE.is_match(&text[last.start..word.end]),
                        between => matches!(between, "." | ":"),
                    } =>
            {
                last.end = word.end;
            }
            _ => words.push(word),
        }
    }
    words
}

pub fn word_hashes(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(|word| xxh3_64(word.as_bytes()))
}

pub fn hash_with(seed: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), seed)
}

pub fn combine(seed: u64, hash: u64) -> u64 {
    xxh3_64_with_seed(&hash.to_le_bytes(), seed)
}

/// The words of `text` that `other` does not have in the same place.
pub fn changed_words(text: &str, other: &str) -> Vec<Range<usize>> {
    let (words, other_words) = (word_ranges(text), word_ranges(other));
    let hashes = |text: &str, words: &[Range<usize>]| {
        words.iter().map(|word| hash_with(0, &text[word.clone()])).collect::<Vec<_>>()
    };
    let changed = |pairing| match pairing {
        Pairing::Edited(index, _) | Pairing::Moved(index, _) | Pairing::Removed(index) => Some(words[index].clone()),
        Pairing::Same(..) | Pairing::Added(_) => None,
    };
    align(&hashes(text, &words), &hashes(other, &other_words), |_, _| Traits::default())
        .into_iter()
        .filter_map(changed)
        .collect()
}

/// The parts of `text` between the varying words. Varying words with only joining marks between them count as one.
pub fn steady_parts<'a>(text: &'a str, varying: &[Range<usize>]) -> Vec<&'a str> {
    let mut varying = varying.to_vec();
    varying.sort_by_key(|word| word.start);
    let (mut parts, mut from) = (Vec::new(), 0);
    for word in varying {
        let between = &text[from.min(word.start)..word.start];
        if parts.is_empty() || !between.chars().all(|c| "-_+/= .,:".contains(c)) {
            parts.push(between);
        }
        from = from.max(word.end);
    }
    parts.push(&text[from..]);
    parts
}
