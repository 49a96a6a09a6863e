//! The pages of a run, in an order that does not depend on which page loads first.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use texting_robots::Robot;
use url::Url;

use super::options::PageOptions;
use crate::capture::addresses::{is_download, may_act, signs_out};
use crate::capture::crawl::SiteMap;
use crate::capture::model::{Link, Note, NoteKind};
use crate::sources::site::Site;
use crate::support::wording::{count, cut};

const DEFAULT_MAX_CRAWLED: usize = 2000;
/// Sort orders and filters multiply without end, so a path is followed under only so many queries of each shape.
const MAX_WITH_ONE_PARAMETER: usize = 100;
const MAX_WITH_SEVERAL_PARAMETERS: usize = 10;
const MAY_ACT: &str = "links that may sign out or delete";
const EXAMPLES: usize = 3;

pub struct PageQueue<'a> {
    options: &'a PageOptions,
    limit: usize,
    /// Relative to the base URL, in the order in which they were found.
    pages: Vec<String>,
    seen: HashSet<String>,
    handed_out: usize,
    /// Links wait here until those of every earlier page are in.
    waiting_links: BTreeMap<usize, Vec<Link>>,
    links_taken: usize,
    pub is_crawl: bool,
    pub follows_links: bool,
    robots: Vec<(Url, Robot)>,
    left_out: BTreeMap<&'static str, BTreeSet<String>>,
    queries_followed: HashMap<String, usize>,
    past_the_limit: usize,
    is_filtered: bool,
}

/// Rewrites a link to a page of `site` as that page's path under the base URL. Returns false for any other.
pub fn make_relative(link: &mut Link, site: &Site) -> bool {
    let Ok(mut url) = Url::parse(&link.url) else { return false };
    // A fragment is a place in a page, unless it is a route.
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']) && fragment.len() > 1) {
        url.set_fragment(None);
    }
    link.acts = may_act(&url, link);
    site.relative(&url).map(|page| link.url = page.to_owned()).is_some()
}

impl<'a> PageQueue<'a> {
    pub fn listed(options: &'a PageOptions, pages: Vec<String>) -> PageQueue<'a> {
        let mut queue = PageQueue {
            options,
            limit: options.max_pages.unwrap_or(usize::MAX),
            pages: Vec::new(),
            seen: HashSet::new(),
            handed_out: 0,
            waiting_links: BTreeMap::new(),
            links_taken: 0,
            is_crawl: false,
            follows_links: false,
            robots: Vec::new(),
            left_out: BTreeMap::new(),
            queries_followed: HashMap::new(),
            past_the_limit: 0,
            is_filtered: false,
        };
        pages.into_iter().for_each(|page| queue.offer(page));
        queue
    }

    /// Adds the pages of both sitemaps. Unless both sites have one, links are followed too.
    pub fn crawl(&mut self, sites: [&Site; 2], maps: [&SiteMap; 2]) {
        (self.is_crawl, self.limit) = (true, self.options.max_pages.unwrap_or(DEFAULT_MAX_CRAWLED));
        self.follows_links = maps.iter().any(|map| map.pages.is_empty() || !map.unreadable.is_empty());
        self.robots =
            sites.iter().zip(maps).filter_map(|(site, map)| Some((site.base.clone(), map.robot(site)?))).collect();
        for sitemap in maps.iter().flat_map(|map| &map.unreadable) {
            self.left_out.entry("sitemaps that were not read").or_default().insert(sitemap[1..].to_owned());
        }
        self.offer(String::new());
        if self.follows_links && self.pages.is_empty() {
            // The way to the included pages starts here all the same.
            self.pages.push(String::new());
        }
        for page in maps[0].pages.union(&maps[1].pages) {
            self.follow(Link { url: page.clone(), text: String::new(), acts: signs_out(page) });
        }
    }

    /// Whether `--include` and `--exclude` let the page be compared.
    pub fn is_wanted(&self, page: &str) -> bool {
        let fits = |glob: &crate::sources::patterns::UrlGlob| glob.matches(&format!("/{page}")) || glob.matches(page);
        (self.options.include.is_empty() || self.options.include.iter().any(fits))
            && !self.options.exclude.iter().any(fits)
    }

    fn offer(&mut self, page: String) {
        if !self.seen.insert(page.clone()) {
        } else if !self.is_wanted(&page) {
            self.is_filtered = true;
        } else if self.pages.len() >= self.limit {
            self.past_the_limit += 1;
        } else {
            self.pages.push(page);
        }
    }

    fn follow(&mut self, Link { url: page, acts, .. }: Link) {
        let is_barred = || self.robots.iter().any(|(base, robot)| !robot.allowed(&format!("{base}{page}")));
        let reason = match () {
            () if self.seen.contains(&page) => return,
            () if is_download(&page) => "files that are not pages",
            () if acts || self.left_out.get(MAY_ACT).is_some_and(|refused| refused.contains(&page)) => MAY_ACT,
            () if is_barred() => "pages that robots.txt bars",
            () => return self.offer(page),
        };
        self.left_out.entry(reason).or_default().insert(page);
    }

    fn is_one_query_too_many(&mut self, page: &str) -> bool {
        let Some((path, query)) = page.split_once('?').filter(|_| !self.seen.contains(page)) else { return false };
        let (shape, limit) = match query.contains('&') {
            true => (path, MAX_WITH_SEVERAL_PARAMETERS),
            false => (page.split('=').next().unwrap_or(page), MAX_WITH_ONE_PARAMETER),
        };
        let followed = self.queries_followed.entry(shape.to_owned()).or_default();
        *followed += 1;
        *followed > limit
    }

    /// Takes the links of page number `number`.
    pub fn take_links(&mut self, number: usize, links: Vec<Link>) {
        if self.follows_links {
            self.waiting_links.insert(number, links);
        } else {
            let is_missed = |link: &Link| {
                !self.seen.contains(&link.url) && !link.acts && !is_download(&link.url) && self.is_wanted(&link.url)
            };
            let missed = Vec::from_iter(links.into_iter().filter(is_missed).map(|link| link.url));
            self.left_out.entry("linked pages that no sitemap has").or_default().extend(missed);
        }
        while let Some(links) = self.waiting_links.remove(&self.links_taken) {
            self.links_taken += 1;
            for link in links {
                if self.is_one_query_too_many(&link.url) {
                    self.left_out.entry("more queries on the same paths").or_default().insert(link.url);
                } else {
                    self.follow(link);
                }
            }
        }
    }

    /// The next page with its number; `None` for now, until more links come in.
    pub fn next_page(&mut self) -> Option<(usize, String)> {
        let page = self.pages.get(self.handed_out)?.clone();
        self.handed_out += 1;
        Some((self.handed_out - 1, page))
    }

    pub fn known_pages(&self) -> &[String] {
        &self.pages
    }

    pub fn left_some_out(&self) -> bool {
        self.is_filtered || self.past_the_limit > 0
    }

    pub fn notes(&self) -> Vec<Note> {
        let left_out = self.left_out.iter().filter_map(|(reason, pages)| {
            let pages: Vec<&String> = pages.iter().filter(|page| !self.seen.contains(*page)).collect();
            let examples: Vec<String> = pages.iter().take(EXAMPLES).map(|page| format!("/{}", cut(page, 60))).collect();
            let more =
                if pages.len() > EXAMPLES { format!(" and {} more", pages.len() - EXAMPLES) } else { String::new() };
            (!pages.is_empty())
                .then(|| Note::new(NoteKind::NotCompared, format!("{reason}: {}{more}", examples.join(", "))))
        });
        let limit = format!(
            "stopped at {} with {} more known; raise --max-pages to go on",
            count(self.limit, "page"),
            self.past_the_limit
        );
        left_out.chain((self.past_the_limit > 0).then(|| Note::new(NoteKind::Limit, limit))).collect()
    }
}
