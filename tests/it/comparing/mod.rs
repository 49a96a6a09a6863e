//! Rule files and verdicts. Most of these use `.http` files, which need no browser.

mod globs;
mod includes;
mod meaning;
mod recording;
mod released;
mod reuse;
pub mod reviewing;
mod spreading;
mod teams;

use crate::scene::{Scene, json};

const SIDECAR: &str = "journeys/compare/teas.differences";

/// One request, whose answers differ in a price.
fn with_new_price() -> Scene {
    let scene = Scene::new();
    scene.write("journeys/compare/teas.http", "GET /teas");
    scene.serve_each("/teas", json(r#"{"price":4}"#), json(r#"{"price":5}"#));
    scene
}

fn without_differences() -> Scene {
    let scene = with_new_price();
    scene.serve("/teas", json(r#"{"price":4}"#));
    scene
}
