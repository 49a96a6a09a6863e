//! A value that varies: a name, a line, a JSON scalar, a header, a style or an element's pixels.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::subject::{shown_area, text};
use crate::diff::difference::{Difference, Value};
use crate::diff::words::{changed_words, steady_parts};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VaryingValue {
    pub first: Option<Value>,
    /// One for each later reading in which it was not as in the first.
    pub later: Vec<Option<Value>>,
    /// The words of `first` that any of those lacked.
    words: Vec<Range<usize>>,
    /// How much of a screenshot varied with it.
    pub area: u64,
}

impl VaryingValue {
    /// Takes the difference between the first reading and a later one, and gives the words that varied.
    pub fn add(&mut self, difference: &Difference) -> Vec<String> {
        let first = text(&difference.old);
        let words = changed_words(first, text(&difference.new));
        let varied = words.iter().map(|word| first[word.clone()].to_owned()).collect();
        self.first.clone_from(&difference.old);
        self.later.push(difference.new.clone());
        self.words.extend(words);
        self.area += shown_area(difference);
        varied
    }

    pub fn varying_words(&self) -> impl Iterator<Item = String> {
        self.words.iter().map(|word| text(&self.first)[word.clone()].to_owned())
    }

    /// The later readings disagree among themselves. A value that changed once and stayed so has not varied.
    pub fn keeps_changing(&self, readings: u32) -> bool {
        self.came_back(readings) || self.later.iter().any(|value| *value != self.later[0])
    }

    fn came_back(&self, readings: u32) -> bool {
        self.later.len() < readings as usize
    }

    /// Whether the later readings all have words that the first lacks, as "Blocked, ray 8f1" and "Blocked, ray c07" do.
    pub fn was_replaced(&self, readings: u32) -> bool {
        let second = text(&self.later[0]);
        let still_varying: Vec<_> = self.later.iter().flat_map(|value| changed_words(second, text(value))).collect();
        let is_lasting = |word: &Range<usize>| !still_varying.contains(word);
        !self.came_back(readings) && changed_words(second, text(&self.first)).iter().any(is_lasting)
    }

    /// In the order in which they were first seen.
    pub fn distinct(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        [&self.first].into_iter().chain(&self.later).map(text).filter(|value| seen.insert(*value)).collect()
    }

    pub fn was_later(&self, value: &Option<Value>) -> bool {
        self.later.contains(value)
    }

    /// The text around the words that vary.
    pub fn template(&self) -> Vec<&str> {
        // A token in Base64 may begin or end with a mark.
        let parts = steady_parts(text(&self.first), &self.words);
        parts.into_iter().map(|part| part.trim_matches(['_', '+', '/', '=', '-'])).collect()
    }
}
