//! Compares each pixel of the target with the place that its box had in the baseline.

use std::ops::Range;

use sha2::Digest;

use super::causes::{Causes, Reason};
use super::page::Page;
use super::scene::{Layer, Paint, Scene};
use crate::capture::model::{Pane, Picture};
use crate::diff::pixels::{DiffPainter, Mark, RegionFinder, Rows, similarity};
use crate::support::geometry::Rect;
use crate::support::wording::count;

type Pixel = [u8; 4];

/// Gradients are dithered by their place on the page, and curves are smoothed by it.
const MOVED_TOLERANCE: u8 = 3;
const REMOVAL_MARK_ROWS: i32 = 3;

pub struct Drawn {
    pub png: Vec<u8>,
    pub changed_pixels: u64,
    pub regions: Vec<Rect>,
}

/// How far a layer moved, and whether its pixels should have come along unchanged.
#[derive(Clone, Copy, PartialEq)]
struct Motion {
    by: (i32, i32),
    is_rigid: bool,
}

/// A stretch of a row that the same layers cover.
struct Segment<'a> {
    xs: Range<i32>,
    stack: Vec<&'a Layer>,
    by: (i32, i32),
}

#[derive(Clone)]
enum Blame {
    Causes(Vec<usize>),
    /// The element itself, for want of a cause.
    Element(usize),
    /// Something beside it moved or grew.
    Shift,
}

pub struct Sweep<'a> {
    pages: &'a [Page<'a>; 2],
    scenes: &'a [Scene<'a>; 2],
    causes: &'a mut Causes,
    threshold: u8,
    image: usize,
    /// For each row, what is not the same.
    marks: Vec<Vec<(Range<i32>, Mark)>>,
    anything_moved: bool,
}

impl<'a> Sweep<'a> {
    /// Gives `causes` their evidence, and draws diff image number `image`.
    pub fn run(
        pages: &[Page; 2],
        panes: [&Pane; 2],
        causes: &mut Causes,
        threshold: u8,
        image: usize,
    ) -> Result<Drawn, String> {
        let scenes = [0, 1].map(|side| Scene::new(&pages[side], panes[side]));
        let canvas = scenes[0].canvas.union(scenes[1].canvas);
        let marks = vec![Vec::new(); canvas.height as usize];
        let anything_moved = scenes[0].canvas != scenes[1].canvas;
        let mut sweep = Sweep { pages, scenes: &scenes, causes, threshold, image, marks, anything_moved };
        let mut rows = panes.map(|pane| Rows::new(&pane.picture));
        sweep.compare_rows(&mut rows)?;
        sweep.add_whole_boxes(&mut rows)?;
        sweep.draw(&mut rows, canvas)
    }

    fn motion(&self, layer: &Layer) -> Option<Motion> {
        let pair = [self.pages[1].partner[layer.index]?, layer.index];
        let [old, new] = [0, 1].map(|side| self.pages[side].at(pair[side]));
        let is_line = layer.paint == Paint::Text && old.fragments.len() == new.fragments.len();
        let bounds = [old, new].map(|it| if is_line { it.fragments[layer.part] } else { it.bounds });
        let [from, to] = [0, 1].map(|side| self.scenes[side].rect(bounds[side]));
        let [exact_from, exact_to] = [0, 1].map(|side| self.scenes[side].place(bounds[side]));
        let is_integer = |distance: f32| (distance.abs() + 0.005).fract() < 0.01;
        let is_whole = |axis: usize| {
            is_integer(exact_to[axis] - exact_from[axis]) && is_integer(bounds[1][axis] - bounds[0][axis])
        };
        let wraps_alike = || old.fragments.iter().zip(&new.fragments).all(|(old, new)| (old[2] - new[2]).abs() < 0.01);
        let is_rigid = (from.width, from.height) == (to.width, to.height)
            && match layer.paint {
                Paint::Text => is_line && wraps_alike() && is_whole(0) && is_whole(1),
                // Bitmaps snap to whole pixels; shapes are drawn where they fall.
                Paint::Picture => {
                    matches!(&*new.tag, "img" | "canvas" | "video" | "iframe") || (is_whole(0) && is_whole(1))
                }
                Paint::Decoration => is_whole(0) && is_whole(1),
            };
        Some(Motion { by: (to.x - from.x, to.y - from.y), is_rigid })
    }

    /// The segments of row `y`, and the row at which they no longer hold.
    fn segments(&self, y: i32) -> (Vec<Segment<'a>>, i32) {
        let scene: &'a Scene = &self.scenes[1];
        let mut edges: Vec<i32> =
            scene.layers_on(y).flat_map(|it| [it.ink.x, it.ink.right(), it.flat.x, it.flat.right()]).collect();
        edges.retain(|x| (0..=scene.canvas.width).contains(x));
        edges.sort_unstable();
        edges.dedup();
        let segment = |pair: &[i32]| {
            let stack = scene.stack_at(pair[0], y);
            // A single colour looks the same wherever it is, so what is drawn on or under it decides.
            let leader = stack.iter().find(|layer| !layer.flat.contains(pair[0], y)).or(stack.first());
            let by = leader.and_then(|layer| self.motion(layer)).map_or((0, 0), |motion| motion.by);
            Segment { xs: pair[0]..pair[1], stack, by }
        };
        (edges.windows(2).map(segment).collect(), scene.next_edge_below(y))
    }

    fn compare_rows(&mut self, [baseline, target]: &mut [Rows; 2]) -> Result<(), String> {
        let (mut segments, mut valid_until) = (Vec::new(), 0);
        for y in 0..self.scenes[1].canvas.height {
            if y >= valid_until {
                (segments, valid_until) = self.segments(y);
                // Fetching a row of the baseline costs, so segments that want the same one go together.
                segments.sort_by_key(|segment| segment.by.1);
            }
            let row = target.row(y as u32)?;
            for segment in &segments {
                let (dx, dy) = segment.by;
                let is_inside = (0..self.scenes[0].canvas.height).contains(&(y - dy));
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
        let differs = |x: &i32| {
            was(*x).is_none_or(|old| old.iter().zip(row[*x as usize]).any(|(old, new)| old.abs_diff(new) > tolerance))
        };
        let mut x = start;
        while let Some(first) = (x..end).find(differs) {
            // The layers under the source change along the row too, so a run ends at their next edge.
            let limit = end.min(self.scenes[0].next_edge_after(first - dx, y - segment.by.1) + dx);
            x = (first + 1..limit).find(|x| !differs(x)).unwrap_or(limit.max(first + 1));
            let pairs: Vec<_> = (first..x).map(|x| (was(x), row[x as usize])).collect();
            let beside = |x: i32| Some([was(x)?, *row.get(usize::try_from(x).ok()?)?]);
            match self.blame(segment, (first, y), &pairs, beside) {
                Blame::Shift => self.anything_moved = true,
                Blame::Causes(causes) => causes.into_iter().for_each(|cause| self.charge(cause, first..x, y, &pairs)),
                Blame::Element(index) => {
                    let cause = self.causes.unexplained_in(self.pages, index);
                    self.charge(cause, first..x, y, &pairs);
                }
            }
        }
    }

    /// `beside` gives the baseline's and the target's pixel at another place on the row.
    fn blame(
        &self,
        segment: &Segment,
        (x, y): (i32, i32),
        pairs: &[(Option<Pixel>, Pixel)],
        beside: impl Fn(i32) -> Option<[Pixel; 2]>,
    ) -> Blame {
        let stacks = [self.scenes[0].stack_at(x - segment.by.0, y - segment.by.1), segment.stack.clone()];
        let points = [(x - segment.by.0, y - segment.by.1), (x, y)];
        let causes_in = |side: usize, layers: &[&Layer]| {
            layers.iter().map(|layer| self.causes_of(side, layer)).find(|it| !it.is_empty())
        };
        // What is drawn, as the target's boxes; fills count by their colour alone.
        let drawn = |side: usize, layers: &[&Layer]| -> Vec<_> {
            let identity =
                |layer: &Layer| if side == 0 { self.pages[0].partner[layer.index] } else { Some(layer.index) };
            let is_solid = |layer: &Layer| layer.flat.contains(points[side].0, points[side].1);
            layers
                .iter()
                .map(|layer| match layer.opaque.filter(|_| is_solid(layer)) {
                    Some(colour) => Err(colour),
                    None => Ok((identity(layer), layer.part, is_solid(layer))),
                })
                .collect()
        };
        let came_along = |layers: &[&Layer]| {
            layers.iter().all(|layer| {
                layer.flat.contains(x, y) || self.motion(layer) == Some(Motion { by: segment.by, is_rigid: true })
            })
        };

        // Nothing but its pixels is known of a picture, so what lies under it excuses only what can show through.
        let depths = [0, 1].map(|side| stacks[side].iter().position(|layer| layer.paint == Paint::Picture));
        if let [Some(old), Some(new)] = depths {
            let [over_old, over_new] = [&stacks[0][..=old], &stacks[1][..=new]];
            let is_same_picture =
                causes_in(1, over_new).or(causes_in(0, over_old)).is_none() && drawn(0, over_old) == drawn(1, over_new);
            let under = [&stacks[0][old + 1..], &stacks[1][new + 1..]];
            let is_on_the_same =
                causes_in(1, under[1]).is_none() && drawn(0, under[0]) == drawn(1, under[1]) && came_along(under[1]);
            let fills = match under.map(|layers| layers.first().and_then(|layer| layer.opaque)) {
                _ if is_on_the_same => None,
                [Some(old), Some(new)] => Some([old, new]).filter(|_| old != new),
                // A gradient or a photograph under it has changed as much as it has next to it.
                _ => beside(stacks[1][new].ink.x - 1)
                    .or_else(|| beside(stacks[1][new].ink.right()))
                    .map(|it| it.map(|[r, g, b, _]| [r, g, b])),
            };
            if is_same_picture && came_along(over_new) && !fills.is_some_and(|fills| shows_through(fills, pairs)) {
                return Blame::Element(self.whole_picture(stacks[1][new].index));
            }
        }
        if let Some(causes) = causes_in(1, &stacks[1]).or_else(|| causes_in(0, &stacks[0])) {
            return Blame::Causes(causes);
        }
        if drawn(0, &stacks[0]) == drawn(1, &stacks[1]) && came_along(&stacks[1]) {
            return Blame::Element(stacks[1][0].index);
        }
        Blame::Shift
    }

    fn causes_of(&self, side: usize, layer: &Layer) -> Vec<usize> {
        let page = &self.pages[side];
        let is_bitmap =
            layer.paint == Paint::Picture && page.lineage(layer.index).all(|outer| page.at(outer).tag != "svg");
        let can_show = |cause: &usize| match &self.causes.all[*cause].reason {
            Reason::Style(change) if is_bitmap => change.repaints_bitmaps(),
            _ => true,
        };
        self.causes.painting[side][layer.index].iter().copied().filter(can_show).collect()
    }

    /// The shapes of a drawing are told as one picture.
    fn whole_picture(&self, index: usize) -> usize {
        self.pages[1].lineage(index).filter(|outer| self.pages[1].at(*outer).tag == "svg").last().unwrap_or(index)
    }

    fn charge(&mut self, cause: usize, xs: Range<i32>, y: i32, pairs: &[(Option<Pixel>, Pixel)]) {
        let cause = &mut self.causes.all[cause];
        let evidence = &mut cause.evidence;
        evidence.is_seen = true;
        let mark = match cause.reason {
            // These are marked, and measured, as whole boxes.
            Reason::OneSided => return,
            Reason::Harmless => Mark::Excused,
            _ => Mark::Changed,
        };
        self.marks[y as usize].push((xs.clone(), mark));
        if *evidence.image.get_or_insert(self.image) == self.image {
            evidence.pixels += xs.len() as u64;
            evidence.finder.add(y as u32, xs.start as u32..xs.end as u32);
        }
        if matches!(cause.reason, Reason::Pixels | Reason::Wrapper) {
            let corner =
                cause.boxes[1].map_or(Rect::default(), |new| self.scenes[1].rect(self.pages[1].at(new).bounds));
            let [baseline, target] = &mut evidence.fingerprints;
            let place = [xs.start - corner.x, y - corner.y].map(i32::to_le_bytes);
            baseline.update(place.as_flattened());
            target.update(place.as_flattened());
            for (old, new) in pairs {
                baseline.update(old.unwrap_or_default());
                target.update(new);
            }
        }
    }

    /// Boxes that came or went, and causes that show only in what they moved.
    fn add_whole_boxes(&mut self, rows: &mut [Rows; 2]) -> Result<(), String> {
        let mut inks = vec![Rect::default(); self.causes.all.len()];
        for (side, scene) in self.scenes.iter().enumerate() {
            for layer in &scene.layers {
                self.causes.painting[side][layer.index]
                    .iter()
                    .for_each(|cause| inks[*cause] = inks[*cause].union(layer.ink));
            }
        }
        for (number, ink) in inks.into_iter().enumerate() {
            let cause = &self.causes.all[number];
            let side = usize::from(cause.boxes[1].is_some());
            let (scene, index) = (&self.scenes[side], cause.boxes[side].expect("a cause has a box"));
            let bounds = scene.rect(self.pages[side].at(index).bounds);
            let is_one_sided = matches!(cause.reason, Reason::OneSided);
            let displaced =
                cause.displaces && self.anything_moved && bounds.y <= scene.canvas.height && scene.shows(index);
            if cause.evidence.image.is_some() || !(displaced || (is_one_sided && !ink.is_empty())) {
                continue;
            }
            let area = if is_one_sided && !ink.is_empty() { ink } else { bounds.intersection(scene.canvas) };
            let shown = if side == 1 { area } else { self.where_it_was(index, area) };
            let evidence = &mut self.causes.all[number].evidence;
            (evidence.is_seen, evidence.image) = (true, Some(self.image));
            (shown.y..shown.bottom()).for_each(|y| evidence.finder.add(y as u32, shown.x as u32..shown.right() as u32));
            evidence.fingerprints[side].update([bounds.width, bounds.height].map(i32::to_le_bytes).as_flattened());
            if is_one_sided {
                evidence.pixels = area.width as u64 * area.height as u64;
                let own = if bounds.intersection(area).is_empty() { area } else { bounds.intersection(area) };
                for y in own.y..own.bottom() {
                    evidence.fingerprints[side]
                        .update(rows[side].row(y as u32)?[own.x as usize..own.right() as usize].as_flattened());
                }
                (shown.y..shown.bottom()).for_each(|y| {
                    self.marks[y as usize].push((shown.x..shown.right(), [Mark::Removed, Mark::Added][side]))
                });
            }
        }
        Ok(())
    }

    /// The place in the target of a box that has gone: the hole that it left, or a line where the gap closed.
    fn where_it_was(&self, index: usize, area: Rect) -> Rect {
        let shift = |old: usize| {
            let [from, to] = [(0, old), (1, self.pages[0].partner[old]?)]
                .map(|(side, it)| self.scenes[side].rect(self.pages[side].at(it).bounds));
            Some((to.x - from.x, to.y - from.y))
        };
        let before = (0..index).rev().find_map(shift).unwrap_or((0, 0));
        let after = (self.pages[0].end[index]..self.pages[0].end.len()).find_map(shift).unwrap_or(before);
        let height = if after.1 < before.1 { REMOVAL_MARK_ROWS } else { area.height };
        Rect { height, ..area.shifted(before.0, before.1) }
            .intersection(self.scenes[0].canvas.union(self.scenes[1].canvas))
    }

    fn draw(self, rows: &mut [Rows; 2], canvas: Rect) -> Result<Drawn, String> {
        let (mut all, mut changed_pixels) = (RegionFinder::default(), 0);
        for cause in self.causes.all.iter_mut().filter(|cause| cause.evidence.image == Some(self.image)) {
            let evidence = &mut cause.evidence;
            evidence.regions = std::mem::take(&mut evidence.finder).finish();
            if let (Reason::Pixels, [Some(old), Some(new)]) = (&cause.reason, cause.boxes) {
                let [from, to] =
                    [(0, old), (1, new)].map(|(side, it)| self.scenes[side].rect(self.pages[side].at(it).bounds));
                let area = evidence.regions.iter().copied().fold(Rect::default(), Rect::union);
                let [baseline, target] = rows;
                evidence.likeness = similarity(baseline, target, area.shifted(from.x - to.x, from.y - to.y), area);
            }
            for region in evidence.regions.iter().filter(|_| !matches!(cause.reason, Reason::Harmless)) {
                (region.y..region.bottom()).for_each(|y| all.add(y as u32, region.x as u32..region.right() as u32));
            }
        }
        let regions = all.finish();
        let mut painter = DiffPainter::new(canvas.width as u32, canvas.height as u32, regions.clone());
        let mut marks = vec![Mark::Same; canvas.width as usize];
        for (y, runs) in self.marks.iter().enumerate() {
            let is_past_the_end = y as i32 >= self.scenes[1].canvas.height;
            marks.fill(if is_past_the_end { Mark::Moved } else { Mark::Same });
            runs.iter().for_each(|(xs, mark)| marks[xs.start as usize..xs.end as usize].fill(*mark));
            if runs.iter().any(|(_, mark)| *mark != Mark::Moved) {
                changed_pixels +=
                    marks.iter().filter(|mark| matches!(mark, Mark::Added | Mark::Removed | Mark::Changed)).count()
                        as u64;
            }
            painter.push_row(if is_past_the_end { &[] } else { rows[1].row(y as u32)? }, &marks);
        }
        Ok(Drawn { png: painter.finish(), changed_pixels, regions })
    }
}

/// Whether the pixels differ only as they would if a changed background showed through a picture.
fn shows_through([old_fill, new_fill]: [[u8; 3]; 2], pairs: &[(Option<Pixel>, Pixel)]) -> bool {
    let slack = i32::from(MOVED_TOLERANCE);
    let is_between = |old: Pixel, new: Pixel, channel: usize| {
        let change = i32::from(new[channel]) - i32::from(old[channel]);
        let whole = i32::from(new_fill[channel]) - i32::from(old_fill[channel]);
        (whole.min(0) - slack..=whole.max(0) + slack).contains(&change)
    };
    pairs.iter().all(|(old, new)| old.is_some_and(|old| (0..3).all(|channel| is_between(old, *new, channel))))
}

pub fn likeness([baseline, target]: [&Picture; 2], areas: [Rect; 2]) -> Option<f64> {
    similarity(&mut Rows::new(baseline), &mut Rows::new(target), areas[0], areas[1])
}

pub fn describe_pixels(pixels: u64, area: Rect, likeness: Option<f64>) -> String {
    let alike = likeness.map(|score| format!(", {:.0}% alike", (score * 100.0).floor().min(99.0))).unwrap_or_default();
    format!("{} in {area}{alike}", count(pixels as usize, "pixel"))
}

pub fn no_cause_found(pixels: u64, area: Rect, likeness: Option<f64>) -> String {
    format!("no cause found for {}", describe_pixels(pixels, area, likeness))
}
