//! The script behind `a11y`. Its version is pinned because its rules decide what transcripts say.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::fetch::fetch;
use super::npm_registry::npm_registry;
use crate::support::error::{Error, Result};
use crate::support::files::{cache_folder, write_atomically};

pub const AXE_VERSION: &str = "4.14.1";
const AXE_SHA256: &str = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c";
const PACKAGE_LIMIT_MB: usize = 32;

/// The text of `axe.min.js`: the project's copy, else the cached one, else a fresh download.
pub async fn axe_source(root: &Path) -> Result<String> {
    if let Some(source) = in_node_modules(root, AXE_SHA256) {
        return Ok(source);
    }
    let variables = std::env::vars_os();
    let environment = variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let registry = npm_registry(root, dirs::home_dir().as_deref(), &environment.collect());
    cached_or_downloaded(&cache_folder()?, &registry, AXE_SHA256).await
}

pub(super) fn in_node_modules(root: &Path, sha256: &str) -> Option<String> {
    root.ancestors().find_map(|folder| read_verified(&folder.join("node_modules/axe-core/axe.min.js"), sha256))
}

pub(super) async fn cached_or_downloaded(cache: &Path, registry: &str, sha256: &str) -> Result<String> {
    let cached = cache.join(format!("axe-core-{AXE_VERSION}.min.js"));
    if let Some(source) = read_verified(&cached, sha256) {
        return Ok(source);
    }
    let source = download(registry, sha256).await.map_err(|cause| {
        Error::Broken(format!(
            "cannot download axe-core: {cause}. To supply it yourself: npm install --save-dev -E axe-core@{AXE_VERSION}"
        ))
    })?;
    // A cache that cannot be written, as in a container under another user, only costs the next run a download.
    let _ = write_atomically(&cached, source.as_bytes());
    Ok(source)
}

async fn download(registry: &str, sha256: &str) -> Result<String, String> {
    let package = fetch(registry, &format!("axe-core/-/axe-core-{AXE_VERSION}.tgz"), PACKAGE_LIMIT_MB).await?;
    let source = script_in(package).map_err(|error| format!("the package cannot be unpacked: {error}"))?;
    verified(source, sha256).ok_or_else(|| "its checksum is not the pinned one".to_owned())
}

fn script_in(package: File) -> std::io::Result<String> {
    let unpacked = flate2::read::GzDecoder::new(package).take((PACKAGE_LIMIT_MB as u64) << 20);
    for entry in tar::Archive::new(unpacked).entries()? {
        let entry = entry?;
        if entry.path()? == Path::new("package/axe.min.js") {
            return std::io::read_to_string(entry);
        }
    }
    Err(std::io::Error::other("it holds no axe.min.js"))
}

fn read_verified(path: &Path, sha256: &str) -> Option<String> {
    verified(fs::read_to_string(path).ok()?, sha256)
}

fn verified(source: String, sha256: &str) -> Option<String> {
    (hex::encode(Sha256::digest(&source)) == sha256).then_some(source)
}
