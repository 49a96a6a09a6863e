//! What one site's later readings have shown to vary.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::facts::{contents, is_move, member, parent, shown_area, text, value_name};
use crate::diff::difference::{Aspect, Difference, Spot, Verb, below};
use crate::diff::words::changed_words;

const MAX_REMEMBERED_WORDS: usize = 64;
/// How far below its list the values of a member usually lie.
const CARD_DEPTH: usize = 3;

/// A section's index in its capture, a spot in it, and which of the values there.
type Place = (usize, Spot, String);

/// What was seen to vary in one site's first reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variation {
    pub(super) values: HashMap<Place, VaryingValue>,
    /// Things that were missing from their list in a later reading.
    pub(super) unsteady: HashSet<(usize, Spot)>,
    /// Lists whose members came or went.
    pub(super) churning: HashSet<(usize, Spot)>,
    /// Lists whose members changed places, with the stretch that each crossed. That says nothing of what they hold.
    pub(super) shuffling: HashMap<(usize, Spot), Vec<RangeInclusive<u32>>>,
    /// Every spot with something varying at or below it, and the words that varied there.
    pub(super) touched: HashMap<(usize, Spot), Vec<String>>,
    /// The members, as [`member`] tells them, that a later reading had and the first had not.
    pub(super) arrivals: HashSet<(usize, Spot, u64)>,
    /// The [`contents`] of all that came or went in each section.
    pub(super) shown: HashSet<(usize, u64)>,
    /// How many later readings this comes from.
    pub readings: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct VaryingValue {
    pub(super) words: Vec<Range<usize>>,
    pub(super) later: Vec<String>,
    /// How much of a screenshot varied with it.
    pub(super) area: u64,
}

impl Variation {
    /// Takes in the differences between the first reading and a later one.
    pub fn learn(&mut self, differences: &[Difference]) {
        self.readings += 1;
        for difference in differences {
            let (section, spot) = (difference.section.indexes[0], &difference.spots[0]);
            let mut varied = Vec::new();
            if !is_move(difference) {
                self.shown.extend((0..2).flat_map(|side| contents(difference, side)).map(|it| (section, it)));
            }
            if let Some(name) = value_name(difference) {
                let (first, later) = (text(&difference.old), text(&difference.new));
                let words = changed_words(first, later);
                varied.extend(words.iter().map(|word| first[word.clone()].to_owned()));
                let value = self.values.entry((section, spot.clone(), name)).or_default();
                value.words.extend(words);
                value.area += shown_area(difference);
                value.later.push(later.to_owned());
            } else if is_move(difference)
                && !difference.node().is_some_and(|it| matches!(it.aspect, Aspect::Rehomed(_)))
            {
                let [from, to] = difference.spots.each_ref().map(|spot| spot.last().copied().unwrap_or(0));
                self.shuffling.entry((section, parent(spot))).or_default().push(from.min(to)..=from.max(to));
            } else if difference.verb == Verb::Added {
                self.churning.insert((section, spot.clone()));
                self.arrivals.insert((section, spot.clone(), member(difference)));
            } else {
                self.churning.insert((section, parent(spot)));
                self.unsteady.insert((section, spot.clone()));
            }
            for length in 0..=spot.len() {
                let words = self.touched.entry((section, spot[..length].to_vec())).or_default();
                words.extend(varied.iter().take(MAX_REMEMBERED_WORDS.saturating_sub(words.len())).cloned());
            }
        }
    }

    /// The list that holds `spot`, or one above it, from which it or an ancestor has been missing.
    pub(super) fn unsteady_list(&self, section: usize, spot: &[u32]) -> Option<usize> {
        (1..=spot.len())
            .find(|length| self.unsteady.contains(&(section, spot[..*length].to_vec())))
            .map(|length| length - 1)
    }

    /// Whether this member or one next to it varies, or another has moved past it.
    pub(super) fn varies_beside(&self, section: usize, spot: &[u32]) -> bool {
        let Some((&index, list)) = spot.split_last() else { return false };
        (index.saturating_sub(1)..=index + 1).any(|at| self.touched.contains_key(&(section, below(list, at as usize))))
            || self.shuffling.get(&(section, list.to_vec())).into_iter().flatten().any(|it| it.contains(&index))
    }

    pub(super) fn churns_near(&self, section: usize, spot: &[u32]) -> bool {
        (spot.len().saturating_sub(CARD_DEPTH)..=spot.len()).any(|length| self.churns(section, &spot[..length]))
    }

    pub(super) fn churns(&self, section: usize, spot: &[u32]) -> bool {
        self.churning.contains(&(section, spot.to_vec()))
    }
}
