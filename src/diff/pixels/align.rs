//! Pairs up the rows of two images by their hashes.
//!
//! Equal ends are set aside, then rare rows anchor the middle, as in a patience diff, and the stretches between anchors
//! are treated the same way a bounded number of times. A shortest edit script was rejected: blank rows make its cost
//! quadratic, and it pairs them across unrelated content.

use std::collections::HashMap;
use std::ops::Range;

use crate::capture::model::Side;

/// How often a stretch between anchors is searched for anchors of its own.
const MAX_DEPTH: usize = 6;
/// Fewer anchors in a row with one shift are taken for chance.
const MIN_ANCHORS: usize = 3;

/// Rows of the baseline and the rows of the target that stand for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub baseline: Range<usize>,
    pub target: Range<usize>,
}

impl Stretch {
    pub fn is_empty(&self) -> bool {
        self.baseline.is_empty() && self.target.is_empty()
    }

    /// The rows that can be paired: those of the shorter side.
    pub fn shared(&self) -> usize {
        self.baseline.len().min(self.target.len())
    }

    /// What is left after dropping the pairs of rows at either end that are `same`.
    pub fn trimmed(mut self, same: impl Fn(usize, usize) -> bool) -> Stretch {
        while self.shared() > 0 && same(self.baseline.start, self.target.start) {
            self.baseline.start += 1;
            self.target.start += 1;
        }
        while self.shared() > 0 && same(self.baseline.end - 1, self.target.end - 1) {
            self.baseline.end -= 1;
            self.target.end -= 1;
        }
        self
    }
}

/// The stretches that do not match, from the top. The rows between them match one to one.
pub fn unmatched_stretches(baseline: &[u64], target: &[u64]) -> Vec<Stretch> {
    let mut unmatched = Vec::new();
    let whole = Stretch { baseline: 0..baseline.len(), target: 0..target.len() };
    divide(baseline, target, whole, 0, &mut unmatched);
    unmatched
}

fn divide(baseline: &[u64], target: &[u64], stretch: Stretch, depth: usize, unmatched: &mut Vec<Stretch>) {
    let stretch = stretch.trimmed(|old, new| baseline[old] == target[new]);
    if stretch.is_empty() {
        return;
    }
    let searched = depth < MAX_DEPTH && stretch.shared() >= MIN_ANCHORS;
    let anchors = if searched { anchors(baseline, target, &stretch) } else { Vec::new() };
    if anchors.is_empty() {
        return unmatched.push(stretch);
    }
    let (mut old_start, mut new_start) = (stretch.baseline.start, stretch.target.start);
    for (old, new) in anchors.into_iter().chain([(stretch.baseline.end, stretch.target.end)]) {
        divide(baseline, target, Stretch { baseline: old_start..old, target: new_start..new }, depth + 1, unmatched);
        old_start = old + 1;
        new_start = new + 1;
    }
}

/// Pairs of equal rows, in order on both sides: unique rows if those will do, else any that occur equally often.
fn anchors(baseline: &[u64], target: &[u64], stretch: &Stretch) -> Vec<(usize, usize)> {
    let mut places = HashMap::<u64, [Vec<usize>; 2]>::new();
    for (side, hashes, rows) in [(Side::Baseline, baseline, &stretch.baseline), (Side::Target, target, &stretch.target)]
    {
        // A run of equal rows counts once, so that a plain band can be unique.
        for y in rows.clone().filter(|&y| y == rows.start || hashes[y] != hashes[y - 1]) {
            places.entry(hashes[y]).or_default()[side].push(y);
        }
    }
    let occurring_up_to = |most: usize| {
        let balanced = places.values().filter(|[old, new]| old.len() == new.len() && old.len() <= most);
        let mut pairs: Vec<_> = balanced.flat_map(|[old, new]| old.iter().copied().zip(new.iter().copied())).collect();
        pairs.sort_unstable();
        let in_order = longest_ordered(&pairs);
        let one_shift = in_order.chunk_by(|above, below| above.0 + below.1 == above.1 + below.0);
        one_shift.filter(|group| group.len() >= MIN_ANCHORS).flatten().copied().collect::<Vec<_>>()
    };
    Some(occurring_up_to(1)).filter(|unique| !unique.is_empty()).unwrap_or_else(|| occurring_up_to(usize::MAX))
}

/// The most of `pairs` whose second halves increase.
fn longest_ordered(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut best_ends = Vec::<usize>::new();
    let mut predecessors = Vec::with_capacity(pairs.len());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let length = best_ends.partition_point(|&end| pairs[end].1 < new);
        predecessors.push(best_ends[..length].last().copied());
        match best_ends.get_mut(length) {
            Some(end) => *end = index,
            None => best_ends.push(index),
        }
    }
    let backwards = std::iter::successors(best_ends.last().copied(), |&index| predecessors[index]);
    let mut ordered: Vec<_> = backwards.map(|index| pairs[index]).collect();
    ordered.reverse();
    ordered
}
