use super::*;

#[test]
fn only_harm_that_is_new_on_the_target_is_named() {
    let scene = scene_of(
        "<a href=/ style='position: absolute; left: -999px'>Skip</a><p style='color: #eee'>Faint since {{1920|1921}}</p>\
         <div style='position: relative'><button>Buy</button>{{|<div class=veil style='position: absolute; inset: 0'></div>}} </div>\
         <a href=/ style='position: relative; left: {{0|-500px}} '>Basket</a> <a href=/ {{|tabindex=-1}}>Terms</a>\
         <p class=card style='overflow: hidden; white-space: nowrap; width: {{300|60}}px'>Gift wrapping</p>\
         <p>Opening hours</p><p style='margin-top: {{0|-40px}} '>Until six</p><div style='height: 2000px'></div><button>Top</button>\
         <header style='position: fixed; inset: auto 0 0; height: 80px'></header>",
    );
    scene.compare(&["--image-diff", "off", "--viewport", "1280x800"]).exits(1);
    let mut summaries = Vec::from_iter(scene.report().changes.into_iter().map(|change| change.summary));
    summaries.sort();
    let expected = [
        r#"button "Buy" can no longer be clicked, under div.veil"#,
        r#"changed text "Faint since 1920" -> "Faint since 1921""#,
        r#"link "Basket" can no longer be reached, off the screen"#,
        r#"link "Terms" can no longer be reached by keyboard"#,
        r#"text "Gift wrapping" can no longer be seen whole, cut off by p.card"#,
        r#"text "Opening hours" and 1 other can no longer be read, as other text overlaps"#,
    ];
    assert_eq!(summaries, expected);
}

#[test]
fn each_kind_of_control_is_hovered_and_focused() {
    let scene = scene_of(
        "<style>.buy { background: #fff } .buy:hover { color: {{#060|#fff}} } a { transition: color 9s } a:hover { color: {{red|teal}} }\
         a:focus { outline: {{2px solid|2px solid transparent}} } .ring:focus { outline: none } </style>\
         <button class=buy>Buy</button> <a href=/>Teas</a> <a href=/>Pots</a> <button class=ring>Plain</button>\
         <input aria-label=Search onkeydown='{{|event.preventDefault()}} '>",
    );
    finds_only(
        &scene,
        &[
            r#"on hover, button "Buy" can no longer be read, at #ffffff on #ffffff"#,
            r#"on hover, link "Teas": color #ff0000 -> #008080"#,
            r#"on focus, link "Teas" lost the focus ring"#,
            r#"on focus, textbox "Search" can no longer be left with the Tab key"#,
        ],
    );
}
