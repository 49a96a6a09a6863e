use super::super::parse::parse;
use super::*;

fn error_of(rules: &str) -> String {
    RuleSet::from_text(rules, "rules").expect_err(rules).to_string()
}

#[test]
fn every_bad_line_is_reported_with_its_number() {
    let text =
        "## \nadded link\r\nadedd link\nmaybe\nadded link \"a\nadded link /(/\ninclude late\nchanged url a -> b c";
    let lines: Vec<usize> = parse(text, "rules").1.iter().map(|error| error.location.line).collect();
    assert_eq!(lines, [1, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn errors_say_what_to_write() {
    for (rules, advice) in [
        ("ignore", "needs a ## heading"),
        ("changed url /teas/old -> /teas/new", "put a path in double quotes"),
        ("remved link", r#"did you mean "removed""#),
        (r#"added "Teas""#, "starts with a role"),
        (r#"changed link "a" "b""#, "OLD -> NEW"),
        ("added link (twice)", "(3 times)"),
        ("## a (seen at 375)", "not a viewport"),
        ("added link [level", "needs a ]"),
        ("added link containing a containing b", "one containing"),
        ("ignore main [pixels] link", "the last role"),
        ("changed link [style:color=red]", "takes no value"),
    ] {
        assert!(error_of(rules).contains(advice), "{}", error_of(rules));
    }
}

#[test]
fn a_comment_needs_a_space_on_both_sides_and_no_quotes_around_it() {
    let file = parse("## get text #price # note\nadded text \"a # b\" #\n", "rules").0;
    assert_eq!(file.rules[0].identity(), ("get text #price".into(), "added text \"a # b\"".into()));
}

#[test]
fn backticks_take_stars_and_code_points_literally() {
    check(console(""), console("5* \u{1b}"), &[(r"added text `5* \u{1b}`", PASS), ("added text `5*`", (1, 1))]);
}

#[test]
fn an_expression_that_runs_out_of_steps_explains_nothing() {
    check(console(""), console(&"a".repeat(40)), &[(r"added text /^(a|a)+\1b/", (1, 1))]);
}
