//! What a run is asked to do, as checked values.

use std::path::PathBuf;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use url::Url;

use crate::capture::http::HttpOptions;
use crate::capture::plan::EvidenceOptions;
use crate::sources::config::{Config, Parsed};
use crate::sources::discovery::Selection;
use crate::sources::journey::{ColorScheme, Viewport, Window};
use crate::sources::patterns::{HostPattern, UrlGlob};
use crate::sources::script::Script;
use crate::sources::site::UserAgent;
use crate::verdict::unjudged::ImageMode;

/// For every command that visits a site.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub selection: Selection,
    pub context: ContextOptions,
    pub site: SiteOptions,
    pub http: HttpOptions,
    pub evidence: EvidenceOptions,
    pub outputs: Outputs,
    pub viewports: Vec<Viewport>,
    pub color_schemes: Vec<ColorScheme>,
    pub parallel: Option<usize>,
    pub retries: u32,
    pub fail_fast: bool,
    pub allow_all_skipped: bool,
    pub wait_for: Option<Duration>,
    pub browser: Option<Url>,
    pub interrupted: CancellationToken,
}

#[derive(Clone, Default)]
pub struct ContextOptions {
    pub env: Option<String>,
    pub build_type: Option<String>,
    pub features: Option<Vec<String>>,
    pub probe: Option<String>,
}

/// These beat `journeys.toml`.
#[derive(Clone, Default)]
pub struct SiteOptions {
    pub headers: Vec<(String, String)>,
    pub user_agent: Option<UserAgent>,
    pub allow: Vec<HostPattern>,
    pub writable: Vec<UrlGlob>,
    pub without: Vec<UrlGlob>,
    pub writing: Writing,
    /// The labels of the sites that get no secrets.
    pub untrusted: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Writing {
    /// Only what `writable` allows.
    #[default]
    AsConfigured,
    /// Nothing, whatever `journeys.toml` says.
    Never,
    /// The same as configured, and anything on this machine if the site is there too.
    Locally,
    /// Files marked `@mutates` run, and may write.
    WhereMarked,
    Always,
}

#[derive(Clone, Default)]
pub struct Outputs {
    pub artifacts: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    /// A folder of earlier `report.json` files.
    pub history: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct CompareOptions {
    /// A name, a URL or a folder; by default `prod` and `edge`.
    pub sites: [Option<String>; 2],
    pub pages: PageOptions,
    /// Beats `journeys.toml`.
    pub image_mode: Option<ImageMode>,
    pub threshold: u8,
    /// Nothing is read again, and whatever varies fails.
    pub noise_fails: bool,
    pub reuse_baseline: bool,
    /// Pages are compared only at rest, in the windows that were named.
    pub no_explore: bool,
    /// Pages are drawn even where they can be proved the same.
    pub draw_all: bool,
    /// This shard's number from 1, and how many there are.
    pub shard: Option<(u32, u32)>,
    pub edits: Edits,
}

#[derive(Clone, Default)]
pub struct PageOptions {
    pub list: Option<PathBuf>,
    pub crawl: bool,
    pub include: Vec<UrlGlob>,
    pub exclude: Vec<UrlGlob>,
    pub max_pages: Option<usize>,
}

impl PageOptions {
    /// Whether `--include` and `--exclude` let a page be compared. It is relative to the base URL.
    pub fn includes(&self, page: &str) -> bool {
        let fits = |glob: &UrlGlob| glob.matches(&format!("/{page}")) || glob.matches(page);
        (self.include.is_empty() || self.include.iter().any(fits)) && !self.exclude.iter().any(fits)
    }

    /// For `robots.txt` and sitemaps, which a pattern such as `**.txt` is not meant for.
    pub fn excludes_by_name(&self, path: &str) -> bool {
        self.exclude.iter().any(|glob| glob.to_string() == path)
    }
}

#[derive(Clone, Default)]
pub struct Edits {
    pub record: Option<RuleDestination>,
    pub prune: Option<RuleDestination>,
    /// A git revision. Stale rules that were there already fail nothing, and are not pruned.
    pub base: Option<String>,
}

#[derive(Clone)]
pub enum RuleDestination {
    /// The compared file's own path under `rules/`.
    Own,
    /// From the root; `{name}` is the compared file's name.
    Named(String),
}

/// One viewport and colour scheme of a run.
#[derive(Clone)]
pub struct Variant {
    pub window: Window,
    /// What goes after an id; empty if the run has one variant.
    pub suffix: String,
}

impl RunOptions {
    /// With the windows of `journeys.toml` where no flag names any.
    pub fn with_windows_of(&self, config: &Config) -> RunOptions {
        let mut options = self.clone();
        if options.viewports.is_empty() {
            options.viewports = config.viewport.iter().map(|Parsed(viewport)| *viewport).collect();
        }
        if options.color_schemes.is_empty() {
            options.color_schemes = config.color_scheme.iter().map(|Parsed(scheme)| *scheme).collect();
        }
        options
    }

    /// An `.http` file has no window, and runs once.
    pub fn variants_for(&self, script: &Script) -> Vec<Variant> {
        if script.journey().is_some() { self.variants() } else { RunOptions::default().variants() }
    }

    pub fn color_schemes(&self) -> &[ColorScheme] {
        if self.color_schemes.is_empty() { &[ColorScheme::Light] } else { &self.color_schemes }
    }

    pub fn variants(&self) -> Vec<Variant> {
        let viewports = if self.viewports.is_empty() { &[Viewport::DESKTOP] } else { &self.viewports[..] };
        let schemes = self.color_schemes();
        let variant = |viewport: &Viewport, scheme: &ColorScheme| {
            let size = Some(format!("@{viewport}")).filter(|_| viewports.len() > 1);
            let suffix = size.into_iter().chain(Some(format!("@{scheme}")).filter(|_| schemes.len() > 1)).collect();
            Variant { window: Window::on_screen(*viewport, *scheme), suffix }
        };
        let mut variants: Vec<Variant> =
            viewports.iter().flat_map(|viewport| schemes.iter().map(move |scheme| variant(viewport, scheme))).collect();
        variants.sort_by(|one, other| one.suffix.cmp(&other.suffix));
        variants.dedup_by(|one, other| one.suffix == other.suffix);
        variants
    }
}
