//! What Chrome's events say has happened in a tab.

pub mod activity;
pub mod downloads;
pub mod lost_files;
pub mod requests;
pub mod streams;
