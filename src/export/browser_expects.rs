//! `expect` lines as Playwright's assertions, which retry in the same way.

use super::browser_locators::{all, first};
use super::script::{Code, call, if_true, object, regexp, string, strings, text_or_secret, user_regexp};
use crate::sources::journey::{Comparison, Expect, Expected, Matcher, RequestFilter, State, UrlFilter};
use crate::sources::patterns::UrlGlob;
use crate::sources::site::is_safe_method;

pub(super) fn expectation(expect: &Expect) -> Code {
    let timeout = || ("timeout", expect.timeout_ms.map(|milliseconds| milliseconds.to_string()));
    let not = if expect.negated { ".not" } else { "" };
    let assert = |subject: String, matcher: &str, arguments: Vec<String>, options: Option<String>| {
        let arguments = arguments.into_iter().map(Some).chain([options.or_else(|| object([timeout()]))]);
        Ok(call(&format!("await expect({subject}){not}.{matcher}"), arguments))
    };
    let poll = |value: String| call("await expect.poll", [Some(format!("() => {value}")), object([timeout()])]);
    match &expect.matcher {
        Matcher::State(target, State::Unchecked) => {
            assert(first(target)?, "toBeChecked", vec![], object([("checked", Some("false".into())), timeout()]))
        }
        Matcher::State(target, state) => assert(first(target)?, state_matcher(*state), vec![], None),
        Matcher::Text { target, inner_text, expected } => {
            let (matcher, value) = match expected.comparison {
                Comparison::Contains => ("toContainText", text_or_secret(&expected.text)),
                _ => ("toHaveText", value(expected)?),
            };
            let options = object([ignore_case(expected), ("useInnerText", if_true(*inner_text)), timeout()]);
            assert(first(target)?, matcher, vec![value], options)
        }
        Matcher::Value(target, expected) => assert(first(target)?, "toHaveValue", vec![value(expected)?], None),
        Matcher::Attribute { target, name, expected: None } => {
            assert(first(target)?, "toHaveAttribute", vec![string(name)], None)
        }
        Matcher::Attribute { target, name, expected: Some(expected) } => {
            let options = object([ignore_case(expected), timeout()]);
            assert(first(target)?, "toHaveAttribute", vec![string(name), value(expected)?], options)
        }
        Matcher::Class(target, Expected { text, comparison: Comparison::Contains, .. }) => {
            assert(first(target)?, "toContainClass", vec![text_or_secret(text)], None)
        }
        Matcher::Class(target, expected) => assert(first(target)?, "toHaveClass", vec![value(expected)?], None),
        Matcher::Count(target, number) => assert(all(target)?, "toHaveCount", vec![number.to_string()], None),
        Matcher::Title(expected) => assert("page".into(), "toHaveTitle", vec![value(expected)?], None),
        Matcher::Url(expected) => assert("page".into(), "toHaveURL", vec![url(expected)?], None),
        Matcher::SameDocument => Ok(format!("{}.toBe({})", poll("visit.sameDocument".into()), !expect.negated)),
        Matcher::Request(filter) if expect.negated => {
            Ok(format!("{}.toEqual([])", poll(requests("finishedOrPending", filter)?)))
        }
        Matcher::Request(filter) if is_write(filter) => Err("a monitor is read-only, so this is never sent".into()),
        Matcher::Request(filter) => Ok(format!("{}.not.toEqual([])", poll(requests("finished", filter)?))),
    }
}

fn state_matcher(state: State) -> &'static str {
    match state {
        State::Visible => "toBeVisible",
        State::Hidden => "toBeHidden",
        State::Attached => "toBeAttached",
        State::Checked | State::Unchecked => "toBeChecked",
        State::Enabled => "toBeEnabled",
        State::Disabled => "toBeDisabled",
        State::Focused => "toBeFocused",
        State::Editable => "toBeEditable",
        State::Empty => "toBeEmpty",
    }
}

fn ignore_case(expected: &Expected) -> (&'static str, Option<String>) {
    ("ignoreCase", if_true(expected.ignore_case))
}

fn value(Expected { text, comparison, ignore_case }: &Expected) -> Code {
    match comparison {
        Comparison::Equals => Ok(text_or_secret(text)),
        Comparison::Contains => Ok(call("containing", [Some(text_or_secret(text)), ignore_case.then(|| string("i"))])),
        Comparison::Regex => user_regexp(text, *ignore_case),
    }
}

fn url(expected: &Expected) -> Code {
    match expected.comparison {
        Comparison::Equals if expected.text.starts_with("$env:") => {
            Err("a monitor cannot take a glob from a secret: add --contains or --regex".into())
        }
        Comparison::Equals => Ok(glob(&expected.text.parse()?, expected.ignore_case)),
        _ => value(expected),
    }
}

pub(super) fn glob(glob: &UrlGlob, ignore_case: bool) -> String {
    regexp(string(glob.as_regex()), ignore_case)
}

fn is_write(filter: &RequestFilter) -> bool {
    let has_body = filter.body.is_some() || filter.larger_than.is_some();
    has_body || filter.method.as_deref().is_some_and(|method| !is_safe_method(method))
}

/// A call to one of the listing methods of `support/traffic.js`.
pub(super) fn requests(listing: &str, filter: &RequestFilter) -> Code {
    let url = filter.url.as_ref().map(|url| match url {
        UrlFilter::Glob(pattern) => glob(pattern, false),
        UrlFilter::Substring(text) => format!("containing({})", string(text)),
    });
    let fields = object([
        ("url", url),
        ("method", filter.method.as_deref().map(string)),
        ("types", (!filter.types.is_empty()).then(|| strings(&filter.types))),
        ("status", filter.status.as_ref().map(|codes| format!("[{}, {}]", codes.start(), codes.end()))),
        ("failed", if_true(filter.failed)),
        ("largerThan", filter.larger_than.map(|bytes| bytes.to_string())),
        ("body", filter.body.as_ref().map(value).transpose()?),
    ]);
    Ok(format!("visit.traffic.{listing}({})", fields.as_deref().unwrap_or("{}")))
}
