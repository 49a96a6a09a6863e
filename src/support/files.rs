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

/// The file that `from` names as `written`: relative to it, or to the root after `//`. It must lie in the root, and
/// not be reached through a symbolic link or a hidden folder.
pub fn resolve_within(root: &Path, from: &Path, written: &str) -> Result<PathBuf, String> {
    let written = written.replace('\\', "/");
    let folder = from.parent().unwrap_or(root);
    let path = normalize(&written.strip_prefix("//").map_or_else(|| folder.join(&written), |rest| root.join(rest)));
    if !path.starts_with(root) {
        return Err(format!("{written} is outside the repository"));
    }
    for step in path.ancestors().take_while(|step| *step != root && !folder.starts_with(step)) {
        if step.is_symlink() {
            return Err(format!("{} is a symbolic link; name the file itself", display_path(step, root)));
        }
        if step != path
            && path.exists()
            && step.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        {
            return Err(format!("{} is a hidden folder", display_path(step, root)));
        }
    }
    Ok(path)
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

/// Where a project keeps what its runs leave behind, unless told otherwise.
pub const DEFAULT_ARTIFACTS: &str = ".artifacts/journeys";

/// Waits until no other run is editing the project's files, and keeps others out until the result is dropped.
pub fn lock_project(root: &Path) -> Result<fs::File> {
    let folder = root.join(DEFAULT_ARTIFACTS);
    if !folder.join(".gitignore").exists() {
        write_output(&folder.join(".gitignore"), b"*\n")?;
    }
    lock_file(&folder.join(".edit.lock"))
}

pub fn lock_file(path: &Path) -> Result<fs::File> {
    let file = fs::File::options().create(true).append(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(Error::file("lock", path))
}
