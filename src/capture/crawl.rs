//! What a site's sitemaps list, and what its `robots.txt` bars.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;

use quick_xml::events::Event;
use serde::{Deserialize, Serialize};
use texting_robots::Robot;
use url::{Position, Url};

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
    /// Sitemaps that an index or `robots.txt` names, and that could not be read or were too many.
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

        // Each with whether the site named it.
        let mut pending: Vec<(Url, bool)> = vec![(at("/sitemap.xml"), false), (at("sitemap.xml"), false)];
        let on_this_site = |address: &str| {
            let url = site.base.join(address).ok()?;
            Some(
                page_under(&url, [site, other])
                    .map_or_else(|| at(&url[Position::BeforePath..]), |page| at(&format!("./{page}"))),
            )
        };
        pending.extend(announced.iter().filter_map(|address| Some((on_this_site(address)?, true))));
        let mut seen = HashSet::new();
        while let Some((url, is_promised)) = pending.pop() {
            if !site.is_own_origin(&url) || !seen.insert(url.clone()) {
                continue;
            }
            if seen.len() > MAX_SITEMAPS {
                map.unreadable.extend(is_promised.then(|| url.path().to_owned()));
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
