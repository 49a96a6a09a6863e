//! The file that `--pages` names: a plain list, a table that another tool exported, or a sitemap.
//!
//! A single-page app answers any path, so a row that is misread as a path would be compared and pass. What can be read
//! in two ways is therefore refused.

mod cells;
mod plain;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use url::{Position, Url};

use super::site::Site;
use super::sitemap::{Sitemap, gunzip};
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::{MAX_TEXT_FILE_BYTES, decode_text};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// The pages that a file lists, before the sites are known.
#[derive(Debug)]
pub struct PageList {
    addresses: Vec<PageAddress>,
    /// Two for each `OLD -> NEW`.
    moves: Vec<PageAddress>,
    /// A tool wrote it, so its paths start at the host and not at the base URL.
    is_export: bool,
}

#[derive(Debug)]
enum PageAddress {
    Url(Url),
    /// Encoded, with no `/` before it.
    Path(String),
}

/// A path or URL as the file has it.
struct ListedPage {
    line: usize,
    text: String,
}

/// Why a file cannot be read as a list of pages.
struct ListError {
    line: usize,
    message: String,
}

impl ListError {
    fn new(line: usize, message: impl Into<String>) -> ListError {
        ListError { line, message: message.into() }
    }
}

/// Reads and parses the file at `path`, which messages call `shown_name`.
pub fn read_page_list(path: &Path, shown_name: &str) -> Result<PageList> {
    if !path.exists() || path.is_dir() {
        return Err(Error::Usage(format!("--pages: there is no file {shown_name}")));
    }
    Ok(PageList::parse(&read_unpacked(path, shown_name)?, path, shown_name)?)
}

fn read_unpacked(path: &Path, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEXT_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::file("read", Path::new(name)))?;
    if bytes.starts_with(ZIP_SIGNATURE) {
        return Err(Diagnostic::new(name, 1, "this is a workbook or a zip file: save its pages as CSV", "").into());
    }
    decode_text(&gunzip(&bytes).map_err(|message| Diagnostic::new(name, 1, message, ""))?, name)
}

impl PageList {
    /// The parts of a sitemap index are looked for beside `path`.
    pub fn parse(text: &str, path: &Path, name: &str) -> Result<PageList, Vec<Diagnostic>> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if text.trim_start().starts_with('<') {
            return Ok(PageList {
                addresses: sitemap_pages(&text, Some(path), name)?,
                moves: Vec::new(),
                is_export: true,
            });
        }
        let refuse = |ListError { line, message }| {
            vec![Diagnostic::new(name, line, message, text.lines().nth(line - 1).unwrap_or_default())]
        };
        let (text, moves) = plain::take_moves(&text).map_err(refuse)?;
        let lower_name = name.to_lowercase();
        let is_named_as_table = [".csv", ".tsv"].iter().any(|end| lower_name.trim_end_matches(".gz").ends_with(end));
        let (entries, is_export) = match table::read(&text, is_named_as_table).map_err(refuse)? {
            Some(entries) => (entries, true),
            None => (plain::read(&text, is_named_as_table).map_err(refuse)?, false),
        };
        Ok(PageList { addresses: addresses_of(entries, name)?, moves: addresses_of(moves, name)?, is_export })
    }

    /// Each page once, relative to the base URL.
    pub fn pages_under(&self, sites: [&Site; 2]) -> Vec<String> {
        let mut seen = HashSet::new();
        let pages = self.addresses.iter().map(|address| self.place(address, sites));
        pages.filter(|page| seen.insert(page.clone())).collect()
    }

    /// The old and the new address of each page that moved.
    pub fn moves_under(&self, sites: [&Site; 2]) -> Vec<(String, String)> {
        self.moves.chunks(2).map(|pair| (self.place(&pair[0], sites), self.place(&pair[1], sites))).collect()
    }

    fn place(&self, address: &PageAddress, sites: [&Site; 2]) -> String {
        let path = match address {
            PageAddress::Path(path) => path,
            PageAddress::Url(url) => match sites.iter().filter_map(|site| site.relative(url)).min_by_key(|it| it.len())
            {
                Some(page) => return page.to_owned(),
                None => &url[Position::BeforePath..][1..],
            },
        };
        let without_base_path = |site: &&Site| {
            let url = site.base.join(&format!("/./{path}")).ok()?;
            site.relative(&url).map(str::to_owned)
        };
        let shortest = sites.iter().filter(|_| self.is_export).filter_map(without_base_path).min_by_key(String::len);
        shortest.unwrap_or_else(|| path.to_owned())
    }
}

/// `index_path` is `None` for a part of an index, which may not be an index itself.
fn sitemap_pages(text: &str, index_path: Option<&Path>, name: &str) -> Result<Vec<PageAddress>, Vec<Diagnostic>> {
    let refuse = |line, message: String| vec![Diagnostic::new(name, line, message, "")];
    let sitemap = Sitemap::parse(text.as_bytes()).map_err(|error| refuse(error.line, error.message))?;
    if !sitemap.is_index {
        let entries = sitemap.entries.into_iter().map(|entry| ListedPage { line: entry.line, text: entry.address });
        return addresses_of(entries.collect(), name);
    }
    let index_path = index_path.ok_or_else(|| refuse(1, "a sitemap index may not list another index".into()))?;
    let (mut addresses, mut part_names) = (Vec::new(), HashSet::new());
    for entry in &sitemap.entries {
        let part_name = entry.address.rsplit(['/', '\\']).next().unwrap_or_default();
        let part = index_path.with_file_name(part_name);
        if !part.is_file() || !part_names.insert(part_name) {
            let message = format!(
                "this is a sitemap index, and {} has no file of its own beside it. Save it there, or use --crawl",
                entry.address
            );
            return Err(refuse(entry.line, message));
        }
        let shown = Path::new(name).with_file_name(part_name).display().to_string();
        let text = read_unpacked(&part, &shown).map_err(|error| refuse(entry.line, error.to_string()))?;
        addresses.extend(sitemap_pages(&text, None, &shown)?);
    }
    Ok(addresses)
}

fn addresses_of(entries: Vec<ListedPage>, name: &str) -> Result<Vec<PageAddress>, Vec<Diagnostic>> {
    let (mut addresses, mut errors) = (Vec::new(), Vec::new());
    for ListedPage { line, text } in entries {
        match PageAddress::parse(&text) {
            Some(address) => addresses.push(address),
            None => {
                errors.push(Diagnostic::new(name, line, "this is neither a path under the site nor an http URL", &text))
            }
        }
    }
    if errors.is_empty() { Ok(addresses) } else { Err(errors) }
}

impl PageAddress {
    fn parse(text: &str) -> Option<PageAddress> {
        let has_scheme =
            text.split_once("://").is_some_and(|(start, _)| !start.starts_with('/') && !start.contains('?'));
        if has_scheme {
            return Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(PageAddress::Url);
        }
        // Resolved in a folder of its own, so that `..` shows by leaving it.
        let folder = Url::parse("http://site.invalid/base/").expect("a valid URL");
        let url = folder.join(&format!("./{}", text.trim_start_matches('/'))).ok()?;
        url.as_str().strip_prefix(folder.as_str()).map(|path| PageAddress::Path(path.to_owned()))
    }
}
