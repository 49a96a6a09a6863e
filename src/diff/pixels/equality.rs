//! Whether two pictures differ at all.

use super::codec::has_16_bit_samples;
use super::pixel::{Pixel, Rgba8, Rgba16};
use super::rows::Rows;
use crate::capture::model::{Picture, Tile};

/// Whether the sizes differ, or a channel of some pixel by more than `threshold` (in 255ths; 0 is exact).
///
/// # Errors
/// If a tile has to be decoded and cannot be.
pub fn differs(baseline: &Picture, target: &Picture, threshold: u8) -> Result<bool, String> {
    if (baseline.width, baseline.height) != (target.width, target.height) {
        Ok(true)
    } else if baseline == target {
        Ok(false)
    } else if has_16_bit_samples(baseline) || has_16_bit_samples(target) {
        any_row_differs::<Rgba16>(baseline, target, threshold)
    } else {
        any_row_differs::<Rgba8>(baseline, target, threshold)
    }
}

/// False too if it cannot be decoded.
pub fn is_of_one_colour(picture: &Picture) -> bool {
    let (mut rows, mut colour) = (Rows::new(picture), None);
    (0..picture.height).all(|y| rows.row(y).is_ok_and(|row| row.iter().all(|it| it == colour.get_or_insert(*it))))
}

fn any_row_differs<P: Pixel>(baseline: &Picture, target: &Picture, threshold: u8) -> Result<bool, String> {
    let unshared = unshared_tiles(baseline, target);
    let (mut baseline_rows, mut target_rows) = (Rows::<P>::at_depth(baseline), Rows::<P>::at_depth(target));
    for y in 0..target.height {
        if !unshared.iter().any(|tile| tile.area.contains(tile.area.x, y as i32)) {
            continue;
        }
        let starts_tile = y == 0 || unshared.iter().any(|tile| tile.area.y == y as i32);
        let (old, new) = if starts_tile {
            rayon::join(|| baseline_rows.row(y), || target_rows.row(y))
        } else {
            (baseline_rows.row(y), target_rows.row(y))
        };
        let (old, new) = (old?, new?);
        if old != new && old.iter().zip(new).any(|(old, &new)| old.is_beyond(new, threshold)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The tiles of either picture that the other does not have, byte for byte, at the same place in its list.
fn unshared_tiles<'a>(baseline: &'a Picture, target: &'a Picture) -> Vec<&'a Tile> {
    (0..baseline.tiles.len().max(target.tiles.len()))
        .map(|index| [baseline.tiles.get(index), target.tiles.get(index)])
        .filter(|[old, new]| old != new)
        .flatten()
        .flatten()
        .collect()
}
