//! Operates a control as a visitor would, and reads what appears.

use std::collections::HashSet;

use serde::Deserialize;

use super::inspection::{self, Finding};
use super::{Control, Gesture, Trigger, call, call_of, install};
use crate::browser::{Area, BrowserResult, HORIZON_AFTER_ACTION, Page, Point};
use crate::capture::facts::{Fact, screenshot, tree};
use crate::capture::links::ACTING_MARKUP;
use crate::capture::model::{Content, Node, SectionKind, Shot};
use crate::capture::visit::{Screenshots, Visit};
use crate::sources::pages::{SCREENSHOT, SNAPSHOT, page_snapshot};
use crate::sources::window::Medium;
use crate::support::geometry::Rect;

/// Operates the visit's controls in turn, and reads what the last one did.
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

/// What operating a control did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Opens,
    Closes,
    Nothing,
    /// It is missing, or something is in the way.
    Unreachable,
}

impl Outcome {
    /// The value of the field in a [`SectionKind::Outcome`].
    pub fn word(self) -> &'static str {
        match self {
            Outcome::Opens => "opens",
            Outcome::Closes => "closes",
            Outcome::Nothing => "nothing",
            Outcome::Unreachable => "unreachable",
        }
    }
}

/// From here on, the page stays where it is, and what it did while it loaded is forgotten.
pub(super) async fn prepare(page: &mut Page<'_>) -> BrowserResult {
    page.forbid_leaving();
    page.take_uncaught_errors();
    install(page).await?;
    call(page, "operating.forbidPopups", ()).await
}

/// A control that follows another is looked for in what that one opened.
pub(super) async fn operate(page: &mut Page<'_>, control: &Control) -> BrowserResult<Outcome> {
    let Some(has_scrolled) = call(page, "operating.approach", [control]).await? else {
        return Ok(Outcome::Unreachable);
    };
    if has_scrolled {
        page.next_frame().await?;
        page.settle().await?;
    }
    let Some(point) = call(page, "operating.begin", ()).await? else { return Ok(Outcome::Unreachable) };
    page.set_horizon(Some(HORIZON_AFTER_ACTION)).await?;
    make_gesture(page, control, point).await?;
    call(page, "operating.outcome", ()).await
}

async fn make_gesture(page: &mut Page<'_>, control: &Control, point: Point) -> BrowserResult {
    match (control.gesture, page.window().medium) {
        (Some(Gesture::Hover), _) => page.move_mouse(point).await?,
        (_, Medium::Phone) => {
            page.tap(point).await?;
            call::<()>(page, "operating.awaitClick", ()).await?;
        }
        _ => {
            page.move_mouse(point).await?;
            page.click(point, 1).await?;
        }
    }
    page.settle().await
}

/// Tries to undo the latest control: by itself, by the one that it displaced, and by the Escape key. Returns whether
/// the page is as it was before.
pub(super) async fn undo(
    page: &mut Page<'_>,
    control: &Control,
    outcome: Outcome,
    triggers: &[Trigger],
) -> BrowserResult<bool> {
    if control.gesture == Some(Gesture::Click)
        && outcome != Outcome::Nothing
        && let Some(point) = call(page, "operating.aim", ()).await?
    {
        make_gesture(page, control, point).await?;
    } else if control.gesture == Some(Gesture::Hover) {
        page.move_mouse(Point::OUTSIDE).await?;
        page.settle().await?;
    }
    if call(page, "operating.leave", ()).await? {
        return Ok(true);
    }
    let displaced: Option<(Control, Point)> = call(page, "operating.displaced", (triggers, ACTING_MARKUP)).await?;
    if let Some((displaced, point)) = displaced
        && displaced.gesture == Some(Gesture::Click)
        && displaced.may_be_opened(page.window().medium)
    {
        make_gesture(page, &displaced, point).await?;
        if call(page, "operating.leave", ()).await? {
            return Ok(true);
        }
    }
    page.press_chord("Escape").await?;
    page.settle().await?;
    call(page, "operating.leave", ()).await
}

async fn read(visit: &mut Visit<'_>) -> BrowserResult {
    let controls = visit.controls.clone();
    let Some((last, outer)) = controls.split_last() else { return Ok(()) };
    prepare(&mut visit.page).await?;
    let mut outcome = Outcome::Opens;
    for control in outer {
        outcome = operate(&mut visit.page, control).await?;
        visit.page.take_uncaught_errors();
    }
    outcome = if outcome == Outcome::Opens { operate(&mut visit.page, last).await? } else { Outcome::Unreachable };
    // This is said of the control, so the click on it is not said again.
    let own_phrase = std::mem::replace(&mut visit.state_name.phrase, visit.state_name.phrase_before.clone());
    visit.record("outcome", 0, SectionKind::Outcome, Content::Fields(vec![last.field(outcome.word())]));
    visit.state_name.phrase = own_phrase;
    if outcome == Outcome::Unreachable {
        return Ok(());
    }
    let appeared: Vec<u32> = visit.page.dom_ids_of(&call_of("operating.nodesInside", ())).await?;
    let (left, top, right, bottom) = call(&visit.page, "operating.area", ()).await?;
    let whole_tree = tree::read(visit, &page_snapshot()).await?;
    let tree = only(&whole_tree, &appeared.iter().copied().collect());
    visit.record(SNAPSHOT, 0, SectionKind::Plain, Content::Tree(tree));
    if visit.recording.screenshots != Screenshots::Skipped {
        let panes = visit.page.screenshot(Area::Part(Rect::from_edges(left, top, right, bottom)), &[]).await?;
        let shot = Shot { path: "page.png".into(), panes, layout: None, subject: Some(appeared) };
        visit.record(SCREENSHOT, 0, SectionKind::Plain, Content::Screenshot(Box::new(shot)));
        screenshot::add_layout(visit).await?;
        visit.page.release().await?;
    }
    let findings: Vec<Finding> = call(&visit.page, "operating.harmInside", ()).await?;
    inspection::record(visit, findings);
    Ok(())
}

/// The parts of a tree that are of these nodes. What a frame or a list box shows has no node of ours, and stays.
fn only(nodes: &[Node], kept: &HashSet<u32>) -> Vec<Node> {
    let keep = |node: &Node| match &*node.role {
        _ if !kept.contains(&node.dom) => only(&node.children, kept),
        "Iframe" | "combobox" | "listbox" => vec![node.clone()],
        _ => vec![node.without_children().with_children(only(&node.children, kept))],
    };
    nodes.iter().flat_map(keep).collect()
}
