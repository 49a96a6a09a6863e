//! Reading and writing the user's files.

use std::fs;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use super::diagnostic::Diagnostic;
use super::error::{Error, Result};

pub const MAX_TEXT_FILE_BYTES: u64 = 64 << 20;

/// Reads UTF-8, or UTF-16 with a byte order mark. Errors call the file `name`.
pub fn read_text(path: &Path, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_TEXT_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::file("read", Path::new(name)))?;
    decode_text(&bytes, name)
}

pub fn decode_text(bytes: &[u8], name: &str) -> Result<String> {
    if bytes.len() as u64 > MAX_TEXT_FILE_BYTES {
        let message = format!("the file is over the limit of {} MB", MAX_TEXT_FILE_BYTES >> 20);
        return Err(Diagnostic::new(name, 1, message, "").into());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(offset) => {
            let line = text[..offset].matches('\n').count() + 1;
            Err(Diagnostic::new(name, line, "this is not UTF-8 text: save the file as UTF-8", "").into())
        }
    }
}

/// Replaces `path` in one step, so that a full disk or a kill leaves the old content. Creates its folders.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut temporary = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        if let Ok(existing) = fs::metadata(path) {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        temporary.write_all(content)?;
        temporary.as_file().sync_all()?;
        temporary.persist(path)?;
        Ok(())
    };
    write().map_err(Error::file("write", path))
}

/// Writes output that the next run would make again, creating its folders.
pub fn write_output(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).and_then(|()| fs::write(path, content)).map_err(Error::file("write", path))
}

/// Resolves `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// `path` as messages show it: relative to `root` where it lies below it, with `/` separators.
pub fn display_path(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The user's cache for downloads.
pub fn cache_folder() -> Result<PathBuf> {
    std::env::var_os("JOURNEYS_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("journeys")))
        .ok_or_else(|| Error::Broken("there is no home folder to keep downloads in: set JOURNEYS_CACHE".into()))
}
