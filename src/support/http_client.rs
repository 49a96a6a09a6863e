//! What every HTTP client of the program starts from, and goes by.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::{Client, ClientBuilder};

pub const USER_AGENT_MARK: &str = concat!("journeys/", env!("CARGO_PKG_VERSION"));
const OLD_FILE: SignedDuration = SignedDuration::from_secs(10);

pub fn client_builder() -> ClientBuilder {
    Client::builder().user_agent(USER_AGENT_MARK).connect_timeout(Duration::from_secs(15))
}

/// By its `Last-Modified` header. A server that makes a page for each request may give the time of the request there.
pub fn is_an_old_file(last_modified: Option<&str>) -> bool {
    let modified = last_modified.and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
    modified.is_some_and(|date| Timestamp::now().duration_since(date.timestamp()) > OLD_FILE)
}
