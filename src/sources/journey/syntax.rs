//! A parsed journey. Words that may be `$env:NAME` are kept as written and resolved when their step runs.

use serde::Serialize;

use crate::sources::context::Condition;
use crate::sources::metadata::Metadata;
use crate::sources::patterns::{HostPattern, UrlGlob};
pub use crate::sources::window::{ColorScheme, Device, Viewport, Window};

#[derive(Clone, Debug, Default)]
pub struct Journey {
    pub metadata: Metadata,
    pub allow: Vec<HostPattern>,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
}

/// `feature CONDITION…` or `if MATCHER` up to its `end`. An `if` has no conditions, and is its block's first step.
#[derive(Clone, Debug)]
pub struct Block {
    pub line: usize,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub line: usize,
    /// The normalised command, which heads the step's section and its failure.
    pub heading: String,
    /// An index into [`Journey::blocks`].
    pub block: Option<usize>,
    /// It is taken only if the `if` before it held.
    pub is_conditional: bool,
    pub command: Command,
}

#[derive(Clone, Debug)]
pub enum Command {
    Open(String),
    History(HistoryMove),
    /// Something done to one element.
    Act(Locator, Action),
    Drag {
        from: Locator,
        to: Locator,
    },
    Scroll {
        dx: i32,
        dy: i32,
        within: Option<Locator>,
    },
    /// A chord such as `Control+a`, checked when it runs.
    Press(String),
    /// `keyboard type`: a key press per character.
    TypeKeys(String),
    /// `keyboard inserttext`.
    InsertText(String),
    Wait(Wait),
    Set(Setting),
    Clear(Log),
    Screenshot(Screenshot),
    HarStart,
    HarStop(String),
    Expect(Expect),
    If(Expect),
    /// Accepts the dialog that the next step opens, with this text for a prompt.
    AcceptDialog(Option<String>),
    /// Moves to a tab. They count from 1, in the order in which they opened.
    Tab(u32),
    Read(Read),
    Checkpoint(String),
}

impl Command {
    pub fn uploads(&self) -> &[String] {
        if let Command::Act(_, Action::Upload(files)) = self { files } else { &[] }
    }

    /// Whether it acts on the page that is open, as against opening one or looking at it.
    pub fn changes_the_page(&self) -> bool {
        use Command::*;
        matches!(
            self,
            History(_)
                | Act(..)
                | Drag { .. }
                | Scroll { .. }
                | Press(_)
                | TypeKeys(_)
                | InsertText(_)
                | Set(_)
                | Tab(_)
        )
    }

    pub fn may_open_a_dialog(&self) -> bool {
        matches!(self, Command::Open(_))
            || (self.changes_the_page() && !matches!(self, Command::Set(_) | Command::Tab(_)))
    }

    /// Whether it reads how fast the page was.
    pub fn is_timed(&self) -> bool {
        matches!(self, Command::Read(Read::Performance { .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryMove {
    Back,
    Forward,
    Reload,
}

/// Page scripts receive this as `{kind, value, …}`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Locator {
    Css {
        value: String,
    },
    /// `first` is 0 and `last` is -1.
    Nth {
        value: String,
        index: i32,
    },
    Role {
        value: String,
        name: Option<String>,
        exact: bool,
    },
    Text {
        value: String,
        exact: bool,
    },
    Label {
        value: String,
        exact: bool,
    },
    /// `placeholder`, `alt` or `title`.
    Attribute {
        attribute: &'static str,
        value: String,
        exact: bool,
    },
    TestId {
        value: String,
    },
}

impl Locator {
    pub fn css(selector: &str) -> Locator {
        Locator::Css { value: selector.to_owned() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Click,
    DoubleClick,
    Hover,
    /// `check` or `uncheck`.
    SetChecked(bool),
    Fill(String),
    Type(String),
    Select(Vec<String>),
    Focus,
    ScrollIntoView,
    Upload(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Wait {
    Milliseconds(u32),
    /// `wait SELECTOR` and `wait --text TEXT`.
    Visible(Locator),
    Url(UrlGlob),
    Load(LoadState),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadState {
    DomContentLoaded,
    Load,
    NetworkIdle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Viewport(Viewport),
    ColorScheme(ColorScheme),
    Print,
    Device(&'static Device),
    Geolocation {
        latitude: f64,
        longitude: f64,
    },
    /// `None` toggles.
    Offline(Option<bool>),
    Headers(Vec<(String, String)>),
    UserAgent(String),
    Credentials {
        user: String,
        password: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Log {
    Console,
    Errors,
    Requests,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Screenshot {
    /// Relative, with `/` separators, ending in `.png`.
    pub path: String,
    pub area: ScreenshotArea,
    /// Selectors given with `--outline`, whose matches are marked in the picture.
    pub outlines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScreenshotArea {
    Viewport,
    FullPage,
    Element(Locator),
}

#[derive(Clone, Debug)]
pub struct Expect {
    pub negated: bool,
    pub timeout_ms: Option<u32>,
    pub matcher: Matcher,
}

#[derive(Clone, Debug)]
pub enum Matcher {
    State(Locator, State),
    Text {
        target: Locator,
        inner_text: bool,
        expected: Expected,
    },
    Value(Locator, Expected),
    Attribute {
        target: Locator,
        name: String,
        expected: Option<Expected>,
    },
    Class(Locator, Expected),
    Count(Locator, u32),
    Title(Expected),
    /// [`Comparison::Equals`] means a URL glob here.
    Url(Expected),
    Request(RequestFilter),
    SameDocument,
}

impl Matcher {
    pub fn target(&self) -> Option<&Locator> {
        use Matcher::*;
        match self {
            State(target, _) | Value(target, _) | Class(target, _) | Count(target, _) => Some(target),
            Text { target, .. } | Attribute { target, .. } => Some(target),
            Title(_) | Url(_) | Request(_) | SameDocument => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Visible,
    Hidden,
    Attached,
    Checked,
    Unchecked,
    Enabled,
    Disabled,
    Focused,
    Editable,
    Empty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expected {
    pub text: String,
    pub comparison: Comparison,
    pub ignore_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equals,
    Contains,
    Regex,
}

/// The filters of `expect request` and `network requests`; all that are set must pass.
#[derive(Clone, Debug, Default)]
pub struct RequestFilter {
    pub url: Option<UrlFilter>,
    /// In upper case.
    pub method: Option<String>,
    /// Chrome's resource types, in lower case.
    pub types: Vec<String>,
    pub status: Option<std::ops::RangeInclusive<u16>>,
    pub failed: bool,
    /// In bytes of the request body.
    pub larger_than: Option<u64>,
    pub body: Option<Expected>,
}

#[derive(Clone, Debug)]
pub enum UrlFilter {
    Glob(UrlGlob),
    Substring(String),
}

#[derive(Clone, Debug)]
pub enum Read {
    Snapshot(SnapshotOptions),
    Title,
    Url,
    Fact(PageFact),
    Element(Locator, ElementRead),
    Console,
    Errors,
    Requests { filter: RequestFilter, strict: bool },
    A11y { within: Option<String>, strict: bool },
    Links { within: Option<String>, external: bool, all: bool, strict: bool },
    Performance { kind: PerformanceKind, budgets: Vec<(String, f64)> },
}

/// What `get` reads of a page as a whole, beyond what the page shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageFact {
    Head,
    Response,
    Forms,
    Anchors,
    Files,
    Dependencies,
    HiddenText,
}

impl PageFact {
    pub const ALL: [PageFact; 7] = {
        use PageFact::*;
        [Head, Response, Forms, Anchors, Files, Dependencies, HiddenText]
    };

    /// What follows `get`.
    pub fn word(self) -> &'static str {
        match self {
            PageFact::Head => "head",
            PageFact::Response => "response",
            PageFact::Forms => "forms",
            PageFact::Anchors => "anchors",
            PageFact::Files => "files",
            PageFact::Dependencies => "dependencies",
            PageFact::HiddenText => "hidden-text",
        }
    }

    pub fn command(self) -> String {
        format!("get {}", self.word())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SnapshotOptions {
    pub interactive: bool,
    pub compact: bool,
    pub urls: bool,
    pub depth: Option<u32>,
    pub within: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ElementRead {
    Text,
    Html,
    Value,
    Count,
    Attribute(String),
    Box,
    Styles,
    /// `is visible`, `is enabled` or `is checked`.
    Is(State),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerformanceKind {
    Timings,
    Vitals,
    Metrics,
}
