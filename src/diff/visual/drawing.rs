//! What a scan leaves: the evidence of whole boxes, and the diff image.

use sha2::Digest;

use super::causes::{Cause, Reason};
use super::display_list::DisplayList;
use super::scan_state::PixelScan;
use crate::capture::model::Picture;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::pixels::{DiffPainter, Mark, RegionFinder, Rows, similarity};
use crate::support::geometry::Rect;
use crate::support::wording::count;

const REMOVAL_MARK_ROWS: i32 = 3;

pub struct DiffImage {
    pub png: Vec<u8>,
    pub changed_pixels: u64,
    pub regions: Vec<Rect>,
    pub anything_moved: bool,
}

impl PixelScan<'_> {
    /// Boxes that came or went, and causes that show only in what they moved.
    pub fn add_whole_boxes(&mut self, rows: &mut [Rows; 2]) -> Result<(), String> {
        let mut inks = vec![Rect::default(); self.causes.all.len()];
        for (side, list) in Side::BOTH.into_iter().zip(self.display_lists) {
            for layer in &list.layers {
                self.causes.painting[side][layer.index]
                    .iter()
                    .for_each(|cause| inks[*cause] = inks[*cause].union(layer.ink));
            }
        }
        let painted = self.display_lists.each_ref().map(DisplayList::painted_subtrees);
        for (number, ink) in inks.into_iter().enumerate() {
            let cause = &self.causes.all[number];
            let side = if cause.boxes[Target].is_some() { Target } else { Baseline };
            let (list, index) = (&self.display_lists[side], cause.boxes[side].expect("a cause has a box"));
            let bounds = list.rect(self.pages[side].at(index).bounds);
            let is_one_sided = matches!(cause.reason, Reason::OneSided);
            let displaced = cause.displaces
                && self.anything_moved
                && bounds.y <= list.canvas.height
                && list.shows(index)
                && self.can_show_a_shift(cause, &painted);
            if cause.evidence.image.is_some() || !(displaced || (is_one_sided && !ink.is_empty())) {
                continue;
            }
            let area = if is_one_sided && !ink.is_empty() { ink } else { bounds.intersection(list.canvas) };
            let shown = if side == Target { area } else { self.where_it_was(index, area) };
            let evidence = &mut self.causes.all[number].evidence;
            evidence.is_seen = true;
            evidence.image = Some(self.image);
            (shown.y..shown.bottom()).for_each(|y| evidence.finder.add(y as u32, shown.x as u32..shown.right() as u32));
            evidence.fingerprints[side].update([bounds.width, bounds.height].map(i32::to_le_bytes).as_flattened());
            if is_one_sided {
                evidence.pixels = area.width as u64 * area.height as u64;
                let own = if bounds.intersection(area).is_empty() { area } else { bounds.intersection(area) };
                for y in own.y..own.bottom() {
                    evidence.fingerprints[side]
                        .update(rows[side].row(y as u32)?[own.x as usize..own.right() as usize].as_flattened());
                }
                let mark = if side == Target { Mark::Added } else { Mark::Removed };
                for y in shown.y..shown.bottom() {
                    self.marks[y as usize].push((shown.x..shown.right(), mark));
                }
            }
        }
        Ok(())
    }

    /// What happens inside a positioned box moves nothing outside it, so one that paints nothing shows no shift. It can
    /// still make the page larger.
    fn can_show_a_shift(&self, cause: &Cause, painted: &[Vec<bool>; 2]) -> bool {
        let is_in_sight = |side: Side| {
            let page = &self.pages[side];
            let Some(index) = cause.boxes[side] else { return false };
            let positioned = page.self_and_ancestors(index).find(|outer| !page.is_in_flow(*outer));
            positioned.is_none_or(|outer| painted[side][outer])
        };
        is_in_sight(Baseline)
            || is_in_sight(Target)
            || self.display_lists[Baseline].canvas != self.display_lists[Target].canvas
    }

    /// The place in the target of a box that has gone: the hole that it left, or a line where the gap closed.
    pub fn where_it_was(&self, index: usize, area: Rect) -> Rect {
        self.hole(area, self.shifts_around(Baseline, index))
    }

    fn hole(&self, area: Rect, [before, after]: [(i32, i32); 2]) -> Rect {
        let height = if after.1 < before.1 { REMOVAL_MARK_ROWS } else { area.height };
        Rect { height, ..area.shifted(before.0, before.1) }
            .intersection(self.display_lists[Baseline].canvas.union(self.display_lists[Target].canvas))
    }

    /// How far what comes before a box, and what comes after it, have moved from `side` to the other.
    fn shifts_around(&self, side: Side, index: usize) -> [(i32, i32); 2] {
        let page = &self.pages[side];
        let shift = |own: usize| {
            let (from, to) = (self.bounds(side, own), self.bounds(side.other(), page.partner[own]?));
            Some((to.x - from.x, to.y - from.y))
        };
        let before = (0..index).rev().find_map(shift).unwrap_or((0, 0));
        [before, (page.end[index]..page.end.len()).find_map(shift).unwrap_or(before)]
    }

    /// The hole opposite a box that only `side` has. Where a row closed up it is a line, or it would frame a neighbour.
    fn gap_opposite(&self, side: Side, index: usize, area: Rect) -> Rect {
        let [before, after] = self.shifts_around(side, index);
        let has_closed_sideways = after.1 == before.1 && after.0 < before.0;
        let width = if has_closed_sideways { REMOVAL_MARK_ROWS } else { area.width };
        self.hole(Rect { width, ..area }, [before, after])
    }

    fn bounds(&self, side: Side, index: usize) -> Rect {
        self.display_lists[side].rect(self.pages[side].at(index).bounds)
    }

    /// The element on both sides. Of one that only looks different, it is the part that does, since it may be the page.
    fn outline(&self, cause: &Cause) -> Option<[Rect; 2]> {
        let changed = cause.evidence.regions.iter().copied().fold(Rect::default(), Rect::union);
        let visible = |side: Side, index: usize| self.bounds(side, index).intersection(self.display_lists[side].canvas);
        let outline = match cause.boxes {
            [Some(old), Some(new)] => {
                let (from, to) = (self.bounds(Baseline, old), self.bounds(Target, new));
                let part = changed.intersection(to);
                if matches!(cause.reason, Reason::Text | Reason::Size) || part.is_empty() {
                    [visible(Baseline, old), visible(Target, new)]
                } else {
                    [part.shifted(from.x - to.x, from.y - to.y), part]
                }
            }
            [Some(old), None] => [visible(Baseline, old), self.gap_opposite(Baseline, old, visible(Baseline, old))],
            [None, Some(new)] => [self.gap_opposite(Target, new, visible(Target, new)), visible(Target, new)],
            [None, None] => return None,
        };
        outline.iter().all(|area| !area.is_empty()).then_some(outline)
    }

    pub fn draw(mut self, rows: &mut [Rows; 2], canvas: Rect) -> Result<DiffImage, String> {
        for (cause, y, xs) in std::mem::take(&mut self.unexplained_runs) {
            let mark = if self.causes.all[cause].is_rounding() { Mark::Excused } else { Mark::Changed };
            self.marks[y as usize].push((xs, mark));
        }
        let (mut all, mut changed_pixels) = (RegionFinder::default(), 0);
        for cause in self.causes.all.iter_mut().filter(|cause| cause.evidence.image == Some(self.image)) {
            let is_excused = cause.is_rounding() || matches!(cause.reason, Reason::Harmless);
            let evidence = &mut cause.evidence;
            evidence.regions = std::mem::take(&mut evidence.finder).finish();
            if let (Reason::Pixels, [Some(old), Some(new)]) = (&cause.reason, cause.boxes) {
                let [from, to] = [(Baseline, old), (Target, new)]
                    .map(|(side, it)| self.display_lists[side].rect(self.pages[side].at(it).bounds));
                let area = evidence.regions.iter().copied().fold(Rect::default(), Rect::union);
                let [baseline, target] = rows;
                evidence.likeness = similarity(baseline, target, area.shifted(from.x - to.x, from.y - to.y), area);
            }
            for region in evidence.regions.iter().filter(|_| !is_excused) {
                (region.y..region.bottom()).for_each(|y| all.add(y as u32, region.x as u32..region.right() as u32));
            }
        }
        for number in 0..self.causes.all.len() {
            if self.causes.all[number].evidence.image == Some(self.image) {
                self.causes.all[number].evidence.outline = self.outline(&self.causes.all[number]);
            }
        }
        let regions = all.finish();
        let mut painter = DiffPainter::new(canvas.width as u32, canvas.height as u32, regions.clone());
        let mut marks = vec![Mark::Same; canvas.width as usize];
        for (y, runs) in self.marks.iter().enumerate() {
            let is_past_the_end = y as i32 >= self.display_lists[Target].canvas.height;
            if runs.is_empty() && !is_past_the_end {
                painter.push_row(rows[Target].row(y as u32)?, &[]);
                continue;
            }
            marks.fill(if is_past_the_end { Mark::Moved } else { Mark::Same });
            runs.iter().for_each(|(xs, mark)| marks[xs.start as usize..xs.end as usize].fill(*mark));
            if runs.iter().any(|(_, mark)| *mark != Mark::Moved) {
                changed_pixels +=
                    marks.iter().filter(|mark| matches!(mark, Mark::Added | Mark::Removed | Mark::Changed)).count()
                        as u64;
            }
            painter.push_row(if is_past_the_end { &[] } else { rows[Target].row(y as u32)? }, &marks);
        }
        Ok(DiffImage { png: painter.finish(), changed_pixels, regions, anything_moved: self.anything_moved })
    }
}

pub fn likeness([baseline, target]: [&Picture; 2], [old_area, new_area]: [Rect; 2]) -> Option<f64> {
    similarity(&mut Rows::new(baseline), &mut Rows::new(target), old_area, new_area)
}

pub fn describe_pixels(pixels: u64, area: Rect, likeness: Option<f64>) -> String {
    let alike = likeness.map(|score| format!(", {:.0}% alike", (score * 100.0).floor().min(99.0))).unwrap_or_default();
    format!("{} in {area}{alike}", count(pixels as usize, "pixel"))
}

pub fn no_cause_found(pixels: u64, area: Rect, likeness: Option<f64>) -> String {
    format!("no cause found for {}", describe_pixels(pixels, area, likeness))
}
