//! Files and data that did not load. They throw no error, and a tree seldom shows that they are missing.

use std::collections::BTreeMap;

use url::Url;

use super::requests::{Request, RequestLog};
use crate::browser::data::LostFile;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::safety::is_telemetry;

const BARRED_INLINE: &str = "An inline script did not run: the content security policy bars it";
const REFUSED: &str = "Chrome refused it, for its integrity, type or imports, or by CORS or a content security policy";
const UNDECODABLE: &str = "Chrome could not decode it, or refused it";

/// By address.
#[derive(Default)]
pub struct LostFiles(BTreeMap<String, LostFile>);

impl LostFiles {
    /// This also finds what another file imports, for which there is no element.
    pub fn note_response(&mut self, request: &Request) {
        if is_our_doing(request) {
            return;
        }
        let cause = match &*request.kind {
            "Script" | "Stylesheet" | "Image" | "Font" | "Media" | "Document" => why_no_file(request),
            "Fetch" | "XHR" | "EventSource" => why_no_data(request),
            _ => None,
        };
        if let Some(cause) = cause {
            self.add(&request.kind, &request.url, &cause);
        }
    }

    /// What `lost_files.js` saw. An inline script goes by the URL of its document.
    pub fn note_element(&mut self, kind: &str, url: &str, requests: &RequestLog) {
        if kind == "Inline" {
            let file = LostFile { kind: kind.into(), address: format!("{url}#inline"), message: BARRED_INLINE.into() };
            self.0.insert(file.address.clone(), file);
            return;
        }
        let request = requests.all.iter().rfind(|request| request.url == url);
        if !request.is_some_and(is_our_doing) {
            let unanswered = request.filter(|request| request.response.is_none());
            let error = unanswered.and_then(|request| request.error.as_deref());
            let otherwise = if kind == "Image" { UNDECODABLE } else { REFUSED };
            self.add(kind, url, error.filter(|it| !["", "net::ERR_FAILED"].contains(it)).unwrap_or(otherwise));
        }
    }

    /// For a page whose status is told in another way.
    pub fn forget(&mut self, page: &Request) {
        self.0.remove(page.address());
    }

    fn add(&mut self, kind: &str, url: &str, cause: &str) {
        let address = match kind {
            "Image" | "Fetch" | "XHR" => with_naming_parameters(url),
            _ => without_query(url).to_owned(),
        };
        // Which of the two a script asks with is its own business.
        let kind = if matches!(kind, "Fetch" | "XHR" | "EventSource") { "Data" } else { kind };
        let message = format!("{kind} {address} did not load: {cause}");
        self.0.entry(address.clone()).or_insert(LostFile { kind: kind.to_owned(), address, message });
    }

    pub fn of_site(&self, site: &Site) -> Vec<LostFile> {
        let is_own =
            |address: &str| Url::parse(address).is_ok_and(|url| site.is_own_domain(&url) && !is_telemetry(&url));
        self.0.values().filter(|file| is_own(&file.address)).cloned().collect()
    }
}

fn why_no_file(request: &Request) -> Option<String> {
    let response = request.response.as_ref()?;
    let is_mistyped =
        request.kind == "Stylesheet" && response.mime_type != "text/css" && response.header("content-type").is_some();
    match response.status {
        400.. => Some(response.status.to_string()),
        200 if response.mime_type == "text/html" && request.kind != "Document" => Some("it is an HTML page".into()),
        200 if is_mistyped => Some(format!("its type is {}", response.mime_type)),
        _ => None,
    }
}

fn why_no_data(request: &Request) -> Option<String> {
    let is_json_file = request.address().ends_with(".json");
    match &request.response {
        Some(response) if response.status >= 400 => Some(response.status.to_string()),
        // A single-page app answers with its shell for whatever is missing.
        Some(response) if response.status == 200 && response.mime_type == "text/html" && is_json_file => {
            Some("it is an HTML page".into())
        }
        // A stream may be cut at any time, and is then opened again.
        Some(_) if request.kind == "EventSource" => None,
        _ => request.error.clone().filter(|_| request.has_failed_on_the_way()),
    }
}

/// An image resizer or an API tells what is wanted by its query, so that one lost thing would hide the next without
/// it. Numbers, times, hashes and tokens are left out, as they differ between readings and may be secret.
fn with_naming_parameters(url: &str) -> String {
    let Some((address, query)) = url.split_once('?') else { return url.to_owned() };
    let extension = address.rsplit('/').next().and_then(|name| Some(name.rsplit_once('.')?.1));
    let is_a_program = extension.is_none_or(|extension| matches!(extension, "php" | "aspx" | "ashx" | "cgi" | "jsp"));
    let is_a_name = |pair: &&str| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let is_a_word = value.len() <= 32 && value.chars().all(|c| c.is_ascii_lowercase() || "_-".contains(c));
        let is_a_path = value.starts_with("%2F") || value.starts_with('/');
        is_a_path || (is_a_word && matches!(name, "action" | "op" | "do" | "type" | "method" | "query" | "route"))
    };
    let names: Vec<&str> = query.split('&').filter(|_| is_a_program).filter(is_a_name).collect();
    if names.is_empty() { address.to_owned() } else { format!("{address}?{}", names.join("&")) }
}

/// Our pace, our guard, or a step that left the page.
fn is_our_doing(request: &Request) -> bool {
    match request.status() {
        Some(status) => status == 429,
        None => request.error.is_some() && !request.has_failed_on_the_way(),
    }
}
