//! What was read from one site, as plain data. Nothing after this stage knows about Chrome or the network.

mod failure;
mod response;
mod section;
mod side;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::live::{Digests, LiveDocument};
use super::states::{Control, Unseen};
use crate::archive::Findings;
pub use crate::browser::data::*;
use crate::support::secrets::Secrets;
pub use failure::*;
pub use response::*;
pub use section::*;
pub use side::Side;

/// The start of each line in a [`SectionKind::Later`] that timers take away.
pub const GONE_LATER: &str = "gone: ";
/// The heading of what breaks a page for a visitor, and what rules call that aspect of an element.
pub const HARM: &str = "harm";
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
    /// How often its scripts called `Math.random`.
    pub random_draws: i32,
    /// How many requests were turned away, or failed on the server or on the way, without that being expected.
    pub failed_requests: usize,
    /// The addresses of those that a page's scripts wanted data from.
    pub failed_data: Vec<String>,
    /// The site's own files and data that did not load.
    pub lost_files: Vec<LostFile>,
    /// One for each `open`.
    pub navigations: Vec<Navigation>,
    /// A listed or crawled page shows a password field.
    pub asks_for_password: bool,
    /// A modal dialog kept some of a listed or crawled page out of its tree.
    pub has_modal_dialog: bool,
    /// Where a listed or crawled page's links lead.
    pub links: Vec<Link>,
    /// Every id of a listed or crawled page.
    pub ids: Vec<String>,
    /// Its links to fragments of other pages.
    pub linked_fragments: Vec<String>,
    /// A listed or crawled page came with the date of its file.
    pub is_a_file: bool,
    pub reads: Reads,
    /// It was replayed, and failed for a request that the archive lacks.
    pub lacks_an_answer: bool,
    /// It was replayed from an archive that has fewer readings, so it shows nothing of noise.
    pub repeats_a_reading: bool,
    #[serde(skip)]
    pub recorded: Findings,
    /// Of `live`.
    pub digests: Option<Digests>,
    #[serde(skip)]
    pub live: Option<Arc<LiveDocument>>,
    /// Those that a visitor can see on a listed or crawled page.
    #[serde(skip)]
    pub controls: Vec<Control>,
    #[serde(skip)]
    pub unseen: Unseen,
    /// HAR files and evidence, for the artifacts folder.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
}

/// The reads that a listed or crawled page can do without, where they are proved to show nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reads {
    /// What scripts hold back until the page is scrolled.
    pub scrolling: bool,
    pub live: bool,
    pub tree: bool,
    pub screenshot: bool,
    pub harm: bool,
    pub controls: bool,
}

/// As a journey's steps say.
impl Default for Reads {
    fn default() -> Reads {
        Reads { scrolling: true, live: false, tree: true, screenshot: true, harm: false, controls: false }
    }
}

impl Capture {
    pub fn first_tree(&self) -> Option<&[Node]> {
        self.sections.iter().find_map(|it| if let Content::Tree(tree) = &it.content { Some(&tree[..]) } else { None })
    }

    /// Applies `edit` to all the text that came from the site.
    pub fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        for Navigation { requested, redirected_to } in &mut self.navigations {
            edit(requested);
            redirected_to.iter_mut().for_each(edit);
        }
        self.failed_data.iter_mut().for_each(edit);
        self.lost_files.iter_mut().flat_map(|file| [&mut file.address, &mut file.message]).for_each(edit);
        for section in &mut self.sections {
            section.url.iter_mut().for_each(edit);
            match &mut section.content {
                Content::Status(_) => {}
                Content::Tree(nodes) => nodes.iter_mut().for_each(|node| node.edit_text(edit)),
                Content::Fields(fields) => fields.iter_mut().for_each(|field| field.edit_all_text(edit)),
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
        for state in self.sections.iter_mut().filter_map(|section| section.state.as_mut()) {
            redact(&mut state.page);
            redact(&mut state.phrase);
            state.actions.iter_mut().for_each(redact);
        }
        self.notes.iter_mut().map(|note| &mut note.detail).for_each(redact);
        self.timeline.iter_mut().map(|event| &mut event.text).for_each(redact);
        self.ids.iter_mut().chain(&mut self.linked_fragments).for_each(redact);
        // One that names a secret could not be found again without it.
        self.controls
            .retain(|control| [&control.name, &control.label].iter().all(|text| secrets.redact(text) == **text));
        self.links.retain(|link| secrets.redact(&link.url) == link.url);
        self.links.iter_mut().map(|link| &mut link.text).for_each(redact);
    }

    /// Takes in what another part of the same run read.
    pub fn append(&mut self, other: Capture) {
        self.is_static &= other.timeline.is_empty();
        self.wrote |= other.wrote;
        self.failed_requests += other.failed_requests;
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

/// Both addresses are without a last `/`, and without a fragment that is no route.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Navigation {
    pub requested: String,
    /// Where it ended, if that was another page.
    pub redirected_to: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    pub url: String,
    pub text: String,
    /// Its markup says that it does something other than show a page.
    pub acts: bool,
    /// It is styled or marked as such links often are.
    pub looks_like_an_action: bool,
    /// It has the `download` attribute.
    pub is_download: bool,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    pub path: String,
    pub content: Vec<u8>,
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
