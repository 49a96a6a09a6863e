//! What a reading adds to a capture of its site, and what it means when one falls short.

use std::collections::{BTreeSet, HashSet};
use std::sync::{LazyLock, Mutex};

use futures::{StreamExt, stream};
use scraper::{Html, Selector};
use url::Url;

use super::css::Sheet;
use super::facts::Fact;
use super::http::{CookieJar, Fetched, get};
use super::links::selector;
use super::model::{Capture, Failure, Note, NoteKind};
use super::served::Mentions;
use super::visit::Visit;
use crate::archive::{Gaps, MAX_BODY_BYTES};
use crate::browser::{BrowserResult, unless_gone};
use crate::sources::site::{Site, glob_for};
use crate::support::addresses::signs_out;
use crate::support::secrets::Secrets;
use crate::support::wording::cut;

const FILES_AT_ONCE: usize = 6;

/// Fetches the images, fonts and style sheets that the page names, which other windows and states may load.
pub const NAMED_FILES: Fact = Fact::of_the_document(|visit| Box::pin(record_named_files(visit)));

/// The addresses that [`NAMED_FILES`] has dealt with on one site.
#[derive(Default)]
pub struct NamedFiles(Mutex<HashSet<Url>>);

async fn fetch_all(visit: &Visit<'_>, urls: Vec<Url>) -> Vec<Fetched> {
    let jar = CookieJar::new(if urls.is_empty() { Vec::new() } else { visit.page.cookies().await.unwrap_or_default() });
    let site = visit.page.site();
    // What fails is named by the comparison that needs it.
    let fetch =
        async |url: Url| get(&site, &visit.client, url.clone(), Some(&jar.header_for(&url)), MAX_BODY_BYTES).await.ok();
    let is_a_sheet = |fetched: &Fetched| super::http::media_type(&fetched.headers) == "text/css";
    stream::iter(urls)
        .map(&fetch)
        .buffer_unordered(FILES_AT_ONCE)
        .filter_map(async |it| it.filter(is_a_sheet))
        .collect()
        .await
}

/// For a page that is about to close.
pub async fn record_traffic(visit: &Visit<'_>) {
    let Some(recording) = visit.client.traffic.recording() else { return };
    let not_kept = visit.page.record_requests(recording).await;
    if recording.recorder.is_thorough {
        fetch_all(visit, not_kept.iter().filter_map(|url| Url::parse(url).ok()).collect()).await;
    }
}

async fn record_named_files(visit: &mut Visit<'_>) -> BrowserResult {
    static NAMING: LazyLock<Selector> =
        LazyLock::new(|| selector("img, picture > source, link[rel~=stylesheet], style, [style*='url(']"));
    let Some(recording) = visit.client.traffic.recording().cloned() else { return Ok(()) };
    let markup = visit.page.evaluate("[document.baseURI, document.documentElement?.outerHTML ?? '']").await;
    let Some((base, html)): Option<(String, String)> = unless_gone(markup)? else { return Ok(()) };
    let Ok(base) = Url::parse(&base) else { return Ok(()) };
    let (site, mut sheets, mut named) = (visit.page.site(), HashSet::new(), Vec::new());
    for element in Html::parse_document(&html).select(&NAMING) {
        let urls = Vec::from_iter(Mentions::of(element).addresses.iter().filter_map(|address| base.join(address).ok()));
        // A font service writes its sheet for the browser that asks.
        sheets.extend(urls.iter().filter(|url| element.value().name() == "link" && site.is_own_origin(url)).cloned());
        named.extend(urls);
    }
    let loaded: HashSet<String> =
        visit.page.with_requests(|all| all.iter().map(|request| request.url.clone()).collect());
    while !named.is_empty() {
        named.iter_mut().for_each(|url| url.set_fragment(None));
        named.retain(|url| {
            let is_recorded = loaded.contains(url.as_str()) || recording.has(url.as_str());
            let is_wanted = url.scheme().starts_with("http") && site.allows_host(url) && !signs_out(url.path());
            let is_new = || visit.access.named_files.0.lock().expect("no panic under this lock").insert(url.clone());
            is_wanted && (!is_recorded || sheets.contains(url) || url.path().ends_with(".css")) && is_new()
        });
        let named_in = |Fetched { body, final_url, .. }: &Fetched| {
            Vec::from_iter(Sheet::parse(&String::from_utf8_lossy(body)).urls().filter_map(|it| final_url.join(it).ok()))
        };
        named = fetch_all(visit, named)
            .await
            .iter()
            .filter(|it| site.is_own_origin(&it.final_url))
            .flat_map(named_in)
            .collect();
    }
    Ok(())
}

/// Whatever else went wrong may follow from a request that had no answer.
pub fn note_gaps(capture: &mut Capture, gaps: Gaps, site: &Site, secrets: &Secrets) {
    let Gaps { lacking, unlinked, is_exhausted } = gaps;
    capture.repeats_a_reading = is_exhausted;
    let unlinked = unlinked.iter().filter_map(|url| Some(format!("/{}", site.relative(&Url::parse(url).ok()?)?)));
    let detail = |page| format!("{page} in {}, where no link led to it; it is taken to be missing there", site.label);
    capture
        .notes
        .extend(BTreeSet::from_iter(unlinked).into_iter().map(|page| Note::new(NoteKind::NotCompared, detail(page))));
    let Some((method, url)) =
        lacking.iter().min().filter(|_| !capture.failure.as_ref().is_some_and(Failure::is_interruption))
    else {
        return;
    };
    let url = site.secrets.redact(&secrets.redact(url));
    let glob = Url::parse(&url).map(|url| glob_for(&url)).unwrap_or_default();
    let message = format!(
        "{} has no answer to {method} {}, so this was not compared.\n\
         Capture the site with this page or journey. If a page can do without it: --without '{glob}'",
        site.label,
        cut(&url, 300),
    );
    let earlier = capture.failure.take().unwrap_or_else(|| Failure::broken("replay", ""));
    capture.failure =
        Some(Failure { line: earlier.line, file: earlier.file, ..Failure::broken(&earlier.step, message) });
    capture.lacks_an_answer = true;
}
