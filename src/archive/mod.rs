//! What a site served, as a WARC file: recording it, and answering from it. The manual calls such a file a capture.
//!
//! The browser and the HTTP client both go through a [`Traffic`], and know nothing more of this.

mod exchange;
mod format;
mod index;
mod matching;
mod recorder;
mod replay;
mod source;
#[cfg(test)]
mod tests;
mod warc;

pub use exchange::{Destination, Exchange, MAX_BODY_BYTES, Outcome, Request, Response};
pub use format::{Summary, is_a_capture};
pub use index::Archive;
pub use recorder::{Findings, Recorder, Recording};
pub use replay::{Gaps, Replay};
pub use source::{FOLDER_ORIGIN, Reading, Source, Traffic};
