use super::*;

#[test]
fn each_window_that_the_style_sheets_point_to_is_read_and_named() {
    let scene = scene_of(
        "<style>h1 { color: {{green|teal}} } @media (min-width: {{700|800}}px) { #offer { font-weight: bold } }\
         @media (prefers-color-scheme: dark) { body { background: #111; color: #eee } #hours { color: {{#eee|#111}} } }\
         @media print { #invoice { display: {{block|none}} } } @media (max-width: 900px) { .unused { top: {{0|1px}} } }</style>\
         <h1>Teas</h1><p id=offer>Half price<p id=hours>Open till six<p id=invoice>Invoice 12<p>Since {{1920|1921}}",
    );
    finds_only(
        &scene,
        &[
            "color #008000 -> #008080",
            "Since 1921",
            "at a width of 700px, paragraph: font-weight 700 -> 400",
            r#"in dark mode, text "Open till six" can no longer be read, at #111111 on #111111"#,
            "in dark mode, paragraph: color #eeeeee -> #111111",
            r#"in print, removed paragraph "Invoice 12""#,
        ],
    );
    assert_eq!(scene.report().outcomes[0].compared.states, 4);
    scene.compare(&["--rejudge", "--record"]).exits(0);
}

#[test]
fn a_phone_has_touch_and_a_mobile_viewport_and_the_rules_of_the_page_hold_there() {
    let scene = scene_of(
        "<div style='{{max-width|width}}: 600px'>Teas</div><nav></nav><p id=hint></p><script>if (matchMedia('(pointer: coarse)').matches) {\
         hint.textContent = '{{Tap|Click}} a tea'; document.querySelector('nav').textContent = '{{Pots|Cups}}' }</script>",
    );
    scene.write("journeys/compare/pages.differences", "## *: snapshot -c -u\nignore navigation");
    let ran = scene.compare(&[]).exits(1).says("3 unexplained changes").says("width auto -> 600px");
    ran.says(r#"on a phone, changed text "Tap a tea""#).says("scroll sideways, to a width of 600px");
}

#[test]
fn narrow_rules_are_read_where_a_phone_zooms_out_from_a_wider_layout() {
    let html = "<meta name=viewport content='width=900'><style>@media (max-width: 500px) { p { color: {{green|teal}} } }</style>\
                <p>Teas <script>document.write(matchMedia('(max-width: 500px)').matches ? '{{1|2}}' : '')</script>";
    finds_only(&scene_of(html), &["at a width of 320px, changed", "at a width of 320px, paragraph: color"]);
}

#[test]
fn all_of_a_short_page_is_drawn_where_a_phone_zooms_out_from_it() {
    let scene = scene_of(
        "<meta name=viewport content='width=980'><style>@media (pointer: coarse) { p { color: {{green|teal}} } }</style>\
         <h1>Teas</h1><p style='margin: 1200px 0 0 800px'>Sencha",
    );
    finds_only(&scene, &["on a phone, paragraph: color #008000 -> #008080"]);
}

#[test]
fn the_dark_is_read_where_a_script_turns_it_on() {
    let scene = scene_of(
        "<style>.dark p { background: #111; color: {{#eee|#ccc}} }</style><p>Teas<script>\
         document.body.classList.toggle('dark', matchMedia('(prefers-color-scheme: dark)').matches)</script>",
    );
    finds_only(&scene, &["in dark mode, paragraph: color #eeeeee -> #cccccc"]);
}

#[test]
fn nothing_is_explored_where_markup_styles_and_scripts_are_the_same() {
    let scene = scene_of("<details><summary>Delivery</summary>Free</details><script>matchMedia('print')</script>");
    scene.compare(&[]).exits(0).never_says("other state");
    assert_eq!(scene.target.take_requests().iter().filter(|request| request.path == "/").count(), 1);
}

#[test]
fn a_phone_stands_only_for_the_width_that_it_really_lays_out() {
    for (viewport, rule, wanted) in [
        ("width=device-width, initial-scale=0.5", "max-width: 500px", "at a width of 320px, paragraph: color"),
        ("width=320, initial-scale=1", "max-width: 340px", "at a width of 320px, paragraph: color"),
        ("width=320, initial-scale=1", "360px < width < 380px", "on a phone, paragraph: color"),
    ] {
        let style = format!("<style>@media ({rule}) {{ p {{ color: {} }} }}</style>", "{{green|teal}}");
        finds_only(&scene_of(&format!("<meta name=viewport content='{viewport}'>{style}<p>Teas")), &[wanted]);
    }
}

#[test]
fn a_tab_that_had_another_window_or_the_mouse_is_as_a_new_one() {
    let tell = "onload = () => requestAnimationFrame(() => fetch('/seen?' + [innerWidth, screen.width, visualViewport.scale, \
                navigator.maxTouchPoints, 'ontouchstart' in window, matchMedia('(hover: hover) and (pointer: fine)').matches, \
                document.querySelectorAll(':hover').length, navigator.userActivation.hasBeenActive]))";
    let scene = Scene::exploring();
    for path in ["/a", "/b", "/c", "/d"] {
        let menu = format!("<details><summary>Menu {path}</summary>Free</details><div style='width: 700px'>Wide</div>");
        let version = |number| for_phones(&format!("{menu}<script>{tell}; const version = {number}</script>"));
        scene.serve_each(path, version(1), version(2));
    }
    scene.serve("/seen", page(""));
    scene.write("pages.txt", "a\nb\nc\nd");
    scene.compare(&["--pages", "pages.txt", "--parallel", "1"]).exits(0);
    let seen = scene.target.take_requests().into_iter().filter(|request| request.path.starts_with("/seen"));
    let seen = std::collections::BTreeSet::from_iter(seen.map(|request| request.path));
    assert_eq!(seen.len(), 2, "one for a desktop and one for a phone: {seen:?}");
}

#[test]
fn a_tab_that_was_a_phone_still_draws_what_is_far_below_the_window() {
    let scene = scene_of(
        "<style>@media (hover: hover) { #end { color: {{green|teal}} } }</style>\
         <details><summary>Teas</summary><p>Assam<p id=end style='margin-top: 9000px'>Sencha</details>",
    );
    finds_only(&scene, &[r#"after a click on summary "Teas", paragraph: color #008000 -> #008080"#]);
}

#[test]
fn all_of_a_wide_page_is_drawn_on_a_device_and_where_chrome_paints_only_the_window() {
    let scene = scene_of(
        "<meta name=viewport content='initial-scale=1'><h1>Teas</h1><p style='margin: 900px 0 0 600px; color: {{green|teal}}'>Sencha",
    );
    for phone in ["phone", "\"iPhone SE\""] {
        for timing in ["", "timings"] {
            scene.journey(&format!("set device {phone}\nopen ./\n{timing}\nscreenshot page.png --full"));
            scene.compare(&["--image-diff", "fail"]).exits(1).says("color #008000 -> #008080");
        }
    }
}

#[test]
fn new_content_is_told_for_a_phone_only_if_more_of_it_shows_there() {
    let scene_with = |on_a_desktop: &str| {
        scene_of(&format!(
            "<style>b::after {{ content: ' today' }} @media (pointer: fine) {{ b::after {{ {on_a_desktop} }} }}</style>{}",
            "<p>Assam <b>tea</b></p>{{|<p>Keemun <b>sold out</b></p>}}"
        ))
    };
    finds_only(&scene_with("color: green"), &["Keemun"]);
    for hiding in ["display: none", "visibility: hidden", "content: ' now'"] {
        scene_with(hiding).compare(&[]).exits(1).says("on a phone, added").says("today");
    }
}

#[test]
fn a_wide_page_that_is_written_from_the_right_is_drawn_and_explained_in_every_part() {
    let scene = scene_of(
        "<html dir=rtl><h1 style='color: {{green|teal}}'>Teas</h1><p style='width: 3000px'>Sencha</p>\
         <details><summary>Brewing</summary><p style='color: {{red|blue}}'>Two minutes</details>\
         <div style='height: 60px; overflow: auto'><h2 style='margin-top: 200px; color: {{navy|olive}}'>Pots</h2></div>",
    );
    let heading = "color #008000 -> #008080";
    finds_only(&scene, &[heading, "color #000080 -> #808000", "color #ff0000 -> #0000ff"]);
    for part in ["", "h1"] {
        scene.journey(&format!("open ./\nscreenshot {part} page.png"));
        scene.compare(&["--image-diff", "fail"]).exits(1).says(heading);
    }
}

#[test]
fn a_change_is_named_on_a_short_page_that_a_device_zooms_out_from() {
    let scene = scene_of("<h1>Teas</h1><p style='margin: 300px 0 0 600px; color: {{green|teal}}'>Sencha");
    for area in ["", "--full"] {
        scene.journey(&format!("set device \"iPhone SE\"\nopen ./\nscreenshot page.png {area}"));
        scene.compare(&["--image-diff", "fail"]).exits(1).says("color #008000 -> #008080");
    }
}
