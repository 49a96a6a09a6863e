//! A cookie jar that gives its content as plain data, so that a browser can take it over and hand it back.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use jiff::Timestamp;
use url::Url;

use super::cookie_date;
use crate::capture::model::Cookie;
use crate::sources::site::is_local;

type StoredCookie = cookie_store::Cookie<'static>;

impl Cookie {
    fn from_stored(stored: &StoredCookie) -> Cookie {
        Cookie {
            name: stored.name().to_owned(),
            value: stored.value().to_owned(),
            domain: match &stored.domain {
                CookieDomain::Suffix(domain) => format!(".{domain}"),
                host_only => host_only.into(),
            },
            path: String::from(&stored.path),
            secure: stored.secure() == Some(true),
            http_only: stored.http_only() == Some(true),
            same_site: stored.same_site().map(|policy| policy.to_string()),
            expires: match stored.expires {
                CookieExpiration::AtUtc(time) => Some(time.unix_timestamp() as f64),
                CookieExpiration::SessionEnd => None,
            },
        }
    }

    fn into_stored(self) -> Option<StoredCookie> {
        // `cookie_store` exports no type for `SameSite`, which can therefore only be parsed.
        let mut raw = RawCookie::parse(format!("name=; SameSite={}", self.same_site.unwrap_or_default())).ok()?;
        raw.set_name(self.name);
        raw.set_value(self.value);
        raw.set_path(self.path);
        raw.set_secure(self.secure);
        raw.set_http_only(self.http_only);
        let origin = Url::parse(&format!("https://{}", self.domain.trim_start_matches('.'))).ok()?;
        if self.domain.starts_with('.') {
            raw.set_domain(self.domain);
        }
        let mut stored = StoredCookie::try_from_raw_cookie(&raw, &origin).ok()?;
        if let Some(seconds) = self.expires {
            stored.expires = expiration(seconds);
        }
        Some(stored)
    }
}

#[derive(Default)]
pub struct CookieJar(Mutex<CookieStore>);

impl CookieJar {
    pub fn new(cookies: Vec<Cookie>) -> CookieJar {
        let stored = cookies.into_iter().filter_map(Cookie::into_stored).map(Ok::<_, Infallible>);
        let Ok(store) = CookieStore::from_cookies(stored, false);
        CookieJar(Mutex::new(store))
    }

    pub fn cookies(&self) -> Vec<Cookie> {
        self.lock().iter_unexpired().map(Cookie::from_stored).collect()
    }

    /// The names and values that a request to `url` carries, those with the longest path first.
    pub fn pairs_for(&self, url: &Url) -> Vec<(String, String)> {
        let mut url = url.clone();
        // Browsers send `Secure` cookies to the local machine without TLS too, `*.localhost` included.
        if is_local(&url) {
            url.set_scheme("https").ok();
        }
        let store = self.lock();
        let mut sent = store.matches(&url);
        sent.sort_by_key(|cookie| Reverse(cookie.path.len()));
        sent.iter().map(|cookie| (cookie.name().to_owned(), cookie.value().to_owned())).collect()
    }

    /// The same, as a `Cookie` header has them.
    pub fn header_for(&self, url: &Url) -> String {
        Vec::from_iter(self.pairs_for(url).iter().map(|(name, value)| format!("{name}={value}"))).join("; ")
    }

    /// Takes in a `Set-Cookie` header of a response from `url`.
    pub(super) fn store(&self, set_cookie: &str, url: &Url) {
        if let Some(cookie) = parse(set_cookie, url) {
            // It refuses only a cookie that has expired and replaces none.
            self.lock().insert(cookie, url).ok();
        }
    }

    fn lock(&self) -> MutexGuard<'_, CookieStore> {
        self.0.lock().expect("no panic under this lock")
    }
}

/// `None` for a header that is malformed, or that names a domain which `url` cannot speak for.
fn parse(set_cookie: &str, url: &Url) -> Option<StoredCookie> {
    let mut cookie = StoredCookie::parse(set_cookie.to_owned(), url).ok()?;
    // No cookie is shared through an IP address or a public suffix such as `co.uk`.
    if let CookieDomain::Suffix(domain) = &cookie.domain
        && (url.domain().is_none() || psl::domain_str(domain).is_none())
    {
        if !cookie.domain.host_is_identical(url) {
            return None;
        }
        cookie.domain = CookieDomain::host_only(url).ok()?;
    }
    if cookie.max_age().is_none()
        && let Some(date) = expires_attribute(set_cookie)
    {
        cookie.expires = expiration(date.as_second() as f64);
    }
    Some(cookie)
}

fn expires_attribute(set_cookie: &str) -> Option<Timestamp> {
    let attributes = set_cookie.split(';').skip(1).filter_map(|attribute| attribute.split_once('='));
    let dates = attributes.filter(|(key, _)| key.trim().eq_ignore_ascii_case("expires"));
    dates.filter_map(|(_, date)| cookie_date::parse(date)).last()
}

fn expiration(unix_seconds: f64) -> CookieExpiration {
    let time = UNIX_EPOCH + Duration::from_secs(unix_seconds.max(0.0) as u64);
    CookieExpiration::AtUtc(time.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jar_after(url: &str, headers: &[&str]) -> CookieJar {
        let jar = CookieJar::default();
        headers.iter().for_each(|header| jar.store(header, &url.parse().unwrap()));
        jar
    }

    fn names_for(jar: &CookieJar, url: &str) -> Vec<String> {
        jar.pairs_for(&url.parse().unwrap()).into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn a_past_date_in_any_layout_deletes_a_cookie() {
        for date in
            ["Thu, 01 Jan 1970 00:00:00 -0000", "Mon, 1 Jan 1900 00:00:00 UTC", "Thursday, 01-Jan-70 00:00:01 GMT"]
        {
            let jar = jar_after("https://shop.example/", &["a=1", "b=2", &format!("a=; Expires={date}")]);
            assert_eq!(names_for(&jar, "https://shop.example/"), ["b"], "{date}");
        }
    }

    #[test]
    fn a_cookie_reaches_only_the_hosts_that_its_own_may_speak_for() {
        let jar = jar_after("https://www.shop.co.uk/", &["own=1", "wide=2; Domain=shop.co.uk", "all=3; Domain=co.uk"]);
        assert_eq!(names_for(&jar, "https://www.shop.co.uk/"), ["own", "wide"]);
        assert_eq!(names_for(&jar, "https://api.shop.co.uk/"), ["wide"]);
        assert_eq!(names_for(&jar, "https://other.co.uk/"), [""; 0]);
    }

    #[test]
    fn cookies_survive_the_trip_through_a_browser() {
        let headers = [
            "a=\"1\"; Domain=shop.example; Path=/teas; Secure; HttpOnly; SameSite=None; Expires=31 Dec 9999 23:59:59 GMT",
            "b=2; Max-Age=600; Expires=01 Jan 1970 00:00:00 GMT",
        ];
        let cookies = jar_after("https://www.shop.example/", &headers).cookies();
        assert_eq!(Vec::from_iter(cookies.iter().map(|it| &it.domain)), [".shop.example", "www.shop.example"]);
        assert!(cookies[0].secure && cookies[0].http_only && cookies[0].same_site.as_deref() == Some("None"));
        assert!(CookieJar::new(cookies.clone()).cookies() == cookies);
    }
}
