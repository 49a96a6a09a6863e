//! Finds a site's pages: what its sitemaps list, what `robots.txt` bars, and which links are safe to follow.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::sync::LazyLock;

use quick_xml::events::Event;
use regex::Regex;
use serde::{Deserialize, Serialize};
use texting_robots::Robot;
use url::{Position, Url};

use super::model::Link;
use super::reader::SiteReader;
use crate::sources::site::Site;

/// The sitemap protocol's own limit is 50 MB.
const MAX_SITEMAP_BYTES: usize = 64 << 20;
const MAX_SITEMAPS: usize = 1000;
const MAX_ROBOTS_BYTES: usize = 512 << 10;
const ROBOT_NAME: &str = "journeys";

/// What a site says about itself.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SiteMap {
    /// Relative to the base URL.
    pub pages: BTreeSet<String>,
    /// Sitemaps that an index names and that could not be read.
    pub unreadable: Vec<String>,
    robots: Vec<u8>,
}

impl SiteMap {
    /// `None` also where the file bars the whole site, as those of previews do.
    pub fn robot(&self, site: &Site) -> Option<Robot> {
        Robot::new(ROBOT_NAME, &self.robots).ok().filter(|robot| robot.allowed(site.base.as_str()))
    }
}

impl SiteReader {
    /// `other` is the site that this one is compared with, whose address a preview's sitemap often has.
    pub async fn site_map(&self, other: &Site) -> SiteMap {
        let site = &self.site;
        let at = |path: &str| site.base.join(path).expect("a valid path");
        let robots = self.fetch_file(at("/robots.txt"), MAX_ROBOTS_BYTES).await.unwrap_or_default();
        let announced = Robot::new(ROBOT_NAME, &robots).map(|robot| robot.sitemaps).unwrap_or_default();
        let mut map = SiteMap { robots, ..SiteMap::default() };

        // Each with whether an index named it.
        let mut pending: Vec<(Url, bool)> = vec![(at("/sitemap.xml"), false), (at("sitemap.xml"), false)];
        let on_this_site = |address: &str| {
            let url = site.base.join(address).ok()?;
            Some(
                page_under(&url, [site, other])
                    .map_or_else(|| at(&url[Position::BeforePath..]), |page| at(&format!("./{page}"))),
            )
        };
        pending.extend(announced.iter().filter_map(|address| Some((on_this_site(address)?, false))));
        let mut seen = HashSet::new();
        while let Some((url, is_promised)) = pending.pop().filter(|_| seen.len() < MAX_SITEMAPS) {
            if !site.is_own_origin(&url) || !seen.insert(url.clone()) {
                continue;
            }
            match self.fetch_file(url.clone(), MAX_SITEMAP_BYTES).await.and_then(|bytes| read_sitemap(&bytes)) {
                Some((true, entries)) => {
                    pending.extend(entries.iter().filter_map(|entry| Some((on_this_site(entry)?, true))))
                }
                Some((false, entries)) => {
                    let lies_under_base = site.relative(&url).is_some();
                    map.pages.extend(entries.iter().filter_map(|entry| {
                        let page = site.base.join(entry).ok()?;
                        let from_its_own_root = || page[Position::BeforePath..Position::AfterQuery][1..].to_owned();
                        page_under(&page, [site, other])
                            .or_else(|| (lies_under_base && !site.is_own_origin(&page)).then(from_its_own_root))
                    }));
                }
                None => map.unreadable.extend(is_promised.then(|| url.path().to_owned())),
            }
        }
        map
    }

    async fn fetch_file(&self, url: Url, max_bytes: usize) -> Option<Vec<u8>> {
        let fetched = self.get(url, max_bytes).await.ok()?;
        (fetched.status == 200 && !fetched.is_truncated && self.site.is_own_host(&fetched.final_url))
            .then_some(fetched.body)
    }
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

/// Whether it is an index of other sitemaps, and its addresses.
fn read_sitemap(bytes: &[u8]) -> Option<(bool, Vec<String>)> {
    let mut unpacked = Vec::new();
    let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
    if is_gzip {
        flate2::read::GzDecoder::new(bytes).take(MAX_SITEMAP_BYTES as u64).read_to_end(&mut unpacked).ok()?;
    }
    let text = encoding_rs::UTF_8.decode(if is_gzip { &unpacked } else { bytes }).0;
    let mut reader = quick_xml::Reader::from_str(&text);
    let (mut is_index, mut addresses, mut depth) = (None, Vec::new(), 0);
    loop {
        match reader.read_event().ok()? {
            // An image's `loc` lies one deeper.
            Event::Start(tag) if depth == 2 && tag.local_name().as_ref() == b"loc" => {
                let span = reader.read_to_end(tag.name()).ok()?;
                let written = text.get(span.start as usize..span.end as usize)?.trim();
                addresses.push(match written.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
                    Some(literal) => literal.trim().to_owned(),
                    None => quick_xml::escape::unescape(written).unwrap_or(written.into()).into_owned(),
                });
            }
            Event::Start(tag) => {
                depth += 1;
                match tag.local_name().as_ref() {
                    name @ (b"sitemapindex" | b"urlset") if depth == 1 => is_index = Some(name == b"sitemapindex"),
                    _ if depth == 1 => return None,
                    _ => {}
                }
            }
            Event::End(_) => depth -= 1,
            Event::Eof => return Some((is_index?, addresses)),
            _ => {}
        }
    }
}

fn expression(source: &str) -> Regex {
    Regex::new(source).expect("a valid expression")
}

pub fn signs_out(text: &str) -> bool {
    static SIGNS_OUT: LazyLock<Regex> =
        LazyLock::new(|| expression(r"((\b|_)(?i:log|sign)|Log|Sign)[-_ ]?(?i:out|off)($|[^a-z])|(?i:end[-_]session)"));
    SIGNS_OUT.is_match(text)
}

/// Whether following a link may sign the visitor out or destroy something, though it is only a GET.
pub fn may_act(url: &Url, link: &Link) -> bool {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let verbs = "delete|remove|destroy|purge|erase|trash|revoke|unsubscribe|deactivate|add[-_]to[-_](cart|basket)";
        expression(&format!(r"[/?&=_-](?i:{verbs})($|[/?&=._A-Z-])"))
    });
    static WORDS: LazyLock<Regex> =
        LazyLock::new(|| expression(r"(?im)^\W*(delete|remove|destroy|erase|revoke|unsubscribe|deactivate)\b"));
    let address = &url[Position::BeforePath..Position::AfterQuery];
    // A manual's page on DELETE is a file, and does nothing.
    let names_a_record = address.split('/').any(|part| part.parse::<u64>().is_ok()) && address.contains("/delete.");
    let is_file = (address.ends_with(".html") || address.ends_with(".htm")) && !names_a_record;
    link.acts
        || signs_out(address)
        || signs_out(&link.text)
        || (!is_file && (ADDRESS.is_match(address) || WORDS.is_match(&link.text)))
}

/// Whether the address names something other than a page.
pub fn is_download(page: &str) -> bool {
    static EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
        expression(
            r"(?i)\.(pdf|zip|t?gz|bz2|xz|tar|7z|dmg|exe|msi|deb|rpm|apk|iso|png|jpe?g|gif|webp|avif|ico|svg|mp[34]|webm|mov|ogg|wav|woff2?|ttf|docx?|xlsx?|pptx?|csv|epub)($|\?)",
        )
    });
    EXTENSION.is_match(page)
}
