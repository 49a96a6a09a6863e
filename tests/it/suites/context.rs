use super::{PING, on_target, paths_asked, shop, statuses};
use crate::scene::{Scene, page};

fn requiring(scene: &Scene, name: &str, condition: &str) {
    scene.write(&format!("journeys/{name}.http"), format!("# @requires {condition}\nGET {{{{host}}}}/{name}\n"));
}

#[test]
fn flags_beat_the_configuration_which_beats_the_page() {
    let scene = Scene::new();
    scene
        .target
        .serve("/", page(r#"<meta name="docs:features" content="search, gifts"><body class="build-type-preview">"#));
    scene.target.serve("/about", page(r#"<meta name="flags" content="reviews">"#));
    requiring(&scene, "gifts", "gifts build-type:preview");
    requiring(&scene, "reviews", "reviews");
    on_target(&scene, "run", &[])
        .exits(0)
        .says("build type preview (from the page), features gifts,search (from the page)");
    assert_eq!(statuses(&scene), ["gifts Passed", "reviews Skipped"]);

    scene.write("journeys.toml", "[probe]\nfeatures-meta = 'flags'");
    on_target(&scene, "run", &["--probe", "about"]).exits(0).says("build type assembler");
    assert_eq!(statuses(&scene), ["gifts Skipped", "reviews Passed"]);

    scene.write("journeys.toml", "features = ['gifts']\nbuild-type = 'Preview'");
    scene.target.take_requests();
    on_target(&scene, "run", &[]).exits(0).says("features gifts (from journeys.toml)");
    on_target(&scene, "run", &["--feature", "a,reviews"]).exits(0).says("features a,reviews (from --feature)");
    assert_eq!(paths_asked(&scene), ["/gifts", "/reviews"]);
}

#[test]
fn the_environment_is_the_name_of_the_site() {
    let scene = shop();
    requiring(&scene, "edge", "env:edge");
    requiring(&scene, "local", "env:local");
    on_target(&scene, "run", &[]).exits(0).says("env local");
    scene.write("journeys.toml", format!("sites.edge.url = '{}'", scene.target.url));
    scene.run(&["run"]).exits(0);
    on_target(&scene, "run", &[]).exits(0).says("env edge");
    assert_eq!(paths_asked(&scene), ["/local", "/edge", "/edge"]);
}

#[test]
fn a_reason_that_many_skips_share_is_told_once() {
    let scene = shop();
    for name in ["one", "two", "three", "four"] {
        requiring(&scene, name, "env:prod");
    }
    scene.write("journeys/order.http", format!("# @mutates\n{PING}"));
    let said = on_target(&scene, "run", &[]).exits(1).says("order").says("@mutates").never_says("three").said;
    assert_eq!(said.matches("@requires env:prod").count(), 1, "{said}");
    on_target(&scene, "run", &["--allow-all-skipped"]).exits(0);
    on_target(&scene, "run", &["--allow-mutations"]).exits(0);
}

#[test]
fn skipping_after_a_failed_probe_does_not_pass() {
    let scene = Scene::new();
    requiring(&scene, "gifts", "gifts");
    on_target(&scene, "run", &["--allow-all-skipped"]).exits(1).says("answered 404");
    scene.write("journeys/other.http", "GET /teas");
    scene.target.serve("/", page("Down").status(503));
    on_target(&scene, "run", &[]).exits(3).says("answered 503");
}
