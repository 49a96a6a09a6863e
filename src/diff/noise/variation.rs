//! What one site's later readings have shown to vary in its first.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::list::{ListState, VaryingList};
use super::same_page::{sections_of_the_same_page, words_of};
use super::subject::{contents, is_move, parent, value_name};
use super::value::VaryingValue;
use crate::capture::model::{Capture, Section, Side};
use crate::diff::difference::{Aspect, Difference, Subject, TreePath, Verb};
use crate::diff::words::hash_with;
use crate::diff::{DiffOptions, diff_captures};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variation {
    /// By the section's index in the first reading.
    sections: HashMap<usize, SectionVariation>,
    /// How many later readings there were.
    pub readings: u32,
}

/// Its paths are those of the first reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SectionVariation {
    /// How many later readings had this section, on the same page.
    pub readings: u32,
    /// By path, and by which of the values there.
    pub values: HashMap<(TreePath, String), VaryingValue>,
    /// Every path with something varying at or below it. A node is the list of its children.
    pub lists: HashMap<TreePath, VaryingList>,
    /// Hashes of the [`contents`] of all that came or went.
    pub shown: HashSet<u64>,
}

impl Variation {
    /// Learns from the sections of `later` that are the same page as in `first`. Gives each of the others, by its
    /// index in `first`, with the reason why it is not.
    pub fn learn(&mut self, first: &Capture, later: &Capture, threshold: u8) -> Result<Vec<(usize, String)>, String> {
        self.readings += 1;
        let (same, others) = sections_of_the_same_page(first, later);
        if same.is_empty() {
            return Ok(others);
        }
        let differences = diff_captures(first, later, DiffOptions { threshold, is_page: false })?.differences;
        let mut by_section: HashMap<usize, Vec<&Difference>> = HashMap::new();
        for difference in differences.iter().filter(|difference| !matches!(difference.subject, Subject::Section)) {
            by_section.entry(difference.section.indexes[Side::Baseline]).or_default().push(difference);
        }
        for index in same {
            let differences = by_section.remove(&index).unwrap_or_default();
            self.sections.entry(index).or_default().learn(&first.sections[index], &differences);
        }
        Ok(others)
    }

    pub(super) fn of_section(&self, index: usize) -> Option<&SectionVariation> {
        self.sections.get(&index)
    }
}

impl SectionVariation {
    /// In `differences`, the baseline is the first reading and the target is a later one.
    fn learn(&mut self, first: &Section, differences: &[&Difference]) {
        self.readings += 1;
        let known_words = if differences.is_empty() { HashSet::new() } else { words_of(first) };
        let mut states: HashMap<&[u32], ListState> = HashMap::new();
        for difference in differences {
            let path = &difference.tree_paths[Side::Baseline];
            let varied_words = self.learn_one(difference, path);
            let change = ListState::of(difference, &known_words);
            for depth in 0..=path.len() {
                states.entry(&path[..depth]).or_default().add(&change);
                self.list_at(&path[..depth]).remember_words(&varied_words);
            }
        }
        for (path, state) in states {
            self.list_at(path).add_state(state);
        }
    }

    /// Gives the words of the first reading that varied.
    fn learn_one(&mut self, difference: &Difference, path: &TreePath) -> Vec<String> {
        if !is_move(difference) {
            let contents = Side::BOTH.into_iter().flat_map(|side| contents(difference, side));
            self.shown.extend(contents.map(|text| hash_with(0, &text)));
        }
        if let Some(name) = value_name(difference) {
            return self.values.entry((path.clone(), name)).or_default().add(difference);
        }
        let has_left_its_list =
            difference.node().is_some_and(|subject| matches!(subject.aspect, Aspect::Reparented(_)));
        if is_move(difference) && !has_left_its_list {
            self.list_at(parent(path)).add_move(difference);
        } else if difference.verb == Verb::Added {
            self.list_at(path).add_arrival(difference);
        } else {
            self.list_at(parent(path)).add_departure(difference);
        }
        Vec::new()
    }

    fn list_at(&mut self, path: &[u32]) -> &mut VaryingList {
        self.lists.entry(path.to_vec()).or_default()
    }
}
