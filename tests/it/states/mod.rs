//! What the bare command finds behind a click, with the keyboard and in other windows.

mod harm;
mod opening;
mod unseen;
mod windows;

use crate::scene::{Reply, Scene, page};

fn for_phones(body: &str) -> Reply {
    page(&format!("<meta name=viewport content='width=device-width'>{body}"))
}

/// Two versions of a page, in which `{{OLD|NEW}}` stands for what differs.
fn versions(html: &str) -> [Reply; 2] {
    let choice = regex::Regex::new(r"(?s)\{\{(.*?)\|(.*?)\}\}([^}]|$)").unwrap();
    ["${1}${3}", "${2}${3}"].map(|side| for_phones(&choice.replace_all(html, side)))
}

fn scene_of(html: &str) -> Scene {
    let (scene, [old, new]) = (Scene::exploring(), versions(html));
    scene.serve_each("/", old, new);
    scene
}

/// The run fails with a change that says each of `expected`, and with no other.
#[track_caller]
fn finds_only(scene: &Scene, expected: &[&str]) {
    let ran = scene.compare(&[]).exits(1);
    let changes = scene.report().changes;
    for wanted in expected {
        assert!(changes.iter().any(|change| change.summary.contains(wanted)), "no {wanted:?} in:\n{}", ran.said);
    }
    assert_eq!(changes.len(), expected.len(), "{}", ran.said);
}
