//! Runs in which the sites look equal and nothing was compared.

use std::sync::atomic::{AtomicU32, Ordering};

use super::*;
use crate::scene::{Reply, Site, page};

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

#[test]
fn requests_that_are_all_turned_away_are_not_compared() {
    let scene = without_differences();
    scene.write("journeys/compare/teas.http", "GET /teas\n###\nGET /orders");
    scene.serve("/orders", json("{}").status(401));
    scene.compare(&[]).exits(0);
    scene.serve("/login", page("Sign in"));
    scene.serve("/teas", Reply::redirect("/login?next=teas"));
    scene.compare(&[]).exits(3).says("refuse the requests");
    scene.write("journeys/compare/teas.http", "# @expect status 401\nGET /orders");
    scene.compare(&[]).exits(0);
}

#[test]
fn a_login_file_that_is_refused_signs_nobody_in() {
    let scene = without_differences();
    let site = |name, url| format!("[sites.{name}]\nurl = '{url}'\nlogin = 'login.http'\n");
    scene.write("journeys.toml", site("prod", &scene.baseline.url) + &site("edge", &scene.target.url));
    scene.write("login.http", "POST /session");
    scene.serve("/session", json("{}").status(401));
    scene.run(&["compare"]).exits(3).says("login.http:1").says("answers 401");
}

/// Serves `first` once, and an error from then on.
fn limit_rate(site: &Site, path: &str, first: Reply, status: u16) {
    site.serve_in_turn(path, &[first, json(r#"{"error":"slow down"}"#).status(status)]);
}

#[test]
fn errors_on_the_second_reading_make_no_noise_of_a_change() {
    let scene = with_new_price();
    limit_rate(&scene.baseline, "/teas", json(r#"{"price":4}"#), 404);
    limit_rate(&scene.target, "/teas", json(r#"{"price":5}"#), 404);
    scene.compare(&[]).exits(1).says("$.price 4 -> 5").says("could not be checked for noise");

    let scene = Scene::new();
    scene.journey("open /\nsnapshot");
    let show = "fetch('/teas').then((it) => it.json()).then((it) => it.teas?.forEach((tea) => list.innerHTML += `<li>${tea}`))";
    scene.serve("/", page(&format!("<ul id=list><li>Teas</ul><script>{show}</script>")));
    limit_rate(&scene.baseline, "/teas", json(r#"{"teas":["Assam","Sencha"]}"#), 429);
    limit_rate(&scene.target, "/teas", json(r#"{"teas":["Assam"]}"#), 429);
    scene.compare(&[]).exits(1).says("Sencha");
}

#[test]
fn a_steady_version_beside_a_varying_build_number_is_a_change() {
    let scene = with_new_price();
    for (site, version) in [(&scene.baseline, "0.9.0"), (&scene.target, "1.4.0")] {
        let build = AtomicU32::new(1000);
        site.answer("/teas", move |_| json(&format!(r#""{version}-{}""#, build.fetch_add(1, Ordering::Relaxed))));
    }
    scene.compare(&[]).exits(1).says("1.4.0");
}

#[test]
fn a_cookie_that_is_a_setting_hides_no_change() {
    let scene = with_new_price();
    let account = |plan, total, session| {
        json(&format!(r#"{{"plan":"{plan}","total":{total},"session":"{session}"}}"#))
            .header("set-cookie", &format!("plan={plan}; HttpOnly"))
            .header("set-cookie", &format!("total={total}"))
            .header("set-cookie", &format!("sid={session}; HttpOnly"))
    };
    scene.serve_each("/teas", account("standard", "19.99", "kettle"), account("suspended", "49.99", "teapot"));
    let ran = scene.compare(&[]).exits(1).says("suspended").says("19.99 -> 49.99");
    ran.never_says("kettle").never_says("teapot").says("the value of the cookie sid");
}

#[test]
fn the_last_verdict_does_not_outlive_a_run_that_has_none() {
    let scene = without_differences();
    scene.compare(&["--junit", "junit.xml"]).exits(0);
    scene.write(SIDECAR, "not a rule");
    scene.compare(&["--junit", "junit.xml"]).exits(2);
    assert!(scene.read("junit.xml").contains(r#"errors="1""#));
    assert!(!scene.files().iter().any(|file| file.contains("report.")));
    scene.write(SIDECAR, "");
    scene.compare(&["--header", "x-token: $env:NOT_SET"]).exits(2);
    scene.compare(&["--rejudge"]).exits(0);
}

#[cfg(unix)]
#[test]
fn journeys_behind_a_broken_link_are_not_passed_over() {
    let scene = without_differences();
    std::os::unix::fs::symlink("nowhere", scene.root.join("journeys/compare/logo.png")).unwrap();
    scene.compare(&[]).exits(0);
    std::os::unix::fs::symlink("../../module/journeys", scene.root.join("journeys/compare/shared")).unwrap();
    scene.compare(&[]).exits(2).says("journeys/compare/shared");
}

#[test]
fn a_request_that_lacks_its_separator_is_not_taken_for_a_body() {
    let scene = with_new_price();
    scene.write("journeys/compare/teas.http", "GET /pots\n\nGET {{host}}/teas");
    scene.compare(&[]).exits(2).says("teas.http:3").says("###");
}

#[test]
fn a_mistyped_url_is_shown_without_its_password() {
    let scene = without_differences();
    for typed in ["http://ci:hunter22@127.0.0.1:99999/", "ci:hunter22@shop.example", "htp://shop.example/?key=hunter22"]
    {
        scene.run(&["compare", typed, &scene.target.url]).exits(2).never_says("hunter22");
        scene.run(&["compare", "a", "b", typed]).exits(2).never_says("hunter22");
    }
    scene.compare(&["--browser=ws://ci:hunter22@127.0.0.1:99999"]).exits(2).never_says("hunter22");
}
