//! A list that varies: the children of a node, the items or members of a JSON value, or the lines of a text.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::same_page::lettered_words;
use super::subject::{contents, is_move, member_hash, member_kind};
use crate::capture::model::{Side, quoted};
use crate::diff::difference::Difference;
use crate::support::digest::quick_hash;
use crate::support::wording::cut;

const MOST_VARIED_WORDS: usize = 64;
const MOST_EXAMPLES: usize = 3;
/// A list that gained this many words for good shows something else now, such as an error message.
const WORDS_OF_A_REPLACEMENT: usize = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VaryingList {
    /// A hash for each later reading in which anything in it was not as in the first.
    states: Vec<u64>,
    /// The words that all of those had and the first reading had not.
    lasting_words: HashSet<u64>,
    /// The members that a later reading lacked, by index, each with its [kind](member_kind).
    pub departures: HashMap<u32, u64>,
    /// The members that a later reading had and the first had not, by [hash](member_hash), each with its kind.
    pub arrivals: HashMap<u64, u64>,
    /// For each member that changed places, the stretch that it crossed.
    pub moves: Vec<RangeInclusive<u32>>,
    /// What some of the members that came or went say.
    pub examples: Vec<String>,
    /// Words of the first reading that varied anywhere in it.
    pub varied_words: Vec<String>,
}

/// How a list differs from the first reading in one later reading.
#[derive(Default)]
pub struct ListState {
    hash: u64,
    new_words: HashSet<u64>,
}

impl ListState {
    pub fn of(difference: &Difference, known_words: &HashSet<u64>) -> ListState {
        let arrived = if is_move(difference) { Vec::new() } else { contents(difference, Side::Target) };
        let words = arrived.iter().flat_map(|text| lettered_words(text));
        ListState {
            hash: quick_hash((&difference.tree_paths, difference.verb, member_hash(difference))),
            new_words: words.filter(|word| !known_words.contains(word)).collect(),
        }
    }

    pub fn add(&mut self, other: &ListState) {
        self.hash = self.hash.wrapping_add(other.hash);
        self.new_words.extend(&other.new_words);
    }
}

impl VaryingList {
    pub fn add_state(&mut self, state: ListState) {
        if self.states.is_empty() {
            self.lasting_words = state.new_words;
        } else {
            self.lasting_words.retain(|word| state.new_words.contains(word));
        }
        self.states.push(state.hash);
    }

    pub fn add_arrival(&mut self, difference: &Difference) {
        self.arrivals.insert(member_hash(difference), member_kind(difference));
        self.add_example(difference, Side::Target);
    }

    pub fn add_departure(&mut self, difference: &Difference) {
        self.departures.insert(index_on(difference, Side::Baseline), member_kind(difference));
        self.add_example(difference, Side::Baseline);
    }

    pub fn add_move(&mut self, difference: &Difference) {
        let [from, to] = Side::BOTH.map(|side| index_on(difference, side));
        self.moves.push(from.min(to)..=from.max(to));
    }

    pub fn remember_words(&mut self, words: &[String]) {
        let room = MOST_VARIED_WORDS.saturating_sub(self.varied_words.len());
        self.varied_words.extend(words.iter().take(room).cloned());
    }

    fn add_example(&mut self, difference: &Difference, side: Side) {
        let mut said = contents(difference, side).into_iter().filter(|text| text.contains(char::is_alphanumeric));
        let example = said.next().map(|text| quoted(&cut(&text, 30)));
        if let Some(example) = example.filter(|it| self.examples.len() < MOST_EXAMPLES && !self.examples.contains(it)) {
            self.examples.push(example);
        }
    }

    /// The later readings disagree among themselves, and have not settled on other words than the first had.
    pub fn keeps_changing(&self, readings: u32) -> bool {
        let came_back = self.states.len() < readings as usize;
        came_back || (self.has_several_later_states() && self.lasting_words.len() < WORDS_OF_A_REPLACEMENT)
    }

    /// It does more than go back and forth between two states.
    pub fn has_several_later_states(&self) -> bool {
        self.states.iter().any(|state| *state != self.states[0])
    }

    pub fn has_turnover(&self) -> bool {
        !self.arrivals.is_empty() || !self.departures.is_empty()
    }

    pub fn has_turnover_of(&self, kind: u64) -> bool {
        self.arrivals.values().chain(self.departures.values()).any(|other| *other == kind)
    }
}

fn index_on(difference: &Difference, side: Side) -> u32 {
    difference.tree_paths[side].last().copied().unwrap_or(0)
}
