//! The browser window: its size, its colour scheme and the device that it imitates.

/// The size of the page's window, in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
    pub scale: f64,
}

impl Viewport {
    pub const DESKTOP: Viewport = Viewport { width: 1280, height: 800, scale: 1.0 };
    pub const PHONE: Viewport = Viewport { width: 375, height: 800, scale: 1.0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ColorScheme {
    Light,
    Dark,
}

/// The browser window that a journey or page starts in.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Window {
    pub viewport: Viewport,
    pub color_scheme: ColorScheme,
}

impl Default for Window {
    fn default() -> Window {
        Window { viewport: Viewport::DESKTOP, color_scheme: ColorScheme::Light }
    }
}

#[derive(Debug, PartialEq)]
pub struct Device {
    pub name: &'static str,
    pub viewport: Viewport,
    /// A mobile device also has touch.
    pub mobile: bool,
    pub user_agent: Option<&'static str>,
}
