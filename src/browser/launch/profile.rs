//! Chrome's throwaway profile folder.

use std::fs::{self, File};
use std::path::Path;

use tempfile::TempDir;

use crate::support::error::{Error, Result};

const PREFIX: &str = "journeys-profile-";
const LOCK: &str = "journeys.lock";
const LOG: &str = "journeys.log";
/// Makes a full Chrome download a PDF and refuse notifications, as the headless shell does.
const PREFERENCES: &str = r#"{
    "plugins": {"always_open_pdf_externally": true},
    "profile": {"default_content_setting_values": {"notifications": 2}}
}"#;

pub struct Profile {
    /// Held while the profile is in use; the system lets go of it however the run ends.
    _lock: File,
    folder: TempDir,
}

impl Profile {
    pub fn create() -> Result<Profile> {
        let temporary = std::env::temp_dir();
        sweep(&temporary);
        let create = || -> std::io::Result<Profile> {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(&temporary)?;
            // Locked before it has its name, so that another run's sweep never finds it free.
            let lock = tempfile::NamedTempFile::new_in(folder.path())?;
            lock.as_file().lock()?;
            fs::create_dir(folder.path().join("Default"))?;
            fs::write(folder.path().join("Default/Preferences"), PREFERENCES)?;
            Ok(Profile { _lock: lock.persist(folder.path().join(LOCK))?, folder })
        };
        create().map_err(Error::file("create a browser profile in", &temporary))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn log_file(&self) -> Result<File> {
        File::create(self.path().join(LOG)).map_err(Error::file("write to", self.path()))
    }

    pub fn read_log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path().join(LOG)).unwrap_or_default()).into_owned()
    }
}

/// Removes the profiles of runs that were killed.
fn sweep(temporary: &Path) {
    for entry in fs::read_dir(temporary).into_iter().flatten().flatten() {
        let is_profile = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_profile && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            // Another user's cannot be removed, and need not be.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
