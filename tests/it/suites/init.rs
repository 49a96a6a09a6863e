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

/// Runs the steps of the workflow that install journeys, from a repository whose tag `v1` has a release if `release`
/// makes one. Gives what the installed program prints, or the error.
#[cfg(unix)]
fn installed_by_the_workflow(release: &str, digest: &str) -> Result<String, String> {
    let scene = Scene::new();
    scene.run(&["init"]).exits(0).says("JOURNEYS_REPOSITORY");
    let workflow: serde_json::Value = serde_saphyr::from_str(&scene.read(".github/workflows/journeys.yml")).unwrap();
    let steps = workflow["jobs"]["compare"]["steps"].as_array().unwrap();
    let step = |name: &str| steps.iter().find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap();
    scene.write("source/scripts/install", include_str!("../../../scripts/install"));
    for file in ["Cargo.toml", "Cargo.lock", "grammar/a", "src/a"] {
        scene.write(&format!("source/{file}"), "echo built");
    }
    // The host is the folder `source`, and a build copies the manifest.
    let script = format!(
        r#"commit() {{ git -c user.name=test -c user.email=test@example.com commit -qam "$1"; }}
        (cd source; chmod +x scripts/*; git init -q; git add .; commit 1; git tag v1; echo later > Cargo.toml; commit 2)
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.$PWD/source.insteadOf GIT_CONFIG_VALUE_0=https://git.example/j
        curl() {{
          local file=source/${{*: -1}}; file=${{file/https:\/\/git.example\/j\//}}
          if [[ $* == *--output* ]]; then cp "$file" "${{@: -2:1}}"; else cat "$file"; fi
        }}
        rustup() {{ :; }}
        cargo() {{ install "${{@: -1}}/Cargo.toml" "${{@: -3:1}}/bin/journeys"; }}
        export -f curl rustup cargo
        mkdir -p source/releases/download/v1
        (cd source/releases/download/v1; archive=journeys-$(rustc --print host-tuple).tar.gz; {release})
        {}{}temp/journeys/bin/journeys"#,
        step("Fetch journeys"),
        step("Install journeys"),
    );
    let mut bash = std::process::Command::new("bash");
    bash.args(["-ec", &script]).current_dir(&scene.root).env("RUNNER_TEMP", scene.root.join("temp"));
    bash.envs([("GITHUB_OUTPUT", "output"), ("GITHUB_PATH", "path"), ("JOURNEYS_SHA256", digest)]);
    let output =
        bash.env("JOURNEYS_REPOSITORY", "https://git.example/j").env("JOURNEYS_REVISION", "v1").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[cfg(unix)]
#[test]
fn the_workflow_takes_a_release_with_the_right_digest_or_builds() {
    let release =
        "echo echo released > journeys; chmod +x journeys; tar -czf $archive journeys; sha256sum $archive > SHA256SUMS";
    assert_eq!(installed_by_the_workflow(release, ""), Ok("released".into()));
    assert_eq!(installed_by_the_workflow(":", ""), Ok("built".into()));
    let damaged = format!("{release}; echo >> $archive");
    for (release, digest) in [(&*damaged, ""), (release, "0123"), (":", "0123")] {
        assert!(installed_by_the_workflow(release, digest).unwrap_err().contains("digest"));
    }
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
