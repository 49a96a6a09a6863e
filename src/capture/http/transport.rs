//! Sends one request and follows its redirects, deciding anew at each hop what may go where.

use std::collections::HashSet;
use std::time::Duration;

use cookie_store::RawCookie;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, Version};
use url::Url;

use super::cookies::CookieJar;
use crate::archive::{self, Destination};
use crate::capture::client::SiteClient;
use crate::capture::model::FailureKind;
use crate::sources::site::{Site, blocked_write_message, is_safe_method};
use crate::support::safety::{hide_cookie, is_credential, is_graphql_query};
use crate::support::secrets::Secrets;
use crate::support::wording::root_cause;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

/// Why a file cannot go on.
pub struct RequestError {
    pub kind: FailureKind,
    pub message: String,
    /// The line at fault, if not the request line.
    pub line: Option<usize>,
}

impl RequestError {
    pub fn broken(message: String) -> RequestError {
        RequestError { kind: FailureKind::Broken, message, line: None }
    }

    pub fn no_answer(url: &Url, error: &reqwest::Error) -> RequestError {
        RequestError::broken(format!("no complete answer from {url}: {}", root_cause(error)))
    }

    pub fn at(line: usize) -> impl Fn(String) -> RequestError {
        move |message| RequestError { line: Some(line), ..message.into() }
    }
}

impl From<String> for RequestError {
    fn from(message: String) -> RequestError {
        RequestError { kind: FailureKind::Step, message, line: None }
    }
}

pub async fn within<T>(
    timeout: Duration,
    url: &Url,
    work: impl Future<Output = Result<T, RequestError>>,
) -> Result<T, RequestError> {
    let late = |_| RequestError::broken(format!("no complete answer from {url} within {timeout:?}"));
    tokio::time::timeout(timeout, work).await.map_err(late)?
}

#[derive(Clone)]
pub struct OutgoingRequest {
    pub method: Method,
    pub url: Url,
    pub version: Version,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub follows_redirects: bool,
    /// Its author says that it changes nothing, whatever its method.
    pub readonly: bool,
}

pub struct Transport<'a> {
    pub site: &'a Site,
    pub other_site: Option<&'a Site>,
    pub client: &'a SiteClient,
    pub destination: Destination,
    /// Gets the value of every cookie that passes.
    pub secrets: Secrets,
    /// A request that may change something has been sent.
    pub wrote: bool,
    /// The hosts outside the allow list that redirects led to.
    pub refused_hosts: Vec<String>,
}

impl<'a> Transport<'a> {
    pub fn new(
        site: &'a Site,
        other_site: Option<&'a Site>,
        client: &'a SiteClient,
        secrets: Secrets,
    ) -> Transport<'a> {
        secrets.absorb(&site.secrets);
        Transport {
            site,
            other_site,
            client,
            destination: Destination::Plain,
            secrets,
            wrote: false,
            refused_hosts: Vec::new(),
        }
    }

    /// The final response, with its body unread; `request` ends up as the hop that got it. A redirect that leaves the
    /// allow list or HTTP is final.
    pub async fn send(
        &mut self,
        request: &mut OutgoingRequest,
        jar: Option<&CookieJar>,
    ) -> Result<Response, RequestError> {
        if !self.site.allows_host(&request.url) {
            let host = request.url.host_str().unwrap_or_default();
            return Err(format!("{host} is not on the allow list. To let it through: --allow {host}").into());
        }
        let mut paths_in_chain = HashSet::new();
        for _ in 0..=MAX_REDIRECTS {
            request.url = self.site.with_query(request.url.clone(), &mut paths_in_chain);
            let response = self.send_once(request, jar).await?;
            let Some(next) = redirect_target(&response).filter(|_| request.follows_redirects) else {
                return Ok(response);
            };
            if let Some(other) = self.other_site.filter(|other| self.site.yields_to(other, &next)) {
                let message = format!("{} redirects to the other site, {}: {next}", request.url, other.label);
                return Err(RequestError::broken(message));
            }
            if !self.site.allows_host(&next) {
                self.refused_hosts.extend(next.host_str().map(str::to_owned));
                return Ok(response);
            }
            request.redirect(response.status().as_u16(), next);
        }
        Err(format!("more than {MAX_REDIRECTS} redirects, the last to {}", request.url).into())
    }

    async fn send_once(
        &mut self,
        request: &OutgoingRequest,
        jar: Option<&CookieJar>,
    ) -> Result<Response, RequestError> {
        let OutgoingRequest { method, url, .. } = request;
        let written = Vec::from_iter(
            request.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default())),
        );
        let writes = !request.readonly
            && !is_safe_method(method.as_str())
            && !is_graphql_query(method.as_str(), url, written.clone(), &request.body);
        if writes && !self.site.allows_request(method.as_str(), url) {
            let blocked = blocked_write_message(method.as_str(), url);
            return Err(format!("{blocked}, or # @readonly above the request if it changes nothing").into());
        }
        let mut headers = self.headers(request, jar)?;
        let mut builder = self.client.http.request(method.clone(), url.clone()).version(request.version);
        if !request.body.is_empty() {
            builder = builder.body(request.body.clone());
        } else if matches!(*method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        self.wrote |= writes;
        let as_recorded =
            archive::Request::new(method.as_str(), url.as_str(), written, &request.body, self.destination);
        let response = self.client.send(builder.headers(headers), as_recorded, url, &self.secrets).await?;
        for set_cookie in super::headers::values(response.headers(), "set-cookie") {
            if let Ok(cookie) = RawCookie::parse(&*set_cookie) {
                hide_cookie(&self.secrets, cookie.name(), cookie.value(), cookie.http_only() == Some(true));
            }
            if let Some(jar) = jar {
                jar.store(&set_cookie, url);
            }
        }
        Ok(response)
    }

    /// The written headers, the site's where none of that name is written, and all cookies in one header.
    fn headers(&self, request: &OutgoingRequest, jar: Option<&CookieJar>) -> Result<HeaderMap, String> {
        let mut headers = request.headers.clone();
        for (name, value) in self.site.headers_for(&request.url) {
            let (name, value) = header_pair(&name, &value)?;
            if name == header::COOKIE || !request.headers.contains_key(&name) {
                headers.append(name, value);
            }
        }
        let stored = jar.map(|jar| jar.pairs_for(&request.url)).unwrap_or_default();
        let configured = (self.site.cookies.iter())
            .filter(|(name, _)| self.site.is_own_origin(&request.url) && stored.iter().all(|(other, _)| other != name));
        let cookies: Vec<String> = super::headers::values(&headers, "cookie")
            .map(String::from)
            .chain(configured.chain(&stored).map(|(name, value)| format!("{name}={value}")))
            .collect();
        if !cookies.is_empty() {
            headers.insert(header::COOKIE, header_pair("cookie", &cookies.join("; "))?.1);
        }
        Ok(headers)
    }
}

impl OutgoingRequest {
    fn redirect(&mut self, status: u16, next: Url) {
        if (status == 303 && self.method != Method::HEAD) || (status <= 302 && self.method == Method::POST) {
            self.method = Method::GET;
            self.body.clear();
            self.drop_headers(|name| name.starts_with("content-"));
        }
        if next.origin() != self.url.origin() {
            self.readonly = false;
            self.drop_headers(|name| name == "host" || is_credential(name));
        }
        self.url = next;
    }

    fn drop_headers(&mut self, is_dropped: impl Fn(&str) -> bool) {
        let names: Vec<HeaderName> = self.headers.keys().filter(|name| is_dropped(name.as_str())).cloned().collect();
        for name in names {
            self.headers.remove(name);
        }
    }
}

pub fn header_pair(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = name.parse().map_err(|_| format!("'{name}' is not a header name"))?;
    let unusable = |_| format!("the value of the header {name} holds a line break or another control character");
    Ok((parsed, HeaderValue::from_bytes(value.as_bytes()).map_err(unusable)?))
}

fn redirect_target(response: &Response) -> Option<Url> {
    if !matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308) {
        return None;
    }
    let location = super::headers::values(response.headers(), "location").next()?;
    response.url().join(&location).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
