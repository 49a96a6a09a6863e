//! Compares two deployments of a website and says what a visitor will find different.
//!
//! [`Comparison`] is `journeys compare`, for use from a test:
//!
//! ```no_run
//! let report = journeys::Comparison::new("prod", "edge").run()?;
//! report.assert_passed();
//! # Ok::<(), journeys::Error>(())
//! ```
//!
//! Its parts work by themselves too, with no browser: [`diff_trees`], [`diff_json`], [`diff_images`] and [`Rules`].

#![warn(missing_docs)]
// The program and the server for agents use more of each layer than the library does.
#![cfg_attr(not(all(feature = "mcp", feature = "openapi")), allow(dead_code, unused_imports))]

mod api;
mod archive;
mod browser;
mod capture;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diff;
mod export;
#[cfg(feature = "mcp")]
mod mcp;
mod pipeline;
mod reports;
mod rules;
mod sources;
mod support;
mod verdict;

pub use api::{Applied, Comparison, Rules, diff_images, diff_json, diff_trees};
pub use capture::model::Node;
pub use diff::pixels::ImageDiff;
pub use diff::{Difference, Verb};
pub use support::diagnostic::{Diagnostic, Location};
pub use support::error::{Error, Result};
pub use support::geometry::Rect;
pub use verdict::unjudged::ImageMode;

/// The result of a run, which `report.json` holds too.
pub mod report {
    pub use crate::capture::model::{Event, EventKind, Failure, FailureCause, FailureKind, Note, NoteKind};
    pub use crate::verdict::model::*;
}
