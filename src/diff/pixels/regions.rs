//! Gathers changed pixels into a few rectangles.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::support::geometry::Rect;

/// Changes with less than this between them are one region: more than the space between words.
pub const REGION_GAP: i32 = 12;
/// Past this many regions, the gap is doubled until they are few enough.
const MAX_REGIONS: usize = 200;
const BAND_ROWS: u32 = 8;
/// A band with more separate changes than this becomes one, which bounds the merging.
const MAX_IN_BAND: usize = 64;

/// Turns runs of changed pixels, in any order, into at most 200 regions that do not overlap.
#[derive(Default)]
pub struct RegionFinder {
    bands: BTreeMap<u32, Vec<Rect>>,
}

impl RegionFinder {
    /// Notes that the pixels `xs` of row `y` changed.
    pub fn add(&mut self, y: u32, xs: Range<u32>) {
        if xs.is_empty() {
            return;
        }
        let run = Rect::from_edges(xs.start as i32, y as i32, xs.end as i32, y as i32 + 1);
        let band = self.bands.entry(y / BAND_ROWS).or_default();
        let first = band.partition_point(|rect| rect.right() + REGION_GAP <= run.x);
        let near = band[first..].iter().take_while(|rect| rect.x < run.right() + REGION_GAP).count();
        let merged = band[first..first + near].iter().copied().fold(run, Rect::union);
        if near == 1 {
            band[first] = merged;
        } else {
            band.splice(first..first + near, [merged]);
        }
        if band.len() > MAX_IN_BAND {
            *band = vec![band.iter().copied().fold(run, Rect::union)];
        }
    }

    /// The regions from the top, each tight round its pixels.
    pub fn finish(self) -> Vec<Rect> {
        let mut regions: Vec<Rect> = self.bands.into_values().flatten().collect();
        let mut gap = REGION_GAP;
        loop {
            regions.sort_unstable_by_key(|region| (region.y, region.x));
            let merged = merge_near(&regions, gap);
            if merged.len() > MAX_REGIONS {
                gap *= 2;
            } else if merged.len() == regions.len() {
                return regions;
            }
            regions = merged;
        }
    }
}

/// One sweep down `regions`, which are sorted from the top.
fn merge_near(regions: &[Rect], gap: i32) -> Vec<Rect> {
    let (mut passed, mut open) = (Vec::new(), Vec::<Rect>::new());
    for &region in regions {
        passed.extend(open.extract_if(.., |above| above.bottom() + gap <= region.y));
        let reach = region.grown(gap);
        let merged = open.extract_if(.., |other| !other.intersection(reach).is_empty()).fold(region, Rect::union);
        open.push(merged);
    }
    passed.extend(open);
    passed
}
