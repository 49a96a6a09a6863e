//! What a comparison keeps of its baseline, for `--reuse-baseline`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::digest::short_digest;
use crate::support::error::{Error, Result};
use crate::support::files::write_output;

const FOLDER: &str = ".kept";

pub struct Keep {
    folder: PathBuf,
    /// All that decides what the baseline reads as, but for the script itself.
    conditions: String,
    pub may_reuse: bool,
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("captures are plain data")
}

/// Only the version that wrote a file reads it.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(4096);
    T::deserialize(&mut reader).ok()
}

impl Keep {
    pub fn new(artifacts: &Path, conditions: String, may_reuse: bool) -> Keep {
        Keep { folder: artifacts.join(FOLDER), conditions, may_reuse }
    }

    /// What was kept under `name`, if it was read from the same `source` under the same conditions.
    pub fn reuse<T: DeserializeOwned>(&self, name: &str, source: &str) -> Option<T> {
        let bytes = std::fs::read(self.path(name).filter(|_| self.may_reuse)?).ok()?;
        decode(bytes.strip_prefix(self.key(source).as_bytes())?)
    }

    pub fn keep(&self, name: &str, source: &str, value: &impl Serialize) -> Result<()> {
        let path =
            self.path(name).ok_or_else(|| Error::Broken(format!("{} is a symbolic link", self.folder.display())))?;
        let mut bytes = self.key(source).into_bytes();
        rmp_serde::encode::write(&mut bytes, value).expect("captures are plain data");
        write_output(&path, &bytes)
    }

    pub async fn reuse_or<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        source: &str,
        read: impl Future<Output = T>,
    ) -> Result<T> {
        if let Some(kept) = self.reuse(name, source) {
            return Ok(kept);
        }
        let value = read.await;
        self.keep(name, source, &value).map(|()| value)
    }

    pub fn forget(&self, name: &str) {
        // There may be nothing to forget.
        let _ = self.path(name).map(std::fs::remove_file);
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.join(short_digest(name))).filter(|_| !self.folder.is_symlink())
    }

    fn key(&self, source: &str) -> String {
        short_digest([env!("CARGO_PKG_VERSION"), &self.conditions, source].join("\0"))
    }
}
