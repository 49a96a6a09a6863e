//! Pictures of the whole content of the elements and frames that scroll inside a page.

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, GetBoxModelParams};
use chromiumoxide::cdp::js_protocol::runtime::RemoteObjectId;
use serde::Deserialize;
use serde_json::Value;

use super::Page;
use super::elements::dom_id;
use super::tiles::PageGeometry;
use crate::browser::data::{NoteKind, Pane, Picture};
use crate::browser::error::{BrowserError, BrowserResult, unless_gone};
use crate::browser::events::activity::Frame;
use crate::browser::scripts::helper_call;
use crate::browser::tab::Evaluated;
use crate::support::geometry::Rect;

const MAX_TILES: usize = 120;
/// Less than this of an element is no opening to look through.
const SMALLEST_OPENING: i32 = 8;

pub struct ScrollingFrame {
    frame: Frame,
    /// The top left of its window, on the page.
    corner: (f64, f64),
    scrollers: usize,
}

/// See `openPane` in `scrolling.js`. Places are in the frame's window.
#[derive(Deserialize)]
struct OpenPane {
    /// Where the content's top left is while nothing has been scrolled.
    content: [f64; 2],
    opening: [f64; 4],
    shown: [f64; 4],
    reach: [i32; 2],
    name: String,
}

fn gone() -> BrowserError {
    BrowserError::Refused("the frame has gone".into())
}

impl Page<'_> {
    pub(super) async fn find_scrollers(&self, page: PageGeometry) -> BrowserResult<Vec<ScrollingFrame>> {
        let window = (f64::from(page.window.x), f64::from(page.window.y));
        let (mut pending, mut found) = (vec![(self.tab.main_frame()?, window)], Vec::new());
        while let Some((frame, corner)) = pending.pop() {
            for (owner, child) in self.tab.child_frames(&frame).await?.into_iter().rev() {
                let params = GetBoxModelParams::builder().backend_node_id(BackendNodeId::new(owner)).build();
                // A frame that is not shown has no box.
                let Some(model) = unless_gone(frame.session.call_as::<Value, _>(params).await)? else { continue };
                let [x, y] = [0, 1].map(|axis| model["model"]["content"][axis].as_f64().unwrap_or(0.0));
                let from = if frame.session.id == self.tab.session.id { window } else { corner };
                pending.push((child, (from.0 + x, from.1 + y)));
            }
            let scrollers = frame.call("scrolling.findScrollers", ()).await?.unwrap_or(0);
            found.push(ScrollingFrame { frame, corner, scrollers });
        }
        Ok(found)
    }

    pub(super) async fn shoot_scrollers(
        &self,
        frames: &[ScrollingFrame],
        page: PageGeometry,
    ) -> BrowserResult<Vec<Pane>> {
        let (mut panes, mut tiles_left) = (Vec::new(), MAX_TILES);
        for (frame, index) in frames.iter().flat_map(|frame| (0..frame.scrollers).map(move |index| (frame, index))) {
            let pane = unless_gone(self.shoot_scroller(frame, index, page, &mut tiles_left).await)?;
            panes.extend(pane.filter(|pane| !pane.picture.tiles.is_empty()));
        }
        Ok(panes)
    }

    /// Scrolls one element through its content, and joins what it shows into one picture.
    async fn shoot_scroller(
        &self,
        ScrollingFrame { frame, corner, .. }: &ScrollingFrame,
        index: usize,
        page: PageGeometry,
        tiles_left: &mut usize,
    ) -> BrowserResult<Pane> {
        let open: OpenPane = frame.call("scrolling.openPane", [index]).await?.ok_or_else(gone)?;
        let on_page = |[x, y, width, height]: [f64; 4]| Rect {
            x: (corner.0 + x).round() as i32,
            y: (corner.1 + y).round() as i32,
            width: width as i32,
            height: height as i32,
        };
        let (opening, shown) = (on_page(open.opening), on_page(open.shown).intersection(page.whole));
        // A drawer beside the page shows nothing until it is opened.
        let is_drawer = opening.right() <= page.whole.x || opening.x >= page.whole.right();
        let mut is_whole = is_drawer || shown.grown(1).union(opening) == shown.grown(1);
        let (scale, mut picture) = (self.window.viewport.scale, Picture::default());
        if shown.width.min(shown.height) >= SMALLEST_OPENING {
            let stops = |reach: i32, step: i32| (0..reach + step).step_by(step as usize);
            let places = stops(open.reach[1], shown.height)
                .flat_map(|top| stops(open.reach[0], shown.width).map(move |left| (left, top)));
            for place in places {
                let Some(fewer) = tiles_left.checked_sub(1) else {
                    is_whole = false;
                    break;
                };
                *tiles_left = fewer;
                let [left, top]: [f64; 2] = frame.call("scrolling.scrollPane", place).await?.ok_or_else(gone)?;
                let [x, y] = [left + f64::from(shown.x - opening.x), top + f64::from(shown.y - opening.y)]
                    .map(|it| (it * scale) as i32);
                picture.add(self.tile(shown, page, (x, y)).await?);
            }
        }
        if !is_whole {
            self.note(NoteKind::Limit, format!("not all that scrolls inside {} is in the screenshot", open.name));
        }
        let closed = frame.session.call_as::<Evaluated, _>(frame.evaluation(helper_call("scrolling.closePane", ())));
        let element = RemoteObjectId::new(closed.await?.into_remote()?.object_id.unwrap_or_default());
        let scroller =
            if frame.session.id == self.tab.session.id { dom_id(&frame.session, element).await? } else { u32::MAX };
        let origin = ((corner.0 + open.content[0]).round() as f32, (corner.1 + open.content[1]).round() as f32);
        Ok(Pane { picture: picture.into(), origin, scale: scale as f32, scroller })
    }
}
