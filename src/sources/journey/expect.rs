//! `expect [--not] [--timeout MS] MATCHER [TARGET] [VALUE] [FLAGS]`.

use super::arguments::{Arguments, Flags, Parsed, integer, unknown, usage};
use super::expected::expected;
use super::locator::{self, css};
use super::requests;
use super::syntax::{Comparison, Expect, Expected, Locator, Matcher, State};

const STATES: [(&str, State); 10] = [
    ("visible", State::Visible),
    ("hidden", State::Hidden),
    ("attached", State::Attached),
    ("checked", State::Checked),
    ("unchecked", State::Unchecked),
    ("enabled", State::Enabled),
    ("disabled", State::Disabled),
    ("focused", State::Focused),
    ("editable", State::Editable),
    ("empty", State::Empty),
];
const TEXT_MATCHERS: &[&str] = &["text", "value", "attr", "class", "title", "url"];
const OTHER_MATCHERS: &[&str] = &["count", "request", "same-document"];

/// The flags that only some matchers take.
const NARROW_FLAGS: [(&str, &[&str]); 4] = [
    ("--contains", TEXT_MATCHERS),
    ("--regex", TEXT_MATCHERS),
    ("--ignore-case", &["text", "attr", "url"]),
    ("--inner-text", &["text"]),
];

const COMMON_FLAGS: Flags = Flags { switches: &["--not"], with_value: &["--timeout"] };
const PAGE_FLAGS: Flags = Flags {
    switches: &["--not", "--contains", "--regex", "--ignore-case", "--inner-text", "--exact"],
    with_value: &["--timeout", "--name"],
};
const REQUEST_FLAGS: Flags = Flags {
    switches: &["--not", "--failed"],
    with_value: &["--timeout", "--method", "--type", "--status", "--larger-than", "--body-contains", "--body-regex"],
};

pub(super) fn parse(words: &[&str]) -> Parsed<Expect> {
    let flags = match COMMON_FLAGS.take_from(words).map(|arguments| arguments.positional.first().copied()) {
        Ok(Some("request")) => REQUEST_FLAGS,
        Ok(Some("same-document")) => COMMON_FLAGS,
        _ => PAGE_FLAGS,
    };
    let arguments = flags.take_only("expect", words)?;
    let timeout_ms = arguments.value("--timeout").map(timeout).transpose()?;
    let Some((name, rest)) = arguments.positional.split_first() else {
        return usage("expect [--not] [--timeout MILLISECONDS] MATCHER [TARGET] [VALUE]");
    };
    let matcher = matcher(name, rest, &arguments)?;
    check_flags(name, rest, &arguments)?;
    Ok(Expect { negated: arguments.has("--not"), timeout_ms, matcher })
}

fn timeout(word: &str) -> Parsed<u32> {
    let milliseconds = integer(word).ok().filter(|milliseconds| *milliseconds > 0);
    milliseconds.ok_or_else(|| format!("--timeout takes milliseconds above 0, not '{word}'"))
}

fn matcher(name: &str, words: &[&str], arguments: &Arguments) -> Parsed<Matcher> {
    match (name, words) {
        ("same-document", []) => Ok(Matcher::SameDocument),
        ("same-document", _) => usage("expect same-document"),
        ("request", [glob]) => requests::expected_request(glob, arguments).map(Matcher::Request),
        ("request", _) => usage("expect request GLOB [FILTERS]"),
        ("title", [text]) => expected_by_flags(text, arguments).map(Matcher::Title),
        ("title", _) => usage("expect title TEXT, in quotes if the text has spaces"),
        ("url", [text]) => expected_by_flags(text, arguments).map(Matcher::Url),
        ("url", _) => usage("expect url GLOB"),
        _ => element_matcher(name, words, arguments),
    }
}

fn element_matcher(name: &str, words: &[&str], arguments: &Arguments) -> Parsed<Matcher> {
    let state = STATES.iter().find(|(known, _)| *known == name).map(|(_, state)| *state);
    let values = match name {
        "text" | "value" | "class" => " TEXT",
        "attr" => " NAME [TEXT]",
        "count" => " NUMBER",
        _ if state.is_some() => "",
        _ => return unknown("matcher", name, &[&STATES.map(|(name, _)| name), TEXT_MATCHERS, OTHER_MATCHERS].concat()),
    };
    let misused = || usage(&format!("expect {name} TARGET{values}, with quotes around what has spaces"));
    let (target, rest): (Locator, _) = match words {
        ["find", rest @ ..] => locator::find(rest, arguments)?,
        [selector, rest @ ..] => (css(selector)?, rest),
        [] => return misused(),
    };
    let expected = |text| expected_by_flags(text, arguments);
    Ok(match (name, rest, state) {
        (_, [], Some(state)) => Matcher::State(target, state),
        ("text", [text], _) => {
            Matcher::Text { target, inner_text: arguments.has("--inner-text"), expected: expected(text)? }
        }
        ("value", [text], _) => Matcher::Value(target, expected(text)?),
        ("class", [text], _) => Matcher::Class(target, expected(text)?),
        ("count", [number], _) => Matcher::Count(target, integer(number)?),
        ("attr", [_], _) if arguments.has("--contains") || arguments.has("--regex") => {
            return Err("--contains and --regex need a text to look for: expect attr TARGET NAME TEXT".into());
        }
        ("attr", [name, text @ ..], _) if text.len() <= 1 => {
            let expected = text.first().copied().map(expected).transpose()?;
            Matcher::Attribute { target, name: (*name).to_owned(), expected }
        }
        _ => return misused(),
    })
}

fn check_flags(name: &str, words: &[&str], arguments: &Arguments) -> Parsed<()> {
    for (flag, matchers) in NARROW_FLAGS {
        if arguments.has(flag) && !matchers.contains(&name) {
            return Err(format!("{flag} does not go with 'expect {name}', only with: {}", matchers.join(", ")));
        }
    }
    if (arguments.has("--name") || arguments.has("--exact")) && !matches!(words, ["find", _, ..]) {
        return Err("--name and --exact need a target such as: find role button --name Save".into());
    }
    Ok(())
}

fn expected_by_flags(text: &str, arguments: &Arguments) -> Parsed<Expected> {
    let comparison = match (arguments.has("--contains"), arguments.has("--regex")) {
        (true, true) => return Err("choose one of --contains and --regex".into()),
        (true, false) => Comparison::Contains,
        (false, true) => Comparison::Regex,
        (false, false) => Comparison::Equals,
    };
    expected(text, comparison, arguments.has("--ignore-case"))
}
