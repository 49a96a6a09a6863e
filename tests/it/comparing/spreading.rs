//! Recorded rules hold for the places and windows that they were recorded in.

use crate::scene::{Scene, page};

const RECORDED: &str = "rules/compare/pages.differences";
const PAGES: [&str; 3] = ["/a", "/b", "/c"];
const PHONE: [&str; 2] = ["--viewport", "375x800"];

fn compare(scene: &Scene, flags: &[&str]) -> crate::scene::Ran {
    scene.compare(&[&["--pages", "pages.txt"], flags].concat())
}

/// Each page has two Pay buttons on the baseline, and so many on the target.
fn serve_buttons(scene: &Scene, left: [usize; 3]) {
    let with = |path: &str, buttons| page(&format!("<h1>{path}</h1>{}", "<button>Pay</button>".repeat(buttons)));
    for (path, left) in PAGES.into_iter().zip(left) {
        scene.serve_each(path, with(path, 2), with(path, left));
    }
}

#[test]
fn a_change_that_spreads_fails_and_is_recorded_again_as_one_rule() {
    let scene = Scene::new();
    scene.write("pages.txt", PAGES.join("\n"));
    serve_buttons(&scene, [1, 1, 2]);
    compare(&scene, &["--image-diff", "off", "--record"]).exits(0);
    assert!(scene.read(RECORDED).ends_with("(on /a /b)\nremoved button \"Pay\" exactly (once)\n"));

    serve_buttons(&scene, [0, 1, 1]);
    compare(&scene, &["--image-diff", "off"]).exits(1).says("more often than");
    let report = scene.report();
    let failed = report.outcomes.iter().filter(|outcome| outcome.status.exit_code() == 1);
    assert_eq!(failed.map(|outcome| &outcome.id).collect::<Vec<_>>(), ["/a", "/c"]);
    scene.compare(&["--rejudge", "--record"]).exits(0).says("in place of 1");
    let rule = "## *: snapshot -c -u\nremoved button \"Pay\" exactly (once, 2 times on /a)";
    assert_eq!(scene.read(RECORDED), format!("# recorded against {}\n{rule}\n", scene.target.url));
}

#[test]
fn recording_some_pages_keeps_the_rule_that_the_others_need() {
    let scene = Scene::new();
    scene.write("pages.txt", "/a\n/b");
    serve_buttons(&scene, [1, 1, 2]);
    compare(&scene, &["--record"]).exits(0);
    serve_buttons(&scene, [0, 1, 2]);
    compare(&scene, &["--include", "/a", "--record", "--prune"]).exits(0);
    compare(&scene, &[]).exits(0);
}

#[test]
fn a_recorded_style_does_not_excuse_one_more_element() {
    let scene = Scene::new();
    scene.write("pages.txt", "/");
    let red =
        |selector: &str| page(&format!("<style>{selector}{{color:#a00}}</style><h1>Teas</h1><p>Green<h2>Pay</h2>"));
    scene.serve_each("/", red("b"), red("h1, p"));
    compare(&scene, &["--image-diff", "fail", "--record"]).exits(0);
    scene.target.serve("/", red("h1, p, h2"));
    compare(&scene, &["--image-diff", "fail"]).exits(1);
    scene.compare(&["--rejudge", "--record"]).exits(0);
    assert_eq!(scene.read(RECORDED).matches("[style:color]").count(), 1);
}

#[test]
fn pruning_in_one_window_keeps_the_rules_of_another() {
    let scene = Scene::new();
    scene.write("pages.txt", "/");
    let style = "<style>@media (width < 600px) { .wide { display: none } } @media (width >= 600px) { .narrow { display: none } }</style>";
    let links = "<a class=wide href=/a>Gifts</a><a class=narrow href=/b>Menu</a>";
    scene.serve_each("/", page("<h1>Teas</h1>"), page(&format!("{style}<h1>Teas</h1>{links}")));
    compare(&scene, &[&PHONE[..], &["--record", "--prune"]].concat()).exits(0);
    compare(&scene, &["--record", "--prune"]).exits(0);
    let recorded = scene.read(RECORDED);
    assert!(recorded.contains("Gifts") && recorded.contains("Menu"), "{recorded}");

    // The last rule names no window, as one written by hand.
    let with_own_rule = format!("{recorded}\n## /: snapshot -c -u\nadded link \"Gifts\"\n");
    scene.write(RECORDED, &with_own_rule);
    compare(&scene, &[&PHONE[..], &["--prune"]].concat()).exits(1).says("kept 1 rule");
    assert_eq!(scene.read(RECORDED), with_own_rule);

    scene.target.serve("/", page("<h1>Teas</h1>"));
    compare(&scene, &[&PHONE[..], &["--viewport", "1280x800", "--prune"]].concat()).exits(0);
    assert!(!scene.root.join(RECORDED).exists());
}
