//! Screenshots: of the whole page, in tiles, and of everything that scrolls inside it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, GetBoxModelParams};
use chromiumoxide::cdp::browser_protocol::page::{self, CaptureScreenshotParams, GetLayoutMetricsParams};
use chromiumoxide::cdp::js_protocol::runtime::RemoteObjectId;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::activity::Frame;
use super::elements::{Needs, dom_id};
use super::fault::{Fault, Outcome, unless_gone};
use super::tab::{Evaluated, helper_call};
use super::visit::{Purpose, Visit};
use crate::capture::model::{Content, NoteKind, Pane, Picture, Shot, Tile};
use crate::sources::journey::{Locator, Screenshot, ScreenshotArea};
use crate::support::geometry::Rect;

const TILE_HEIGHT: f64 = 8192.0;
/// In CSS pixels.
const MAX_HEIGHT: i32 = 200_000;
const MAX_WIDTH: i32 = 8192;
/// How many screenfuls are scrolled through for the page's scripts, and how often the page may grow meanwhile.
const MAX_SCROLL_STEPS: u32 = 260;
const MAX_GROWTHS: u32 = 10;
const MAX_PANE_TILES: usize = 120;

/// Tells each site whether its screenshot differs from the other's, since only then is the layout worth reading.
pub enum Twin {
    /// Nothing will be compared.
    None,
    /// The layout is always read.
    Unknown,
    Live(mpsc::UnboundedSender<u64>, mpsc::UnboundedReceiver<u64>),
}

impl Twin {
    pub fn pair() -> (Twin, Twin) {
        let ((to_first, first_hears), (to_second, second_hears)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        (Twin::Live(to_second, first_hears), Twin::Live(to_first, second_hears))
    }

    async fn differs(&mut self, shot: &Shot) -> bool {
        match self {
            Twin::None => false,
            Twin::Unknown => true,
            Twin::Live(tell, hear) => {
                let ours = shot.quick_hash();
                // The other site may have finished.
                let _ = tell.send(ours);
                hear.recv().await.is_some_and(|theirs| theirs != ours)
            }
        }
    }
}

#[derive(Deserialize)]
struct Deferred {
    deferred: bool,
    scrolls: bool,
}

#[derive(Deserialize)]
struct Scrolled {
    done: bool,
    height: f64,
}

/// See `scrollPane` in `picture.js`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PanePosition {
    x: f64,
    y: f64,
    width: i32,
    height: i32,
    left: f64,
    top: f64,
    content_width: i32,
    content_height: i32,
    name: String,
}

/// In CSS pixels of the page.
#[derive(Clone, Copy)]
struct PageGeometry {
    window: Rect,
    whole: Rect,
}

impl Visit<'_> {
    pub(super) async fn screenshot(&mut self, screenshot: &Screenshot) -> Outcome<Option<Content>> {
        if self.settings.twin.is_none() {
            return Ok(None);
        }
        let shot = self.shoot(screenshot).await;
        self.tab.ask_frames::<()>("picture.release", ()).await?;
        Ok(Some(Content::Screenshot(Box::new(shot?))))
    }

    async fn shoot(&mut self, Screenshot { path, area, outlines }: &Screenshot) -> Outcome<Shot> {
        self.ensure_settled().await?;
        for selector in outlines {
            self.choose(&Locator::css(selector), Needs::ATTACHED).await?;
        }
        let is_full = *area == ScreenshotArea::FullPage;
        let element = match area {
            ScreenshotArea::Element(locator) => {
                self.choose(locator, Needs::VISIBLE).await?;
                let (x, y, width, height): (f64, f64, f64, f64) = self.tab.ask("elements.chosenBox", ()).await?;
                self.next_frame().await?;
                self.settle().await?;
                Some(Rect::from_edges(x as i32, y as i32, (x + width).ceil() as i32, (y + height).ceil() as i32))
            }
            _ => None,
        };
        if is_full {
            self.reveal_whole_page().await?;
        }
        self.tab.ask_frames::<()>("picture.hold", (is_full, outlines)).await?;
        let page = self.geometry().await?;
        let wanted = if is_full { page.whole } else { element.unwrap_or(page.window) };
        let area = Rect { width: wanted.width.min(MAX_WIDTH), height: wanted.height.min(MAX_HEIGHT), ..wanted };
        if area != wanted {
            self.note(NoteKind::Limit, format!("screenshots end at {MAX_WIDTH}x{MAX_HEIGHT} pixels"));
        }
        let origin = (area.x as f32, area.y as f32);
        let main =
            Pane { picture: self.picture(area, page).await?, origin, scale: self.viewport.scale as f32, scroller: 0 };
        let mut shot = Shot { path: path.clone(), panes: vec![main], layout: None };
        if is_full && self.settings.purpose != Purpose::Check {
            self.add_scrollers(&mut shot.panes, page).await?;
        }
        if self.settings.twin.as_mut().expect("checked by the caller").differs(&shot).await {
            shot.layout = unless_gone(self.layout().await)?;
        }
        Ok(shot)
    }

    /// Has the page load and show what it holds back until a visitor scrolls to it.
    pub(super) async fn reveal_whole_page(&mut self) -> Outcome {
        if self.is_revealed {
            return Ok(());
        }
        let found: Vec<Deferred> = self.tab.ask_frames("picture.loadDeferred", ()).await?;
        if found.iter().any(|frame| frame.deferred) {
            self.next_frame().await?;
            self.settle().await?;
        }
        let (mut growths, mut last_height) = (0, f64::INFINITY);
        for step in (0..).take_while(|_| found.iter().any(|frame| frame.scrolls)) {
            let is_endless = step >= MAX_SCROLL_STEPS || growths >= MAX_GROWTHS;
            let scrolled: Vec<Scrolled> = self.tab.ask_frames("picture.scrollOn", [is_endless]).await?;
            self.settle().await?;
            if is_endless {
                self.note(NoteKind::Limit, "an endless page was not scrolled to its end");
            }
            if scrolled.iter().all(|frame| frame.done) {
                break;
            }
            let height = scrolled.iter().map(|frame| frame.height).sum();
            growths += u32::from(height > last_height + f64::from(self.viewport.height) / 2.0);
            last_height = height;
        }
        self.is_revealed = true;
        Ok(())
    }

    async fn geometry(&self) -> Outcome<PageGeometry> {
        let metrics: Value = self.tab.session.call_as(GetLayoutMetricsParams::default()).await?;
        let number = |of: &str, name: &str| metrics[of][name].as_f64().unwrap_or(0.0).ceil() as i32;
        let [x, y, width, height] =
            ["pageX", "pageY", "clientWidth", "clientHeight"].map(|it| number("cssLayoutViewport", it));
        let (whole_width, whole_height) = (number("cssContentSize", "width"), number("cssContentSize", "height"));
        let whole = Rect { x: 0, y: 0, width: whole_width.max(width), height: whole_height.max(height) };
        Ok(PageGeometry { window: Rect { x, y, width, height }, whole })
    }

    async fn picture(&self, area: Rect, page: PageGeometry) -> Outcome<Picture> {
        let mut picture = Picture::default();
        // A multiple of 8 rows is a whole number of device pixels at every usual scale.
        let rows = (TILE_HEIGHT / self.viewport.scale) as i32 / 8 * 8;
        for top in (area.y..area.bottom()).step_by(rows.max(8) as usize) {
            let part = Rect { y: top, height: rows.min(area.bottom() - top), ..area };
            picture.add(self.tile(part, page, (0, picture.height as i32)).await?);
        }
        Ok(picture)
    }

    async fn tile(&self, area: Rect, page: PageGeometry, (x, y): (i32, i32)) -> Outcome<Tile> {
        let [left, top, width, height] = [area.x, area.y, area.width, area.height].map(f64::from);
        let clip = page::Viewport { x: left, y: top, width, height, scale: 1.0 };
        let png = self.png(Some(clip).filter(|_| area != page.window), page.window.union(area) != page.window).await?;
        let mut decoder = png::Decoder::new(std::io::Cursor::new(&png));
        let (width, height) = decoder.read_header_info().map_err(|error| Fault::Broken(error.to_string()))?.size();
        Ok(Tile { area: Rect { x, y, width: width as i32, height: height as i32 }, png })
    }

    pub(super) async fn png(&self, clip: Option<page::Viewport>, beyond_window: bool) -> Outcome<Vec<u8>> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }
        let params = CaptureScreenshotParams::builder().optimize_for_speed(true).capture_beyond_viewport(beyond_window);
        let Captured { data } = self.tab.session.call_as(CaptureScreenshotParams { clip, ..params.build() }).await?;
        STANDARD.decode(data).map_err(|error| Fault::Broken(error.to_string()))
    }

    /// The page as it is now, with its text made invisible, for measuring contrast.
    pub async fn backdrop(&mut self) -> Option<Picture> {
        let shoot = async {
            self.tab.ask_frames::<()>("picture.hold", (true, [(); 0])).await?;
            self.tab.ask_frames::<()>("picture.hideText", ()).await?;
            let page = self.geometry().await?;
            let area = page.whole.intersection(Rect { x: 0, y: 0, width: MAX_WIDTH, height: MAX_HEIGHT });
            self.picture(area, page).await
        };
        let picture = shoot.await.ok();
        self.tab.ask_frames::<()>("picture.release", ()).await.ok().and(picture)
    }

    async fn add_scrollers(&self, panes: &mut Vec<Pane>, page: PageGeometry) -> Outcome {
        let mut tiles_left = MAX_PANE_TILES;
        let mut frames = vec![(self.tab.main_frame()?, (f64::from(page.window.x), f64::from(page.window.y)))];
        while let Some((frame, corner)) = frames.pop() {
            for index in 0..frame.ask::<usize>("picture.findScrollers", ()).await?.unwrap_or(0) {
                panes.extend(unless_gone(self.scroller(&frame, corner, index, page, &mut tiles_left).await)?.flatten());
            }
            for (owner, child) in self.tab.child_frames(&frame).await?.into_iter().rev() {
                let params = GetBoxModelParams::builder().backend_node_id(BackendNodeId::new(owner)).build();
                // A frame that is not shown has no box.
                let Some(model) = unless_gone(frame.session.call_as::<Value, _>(params).await)? else { continue };
                let [x, y] = [0, 1].map(|axis| model["model"]["content"][axis].as_f64().unwrap_or(0.0));
                let is_local = frame.session.id == self.tab.session.id;
                let from = if is_local { (f64::from(page.window.x), f64::from(page.window.y)) } else { corner };
                frames.push((child, (from.0 + x, from.1 + y)));
            }
        }
        Ok(())
    }

    /// Scrolls one element through its content, and joins what it shows into one picture.
    async fn scroller(
        &self,
        frame: &Frame,
        corner: (f64, f64),
        index: usize,
        page: PageGeometry,
        tiles_left: &mut usize,
    ) -> Outcome<Option<Pane>> {
        let scroll = async |left: Option<f64>, top: Option<f64>| {
            let position = frame.ask::<PanePosition>("picture.scrollPane", (index, left, top)).await?;
            position.ok_or_else(|| Fault::Refused("the frame has gone".into()))
        };
        let start = scroll(None, None).await?;
        let (x, y) = ((corner.0 + start.x).round() as i32, (corner.1 + start.y).round() as i32);
        let opening = Rect { x, y, width: start.width, height: start.height };
        // A drawer beside the page shows nothing until it is opened.
        if page.whole.grown(1).intersection(opening) != opening {
            return Ok(None);
        }
        let scale = self.viewport.scale;
        let mut picture = Picture::default();
        let rows = (0..start.content_height).step_by(start.height as usize);
        for (left, top) in
            rows.flat_map(|top| (0..start.content_width).step_by(start.width as usize).map(move |left| (left, top)))
        {
            if *tiles_left == 0 {
                self.note(NoteKind::Limit, format!("not all that scrolls inside {} is in the screenshot", start.name));
                break;
            }
            *tiles_left -= 1;
            let at = scroll(Some(left.into()), Some(top.into())).await?;
            picture.add(self.tile(opening, page, ((at.left * scale) as i32, (at.top * scale) as i32)).await?);
        }
        scroll(Some(start.left), Some(start.top)).await?;
        let element = frame.session.call_as::<Evaluated, _>(frame.evaluation(helper_call("picture.scroller", [index])));
        let element = RemoteObjectId::new(element.await?.into_remote()?.object_id.unwrap_or_default());
        let scroller =
            if frame.session.id == self.tab.session.id { dom_id(&frame.session, element).await? } else { u32::MAX };
        let origin = ((f64::from(x) - start.left) as f32, (f64::from(y) - start.top) as f32);
        Ok((!picture.tiles.is_empty()).then_some(Pane { picture, origin, scale: scale as f32, scroller }))
    }
}
