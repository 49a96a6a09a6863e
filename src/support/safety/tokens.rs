//! Finds the tokens inside a cookie or an entry of web storage.
//!
//! Apps keep a token beside ordinary state, and wrap both in layers: `base64-` + Base64 of
//! `{"session": "{\"access_token\": …}", "theme": "dark"}`. Each layer is unwrapped in turn. Most of what is inside is
//! ordinary, and hiding it would hide a change on the page, so a field counts as a token only if its name says so or
//! its value looks random.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use url::form_urlencoded;

use super::cookies::is_setting;
use super::{KEYWORDS, MIN_TOKEN_LENGTH, is_credential};
use crate::support::regexes::expression;

const MAX_LAYERS: usize = 8;
/// Anything longer would not fit in a request's header. It is a cached file.
const MAX_TOKEN_LENGTH: usize = 16 << 10;
const MIN_RANDOM_LENGTH: usize = 16;
/// Random text changes this often between digits, lower case and upper case; `earl-grey-250g` does not.
const MIN_CHANGES_OF_CLASS: usize = 6;

#[derive(Debug, PartialEq)]
pub struct Token {
    /// The name of the innermost field that holds it.
    pub name: String,
    pub value: String,
}

/// `value` is among them if it is a token itself.
pub fn tokens_in(name: &str, value: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    search_text(name, value, 0, &mut tokens);
    tokens
}

fn search_text(name: &str, text: &str, layers: usize, tokens: &mut Vec<Token>) {
    static QUERY: LazyLock<Regex> = LazyLock::new(|| expression(r"^(?:[^?#= ]*[?#])?([\w.\[\]-]+=[^=].*)$"));
    if text.len() < MIN_TOKEN_LENGTH || layers > MAX_LAYERS {
        return;
    }
    if let Some(json) = json_in(text) {
        return search_json(name, &json, layers + 1, tokens);
    }
    let text = text.strip_prefix("Bearer ").unwrap_or(text);
    if is_token(name, text) {
        tokens.push(Token { name: name.replace(['"', '\\'], ""), value: text.to_owned() });
    }
    let decoded = percent_decode_str(text).decode_utf8_lossy();
    let json_parts = base64_json_in(text);
    if !json_parts.is_empty() {
        json_parts.iter().for_each(|json| search_json(name, json, layers + 1, tokens));
    } else if let Some(query) = QUERY.captures(text) {
        for (name, value) in form_urlencoded::parse(query[1].as_bytes()) {
            search_text(&name, &value, layers + 1, tokens);
        }
    } else if decoded != text {
        search_text(name, &decoded, layers + 1, tokens);
    }
}

fn search_json(name: &str, json: &Value, layers: usize, tokens: &mut Vec<Token>) {
    match json {
        Value::String(text) => search_text(name, text, layers, tokens),
        Value::Array(items) => items.iter().for_each(|item| search_json(name, item, layers, tokens)),
        Value::Object(fields) => {
            for (key, value) in fields {
                // As in `{"token": {"value": …}}`. A random key may be a secret, and must not stand in for one.
                let says_nothing = key == "value" || looks_random(key);
                search_json(if says_nothing { name } else { key }, value, layers, tokens);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Express marks a cookie's JSON with `j:`, and a signature may follow it.
fn json_in(text: &str) -> Option<Value> {
    let text = text.trim_start().trim_start_matches("s:").trim_start_matches("j:");
    if !text.starts_with(['{', '[', '"']) {
        return None;
    }
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

/// A JWT or a signed cookie has its data in one of several parts.
fn base64_json_in(text: &str) -> Vec<Value> {
    let parts = text.trim_start_matches("base64-").split(['.', ':', '|']).flat_map(|part| part.split("--"));
    parts.filter_map(from_base64).filter_map(|part| json_in(&part)).collect()
}

/// In either alphabet, with or without padding.
fn from_base64(text: &str) -> Option<String> {
    let url_safe = text.trim_end_matches('=').replace('+', "-").replace('/', "_");
    String::from_utf8(URL_SAFE_NO_PAD.decode(url_safe).ok()?).ok()
}

fn is_token(name: &str, value: &str) -> bool {
    static CERTAIN_NAME: LazyLock<Regex> = LazyLock::new(|| expression("(token|secret|password|jwt|api[-_]?key)s?$"));
    static LIKELY_NAME: LazyLock<Regex> =
        LazyLock::new(|| expression("sid$|sess|access|refresh|bearer|credential|nonce"));
    if !(MIN_TOKEN_LENGTH..=MAX_TOKEN_LENGTH).contains(&value.len()) || KEYWORDS.contains(&value) {
        return false;
    }
    let name = name.to_lowercase();
    let has_likely_name = is_credential(&name) || LIKELY_NAME.is_match(&name);
    CERTAIN_NAME.is_match(&name) || ((has_likely_name || looks_random(value)) && !is_setting(value))
}

fn looks_random(value: &str) -> bool {
    static TOKEN_CHARACTERS: LazyLock<Regex> = LazyLock::new(|| expression("^[-0-9A-Za-z_+/=.~:|%]+$"));
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| expression(r"://|/.*\.[a-z0-9]{2,5}$"));
    static UUID: LazyLock<Regex> = LazyLock::new(|| expression("(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"));
    if value.len() < MIN_RANDOM_LENGTH || !TOKEN_CHARACTERS.is_match(value) || ADDRESS.is_match(value) {
        return false;
    }
    let mixes_letters_and_digits =
        |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(|c: char| c.is_ascii_alphabetic());
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    UUID.is_match(value)
        || runs.any(|run| run.len() >= MIN_RANDOM_LENGTH && mixes_letters_and_digits(run))
        || value.as_bytes().windows(2).filter(|pair| changes_class(pair[0], pair[1])).count() >= MIN_CHANGES_OF_CLASS
}

/// A capital that starts a word is no change.
fn changes_class(first: u8, second: u8) -> bool {
    (first.is_ascii_digit() && second.is_ascii_alphabetic())
        || (first.is_ascii_alphabetic() && second.is_ascii_digit())
        || (first.is_ascii_lowercase() && second.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use serde_json::json;

    use super::*;

    const SECRET: &str = "kettle-42?>";

    #[test]
    fn a_token_is_found_under_any_wrapping() {
        let plain = json!({"user": {"accessToken": SECRET}, "theme": "dark"}).to_string();
        let in_url = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        for stored in [
            plain.clone(),
            json!({"persisted": plain}).to_string(),
            json!([json!(plain).to_string()]).to_string(),
            json!({"accessToken": {"value": format!("Bearer {SECRET}")}}).to_string(),
            in_url(&plain),
            in_url(&format!("s:j:{plain}.c2lnbmF0dXJl")),
            STANDARD.encode(&plain),
            in_url(&STANDARD.encode(&plain)),
            format!("base64-{}", URL_SAFE_NO_PAD.encode(&plain)),
            format!("e30.{}.c2lnbmF0dXJl", URL_SAFE_NO_PAD.encode(&plain)),
            format!("{}--0a1b", STANDARD.encode(&plain)),
            format!("theme=dark&accessToken={}", in_url(SECRET)),
            format!("https://shop.example/back#accessToken={}", in_url(SECRET)),
        ] {
            let tokens = tokens_in("state", &stored);
            assert!(tokens.contains(&Token { name: "accessToken".into(), value: SECRET.into() }), "{stored}");
        }
    }

    #[test]
    fn a_random_value_is_a_token_under_any_name() {
        for value in
            ["9f8e7d6c5b4a3f2e", "x7Kq-Zp2_Lm9-vB4t", "qWeRtYuIoPaSdFgHjK", "00000000-0000-4000-8000-00000000000a"]
        {
            assert_eq!(tokens_in("state", &json!({"t": value}).to_string()).len(), 1, "{value}");
        }
    }

    #[test]
    fn ordinary_state_is_no_token() {
        let state = json!({
            "theme": "solarized-dark-2", "price": "1,299.00", "total": "€ 1299.00", "sku": "TEA-100234-XL",
            "title": "Earl Grey, 250 g tin", "productId": "earl-grey-250g", "author": "Jane Austen",
            "authProvider": "password", "access": "read-only", "token_type": "Bearer", "refreshToken": "undefined",
            "sessionStart": "2026-01-31T09:30:00.000Z", "email": "ada1815@shop.example", "model": "iPhone15ProMax",
            "image": "https://cdn.example/9f8e7d6c5b4a3f2e.png", "next": "/teas?sort=price-ascending",
        });
        assert_eq!(tokens_in("auth", &state.to_string()), []);
    }
}
