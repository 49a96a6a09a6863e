//! The ways in which browsers and servers write a value that they pass on.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{BIG5, EUC_JP, EUC_KR, GBK, ISO_8859_2, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded::byte_serialize;

pub const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SCRIPT_URL_COMPONENT: &AsciiSet =
    &URL_COMPONENT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');

/// `value` itself among them. Some may repeat.
pub fn spellings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let html = quick_xml::escape::partial_escape(value);
    let mut spellings = vec![
        value.to_owned(),
        utf8_percent_encode(value, URL_COMPONENT).to_string(),
        utf8_percent_encode(value, SCRIPT_URL_COMPONENT).to_string(),
        byte_serialize(value.as_bytes()).collect(),
        STANDARD.encode(value),
        json.to_owned(),
        with_escapes(json, |c| !c.is_ascii()),
        with_escapes(json, |c| !c.is_ascii()).replace('/', r"\/"),
        with_escapes(json, |c| "<>&".contains(c)),
        html.to_string(),
    ];
    for (double, single) in [("&quot;", "'"), ("&quot;", "&#39;"), ("&quot;", "&#x27;"), ("&#34;", "&#39;")] {
        spellings.push(html.replace('"', double).replace('\'', single));
    }
    if !value.is_ascii() {
        spellings.extend(in_older_charsets(value));
    }
    spellings
}

fn with_escapes(json: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    json.chars().map(|c| if is_escaped(c) { escape(c) } else { c.into() }).collect()
}

/// A form is sent in its page's charset, and a page that declares none is read as windows-1252.
fn in_older_charsets(value: &str) -> impl Iterator<Item = String> {
    let charsets = [WINDOWS_1252, WINDOWS_1250, WINDOWS_1251, ISO_8859_2, SHIFT_JIS, EUC_JP, EUC_KR, GBK, BIG5];
    let sent = charsets.into_iter().map(|charset| byte_serialize(&charset.encode(value).0).collect());
    let misread = [
        WINDOWS_1252.decode(value.as_bytes()).0,
        String::from_utf8_lossy(&WINDOWS_1252.encode(value).0).into_owned().into(),
    ];
    sent.chain(misread.map(String::from))
}

#[test]
fn a_value_is_known_however_it_was_escaped() {
    let known = spellings("thé/'n'<x>");
    for spelling in [r"th\u00e9\/'n'<x>", "thé/&#x27;n&#x27;&lt;x&gt;", "th%E9%2F%27n%27%3Cx%3E", "thÃ©/'n'<x>"] {
        assert!(known.contains(&spelling.to_owned()), "{spelling}");
    }
}
