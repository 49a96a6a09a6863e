//! The ways in which browsers and servers write a value that they pass on.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{
    BIG5, EUC_JP, EUC_KR, Encoding, GBK, ISO_8859_2, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252,
};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use url::form_urlencoded::byte_serialize;

pub const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SCRIPT_URL_COMPONENT: &AsciiSet =
    &URL_COMPONENT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
/// What a URL parser escapes in a query and in a path.
const URL_QUERY: &AsciiSet = &URL_TEXT.add(b'\'');
const URL_PATH: &AsciiSet = &URL_TEXT.add(b'?').add(b'`').add(b'{').add(b'}');
const URL_TEXT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
const NOT_IN_URLS: &AsciiSet = &URL_TEXT.remove(b'#').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// Encodes what no URL may hold, and leaves what is encoded already.
pub fn with_url_characters(bytes: &[u8]) -> String {
    let mut pieces = bytes.split(|byte| *byte == b'%');
    let mut encoded = percent_encode(pieces.next().unwrap_or_default(), NOT_IN_URLS).to_string();
    for piece in pieces {
        let is_an_escape = piece.get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        encoded.push_str(if is_an_escape { "%" } else { "%25" });
        encoded.extend(percent_encode(piece, NOT_IN_URLS));
    }
    encoded
}

/// Rewrites text character by character, which lets the exported monitors have it as a table.
pub type Escaping = fn(&str) -> String;

pub const ESCAPINGS: [Escaping; 16] = [
    str::to_owned,
    |text| with_url_characters(text.as_bytes()),
    |text| utf8_percent_encode(text, URL_COMPONENT).to_string(),
    |text| utf8_percent_encode(text, SCRIPT_URL_COMPONENT).to_string(),
    |text| utf8_percent_encode(text, URL_QUERY).to_string(),
    |text| utf8_percent_encode(text, URL_PATH).to_string().replace('\\', "/"),
    |text| byte_serialize(text.as_bytes()).collect(),
    in_json,
    |text| with_escapes(&in_json(text), |c| !c.is_ascii()),
    |text| with_escapes(&in_json(text), |c| !c.is_ascii()).replace('/', r"\/"),
    |text| with_escapes(&in_json(text), |c| "<>&".contains(c)),
    |text| in_html(text, "\"", "'"),
    |text| in_html(text, "&quot;", "'"),
    |text| in_html(text, "&quot;", "&#39;"),
    |text| in_html(text, "&quot;", "&#x27;"),
    |text| in_html(text, "&#34;", "&#39;"),
];

pub const OLDER_CHARSETS: [&Encoding; 9] =
    [WINDOWS_1252, WINDOWS_1250, WINDOWS_1251, ISO_8859_2, SHIFT_JIS, EUC_JP, EUC_KR, GBK, BIG5];

/// `value` itself among them. Some may repeat.
pub fn spellings(value: &str) -> Vec<String> {
    let mut spellings = Vec::from(ESCAPINGS.map(|escape| escape(value)));
    spellings.push(STANDARD.encode(value));
    if !value.is_ascii() {
        spellings.extend(in_older_charsets(value));
    }
    spellings
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn in_html(text: &str, double_quote: &str, single_quote: &str) -> String {
    quick_xml::escape::partial_escape(text).replace('"', double_quote).replace('\'', single_quote)
}

fn with_escapes(json: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    json.chars().map(|c| if is_escaped(c) { escape(c) } else { c.into() }).collect()
}

/// A form is sent in its page's charset, and a page that declares none is read as windows-1252.
fn in_older_charsets(value: &str) -> impl Iterator<Item = String> {
    let sent = OLDER_CHARSETS.into_iter().map(|charset| byte_serialize(&charset.encode(value).0).collect());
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
