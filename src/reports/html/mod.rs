//! `report.html`: one file that needs nothing but the screenshots beside it.
//!
//! The page is a list of entries beside the one that is selected, which at first is an overview. Each entry's body is
//! rendered here and sits in a `<noscript>`, which a browser with scripts keeps as plain text: ten thousand changes cost
//! ten thousand short rows, and a viewer that forbids scripts still shows them all. What grows with the site, such as the
//! pages of each change, is [`data`] instead, at a few bytes for each page.

mod bodies;
mod data;
mod groups;
mod links;
#[cfg(test)]
mod tests;
mod word_diff;

use askama::Template;

use crate::reports::phrases;
use crate::verdict::model::Report;
use groups::EntryGroup;

/// Rows of one list that show before "Show more".
const FIRST_ROWS: usize = 100;
/// Rows of one list that the overview shows.
const OVERVIEW_ROWS: usize = 5;
const STYLE: &str = include_str!("report.css");
const SCRIPTS: [&str; 6] = [
    include_str!("scripts/dom.js"),
    include_str!("scripts/places.js"),
    include_str!("scripts/entry_list.js"),
    include_str!("scripts/viewer.js"),
    include_str!("scripts/accepted_rules.js"),
    include_str!("scripts/report.js"),
];

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    report: &'a Report,
    groups: Vec<EntryGroup>,
    /// JSON.
    data: String,
    home: Home,
}

/// Where the page is opened from.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// The artifacts folder, so it can only collect the rules of accepted changes.
    Disk,
    /// `journeys review --serve`, which writes them.
    ReviewServer,
}

/// The whole of `report.html`.
pub fn render(report: &Report, home: Home) -> String {
    let change_links = links::of_changes(report);
    let (groups, data) = (groups::of(report, &change_links), data::json(report, &change_links));
    phrases::printable_lines(&ReportPage { report, groups, data, home }.to_string())
}
