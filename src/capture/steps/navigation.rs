//! `open`, `back`, `forward` and `reload`.

use std::collections::HashSet;

use tokio::time::Instant;
use url::{Position, Url};

use crate::browser::{Arrival, BrowserResult, OffSite, Response};
use crate::capture::facts::is_a_text_file;
use crate::capture::http::retry_delay;
use crate::capture::model::{Content, Navigation, SectionKind};
use crate::capture::visit::{Detail, OpenedFile, Visit};
use crate::sources::journey::{HistoryMove, Step};

const RATE_LIMIT_RETRIES: u32 = 4;

pub async fn open(visit: &mut Visit<'_>, step: &Step, address: &str) -> BrowserResult {
    let (site, rate_limits) = (visit.access.site, &visit.access.resources.rate_limits);
    let url = site.base.join(address).map_err(|error| format!("{address} is not a URL: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("only http and https pages can be opened, and {address} is neither").into());
    }
    let moved = site.relative(&url).and_then(|page| visit.access.moves?.new_address(page));
    let url = moved.and_then(|page| site.base.join(&format!("./{page}")).ok()).unwrap_or(url);
    let url = site.with_query(url, &mut HashSet::new());
    visit.note_opened(address);
    let mut attempt = 0;
    let response = loop {
        rate_limits.wait_for(&url).await;
        match navigate(visit, &url).await? {
            Some(response) if response.status == 429 && attempt < RATE_LIMIT_RETRIES => {
                rate_limits.pause(&url, Instant::now() + retry_delay(response.header("retry-after"), attempt));
                attempt += 1;
            }
            response => break response,
        }
    };
    let is_a_text = response.as_ref().is_some_and(|it| matches!(it.status, 200 | 304) && is_a_text_file(&it.mime_type));
    if is_a_text && visit.off_site == OffSite::IsRecorded {
        visit.file = Url::parse(&visit.page.url()).ok().map(OpenedFile::Text);
    }
    if let Some(Response { status, .. }) = response.filter(|_| visit.recording.detail == Detail::Comparison) {
        // A cached page that the server confirmed is the same page.
        let status = if status == 304 { 200 } else { status };
        visit.record(&step.heading, step.line, SectionKind::Plain, Content::Status(status));
    }
    Ok(())
}

/// Gives the response, unless the page only moved within its document.
async fn navigate(visit: &mut Visit<'_>, url: &Url) -> BrowserResult<Option<Response>> {
    let arrival = visit.page.navigate(url).await?;
    if arrival != Arrival::Nothing {
        visit.same_document = visit.page.document();
        visit.capture.navigations.push(navigation(url, &visit.address()));
    } else if visit.off_site == OffSite::IsRecorded {
        visit.file = Some(OpenedFile::Download(url.clone()));
    } else {
        return Err(format!("{url} is a download or an empty response, not a page").into());
    }
    Ok(visit.page.claim_response().filter(|_| arrival != Arrival::SameDocument))
}

pub async fn travel(visit: &mut Visit<'_>, direction: HistoryMove) -> BrowserResult {
    let has_moved = match direction {
        HistoryMove::Reload => visit.page.reload().await.map(|()| true)?,
        HistoryMove::Back => visit.page.move_in_history(-1).await?,
        HistoryMove::Forward => visit.page.move_in_history(1).await?,
    };
    if has_moved {
        visit.same_document = visit.page.document();
    }
    Ok(())
}

fn navigation(requested: &Url, reached: &str) -> Navigation {
    let page = |url: &Url, end: Position| {
        let route = url.fragment().filter(|it| it.starts_with(['/', '!'])).and_then(|it| it.split('?').next());
        format!("{}{}", url[..end].trim_end_matches('/'), route.map(|route| format!("#{route}")).unwrap_or_default())
    };
    let destination = Url::parse(reached).ok().map(|reached| {
        // A login form's query says where to go back to, unless the query is all that tells pages apart.
        let has_same_path = page(requested, Position::AfterPath) == page(&reached, Position::AfterPath);
        page(&reached, if has_same_path { Position::AfterQuery } else { Position::AfterPath })
    });
    let requested = page(requested, Position::AfterQuery);
    Navigation { redirected_to: destination.filter(|destination| *destination != requested), requested }
}
