//! The commands, with the flags that each has for itself.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::flags::{ContextFlags, EditFlags, OutputFlags, PageFlags, RunFlags, SelectionFlags};

#[derive(Parser)]
#[command(name = "journeys", version, max_term_width = 110)]
#[command(about = "Compares two deployments of a website and says what a visitor will find different")]
#[command(after_help = "Exit codes: 0 passed, 1 failed, 2 usage or a file that does not parse, 3 could not compare")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compare two sites: by the files in journeys/compare, or else page by page
    Compare(Box<CompareArguments>),
    /// Store what a site serves now, to compare with it later
    Capture(Box<CaptureArguments>),
    /// Run journeys and .http files on one site, judged by their expect lines
    Run(Box<RunArguments>),
    /// Run them, and compare what they read with verified transcripts
    Test {
        #[command(flatten)]
        run: Box<RunArguments>,
        /// Use the transcripts NAME.VARIANT.verified.*
        #[arg(long, value_parser = variant)]
        variant: Option<String>,
    },
    /// Accept or leave each change of the last comparison, and each transcript that the last test received
    Review(ReviewArguments),
    /// Make received transcripts the verified ones
    Accept(PendingArguments),
    /// Throw received transcripts away
    Reject(PendingArguments),
    /// List the journeys with their tags and requirements
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        selection: SelectionFlags,
    },
    /// Parse every journey, .http file and rule, and run nothing
    Check {
        /// Check this file, folder or glob only
        #[arg(long, value_name = "PATH|GLOB")]
        journeys: Vec<String>,
    },
    /// Compare two PNG files, or two folders of them
    ImageDiff {
        /// A PNG file or a folder
        baseline: PathBuf,
        /// The same
        target: PathBuf,
        /// Write the diff image here; for folders, a folder
        #[arg(long, value_name = "PATH")]
        out: Option<PathBuf>,
        /// The largest difference in a colour channel, of 255, that counts as none
        #[arg(long, value_name = "N", default_value_t = 0)]
        image_threshold: u8,
    },
    /// Join the shards of a comparison into one verdict and one report
    Merge {
        /// The artifacts folder of each shard
        #[arg(required = true, value_name = "DIR")]
        shards: Vec<PathBuf>,
        #[command(flatten)]
        edits: EditFlags,
        #[command(flatten)]
        output: OutputFlags,
    },
    /// Walk journeys at desktop and phone size, for a reviewer to look at
    Tour(Box<TourArguments>),
    /// Write journeys out for another tool
    #[command(subcommand)]
    Export(Export),
    /// Serve the Model Context Protocol on standard input and output, for a coding agent
    #[cfg(feature = "mcp")]
    Mcp(Box<McpArguments>),
    /// Have a model walk briefs, give a verdict on each, and save its steps as a journey
    #[cfg(feature = "direct")]
    Direct(Box<DirectArguments>),
    /// Write a journeys.toml, a first journey and a CI workflow
    Init {
        /// The URL or folder of the site that visitors have now
        baseline: Option<String>,
        /// The URL or folder of the next release
        target: Option<String>,
    },
    /// Manage the browser
    #[command(subcommand)]
    Browser(Browser),
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct CompareArguments {
    /// A name from journeys.toml, a URL, a folder or a capture [default: prod]
    pub baseline: Option<String>,
    /// The same [default: edge]
    pub target: Option<String>,
    #[command(flatten)]
    pub pages: PageFlags,
    /// What a difference in pixels means [default: fail for pages, report for a journey's screenshots]
    #[arg(long, value_name = "MODE", help_heading = "Verdict")]
    pub image_diff: Option<ImageDiff>,
    /// The largest difference in a colour channel, of 255, that counts as none
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Verdict")]
    pub image_threshold: u8,
    /// What becomes of things that vary by themselves on both sites
    #[arg(long, value_name = "MODE", default_value = "allow", help_heading = "Verdict")]
    pub noise: Noise,
    /// Compare JSON bodies by their kinds of value only
    #[arg(long, overrides_with = "values", help_heading = "Verdict")]
    pub shapes: bool,
    /// Compare JSON bodies by value, which is the default
    #[arg(long, help_heading = "Verdict")]
    pub values: bool,
    /// Use what the last run read from the baseline, wherever it still applies
    #[arg(long, help_heading = "Saving time")]
    pub reuse_baseline: bool,
    /// Compare pages only as they load: no other windows, opened menus, hover, focus or harm
    #[arg(long, help_heading = "Saving time")]
    pub no_explore: bool,
    /// Draw every page, even those that are proved the same
    #[arg(long, help_heading = "Saving time")]
    pub draw_all: bool,
    /// Visit nothing, and judge the last run's differences by the rules as they are now
    #[arg(long, conflicts_with_all = ["shard", "reuse_baseline"], help_heading = "Saving time")]
    pub rejudge: bool,
    /// Compare only part K of N; `journeys merge` gives the verdict
    #[arg(long, value_name = "K/N", value_parser = shard, conflicts_with_all = ["record", "prune"], help_heading = "Saving time")]
    pub shard: Option<(u32, u32)>,
    #[command(flatten)]
    pub edits: EditFlags,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct CaptureArguments {
    /// A name from journeys.toml, a URL or a folder
    #[arg(default_value = "prod")]
    pub site: String,
    /// The file to write, such as before.warc.gz
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub pages: PageFlags,
    /// Capture pages only as they load, for a comparison with --no-explore
    #[arg(long, help_heading = "Pages")]
    pub no_explore: bool,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ImageDiff {
    Report,
    Fail,
    Off,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Noise {
    Allow,
    Fail,
}

#[derive(Args)]
pub struct RunArguments {
    /// A name from journeys.toml, a URL or a folder [default: the site named local, or the only one]
    pub site: Option<String>,
    /// The same as SITE
    #[arg(long, value_name = "SITE", conflicts_with = "site")]
    pub url: Option<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct TourArguments {
    /// The journeys to walk; with none, they are listed
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    /// Walk every journey
    #[arg(long, conflicts_with = "ids")]
    pub all: bool,
    /// A name from journeys.toml, a URL or a folder
    #[arg(long, value_name = "SITE")]
    pub url: Option<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct ReviewArguments {
    /// Review the changes in the report's page, which is served on 127.0.0.1 until Ctrl-C
    #[arg(long)]
    pub serve: bool,
    /// The same, and open that page
    #[arg(long)]
    pub open: bool,
    /// Write the rules to this file in rules/changes [default: the one named after the git branch]
    #[arg(long, value_name = "FILE")]
    pub record: Option<String>,
    /// The comparison's artifacts folder [default: .artifacts/journeys]
    #[arg(long, value_name = "DIR")]
    pub artifacts: Option<PathBuf>,
}

#[derive(Args)]
pub struct McpArguments {
    /// A file with a goal, pass criteria and a tester profile, served as a prompt
    #[arg(long, value_name = "FILE")]
    pub brief: Option<PathBuf>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct DirectArguments {
    /// Files with a goal and pass criteria, or folders of them
    #[arg(value_name = "BRIEF", required = true)]
    pub briefs: Vec<PathBuf>,
    /// The model that the briefs and the pages are sent to. PROVIDER is anthropic, openai, google or compatible
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: String,
    /// The address of its API, as in http://localhost:8080/v1
    #[arg(long, value_name = "URL")]
    pub model_url: Option<url::Url>,
    /// A text file that describes the tester, for briefs with no profile of their own
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// Send the model no screenshots
    #[arg(long)]
    pub text_only: bool,
    /// The most tool calls for one brief
    #[arg(long, value_name = "N", default_value_t = 40)]
    pub max_steps: u64,
    /// Ask no more once one brief has used this many tokens, in and out
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    pub max_tokens: u64,
    /// The most time for one brief, as in 90s or 10m
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = super::flags::duration)]
    pub max_time: std::time::Duration,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct PendingArguments {
    /// The journeys whose transcripts are meant
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    /// Every transcript that is waiting
    #[arg(long)]
    pub all: bool,
}

#[derive(Subcommand)]
pub enum Export {
    /// Write an Elastic Synthetics project for the files marked @monitor
    Synthetics(Box<SyntheticsArguments>),
}

#[derive(Args)]
pub struct SyntheticsArguments {
    /// The site to monitor: a name from journeys.toml or a URL
    #[arg(long, value_name = "SITE")]
    pub url: String,
    /// The project's folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Elastic's project id [default: the site's host and environment]
    #[arg(long, value_name = "ID")]
    pub project: Option<String>,
    /// Where the project is pushed to
    #[arg(long, value_name = "URL")]
    pub kibana_url: Option<String>,
    /// The Kibana space
    #[arg(long, value_name = "NAME")]
    pub space: Option<String>,
    /// Let @alert pagerduty take effect; for prod only
    #[arg(long)]
    pub paging: bool,
    /// Write a project with no monitors, which deletes them all when it is pushed
    #[arg(long)]
    pub allow_empty: bool,
    /// Say what would be written, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub context: ContextFlags,
}

#[derive(Subcommand)]
pub enum Browser {
    /// Download Chrome's headless shell into the user's cache
    Install {
        /// A server with the layout of Chrome for Testing's
        #[arg(long, value_name = "URL", env = "JOURNEYS_BROWSER_MIRROR", hide_env_values = true)]
        mirror: Option<String>,
    },
}

fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let numbers = text.split_once('/').and_then(|(number, shards)| Some((number.parse().ok()?, shards.parse().ok()?)));
    numbers
        .filter(|(number, shards)| (1..=*shards).contains(number) && *shards <= 10_000)
        .ok_or("write K/N, with K from 1 to N, as in 2/3")
}

fn variant(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty()
        && text.trim_matches('.') == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    is_name.then(|| text.to_owned()).ok_or("write letters, digits, '.', '_' and '-', with no dot at either end")
}
