//! The records of a WARC file (ISO 28500). Each is gzipped on its own, so that it can be read from its offset.

use std::io::{self, BufRead, Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

/// Names and values, in order.
type Fields = Vec<(String, String)>;

const VERSION_LINE: &[u8] = b"WARC/1.1\r\n";
const MAX_RECORD_BYTES: u64 = 256 << 20;
const MOST_FIELDS: usize = 1000;

#[derive(Default)]
pub struct Record {
    pub fields: Fields,
    pub block: Vec<u8>,
}

pub fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// The lines of a header, which WARC and HTTP write alike, and the empty one after them.
pub fn write_fields(fields: &[(String, String)]) -> String {
    let lines = fields.iter().map(|(name, value)| format!("{name}: {}\r\n", value.replace(['\r', '\n', '\0'], " ")));
    lines.collect::<String>() + "\r\n"
}

/// Gives the fields, and what follows them.
pub fn parse_fields(bytes: &[u8]) -> io::Result<(Fields, &[u8])> {
    let mut room = [httparse::EMPTY_HEADER; MOST_FIELDS];
    let httparse::Status::Complete((length, fields)) = httparse::parse_headers(bytes, &mut room).map_err(invalid)?
    else {
        return Err(invalid("a header has no end"));
    };
    let owned = |field: &httparse::Header| (field.name.to_owned(), String::from_utf8_lossy(field.value).into_owned());
    Ok((fields.iter().map(owned).collect(), &bytes[length..]))
}

impl Record {
    pub fn new(kind: &str, id: &str, date: jiff::Timestamp) -> Record {
        Record::default().with("WARC-Type", kind).with("WARC-Record-ID", id).with("WARC-Date", date.strftime("%FT%TZ"))
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Record {
        self.fields.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn holding(self, media_type: &str, block: Vec<u8>) -> Record {
        Record { fields: self.with("Content-Type", media_type).with("Content-Length", block.len()).fields, block }
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    pub fn write_to(&self, file: impl Write, level: Compression) -> io::Result<()> {
        let mut member = GzEncoder::new(file, level);
        for part in [VERSION_LINE, write_fields(&self.fields).as_bytes(), &self.block, b"\r\n\r\n"] {
            member.write_all(part)?;
        }
        member.finish().map(drop)
    }

    /// Leaves `file` at the next record. Gzip's checksum shows any damage.
    pub fn read_from(file: impl BufRead) -> io::Result<Record> {
        let mut bytes = Vec::new();
        GzDecoder::new(file).take(MAX_RECORD_BYTES).read_to_end(&mut bytes)?;
        let (fields, rest) =
            parse_fields(bytes.strip_prefix(VERSION_LINE).ok_or_else(|| invalid("it is not WARC 1.1"))?)?;
        let record = Record { fields, block: rest.strip_suffix(b"\r\n\r\n").unwrap_or(rest).to_vec() };
        let is_whole = record.field("Content-Length") == Some(&record.block.len().to_string());
        if is_whole { Ok(record) } else { Err(invalid("a record has the wrong length")) }
    }
}
