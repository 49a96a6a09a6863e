use std::sync::atomic::{AtomicU32, Ordering};

use super::{PING, on_target, shop};
use crate::scene::{Reply, Scene, json, page};

const TOKEN: &str = "session-4f9a1c77e2";

fn configure(scene: &Scene, settings: &str) {
    scene.write("journeys.toml", format!("[sites.edge]\nurl = '{}'\n{settings}", scene.target.url));
}

#[test]
fn a_wrong_setting_is_named_before_anything_is_visited() {
    let scene = shop();
    scene.write("http/ping.http", PING);
    scene.write("empty.pem", "nothing");
    for (settings, message) in [
        ("\nheader = {}", "journeys.toml:4"),
        ("allow = ['https://cdn.example']", "journeys.toml:3"),
        ("features = ['gifts, reviews']", "journeys.toml:3"),
        ("path = 'site'", "either url or path"),
        ("[[scrubbers]]\nregex = '('\nreplacement = ''", "journeys.toml:4"),
        ("headers.x-key = '$env:NEVER_SET'", "NEVER_SET is not set"),
        ("headers.x-key = 'key=$env:PATH'", "a word of its own"),
        ("ca-file = 'empty.pem'", "holds no certificate"),
        ("ca-file = 'missing.pem'", "missing.pem"),
        ("login = 'missing.journey'", "missing.journey"),
    ] {
        configure(&scene, settings);
        scene.run(&["run", "edge"]).exits(2).says(message);
    }
    scene.run(&["run", "egde"]).exits(2).says("edge");
    assert!(scene.target.take_requests().is_empty());
}

#[test]
fn headers_cookies_and_credentials_go_with_every_request_to_the_site_alone() {
    let mut scene = Scene::new();
    scene.env.extend([("KEY", "open sesame".into()), ("PASS", "ticket".into())]);
    scene.target.serve("/", page(&format!("<img src={}/pixel>", scene.third.url)));
    configure(
        &scene,
        "headers.x-key = 'Key $env:PASS'\ncookies.consent = 'yes'\ncredentials = { user = 'ann', password = '$env:KEY' }",
    );
    scene.write("journeys/home.journey", "# @requires !gifts\nopen /");
    scene.write("http/ping.http", PING);
    scene.run(&["run"]).exits(0);
    let sent = |site: &crate::scene::Site| -> Vec<String> {
        site.take_requests()
            .iter()
            .map(|it| ["x-key", "cookie", "authorization"].map(|name| it.header(name)).join("|"))
            .collect()
    };
    assert_eq!(sent(&scene.target), ["Key ticket|consent=yes|Basic YW5uOm9wZW4gc2VzYW1l"; 3]);
    assert_eq!(sent(&scene.third), ["||"]);
}

#[test]
fn wait_for_waits_until_the_site_is_deployed_and_no_longer_than_told() {
    let scene = Scene::new();
    scene.write("http/ping.http", format!("# @expect status 200\n{PING}"));
    on_target(&scene, "run", &["--wait-for", "1s"]).exits(3).says("was not up");
    let asked = AtomicU32::new(0);
    scene
        .target
        .answer("/", move |_| page("").status(if asked.fetch_add(1, Ordering::SeqCst) < 2 { 503 } else { 200 }));
    on_target(&scene, "run", &["--wait-for", "60s"]).exits(0);
}

fn with_login(form: &str) -> Scene {
    let mut scene = Scene::new();
    scene.env.push(("WORD", "open-sesame".into()));
    scene.target.serve("/login", page(form));
    configure(&scene, "login = 'journeys/login.journey'");
    scene.write(
        "journeys/login.journey",
        "open /login\nfill input $env:WORD\npress Enter\nexpect --timeout 2000 text h1 Ann",
    );
    for name in ["one", "two"] {
        scene.write(&format!("journeys/{name}.journey"), "open /account\nexpect text h1 Ann\nget text p");
    }
    scene
}

fn signs_in_once_and_keeps_nothing(mut scene: Scene) {
    scene.run(&["run", "-v"]).exits(0).never_says(TOKEN);
    assert_eq!(scene.target.take_writes(), ["POST /session"]);
    assert!(scene.report().outcomes.iter().all(|outcome| outcome.id != "login"));
    scene.env.push(("SNAPSHOT_ACCEPT", "1".into()));
    scene.run(&["test"]).exits(0);
    for file in scene.files() {
        let text = scene.read(&file);
        assert!(!text.contains(TOKEN) && !text.contains("open-sesame"), "{file}");
    }
}

#[test]
fn a_login_by_cookie_serves_journeys_and_http_files() {
    let scene = with_login("<form method=post action=/session><input name=word type=password></form>");
    scene.target.answer("/session", |request| match &*request.body {
        "word=open-sesame" => Reply::redirect("/account").header("set-cookie", &format!("id={TOKEN}; HttpOnly")),
        _ => page("<h1>Wrong</h1>"),
    });
    scene.target.answer("/account", |request| match request.header("cookie").strip_prefix("id=") {
        Some(token) => page(&format!("<h1>Ann</h1><p>{token}</p>")),
        None => page("Who?").status(403),
    });
    scene.write("http/account.http", "# @expect status 200\nGET {{host}}/account");
    let mut wrong = scene.command(&["run"]);
    let wrong = wrong.env("WORD", "open-barley").output().unwrap();
    assert_eq!(wrong.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&wrong.stderr).contains("cannot sign in to edge: journeys/login.journey:4"));
    scene.target.take_requests();
    signs_in_once_and_keeps_nothing(scene);
}

#[test]
fn a_login_by_local_storage_serves_every_journey() {
    let scene = with_login(
        r#"<input type=password onchange="fetch('/session', { method: 'POST' }).then((it) => it.json())
        .then((token) => { localStorage.token = token; location = '/account' })">"#,
    );
    scene.target.serve("/session", json(&format!("\"{TOKEN}\"")));
    scene.target.serve(
        "/account",
        page("<script>if (localStorage.token) document.write('<h1>Ann</h1><p>' + localStorage.token)</script>"),
    );
    signs_in_once_and_keeps_nothing(scene);
}
