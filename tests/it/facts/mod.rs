//! What a release can break without changing a page's words or looks.

mod document;
mod files;
mod site;

use crate::scene::{Scene, page};

const NO_PIXELS: [&str; 2] = ["--image-diff", "off"];

fn crawled(baseline: &str, target: &str) -> Scene {
    let scene = Scene::new();
    scene.serve_each("/", page(baseline), page(target));
    scene
}

fn summaries(scene: &Scene) -> Vec<String> {
    let mut summaries = Vec::from_iter(scene.report().changes.into_iter().map(|change| change.summary));
    summaries.sort();
    summaries
}

/// The run fails with just these changes, and the rules that it records explain them.
#[track_caller]
fn fails_until_recorded(scene: &Scene, expected: &[&str]) {
    scene.compare(&NO_PIXELS).exits(1);
    assert_eq!(summaries(scene), expected);
    scene.compare(&["--rejudge", "--record"]).exits(0);
}
