//! From two PNG files in memory to a diff PNG.

use std::hint::black_box;
use std::io::Cursor;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use image::{ImageFormat, Rgb, RgbImage};
use journeys::diff_images;

const WIDTH: u32 = 1280;
const SIDEBAR: u32 = 300;
const LINE_HEIGHT: u32 = 22;
const BANNER: std::ops::Range<u32> = 200..240;

/// A sidebar and a main column of ragged lines, made of 64 speckled glyphs.
fn page(x: u32, y: u32) -> [u8; 3] {
    let random = |seed: u32| fastrand::Rng::with_seed(seed.into()).u32(..);
    let (line, row) = (y / LINE_HEIGHT, y % LINE_HEIGHT);
    let in_text = (20..100 + random(line) % 150).contains(&x) || (SIDEBAR..600 + random(line) % 660).contains(&x);
    if !in_text || row >= 12 {
        return [255; 3];
    }
    let glyph = random(line * WIDTH + x / 8) % 64;
    [[30, 140, 255, 255][random(glyph * 128 + row * 8 + x % 8) as usize % 4]; 3]
}

fn with_banner(x: u32, y: u32) -> [u8; 3] {
    match y {
        _ if y < BANNER.start => page(x, y),
        _ if y < BANNER.end => [255, 215, 0],
        _ => page(x, y - BANNER.len() as u32),
    }
}

type Drawing = fn(u32, u32) -> [u8; 3];

fn png(height: u32, drawing: Drawing) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    RgbImage::from_fn(WIDTH, height, |x, y| Rgb(drawing(x, y))).write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

fn image_diff(criterion: &mut Criterion) {
    let targets: [(&str, Drawing); 5] = [
        ("equal", page),
        ("small change", |x, y| if x / 40 == 10 && y / 20 == 10 { [200, 0, 0] } else { page(x, y) }),
        ("shifted", with_banner),
        ("one column shifted", |x, y| if x < SIDEBAR { page(x, y) } else { with_banner(x, y) }),
        ("all changed", |x, y| page(x, y).map(|sample| !sample)),
    ];
    let mut group = criterion.benchmark_group("image_diff");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    for height in [800, 6000, 20_000] {
        // A byte after the end makes the files differ, so that equal pixels are decoded too.
        let baseline = [png(height, page), vec![0]].concat();
        group.throughput(Throughput::Elements(u64::from(WIDTH * height)));
        for (name, drawing) in targets {
            let target = png(height, drawing);
            assert_eq!(diff_images(&baseline[..], &target[..], 0).unwrap().is_none(), name == "equal");
            group.bench_function(BenchmarkId::new(name, height), |bencher| {
                bencher.iter(|| diff_images(black_box(&baseline[..]), black_box(&target[..]), 0));
            });
        }
    }
    group.finish();
}

criterion_group!(benches, image_diff);
criterion_main!(benches);
