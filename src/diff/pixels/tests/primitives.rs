//! Tiles, regions, painting and similarity.

use super::super::{DiffPainter, Mark, RegionFinder, similarity, to_png};
use super::*;
use crate::capture::model::Tile;

fn tiled(image: &Image, areas: &[Rect]) -> Picture {
    let tile = |&area: &Rect| {
        let rows = &image[area.y as usize..area.bottom() as usize];
        Tile {
            area,
            png: png_of(&rows.iter().map(|row| row[area.x as usize..area.right() as usize].to_vec()).collect()),
        }
    };
    Picture { width: image[0].len() as u32, height: image.len() as u32, tiles: areas.iter().map(tile).collect() }
}

fn three_tiles(image: &Image) -> Picture {
    tiled(image, &[rect(0, 0, 37, 30), rect(37, 0, 33, 30), rect(0, 25, 70, 35)])
}

#[test]
fn tiles_read_as_one_image_in_any_order() {
    let image = text(70, 0..3);
    let picture = three_tiles(&image);
    let mut rows = Rows::new(&picture);
    for y in [50, 7, 28, 7, 7, 59, 0] {
        assert_eq!(rows.row(y).unwrap(), image[y as usize]);
    }
    assert!(rows.row(60).is_err());
    assert_eq!(decoded(&to_png(&picture).unwrap()), image);
}

#[test]
fn the_later_of_two_overlapping_tiles_counts() {
    let mut picture = picture(&plain(4, 1, WHITE));
    picture.tiles.push(Tile { area: rect(1, 0, 2, 1), png: png_of(&plain(2, 1, RED)) });
    assert_eq!(image_of(&picture), [[WHITE, RED, RED, WHITE]]);
}

#[test]
fn a_tile_smaller_than_its_area_is_an_error() {
    let mut picture = picture(&plain(4, 4, WHITE));
    picture.tiles[0].png = png_of(&plain(4, 2, WHITE));
    assert!(Rows::new(&picture).row(3).unwrap_err().contains("does not fill"));
}

#[test]
fn tiling_neither_makes_nor_hides_a_difference() {
    let mut image = text(70, 0..3);
    let baseline = three_tiles(&image);
    assert_eq!(checked_diff(&baseline, &picture(&image), 0), None);
    image[59][69] = RED;
    assert_eq!(checked_diff(&baseline, &three_tiles(&image), 0).unwrap().regions, [rect(69, 59, 1, 1)]);
}

#[test]
fn a_single_tile_is_its_own_file() {
    let picture = picture(&text(40, 0..1));
    assert!(std::ptr::eq(&*to_png(&picture).unwrap(), &picture.tiles[0].png[..]));
}

#[test]
fn near_runs_become_one_tight_region() {
    let mut finder = RegionFinder::default();
    for (y, xs) in [(90, 5..6), (3, 10..20), (3, 25..30), (12, 8..11), (3, 200..201), (50, 7..7)] {
        finder.add(y, xs);
    }
    assert_eq!(finder.finish(), [rect(8, 3, 22, 10), rect(200, 3, 1, 1), rect(5, 90, 1, 1)]);
}

#[test]
fn scattered_changes_give_few_regions_that_cover_them_all() {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<_> = (0..3000).map(|_| (random.u32(..1280), random.u32(..100_000))).collect();
    let mut finder = RegionFinder::default();
    points.iter().for_each(|&(x, y)| finder.add(y, x..x + 1));
    let regions = finder.finish();
    assert!(regions.len() <= 200 && regions.is_sorted_by_key(|region| region.y));
    for (x, y) in points {
        assert_eq!(regions.iter().filter(|region| region.contains(x as i32, y as i32)).count(), 1);
    }
}

#[test]
fn each_mark_has_its_own_colour_and_boxes_hide_none() {
    let marks = [Mark::Same, Mark::Moved, Mark::Added, Mark::Removed, Mark::Changed, Mark::Excused];
    let mut painter = DiffPainter::new(40, 40, vec![rect(20, 20, 4, 4), rect(500, 500, 4, 4)]);
    painter.push_row(&[WHITE; 40], &marks);
    (1..16).for_each(|_| painter.push_row(&[], &[[Mark::Same; 20], [Mark::Changed; 20]].concat()));
    let image = decoded(&painter.finish());
    assert_eq!(image[0][..6].iter().collect::<std::collections::HashSet<_>>().len(), 6);
    assert_eq!([image[0][0], image[20][20], image[39][39]], [WHITE; 3]);
    assert_ne!(image[15][15], WHITE);
    assert_eq!(image[28][28], image[15][15]);
    assert_eq!(image[15][22], image[0][4]);
}

#[test]
fn similarity_falls_as_more_differs() {
    let (baseline, target) = (picture(&text(80, 0..2)), picture(&[text(80, 7..8), text(80, 0..1)].concat()));
    let score = |old, new| similarity(&mut Rows::new(&baseline), &mut Rows::new(&target), old, new);
    assert_eq!(score(rect(0, 0, 80, 20), rect(0, 20, 900, 900)), Some(1.0));
    assert!(score(rect(0, 0, 80, 20), rect(0, 0, 80, 20)).unwrap() < 0.7);
    assert_eq!(score(rect(0, 0, 1, 1), rect(0, 0, 1, 1)), Some(1.0));
    assert_eq!(score(rect(0, 0, 80, 20), rect(0, 40, 80, 20)), None);
}
