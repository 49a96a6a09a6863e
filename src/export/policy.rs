//! The safety policy as tables for the monitors, which keep no rules of their own.

use serde_json::{Map, Value, json};

use crate::support::safety::{
    KEYWORDS, MIN_TOKEN_LENGTH, SAFE_METHODS, SIDE_CHANNELS_SCRIPT, TELEMETRY_PATTERN, setting_pattern,
    sign_in_cookie_pattern,
};
use crate::support::secrets::MIN_SECRET_LENGTH;
use crate::support::spellings::{ESCAPINGS, Escaping, OLDER_CHARSETS};

/// The code of `support/policy.js`.
pub(super) fn script() -> String {
    let constant = |name: &str, value: Value| format!("export const {name} = {value};\n");
    let regexp = |name: &str, pattern: &str| format!("export const {name} = new RegExp({}, \"u\");\n", json!(pattern));
    [
        constant("SAFE_METHODS", json!(SAFE_METHODS)),
        regexp("TELEMETRY", TELEMETRY_PATTERN),
        constant("SIDE_CHANNELS_SCRIPT", json!(SIDE_CHANNELS_SCRIPT)),
        constant("MIN_SECRET_LENGTH", json!(MIN_SECRET_LENGTH)),
        constant("MIN_TOKEN_LENGTH", json!(MIN_TOKEN_LENGTH)),
        constant("KEYWORDS", json!(KEYWORDS)),
        regexp("SIGN_IN_COOKIE", &sign_in_cookie_pattern()),
        regexp("SETTING", &setting_pattern()),
        constant("ESCAPINGS", ESCAPINGS.into_iter().map(escaping_table).collect()),
        constant("OLDER_CHARSETS", json!(OLDER_CHARSETS.map(|charset| charset.name()))),
    ]
    .concat()
}

/// Each escaping works character by character, so trying it on all of ASCII and on one other describes it.
fn escaping_table(escape: Escaping) -> Value {
    let mut ascii = Map::new();
    for character in ('\0'..='\x7f').map(String::from) {
        let escaped = escape(&character);
        if escaped != character {
            ascii.insert(character, escaped.into());
        }
    }
    let others = match escape("é").as_str() {
        "é" => "kept",
        "%C3%A9" => "percent",
        r"\u00e9" => "json",
        unknown => unreachable!("spellings.mjs cannot write {unknown}"),
    };
    json!({"ascii": ascii, "others": others})
}
