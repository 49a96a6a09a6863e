//! Runs in which the sites look equal and nothing was compared.

use super::*;
use crate::scene::{Reply, page};

#[test]
fn a_site_that_redirects_to_the_other_is_not_compared() {
    let scene = without_differences();
    scene.target.serve("/teas", Reply::redirect(&format!("{}/teas", scene.baseline.url)));
    scene.compare(&[]).exits(3).says("redirect");
}

#[test]
fn two_server_errors_pass_only_if_they_are_expected() {
    let scene = without_differences();
    scene.serve("/teas", json("{}").status(503));
    scene.compare(&[]).exits(3).says("503");
    scene.write("journeys/compare/teas.http", "# @expect status 503\nGET /teas");
    scene.compare(&[]).exits(0);
}

#[test]
fn two_error_pages_and_a_page_that_leaves_the_site_are_not_compared() {
    let scene = Scene::new();
    scene.third.serve("/", page("Elsewhere"));
    scene.serve("/away", Reply::redirect(&scene.third.url));
    scene.write("journeys/compare/away.journey", "open /away\nsnapshot");
    scene.journey("open /missing\nsnapshot");
    scene.compare(&[]).exits(3).says("both sites answer 404");
    assert!(scene.report().outcomes.iter().all(|outcome| outcome.status == journeys::report::Status::Broken));
}

#[test]
fn pages_that_all_land_on_one_form_are_not_compared() {
    let scene = Scene::new();
    scene.serve("*", Reply::redirect("/welcome"));
    scene.serve("/welcome", page("<input aria-label=Password>"));
    scene.journey("open /teas\nsnapshot\nopen /pots\nsnapshot");
    scene.compare(&[]).exits(3).says("land on /welcome");
}

#[test]
fn a_comparison_that_could_find_nothing_is_a_usage_error() {
    let scene = without_differences();
    scene.compare(&["--image-diff", "fail"]).exits(2).says("screenshot");

    let url = &scene.baseline.url;
    scene.write("journeys.toml", format!("[sites.prod]\nurl = '{url}'\n[sites.edge]\nurl = '{url}'"));
    scene.run(&["compare"]).exits(2).says("same");
    scene.run(&["compare", url, url]).exits(0);

    scene.write("journeys/compare/teas.http", format!("GET {}/teas", scene.third.url));
    scene.compare(&[]).exits(2).says("{{host}}");
}

#[test]
fn a_run_that_skips_everything_fails_unless_that_is_allowed() {
    let scene = without_differences();
    scene.write("journeys/compare/teas.http", "# @requires env:nowhere\nGET /teas");
    scene.compare(&[]).exits(1).says("everything was skipped");
    scene.compare(&["--allow-all-skipped"]).exits(0);
}
