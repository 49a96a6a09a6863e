//! Whether a site's answers come from the network or from a capture, and whether they are recorded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::exchange::Request;
use super::format::Summary;
use super::index::Archive;
use super::recorder::{Recorder, Recording};
use super::replay::Replay;
use crate::support::digest::quick_hash;
use crate::support::error::Result;
use crate::support::secrets::Secrets;

/// What a capture calls a folder, which is served on another port each time.
pub const FOLDER_ORIGIN: &str = "http://folder.localhost";

/// One site's. By default it is the network.
#[derive(Default)]
pub struct Source {
    pub archive: Option<Arc<Archive>>,
    pub recorder: Option<Arc<Recorder>>,
    /// Where the site is served, if it is a folder.
    pub folder_origin: Option<String>,
    /// The pages and journeys that the archive fell short for, and that are read from the network since.
    visited: Mutex<HashSet<String>>,
    clocks: Mutex<BTreeMap<String, i64>>,
}

/// One reading of a page or journey.
#[derive(Clone, Default)]
pub struct Reading {
    /// How many came before it.
    pub number: u32,
    /// Its address, if a crawl found it.
    pub crawled_page: Option<String>,
    /// Only styles are read, so what it asks for beside them may be lacking.
    pub is_of_looks: bool,
}

/// Where one reading's requests go.
#[derive(Clone, Default)]
pub enum Traffic {
    #[default]
    Live,
    Recorded(Arc<Recording>),
    Replayed(Arc<Replay>),
}

/// Counts how often a reading has made each request.
pub(super) struct Occurrences {
    pub scope: String,
    folder_origin: Option<String>,
    counts: Mutex<HashMap<u64, u32>>,
}

impl Source {
    pub fn new(archive: Option<Arc<Archive>>, recorder: Option<Recorder>, folder_origin: Option<String>) -> Source {
        Source { archive, recorder: recorder.map(Arc::new), folder_origin, ..Source::default() }
    }

    /// `scope` is the id of the page or journey.
    pub fn traffic(&self, scope: &str, reading: Reading) -> Traffic {
        match self.archive.as_ref().filter(|_| self.replays(scope)) {
            Some(archive) => {
                let (archive, occurrences) = (archive.clone(), self.occurrences(scope));
                Traffic::Replayed(Arc::new(Replay { archive, occurrences, reading, gaps: Mutex::default() }))
            }
            None => self.network(scope),
        }
    }

    pub fn network(&self, scope: &str) -> Traffic {
        let record = |recorder: &Arc<Recorder>| Recording::new(recorder.clone(), self.occurrences(scope));
        self.recorder.as_ref().map_or(Traffic::Live, |recorder| Traffic::Recorded(Arc::new(record(recorder))))
    }

    fn occurrences(&self, scope: &str) -> Occurrences {
        Occurrences { scope: scope.to_owned(), folder_origin: self.folder_origin.clone(), counts: Mutex::default() }
    }

    pub fn replays(&self, scope: &str) -> bool {
        self.archive.is_some() && !self.visited.lock().expect("no panic under this lock").contains(scope)
    }

    /// A kept baseline may still be there to be asked. A capture is all that is left of its site.
    pub fn may_visit(&self) -> bool {
        self.archive.is_none() || self.recorder.is_some()
    }

    /// From now on `scope` is read from the network, if it may be. Returns whether it may.
    pub fn visit(&self, scope: &str) -> bool {
        if self.may_visit() {
            self.visited.lock().expect("no panic under this lock").insert(scope.to_owned());
        }
        self.may_visit()
    }

    /// Its first reading had a fault that has passed, so that is not what to replay.
    pub fn note_flap(&self, scope: &str) {
        self.recorder.iter().for_each(|recorder| recorder.forget(scope));
        self.visit(scope);
    }

    /// The time that `scope` was recorded at, or else `now`, which is then noted for its record.
    pub fn clock_for(&self, scope: &str, now: i64) -> i64 {
        match self.archive.as_ref().filter(|_| self.replays(scope)) {
            Some(archive) => archive.summary.clock_of(scope),
            None if self.recorder.is_none() => now,
            None => *self.clocks.lock().expect("no panic under this lock").entry(scope.to_owned()).or_insert(now),
        }
    }

    /// Writes what was recorded, with what was replayed. Gives the size of the file, unless nothing is new.
    pub fn save(&self, path: &Path, mut summary: Summary, secrets: &Secrets) -> Result<Option<u64>> {
        let Some(recorder) = self.recorder.as_ref().filter(|recorder| !recorder.is_empty()) else { return Ok(None) };
        if let Some(earlier) = &self.archive {
            (summary.taken_at, summary.clocks) = (earlier.summary.taken_at, earlier.summary.clocks.clone());
        }
        let clocks = self.clocks.lock().expect("no panic under this lock").clone();
        summary.clocks.extend(clocks.into_iter().map(|(scope, clock)| (secrets.redact(&scope), clock)));
        summary.clocks.retain(|_, clock| *clock != summary.taken_at);
        let visited = self.visited.lock().expect("no panic under this lock");
        recorder.write(path, summary, secrets, self.archive.as_deref().map(|archive| (archive, &*visited))).map(Some)
    }
}

impl Traffic {
    pub fn replay(&self) -> Option<&Arc<Replay>> {
        if let Traffic::Replayed(replay) = self { Some(replay) } else { None }
    }

    pub fn recording(&self) -> Option<&Arc<Recording>> {
        if let Traffic::Recorded(recording) = self { Some(recording) } else { None }
    }

    /// For a request that the reading can do without: what a capture lacks for it is no gap in the reading.
    pub fn apart(&self) -> Traffic {
        let Some(Replay { archive, occurrences, reading, .. }) = self.replay().map(|replay| &**replay) else {
            return self.clone();
        };
        let (scope, folder_origin) = (occurrences.scope.clone(), occurrences.folder_origin.clone());
        Traffic::Replayed(Arc::new(Replay {
            archive: archive.clone(),
            occurrences: Occurrences { scope, folder_origin, counts: Mutex::default() },
            reading: reading.clone(),
            gaps: Mutex::default(),
        }))
    }
}

impl Occurrences {
    pub fn as_stored(&self, url: &str) -> String {
        let path =
            self.folder_origin.as_ref().and_then(|origin| url.strip_prefix(origin)).filter(|it| it.starts_with('/'));
        path.map_or_else(|| url.to_owned(), |path| format!("{FOLDER_ORIGIN}{path}"))
    }

    /// Gives the request as it is stored, and how often it was made before.
    pub fn count(&self, request: Request) -> (Request, u32) {
        let request = Request { url: self.as_stored(&request.url), ..request };
        let mut counts = self.counts.lock().expect("no panic under this lock");
        let count = counts.entry(quick_hash((&request.method, &request.url, &request.headers))).or_default();
        *count += 1;
        (request, *count - 1)
    }
}
