//! Fetches the files that pages link, once for the run, and keeps only what they are compared by.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use regex::Regex;
use reqwest::Response;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use url::Url;

use super::client::SiteClient;
use super::http::{CookieJar, RequestError, get_with, media_type, read_up_to};
use super::model::Cookie;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::digest::{SHORT_DIGEST, short_digest};
use crate::support::fingerprints::without_fingerprints;
use crate::support::regexes::expression;

/// A larger file is compared by its length.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A larger text is compared as it is.
const MAX_TEXT_BYTES: usize = 8 << 20;

/// One site's.
#[derive(Default)]
pub struct LinkedFiles {
    fetched: Mutex<HashMap<Url, Arc<OnceCell<LinkedFile>>>>,
    off_limits: OnceLock<PathFilter>,
}

/// Takes a path under the base URL.
pub type PathFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct LinkedFile {
    /// Its digest, or else what the site answered.
    pub content: String,
    media_type: Option<String>,
    /// Why its content is not compared, if it is not.
    pub gap: Option<String>,
    /// The server did not say when it was last modified, so it may be made for each request.
    pub may_vary: bool,
    is_server_error: bool,
}

impl LinkedFile {
    fn answering(content: String) -> LinkedFile {
        LinkedFile { content, may_vary: true, ..LinkedFile::default() }
    }

    pub fn describe(&self, with_type: bool) -> String {
        match self.media_type.as_ref().filter(|_| with_type) {
            Some(media_type) => format!("{media_type}, {}", self.content),
            None => self.content.clone(),
        }
    }
}

impl LinkedFiles {
    pub fn leave_out(&self, filter: PathFilter) {
        self.off_limits.get_or_init(|| filter);
    }

    pub fn is_off_limits(&self, path: &str) -> bool {
        self.off_limits.get().is_some_and(|filter| filter(path))
    }

    pub fn has(&self, url: &Url) -> bool {
        self.entry(url).initialized()
    }

    fn entry(&self, url: &Url) -> Arc<OnceCell<LinkedFile>> {
        self.fetched.lock().expect("no panic under this lock").entry(url.clone()).or_default().clone()
    }

    /// `other` is the site that `site` is compared with. A file that `is_fresh` is fetched whether or not it has been.
    pub async fn fetch(
        &self,
        site: &Site,
        other: Option<&Site>,
        client: &SiteClient,
        url: &Url,
        cookies: &[Cookie],
        is_fresh: bool,
    ) -> LinkedFile {
        let sites: Vec<&Site> = other.into_iter().chain([site]).collect();
        let fetch_once = async || {
            let cookies = CookieJar::new(cookies.to_vec()).header_for(url);
            let read = |response: Response, _: Url| describe(response, &sites);
            get_with(&site.on_its_own_hosts(), client, url.clone(), Some(&cookies), read)
                .await
                .unwrap_or_else(|cause| LinkedFile { gap: Some(cause), ..LinkedFile::answering("no answer".into()) })
        };
        // What is kept for the whole run must not be a passing fault.
        let fetch = async || match fetch_once().await {
            LinkedFile { is_server_error: true, .. } => fetch_once().await,
            file => file,
        };
        if is_fresh {
            return fetch().await;
        }
        // Nor a gap in a capture, which each page that meets it must hear of.
        let unless_lacking = async || Some(fetch().await).filter(|_| !client.has_met_a_gap()).ok_or(());
        self.entry(url).get_or_try_init(unless_lacking).await.cloned().unwrap_or_default()
    }
}

async fn describe(mut response: Response, sites: &[&Site]) -> Result<LinkedFile, RequestError> {
    let status = response.status().as_u16();
    if let Some(location) = response.headers().get("location").filter(|_| response.status().is_redirection()) {
        let destination = without_query(location.to_str().unwrap_or_default());
        let gap = Some("it is on another host".to_owned());
        return Ok(LinkedFile {
            gap,
            ..LinkedFile::answering(format!("redirects to {}", without_fingerprints(destination)))
        });
    }
    let media_type = usual_name(media_type(response.headers()));
    if status != 200 || media_type == "text/html" {
        let answer = if status == 200 { "an HTML page".into() } else { status.to_string() };
        return Ok(LinkedFile { is_server_error: status >= 500, ..LinkedFile::answering(answer) });
    }
    let may_vary = !response.headers().contains_key("last-modified");
    let mut file = LinkedFile { media_type: Some(media_type), may_vary, ..LinkedFile::default() };
    let announced = response.content_length();
    let digest = match announced {
        Some(length) if length > MAX_FILE_BYTES => None,
        _ => digest_of_body(&mut response, sites).await?,
    };
    file.gap = digest.is_none().then(|| format!("it is over {} MB, and goes by its length", MAX_FILE_BYTES >> 20));
    file.content = match (digest, announced) {
        (Some(digest), _) => format!("sha256 {digest}"),
        (None, Some(length)) => format!("{length} bytes"),
        (None, None) => "very large".into(),
    };
    Ok(file)
}

/// Of a file that is at hand.
pub fn digest_of(bytes: &[u8], sites: &[&Site]) -> String {
    match str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_TEXT_BYTES) {
        Some(text) => short_digest(without_the_build(text, sites)),
        None => short_digest(bytes),
    }
}

/// `None` if it is too large.
async fn digest_of_body(response: &mut Response, sites: &[&Site]) -> Result<Option<String>, RequestError> {
    let start = read_up_to(response, MAX_TEXT_BYTES).await?;
    if start.len() <= MAX_TEXT_BYTES {
        return Ok(Some(digest_of(&start, sites)));
    }
    let (mut length, mut hasher) = (start.len() as u64, Sha256::new_with_prefix(start));
    while let Some(chunk) = response.chunk().await.map_err(|error| RequestError::no_answer(response.url(), &error))? {
        length += chunk.len() as u64;
        if length > MAX_FILE_BYTES {
            return Ok(None);
        }
        hasher.update(&chunk);
    }
    Ok(Some(hex::encode(&hasher.finalize()[..SHORT_DIGEST / 2])))
}

/// A feed or a manifest names its site, and a feed says when and by what it was built.
pub fn without_the_build(text: &str, sites: &[&Site]) -> String {
    static FIRST_ITEM: LazyLock<Regex> = LazyLock::new(|| expression(r"<(item|entry)[\s>]"));
    static BUILD: LazyLock<Regex> =
        LazyLock::new(|| expression(r"<(lastBuildDate|pubDate|updated|generator)\b[^>]*>[^<]*"));
    let is_feed = ["<rss", "<feed"].iter().any(|root| text[..text.floor_char_boundary(1000)].contains(root));
    let channel_end = if is_feed { FIRST_ITEM.find(text).map_or(text.len(), |item| item.start()) } else { 0 };
    let mut text = BUILD.replace_all(&text[..channel_end], "<$1>").into_owned() + &text[channel_end..];
    let mut bases: Vec<&str> = sites.iter().map(|site| site.base.as_str().trim_end_matches('/')).collect();
    bases.sort_by_key(|base| std::cmp::Reverse(base.len()));
    for base in bases {
        text = text.replace(base, "{base}").replace(&base.replace('/', r"\/"), "{base}");
    }
    text
}

/// Servers have two names for these.
fn usual_name(media_type: String) -> String {
    match &*media_type {
        "image/x-icon" => "image/vnd.microsoft.icon".into(),
        "text/xml" => "application/xml".into(),
        _ => media_type,
    }
}
