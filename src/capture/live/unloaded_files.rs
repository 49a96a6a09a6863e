//! The images and fonts that a page names and has not loaded. One of them may be all that differs in another state.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use futures::{StreamExt, stream};
use regex::Regex;
use url::Url;

use super::files::{FileDigests, LoadedFiles, address_digest};
use crate::browser::MarkupNode;
use crate::capture::css::Sheet;
use crate::capture::visit::Visit;
use crate::sources::window::Viewport;
use crate::support::addresses::{is_download, signs_out};
use crate::support::digest::quick_hash;
use crate::support::regexes::expression;

/// For one page, of each kind.
pub const MOST_FETCHED: usize = 200;
const AT_ONCE: usize = 4;

#[derive(Hash)]
pub struct UnloadedFiles {
    /// What any state may show.
    pub shown_later: FileDigests,
    /// The smaller sizes of images.
    for_a_phone: FileDigests,
    pub for_a_dense_screen: FileDigests,
}

impl UnloadedFiles {
    /// `of_sheets` are those that no rule for this page stands for.
    pub async fn read(
        visit: &Visit<'_>,
        documents: &[Vec<MarkupNode<'_>>],
        of_sheets: &[Url],
        loaded: &LoadedFiles,
    ) -> UnloadedFiles {
        let (mut later, mut small, mut dense) = (Vec::from_iter(loaded.pending_fonts()), Vec::new(), Vec::new());
        for element in documents.iter().flatten().filter(|node| node.is_element()) {
            let srcset = element.attribute("srcset");
            later.extend(addresses_for_later(element).iter().filter_map(|it| element.resolve(it)));
            small.extend(sizes_for_a_phone(srcset).iter().filter_map(|it| element.resolve(it)));
            dense.extend(size_for_a_dense_screen(srcset).and_then(|it| element.resolve(it)));
        }
        later.extend_from_slice(of_sheets);
        UnloadedFiles {
            shown_later: digests_of(visit, later, loaded).await,
            for_a_phone: digests_of(visit, small, loaded).await,
            for_a_dense_screen: digests_of(visit, dense, loaded).await,
        }
    }
}

/// Chrome loads an `img` even while it is hidden, but none of these.
fn addresses_for_later(element: &MarkupNode) -> Vec<String> {
    static PICTURE: LazyLock<Regex> = LazyLock::new(|| expression(r"(?i)\.(avif|gif|jpe?g|png|svg|webp)($|[?#])"));
    let style = element.attribute("style");
    let mut addresses = Vec::new();
    if style.contains('(') {
        addresses.extend(Sheet::parse(style).urls().cloned());
    }
    let names: &[&str] = if matches!(element.name, "use" | "image") { &["href", "xlink:href"] } else { &["data-src"] };
    addresses
        .extend(names.iter().map(|name| element.attribute(name)).filter(|it| PICTURE.is_match(it)).map(String::from));
    addresses
}

/// The candidates of a `srcset` that are measured in `unit`, from the smallest.
fn sizes_in<'s>(srcset: &'s str, unit: &str) -> Vec<(f64, &'s str)> {
    static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| expression(r"([^\s,]\S*)\s+([\d.]+)([wx])\b"));
    let candidates = CANDIDATE.captures_iter(srcset).map(|found| found.extract().1).filter(|[_, _, own]| *own == unit);
    let mut sizes = Vec::from_iter(candidates.filter_map(|[address, size, _]| Some((size.parse().ok()?, address))));
    sizes.sort_by(|one, other| f64::total_cmp(&one.0, &other.0));
    sizes
}

/// Up to the first that fills it. A server may have to make each size, so no more are asked for.
fn sizes_for_a_phone(srcset: &str) -> Vec<&str> {
    let sizes = sizes_in(srcset, "w");
    let narrower = sizes.partition_point(|(width, _)| *width < f64::from(Viewport::PHONE.width));
    sizes.into_iter().take(narrower + 1).map(|(_, address)| address).collect()
}

fn size_for_a_dense_screen(srcset: &str) -> Option<&str> {
    let sizes = sizes_in(srcset, "x");
    let enough = sizes.iter().find(|(density, _)| *density >= Viewport::DENSE.scale);
    enough.or(sizes.last()).map(|(_, address)| *address)
}

async fn digests_of(visit: &Visit<'_>, urls: Vec<Url>, loaded: &LoadedFiles) -> FileDigests {
    let (page, mut known) = (visit.page.url(), loaded.known_addresses());
    known.insert(page.split('#').next().unwrap_or_default());
    let without_fragment = |mut url: Url| {
        url.set_fragment(None);
        url
    };
    let mut taken = BTreeSet::new();
    let wanted =
        urls.into_iter().map(without_fragment).filter(|url| !known.contains(url.as_str()) && may_fetch(visit, url));
    let wanted = Vec::from_iter(wanted.filter(|url| taken.insert(url.clone())).take(MOST_FETCHED));
    let addresses = wanted.iter().map(|url| address_digest(visit.access.site, url.as_str()));
    addresses.zip(fetch_digests(visit, &wanted).await).collect()
}

pub fn may_fetch(visit: &Visit<'_>, url: &Url) -> bool {
    let path = url.path();
    visit.access.site.is_own_origin(url) && !path.ends_with('/') && (is_download(path) || !signs_out(path))
}

/// A digest of what the site answers for each, which is asked once in a run.
pub async fn fetch_digests(visit: &Visit<'_>, urls: &[Url]) -> Vec<u64> {
    let access = visit.access;
    let needs_cookies = urls.iter().any(|url| !access.files.has(url));
    let cookies = if needs_cookies { visit.page.cookies().await.unwrap_or_default() } else { Vec::new() };
    let fetch = async |url: &Url| {
        // That a capture lacks the file matters only in a state that loads it.
        let client = visit.client.with(visit.client.traffic.apart());
        quick_hash(access.files.fetch(access.site, access.other, &client, url, &cookies, false).await.content)
    };
    stream::iter(urls).map(&fetch).buffered(AT_ONCE).collect().await
}

#[test]
fn only_the_sizes_that_a_window_may_take_are_asked_for() {
    assert_eq!(sizes_for_a_phone("l.png 900w,w_64,h_9/s.png 64w,\n m.png 400w"), ["w_64,h_9/s.png", "m.png"]);
    assert_eq!(sizes_for_a_phone("s.png, l.png 2x"), [""; 0]);
    assert_eq!(size_for_a_dense_screen("s.png, xl.png 3x, l.png 2x"), Some("l.png"));
    assert_eq!(size_for_a_dense_screen("s.png 1x, m.png 1.5x"), Some("m.png"));
}
