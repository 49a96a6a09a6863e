use super::*;
use crate::capture::model::{Content, Node, TEXT_ROLE};
use crate::diff::tests::read;
use crate::verdict::model::Change;

/// A page with one block of text, whose pieces are parted by `|`.
fn text_in(role: &str, baseline: &str, target: &str) -> UnjudgedRun {
    let block = |text: &str| {
        let pieces = text.split('|').map(|piece| Node::new(TEXT_ROLE, piece));
        read("snapshot", Content::Tree(vec![Node::new(role, "").with_children(pieces)]))
    };
    run_of([UnjudgedResult { differences: differences_of(&block(baseline), &block(target)), ..unchanged("/a") }])
}

/// Its rules must make the run pass.
#[track_caller]
fn only_change(run: &UnjudgedRun) -> Change {
    suggested(run);
    let mut changes = judge(run, "").changes;
    assert_eq!(changes.len(), 1, "{changes:#?}");
    changes.remove(0)
}

#[test]
fn the_same_words_in_other_pieces_are_no_change_and_leave_no_rule_stale() {
    let run = text_in("code", "sudo| |apt| |install| kettle", "sudo apt install kettle");
    let report = judge(&run, "");
    assert_eq!((report.exit_code, report.changes.len()), (0, 0));
    assert_eq!(judge(&run, r#"removed StaticText "apt" exactly (once)"#).exit_code, 0);
}

#[test]
fn other_words_spaces_or_numbers_in_other_pieces_are_a_change() {
    for (baseline, target) in [("rm| |-r| x", "rm -rf x"), ("a| |b", "ab"), ("1|23", "12|3"), ("a|b", "b|a")] {
        assert_eq!(judge(&text_in("code", baseline, target), "").exit_code, 1, "{baseline}");
    }
}

#[test]
fn a_changed_line_of_code_is_told_whole() {
    let change = only_change(&text_in("code", "cd| /\n|sudo| |apt| install| tea", "cd| /\n|sudo dnf install tea"));
    assert_eq!(change.summary, r#"changed text "sudo apt install tea" -> "sudo dnf install tea""#);
    assert_eq!(change.new.as_deref(), Some("sudo dnf install tea"));
}

#[test]
fn a_sentence_is_told_with_its_links_and_formatting() {
    let sentence = |price| format!("paragraph(link 'Assam'; StaticText ' costs '; strong(StaticText '{price}'))");
    let change = only_change(&run_of([page("/a", &sentence(4), &sentence(5))]));
    assert_eq!(change.summary, r#"changed text "Assam costs 4" -> "Assam costs 5""#);
}

#[test]
fn texts_from_separate_blocks_are_not_run_together() {
    let change = only_change(&text_in("main", "Total|4|Postage|2", "Total|5|Postage|2"));
    assert_eq!(change.summary, r#"main > changed text "4" -> "5""#);
    assert_eq!(only_change(&text_in("main", "Total", "Total|Sale")).summary, r#"main > added text "Sale""#);
}

#[test]
fn a_restructured_header_is_one_change() {
    let baseline = "banner(link 'Home'; link 'Help'; heading 'Shop')";
    let target = "banner(navigation(link 'Home'; link 'Help'); heading 'Tea shop'; button 'Menu')";
    let change = only_change(&run_of([page("/a", baseline, target)]));
    assert_eq!((&*change.summary, change.folded.len()), ("header: restructured, 3 changes", 3));
}

#[test]
fn a_failed_request_has_the_changes_of_its_own_pages_under_it() {
    let visit = |path, error: &str, body: &str| {
        let capture = |error: &str, tree: &str| {
            let mut capture = snapshot(tree);
            capture.append(read("errors", Content::Text(error.into())));
            capture
        };
        let baseline = capture("", "heading 'Assam'; button 'Four'; status 'v1'");
        let differences = differences_of(&baseline, &capture(error, &format!("{body}; status 'v2'")));
        UnjudgedResult { differences, headings: vec!["snapshot".into(), "errors".into()], ..unchanged(path) }
    };
    let broken = visit("/a", "Data /api did not load: 500", "heading 'Sorry'; button 'Wait'");
    let run = run_of([broken, visit("/b", "", "heading 'Assam'; button 'Four'")]);
    suggested(&run);
    let changes = judge(&run, "").changes;
    let cause = changes.iter().find(|change| change.summary.ends_with("500\", and with it 2 changes")).unwrap();
    assert_eq!(cause.folded, [r#"changed heading "Assam" -> "Sorry""#, r#"changed button "Four" -> "Wait""#]);
    assert_eq!(changes.len(), 2);
}
