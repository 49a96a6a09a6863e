//! Screenshots that two equal pages give alike.

use serde::Deserialize;

use super::Page;
use crate::browser::data::{NoteKind, Pane, Picture};
use crate::browser::error::BrowserResult;
use crate::browser::launch::painting::Painting;
use crate::sources::window::Medium;
use crate::support::geometry::Rect;

/// In CSS pixels.
const MAX_HEIGHT: i32 = 200_000;
const MAX_WIDTH: i32 = 8192;
/// How many screenfuls are scrolled through for the page's scripts, and how often the page may grow meanwhile.
const MAX_SCROLL_STEPS: u32 = 260;
const MAX_GROWTHS: u32 = 10;

/// What a screenshot shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Area {
    Window,
    /// In CSS pixels of the page, as its scripts measure them.
    Part(Rect),
    WholePage,
    /// Also the whole content of each element or frame that scrolls inside the page.
    WholePageAndScrollers,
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

impl Page<'_> {
    /// Gives the page's picture, and then those of its scrollers. What `outlines` match is marked. The page is then held
    /// as the pictures show it, so that its layout can be read, until [`Self::release`].
    pub async fn screenshot(&mut self, area: Area, outlines: &[String]) -> BrowserResult<Vec<Pane>> {
        let is_whole = matches!(area, Area::WholePage | Area::WholePageAndScrollers);
        if is_whole {
            self.reveal_whole_page().await?;
        }
        self.is_held = true;
        self.zoom_in_on_a_phone().await?;
        self.call_in_frames::<()>("picture.hold", (is_whole, outlines, self.painting == Painting::Window)).await?;
        let page = self.geometry().await?;
        let wanted = match area {
            // A visitor may have all of it in sight, without our zoom.
            Area::Window if self.window.medium == Medium::Phone => page.window,
            Area::Window => page.screen,
            Area::Part(part) => part.shifted(page.scroll_origin.0, page.scroll_origin.1),
            Area::WholePage | Area::WholePageAndScrollers => page.whole,
        };
        let shown = Rect { width: wanted.width.min(MAX_WIDTH), height: wanted.height.min(MAX_HEIGHT), ..wanted };
        if shown != wanted {
            self.note(NoteKind::Limit, format!("screenshots end at {MAX_WIDTH}x{MAX_HEIGHT} pixels"));
        }
        // Found first, since a screenshot leaves the page to be laid out again.
        let scrolling_frames =
            if area == Area::WholePageAndScrollers { self.find_scrollers(page).await? } else { Vec::new() };
        let mut panes = vec![Pane {
            picture: self.picture(shown, page).await?.into(),
            origin: (shown.x as f32, shown.y as f32),
            scale: self.window.viewport.scale as f32,
            scroller: 0,
        }];
        panes.extend(self.shoot_scrollers(&scrolling_frames, page).await?);
        for Pane { origin, .. } in &mut panes {
            *origin = (origin.0 - page.scroll_origin.0 as f32, origin.1 - page.scroll_origin.1 as f32);
        }
        Ok(panes)
    }

    pub fn is_held(&self) -> bool {
        self.is_held
    }

    pub async fn release(&mut self) -> BrowserResult {
        if std::mem::take(&mut self.is_held) {
            self.call_in_frames::<()>("picture.release", ()).await?;
        }
        Ok(())
    }

    /// For a page on which scrolling is known to bring nothing, since that takes a frame for each screenful.
    pub fn skip_scrolling(&mut self) {
        self.scrolls_through = false;
    }

    /// Has the page load and show what it holds back until a visitor scrolls to it.
    pub async fn reveal_whole_page(&mut self) -> BrowserResult {
        if self.rest.is_revealed {
            return Ok(());
        }
        let found: Vec<Deferred> = self.call_in_frames("scrolling.loadDeferred", [self.scrolls_through]).await?;
        if found.iter().any(|frame| frame.deferred) {
            self.next_frame().await?;
            self.settle().await?;
        }
        let (mut growths, mut last_height) = (0, f64::INFINITY);
        for step in (0..).take_while(|_| found.iter().any(|frame| frame.scrolls)) {
            let is_endless = step >= MAX_SCROLL_STEPS || growths >= MAX_GROWTHS;
            let scrolled: Vec<Scrolled> = self.call_in_frames("scrolling.scrollOn", [is_endless]).await?;
            self.settle().await?;
            if is_endless {
                self.note(NoteKind::Limit, "an endless page was not scrolled to its end");
            }
            if scrolled.iter().all(|frame| frame.done) {
                break;
            }
            let height = scrolled.iter().map(|frame| frame.height).sum();
            if height > last_height + f64::from(self.window.viewport.height) / 2.0 {
                growths += 1;
            }
            last_height = height;
        }
        self.rest.is_revealed = true;
        Ok(())
    }

    /// The page as it is now, with its text made invisible, for measuring contrast.
    pub async fn backdrop(&mut self) -> Option<Picture> {
        let shoot = async {
            self.call_in_frames::<()>("picture.hold", (true, [(); 0], true)).await?;
            self.call_in_frames::<()>("picture.hideText", ()).await?;
            let page = self.geometry().await?;
            let (x, y) = page.scroll_origin;
            let area = page.whole.intersection(Rect { x, y, width: MAX_WIDTH, height: MAX_HEIGHT });
            self.picture(area, page).await
        };
        let picture = shoot.await.ok();
        self.call_in_frames::<()>("picture.release", ()).await.ok().and(picture)
    }
}
