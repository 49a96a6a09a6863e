//! The ways to name an element.

use std::fmt;

use super::arguments::{Arguments, Parsed, integer, selector, unknown, usage};
use super::syntax::Locator;

const KINDS: [&str; 10] = ["role", "text", "label", "placeholder", "alt", "title", "testid", "first", "last", "nth"];

pub(super) fn css(word: &str) -> Parsed<Locator> {
    selector(word).map(|value| Locator::Css { value })
}

/// Reads the locator that follows `find`, and gives back the words after it.
pub(super) fn find<'w>(words: &'w [&'w str], arguments: &Arguments) -> Parsed<(Locator, &'w [&'w str])> {
    let (name, exact) = (arguments.value("--name").map(str::to_owned), arguments.has("--exact"));
    let (kind, index, value, rest) = match words {
        ["nth", index, value, rest @ ..] => ("nth", signed_integer(index)?, value, rest),
        ["nth", ..] => return usage("find nth NUMBER SELECTOR"),
        ["last", value, rest @ ..] => ("last", -1, value, rest),
        [kind, value, rest @ ..] => (*kind, 0, value, rest),
        _ => return usage(&format!("find {} VALUE", KINDS.join("|"))),
    };
    let value = (*value).to_owned();
    let locator = match kind {
        "role" => Locator::Role { value, name, exact },
        "text" => Locator::Text { value, exact },
        "label" => Locator::Label { value, exact },
        "placeholder" => Locator::Attribute { attribute: "placeholder", value, exact },
        "alt" => Locator::Attribute { attribute: "alt", value, exact },
        "title" => Locator::Attribute { attribute: "title", value, exact },
        "testid" => Locator::TestId { value },
        "first" | "last" | "nth" => Locator::Nth { value: selector(&value)?, index },
        _ => return unknown("locator", kind, &KINDS),
    };
    if kind != "role" && arguments.has("--name") {
        return Err(format!("--name goes with 'find role', not with 'find {kind}'"));
    }
    Ok((locator, rest))
}

fn signed_integer(word: &str) -> Parsed<i32> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    Ok(sign * integer(digits)?.cast_signed())
}

/// A noun phrase for messages: `button "Save"`, `the last "li"`.
impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exactly = |exact: &bool| if *exact { "exactly " } else { "" };
        match self {
            Locator::Css { value } => write!(f, "\"{value}\""),
            Locator::Nth { value, index: 0 } => write!(f, "the first \"{value}\""),
            Locator::Nth { value, index: -1 } => write!(f, "the last \"{value}\""),
            Locator::Nth { value, index } => write!(f, "\"{value}\" at index {index}"),
            Locator::Role { value, name: None, .. } => write!(f, "role {value}"),
            Locator::Role { value, name: Some(name), exact: false } => write!(f, "{value} \"{name}\""),
            Locator::Role { value, name: Some(name), exact: true } => write!(f, "{value} named exactly \"{name}\""),
            Locator::Text { value, exact } => write!(f, "text {}\"{value}\"", exactly(exact)),
            Locator::Label { value, exact } => write!(f, "the control labelled {}\"{value}\"", exactly(exact)),
            Locator::Attribute { attribute, value, exact } => {
                write!(f, "the element with {attribute} {}\"{value}\"", exactly(exact))
            }
            Locator::TestId { value } => write!(f, "test id \"{value}\""),
        }
    }
}
