//! Whole pages, which are read with no journey written.

use std::path::PathBuf;

use super::journey::{Command, Journey, Read, Screenshot, ScreenshotArea, SnapshotOptions, Step};
use super::script::{Script, ScriptBody};

/// The file that would hold the pages if they were a journey; their rules are its sidecar.
pub const PAGES_JOURNEY: &str = "journeys/compare/pages.journey";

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
