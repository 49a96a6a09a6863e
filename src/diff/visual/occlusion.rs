//! Finds content that a shift has made unreadable: another box now lies on it, or it is cut off.
//!
//! Each pixel of such content is the same as where it came from, so the scan alone would call it merely moved.
//! Overlays are left out, since it is their job to cover whatever happens to lie under them.

use std::collections::{BTreeMap, HashSet};

use super::box_tree::BoxTree;
use super::causes::{Occlusion, Reason};
use super::display_list::{DisplayList, Layer, Paint};
use super::scan_state::PixelScan;
use crate::capture::model::Bounds;
use crate::capture::model::Side::{Baseline, Target};
use crate::support::geometry::Rect;

/// In CSS pixels. Boxes that share less than this in either direction only touch.
const SMALLEST_OVERLAP: f32 = 3.0;
/// Content is cut off once less than this share of it shows.
const READABLE_SHARE: f32 = 0.75;

/// A line of text, or a picture, in one screenshot.
#[derive(Default)]
struct VisibleContent {
    /// Around all of it that is not clipped.
    area: Rect,
    unclipped_pixels: f32,
    /// The boxes that lie on it, and where.
    covers: Vec<(usize, Rect)>,
}

impl PixelScan<'_> {
    pub fn charge_occluded_content(&mut self) {
        let [before, after] = self.display_lists.each_ref().map(contents);
        let overlays: HashSet<usize> = before.values().flat_map(|it| &it.covers).map(|(cover, _)| *cover).collect();
        let nothing = VisibleContent::default();
        for (&old, was) in before.iter().filter(|(_, was)| was.covers.is_empty()) {
            let Some(new) = self.pages[Baseline].partner[old] else { continue };
            let is = after.get(&new).unwrap_or(&nothing);
            if is.unclipped_pixels < was.unclipped_pixels * READABLE_SHARE {
                self.charge_if_cut_off([old, new], was.area);
            }
            if is.covers.iter().all(|(cover, _)| self.has_run_into(*cover, [old, new], &overlays)) {
                for &(cover, area) in &is.covers {
                    let mut causes = self.causes.apart_from_shared(self.pages, [cover, new]);
                    causes.retain(|cause| self.causes.all[*cause].is_displacing_style());
                    self.charge_occlusion(causes, Occlusion::Covers, [cover, new], area);
                }
            }
        }
    }

    /// Whether the target's box `cover` was there before, apart from the content, and is no overlay.
    fn has_run_into(&self, cover: usize, [old, new]: [usize; 2], overlays: &HashSet<usize>) -> bool {
        let Some(old_cover) = self.pages[Target].partner[cover].filter(|_| cover != new) else { return false };
        let page = &self.pages[Baseline];
        let is_pinned = |index: usize| matches!(page.style(index, "position"), "fixed" | "sticky");
        let list = &self.display_lists[Baseline];
        let cover_parts = solid_parts(list, old_cover);
        let was_apart = solid_parts(list, old)
            .iter()
            .all(|part| cover_parts.iter().all(|other| !is_overlap(list, part.intersection(*other))));
        was_apart && !overlays.contains(&old_cover) && !page.unshared_ancestors([old_cover, old]).any(is_pinned)
    }

    fn charge_if_cut_off(&mut self, [old, new]: [usize; 2], old_area: Rect) {
        let [baseline, target] = self.pages;
        // New words that do not fit are reported as new words.
        if baseline.hash[old] != target.hash[new] || cutting_box(baseline, old).is_some() {
            return;
        }
        let Some(clipper) = cutting_box(target, new) else { return };
        let inside_clipper = target.self_and_ancestors(new).take_while(|outer| *outer >= clipper);
        let mut causes: Vec<usize> = inside_clipper.flat_map(|it| self.causes.on_box[Target][it].clone()).collect();
        causes.retain(|cause| {
            let cause = &self.causes.all[*cause];
            cause.is_displacing_style() || matches!(&cause.reason, Reason::Style(it) if it.toggles_clipping())
        });
        let area = self.where_it_was(old, old_area);
        self.charge_occlusion(causes, Occlusion::CutsOff, [clipper, new], area);
    }

    /// With no style in `causes` to account for it, the occlusion is a difference of its own.
    fn charge_occlusion(&mut self, mut causes: Vec<usize>, how: Occlusion, [by, content]: [usize; 2], area: Rect) {
        if causes.is_empty() {
            causes.push(self.causes.occlusion_by(self.pages, by, how, content));
        }
        for cause in causes {
            for y in area.y..area.bottom() {
                self.charge(cause, area.x..area.right(), y);
            }
        }
    }
}

/// By box.
fn contents(list: &DisplayList) -> BTreeMap<usize, VisibleContent> {
    let mut found: BTreeMap<usize, VisibleContent> = BTreeMap::new();
    for (depth, layer) in list.layers.iter().enumerate().filter(|(_, layer)| layer.paint != Paint::Decoration) {
        let area = solid_part(list, layer);
        if !is_overlap(list, area) {
            continue;
        }
        let content = found.entry(layer.index).or_default();
        content.area = content.area.union(area);
        content.unclipped_pixels += area.width as f32 * area.height as f32;
        for upper in list.layers_above(depth, area).filter(|upper| upper.index != layer.index) {
            let shared = solid_part(list, upper).intersection(area);
            if is_overlap(list, shared) {
                content.covers.push((upper.index, shared));
            }
        }
    }
    found
}

fn is_overlap(list: &DisplayList, shared: Rect) -> bool {
    shared.width.min(shared.height) as f32 >= SMALLEST_OVERLAP * list.scale()
}

/// The part of a layer that nothing under it can be read through.
fn solid_part(list: &DisplayList, layer: &Layer) -> Rect {
    let (page, it) = (list.page, list.page.at(layer.index));
    let area = match layer.paint {
        _ if page.is_inside_svg[layer.index] => Rect::default(),
        Paint::Text => list.rect(letter_band(it.fragments[layer.part])),
        Paint::Picture if page.is_replaced(layer.index) => list.rect(it.bounds),
        Paint::Decoration if layer.opaque.is_some() => layer.flat,
        Paint::Picture | Paint::Decoration => Rect::default(),
    };
    area.intersection(layer.ink)
}

/// Where a box would hide things, whether or not it is shown.
fn solid_parts(list: &DisplayList, index: usize) -> Vec<Rect> {
    let it = list.page.at(index);
    if it.fragments.is_empty() {
        return vec![list.rect(it.bounds)];
    }
    it.fragments.iter().map(|line| list.rect(letter_band(*line))).collect()
}

/// The middle half of a line. Lines that are set tightly share the rest without their letters touching.
fn letter_band([x, y, width, height]: Bounds) -> Bounds {
    [x, y + height / 4.0, width, height / 2.0]
}

/// The ancestor that cuts a box off where no scrolling brings it back. The document does so above and left of itself.
fn cutting_box(page: &BoxTree, index: usize) -> Option<usize> {
    let bounds = page.at(index).bounds;
    for (axis, overflow) in ["overflow-x", "overflow-y"].into_iter().enumerate() {
        let (start, length) = (bounds[axis], bounds[axis + 2]);
        let is_cut = |from: f32, to: f32| (start + length).min(to) - start.max(from) < length * READABLE_SHARE;
        let mut can_scroll = false;
        for clipper in page.layout.clipping_ancestors(index) {
            let clip = page.at(clipper).bounds;
            match page.style(clipper, overflow) {
                "hidden" | "clip" if !can_scroll && is_cut(clip[axis], clip[axis] + clip[axis + 2]) => {
                    return Some(clipper);
                }
                "auto" | "scroll" => can_scroll = true,
                _ => {}
            }
        }
        if !can_scroll && is_cut(0.0, f32::INFINITY) {
            return Some(0);
        }
    }
    None
}
