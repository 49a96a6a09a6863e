//! Pictures of an area of the page, in tiles.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{self, CaptureScreenshotParams, GetLayoutMetricsParams};
use serde::Deserialize;
use serde_json::Value;

use super::Page;
use crate::browser::data::{Picture, Tile};
use crate::browser::error::{BrowserError, BrowserResult};
use crate::browser::launch::painting::Painting;
use crate::support::geometry::Rect;

const TILE_HEIGHT: f64 = 4096.0;

/// In CSS pixels from the page's top left corner.
#[derive(Clone, Copy)]
pub struct PageGeometry {
    pub window: Rect,
    /// Only a corner of the window, on a phone that is zoomed in on a page wider than itself.
    pub screen: Rect,
    pub whole: Rect,
    /// A phone zooms out from a wide page.
    is_zoomed: bool,
    /// What scripts and layouts measure from. A page that is written from the right reaches to the left of it.
    pub scroll_origin: (i32, i32),
}

impl Page<'_> {
    /// The window as it is this instant.
    pub async fn window_png(&self) -> BrowserResult<Vec<u8>> {
        self.png(None, false).await
    }

    pub(super) async fn geometry(&self) -> BrowserResult<PageGeometry> {
        let metrics: Value = self.tab.session.call_as(GetLayoutMetricsParams::default()).await?;
        let exact = |of: &str, name: &str| metrics[of][name].as_f64().unwrap_or(0.0);
        let number = |of: &str, name: &str| exact(of, name).ceil() as i32;
        let [x, y, width, height] =
            ["pageX", "pageY", "clientWidth", "clientHeight"].map(|it| number("cssLayoutViewport", it));
        let window = Rect { x, y, width, height };
        let [right_by, down_by] = ["offsetX", "offsetY"].map(|it| exact("cssVisualViewport", it) as i32);
        let [width, height] = ["clientWidth", "clientHeight"].map(|it| number("cssVisualViewport", it));
        let visible = Rect { x, y, width, height }.shifted(right_by, down_by);
        // The layout viewport is measured from the corner, and the visual one from the origin.
        let to_origin = |place: &str, offset: &str| {
            let scrolled = exact("cssVisualViewport", place) - exact("cssVisualViewport", offset);
            (exact("cssLayoutViewport", place) - scrolled) as i32
        };
        let scroll_origin = (to_origin("pageX", "offsetX"), to_origin("pageY", "offsetY"));
        let (whole_width, whole_height) = (number("cssContentSize", "width"), number("cssContentSize", "height"));
        let whole = Rect { x: 0, y: 0, width: whole_width.max(window.width), height: whole_height.max(window.height) };
        let is_zoomed = exact("cssVisualViewport", "scale") != 1.0;
        Ok(PageGeometry { window, screen: visible.intersection(window), whole, is_zoomed, scroll_origin })
    }

    pub(super) async fn picture(&self, area: Rect, page: PageGeometry) -> BrowserResult<Picture> {
        let mut picture = Picture::default();
        // A multiple of 8 rows is a whole number of device pixels at every usual scale.
        let rows = (TILE_HEIGHT / self.window.viewport.scale) as i32 / 8 * 8;
        for top in (area.y..area.bottom()).step_by(rows.max(8) as usize) {
            let part = Rect { y: top, height: rows.min(area.bottom() - top), ..area };
            picture.add(self.tile(part, page, (0, picture.height as i32)).await?);
        }
        Ok(picture)
    }

    pub(super) async fn tile(&self, area: Rect, page: PageGeometry, (x, y): (i32, i32)) -> BrowserResult<Tile> {
        let [left, top, width, height] = [area.x, area.y, area.width, area.height].map(f64::from);
        let clip = page::Viewport { x: left, y: top, width, height, scale: 1.0 };
        let is_on_screen = page.screen.union(area) == page.screen;
        let clip = Some(clip).filter(|_| area != page.screen || page.is_zoomed);
        let png = self.png(clip, self.painting == Painting::Window && !is_on_screen).await?;
        let mut decoder = png::Decoder::new(std::io::Cursor::new(&png));
        let (width, height) =
            decoder.read_header_info().map_err(|error| BrowserError::Broken(error.to_string()))?.size();
        Ok(Tile { area: Rect { x, y, width: width as i32, height: height as i32 }, png })
    }

    async fn png(&self, clip: Option<page::Viewport>, beyond_window: bool) -> BrowserResult<Vec<u8>> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }
        let params = CaptureScreenshotParams::builder().optimize_for_speed(true).capture_beyond_viewport(beyond_window);
        let Captured { data } = self.tab.session.call_as(CaptureScreenshotParams { clip, ..params.build() }).await?;
        STANDARD.decode(data).map_err(|error| BrowserError::Broken(error.to_string()))
    }

    /// Chrome reads its `--blink-settings` again for a screenshot beyond the window. No command asks for only that.
    pub(super) async fn reapply_launch_settings(&self) -> BrowserResult {
        self.call_in_frames::<()>("picture.expectResizing", ()).await?;
        self.png(Some(page::Viewport { x: 0.0, y: 0.0, width: 1.0, height: 1.0, scale: 1.0 }), true).await?;
        self.call_in_frames::<()>("picture.release", ()).await.map(drop)
    }

    /// What the browser really does, seen on a blank tab. A remote one has flags of its own, and taking it on trust
    /// would leave both sites' screenshots equally empty below the window.
    pub(super) async fn find_painting(&self) -> BrowserResult<Painting> {
        let fill = async |html: &str| self.evaluate::<()>(format!("void (document.body.innerHTML = '{html}')")).await;
        fill(r#"<div style="height: 30000px; background: black">"#).await?;
        let far_down =
            self.png(Some(page::Viewport { x: 16.0, y: 25000.0, width: 1.0, height: 1.0, scale: 1.0 }), false).await?;
        fill("").await?;
        let is_black = image::load_from_memory(&far_down).is_ok_and(|it| it.to_rgba8().starts_with(&[0, 0, 0, 255]));
        Ok(if is_black { Painting::WholePage } else { Painting::Window })
    }
}
