//! Decides what a pixel that differs is put down to.

use super::causes::Reason;
use super::display_list::{Layer, Paint};
use super::scan_state::{MOVED_TOLERANCE, Pixel, PixelScan, Segment};
use crate::capture::model::Side::{self, Baseline, Target};

/// How far a layer moved, and whether its pixels should have come along unchanged.
#[derive(Clone, Copy, PartialEq)]
pub struct Motion {
    pub by: (i32, i32),
    is_rigid: bool,
}

pub enum Blame {
    Causes(Vec<usize>),
    /// The element itself, for want of a cause.
    Element(usize),
    /// Something beside it moved or grew.
    Shift,
}

impl PixelScan<'_> {
    pub fn motion(&self, layer: &Layer) -> Option<Motion> {
        let pair = [self.pages[Target].partner[layer.index]?, layer.index];
        let [old, new] = Side::BOTH.map(|side| self.pages[side].at(pair[side]));
        let is_line = layer.paint == Paint::Text && old.fragments.len() == new.fragments.len();
        let bounds = [old, new].map(|it| if is_line { it.fragments[layer.part] } else { it.bounds });
        let [from, to] = Side::BOTH.map(|side| self.display_lists[side].rect(bounds[side]));
        let [exact_from, exact_to] = Side::BOTH.map(|side| self.display_lists[side].place(bounds[side]));
        let is_integer = |distance: f32| (distance.abs() + 0.005).fract() < 0.01;
        let is_whole = |axis: usize| {
            is_integer(exact_to[axis] - exact_from[axis]) && is_integer(bounds[Target][axis] - bounds[Baseline][axis])
        };
        let wraps_alike = || old.fragments.iter().zip(&new.fragments).all(|(old, new)| (old[2] - new[2]).abs() < 0.01);
        let is_rigid = (from.width, from.height) == (to.width, to.height)
            && match layer.paint {
                Paint::Text => is_line && wraps_alike() && is_whole(0) && is_whole(1),
                // A picture snaps to whole pixels, or differs only along its edges.
                Paint::Picture => true,
                Paint::Decoration => is_whole(0) && is_whole(1),
            };
        Some(Motion { by: (to.x - from.x, to.y - from.y), is_rigid })
    }

    /// `beside` gives the baseline's and the target's pixel at another place on the row.
    pub fn blame(
        &self,
        segment: &Segment,
        (x, y): (i32, i32),
        pairs: &[(Option<Pixel>, Pixel)],
        beside: impl Fn(i32) -> Option<[Pixel; 2]>,
    ) -> Blame {
        let stacks = [self.display_lists[Baseline].stack_at(x - segment.by.0, y - segment.by.1), segment.stack.clone()];
        let points = [(x - segment.by.0, y - segment.by.1), (x, y)];
        let causes_in = |side: Side, layers: &[&Layer]| {
            layers.iter().map(|layer| self.causes_of(side, layer, points[side])).find(|it| !it.is_empty())
        };
        // What is drawn, as the target's boxes; fills count by their colour alone.
        let drawn = |side: Side, layers: &[&Layer]| -> Vec<_> {
            let identity = |layer: &Layer| {
                if side == Baseline { self.pages[Baseline].partner[layer.index] } else { Some(layer.index) }
            };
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

        let restacked = self.restacked_boxes(&stacks, points);
        let mut rearranging = restacked.map(|boxes| self.stacking_causes(boxes)).unwrap_or_default();
        for side in Side::BOTH {
            rearranging.extend(self.clip_causes(side, &stacks[side], points[side]));
        }
        if !rearranging.is_empty() {
            rearranging.extend(causes_in(Target, &stacks[Target]).unwrap_or_default());
            rearranging.sort_unstable();
            rearranging.dedup();
            return Blame::Causes(rearranging);
        }

        // Nothing but its pixels is known of a picture, so what lies under it excuses only what can show through.
        let depths = Side::BOTH.map(|side| stacks[side].iter().position(|layer| layer.paint == Paint::Picture));
        if let [Some(old), Some(new)] = depths {
            let [over_old, over_new] = [&stacks[Baseline][..=old], &stacks[Target][..=new]];
            let is_same_picture = causes_in(Target, over_new).or(causes_in(Baseline, over_old)).is_none()
                && drawn(Baseline, over_old) == drawn(Target, over_new);
            let under = [&stacks[Baseline][old + 1..], &stacks[Target][new + 1..]];
            let is_on_the_same = causes_in(Target, under[Target]).is_none()
                && drawn(Baseline, under[Baseline]) == drawn(Target, under[Target])
                && came_along(under[Target]);
            let fills = match under.map(|layers| layers.first().and_then(|layer| layer.opaque)) {
                _ if is_on_the_same => None,
                [Some(old), Some(new)] => Some([old, new]).filter(|_| old != new),
                // A gradient or a photograph under it has changed as much as it has next to it.
                _ => beside(stacks[Target][new].ink.x - 1)
                    .or_else(|| beside(stacks[Target][new].ink.right()))
                    .map(|it| it.map(|[r, g, b, _]| [r, g, b])),
            };
            if is_same_picture && came_along(over_new) && !fills.is_some_and(|fills| shows_through(fills, pairs)) {
                return Blame::Element(self.whole_picture(stacks[Target][new].index));
            }
        }
        if let Some(causes) = causes_in(Target, &stacks[Target]).or_else(|| causes_in(Baseline, &stacks[Baseline])) {
            return Blame::Causes(causes);
        }
        if drawn(Baseline, &stacks[Baseline]) == drawn(Target, &stacks[Target]) && came_along(&stacks[Target]) {
            return Blame::Element(stacks[Target][0].index);
        }
        restacked.map_or(Blame::Shift, |[risen, _]| Blame::Element(risen))
    }

    fn causes_of(&self, side: Side, layer: &Layer, (x, y): (i32, i32)) -> Vec<usize> {
        let page = &self.pages[side];
        let is_bitmap = layer.paint == Paint::Picture
            && page.self_and_ancestors(layer.index).all(|outer| page.at(outer).tag != "svg");
        let has_no_text = layer.paint == Paint::Decoration && !page.is_drawn_by_the_browser(layer.index);
        let can_show = |cause: &usize| match &self.causes.all[*cause].reason {
            Reason::Style(change) if is_bitmap => change.repaints_bitmaps(),
            Reason::Style(change) if layer.flat.contains(x, y) => change.repaints_fills(),
            Reason::Style(change) if has_no_text => !change.only_styles_text(),
            _ => true,
        };
        self.causes.painting[side][layer.index].iter().copied().filter(can_show).collect()
    }

    /// The shapes of a drawing are reported as one picture.
    fn whole_picture(&self, index: usize) -> usize {
        self.pages[Target]
            .self_and_ancestors(index)
            .filter(|outer| self.pages[Target].at(*outer).tag == "svg")
            .last()
            .unwrap_or(index)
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
