use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    /// The reason phrase, which may be empty.
    pub reason: String,
    /// The compared headers by lower-case name, repeated values joined with `, `.
    pub headers: BTreeMap<String, String>,
    pub body: Body,
    /// The request has an `@expect status`, so a server error may be what its author wants.
    pub status_expected: bool,
}

impl Response {
    /// `200 OK`.
    pub fn status_line(&self) -> String {
        format!("{} {}", self.status, self.reason).trim_end().to_owned()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Body {
    #[default]
    Empty,
    /// Text that the server calls JSON, as it was sent. If it does not parse, it is compared as text.
    Json(String),
    /// An event stream, as a JSON array of objects with `event`, `id`, `retry` and `data`.
    Events(String),
    /// With LF line ends.
    Text(String),
    /// Only the media type of a text body, which is all that a shape keeps.
    TextType(String),
    Binary(Binary),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub length: u64,
    pub media_type: String,
    /// The short SHA-256 of the content. Verified transcripts hold none.
    pub digest: Option<String>,
    /// The content of an image, for drawing a diff; otherwise empty.
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
}
