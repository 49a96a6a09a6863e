//! Tells another smoothing of the same edge from a change.
//!
//! Chrome smooths a curve by where it falls among its raster tiles, so a shape that moves comes out a little different
//! along its edges. Only boxes that moved get this allowance.

use std::ops::Range;

use super::scan_state::{MOVED_TOLERANCE, Pixel};
use crate::diff::pixels::Rows;

/// A run of pixels with one more on every side. Past the picture's edge, the nearest pixel repeats.
pub struct Neighbourhood([Vec<Pixel>; 3]);

impl Neighbourhood {
    pub fn read(rows: &mut Rows, xs: Range<i32>, y: i32) -> Result<Neighbourhood, String> {
        let (width, height) = rows.size();
        let mut line = |y: i32| {
            let row = rows.row(y.clamp(0, height as i32 - 1) as u32)?;
            Ok::<_, String>((xs.start - 1..=xs.end).map(|x| row[x.clamp(0, width as i32 - 1) as usize]).collect())
        };
        Ok(Neighbourhood([line(y - 1)?, line(y)?, line(y + 1)?]))
    }

    pub fn pixel(&self, offset: usize) -> Pixel {
        self.0[1][offset + 1]
    }

    /// The least and the greatest value around a pixel.
    fn span(&self, offset: usize, channel: usize) -> (u8, u8) {
        let around = self.0.iter().flat_map(|line| &line[offset..offset + 3]).map(|pixel| pixel[channel]);
        around.fold((u8::MAX, u8::MIN), |(least, greatest), value| (least.min(value), greatest.max(value)))
    }

    pub fn is_smoothed_into(&self, other: &Neighbourhood, offset: usize) -> bool {
        (0..3).all(|channel| {
            let [ours, theirs] = [self, other].map(|it| it.span(offset, channel));
            let [our_contrast, their_contrast] = [ours, theirs].map(|(least, greatest)| greatest - least);
            // A speck is let off if it is faint, but an area of another colour is not, however faint.
            let speck = if ours.0 <= theirs.1 && theirs.0 <= ours.1 { MOVED_TOLERANCE } else { 0 };
            let allowed = our_contrast.min(their_contrast).max(speck);
            self.pixel(offset)[channel].abs_diff(other.pixel(offset)[channel]) <= allowed
        })
    }
}
