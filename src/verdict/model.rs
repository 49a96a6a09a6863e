//! The one result model. `report.json` is this, serialised; every other report is a view of it.

use serde::{Deserialize, Serialize};

pub use crate::capture::model::Side;
use crate::capture::model::{Event, Failure, Note};
pub use crate::diff::BodyExcerpt;
use crate::support::diagnostic::Location;
use crate::support::digest::short_digest;
use crate::support::geometry::Rect;

/// The version of `report.json`. Adding a field does not change it.
pub const REPORT_VERSION: u32 = 1;

/// The whole result of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// `compare`, `run`, `test`, `tour`, `merge` or `mcp`.
    pub command: String,
    /// When the run began, in RFC 3339 form.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
    /// The baseline site as the user named it; only a comparison has one.
    pub baseline: Option<String>,
    /// The target site as the user named it.
    pub target: String,
    /// The environment, build type and features, and where each came from.
    pub context: Option<String>,
    /// 0 passed, 1 failed, 3 could not compare.
    pub exit_code: u8,
    /// One for each journey, `.http` file or page, ordered by id.
    pub outcomes: Vec<Outcome>,
    /// Every distinct change, listed once; those that fail come first, and among them the worst.
    pub changes: Vec<Change>,
    /// Rules that explained nothing.
    pub stale_rules: Vec<RuleLine>,
    /// The git revision that `--base` named.
    pub base: Option<String>,
    /// Stale rules that were already there at `base`, and so fail nothing.
    pub inherited_rules: Vec<RuleLine>,
    /// The file in `rules/changes` for the rules of accepted changes, if any change is unexplained.
    pub rule_file: Option<String>,
    /// What fails the run as a whole, such as every page landing on a login form.
    pub problems: Vec<String>,
    /// What was not covered, over the whole run.
    pub not_covered: Vec<Gap>,
    /// What the run did to the user's files, such as recording rules.
    pub edits: Vec<String>,
    /// An agent's verdict on a brief, which is apart from whether the run worked.
    pub assessment: Option<Assessment>,
}

/// The result of one journey, `.http` file or page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// `area/name` or a page's path, then the viewport or colour scheme if the run has several.
    pub id: String,
    /// Its file, relative to the root. A page has none.
    pub file: Option<String>,
    /// How it ended.
    pub status: Status,
    /// Why it was skipped.
    pub skip_reason: Option<String>,
    /// How long it took.
    pub seconds: f64,
    /// The steps that failed.
    pub failures: Vec<StepFailure>,
    /// How much was compared.
    pub compared: Compared,
    /// Why a page was not drawn, if it was not.
    pub proof: Option<Proof>,
    /// What was not covered here, as indexes into [`Report::not_covered`].
    pub not_covered: Vec<usize>,
    /// The screenshots that differ.
    pub images: Vec<ImageSet>,
    /// What a tour found, apart from its checkpoints.
    pub findings: Vec<Finding>,
    /// What a tour saw.
    pub checkpoints: Vec<Checkpoint>,
    /// Steps, requests and console messages on the target. Unchanged pages keep none.
    pub timeline: Vec<Event>,
    /// How it compares with earlier runs.
    pub trend: Option<Trend>,
}

/// How a journey ended, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It does not apply to this run.
    Skipped,
    /// Everything is explained.
    #[default]
    Passed,
    /// It passed on a retry.
    Flaky,
    /// An unexplained difference, a stale rule or a failed step.
    Failed,
    /// Its set-up failed.
    Blocked,
    /// It could not be compared.
    Broken,
}

impl Status {
    /// The exit code that this status asks for.
    pub fn exit_code(self) -> u8 {
        match self {
            Status::Skipped | Status::Passed | Status::Flaky => 0,
            Status::Failed | Status::Blocked => 1,
            Status::Broken => 3,
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Status::Skipped => "skipped",
            Status::Passed => "passed",
            Status::Flaky => "flaky",
            Status::Failed => "failed",
            Status::Blocked => "blocked",
            Status::Broken => "broken",
        }
    }
}

/// A failed step, with what a reader needs to find it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepFailure {
    /// Where it failed; none if on both sites alike, or if the run has one site.
    pub side: Option<Side>,
    /// The step's file and line. A page has none.
    pub location: Option<Location>,
    /// The step and its error.
    pub failure: Failure,
    /// The lines around the step, each with its number.
    pub excerpt: Vec<(usize, String)>,
    /// `failure.png`, relative to the artifacts folder.
    pub screenshot: Option<String>,
}

/// How many things of each kind were compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compared {
    /// Accessibility trees.
    pub trees: usize,
    /// Text reads.
    pub texts: usize,
    /// Lists of named fields, such as a page's head or its forms.
    #[serde(default)]
    pub facts: usize,
    /// HTTP responses, and statuses of pages.
    pub responses: usize,
    /// Screenshots.
    pub screenshots: usize,
    /// States of a page beyond its first: other windows, opened things, and kinds of control hovered and focused.
    #[serde(default)]
    pub states: usize,
}

/// What showed that a page looks the same on both sites, so that it was not drawn. The cheapest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// It has no script, and the sites served the same bytes for it and for all that it loads.
    SameFiles,
    /// The same, but for comments, the tooltips of links and data in its head, which were compared as facts.
    SameMarkup,
    /// Once it had loaded, its markup, style sheets, images and fonts were the same.
    SameDocument,
    /// Its markup, images, fonts and layout were the same, and no style rule that differs applies to it.
    SameStyles,
}

/// A difference, with every place where it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// As a person would say it: `navigation > added link "Gifts"`.
    pub summary: String,
    /// The step or request that read it, without a page's path.
    pub step: String,
    /// What it means for the verdict.
    pub standing: Standing,
    /// How bad it is.
    #[serde(default)]
    pub rank: Rank,
    /// Its symptoms, or examples of the like changes that it stands for.
    #[serde(default)]
    pub folded: Vec<String>,
    /// The baseline's value, line or subtree.
    pub old: Option<String>,
    /// The target's value, line or subtree.
    pub new: Option<String>,
    /// For a change in a JSON body: the baseline's and the target's lines around it.
    #[serde(default)]
    pub bodies: Option<[BodyExcerpt; 2]>,
    /// The rules that explain it.
    pub explained_by: Vec<RuleLine>,
    /// For noise: what was seen to vary, with the values that it took.
    pub noise_reason: Option<String>,
    /// The rule that would explain it, if none does.
    pub suggestion: Option<Suggestion>,
    /// Where it was found, ordered by outcome.
    pub occurrences: Vec<Occurrence>,
}

/// How bad a change is, worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    /// A lost page, an error, a dead control or other harm.
    Broken,
    /// What a page says.
    #[default]
    Content,
    /// What search engines and servers see.
    Metadata,
    /// Styles and pixels.
    Looks,
}

impl Rank {
    pub(crate) const ALL: [Rank; 4] = [Rank::Broken, Rank::Content, Rank::Metadata, Rank::Looks];

    pub(crate) fn label(self) -> &'static str {
        match self {
            Rank::Broken => "Broken",
            Rank::Content => "Content",
            Rank::Metadata => "Metadata",
            Rank::Looks => "Looks",
        }
    }
}

/// What a difference means for the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// No rule explains it, so the run fails.
    Unexplained,
    /// Pixels that no rule explains, under `--image-diff report`.
    Reported,
    /// It varies by itself on both sites.
    Noise,
    /// A rule explains it.
    Explained,
}

/// One journey or page with a change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occurrence {
    /// The [`Outcome::id`].
    pub outcome: String,
    /// The line of the step that read it, or 0 for a page.
    pub line: usize,
    /// The steps that had acted on the target's page when it was read, such as `click #menu`, the latest last. Empty
    /// for a page as it loaded, and for a request.
    #[serde(default)]
    pub actions: Vec<String>,
    /// How often it occurs there.
    pub count: usize,
    /// An index into [`Outcome::images`], if the change shows in a screenshot.
    pub image: Option<usize>,
    /// Where in that screenshot's diff image.
    pub regions: Vec<Rect>,
    /// The elements that changed, each as a box in the baseline's screenshot and one in the target's.
    #[serde(default)]
    pub outlines: Vec<[Rect; 2]>,
}

/// A rule as it stands in its file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RuleLine {
    /// Its file and line.
    pub location: Location,
    /// The line without its comment.
    pub text: String,
}

/// A rule to paste into a `.differences` file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Suggestion {
    /// What goes after `## `.
    pub heading: String,
    /// The rule's line.
    pub rule: String,
}

impl Suggestion {
    /// Names the rule to `journeys review --serve`, which so writes no rule but the one that was shown.
    pub(crate) fn digest(&self) -> String {
        short_digest(format!("{}\n{}", self.heading, self.rule))
    }
}

/// Two screenshots that differ. Paths are relative to the artifacts folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImageSet {
    /// The screenshot's path as the step gave it.
    pub name: String,
    /// The baseline's PNG.
    pub baseline: String,
    /// The target's PNG.
    pub target: String,
    /// The diff PNG, as wide and as tall as the larger of the two.
    pub diff: String,
    /// Width and height.
    pub baseline_size: (u32, u32),
    /// Width and height.
    pub target_size: (u32, u32),
    /// Pixels that were added, removed or changed; those that only moved are not counted.
    pub changed_pixels: u64,
    /// The changed regions of the diff PNG, from the top.
    pub regions: Vec<Rect>,
}

/// Something not covered, and on how many journeys or pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    /// What was not covered.
    pub note: Note,
    /// How many journeys or pages it concerns; 0 for the run as a whole.
    pub count: usize,
}

/// How a journey's result compares with earlier runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// It passed last time.
    NewlyFailing,
    /// It failed last time too.
    StillFailing,
    /// It failed last time and passes now.
    Fixed,
    /// It has gone back and forth.
    Flaky,
}

/// Something that a tour's reviewer should look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// The checkpoint or step.
    pub place: String,
    /// What is wrong.
    pub message: String,
}

/// How much a finding matters, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A visitor is stopped or misled.
    Fail,
    /// A visitor is hindered, or the capture is incomplete.
    Warn,
    /// Worth knowing.
    Info,
}

/// The files of one `checkpoint` at one viewport, relative to the artifacts folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// As the journey names it.
    pub name: String,
    /// `desktop`, `phone` or a size that was asked for, then the colour scheme if there are several.
    pub viewport: String,
    /// The full-page PNG.
    pub screenshot: String,
    /// The accessibility tree as text.
    pub tree: String,
    /// axe's violations as JSON; none if axe failed.
    pub axe: Option<String>,
}

/// An agent's verdict on a brief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assessment {
    /// The brief's goal.
    pub goal: String,
    /// `passed`, `failed`, `blocked` or `inconclusive`.
    pub verdict: String,
    /// The agent's own words.
    pub summary: String,
    /// One for each of the brief's pass criteria.
    pub criteria: Vec<Criterion>,
    /// Only from `journeys direct`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spent: Option<Spent>,
}

/// What a model used to walk a brief.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spent {
    /// As `PROVIDER/NAME`.
    pub model: String,
    /// Its tool calls, and its answers that had none.
    pub steps: u64,
    /// As the provider counted them, over all requests.
    pub input_tokens: u64,
    /// The same, for its answers.
    pub output_tokens: u64,
}

/// One pass criterion of a brief, as an agent judged it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Criterion {
    /// As the brief has it.
    pub text: String,
    /// `passed`, `failed`, `blocked` or `inconclusive`.
    pub verdict: String,
    /// The steps that the agent cited, each with what it gave.
    pub evidence: Vec<String>,
}
