//! `journeys capture`, and comparing with what it wrote.

mod files;

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::scene::{Ran, Reply, Scene, json, page, png, script};

const FILE: &str = "before.warc.gz";

fn capture(scene: &Scene, flags: &[&str]) -> Ran {
    let ran = scene.run(&[&["capture", &scene.target.url, "--out", FILE], flags].concat());
    scene.target.take_requests();
    ran
}

fn compare(scene: &Scene, flags: &[&str]) -> Ran {
    scene.run(&[&["compare", FILE, &scene.target.url], flags].concat())
}

fn file(media_type: &str, body: impl Into<Vec<u8>>) -> Reply {
    Reply::new(media_type, body).header("last-modified", "Tue, 01 Jan 2019 00:00:00 GMT")
}

#[test]
fn a_site_that_was_upgraded_in_place_is_compared_with_its_capture() {
    let scene = Scene::new();
    let visits = AtomicUsize::new(100);
    scene.target.answer("/", move |_| {
        let code = "fetch('/price?_=' + performance.now()).then((it) => it.json()).then((it) => o.append(it))";
        let visit = visits.fetch_add(7, Ordering::SeqCst);
        page(&format!("<p id=o>Sencha costs </p><a href=/old>Terms</a><p>Visit {visit}</p><script>{code}</script>"))
            .header("set-cookie", "theme=dark; Path=/")
    });
    scene.target.serve("/price", json("4"));
    scene.target.serve("/old", Reply::redirect("/terms"));
    let terms =
        |more: &str| Reply::new("text/html", [b"<meta charset=windows-1252><h1>Th\xe9</h1>", more.as_bytes()].concat());
    scene.target.serve("/terms", terms(""));
    capture(&scene, &["--no-explore"]).exits(0).says("Wrote before.warc.gz").never_says("signed-in");
    compare(&scene, &["--no-explore"]).exits(0).says("Noise");

    scene.target.serve("/price", json("40"));
    scene.target.serve("/terms", terms("<a href=/gifts>Gifts</a>"));
    scene.target.serve("/gifts", page("Gifts"));
    compare(&scene, &["--no-explore"]).exits(1).says(r#""4" -> "40""#).says("new page").says("no link led to it");
}

#[test]
fn a_capture_has_other_windows_opened_menus_and_other_hosts_and_needs_no_server() {
    let scene = Scene::new();
    let home = |colour: &str| {
        page(&format!(
            "<link rel=stylesheet href=/site.css><link rel=preconnect href={0}><img alt='' src={0}/logo.png><h1 style='color:{colour}'>Teas</h1>
             <button aria-expanded=false aria-controls=m onclick=\"this.ariaExpanded = !(m.hidden = !m.hidden);
                fetch('/menu').then((it) => it.json()).then((it) => m.textContent = it)\">Menu</button><p id=m hidden></p>
             <script>if (matchMedia('(max-width: 500px)').matches) import('/phone.js')</script>",
            scene.third.url
        ))
    };
    scene.target.serve("/", home("green"));
    scene.target.serve("/site.css", file("text/css", "@media print { h1 { background: url(paper.png) } }"));
    scene.target.serve("/paper.png", file("image/png", png([9; 3], 4)));
    scene.target.serve("/phone.js", script("document.body.append('Swipe')"));
    scene.target.serve("/menu", json(r#""Sencha""#));
    scene.third.serve("/logo.png", file("image/png", png([200, 0, 0], 30)));
    capture(&scene, &[]).exits(0);
    std::fs::rename(scene.root.join(FILE), scene.root.join("old.warc.gz")).unwrap();
    scene.target.serve("/", home("navy"));
    scene.target.serve("/menu", json(r#""Assam""#));
    scene.target.serve("/phone.js", script("document.body.append('Tap')"));
    scene.target.serve("/site.css", file("text/css", "@media print { h1 { background: url(paper.png); margin: 0 } }"));
    capture(&scene, &[]).exits(0);

    scene.third.take_requests();
    scene.write("journeys.toml", "[sites.prod]\npath = 'old.warc.gz'\n[sites.edge]\npath = 'before.warc.gz'");
    scene.run(&["compare"]).exits(1).says("#000080").says("Assam").says("Tap").says("in print").never_says("no answer");
    assert!(scene.target.take_requests().is_empty() && scene.third.take_requests().is_empty());
}

#[test]
fn journeys_and_requests_are_replayed_and_nothing_is_made_up() {
    let scene = Scene::new();
    scene.target.serve("/", page("<h1>Teas</h1><button onclick=\"fetch('/stock').catch(() => {})\">Stock</button>"));
    scene.target.serve("/stock", json("3"));
    scene.target.answer("/api", |request| json(&format!(r#"{{"asked": "{}"}}"#, request.header("accept"))));
    scene
        .write("journeys/compare/api.http", "GET /api?id={{$uuid}}\nAccept: text/csv\n###\nGET /api\nAccept: text/xml");
    capture(&scene, &["--no-explore"]).exits(0);
    scene.journey("open ./\nget text h1");
    compare(&scene, &[]).exits(0);
    assert_eq!(scene.target.take_requests().len(), 3);

    scene.journey("open ./\nclick button\nget text h1");
    compare(&scene, &[]).exits(3).says("before.warc.gz has no answer to GET").says("--without '**/stock'");
    compare(&scene, &["--without", "**/stock"]).exits(0).says("/stock, which the capture lacks");
    scene.write("journeys/compare/api.http", "GET /api\nAccept: text/html");
    compare(&scene, &["--only", "api"]).exits(3).says("has no answer to GET");
}

#[test]
fn a_signed_in_capture_has_the_pages_and_none_of_the_secrets() {
    let mut scene = Scene::new();
    scene.env.push(("PASSWORD", "matcha-latte".into()));
    scene.target.serve("/login", json("{}").header("set-cookie", "sid=9f8e7d6c5b4a3f2e; HttpOnly"));
    scene.target.answer("/", |request| match request.header("cookie") {
        "" => page("Who?").status(401),
        cookie => page(&format!("<h1>Orders</h1><!-- {cookie} {} -->", request.header("x-bypass"))),
    });
    scene.write("login.http", "POST /login\n\n{{$processEnv PASSWORD}}");
    let settings = "login = 'login.http'\nheaders = { x-bypass = '$env:PASSWORD' }";
    scene.write("journeys.toml", format!("[sites.prod]\nurl = '{}'\n{settings}", scene.target.url));
    scene.run(&["capture", "--out", FILE]).exits(0).says("signed-in visitor");
    let text = files::unpacked(&scene);
    assert!(text.contains("<h1>Orders</h1>") && !text.contains("9f8e7d") && !text.contains("matcha"), "{text}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&scene.root.join(FILE).metadata().unwrap()) & 0o777, 0o600);
    scene.run(&["compare", FILE, "prod"]).exits(0);
}
