//! Whole pages, which are read with no journey written.

use std::path::PathBuf;

use url::{Position, Url};

use super::journey::{Command, Journey, Read, Screenshot, ScreenshotArea, SnapshotOptions, Step};
use super::script::{Script, ScriptBody};
use super::site::Site;
use crate::support::diagnostic::Diagnostic;

/// The file that would hold the pages if they were a journey; their rules are its sidecar.
pub const PAGES_OWNER: &str = "journeys/compare/pages.journey";

/// A page list's entries, each relative to the base URL.
pub fn parse_page_list(text: &str, file: &str, sites: [&Site; 2]) -> Result<Vec<String>, Vec<Diagnostic>> {
    let (mut pages, mut errors) = (Vec::new(), Vec::new());
    let mut seen = std::collections::HashSet::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let entry = line.split(" # ").next().unwrap_or_default().trim();
        if entry.is_empty() || entry.starts_with('#') {
            continue;
        }
        match page_of(entry, sites) {
            Some(page) if seen.insert(page.clone()) => pages.push(page),
            Some(_) => {}
            None => errors.push(Diagnostic::new(
                file,
                number,
                "this is neither a path under the site nor an http URL",
                line,
            )),
        }
    }
    if errors.is_empty() { Ok(pages) } else { Err(errors) }
}

fn page_of(entry: &str, sites: [&Site; 2]) -> Option<String> {
    if entry.contains("://") && !entry.starts_with('/') && !entry.split("://").next()?.contains('?') {
        let url = Url::parse(entry).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let under_a_site = sites.iter().filter_map(|site| site.relative(&url)).min_by_key(|rest| rest.len());
        return Some(under_a_site.unwrap_or(&url[Position::BeforePath..][1..]).to_owned());
    }
    // Resolved in a folder of its own, so that `..` shows by leaving it.
    let folder = Url::parse("http://site.invalid/base/").expect("a valid URL");
    folder
        .join(&format!("./{}", entry.trim_start_matches('/')))
        .ok()?
        .as_str()
        .strip_prefix(folder.as_str())
        .map(str::to_owned)
}

pub fn page_snapshot() -> SnapshotOptions {
    SnapshotOptions { compact: true, urls: true, ..SnapshotOptions::default() }
}

/// The journey that reads `page`. Its id is the page's path.
pub fn page_script(page: &str) -> Script {
    let screenshot = Screenshot { path: "page.png".into(), area: ScreenshotArea::FullPage, outlines: Vec::new() };
    let steps = [
        ("open", Command::Open(format!("./{page}"))),
        ("get title", Command::Read(Read::Title)),
        ("snapshot -c -u", Command::Read(Read::Snapshot(page_snapshot()))),
        ("screenshot", Command::Screenshot(screenshot)),
    ];
    let steps = steps.map(|(heading, command)| Step { line: 0, heading: heading.into(), block: None, command });
    let body = ScriptBody::Journey(Journey { steps: steps.into(), ..Journey::default() });
    let (path, file, text) = (PathBuf::new(), String::new(), String::new());
    Script { id: format!("/{page}"), path, file, text, body, before: Vec::new(), after: Vec::new() }
}
