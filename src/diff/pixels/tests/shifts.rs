//! What is left of a diff once shifts are seen through.

use super::*;

const WIDTH: usize = 200;

fn diff(baseline: &Image, target: &Image) -> ImageDiff {
    checked_diff(&picture(baseline), &picture(target), 0).unwrap()
}

fn counts(diff: &ImageDiff) -> [u64; 3] {
    [diff.added, diff.removed, diff.changed]
}

fn with_banner(image: &Image, y: usize) -> Image {
    [&image[..y], &plain(image[0].len(), 30, GOLD), &image[y..]].concat()
}

/// Two columns, padded with white to the height of the taller, between a header and a footer of the full width.
fn page(header: u64, left: &Image, right: &Image) -> Image {
    let row = |column: &Image, y: usize| column.get(y).cloned().unwrap_or(vec![WHITE; WIDTH]);
    let columns = (0..left.len().max(right.len())).map(|y| [row(left, y), row(right, y)].concat()).collect();
    [text(2 * WIDTH, header..header + 1), columns, text(2 * WIDTH, 900..901)].concat()
}

#[test]
fn an_insertion_leaves_only_itself() {
    let baseline = text(WIDTH, 0..10);
    let diff = diff(&baseline, &with_banner(&baseline, 60));
    assert_eq!((counts(&diff), diff.moved), ([30 * 200, 0, 0], 140 * 200));
    assert_eq!(diff.regions, [rect(0, 60, 200, 30)]);
    let image = decoded(&diff.png);
    let ([red, green, ..], [faint_red, _, blue, _]) = (image[70][100], image[200][5]);
    assert!(image.len() == 230 && image[20][5] == WHITE && green > red && blue > faint_red);
}

#[test]
fn a_removal_is_a_line_where_it_was_and_itself_at_the_end() {
    let target = text(WIDTH, 0..10);
    for (y, region) in [(60, rect(0, 60, 200, 3)), (200, rect(0, 200, 200, 30))] {
        let diff = diff(&with_banner(&target, y), &target);
        assert_eq!((counts(&diff), decoded(&diff.png).len()), ([0, 30 * 200, 0], 230));
        assert_eq!(diff.regions, [region]);
    }
}

#[test]
fn a_change_below_several_shifts_is_found_exactly() {
    let original = text(WIDTH, 0..30);
    let mut target = with_banner(&with_banner(&original, 400), 40);
    fill(&mut target, rect(50, 566, 20, 4), RED);
    let diff = diff(&with_banner(&original, 200), &target);
    assert_eq!(counts(&diff), [60 * 200, 30 * 200, 80]);
    assert_eq!(diff.regions[3..], [rect(50, 566, 20, 4)]);
}

#[test]
fn a_changed_line_next_to_an_insertion_keeps_its_partner() {
    let baseline = text(WIDTH, 0..6);
    let mut target = with_banner(&baseline, 60);
    fill(&mut target, rect(20, 95, 5, 10), RED);
    assert_eq!(counts(&diff(&baseline, &target)), [30 * 200, 0, 50]);
}

#[test]
fn a_page_of_equal_lines_is_aligned_too() {
    let baseline = vec![text(WIDTH, 0..1); 20].concat();
    assert_eq!(counts(&diff(&baseline, &with_banner(&with_banner(&baseline, 300), 40))), [60 * 200, 0, 0]);
}

#[test]
fn one_column_moves_beside_another() {
    let (aside, main) = (text(WIDTH, 100..130), text(WIDTH, 0..40));
    let (baseline, target) = (page(500, &aside, &main), page(500, &aside, &with_banner(&main, 20)));
    let grown = diff(&baseline, &target);
    assert_eq!((grown.removed, grown.changed), (0, 0));
    assert!(matches!(grown.regions[..], [Rect { x: 190..=200, y: 40, height: 30, .. }]), "{:?}", grown.regions);
    assert!(decoded(&grown.png)[..820].iter().all(|row| row[2] == WHITE), "the aside is not tinted as moved");
    assert_eq!(counts(&diff(&target, &baseline)), [0, grown.added, 0]);
}

#[test]
fn a_changed_header_does_not_close_the_gutter() {
    let (aside, main) = (text(WIDTH, 100..130), text(WIDTH, 0..40));
    let diff = diff(&page(500, &aside, &main), &page(501, &aside, &with_banner(&main, 20)));
    assert!(diff.regions.iter().all(|region| region.bottom() <= 70), "{:?}", diff.regions);
}

#[test]
fn more_background_is_a_difference() {
    assert_eq!(counts(&diff(&plain(20, 20, WHITE), &plain(20, 21, WHITE))), [20, 0, 0]);
    assert_eq!(counts(&diff(&plain(20, 20, [0; 4]), &plain(21, 20, [0; 4]))), [20, 0, 0]);
}

#[test]
fn crossed_sizes_share_a_canvas() {
    let diff = diff(&plain(50, 10, GOLD), &plain(21, 30, GOLD));
    assert_eq!((counts(&diff), diff.baseline_size, diff.target_size), ([21 * 20, 29 * 10, 0], (50, 10), (21, 30)));
    let image = decoded(&diff.png);
    assert_eq!((image[0].len(), image.len()), (50, 30));
}

#[test]
fn random_edits_never_hide_a_new_colour() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..60 {
        let [aside, main] = [100, 0].map(|first| text(WIDTH, first..first + random.u64(1..6)));
        let mut edit = |column: &Image| {
            let mut column = column.clone();
            for _ in 0..random.usize(..3) {
                let (start, lines) = (random.usize(..column.len()), random.u64(200..300));
                let inserted = if random.bool() { text(WIDTH, lines..lines + 1) } else { plain(WIDTH, 7, WHITE) };
                column.splice(start..random.usize(start..=column.len()), inserted);
            }
            column
        };
        let (baseline, mut target) = (page(500, &aside, &main), page(500, &edit(&aside), &edit(&main)));
        let width = if random.bool() { 2 * WIDTH } else { random.usize(1..500) };
        target.iter_mut().for_each(|row| row.resize(width, WHITE));
        let (x, y) = (random.usize(..width), random.usize(..target.len()));
        target[y][x] = RED;

        let (forward, backward) = (diff(&baseline, &target), diff(&target, &baseline));
        assert!(forward.regions.iter().any(|region| region.contains(x as i32, y as i32)));
        assert!(forward.added + forward.changed > 0 && backward.removed + backward.changed > 0);
        assert_eq!(decoded(&forward.png).len(), baseline.len().max(target.len()));
    }
}
