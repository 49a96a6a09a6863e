//! The patterns that journeys, flags and `journeys.toml` use for hosts and URLs.

use std::fmt;
use std::str::FromStr;

/// `*`, a host name, or `*.host` for that host and all below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern(String);

impl HostPattern {
    pub fn matches(&self, host: &str) -> bool {
        match self.0.strip_prefix("*.") {
            Some(domain) => host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
            None => self.0 == "*" || self.0 == host,
        }
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let is_label = |label: &str| {
            !label.is_empty()
                && label.trim_matches('-') == label
                && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        if word == "*" || word.strip_prefix("*.").unwrap_or(word).split('.').all(is_label) {
            Ok(HostPattern(word.to_ascii_lowercase()))
        } else {
            Err(format!("'{word}' is not a host pattern: write a host name with no scheme or port, *.domain, or *"))
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A glob over a whole URL: `**` is any text, `*` any text without `/`, and `?` one character other than `/`.
#[derive(Clone, Debug)]
pub struct UrlGlob {
    source: String,
    regex: regex::Regex,
}

impl UrlGlob {
    pub fn new(glob: &str, ignore_case: bool) -> Result<UrlGlob, String> {
        let within_segment = |part: &str| regex::escape(part).replace(r"\*", "[^/]*").replace(r"\?", "[^/]");
        let pattern = format!("^{}$", glob.split("**").map(within_segment).collect::<Vec<_>>().join(".*"));
        let regex = regex::RegexBuilder::new(&pattern).case_insensitive(ignore_case).build();
        Ok(UrlGlob { source: glob.to_owned(), regex: regex.map_err(|_| "the URL pattern is too long".to_owned())? })
    }

    pub fn matches(&self, url: &str) -> bool {
        self.regex.is_match(url)
    }

    /// The same pattern as a regular expression that JavaScript reads too.
    pub fn as_regex(&self) -> &str {
        self.regex.as_str()
    }
}

impl FromStr for UrlGlob {
    type Err = String;

    fn from_str(glob: &str) -> Result<Self, String> {
        UrlGlob::new(glob, false)
    }
}

impl fmt::Display for UrlGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

const BACKTRACK_LIMIT: usize = 1_000_000;

/// Compiles a user's regular expression, with lookaround and backreferences, and a bound on its work.
pub fn user_regex(source: &str) -> Result<fancy_regex::Regex, String> {
    let regex = fancy_regex::RegexBuilder::new(source).backtrack_limit(BACKTRACK_LIMIT).build();
    regex.map_err(|error| invalid_regex(source, &error))
}

pub fn invalid_regex(source: &str, error: &fancy_regex::Error) -> String {
    format!("/{source}/ is not a valid regular expression: {error}")
}
