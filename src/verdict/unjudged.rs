//! What was found on one journey or page, before any rule is applied. Shards and `--rejudge` store this.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::model::{Outcome, Status};
use crate::capture::interstitial::Interstitial;
use crate::capture::model::{Navigation, Node, Note};
use crate::diff::Difference;
use crate::diff::page_fields::{diff_fields_under, fragment_key};
use crate::rules::Dialect;
pub use crate::sources::config::ImageMode;
use crate::sources::journey::{PageFact, Window};
use crate::sources::states::Exploration;

/// The file whose rules apply, by its path from the root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ComparedFile {
    pub file: String,
    pub dialect: Dialect,
}

/// Enough of a page to tell whether it is only a placeholder, such as a blank page or a login form.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PageSummary {
    /// `has_faults` if a script threw an error, or a request failed or was refused.
    Blank { has_faults: bool },
    /// A hash of its words, which make it a placeholder only if the other pages have them too.
    Words { hash: u64, asks_for_password: bool },
}

#[derive(Default, Serialize, Deserialize)]
pub struct UnjudgedResult {
    /// Its status tells only of its steps so far.
    pub outcome: Outcome,
    /// None where no rules apply, as in `run` and `test`.
    pub compared_file: Option<ComparedFile>,
    /// A page's path, which goes before its headings.
    pub page: Option<String>,
    /// None for an `.http` file.
    pub window: Option<Window>,
    pub image_mode: ImageMode,
    /// For a page.
    pub exploration: Exploration,
    pub headings: Vec<String>,
    #[serde(with = "crate::diff::by_section")]
    pub differences: Vec<Difference>,
    pub notes: Vec<Note>,
    pub takes_screenshots: bool,
    /// On the baseline and on the target, if it only opens and reads.
    pub navigations: [Vec<Navigation>; 2],
    /// For finding placeholders among the pages.
    pub summary: Option<PageSummary>,
    /// What both sites showed in place of the page.
    pub interstitial: Option<Interstitial>,
    /// The ids that the page has lost and that are no difference, unless another page links to them.
    pub lost_ids: Vec<String>,
    /// The [`fragment_key`] of each of the page's links to a fragment of another.
    pub linked_fragments: Vec<u64>,
}

impl UnjudgedResult {
    pub fn prefix(&self) -> String {
        self.page.as_ref().map(|page| format!("{page}: ")).unwrap_or_default()
    }

    pub fn lets_pixels_pass(&self) -> bool {
        self.takes_screenshots && self.outcome.skip_reason.is_none() && self.image_mode != ImageMode::Fail
    }

    /// Whether every read was made on both sites.
    pub fn is_complete(&self) -> bool {
        matches!(self.outcome.status, Status::Passed | Status::Flaky)
    }
}

/// A whole run, or one shard of it.
#[derive(Default, Serialize, Deserialize)]
pub struct UnjudgedRun {
    pub baseline: Option<String>,
    pub target: String,
    pub context: Option<String>,
    /// As the user chose it, if at all.
    pub image_mode: Option<ImageMode>,
    /// This shard's number from 1, and how many there are.
    pub shard: Option<(u32, u32)>,
    /// A hash of the ids of all shards together, as this one found them.
    pub all_ids: u64,
    /// Some of the site's pages were left out, so a rule for any page may be needed on one of those.
    pub has_only_some_pages: bool,
    pub may_skip_everything: bool,
    pub stopped_early: bool,
    pub problems: Vec<String>,
    pub notes: Vec<Note>,
    pub results: Vec<UnjudgedResult>,
}

impl UnjudgedRun {
    /// Makes a difference of each lost id that some page links to. It needs the results of all pages.
    pub fn add_lost_anchors(&mut self) {
        let links = self.results.iter_mut().flat_map(|result| std::mem::take(&mut result.linked_fragments));
        let linked: HashSet<u64> = links.collect();
        for result in &mut self.results {
            let (page, lost) = (result.page.as_deref().unwrap_or_default(), std::mem::take(&mut result.lost_ids));
            let is_linked = |id: &&String| linked.contains(&fragment_key(page, id));
            let anchors: Vec<Node> = lost.iter().filter(is_linked).map(|id| Node::new("anchor", id)).collect();
            result.differences.extend(diff_fields_under(&PageFact::Anchors.command(), &anchors, &[]));
        }
    }
}
