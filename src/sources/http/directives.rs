//! The `# @name value` comments that belong to one request.

use std::time::Duration;

use super::grammar::{Rule, classify};
use super::syntax::{Check, Expectation, Request};
use crate::sources::metadata;
use crate::support::json::parse_path;
use crate::support::wording::did_you_mean;

pub const REQUEST_DIRECTIVES: [&str; 6] = ["name", "no-redirect", "no-cookie-jar", "timeout", "readonly", "expect"];
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub fn is_known(name: &str) -> bool {
    REQUEST_DIRECTIVES.contains(&name) || metadata::DIRECTIVES.contains(&name)
}

/// Editors have directives of their own, which are comments here; but a mistyped `@expect` would check nothing.
pub fn check_unknown(name: &str) -> Result<(), String> {
    if name == "prompt" {
        return Err("@prompt is not supported: remove it and pass --var NAME=VALUE".into());
    }
    match did_you_mean(name, REQUEST_DIRECTIVES.into_iter().chain(metadata::DIRECTIVES)) {
        hint if hint.is_empty() => Ok(()),
        hint => Err(format!("unknown directive '@{name}'{hint}")),
    }
}

pub fn apply(request: &mut Request, name: &str, value: &str, line: usize) -> Result<(), String> {
    match name {
        "name" => {
            let value = value.strip_prefix('=').unwrap_or(value).trim_start();
            if value.is_empty() || value.contains(|c: char| c == '.' || c.is_whitespace()) {
                return Err("@name needs one word with no dots".into());
            }
            request.name = Some(value.to_owned());
        }
        "timeout" => {
            let advice = "@timeout needs a time above zero and up to a day, such as 500 ms, 10 s or 2 m";
            request.timeout = Some(parse_timeout(value).ok_or(advice)?);
        }
        "expect" => request.expectations.push(Expectation { line, written: value.into(), check: parse_check(value)? }),
        _ if !value.is_empty() => return Err(format!("@{name} takes no value")),
        "no-redirect" => request.no_redirect = true,
        "no-cookie-jar" => request.no_cookie_jar = true,
        _ => request.readonly = true,
    }
    Ok(())
}

fn parse_timeout(value: &str) -> Option<Duration> {
    let (number, seconds_per_unit) = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("", 1.0)]
        .into_iter()
        .find_map(|(unit, seconds)| Some((value.strip_suffix(unit)?, seconds)))?;
    let timeout = Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * seconds_per_unit).ok()?;
    (!timeout.is_zero() && timeout <= MAX_TIMEOUT).then_some(timeout)
}

fn parse_check(text: &str) -> Result<Check, String> {
    match classify(Rule::expectation, text) {
        (Rule::expect_status, [status, _, _]) => {
            let class = u16::from(status.as_bytes()[0] - b'0') * 100;
            Ok(Check::Status(status.parse().map_or(class..class + 100, |code| code..code + 1)))
        }
        (Rule::expect_header, [name, value, _]) => {
            Ok(Check::HeaderContains { name: name.to_owned(), value: parse_value(value)? })
        }
        (Rule::expect_json, [path, comparison, value]) => {
            let (path, value) = (parse_path(path)?, parse_value(value)?);
            Ok(if comparison == "equals" {
                Check::JsonEquals { path, value }
            } else {
                Check::JsonContains { path, value }
            })
        }
        _ => Err("write @expect status 200 (or 2xx), @expect header NAME ~ VALUE, \
                  or @expect json PATH equals VALUE (or contains VALUE)"
            .into()),
    }
}

fn parse_value(value: &str) -> Result<String, String> {
    if !value.starts_with('"') {
        return Ok(value.to_owned());
    }
    serde_json::from_str(value).map_err(|_| "a value that starts with a double quote must be one JSON string".into())
}
