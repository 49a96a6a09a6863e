//! What one cell of an exported table looks like.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::regexes::expression;

/// What crawlers and analytics tools call the column of pages, as opposed to referrers, redirects or canonical links.
static PAGE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let before = r"(top|landing|full page|page|current|metadata:?|ga:page)";
    let noun = r"(urls?|uri|address|pages?|paths?|pathname|loc|location|links?|adresse|seiten?|p[aá]ginas?)";
    let after = r"(( and screen class)|( \+ query string.*))";
    expression(&format!(r"(?i)^({before}[ _-]?)?{noun}{after}?$"))
});

static HOST_AND_PATH: LazyLock<Regex> =
    LazyLock::new(|| expression(r"^(([a-z0-9-]+\.)+[a-z]{2,}|localhost|\d+(\.\d+){3})(:\d+)?/"));

static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(grand |sub)?totals?|totale|sum|summe|gesamt\w*|average|others?|all others";
    expression(&format!(r"(?i)^(({words})([ :].*)?|\(.*\)|[-=: ]+|n/a)$"))
});

pub fn is_page_heading(cell: &str) -> bool {
    PAGE_HEADING.is_match(cell)
}

/// A URL, or a path that starts with `/`.
pub fn is_address(cell: &str) -> bool {
    let has_scheme = |scheme: &str| cell.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    cell.starts_with('/') || has_scheme("https://") || has_scheme("http://")
}

/// `shop.example/teas`, as analytics tools write a URL.
pub fn is_url_without_scheme(cell: &str) -> bool {
    HOST_AND_PATH.is_match(cell)
}

/// `Total`, `(not set)` and the like, which stand in the column of pages and are none.
pub fn is_summary(cell: &str) -> bool {
    SUMMARY.is_match(cell)
}

/// A count, a share, a date or a time, in any country's spelling.
pub fn is_figure(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic) && !cell.starts_with('/')
}
