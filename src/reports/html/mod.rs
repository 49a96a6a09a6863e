//! `report.html`: one file that needs nothing but the screenshots beside it.
//!
//! The page is a list of entries beside the one that is selected. Each entry's body is rendered here and sits in a
//! `<noscript>`, which a browser with scripts keeps as plain text: ten thousand changes cost ten thousand short rows,
//! and a viewer that forbids scripts still shows everything. Embedded JSON was rejected because it needs a second set
//! of templates, with their own escaping, in JavaScript.

mod bodies;
mod groups;
#[cfg(test)]
mod tests;
mod word_diff;

use askama::Template;

use crate::reports::phrases;
use crate::verdict::model::Report;
use groups::EntryGroup;

/// Rows of one list that show before "Show more".
const FIRST_ROWS: usize = 100;
const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    report: &'a Report,
    groups: Vec<EntryGroup>,
}

/// The whole of `report.html`, for a file in the artifacts folder.
pub fn render(report: &Report) -> String {
    phrases::printable_lines(&ReportPage { report, groups: groups::of(report) }.to_string())
}
