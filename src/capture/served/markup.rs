//! What tells whether two served pages may differ only in values that are not drawn.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::support::regexes::expression;

pub struct ServedMarkup {
    pub html: String,
    pub url: Url,
    /// The attributes whose values its style rules use.
    pub styled_attributes: BTreeSet<String>,
    /// Of its headers and files.
    pub(super) surroundings: u64,
}

impl ServedMarkup {
    /// Whether their bytes differ only in what looks like comments, and like values that may not be drawn.
    pub fn is_written_like(&self, other: &ServedMarkup) -> bool {
        static MAYBE_UNDRAWN: LazyLock<Regex> =
            LazyLock::new(|| expression(r#"(?s)<!--.*?(-->|$)|\s(title|content|href)=("[^"]*"|'[^']*'|[^\s>]*)"#));
        self.surroundings == other.surroundings && MAYBE_UNDRAWN.split(&self.html).eq(MAYBE_UNDRAWN.split(&other.html))
    }
}

/// Chrome goes by the first encoding that is named, in the header or at the start of the page.
pub fn is_read_as_utf8(content_type: &str, html: &str) -> bool {
    static ENCODING: LazyLock<Regex> = LazyLock::new(|| expression(r#"(?i)charset\s*=\s*["']?([\w-]+)"#));
    let start = format!("{content_type} {}", &html[..html.floor_char_boundary(1024)]);
    ENCODING.captures(&start).map_or(html.is_ascii(), |named| named[1].eq_ignore_ascii_case("utf-8"))
}
