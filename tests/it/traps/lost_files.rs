//! Files that stop loading, and change nothing in the tree.

use super::judge;
use crate::scene::{Reply, Scene, page, png, script};

#[test]
fn a_script_that_no_longer_loads() {
    let scene = Scene::new();
    let sources = ["/basket.js", "/search.js", "/lost-on-both.js", "/_vercel/insights/script.js"];
    scene.serve("/", page(&sources.map(|it| format!("<script type=module src={it}></script>")).concat()));
    scene.baseline.serve("/basket.js", script(""));
    scene.baseline.serve("/_vercel/insights/script.js", script(""));
    scene.serve_each("/search.js", script(""), page("The page for every address"));
    let ran = judge(&scene).exits(1).says("Script {origin}/basket.js did not load: 404");
    ran.says("search.js did not load: it is an HTML page")
        .never_says("insights")
        .says("/lost-on-both.js, which both sites lack");
}

#[test]
fn a_script_that_chrome_refuses() {
    let scene = Scene::new();
    let digest_of_nothing = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";
    let html = page(&format!(
        "<script src=/tampered.js integrity='{digest_of_nothing}'></script><script type=module src=/mistyped.js></script>
         <script src=/garbled.js></script><script type=module src=/sound.js></script><iframe src=/frame></iframe>"
    ));
    scene.serve("/", html);
    let frame = page("<script src=/barred.js></script>");
    scene.serve_each("/frame", frame.clone(), frame.header("content-security-policy", "script-src 'none'"));
    scene.serve_each("/tampered.js", script(""), script("// minified again"));
    scene.serve_each("/mistyped.js", script(""), Reply::new("application/octet-stream", ""));
    scene.serve_each("/garbled.js", script(""), script("// not packed at all").header("content-encoding", "gzip"));
    scene.serve("/barred.js", script(""));
    scene.serve("/sound.js", script(""));
    scene.journey("open /\nconsole\n");
    let ran = scene.compare(&[]).exits(1).never_says("sound.js").never_says("journeys: lost");
    ["tampered", "mistyped", "garbled", "barred"]
        .iter()
        .fold(ran, |ran, name| ran.says(&format!("Script {{origin}}/{name}.js did not load")));
}

#[test]
fn a_style_sheet_that_no_longer_loads_fails_without_pixels() {
    let scene = Scene::new();
    let css = |text: &str| Reply::new("text/css", text);
    let sheets = ["/gone.css", "/mistyped.css", "/importing.css"];
    scene.serve("/", page(&sheets.map(|it| format!("<link rel=stylesheet href={it}>")).concat()));
    scene.baseline.serve("/gone.css", css(""));
    scene.baseline.serve("/imported.css", css(""));
    scene.serve("/importing.css", css("@import 'imported.css';"));
    scene.serve_each("/mistyped.css", css("p {}"), Reply::new("text/plain", "p {}"));
    scene.journey("open /\nnetwork requests --clear\nget title\n");
    let ran = scene.compare(&[]).exits(1).says("Stylesheet {origin}/gone.css did not load: 404");
    ran.says("imported.css did not load: 404").says("mistyped.css did not load: its type is text/plain");

    scene.journey("open /\nerrors --clear\nget title\n");
    scene.compare(&[]).exits(0);
}

#[test]
fn an_inline_script_that_the_security_policy_now_bars() {
    let scene = Scene::new();
    let html = page("<button id=buy>Buy</button><script>buy.onclick = () => {}</script>");
    scene.serve_each("/", html.clone(), html.clone().header("content-security-policy", "script-src 'self'"));
    judge(&scene).exits(1).says("An inline script did not run");
    scene.target.serve("/", html.header("content-security-policy-report-only", "script-src 'self'"));
    judge(&scene).exits(0);
}

#[test]
fn an_image_or_a_font_that_no_longer_loads_fails_without_pixels() {
    let scene = Scene::new();
    let font = "<style>@font-face{font-family:Own;src:url(/own.woff2)}</style><p style='font-family:Own'>Tea";
    scene.serve("/", page(&format!("<img alt=Pot src=/pot.png><img alt=Cup src=/lost-on-both.png>{font}")));
    scene.baseline.serve("/pot.png", Reply::new("image/png", png([9, 9, 9], 8)));
    scene.baseline.serve("/own.woff2", Reply::new("font/woff2", "wOF2"));
    let ran = scene.compare(&["--image-diff", "off"]).exits(1).says("Image {origin}/pot.png did not load: 404");
    ran.says("Font {origin}/own.woff2 did not load: 404").never_says("lost-on-both");
}

#[test]
fn an_error_at_the_end_of_a_click_that_nothing_reads() {
    let scene = Scene::new();
    scene.serve("/", page("<a id=help href=/help target=_blank>Help</a><a id=export href=/export>Export</a>"));
    let table = Reply::new("text/csv", "a,b").header("content-disposition", "attachment");
    scene.serve_each("/export", table, page("Oops").status(500));
    scene.journey("open /\nget title\nclick #help\nclick #export\n");
    let ran = scene.compare(&[]).exits(1).says("Document {origin}/export did not load: 500");
    ran.says("removed download");

    scene.journey("open /export-again\nget title\n");
    scene.serve_each("/export-again", page(""), page("").status(500));
    scene.compare(&[]).exits(1).says("200 -> 500").never_says("did not load");
}

#[test]
fn an_image_that_does_not_decode() {
    let scene = Scene::new();
    scene.serve("/", page("<img alt=Pot src=/pot.png>"));
    scene.serve_each("/pot.png", Reply::new("image/png", png([9, 9, 9], 8)), Reply::new("image/png", "a pointer"));
    scene
        .compare(&["--image-diff", "off"])
        .exits(1)
        .says("Image {origin}/pot.png did not load: Chrome could not decode");
}

#[test]
fn data_that_fails_on_one_site_although_the_page_catches_it() {
    let scene = Scene::new();
    let code =
        "for (const action of ['lost', 'basket']) fetch(`/ajax?action=${action}&_=${Date.now()}`).catch(() => {});
                const index = new XMLHttpRequest(); index.open('GET', '/index.json'); index.send()";
    scene.serve("/", page(&format!("Teas<script>{code}</script>")));
    let data = Reply::new("application/json", "[]");
    scene.serve_each("/index.json", data.clone(), page("The page for every address"));
    scene
        .baseline
        .answer("/ajax", move |asked| data.clone().status(if asked.path.contains("lost") { 500 } else { 200 }));
    scene.target.serve("/ajax", page("Oops").status(500));
    let ran = scene.compare(&[]).exits(1).says("Data {origin}/ajax?action=basket did not load: 500");
    ran.says("Data {origin}/index.json did not load: it is an HTML page").never_says("action=lost did not load");
}
