//! What a scan of two pictures has found so far, and how pixels are put down to a cause.

use std::ops::Range;

use sha2::Digest;

use super::box_tree::BoxTree;
use super::causes::{Causes, Reason};
use super::display_list::{DisplayList, Layer};
use crate::capture::model::Side::Target;
use crate::diff::pixels::Mark;
use crate::support::geometry::Rect;

pub type Pixel = [u8; 4];

/// Gradients are dithered by their place on the page.
pub const MOVED_TOLERANCE: u8 = 3;

/// A stretch of a row that the same layers cover.
pub struct Segment<'a> {
    pub xs: Range<i32>,
    pub stack: Vec<&'a Layer>,
    pub by: (i32, i32),
}

/// Pixels of a box that moved, which may differ only in how its edges were smoothed.
pub struct MovedRun {
    pub index: usize,
    pub xs: Range<i32>,
    pub y: i32,
    pub by: (i32, i32),
    pub rounding_error: u8,
}

pub struct PixelScan<'a> {
    pub pages: &'a [BoxTree<'a>; 2],
    pub display_lists: &'a [DisplayList<'a>; 2],
    pub causes: &'a mut Causes,
    pub threshold: u8,
    pub image: usize,
    /// For each row, what is not the same.
    pub marks: Vec<Vec<(Range<i32>, Mark)>>,
    pub anything_moved: bool,
    pub moved_runs: Vec<MovedRun>,
    /// Each with its cause and row. They are marked last, once it is known which causes are only rounding.
    pub unexplained_runs: Vec<(usize, i32, Range<i32>)>,
}

impl PixelScan<'_> {
    /// Puts a run of pixels down to the target's box `index`, for want of a cause.
    pub fn charge_element(
        &mut self,
        index: usize,
        (x, y): (i32, i32),
        pairs: &[(Option<Pixel>, Pixel)],
        rounding_error: u8,
    ) {
        let cause = self.causes.unexplained_in(self.pages, index);
        self.charge(cause, x..x + pairs.len() as i32, y);
        self.fingerprint(cause, (x, y), pairs);
        let contrast = pairs.iter().map(|(old, new)| largest_step(old.unwrap_or_default(), *new)).max().unwrap_or(0);
        let evidence = &mut self.causes.all[cause].evidence;
        evidence.contrast = evidence.contrast.max(contrast);
        evidence.exceeds_rounding |= contrast > rounding_error;
    }

    pub fn charge(&mut self, number: usize, xs: Range<i32>, y: i32) {
        let cause = &mut self.causes.all[number];
        let evidence = &mut cause.evidence;
        evidence.is_seen = true;
        match cause.reason {
            // These are marked, and measured, as whole boxes.
            Reason::OneSided => return,
            Reason::Pixels => self.unexplained_runs.push((number, y, xs.clone())),
            Reason::Harmless => self.marks[y as usize].push((xs.clone(), Mark::Excused)),
            _ => self.marks[y as usize].push((xs.clone(), Mark::Changed)),
        }
        if *evidence.image.get_or_insert(self.image) == self.image {
            evidence.pixels += xs.len() as u64;
            evidence.finder.add(y as u32, xs.start as u32..xs.end as u32);
        }
    }

    /// A rule can name a cause that has no value of its own only by its pixels.
    pub fn fingerprint(&mut self, cause: usize, (x, y): (i32, i32), pairs: &[(Option<Pixel>, Pixel)]) {
        let cause = &mut self.causes.all[cause];
        if !matches!(cause.reason, Reason::Pixels | Reason::Wrapper) {
            return;
        }
        let corner = cause.boxes[Target]
            .map_or(Rect::default(), |new| self.display_lists[Target].rect(self.pages[Target].at(new).bounds));
        let [baseline, target] = &mut cause.evidence.fingerprints;
        let place = [x - corner.x, y - corner.y].map(i32::to_le_bytes);
        baseline.update(place.as_flattened());
        target.update(place.as_flattened());
        for (old, new) in pairs {
            baseline.update(old.unwrap_or_default());
            target.update(new);
        }
    }
}

/// The most that a channel differs by.
pub fn largest_step(old: Pixel, new: Pixel) -> u8 {
    old.into_iter().zip(new).map(|(old, new)| old.abs_diff(new)).max().unwrap_or(0)
}
