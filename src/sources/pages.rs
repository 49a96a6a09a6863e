//! Whole pages, which are read with no journey written.

use std::path::PathBuf;

use super::journey::{Command, Journey, Read, Screenshot, ScreenshotArea, SnapshotOptions, Step};
use super::script::{Script, ScriptBody};

/// The file that would hold the pages if they were a journey; their rules are its sidecar.
pub const PAGES_JOURNEY: &str = "journeys/compare/pages.journey";

/// The headings of a page's title, its tree and its picture.
pub const TITLE: &str = "get title";
pub const SNAPSHOT: &str = "snapshot -c -u";
pub const SCREENSHOT: &str = "screenshot";

pub fn page_snapshot() -> SnapshotOptions {
    SnapshotOptions { compact: true, urls: true, ..SnapshotOptions::default() }
}

/// The journey that reads `page`. Its id is the page's path.
pub fn page_script(page: &str) -> Script {
    let screenshot = Screenshot { path: "page.png".into(), area: ScreenshotArea::FullPage, outlines: Vec::new() };
    let steps = [
        open(page),
        (TITLE, Command::Read(Read::Title)),
        (SNAPSHOT, Command::Read(Read::Snapshot(page_snapshot()))),
        (SCREENSHOT, Command::Screenshot(screenshot)),
    ];
    script_of(page, steps.into())
}

/// The journey that only opens `page`.
pub fn opening_script(page: &str) -> Script {
    script_of(page, vec![open(page)])
}

fn open(page: &str) -> (&'static str, Command) {
    ("open", Command::Open(format!("./{page}")))
}

fn script_of(page: &str, steps: Vec<(&str, Command)>) -> Script {
    let step = |(heading, command): (&str, Command)| Step {
        line: 0,
        heading: heading.into(),
        block: None,
        is_conditional: false,
        command,
    };
    let body = ScriptBody::Journey(Journey { steps: steps.into_iter().map(step).collect(), ..Journey::default() });
    let (path, file, text) = (PathBuf::new(), String::new(), String::new());
    Script { id: format!("/{page}"), path, file, text, body, before: Vec::new(), after: Vec::new() }
}
