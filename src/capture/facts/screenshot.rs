//! `screenshot`: the page's pixels, and the layout that explains them.

use super::tree;
use crate::browser::{Area, BrowserResult, unless_gone};
use crate::capture::locate::{Needs, choose};
use crate::capture::model::{Capture, Content, Layout, Section, Shot};
use crate::capture::visit::{Detail, Visit};
use crate::sources::journey::{Locator, Screenshot, ScreenshotArea, SnapshotOptions};
use crate::support::geometry::Rect;

pub async fn read(visit: &mut Visit<'_>, Screenshot { path, area, outlines }: &Screenshot) -> BrowserResult<Shot> {
    visit.page.ensure_settled().await?;
    for selector in outlines {
        choose(visit, &Locator::css(selector), Needs::ATTACHED).await?;
    }
    let area = match (area, visit.recording.detail) {
        (ScreenshotArea::Viewport, _) => Area::Window,
        (ScreenshotArea::FullPage, Detail::Transcript) => Area::WholePage,
        (ScreenshotArea::FullPage, Detail::Comparison) => Area::WholePageAndScrollers,
        (ScreenshotArea::Element(locator), _) => Area::Part(bring_into_view(visit, locator).await?),
    };
    Ok(Shot { path: path.clone(), panes: visit.page.screenshot(area, outlines).await?, layout: None, subject: None })
}

async fn bring_into_view(visit: &mut Visit<'_>, locator: &Locator) -> BrowserResult<Rect> {
    choose(visit, locator, Needs::VISIBLE).await?;
    let [left, top, width, height] = visit.page.chosen_box().await?;
    let (scroll_x, scroll_y): (f64, f64) = visit.page.call("elements.scrolled", ()).await?;
    let (x, y) = (left + scroll_x, top + scroll_y);
    visit.page.next_frame().await?;
    visit.page.settle().await?;
    Ok(Rect::from_edges(x as i32, y as i32, (x + width).ceil() as i32, (y + height).ceil() as i32))
}

/// To the screenshot that was just recorded, while the page is still held.
pub async fn add_layout(visit: &mut Visit<'_>) -> BrowserResult {
    add_boxes(visit).await?;
    add_rules(visit).await
}

/// The layout without its rules.
pub async fn add_boxes(visit: &mut Visit<'_>) -> BrowserResult {
    let read = async {
        let boxes = visit.page.layout().await?;
        let tree = tree::read(visit, &SnapshotOptions { urls: true, ..SnapshotOptions::default() }).await?;
        Ok(Layout { tree, ..boxes })
    };
    let layout = unless_gone(read.await)?;
    if let Some(shot) = latest_shot(&mut visit.capture) {
        shot.layout = layout;
    }
    Ok(())
}

pub async fn add_rules(visit: &mut Visit<'_>) -> BrowserResult {
    match latest_shot(&mut visit.capture).and_then(|shot| shot.layout.as_mut()) {
        Some(layout) => visit.page.add_rules(layout).await,
        None => Ok(()),
    }
}

fn latest_shot(capture: &mut Capture) -> Option<&mut Shot> {
    match capture.sections.last_mut()? {
        Section { content: Content::Screenshot(shot), .. } => Some(shot),
        _ => None,
    }
}
