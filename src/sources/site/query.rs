//! The query in a site's URL, such as `?preview=1` or a token that bypasses a preview's protection. It goes with every
//! page, and is taken out of what is read.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use url::Url;

use crate::support::secrets::Secrets;

const SHORTEST_TOKEN: usize = 12;
const SECRET_NAMES: [&str; 7] = ["token", "secret", "key", "bypass", "auth", "sig", "pass"];

#[derive(Clone, Default)]
pub struct SiteQuery(Vec<Parameter>);

#[derive(Clone)]
struct Parameter {
    name: String,
    /// `name=value`, as the URL has it.
    written: String,
    is_secret: bool,
    /// Finds it with the mark before it and what follows.
    pattern: Regex,
}

impl SiteQuery {
    pub fn of(url: &Url) -> SiteQuery {
        let pairs = url.query().unwrap_or_default().split('&');
        SiteQuery(pairs.filter(|pair| !pair.is_empty()).map(Parameter::new).collect())
    }

    /// A parameter that the address has already is left as it is.
    pub fn add_to(&self, url: &mut Url) {
        for Parameter { name, written, .. } in &self.0 {
            let query = url.query().unwrap_or_default();
            if !query.split('&').any(|pair| pair.split('=').next() == Some(name)) {
                url.set_query(Some(format!("{query}&{written}").trim_start_matches('&')));
            }
        }
    }

    /// From any address in `text`, also one that is itself a parameter of another.
    pub fn remove_from(&self, text: &mut String) {
        let without = |found: &Captures| found.name("end").map_or(&found["before"], |end| end.as_str()).to_owned();
        for parameter in &self.0 {
            if let Cow::Owned(removed) = parameter.pattern.replace_all(text, without) {
                *text = removed;
            }
        }
    }

    pub fn hide_tokens(&self, secrets: &Secrets) {
        for Parameter { name, written, .. } in self.0.iter().filter(|parameter| parameter.is_secret) {
            let value = &written[name.len() + 1..];
            secrets.hide(value, &format!("{{{name}}}"));
            secrets.hide(&percent_decode_str(value).decode_utf8_lossy(), &format!("{{{name}}}"));
        }
    }
}

impl Parameter {
    fn new(written: &str) -> Parameter {
        let (name, value) = written.split_once('=').unwrap_or((written, ""));
        let is_token = value.len() >= SHORTEST_TOKEN && value.contains(|c: char| c.is_ascii_digit());
        let has_secret_name = SECRET_NAMES.iter().any(|word| name.to_ascii_lowercase().contains(word));
        let is_secret = is_token || (has_secret_name && !matches!(value, "" | "true" | "false"));
        // By the time that text is compared, a secret reads as its name.
        let hidden = format!("{{{name}}}");
        let values = [value, &value.replace('%', "%25"), &hidden].map(regex::escape).join("|");
        let parameter =
            format!("{}(?:(?:=|%3D)(?:{values})){}", regex::escape(name), if value.is_empty() { "?" } else { "" });
        let pattern = format!(r"(?<before>\?|&amp;|&|%3F|%26){parameter}(?:&amp;|&|%26|(?<end>$|%23|[^\w%.~+=-]))");
        let pattern = Regex::new(&pattern).expect("escaped text is a valid expression");
        Parameter { name: name.to_owned(), written: written.to_owned(), is_secret, pattern }
    }
}

/// With its `?`, and without the values of tokens.
impl fmt::Display for SiteQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Parameter { name, written, is_secret, .. }) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "?" } else { "&" })?;
            if *is_secret { write!(f, "{name}=…")? } else { f.write_str(written)? }
        }
        Ok(())
    }
}

#[test]
fn a_query_is_added_once_and_removed_wherever_it_stands() {
    let query = SiteQuery::of(&Url::parse("http://shop.example/?preview=1&bypass=kettle").unwrap());
    assert_eq!(query.to_string(), "?preview=1&bypass=…");
    let mut url = Url::parse("http://shop.example/teas?preview=2#top").unwrap();
    query.add_to(&mut url);
    assert_eq!(url.as_str(), "http://shop.example/teas?preview=2&bypass=kettle#top");

    let mut text =
        "/a?preview=1&bypass={bypass}#top /b?preview=1&page=2 /c?next=%2F%3Fpreview%3D1 /d?preview=12".to_owned();
    query.remove_from(&mut text);
    assert_eq!(text, "/a#top /b?page=2 /c?next=%2F /d?preview=12");
}
