//! The diff of two pictures of which nothing else is known.

use rayon::prelude::*;

use super::bitmap::{Bitmap, differing_pixels};
use super::canvas::draw;
use super::codec::{check_size, has_16_bit_samples};
use super::image_diff::ImageDiff;
use super::layout::find_strips;
use super::pixel::{Pixel, Rgba8, Rgba16};
use super::rows::bitmap_of;
use crate::capture::model::{Picture, Side};

/// Compares two pictures pixel by pixel, seeing through vertical shifts of the whole page or of one of its columns.
///
/// Gives `None` if they have one size and no channel of any pixel differs by more than `threshold` (in 255ths; 0 is
/// exact, also for 16-bit samples).
///
/// # Errors
/// If a picture does not decode, or the diff image would have over 400 million pixels.
pub fn diff_pictures(baseline: &Picture, target: &Picture, threshold: u8) -> Result<Option<ImageDiff>, String> {
    diff_named([(baseline, "the baseline"), (target, "the target")], threshold)
}

/// [`diff_pictures`] for a baseline and a target, each with what an error calls it.
pub fn diff_named(sides: [(&Picture, &str); 2], threshold: u8) -> Result<Option<ImageDiff>, String> {
    let [(baseline, baseline_name), (target, target_name)] = sides;
    if baseline == target {
        return Ok(None);
    }
    check_size(baseline.width.max(target.width), baseline.height.max(target.height))
        .map_err(|cause| format!("cannot draw the diff of {baseline_name} and {target_name}: {cause}"))?;
    if has_16_bit_samples(baseline) || has_16_bit_samples(target) {
        diff_at_depth::<Rgba16>(sides, threshold)
    } else {
        diff_at_depth::<Rgba8>(sides, threshold)
    }
}

fn diff_at_depth<P: Pixel>(sides: [(&Picture, &str); 2], threshold: u8) -> Result<Option<ImageDiff>, String> {
    let decode = |(picture, name)| bitmap_of::<P>(picture).map_err(|cause| format!("cannot read {name}: {cause}"));
    let (baseline, target) = rayon::join(|| decode(sides[Side::Baseline]), || decode(sides[Side::Target]));
    let (baseline, target) = (baseline?, target?);
    if are_equal(&baseline, &target, threshold) {
        return Ok(None);
    }
    Ok(Some(draw(&baseline, &target, &find_strips(&baseline, &target), threshold)))
}

fn are_equal<P: Pixel>(baseline: &Bitmap<P>, target: &Bitmap<P>, threshold: u8) -> bool {
    let same_block = |(&old, &new): (&u32, &u32)| {
        differing_pixels(&baseline.blocks[old as usize], &target.blocks[new as usize], threshold) == 0
    };
    let same_row =
        |y| baseline.repeats(y) && target.repeats(y) || baseline.cells(y).iter().zip(target.cells(y)).all(same_block);
    (baseline.width, baseline.height()) == (target.width, target.height())
        && (0..target.height()).into_par_iter().all(same_row)
}
