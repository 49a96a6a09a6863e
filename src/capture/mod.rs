//! Reads a site, in Chrome or over plain HTTP, into a [`model::Capture`].

pub mod addresses;
pub mod chrome;
pub mod client;
pub mod crawl;
pub mod downloads;
mod faults;
pub mod http;
pub mod interstitial;
pub mod links;
pub mod model;
pub mod probe;
pub mod reader;
pub mod robots;
pub mod serve;
pub mod transcript;
