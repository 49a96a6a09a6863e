//! Finds the blank lanes between the columns of a page.

use std::cmp::Reverse;
use std::ops::Range;

use super::bitmap::{BLOCK, Bitmap};
use super::pixel::Pixel;

const MAX_GUTTERS: usize = 5;
/// A lane is blank if it changes this many times less often than the busiest, so that a header may cross it.
const QUIETER_BY: usize = 12;

/// How often the pixels on the left and right edge of each column of blocks change on the way down `rows`.
pub fn edge_changes<P: Pixel>(bitmap: &Bitmap<P>, rows: Range<usize>) -> Vec<[usize; 2]> {
    let mut changes = vec![[0; 2]; bitmap.columns()];
    for y in rows.skip(1).filter(|&y| !bitmap.repeats(y)) {
        let cells = bitmap.cells(y - 1).iter().zip(bitmap.cells(y));
        for ((&above, &below), [left, right]) in cells.zip(&mut changes).filter(|((above, below), _)| above != below) {
            let (above, below) = (&bitmap.blocks[above as usize], &bitmap.blocks[below as usize]);
            *left += usize::from(above[0] != below[0]);
            *right += usize::from(above[BLOCK - 1] != below[BLOCK - 1]);
        }
    }
    changes
}

/// Splits the columns of blocks that both images have at the widest gutters that have content on both sides.
pub fn split_at_gutters(baseline: &[[usize; 2]], target: &[[usize; 2]], columns: usize) -> Vec<Range<usize>> {
    let changes = |column: usize, edge: usize| baseline[column][edge] + target[column][edge];
    // Each border between two columns of blocks, with the changes on its calmer side.
    let borders: Vec<_> = (1..columns).map(|column| (column, changes(column - 1, 1).min(changes(column, 0)))).collect();
    let busiest = borders.iter().map(|&(_, changes)| changes).max().unwrap_or(0);
    let is_blank = |&(_, changes): &(usize, usize)| changes * QUIETER_BY <= busiest;
    let mut lanes: Vec<_> = borders.chunk_by(|left, right| is_blank(left) == is_blank(right)).collect();
    lanes.retain(|lane| is_blank(&lane[0]) && lane[0].0 > 1 && lane[lane.len() - 1].0 < columns - 1);
    lanes.sort_by_key(|lane| Reverse(lane.len()));
    // Lines are ragged on the right, so the next column starts at the end of the calmest part.
    let calmest = |lane: &&[(usize, usize)]| Some(lane.iter().rev().min_by_key(|(_, changes)| changes)?.0);
    let mut cuts: Vec<_> = lanes.iter().take(MAX_GUTTERS).filter_map(calmest).chain([0, columns]).collect();
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
