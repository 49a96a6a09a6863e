//! Works out where each part of the baseline went in the target.
//!
//! Between the equal rows at the top and the bottom, three readings compete: nothing moved, whole rows moved, or strips
//! between gutters moved each by itself. The one that leaves least to explain wins. Any of them pairs every row at most
//! once and in order, so a poor choice gives a larger diff and never hides a change.

use std::ops::Range;

use super::align::{Stretch, unmatched_stretches};
use super::bitmap::{BLOCK, Bitmap};
use super::gutters::{edge_changes, split_at_gutters};
use super::pixel::Pixel;

/// Columns of blocks whose rows move together.
pub struct Strip {
    pub columns: Range<usize>,
    /// From the top. The rows between gaps are paired one to one.
    pub gaps: Vec<RowGap>,
}

/// Rows that only one side has; the other side's range is empty and says where they would be.
pub struct RowGap {
    pub rows: Stretch,
    /// Only background, which makes up for what another strip gained or lost. It is no change of its own.
    pub is_slack: bool,
}

/// Strips that cover the wider image from left to right.
pub fn find_strips<P: Pixel>(baseline: &Bitmap<P>, target: &Bitmap<P>) -> Vec<Strip> {
    let columns =
        if baseline.width == target.width { target.columns() } else { baseline.width.min(target.width) / BLOCK };
    let whole = Lane { baseline, target, columns: 0..columns };
    let band = Stretch { baseline: 0..baseline.height(), target: 0..target.height() }
        .trimmed(|old, new| whole.hashes(baseline, old).eq(whole.hashes(target, new)));

    let ((in_place, by_rows), by_strips) = rayon::join(
        || (whole.score(vec![band.clone()]), whole.align(&band)),
        || {
            let changes = (edge_changes(baseline, band.baseline.clone()), edge_changes(target, band.target.clone()));
            let strips = split_at_gutters(&changes.0, &changes.1, columns);
            let align = |columns| Lane { baseline, target, columns }.align(&band);
            (strips.len() > 1).then(|| strips.into_iter().map(align).collect::<Vec<_>>())
        },
    );
    let unsplit = if by_rows.cost < in_place.cost { by_rows } else { in_place };
    // Strips always fit a little better, so they have to be clearly better.
    let is_better =
        |strips: &Vec<ScoredStrip>| strips.iter().map(|strip| strip.cost).sum::<usize>() * 4 < unsplit.cost * 3;
    let mut strips: Vec<_> =
        by_strips.filter(is_better).unwrap_or(vec![unsplit]).into_iter().map(|scored| scored.strip).collect();

    let has_content_gap = |strip: &Strip| strip.gaps.iter().any(|gap| !gap.is_slack);
    if strips.len() == 1 || !strips.iter().any(has_content_gap) {
        strips.iter_mut().flat_map(|strip| &mut strip.gaps).for_each(|gap| gap.is_slack = false);
    }
    if let Some(last) = strips.last_mut() {
        last.columns.end = baseline.columns().max(target.columns());
    }
    strips
}

fn lowered(rows: Range<usize>, by: usize) -> Range<usize> {
    rows.start + by..rows.end + by
}

/// One way to align a lane, and how many blocks it leaves unexplained.
struct ScoredStrip {
    strip: Strip,
    cost: usize,
}

/// The same columns of blocks in both images.
struct Lane<'a, P> {
    baseline: &'a Bitmap<P>,
    target: &'a Bitmap<P>,
    columns: Range<usize>,
}

impl<P: Pixel> Lane<'_, P> {
    fn hashes<'b>(&self, bitmap: &'b Bitmap<P>, y: usize) -> impl Iterator<Item = u64> + use<'b, P> {
        bitmap.cells(y)[self.columns.clone()].iter().map(|&cell| bitmap.hashes[cell as usize])
    }

    fn row_hashes(&self, bitmap: &Bitmap<P>, rows: Range<usize>) -> Vec<u64> {
        let mut hashes = Vec::with_capacity(rows.len());
        for y in rows {
            let repeated = hashes.last().copied().filter(|_| bitmap.repeats(y));
            let weighted = self
                .hashes(bitmap, y)
                .zip((1..).step_by(2))
                .map(|(hash, weight)| hash.rotate_left(weight / 2).wrapping_mul(weight.into()));
            hashes.push(repeated.unwrap_or_else(|| weighted.fold(0, u64::wrapping_add)));
        }
        hashes
    }

    /// How many blocks differ between two rows.
    fn distance(&self, (first, first_y): (&Bitmap<P>, usize), (second, second_y): (&Bitmap<P>, usize)) -> usize {
        self.hashes(first, first_y).zip(self.hashes(second, second_y)).filter(|(left, right)| left != right).count()
    }

    fn align(&self, band: &Stretch) -> ScoredStrip {
        let old = self.row_hashes(self.baseline, band.baseline.clone());
        let new = self.row_hashes(self.target, band.target.clone());
        let unmatched = unmatched_stretches(&old, &new).into_iter().map(|stretch| Stretch {
            baseline: lowered(stretch.baseline, band.baseline.start),
            target: lowered(stretch.target, band.target.start),
        });
        self.score(unmatched.collect())
    }

    fn score(&self, unmatched: Vec<Stretch>) -> ScoredStrip {
        let mut scored = ScoredStrip { strip: Strip { columns: self.columns.clone(), gaps: Vec::new() }, cost: 0 };
        for (index, stretch) in unmatched.iter().enumerate() {
            let (rows, cost) = self.place_gap(stretch);
            scored.cost += cost;
            if !rows.is_empty() {
                let content = self.content(self.baseline, &rows.baseline) + self.content(self.target, &rows.target);
                scored.cost += content + 1;
                let next = unmatched.get(index + 1).map_or(self.baseline.height(), |next| next.baseline.start);
                let rows = if content == 0 { self.sink(rows, next) } else { rows };
                scored.strip.gaps.push(RowGap { rows, is_slack: content == 0 });
            }
        }
        scored
    }

    /// Pairs some rows from the top and the others from the bottom, so that the fewest blocks differ. Gives the rows
    /// left over between them, and that number of blocks.
    fn place_gap(&self, Stretch { baseline, target }: &Stretch) -> (Stretch, usize) {
        let shared = baseline.len().min(target.len());
        let distances = |old_start: usize, new_start: usize| {
            (0..shared).map(move |row| self.distance((self.baseline, old_start + row), (self.target, new_start + row)))
        };
        let from_bottom: Vec<_> = distances(baseline.end - shared, target.end - shared).collect();
        let mut cost: usize = from_bottom.iter().sum();
        let (mut least, mut top_rows) = (cost, 0);
        if baseline.len() != target.len() {
            for (row, from_top) in distances(baseline.start, target.start).enumerate() {
                cost = cost + from_top - from_bottom[row];
                if cost <= least {
                    least = cost;
                    top_rows = row + 1;
                }
            }
        }
        let left_over = |rows: &Range<usize>| rows.start + top_rows..rows.end - (shared - top_rows);
        (Stretch { baseline: left_over(baseline), target: left_over(target) }, least)
    }

    /// Moves a gap down through the background it lies in, as far as baseline row `limit`, so that none of that counts
    /// as moved.
    fn sink(&self, Stretch { baseline, target }: Stretch, limit: usize) -> Stretch {
        let pairs = (baseline.start..).zip(target.start..).take(limit - baseline.end);
        let by = pairs.take_while(|&(old, new)| self.distance((self.baseline, old), (self.target, new)) == 0).count();
        Stretch { baseline: lowered(baseline, by), target: lowered(target, by) }
    }

    /// How many blocks change on the way down `rows`: zero if they only repeat the row above or below them.
    fn content(&self, bitmap: &Bitmap<P>, rows: &Range<usize>) -> usize {
        let step_into = |y: usize| self.distance((bitmap, y - 1), (bitmap, y));
        let edges = [rows.start, rows.end].into_iter().filter(|y| !rows.is_empty() && (1..bitmap.height()).contains(y));
        rows.clone().skip(1).map(step_into).sum::<usize>() + edges.map(step_into).min().unwrap_or(0)
    }
}
