//! The files that earlier releases wrote still open, and mean what they did.

use journeys::report::{Report, Standing};
use serde_json::Value;

use crate::scene::Scene;

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.2.0");

fn project() -> Scene {
    let scene = Scene::new();
    for entry in ignore::WalkBuilder::new(PROJECT).standard_filters(false).build().flatten() {
        if entry.path().is_file() {
            let name = entry.path().strip_prefix(PROJECT).unwrap();
            scene.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    scene
}

/// As no rule is stale in a pass, each has explained something.
#[test]
fn the_rules_of_journeys_and_requests_explain_every_change_with_its_digests() {
    let scene = project();
    scene.run(&["compare", "--image-diff", "fail"]).exits(0);
    let changes = scene.report().changes;
    assert!(changes.iter().all(|change| change.standing == Standing::Explained));
    assert!(changes.iter().flat_map(|change| &change.explained_by).any(|rule| rule.text.contains("[pixels]")));
}

#[test]
fn the_rules_of_pages_explain_every_change_and_have_no_limit() {
    let scene = project();
    for site in ["prod", "edge"] {
        scene.write(&format!("{site}/more.html"), scene.read(&format!("{site}/index.html")).replace("Welcome", "More"));
    }
    scene.run(&["compare", "--pages", "pages.txt"]).exits(0);
    scene.write("pages.txt", "/\n/teas.html\n/gifts.html\n/more.html");
    scene.run(&["compare", "--pages", "pages.txt"]).exits(1);
    let footer = scene.report().changes.into_iter().find(|change| change.summary.contains("1921")).unwrap();
    assert_eq!((footer.standing, footer.occurrences.len()), (Standing::Explained, 3));
}

#[test]
fn verified_transcripts_match_their_site_and_no_other() {
    let scene = project();
    scene.run(&["test", "edge"]).exits(0);
    scene.run(&["test", "prod"]).exits(1).says("Since 1920").says("Monday 9 to 5");
}

#[test]
fn a_report_opens_with_nothing_lost() {
    let text = std::fs::read_to_string(format!("{PROJECT}/report.json")).unwrap();
    let report: Report = serde_json::from_str(&text).unwrap();
    assert_holds(&serde_json::to_value(report).unwrap(), &serde_json::from_str(&text).unwrap(), "$");
}

/// Objects in `now` may have more fields than they had.
fn assert_holds(now: &Value, written: &Value, path: &str) {
    match (now, written) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                assert_holds(&now[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(items)) if now.len() == items.len() => {
            for (now, item) in now.iter().zip(items) {
                assert_holds(now, item, &format!("{path}[*]"));
            }
        }
        _ => assert_eq!(now, written, "{path}"),
    }
}
