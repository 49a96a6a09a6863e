//! What every HTTP client of the program starts from.

use std::time::Duration;

use reqwest::{Client, ClientBuilder};

pub const USER_AGENT_MARK: &str = concat!("journeys/", env!("CARGO_PKG_VERSION"));

pub fn client_builder() -> ClientBuilder {
    Client::builder().user_agent(USER_AGENT_MARK).connect_timeout(Duration::from_secs(15))
}
