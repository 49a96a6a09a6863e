//! What each form of rule explains. The cases that need files are in `tests/it/comparing` and `tests/it/apis`.

use super::*;

#[test]
fn a_rule_names_a_new_node_by_role_name_ancestors_and_heading() {
    check(
        snapshot("main(link 'Teas')"),
        snapshot("main(link 'Teas'; link 'Winter gifts')"),
        &[
            (r#"added link "Winter*""#, PASS),
            (r#"added link "gifts""#, (1, 1)),
            ("added main link /gifts/", PASS),
            ("added main", (1, 1)),
            ("ignore main; added link", PASS),
            ("## get*; added link", (1, 1)),
        ],
    );
}

#[test]
fn a_nameless_wrapper_is_explained_by_itself_or_by_what_it_holds() {
    check(
        snapshot("list(listitem)"),
        snapshot("list(listitem; listitem(link 'Gifts'))"),
        &[(r#"added link "Gifts""#, PASS), ("ignore link", PASS), ("added listitem", PASS)],
    );
}

#[test]
fn a_new_name_is_a_change_or_a_replacement() {
    check(
        snapshot("main(link 'Cart')"),
        snapshot("main(link 'Bag')"),
        &[
            (r#"removed link "Cart"; added link "Bag""#, PASS),
            (r#"changed link "Cart" -> "Bag""#, PASS),
            (r#"changed link "Bag""#, PASS),
        ],
    );
}

#[test]
fn a_new_role_is_a_change_only_if_the_name_stays() {
    check(snapshot("link 'Pay'"), snapshot("button 'Pay'"), &[(r#"changed link "link" -> "button""#, PASS)]);
    check(snapshot("link 'Pay'"), snapshot("button 'Order'"), &[("removed link; added button", PASS)]);
}

#[test]
fn a_move_is_a_move_or_a_removal_with_an_addition() {
    check(
        snapshot("link 'Teas'; link 'Pots'"),
        snapshot("link 'Pots'; link 'Teas'"),
        &[
            (r#"removed link "Teas"; added link "Teas""#, PASS),
            (r#"moved link "Teas""#, PASS),
            ("removed link", (1, 1)),
        ],
    );
}

#[test]
fn each_of_the_first_children_needs_a_rule() {
    check(snapshot("main"), snapshot("main(link 'Teas'; button 'Buy')"), &[(r#"added link "Teas""#, (1, 0))]);
}

#[test]
fn a_filter_without_a_value_names_the_field() {
    let heading = || snapshot("heading 'Teas' [level=1]");
    check(
        heading(),
        snapshot("heading 'Teas' [level=2]"),
        &[("changed heading [level] 1 -> 2", PASS), ("changed heading [level=2]", (1, 1))],
    );
    check(heading(), snapshot("heading 'Pots' [level=1]"), &[("changed heading [level]", (1, 1))]);
    check(
        heading(),
        snapshot("heading 'Teas' [level=1, selected]"),
        &[("added heading", (1, 1)), ("added heading [selected]", PASS)],
    );
    check(
        snapshot("button 'Buy'"),
        snapshot("button 'Buy' [disabled]"),
        &[("added button [disabled]", PASS), ("added button [attrs]", PASS)],
    );
    check(snapshot("textbox: 7"), snapshot("textbox"), &[("removed textbox [value]", PASS)]);
}

#[test]
fn ignore_can_be_stale_and_maybe_cannot() {
    check(snapshot("main"), snapshot("main"), &[("maybe added link; ignore url", (0, 1))]);
}

#[test]
fn a_text_is_explained_whole_or_in_every_line() {
    check(
        console("one\ntwo"),
        console("one\ntwo\nthree\nfour"),
        &[
            (r#"added text "three""#, (1, 1)),
            ("added text /^(three|four)$/", PASS),
            // Each line counts as a difference of its own.
            ("added text", (2, 1)),
            ("## console; changed", PASS),
        ],
    );
    check(console("one\ntwo"), console("one\nsix"), &[(r#"removed text "two"; ignore text "six""#, PASS)]);
    check(
        console("old\nready"),
        console("new\nready"),
        &[(r#"changed text "old" -> "new""#, (1, 1)), (r#"changed text "old*" -> "new*""#, PASS)],
    );
}

#[test]
fn a_status_is_named_by_its_code_or_in_full_and_a_header_in_any_case() {
    let status = |status, reason: &str| answer(Response { status, reason: reason.into(), ..Response::default() });
    check(
        status(200, "OK"),
        status(404, "Not Found"),
        &[
            ("changed status 200 -> 404", PASS),
            (r#"changed status "200 OK" -> "404 *""#, PASS),
            ("changed status 200 -> 500", (1, 1)),
        ],
    );
    let with_header = Response { headers: [("x-beta".into(), "on".into())].into(), ..Response::default() };
    check(answer(with_header), answer(Response::default()), &[("removed header X-*", PASS)]);
}

#[test]
fn json_is_compared_by_value_and_named_by_path() {
    check(json(r#"{"cups":4,"pots":2}"#), json(r#"{"pots":2,"cups":4.0}"#), &[("", PASS)]);
    let cups = || json(r#"{"cups":4}"#);
    check(
        cups(),
        json(r#"{"cups":"4"}"#),
        &[("changed body $.cups 4 -> 4", PASS), ("changed body $.cups `4` -> `4`", (1, 1))],
    );
    check(cups(), json(r#"{"cups":5}"#), &[("changed body", (1, 1))]);
    check(cups(), json(r#"{"cups":4,"meta":{"took":9}}"#), &[("ignore body $.meta.took", PASS)]);
    check(json(r#"[{"id":7,"cups":4}]"#), json(r#"[{"id":7,"cups":5}]"#), &[("changed body $..cups", PASS)]);
    check(
        json(r#"[{"cups":4}]"#),
        json(r#"[{"cups":5}]"#),
        &[("changed body $[*].cups", PASS), ("removed body $[0]; added body $[0]", PASS)],
    );
}

#[test]
fn only_a_rule_with_no_target_explains_a_whole_read() {
    let mut longer = snapshot("main");
    longer.append(read("get title", Content::Text("Teas".into())));
    check(snapshot("main"), longer, &[("## get title; added", PASS), ("## get title; added text", (1, 1))]);
}

#[test]
fn a_reworded_request_is_a_changed_request() {
    let asked = |heading| read(heading, Content::Response(Response::default()));
    check(asked("GET /v1"), asked("GET /v2"), &[("changed request *v1 -> *v2", PASS), ("changed status", (1, 1))]);
}
