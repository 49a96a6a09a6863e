use super::{Home, links};
use crate::reports::{fixture, phrases};
use crate::verdict::model::{Outcome, Report, Standing};

fn render(report: &Report) -> String {
    super::render(report, Home::Disk)
}

fn data(html: &str) -> serde_json::Value {
    let json = html.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(json).unwrap()
}

fn assert_in_order(html: &str, marks: &[&str]) {
    let mut rest = html.split_once("<body>").unwrap().1;
    for mark in marks {
        rest = rest.split_once(mark).unwrap_or_else(|| panic!("{mark} is missing or out of order")).1;
    }
}

#[test]
fn the_verdict_comes_first_and_then_what_needs_attention() {
    let headline = "Failed</span> 2 unexplained changes, 1 failed step, 1 stale rule, 1 visual change";
    let groups =
        ["Overview", "<nav", "Failed steps", "Content", "Stale rules", "Visual changes", "Noise", "Explained by rules"];
    let html = render(&fixture::comparison());
    assert_in_order(&html, &[[headline].as_slice(), &groups, &["Not covered", "newly failing", "Timeline"]].concat());
}

#[test]
fn a_change_has_its_extent_marked_words_and_rule() {
    let rule = "<span>## snapshot</span>\nchanged text &#34;£9.50&#34; -&#62; &#34;£10.50&#34;</pre>";
    assert_in_order(
        &render(&fixture::comparison()),
        &["2 journeys", "£<mark>9</mark>.50", "£<mark>10</mark>.50", rule],
    );
}

#[test]
fn the_actions_that_led_to_a_change_stand_beside_its_place_as_text() {
    let mut report = fixture::comparison();
    assert!(!render(&report).contains("<small>after"));
    let occurrence = &mut report.changes[0].occurrences[0];
    occurrence.actions = vec!["click #menu".into(), "fill #search <b>".into()];
    let place = occurrence.outcome.clone();
    assert_in_order(&render(&report), &[&place, " <small>after click #menu, fill #search &#60;b&#62;</small>"]);
}

#[test]
fn explained_changes_are_folded_under_their_rule() {
    let marks = ["<details><summary><code>added link &#34;Gifts&#34;", "rules/shared.differences:2", "</details>"];
    assert_in_order(&render(&fixture::comparison()), &marks);
}

#[test]
fn a_failed_step_is_marked_in_its_excerpt() {
    let html = render(&fixture::comparison());
    assert_in_order(&html, &[r#"<div data-line="3">open"#, r#"<div data-line="4" class="del""#]);
}

#[test]
fn a_tour_shows_findings_by_severity_and_then_checkpoints() {
    let marks = ["Finished", "38 px wider", "nothing was audited", "share the name", "shots/phone.png"];
    assert_in_order(&render(&fixture::tour()), &marks);
}

#[test]
fn an_agent_s_verdict_is_not_hidden_behind_a_pass() {
    let assessment = fixture::with_text("blocked").assessment;
    let html = render(&Report { command: "mcp".into(), assessment, ..Report::default() });
    assert_in_order(&html, &["Finished</span>", "verdict: <b>blocked</b>", r#"<strong class="tag blocked">"#]);
}

#[test]
fn page_text_never_becomes_markup() {
    let (hostile, plain) = (render(&fixture::hostile()), render(&fixture::with_text("tea")));
    assert!(!hostile.contains("<img src=x") && !hostile.contains(['\x1b', '\0']));
    assert!(data(&hostile)["pages"][0]["id"].as_str().unwrap().starts_with("</noscript></script>"));
    for tag in ["</script>", "</noscript>", "<img"] {
        assert_eq!(hostile.matches(tag).count(), plain.matches(tag).count(), "{tag}");
    }
}

#[test]
fn files_are_relative_links_and_pictures_are_lazy() {
    let html = render(&fixture::comparison());
    assert!(html.contains(r#"href="shots/home%20%231.diff.png""#));
    assert_eq!(html.matches("<img").count(), html.matches(r#"<img loading="lazy" src="shots/"#).count());
    assert_eq!(phrases::link("//host/a?b"), "host/a%3Fb");
    assert_eq!(phrases::link("javascript:x"), "javascript%3Ax");
}

#[test]
fn size_follows_changes_and_not_pages() {
    let size = |pages, changes| render(&fixture::crawl(pages, changes)).len();
    // A page with a change costs a line of data, and one that passed only its name.
    assert!(size(2000, 5) < size(100, 5) + 1900 * 250);
    let mut report = fixture::crawl(100, 5);
    report.outcomes.extend((0..1000).map(|page| Outcome { id: format!("/{page}"), ..Outcome::default() }));
    assert!(render(&report).len() < size(100, 5) + 1000 * 15);
    assert!(size(100, 1005) < size(100, 5) + 1000 * 2000);
}

#[test]
fn the_headline_claims_no_more_than_is_known() {
    let mut report = Report { exit_code: 1, baseline: Some("prod".into()), ..Report::default() };
    assert_eq!(phrases::headline(&report), "Nothing ran");
    report.exit_code = 0;
    report.changes = fixture::comparison().changes;
    report.changes.retain(|change| change.standing == Standing::Explained);
    assert_eq!(phrases::headline(&report), "1 change, all explained");
}

#[test]
fn changes_past_the_limit_are_counted() {
    let mut report = fixture::comparison();
    report.changes = vec![report.changes[0].clone(); 10_007];
    let html = render(&report);
    assert!(html.contains("7 listed only in report.json"));
    assert_eq!(data(&html)["changes"].as_array().unwrap().len(), 10_000);
}

#[test]
fn every_page_and_every_place_of_a_change_is_there() {
    let data = data(&render(&fixture::crawl(300, 1)));
    assert_eq!(data["pages"][299]["id"], "/docs/page-00299.html");
    assert_eq!(data["changes"][0][1][299]["page"], 299);
}

#[test]
fn a_change_keeps_its_link_among_other_changes_and_once_it_is_explained() {
    let mut report = fixture::comparison();
    let before = links::of_changes(&report);
    report.changes.remove(0);
    report.changes[0].standing = Standing::Explained;
    assert_eq!(links::of_changes(&report), before[1..]);

    let mut on_another_page = report.changes[1].clone();
    on_another_page.occurrences[0].outcome = "/about.html".into();
    report.changes = vec![on_another_page];
    assert!(!before.contains(&links::of_changes(&report)[0]));
}

#[test]
fn a_change_shows_what_is_folded_under_it() {
    let mut report = fixture::comparison();
    report.changes[0].folded = vec!["removed text <Sencha>".into()];
    assert_in_order(&render(&report), &["It includes", "removed text &#60;Sencha&#62;"]);
}
