//! What a run prints as it goes.

use crate::scene::{Scene, page};

#[test]
fn a_difference_that_is_being_recorded_is_no_failure() {
    let scene = Scene::new();
    scene.serve_each("/", page("<h1>Teas</h1>"), page("<h1>Coffees</h1>"));
    scene.compare(&["--record"]).exits(0).says("diff  /").never_says("FAIL");
}

#[test]
fn the_context_is_shown_only_where_something_depends_on_it() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1>"));
    scene.journey("open ./\nget title\n");
    scene.compare(&[]).exits(0).never_says("context:");
    scene.journey("open ./\nfeature reviews\nget title\nend\nget url\n");
    scene.compare(&[]).exits(0).says("context:");
}

#[test]
fn the_list_of_pages_says_where_it_stops() {
    let scene = Scene::new();
    scene.serve("*", page("<h1>Teas</h1>"));
    scene.write("pages.txt", (1..=11).map(|number| format!("/{number}\n")).collect::<String>());
    scene.compare(&["--pages", "pages.txt", "--image-diff", "off"]).exits(0).says("More pages follow");
}
