//! What a crawl compares of the site as a whole: `robots.txt`, what the sitemaps list, and what a missing page answers.
//! The differences are told with the first page.

use futures::{StreamExt, stream};

use crate::capture::crawl::{ROBOTS_PATH, SiteMap};
use crate::capture::model::{Node, Side};
use crate::capture::reader::SiteReader;
use crate::capture::robots::directives;
use crate::diff::Difference;
use crate::diff::normalize::Addresses;
use crate::diff::page_fields::diff_fields_under;

pub const HEADING: &str = "site";
/// Of the pages that only one site's sitemaps list, this many are looked for on the other.
const MOST_LOOKED_FOR: usize = 200;
const AT_ONCE: usize = 4;

pub struct SiteFacts<'a> {
    pub readers: [&'a SiteReader; 2],
    pub maps: [&'a SiteMap; 2],
    /// Neither site is a folder that we serve.
    pub compares_servers: bool,
    /// Whether a page, by its path under the base URL, is one of the crawl's.
    pub is_crawled: &'a dyn Fn(&str) -> bool,
}

impl SiteFacts<'_> {
    pub async fn differences(&self, addresses: &Addresses) -> Vec<Difference> {
        let (mut baseline, mut target) = tokio::join!(self.fields_of(Side::Baseline), self.fields_of(Side::Target));
        for field in baseline.iter_mut().chain(&mut target) {
            field.edit_all_text(&|text| {
                self.readers[Side::Target].site.secrets.redact_in_place(text);
                addresses.scrub_text(text);
            });
        }
        diff_fields_under(HEADING, &baseline, &target)
    }

    async fn fields_of(&self, side: Side) -> Vec<Node> {
        let (map, mut fields) = (self.maps[side], Vec::new());
        let unavailable = || self.maps.iter().flat_map(|map| &map.unavailable);
        let robots = directives(&map.robots_txt);
        if !robots.is_empty() && unavailable().all(|file| file.path != ROBOTS_PATH) {
            fields.push(Node::new("file", ROBOTS_PATH).with_value(robots));
        }
        if !map.pages.is_empty() && unavailable().next().is_none() {
            let mut listed = self.pages_listed_only_on(side).await;
            listed.extend(map.local_origins.iter().map(|origin| Node::new("origin", origin)));
            fields.push(Node::new("sitemap", "").with_children(listed));
        }
        if self.compares_servers && self.maps.iter().all(|map| map.missing_page.is_some()) {
            fields
                .extend(map.missing_page.iter().map(|answer| Node::new("answer", "a missing page").with_value(answer)));
        }
        fields
    }

    /// A page that the other site lacks altogether is told as a new or lost page instead.
    async fn pages_listed_only_on(&self, side: Side) -> Vec<Node> {
        let (ours, theirs) = (&self.maps[side].pages, &self.maps[side.other()].pages);
        if theirs.is_empty() {
            return Vec::new();
        }
        let look_for = async |(number, page): (usize, &String)| {
            let answer =
                if number < MOST_LOOKED_FOR { self.readers[side.other()].answer_for(page).await } else { None };
            (!matches!(answer.as_deref(), Some("404" | "410"))).then(|| Node::new("page", &format!("/{page}")))
        };
        let only_ours = ours.difference(theirs).filter(|page| (self.is_crawled)(page)).enumerate();
        let found: Vec<Option<Node>> = stream::iter(only_ours).map(&look_for).buffered(AT_ONCE).collect().await;
        found.into_iter().flatten().collect()
    }
}
