//! `.http` files under `compare`, `run` and `test`.

use std::sync::atomic::{AtomicU32, Ordering};

use journeys::report::Standing;

use crate::scene::{Reply, Scene, Site, json, png};

const SIDECAR: &str = "journeys/compare/api.differences";

/// There is no browser to be had, so a run that wanted one would exit 3.
fn scene_with(requests: &[&str]) -> Scene {
    let mut scene = Scene::new();
    scene.env.push(("CDP_CHROME", scene.root.join("no-browser").display().to_string()));
    scene.write("journeys/compare/api.http", requests.join("\n\n###\n"));
    scene
}

fn summaries(scene: &Scene, standing: Standing) -> Vec<String> {
    scene.report().changes.into_iter().filter(|it| it.standing == standing).map(|it| it.summary).collect()
}

fn with_every_kind_of_change() -> Scene {
    let scene = scene_with(&["GET /status", "GET /json", "GET /text", "GET /html", "GET /bytes", "GET /kind"]);
    scene.serve_each("/status", json("{}").header("x-old", "1"), json("{}").status(201).header("x-new", "5*"));
    scene.serve_each("/json", json(r#"{"a b":1,"teas":["x","y"]}"#), json(r#"{"a b":"1","teas":["y","x",{"n":1}]}"#));
    let each = |path, media_type, [old, new]: [&str; 2]| {
        scene.serve_each(path, Reply::new(media_type, old), Reply::new(media_type, new));
    };
    each("/text", "text/plain", ["Assam\nSencha\n", "Assam\nOolong\n"]);
    each("/html", "text/html", ["<p>Assam</p><p>4</p>", "<p>Assam</p><p>5</p>"]);
    each("/bytes", "application/octet-stream", ["\0\x01", "\0\x02"]);
    scene.serve_each("/kind", json("[]"), Reply::new("text/plain", "none"));
    scene
}

#[test]
fn every_target_explains_its_own_kind_of_change() {
    let scene = with_every_kind_of_change();
    let rules = r#"
        changed status 200 -> 201
        removed header X-Old
        added header x-n* = `5*`
        changed body "$[\"a b\"]"
        moved body $.teas[*]
        added body $..n = 1
        removed text "Sencha"
        added text /long$/
        ignore text "<p>*</p>"
        changed binary
        ## GET /kind
        changed header content-type */json -> text/*
        removed body
        added text"#;
    scene.write(SIDECAR, rules);
    scene.compare(&[]).exits(0);
    assert_eq!(summaries(&scene, Standing::Explained).len(), 12);
}

#[test]
fn recorded_rules_pass_and_other_content_fails() {
    let scene = with_every_kind_of_change();
    scene.compare(&["--record"]).exits(0);
    scene.target.serve("/status", json("{}").status(201).header("x-new", "55"));
    scene.target.serve("/bytes", Reply::new("application/octet-stream", "\0\x03"));
    scene.compare(&[]).exits(1);
    assert_eq!((summaries(&scene, Standing::Unexplained).len(), scene.report().stale_rules.len()), (2, 2));
}

#[test]
fn shapes_hide_values_and_fractions_but_not_kinds_or_missing_items() {
    let scene = scene_with(&["GET /values", "GET /fractions", "GET /emptied", "GET /kinds"]);
    scene.serve_each("/values", json(r#"{"hot":true,"cups":4}"#), json(r#"{"hot":false,"cups":1.5}"#));
    scene.serve_each("/fractions", json(r#"[{"cups":4},{"cups":5}]"#), json(r#"[{"cups":4},{"cups":5.5}]"#));
    scene.serve_each("/emptied", json(r#"[{"cups":4}]"#), json("[]"));
    scene.serve_each("/kinds", json(r#"{"cups":4}"#), json(r#"{"cups":"4"}"#));
    scene.write(SIDECAR, "## GET /emptied\nremoved body $[*]\n## GET /kinds\nchanged body $.cups");
    scene.compare(&["--shapes"]).exits(0);
}

#[test]
fn a_field_that_varies_on_both_sites_is_noise_and_hides_nothing() {
    static TICKS: AtomicU32 = AtomicU32::new(100);
    let quote = |site: &Site, price: u32| {
        site.answer("/", move |_| {
            json(&format!(r#"{{"took":{},"price":{price}}}"#, TICKS.fetch_add(1, Ordering::Relaxed)))
        });
    };
    let scene = scene_with(&["GET /"]);
    quote(&scene.baseline, 4);
    quote(&scene.target, 4);
    scene.compare(&[]).exits(0);
    let suggestion = scene.report().changes.remove(0).suggestion.unwrap();
    scene.compare(&["--noise", "fail"]).exits(1);
    quote(&scene.target, 5);
    scene.compare(&[]).exits(1);
    assert_eq!(summaries(&scene, Standing::Unexplained), ["changed body $.price 4 -> 5"]);

    scene.write(SIDECAR, format!("changed body $.price\n## {}\n{}", suggestion.heading, suggestion.rule));
    scene.compare(&["--noise", "fail"]).exits(0);
    scene.write(SIDECAR, "");
    scene.target.serve("/", json(r#"{"took":0,"price":4}"#));
    scene.compare(&[]).exits(1).says("$.took");
}

#[test]
fn requests_that_both_sites_refuse_are_listed_and_most_of_a_file_is_too_many() {
    let refusing = |requests: &[&str]| {
        let scene = scene_with(requests);
        scene.serve("/health", json("{}"));
        scene.serve("/orders", json("{}").status(401));
        scene.compare(&[])
    };
    refusing(&["GET /health", "GET /orders", "GET /typo"]).exits(0).says("answer 401 to GET").says("answer 404 to GET");
    refusing(&["GET /health", "GET /orders?1", "GET /orders?2", "GET /orders?3"])
        .exits(3)
        .says("Check the credentials");
}

#[test]
fn a_changed_image_fails_and_gets_a_diff_image() {
    let scene = scene_with(&["GET /pot.png"]);
    scene.serve_each(
        "/pot.png",
        Reply::new("image/png", png([9, 9, 9], 16)),
        Reply::new("image/png", png([9, 9, 10], 16)),
    );
    scene.compare(&[]).exits(1).says("changed binary");
    let images = scene.report().outcomes.remove(0).images;
    assert_eq!(images[0].changed_pixels, 256);
    assert!(image::open(scene.root.join(".artifacts/journeys").join(&images[0].diff)).is_ok());
}

#[test]
fn secrets_reach_no_output_and_no_file() {
    let mut scene = scene_with(&[
        "# @name login\nGET /login?key={{$processEnv TEA_KEY}}",
        "GET /me\nAuthorization: Bearer {{login.response.body.$.token}}",
    ]);
    scene.env.push(("TEA_KEY", "hush-key".into()));
    for (site, name) in [(&scene.baseline, "old"), (&scene.target, "new")] {
        let login = json(&format!(r#"{{"token":"hush-token-{name}"}}"#));
        site.serve("/login", login.header("set-cookie", &format!("id=hush-cookie-{name}; HttpOnly")));
        site.answer("/me", move |request| {
            json(&format!(r#"["{name} hush-key {} {}"]"#, request.header("authorization"), request.header("cookie")))
        });
    }
    scene.compare(&["--verbose", "--junit", "junit.xml"]).exits(1).says("TEA_KEY").never_says("hush");
    scene.compare(&["--rejudge", "--record"]).exits(0).never_says("hush");
    assert!(
        scene.target.take_requests().iter().any(|request| request.header("authorization") == "Bearer hush-token-new")
    );
    for file in scene.files() {
        assert!(!String::from_utf8_lossy(&std::fs::read(scene.root.join(&file)).unwrap()).contains("hush"), "{file}");
    }
}

#[test]
fn run_judges_by_expectations_and_test_by_the_verified_transcript() {
    let scene = scene_with(&[]);
    std::fs::remove_dir_all(scene.root.join("journeys")).unwrap();
    scene.write("http/teas.http", "# @expect json $.name equals Assam\nGET /teas");
    let on_target = |command| scene.run(&[command, &scene.target.url]);
    scene.target.serve("/teas", json(r#"{"name":"Assam","price":4}"#));
    on_target("test").exits(1);
    scene.run(&["accept", "--all"]).exits(0);
    on_target("test").exits(0).says("writes: allowed");
    let verified = scene.files().into_iter().find(|file| file.ends_with("teas.verified.responses")).unwrap();
    assert!(scene.read(&verified).contains(r#""price": 4"#));

    scene.target.serve("/teas", json(r#"{"name":"Assam","price":5}"#));
    on_target("run").exits(0).never_says("writes: allowed");
    on_target("test").exits(1).says("$.price 4 -> 5");
    scene.target.serve("/teas", json(r#"{"name":"Sencha"}"#));
    on_target("run").exits(1).says("Sencha");
}
