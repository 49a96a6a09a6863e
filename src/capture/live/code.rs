//! A page's scripts and style sheets, in a form that tells whether two pages have had the same change to them.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::digest::quick_hash;

/// Pages have data of their own in their scripts, so this counts small pieces, and a change is the pieces whose numbers
/// differ. A piece is a pair of neighbours, so that a change of order is one too.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pieces: BTreeMap<u64, usize>,
    /// Where its `script` elements stand.
    pub script_places: BTreeSet<Place>,
}

/// A number of elements from the nearer end of the page, which stays the same when the content between the ends grows.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    FromTheStart(usize),
    FromTheEnd(usize),
}

impl Code {
    /// For digests whose order matters.
    pub fn add_sequence(&mut self, digests: impl IntoIterator<Item = u64>) {
        let mut previous = None;
        for digest in digests.into_iter().map(Some).chain([None]) {
            *self.pieces.entry(quick_hash((previous, digest))).or_default() += 1;
            previous = digest;
        }
    }

    pub fn add_inline_script(&mut self, text: &str) {
        self.add_sequence(tokens(text).filter(|token| !is_made_for_each_request(token)).map(quick_hash));
    }

    /// Without the places of its scripts.
    pub fn digest(&self) -> u64 {
        quick_hash(&self.pieces)
    }

    /// A digest of the change.
    pub fn change_to(&self, new: &Code) -> u64 {
        let more_in = |one: &Code, other: &Code| {
            let pieces = one.pieces.iter().filter(|(piece, count)| Some(*count) > other.pieces.get(piece));
            Vec::from_iter(pieces.map(|(piece, _)| *piece))
        };
        let moves = Vec::from_iter(self.script_places.symmetric_difference(&new.script_places));
        quick_hash((more_in(self, new), more_in(new, self), moves))
    }
}

/// Each word, and each other character but a space.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let parts_words = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
    let words_and_marks = text.split_inclusive(parts_words).flat_map(move |part| {
        let word = part.trim_end_matches(parts_words);
        [word, part[word.len()..].trim()]
    });
    words_and_marks.filter(|token| !token.is_empty())
}

/// A key, a nonce or a time.
fn is_made_for_each_request(word: &str) -> bool {
    word.len() >= 32 || (word.len() >= 8 && word.contains(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(old: &str, new: &str) -> u64 {
        let [old, new] = [old, new].map(|text| {
            let mut code = Code::default();
            code.add_inline_script(text);
            code
        });
        old.change_to(&new)
    }

    #[test]
    fn one_change_is_the_same_among_the_data_of_any_page() {
        assert_eq!(
            change("page('Teas', 'v1', 'a1b2c3d4e5')", "page('Teas', 'v2', 'f6a7b8c9d0')"),
            change("page('Pots and cups', 'v1')", "page('Pots and cups',  'v2')"),
        );
    }

    #[test]
    fn a_change_counts_though_it_brings_no_new_word() {
        let unchanged = change("", "");
        assert_ne!(change("a < b", "a > b"), unchanged);
        assert_ne!(change("open(); close()", "close(); open()"), unchanged);
        assert_ne!(change("a = true; b = true; c = false", "a = true; b = false; c = false"), unchanged);
    }
}
