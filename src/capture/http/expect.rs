//! Judges a response by its request's `@expect` lines.

use std::cell::LazyCell;

use reqwest::header::HeaderMap;

use super::headers::{joined, values};
use super::transport::RequestError;
use crate::sources::http::{Check, Expectation};
use crate::support::json::{Json, PathStep};

pub fn check(
    expectations: &[Expectation],
    status: u16,
    headers: &HeaderMap,
    text: Option<&str>,
) -> Result<(), RequestError> {
    let json = LazyCell::new(|| text.and_then(Json::parse));
    for expectation in expectations {
        let outcome = match &expectation.check {
            Check::Status(range) if range.contains(&status) => Ok(()),
            Check::Status(_) => Err(format!("the status is {status}")),
            Check::HeaderContains { name, value } => check_header(headers, name, value),
            Check::JsonEquals { path, value } => select(&json, path).and_then(|found| {
                found.iter().find(|found| found.text() != *value).map_or(Ok(()), |other| Err(describe(other)))
            }),
            Check::JsonContains { path, value } => select(&json, path).and_then(|found| {
                if found.iter().any(|found| contains(found, value)) { Ok(()) } else { Err(describe(found[0])) }
            }),
        };
        outcome
            .map_err(|actual| format!("expected {}, but {actual}", expectation.written))
            .map_err(RequestError::at(expectation.line))?;
    }
    Ok(())
}

fn check_header(headers: &HeaderMap, name: &str, value: &str) -> Result<(), String> {
    if values(headers, name).any(|actual| actual.to_lowercase().contains(&value.to_lowercase())) {
        return Ok(());
    }
    Err(match joined(headers, name) {
        None => "there is no such header".to_owned(),
        Some(_) if name.eq_ignore_ascii_case("set-cookie") => "no cookie has that".to_owned(),
        Some(actual) => format!("it is {actual}"),
    })
}

/// At least one value.
fn select<'a>(json: &'a Option<Json<'a>>, path: &[PathStep]) -> Result<Vec<&'a Json<'a>>, String> {
    let found = json.as_ref().ok_or("the body is not JSON")?.select(path);
    if found.is_empty() { Err("the body has nothing there".into()) } else { Ok(found) }
}

fn contains(found: &Json, value: &str) -> bool {
    match found {
        Json::Array(items) => items.iter().any(|item| item.text() == value),
        other => other.text().contains(value),
    }
}

fn describe(found: &Json) -> String {
    format!("it is {}", found.compact())
}
