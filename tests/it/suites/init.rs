use crate::scene::{Scene, page};

#[test]
fn init_writes_a_project_that_compares_and_overwrites_nothing() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1>"));
    scene.run(&["init", &scene.baseline.url, &scene.target.url]).exits(0).says("wrote journeys.toml");
    scene.run(&["compare"]).exits(0);
    scene.journey("open ./ # edited");
    scene.run(&["init"]).exits(0).says("kept journeys.toml").never_says("wrote");
    assert!(scene.read("journeys/compare/home.journey").contains("edited"));
    assert!(scene.read(".github/workflows/journeys.yml").contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn the_project_fails_on_screenshots_that_differ() {
    let scene = Scene::new();
    scene.serve_each("/", page("<h1>Teas</h1>"), page("<h1 style='color: red'>Teas</h1>"));
    scene.run(&["init", &scene.baseline.url, &scene.target.url]).exits(0);
    scene.run(&["compare"]).exits(1).says("color");
}

#[cfg(unix)]
#[test]
fn the_workflow_builds_the_named_repository_or_stops() {
    let scene = Scene::new();
    scene.run(&["init"]).exits(0).says("JOURNEYS_REPOSITORY");
    let workflow: serde_json::Value = serde_saphyr::from_str(&scene.read(".github/workflows/journeys.yml")).unwrap();
    let steps = workflow["jobs"]["compare"]["steps"].as_array().unwrap();
    let step = steps.iter().find(|step| step["name"] == "Install journeys").unwrap();
    let run = |script: &str, repository: &str| {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-ec", script]).current_dir(&scene.root).env("RUNNER_TEMP", scene.root.join("temp"));
        let output = bash.env("REPOSITORY", repository).env("REVISION", "v1").output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    scene.write("source/Cargo.toml", "released");
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qam";
    let history =
        format!("cd source; git init -q; git add .; {commit} 1; git tag v1; echo later > Cargo.toml; {commit} 2");
    assert!(run(&history, "").0);

    // In place of a build, show the manifest that it would start from.
    let install =
        format!("rustup() {{ :; }}; cargo() {{ cat \"${{@: -1}}/Cargo.toml\"; }}\n{}", step["run"].as_str().unwrap());
    let (succeeded, said) = run(&install, "");
    assert!(!succeeded && said.contains("JOURNEYS_REPOSITORY"), "{said}");
    assert_eq!(run(&install, "source"), (true, "released".to_owned()));
}

#[test]
fn init_refuses_a_password_and_a_host_without_its_scheme() {
    let scene = Scene::new();
    scene.run(&["init", "https://ann:sesame@shop.example"]).exits(2).never_says("sesame");
    scene.run(&["init", "https://ann:sesame@shop.example:99999"]).exits(2).never_says("sesame");
    scene.run(&["init", "localhost:3000"]).exits(2).says("http://localhost:3000");
    assert_eq!(scene.files(), [""; 0]);
    scene.run(&["init", "old", "./site.new"]).exits(0);
    assert!(scene.read("journeys.toml").contains("path = \"./site.new\""));
}
