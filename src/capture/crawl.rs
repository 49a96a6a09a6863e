//! Finds a site's pages over plain HTTP: in its `robots.txt`, its sitemaps and its HTML.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use scraper::Html;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::http::Fetched;
use super::links::links_in;
use super::model::{Link, Note, NoteKind};
use super::reader::SiteReader;
use super::robots::Robots;
use crate::sources::site::{Site, is_local};
use crate::sources::sitemap::{MAX_SITEMAP_BYTES, Sitemap};

const MAX_SITEMAPS: usize = 1000;
/// RFC 9309 asks for 500 KiB at least.
const MAX_ROBOTS_BYTES: usize = 4 << 20;
const MAX_PAGE_BYTES: usize = 16 << 20;
const PAUSE_BEFORE_RETRY: Duration = Duration::from_millis(700);
pub const MISSING_PAGE: &str = "journeys-missing-page";
pub const ROBOTS_PATH: &str = "/robots.txt";

/// What a site says about itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SiteMap {
    /// Relative to the base URL.
    pub pages: BTreeSet<String>,
    /// Origins on a developer's machine that the sitemaps name, other than those of the sites.
    pub local_origins: BTreeSet<String>,
    /// Sitemaps that an index or `robots.txt` names, and that are missing, malformed or too many.
    pub unreadable: Vec<String>,
    /// Files of which it is unknown what they say, since the server failed.
    pub unavailable: Vec<UnavailableFile>,
    pub notes: Vec<Note>,
    pub robots_txt: String,
    /// What the site answers for a page that it does not have.
    pub missing_page: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct UnavailableFile {
    pub path: String,
    /// As the end of a sentence about the file.
    pub cause: String,
}

struct PendingSitemap {
    url: Url,
    /// Otherwise it is only where sitemaps usually are.
    is_announced: bool,
}

impl SiteReader {
    /// `other` is the site that this one is compared with, whose address a preview's sitemap often has.
    pub async fn site_map(&self, other: &Site, is_excluded: impl Fn(&str) -> bool) -> SiteMap {
        let site = &self.site;
        let at = |path: &str| site.base.join(path).expect("a valid path");
        let mut map = SiteMap::default();
        let read_robots_txt = async {
            if !is_excluded(ROBOTS_PATH) {
                self.read_robots_txt(at(ROBOTS_PATH), &mut map).await;
            }
        };
        (map.missing_page, ()) = tokio::join!(self.answer_for(MISSING_PAGE), read_robots_txt);
        let robots = Robots::parse(&map.robots_txt);
        map.notes.extend(robots.unusable_lines.iter().map(|line| {
            Note::new(NoteKind::Limit, format!("line {line} of the robots.txt of {} is too long to use", site.label))
        }));

        let announced = |address: &str| {
            let url = site.base.join(address).ok()?;
            let page = page_under(&url, [site, other]);
            let url = page.map_or_else(|| at(&url[Position::BeforePath..]), |page| at(&format!("./{page}")));
            Some(PendingSitemap { url, is_announced: true })
        };
        let usual = ["/sitemap.xml", "sitemap.xml"].map(|path| PendingSitemap { url: at(path), is_announced: false });
        let mut pending = Vec::from(usual);
        pending.extend(robots.sitemaps().iter().filter_map(|address| announced(address)));
        let mut seen = HashSet::new();
        while let Some(PendingSitemap { url, is_announced }) = pending.pop() {
            if !site.is_own_origin(&url) || is_excluded(url.path()) || !seen.insert(url.clone()) {
                continue;
            }
            let sitemap = if seen.len() > MAX_SITEMAPS { Ok(None) } else { self.read_sitemap(&url).await };
            match sitemap {
                Ok(Some(Sitemap { is_index: true, entries })) => {
                    pending.extend(entries.iter().filter_map(|entry| announced(&entry.address)));
                }
                Ok(Some(Sitemap { entries, .. })) => {
                    let named = entries.iter().filter_map(|entry| Url::parse(&entry.address).ok());
                    let local =
                        named.filter(|url| is_local(url) && !site.is_own_origin(url) && !other.is_own_origin(url));
                    map.local_origins.extend(local.map(|url| url.origin().ascii_serialization()));
                    map.pages
                        .extend(entries.iter().filter_map(|entry| listed_page(&entry.address, &url, [site, other])));
                }
                Ok(None) => map.unreadable.extend(is_announced.then(|| url.path().to_owned())),
                Err(file) => map.unavailable.push(file),
            }
        }
        map
    }

    async fn read_robots_txt(&self, url: Url, map: &mut SiteMap) {
        match self.fetch_file(&url, MAX_ROBOTS_BYTES).await {
            Ok(Some(Fetched { body, is_truncated, .. })) => {
                map.robots_txt = encoding_rs::UTF_8.decode(&body).0.into_owned();
                if is_truncated {
                    // Half a rule would bar more, or allow more, than was meant.
                    map.robots_txt.truncate(map.robots_txt.rfind(['\n', '\r']).unwrap_or(0));
                    let (label, limit) = (&self.site.label, MAX_ROBOTS_BYTES >> 20);
                    let detail = format!("only the first {limit} MB of the robots.txt of {label} are heeded");
                    map.notes.push(Note::new(NoteKind::Limit, detail));
                }
            }
            Ok(None) => {}
            Err(file) => map.unavailable.push(file),
        }
    }

    async fn read_sitemap(&self, url: &Url) -> Result<Option<Sitemap>, UnavailableFile> {
        let fetched = self.fetch_file(url, MAX_SITEMAP_BYTES).await?;
        let whole = fetched.filter(|fetched| !fetched.is_truncated && self.site.is_own_host(&fetched.final_url));
        Ok(whole.and_then(|fetched| Sitemap::parse(&fetched.body).ok()))
    }

    /// `None` if the site says that there is no such file for us.
    async fn fetch_file(&self, url: &Url, max_bytes: usize) -> Result<Option<Fetched>, UnavailableFile> {
        let fetch = async || match self.get(url.clone(), max_bytes).await {
            Ok(Fetched { status: status @ (408 | 429 | 500..), .. }) => Err(format!("answers {status}")),
            Ok(fetched) => Ok(Some(fetched).filter(|fetched| fetched.status == 200)),
            Err(cause) => Err(format!("could not be fetched ({cause})")),
        };
        if let Ok(answer) = fetch().await {
            return Ok(answer);
        }
        tokio::time::sleep(PAUSE_BEFORE_RETRY).await;
        fetch().await.map_err(|cause| UnavailableFile { path: url.path().to_owned(), cause })
    }

    /// A page's status, and where it was redirected to, if anywhere. `None` if the site gives no clear answer.
    pub async fn answer_for(&self, page: &str) -> Option<String> {
        let url = self.url_of(page)?;
        let mut fetched = self.get_crawled(url.clone(), 0).await.ok()?;
        if fetched.status >= 500 {
            fetched = self.get_crawled(url.clone(), 0).await.ok()?;
        }
        let reached = &fetched.final_url[..Position::AfterPath];
        match fetched.status {
            429 => None,
            status if status >= 400 || reached == &url[..Position::AfterPath] => Some(status.to_string()),
            status => Some(format!("{status} at {reached}")),
        }
    }

    fn url_of(&self, page: &str) -> Option<Url> {
        self.site.base.join(&format!("./{}", self.moved(page).as_deref().unwrap_or(page))).ok()
    }

    /// The links in a page's HTML, which takes no browser.
    pub async fn served_links(&self, page: &str) -> Vec<Link> {
        let Some(url) = self.url_of(page) else { return Vec::new() };
        let Ok(Some(fetched)) = self.fetch_file(&url, MAX_PAGE_BYTES).await else { return Vec::new() };
        self.without_secrets(links_in(
            &Html::parse_document(&String::from_utf8_lossy(&fetched.body)),
            &fetched.final_url,
        ))
    }

    pub(super) fn without_secrets(&self, mut links: Vec<Link>) -> Vec<Link> {
        links.iter_mut().for_each(|link| self.site.query.remove_from(&mut link.url));
        links.retain(|link| self.site.secrets.redact(&link.url) == link.url);
        links
    }
}

/// The page that an entry of the sitemap at `sitemap` stands for, relative to the base URL of the first of `sites`.
fn listed_page(entry: &str, sitemap: &Url, sites: [&Site; 2]) -> Option<String> {
    let [site, _] = sites;
    let page = site.base.join(entry).ok()?;
    let names_another_root = site.relative(sitemap).is_some() && !site.is_own_origin(&page);
    let from_that_root = || page[Position::BeforePath..Position::AfterQuery][1..].to_owned();
    page_under(&page, sites).or_else(|| names_another_root.then(from_that_root))
}

/// The part of `url`'s path after either site's base path, whatever host it names.
pub fn page_under(url: &Url, sites: [&Site; 2]) -> Option<String> {
    let is_known_host = sites.iter().any(|site| site.is_own_origin(url));
    let relative = |site: &&Site| {
        let mut moved = site.base.clone();
        moved.set_path(url.path());
        moved.set_query(url.query());
        site.relative(&moved).filter(|_| site.is_own_origin(url) || !is_known_host).map(str::to_owned)
    };
    sites.iter().filter_map(relative).min_by_key(String::len)
}
