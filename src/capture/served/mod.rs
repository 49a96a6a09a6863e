//! A page that runs no script, read over plain HTTP with all that it can load in any window.
//!
//! Such a page is its bytes, so two with the same digest are the same in every state. Wherever a browser could get
//! something else than we do, or do more than load files, there is no digest.

mod markup;
mod mentions;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use scraper::{ElementRef, Html};
use tokio::sync::OnceCell;
use url::{Position, Url};

pub use self::markup::ServedMarkup;
use self::markup::is_read_as_utf8;
pub(super) use self::mentions::Mentions;
use super::css::Sheet;
use super::facts::{POLICY_HEADERS, own_file};
use super::http::Fetched;
use super::interstitial::{FEWEST_WORDS_OF_CONTENT, is_a_challenge, is_around_the_content};
use super::links::links_in;
use super::model::{Link, Note, NoteKind};
use super::reader::SiteReader;
use crate::support::addresses::is_download;
use crate::support::digest::quick_hash;
use crate::support::http_client::is_an_old_file;
use crate::support::wording::collapse;

const MAX_FILE_BYTES: usize = 16 << 20;
const MOST_FILES: usize = 400;
const FILES_AT_ONCE: usize = 6;
/// These run scripts, load what we do not look into, or change how addresses are read.
const ACTIVE_ELEMENTS: [&str; 10] =
    ["script", "iframe", "frame", "object", "embed", "video", "audio", "base", "template", "animate"];
/// These have the browser do more than show what it was sent.
const ACTIVE_HEADERS: [&str; 5] = ["set-cookie", "refresh", "link", "speculation-rules", "content-disposition"];

pub struct ServedPage {
    pub digest: u64,
    pub links: Vec<Link>,
    pub notes: Vec<Note>,
    /// It has so few words that it may be what the site answers to every address.
    pub is_short: bool,
    /// `None` if the page may be made for each request, or Chrome may read its text otherwise.
    pub markup: Option<ServedMarkup>,
}

/// What a page's files add to it.
#[derive(Default)]
struct Files {
    /// With their paths.
    digests: BTreeSet<(String, u64)>,
    styled_attributes: BTreeSet<String>,
    notes: Vec<Note>,
}

#[derive(Clone, Default)]
struct ServedFile {
    digest: u64,
    is_missing: bool,
    /// What a style sheet names in its turn.
    references: Vec<Reference>,
    styled_attributes: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Reference {
    url: Url,
    /// A style sheet names many files that no page needs, and some that are missing.
    is_in_a_sheet: bool,
}

/// One site's, each fetched once in a run.
#[derive(Default)]
pub struct ServedFiles(Mutex<HashMap<Url, Arc<OnceCell<Option<ServedFile>>>>>);

impl SiteReader {
    /// `page` is relative to the base URL.
    pub async fn served_page(&self, page: &str) -> Option<ServedPage> {
        let url = self.site.base.join(&format!("./{page}")).ok()?;
        let fetched = self.fetch_as_any_visitor(&url).await?;
        let is_a_page = header(&fetched, "content-type").starts_with("text/html");
        let is_a_file = fetched.headers.contains_key("last-modified");
        let html = text_of(&fetched).filter(|_| fetched.status == 200 && is_a_page && is_a_file)?;
        let ((references, styled_in_the_page), links, is_short) = {
            let document = Html::parse_document(html);
            let words = words_of_content(document.root_element());
            let is_short = words < FEWEST_WORDS_OF_CONTENT;
            // Only a browser can tell whether it is blank, or a challenge.
            if words == 0 || (is_short && may_challenge(&document)) {
                return None;
            }
            let links = self.without_secrets(links_in(&document, &url));
            (self.references_in(&document, &url)?, links, is_short)
        };
        if links.iter().any(|link| link.is_download || is_download(link.url.split('#').next().unwrap_or_default())) {
            return None;
        }
        let Files { digests, styled_attributes, notes } = self.files_at(references).await?;
        let surroundings = quick_hash((policy_of(&fetched), digests));
        let is_old = is_an_old_file(fetched.headers.get("last-modified").and_then(|date| date.to_str().ok()));
        let markup = (is_old && is_read_as_utf8(&header(&fetched, "content-type"), html)).then(|| ServedMarkup {
            html: html.trim_start_matches('\u{feff}').to_owned(),
            url,
            styled_attributes: &styled_attributes | &styled_in_the_page,
            surroundings,
        });
        Some(ServedPage { digest: quick_hash((html, surroundings)), links, notes, is_short, markup })
    }

    /// With the attributes that its own CSS uses. `None` if the page is more than markup.
    fn references_in(&self, document: &Html, page: &Url) -> Option<(Vec<Reference>, BTreeSet<String>)> {
        let (mut references, mut styled_attributes) = (Vec::new(), BTreeSet::new());
        for element in document.root_element().descendent_elements() {
            if is_active(element) {
                return None;
            }
            let mentions = Mentions::of(element);
            references.extend(mentions.addresses.iter().filter_map(|address| reference(address, page, false)));
            styled_attributes.extend(mentions.styled_attributes);
            let of_the_head = element.attr("content").filter(|_| is_preview_image(element));
            let own =
                of_the_head.and_then(|address| own_file(&self.site, self.other.as_ref(), page.join(address).ok()?));
            references.extend(own.map(|url| Reference { url, is_in_a_sheet: false }));
        }
        Some((references, styled_attributes))
    }

    async fn files_at(&self, mut pending: Vec<Reference>) -> Option<Files> {
        let (mut seen, mut files) = (BTreeSet::new(), Files::default());
        while !pending.is_empty() {
            let mut batch = pending.split_off(pending.len().saturating_sub(FILES_AT_ONCE));
            batch.retain(|reference| seen.insert(reference.clone()));
            let (allowed, refused): (Vec<_>, Vec<_>) = batch.iter().partition(|it| self.site.allows_host(&it.url));
            let refused_hosts = refused.iter().filter_map(|it| it.url.host_str());
            files.notes.extend(refused_hosts.map(|host| Note::new(NoteKind::RefusedHost, host)));
            // Another host may let one of the sites load a file and not the other.
            if seen.len() > MOST_FILES || allowed.iter().any(|it| !self.site.is_own_origin(&it.url)) {
                return None;
            }
            for (reference, file) in
                allowed.iter().zip(join_all(allowed.iter().map(|it| self.served_file(&it.url))).await)
            {
                let file = file.filter(|file| reference.is_in_a_sheet || !file.is_missing)?;
                files.digests.insert((reference.url[Position::BeforePath..].to_owned(), file.digest));
                files.styled_attributes.extend(file.styled_attributes);
                pending.extend(file.references);
            }
        }
        Some(files)
    }

    async fn served_file(&self, url: &Url) -> Option<ServedFile> {
        let fetch = async || {
            let fetched = self.fetch_as_any_visitor(url).await?;
            let mut file =
                ServedFile { digest: quick_hash((&fetched.body, policy_of(&fetched))), ..ServedFile::default() };
            match (fetched.status, header(&fetched, "content-type")) {
                (404, _) => return Some(ServedFile { is_missing: true, ..ServedFile::default() }),
                (200, kind) if kind.starts_with("text/css") => {
                    let sheet = Sheet::parse(text_of(&fetched)?);
                    file.references.extend(sheet.urls().filter_map(|it| reference(it, url, true)));
                    file.styled_attributes.extend(sheet.styled_attributes().cloned());
                }
                // In quirks mode, Chrome takes any text for a style sheet.
                (200, kind) if !kind.starts_with("text/html") && !url.path().ends_with(".css") => {}
                _ => return None,
            }
            Some(file)
        };
        let known =
            self.served_files.0.lock().expect("no panic under this lock").entry(url.clone()).or_default().clone();
        known.get_or_init(fetch).await.clone()
    }

    /// `None` unless a browser would get the same answer, and only show it.
    async fn fetch_as_any_visitor(&self, url: &Url) -> Option<Fetched> {
        let fetched = self.get_as_it_was(url.clone(), MAX_FILE_BYTES).await.ok()?;
        let varies_by = header(&fetched, "vary");
        let is_for_anyone = varies_by.split(',').all(|name| matches!(name.trim(), "" | "accept-encoding" | "origin"));
        let is_plain = is_for_anyone
            && !fetched.is_truncated
            && fetched.final_url[..Position::AfterPath] == url[..Position::AfterPath]
            && !ACTIVE_HEADERS.iter().any(|name| fetched.headers.contains_key(*name))
            && !names_a_host(&header(&fetched, "content-security-policy"));
        is_plain.then_some(fetched)
    }
}

/// In lower case, with repeats joined.
fn header(fetched: &Fetched, name: &str) -> String {
    let values = fetched.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    Vec::from_iter(values).join(",").to_lowercase()
}

fn policy_of(fetched: &Fetched) -> u64 {
    quick_hash(POLICY_HEADERS.map(|name| header(fetched, name)))
}

/// Only UTF-8 is sure to be read by us as Chrome reads it.
fn text_of(fetched: &Fetched) -> Option<&str> {
    str::from_utf8(&fetched.body).ok().filter(|text| !text.contains(['\0', '\u{1b}']))
}

/// The same policy may then allow a file on one site and bar it on the other.
fn names_a_host(policy: &str) -> bool {
    policy.contains('.') || policy.contains("localhost")
}

fn reference(address: &str, base: &Url, is_in_a_sheet: bool) -> Option<Reference> {
    let address = address.trim();
    let mut url = base.join(address).ok().filter(|url| url.scheme().starts_with("http"))?;
    url.set_fragment(None);
    (!address.is_empty() && !address.starts_with('#')).then_some(Reference { url, is_in_a_sheet })
}

fn is_active(element: ElementRef) -> bool {
    let has = |name: &str, value: &str| element.attr(name).is_some_and(|it| it.trim().eq_ignore_ascii_case(value));
    let is_a_policy = has("http-equiv", "content-security-policy");
    let hides_addresses = element.attr("href").is_some_and(|address| address.trim_start().starts_with("data:text/css"));
    ACTIVE_ELEMENTS.contains(&element.value().name())
        || element.value().attrs().any(|(name, _)| name.starts_with("on"))
        || has("type", "password")
        || has("http-equiv", "refresh")
        || hides_addresses
        || (is_a_policy && element.attr("content").is_some_and(names_a_host))
}

fn is_preview_image(element: ElementRef) -> bool {
    let names = ["property", "name"].into_iter().filter_map(|key| element.attr(key));
    names
        .map(str::to_lowercase)
        .any(|name| name.contains(":image") && name.split(':').skip(2).all(|it| it.ends_with("url") || it == "src"))
}

/// Names come from attributes too.
fn may_challenge(document: &Html) -> bool {
    let root = document.root_element();
    let attributes = root.descendent_elements().flat_map(|element| element.value().attrs()).map(|(_, value)| value);
    is_a_challenge(&collapse(&root.text().chain(attributes).collect::<String>()))
}

fn words_of_content(root: ElementRef) -> usize {
    let (mut words, mut pending) = (0, vec![root]);
    while let Some(element) = pending.pop().filter(|_| words < FEWEST_WORDS_OF_CONTENT) {
        let tag = element.value().name();
        if !matches!(tag, "head" | "style") && !is_around_the_content(tag, element.attr("role").unwrap_or_default()) {
            let texts = element.children().filter_map(|child| child.value().as_text());
            words += texts.map(|text| text.split_whitespace().count()).sum::<usize>();
            pending.extend(element.child_elements());
        }
    }
    words
}
