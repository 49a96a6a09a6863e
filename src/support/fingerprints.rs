//! The hashes that builds put in the names of files.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::regexes::expression;

/// The part of a file's name that may be a hash, as the first group, for [`with_placeholder`].
pub const POSSIBLE_HASH: &str = r"[./_-]([\w-]{8}|[0-9a-f]{6,64}|\w{8,32})";
/// What bundlers put between a hash and the extension.
pub const BUNDLE_SUFFIX: &str = r"(?:\.(?:chunk|bundle|min))?";

/// For the address of a file: `/menu.3f9a8b7c.pdf?v=12` becomes `/menu.{hash}.pdf`.
pub fn without_fingerprints(address: &str) -> Cow<'_, str> {
    static CACHE_BUSTER: LazyLock<Regex> = LazyLock::new(|| {
        expression(r"(\.\w+)\?((v|ver|version|h|hash|t|ts|rev|dpl|digest|cb|_)=[\w.-]+|[\w.-]*\d[\w.-]*)$")
    });
    static FINGERPRINT: LazyLock<Regex> = LazyLock::new(|| {
        let in_the_name = format!(r"{POSSIBLE_HASH}(?:_\w{{4,8}})?{BUNDLE_SUFFIX}\.\w+$");
        expression(&format!("{in_the_name}|/([0-9a-f]{{8,64}})/"))
    });
    // A host's name is no file's.
    let path_start = address.find("://").and_then(|at| Some(at + 3 + address[at + 3..].find('/')?)).unwrap_or(0);
    let (origin, path) = address.split_at(path_start);
    let plain = CACHE_BUSTER.replace(path, "$1");
    let replaced = FINGERPRINT.replace_all(&plain, with_placeholder);
    if replaced == path { address.into() } else { format!("{origin}{replaced}").into() }
}

/// The match with `{hash}` for its first group if that looks random, or else for its second.
pub fn with_placeholder(found: &Captures) -> String {
    let whole = found.get_match();
    let mut name = whole.as_str().to_owned();
    if let Some(hash) = found.get(1).filter(|name| looks_random(name.as_str())).or(found.get(2)) {
        name.replace_range(hash.start() - whole.start()..hash.end() - whole.start(), "{hash}");
    }
    name
}

fn looks_random(name: &str) -> bool {
    /// Such as `chapter12` and `icon-192`.
    static NUMBERED_WORD: LazyLock<Regex> = LazyLock::new(|| expression(r"^[A-Za-z][a-z]{3,}[-_]?\d+$"));
    let capitals = name.chars().filter(char::is_ascii_uppercase).count();
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    name.chars().all(|c| c.is_ascii_hexdigit()) || capitals >= 3 || (has_digit && !NUMBERED_WORD.is_match(name))
}

#[test]
fn hashes_go_and_names_stay() {
    for (address, plain) in [
        ("http://a.example/menu.3f9a8b7c.pdf", "http://a.example/menu.{hash}.pdf"),
        ("/_assets/logo.Bx7kQ2aZ.svg?v=12", "/_assets/logo.{hash}.svg"),
        ("/media/0a1b2c3d4e5f/guide.pdf", "/media/{hash}/guide.pdf"),
        ("/favicon.ico?9a8b7c", "/favicon.ico"),
        ("/chapter12.pdf", "/chapter12.pdf"),
        ("/export.csv?year=2026", "/export.csv?year=2026"),
    ] {
        assert_eq!(without_fingerprints(address), plain);
    }
}
