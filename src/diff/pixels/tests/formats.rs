//! Pairs that must match and pairs that must fail, over the ways a PNG can store its pixels.

use std::io::Write;

use png::BitDepth::{Eight, One, Sixteen};
use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

use super::*;

/// A picture of two pixels.
fn pair(colour: ColorType, depth: BitDepth, samples: &[u8]) -> Picture {
    picture_from_png(encode((2, 1), (colour, depth), samples, |_| ())).unwrap()
}

fn changed(baseline: &Picture, target: &Picture, threshold: u8) -> u64 {
    checked_diff(baseline, target, threshold).map_or(0, |diff| diff.changed)
}

/// An 8-bit grey file with any header over any filtered rows.
fn raw_grey(width: u32, height: u32, interlaced: bool, rows: &[u8]) -> Vec<u8> {
    let mut info = png::Info::with_size(width, height);
    info.interlaced = interlaced;
    let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflater.write_all(rows).unwrap();
    let mut file = Vec::new();
    let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &deflater.finish().unwrap()).unwrap();
    drop(writer);
    file
}

#[test]
fn every_colour_type_and_depth_of_one_image_matches() {
    let indexed = encode((2, 1), (Indexed, Eight), &[1, 0], |png| png.set_palette(vec![255, 255, 255, 0, 0, 0]));
    let forms = [
        pair(Grayscale, One, &[0b0100_0000]),
        pair(Grayscale, Eight, &[0, 255]),
        pair(Grayscale, Sixteen, &[0, 0, 255, 255]),
        pair(GrayscaleAlpha, Eight, &[0, 255, 255, 255]),
        pair(GrayscaleAlpha, Sixteen, &[0, 0, 255, 255, 255, 255, 255, 255]),
        pair(Rgb, Sixteen, &[[0; 6], [255; 6]].concat()),
        pair(Rgba, Eight, &[0, 0, 0, 255, 255, 255, 255, 255]),
        pair(Rgba, Sixteen, &[&[0; 6][..], &[255; 10]].concat()),
        picture_from_png(indexed).unwrap(),
    ];
    for form in &forms {
        assert_eq!(changed(form, &pair(Rgb, Eight, &[0, 0, 0, 255, 255, 255]), 0), 0);
        assert_eq!(changed(form, &pair(Rgb, Eight, &[0, 0, 1, 255, 255, 255]), 0), 1);
    }
}

#[test]
fn a_colour_change_at_equal_brightness_fails() {
    assert_eq!(changed(&pair(Rgb, Eight, &[255, 0, 0, 9, 9, 9]), &pair(Rgb, Eight, &[0, 130, 0, 9, 9, 9]), 0), 1);
}

#[test]
fn the_last_bit_of_a_16_bit_sample_counts() {
    let (baseline, target) = (pair(Grayscale, Sixteen, &[7, 7, 9, 9]), pair(Grayscale, Sixteen, &[7, 7, 9, 8]));
    assert_eq!(changed(&baseline, &target, 0), 1);
    assert_eq!(changed(&pair(Grayscale, Eight, &[7, 9]), &target, 0), 1);
    assert_eq!(changed(&baseline, &target, 1), 0);
}

#[test]
fn alpha_counts_but_the_colour_of_an_invisible_pixel_does_not() {
    let baseline = pair(GrayscaleAlpha, Eight, &[10, 0, 255, 255]);
    assert_eq!(changed(&baseline, &pair(GrayscaleAlpha, Eight, &[99, 0, 255, 255]), 0), 0);
    assert_eq!(changed(&baseline, &pair(GrayscaleAlpha, Eight, &[10, 0, 255, 254]), 0), 1);
    assert_eq!(changed(&baseline, &pair(GrayscaleAlpha, Sixteen, &[0, 0, 0, 1, 255, 255, 255, 255]), 0), 1);
    let keyed = encode((2, 1), (Grayscale, Eight), &[42, 255], |png| png.set_trns(vec![0, 42]));
    assert_eq!(changed(&baseline, &picture_from_png(keyed).unwrap(), 0), 0);
}

#[test]
fn the_threshold_is_the_largest_difference_that_counts_as_equal() {
    let (baseline, target) = (pair(Grayscale, Eight, &[100, 100]), pair(Grayscale, Eight, &[103, 96]));
    assert_eq!([2, 3, 4].map(|threshold| changed(&baseline, &target, threshold)), [2, 1, 0]);
}

#[test]
fn an_interlaced_file_matches_its_plain_form() {
    let interlaced = picture_from_png(raw_grey(2, 2, true, &[0, 1, 0, 2, 0, 3, 4])).unwrap();
    let plain = |last| picture_from_png(raw_grey(2, 2, false, &[0, 1, 2, 0, 3, last])).unwrap();
    assert_eq!([4, 5].map(|last| changed(&interlaced, &plain(last), 0)), [0, 1]);
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let file = png_of(&text(40, 0..1));
    for length in 0..file.len() {
        assert_eq!(picture_from_png(file[..length].to_vec()), Err("the PNG is cut short".into()), "{length} bytes");
    }
}

#[test]
fn damaged_pixel_data_names_its_side() {
    let whole = picture(&text(40, 0..1));
    let mut flipped = whole.clone();
    flipped.tiles[0].png[200] ^= 1;
    let too_few_rows = picture_from_png(raw_grey(40, 20, false, &[0; 41])).unwrap();
    for damaged in [flipped, too_few_rows] {
        assert!(diff_pictures(&whole, &damaged, 0).unwrap_err().starts_with("cannot read the target: not a valid PNG"));
        assert!(differs(&whole, &damaged, 0).is_err());
    }
}

#[test]
fn what_cannot_be_compared_is_refused_by_its_header() {
    let animated = encode((1, 1), (Grayscale, Eight), &[0], |png| png.set_animated(1, 0).unwrap());
    assert!(picture_from_png(animated).unwrap_err().contains("animated"));
    assert!(picture_from_png(raw_grey(30_000, 30_000, false, &[])).unwrap_err().contains("400 million pixels"));
    assert!(picture_from_png(b"GIF89a, not a PNG".to_vec()).unwrap_err().starts_with("not a valid PNG"));
    let [wide, tall] = [(900_000, 1), (1, 900_000)].map(|(w, h)| picture_from_png(raw_grey(w, h, false, &[])).unwrap());
    assert!(diff_pictures(&wide, &tall, 0).unwrap_err().contains("400 million pixels"));
}
