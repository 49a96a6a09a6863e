//! `.env` files, read literally.
//!
//! The usual crate, dotenvy, expands `$NAME` with no way to turn that off, which silently changes a password such as
//! `pa$sword`. It also rejects an unquoted value with a space or a backslash, and quotes the secret in its error.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::regexes::expression;

/// The last value that `text` gives to `name`.
pub fn value_of(text: &str, name: &str) -> Option<String> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?mx)
            ^ [\s--\n]* (?:export [\s--\n]+)? (?<name> [^\s\#=]+) [\s--\n]* =
            (?: [\s--\n]* "(.*?)"    | [\s--\n]* '(.*?)'      # quoted
              | [\s--\n]* "([^"]*)"  | [\s--\n]* '([^']*)'    # quoted, over several lines
              | [\s--\n]*? (|\S.*?) )
            (?: [\s--\n]+ \# .*)? [\s--\n]* $"#;
        expression(pattern)
    });
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let assignment = ASSIGNMENT.captures_iter(&text).filter(|found| &found["name"] == name).last()?;
    let value = assignment.iter().flatten().last()?;
    Some(value.as_str().to_owned())
}

#[test]
fn values_are_read_as_written() {
    for (text, value) in [
        ("KEY=pa$sword${HOME}", "pa$sword${HOME}"),
        (r#"KEY="pa$s\word" # why"#, r"pa$s\word"),
        ("\texport KEY = 'two # words' \r\nOTHER=1", "two # words"),
        ("KEY= it's a#b=c  # why", "it's a#b=c"),
        ("KEY=#1-tea", "#1-tea"),
        ("KEY= # none yet", ""),
        ("KEY=old\nnot an assignment\nKEY=new\n# KEY=later", "new"),
        ("KEY=\"line 1\r\nKEY=line 2\"\nOTHER=\"x\"", "line 1\nKEY=line 2"),
        ("KEY='unclosed\nOTHER='x'", "'unclosed"),
    ] {
        assert_eq!(value_of(text, "KEY").as_deref(), Some(value), "{text}");
    }
    assert_eq!(value_of("MY_KEY=1\nKEYS=2", "KEY"), None);
}
