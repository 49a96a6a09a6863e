//! The capture that every comparison keeps of its baseline, for `--reuse-baseline`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::{Archive, Recorder, Source, Summary};
use crate::capture::model::{Note, NoteKind};
use crate::capture::reader::SiteReader;
use crate::pipeline::runner::sites::{Address, NamedSite};
use crate::support::digest::quick_hash;
use crate::support::error::{Error, Result};

const FOLDER: &str = ".kept";
const FILE: &str = "baseline.warc.gz";
const NOTHING_KEPT: &str = "no reading from before is kept for these settings, and the baseline's address is the target's, \
    so the site would be compared with itself. Undo the change to its flags, or serve the old release";

pub struct KeptBaseline {
    path: PathBuf,
    summary: Summary,
}

impl KeptBaseline {
    /// Has `reader` record, and first answer from the last record if it `reuses` that. `None` for a capture.
    pub fn attach(
        artifacts: &Path,
        named: &NamedSite,
        reader: &mut SiteReader,
        reuses: bool,
        is_in_place: bool,
    ) -> Result<Option<KeptBaseline>> {
        let folder = artifacts.join(FOLDER);
        if matches!(named.address, Address::Capture(_)) {
            return Ok(None);
        } else if folder.is_symlink() {
            return Err(Error::Broken(format!("{} is a symbolic link", folder.display())));
        }
        let (path, settings) = (folder.join(FILE), settings_of(named, reader));
        let kept =
            reuses.then(|| Archive::open(&path, FILE).ok()).flatten().filter(|it| it.summary.settings == settings);
        let is_gone = reuses && is_in_place;
        if is_gone && kept.is_none() {
            return Err(Error::Broken(NOTHING_KEPT.into()));
        }
        let recorder = (!is_gone).then(|| Recorder::new(&folder, is_in_place)).transpose()?;
        reader.source = Source::new(kept.map(Arc::new), recorder, named.folder_origin(&reader.site));
        Ok(Some(KeptBaseline { path, summary: Summary { settings, ..named.summary_of(&reader.site) } }))
    }

    /// A baseline that failed must not be replayed in place of one that works again.
    pub fn save(self, reader: &SiteReader, has_failed: bool) -> Result<()> {
        let is_spoilt = has_failed && reader.source.may_visit();
        if !is_spoilt {
            reader.source.save(&self.path, self.summary, &reader.site.secrets)?;
        }
        let files = self.path.with_file_name("").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .filter(|file| is_spoilt || *file != self.path)
            .try_for_each(|it| std::fs::remove_file(&it).map_err(Error::file("remove", &it)))
    }
}

/// All that decides what the site answers, beside the requests themselves.
fn settings_of(named: &NamedSite, SiteReader { site, login, .. }: &SiteReader) -> String {
    let user = site.credentials.as_ref().map(|credentials| &credentials.user);
    let allowed = Vec::from_iter(site.allow.iter().map(ToString::to_string));
    let login = login.as_ref().map(|login| &login.text);
    format!("{:x}", quick_hash((&named.address, &site.headers, user, login, &site.cookies, &site.user_agent, allowed)))
}

/// For a reading that was made at `clock`.
pub fn note_of_reuse(clock: i64) -> Note {
    let read_at = jiff::Timestamp::from_millisecond(clock).unwrap_or_default().strftime("%F %R UTC");
    Note::new(NoteKind::NotCompared, format!("the baseline as it is now; its reading of {read_at} was reused"))
}
