//! Pages that look the same as they load, and differ in something that only another state shows.

use super::*;
use crate::scene::{as_a_file, json, png};

const ON_A_PHONE: &str =
    "<style>.phone { display: none } @media (max-width: 500px) { .phone { display: block } }</style>";

fn image(colour: [u8; 3]) -> Reply {
    as_a_file(Reply::new("image/png", png(colour, 40)))
}

/// Nothing in the button's markup tells what it opens.
fn behind_a_button(content: &str) -> String {
    format!(
        "<button aria-expanded=false onclick='drawer.hidden = false'>Menu</button><p>Teas</p><div id=drawer hidden>{content}</div>"
    )
}

/// One page for each case, which has to fail with a change that says the case's words.
fn scene_with(cases: &[(String, &str)]) -> Scene {
    let scene = Scene::exploring();
    scene.serve("/same.png", image([200, 0, 0]));
    scene.serve_each("/changed.png", image([200, 0, 0]), image([0, 0, 200]));
    scene.baseline.serve("/lost.png", image([200, 0, 0]));
    for (number, (html, _)) in cases.iter().enumerate() {
        let [old, new] = versions(&format!("<h1>Page {number}</h1>{html}")).map(as_a_file);
        scene.serve_each(&format!("/{number}"), old, new);
    }
    scene.write("pages.txt", Vec::from_iter((0..cases.len()).map(|number| number.to_string())).join("\n"));
    scene
}

#[track_caller]
fn finds_each(scene: &Scene, cases: &[(String, &str)]) {
    let ran = scene.compare(&["--pages", "pages.txt"]).exits(1).says(&format!("{0} pages: {0} failed", cases.len()));
    cases.iter().fold(ran, |ran, (_, words)| ran.says(words));
}

#[test]
fn a_file_that_only_another_window_takes_is_compared_there() {
    let cases = [
        (
            "<img alt=Leaf width=40 src=same.png srcset='changed.png 400w, same.png 1300w'>".into(),
            r#"on a phone, image "Leaf": another picture"#,
        ),
        (
            "<img alt=Pot src=same.png srcset='lost.png 2x'>".into(),
            r#"on a 2x screen, added text "Image {origin}/lost.png"#,
        ),
        (
            format!(
                "{ON_A_PHONE}<style>@font-face {{ font-family: Icons; src: url(icons.ttf) }}</style><p class=phone style='font-family: Icons'>Menu"
            ),
            r#"on a phone, added text "Font {origin}/icons.ttf"#,
        ),
        (
            "<style>.dark { display: none } @media (prefers-color-scheme: dark) { .dark { display: block } }</style>\
             <p class=dark><img alt=Logo src=changed.png>"
                .into(),
            r#"in dark mode, image "Logo": another picture"#,
        ),
        (
            "<style>@media (min-resolution: 192dpi) { h1 { color: {{green|teal}} } }</style>".into(),
            r#"on a 2x screen, heading "Page 4": color #008000 -> #008080"#,
        ),
    ];
    let scene = scene_with(&cases);
    scene.baseline.serve("/icons.ttf", as_a_file(Reply::new("font/ttf", "")));
    finds_each(&scene, &cases);
}

#[test]
fn what_differs_out_of_sight_has_the_controls_opened_that_may_show_it() {
    let cases = [
        (behind_a_button("<img alt=Leaf src=changed.png>"), r#"image "Leaf": another picture"#),
        (behind_a_button("<p style='background: url(lost.png)'>Pots"), "lost.png did not load"),
        (
            behind_a_button("<svg width=9 height=9><rect width=9 height=9 fill={{green|teal}} /></svg>"),
            "fill #008000 -> #008080",
        ),
        (
            behind_a_button("<select aria-label=Tea><option>Assam<option>{{Sencha|Matcha}}</select>"),
            r#""Sencha" -> "Matcha""#,
        ),
        (
            "<details><summary>Size</summary><label><input type=radio {{checked|}}>Small</label>\
             <label><input type=radio {{|checked}}>Large</label></details>"
                .into(),
            r#"radio "Large" checked false -> true"#,
        ),
    ];
    finds_each(&scene_with(&cases), &cases);
}

#[test]
fn data_that_differs_and_does_not_show_is_explored_once_for_the_site() {
    let html = format!(
        "<nav>{}</nav><main><p id=hint></main><script>fetch('words.json').then((it) => it.json()).then(([menu, tap]) => {{\
         if (innerWidth < 500) hint.textContent = tap;\
         document.querySelector('button').addEventListener('click', () => (drawer.textContent = menu)) }})</script>",
        behind_a_button("")
    );
    let scene = scene_with(&[(html.clone(), ""), (html, "")]);
    scene.serve_each("/words.json", as_a_file(json(r#"["Pots", "Tap"]"#)), as_a_file(json(r#"["Cups", "Click"]"#)));
    let ran = scene.compare(&["--pages", "pages.txt"]).exits(1).says("2 unexplained changes");
    ran.says(r#""Pots" -> "Cups""#).says(r#""Tap" -> "Click""#);
    assert_eq!(scene.report().outcomes[1].compared.states, 0);
}

#[test]
fn an_element_that_is_no_control_is_hovered_if_a_rule_restyles_it() {
    let scene =
        scene_of("<style>.card:hover { background: {{green|teal}} }</style><p class=card>Teas<p class=card>Pots");
    finds_only(&scene, &[r#"on hover, paragraph "Teas": background-color #008000 -> #008080"#]);
}
