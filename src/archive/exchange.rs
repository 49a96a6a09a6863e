//! One request, and what came of it.

use std::collections::BTreeMap;

use percent_encoding::percent_decode;
use serde::{Deserialize, Serialize};

use crate::support::digest::short_digest;
use crate::support::http_client::is_an_old_file;
use crate::support::safety::is_credential;
use crate::support::secrets::Secrets;

pub const MAX_BODY_BYTES: usize = 128 << 20;
/// In place of a cookie's or a credential's value.
pub const NOT_KEPT: &str = "not-kept-by-journeys";
/// As in the Fetch standard. Chrome adds the real one after we have seen a request.
pub const DESTINATION: &str = "sec-fetch-dest";
/// The browser sets these by itself, and they do not say what is asked for.
const INCIDENTAL: [&str; 10] = [
    "accept-encoding",
    "accept-language",
    "cache-control",
    "cookie",
    "if-",
    "origin",
    "pragma",
    "referer",
    "sec-",
    "upgrade-",
];

/// Who asks, and for what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Document,
    /// A script's own request.
    Data,
    /// What else a page loads.
    Resource,
    /// We do, without a browser.
    Plain,
    /// An `.http` file does, so every header counts.
    Written,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Those that may select the answer, by their lower-case names.
    pub headers: BTreeMap<String, String>,
    pub(super) body: RequestBody,
}

/// A file holds only the digest, which is taken once all secrets are known.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum RequestBody {
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Digest(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    Answered(Response),
    /// On the way, as when a host is unknown.
    Failed,
    /// The page gave it up.
    Aborted,
    /// It was still open when the page was read.
    Unanswered,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub reason: String,
    pub headers: Vec<(String, String)>,
    /// Without its content encoding.
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
    /// Only its start was read.
    pub is_truncated: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub request: Request,
    /// The page or journey that asked. Empty for a file, which is the same for all.
    pub scope: String,
    /// How often the same reading had asked for it before.
    pub occurrence: u32,
    pub outcome: Outcome,
}

impl Destination {
    pub fn of_resource_type(kind: &str) -> Destination {
        match kind {
            "Document" => Destination::Document,
            "Fetch" | "XHR" | "EventSource" | "Preflight" => Destination::Data,
            _ => Destination::Resource,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Destination::Document => "document",
            Destination::Data => "empty",
            Destination::Resource => "resource",
            Destination::Plain => "plain",
            Destination::Written => "http-file",
        }
    }
}

impl Request {
    pub fn new<'a>(
        method: &str,
        url: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: &[u8],
        destination: Destination,
    ) -> Request {
        let selecting = |(name, value): (&str, &str)| {
            let name = name.to_ascii_lowercase();
            let value = match &*name {
                _ if destination == Destination::Written => value,
                "user-agent" => value.contains("Mobile").then_some("Mobile")?,
                "accept" if ["*/*", "text/html,", "text/css,", "image/"].iter().any(|it| value.starts_with(it)) => {
                    return None;
                }
                "range" if value == "bytes=0-" => return None,
                name if INCIDENTAL.iter().any(|start| name.starts_with(start)) => return None,
                _ => value,
            };
            let value = if is_credential(&name) { NOT_KEPT } else { value };
            Some((name, value.to_owned()))
        };
        let mut headers: BTreeMap<String, String> = headers.into_iter().filter_map(selecting).collect();
        headers.insert(DESTINATION.into(), destination.word().into());
        let mut body = body.to_vec();
        // A browser draws the boundary of a form at random.
        if let Some((kind, boundary)) =
            headers.get("content-type").cloned().as_ref().and_then(|it| it.split_once("boundary="))
        {
            body = String::from_utf8_lossy(&body).replace(boundary, "").into_bytes();
            headers.insert("content-type".into(), kind.to_owned());
        }
        let url = url.split('#').next().unwrap_or_default().to_owned();
        Request { method: method.to_owned(), url, headers, body: RequestBody::Bytes(body) }
    }

    pub fn is_for(&self, destination: Destination) -> bool {
        self.headers.get(DESTINATION).is_some_and(|word| word == destination.word())
    }

    /// As a file has it.
    pub(super) fn without(mut self, secrets: &Secrets) -> Request {
        secrets.redact_in_place(&mut self.url);
        self.headers.values_mut().for_each(|value| secrets.redact_in_place(value));
        if let RequestBody::Bytes(bytes) = self.body {
            let decoded = Vec::from_iter(percent_decode(&secrets.redact_bytes(bytes)));
            self.body = RequestBody::Digest(if decoded.is_empty() { String::new() } else { short_digest(decoded) });
        }
        self
    }

    pub(super) fn body_key(&self) -> &[u8] {
        match &self.body {
            RequestBody::Bytes(bytes) => bytes,
            RequestBody::Digest(digest) => digest.as_bytes(),
        }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    pub fn is_a_redirect(&self) -> bool {
        (300..400).contains(&self.status) && self.header("location").is_some()
    }

    /// Whether the site would give any page the same again, so that once is enough.
    pub(super) fn is_a_file(&self, request: &Request) -> bool {
        let modified = self.header("last-modified");
        let is_old = is_an_old_file(modified);
        let is_cached =
            self.header("cache-control").is_some_and(|it| it.contains("max-age") && !it.contains("max-age=0"));
        let has_a_version = modified.is_some() || is_cached || self.header("etag").is_some() || self.status == 404;
        request.method == "GET"
            && !request.is_for(Destination::Written)
            && !self.is_truncated
            && !self.is_a_redirect()
            && (is_old || (has_a_version && request.is_for(Destination::Resource)))
    }

    pub(super) fn without(mut self, secrets: &Secrets) -> Response {
        self.headers.retain(|(name, _)| {
            !["content-encoding", "transfer-encoding"].iter().any(|it| name.eq_ignore_ascii_case(it))
                && !name.starts_with(':')
        });
        let had_a_body = !self.body.is_empty() && !self.is_truncated;
        self.body = secrets.redact_bytes(self.body);
        for (name, value) in &mut self.headers {
            *value = match &*name.to_ascii_lowercase() {
                "content-length" if had_a_body => self.body.len().to_string(),
                "set-cookie" => without_its_value(value),
                _ => secrets.redact(value),
            };
        }
        self
    }
}

/// A cookie's name and attributes are compared.
fn without_its_value(set_cookie: &str) -> String {
    let (pair, attributes) = set_cookie.split_at(set_cookie.find(';').unwrap_or(set_cookie.len()));
    match pair.split_once('=') {
        Some((_, "")) => set_cookie.to_owned(),
        Some((name, _)) => format!("{name}={NOT_KEPT}{attributes}"),
        None => format!("{NOT_KEPT}{attributes}"),
    }
}
