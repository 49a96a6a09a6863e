//! Pages that fool screenshot tools. Each gets the right verdict with no rules and no waits.

mod alike;
mod covered;
mod different;
mod lost_files;
mod out_of_sight;

use crate::scene::{Ran, Scene, as_a_file, page};

const WHOLE_PAGE: &str = "open ./\nsnapshot -u\nscreenshot page.png --full";

fn judge(scene: &Scene) -> Ran {
    scene.journey(WHOLE_PAGE);
    scene.compare(&["--image-diff", "fail"])
}

/// Judges two versions of a page, in which `VALUE` stands for `baseline` and for `target`.
fn judge_versions(html: &str, baseline: &str, target: &str) -> Ran {
    let scene = Scene::new();
    let [baseline, target] = [baseline, target].map(|value| page(&html.replace("VALUE", value)));
    // Only what a script does could be taken for noise in later readings.
    match html.contains("<script") {
        true => scene.serve_each("/", baseline, target),
        false => scene.serve_each("/", as_a_file(baseline), as_a_file(target)),
    }
    judge(&scene)
}
