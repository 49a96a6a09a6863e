//! The flags that several commands share, and the checked options that they become.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use url::Url;

use crate::capture::http::HttpOptions;
#[cfg(feature = "openapi")]
use crate::capture::http::OpenApi;
use crate::capture::plan::EvidenceOptions;
use crate::pipeline::options::{
    ContextOptions, Edits, Outputs, PageOptions, RuleDestination, RunOptions, SiteOptions, Writing,
};
use crate::sources::discovery::Selection;
use crate::sources::journey::{ColorScheme, Viewport};
use crate::sources::patterns::{HostPattern, UrlGlob};
use crate::sources::site::UserAgent;
use crate::support::error::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// Use this file, folder or glob in place of the usual folders; Markdown files give their code fences
    #[arg(long, value_name = "PATH|GLOB")]
    journeys: Vec<String>,
    /// Only journeys in these folders under journeys/
    #[arg(long, value_name = "AREA", value_delimiter = ',')]
    area: Vec<String>,
    /// Only these journeys, as area/name
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Only journeys with any of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    tag: Vec<String>,
    /// Only journeys whose files have changed since the branch left this git revision
    #[arg(long, value_name = "REF")]
    changed_only: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Context")]
pub struct ContextFlags {
    /// The environment, for @requires env: and http-client.env.json [default: the site's name]
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// The build type, for @requires build-type:
    #[arg(long, value_name = "NAME")]
    build_type: Option<String>,
    /// The features that are on
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    feature: Vec<String>,
    /// The page whose meta tags give the build type and features [default: the base URL]
    #[arg(long, value_name = "PAGE")]
    probe: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct EditFlags {
    /// Write a rule for each unexplained difference: under rules/, or to a FILE in rules/changes or one that the rules include?
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    record: Option<Option<String>>,
    /// Delete stale rules, and the files that this empties: those under rules/, or those in FILE
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    prune: Option<Option<String>>,
    /// Only list the stale rules that were already there at this git revision, such as origin/main
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Where reports and images go [default: .artifacts/journeys]
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
    /// Write a JUnit report too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A folder of earlier report.json files, to tell newly failing, fixed and flaky journeys by
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// Open report.html at the end
    #[arg(long)]
    pub open: bool,
    /// Print every step, request, page and change
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Safety")]
struct SafetyFlags {
    /// Load from these hosts and the site's own only; *.example.com covers a domain
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    allow: Vec<HostPattern>,
    /// Let requests that write, and WebSocket messages, go to URLs that match
    #[arg(long, value_name = "GLOB")]
    writable: Vec<UrlGlob>,
    /// Go on without the answers from URLs that match, if they are blocked writes or a capture lacks them
    #[arg(long, value_name = "GLOB")]
    without: Vec<UrlGlob>,
    /// Run the files marked @mutates, and let those write
    #[arg(long)]
    allow_mutations: bool,
    /// Let everything write
    #[arg(long)]
    allow_writes: bool,
    /// Let nothing write but a site's login file, whatever journeys.toml says
    #[arg(long, conflicts_with_all = ["writable", "allow_mutations", "allow_writes"])]
    read_only: bool,
    /// Let @before and @after run programs
    #[arg(long)]
    allow_scripts: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Browser")]
struct BrowserFlags {
    /// The window's size; each one given is a pass of its own [default: 1280x800]
    #[arg(long, value_name = "WxH")]
    viewport: Vec<Viewport>,
    /// light or dark; each one given is a pass of its own [default: light]
    #[arg(long, value_name = "SCHEME", value_delimiter = ',')]
    color_scheme: Vec<ColorScheme>,
    /// Send this header to the site's own origin; its value may be $env:NAME
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Send this user agent
    #[arg(long, value_name = "TEXT")]
    user_agent: Option<String>,
    /// Send Chrome's user agent, without journeys/VERSION
    #[arg(long, conflicts_with = "user_agent")]
    real_user_agent: bool,
    /// Use a browser that is running already: a CDP endpoint or a WebDriver server
    #[arg(long, value_name = "URL")]
    browser: Option<Url>,
    /// Save failure.png when a step fails
    #[arg(long)]
    screenshot_on_failure: bool,
    /// Save a screenshot after every step
    #[arg(long)]
    auto_screenshot: bool,
    /// Save a video of each journey; needs ffmpeg
    #[arg(long)]
    video: bool,
}

#[derive(Args)]
#[command(next_help_heading = ".http files")]
struct HttpFlags {
    /// Set a variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// The variable that stands for the site [default: host]
    #[arg(long, value_name = "NAME")]
    host_variable: Option<String>,
    /// Record this response header too
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    record_header: Vec<String>,
    /// Check responses against this OpenAPI document
    #[cfg(feature = "openapi")]
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
struct PaceFlags {
    /// How many journeys or pages run at once [default: 4; for pages, up to 8 by cores and latency]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    /// Run a journey again, up to N times, if a step fails; a pass then is called flaky
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    /// Begin nothing more after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Pass even if every journey was skipped
    #[arg(long)]
    allow_all_skipped: bool,
    /// First wait for the sites to answer, for this long at most, as in 90s or 10m [default: 5m]
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "5m", value_parser = duration)]
    wait_for: Option<Duration>,
}

#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    safety: SafetyFlags,
    #[command(flatten)]
    browser: BrowserFlags,
    #[command(flatten)]
    http: HttpFlags,
    #[command(flatten)]
    pace: PaceFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = if text.bytes().all(|byte| byte.is_ascii_digit()) { format!("{text}s") } else { text.to_owned() };
    let signed: Option<jiff::SignedDuration> = with_unit.parse().ok();
    signed.and_then(|it| it.try_into().ok()).ok_or("write a time such as 90s or 10m")
}

/// A value that lacks its `separator` is not repeated in the error, as it may be a secret.
fn pairs(flag: &str, values: &[String], separator: char) -> Result<Vec<(String, String)>> {
    let pair = |text: &String| {
        text.split_once(separator).map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
    };
    let pairs: Option<Vec<_>> = values.iter().map(|text| pair(text).filter(|(name, _)| !name.is_empty())).collect();
    pairs.ok_or_else(|| Error::Usage(format!("{flag} takes a name, '{separator}' and a value")))
}

impl SelectionFlags {
    pub fn resolve(&self, allow_programs: bool) -> Selection {
        let (journeys, areas, ids, tags) =
            (self.journeys.clone(), self.area.clone(), self.only.clone(), self.tag.clone());
        Selection { journeys, areas, ids, tags, changed_since: self.changed_only.clone(), allow_programs }
    }
}

impl ContextFlags {
    pub fn resolve(&self) -> ContextOptions {
        let named = self.feature.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let features = (!self.feature.is_empty()).then(|| named.collect());
        ContextOptions {
            env: self.env.clone(),
            build_type: self.build_type.clone(),
            features,
            probe: self.probe.clone(),
        }
    }
}

impl EditFlags {
    pub fn resolve(&self) -> Result<Edits> {
        let file = |flag: &str, given: &Option<Option<String>>| match given {
            Some(Some(path)) if !path.ends_with(".differences") => Err(Error::Usage(format!(
                "{flag} takes a .differences file, and {path} is none. If it is a site, put {flag} after the sites"
            ))),
            _ => Ok(given.clone().map(|path| path.map_or(RuleDestination::Own, RuleDestination::Named))),
        };
        Ok(Edits {
            record: file("--record", &self.record)?,
            prune: file("--prune", &self.prune)?,
            base: self.base.clone(),
        })
    }
}

impl OutputFlags {
    pub fn resolve(&self) -> Result<Outputs> {
        if let Some(missing) = self.history.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Usage(format!("--history: there is no folder {}", missing.display())));
        }
        Ok(Outputs { artifacts: self.artifacts.clone(), junit: self.junit.clone(), history: self.history.clone() })
    }
}

#[derive(Args)]
pub struct PageFlags {
    /// The pages that FILE lists: a path or URL on each line, a CSV or TSV export, or a sitemap
    #[arg(long, value_name = "FILE", help_heading = "Pages")]
    pages: Option<PathBuf>,
    /// Every page that the sitemaps list or that links lead to
    #[arg(long, help_heading = "Pages")]
    crawl: bool,
    /// Only pages whose path matches, as in '/docs/**'
    #[arg(long, value_name = "GLOB", help_heading = "Pages")]
    include: Vec<UrlGlob>,
    /// No pages whose path matches
    #[arg(long, value_name = "GLOB", help_heading = "Pages")]
    exclude: Vec<UrlGlob>,
    /// Stop after this many pages [default: 2000 in a crawl]
    #[arg(long, value_name = "N", help_heading = "Pages")]
    max_pages: Option<std::num::NonZeroUsize>,
}

impl PageFlags {
    pub fn resolve(self) -> PageOptions {
        let PageFlags { pages, crawl, include, exclude, max_pages } = self;
        PageOptions { list: pages, crawl, include, exclude, max_pages: max_pages.map(usize::from) }
    }
}

impl RunFlags {
    pub fn resolve(&self) -> Result<RunOptions> {
        let RunFlags { safety, browser, http, pace, .. } = self;
        let writing = match safety {
            SafetyFlags { read_only: true, .. } => Writing::Never,
            SafetyFlags { allow_writes: true, .. } => Writing::Always,
            SafetyFlags { allow_mutations: true, .. } => Writing::WhereMarked,
            _ => Writing::AsConfigured,
        };
        Ok(RunOptions {
            selection: self.selection.resolve(safety.allow_scripts),
            context: self.context.resolve(),
            site: SiteOptions {
                untrusted: Vec::new(),
                headers: pairs("--header", &browser.header, ':')?,
                user_agent: browser
                    .user_agent
                    .clone()
                    .map(UserAgent::Custom)
                    .or(browser.real_user_agent.then_some(UserAgent::Real)),
                allow: safety.allow.clone(),
                writable: safety.writable.clone(),
                without: safety.without.clone(),
                writing,
            },
            http: HttpOptions {
                host_variable: http.host_variable.clone(),
                variables: pairs("--var", &http.var, '=')?,
                record_headers: http.record_header.clone(),
                env_required: self.context.env.is_some(),
                #[cfg(feature = "openapi")]
                openapi: http.openapi.as_deref().map(OpenApi::load).transpose()?.map(std::sync::Arc::new),
                ..HttpOptions::default()
            },
            evidence: EvidenceOptions {
                every_step: browser.auto_screenshot,
                on_failure: browser.screenshot_on_failure,
                video: browser.video,
            },
            outputs: self.output.resolve()?,
            viewports: browser.viewport.clone(),
            color_schemes: browser.color_scheme.clone(),
            parallel: pace.parallel.map(|parallel| parallel.get().min(1024)),
            retries: pace.retries,
            fail_fast: pace.fail_fast,
            allow_all_skipped: pace.allow_all_skipped,
            wait_for: pace.wait_for,
            browser: browser.browser.clone(),
            interrupted: Default::default(),
        })
    }
}
