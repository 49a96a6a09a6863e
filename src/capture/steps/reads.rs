//! The steps that record something. Each thing that they read has its file among the facts.

use crate::browser::BrowserResult;
use crate::capture::facts::{element, errors, fields, link_check, performance, requests, screenshot, tree, violations};
use crate::capture::model::{Content, SectionKind};
use crate::capture::visit::{Detail, Screenshots, Visit};
use crate::sources::journey::{Read, Screenshot, ScreenshotArea, SnapshotOptions, Step};

pub async fn read(visit: &mut Visit<'_>, heading: &str, line: usize, read: &Read) -> BrowserResult {
    let content = content_of(visit, read).await?;
    visit.record(heading, line, SectionKind::of_read(read), content);
    Ok(())
}

async fn content_of(visit: &mut Visit<'_>, read: &Read) -> BrowserResult<Content> {
    visit.page.ensure_settled().await?;
    Ok(Content::Text(match read {
        Read::Snapshot(options) => {
            if visit.recording.detail == Detail::Comparison && options.within.is_none() {
                visit.page.reveal_whole_page().await?;
            }
            return Ok(Content::Tree(tree::read(visit, options).await?));
        }
        Read::Fact(fact) => return fields::read(visit, *fact).await,
        Read::Title => visit.page.evaluate("document.title").await?,
        Read::Url => visit.page.url(),
        Read::Element(locator, what) => element::read(visit, locator, what).await?,
        Read::Console => Vec::from_iter(visit.page.console().into_iter().map(|message| message.text)).join("\n"),
        Read::Errors => errors::read(visit),
        Read::Requests { filter, strict } => {
            let listed = requests::read(&visit.page, filter);
            strictly(*strict && !listed.is_empty(), listed)?
        }
        Read::A11y { within, strict } => {
            let found = violations::read(visit, within.as_deref()).await?;
            strictly(*strict && !found.is_empty(), violations::listing(&found))?
        }
        Read::Links { within, external, all, strict } => {
            let (listing, broken) = link_check::read(visit, within.as_deref(), *external, *all).await?;
            strictly(*strict && broken > 0, listing)?
        }
        Read::Performance { kind, budgets } => performance::read(&visit.page, *kind, budgets).await?,
    }))
}

fn strictly(fails: bool, listing: String) -> BrowserResult<String> {
    if fails { Err(format!("--strict allows none of this:\n{listing}").into()) } else { Ok(listing) }
}

pub async fn screenshot(visit: &mut Visit<'_>, heading: &str, line: usize, wanted: &Screenshot) -> BrowserResult {
    if visit.recording.screenshots != Screenshots::Skipped {
        let shot = screenshot::read(visit, wanted).await?;
        visit.record(heading, line, SectionKind::Plain, Content::Screenshot(Box::new(shot)));
    }
    if visit.recording.screenshots == Screenshots::PicturesAndLayouts {
        screenshot::add_layout(visit).await?;
    }
    Ok(())
}

/// In a comparison or a test, a checkpoint is its three reads.
pub async fn checkpoint(visit: &mut Visit<'_>, Step { heading, line, .. }: &Step, name: &str) -> BrowserResult {
    let snapshot = Read::Snapshot(SnapshotOptions { compact: true, ..SnapshotOptions::default() });
    read(visit, &format!("{heading}: snapshot"), *line, &snapshot).await?;
    read(visit, &format!("{heading}: a11y"), *line, &Read::A11y { within: None, strict: false }).await?;
    let wanted = Screenshot { path: format!("{name}.png"), area: ScreenshotArea::FullPage, outlines: Vec::new() };
    screenshot(visit, &format!("{heading}: screenshot"), *line, &wanted).await
}
