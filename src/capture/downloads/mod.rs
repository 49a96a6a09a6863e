//! What is fetched once into the user's cache: axe-core and, on request, a browser.
//!
//! Each appears there by a rename, so a second run at the same time sees all of it or nothing.

mod axe;
mod browser;
mod fetch;
mod npm_registry;
#[cfg(test)]
mod tests;

pub use axe::{AXE_VERSION, axe_source};
pub use browser::{BROWSER_VERSION, install_browser, installed_browser};
