//! Pairs the rows of a table, or the items of a list, by the column that stayed.
//!
//! ```text
//! Tea 6 | 21.50        Tea 2 | 21.50
//!                      Tea 6 | 49.50
//! ```
//!
//! By their words alone, the row on the left is as like the first as the second. The other rows tell which is meant:
//! nearly all of them still have their first cell, and few their second.

use std::collections::{HashMap, HashSet};

use super::align::{Traits, unique_matches};
use super::words::hash_with;
use crate::capture::model::Side::{self, Baseline, Target};

const FEWEST_ROWS: usize = 3;
const MAX_COLUMNS: usize = 12;

/// For each side, the key of each row that has a partner, by the row's index.
#[derive(Default)]
pub struct RowKeys([HashMap<usize, u64>; 2]);

impl RowKeys {
    /// `texts_of` gives the texts in an item, and none for an item that is no row.
    pub fn find<'a>(hashes: [&[u64]; 2], texts_of: impl Fn(Side, usize) -> Vec<&'a str>) -> RowKeys {
        if hashes[Baseline] == hashes[Target] || hashes.iter().any(|list| list.len() < FEWEST_ROWS) {
            return RowKeys::default();
        }
        let rows = Side::BOTH.map(|side| {
            let others: HashSet<&u64> = hashes[side.other()].iter().collect();
            let changed = (0..hashes[side].len()).filter(|index| !others.contains(&hashes[side][*index]));
            let rows = changed.map(|index| (index, columns(texts_of(side, index))));
            rows.filter(|(_, columns)| columns.len() > 1).collect::<Vec<_>>()
        });
        let matches_in = |column: usize| {
            let [old, new] = rows.each_ref().map(|rows| {
                rows.iter().filter_map(move |(index, columns)| Some((*index, hash_with(0, columns.get(column)?))))
            });
            unique_matches(old, new)
        };
        // A column of numbers may only count the rows, so one with names wins a tie.
        let has_names = |column: usize| {
            let first = rows[Baseline].first().and_then(|(_, columns)| columns.get(column));
            first.is_some_and(|text| text.contains(char::is_alphabetic))
        };
        let candidates = (0..MAX_COLUMNS).rev().map(|column| (matches_in(column), has_names(column)));
        let (pairs, _) = candidates.max_by_key(|(pairs, has_names)| (pairs.len(), *has_names)).unwrap_or_default();

        let mut keys = RowKeys::default();
        let could_pair = rows[Baseline].len().min(rows[Target].len());
        if pairs.len() >= FEWEST_ROWS && 5 * pairs.len() >= 4 * could_pair {
            for (key, (old, new)) in (0..).zip(pairs) {
                keys.0[Baseline].insert(old, key);
                keys.0[Target].insert(new, key);
            }
        }
        keys
    }

    /// Traits that make a row like its partner and no other.
    pub fn traits(&self, side: Side, index: usize) -> Option<Traits> {
        let key = *self.0[side].get(&index)?;
        Some(Traits { kind: 0, features: vec![key], identity: Some(key) })
    }
}

/// A row that is one text has its words for columns.
fn columns(texts: Vec<&str>) -> Vec<&str> {
    let mut texts = texts.into_iter().map(str::trim).filter(|text| !text.is_empty()).take(MAX_COLUMNS);
    match (texts.next(), texts.next()) {
        (Some(only), None) => only.split_whitespace().take(MAX_COLUMNS).collect(),
        (first, second) => first.into_iter().chain(second).chain(texts).collect(),
    }
}
