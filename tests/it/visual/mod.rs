//! Screenshots name their causes, and a rule excuses its node's pixels and nothing else.

mod causes;
mod folding;
mod reordering;
mod settling;

use journeys::report::Standing;

use crate::scene::{Ran, Reply, Scene, as_a_file, page, png};

const WHOLE_PAGE: &str = "open ./\nsnapshot -c -u\nscreenshot page.png --full";
const BANNER: &str = "<div role=alert style='padding:10.3px;background:gold'>Free shipping</div>";

/// A page with most of what shifts badly: gradients, shadows, curves, pictures, columns, tables and a fixed button.
fn shop(top: &str, css: &str) -> Reply {
    let cards: String = (1..=6)
        .map(|n| format!("<li class=card><img alt='Tea {n}' src=/tea.png><h2>Tea {n}</h2><p>Picked in week {n}, <em>by hand</em>.</p><button>Buy</button>"))
        .collect();
    as_a_file(page(&format!(
        "<style>body{{background:linear-gradient(#fff,#eef)}} .columns{{display:flex;gap:13px}} aside{{width:200px;background:#eee;border-radius:9px}}\
         .cards{{display:grid;grid-template-columns:repeat(3,1fr);gap:17px;list-style:none}} main{{flex:1}}\
         .card{{background:#fff;border:1px solid #ccc;border-radius:12px;box-shadow:0 3px 14px #0004;padding:.7em}}\
         td{{border:1px solid}} .help{{position:fixed;right:9px;top:300px;background:#0008;color:#fff;padding:30px}}{css}</style>\
         <div class=columns><aside><ol><li>Green<li>Black</ol></aside><main>{top}<h1>Teas</h1><ul class=cards>{cards}</ul>\
         <svg width=60 height=60><circle cx=30 cy=30 r=25 fill=teal /></svg><canvas id=chart width=50 height=50></canvas>\
         <table><tr><td>Sencha<td>9.50</table><input aria-label=Search value=oolong><div class=spacer style='height:30px'></div></main></div>\
         <footer><a href=/terms>Terms</a> <span>since 1920</span></footer><div class=help>Help</div>\
         <script>chart.getContext('2d').fillRect(5, 5, 30, 30)</script>"
    )))
}

fn scene_with(baseline: Reply, target: Reply) -> Scene {
    let scene = Scene::new();
    scene.serve("/tea.png", as_a_file(Reply::new("image/png", png([90, 140, 60], 80))));
    scene.serve_each("/", baseline, target);
    scene.journey(WHOLE_PAGE);
    scene
}

fn strictly(scene: &Scene) -> Ran {
    scene.compare(&["--image-diff", "fail"])
}

fn unexplained(scene: &Scene) -> Vec<String> {
    scene.report().changes.into_iter().filter(|it| it.standing == Standing::Unexplained).map(|it| it.summary).collect()
}

#[test]
fn a_rule_excuses_its_node_and_the_shift_in_either_direction() {
    let scene = scene_with(shop("", ""), shop(BANNER, ""));
    scene.rules("added alert");
    strictly(&scene).exits(0);
    scene.serve_each("/", shop(BANNER, ""), shop("", ""));
    scene.rules("removed alert");
    strictly(&scene).exits(0);
}

#[test]
fn no_other_change_hides_behind_an_excused_shift() {
    let scene = scene_with(shop("", ""), shop("", ""));
    scene.rules("added alert");
    for (css, cause) in [
        ("footer a{color:#a00}", r#"footer > link "Terms": color #0000ee -> #aa0000"#),
        (".spacer{height:34px!important}", "main > div.spacer: height 30px -> 34px"),
        ("h1{margin-left:3px}", r#"main > heading "Teas": margin-left 0px -> 3px"#),
        ("footer span::after{content:'';display:block;height:2px;background:red}", "added a box of 1280x2"),
        ("footer span::after{content:'!'}", r#"-> "Terms since 1920!""#),
    ] {
        scene.target.serve("/", shop(BANNER, css));
        strictly(&scene).exits(1);
        let found = unexplained(&scene);
        assert!(found.len() == 1 && found[0].contains(cause), "{css}: {found:?}");
    }
    scene.target.serve(
        "/",
        shop(&format!("{BANNER}<script>onload = () => chart.getContext('2d').clearRect(9, 9, 2, 2)</script>"), ""),
    );
    strictly(&scene).exits(1).says("another picture, 4 pixels");
}

#[test]
fn an_inherited_change_is_told_once_and_excuses_no_picture() {
    let scene = scene_with(shop("", ""), shop("", "main{color:#333;overflow:hidden}"));
    scene.compare(&["--image-diff", "fail", "--record"]).exits(0);
    assert_eq!(scene.read("rules/compare/home.differences").matches("[style:color]").count(), 1);
    strictly(&scene).exits(0);
    scene.target.serve("/tea.png", Reply::new("image/png", png([90, 141, 60], 80)));
    strictly(&scene).exits(1).says(r#"image "Tea 1": another picture"#);
}

#[test]
fn a_style_that_many_elements_share_is_one_change_and_one_rule() {
    let scene = scene_with(shop("", ""), shop("", "h2{color:#060}"));
    strictly(&scene).exits(1).says(r##"changed heading [style:color] "#000000" -> "#006600""##);
    assert_eq!(unexplained(&scene), [r#"main > heading "Tea 1" and 5 others: color #000000 -> #006600"#]);
}

#[test]
fn recorded_pixels_excuse_that_picture_alone_and_go_stale() {
    let picture = |blue| Reply::new("image/png", png([0, 0, blue], 80));
    let html = page("<h1>Teas</h1><img alt=Pot src=/pot.png>");
    let scene = scene_with(html.clone(), html);
    scene.serve_each("/pot.png", picture(10), picture(20));
    scene.compare(&["--image-diff", "fail", "--record"]).exits(0);
    strictly(&scene).exits(0);
    scene.target.serve("/pot.png", picture(21));
    strictly(&scene).exits(1);
    scene.target.serve("/pot.png", picture(10));
    strictly(&scene).exits(1).says("Stale");
    scene.compare(&["--image-diff", "off"]).exits(0);
}

#[test]
fn a_reworded_paragraph_and_a_new_list_item_need_only_their_own_rules() {
    let text = |word: &str, item: &str| {
        let paragraph = format!(
            "<p style=width:300px>Our {word} teas <b>come from</b> small farms <a href=/farms>in the hills</a> and keep for a year.</p>"
        );
        page(&format!("{paragraph}<ol>{item}<li>Boil<li>Steep</ol><footer>Since 1920</footer>"))
    };
    let scene = scene_with(text("green", ""), text("wonderfully fragrant green", "<li>Weigh"));
    scene.rules("changed StaticText \"Our green*\" -> \"Our wonderfully*\"\nadded listitem");
    strictly(&scene).exits(0);
}

#[test]
fn a_rule_reaches_pixels_without_a_snapshot_and_through_a_new_wrapper() {
    let scene = scene_with(
        page("<h1>Teas</h1><p>Since 1920</p>"),
        page(&format!("{BANNER}<div><div><h1>Teas</h1><p>Since 1920</p></div></div>")),
    );
    scene.journey("open ./\nscreenshot page.png");
    strictly(&scene).exits(1).says("added alert \"Free shipping\"");
    scene.rules("added alert");
    strictly(&scene).exits(0);
}

#[test]
fn rules_reach_pixels_on_a_dense_screen_and_inside_a_scroller() {
    let panel =
        |top: &str| page(&format!("<main style='height:200px;overflow:auto'>{top}{}</main>", "<p>Leaf</p>".repeat(20)));
    let scene = scene_with(panel(""), panel(BANNER));
    scene.rules("added alert");
    scene.compare(&["--image-diff", "fail", "--viewport", "400x600@2"]).exits(0);
    scene.serve_each("/", shop("", ""), shop(BANNER, "footer a{color:red}"));
    scene.compare(&["--image-diff", "fail", "--viewport", "900x600@2"]).exits(1);
    assert_eq!(unexplained(&scene).len(), 1, "{:?}", unexplained(&scene));
}

#[test]
fn ignore_masks_one_node() {
    let advert = |fill: &str, ink: &str| {
        page(&format!(
            "<aside style='height:{}px;background:{fill}'></aside><h1 style='color:{ink}'>Teas</h1>",
            fill.len() * 20
        ))
    };
    let scene = scene_with(advert("red", "black"), advert("blue", "black"));
    scene.rules("## snapshot*\nignore complementary");
    strictly(&scene).exits(0);
    scene.compare(&["--image-diff", "off"]).exits(0);
    scene.target.serve("/", advert("blue", "navy"));
    strictly(&scene).exits(1);
}

#[test]
fn pixels_are_reported_by_default_and_a_threshold_is_the_users_choice() {
    let scene = scene_with(page("<h1 style=background:#ccc>Teas</h1>"), page("<h1 style=background:#cfcfcf>Teas</h1>"));
    scene.compare(&[]).exits(0).says("background-color #cccccc -> #cfcfcf").says("compare/home/page.diff.png");
    scene.compare(&["--image-diff", "fail", "--image-threshold", "2"]).exits(1);
    scene.compare(&["--image-diff", "fail", "--image-threshold", "3"]).exits(0);
    assert!(scene.files().iter().all(|file| !file.ends_with(".png")));
}

#[test]
fn two_png_files_compare_from_the_command_line() {
    let scene = Scene::new();
    scene.write("a.png", png([1, 2, 3], 20));
    scene.write("b.png", png([1, 2, 4], 20));
    scene.write("cut.png", &png([1, 2, 3], 20)[..50]);
    scene.run(&["image-diff", "a.png", "a.png"]).exits(0);
    scene.run(&["image-diff", "a.png", "b.png", "--out", "diff.png"]).exits(1);
    assert!(scene.root.join("diff.png").is_file());
    scene.run(&["image-diff", "a.png", "cut.png"]).exits(3).says("cut.png");
}

#[test]
fn source_that_was_only_wrapped_anew_is_no_cause() {
    let scene = Scene::new();
    let paragraph = |word, space| page(&format!("<p style='width:200px'><b>{word}</b> keeps{space}well in a tin</p>"));
    scene.serve_each("/", paragraph("Tea", " "), paragraph("Loose green leaf tea", "\n   "));
    scene.journey("open /\nscreenshot page.png");
    scene.compare(&["--image-diff", "fail"]).exits(1).says("Loose green");
    let rules: Vec<_> = scene.report().changes.into_iter().filter_map(|change| change.suggestion).collect();
    assert!(rules.len() == 1 && !rules[0].rule.contains("well in a tin"), "{rules:?}");
}
