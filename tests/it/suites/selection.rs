use std::process::Command;

use super::{FAILING_PING, PING, on_target, shop, statuses};
use crate::scene::Scene;

fn suite() -> Scene {
    let scene = shop();
    scene.write("journeys/shop/basket.journey", "# @tags smoke\n# @monitor schedule=5\n# @mutates\nopen /");
    scene.write("journeys/shop/deep/pay.journey", "# @tags slow\nopen /");
    scene.write("journeys/bin/restore.journey", "# @tags smoke\n# @requires !env:prod\nopen /");
    scene.write("journeys/shop/basket.verified.journey", "## get title");
    scene.write("http/stock.http", PING);
    scene
}

#[track_caller]
fn listed(scene: &Scene, flags: &[&str]) -> Vec<String> {
    let said = scene.run(&[&["list"], flags].concat()).exits(0).said;
    said.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn areas_ids_tags_and_globs_narrow_the_choice() {
    let scene = suite();
    assert_eq!(listed(&scene, &[]), ["bin/restore", "http/stock", "shop/basket", "shop/deep/pay"]);
    assert_eq!(listed(&scene, &["--area", "shop"]), ["shop/basket", "shop/deep/pay"]);
    assert_eq!(listed(&scene, &["--only", "shop/pay,http/stock"]), ["http/stock", "shop/deep/pay"]);
    assert_eq!(listed(&scene, &["--tag", "smoke", "--tag", "other"]), ["bin/restore", "shop/basket"]);
    assert_eq!(listed(&scene, &["--tag", "smoke", "--area", "shop"]), ["shop/basket"]);
    assert_eq!(listed(&scene, &["--journeys", "journeys/shop/*.journey"]), ["shop/basket"]);
    assert_eq!(listed(&scene, &["--journeys", "**/p*", "--journeys", "http"]), ["http/stock", "shop/deep/pay"]);

    let json: serde_json::Value = serde_json::from_str(&scene.run(&["list", "--json"]).exits(0).said).unwrap();
    assert_eq!(json[0]["requires"][0], "!env:prod");
    assert_eq!((&json[2]["monitor"]["schedule"], &json[2]["mutates"]), (&5.into(), &true.into()));
}

#[test]
fn the_copies_that_a_dotnet_build_makes_are_not_journeys() {
    let scene = Scene::new();
    for file in ["tests/Tests.csproj", "tests/home.journey", "tests/bin/Debug/home.journey"] {
        scene.write(file, "open /");
    }
    assert_eq!(listed(&scene, &["--journeys", "tests"]), ["tests/home"]);
}

#[test]
fn a_choice_of_nothing_is_a_usage_error() {
    let scene = suite();
    scene.write("README.md", "```sh\nls\n```");
    on_target(&scene, "run", &["--area", "shoq"]).exits(2).says("bin, http, shop");
    on_target(&scene, "run", &["--only", "shop/baskit"]).exits(2).says("shop/basket");
    on_target(&scene, "run", &["--area", "bin", "--tag", "slow"]).exits(2);
    on_target(&scene, "run", &["--journeys", "journeys/*.rest"]).exits(2).says("names no journey");
    on_target(&scene, "run", &["--journeys", "README.md"]).exits(2).says("no code fence");
    on_target(&shop(), "run", &[]).exits(2).says("journeys init");
    assert!(scene.target.take_requests().is_empty());
}

fn commit_all(scene: &Scene) {
    for arguments in ["init -q", "add .", "-c user.name=test -c user.email=test@shop.example commit -qm start"] {
        assert!(Command::new("git").args(arguments.split(' ')).current_dir(&scene.root).status().unwrap().success());
    }
}

#[test]
fn changed_only_takes_what_changed_since_a_revision_with_its_set_up() {
    let scene = suite();
    scene.write("journeys/shop/seeded.journey", "# @before seed.http\nopen /");
    scene.write("journeys/shop/seed.http", PING);
    commit_all(&scene);
    on_target(&scene, "run", &["--changed-only", "HEAD"]).exits(0).says("No journey has changed");
    on_target(&scene, "run", &["--changed-only", "nowhere"]).exits(2);
    scene.write("journeys/shop/seed.http", FAILING_PING);
    scene.write("journeys/thé.journey", "open /");
    assert_eq!(listed(&scene, &["--changed-only", "HEAD"]), ["shop/seeded", "thé"]);
}

#[test]
fn changed_only_follows_rules_and_body_files() {
    let scene = shop();
    scene.write("journeys/a.http", PING);
    scene.write("journeys/b.http", "GET /\n\n< body.json");
    scene.write("journeys/c.http", PING);
    commit_all(&scene);
    scene.write("rules/a.differences", "changed status");
    scene.write("journeys/body.json", "{}");
    assert_eq!(listed(&scene, &["--changed-only", "HEAD"]), ["a", "b"]);
    scene.write("rules/shared.differences", "changed status");
    assert_eq!(listed(&scene, &["--changed-only", "HEAD"]), ["a", "b", "c"]);
}

#[test]
fn a_filtered_export_deletes_no_other_monitor() {
    let scene = shop();
    for name in ["a", "b"] {
        scene.write(&format!("journeys/{name}.http"), format!("# @monitor\n{PING}"));
    }
    let export = ["export", "synthetics", "--url", &scene.target.url, "--out", "monitors"];
    scene.run(&export).exits(0);
    scene.run(&[&export[..], &["--only", "a"]].concat()).exits(2).says("leaves out b");
    assert!(scene.root.join("monitors/journeys/b.http.journey.ts").exists());
}

#[test]
fn markdown_fences_run_and_fail_at_their_own_line() {
    let scene = shop();
    let guide = "# Guide\n\n```http\nGET {{host}}/\n```\n\n- Then:\n\n  ```journey\n  open /\n  expect --timeout 1 title Cafe\n  ```\n";
    scene.write("docs/guide.md", guide);
    on_target(&scene, "run", &["--journeys", "docs/*.md"]).exits(1).says("docs/guide.md:11");
    assert_eq!(statuses(&scene), ["docs/guide.1 Passed", "docs/guide.2 Failed"]);
}

#[test]
fn a_file_that_does_not_parse_stops_check_and_test_but_not_the_rest_of_a_run() {
    let scene = shop();
    scene.write("http/good.http", PING);
    scene.run(&["check"]).exits(0).says("1 journey");
    scene.write("journeys/bad.journey", "clik a\nopen /\nfill a\n");
    scene.run(&["check"]).exits(2).says("journeys/bad.journey:1").says("journeys/bad.journey:3");
    scene.run(&["list"]).exits(1).says("http/good").says("journeys/bad.journey:1");
    on_target(&scene, "test", &[]).exits(2);
    assert!(scene.target.take_requests().is_empty());
    on_target(&scene, "run", &[]).exits(1).says("journeys/bad.journey:3");
    assert_eq!(statuses(&scene), ["bad Failed", "http/good Passed"]);
}

#[test]
fn a_file_that_could_never_fail_is_refused() {
    let scene = Scene::new();
    scene.write("journeys/empty.journey", "");
    scene.write("journeys/notes.HTTP", "# GET {{host}}/\n");
    scene.write("journeys/old.journey", "# Home\ropen /\r");
    let ran =
        scene.run(&["check"]).exits(2).says("empty.journey:1: there is no step").says("notes.HTTP:1: there is no");
    ran.says("old.journey:1: its lines end in CR alone");
}
