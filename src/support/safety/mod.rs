//! The safety policy: what counts as telemetry, what counts as a secret, and what a read-only page may not use.
//!
//! Each rule is written once, here. The exported monitors get the same rules as generated tables, so every pattern
//! must mean the same to the `regex` crate and to JavaScript with the `u` flag.

mod cookies;
mod graphql;
mod tokens;

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use super::secrets::Secrets;
use crate::support::regexes::expression;

pub use cookies::{is_secret_cookie, setting_pattern, sign_in_cookie_pattern};
pub use graphql::is_graphql_query;
pub use tokens::tokens_in;

/// The start of what stands in for a cookie's value.
pub const COOKIE_MARK: &str = "{{cookie ";

pub fn hide_cookie(secrets: &Secrets, name: &str, value: &str, http_only: bool) {
    let value = value.trim_matches('"');
    let reference = format!("{COOKIE_MARK}{}}}}}", name.replace(['"', '\\'], ""));
    if is_secret_cookie(name, value, http_only) {
        secrets.hide(value, &reference);
        secrets.hide(&percent_decode_str(value).decode_utf8_lossy(), &reference);
    }
    for token in tokens_in(name, value) {
        secrets.hide(&token.value, &reference);
    }
}

/// The methods that a read-only run may send.
pub const SAFE_METHODS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];

/// Declares `closeSideChannels`, for a page or worker to call before its own scripts run.
pub const SIDE_CHANNELS_SCRIPT: &str = include_str!("side_channels.js");

/// Under a credential's name, a shorter value may still be a setting: `auth=none`.
pub const MIN_TOKEN_LENGTH: usize = 8;

/// Values that are no secret under any name.
pub const KEYWORDS: [&str; 4] = ["true", "false", "null", "undefined"];

/// Paths on a site's own domain that take measurements and change nothing that a visitor would miss.
pub const TELEMETRY_PATTERN: &str = concat!(
    "/(",
    r"cdn-cgi/(rum|zaraz|beacon)|_vercel/(insights|speed-insights)|\.netlify/scripts/rum|[gj]/collect",
    r"|v1/(traces|metrics|logs)|intake/v\d/rum|api/\d+/(envelope|store)|(matomo|piwik)\.php|api/v2/rum",
    "|csp-reports?|v2/track",
    ")(/|$)"
);

pub fn is_telemetry(url: &Url) -> bool {
    static TELEMETRY: LazyLock<Regex> = LazyLock::new(|| expression(TELEMETRY_PATTERN));
    TELEMETRY.is_match(url.path())
}

/// Matches the path or the protocol of the socket by which a development server has pages reload.
const RELOAD_PATTERN: &str = "(?i)hmr|live[-_]?reload|hot[-_]?reload|browser[-_]?sync|sockjs-node|ng-cli-ws|vite-ping";

pub fn is_reload_socket(url: &Url, protocol: &str) -> bool {
    static RELOAD: LazyLock<Regex> = LazyLock::new(|| expression(RELOAD_PATTERN));
    RELOAD.is_match(url.path()) || RELOAD.is_match(protocol)
}

/// Matches the lower-case names of credentials.
const CREDENTIAL_PATTERN: &str = "auth|cookie|token|secret|password|session|csrf|xsrf|jwt|api_?key|signature|-key$";

/// Whether a request header with this lower-case name proves who is asking.
pub fn is_credential(name: &str) -> bool {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| expression(CREDENTIAL_PATTERN));
    CREDENTIAL.is_match(name.trim_end_matches("idempotency-key"))
}
