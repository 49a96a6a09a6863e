//! A page, and what has been read from it so far. Steps and facts both work on this.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use tokio::time::Instant;
use url::Url;

use super::client::SiteClient;
use super::model::{Capture, Content, Event, EventKind, Note, PageState, Section, SectionKind};
use super::plan::{ReadPlan, Reads};
use super::resources::SiteAccess;
use super::states::Control;
use crate::browser::{BrowserResult, OffSite, Page, Request};
use crate::sources::states::StateName;
use crate::support::addresses::was_turned_away;
use crate::support::wording::cut;

const MAX_TIMELINE_EVENTS: usize = 2000;
const LONGEST_TIMELINE_EVENT: usize = 300;
/// How many of the latest actions a section's state names.
const MOST_ACTIONS: usize = 20;

/// What the steps record.
#[derive(Clone, Copy)]
pub struct Recording {
    pub detail: Detail,
    pub addresses: Addresses,
    pub screenshots: Screenshots,
    pub evidence: EvidenceOptions,
    /// Neither site is a folder that we serve, so the types that their servers give to files are compared.
    pub compares_servers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What a verified transcript holds.
    Transcript,
    /// Also the status of each `open`, lost files among the errors, more states in trees, what scrolling reveals, and
    /// the content of scrollers in screenshots.
    Comparison,
}

/// Which sections have the page's address, so that a change in it is a difference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    WithEachRead,
    WithOpen,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Screenshots {
    /// Their steps are passed over.
    Skipped,
    /// A layout is read only if the caller asks for it then.
    Pictures,
    PicturesAndLayouts,
}

/// What is kept for a reader, and not compared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct EvidenceOptions {
    pub every_step: bool,
    pub on_failure: bool,
    pub video: bool,
}

#[derive(Clone)]
pub enum OpenedFile {
    Download(Url),
    Text(Url),
}

pub struct Visit<'a> {
    pub page: Page<'a>,
    pub access: SiteAccess<'a>,
    pub client: SiteClient,
    pub recording: Recording,
    pub off_site: OffSite,
    pub reads: Reads,
    pub state_name: StateName,
    pub controls: Vec<Control>,
    pub capture: Capture,
    /// Where uploads are looked for.
    pub folder: PathBuf,
    /// What a listed or crawled address led to, if that is no page.
    pub file: Option<OpenedFile>,
    /// Whether the latest `if` held.
    pub condition_holds: bool,
    /// The addresses of linked files that have a hash in them, and the names that they are compared by.
    pub renamed_files: HashMap<String, String>,
    pub has_files_that_may_vary: bool,
    pub files_to_fetch_again: Vec<String>,
    /// The document that `expect same-document` compares with.
    pub same_document: u32,
    /// How many requests came before `network har start`.
    pub har_from: Option<usize>,
    state: PageState,
    began: Instant,
}

impl<'a> Visit<'a> {
    pub fn new(page: Page<'a>, access: SiteAccess<'a>, client: SiteClient, plan: &ReadPlan) -> Visit<'a> {
        Visit {
            same_document: page.document(),
            page,
            access,
            client,
            recording: plan.recording,
            off_site: plan.off_site,
            reads: plan.reads,
            state_name: plan.state_name.clone(),
            controls: plan.controls.clone(),
            capture: Capture::default(),
            folder: PathBuf::new(),
            file: None,
            condition_holds: true,
            renamed_files: HashMap::new(),
            has_files_that_may_vary: false,
            files_to_fetch_again: plan.files_to_fetch_again.clone(),
            har_from: None,
            state: PageState::default(),
            began: Instant::now(),
        }
    }

    /// `line` is 0 for what no step of the user's asked for.
    pub fn record(&mut self, heading: impl Into<String>, line: usize, kind: SectionKind, content: Content) {
        let has_url = match (&content, self.recording.addresses) {
            (Content::Status(_), addresses) => addresses == Addresses::WithOpen,
            (Content::Screenshot(_), _) | (_, Addresses::WithOpen) => false,
            (_, Addresses::WithEachRead) => line > 0,
        };
        let url = has_url.then(|| self.address());
        let StateName { tags, phrase, steps, .. } = self.state_name.clone();
        let mut state =
            PageState { window: self.page.window(), document: self.page.document(), phrase, ..self.state.clone() };
        if !steps.is_empty() {
            let settings = steps.iter().take_while(|step| step.starts_with("set ")).count();
            state.actions = [&steps[..settings], &[format!("open {}", state.page)], &steps[settings..]].concat();
        }
        self.capture.sections.push(Section {
            heading: heading.into() + &tags,
            kind,
            line,
            url,
            state: Some(state),
            content,
        });
    }

    /// Where the page is, or wanted to go.
    pub fn address(&self) -> String {
        self.page.left_for().unwrap_or_else(|| self.page.url())
    }

    pub fn note_opened(&mut self, address: &str) {
        self.state = PageState { page: address.to_owned(), ..PageState::default() };
    }

    pub fn note_action(&mut self, command: &str) {
        if self.state.actions.len() == MOST_ACTIONS {
            self.state.actions.remove(0);
        }
        self.state.actions.push(command.to_owned());
    }

    pub fn log(&mut self, at: Instant, kind: EventKind, text: &str, file: Option<String>) {
        if self.capture.timeline.len() < MAX_TIMELINE_EVENTS {
            let at_ms = at.saturating_duration_since(self.began).as_millis() as u64;
            let text = self.excerpt(text, LONGEST_TIMELINE_EVENT);
            self.capture.timeline.push(Event { at_ms, kind, text, file });
        }
    }

    /// The start of a page's text. It is redacted before it is cut, or half a secret would remain.
    pub fn excerpt(&self, text: &str, length: usize) -> String {
        cut(&self.access.site.secrets.redact(text), length)
    }

    /// A word of a step, with `$env:NAME` read.
    pub fn resolve(&self, word: &str) -> BrowserResult<String> {
        if word.starts_with("$env:") {
            self.access.site.check_may_get_secrets()?;
        }
        Ok(self.access.site.secrets.resolve(word)?)
    }

    /// Adds to the capture what the page's traffic says about the site.
    pub fn summarize_traffic(&mut self) {
        let Visit { page, capture, file, has_files_that_may_vary, .. } = self;
        // A download that was opened is compared as a file.
        capture.notes.extend(page.notes().into_iter().filter(|note| file.is_none() || *note != Note::download()));
        capture.wrote |= page.has_written();
        capture.lost_files = page.lost_files();
        let turned_away = capture.navigations.iter().filter(|navigation| {
            was_turned_away(200, &navigation.requested, navigation.redirected_to.as_deref().unwrap_or_default())
        });
        capture.failed_requests = turned_away.count();
        let has_sockets = page.has_sockets();
        page.with_requests(|requests| {
            let first_answer = requests.iter().find_map(|request| request.response.as_ref());
            capture.latency_ms =
                first_answer.map_or(0, |it| (it.timing.receive_headers_end - it.timing.send_start) as u32);
            capture.is_a_file = first_answer.is_some_and(|answer| answer.header("last-modified").is_some());
            capture.is_static = !*has_files_that_may_vary && !has_sockets && !requests.iter().any(Request::may_vary);
            // What polls a broken address is counted once, however long it went on.
            let failed = requests.iter().filter(|request| request.has_failed());
            let data = failed.clone().filter(|request| matches!(&*request.kind, "Fetch" | "XHR")).map(Request::address);
            capture.failed_data = BTreeSet::from_iter(data).into_iter().map(str::to_owned).collect();
            capture.failed_requests += BTreeSet::from_iter(failed.map(Request::address)).len();
        });
    }
}
