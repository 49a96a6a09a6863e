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
    pub const DENSE: Viewport = Viewport { scale: 2.0, ..Viewport::DESKTOP };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ColorScheme {
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Medium {
    /// With a mouse.
    Screen,
    /// With touch, and a viewport that follows the page's `meta` tag.
    Phone,
    Print,
}

/// The browser window that a journey or page starts in.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Window {
    pub viewport: Viewport,
    pub color_scheme: ColorScheme,
    pub medium: Medium,
}

impl Window {
    pub const DESKTOP: Window = Window::on_screen(Viewport::DESKTOP, ColorScheme::Light);
    pub const PHONE: Window = Window { viewport: Viewport::PHONE, medium: Medium::Phone, ..Window::DESKTOP };

    pub const fn on_screen(viewport: Viewport, color_scheme: ColorScheme) -> Window {
        Window { viewport, color_scheme, medium: Medium::Screen }
    }

    /// As media queries see it on a page that a phone lays out at `phone_width`.
    pub fn as_laid_out(self, phone_width: u32) -> Window {
        let width = if self.medium == Medium::Phone { phone_width } else { self.viewport.width };
        Window { viewport: Viewport { width, ..self.viewport }, ..self }
    }
}

impl Default for Window {
    fn default() -> Window {
        Window::DESKTOP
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
