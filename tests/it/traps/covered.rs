//! Text on a listed page that a visitor sees, and the accessibility tree lacks.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::scene::{Scene, as_a_file, page};

const WALLS: [&str; 4] = [
    "<main>CONTENT<dialog id=wall onclose=\"fetch('/consent')\">Cookies?</dialog></main><script>wall.showModal()</script>",
    "<main aria-hidden=true>CONTENT</main><div><div role=dialog>Cookies?</div></div>",
    "<div><main aria-hidden=true>CONTENT</main><p aria-live=polite></div><div role=dialog>Cookies?</div>",
    "<main inert>CONTENT</main><div id=host></div>\
     <script>host.attachShadow({mode: 'closed'}).innerHTML = '<div role=alertdialog>Cookies?</div>'</script>",
];

fn listed(baseline: &str, target: &str) -> Scene {
    let scene = Scene::new();
    scene.serve_each("/", as_a_file(page(baseline)), as_a_file(page(target)));
    scene.write("pages.txt", "/");
    scene
}

#[test]
fn a_price_behind_a_consent_wall_is_one_change() {
    for wall in WALLS {
        let [baseline, target] = ["<p>Tea 4</p>", "<p>Tea 5</p>"].map(|content| wall.replace("CONTENT", content));
        let scene = listed(&baseline, &target);
        let ran = scene.compare(&["--pages", "pages.txt"]).exits(1);
        ran.says(r#"changed text "Tea 4" -> "Tea 5""#).says("1 unexplained change").never_says("visual change");
        scene.compare(&["--pages", "pages.txt", "--image-diff", "fail", "--record"]);
        scene.compare(&["--pages", "pages.txt", "--image-diff", "fail"]).exits(0);
        assert!(scene.target.take_requests().iter().all(|request| request.path != "/consent"));
    }
}

#[test]
fn a_page_that_a_banner_now_hides_from_screen_readers() {
    let hidden = WALLS[1].replace("CONTENT", "<p>Tea</p>");
    let scene = listed(&hidden.replace("aria-hidden=true", ""), &hidden);
    scene.compare(&["--pages", "pages.txt"]).exits(1).says("behind the dialog");
}

#[test]
fn drawn_words_fail_where_pixels_do_not() {
    let showing = |text: &str| format!("<h1>Teas</h1><p aria-hidden=true>{text}</p>");
    let scene = listed(&showing("Tea 4"), &showing("Tea 4"));
    scene.compare(&["--pages", "pages.txt"]).exits(0);
    scene.target.serve("/", page(&showing("Tea 5")));
    scene.compare(&["--pages", "pages.txt", "--reuse-baseline"]).exits(1);
    scene.compare(&["--pages", "pages.txt", "--image-diff", "report"]).exits(1).says(r#"text "Tea 4" -> "Tea 5""#);
    scene.compare(&["--pages", "pages.txt", "--record"]);
    for flags in [&[][..], &["--reuse-baseline"], &["--image-diff", "off"], &["--image-diff", "fail"]] {
        scene.compare(&[&["--pages", "pages.txt"], flags].concat()).exits(0);
    }
    listed(&showing("←"), &showing("→"))
        .compare(&["--pages", "pages.txt", "--image-diff", "report"])
        .exits(0)
        .says("1 visual change");
}

#[test]
fn the_placeholder_of_a_labelled_field() {
    let field = |hint| format!("<label>Email <input placeholder={hint}></label>");
    listed(&field("you@example.org"), &field("form.email"))
        .compare(&["--pages", "pages.txt"])
        .exits(1)
        .says("form.email");
}

#[test]
fn drawn_words_that_vary_are_noise() {
    static VISITS: AtomicU32 = AtomicU32::new(10);
    let scene = listed("", "");
    for site in [&scene.baseline, &scene.target] {
        site.answer("/", |_| page(&format!("<h1>Teas</h1><p aria-hidden=true>Visit {}", VISITS.fetch_add(1, Relaxed))));
    }
    scene.compare(&["--pages", "pages.txt"]).exits(0).says("Noise");
}
