//! Compares the rows that a layout pairs, and draws the result where it lies in the target.

use std::ops::Range;

use rayon::prelude::*;

use super::bitmap::{BLOCK, Bitmap, differing_pixels};
use super::image_diff::ImageDiff;
use super::layout::Strip;
use super::painter::{DiffPainter, Mark, shade};
use super::pixel::Pixel;
use super::regions::{REGION_GAP, RegionFinder};

/// Removed rows have no place in the target, so a line this thick shows where they were.
const SEAM_ROWS: usize = 3;

/// What one row of one strip shows.
#[derive(Clone, Copy)]
enum RowSource {
    /// The target's row, to be compared with this row of the baseline.
    Paired(usize),
    /// The target's row, which the baseline lacks.
    Added,
    /// This row of the baseline, below the end of the target.
    Removed(usize),
    /// Background that a shift left over.
    Slack,
}

/// A strip, row by row down the canvas.
struct Track {
    /// In pixels.
    xs: Range<usize>,
    sources: Vec<RowSource>,
    seams: Vec<bool>,
}

/// Counts, boxes and draws the differences that `strips` leave.
pub fn draw<P: Pixel>(baseline: &Bitmap<P>, target: &Bitmap<P>, strips: &[Strip], threshold: u8) -> ImageDiff {
    let size = |bitmap: &Bitmap<P>| (bitmap.width as u32, bitmap.height() as u32);
    let mut diff = ImageDiff { baseline_size: size(baseline), target_size: size(target), ..ImageDiff::default() };
    let (width, height) = (baseline.width.max(target.width), baseline.height().max(target.height()));
    let mut canvas = Canvas { baseline, target, width, height, tracks: Vec::new() };
    canvas.tracks = strips.iter().map(|strip| canvas.track(strip, &mut diff)).collect();
    let changed = canvas.compare(threshold);
    let ((), shades) = rayon::join(|| canvas.measure(&changed, &mut diff), || canvas.target_shades());
    diff.png = canvas.paint(DiffPainter::new(width as u32, height as u32, diff.regions.clone()), &changed, &shades);
    diff
}

struct Canvas<'a, P> {
    baseline: &'a Bitmap<P>,
    target: &'a Bitmap<P>,
    width: usize,
    height: usize,
    tracks: Vec<Track>,
}

/// The part of `xs` that an image of this width has.
fn within(xs: &Range<usize>, width: usize) -> Range<usize> {
    xs.start.min(width)..xs.end.min(width)
}

impl<P: Pixel> Canvas<'_, P> {
    fn shared_width(&self) -> usize {
        self.baseline.width.min(self.target.width)
    }

    /// Also counts the pixels that were added, removed or moved.
    fn track(&self, strip: &Strip, diff: &mut ImageDiff) -> Track {
        let xs = within(&(strip.columns.start * BLOCK..strip.columns.end * BLOCK), self.width);
        let [old_width, new_width, shared_width] =
            [self.baseline.width, self.target.width, self.shared_width()].map(|width| within(&xs, width).len() as u64);
        let (mut sources, mut seams) = (Vec::with_capacity(self.height), vec![false; self.height]);
        let mut old_y = 0;
        for gap in &strip.gaps {
            let (removed, added) = (&gap.rows.baseline, &gap.rows.target);
            sources.extend((old_y..removed.start).map(RowSource::Paired));
            sources.resize(added.end, if gap.is_slack { RowSource::Slack } else { RowSource::Added });
            old_y = removed.end;
            if gap.is_slack {
                continue;
            }
            diff.added += added.len() as u64 * new_width;
            diff.removed += removed.len() as u64 * old_width;
            if old_y == self.baseline.height() && added.end == self.target.height() {
                sources.extend(removed.clone().map(RowSource::Removed));
            }
            if !removed.is_empty() {
                let thickness = SEAM_ROWS.min(removed.len());
                let top = added.start.min(self.height - thickness);
                seams[top..top + thickness].fill(true);
            }
        }
        sources.extend((old_y..self.baseline.height()).map(RowSource::Paired));
        sources.resize(self.height, RowSource::Slack);
        for (y, source) in sources.iter().enumerate() {
            if let RowSource::Paired(old_y) = *source {
                diff.added += new_width - shared_width;
                diff.removed += old_width - shared_width;
                diff.moved += if old_y == y { 0 } else { shared_width };
            }
        }
        Track { xs, sources, seams }
    }

    /// The part of a track's row that only one side has, and which.
    fn one_sided(&self, track: &Track, y: usize) -> (Range<usize>, Mark) {
        let overhang = track.xs.start.max(self.shared_width())..track.xs.end.max(self.shared_width());
        match track.sources[y] {
            RowSource::Removed(_) => (within(&track.xs, self.baseline.width), Mark::Removed),
            _ if track.seams[y] => (track.xs.clone(), Mark::Removed),
            RowSource::Added => (within(&track.xs, self.target.width), Mark::Added),
            RowSource::Paired(_) if self.baseline.width > self.target.width => (overhang, Mark::Removed),
            RowSource::Paired(_) => (overhang, Mark::Added),
            RowSource::Slack => (0..0, Mark::Same),
        }
    }

    /// One bit for each pixel of each block of the target, set if it changed.
    fn compare(&self, threshold: u8) -> Vec<u16> {
        let mut changed = vec![0; self.target.columns() * self.target.height()];
        changed.par_chunks_mut(self.target.columns()).enumerate().for_each(|(y, masks)| {
            for track in &self.tracks {
                let RowSource::Paired(old_y) = track.sources[y] else { continue };
                let (old, new) = (self.baseline.cells(old_y), self.target.cells(y));
                let xs = within(&track.xs, self.shared_width());
                for left in xs.clone().step_by(BLOCK) {
                    let column = left / BLOCK;
                    let old_block = &self.baseline.blocks[old[column] as usize];
                    let new_block = &self.target.blocks[new[column] as usize];
                    let inside = u16::MAX >> (left + BLOCK).saturating_sub(xs.end);
                    masks[column] = differing_pixels(old_block, new_block, threshold) & inside;
                }
            }
        });
        changed
    }

    /// Counts the changed pixels and finds the regions.
    fn measure(&self, changed: &[u16], diff: &mut ImageDiff) {
        let mut finder = RegionFinder::default();
        for track in &self.tracks {
            let xs = within(&track.xs, self.shared_width());
            for (y, &source) in track.sources.iter().enumerate() {
                let mut note = |run: Range<usize>| finder.add(y as u32, run.start as u32..run.end as u32);
                note(self.one_sided(track, y).0);
                let RowSource::Paired(old_y) = source else { continue };
                let masks = &changed[y * self.target.columns()..];
                let mut run = 0..0;
                for left in xs.clone().step_by(BLOCK) {
                    let mask = masks[left / BLOCK];
                    if mask == 0 {
                        continue;
                    }
                    diff.changed += u64::from(mask.count_ones());
                    diff.moved -= if old_y == y { 0 } else { u64::from(mask.count_ones()) };
                    let first = left + mask.trailing_zeros() as usize;
                    if run.is_empty() || first >= run.end + REGION_GAP as usize {
                        note(std::mem::replace(&mut run, first..first));
                    }
                    run.end = left + BLOCK - mask.leading_zeros() as usize;
                }
                note(run);
            }
        }
        diff.regions = finder.finish();
    }

    fn target_shades(&self) -> Vec<[u8; BLOCK]> {
        self.target.blocks.par_iter().map(|block| std::array::from_fn(|x| shade(block[x].to_rgba8()))).collect()
    }

    fn paint(&self, mut painter: DiffPainter, changed: &[u16], shades: &[[u8; BLOCK]]) -> Vec<u8> {
        let mut row = vec![[0; BLOCK]; self.width.div_ceil(BLOCK)];
        for y in 0..self.height {
            row.fill([0; BLOCK]);
            if y < self.target.height() {
                row.iter_mut().zip(self.target.cells(y)).for_each(|(block, &cell)| *block = shades[cell as usize]);
            }
            for track in &self.tracks {
                self.mark_track(track, y, row.as_flattened_mut());
            }
            let masks = changed.chunks(self.target.columns()).nth(y).unwrap_or_default();
            for (block, &mask) in row.iter_mut().zip(masks).filter(|(_, mask)| **mask != 0) {
                for (x, index) in block.iter_mut().enumerate() {
                    *index = if mask & 1 << x == 0 { *index } else { Mark::Changed.colour(*index) };
                }
            }
            painter.push_indexes(|indexes| indexes.copy_from_slice(&row.as_flattened()[..self.width]));
        }
        painter.finish()
    }

    fn mark_track(&self, track: &Track, y: usize, indexes: &mut [u8]) {
        let source = track.sources[y];
        if !matches!(source, RowSource::Paired(old_y) if old_y == y) {
            indexes[track.xs.clone()].iter_mut().for_each(|index| *index = Mark::Moved.colour(*index));
        }
        let (xs, mark) = self.one_sided(track, y);
        if let RowSource::Paired(old_y) | RowSource::Removed(old_y) = source {
            let cells = self.baseline.cells(old_y);
            let target_width = if y < self.target.height() { self.target.width } else { 0 };
            for x in xs.start.max(target_width)..xs.end.min(self.baseline.width) {
                indexes[x] = shade(self.baseline.blocks[cells[x / BLOCK] as usize][x % BLOCK].to_rgba8());
            }
        }
        indexes[xs].iter_mut().for_each(|index| *index = mark.colour(*index));
    }
}
