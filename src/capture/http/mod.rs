//! Reads a site over plain HTTP: runs `.http` files, and fetches single pages for the other stages.

mod body;
mod cookie_date;
mod cookies;
mod dates;
mod dynamic;
mod events;
mod exchange;
mod expand;
mod expect;
mod fetch;
mod headers;
#[cfg(feature = "openapi")]
mod openapi;
mod prepare;
mod redact;
mod runner;
mod shape;
#[cfg(test)]
mod tests;
mod transport;

use std::path::Path;
use std::sync::Arc;

pub use body::{MAX_BODY_BYTES, Payload, media_type, read_payload, read_up_to, with_lf_line_ends};
pub use cookies::CookieJar;
pub use fetch::{Fetched, get, get_with, retry_delay};
pub use headers::{HeaderScope, describe_cookie};
#[cfg(feature = "openapi")]
pub use openapi::OpenApi;
pub use runner::run;
pub use transport::{RequestError, header_pair};

use super::client::SiteClient;
use crate::sources::site::Site;
use crate::support::secrets::Secrets;

/// One run of one file against one site.
pub struct HttpRun<'a> {
    pub site: &'a Site,
    /// In a comparison, the site that no redirect may lead to.
    pub other_site: Option<&'a Site>,
    /// From `site_client`, shared between files so that connections are kept alive.
    pub client: &'a SiteClient,
    /// The file's folder.
    pub folder: &'a Path,
    pub root: &'a Path,
    pub options: &'a HttpOptions,
    /// With `now` and the file's name, this decides every dynamic value.
    pub seed: u64,
    pub now: jiff::Timestamp,
    pub jar: &'a CookieJar,
    /// Holds those of the files before it, and gets the site's and its own.
    pub secrets: &'a Secrets,
}

#[derive(Clone, Default)]
pub struct HttpOptions {
    /// The variable that stands for the site, if not `host`.
    pub host_variable: Option<String>,
    /// These beat the file's variables and the environment; of two with one name the later counts.
    pub variables: Vec<(String, String)>,
    /// Headers to record beside those of `headers`.
    pub record_headers: Vec<String>,
    pub headers: HeaderScope,
    /// Record the kinds of JSON values and the media type of text, not the content.
    pub shapes: bool,
    /// Fail if there are environment files and the site's `env` is not in them.
    pub env_required: bool,
    #[cfg(feature = "openapi")]
    pub openapi: Option<Arc<OpenApi>>,
}
