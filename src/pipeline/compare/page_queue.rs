//! The pages of a run, in an order that does not depend on which page loads first.
//!
//! Shards must agree on the pages without each rendering them all. So they share out the pages that every shard can
//! find over plain HTTP, in sitemaps and in HTML as it is served. A link that only shows in the browser is followed
//! afterwards, by whichever shard saw it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use url::Url;

use super::frontier::Frontier;
use crate::capture::crawl::{ROBOTS_PATH, SiteMap, UnavailableFile};
use crate::capture::linked_files::PathFilter;
use crate::capture::links::{is_forgery_token, may_act};
use crate::capture::model::{Link, Note, NoteKind, Side};
use crate::capture::robots::Robots;
use crate::pipeline::options::PageOptions;
use crate::sources::site::Site;
use crate::support::addresses::{is_download, signs_out};
use crate::support::wording::{count, cut};

const DEFAULT_MAX_CRAWLED: usize = 2000;
/// Sort orders and filters multiply without end, so a path is followed under only so many queries of each shape.
const MAX_WITH_ONE_PARAMETER: usize = 100;
const MAX_WITH_SEVERAL_PARAMETERS: usize = 10;
const FEWEST_UNDER_WAY: usize = 3;
const MOST_KINDS_NAMED: usize = 8;
const MAY_ACT: &str = "links that may sign out or change something";

pub struct PageQueue<'a> {
    options: &'a PageOptions,
    limit: usize,
    /// Relative to the base URL, in the order in which they are read.
    pages: Vec<String>,
    frontier: Frontier,
    seen: HashSet<String>,
    handed_out: usize,
    /// How many of the first pages come from `--pages`.
    listed: usize,
    /// The pages that come from that or from a sitemap.
    mapped: HashSet<String>,
    /// How many of the first pages all shards know of, once this one has gone on to its own.
    shared: Option<usize>,
    /// Links wait here until those of every earlier page are in.
    waiting_links: BTreeMap<usize, Vec<Link>>,
    links_taken: usize,
    /// What this shard saw in the browser, by page.
    own_links: BTreeMap<usize, Vec<Link>>,
    is_crawl: bool,
    off_limits: Arc<OffLimits>,
    left_out: BTreeMap<&'static str, BTreeSet<String>>,
    notes: Vec<Note>,
    queries_followed: HashMap<String, usize>,
    past_the_limit: usize,
    is_filtered: bool,
}

/// What the baseline's `robots.txt` bars. The target's has no say, as hiding a page must not hide what became of it.
enum OffLimits {
    Nothing,
    ByRules {
        base: Url,
        robots: Robots,
    },
    /// The file is unavailable, and RFC 9309 then allows nothing.
    Everything,
}

impl OffLimits {
    fn holds(&self, page: &str) -> bool {
        match self {
            OffLimits::Nothing => false,
            OffLimits::ByRules { base, robots } => !robots.allows(&format!("{base}{page}")),
            OffLimits::Everything => true,
        }
    }
}

pub struct QueuedPage {
    pub number: usize,
    /// Relative to the base URL.
    pub path: String,
    pub is_listed: bool,
    /// Every shard knows of it, and one of them is to compare it.
    pub is_shared: bool,
    /// Shards need the links in its HTML to agree on the pages. Those of a listed page seldom lead anywhere new.
    pub leads_on: bool,
}

/// Rewrites a link to a page of `site` as that page's path under the base URL. Returns false for any other.
pub fn make_relative(link: &mut Link, site: &Site) -> bool {
    let Ok(mut url) = Url::parse(&link.url) else { return false };
    // A fragment is a place in a page, unless it is a route.
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!']) && fragment.len() > 1) {
        url.set_fragment(None);
    }
    link.acts = may_act(&url, link, site.is_signed_in);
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
            listed: 0,
            mapped: HashSet::new(),
            frontier: Frontier::default(),
            shared: None,
            waiting_links: BTreeMap::new(),
            links_taken: 0,
            own_links: BTreeMap::new(),
            is_crawl: false,
            off_limits: Arc::new(OffLimits::Nothing),
            left_out: BTreeMap::new(),
            notes: Vec::new(),
            queries_followed: HashMap::new(),
            past_the_limit: 0,
            is_filtered: false,
        };
        pages.into_iter().for_each(|page| queue.offer(page));
        queue.listed = queue.pages.len();
        queue
    }

    /// Adds the base URL and the pages of both sitemaps, and follows links from then on. Gives the problems that keep
    /// the crawl from being whole.
    pub fn crawl(&mut self, sites: [&Site; 2], maps: [&SiteMap; 2]) -> Vec<String> {
        self.is_crawl = true;
        self.limit = self.options.max_pages.unwrap_or(DEFAULT_MAX_CRAWLED);
        let (base, robots) = (sites[Side::Baseline].base.clone(), Robots::parse(&maps[Side::Baseline].robots_txt));
        if !robots.bars_everything_under(&base) {
            self.off_limits = Arc::new(OffLimits::ByRules { base, robots });
        }
        let mut problems = Vec::new();
        for side in Side::BOTH {
            self.notes.extend(maps[side].notes.iter().cloned());
            for sitemap in &maps[side].unreadable {
                self.left_out.entry("sitemaps that were not read").or_default().insert(sitemap[1..].to_owned());
            }
            problems.extend(maps[side].unavailable.iter().filter_map(|file| self.do_without(file, sites[side], side)));
        }
        self.offer(String::new());
        self.admit();
        if self.pages.is_empty() {
            // The way to the included pages starts here all the same.
            self.pages.push(String::new());
        }
        for page in maps[Side::Baseline].pages.union(&maps[Side::Target].pages) {
            if is_download(page) {
                self.left_out.entry("files that only a sitemap lists").or_default().insert(page.clone());
            } else {
                self.follow(Link { url: page.clone(), acts: signs_out(page), ..Link::default() });
            }
        }
        self.mapped = self.seen.clone();
        self.admit();
        problems
    }

    /// Gives the problem, if it is one.
    fn do_without(
        &mut self,
        UnavailableFile { path, cause }: &UnavailableFile,
        site: &Site,
        side: Side,
    ) -> Option<String> {
        let fault = format!("{path} of {} {cause}", site.label);
        let consequence = match (&**path, side) {
            (ROBOTS_PATH, Side::Target) => {
                self.notes.push(Note::new(NoteKind::NotCompared, format!("any sitemap that it names: {fault}")));
                return None;
            }
            (ROBOTS_PATH, Side::Baseline) => {
                self.off_limits = Arc::new(OffLimits::Everything);
                "it is unknown which pages may be crawled"
            }
            _ => "the pages that only it lists are not compared",
        };
        Some(format!("{fault}, so {consequence}. To crawl without it, pass --exclude {path}"))
    }

    fn offer(&mut self, page: String) {
        if !self.seen.insert(page.clone()) {
        } else if !self.options.includes(&page) {
            self.is_filtered = true;
        } else if self.is_crawl {
            self.frontier.add(page);
        } else if self.pages.len() >= self.limit {
            self.past_the_limit += 1;
        } else {
            self.pages.push(page);
        }
    }

    /// Most of what is left of the limit is kept for the kinds of page that the pages under way may lead to.
    fn admit(&mut self) {
        while self.pages.len() < self.limit
            && self.pages.len() - self.links_taken < FEWEST_UNDER_WAY.max((self.limit - self.pages.len()) / 4)
            && let Some(page) = self.frontier.take()
        {
            self.pages.push(page);
        }
    }

    fn follow(&mut self, link: Link) {
        let page = link.url;
        let reason = match () {
            () if self.seen.contains(&page) => return,
            () if link.acts || self.left_out.get(MAY_ACT).is_some_and(|refused| refused.contains(&page)) => MAY_ACT,
            () if self.off_limits.holds(&page) => "pages that robots.txt bars",
            // It is compared with the page that links it.
            () if link.is_download || is_download(&page) => return,
            () => return self.offer(page),
        };
        self.left_out.entry(reason).or_default().insert(page);
    }

    /// Whether a page that a sitemap lists may be asked for.
    pub fn may_visit(&self, page: &str) -> bool {
        self.options.includes(page) && !self.off_limits.holds(page) && !signs_out(page)
    }

    /// Tells which of the files that pages link are left alone.
    pub fn file_filter(&self) -> PathFilter {
        let (off_limits, options) =
            (self.off_limits.clone(), PageOptions { include: Vec::new(), ..self.options.clone() });
        Arc::new(move |path| off_limits.holds(path) || !options.includes(path))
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

    /// Takes the links of page number `number`. It must be called for each page of a crawl.
    pub fn take_links(&mut self, number: usize, links: Vec<Link>) {
        self.waiting_links.insert(number, links);
        while let Some(links) = self.waiting_links.remove(&self.links_taken) {
            self.links_taken += 1;
            self.follow_all(links);
        }
    }

    fn follow_all(&mut self, mut links: Vec<Link>) {
        // A link that acts is refused before another to the same place can be followed.
        links.sort_by(|one, other| (!one.acts, &one.url).cmp(&(!other.acts, &other.url)));
        for link in links {
            if !link.acts && self.is_one_query_too_many(&link.url) {
                self.left_out.entry("more queries on the same paths").or_default().insert(link.url);
            } else {
                self.follow(link);
            }
        }
        self.admit();
    }

    /// Takes links that other shards may not know of.
    pub fn take_own_links(&mut self, number: usize, mut links: Vec<Link>) {
        links.retain(|link| !self.seen.contains(&link.url));
        self.own_links.entry(number).or_default().extend(links);
    }

    /// For when no shared page is left. Returns false if it was called before.
    pub fn go_on_alone(&mut self) -> bool {
        if self.shared.is_some() {
            return false;
        }
        self.shared = Some(self.pages.len());
        std::mem::take(&mut self.own_links).into_values().for_each(|links| self.follow_all(links));
        true
    }

    /// `None` for now, until more links come in.
    pub fn next_page(&mut self) -> Option<QueuedPage> {
        let (number, path) = (self.handed_out, self.pages.get(self.handed_out)?.clone());
        self.handed_out += 1;
        let leads_on = self.is_crawl && (!self.mapped.contains(&path) || path.is_empty());
        Some(QueuedPage { number, path, is_listed: number < self.listed, is_shared: self.shared.is_none(), leads_on })
    }

    pub fn shared_pages(&self) -> &[String] {
        &self.pages[..self.shared.unwrap_or(self.pages.len())]
    }

    pub fn own_page_count(&self) -> usize {
        self.pages.len() - self.shared_pages().len()
    }

    pub fn left_some_out(&self) -> bool {
        self.is_filtered || self.past_the_limit > 0 || !self.frontier.is_empty()
    }

    pub fn notes(&self) -> Vec<Note> {
        let mut notes = self.notes.clone();
        for (reason, pages) in &self.left_out {
            let pages: BTreeSet<String> =
                pages.iter().filter(|page| !self.seen.contains(*page)).map(|page| shown(page)).collect();
            notes.extend(Note::naming(reason, pages));
        }
        let kinds = self.frontier.count_by_kind();
        let more = self.past_the_limit + kinds.iter().map(|(pages, _)| pages).sum::<usize>();
        if more > 0 && self.pages.len() >= self.limit {
            let named =
                kinds.iter().take(MOST_KINDS_NAMED).map(|(pages, kind)| format!("{pages} of {}", cut(kind, 100)));
            let rest = kinds.get(MOST_KINDS_NAMED + 1..).map(|rest| count(rest.len() + 1, "other kind"));
            let kinds = Some(Vec::from_iter(named.chain(rest)).join(", ")).filter(|kinds| !kinds.is_empty());
            let (limit, kinds) = (count(self.limit, "page"), kinds.map(|it| format!(" ({it})")).unwrap_or_default());
            let detail = format!("stopped at {limit} with {more} more known{kinds}; raise --max-pages to go on");
            notes.push(Note::new(NoteKind::Limit, detail));
        }
        notes
    }
}

/// A page's path, without a query that has a token in it.
fn shown(page: &str) -> String {
    let has_token =
        |query: &str| url::form_urlencoded::parse(query.as_bytes()).any(|(name, _)| is_forgery_token(&name));
    match page.split_once('?') {
        Some((path, query)) if has_token(query) => format!("/{}?…", cut(path, 100)),
        _ => format!("/{}", cut(page, 100)),
    }
}
