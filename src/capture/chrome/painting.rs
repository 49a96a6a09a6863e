//! How a screenshot reaches what lies outside the window.

use chromiumoxide::cdp::browser_protocol::page::Viewport;

use super::fault::Outcome;
use super::visit::Visit;

/// A mouse, as on a desktop; and animated images stay on their first frame.
const BLINK_SETTINGS: &str = "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,\
                              availablePointerTypes=4,imageAnimationPolicy=2";

/// How much of a page Chrome paints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Painting {
    /// For each screenshot beyond the window, Chrome shrinks the window to one pixel and lays the page out twice.
    Window,
    /// Screenshots leave the page alone, but `largest-contentful-paint` counts what is out of sight.
    WholePage,
}

impl Painting {
    pub(super) fn flag(self) -> String {
        [BLINK_SETTINGS, if self == Painting::WholePage { ",mainFrameClipsContent=false" } else { "" }].concat()
    }
}

impl Visit<'_> {
    /// What the browser really does, seen on a blank tab. A remote one has flags of its own, and taking it on trust
    /// would leave both sites' screenshots equally empty below the window.
    pub(super) async fn find_painting(&self) -> Outcome<Painting> {
        let fill =
            async |html: &str| self.tab.evaluate::<()>(format!("void (document.body.innerHTML = '{html}')")).await;
        fill(r#"<div style="height: 30000px; background: black">"#).await?;
        let far_down =
            self.png(Some(Viewport { x: 16.0, y: 25000.0, width: 1.0, height: 1.0, scale: 1.0 }), false).await?;
        fill("").await?;
        let is_black = image::load_from_memory(&far_down).is_ok_and(|it| it.to_rgba8().starts_with(&[0, 0, 0, 255]));
        Ok(if is_black { Painting::WholePage } else { Painting::Window })
    }
}
