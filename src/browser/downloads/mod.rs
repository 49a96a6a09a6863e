//! What is fetched once into the user's cache: axe-core and, on request, a browser.
//!
//! Each appears there by a rename, so a second run at the same time sees all of it or nothing.

mod axe;
mod browser;
mod fetch;
mod npm_registry;
#[cfg(test)]
mod tests;

pub use axe::axe_source;
pub use browser::{install_browser, installed_browser};
