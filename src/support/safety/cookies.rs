//! Which cookies are secrets. A cookie is taken for one unless it reads as a setting, because hiding `plan=standard`
//! or `total=19.99` would hide a change of plan or price wherever the site shows it.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::{CREDENTIAL_PATTERN, KEYWORDS, MIN_TOKEN_LENGTH};
use crate::support::regexes::expression;

/// Matches the lower-case names under which sites keep a visitor signed in.
pub fn sign_in_cookie_pattern() -> String {
    format!("{CREDENTIAL_PATTERN}|id$|sess|remember|key")
}

pub fn is_secret_cookie(name: &str, value: &str, http_only: bool) -> bool {
    static SIGN_IN_COOKIE: LazyLock<Regex> = LazyLock::new(|| expression(&sign_in_cookie_pattern()));
    if KEYWORDS.contains(&value) {
        return false;
    }
    let may_sign_in = SIGN_IN_COOKIE.is_match(&name.to_lowercase());
    if may_sign_in && (http_only || value.len() >= MIN_TOKEN_LENGTH) {
        return true;
    }
    !is_setting(&percent_decode_str(value).decode_utf8_lossy())
}

pub(super) fn is_setting(value: &str) -> bool {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| expression(&setting_pattern()));
    SETTING.is_match(value)
}

/// Matches the values that a person wrote or can read.
pub fn setting_pattern() -> String {
    // Letters outside ASCII count as lower case, since no token has any.
    let lower_case = r"a-z\u{c0}-\u{1fff}\u{3040}-\u{d7ff}";
    let word = format!("([A-Z]?[{lower_case}]{{1,16}}([A-Z][a-z]{{2,16}})*|[A-Z]{{1,5}})");
    let word_or_quantity = format!("({word}|[0-9]{{1,7}}[a-z]{{0,3}})");
    let punctuation = format!("[^ 0-9A-Z{lower_case}]");
    let term = format!("{word_or_quantity}([-.,:'/]{word_or_quantity})*[.,:;!?%)]?");
    let currency = r"[$£¥\u{20a0}-\u{20bf}]";
    let forms = [
        // solarized-dark, Europe/Amsterdam, checkout-v2
        format!("{word}([-_/.,@+]{word})*([-_]v?[0-9])?"),
        // 19.99, €4, v1.2.3
        format!("({currency} ?)?v?[0-9]{{1,7}}([.,][0-9]{{1,4}})*( ?{currency})?"),
        // 2026-01-31, 2026-01-31T09:30:00Z
        "[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+(Z|[-+][0-9:]+)?)?".to_owned(),
        // Earl Grey, 250 g
        format!("{punctuation}?{term}( +({punctuation} ?)?{term})+( {punctuation})?"),
        // /teas/42, https://shop.example/teas
        format!("(https?:/)?/({word_or_quantity}[-_/.:])*{word_or_quantity}?"),
    ];
    format!("^({})$", forms.join("|"))
}
