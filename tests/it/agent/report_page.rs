//! `report.html`, tested by the product itself.

use crate::comparing::reviewing::ReviewServer;
use crate::scene::{Scene, page};

const JOURNEY: &str = r##"
open report.html
expect text "main h2" Overview
expect text "main h3" Broken
a11y --strict
click "main .rows a"
expect text "main h2" "Pay now" --contains
expect focused "main h2"
expect text .steps "click #price" --contains
press j
expect text "main h2" Gifts --contains
a11y --strict
press a
expect text #tray "1 accepted"
press j
expect text "main h2" price --contains --ignore-case
press k
expect attr [data-accept] aria-pressed true
press w
expect text main rules/changes/ --contains
expect text "main pre" Gifts --contains
a11y --strict

press /
expect focused #search
keyboard type background
expect text #status "^[1-9] of" --regex
expect hidden "nav section[data-title=Broken]"
press Enter
reload
expect text "main h2" background --contains
expect count ".viewer .close figure .current" 2
a11y --strict
press 3
expect attr "[data-view=slider]" aria-pressed true
a11y --strict
press 4
expect count ".viewer .panes figure" 1
expect request **/*.diff.png --status 200
press z
expect attr [data-zoom] aria-pressed true
press ?
expect visible #keys
a11y --strict
press Escape

fill #search nowhere
expect text main "Nothing matches."
fill #search ""
click "nav a[href='#page=compare/home']"
expect text "main h2" compare/home
a11y --strict
press t
expect attr html style color-scheme --contains
a11y --strict
open report.html#change=000000000000
expect text main "is not in this report" --contains
network requests --failed --strict
"##;

#[test]
fn the_report_is_accessible_self_contained_and_works_from_the_keyboard() {
    let scene = Scene::new();
    let shop = |link: &str, price: u32, height: u32, colour: &str| {
        let banner = format!(r#"<div style="height: {height}px; background: {colour}"></div>"#);
        page(&format!(r#"{banner}<nav><a href="/teas">Teas</a>{link}</nav><p id="price">Price: {price}</p>"#))
    };
    scene.serve_each(
        "/",
        shop("<button>Pay now</button>", 10, 80, "teal"),
        shop(r#"<a href="/gifts">Gifts</a>"#, 12, 120, "olive"),
    );
    scene.journey("open ./\nclick #price\nsnapshot -c -s nav\nget text #price\nscreenshot home.png --full\n");
    scene.compare(&["--artifacts", "shown"]).exits(1);

    // The banner has grown, so the baseline has the button higher up.
    let shown: journeys::report::Report = serde_json::from_str(&scene.read("shown/report.json")).unwrap();
    let button = shown.changes.iter().find(|change| change.summary.contains("Pay now")).unwrap();
    let [before, after] = button.occurrences[0].outlines[0];
    assert_eq!(after.y - before.y, 40);

    scene.write("journeys/report.journey", JOURNEY);
    let schemes = ["--color-scheme", "light", "--color-scheme", "dark"];
    scene.run(&[&["run", "shown", "--only", "report", "--allow", "127.0.0.1"], &schemes[..]].concat()).exits(0);
    let report = scene.report();
    assert_eq!(report.outcomes.len(), 2);
    assert!(report.not_covered.is_empty(), "{:?}", report.not_covered);
    let events = report.outcomes.iter().flat_map(|outcome| &outcome.timeline);
    let messages: Vec<_> = events.filter(|event| event.kind == journeys::report::EventKind::Console).collect();
    assert!(messages.is_empty(), "{messages:?}");
}

#[test]
fn a_change_far_down_is_shown_on_its_own_page_and_accepted_from_the_served_report() {
    let scene = Scene::new();
    let long =
        |colour: &str| page(&format!(r#"<p style="margin-top: 6000px; width: 90px; background: {colour}">Sale"#));
    for path in ["/a", "/b"] {
        scene.serve_each(path, long("#ffff00"), long("#00ffff"));
    }
    scene.serve("/same", page("<h1>Teas</h1>"));
    scene.write("pages.txt", "/a\n/b\n/same\n");
    scene.compare(&["--pages", "pages.txt", "--artifacts", "shown"]).exits(1);

    let server = ReviewServer::start(&scene, &["--artifacts", "shown", "--record", "rules/changes/price.differences"]);
    let journey = r##"
set viewport 375 667
open report.html
click "nav a[href='#page=/same']"
expect text "main .kicker" Passed
click "nav a[href='#page=/b']"
click "main .rows a"
expect attr ".scroller img" src pages/b/ --contains
screenshot phone.png
set viewport 1366 650
press ]
expect attr ".scroller img" src pages/a/ --contains
screenshot laptop.png
click [data-accept]
click #tray
click [data-write]
wait --text "recorded 1 rule"
expect text .verdict Passed
"##;
    scene.write("journeys/report.journey", journey);
    scene.run(&["run", &server.folder_url, "--only", "report", "--allow-writes"]).exits(0);
    assert!(scene.read("rules/changes/price.differences").contains("#00ffff"));
    for window in ["phone", "laptop"] {
        let shown = image::open(scene.root.join(format!(".artifacts/journeys/report/{window}.png"))).unwrap().to_rgb8();
        for (what, colour) in [("before", [255, 255, 0]), ("after", [0, 255, 255]), ("outline", [214, 36, 159])] {
            // More than the swatches beside the two values.
            assert!(shown.pixels().filter(|pixel| pixel.0 == colour).count() > 400, "no {what} on a {window}");
        }
    }
}
