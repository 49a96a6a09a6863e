//! Turns a request as written into one that can be sent.

use std::io::Read;

use encoding_rs::Encoding;
use reqwest::Version;
use reqwest::header::{self, HeaderMap};
use url::Url;

use super::body::{MAX_BODY_BYTES, charset};
use super::expand::Scope;
use super::transport::{OutgoingRequest, header_pair};
use crate::sources::http::{BodyPart, Part, Reference, Request, Source, parse_template};
use crate::sources::site::Credentials;
use crate::support::safety::is_credential;
use crate::support::spellings::with_url_characters;

impl Scope<'_> {
    pub fn prepare(&mut self, request: &Request) -> Result<OutgoingRequest, String> {
        let (url, is_relative) = self.url(request)?;
        let headers = self.headers(request, is_relative)?;
        let encoding = charset(&headers).unwrap_or(encoding_rs::UTF_8);
        let mut body = Vec::new();
        for part in &request.body {
            let bytes = self.body_part(part, request.line, encoding)?;
            let is_written_form = request.is_form && matches!(part, BodyPart::Text(_));
            body.extend(if is_written_form { with_url_characters(&bytes).into_bytes() } else { bytes });
        }
        Ok(OutgoingRequest {
            method: request.method.parse().map_err(|_| format!("{} is not a method", request.method))?,
            url,
            version: if request.is_http_1_0 { Version::HTTP_10 } else { Version::default() },
            headers,
            body,
            follows_redirects: !request.no_redirect,
            readonly: request.readonly,
        })
    }

    /// Learns the secrets of a request that will not be sent, as far as its credential headers can be expanded.
    pub fn hide_credentials_of(&mut self, request: &Request) {
        for header in request.headers.iter().filter(|header| is_credential(&header.name.to_ascii_lowercase())) {
            self.expand(&header.value, request.line, true).ok();
        }
    }

    /// The URL, and whether it was written without a host.
    fn url(&mut self, request: &Request) -> Result<(Url, bool), String> {
        let expansion = self.expand(&request.url, request.line, false)?;
        if let Some(site) = expansion.site_spans.first().filter(|site| site.start > 0) {
            let before = &expansion.text[..site.start];
            if !before.split_once("://").map_or(before, |(_, rest)| rest).contains(['/', '?', '#']) {
                return Err("the site's variable is a whole URL, so it cannot be part of a host name".into());
            }
        }
        let text = expansion.into_text();
        let text = text.trim();
        let base = &self.run.site.base;
        let is_from_server =
            matches!(request.url.0.first(), Some(Part::Reference(Reference { source: Source::Exchange { .. }, .. })));
        let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
        let url = match text.strip_prefix('/') {
            // A path that the server gave, such as a `Location`, has the base path in it already.
            _ if is_from_server => base.join(text),
            Some(path) => Url::parse(&format!("{base}{path}")),
            None if has_scheme => Url::parse(text),
            None => Url::parse(&format!("http://{text}")),
        };
        match url {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok((url, text.starts_with('/'))),
            Ok(_) => Err(format!("{text} is not an http or https URL")),
            Err(error) => Err(format!("{text} is not a URL: {error}")),
        }
    }

    fn headers(&mut self, request: &Request, is_relative: bool) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        for written in &request.headers {
            let name = written.name.to_ascii_lowercase();
            let expansion = self.expand(&written.value, request.line, is_credential(&name))?;
            // Such a `Host` is there to choose the server, and could lead a proxy to answer for the wrong site.
            if name == "host" && (is_relative || !expansion.site_spans.is_empty()) {
                continue;
            }
            let mut value = expansion.into_text();
            if let Some(login) = plain_credentials(&value).filter(|_| name.ends_with("authorization")) {
                self.secrets.hide(&login.basic_token(), "{{basic credentials}}");
                value = format!("Basic {}", login.basic_token());
            }
            let (name, value) = header_pair(&name, value.trim())?;
            if name != header::CONTENT_LENGTH && name != header::TRANSFER_ENCODING {
                headers.try_append(name, value).map_err(|_| "the request has too many headers")?;
            }
        }
        Ok(headers)
    }

    fn body_part(&mut self, part: &BodyPart, line: usize, charset: &'static Encoding) -> Result<Vec<u8>, String> {
        match part {
            BodyPart::Text(template) => encode(&self.expand(template, line, false)?.into_text(), charset),
            BodyPart::File(path) => self.read_file(path),
            BodyPart::TemplateFile { path, encoding } => {
                let bytes = self.read_file(path)?;
                let (text, encoding, malformed) = encoding.decode(&bytes);
                if malformed {
                    return Err(format!("{path} is not {}: name its encoding, as in <@latin1", encoding.name()));
                }
                let template = parse_template(&text).map_err(|cause| format!("{path}: {cause}"))?;
                encode(&self.expand(&template, line, false)?.into_text(), charset)
            }
        }
    }

    /// Only files of the project can be sent, so that a borrowed `.http` file cannot upload the user's keys.
    fn read_file(&self, name: &str) -> Result<Vec<u8>, String> {
        let unreadable = |error: std::io::Error| format!("cannot read {name}: {error}");
        let path = self.run.folder.join(name).canonicalize().map_err(unreadable)?;
        let is_inside = |folder: &std::path::Path| folder.join(".").canonicalize().is_ok_and(|it| path.starts_with(it));
        if !is_inside(self.run.root) && !is_inside(self.run.folder) {
            return Err(format!("{name} lies outside the project: copy it in to send it"));
        }
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&path).map_err(unreadable)?;
        file.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > MAX_BODY_BYTES {
            return Err(format!("{name} is over the limit of {} MB", MAX_BODY_BYTES >> 20));
        }
        Ok(bytes)
    }
}

/// `Basic user password` or `Basic user:password`; an encoded token has neither a space nor a colon.
fn plain_credentials(value: &str) -> Option<Credentials> {
    let (_, rest) = value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    let (user, password) = rest.trim().split_once([' ', ':'])?;
    Some(Credentials { user: user.to_owned(), password: password.trim_start().to_owned() })
}

fn encode(text: &str, charset: &'static Encoding) -> Result<Vec<u8>, String> {
    if charset == encoding_rs::UTF_16LE {
        return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    }
    match charset.encode(text) {
        (bytes, used, false) if used == charset => Ok(bytes.into_owned()),
        _ => Err(format!("the body cannot be written in {}: use charset=utf-8", charset.name())),
    }
}
