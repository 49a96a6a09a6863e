//! The folder that a run writes to. Only files that an earlier run wrote there, and nobody changed since, are cleared.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::options::Outputs;
use crate::sources::project::Project;
use crate::support::digest::short_digest;
use crate::support::error::{Error, Result};
use crate::support::files::{DEFAULT_ARTIFACTS, display_path, lock_file, write_output};

/// A line for each file that the last run wrote: its stamp, a tab, and its path.
const LEDGER: &str = ".written";
const MAX_NAME_LENGTH: usize = 80;

pub struct Artifacts {
    pub folder: PathBuf,
    /// The folder as the user would type it.
    pub shown: String,
    /// Also the lock that makes a second run wait.
    ledger: File,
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
        Ok(Artifacts {
            ledger: lock_file(&folder.join(LEDGER))?,
            shown: if shown.is_empty() { ".".into() } else { shown },
            folder,
        })
    }

    /// For a new run.
    pub fn cleared(project: &Project, outputs: &Outputs) -> Result<Artifacts> {
        let artifacts = Artifacts::open(project, outputs)?;
        artifacts.clear().map(|()| artifacts)
    }

    fn clear(&self) -> Result<()> {
        let ledger = self.folder.join(LEDGER);
        for (written, name) in
            fs::read_to_string(&ledger).unwrap_or_default().lines().filter_map(|line| line.split_once('\t'))
        {
            let Some(path) = self.inside(name).filter(|path| stamp(path).is_some_and(|now| now == written)) else {
                continue;
            };
            fs::remove_file(&path).map_err(Error::file("remove", &path))?;
            // Removing a folder fails, as it should, while anything is left in it.
            let _ = path.ancestors().skip(1).take_while(|folder| *folder != self.folder).try_for_each(fs::remove_dir);
        }
        self.ledger.set_len(0).map_err(Error::file("write", &ledger))
    }

    /// `name` is relative, with `/` separators.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<String> {
        let path =
            self.inside(name).ok_or_else(|| Error::Broken(format!("{name} would lie outside {}", self.shown)))?;
        write_output(&path, content)?;
        let line = format!("{}\t{name}\n", stamp(&path).unwrap_or_default());
        (&self.ledger).write_all(line.as_bytes()).map_err(Error::file("write to", &self.folder))?;
        Ok(name.to_owned())
    }

    fn inside(&self, name: &str) -> Option<PathBuf> {
        path_inside(&self.folder, name)
    }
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
