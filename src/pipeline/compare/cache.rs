//! What a comparison keeps of its baseline, for `--reuse-baseline`.
//!
//! Each entry is a file that starts with the hash of its key: all that decided what the baseline read as.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::capture::model::{Capture, Note, NoteKind};
use crate::capture::plan::PageClock;
use crate::capture::reader::SiteReader;
use crate::diff::noise::Variation;
use crate::pipeline::options::RunOptions;
use crate::pipeline::output::encoding::{decode, encode};
use crate::pipeline::runner::sites::{Address, NamedSite};
use crate::sources::config::ImageMode;
use crate::sources::context::Context;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::sources::site::UserAgent;
use crate::sources::states::Exploration;
use crate::sources::window::Window;
use crate::support::digest::{quick_hash, short_digest};
use crate::support::error::{Error, Result};
use crate::support::files::write_output;

const FOLDER: &str = ".kept";

pub struct BaselineCache {
    folder: PathBuf,
    /// The hash of the [`RunKey`].
    run_key: u64,
    may_reuse: bool,
}

/// Where a value is kept, and what it must have been read with.
pub struct Entry {
    name: String,
    key: u64,
}

/// A baseline's first reading, with all that a later run needs to compare with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct CachedBaseline {
    pub capture: Arc<Capture>,
    pub clock: PageClock,
    pub variation: Variation,
}

/// What every entry depends on.
#[derive(Hash)]
struct RunKey<'a> {
    program_version: &'a str,
    address: &'a Address,
    headers: &'a [(String, String)],
    user: Option<&'a str>,
    login: Option<&'a str>,
    cookies: &'a [(String, String)],
    user_agent: &'a UserAgent,
    allow: Vec<String>,
    env: &'a Option<String>,
    image_mode: Option<ImageMode>,
    shapes: bool,
    variables: &'a [(String, String)],
    record_headers: &'a [String],
    host_variable: &'a Option<String>,
    /// It decides whether the baseline's address reads as `{base}` or as `{origin}`.
    target_path: &'a str,
    /// Against a folder, nothing is read of a page's server.
    target_is_a_folder: bool,
}

#[derive(Hash)]
struct ContextKey<'a> {
    features: [&'a Option<Vec<String>>; 3],
    build_type: &'a Option<String>,
    probe: &'a Option<String>,
    conditions: Vec<String>,
}

#[derive(Serialize)]
struct JobKey<'a> {
    window: Window,
    contexts: &'a [Context],
    texts: Vec<&'a str>,
    hash_of_inputs: u64,
    browser_version: &'a str,
    exploration: Exploration,
}

impl BaselineCache {
    pub fn new(
        artifacts: &Path,
        [baseline_site, target_site]: &[NamedSite; 2],
        [baseline, target]: [&SiteReader; 2],
        options: &RunOptions,
        image_mode: Option<ImageMode>,
        may_reuse: bool,
    ) -> BaselineCache {
        let site = &baseline.site;
        let run_key = RunKey {
            program_version: env!("CARGO_PKG_VERSION"),
            address: &baseline_site.address,
            headers: &site.headers,
            user: site.credentials.as_ref().map(|credentials| &*credentials.user),
            login: baseline.login.as_ref().map(|login| &*login.text),
            cookies: &site.cookies,
            user_agent: &site.user_agent,
            allow: site.allow.iter().map(ToString::to_string).collect(),
            env: &site.env,
            image_mode,
            shapes: options.http.shapes,
            variables: &options.http.variables,
            record_headers: &options.http.record_headers,
            host_variable: &options.http.host_variable,
            target_path: target.site.base.path(),
            target_is_a_folder: matches!(target_site.address, Address::Folder(_)),
        };
        BaselineCache { folder: artifacts.join(FOLDER), run_key: quick_hash(run_key), may_reuse }
    }

    pub fn get<T: DeserializeOwned>(&self, entry: &Entry) -> Option<T> {
        let bytes = std::fs::read(self.path(entry).filter(|_| self.may_reuse)?).ok()?;
        decode(bytes.strip_prefix(&self.header(entry))?)
    }

    pub fn put(&self, entry: &Entry, value: &impl Serialize) -> Result<()> {
        let is_a_link = || Error::Broken(format!("{} is a symbolic link", self.folder.display()));
        let mut bytes = self.header(entry).to_vec();
        rmp_serde::encode::write(&mut bytes, value).expect("captures are plain data");
        write_output(&self.path(entry).ok_or_else(is_a_link)?, &bytes)
    }

    /// What is read is kept if it `is_sound`.
    pub async fn get_or_read<T: Serialize + DeserializeOwned>(
        &self,
        entry: &Entry,
        read: impl Future<Output = T>,
        is_sound: fn(&T) -> bool,
    ) -> Result<T> {
        if let Some(cached) = self.get(entry) {
            return Ok(cached);
        }
        let value = read.await;
        if is_sound(&value) {
            self.put(entry, &value)?
        } else {
            self.remove(entry)
        }
        Ok(value)
    }

    pub fn remove(&self, entry: &Entry) {
        // There may be nothing to remove.
        let _ = self.path(entry).map(std::fs::remove_file);
    }

    fn path(&self, entry: &Entry) -> Option<PathBuf> {
        Some(self.folder.join(short_digest(&entry.name))).filter(|_| !self.folder.is_symlink())
    }

    fn header(&self, entry: &Entry) -> [u8; 8] {
        quick_hash((self.run_key, entry.key)).to_le_bytes()
    }
}

impl Entry {
    pub fn of_sitemap() -> Entry {
        Entry { name: "sitemap".into(), key: 0 }
    }

    pub fn of_context(project: &Project, baseline: &NamedSite, options: &RunOptions, scripts: &[Script]) -> Entry {
        let key = ContextKey {
            features: [&options.context.features, &baseline.config.features, &project.config.features],
            build_type: &options.context.build_type,
            probe: &options.context.probe,
            conditions: scripts.iter().flat_map(Script::conditions).map(ToString::to_string).collect(),
        };
        Entry { name: "context".into(), key: quick_hash(key) }
    }

    /// It takes the place of the job's reading, so that only the latest of the two is kept.
    pub fn of_served_page(job: &Job) -> Entry {
        Entry { name: job.id(), key: 0 }
    }

    pub fn of_job(
        job: &Job,
        contexts: &[Context],
        root: &Path,
        browser_version: &str,
        exploration: Exploration,
    ) -> Entry {
        let inputs = Vec::from_iter(job.script.inputs(root).into_iter().map(|path| std::fs::read(path).ok()));
        let key = JobKey {
            window: job.variant.window,
            contexts,
            texts: job.script.with_hooks().map(|script| &*script.text).collect(),
            hash_of_inputs: quick_hash(inputs),
            browser_version,
            exploration,
        };
        Entry { name: job.id(), key: quick_hash(encode(&key)) }
    }
}

/// For a reading that was made with `clock`.
pub fn note_of_reuse(clock: PageClock) -> Note {
    let read_at = jiff::Timestamp::from_millisecond(clock.epoch).unwrap_or_default().strftime("%F %R UTC");
    Note::new(NoteKind::NotCompared, format!("the baseline as it is now; its reading of {read_at} was reused"))
}
