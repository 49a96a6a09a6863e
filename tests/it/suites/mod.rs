//! `run`, `test`, `list`, `check`, `review` and `init` on whole projects.

mod certificates;
mod context;
mod evidence;
mod hooks;
mod init;
mod selection;
mod sites;
mod transcripts;

use crate::scene::{Ran, Scene, page};

/// A file that passes and needs no browser.
const PING: &str = "GET {{host}}/\n";
const FAILING_PING: &str = "# @expect status 201\nGET {{host}}/\n";

/// Its target has a home page.
fn shop() -> Scene {
    let scene = Scene::new();
    scene.target.serve("/", page("<h1>Teas</h1>"));
    scene
}

/// `command` on the target.
fn on_target(scene: &Scene, command: &str, flags: &[&str]) -> Ran {
    scene.run(&[&[command, &scene.target.url], flags].concat())
}

/// `id Status` for each journey of the last run.
fn statuses(scene: &Scene) -> Vec<String> {
    scene.report().outcomes.iter().map(|outcome| format!("{} {:?}", outcome.id, outcome.status)).collect()
}

fn paths_asked(scene: &Scene) -> Vec<String> {
    scene.target.take_requests().into_iter().map(|request| request.path).collect()
}
