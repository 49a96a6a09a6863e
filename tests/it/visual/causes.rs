//! A cause is named only where it shows, and content that became unreadable never passes as moved.

use super::{BANNER, scene_with, strictly, unexplained};
use crate::scene::{Reply, Scene, as_a_file, page};

fn restyled(html: &str, baseline: &str, target: &str) -> Scene {
    let [baseline, target] = [baseline, target].map(|css| as_a_file(page(&format!("<style>{css}</style>{html}"))));
    scene_with(baseline, target)
}

#[track_caller]
fn fails_with_only(scene: &Scene, causes: &[&str]) {
    strictly(scene).exits(1);
    let found = unexplained(scene);
    let is_found = |cause: &&str| found.iter().any(|summary| summary.contains(cause));
    assert!(found.len() == causes.len() && causes.iter().all(is_found), "{found:#?}");
}

fn changed_pixels(scene: &Scene) -> u64 {
    scene.report().outcomes[0].images[0].changed_pixels
}

#[test]
fn a_clip_and_a_stacking_order_that_show_nothing_are_no_causes() {
    let html = "<nav style='position:relative;padding:9px'><a href=/teas>Teas</a></nav><p>Since 1920</p>";
    let scene = restyled(html, "nav{z-index:1}", "nav{overflow-y:auto} a{color:red;display:block;height:40px}");
    strictly(&scene).exits(1).says("#0000ee -> #ff0000").never_says("z-index");
    let scene = restyled(html, "nav{z-index:1}", "nav{overflow-y:auto} a{color:red}");
    fails_with_only(&scene, &["color #0000ee -> #ff0000"]);
}

#[test]
fn a_clip_and_a_stacking_order_that_show_are_causes() {
    let cards = "<p id=a style='position:absolute;background:tan;padding:20px'>Sencha</p>\
                 <p style='position:absolute;left:30px;background:teal;padding:20px'>Assam</p>";
    fails_with_only(&restyled(cards, "#a{z-index:1}", ""), &["z-index 1 -> auto"]);
    let teaser = "<div style='height:30px;width:200px'><img alt=Tea src=/tea.png></div>";
    fails_with_only(&restyled(teaser, "", "div{overflow-y:clip}"), &["overflow-y visible -> clip"]);
    let avatar = "<div style='height:80px;width:80px;overflow:hidden'><img alt=Tea src=/tea.png></div>";
    fails_with_only(&restyled(avatar, "", "div{border-radius:20px}"), &["border-radius 0px -> 20px"]);
}

#[test]
fn a_clip_that_moves_things_or_ends_scrolling_is_a_cause_beside_an_excused_one() {
    let html = "<h1>Teas</h1><div><p style='margin:50px 0'>Sencha</p><p style='height:300px'>Assam</p></div>";
    for (baseline, target, cause) in [
        ("", "div{overflow:hidden}", "overflow visible -> hidden"),
        ("div{height:99px;overflow:auto}", "div{height:99px;overflow:hidden}", "overflow-y] \"auto\" -> \"hidden\""),
        (
            "p{width:2000px} div{height:99px;overflow:auto}",
            "p{width:2000px} div{height:99px;overflow:hidden auto}",
            "overflow-x auto -> hidden",
        ),
    ] {
        let scene = restyled(html, baseline, &format!("{target} h1{{color:red}}"));
        scene.rules("changed heading [style:color]");
        strictly(&scene).exits(1).says(cause);
    }
}

#[test]
fn a_style_that_cannot_show_where_pixels_differ_is_no_cause() {
    let html =
        "<h1>Teas</h1><div style='height:40px'></div><aside style='position:fixed;visibility:hidden'><p>Menu</aside>";
    let scene = restyled(
        html,
        "div{background:tan}",
        "div{background:teal;font-style:italic} h1{margin-left:9px} p{padding:9px}",
    );
    fails_with_only(&scene, &["background-color", "margin-left"]);
}

#[test]
fn the_same_image_in_a_layer_of_its_own_is_no_change() {
    let photo = |seed: u32| {
        let shade = |x: u32, y: u32| image::Rgb([(x * 3 + seed) as u8, (y * 2) as u8, (x + y) as u8]);
        let mut file = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_fn(80, 80, shade).write_to(&mut file, image::ImageFormat::Png).unwrap();
        Reply::new("image/png", file.into_inner())
    };
    let html = "<aside style='background:#343a40;padding:20px'><div><img alt=Logo src=/logo.png \
                style='width:33px;opacity:.8;border-radius:50%;box-shadow:0 9px 20px #0003'></div></aside>";
    let scene = restyled(html, "", "div{will-change:transform}");
    scene.serve("/logo.png", photo(0));
    strictly(&scene).exits(0);
    scene.target.serve("/logo.png", photo(1));
    strictly(&scene).exits(1).says("another picture");
}

#[test]
fn words_that_a_style_prints_over_each_other_are_changed_pixels() {
    let html = "<main><div>Sencha</div><div>Assam</div><div>Oolong</div></main>";
    let scene = restyled(html, "main{display:flex}", "main div{position:absolute;top:0}");
    strictly(&scene).exits(1).says("position static -> absolute");
    assert!(changed_pixels(&scene) > 100);
    scene.compare(&["--image-diff", "fail", "--record"]).exits(0);
    strictly(&scene).exits(0);
}

#[test]
fn a_rule_does_not_excuse_a_shift_that_makes_content_unreadable() {
    for (html, cause) in [
        ("TOP<div>Sencha</div><b style='position:absolute;top:45px'>Sale</b>", r#"now lies over "Sencha""#),
        ("<main style='height:40px;overflow:hidden'>TOP<div>Sencha</div></main>", r#"now cuts off "Sencha""#),
    ] {
        let scene = scene_with(page(&html.replace("TOP", "")), page(&html.replace("TOP", BANNER)));
        scene.rules("added alert");
        fails_with_only(&scene, &[cause]);
        scene.compare(&["--image-diff", "fail", "--record"]).exits(0);
        strictly(&scene).exits(0);
    }
}

#[test]
fn a_shift_under_an_overlay_is_only_a_shift() {
    let html = "TOP<div>Sencha</div><div style='margin-top:30px'>Assam</div>\
                <aside style='position:absolute;top:40px;width:200px;height:90px;background:tan'></aside>";
    let scene = scene_with(page(&html.replace("TOP", "")), page(&html.replace("TOP", BANNER)));
    scene.rules("added alert");
    strictly(&scene).exits(0);
}
