//! Takes out of a capture what differs between any two deployments, and means nothing.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};

use crate::capture::model::Side;
use crate::capture::model::{Capture, Content, SectionKind};
use crate::sources::site::{Site, SiteQuery};
use crate::support::fingerprints::{BUNDLE_SUFFIX, POSSIBLE_HASH, with_placeholder};
use crate::support::regexes::expression;

/// Rewrites the addresses of the sites under comparison as `{base}` and `{origin}`.
///
/// Each capture is scrubbed of both sites' addresses, so a fixed link to production is equal on both.
pub struct Addresses {
    /// Longest first.
    spellings: Vec<(String, &'static str)>,
    any: Regex,
    queries: Vec<SiteQuery>,
}

impl Addresses {
    pub fn of_comparison(bases: [&url::Url; 2]) -> Addresses {
        let has_path = bases.map(|base| base.path() != "/");
        let mut plain = Vec::new();
        for base in bases {
            // Where only one site has a path, the other's origin is its base too, and the two must read alike.
            let origin = if has_path[Side::Baseline] == has_path[Side::Target] { "{origin}" } else { "{base}" };
            plain.push((base.origin().ascii_serialization(), origin));
            plain.extend((base.path() != "/").then(|| (base.as_str().trim_end_matches('/').to_owned(), "{base}")));
        }
        let spellings = plain.into_iter().flat_map(|(address, name)| {
            let encoded = address.replace(':', "%3A").replace('/', "%2F");
            let schemeless = address.split_once(':').map_or("", |(_, rest)| rest).to_owned();
            let escaped = [r"\/", r"\u002F", r"\u002f", "&#x2F;", "&#47;"].map(|slash| address.replace('/', slash));
            escaped.into_iter().chain([encoded, schemeless, address]).map(move |spelling| (spelling, name))
        });
        Addresses::new(spellings.collect())
    }

    /// Verified transcripts have only `{origin}`.
    pub fn of_transcript(site: &Site) -> Addresses {
        Addresses::new(vec![(site.origin(), "{origin}")]).without_queries_of(&[site])
    }

    /// Also takes out the queries in the sites' own URLs.
    pub fn without_queries_of(self, sites: &[&Site]) -> Addresses {
        Addresses { queries: sites.iter().map(|site| site.query.clone()).collect(), ..self }
    }

    fn new(mut spellings: Vec<(String, &'static str)>) -> Addresses {
        spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
        let choices: Vec<String> = spellings.iter().map(|(spelling, _)| regex::escape(spelling)).collect();
        // What follows must not go on with the host, port or folder name. Another scheme before it makes another origin.
        let any = Regex::new(&format!(r"(\w+:)??({})($|[^\w.:~-]|[.:](?:$|\W))", choices.join("|")));
        Addresses { spellings, any: any.expect("escaped text is a valid expression"), queries: Vec::new() }
    }

    pub fn scrub(&self, capture: &mut Capture, site: &Site) {
        let uses_base = self.spellings.iter().any(|(_, name)| *name == "{base}");
        for section in capture.sections.iter_mut().filter(|_| uses_base) {
            // A redirect names the site's own path with no host.
            if let Content::Response(response) = &mut section.content
                && let Some(location) =
                    response.headers.get_mut("location").filter(|it| it.starts_with('/') && !it.starts_with("//"))
            {
                location.insert_str(0, &site.origin());
            }
        }
        capture.edit_text(&|text| self.scrub_text(text));
    }

    pub fn scrub_text(&self, text: &mut String) {
        self.queries.iter().for_each(|query| query.remove_from(text));
        let rename = |found: &Captures| {
            let (_, name) = self.spellings.iter().find(|(spelling, _)| *spelling == found[2]).expect("one of ours");
            match found.get(1) {
                Some(scheme) if found[2].starts_with("//") => format!("{}//{name}{}", scheme.as_str(), &found[3]),
                before => format!("{}{name}{}", before.map_or("", |it| it.as_str()), &found[3]),
            }
        };
        if let Some(plain) = without_base64(text).filter(|plain| self.are_in(plain)) {
            *text = plain;
        }
        if self.are_in(text)
            && let Cow::Owned(scrubbed) = self.any.replace_all(text, rename)
        {
            *text = scrubbed;
        }
    }

    fn are_in(&self, text: &str) -> bool {
        self.spellings.iter().any(|(spelling, _)| memchr::memmem::find(text.as_bytes(), spelling.as_bytes()).is_some())
    }
}

/// A `data:` URL of text, such as an inline manifest, with that text in the open.
fn without_base64(url: &str) -> Option<String> {
    let (media_type, content) = url.strip_prefix("data:")?.split_once(";base64,")?;
    Some(format!("data:{media_type},{}", String::from_utf8(STANDARD.decode(content).ok()?).ok()?))
}

static POSITION: LazyLock<Regex> = LazyLock::new(|| expression(r":\d+:\d+(\)|$)"));
static FINGERPRINT: LazyLock<Regex> = LazyLock::new(|| {
    let file = format!(r"{POSSIBLE_HASH}{BUNDLE_SUFFIX}\.(?:m?js|css|woff2?|svg|png|jpe?g|webp|avif|wasm)\b");
    expression(&format!(r"{file}|\.(?:m?js|css)\?(?:\w+=)?([\w.-]+)"))
});

/// Logs are compared without their order, line numbers, or the hashes that bundlers put in file names.
pub fn tidy_logs(capture: &mut Capture) {
    for section in &mut capture.sections {
        let is_log = matches!(section.kind, SectionKind::Log | SectionKind::Errors);
        if let (true, Content::Text(log)) = (is_log, &mut section.content) {
            let tidy = |line| FINGERPRINT.replace_all(&POSITION.replace_all(line, "$1"), with_placeholder).into_owned();
            let mut lines: Vec<String> = log.lines().map(tidy).collect();
            lines.sort();
            *log = lines.join("\n");
        }
    }
}
