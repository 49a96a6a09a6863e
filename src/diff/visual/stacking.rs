//! Finds the pixels that differ because a box is clipped or stacked differently.
//!
//! `overflow` and `z-index` paint nothing themselves. A clip accounts only for pixels at or past the edge of its box,
//! and a stacking order only for pixels where two layers have changed places.

use super::causes::Reason;
use super::display_list::{Layer, Paint};
use super::scan_state::PixelScan;
use super::styles::StyleChange;
use crate::capture::model::Side::{self, Target};

/// A layer by the target's box, so that it is the same on both sides.
type LayerId = (usize, usize, Paint);

impl PixelScan<'_> {
    /// The changed clips that reach one of `layers` at this point of `side`'s picture.
    pub fn clip_causes(&self, side: Side, layers: &[&Layer], point: (i32, i32)) -> Vec<usize> {
        let mut found = Vec::new();
        for layer in layers {
            for outer in self.pages[side].self_and_ancestors(layer.index).skip(1) {
                for &cause in &self.causes.on_box[side][outer] {
                    if let Reason::Style(change) = &self.causes.all[cause].reason
                        && self.clips_at(side, outer, change, layer, point)
                    {
                        found.push(cause);
                    }
                }
            }
        }
        found
    }

    fn clips_at(&self, side: Side, index: usize, change: &StyleChange, layer: &Layer, (x, y): (i32, i32)) -> bool {
        let (page, list) = (&self.pages[side], &self.display_lists[side]);
        let is_rounded_anew = change.name == "border-radius" && page.style(index, "overflow-x") != "visible";
        if !change.toggles_clipping() && !is_rounded_anew {
            return false;
        }
        let inside = list.rect(page.at(index).bounds).grown(-list.border_width(index));
        let between_corners = inside.grown(-list.corner_radius(index));
        let is_in_a_corner = !(between_corners.x..between_corners.right()).contains(&x)
            && !(between_corners.y..between_corners.bottom()).contains(&y);
        let has_ellipsis = layer.paint == Paint::Text && page.style(index, "text-overflow") != "clip";
        match &*change.name {
            "overflow-x" => is_in_a_corner || has_ellipsis || !(inside.x..inside.right()).contains(&x),
            "overflow-y" => is_in_a_corner || !(inside.y..inside.bottom()).contains(&y),
            _ => is_in_a_corner,
        }
    }

    /// Two of the target's boxes that lie at these points in the other order than before, if that shows.
    pub fn restacked_boxes(&self, visible: &[Vec<&Layer>; 2], points: [(i32, i32); 2]) -> Option<[usize; 2]> {
        let [was_visible, is_visible] = Side::BOTH.map(|side| self.ids(side, visible[side].iter().copied()));
        if was_visible == is_visible {
            return None;
        }
        let [old_order, new_order] =
            Side::BOTH.map(|side| self.ids(side, self.display_lists[side].layers_at(points[side])));
        let is_above = |order: &[LayerId], upper: &LayerId, lower: &LayerId| {
            let depth = |id: &LayerId| order.iter().position(|other| other == id);
            depth(upper).zip(depth(lower)).is_some_and(|(upper, lower)| upper < lower)
        };
        for risen in &is_visible {
            for sunk in &was_visible {
                if is_above(&new_order, risen, sunk) && is_above(&old_order, sunk, risen) {
                    return Some([risen.0, sunk.0]);
                }
            }
        }
        None
    }

    fn ids<'l>(&self, side: Side, layers: impl Iterator<Item = &'l Layer>) -> Vec<LayerId> {
        let id = |layer: &Layer| {
            let index = if side == Target { layer.index } else { self.pages[side].partner[layer.index]? };
            Some((index, layer.part, layer.paint))
        };
        layers.filter(|layer| !layer.is_backdrop).filter_map(id).collect()
    }

    /// What may have changed the order in which two of the target's boxes are painted.
    pub fn stacking_causes(&self, boxes: [usize; 2]) -> Vec<usize> {
        let mut found = self.causes.apart_from_shared(self.pages, boxes);
        found.retain(|cause| match &self.causes.all[*cause].reason {
            Reason::Style(change) => change.may_restack(),
            Reason::Reordered | Reason::Wrapper => true,
            _ => false,
        });
        found
    }
}
