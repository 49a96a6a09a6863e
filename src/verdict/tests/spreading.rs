//! A suggested rule explains its change where it was found, and in no more places.

use super::*;

const PAY: &str = r#"removed button "Pay" exactly"#;

fn with_new_footer(path: &str) -> UnjudgedResult {
    page(path, "contentinfo(link 'Help')", "contentinfo(link 'Help'; link 'Jobs')")
}

#[test]
fn the_same_change_once_more_on_a_page_fails_and_names_the_rule() {
    let rules = suggested(&run_of([lost_buttons("/a", 1)]));
    assert_eq!(rules, format!("## /a: snapshot\n{PAY} (once)\n"));
    let report = judge(&run_of([lost_buttons("/a", 2)]), &rules);
    assert_eq!((report.exit_code, report.stale_rules.len()), (1, 0));
    assert!(report.changes[0].summary.ends_with("(more often than rules:2 allows)"));
}

#[test]
fn the_same_change_on_another_page_fails_even_in_a_shard() {
    let rules = suggested(&run_of([lost_buttons("/a", 1), lost_buttons("/b,c", 2), unchanged("/d")]));
    assert_eq!(rules, format!("## *: snapshot (on /a `/b,c`)\n{PAY} (once, 2 times on `/b,c`)\n"));
    for (path, lost, code) in [("/a", 1, 0), ("/a", 2, 1), ("/b,c", 2, 0), ("/d", 1, 1), ("/new", 1, 1)] {
        let shard = UnjudgedRun { shard: Some((1, 2)), ..run_of([lost_buttons(path, lost)]) };
        assert_eq!(judge(&shard, &rules).exit_code, code, "{path}");
    }
}

#[test]
fn a_change_to_the_footer_is_one_rule_that_a_new_page_may_use() {
    let rules = suggested(&run_of([with_new_footer("/a"), with_new_footer("/b"), unchanged("/c")]));
    assert_eq!(rules, "## *: snapshot (except /c)\nadded contentinfo link \"Jobs\" exactly (once)\n");
    assert_eq!(judge(&run_of(["/a", "/b", "/new"].map(with_new_footer)), &rules).exit_code, 0);
    assert_eq!(judge(&run_of(["/a", "/b", "/c"].map(with_new_footer)), &rules).exit_code, 1);
}

#[test]
fn a_change_to_all_of_a_folder_names_the_folder() {
    let changed = ["/basket", "/shop/a", "/shop/b", "/shop/c/d"].map(|path| lost_buttons(path, 1));
    let rules = suggested(&run_of(changed.into_iter().chain(["/", "/shop", "/teas"].map(unchanged))));
    assert_eq!(rules, format!("## *: snapshot (on /shop/* /basket)\n{PAY} (once)\n"));
}

#[test]
fn a_few_pages_do_not_speak_for_those_that_were_left_out() {
    let run = run_of(["/a", "/b", "/c"].map(|path| lost_buttons(path, 1)));
    assert!(suggested(&run).starts_with("## *: snapshot\n"));
    assert!(suggested(&UnjudgedRun { has_only_some_pages: true, ..run }).starts_with("## *: snapshot (on /a /b /c)\n"));
}

#[test]
fn a_limit_allows_for_all_that_the_rule_fits() {
    let rules = suggested(&run_of([page("/a", "button 'Pay'; main(button 'Pay'; separator)", "main(separator)")]));
    assert!(rules.contains(&format!("{PAY} (2 times)")), "{rules}");
}

#[test]
fn a_change_in_only_some_windows_says_where_and_fails_in_the_others() {
    let everywhere = run_of([lost_buttons("/a", 1), on_a_phone(lost_buttons("/a", 1))]);
    assert_eq!(suggested(&everywhere), format!("## /a: snapshot (seen at 1280x800 375x800)\n{PAY} (once)\n"));
    let rules = suggested(&run_of([unchanged("/a"), on_a_phone(lost_buttons("/a", 1))]));
    assert_eq!(rules, format!("## /a: snapshot (only at 375x800)\n{PAY} (once)\n"));
    assert_eq!(judge(&everywhere, &rules).exit_code, 1);
}
