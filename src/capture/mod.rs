//! Reads a site, in Chrome or over plain HTTP, into a [`model::Capture`].

pub mod client;
pub mod downloads;
pub mod http;
pub mod model;
pub mod transcript;
