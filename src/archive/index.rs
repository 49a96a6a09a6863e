//! A capture that has been opened and checked. Its bodies stay in the file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;

use super::exchange::{Exchange, Outcome, Response};
use super::format::{PAYLOAD_DIGEST, Summary, VERSION, VERSION_FIELD, is_a_capture, parse_request, parse_response};
use super::matching::key_of;
use super::warc::{Record, invalid};
use crate::support::error::{Error, Result};

/// A counter answers with a pixel or with nothing, whatever it is told.
const LARGEST_PIXEL: usize = 100;

pub struct Archive {
    pub summary: Summary,
    file: Mutex<BufReader<File>>,
    /// By [`key_of`], in the order in which they were recorded.
    entries: HashMap<u64, Vec<Entry>>,
}

pub(super) struct Entry {
    /// Its response is empty.
    pub exchange: Exchange,
    /// The lower-case names of the request headers that the site says its answer depends on.
    pub varies_by: Vec<String>,
    pub is_truncated: bool,
    pub is_a_pixel: bool,
    head_at: u64,
    /// The same for equal bodies.
    pub body_at: u64,
}

impl Archive {
    /// Reads the whole file once. Messages call it `name`.
    pub fn open(path: &Path, name: &str) -> Result<Archive> {
        let file = File::open(path).map_err(Error::file("read", Path::new(name)))?;
        Archive::read(BufReader::new(file)).map_err(|error| {
            Error::Usage(match error.kind() {
                io::ErrorKind::Unsupported => format!("{name} is from a later release of journeys: {error}"),
                _ if is_a_capture(path) => {
                    format!("{name} is cut short or damaged ({error}). Copy or capture it again")
                }
                _ => format!("{name} is not a capture that `journeys capture` wrote, or its start is damaged"),
            })
        })
    }

    fn read(mut file: BufReader<File>) -> io::Result<Archive> {
        let version: u32 =
            Record::read_from(&mut file)?.field(VERSION_FIELD).unwrap_or_default().parse().map_err(invalid)?;
        if version > VERSION {
            return Err(io::Error::new(io::ErrorKind::Unsupported, format!("its format has version {version}")));
        }
        let (mut entries, mut bodies) = (Vec::new(), HashMap::new());
        for records in 1.. {
            let record = Record::read_from(&mut file)?;
            if record.field("WARC-Type") != Some("metadata") {
                entries.push(Entry::read(&record, &mut file, &mut bodies)?);
                continue;
            }
            let summary: Summary = serde_json::from_slice(&record.block)?;
            let responses =
                entries.iter().filter(|it: &&Entry| matches!(it.exchange.outcome, Outcome::Answered(_))).count();
            if summary.records != records + responses as u64 || !file.fill_buf()?.is_empty() {
                break;
            }
            let mut by_key: HashMap<u64, Vec<Entry>> = HashMap::new();
            entries
                .into_iter()
                .for_each(|entry| by_key.entry(key_of(&entry.exchange.request)).or_default().push(entry));
            return Ok(Archive { summary, file: Mutex::new(file), entries: by_key });
        }
        Err(invalid("records are missing, or were added"))
    }

    pub(super) fn entries_for(&self, key: u64) -> &[Entry] {
        self.entries.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().flatten()
    }

    pub(super) fn outcome_of(&self, entry: &Entry) -> io::Result<Outcome> {
        let Outcome::Answered(_) = entry.exchange.outcome else { return Ok(entry.exchange.outcome.clone()) };
        let mut response = self.response_at(entry.head_at)?;
        if entry.body_at != entry.head_at {
            response.body = self.response_at(entry.body_at)?.body;
        }
        Ok(Outcome::Answered(response))
    }

    fn response_at(&self, offset: u64) -> io::Result<Response> {
        let mut file = self.file.lock().expect("no panic under this lock");
        file.seek(SeekFrom::Start(offset))?;
        parse_response(&Record::read_from(&mut *file)?)
    }
}

impl Entry {
    /// Reads the response that follows `request`, if it had one. `bodies` has the offset and length of each by its digest.
    fn read(
        request: &Record,
        file: &mut BufReader<File>,
        bodies: &mut HashMap<String, (u64, usize)>,
    ) -> io::Result<Entry> {
        let (exchange, head_at) = (parse_request(request)?, file.stream_position()?);
        let entry =
            Entry { exchange, varies_by: Vec::new(), is_truncated: false, is_a_pixel: false, head_at, body_at: 0 };
        let Outcome::Answered(_) = entry.exchange.outcome else { return Ok(entry) };
        let record = Record::read_from(file)?;
        let (response, digest) =
            (parse_response(&record)?, record.field(PAYLOAD_DIGEST).unwrap_or_default().to_owned());
        let (body_at, length) = match record.field("WARC-Type") {
            Some("revisit") => *bodies.get(&digest).ok_or_else(|| invalid("a body is missing"))?,
            _ => *bodies.entry(digest).or_insert((head_at, response.body.len())),
        };
        let vary = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("vary"));
        let is_an_image = response.header("content-type").is_some_and(|kind| kind.starts_with("image/"));
        Ok(Entry {
            varies_by: vary.flat_map(|(_, names)| names.split(',')).map(|name| name.trim().to_lowercase()).collect(),
            is_truncated: response.is_truncated,
            is_a_pixel: response.status == 204 || (response.status == 200 && is_an_image && length <= LARGEST_PIXEL),
            body_at,
            ..entry
        })
    }
}
