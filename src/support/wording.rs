//! Helpers for the sentences in messages and reports.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::regexes::expression;

/// Escapes whatever could move a terminal's cursor, reorder its text or give a CI system a command, line breaks
/// included. The escapes are those that a rule takes between backticks.
pub fn printable(text: &str) -> Cow<'_, str> {
    let text = escape_controls(text);
    if has_log_command(&text) { Cow::Owned(escape_log_commands(&text)) } else { text }
}

/// `##[error]` on GitHub and Azure, `##vso[task.complete]` and `##teamcity[message]`, anywhere in a line.
static BRACKET_COMMAND: LazyLock<Regex> = LazyLock::new(|| expression(r"(##[A-Za-z]*)\["));

/// GitHub's `::error file=a::text`, at the start of a line. A known command counts without its second `::`, which
/// whatever is printed next could supply.
static COLON_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let known = r"error|warning|notice|debug|echo|group|endgroup|(add|remove|save|set|stop)-[\w-]+";
    expression(&format!(r"(?i)^(\s*):(:(?:[\w-]+(?: .*)?::|(?:{known})(?: |$)))"))
});

/// Whether a CI system that reads `text` in a job's log could take some of it for a command.
pub fn has_log_command(text: &str) -> bool {
    (text.contains("##") && BRACKET_COMMAND.is_match(text))
        || (text.trim_start().starts_with("::") && COLON_COMMAND.is_match(text))
}

fn escape_log_commands(text: &str) -> String {
    let text = BRACKET_COMMAND.replace_all(text, r"$1\u{5b}");
    COLON_COMMAND.replace(&text, r"$1\u{3a}$2").into_owned()
}

fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The first `limit` characters, with an ellipsis if there were more.
pub fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// With single spaces between its words, and none at its ends.
pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// As a keyboard gives it: with composed accents, and plain spaces for no-break ones. `elements.js` does the same.
pub fn as_typed(text: &str) -> String {
    text.nfc().map(|c| if matches!(c, '\u{a0}' | '\u{2007}' | '\u{202f}') { ' ' } else { c }).collect()
}

/// "1 page", "2 pages".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `; did you mean "x"?` for the nearest of `known`, or nothing if none is near.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let word = cut(word, 64);
    known
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&word, candidate), candidate))
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 3).max(1))
        .min()
        .map_or_else(String::new, |(_, nearest)| format!("; did you mean \"{nearest}\"?"))
}

/// The innermost cause of an error, which is the one a person can act on.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[test]
fn text_is_no_command_to_a_ci_system() {
    for (text, shown) in [
        ("a ##[error]b ###[group]", r"a ##\u{5b}error]b ###\u{5b}group]"),
        ("##VSO[task.complete]", r"##VSO\u{5b}task.complete]"),
        ("##teamcity[buildStatus]", r"##teamcity\u{5b}buildStatus]"),
        ("::add-mask::tea", r"\u{3a}:add-mask::tea"),
        ("\u{a0} ::Error file=a::b", "\u{a0} \\u{3a}:Error file=a::b"),
        ("::warning title=", r"\u{3a}:warning title="),
    ] {
        assert_eq!(printable(text), shown);
        assert_eq!(printable(shown), shown);
    }
    for harmless in ["## snapshot [1]", "std::error::Error", "::before, ::after {", "::1"] {
        assert_eq!(printable(harmless), harmless);
    }
}
