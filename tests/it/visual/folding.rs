//! The styles that one edit changed are one change, which names the edit.

use super::{scene_with, strictly, unexplained};
use crate::scene::{Reply, page};

fn themed(brand: &str, more: &str) -> Reply {
    page(&format!(
        "<style>:root{{--brand:{brand};--line:2px solid var(--brand)}} h1{{color:var(--brand)}} hr{{border:var(--line)}}\
         @media (min-width:1px){{button{{background:var(--brand)}}}} .clip{{width:40px;height:9px}} {more}</style>\
         <h1>Teas</h1><hr><button>Buy</button><p class=note>New</p><div class=note>Sale</div><div class=clip>Overflowing</div>"
    ))
}

#[test]
fn a_custom_property_a_style_rule_and_a_shorthand_are_one_change_each() {
    let edits = ".note{color:#005} div.clip{overflow:hidden} .note{background:#eee}";
    let scene = scene_with(themed("#2f5743", ""), themed("#a8481f", edits));
    strictly(&scene).exits(1);
    let mut found = unexplained(&scene);
    found.sort();
    let causes = [
        "--brand #2f5743 -> #a8481f, 3 elements",
        "div.clip: overflow visible -> hidden",
        "paragraph and 1 other: background-color transparent -> #eeeeee, color #000000 -> #000055",
    ];
    assert_eq!(found, causes);
    assert!(scene.report().changes.iter().any(|change| change.folded.contains(&"by the style rule .note".into())));

    scene.compare(&["--rejudge", "--record"]).exits(0);
    assert!(scene.read("rules/compare/home.differences").contains("changed * [style:--brand] (6 times as sha256:"));
    scene.target.serve("/", themed("#a8481e", edits));
    strictly(&scene).exits(1).says("--brand #2f5743 -> #a8481e");
}

#[test]
fn lost_highlighting_is_a_change_of_looks_and_not_of_words() {
    let highlighted = page("<pre><span style=color:red>sudo</span> <span>apt</span> install</pre>");
    let scene = scene_with(highlighted, page("<pre>sudo apt install</pre>"));
    strictly(&scene).exits(1);
    assert_eq!(unexplained(&scene), [r#"the same words look different, as in "sudo apt install""#]);
    let plain = "<p>Put the kettle on, <a href=/>please</a>, and wait.</p><pre>sudo apt install</pre>";
    let spans = "<p>Put <span>the</span> kettle on, <a href=/>please</a>, and wait.</p><pre><span>sudo</span> <span>apt</span> install</pre>";
    scene.serve_each("/", page(spans), page(plain));
    strictly(&scene).exits(0);
}
