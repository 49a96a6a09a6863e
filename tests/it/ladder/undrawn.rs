//! Pages with no script whose markup differs, in what is drawn or only in what is not.

use std::collections::BTreeSet;

use journeys::report::Proof;

use super::article;
use crate::scene::{Reply, Scene, as_a_file};

const FLAGS: [&str; 5] = ["--pages", "pages.txt", "--parallel", "1", "--no-explore"];
const LINKS: &str = "<a href=first title=Start>Home</a> <a href=first title='Release VALUE'>News</a><p hidden>Soon";

/// The head and the body of a page in which `VALUE` differs, and whether it is proved without being loaded.
const PAGES: &[(&str, &str, bool)] = &[
    ("", LINKS, true),
    ("<!-- built at VALUE -->", "<!--VALUE-->", true),
    ("<meta name=generator content=VALUE>", "", true),
    ("<meta name=description content='Thé VALUE'>", "", true),
    ("<link rel=canonical href=teas/VALUE>", "", true),
    ("<meta name=viewport content='width=VALUE'>", "", false),
    ("<style>a::after { content: attr(title) }</style>", LINKS, false),
    ("<link rel=stylesheet href=titles.css>", LINKS, false),
    ("<style>@scope ([title$='21']) { :scope { outline: 1px solid } }</style>", LINKS, false),
    ("", "<a href=first title=VALUE><svg width=9 height=9></svg></a>", false),
    ("", "<a href=VALUE>More</a>", false),
    ("", "<p>Write title='VALUE'", false),
    ("", "<textarea aria-label=Code><!-- VALUE --></textarea>", false),
    ("", "<noscript><!-- </noscript>VALUE --></noscript>", false),
];

fn scene_with(pages: &[(&str, &str, bool)]) -> Scene {
    let scene = Scene::exploring();
    let (mut paths, text) = (vec!["first".to_owned()], "<p>Each leaf is picked by hand in spring.".repeat(20));
    scene.serve("/first", article(""));
    scene.serve("/titles.css", as_a_file(Reply::new("text/css", "[title$='21'] { color: red }")));
    for (number, (head, body, _)) in pages.iter().enumerate() {
        let html = format!("<!doctype html><meta charset=utf-8><title>Teas</title>{head}<main>{text}</main>{body}");
        let [old, new] = ["12", "21"].map(|it| as_a_file(Reply::new("text/html", html.replace("VALUE", it))));
        scene.serve_each(&format!("/{number:02}"), old, new);
        paths.push(format!("{number:02}"));
    }
    scene.write("pages.txt", paths.join("\n"));
    scene
}

fn proved_by_markup(scene: &Scene) -> Vec<bool> {
    let outcomes = scene.report().outcomes.into_iter().filter(|outcome| outcome.id != "/first");
    outcomes.map(|outcome| outcome.proof == Some(Proof::SameMarkup)).collect()
}

#[test]
fn what_is_not_drawn_is_told_as_it_is_of_a_loaded_page() {
    let scene = scene_with(PAGES);
    let changes_under = |flags: &[&str]| {
        scene.compare(&[&FLAGS, flags].concat()).exits(1).says("Release 21").says("Thé 21").says("teas/21");
        let changes = scene.report().changes;
        BTreeSet::from_iter(
            changes
                .into_iter()
                .map(|it| (it.summary, serde_json::to_string(&it.suggestion).unwrap(), it.occurrences.len())),
        )
    };
    let by_the_ladder = changes_under(&[]);
    assert_eq!(proved_by_markup(&scene), Vec::from_iter(PAGES.iter().map(|(_, _, is_proved)| *is_proved)));
    assert_eq!(by_the_ladder, changes_under(&["--draw-all"]));
}

#[test]
fn a_page_is_loaded_for_a_rule_about_all_of_its_hidden_text() {
    let scene = scene_with(&PAGES[..1]);
    let rule = r#"changed text "Soon*12" -> "Soon*21""#;
    scene.write("journeys/compare/pages.differences", format!("## /00: get hidden-text\n{rule}"));
    scene.compare(&FLAGS).exits(0);
}

#[test]
fn a_page_that_is_made_for_each_request_is_loaded() {
    let scene = scene_with(&[PAGES[3]]);
    let [old, new] = ["12", "21"].map(|value| {
        let html = format!("<meta name=description content={value}><p>{}", "Picked by hand. ".repeat(50));
        Reply::new("text/html", html).header("last-modified", "Fri, 01 Jan 2100 00:00:00 GMT")
    });
    scene.serve_each("/00", old, new);
    scene.compare(&FLAGS).exits(1);
    assert_eq!(proved_by_markup(&scene), [false]);
}

#[test]
fn a_page_is_parsed_with_its_own_address_and_under_no_policy_of_another() {
    let scene = scene_with(&[("<link rel=canonical href=teas><!-- VALUE -->", "<p style='color: teal'>Sencha", true)]);
    let policy = "base-uri 'self'; style-src-attr 'none'; require-trusted-types-for 'script'; report-uri /report";
    scene.serve("/in/first", article("").header("content-security-policy", policy));
    scene.write("pages.txt", "in/first\n00");
    scene.compare(&FLAGS).exits(0).says("1 page by the same markup");
    assert_eq!(scene.target.take_writes(), [""; 0]);
}
