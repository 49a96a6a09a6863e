//! The folder that a run writes to. Only files that an earlier run wrote there, and nobody changed since, are cleared.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use crate::pipeline::options::Outputs;
use crate::sources::project::Project;
use crate::support::digest::short_digest;
use crate::support::error::{Error, Result};
use crate::support::files::{DEFAULT_ARTIFACTS, display_path, lock_file, write_output};

/// A line for each file that the last run wrote: its stamp, a tab, and its path.
const LEDGER: &str = ".written";
/// A comparison's differences, for `merge` and `--rejudge`.
pub const DIFFERENCES_FILE: &str = "differences.bin";
pub const REPORT_FILES: [&str; 2] = ["report.html", "report.json"];
pub const SUMMARY_FILE: &str = "summary.md";
const MAX_NAME_LENGTH: usize = 80;

pub struct Artifacts {
    pub folder: PathBuf,
    /// The folder as the user would type it.
    pub shown: String,
    /// Also the lock that makes a second run wait.
    ledger: File,
    /// The files that runs have written, in a folder that may hold the user's too. No other is overwritten.
    written: Option<Mutex<HashSet<String>>>,
}

impl Artifacts {
    pub fn folder_for(project: &Project, outputs: &Outputs) -> PathBuf {
        outputs.artifacts.as_ref().map_or_else(|| project.home.join(DEFAULT_ARTIFACTS), |folder| project.locate(folder))
    }

    pub fn open(project: &Project, outputs: &Outputs) -> Result<Artifacts> {
        let folder = Artifacts::folder_for(project, outputs);
        let is_ours = outputs.artifacts.is_none() || !folder.exists();
        fs::create_dir_all(&folder).map_err(Error::file("create", &folder))?;
        if is_ours && !folder.join(".gitignore").exists() {
            write_output(&folder.join(".gitignore"), b"*\n")?;
        }
        let shown = display_path(&folder, &project.working_folder);
        let ledger = lock_file(&folder.join(LEDGER))?;
        let written = read_ledger(&folder).into_iter().map(|(_, name)| name).collect::<HashSet<_>>();
        // A copy of a comparison's folder may have come without its hidden files.
        let is_a_copy = written.is_empty() && folder.join(DIFFERENCES_FILE).exists();
        Ok(Artifacts {
            ledger,
            written: (outputs.artifacts.is_some() && !is_a_copy).then(|| Mutex::new(written)),
            shown: if shown.is_empty() { ".".into() } else { shown },
            folder,
        })
    }

    /// For a new run.
    pub fn cleared(project: &Project, outputs: &Outputs) -> Result<Artifacts> {
        let artifacts = Artifacts::open(project, outputs)?;
        artifacts.clear().map(|()| artifacts)
    }

    pub fn clear(&self) -> Result<()> {
        self.remove(|_| true)?;
        // Better now than when the work is done.
        REPORT_FILES.iter().try_for_each(|name| self.claim(name))
    }

    /// Of the files that the last run wrote and nobody has changed since, removes those that are `chosen`.
    pub fn remove(&self, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
        let mut survivors = String::new();
        for (written, name) in read_ledger(&self.folder) {
            let Some((now, path)) = self.inside(&name).and_then(|path| Some((stamp(&path)?, path))) else { continue };
            if now != written || !is_chosen(&name) {
                survivors += &format!("{written}\t{name}\n");
                continue;
            }
            fs::remove_file(&path).map_err(Error::file("remove", &path))?;
            // Removing a folder fails, as it should, while anything is left in it.
            let _ = path.ancestors().skip(1).take_while(|folder| *folder != self.folder).try_for_each(fs::remove_dir);
        }
        let rewritten = self.ledger.set_len(0).and_then(|()| (&self.ledger).write_all(survivors.as_bytes()));
        rewritten.map_err(Error::file("write to", &self.folder))
    }

    /// Whether there is a file of this name that no run wrote.
    pub fn is_the_users(&self, name: &str) -> bool {
        let is_new =
            self.written.as_ref().is_some_and(|it| !it.lock().expect("no panic under this lock").contains(name));
        is_new && self.folder.join(name).exists()
    }

    fn claim(&self, name: &str) -> Result<()> {
        if self.is_the_users(name) {
            let shown = &self.shown;
            return Err(Error::Usage(format!(
                "{shown}/{name} is not from a run: move it, or choose another --artifacts"
            )));
        }
        if let Some(written) = &self.written {
            written.lock().expect("no panic under this lock").insert(name.into());
        }
        Ok(())
    }

    /// `name` is relative, with `/` separators.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<String> {
        let path =
            self.inside(name).ok_or_else(|| Error::Broken(format!("{name} would lie outside {}", self.shown)))?;
        self.claim(name)?;
        let enter = |stamp: &str| {
            (&self.ledger)
                .write_all(format!("{stamp}\t{name}\n").as_bytes())
                .map_err(Error::file("write to", &self.folder))
        };
        // First without a stamp, so that what a kill or a full disk leaves of it is not taken for the user's.
        enter("")?;
        write_output(&path, content)?;
        enter(&stamp(&path).unwrap_or_default()).map(|()| name.to_owned())
    }

    fn inside(&self, name: &str) -> Option<PathBuf> {
        path_inside(&self.folder, name)
    }
}

/// The last stamp and the name of each file.
fn read_ledger(folder: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(folder.join(LEDGER)).unwrap_or_default();
    let stamps: HashMap<&str, &str> =
        text.lines().filter_map(|line| line.split_once('\t')).map(|(stamp, name)| (name, stamp)).collect();
    stamps.into_iter().map(|(name, stamp)| (stamp.to_owned(), name.to_owned())).collect()
}

/// `name` in `folder`, unless it leaves it by `..` or by a link.
pub fn path_inside(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    let is_plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    (is_plain && !path.ancestors().take_while(|step| *step != folder).any(Path::is_symlink)).then_some(path)
}

fn stamp(path: &Path) -> Option<String> {
    let metadata = fs::symlink_metadata(path).ok()?;
    Some(format!("{} {}", metadata.len(), metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
}

/// The folder for a journey's or a page's files. No two ids share one, even where case does not count.
pub fn folder_of(id: &str) -> String {
    let tidy = |part: &str| {
        let is_safe = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-@".contains(c);
        let safe: String =
            part.to_ascii_lowercase().chars().map(|c| if is_safe(c) { c } else { '_' }).take(MAX_NAME_LENGTH).collect();
        let safe = safe.trim_matches('.');
        let is_taken = matches!(safe, "" | "report.html" | "report.json" | "summary.md" | "received");
        if safe == part && !is_taken { safe.to_owned() } else { format!("{safe}-{}", &short_digest(part)[..8]) }
    };
    match id.strip_prefix('/') {
        Some("") => "pages/_".into(),
        Some(page) => format!("pages/{}", tidy(page)),
        None => id.split('/').map(tidy).collect::<Vec<_>>().join("/"),
    }
}
