use std::process::Stdio;

use super::*;
use crate::scene::page;

const OWN: &str = "rules/compare/teas.differences";
const SHARED: &str = "rules/shared.differences";

#[test]
fn a_recorded_link_passes_another_fails_and_pruning_takes_the_rule_out_again() {
    let scene = Scene::new();
    let menu = |more: &str| page(&format!("<nav><a href=/teas>Teas</a>{more}</nav>"));
    scene.serve_each("/", menu(""), menu("<a href=/gifts>Gifts</a>"));
    scene.journey("open /\nsnapshot");
    scene.rules("include? next.differences");
    let file = "journeys/compare/next.differences";
    scene.compare(&["--record", file]).exits(0);
    assert!(scene.read(file).contains("## snapshot\nadded navigation link \"Gifts\""), "{}", scene.read(file));

    scene.target.serve("/", menu("<a href=/gifts>Casino</a>"));
    scene.compare(&[]).exits(1).says(r#"navigation > added link "Casino""#);
    scene.target.serve("/", menu(""));
    scene.compare(&["--prune", file]).exits(0);
    assert!(!scene.root.join(file).exists());
}

#[test]
fn a_bare_record_writes_under_rules_and_includes_that_file() {
    let scene = with_new_price();
    scene.write(SIDECAR, "# Ours.\n");
    scene.compare(&["--record"]).exits(0).says("recorded 1 rule");
    assert_eq!(scene.read(SIDECAR), format!("include? //{OWN}\n# Ours.\n"));
    let recorded = scene.read(OWN);
    assert_eq!(
        recorded,
        format!("# recorded against {}\n## GET /teas\nchanged body $.price `4` -> `5`\n", scene.target.url)
    );
    scene.compare(&["--record"]).exits(0);
    assert_eq!(scene.read(OWN), recorded);

    scene.target.serve("/teas", json(r#"{"price":6}"#));
    scene.compare(&["--record"]).exits(1).says("teas.differences:3");
    scene.compare(&["--prune"]).exits(0).says("pruned 1 rule");
    assert!(scene.read(OWN).contains("`6`") && !scene.read(OWN).contains("`5`"));
}

#[test]
fn recording_into_a_file_that_is_not_optionally_included_is_refused_before_the_run() {
    let scene = with_new_price();
    scene.write(SIDECAR, "include? next.differences");
    for file in [SIDECAR, SHARED, "../outside.differences"] {
        scene.compare(&["--record", file]).exits(2).says("--record");
    }
    assert!(scene.target.take_requests().is_empty());
}

#[test]
fn comments_order_and_crlf_survive_recording_and_pruning() {
    let scene = with_new_price();
    scene.write(SIDECAR, "include? //rules/teas.differences");
    let (head, tail) = ("# Spring release\r\n\r\n", "# Sometimes.\r\n## *\r\nmaybe ignore header x-b   # why\r\n");
    scene.write(
        "rules/teas.differences",
        format!("{head}## GET /teas\r\n# Gone by now.\r\nremoved body $.old\r\n\r\n{tail}"),
    );
    scene.compare(&["--record", "rules/{name}.differences", "--prune", "rules/{name}.differences"]).exits(0);
    let added =
        format!("# recorded against {}\r\n## GET /teas\r\nchanged body $.price `4` -> `5`\r\n", scene.target.url);
    assert_eq!(scene.read("rules/teas.differences"), format!("{head}{tail}\r\n{added}"));
}

#[test]
fn a_rule_recorded_for_one_file_is_not_stale_for_another_that_shares_it() {
    let scene = Scene::new();
    scene.write(".differences", format!("include? {SHARED}"));
    for kind in ["green", "black"] {
        scene.write(&format!("journeys/compare/{kind}.http"), "GET /teas?q=*\nX-Kind: ".to_owned() + kind);
    }
    scene.baseline.serve("/teas", json("4"));
    scene.target.answer("/teas", |request| json(if request.header("x-kind") == "green" { "5" } else { "4" }));
    scene.compare(&["--record", SHARED]).exits(0);
    assert!(
        scene.read(SHARED).ends_with("## `GET /teas?q=*`\nmaybe changed body $ `4` -> `5`\n"),
        "{}",
        scene.read(SHARED)
    );
}

#[test]
fn pruning_keeps_what_another_file_uses_or_may_use() {
    let scene = with_new_price();
    scene.write(".differences", format!("include? {SHARED}"));
    scene.write("journeys/compare/pots.http", "GET /pots");
    scene.serve("/pots", json("{}"));
    let rules = "## GET *\nchanged body $.price\nremoved body $.old\n";
    scene.write(SHARED, rules);
    scene.compare(&["--journeys", "journeys/compare/pots.http", "--prune", SHARED]).exits(1).says("pruned nothing");
    assert_eq!(scene.read(SHARED), rules);
    scene.compare(&["--prune", SHARED]).says("pruned 1 rule");
    assert_eq!(scene.read(SHARED), "## GET *\nchanged body $.price\n");
}

#[test]
fn nothing_is_recorded_pruned_or_stale_after_a_failed_read() {
    let scene = with_new_price();
    scene.write("journeys/compare/teas.http", "GET /teas\n###\n# @expect status 200\nGET /pots");
    scene.baseline.serve("/pots", json("{}"));
    scene.write(SIDECAR, format!("include? //{OWN}"));
    scene.write(OWN, "removed body $.old\n");
    scene.compare(&["--record", "--prune"]).exits(1).says("recorded nothing");
    assert_eq!(scene.read(OWN), "removed body $.old\n");
    assert!(scene.report().stale_rules.is_empty());
}

#[test]
fn runs_that_record_at_once_lose_no_rule() {
    let scene = Scene::new();
    scene.write(".differences", format!("include? {SHARED}"));
    scene.serve_each("*", json("4"), json("5"));
    let files = ["a", "b", "c"].map(|name| {
        let file = format!("journeys/compare/{name}.http");
        scene.write(&file, format!("GET /{name}"));
        (file, format!("out-{name}"))
    });
    let runs = files.map(|(file, out)| {
        let (baseline, target) = (&scene.baseline.url, &scene.target.url);
        let arguments = ["compare", baseline, target, "--journeys", &file, "--artifacts", &out, "--record", SHARED];
        scene.command(&arguments).stdout(Stdio::null()).spawn().unwrap()
    });
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(0); 3]);
    assert_eq!(scene.read(SHARED).matches("changed body").count(), 3);
}

#[test]
fn a_header_that_every_response_gained_is_told_and_recorded_once() {
    let scene = Scene::new();
    scene.write("journeys/compare/teas.http", "GET /a\n###\nGET /b\n###\nGET /c");
    scene.serve_each("*", json("1"), json("1").header("x-frame-options", "DENY"));
    scene.compare(&[]).exits(1);
    assert_eq!(scene.report().changes.len(), 1);
    scene.compare(&["--record"]).exits(0).says("recorded 1 rule");
    scene.target.serve("/b", json("1").header("x-frame-options", "SAMEORIGIN"));
    scene.compare(&[]).exits(1).says("SAMEORIGIN");
}

#[test]
fn a_minified_line_is_recorded_by_its_digest() {
    let scene = with_new_price();
    let bundle = |last: &str| crate::scene::script(&format!("// teas\n{}{last}\n", "brew();".repeat(5000)));
    scene.serve_each("/teas", bundle("pour()"), bundle("sip()"));
    scene.compare(&["--record"]).exits(0);
    assert!(scene.read("rules/compare/teas.differences").len() < 400);
    scene.target.serve("/teas", bundle("spill()"));
    scene.compare(&[]).exits(1);
}

#[test]
fn pruning_keeps_the_rules_of_files_outside_the_compare_folder() {
    let scene = with_new_price();
    scene.serve("/pots", json("1"));
    for (name, request) in [("suite/x/pots", "GET /pots"), ("suite/y/teas", "GET /teas")] {
        scene.write(&format!("{name}.http"), request);
        scene.write(&format!("{name}.differences"), "include? //shared.differences");
    }
    scene.write("shared.differences", "changed body $.price\n\n## GET /pots\nchanged status\n");
    let prune = ["--journeys", "suite", "--prune", "shared.differences"];
    scene.compare(&[&prune[..], &["--only", "suite/x/pots"]].concat()).says("pruned nothing");
    scene.compare(&prune).says("pruned 1 rule");
    assert_eq!(scene.read("shared.differences"), "changed body $.price\n");
}

#[test]
fn a_recorded_file_names_no_local_path_password_or_query() {
    let scene = with_new_price();
    let with_secrets = scene.target.url.replace("://", "://ci:hunter22@") + "/?token=s3cret";
    scene.run(&["compare", &scene.baseline.url, &with_secrets, "--record"]).exits(0);
    assert!(scene.read(OWN).starts_with(&format!("# recorded against {}\n", scene.target.url)));

    scene.write(OWN, "");
    scene.write("old/teas", "4");
    scene.write("new/teas", "5");
    scene.run(&["compare", "./old", scene.root.join("new").to_str().unwrap(), "--record"]).exits(0);
    assert!(scene.read(OWN).starts_with("# recorded against the target\n"));
}
