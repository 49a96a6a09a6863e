//! Where a page leads: its links, those in its frames, and a refresh that is due soon.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::Fact;
use super::later::coming_refreshes;
use crate::browser::BrowserResult;
use crate::capture::links::{ACTING_MARKUP, ACTION_LIKE_MARKUP};
use crate::capture::model::Link;
use crate::capture::visit::Visit;
use crate::support::regexes::expression;

pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

async fn read(Visit { page, access, capture, .. }: &mut Visit<'_>) -> BrowserResult {
    let in_frames = page.call_in_frames::<Vec<Link>>("elements.links", ((), ACTING_MARKUP, ACTION_LIKE_MARKUP));
    let (links, refreshes) = tokio::try_join!(in_frames, coming_refreshes(page))?;
    capture.links = links.concat();
    capture.links.extend(refreshes.iter().filter_map(|refresh| refresh_as_link(refresh, &page.url())));
    capture.links.iter_mut().for_each(|link| access.site.query.remove_from(&mut link.url));
    Ok(())
}

/// Only within ten seconds: one that waits longer is likely to end the session.
fn refresh_as_link(refresh: &str, page: &str) -> Option<Link> {
    static SOON: LazyLock<Regex> =
        LazyLock::new(|| expression(r#"(?i)^\s*(?:\d(?:\.\d*)?|10)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)"#));
    let url = Url::parse(page).ok()?.join(&SOON.captures(refresh)?[1]).ok()?;
    Some(Link { url: url.into(), ..Link::default() })
}
