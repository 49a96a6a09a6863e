//! How alike two areas look. This is a figure for people: it averages small changes away, so it never decides a verdict.

use image::{Rgb, RgbImage};

use super::pixel::over_white;
use super::rows::Rows;
use crate::support::geometry::Rect;

/// Larger areas are judged by their top left part, since the measure needs about 44 bytes for each pixel.
const MAX_CROP_WIDTH: i32 = 1024;
const MAX_CROP_PIXELS: i32 = 1 << 18;

/// From 0 (unrelated) to 1 (alike), over the size that the two areas share. `None` if that is empty or unreadable.
pub fn similarity(baseline: &mut Rows, target: &mut Rows, baseline_area: Rect, target_area: Rect) -> Option<f64> {
    let (baseline_area, target_area) = (clip(baseline_area, baseline)?, clip(target_area, target)?);
    let width = baseline_area.width.min(target_area.width).min(MAX_CROP_WIDTH);
    let height = baseline_area.height.min(target_area.height).min(MAX_CROP_PIXELS / width);
    let old = crop(baseline, Rect { width, height, ..baseline_area })?;
    let new = crop(target, Rect { width, height, ..target_area })?;
    let score = image_compare::rgb_hybrid_compare(&old, &new).ok()?.score;
    score.is_finite().then(|| score.clamp(0.0, 1.0))
}

fn clip(area: Rect, rows: &Rows) -> Option<Rect> {
    let (width, height) = rows.size();
    Some(area.intersection(Rect::from_edges(0, 0, width as i32, height as i32))).filter(|area| !area.is_empty())
}

fn crop(rows: &mut Rows, area: Rect) -> Option<RgbImage> {
    let mut image = RgbImage::new(area.width as u32, area.height as u32);
    for (cropped, y) in image.rows_mut().zip(area.y as u32..) {
        let row = &rows.row(y).ok()?[area.x as usize..];
        cropped.zip(row).for_each(|(cropped, &pixel)| *cropped = Rgb(over_white(pixel)));
    }
    Some(image)
}
