//! What was read from one site, as plain data. Nothing after this stage knows about Chrome or the network.

mod layout;
mod node;
mod picture;
mod response;
mod side;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::support::secrets::Secrets;

pub use layout::*;
pub use node::*;
pub use picture::*;
pub use response::*;
pub use side::Side;

/// The heading of what timers do after the last step, and the start of each line in it that they take away.
pub const LATER: &str = "later";
pub const GONE_LATER: &str = "gone: ";
/// The heading of uncaught errors and lost files.
pub const ERRORS: &str = "errors";
pub const FAILURE_SCREENSHOT: &str = "failure.png";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Capture {
    pub sections: Vec<Section>,
    /// The step that ended the run early; the sections before it stand.
    pub failure: Option<Failure>,
    pub notes: Vec<Note>,
    pub timeline: Vec<Event>,
    /// Something was sent that may have changed the site, so this is never read a second time.
    pub wrote: bool,
    /// Everything came from files that the server called old, so a second reading need not wait for a clock to tick.
    pub is_static: bool,
    /// How long the first page took to answer.
    pub latency_ms: u32,
    /// No script ran either, so a second reading could only say the same.
    pub is_inert: bool,
    /// How many requests were turned away, or failed on the server or on the way, without that being expected.
    pub setbacks: usize,
    /// The addresses of those setbacks that a page's scripts wanted data from.
    pub failed_data: Vec<String>,
    /// The site's own files and data that did not load.
    pub lost_files: Vec<LostFile>,
    /// For each `open`: what it asked for, and where it ended if that was another page.
    pub landings: Vec<[String; 2]>,
    /// A listed or crawled page shows a password field.
    pub asks_for_password: bool,
    /// Where a listed or crawled page's links lead.
    pub links: Vec<Link>,
    /// HAR files and evidence, for the artifacts folder.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
}

impl Capture {
    pub fn first_tree(&self) -> Option<&[Node]> {
        self.sections.iter().find_map(|it| if let Content::Tree(tree) = &it.content { Some(&tree[..]) } else { None })
    }

    /// Applies `edit` to all the text that came from the site.
    pub fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        self.landings.iter_mut().flatten().chain(&mut self.failed_data).for_each(edit);
        self.lost_files.iter_mut().map(|file| &mut file.address).for_each(edit);
        for section in &mut self.sections {
            section.url.iter_mut().for_each(edit);
            match &mut section.content {
                Content::Status(_) => {}
                Content::Tree(nodes) => nodes.iter_mut().for_each(|node| node.edit_text(edit)),
                Content::Text(text) => edit(text),
                Content::Screenshot(shot) => shot.layout.iter_mut().for_each(|layout| layout.edit_text(edit)),
                Content::Response(Response { headers, body, .. }) => {
                    headers.values_mut().for_each(edit);
                    if let Body::Json(text) | Body::Events(text) | Body::Text(text) = body {
                        edit(text);
                    }
                }
            }
        }
    }

    /// Takes the secrets out of everything, messages included.
    pub fn redact(&mut self, secrets: &Secrets) {
        let redact = |text: &mut String| secrets.redact_in_place(text);
        self.edit_text(&redact);
        self.failure.iter_mut().flat_map(|it| it.url.iter_mut().chain([&mut it.message])).for_each(redact);
        self.notes.iter_mut().map(|note| &mut note.detail).for_each(redact);
        self.timeline.iter_mut().map(|event| &mut event.text).for_each(redact);
        self.links.retain(|link| secrets.redact(&link.url) == link.url);
        self.links.iter_mut().map(|link| &mut link.text).for_each(redact);
    }

    /// Takes in what another part of the same run read.
    pub fn absorb(&mut self, other: Capture) {
        self.is_static &= other.timeline.is_empty();
        self.wrote |= other.wrote;
        self.setbacks += other.setbacks;
        self.sections.extend(other.sections);
        self.notes.extend(other.notes);
        self.timeline.extend(other.timeline);
    }

    /// Of each `open` and each request.
    pub fn statuses(&self) -> impl Iterator<Item = u16> {
        self.sections.iter().filter_map(|section| match section.content {
            Content::Status(status) | Content::Response(Response { status, .. }) => Some(status),
            _ => None,
        })
    }

    pub fn shots(&self) -> impl Iterator<Item = &Shot> {
        self.sections.iter().filter_map(|section| match &section.content {
            Content::Screenshot(shot) => Some(&**shot),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostFile {
    /// Chrome's resource type, such as `Stylesheet`.
    pub kind: String,
    pub address: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    pub url: String,
    pub text: String,
    /// Its markup says that it does something other than show a page.
    pub acts: bool,
    /// It is styled or marked as such links often are.
    pub looks_like_an_action: bool,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    pub path: String,
    pub content: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    /// The normalised command, or the request as written.
    pub heading: String,
    /// The line of the step or request.
    pub line: usize,
    /// Where the page was. Requests have none.
    pub url: Option<String>,
    /// Counts the documents that the tab has shown; DOM ids mean the same only within one.
    pub document: u32,
    pub content: Content,
}

impl Section {
    pub fn new(heading: impl Into<String>, url: Option<String>, content: Content) -> Section {
        Section { heading: heading.into(), line: 0, url, document: 0, content }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    /// The status that an `open` ended with.
    Status(u16),
    Tree(Vec<Node>),
    Text(String),
    Screenshot(Box<Shot>),
    Response(Response),
}

/// A step or request that could not be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// What it means for the verdict.
    pub kind: FailureKind,
    /// The file with the step, if that is a set-up or clean-up file and not the journey itself.
    pub file: Option<String>,
    /// The step's line, or 0 where there is none.
    pub line: usize,
    /// The normalised command, or the request as written.
    pub step: String,
    /// What went wrong.
    pub message: String,
    /// Where the page was.
    pub url: Option<String>,
}

pub const INTERRUPTED: &str = "the run was interrupted";

impl Failure {
    /// One that has no line of its own, and means that the site could not be read.
    pub(crate) fn broken(step: &str, cause: impl ToString) -> Failure {
        let (step, message) = (step.to_owned(), cause.to_string());
        Failure { kind: FailureKind::Broken, file: None, line: 0, step, message, url: None }
    }

    pub(crate) fn is_interruption(&self) -> bool {
        self.message == INTERRUPTED
    }
}

/// What a failure says about the site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The site answered, but not as the step needs. Exit 1.
    Step,
    /// A `@before` file failed, so the journey did not start. Exit 1.
    Blocked,
    /// The site could not be read: no answer, a crash, a redirect elsewhere. Exit 3.
    Broken,
}

/// Something that a run did not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    /// What sort of gap it is.
    pub kind: NoteKind,
    /// The host, request or limit.
    pub detail: String,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, detail: impl Into<String>) -> Note {
        Note { kind, detail: detail.into() }
    }

    /// Lists what was not compared for one reason; `None` if there is nothing.
    pub(crate) fn naming(reason: &str, things: BTreeSet<String>) -> Option<Note> {
        const MOST_NAMED: usize = 200;
        let unnamed = things.len().saturating_sub(MOST_NAMED);
        let mut list = Vec::from_iter(things.into_iter().take(MOST_NAMED)).join(", ");
        list.extend((unnamed > 0).then(|| format!(" and {unnamed} more")));
        (!list.is_empty()).then(|| Note::new(NoteKind::NotCompared, format!("{reason}: {list}")))
    }
}

/// The sorts of gap in a run's coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// A host outside the allow list.
    RefusedHost,
    /// A beacon, socket or third-party write that the read-only guard stopped.
    BlockedWrite,
    /// A request that never ended, or a page that never came to rest.
    Unsettled,
    /// A dialog that was dismissed.
    Dialog,
    /// A fault that was gone when the site was read again. The healthy reading was compared.
    Flap,
    /// A limit that was reached.
    Limit,
    /// Something left out on purpose, such as a page that is missing from both sites.
    NotCompared,
}

impl NoteKind {
    pub(crate) fn label(self) -> &'static str {
        match self {
            NoteKind::RefusedHost => "refused host",
            NoteKind::BlockedWrite => "blocked write",
            NoteKind::Unsettled => "never settled",
            NoteKind::Dialog => "dismissed dialog",
            NoteKind::Flap => "passing fault",
            NoteKind::Limit => "limit reached",
            NoteKind::NotCompared => "not compared",
        }
    }
}

/// One entry of a run's timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Milliseconds since the journey began.
    pub at_ms: u64,
    /// What happened.
    pub kind: EventKind,
    /// The step, the request with its status, or the message.
    pub text: String,
    /// A screenshot or video, relative to the artifacts folder.
    pub file: Option<String>,
}

/// The sorts of timeline entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// A step began.
    Step,
    /// A request was sent.
    Request,
    /// The page wrote to its console or threw.
    Console,
    /// A screenshot or video was saved.
    Evidence,
}
