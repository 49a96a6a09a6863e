//! Turns a site's name, URL or folder into a site that can be visited.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

use crate::archive::{Archive, FOLDER_ORIGIN, Summary};
use crate::capture::serve::{FolderServer, serve_folder};
use crate::pipeline::options::{ContextOptions, SiteOptions, Writing};
use crate::sources::config::{SiteConfig, SiteUrl};
use crate::sources::project::{CONFIG_FILE, Project};
use crate::sources::script::Script;
use crate::sources::site::{Credentials, Site, UserAgent, Writes, is_local, without_secrets};
use crate::support::error::{Error, Result};
use crate::support::files::read_text;
use crate::support::secrets::Secrets;
use crate::support::wording::did_you_mean;

static UNCONFIGURED: std::sync::LazyLock<SiteConfig> = std::sync::LazyLock::new(SiteConfig::default);

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Address {
    Url(Url),
    Folder(PathBuf),
    Capture(PathBuf),
}

pub struct NamedSite<'a> {
    pub label: String,
    pub address: Address,
    pub env: Option<String>,
    pub config: &'a SiteConfig,
    pub archive: Option<Arc<Archive>>,
    /// From the URL as it was given.
    credentials: Option<Credentials>,
}

pub struct OpenSite {
    pub site: Site,
    pub login: Option<Script>,
    pub server: Option<FolderServer>,
}

impl<'a> NamedSite<'a> {
    pub fn find(project: &'a Project, word: &str) -> Result<NamedSite<'a>> {
        let sites = &project.config.sites;
        if let Some(config) = sites.get(word).map(toml::Spanned::get_ref) {
            let found = match (&config.url, &config.path) {
                (Some(url), _) => NamedSite::at_url(url.0.0.clone()),
                (None, path) => {
                    NamedSite::on_disk(word, project.home.join(path.as_ref().expect("checked as it was read")))?
                }
            };
            let as_captured = found.archive.as_ref().and_then(|archive| archive.summary.env.clone());
            let env = Some(config.env.clone().or(as_captured).unwrap_or(word.to_owned()));
            return Ok(NamedSite { label: word.to_owned(), env, config, ..found });
        }
        if word.contains("://") {
            let mistyped = |message| Error::Usage(format!("{}: {message}", without_secrets(word)));
            let SiteUrl(url) = word.parse().map_err(mistyped)?;
            return Ok(NamedSite::at_url(url).configured_by(project));
        }
        if project.locate(word).exists() || word.ends_with(".warc.gz") {
            return Ok(NamedSite::on_disk(word, project.locate(word))?.configured_by(project));
        }
        let word = &without_secrets(word);
        let known: Vec<&str> = sites.keys().map(String::as_str).collect();
        let hint = match did_you_mean(word, known.iter().copied()) {
            _ if word.contains(['.', ':']) && !word.starts_with('.') => {
                format!("; for a URL, write http://{word} or https://{word}")
            }
            _ if known.is_empty() => ". Give two URLs or folders, or run `journeys init`".to_owned(),
            hint if hint.is_empty() => format!(". Its sites are: {}", known.join(", ")),
            hint => hint,
        };
        Err(Error::Usage(format!("{word} is not a URL, a folder, a capture or a site in {CONFIG_FILE}{hint}")))
    }

    fn at_url(mut url: Url) -> NamedSite<'a> {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials =
            Credentials { user: decode(url.username()), password: decode(url.password().unwrap_or_default()) };
        let credentials = Some(credentials).filter(|it| !it.user.is_empty() || !it.password.is_empty());
        // Neither fails on an http URL.
        let _ = (url.set_username(""), url.set_password(None));
        let Site { label, mut base, query, .. } = Site::at(url);
        query.add_to(&mut base);
        NamedSite {
            label,
            env: is_local(&base).then(|| "local".into()),
            address: Address::Url(base),
            config: &UNCONFIGURED,
            archive: None,
            credentials,
        }
    }

    fn on_disk(label: &str, path: PathBuf) -> Result<NamedSite<'a>> {
        let path = path
            .canonicalize()
            .map_err(|error| Error::Usage(format!("the folder or capture {label}, at {}: {error}", path.display())))?;
        let archive = path.is_file().then(|| Archive::open(&path, label).map(Arc::new)).transpose()?;
        Ok(NamedSite {
            label: label.to_owned(),
            address: if archive.is_some() { Address::Capture(path) } else { Address::Folder(path) },
            env: archive.as_ref().map_or(Some("local".into()), |archive| archive.summary.env.clone()),
            config: &UNCONFIGURED,
            archive,
            credentials: None,
        })
    }

    /// Where it is, or was when it was captured.
    fn url(&self) -> Option<Url> {
        match (&self.address, &self.archive) {
            (Address::Url(url), _) => Some(url.clone()),
            (_, archive) => archive.as_ref()?.summary.url.parse().ok(),
        }
    }

    pub fn is_a_folder(&self) -> bool {
        matches!(self.address, Address::Folder(_)) || self.archive.as_ref().is_some_and(|it| it.summary.is_of_a_folder)
    }

    /// `site` is what [`Self::open`] gave.
    pub fn folder_origin(&self, site: &Site) -> Option<String> {
        matches!(self.address, Address::Folder(_)).then(|| site.origin())
    }

    /// For a capture that begins now.
    pub fn summary_of(&self, site: &Site) -> Summary {
        Summary {
            url: self.url().map_or_else(|| format!("{FOLDER_ORIGIN}/"), String::from),
            env: site.env.clone(),
            aliases: site.aliases.clone(),
            taken_at: jiff::Timestamp::now().as_second() * 1000,
            is_of_a_folder: self.is_a_folder(),
            is_signed_in: site.is_signed_in,
            ..Summary::default()
        }
    }

    /// A URL takes the name of the site that has its host, and that site's settings if it has its origin too.
    fn configured_by(mut self, project: &'a Project) -> NamedSite<'a> {
        let Some(url) = &self.url() else { return self };
        let closeness = |config: &SiteConfig| {
            let own = config.url.as_ref().map(|own| Site::at(own.0.0.clone()));
            let is_alias = config.aliases.iter().any(|alias| Some(alias.as_str()) == url.host_str());
            match own {
                Some(own) if own.relative(url).is_some() => Some(2 + own.base.path().len()),
                Some(own) if own.is_own_origin(url) => Some(1),
                // Two ports of this machine are two sites.
                Some(own) if own.is_own_host(url) && !is_local(url) => Some(0),
                _ => is_alias.then_some(1),
            }
        };
        let sites = project
            .config
            .sites
            .iter()
            .filter_map(|(name, config)| Some((closeness(config.get_ref())?, name, config.get_ref())));
        if let Some((closeness, name, config)) = sites.max_by_key(|(closeness, ..)| *closeness) {
            self.env = Some(config.env.clone().unwrap_or(name.clone()));
            self.config = if closeness > 0 { config } else { self.config };
        }
        self
    }

    /// Reads its secrets and, for a folder, starts serving it.
    pub async fn open(
        &self,
        project: &Project,
        options: &SiteOptions,
        context: &ContextOptions,
        secrets: &Secrets,
    ) -> Result<OpenSite> {
        let (base, server) = match &self.address {
            Address::Folder(folder) => serve_folder(folder).await.map(|server| (server.url.clone(), Some(server)))?,
            _ => (self.url().ok_or_else(|| Error::Usage(format!("{} names no site", self.label)))?, None),
        };
        let captured = self.archive.as_ref().map(|archive| &archive.summary);
        // A capture needs nothing that lets a run in, and the secrets for that need not be at hand.
        let config = if captured.is_some() { &UNCONFIGURED } else { self.config };
        let misconfigured = |message: String| Error::Usage(format!("{}: {message}", self.label));
        let reveal = |name: &str, written: &str| reveal(name, written, secrets).map_err(misconfigured);
        let mut headers: Vec<(String, String)> = Vec::new();
        for (name, written) in config.headers.iter().chain(options.headers.iter().map(|(name, value)| (name, value))) {
            let value = reveal(name, written)?;
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(&value).is_err() {
                return Err(misconfigured(format!("the header {name:?} has a character that headers may not have")));
            }
            headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
            headers.push((name.clone(), value));
        }
        let configured = config.credentials.as_ref().map(|it| {
            Ok::<_, Error>(Credentials { user: reveal("user", &it.user)?, password: reveal("password", &it.password)? })
        });
        let credentials = self.credentials.clone().map(Ok).or(configured).transpose()?;
        if let Some(credentials) = &credentials {
            secrets.hide(&credentials.password, "{password}");
            secrets.hide(&credentials.basic_token(), "{credentials}");
        }
        let listed =
            self.config.allow.as_ref().unwrap_or(&project.config.allow).iter().map(|pattern| pattern.0.clone());
        let writable =
            self.config.writable.iter().map(|glob| glob.0.clone()).chain(options.writable.iter().cloned()).collect();
        let ca_pem = config.ca_file.as_ref().map(|path| read_ca_file(project, path)).transpose()?;
        let site = Site {
            label: self.label.clone(),
            env: context.env.clone().or(self.env.clone()),
            aliases: captured.map_or(&config.aliases, |it| &it.aliases).clone(),
            is_signed_in: captured.is_some_and(|it| it.is_signed_in)
                || config.login.is_some()
                || !config.cookies.is_empty()
                || credentials.is_some()
                || headers.iter().any(|(name, _)| matches!(&*name.to_lowercase(), "authorization" | "cookie")),
            headers,
            credentials,
            cookies: config
                .cookies
                .iter()
                .map(|(name, value)| Ok((name.clone(), reveal(name, value)?)))
                .collect::<Result<_>>()?,
            user_agent: options
                .user_agent
                .clone()
                .or(config.user_agent.clone().map(UserAgent::Custom))
                .unwrap_or_default(),
            ca_pem,
            allow: if options.allow.is_empty() { listed.collect() } else { options.allow.clone() },
            writes: match options.writing {
                Writing::Always => Writes::All,
                Writing::Never => Writes::Only(Vec::new()),
                Writing::Locally if is_local(&base) => Writes::Local(writable),
                _ => Writes::Only(writable),
            },
            without: self.config.without.iter().map(|glob| glob.0.clone()).chain(options.without.clone()).collect(),
            secrets: secrets.clone(),
            is_untrusted: options.untrusted.contains(&self.label),
            ..Site::at(base)
        };
        site.query.hide_tokens(secrets);
        let login = config.login.as_ref().map(|path| Script::load_login(project, path)).transpose()?;
        Ok(OpenSite { site, login, server })
    }
}

/// The value of a header, cookie or credential, with its secrets read and hidden from then on.
fn reveal(name: &str, written: &str, secrets: &Secrets) -> Result<String, String> {
    // `Bearer $env:TOKEN` has its secret in one word.
    let resolve = |word: &str| match word.find("$env:") {
        Some(1..) => Err(format!("in {name}, $env:NAME must be a word of its own")),
        _ => secrets.resolve(word),
    };
    let words = written.split(' ').map(resolve).collect::<Result<Vec<_>, _>>()?;
    let is_literal_credential =
        !written.contains("$env:") && crate::support::safety::is_credential(&name.to_lowercase());
    if let Some(token) = words.last().filter(|_| is_literal_credential) {
        secrets.hide(token, &format!("{{{name}}}"));
    }
    Ok(words.join(" "))
}

fn read_ca_file(project: &Project, path: &Path) -> Result<Vec<u8>> {
    let path = project.configured_file("ca-file", path)?;
    let name = project.name_of(&path);
    let pem = read_text(&path, &name)?.into_bytes();
    match reqwest::Certificate::from_pem_bundle(&pem) {
        Ok(certificates) if !certificates.is_empty() => Ok(pem),
        _ => Err(Error::Usage(format!("the ca-file {name} holds no certificate in PEM form"))),
    }
}
