//! `journeys.toml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use super::moves::MovedSections;
use super::patterns::{HostPattern, UrlGlob, user_regex};
use super::window::{ColorScheme, Viewport};
use crate::support::diagnostic::Diagnostic;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub sites: BTreeMap<String, toml::Spanned<SiteConfig>>,
    /// For the sites that have no list of their own.
    pub allow: Vec<Parsed<HostPattern>>,
    #[serde(deserialize_with = "name")]
    pub build_type: Option<String>,
    #[serde(deserialize_with = "names")]
    pub features: Option<Vec<String>>,
    pub image_diff: Option<ImageMode>,
    /// Each is a pass of its own, unless `--viewport` names others.
    pub viewport: Vec<Parsed<Viewport>>,
    pub color_scheme: Vec<Parsed<ColorScheme>>,
    /// `false` is `--no-explore`.
    pub explore: Option<bool>,
    pub moved: MovedSections,
    pub probe: ProbeConfig,
    pub scrubbers: Vec<Scrubber>,
}

/// What a difference in pixels means for the verdict. Where none is chosen, a listed or crawled page has
/// [`Fail`](Self::Fail) and a journey has [`Report`](Self::Report).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageMode {
    /// It is listed with its diff image, and does not fail.
    #[default]
    Report,
    /// It fails unless a rule explains it.
    Fail,
    /// No screenshots are taken.
    Off,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SiteConfig {
    pub url: Option<Parsed<SiteUrl>>,
    pub path: Option<PathBuf>,
    pub aliases: Vec<String>,
    pub credentials: Option<CredentialsConfig>,
    pub headers: BTreeMap<String, String>,
    pub cookies: BTreeMap<String, String>,
    pub user_agent: Option<String>,
    pub allow: Option<Vec<Parsed<HostPattern>>>,
    pub writable: Vec<Parsed<UrlGlob>>,
    pub without: Vec<Parsed<UrlGlob>>,
    pub ca_file: Option<PathBuf>,
    pub env: Option<String>,
    #[serde(deserialize_with = "name")]
    pub build_type: Option<String>,
    #[serde(deserialize_with = "names")]
    pub features: Option<Vec<String>>,
    pub login: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CredentialsConfig {
    pub user: String,
    pub password: String,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProbeConfig {
    pub page: Option<String>,
    pub build_type_meta: String,
    pub features_meta: String,
}

impl Default for ProbeConfig {
    fn default() -> Self {
        ProbeConfig { page: None, build_type_meta: "docs:build-type".into(), features_meta: "docs:features".into() }
    }
}

/// Rewrites what varies in a verified transcript.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scrubber {
    pub regex: Parsed<UserRegex>,
    pub replacement: String,
}

impl Scrubber {
    pub fn apply(&self, text: &mut String) {
        let Parsed(UserRegex(regex)) = &self.regex;
        // One that runs out of steps leaves the text, which then differs.
        if let Ok(Cow::Owned(scrubbed)) = regex.try_replacen(text, 0, &*self.replacement) {
            *text = scrubbed;
        }
    }
}

pub struct UserRegex(pub fancy_regex::Regex);

impl FromStr for UserRegex {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        user_regex(source).map(UserRegex)
    }
}

pub struct SiteUrl(pub Url);

impl FromStr for SiteUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let expected = "a site's URL starts with http:// or https:// and a host, and any port is a number up to 65535";
        url.map(SiteUrl).ok_or_else(|| expected.into())
    }
}

/// A string that is checked as it is read, so that its error has a line.
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Parsed).map_err(serde::de::Error::custom)
    }
}

/// A feature or a build type. One that no condition could name would skip journeys in silence.
struct Name(String);

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(format!("{text:?} is not one name: write ASCII letters, digits, '-' and '_'"));
        }
        Ok(Name(text.to_owned()))
    }
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Parsed::deserialize(deserializer).map(|Parsed(Name(name))| Some(name))
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    let names = Vec::<Parsed<Name>>::deserialize(deserializer)?;
    Ok(Some(names.into_iter().map(|Parsed(Name(name))| name).collect()))
}

impl Config {
    pub fn parse(text: &str, file: &str) -> Result<Config, Diagnostic> {
        let error_at = |offset: usize, message: &str| {
            let line = text.as_bytes()[..offset.min(text.len())].iter().filter(|byte| **byte == b'\n').count();
            // The line is not shown, as it may hold a password.
            Diagnostic::new(file, line + 1, message, "")
        };
        let config: Config = toml::from_str(text)
            .map_err(|error| error_at(error.span().map_or(0, |span| span.start), error.message()))?;
        match config.sites.iter().find(|(_, site)| site.get_ref().url.is_some() == site.get_ref().path.is_some()) {
            Some((name, site)) => {
                Err(error_at(site.span().start, &format!("the site {name} needs either url or path")))
            }
            None => Ok(config),
        }
    }
}
