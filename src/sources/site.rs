//! One deployment, with its settings resolved and its secrets read.

mod query;

use std::collections::HashSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use url::{Host, Url};

use super::patterns::{HostPattern, UrlGlob};
use crate::support::regexes::expression;
use crate::support::safety::SAFE_METHODS;
use crate::support::secrets::Secrets;
pub use query::SiteQuery;

#[derive(Clone)]
pub struct Site {
    /// What messages call it: its name, URL or folder as the user gave it.
    pub label: String,
    /// The name that `@requires env:` and `http-client.env.json` know it by.
    pub env: Option<String>,
    /// Always ends in `/`.
    pub base: Url,
    pub query: SiteQuery,
    /// Other hosts that are this site too.
    pub aliases: Vec<String>,
    /// Sent to the site's own origin only, as are `credentials` and `cookies`.
    pub headers: Vec<(String, String)>,
    pub credentials: Option<Credentials>,
    pub cookies: Vec<(String, String)>,
    /// It has a `login`, cookies or credentials, so its links may act in a user's name.
    pub is_signed_in: bool,
    pub user_agent: UserAgent,
    /// Certificates in PEM form to trust beside the system's.
    pub ca_pem: Option<Vec<u8>>,
    /// Empty when there is no allow list.
    pub allow: Vec<HostPattern>,
    pub writes: Writes,
    /// Writes to these URLs stay blocked, and fail nothing.
    pub without: Vec<UrlGlob>,
    pub secrets: Secrets,
    /// An agent chose it, so a file that would send it a secret fails.
    pub is_untrusted: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

impl Credentials {
    /// The word after `Basic` in an `Authorization` header.
    pub fn basic_token(&self) -> String {
        STANDARD.encode(format!("{}:{}", self.user, self.password))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum UserAgent {
    /// The client's own, followed by `journeys/VERSION`.
    #[default]
    Marked,
    /// The browser's own, unmarked.
    Real,
    Custom(String),
}

/// Which requests other than GET, HEAD and OPTIONS may be sent.
#[derive(Clone, Debug)]
pub enum Writes {
    /// Only to these URLs; with none, the run is read-only.
    Only(Vec<UrlGlob>),
    /// To this machine, and to these URLs.
    Local(Vec<UrlGlob>),
    All,
}

impl Site {
    /// A read-only site with nothing configured.
    pub fn at(mut base: Url) -> Site {
        let query = SiteQuery::of(&base);
        base.set_query(None);
        base.set_fragment(None);
        if !base.path().ends_with('/') {
            base.set_path(&format!("{}/", base.path()));
        }
        Site {
            label: format!("{}{query}", base.as_str().trim_end_matches('/')),
            env: None,
            base,
            query,
            is_signed_in: false,
            aliases: Vec::new(),
            headers: Vec::new(),
            credentials: None,
            cookies: Vec::new(),
            user_agent: UserAgent::default(),
            ca_pem: None,
            allow: Vec::new(),
            writes: Writes::Only(Vec::new()),
            without: Vec::new(),
            secrets: Secrets::default(),
            is_untrusted: false,
        }
    }

    /// `scheme://host[:port]`.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    pub fn is_own_origin(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    /// `url` with the query of the site's own URL, if it is one of the site's. Along a chain of redirects a path gets it
    /// only once, since a site may trade a token for a cookie and then redirect to the same path without it.
    pub fn with_query(&self, mut url: Url, paths_in_chain: &mut HashSet<String>) -> Url {
        if self.is_own_origin(&url) && paths_in_chain.insert(url.path().to_owned()) {
            self.query.add_to(&mut url);
        }
        url
    }

    pub fn is_own_host(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| self.base.host_str() == Some(host) || self.aliases.iter().any(|a| a == host))
    }

    /// `api.shop.example` is in the domain of `www.shop.example`.
    pub fn is_own_domain(&self, url: &Url) -> bool {
        fn registered(url: &Url) -> Option<&str> {
            psl::domain_str(url.domain()?)
        }
        self.is_own_host(url) || registered(url).is_some_and(|name| Some(name) == registered(&self.base))
    }

    /// The part of `url` after the base URL, if it lies under it. The base itself counts without its last `/`.
    pub fn relative<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let rest = url.as_str().strip_prefix(self.base.as_str().trim_end_matches('/'))?;
        rest.strip_prefix('/').or_else(|| (rest.is_empty() || rest.starts_with(['?', '#'])).then_some(rest))
    }

    /// Whether `url` belongs to `other` and not to this site. The two may share an origin, or lie one inside the other.
    pub fn yields_to(&self, other: &Site, url: &Url) -> bool {
        if self.base.origin() != other.base.origin() {
            return other.is_own_origin(url) || (other.is_own_host(url) && !self.is_own_host(url));
        }
        other.relative(url).is_some_and(|theirs| self.relative(url).is_none_or(|ours| theirs.len() < ours.len()))
    }

    /// The configured headers and credentials, for a request to `url`. Another origin gets none.
    pub fn headers_for(&self, url: &Url) -> Vec<(String, String)> {
        if !self.is_own_origin(url) {
            return Vec::new();
        }
        let basic =
            self.credentials.iter().map(|login| ("authorization".into(), format!("Basic {}", login.basic_token())));
        self.headers.iter().cloned().chain(basic).collect()
    }

    pub fn check_may_get_secrets(&self) -> Result<(), String> {
        match self.is_untrusted {
            true => Err(format!("no secret goes to {}, as neither journeys.toml nor the brief names it", self.label)),
            false => Ok(()),
        }
    }

    /// Whether the allow list, if there is one, lets requests go to `url`'s host.
    pub fn allows_host(&self, url: &Url) -> bool {
        let is_listed = |host| self.allow.iter().any(|pattern| pattern.matches(host));
        self.allow.is_empty() || self.is_own_host(url) || url.host_str().is_some_and(is_listed)
    }

    /// The same site with an allow list that has no other host on it.
    pub fn on_its_own_hosts(&self) -> Site {
        Site { allow: vec!["host.invalid".parse().expect("a valid host")], ..self.clone() }
    }

    pub fn allows_request(&self, method: &str, url: &Url) -> bool {
        is_safe_method(method)
            || match &self.writes {
                Writes::All => true,
                Writes::Local(_) if is_local(url) => true,
                Writes::Only(globs) | Writes::Local(globs) => globs.iter().any(|glob| glob.matches(url.as_str())),
            }
    }
}

/// What was typed for a URL, cut where a password or a token may begin. It need not parse: a mistyped one has them too.
pub fn without_secrets(typed: &str) -> String {
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| expression(r"^[\w+-]*(:/+|//|:\\+)"));
    let (scheme, rest) = typed.split_at(SCHEME.find(typed).map_or(0, |scheme| scheme.end()));
    let (user, rest) = rest.rsplit_once('@').map_or(("", rest), |(_, rest)| ("…@", rest));
    let is_port = |text: &str| (1..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let host = rest.split(['/', '?', '#']).next().unwrap_or_default();
    match (host.rsplit_once(':').filter(|_| !host.ends_with(']')), rest.split_once('?')) {
        // The `@` may be what is missing.
        (Some((name, port)), _) if !is_port(port) || (name.contains(':') && !name.ends_with(']')) => {
            format!("{scheme}{user}{}:…", name.split(':').next().unwrap_or_default())
        }
        (_, Some((address, _))) => format!("{scheme}{user}{address}?…"),
        _ => format!("{scheme}{user}{rest}"),
    }
}

pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => false,
    }
}

pub fn is_safe_method(method: &str) -> bool {
    SAFE_METHODS.contains(&method)
}

/// What a step that tried to write on a read-only run fails with.
pub fn blocked_write_message(method: &str, url: &Url) -> String {
    format!("Blocked {method} {url}: the run is read-only. To let it through: --writable '{}'", glob_for(url))
}

/// A glob for `url` on any site, with any query.
pub fn glob_for(url: &Url) -> String {
    // A single star stops at a slash, so the glob does not reach paths below this one.
    let query = url.query().map(|query| format!("?*{}", "/*".repeat(query.matches('/').count()))).unwrap_or_default();
    format!("**{}{query}", url.path().replace(['*', '\''], "?"))
}

#[test]
fn a_mistyped_url_is_shown_without_its_password() {
    for (typed, shown) in [
        ("http://ci:hunter22@shop.example:99999/", "http://…@shop.example:99999/"),
        ("https:/ci:hun/ter@22@shop.example", "https:/…@shop.example"),
        ("ci:hunter22@shop.example", "…@shop.example"),
        ("http://ci:hunter22.shop.example:8080/", "http://ci:…"),
        ("htp://[::1]:80/docs?token=hunter22", "htp://[::1]:80/docs?…"),
        ("localhost:3000", "localhost:3000"),
    ] {
        assert_eq!(without_secrets(typed), shown);
    }
}
