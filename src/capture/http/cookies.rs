//! A cookie jar whose content is plain data, so that a browser can take it over and hand it back.

use std::sync::{Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};

use url::Url;

use crate::sources::site::is_local;

#[derive(Clone, Default, PartialEq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// As Chrome writes it: with a leading dot if hosts below it get the cookie too.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// `Strict` or `Lax`.
    pub same_site: Option<String>,
    /// In Unix seconds; a session cookie has none.
    pub expires: Option<f64>,
}

impl Cookie {
    /// The cookie that a response from `url` sets, unless it names a domain that `url` cannot speak for.
    pub(super) fn received(cookie: &reqwest::cookie::Cookie, url: &Url) -> Option<Cookie> {
        let host = url.host_str()?;
        let domain = match cookie.domain().map(str::to_ascii_lowercase).filter(|domain| !domain.is_empty()) {
            Some(domain) if url.domain().is_some() && psl::domain_str(&domain).is_some() => format!(".{domain}"),
            Some(domain) if domain != host => return None,
            _ => host.to_owned(),
        };
        let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
        let same_site = [(cookie.same_site_strict(), "Strict"), (cookie.same_site_lax(), "Lax")];
        let cookie = Cookie {
            name: cookie.name().to_owned(),
            value: cookie.value().to_owned(),
            domain,
            path: cookie.path().filter(|path| path.starts_with('/')).or(folder).unwrap_or("/").to_owned(),
            secure: cookie.secure(),
            http_only: cookie.http_only(),
            same_site: same_site.iter().find(|(is_set, _)| *is_set).map(|(_, name)| (*name).to_owned()),
            expires: match cookie.max_age() {
                Some(age) => Some(unix_seconds(SystemTime::now()) + age.as_secs_f64()),
                None => cookie.expires().map(unix_seconds),
            },
        };
        cookie.covers_host(host).then_some(cookie)
    }

    pub(super) fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= unix_seconds(SystemTime::now()))
    }

    fn covers_host(&self, host: &str) -> bool {
        host == self.domain.trim_start_matches('.') || (self.domain.starts_with('.') && host.ends_with(&self.domain))
    }

    fn goes_to(&self, url: &Url) -> bool {
        let covers_path = (url.path().strip_prefix(&self.path))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/'));
        url.host_str().is_some_and(|host| self.covers_host(host))
            && covers_path
            && (!self.secure || is_trustworthy(url))
            && !self.has_expired()
    }
}

fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// Browsers send `Secure` cookies to the local machine without TLS too.
fn is_trustworthy(url: &Url) -> bool {
    url.scheme() == "https" || is_local(url)
}

#[derive(Default)]
pub struct CookieJar(Mutex<Vec<Cookie>>);

impl CookieJar {
    pub fn new(cookies: Vec<Cookie>) -> CookieJar {
        CookieJar(Mutex::new(cookies))
    }

    pub fn cookies(&self) -> Vec<Cookie> {
        self.lock().clone()
    }

    /// The names and values that a request to `url` carries, those with the longest path first.
    pub fn pairs_for(&self, url: &Url) -> Vec<(String, String)> {
        let cookies = self.lock();
        let mut sent: Vec<&Cookie> = cookies.iter().filter(|cookie| cookie.goes_to(url)).collect();
        sent.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        sent.iter().map(|cookie| (cookie.name.clone(), cookie.value.clone())).collect()
    }

    pub(super) fn store(&self, cookie: Cookie) {
        let mut cookies = self.lock();
        cookies.retain(|old| (&old.name, &old.domain, &old.path) != (&cookie.name, &cookie.domain, &cookie.path));
        if !cookie.has_expired() {
            cookies.push(cookie);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Cookie>> {
        self.0.lock().expect("no panic under this lock")
    }
}
