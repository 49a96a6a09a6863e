//! Chrome for Testing's headless shell, for machines with no browser.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::fetch::fetch;
use crate::support::error::{Error, Result};
use crate::support::files::cache_folder;

pub const BROWSER_VERSION: &str = "153.0.8010.47";
const DEFAULT_SOURCE: &str = "https://storage.googleapis.com/chrome-for-testing-public";
const ARCHIVE_LIMIT_MB: usize = 1024;

/// Downloads the browser unless it is there already, and gives its executable.
///
/// A mirror serves `VERSION/PLATFORM/chrome-headless-shell-PLATFORM.zip` below the given URL.
pub async fn install_browser(mirror: Option<&str>) -> Result<PathBuf> {
    let platform = platform().ok_or_else(|| {
        Error::Broken(format!("Chrome for Testing has no build for {OS} on {ARCH}: install Chromium instead"))
    })?;
    install_into(&cache_folder()?, mirror.unwrap_or(DEFAULT_SOURCE), platform).await
}

/// The executable that [`install_browser`] left, if any.
pub fn installed_browser() -> Option<PathBuf> {
    Some(executable_in(&browser_folder(&cache_folder().ok()?, platform()?))).filter(|path| path.is_file())
}

fn platform() -> Option<&'static str> {
    match (OS, ARCH) {
        ("linux", "x86_64") => Some("linux64"),
        ("linux", "aarch64") => Some("linux-arm64"),
        ("macos", "x86_64") => Some("mac-x64"),
        ("macos", "aarch64") => Some("mac-arm64"),
        ("windows", "x86") => Some("win32"),
        ("windows", _) => Some("win64"),
        _ => None,
    }
}

fn browser_folder(cache: &Path, platform: &str) -> PathBuf {
    cache.join(format!("chrome-headless-shell-{BROWSER_VERSION}-{platform}"))
}

fn executable_in(folder: &Path) -> PathBuf {
    folder.join(format!("chrome-headless-shell{EXE_SUFFIX}"))
}

pub(super) async fn install_into(cache: &Path, source: &str, platform: &str) -> Result<PathBuf> {
    let folder = browser_folder(cache, platform);
    let executable = executable_in(&folder);
    if executable.is_file() {
        return Ok(executable);
    }
    let failed = |cause| Error::Broken(format!("cannot download Chrome {BROWSER_VERSION}: {cause}"));
    fs::create_dir_all(cache).map_err(Error::file("create", cache))?;
    let name = format!("chrome-headless-shell-{platform}");
    let archive = fetch(source, &format!("{BROWSER_VERSION}/{platform}/{name}.zip"), ARCHIVE_LIMIT_MB).await;
    let staging = tempfile::tempdir_in(cache).map_err(Error::file("write to", cache))?;
    unzip(archive.map_err(failed)?, staging.path()).map_err(|error| failed(format!("a bad archive: {error}")))?;
    let unpacked = staging.path().join(name);
    if !executable_in(&unpacked).is_file() {
        return Err(failed("the archive holds no chrome-headless-shell".into()));
    }
    match fs::rename(unpacked, &folder) {
        // Where the executable is there all the same, another run finished first.
        Err(error) if !executable.is_file() => Err(Error::file("replace", &folder)(error)),
        _ => Ok(executable),
    }
}

fn unzip(archive: File, folder: &Path) -> zip::result::ZipResult<()> {
    zip::ZipArchive::new(archive)?.extract(folder)
}
