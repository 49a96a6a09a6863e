use serde::{Deserialize, Serialize};

use super::response::Response;
use crate::browser::data::{Node, Shot};
use crate::sources::journey::{self, Command, ElementRead, PageFact, Read, Step};
use crate::sources::window::Window;

/// One thing that was read: by a step, by a request, or as a fact of the page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    /// The normalised command, the request as written, or the fact's name. Rules go by it, and code by `kind`.
    pub heading: String,
    pub kind: SectionKind,
    /// The line of the step or request.
    pub line: usize,
    /// The page's address, where that is compared too.
    pub url: Option<String>,
    /// Requests and transcripts have none.
    pub state: Option<PageState>,
    pub content: Content,
}

/// What a section means, where its content does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SectionKind {
    #[default]
    Plain,
    Html,
    /// Console messages or requests, whose order means nothing.
    Log,
    /// A log of uncaught errors and lost files.
    Errors,
    /// What timers do after the last step.
    Later,
    Anchors,
    Files,
    /// New tabs and downloads.
    Opened,
    /// Each control and text, with what keeps a visitor from it.
    Harm,
    /// What operating a control did.
    Outcome,
    /// The styles of a control that is hovered or has the focus.
    Looks,
}

/// How the page had come to be when a section was read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PageState {
    /// The address that was last opened, as the step gave it.
    pub page: String,
    pub window: Window,
    /// The steps that have acted on the page since, the latest last.
    pub actions: Vec<String>,
    /// As in "on a phone", if a listed or crawled page was read in another state than its first.
    pub phrase: String,
    /// Counts the documents that the tab has shown; DOM ids mean the same only within one.
    pub document: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    /// The status that an `open` ended with.
    Status(u16),
    Tree(Vec<Node>),
    /// Named fields, such as meta tags. A node's role is its kind; nodes are paired by role and name, in no order.
    Fields(Vec<Node>),
    Text(String),
    Screenshot(Box<Shot>),
    Response(Response),
}

impl SectionKind {
    pub fn of_read(read: &Read) -> SectionKind {
        match read {
            Read::Element(_, ElementRead::Html) => SectionKind::Html,
            Read::Console | Read::Requests { .. } => SectionKind::Log,
            Read::Errors => SectionKind::Errors,
            Read::Fact(fact) => SectionKind::of_fact(*fact),
            _ => SectionKind::Plain,
        }
    }

    pub fn of_fact(fact: PageFact) -> SectionKind {
        match fact {
            PageFact::Anchors => SectionKind::Anchors,
            PageFact::Files => SectionKind::Files,
            _ => SectionKind::Plain,
        }
    }

    /// For a transcript, which has only the step's command to go by.
    pub fn of_command(command: &str) -> SectionKind {
        match journey::parse(command, "").ok().and_then(|mut journey| journey.steps.pop()) {
            Some(Step { command: Command::Read(read), .. }) => SectionKind::of_read(&read),
            _ => SectionKind::Plain,
        }
    }
}

impl Content {
    /// In one order whatever the page's, so that a transcript and the digest of a field are the same for the same fields.
    pub fn fields(mut fields: Vec<Node>) -> Content {
        fn sort(fields: &mut [Node]) {
            fields.iter_mut().for_each(|field| sort(&mut field.children));
            fields.sort_by(|one, other| {
                (&one.role, &one.name, &one.value).cmp(&(&other.role, &other.name, &other.value))
            });
        }
        sort(&mut fields);
        Content::Fields(fields)
    }
}

impl Section {
    pub fn new(heading: impl Into<String>, url: Option<String>, content: Content) -> Section {
        Section { heading: heading.into(), kind: SectionKind::Plain, line: 0, url, state: None, content }
    }

    pub fn is_of_looks(&self) -> bool {
        self.kind == SectionKind::Looks
    }

    pub fn document(&self) -> Option<u32> {
        self.state.as_ref().map(|state| state.document)
    }
}
