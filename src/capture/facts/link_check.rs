//! `links`: whether the page's links lead anywhere.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use url::{Position, Url};

use crate::browser::BrowserResult;
use crate::capture::http::{CookieJar, get};
use crate::capture::links::{ACTING_MARKUP, ACTION_LIKE_MARKUP, may_act};
use crate::capture::model::{Link, NoteKind};
use crate::capture::visit::Visit;

const AT_ONCE: usize = 4;

/// The listing, and how many links are broken.
pub async fn read(
    visit: &Visit<'_>,
    within: Option<&str>,
    external: bool,
    list_all: bool,
) -> BrowserResult<(String, usize)> {
    let links = visit
        .page
        .call::<Option<Vec<Link>>>("elements.links", (within, ACTING_MARKUP, ACTION_LIKE_MARKUP))
        .await?
        .unwrap_or_default();
    let page = Url::parse(&visit.page.url()).map_err(|_| "no page is open".to_owned())?;
    let site = visit.page.site();
    let cookies = visit.page.cookies().await?;
    let mut seen = HashSet::new();
    let (mut to_check, mut elsewhere, mut refused) = (Vec::new(), 0, 0);
    for link in &links {
        let Some(mut url) = Url::parse(&link.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            continue;
        };
        url.set_fragment(None);
        match url.origin() == page.origin() {
            _ if !seen.insert(url.clone()) => {}
            false if !external => elsewhere += 1,
            false if !site.allows_host(&url) => refused += 1,
            _ if link.is_download || may_act(&url, link, site.is_signed_in) => {
                visit
                    .page
                    .note(NoteKind::NotCompared, format!("the link to {} was not checked, as it may act", url.path()));
            }
            _ => to_check.push(url),
        }
    }
    let jar = CookieJar::new(cookies);
    let check = async |url: &Url| {
        let answer = get(&site, &visit.client, url.clone(), Some(&jar.header_for(url)), 0).await;
        let shown = if url.origin() == page.origin() { &url[Position::BeforePath..] } else { url.as_str() };
        let outcome = answer.as_ref().map_or("no answer".to_owned(), |fetched| fetched.status.to_string());
        (!answer.is_ok_and(|fetched| fetched.status < 400), format!("\n{outcome} {shown}"))
    };
    let checked: Vec<(bool, String)> = stream::iter(&to_check).map(&check).buffered(AT_ONCE).collect().await;
    let broken = checked.iter().filter(|(is_broken, _)| *is_broken).count();
    let mut listing = format!("links: {} checked, {broken} broken", checked.len());
    listing.extend((elsewhere > 0).then(|| format!(", {elsewhere} on other sites not checked (--external)")));
    listing.extend((refused > 0).then(|| format!(", {refused} outside the allow list")));
    listing.extend(checked.into_iter().filter(|(is_broken, _)| list_all || *is_broken).map(|(_, line)| line));
    Ok((listing, broken))
}
