//! What later readings may and may not excuse.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::scene::{Reply, Scene, json, page};

fn priced(price: u32) -> Reply {
    page(&format!("<main><h1>Teas</h1><p>Sencha costs {price}</p></main>"))
}

#[test]
fn a_second_reading_that_is_another_page_makes_no_noise_of_a_change() {
    let challenge = "<main><h1>Just a moment</h1><p>Ray 8f1</p></main>";
    for other in [challenge, "<div id=app></div>", "<main><h1>Sorry</h1><p>Come back later</p></main>"] {
        let scene = Scene::new();
        scene.baseline.serve_in_turn("/", &[priced(4), page(other)]);
        scene.target.serve_in_turn("/", &[priced(40), page(other)]);
        scene.compare(&["--image-diff", "off"]).exits(1).says("Sencha costs 40");
    }
}

#[test]
fn a_throttled_api_makes_no_noise_of_a_change() {
    let scene = Scene::new();
    let throttled = json(r#"{"errors":["THROTTLED"]}"#);
    scene.baseline.serve_in_turn("/tea", &[json(r#"{"price":4}"#), throttled.clone()]);
    scene.target.serve_in_turn("/tea", &[json(r#"{"price":40}"#), throttled]);
    scene.write("journeys/compare/tea.http", "GET /tea");
    scene.compare(&[]).exits(1).says("$.price 4 -> 40").says("gave another kind of answer to GET /tea");
}

#[test]
fn noise_is_told_with_the_values_that_were_seen() {
    let scene = Scene::new();
    for (site, start) in [(&scene.baseline, 1), (&scene.target, 21)] {
        let visits = AtomicU32::new(start);
        site.answer("/", move |_| page(&format!("<p>Visitor {}</p>", visits.fetch_add(1, Ordering::SeqCst))));
    }
    let reason = "took 1, 2 and 3 on the baseline, and 21, 22 and 23 on the target";
    scene.compare(&[]).exits(0).says(reason);
    assert_eq!(scene.report().changes[0].noise_reason.as_deref(), Some(reason));
    assert!(scene.read(".artifacts/journeys/report.html").contains(reason));
}

#[test]
fn a_passing_fault_is_listed_and_the_healthy_reading_is_compared_and_recorded() {
    for fault in [page("Bad gateway").status(502), page("<h1>Checking your browser</h1>")] {
        let scene = Scene::new();
        scene.baseline.serve("/", priced(4));
        scene.target.serve_in_turn("/", &[fault, priced(40)]);
        scene.compare(&["--record"]).exits(0).says("passing fault: /: the target");
        let rules = scene.read("rules/compare/pages.differences");
        assert!(
            rules.contains("Sencha costs 40") && !rules.contains("status") && !rules.contains("Checking"),
            "{rules}"
        );
        scene.compare(&[]).exits(0);
    }
}

#[test]
fn a_passing_fault_of_a_request_hides_nothing() {
    let scene = Scene::new();
    scene.write("journeys/compare/tea.http", "GET /tea");
    scene.target.serve("/tea", json(r#"{"price":40}"#));
    scene.baseline.serve_in_turn("/tea", &[json(r#"{"error":"busy"}"#), json(r#"{"price":4}"#)]);
    scene.compare(&[]).exits(1).says("$.price 4 -> 40").says("the baseline answered GET /tea with an error");
}

#[test]
fn a_site_that_is_healthy_too_seldom_to_read_is_not_compared() {
    let scene = Scene::new();
    scene.write("journeys/compare/tea.http", "GET /tea");
    scene.baseline.serve("/tea", json("4"));
    scene.target.serve_in_turn("/tea", &[json("").status(502), json("4"), json("").status(502)]);
    scene.compare(&["--record"]).exits(3).says("no healthy reading");
    assert!(!scene.files().iter().any(|file| file.ends_with(".differences")));
}
