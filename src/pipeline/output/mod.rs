//! What a run leaves: its results, its reports and its edits to rule files.

pub mod artifacts;
pub mod encoding;
pub mod finish;
pub mod outcomes;
pub mod recording;
mod stale_rules;
mod unread_files;
