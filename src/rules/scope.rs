//! Where the rules of a section apply, and how often one of them may: the parts in brackets.
//!
//! ```text
//! ## *: snapshot -c -u (on /shop/* /basket, except /shop/gifts, only at 375x800)
//! removed button "Pay" exactly (once, 2 times on /basket)
//! ```

use std::collections::BTreeSet;
use std::fmt;

use super::pattern::{Pattern, in_backticks};
use crate::sources::journey::{ColorScheme, Window};
use crate::support::wording::is_unprintable;

/// Where some differences were found.
#[derive(Clone, Copy, Default)]
pub struct PageAndWindow<'a> {
    /// None for a journey or an `.http` file.
    pub page: Option<&'a str>,
    /// None for an `.http` file.
    pub window: Option<Window>,
}

impl PageAndWindow<'_> {
    /// What goes before the headings of its reads.
    pub fn prefix(&self) -> String {
        self.page.map(|page| format!("{page}: ")).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct PageSet {
    pub paths: BTreeSet<String>,
    globs: Vec<Pattern>,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// If this is empty, any page.
    pub on: PageSet,
    pub except: PageSet,
    /// The windows in which the changes were seen. A run that lacks one of them cannot find the rules stale.
    pub windows: Vec<Window>,
    /// The rules explain nothing in other windows.
    pub is_only_in_windows: bool,
}

/// How many differences a rule may explain in one journey, `.http` file or page.
#[derive(Clone, Debug)]
pub struct Limit {
    pub times: usize,
    /// The pages that have another limit.
    pub exceptions: Vec<(usize, PageSet)>,
}

impl PageSet {
    pub fn insert(&mut self, pattern: Pattern) {
        match pattern.as_exact() {
            Some(path) => drop(self.paths.insert(path.to_owned())),
            None => self.globs.push(pattern),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.globs.is_empty()
    }

    /// Whether it names each of its pages.
    pub fn is_a_list(&self) -> bool {
        !self.paths.is_empty() && self.globs.is_empty()
    }

    pub fn contains(&self, page: &str) -> bool {
        self.paths.contains(page) || self.globs.iter().any(|glob| glob.matches(page))
    }
}

impl Scope {
    pub fn includes(&self, place: PageAndWindow) -> bool {
        let has_window = !self.is_only_in_windows || place.window.is_some_and(|it| self.windows.contains(&it));
        has_window && self.includes_page(place.page)
    }

    pub fn includes_page(&self, page: Option<&str>) -> bool {
        match page {
            Some(page) => (self.on.is_empty() || self.on.contains(page)) && !self.except.contains(page),
            None => self.on.is_empty(),
        }
    }
}

impl Limit {
    pub fn on(&self, page: Option<&str>) -> usize {
        let exception = self.exceptions.iter().find(|(_, pages)| page.is_some_and(|page| pages.contains(page)));
        exception.map_or(self.times, |(times, _)| *times)
    }
}

/// Reads `375x800` or `375x800/dark`.
pub fn parse_window(word: &str) -> Result<Window, String> {
    let (viewport, scheme) = word.split_once('/').unwrap_or((word, "light"));
    Ok(Window::on_screen(viewport.parse()?, scheme.parse()?))
}

fn window_word(window: &Window) -> String {
    match window.color_scheme {
        ColorScheme::Light => window.viewport.to_string(),
        scheme => format!("{}/{scheme}", window.viewport),
    }
}

pub fn is_plain_path(path: &str) -> bool {
    path.starts_with('/') && !path.contains(|c: char| "*,)".contains(c) || c.is_whitespace() || is_unprintable(c))
}

pub fn times_in_words(times: usize) -> String {
    if times == 1 { "once".into() } else { format!("{times} times") }
}

impl fmt::Display for PageSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let globs = self.globs.iter().filter_map(Pattern::glob_text);
        let paths = self.paths.iter().map(|path| if is_plain_path(path) { path.clone() } else { in_backticks(path) });
        f.write_str(&globs.chain(paths).collect::<Vec<_>>().join(" "))
    }
}

/// With a space before it, or nothing at all if it narrows nothing.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut clauses = Vec::new();
        if !self.on.is_empty() {
            clauses.push(format!("on {}", self.on));
        }
        if !self.except.is_empty() {
            clauses.push(format!("except {}", self.except));
        }
        if !self.windows.is_empty() {
            let mut windows: Vec<String> = self.windows.iter().map(window_word).collect();
            windows.sort();
            clauses.push(format!("{} at {}", if self.is_only_in_windows { "only" } else { "seen" }, windows.join(" ")));
        }
        if clauses.is_empty() { Ok(()) } else { write!(f, " ({})", clauses.join(", ")) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}", times_in_words(self.times))?;
        for (times, pages) in &self.exceptions {
            write!(f, ", {} on {pages}", times_in_words(*times))?;
        }
        f.write_str(")")
    }
}
