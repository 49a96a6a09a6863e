//! One file for each thing that is read from a page.
//!
//! Steps read some of them, and the others are read after the last step of a comparison without being asked for. Each
//! of those is a [`Fact`], and stands in one of the lists here.

mod covered;
mod dependencies;
mod document;
pub mod element;
pub mod errors;
pub mod fields;
mod files;
mod later;
pub mod link_check;
mod links;
mod obstacles;
mod opened;
mod own_hosts;
pub mod performance;
pub mod requests;
mod response;
pub mod screenshot;
mod text_file;
pub mod tree;
pub mod violations;

use futures::future::LocalBoxFuture;

pub use self::document::undrawn;
pub use self::files::own_file;
pub use self::response::POLICY_HEADERS;
pub use self::text_file::is_a_text_file;
use super::states::{inspection, looks, operating};
use super::visit::Visit;
use crate::browser::BrowserResult;
use crate::sources::journey::PageFact;

/// Something that is read without a step asking for it.
#[derive(Clone, Copy)]
pub struct Fact {
    pub read: ReadFact,
    /// Otherwise it is read after a download or a redirect to another host too.
    pub needs_document: bool,
}

/// Reads into the visit's capture, most often by [`Visit::record`].
type ReadFact = for<'v> fn(&'v mut Visit<'_>) -> LocalBoxFuture<'v, BrowserResult>;

impl Fact {
    pub(super) const fn of_the_document(read: ReadFact) -> Fact {
        Fact { read, needs_document: true }
    }

    const fn of_any_answer(read: ReadFact) -> Fact {
        Fact { read, needs_document: false }
    }
}

/// Where a page leads, for a crawl. It comes before the others.
pub const LINKS: Fact = links::FACT;

/// Where both sites have servers of their own. It comes before the others.
pub const RESPONSE: Fact = response::FACT;

pub const OF_A_JOURNEY: &[Fact] = &[later::FACT, opened::FACT, errors::FACT, files::RENAMING];

/// In this order: `later` winds the page's clock on, and `covered` changes its document.
pub const OF_A_PAGE: &[Fact] = &[
    obstacles::FACT,
    fields::FACT,
    files::OF_A_DOWNLOAD,
    text_file::FACT,
    inspection::FACT,
    later::FACT,
    errors::FACT,
    covered::FACT,
    files::RENAMING,
];

/// Of a page in another window. The rest is the same in any.
pub const OF_A_WINDOW: &[Fact] = &[obstacles::FACT, inspection::FACT, errors::FACT];
pub const OF_AN_OPENED_CONTROL: &[Fact] = &[operating::FACT, errors::FACT];
pub const OF_HOVER_AND_FOCUS: &[Fact] = &[looks::FACT];

/// Those of the facts that [`OF_A_PAGE`] and [`RESPONSE`] record.
pub fn headings_of_a_page() -> impl Iterator<Item = String> {
    PageFact::ALL.into_iter().map(|fact| fact.command()).chain([later::HEADING, errors::HEADING].map(String::from))
}
