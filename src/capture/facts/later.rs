//! `later`: what timers still do after the last step. Banners and pop-ups that wait some seconds come too late for
//! the journey's own reads.

use std::collections::HashSet;

use super::Fact;
use crate::browser::{BrowserResult, HORIZON_AT_END, Page, unless_gone};
use crate::capture::model::{Content, GONE_LATER, NoteKind, SectionKind};
use crate::capture::visit::Visit;

pub const HEADING: &str = "later";
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

async fn read(visit: &mut Visit<'_>) -> BrowserResult {
    let page = &mut visit.page;
    let mut lines = Vec::from_iter(coming_refreshes(page).await?.iter().map(|refresh| format!("refresh {refresh}")));
    lines.extend(text_that_comes_or_goes(page).await?);
    lines.extend(page.notes().into_iter().filter(|note| note.kind == NoteKind::Dialog).map(|note| note.detail));
    lines.extend(page.accepted_dialogs());
    visit.record(HEADING, 0, SectionKind::Later, Content::Text(lines.join("\n")));
    Ok(())
}

/// From a `meta` element and from the header.
pub async fn coming_refreshes(page: &Page<'_>) -> BrowserResult<Vec<String>> {
    let in_page = unless_gone(page.call::<Option<String>>("settling.refresh", ()).await)?.flatten();
    let in_header = page.with_requests(|requests| {
        let document = requests.iter().rfind(|request| request.is_navigation)?;
        document.response.as_ref()?.header("refresh").map(str::to_owned)
    });
    Ok(in_page.into_iter().chain(in_header).filter(|refresh| !refresh.is_empty()).collect())
}

async fn text_that_comes_or_goes(page: &mut Page<'_>) -> BrowserResult<Vec<String>> {
    page.ensure_settled().await?;
    let before: Option<Vec<String>> = page.call("settling.linesIfWaiting", [HORIZON_AT_END]).await?;
    let Some(before) = before else { return Ok(Vec::new()) };
    page.set_horizon(Some(HORIZON_AT_END)).await?;
    page.settle().await?;
    if let Err(refusal) = page.take_refusal() {
        page.note(NoteKind::NotCompared, format!("after the last step: {}", refusal.into_message()));
    }
    let after = page.call::<Option<Vec<String>>>("settling.lines", ()).await?.unwrap_or_default();
    let [was, is] = [&before, &after].map(HashSet::<_>::from_iter);
    let gone = before.iter().filter(|line| !is.contains(line)).map(|line| format!("{GONE_LATER}{line}"));
    Ok(after.iter().filter(|line| !was.contains(line)).cloned().chain(gone).collect())
}
