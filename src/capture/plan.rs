//! What to read from a site. The pipeline decides, and nothing in `capture` asks why.

use super::facts::Fact;
pub use super::model::Reads;
use super::states::Control;
pub use super::visit::{Addresses, Detail, EvidenceOptions, Recording, Screenshots};
pub use crate::archive::Reading;
pub use crate::browser::{OffSite, PageClock, Purpose};
use crate::sources::context::Context;
use crate::sources::states::StateName;
use crate::sources::window::Window;

#[derive(Clone)]
pub struct ReadPlan<'a> {
    /// A `feature` block runs only if it applies in all of these.
    pub contexts: &'a [Context],
    pub window: Window,
    /// With none, pages and requests have the real time and real random numbers.
    pub clock: Option<PageClock>,
    /// Under [`OffSite::IsRecorded`], an address that leads to another host or to a download ends the journey well.
    pub off_site: OffSite,
    /// A tab that another page has used will do, with its warm cache.
    pub may_reuse_tab: bool,
    pub recording: Recording,
    pub reads: Reads,
    pub purpose: Purpose,
    /// Which one it is, for a site that is a capture.
    pub reading: Reading,
    /// What each section's heading and state say, beyond the steps.
    pub state_name: StateName,
    /// For the facts that operate, hover or focus them.
    pub controls: Vec<Control>,
    /// Read after the last step, in this order.
    pub facts: Vec<Fact>,
    /// By the names that `get files` gave them. Linked files are otherwise fetched once for the run.
    pub files_to_fetch_again: Vec<String>,
}

impl<'a> ReadPlan<'a> {
    /// Only what the steps ask for, as a transcript holds it.
    pub fn steps_only(contexts: &'a [Context], window: Window) -> ReadPlan<'a> {
        let recording = Recording {
            detail: Detail::Transcript,
            addresses: Addresses::WithEachRead,
            screenshots: Screenshots::Pictures,
            evidence: EvidenceOptions::default(),
            compares_servers: true,
        };
        ReadPlan {
            contexts,
            window,
            clock: None,
            off_site: OffSite::Fails,
            may_reuse_tab: false,
            recording,
            reads: Reads::default(),
            purpose: Purpose::Asked,
            reading: Reading::default(),
            state_name: StateName::default(),
            controls: Vec::new(),
            facts: Vec::new(),
            files_to_fetch_again: Vec::new(),
        }
    }
}
