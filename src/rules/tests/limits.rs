//! The parts in brackets.

use super::super::parse::parse;
use super::*;

#[test]
fn a_rule_over_its_limit_explains_nothing_and_is_not_stale() {
    check(
        snapshot("button 'Pay'; separator; button 'Pay'"),
        snapshot("separator"),
        &[
            ("removed button", PASS),
            ("removed button (once)", (2, 0)),
            ("removed button (2 times)  # both", PASS),
            ("removed button (3 times)", PASS),
            ("removed link (once)", (2, 1)),
        ],
    );
    check(console("a"), console("a\nb\nb"), &[(r#"added text "b" (once)"#, (2, 0))]);
}

#[test]
fn what_lies_in_a_wrapper_counts_and_what_is_ignored_does_not() {
    check(
        snapshot("button 'Pay'; main(separator; listitem(button 'Pay'))"),
        snapshot("main(separator)"),
        &[("removed button (once)", (2, 0)), ("removed button (once); ignore main", PASS)],
    );
}

#[test]
fn a_replacement_counts_against_the_changed_rule_that_explains_it() {
    check(
        snapshot("link 'Pay' [url=/pay]; separator; link 'Pay' [url=/pay]"),
        snapshot("link 'Order' [url=/order]; separator; link 'Order' [url=/order]"),
        &[("changed link (once)", (4, 0)), ("changed link (4 times)", PASS)],
    );
}

#[test]
fn scopes_and_limits_are_written_as_they_are_read() {
    let (scope, limit) = ("(on /a/* /b `/c,*`, except /a/x, only at 375x800@2/dark)", "(once, 2 times on /b)");
    let rule = &parse(&format!("## *: snapshot {scope} # why\nmaybe added link {limit}"), "rules").0.rules[0];
    assert_eq!(rule.scope().to_string().trim(), scope);
    assert_eq!(rule.limit.as_ref().unwrap().to_string(), limit);
    assert_eq!((rule.heading_text(), &*rule.pattern), ("*: snapshot", "added link"));
}

#[test]
fn other_brackets_belong_to_their_heading() {
    for heading in ["get count li:not(.sold)", "get text Sale (on now)", "get text Sale (on /teas)"] {
        let rule = &parse(&format!("## {}\nchanged", suggest_heading(heading)), "rules").0.rules[0];
        assert_eq!(rule.exact_heading(), Some(heading));
    }
}
