//! Compares each pixel of the target with the place that its box had in the baseline.

use std::ops::Range;

use super::blame::Blame;
use super::box_tree::BoxTree;
use super::causes::Causes;
use super::display_list::{DisplayList, Paint};
use super::drawing::DiffImage;
use super::scan_state::{MOVED_TOLERANCE, MovedRun, Pixel, PixelScan, Segment, largest_step};
use super::smoothing::Neighbourhood;
use crate::capture::model::Pane;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::pixels::{Mark, Rows};

impl<'a> PixelScan<'a> {
    /// Gives `causes` their evidence, and draws diff image number `image`.
    pub fn run(
        pages: &[BoxTree; 2],
        panes: [&Pane; 2],
        causes: &mut Causes,
        threshold: u8,
        image: usize,
    ) -> Result<DiffImage, String> {
        let display_lists = Side::BOTH.map(|side| DisplayList::new(&pages[side], panes[side], &causes.painting[side]));
        let canvas = display_lists[Baseline].canvas.union(display_lists[Target].canvas);
        let marks = vec![Vec::new(); canvas.height as usize];
        let anything_moved = display_lists[Baseline].canvas != display_lists[Target].canvas;
        let mut scan = PixelScan {
            pages,
            display_lists: &display_lists,
            causes,
            threshold,
            image,
            marks,
            anything_moved,
            moved_runs: Vec::new(),
            unexplained_runs: Vec::new(),
        };
        let mut rows = panes.map(|pane| Rows::new(&pane.picture));
        scan.compare_rows(&mut rows)?;
        scan.charge_moved_runs(&mut rows)?;
        scan.charge_occluded_content();
        scan.add_whole_boxes(&mut rows)?;
        scan.draw(&mut rows, canvas)
    }

    /// The segments of row `y`, and the row at which they no longer hold.
    fn segments(&self, y: i32) -> (Vec<Segment<'a>>, i32) {
        let list: &'a DisplayList = &self.display_lists[Target];
        let mut edges: Vec<i32> =
            list.layers_on(y).flat_map(|it| [it.ink.x, it.ink.right(), it.flat.x, it.flat.right()]).collect();
        edges.retain(|x| (0..=list.canvas.width).contains(x));
        edges.sort_unstable();
        edges.dedup();
        let segment = |ends: &[i32]| {
            let stack = list.stack_at(ends[0], y);
            // A single colour looks the same wherever it is, so what is drawn on or under it decides.
            let leader = stack.iter().find(|layer| !layer.flat.contains(ends[0], y)).or(stack.first());
            let by = leader.and_then(|layer| self.motion(layer)).map_or((0, 0), |motion| motion.by);
            Segment { xs: ends[0]..ends[1], stack, by }
        };
        (edges.windows(2).map(segment).collect(), list.next_edge_below(y))
    }

    fn compare_rows(&mut self, [baseline, target]: &mut [Rows; 2]) -> Result<(), String> {
        let (mut segments, mut valid_until) = (Vec::new(), 0);
        for y in 0..self.display_lists[Target].canvas.height {
            if y >= valid_until {
                (segments, valid_until) = self.segments(y);
                // Fetching a row of the baseline costs, so segments that want the same one go together.
                segments.sort_by_key(|segment| segment.by.1);
            }
            let row = target.row(y as u32)?;
            for segment in &segments {
                let (dx, dy) = segment.by;
                let is_inside = (0..self.display_lists[Baseline].canvas.height).contains(&(y - dy));
                let source = if is_inside { baseline.row((y - dy) as u32)? } else { &[] };
                self.compare_segment(segment, y, row, source);
                if (dx, dy) != (0, 0)
                    && segment.stack.iter().any(|layer| layer.index > 0 && !layer.flat.contains(segment.xs.start, y))
                {
                    self.anything_moved = true;
                    self.marks[y as usize].insert(0, (segment.xs.clone(), Mark::Moved));
                }
            }
        }
        Ok(())
    }

    fn compare_segment(&mut self, segment: &Segment, y: i32, row: &[Pixel], source: &[Pixel]) {
        let (Range { start, end }, dx) = (segment.xs.clone(), segment.by.0);
        let from = usize::try_from(start - dx).ok().and_then(|from| source.get(from..from + (end - start) as usize));
        if from == Some(&row[start as usize..end as usize]) {
            return;
        }
        let was = |x: i32| usize::try_from(x - dx).ok().and_then(|x| source.get(x)).copied();
        let is_picture = segment.stack.first().is_some_and(|layer| layer.paint == Paint::Picture);
        let tolerance =
            if segment.by == (0, 0) || is_picture { self.threshold } else { self.threshold.max(MOVED_TOLERANCE) };
        let differs = |x: &i32| was(*x).is_none_or(|old| largest_step(old, row[*x as usize]) > tolerance);
        let mut x = start;
        while let Some(first) = (x..end).find(differs) {
            // The layers under the source change along the row too, so a run ends at their next edge.
            let limit = end.min(self.display_lists[Baseline].next_edge_after(first - dx, y - segment.by.1) + dx);
            x = (first + 1..limit).find(|x| !differs(x)).unwrap_or(limit.max(first + 1));
            let pairs: Vec<_> = (first..x).map(|x| (was(x), row[x as usize])).collect();
            let beside = |x: i32| Some([was(x)?, *row.get(usize::try_from(x).ok()?)?]);
            match self.blame(segment, (first, y), &pairs, beside) {
                Blame::Shift => self.anything_moved = true,
                Blame::Causes(causes) => {
                    for cause in causes {
                        self.charge(cause, first..x, y);
                        self.fingerprint(cause, (first, y), &pairs);
                    }
                }
                Blame::Element(index) => {
                    let rounding_error = self.rounding_error(&segment.stack, (first, y));
                    if segment.by != (0, 0) && self.pages[Target].at(index).tag != "canvas" {
                        self.moved_runs.push(MovedRun { index, xs: first..x, y, by: segment.by, rounding_error });
                    } else {
                        self.charge_element(index, (first, y), &pairs, rounding_error);
                    }
                }
            }
        }
    }

    fn charge_moved_runs(&mut self, [baseline, target]: &mut [Rows; 2]) -> Result<(), String> {
        for MovedRun { index, xs, y, by: (dx, dy), rounding_error } in std::mem::take(&mut self.moved_runs) {
            let old = Neighbourhood::read(baseline, xs.start - dx..xs.end - dx, y - dy)?;
            let new = Neighbourhood::read(target, xs.clone(), y)?;
            for (offset, x) in xs.enumerate().filter(|(offset, _)| !old.is_smoothed_into(&new, *offset)) {
                self.charge_element(index, (x, y), &[(Some(old.pixel(offset)), new.pixel(offset))], rounding_error);
            }
        }
        Ok(())
    }
}
