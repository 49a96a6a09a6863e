//! How exchanges lie in a WARC file. docs/captures.md describes it, and users keep these files: a change needs a new
//! [`VERSION`], and the old ones must still be read.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use flate2::Compression;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::exchange::{Exchange, Outcome, Request, RequestBody, Response};
use super::warc::{Record, invalid, parse_fields, write_fields};

pub const VERSION: u32 = 1;
pub const VERSION_FIELD: &str = "Journeys-Capture-Version";
pub const PAYLOAD_DIGEST: &str = "WARC-Payload-Digest";
const OUTCOME: &str = "Journeys-Outcome";
const SCOPE: &str = "Journeys-Scope";
const OCCURRENCE: &str = "Journeys-Occurrence";
const BODY_DIGEST: &str = "Journeys-Body-Digest";
const REVISIT_PROFILE: &str = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";

/// The last record, without which a file is not whole.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The base URL.
    pub url: String,
    pub env: Option<String>,
    pub aliases: Vec<String>,
    /// In milliseconds since 1970, as are the clocks.
    pub taken_at: i64,
    /// For the journeys and pages that began with another.
    pub clocks: BTreeMap<String, i64>,
    pub is_of_a_folder: bool,
    pub is_signed_in: bool,
    /// The address of a page that the site does not have, if a crawl came to its end and so found every linked page.
    pub missing_page: Option<String>,
    /// For a kept baseline: a digest of the settings that it was read with.
    pub settings: String,
    /// How many come before this one.
    pub records: u64,
}

impl Summary {
    /// When a page's or journey's first reading began.
    pub fn clock_of(&self, scope: &str) -> i64 {
        self.clocks.get(scope).copied().unwrap_or(self.taken_at)
    }
}

pub struct Writer<W> {
    file: W,
    level: Compression,
    date: jiff::Timestamp,
    records: u64,
    /// The address of the record that has each body, by its digest.
    bodies: HashMap<[u8; 32], String>,
}

/// Of any version, and whether or not it is whole.
pub fn is_a_capture(path: &Path) -> bool {
    let first = File::open(path).and_then(|file| Record::read_from(BufReader::new(file)));
    first.is_ok_and(|record| record.field(VERSION_FIELD).is_some())
}

fn new_id() -> String {
    format!("<urn:uuid:{}>", uuid::Uuid::new_v4())
}

impl<W: Write> Writer<W> {
    pub fn new(file: W, level: Compression, date: jiff::Timestamp) -> io::Result<Writer<W>> {
        let mut writer = Writer { file, level, date, records: 0, bodies: HashMap::new() };
        let about = format!("software: journeys/{}\r\nformat: WARC File Format 1.1\r\n", env!("CARGO_PKG_VERSION"));
        let info = Record::new("warcinfo", &new_id(), date).with(VERSION_FIELD, VERSION);
        writer.write(info.holding("application/warc-fields", about.into())).map(|()| writer)
    }

    fn write(&mut self, record: Record) -> io::Result<()> {
        self.records += 1;
        record.write_to(&mut self.file, self.level)
    }

    /// A request record, and then its response if it had one. Its secrets must be out.
    pub fn add(&mut self, Exchange { request, scope, occurrence, outcome }: Exchange) -> io::Result<()> {
        let (id, url) = (new_id(), request.url.replace(' ', "%20"));
        let word = match outcome {
            Outcome::Answered(_) => "answered",
            Outcome::Failed => "failed",
            Outcome::Aborted => "aborted",
            Outcome::Unanswered => "unanswered",
        };
        let (host, path) = url.split_once("://").and_then(|(_, rest)| rest.split_once('/')).unwrap_or_default();
        let headers = Vec::from_iter(request.headers.clone());
        let head = format!("{} /{path} HTTP/1.1\r\nHost: {host}\r\n{}", request.method, write_fields(&headers));
        let record = Record::new("request", &id, self.date).with("WARC-Target-URI", &url).with(OUTCOME, word);
        let record = record.with(SCOPE, scope).with(OCCURRENCE, occurrence);
        let record = record.with(BODY_DIGEST, String::from_utf8_lossy(request.body_key()));
        self.write(record.holding("application/http; msgtype=request", head.into()))?;
        let Outcome::Answered(response) = outcome else { return Ok(()) };

        let digest: [u8; 32] = Sha256::digest(&response.body).into();
        let mut block =
            format!("HTTP/1.1 {} {}\r\n{}", response.status, response.reason, write_fields(&response.headers))
                .into_bytes();
        let record = match self.bodies.get(&digest).filter(|_| !response.body.is_empty()) {
            Some(first) => Record::new("revisit", &new_id(), self.date)
                .with("WARC-Profile", REVISIT_PROFILE)
                .with("WARC-Refers-To-Target-URI", first)
                .with("WARC-Refers-To-Date", self.date.strftime("%FT%TZ")),
            None => {
                self.bodies.insert(digest, url.clone());
                block.extend(response.body);
                Record::new("response", &new_id(), self.date)
            }
        };
        let record = record.with("WARC-Target-URI", url).with("WARC-Concurrent-To", id);
        let record = record.with(PAYLOAD_DIGEST, format!("sha256:{}", hex::encode(digest)));
        let record = if response.is_truncated { record.with("WARC-Truncated", "length") } else { record };
        self.write(record.holding("application/http; msgtype=response", block))
    }

    pub fn finish(mut self, summary: Summary) -> io::Result<W> {
        let json = serde_json::to_vec(&Summary { records: self.records, ..summary })?;
        self.write(Record::new("metadata", &new_id(), self.date).holding("application/json", json))?;
        Ok(self.file)
    }
}

/// The words of the first line of an HTTP message, and the rest of it.
fn split_message(block: &[u8]) -> io::Result<([String; 3], &[u8])> {
    let end = memchr::memmem::find(block, b"\r\n").ok_or_else(|| invalid("a record holds no HTTP message"))?;
    let line = String::from_utf8_lossy(&block[..end]);
    let mut words = line.splitn(3, ' ');
    Ok(([(); 3].map(|()| words.next().unwrap_or_default().to_owned()), &block[end + 2..]))
}

/// With an empty response, if one follows.
pub fn parse_request(record: &Record) -> io::Result<Exchange> {
    let field = |name| record.field(name).ok_or_else(|| invalid(format!("a request has no {name}")));
    let ([method, ..], rest) = split_message(&record.block)?;
    let headers = parse_fields(rest)?.0.into_iter().skip(1).collect();
    let (url, body) = (field("WARC-Target-URI")?.to_owned(), RequestBody::Digest(field(BODY_DIGEST)?.to_owned()));
    let outcome = match field(OUTCOME)? {
        "answered" => Outcome::Answered(Response::default()),
        "aborted" => Outcome::Aborted,
        "unanswered" => Outcome::Unanswered,
        _ => Outcome::Failed,
    };
    let (scope, occurrence) = (field(SCOPE)?.to_owned(), field(OCCURRENCE)?.parse().map_err(invalid)?);
    Ok(Exchange { request: Request { method, url, headers, body }, scope, occurrence, outcome })
}

/// That of a revisit record has no body.
pub fn parse_response(record: &Record) -> io::Result<Response> {
    let ([_, status, reason], rest) = split_message(&record.block)?;
    let (headers, body) = parse_fields(rest)?;
    let is_truncated = record.field("WARC-Truncated").is_some();
    Ok(Response { status: status.parse().map_err(invalid)?, reason, headers, body: body.to_vec(), is_truncated })
}
