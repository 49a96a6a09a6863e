//! Collects what a site serves, and writes it out once all of the run's secrets are known.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use flate2::Compression;

use super::exchange::{Destination, Exchange, Outcome, Request, Response};
use super::format::{Summary, Writer};
use super::index::Archive;
use super::source::Occurrences;
use crate::support::digest::quick_hash;
use crate::support::error::{Error, Result};
use crate::support::safety::{hide_cookie, is_credential};
use crate::support::secrets::Secrets;

/// Of one request by one page or journey, which is as many as a comparison makes.
const MOST_READINGS: u32 = 9;

pub struct Recorder {
    /// The site will be gone, so what the browser did not keep is fetched again.
    pub is_thorough: bool,
    /// Those of cookies and `.http` files, which the run as a whole does not know of.
    pub secrets: Secrets,
    spool: Mutex<Spool>,
}

struct Spool {
    /// It has no name, so no kill leaves its secrets behind.
    file: BufWriter<File>,
    error: Option<io::Error>,
    /// By a digest of the request and its place.
    readings: HashMap<u64, Readings>,
    urls: HashSet<u64>,
    length: u64,
    /// For a scope, how many exchanges had been spooled when it began anew.
    forgotten: HashMap<String, u64>,
}

struct Readings {
    count: u32,
    first: u64,
}

/// The recorder, for one reading of one page or journey.
pub struct Recording {
    pub recorder: Arc<Recorder>,
    pub(super) occurrences: Occurrences,
    findings: Mutex<Findings>,
}

/// What a reading showed of the site, for deciding on more of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    /// Something was answered otherwise than in the first reading.
    pub has_varied: bool,
    /// A script asked for data that it had not asked for in any earlier reading.
    pub has_new_data: bool,
}

impl Recorder {
    /// `folder` is where the file will be.
    pub fn new(folder: &Path, is_thorough: bool) -> Result<Recorder> {
        let file = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        let file = BufWriter::new(file.map_err(Error::file("write to", folder))?);
        let spool = Spool {
            file,
            error: None,
            readings: HashMap::new(),
            urls: HashSet::new(),
            length: 0,
            forgotten: HashMap::new(),
        };
        Ok(Recorder { is_thorough, secrets: Secrets::default(), spool: Mutex::new(spool) })
    }

    fn spool(&self) -> MutexGuard<'_, Spool> {
        self.spool.lock().expect("no panic under this lock")
    }

    pub fn is_empty(&self) -> bool {
        self.spool().readings.is_empty()
    }

    pub(super) fn forget(&self, scope: &str) {
        let mut spool = self.spool();
        let length = spool.length;
        spool.forgotten.insert(scope.to_owned(), length);
    }

    /// Replaces `path` in one step, for its owner alone. What `earlier` has is kept, unless it was read again.
    pub fn write(
        &self,
        path: &Path,
        summary: Summary,
        secrets: &Secrets,
        earlier: Option<(&Archive, &HashSet<String>)>,
    ) -> Result<u64> {
        let all_secrets = Secrets::default();
        [secrets, &self.secrets].into_iter().for_each(|secrets| all_secrets.absorb(secrets));
        let write = || -> io::Result<u64> {
            let mut spool = self.spool();
            spool.error.take().map_or(Ok(()), Err)?;
            spool.file.rewind()?;
            let date = jiff::Timestamp::from_millisecond(summary.taken_at).unwrap_or_default();
            let level = if self.is_thorough { Compression::default() } else { Compression::fast() };
            let temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
            let mut writer = Writer::new(BufWriter::new(temporary), level, date)?;
            let mut spooled = BufReader::new(spool.file.get_ref());
            for number in 0..spool.length {
                let exchange: Exchange = rmp_serde::from_read(&mut spooled).map_err(io::Error::other)?;
                if spool.forgotten.get(&exchange.scope).is_none_or(|from| number >= *from) {
                    writer.add(without(exchange, &all_secrets))?;
                }
            }
            for (archive, read_again) in earlier.iter() {
                for entry in archive.entries() {
                    let Exchange { request, scope, .. } = &entry.exchange;
                    let is_replaced = read_again.contains(scope)
                        || (scope.is_empty() && spool.urls.contains(&quick_hash(&request.url)));
                    if !is_replaced {
                        writer.add(Exchange { outcome: archive.outcome_of(entry)?, ..entry.exchange.clone() })?;
                    }
                }
            }
            let summary = Summary { url: all_secrets.redact(&summary.url), ..summary };
            let mut file = writer.finish(summary)?;
            file.flush()?;
            let temporary = file.into_inner()?;
            if self.is_thorough {
                temporary.as_file().sync_all()?;
            }
            Ok(temporary.persist(path)?.metadata()?.len())
        };
        write().map_err(Error::file("write", path))
    }
}

fn without(Exchange { request, scope, occurrence, outcome }: Exchange, secrets: &Secrets) -> Exchange {
    let outcome = match outcome {
        Outcome::Answered(response) => Outcome::Answered(response.without(secrets)),
        other => other,
    };
    Exchange { request: request.without(secrets), scope: secrets.redact(&scope), occurrence, outcome }
}

fn place_of(request: &Request, scope: &str, occurrence: u32) -> u64 {
    quick_hash((&request.method, &request.url, &request.headers, request.body_key(), scope, occurrence))
}

impl Recording {
    pub(super) fn new(recorder: Arc<Recorder>, occurrences: Occurrences) -> Recording {
        Recording { recorder, occurrences, findings: Mutex::default() }
    }

    /// Gives the exchange its place, before its body is read. `None` for a file that is recorded already.
    pub fn begin(&self, request: Request, head: Option<&Response>) -> Option<Exchange> {
        let (request, occurrence) = self.occurrences.count(request);
        let is_a_file = head.is_some_and(|response| response.is_a_file(&request));
        let (scope, occurrence) =
            if is_a_file { (String::new(), 0) } else { (self.occurrences.scope.clone(), occurrence) };
        let recorded =
            self.recorder.spool().readings.get(&place_of(&request, &scope, occurrence)).map_or(0, |it| it.count);
        let is_wanted = recorded < if is_a_file { 1 } else { MOST_READINGS };
        is_wanted.then_some(Exchange { request, scope, occurrence, outcome: Outcome::Unanswered })
    }

    pub fn end(&self, begun: Exchange, outcome: Outcome) {
        let mut exchange = Exchange { outcome, ..begun };
        let mut content = 0;
        if let Outcome::Answered(response) = &exchange.outcome {
            self.hide_secrets_of(response);
            content = quick_hash((response.status, &response.body));
            // The rest of a file may be asked for later.
            if response.is_truncated && exchange.scope.is_empty() {
                exchange.scope = "start".into();
            }
        }
        let (mut spool, mut findings) =
            (self.recorder.spool(), self.findings.lock().expect("no panic under this lock"));
        let place = place_of(&exchange.request, &exchange.scope, exchange.occurrence);
        let readings = spool.readings.entry(place).or_insert(Readings { count: 0, first: content });
        readings.count += 1;
        findings.has_varied |= readings.first != content;
        let is_a_repeated_file = exchange.scope.is_empty() && readings.count > 1;
        findings.has_new_data |=
            readings.count == 1 && exchange.request.is_for(Destination::Data) && !exchange.scope.is_empty();
        if matches!(&exchange.outcome, Outcome::Answered(response) if !response.is_truncated) {
            spool.urls.insert(quick_hash(&exchange.request.url));
        }
        spool.length += u64::from(!is_a_repeated_file);
        if !is_a_repeated_file && let Err(error) = rmp_serde::encode::write(&mut spool.file, &exchange) {
            spool.error.get_or_insert(io::Error::other(error));
        }
    }

    fn hide_secrets_of(&self, response: &Response) {
        for (name, value) in &response.headers {
            let name = name.to_ascii_lowercase();
            if name == "set-cookie" {
                let cookie = cookie_store::RawCookie::parse(&**value);
                cookie.iter().for_each(|it| {
                    hide_cookie(&self.recorder.secrets, it.name(), it.value(), it.http_only() == Some(true))
                });
            } else {
                self.hide_credential(&name, value);
            }
        }
    }

    /// For a header of a request or a response. Only what looks like a token is one: a name is no proof.
    pub fn hide_credential(&self, name: &str, value: &str) {
        let token = value.rsplit(' ').next().unwrap_or_default();
        let is_a_token =
            token.len() >= 12 && token.contains(|c: char| c.is_ascii_digit()) && !name.ends_with("authenticate");
        if is_a_token && is_credential(name) && name != "cookie" {
            self.recorder.secrets.hide(token, &format!("{{{name}}}"));
        }
    }

    /// Whether any reading has recorded a whole answer from this address.
    pub fn has(&self, url: &str) -> bool {
        self.recorder.spool().urls.contains(&quick_hash(self.occurrences.as_stored(url)))
    }

    pub fn findings(&self) -> Findings {
        *self.findings.lock().expect("no panic under this lock")
    }
}
