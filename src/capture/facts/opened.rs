//! `opened`: the tabs that a journey's steps opened, and the files that they downloaded.

use url::Url;

use super::Fact;
use crate::browser::{BrowserResult, Request, SavedFile};
use crate::capture::linked_files::digest_of;
use crate::capture::model::{Content, Node, NoteKind, SectionKind};
use crate::capture::resources::SiteAccess;
use crate::capture::visit::Visit;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::fingerprints::without_fingerprints;

const HEADING: &str = "opened";
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(record(visit)));

async fn record(visit: &mut Visit<'_>) -> BrowserResult {
    let tabs = visit.page.first_requests_of_popups().await?;
    let mut fields = Vec::from_iter(tabs.iter().map(|requests| tab(requests, visit.access.site)));
    for file in visit.page.take_downloads().await? {
        let address =
            if file.url.starts_with("http") { without_fingerprints(&file.url) } else { "made by the page".into() };
        let outcome = outcome_of(&file, visit).await?;
        fields.push(
            Node::new("download", &address).with_value(format!("{}, {outcome}", without_fingerprints(&file.name))),
        );
    }
    visit.record(HEADING, 0, SectionKind::Opened, Content::fields(fields));
    Ok(())
}

/// Another company's page is the same for both sites, and its query often holds a number of the visit.
fn tab(requests: &[Request], site: &Site) -> Node {
    let is_own = |request: &Request| Url::parse(&request.url).is_ok_and(|url| site.is_own_host(&url));
    let (Some(first), Some(last)) = (requests.first(), requests.last()) else { return Node::new("tab", "about:blank") };
    let answer = match last.status() {
        _ if !is_own(last) => "another site".to_owned(),
        Some(304) => "200".to_owned(),
        Some(status) => status.to_string(),
        None => "no answer".to_owned(),
    };
    let elsewhere = requests.iter().find(|request| !is_own(request)).unwrap_or(last);
    let redirect = (elsewhere.url != first.url).then(|| format!(" at {}", elsewhere.address()));
    let address = if is_own(first) { &first.url } else { without_query(&first.url) };
    Node::new("tab", &without_fingerprints(address)).with_value(answer + &redirect.unwrap_or_default())
}

async fn outcome_of(file: &SavedFile, visit: &Visit<'_>) -> BrowserResult<String> {
    let SiteAccess { site, other, files, .. } = visit.access;
    if let Some(content) = &file.content {
        return Ok(format!("sha256 {}", digest_of(content, &Vec::from_iter(other.into_iter().chain([site])))));
    }
    let url = Url::parse(&file.url)
        .ok()
        .filter(|url| site.is_own_origin(url) && url.scheme() != "blob" && !file.is_too_large);
    let Some(url) = url else {
        if file.is_too_large || !visit.page.keeps_downloads() {
            visit.page.note(NoteKind::NotCompared, format!("the content of the download {}", file.name));
        }
        return Ok(if file.is_too_large { "very large" } else { "not saved" }.to_owned());
    };
    // Chrome does not say why a download failed, and one on another machine is out of reach.
    Ok(files.fetch(site, other, &visit.client, &url, &visit.page.cookies().await?, true).await.content)
}
