//! One file for each thing that is read from a page.
//!
//! Steps read some of them, and the others are read after the last step of a comparison without being asked for. Each
//! of those is a [`Fact`], and stands in one of the lists here.

mod covered;
pub mod element;
pub mod errors;
mod later;
pub mod link_check;
mod links;
mod obstacles;
pub mod performance;
pub mod requests;
pub mod screenshot;
pub mod tree;
pub mod violations;

use futures::future::LocalBoxFuture;

use super::visit::Visit;
use crate::browser::BrowserResult;

/// Reads something from a page that is open, into the visit's capture. Most do so by [`Visit::record`].
pub type Fact = for<'v> fn(&'v mut Visit<'_>) -> LocalBoxFuture<'v, BrowserResult>;

/// Where a page leads, for a crawl. It comes before the others.
pub const LINKS: Fact = links::FACT;

pub const OF_A_JOURNEY: &[Fact] = &[later::FACT, errors::FACT];

/// In this order: `later` winds the page's clock on, and `covered` changes its document.
pub const OF_A_PAGE: &[Fact] = &[obstacles::FACT, later::FACT, errors::FACT, covered::FACT];
