//! Screenshots: of the whole page, in tiles.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{self, CaptureScreenshotParams, GetLayoutMetricsParams};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::elements::Needs;
use super::fault::{Fault, Outcome, unless_gone};
use super::painting::Painting;
use super::visit::{Purpose, Visit};
use crate::capture::model::{Content, NoteKind, Pane, Picture, Shot, Tile};
use crate::sources::journey::{Locator, Screenshot, ScreenshotArea};
use crate::support::geometry::Rect;

const TILE_HEIGHT: f64 = 4096.0;
/// In CSS pixels.
const MAX_HEIGHT: i32 = 200_000;
const MAX_WIDTH: i32 = 8192;
/// How many screenfuls are scrolled through for the page's scripts, and how often the page may grow meanwhile.
const MAX_SCROLL_STEPS: u32 = 260;
const MAX_GROWTHS: u32 = 10;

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

/// In CSS pixels of the page.
#[derive(Clone, Copy)]
pub struct PageGeometry {
    pub window: Rect,
    pub whole: Rect,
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
        self.tab.ask_frames::<()>("picture.hold", (is_full, outlines, self.painting == Painting::Window)).await?;
        let page = self.geometry().await?;
        let wanted = if is_full { page.whole } else { element.unwrap_or(page.window) };
        let area = Rect { width: wanted.width.min(MAX_WIDTH), height: wanted.height.min(MAX_HEIGHT), ..wanted };
        if area != wanted {
            self.note(NoteKind::Limit, format!("screenshots end at {MAX_WIDTH}x{MAX_HEIGHT} pixels"));
        }
        // Found first, since a screenshot leaves the page to be laid out again.
        let wants_scrollers = is_full && self.settings.purpose != Purpose::Check;
        let scrolling_frames = if wants_scrollers { self.find_scrollers(page).await? } else { Vec::new() };
        let origin = (area.x as f32, area.y as f32);
        let main = Pane {
            picture: self.picture(area, page).await?.into(),
            origin,
            scale: self.viewport.scale as f32,
            scroller: 0,
        };
        let mut shot = Shot { path: path.clone(), panes: vec![main], layout: None };
        shot.panes.extend(self.shoot_scrollers(&scrolling_frames, page).await?);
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
        let found: Vec<Deferred> = self.tab.ask_frames("scrolling.loadDeferred", ()).await?;
        if found.iter().any(|frame| frame.deferred) {
            self.next_frame().await?;
            self.settle().await?;
        }
        let (mut growths, mut last_height) = (0, f64::INFINITY);
        for step in (0..).take_while(|_| found.iter().any(|frame| frame.scrolls)) {
            let is_endless = step >= MAX_SCROLL_STEPS || growths >= MAX_GROWTHS;
            let scrolled: Vec<Scrolled> = self.tab.ask_frames("scrolling.scrollOn", [is_endless]).await?;
            self.settle().await?;
            if is_endless {
                self.note(NoteKind::Limit, "an endless page was not scrolled to its end");
            }
            if scrolled.iter().all(|frame| frame.done) {
                break;
            }
            let height = scrolled.iter().map(|frame| frame.height).sum();
            if height > last_height + f64::from(self.viewport.height) / 2.0 {
                growths += 1;
            }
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

    pub(super) async fn tile(&self, area: Rect, page: PageGeometry, (x, y): (i32, i32)) -> Outcome<Tile> {
        let [left, top, width, height] = [area.x, area.y, area.width, area.height].map(f64::from);
        let clip = page::Viewport { x: left, y: top, width, height, scale: 1.0 };
        let needs_resizing = self.painting == Painting::Window && page.window.union(area) != page.window;
        let png = self.png(Some(clip).filter(|_| area != page.window), needs_resizing).await?;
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
            self.tab.ask_frames::<()>("picture.hold", (true, [(); 0], true)).await?;
            self.tab.ask_frames::<()>("picture.hideText", ()).await?;
            let page = self.geometry().await?;
            let area = page.whole.intersection(Rect { x: 0, y: 0, width: MAX_WIDTH, height: MAX_HEIGHT });
            self.picture(area, page).await
        };
        let picture = shoot.await.ok();
        self.tab.ask_frames::<()>("picture.release", ()).await.ok().and(picture)
    }
}
