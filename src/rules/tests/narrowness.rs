//! Rules that must not excuse more than they say.

use super::*;

#[test]
fn a_rule_for_the_children_does_not_excuse_a_change_to_their_parent() {
    check(snapshot("navigation(link 'Teas')"), snapshot("list(link 'Teas')"), &[("ignore link", (1, 1))]);
    check(snapshot("tab(link 'Teas')"), snapshot("tab [disabled](link 'Teas')"), &[("ignore link", (1, 1))]);
}

#[test]
fn rules_for_things_that_come_and_go_do_not_excuse_a_change_to_one_that_stayed() {
    check(
        snapshot("link 'Pay' [url=/pay]"),
        snapshot("link 'Pay' [url=/404]"),
        &[("removed link; added link", (1, 2))],
    );
    let come_and_go = "removed body $[*]; added body $[*]";
    check(json(r#"[{"id":1,"cups":4}]"#), json(r#"[{"id":1,"cups":5}]"#), &[(come_and_go, (1, 2))]);
    check(json(r#"[{"a":1,"b":1,"c":1}]"#), json(r#"[{"a":1,"b":1,"c":2}]"#), &[(come_and_go, (1, 2))]);
    check(json(r#"[{"id":1,"cups":4}]"#), json(r#"[{"id":2,"cups":4}]"#), &[(come_and_go, PASS)]);
}

#[test]
fn changed_excuses_a_replacement_only_by_a_similar_node_in_the_same_place() {
    let before = || snapshot("link 'Pay' [url=/pay]; separator");
    check(before(), snapshot("link 'Order' [url=/order]; separator"), &[("changed link", PASS)]);
    check(before(), snapshot("separator; link 'Order' [url=/order]"), &[("changed link", (2, 1))]);
    check(snapshot("link 'Pay'"), snapshot("alert 'Oops'"), &[("changed link", (2, 1)), ("## *; changed", (2, 1))]);
}

#[test]
fn ignore_does_not_excuse_losing_a_node_to_one_of_an_ignored_role() {
    check(snapshot("button 'Pay'"), snapshot("image 'Pay'"), &[("ignore image", (1, 1))]);
}

#[test]
fn ignore_does_not_excuse_a_node_that_left_or_entered_its_region() {
    let (up, down) =
        ("banner(link 'Pay'; separator); main(separator)", "banner(separator); main(link 'Pay'; separator)");
    check(snapshot(up), snapshot(down), &[("ignore banner", (1, 1)), ("ignore main", (1, 1)), ("moved link", PASS)]);
}

#[test]
fn a_rule_for_a_whole_node_does_not_excuse_a_new_attribute() {
    let rule = r#"added link "Pay" [url=/pay] exactly"#;
    check(snapshot("link 'Pay'"), snapshot("link 'Pay' [url=/404]"), &[(rule, (1, 1))]);
}

#[test]
fn the_role_status_is_the_page_status_only_under_open() {
    let opened = |status| read("open /opening-hours", Content::Status(status));
    check(
        opened(200),
        opened(500),
        &[
            ("ignore status", (1, 1)),
            ("## *opening-hours*; ignore status", (1, 1)),
            (r#"## open *; ignore status containing "Saved""#, (1, 1)),
            ("## open *; ignore status", PASS),
            ("changed status 200 -> 500", PASS),
        ],
    );
}

#[test]
fn ignoring_a_field_does_not_excuse_losing_its_siblings() {
    let (whole, none) = (json(r#"{"meta":{"took":9,"total":3}}"#), json("{}"));
    check(
        whole,
        none,
        &[("ignore body $.meta.took", (1, 1)), ("ignore body $.meta", PASS), ("ignore body $.*.*", PASS)],
    );
}

#[test]
fn an_exact_rule_does_not_excuse_a_wrapper_with_another_attribute() {
    check(
        snapshot("main"),
        snapshot("main(tab [disabled](link 'Pay'))"),
        &[
            (r#"added tab link "Pay" exactly"#, (1, 1)),
            (r#"added tab [disabled=true] link "Pay" exactly"#, PASS),
            (r#"added link "Pay""#, PASS),
        ],
    );
}

#[test]
fn a_changed_rule_follows_its_node_only_through_a_list_that_shuffles_itself() {
    let list = |items: [&str; 4]| snapshot(&format!("list({})", items.map(|it| format!("button '{it}'")).join("; ")));
    let (old, new) = (list(["Oolong", "Assam", "Mate", "Chai"]), list(["Mate", "Assam", "Chai", "Sencha"]));
    let mut differences = differences_of(&old, &new);
    let rules = "changed button \"Oolong\" -> \"Sencha\"\nmoved button";
    assert_eq!(judge(&differences, rules, Dialect::Journey), (2, 1));
    for moved in differences.iter_mut().filter(|it| it.verb == crate::diff::Verb::Moved) {
        moved.noise_reason = Some("the list is shuffled".into());
    }
    assert_eq!(judge(&differences, rules, Dialect::Journey), PASS);
}
