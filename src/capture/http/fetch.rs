//! A plain GET, for probes, sitemaps, `robots.txt` and link checks.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Method, Response, Version};
use url::Url;

use super::body::read_up_to;
use super::cookies::CookieJar;
use super::headers::values;
use super::transport::{DEFAULT_TIMEOUT, OutgoingRequest, RequestError, Transport, header_pair, within};
use crate::capture::client::SiteClient;
use crate::sources::site::Site;
use crate::support::secrets::Secrets;

const MAX_RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Fetched {
    pub status: u16,
    pub final_url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body went on past `max_bytes`.
    pub is_truncated: bool,
}

/// Follows redirects within the allow list, and asks again a few times after a 429. `cookies_header` goes to the
/// site's own origin only. An error is a message with no secrets in it.
pub async fn get(
    site: &Site,
    client: &SiteClient,
    url: Url,
    cookies_header: Option<&str>,
    max_bytes: usize,
) -> Result<Fetched, String> {
    let read = |mut response: Response, final_url: Url| async move {
        let mut body = read_up_to(&mut response, max_bytes).await?;
        let is_truncated = body.len() > max_bytes;
        body.truncate(max_bytes);
        Ok(Fetched {
            status: response.status().as_u16(),
            final_url,
            headers: response.headers().clone(),
            body,
            is_truncated,
        })
    };
    get_with(site, client, url, cookies_header, read).await
}

/// The same, where `read` takes the last response and its address.
pub async fn get_with<T, Reading: Future<Output = Result<T, RequestError>>>(
    site: &Site,
    client: &SiteClient,
    url: Url,
    cookies_header: Option<&str>,
    read: impl Fn(Response, Url) -> Reading,
) -> Result<T, String> {
    let cookies = cookies_header.filter(|cookies| !cookies.is_empty() && site.is_own_origin(&url));
    // A server that guards its files against other sites may take its own pages for one.
    let referrer = site.is_own_origin(&url).then(|| format!("{}/", site.origin()));
    let headers = [("cookie", cookies), ("referer", referrer.as_deref())].into_iter();
    let request = OutgoingRequest {
        method: Method::GET,
        url,
        version: Version::default(),
        headers: headers.filter_map(|(name, value)| Some(header_pair(name, value?))).collect::<Result<_, _>>()?,
        body: Vec::new(),
        follows_redirects: true,
        readonly: false,
    };
    let mut transport = Transport::new(site, None, client, Secrets::default());
    let mut retries = 0;
    let fetched = loop {
        let (mut hop, jar) = (request.clone(), CookieJar::default());
        match within(DEFAULT_TIMEOUT, &request.url, transport.send(&mut hop, Some(&jar))).await {
            Ok(response) if response.status() == 429 && retries < MAX_RETRIES => {
                tokio::time::sleep(retry_delay(values(response.headers(), "retry-after").next().as_deref(), retries))
                    .await;
                retries += 1;
            }
            Ok(response) => break within(DEFAULT_TIMEOUT, &request.url, read(response, hop.url)).await,
            Err(error) => break Err(error),
        }
    };
    fetched.map_err(|error| transport.secrets.redact(&error.message))
}

/// How long to leave a server alone after a 429, given its `Retry-After`.
pub fn retry_delay(retry_after: Option<&str>, retries: u32) -> Duration {
    retry_after.and_then(parse_retry_after).unwrap_or(FIRST_WAIT * (1 << retries)).min(MAX_WAIT)
}

fn parse_retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
    Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}
