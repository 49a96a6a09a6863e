use super::*;
use crate::rules::Staleness;
use crate::verdict::model::Status;

fn is_stale(run: &UnjudgedRun, rules: &str) -> bool {
    let report = judge(run, rules);
    assert!(report.stale_rules.is_empty() || report.exit_code == 1);
    !report.stale_rules.is_empty()
}

#[test]
fn a_rule_is_stale_if_no_page_uses_it() {
    let run = run_of([lost_buttons("/a", 1), unchanged("/b")]);
    assert!(!is_stale(&run, "removed button"));
    assert!(is_stale(&run, "removed link"));
    assert!(!is_stale(&run, "maybe removed link"));
}

#[test]
fn how_a_file_was_loaded_decides_where_its_rules_are_stale() {
    for (staleness, count) in [(Staleness::Never, 0), (Staleness::WhereItApplies, 1), (Staleness::Always, 2)] {
        let mut set = RuleSet::from_text("## /a: snapshot\nadded link\n## /b: snapshot\nadded link", "rules").unwrap();
        set.rules.iter_mut().for_each(|rule| rule.1 = staleness);
        assert_eq!(judge_by(&run_of([unchanged("/a")]), &set).stale_rules.len(), count, "{staleness:?}");
    }
}

#[test]
fn nothing_is_stale_in_a_shard_or_after_an_early_end_or_a_failed_step() {
    let whole = || run_of([unchanged("/a")]);
    assert!(!is_stale(&UnjudgedRun { shard: Some((1, 2)), ..whole() }, "added link"));
    assert!(!is_stale(&UnjudgedRun { stopped_early: true, ..whole() }, "added link"));
    let mut failed = whole();
    failed.results[0].outcome.status = Status::Failed;
    assert!(!is_stale(&failed, "added link"));
}

#[test]
fn a_run_of_some_pages_judges_only_the_rules_that_name_those() {
    let run = UnjudgedRun { has_only_some_pages: true, ..run_of([unchanged("/a"), unchanged("/b")]) };
    for (heading, expected) in [
        ("/a: snapshot", true),
        ("/c: snapshot", false),
        ("*: snapshot", false),
        ("*: snapshot (on /a /b)", true),
        ("*: snapshot (on /a /c)", false),
    ] {
        assert_eq!(is_stale(&run, &format!("## {heading}\nadded link (once)")), expected, "{heading}");
    }
}

#[test]
fn a_rule_is_stale_only_in_a_run_that_read_its_windows() {
    let (desktop, phone) = (run_of([unchanged("/a")]), run_of([on_a_phone(unchanged("/a"))]));
    for (rules, on_desktop, on_phone) in [
        ("added link (once)", true, false),
        ("## * (seen at 375x800)\nadded link (once)", false, true),
        ("## * (only at 375x800/dark)\nadded link (once)", false, false),
        ("## * (seen at 1280x800 375x800)\nadded link (once)", false, false),
        ("added link", true, true),
    ] {
        assert_eq!((is_stale(&desktop, rules), is_stale(&phone, rules)), (on_desktop, on_phone), "{rules}");
    }
}
