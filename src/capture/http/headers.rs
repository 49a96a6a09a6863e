//! Which response headers are recorded, and how.

use std::borrow::Cow;
use std::collections::BTreeMap;

use reqwest::header::HeaderMap;
use url::Url;

use super::cookie_date;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum HeaderScope {
    /// All but those of the moment or the transport; of a cookie, its name and attributes.
    #[default]
    All,
    /// `content-type` and `location`.
    Transcript,
}

/// Headers that belong to the moment or the transport. A final `*` stands for any ending.
#[rustfmt::skip]
pub(super) const IGNORED: &[&str] = &[
    "age", "date", "etag", "expires", "last-modified", "retry-after",
    "alt-svc", "connection", "content-encoding", "content-length", "keep-alive", "proxy-connection", "trailer",
    "transfer-encoding", "upgrade", "via",
    "content-digest", "content-md5", "digest", "repr-digest",
    "request-id", "request-context", "traceparent", "traceresponse", "tracestate", "x-b3-*", "x-cloud-trace-context",
    "x-correlation-id", "x-request-id", "x-trace-id",
    "server-timing", "x-envoy-upstream-service-time", "x-process-time", "x-response-time", "x-runtime", "x-timer",
    "ratelimit", "ratelimit-remaining", "ratelimit-reset", "x-ratelimit-remaining", "x-ratelimit-reset",
    "x-ratelimit-used",
    "cache-status", "cf-cache-status", "cf-ray", "fly-request-id", "nel", "report-to", "reporting-endpoints",
    "x-amz-apigw-id", "x-amz-cf-*", "x-amz-id-2", "x-amz-request-id", "x-amz-version-id", "x-amzn-requestid",
    "x-amzn-trace-id", "x-azure-ref", "x-cache", "x-cache-*", "x-fastly-request-id", "x-github-request-id",
    "x-ms-request-id", "x-nf-request-id", "x-proxy-cache", "x-served-by", "x-varnish", "x-vercel-cache", "x-vercel-id",
];

/// Each value of a header. Bytes that are not UTF-8 are read as Latin-1, so that no two values become equal.
pub fn values<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    headers.get_all(name).into_iter().map(|value| match str::from_utf8(value.as_bytes()) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => encoding_rs::mem::decode_latin1(value.as_bytes()),
    })
}

pub fn joined(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.contains_key(name).then(|| values(headers, name).collect::<Vec<_>>().join(", "))
}

pub fn record(headers: &HeaderMap, url: &Url, scope: HeaderScope, chosen: &[String]) -> BTreeMap<String, String> {
    let is_recorded = |name: &&str| match (scope, *name) {
        (_, "authorization" | "proxy-authorization" | "cookie") | (HeaderScope::Transcript, "set-cookie") => false,
        _ if chosen.iter().any(|chosen| chosen.eq_ignore_ascii_case(name)) => true,
        (HeaderScope::Transcript, name) => matches!(name, "content-type" | "location"),
        (HeaderScope::All, name) => !IGNORED
            .iter()
            .any(|ignored| ignored.strip_suffix('*').map_or(*ignored == name, |start| name.starts_with(start))),
    };
    let value = |name| match name {
        "set-cookie" => {
            let mut cookies: Vec<String> = values(headers, name).map(|cookie| describe_cookie(&cookie, url)).collect();
            cookies.sort();
            cookies.join(", ")
        }
        _ => joined(headers, name).unwrap_or_default(),
    };
    headers.keys().map(|name| name.as_str()).filter(is_recorded).map(|name| (name.to_owned(), value(name))).collect()
}

/// `id; httponly; path=/`: the name, then the attributes in one spelling and order.
pub fn describe_cookie(set_cookie: &str, url: &Url) -> String {
    let mut parts = set_cookie.split(';').map(str::trim);
    let name = parts.next().and_then(|pair| pair.split_once('=')).map_or("", |(name, _)| name.trim());
    let describe = |attribute: &str| {
        let Some((key, value)) = attribute.split_once('=') else { return attribute.to_lowercase() };
        let (key, value) = (key.trim().to_lowercase(), value.trim());
        match key.as_str() {
            "expires" if is_past(value) => "expired".to_owned(),
            "expires" => key,
            "path" => format!("path={value}"),
            "domain" if url.host_str().is_some_and(|host| value.trim_start_matches('.').eq_ignore_ascii_case(host)) => {
                "domain={host}".to_owned()
            }
            _ => format!("{key}={}", value.to_lowercase()),
        }
    };
    let mut attributes: Vec<String> = parts.filter(|part| !part.is_empty()).map(describe).collect();
    attributes.sort();
    attributes.insert(0, name.to_owned());
    attributes.join("; ")
}

fn is_past(date: &str) -> bool {
    cookie_date::parse(date).is_some_and(|at| at <= jiff::Timestamp::now())
}
