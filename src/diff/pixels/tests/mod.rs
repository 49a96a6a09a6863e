//! Images made in code, and the tests that use them.

mod formats;
mod primitives;
mod shifts;

use std::ops::Range;

use png::{BitDepth, ColorType};

use super::pixel::Rgba8;
use super::{ImageDiff, Rows, diff_pictures, differs, picture_from_png};
use crate::capture::model::Picture;
use crate::support::geometry::Rect;

type Image = Vec<Vec<Rgba8>>;

const WHITE: Rgba8 = [255; 4];
const GOLD: Rgba8 = [255, 215, 0, 255];
const RED: Rgba8 = [200, 0, 0, 255];

fn rect(x: i32, y: i32, width: i32, height: i32) -> Rect {
    Rect { x, y, width, height }
}

fn plain(width: usize, height: usize, colour: Rgba8) -> Image {
    vec![vec![colour; width]; height]
}

/// Twenty rows for each of `lines`: ten of speckles that depend on its number, with white all round.
fn text(width: usize, lines: Range<u64>) -> Image {
    let line = |number| {
        let mut random = fastrand::Rng::with_seed(number);
        let mut rows = plain(width, 20, WHITE);
        for pixel in rows[5..15].iter_mut().flat_map(|row| &mut row[10..width - 10]) {
            *pixel = if random.u8(..4) == 0 { [20, 20, 20, 255] } else { WHITE };
        }
        rows
    };
    lines.flat_map(line).collect()
}

fn fill(image: &mut Image, area: Rect, colour: Rgba8) {
    for row in &mut image[area.y as usize..area.bottom() as usize] {
        row[area.x as usize..area.right() as usize].fill(colour);
    }
}

fn encode(
    (width, height): (usize, usize),
    (colour, depth): (ColorType, BitDepth),
    samples: &[u8],
    adjust: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fastest);
    adjust(&mut encoder);
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    file
}

fn png_of(image: &Image) -> Vec<u8> {
    encode((image[0].len(), image.len()), (ColorType::Rgba, BitDepth::Eight), image.concat().as_flattened(), |_| ())
}

fn picture(image: &Image) -> Picture {
    picture_from_png(png_of(image)).unwrap()
}

fn image_of(picture: &Picture) -> Image {
    let mut rows = Rows::new(picture);
    (0..picture.height).map(|y| rows.row(y).unwrap().to_vec()).collect()
}

fn decoded(png: &[u8]) -> Image {
    image_of(&picture_from_png(png.to_vec()).unwrap())
}

/// The diff, after checking that the quick test agrees with it.
fn checked_diff(baseline: &Picture, target: &Picture, threshold: u8) -> Option<ImageDiff> {
    let diff = diff_pictures(baseline, target, threshold).unwrap();
    assert_eq!(differs(baseline, target, threshold), Ok(diff.is_some()));
    diff
}
