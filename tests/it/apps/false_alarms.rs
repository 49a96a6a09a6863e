//! What differs between two visits to an application, and is no change.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::app;
use crate::scene::{Reply, Scene, Site, page, script};

#[test]
fn noise_that_one_page_shows_holds_in_that_place_on_the_others() {
    let scene = Scene::new();
    let serve = |site: &Site, first: usize, version: &'static str| {
        let footer = move |spent| {
            page(&format!("<a href=/quick>Quick</a><footer>Version {version} Page: <b>{spent}ms</b></footer>"))
        };
        let spent = AtomicUsize::new(first);
        site.answer("/", move |_| footer(spent.fetch_add(2, Ordering::SeqCst)));
        site.serve("/quick", footer(first));
    };
    serve(&scene.baseline, 1, "1.21");
    serve(&scene.target, 2, "1.21");
    scene.compare(&[]).exits(0).says("Noise");
    serve(&scene.target, 2, "1.22");
    scene.compare(&[]).exits(1).says("1.22");
}

#[test]
fn two_timings_that_change_places_have_not_moved() {
    let scene = Scene::new();
    let footer =
        |[all, part]: [usize; 2]| page(&format!("<footer>Page: <b>{all}ms</b> Template: <b>{part}ms</b></footer>"));
    for (site, first) in [(&scene.baseline, [1, 2]), (&scene.target, [2, 1])] {
        let turn = AtomicUsize::new(0);
        site.answer("/", move |request| {
            let is_a_visit = request.header("user-agent").contains("Mozilla");
            let later = 2 * turn.fetch_add(is_a_visit.into(), Ordering::SeqCst);
            footer(first.map(|spent| (spent + later) % 10))
        });
    }
    scene.compare(&[]).exits(0).says("Noise");
}

#[test]
fn the_date_stands_still_while_a_script_is_late() {
    let scene = Scene::new();
    scene.serve("/", page("<p id=o></p><script>const began = Date.now()</script><script src=/app.js></script>"));
    let ticking = script("o.textContent = Math.floor((Date.now() - began) / 2000) + ' ticks'");
    scene.serve_each("/app.js", ticking.clone(), ticking.after(2500));
    scene.compare(&["--noise", "fail"]).exits(0);
}

#[test]
fn one_more_random_number_is_no_change_though_the_words_beside_it_are() {
    let scene = Scene::new();
    let tip =
        |extra: &str, word: &str| app(&format!("{extra} o.textContent = '{word} ' + Math.floor(Math.random() * 1e6)"));
    scene.serve_each("/", tip("", "Tip"), tip("Math.random();", "Tip"));
    scene.compare(&[]).exits(0);
    scene.target.serve("/", tip("Math.random();", "Hint"));
    scene.compare(&[]).exits(1).says("Hint");
}

#[test]
fn a_site_may_name_itself_inside_a_data_url() {
    use base64::Engine;
    let scene = Scene::new();
    let serve = |site: &Site, name: &str| {
        let manifest =
            base64::prelude::BASE64_STANDARD.encode(format!(r#"{{"name":"{name}","start_url":"{}/"}}"#, site.url));
        let link = format!("<link rel=manifest href='data:application/json;base64,{manifest}'>");
        site.serve("/", Reply::new("text/html", format!("<title>Teas</title>{link}<h1>Teas</h1>")));
    };
    serve(&scene.baseline, "Teas");
    serve(&scene.target, "Teas");
    scene.compare(&[]).exits(0);
    serve(&scene.target, "Pots");
    scene.compare(&[]).exits(1).says("Pots");
}
