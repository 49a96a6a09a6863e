//! `get files`: the site's own downloads, feeds, icons and preview images that a page names.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::{StreamExt, stream};
use url::Url;

use super::Fact;
use crate::browser::BrowserResult;
use crate::capture::linked_files::LinkedFile;
use crate::capture::links::may_act;
use crate::capture::model::{Content, Link, Node, NoteKind, SectionKind};
use crate::capture::visit::{OpenedFile, Visit};
use crate::sources::journey::PageFact;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::digest::short_digest;
use crate::support::fingerprints::without_fingerprints;

const AT_ONCE: usize = 4;
const MOST_FILES: usize = 500;

/// For a listed or crawled address that turned out to be a download.
pub const OF_A_DOWNLOAD: Fact = Fact::of_any_answer(|visit| Box::pin(record_download(visit)));

/// Renames the files wherever else the page names them, so it comes after all that is read.
pub const RENAMING: Fact = Fact::of_the_document(|visit| {
    let renamed = std::mem::take(&mut visit.renamed_files);
    if !renamed.is_empty() {
        visit.capture.edit_text(&|text| rename_addresses(text, &renamed));
    }
    Box::pin(std::future::ready(Ok(())))
});

async fn record_download(visit: &mut Visit<'_>) -> BrowserResult {
    if let Some(OpenedFile::Download(url)) = visit.file.clone() {
        let content = Content::fields(read(visit, &[url.into()], &[]).await?);
        visit.record(PageFact::Files.command(), 0, SectionKind::Files, content);
    }
    Ok(())
}

pub async fn read(visit: &mut Visit<'_>, head_files: &[String], downloads: &[Link]) -> BrowserResult<Vec<Node>> {
    let urls = urls_to_fetch(visit, head_files, downloads);
    let access = visit.access;
    let asked_again: HashSet<String> =
        visit.files_to_fetch_again.iter().map(|name| last_segment(name).into()).collect();
    let is_fresh = |url: &Url| asked_again.contains(last_segment(&without_fingerprints(url.as_str())));
    let needs_cookies = urls.iter().any(|url| is_fresh(url) || !access.files.has(url));
    let cookies = if needs_cookies { visit.page.cookies().await? } else { Vec::new() };
    let fetch = async |url: &Url| {
        access.files.fetch(access.site, access.other, &visit.client, url, &cookies, is_fresh(url)).await
    };
    let files: Vec<LinkedFile> = stream::iter(&urls).map(&fetch).buffered(AT_ONCE).collect().await;

    let mut contents_by_name: HashMap<String, HashSet<&str>> = HashMap::new();
    for (url, file) in urls.iter().zip(&files) {
        contents_by_name.entry(without_fingerprints(url.as_str()).into_owned()).or_default().insert(&file.content);
    }
    let mut fields = Vec::new();
    for (url, file) in urls.iter().zip(&files) {
        let mut name = without_fingerprints(url.as_str()).into_owned();
        if contents_by_name[&name].len() > 1 {
            // Only their content tells these apart, so a link that now leads to the other one is a difference.
            name = format!("{name}#{}", short_digest(&file.content));
        }
        if name != url.as_str() {
            visit.renamed_files.insert(url.to_string(), name.clone());
        }
        if let Some(gap) = &file.gap {
            visit.page.note(NoteKind::NotCompared, format!("the content of {}: {gap}", url.path()));
        }
        visit.has_files_that_may_vary |= file.may_vary;
        fields.push(Node::new("file", &name).with_value(file.describe(visit.recording.compares_servers)));
    }
    fields.sort_by(|one, other| one.name.cmp(&other.name));
    fields.dedup();
    Ok(fields)
}

/// The part of a file's address that is the same on both sites.
fn last_segment(address: &str) -> &str {
    without_query(address).rsplit('/').next().unwrap_or_default()
}

/// Where `site` has the file. A preview names production's files in its head, and has its own at the same paths.
pub fn own_file(site: &Site, other: Option<&Site>, mut url: Url) -> Option<Url> {
    url.set_fragment(None);
    let of_the_other = other.filter(|other| site.yields_to(other, &url)).and_then(|it| it.relative(&url));
    let url = of_the_other.map_or(Ok(url.clone()), |path| site.base.join(&format!("./{path}"))).ok()?;
    site.is_own_origin(&url).then_some(url)
}

fn urls_to_fetch(visit: &Visit, head_files: &[String], downloads: &[Link]) -> Vec<Url> {
    let site = visit.access.site;
    let own_url = |address: &str| own_file(site, visit.access.other, Url::parse(address).ok()?);
    let mut urls: BTreeSet<Url> = head_files.iter().filter_map(|address| own_url(address)).collect();
    for (link, url) in downloads.iter().filter_map(|link| Some((link, own_url(&link.url)?))) {
        if may_act(&url, link, site.is_signed_in) {
            visit
                .page
                .note(NoteKind::NotCompared, format!("{} was not fetched, as that may change something", url.path()));
        } else if !site.relative(&url).is_some_and(|path| visit.access.files.is_off_limits(path)) {
            urls.insert(url);
        }
    }
    if urls.len() > MOST_FILES {
        visit.page.note(NoteKind::Limit, format!("only {MOST_FILES} of the files that a page links are compared"));
    }
    urls.into_iter().take(MOST_FILES).collect()
}

/// An address is a whole text, such as a link's, or the last word of one.
fn rename_addresses(text: &mut String, renamed: &HashMap<String, String>) {
    if !text.contains("://") {
        return;
    }
    let rename = |line: &str| {
        let word = line.rsplit(' ').next().unwrap_or_default();
        let address = word.split('#').next().unwrap_or_default();
        renamed.get(address).map_or_else(|| line.to_owned(), |name| line.replace(address, name))
    };
    *text = Vec::from_iter(text.split('\n').map(rename)).join("\n");
}
