//! Files that did not load. They throw no error, and a tree seldom shows that they are missing.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use super::guard::{is_own_domain, is_telemetry};
use super::requests::{Request, RequestLog};
use crate::capture::addresses::without_query;
use crate::sources::site::Site;

const BARRED_INLINE: &str = "An inline script did not run: the content security policy bars it";
const REFUSED: &str = "Chrome refused it, for its integrity, type or imports, or by CORS or a content security policy";

/// For each address, a line with the first cause that was seen.
#[derive(Default)]
pub struct LostFiles(BTreeMap<String, String>);

impl LostFiles {
    /// This also finds what another file imports, for which there is no element.
    pub fn note_response(&mut self, request: &Request) {
        let is_file = matches!(&*request.kind, "Script" | "Stylesheet" | "Image" | "Font" | "Media" | "Document");
        let Some(response) = request.response.as_ref().filter(|_| is_file && !is_our_doing(request)) else { return };
        let is_mistyped = request.kind == "Stylesheet"
            && response.mime_type != "text/css"
            && response.header("content-type").is_some();
        let cause = match response.status {
            400.. => response.status.to_string(),
            200 if response.mime_type == "text/html" && request.kind != "Document" => "it is an HTML page".into(),
            200 if is_mistyped => format!("its type is {}", response.mime_type),
            _ => return,
        };
        self.add(&request.kind, &request.url, cause);
    }

    /// What `lost_files.js` saw. An inline script goes by the URL of its document.
    pub fn note_element(&mut self, kind: &str, url: &str, requests: &RequestLog) {
        if kind == "Inline" {
            self.0.insert(format!("{url}#inline"), BARRED_INLINE.into());
            return;
        }
        let request = requests.all.iter().rfind(|request| request.url == url);
        if !request.is_some_and(is_our_doing) {
            let unanswered = request.filter(|request| request.response.is_none());
            let error = unanswered.and_then(|request| request.error.as_deref());
            self.add(kind, url, error.filter(|it| !["", "net::ERR_FAILED"].contains(it)).unwrap_or(REFUSED).into());
        }
    }

    /// For a page whose status is told in another way.
    pub fn forget(&mut self, page: &Request) {
        self.0.remove(page.address());
    }

    fn add(&mut self, kind: &str, url: &str, cause: String) {
        let address = without_query(url);
        self.0.entry(address.to_owned()).or_insert_with(|| format!("{kind} {address} did not load: {cause}"));
    }

    /// For the site's own files.
    pub fn lines(&self, site: &Site) -> BTreeSet<String> {
        let is_own = |address: &str| Url::parse(address).is_ok_and(|it| is_own_domain(site, &it) && !is_telemetry(&it));
        self.0.iter().filter(|(address, _)| is_own(address)).map(|(_, line)| line.clone()).collect()
    }
}

/// Our pace, our guard, or a step that left the page.
fn is_our_doing(request: &Request) -> bool {
    match request.status() {
        Some(status) => status == 429,
        None => request.error.is_some() && !request.has_failed_on_the_way(),
    }
}
