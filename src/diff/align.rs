//! Pairs the items of two lists: tree nodes, JSON items, lines, boxes and sections alike.
//!
//! Equal items are set aside by hash, then the rest pair by likeness. Each stage first ties down the items that are
//! unique on both sides, which takes n log n time, and spends quadratic work only on the small gaps between them.
//! Pairing by position in a gap was rejected: it reads an insertion beside an edit as two unrelated edits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::capture::model::Side::{self, Baseline, Target};

/// Gaps with more pairs than this to weigh are paired by position.
const MAX_WEIGHED_PAIRS: usize = 10_000;
/// Only a huge list with no unique item gets near this; it then has a longer diff, never a wrong one.
const REPEATS_PATIENCE: Duration = Duration::from_secs(2);
const ALIKE: f32 = 0.5;
const ALIKE_ENOUGH_TO_MOVE: f32 = 0.7;

/// What an item is like.
#[derive(Default)]
pub struct Traits {
    /// Items of one kind pair even when they share nothing.
    pub kind: u64,
    /// Hashes of its parts.
    pub features: Vec<u64>,
    /// Two items that share no feature and have different values here are different things.
    pub identity: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Same(usize, usize),
    Edited(usize, usize),
    /// Out of order, and perhaps edited too.
    Moved(usize, usize),
    Removed(usize),
    Added(usize),
}

impl Pairing {
    pub fn index_on(self, side: Side) -> Option<usize> {
        match self {
            Pairing::Same(i, j) | Pairing::Edited(i, j) | Pairing::Moved(i, j) => Some([i, j][side]),
            Pairing::Removed(i) => (side == Baseline).then_some(i),
            Pairing::Added(j) => (side == Target).then_some(j),
        }
    }
}

type IndexPair = (usize, usize);

/// `traits` is asked only about items that have no equal. The result is in document order.
pub fn align(baseline: &[u64], target: &[u64], traits: impl Fn(Side, usize) -> Traits) -> Vec<Pairing> {
    let lengths = (baseline.len(), target.len());
    let mut ordered = equal_in_order(baseline, target);
    let mut moved = Vec::new();
    if ordered.len() < baseline.len().min(target.len()) {
        let (old, new) = leftovers(&ordered, &moved, lengths);
        moved = unique_matches(old.iter().map(|i| (*i, baseline[*i])), new.iter().map(|j| (*j, target[*j])));
        let (old, new) = leftovers(&ordered, &moved, lengths);
        let described =
            |side: Side, items: Vec<usize>| items.into_iter().map(|item| (item, tidy(traits(side, item)))).collect();
        if !old.is_empty() && !new.is_empty() {
            let unequal = UnequalItems::new(described(Baseline, old), described(Target, new));
            unequal.pair_the_alike(&mut ordered, &mut moved);
            unequal.pair_within_gaps(&mut ordered, &moved, lengths);
        }
    }
    let moved_from: HashMap<usize, usize> = moved.iter().map(|(i, j)| (*j, *i)).collect();
    let moved_away: HashSet<usize> = moved.iter().map(|(i, _)| *i).collect();
    let mut pairings = Vec::with_capacity(target.len());
    for (old, new) in gaps(&ordered, lengths) {
        let (i, j) = (old.end, new.end);
        pairings.extend(old.filter(|i| !moved_away.contains(i)).map(Pairing::Removed));
        pairings.extend(new.map(|j| moved_from.get(&j).map_or(Pairing::Added(j), |i| Pairing::Moved(*i, j))));
        if i < baseline.len() {
            pairings.push(if baseline[i] == target[j] { Pairing::Same(i, j) } else { Pairing::Edited(i, j) });
        }
    }
    pairings
}

/// For lists in no order: only items with one key are paired, and none has moved. Each item is its key and its hash.
pub fn align_by_key(lists: [&[(u64, u64)]; 2], traits: impl Fn(Side, usize) -> Traits) -> Vec<Pairing> {
    let mut first_seen: HashMap<u64, usize> = HashMap::new();
    let mut groups: Vec<[Vec<usize>; 2]> = Vec::new();
    for side in Side::BOTH {
        for (index, (key, _)) in lists[side].iter().enumerate() {
            let group = *first_seen.entry(*key).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Default::default);
            groups[group][side].push(index);
        }
    }
    let mut pairings = Vec::new();
    for group in &groups {
        let [old_hashes, new_hashes] =
            Side::BOTH.map(|side| Vec::from_iter(group[side].iter().map(|at| lists[side][*at].1)));
        let [old, new] = group;
        let in_group = align(&old_hashes, &new_hashes, |side, at| traits(side, group[side][at]));
        pairings.extend(in_group.into_iter().map(|pairing| match pairing {
            Pairing::Removed(i) => Pairing::Removed(old[i]),
            Pairing::Added(j) => Pairing::Added(new[j]),
            Pairing::Same(i, j) | Pairing::Moved(i, j) if old_hashes[i] == new_hashes[j] => {
                Pairing::Same(old[i], new[j])
            }
            Pairing::Same(i, j) | Pairing::Moved(i, j) | Pairing::Edited(i, j) => Pairing::Edited(old[i], new[j]),
        }));
    }
    pairings
}

/// The ranges before each pair, and after the last.
fn gaps(pairs: &[IndexPair], lengths: IndexPair) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let starts = [(0, 0)].into_iter().chain(pairs.iter().map(|(i, j)| (i + 1, j + 1)));
    starts.zip(pairs.iter().copied().chain([lengths])).map(|(from, to)| (from.0..to.0, from.1..to.1))
}

fn leftovers(ordered: &[IndexPair], moved: &[IndexPair], lengths: IndexPair) -> (Vec<usize>, Vec<usize>) {
    let mut free = [vec![true; lengths.0], vec![true; lengths.1]];
    for (i, j) in ordered.iter().chain(moved) {
        free[Baseline][*i] = false;
        free[Target][*j] = false;
    }
    free.map(|free| (0..free.len()).filter(|index| free[*index]).collect()).into()
}

fn equal_in_order(baseline: &[u64], target: &[u64]) -> Vec<IndexPair> {
    let head = baseline.iter().zip(target).take_while(|(old, new)| old == new).count();
    let tail =
        baseline[head..].iter().rev().zip(target[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&baseline[head..baseline.len() - tail], &target[head..target.len() - tail]);

    let anchors = longest_ordered(unique_matches(old.iter().copied().enumerate(), new.iter().copied().enumerate()));
    let deadline = Some(Instant::now() + REPEATS_PATIENCE);
    let mut middle = Vec::new();
    for (from, to) in gaps(&anchors, (old.len(), new.len())) {
        let repeats = equal_repeats(&old[from.clone()], &new[to.clone()], deadline);
        middle.extend(repeats.into_iter().map(|(i, j)| (from.start + i, to.start + j)));
        middle.extend((from.end < old.len()).then_some((from.end, to.end)));
    }
    let ends = (0..tail).map(|offset| (baseline.len() - tail + offset, target.len() - tail + offset));
    (0..head)
        .map(|index| (index, index))
        .chain(middle.into_iter().map(|(i, j)| (head + i, head + j)))
        .chain(ends)
        .collect()
}

fn equal_repeats(old: &[u64], new: &[u64], deadline: Option<Instant>) -> Vec<IndexPair> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    // Without the items that one side lacks, a list in which everything changed costs nothing here.
    let shared = |items: &[u64], others: &[u64]| -> (Vec<usize>, Vec<u64>) {
        let others: HashSet<u64> = others.iter().copied().collect();
        items.iter().copied().enumerate().filter(|(_, hash)| others.contains(hash)).unzip()
    };
    let ((old_places, old_hashes), (new_places, new_hashes)) = (shared(old, new), shared(new, old));
    let mut pairs = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Myers, &old_hashes, &new_hashes, deadline) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            pairs.extend((0..len).map(|offset| (old_places[old_index + offset], new_places[new_index + offset])));
        }
    }
    // Among repeats, such as the cells of a table, edits in place are a better story than a slide.
    let in_place: Vec<IndexPair> =
        (0..old.len().min(new.len())).filter(|at| old[*at] == new[*at]).map(|at| (at, at)).collect();
    let edits = |pairs: &[IndexPair]| {
        gaps(pairs, (old.len(), new.len())).map(|(from, to)| from.len().max(to.len())).sum::<usize>()
    };
    if edits(&in_place) <= edits(&pairs) && (old.len() == new.len() || in_place.len() >= pairs.len()) {
        in_place
    } else {
        pairs
    }
}

/// The places of the hashes that each side has exactly once, in the baseline's order.
pub fn unique_matches(
    old: impl Iterator<Item = (usize, u64)>,
    new: impl Iterator<Item = (usize, u64)>,
) -> Vec<IndexPair> {
    let mut seen: HashMap<u64, [(usize, u32); 2]> = HashMap::new();
    for (place, hash) in old {
        let entry = &mut seen.entry(hash).or_default()[Baseline];
        *entry = (place, entry.1 + 1);
    }
    for (place, hash) in new {
        seen.entry(hash).and_modify(|[_, entry]| *entry = (place, entry.1 + 1));
    }
    let mut pairs: Vec<IndexPair> =
        seen.values().filter(|[old, new]| old.1 == 1 && new.1 == 1).map(|[old, new]| (old.0, new.0)).collect();
    pairs.sort_unstable();
    pairs
}

/// The longest run of `pairs` that is in order on the target's side too.
fn longest_ordered(pairs: Vec<IndexPair>) -> Vec<IndexPair> {
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; pairs.len()];
    for (index, (_, j)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < *j);
        previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        if length == ends.len() { ends.push(index) } else { ends[length] = index }
    }
    let mut run: Vec<IndexPair> =
        std::iter::successors(ends.last().copied(), |index| previous[*index]).map(|index| pairs[index]).collect();
    run.reverse();
    run
}

fn tidy(mut traits: Traits) -> Traits {
    traits.features.sort_unstable();
    traits.features.dedup();
    traits
}

/// The items that have no equal.
struct UnequalItems {
    baseline: HashMap<usize, Traits>,
    target: HashMap<usize, Traits>,
    /// The kinds that each side has.
    kinds: [HashSet<u64>; 2],
}

impl UnequalItems {
    fn new(baseline: HashMap<usize, Traits>, target: HashMap<usize, Traits>) -> UnequalItems {
        let kinds = [&baseline, &target].map(|items| items.values().map(|traits| traits.kind).collect());
        UnequalItems { baseline, target, kinds }
    }

    /// From 0, which never pairs, to 1.
    fn likeness(&self, (i, j): IndexPair) -> f32 {
        let (old, new) = (&self.baseline[&i], &self.target[&j]);
        let shared = old.features.iter().filter(|feature| new.features.binary_search(feature).is_ok()).count();
        let overlap = 2.0 * shared as f32 / (old.features.len() + new.features.len()).max(1) as f32;
        match old.kind == new.kind {
            true if shared == 0 && old.identity != new.identity => 0.0,
            true => overlap.max(0.01),
            // A banner that gave its links to the main part has not become that part.
            false if self.kinds[Target].contains(&old.kind) && self.kinds[Baseline].contains(&new.kind) => 0.0,
            false if overlap >= ALIKE => overlap * 0.9,
            false => 0.0,
        }
    }

    /// Pairs items that share features which no other item has, wherever they are.
    fn pair_the_alike(&self, ordered: &mut Vec<IndexPair>, moved: &mut Vec<IndexPair>) {
        fn features(items: &HashMap<usize, Traits>) -> impl Iterator<Item = (usize, u64)> {
            items.iter().flat_map(|(place, traits)| traits.features.iter().map(|feature| (*place, *feature)))
        }
        let mut candidates = unique_matches(features(&self.baseline), features(&self.target));
        candidates.dedup();
        let mut scored: Vec<(f32, IndexPair)> =
            candidates.into_iter().map(|pair| (self.likeness(pair), pair)).collect();
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut taken: [HashSet<usize>; 2] = Default::default();
        let mut in_one_gap = Vec::new();
        let mut elsewhere = Vec::new();
        for (likeness, (i, j)) in scored {
            let shares_gap = ordered.partition_point(|pair| pair.0 < i) == ordered.partition_point(|pair| pair.1 < j);
            let needed = if shares_gap { ALIKE * 0.6 } else { ALIKE_ENOUGH_TO_MOVE };
            if likeness >= needed && !taken[Baseline].contains(&i) && !taken[Target].contains(&j) {
                taken[Baseline].insert(i);
                taken[Target].insert(j);
                if shares_gap { in_one_gap.push((i, j)) } else { elsewhere.push((i, j)) }
            }
        }
        in_one_gap.sort_unstable();
        let in_order = longest_ordered(in_one_gap.clone());
        let crossing = in_one_gap.into_iter().filter(|pair| in_order.binary_search(pair).is_err());
        moved.extend(crossing.filter(|pair| self.likeness(*pair) >= ALIKE_ENOUGH_TO_MOVE).chain(elsewhere));
        ordered.extend(in_order);
        ordered.sort_unstable();
    }

    fn pair_within_gaps(&self, ordered: &mut Vec<IndexPair>, moved: &[IndexPair], lengths: IndexPair) {
        let (old_free, new_free) = leftovers(ordered, moved, lengths);
        fn within(free: &[usize], range: Range<usize>) -> &[usize] {
            &free[free.partition_point(|at| *at < range.start)..free.partition_point(|at| *at < range.end)]
        }
        let open_gaps = gaps(ordered, lengths).filter(|(old, new)| !old.is_empty() && !new.is_empty());
        let found: Vec<IndexPair> = open_gaps
            .flat_map(|(old, new)| self.best_in_order(within(&old_free, old), within(&new_free, new)))
            .collect();
        ordered.extend(found);
        ordered.sort_unstable();
    }

    /// The pairs, in order, whose likeness adds up to the most.
    fn best_in_order(&self, old: &[usize], new: &[usize]) -> Vec<IndexPair> {
        if old.len() * new.len() > MAX_WEIGHED_PAIRS {
            return old.iter().copied().zip(new.iter().copied()).filter(|pair| self.likeness(*pair) > 0.0).collect();
        }
        let mut best = vec![vec![0.0f32; new.len() + 1]; old.len() + 1];
        for (a, b) in (0..old.len()).rev().flat_map(|a| (0..new.len()).rev().map(move |b| (a, b))) {
            best[a][b] = (best[a + 1][b + 1] + self.likeness((old[a], new[b]))).max(best[a + 1][b]).max(best[a][b + 1]);
        }
        let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
        while a < old.len() && b < new.len() {
            let likeness = self.likeness((old[a], new[b]));
            if likeness > 0.0 && best[a + 1][b + 1] + likeness >= best[a][b] {
                pairs.push((old[a], new[b]));
                a += 1;
                b += 1;
            } else if best[a + 1][b] >= best[a][b + 1] {
                a += 1;
            } else {
                b += 1;
            }
        }
        pairs
    }
}
