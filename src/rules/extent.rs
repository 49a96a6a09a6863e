//! How far a recorded rule reaches: on which pages, and how often on each.
//!
//! A change to a template shows on nearly every page of a site or of a folder, and will show on a page that is added
//! there, so its rule names the folder. Any other rule names its pages.

use std::collections::BTreeMap;
use std::ops::Range;

use super::pattern::Pattern;
use super::scope::{Limit, PageSet, Scope, is_plain_path};
use crate::diff::{Aspect, Difference};

/// A style that shows a different number of times on more pages than this has one limit, the highest.
const MOST_PAGES_WITH_OWN_STYLE_LIMIT: usize = 8;

/// What it takes to believe that a change is a template's.
#[derive(Clone, Copy)]
pub struct TemplateThreshold {
    fewest_pages: usize,
    /// For each page of the folder that lacks the change, this many must have it.
    pages_per_exception: usize,
}

impl TemplateThreshold {
    /// Headers, footers, menus and style sheets are shared by nature.
    const SHARED: Self = Self { fewest_pages: 2, pages_per_exception: 1 };
    const UNKNOWN: Self = Self { fewest_pages: 3, pages_per_exception: 4 };
    /// A page's own content, or any when the run left pages out.
    const STRICT: Self = Self { fewest_pages: 10, pages_per_exception: 4 };

    pub fn of(difference: &Difference, has_only_some_pages: bool) -> Self {
        let subject = difference.node();
        let nodes = || subject.into_iter().flat_map(|it| it.ancestors.iter().chain([&it.node]));
        let is_within = |roles: &[&str]| nodes().any(|node| roles.contains(&&*node.role));
        let is_style =
            subject.is_some_and(|it| matches!(&it.aspect, Aspect::Visual { name, .. } if name.starts_with("style:")));
        if is_style || is_within(&["banner", "contentinfo", "navigation"]) {
            Self::SHARED
        } else if has_only_some_pages || is_within(&["main"]) {
            Self::STRICT
        } else {
            Self::UNKNOWN
        }
    }
}

impl Scope {
    /// Takes in all of `changed`, and no other page of `compared`. Both are sorted.
    pub fn of_pages(changed: &[&str], compared: &[&str], threshold: TemplateThreshold) -> Scope {
        let is_template = |folder: &&str| {
            let with = below(folder, changed).len();
            let without = below(folder, compared).len().saturating_sub(with);
            with >= threshold.fewest_pages && without * threshold.pages_per_exception <= with
        };
        let mut scope = Scope::default();
        let mut rest = changed;
        while let [page, others @ ..] = rest {
            let folders = page.match_indices('/').map(|(slash, _)| &page[..=slash]);
            let Some(folder) = folders.filter(|folder| is_plain_path(folder)).find(is_template) else {
                scope.on.paths.insert((*page).to_owned());
                rest = others;
                continue;
            };
            if folder != "/" {
                scope.on.insert(Pattern::glob(&format!("{folder}*")));
            }
            let unchanged = compared[below(folder, compared)].iter().filter(|it| changed.binary_search(it).is_err());
            scope.except.paths.extend(unchanged.map(|page| (*page).to_owned()));
            rest = &rest[below(folder, rest).end..];
        }
        scope
    }
}

/// Where the pages that lie in `folder` stand among `sorted`.
fn below(folder: &str, sorted: &[&str]) -> Range<usize> {
    let start = sorted.partition_point(|page| *page < folder);
    start..start + sorted[start..].partition_point(|page| page.starts_with(folder))
}

impl Limit {
    /// From how often a rule fits on each page, or under `None` in journeys: the usual count, and the pages with others.
    pub fn of_counts(counts: &BTreeMap<Option<&str>, usize>, is_style: bool) -> Limit {
        let mut pages_by_count: BTreeMap<usize, PageSet> = BTreeMap::new();
        for (page, times) in counts {
            pages_by_count.entry(*times).or_default().paths.extend(page.map(str::to_owned));
        }
        let commonest = pages_by_count.iter().rev().max_by_key(|(_, pages)| pages.paths.len());
        let (times, usual_pages) = commonest.map_or((1, 0), |(times, pages)| (*times, pages.paths.len()));
        if is_style && counts.len() - usual_pages > MOST_PAGES_WITH_OWN_STYLE_LIMIT {
            return Limit { times: counts.values().copied().fold(times, usize::max), exceptions: Vec::new() };
        }
        pages_by_count.remove(&times);
        Limit { times, exceptions: pages_by_count.into_iter().collect() }
    }
}
