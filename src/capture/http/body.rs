//! Reads a response's body and decides, by its media type, what it is compared as.

use encoding_rs::Encoding;
use reqwest::Response;
use reqwest::header::HeaderMap;
use sha2::{Digest, Sha256};

use super::events::events_as_json;
use super::headers::values;
use super::transport::RequestError;
use crate::capture::model::{Binary, Body};
use crate::support::digest::{SHORT_DIGEST, short_digest};

/// A longer body is not kept, only digested.
pub const MAX_BODY_BYTES: usize = 128 << 20;

const LARGEST_CHUNK: usize = 1 << 20;

pub enum Payload {
    Text(String),
    Binary(Binary),
}

/// Stops at the first chunk that takes the body past `limit`.
pub async fn read_up_to(response: &mut Response, limit: usize) -> Result<Vec<u8>, RequestError> {
    // With room for the chunk that goes past the limit, which would otherwise double it.
    let announced = response.content_length().unwrap_or(0).min((limit.min(MAX_BODY_BYTES) + LARGEST_CHUNK) as u64);
    let mut bytes = Vec::with_capacity(announced as usize);
    while bytes.len() <= limit
        && let Some(chunk) = response.chunk().await.map_err(|error| RequestError::no_answer(response.url(), &error))?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub async fn read_payload(response: &mut Response, limit: usize) -> Result<Payload, RequestError> {
    let bytes = read_up_to(response, limit).await?;
    let media_type = Some(media_type(response.headers())).filter(|media_type| !media_type.is_empty());
    let media_type = media_type.unwrap_or_else(|| "application/octet-stream".to_owned());
    let mut length = bytes.len() as u64;
    if bytes.len() > limit {
        let mut hasher = Sha256::new_with_prefix(bytes);
        while let Some(chunk) =
            response.chunk().await.map_err(|error| RequestError::no_answer(response.url(), &error))?
        {
            length += chunk.len() as u64;
            hasher.update(&chunk);
        }
        let digest = Some(hex::encode(&hasher.finalize()[..SHORT_DIGEST / 2]));
        return Ok(Payload::Binary(Binary { length, media_type, digest, image: Vec::new() }));
    }
    if let Some(text) = decode(&bytes, &media_type, response.headers()) {
        return Ok(Payload::Text(text));
    }
    let digest = Some(short_digest(&bytes));
    let image = if media_type.starts_with("image/") { bytes } else { Vec::new() };
    Ok(Payload::Binary(Binary { length, media_type, digest, image }))
}

/// Text that is invalid in its charset stays binary, as replacing the bad bytes would hide a change in them.
fn decode(bytes: &[u8], media_type: &str, headers: &HeaderMap) -> Option<String> {
    const TEXT_MARKS: [&str; 6] = ["xml", "json", "yaml", "javascript", "ecmascript", "x-www-form-urlencoded"];
    let charset = charset(headers);
    let is_text = media_type.starts_with("text/") || TEXT_MARKS.iter().any(|mark| media_type.contains(mark));
    if !bytes.is_empty() && !is_text && charset.is_none() {
        return None;
    }
    let (text, _, malformed) = charset.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    (!malformed).then(|| text.into_owned())
}

impl Payload {
    pub fn into_body(self, media_type: &str) -> Body {
        match self {
            Payload::Binary(binary) => Body::Binary(binary),
            Payload::Text(text) if text.is_empty() => Body::Empty,
            Payload::Text(text) if is_json(media_type) => Body::Json(text),
            Payload::Text(text) => {
                let text = with_lf_line_ends(text);
                let events = (media_type == "text/event-stream").then(|| events_as_json(&text)).flatten();
                events.map_or(Body::Text(text), Body::Events)
            }
        }
    }
}

pub fn is_json(media_type: &str) -> bool {
    media_type == "application/json" || media_type.ends_with("+json")
}

pub fn with_lf_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// The `Content-Type` in lower case, without parameters.
pub fn media_type(headers: &HeaderMap) -> String {
    without_parameters(&values(headers, "content-type").next().unwrap_or_default())
}

pub fn without_parameters(content_type: &str) -> String {
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn charset(headers: &HeaderMap) -> Option<&'static Encoding> {
    let content_type: mime::Mime = values(headers, "content-type").next()?.parse().ok()?;
    Encoding::for_label(content_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}
