//! How a screenshot reaches what lies outside the window.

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
    pub(in crate::browser) fn flag(self) -> String {
        [BLINK_SETTINGS, if self == Painting::WholePage { ",mainFrameClipsContent=false" } else { "" }].concat()
    }
}
