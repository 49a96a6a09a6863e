//! `report.html`, tested by the product itself.

use crate::scene::{Scene, page};

const JOURNEY: &str = r##"
open report.html
expect text "main h2" Gifts --contains
a11y --strict
press j
expect text "main h2" price --contains --ignore-case
a11y --strict
press k
expect text "main h2" Gifts --contains

press /
expect focused #search
keyboard type background
expect text #status "^[1-9] of" --regex
expect hidden "nav a[href='#change-0']"
press Enter
expect count ".viewer .panes figure" 2
a11y --strict
press 2
expect attr "[data-view=slider]" aria-pressed true
a11y --strict
press 3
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
click "nav a[href='#outcome-0']"
expect text "main h2" compare/home
a11y --strict
press t
expect attr html style color-scheme --contains
a11y --strict
network requests --failed --strict
"##;

#[test]
fn the_report_is_accessible_self_contained_and_works_from_the_keyboard() {
    let scene = Scene::new();
    let shop = |link: &str, price: u32, colour: &str| {
        let banner = format!(r#"<div style="height: 80px; background: {colour}"></div>"#);
        page(&format!(r#"{banner}<nav><a href="/teas">Teas</a>{link}</nav><p id="price">Price: {price}</p>"#))
    };
    scene.serve_each("/", shop("", 10, "teal"), shop(r#"<a href="/gifts">Gifts</a>"#, 12, "olive"));
    scene.journey("open ./\nsnapshot -c -s nav\nget text #price\nscreenshot home.png --full\n");
    scene.compare(&["--artifacts", "shown"]).exits(1);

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
