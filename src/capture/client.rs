//! The HTTP client behind `.http` files, probes, crawls, link checks and downloads.

use std::time::Duration;

use reqwest::{Certificate, Client, ClientBuilder, redirect};

use crate::sources::site::{Site, USER_AGENT_MARK, UserAgent};
use crate::support::error::{Error, Result};
use crate::support::wording::root_cause;

pub fn client_builder() -> ClientBuilder {
    Client::builder().user_agent(USER_AGENT_MARK).connect_timeout(Duration::from_secs(15))
}

/// A client that follows no redirect, so that its caller decides at each hop which headers go along.
pub fn site_client(site: &Site) -> Result<Client> {
    let mut builder = client_builder().redirect(redirect::Policy::none());
    if let UserAgent::Custom(user_agent) = &site.user_agent {
        builder = builder.user_agent(user_agent);
    }
    let unusable = |error: reqwest::Error| Error::Usage(format!("{}: {}", site.label, root_cause(&error)));
    if let Some(pem) = &site.ca_pem {
        builder = builder.tls_certs_merge(Certificate::from_pem_bundle(pem).map_err(unusable)?);
    }
    builder.build().map_err(unusable)
}
