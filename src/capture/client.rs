//! The HTTP client behind `.http` files, probes, crawls and link checks.

use reqwest::{Certificate, Client, redirect};

use crate::sources::site::{Site, UserAgent};
use crate::support::error::{Error, Result};
use crate::support::http_client::client_builder;
use crate::support::wording::root_cause;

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
