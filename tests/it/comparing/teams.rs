//! Branches that each bring a file of rules.

use crate::scene::{Scene, json};

const PRICE: &str = "rules/changes/price.differences";
const STOCK: &str = "rules/changes/stock.differences";

fn git(scene: &Scene, command: &str) {
    let mut git = std::process::Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(command.split(' '));
    let output = git.current_dir(&scene.root).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit(scene: &Scene) {
    git(scene, "add -A");
    git(scene, "commit -m change");
}

fn serve(scene: &Scene, baseline: (u32, u32), target: (u32, u32)) {
    let tea = |(price, stock)| json(&format!(r#"{{"price":{price},"stock":{stock}}}"#));
    scene.serve_each("/tea", tea(baseline), tea(target));
}

/// A repository on the branch `main`, which has a rule for a new price.
fn after_the_first_branch() -> Scene {
    let scene = Scene::new();
    scene.write("journeys/compare/tea.http", "GET {{host}}/tea\n");
    git(&scene, "init -b main");
    serve(&scene, (4, 10), (5, 10));
    scene.compare(&["--record", PRICE]).exits(0);
    assert!(!scene.root.join("journeys/compare/tea.differences").exists());
    commit(&scene);
    scene
}

#[test]
fn a_shipped_rule_fails_no_later_branch_and_is_pruned_with_its_file() {
    let scene = after_the_first_branch();
    git(&scene, "checkout -b stock");
    serve(&scene, (5, 10), (5, 9));
    scene.compare(&["--base", "main", "--record", STOCK, "--prune"]).exits(0).says("that main had already").says(PRICE);
    assert!(scene.root.join(PRICE).exists());
    assert_eq!((scene.report().inherited_rules.len(), scene.report().stale_rules.len()), (1, 0));
    scene.compare(&[]).exits(1).says("1 stale rule");
    commit(&scene);

    git(&scene, "checkout main");
    serve(&scene, (5, 10), (5, 10));
    scene.compare(&["--prune"]).exits(0).says("and deleted it");
    assert!(!scene.root.join(PRICE).exists());
    commit(&scene);

    // The branch still has the file that main has deleted, and now lacks its own change.
    git(&scene, "checkout stock");
    scene.compare(&["--base", "main"]).exits(1);
    let report = scene.report();
    assert_eq!([&report.inherited_rules[0].location.file, &report.stale_rules[0].location.file], [PRICE, STOCK]);
}

#[test]
fn a_stale_rule_that_the_branch_added_to_an_old_file_fails() {
    let scene = after_the_first_branch();
    scene.write(PRICE, format!("\u{feff}# why\n{}removed body $.colour\n", scene.read(PRICE)).replace('\n', "\r\n"));
    serve(&scene, (5, 10), (5, 10));
    scene.compare(&["--base", "main"]).exits(1).says("1 stale rule");
    assert_eq!(scene.report().stale_rules[0].text, "removed body $.colour");
    scene.target.take_requests();
    scene.compare(&["--base", "mian"]).exits(2).says("no commit mian");
    assert!(scene.target.take_requests().is_empty());
}

#[test]
fn a_rule_is_stale_only_if_no_file_may_need_it() {
    let scene = after_the_first_branch();
    scene.write("journeys/compare/other.http", "GET {{host}}/other\n");
    scene.serve("/other", json("{}"));
    scene.write(PRICE, "## GET *\nchanged body $.price\n");
    scene.write("rules/changes/._price.differences", [0, 5, 22, 7]);
    scene.compare(&[]).exits(0);
    scene.compare(&["--only", "compare/other", "--prune"]).exits(0).says("pruned nothing");

    // No request of the file that is left out fits this heading.
    scene.write(PRICE, "## GET */other\nchanged body $.price\n");
    scene.compare(&["--only", "compare/other"]).exits(1).says("1 stale rule");
}

#[test]
fn pruning_keeps_an_empty_file_that_must_exist() {
    let scene = after_the_first_branch();
    scene.write("journeys/compare/tea.differences", format!("include //{PRICE}\n"));
    serve(&scene, (5, 10), (5, 10));
    scene.compare(&["--prune"]).exits(0);
    assert_eq!(scene.read(PRICE), "");
}

#[test]
fn the_worst_change_of_any_file_is_told_first() {
    let scene = Scene::new();
    scene.write("journeys/compare/a.http", "GET {{host}}/version\n");
    scene.write("journeys/compare/b.http", "GET {{host}}/pay\n");
    scene.serve_each("/version", json(r#""one""#).header("x-tier", "old"), json(r#""two""#).header("x-tier", "new"));
    scene.serve_each("/pay", json("{}"), json("{}").status(404));
    let said = scene.compare(&["--junit", "junit.xml"]).exits(1).said;
    for text in [said, scene.read("junit.xml"), scene.read(".artifacts/journeys/summary.md")] {
        let places = ["changed status", "changed body", "changed header"].map(|change| text.find(change).unwrap());
        assert!(places.is_sorted(), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn the_workflow_names_the_base_of_a_pull_request_and_prunes_on_the_main_branch() {
    let scene = after_the_first_branch();
    scene.run(&["init", &scene.baseline.url, &scene.target.url]).exits(0);
    std::fs::remove_file(scene.root.join("journeys/compare/home.journey")).unwrap();
    commit(&scene);
    git(&scene, "update-ref refs/remotes/origin/main main");
    // The workflow waits until both sites answer here.
    scene.serve("/", json("{}"));
    serve(&scene, (5, 10), (5, 10));

    let workflow: serde_json::Value = serde_saphyr::from_str(&scene.read(".github/workflows/journeys.yml")).unwrap();
    let step = workflow["jobs"]["compare"]["steps"].as_array().unwrap().iter().find(|it| it["name"] == "Compare");
    let script = format!("journeys() {{ \"$PROGRAM\" \"$@\"; }}\n{}", step.unwrap()["run"].as_str().unwrap());
    let exit_code = |base: &str| {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-ec", &script]).current_dir(&scene.root).env("PROGRAM", env!("CARGO_BIN_EXE_journeys"));
        bash.envs([("GITHUB_BASE_REF", base), ("GITHUB_REF_NAME", "main"), ("MAIN", "main")]);
        bash.env_remove("GITHUB_STEP_SUMMARY").output().unwrap().status.code()
    };
    assert_eq!(exit_code("main"), Some(0));
    assert_eq!(exit_code(""), Some(1));
    assert!(scene.read(".artifacts/journeys/prune.patch").contains("deleted file"));
}
