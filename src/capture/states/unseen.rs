//! What a page holds out of sight, and a control may bring up.

use serde::Deserialize;

use super::markup_facts::MarkupFacts;
use crate::capture::live::files::{FileDigests, address_digest};
use crate::capture::visit::Visit;
use crate::support::digest::quick_hash;

#[derive(Clone, Debug, Default)]
pub struct Unseen {
    /// Of the elements that are no known panel of a control.
    pub markup: MarkupFacts,
    files: FileDigests,
}

/// See `unseen.js`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sight {
    unseen: MarkupFacts,
    seen_images: Vec<String>,
}

impl Unseen {
    pub(super) fn of(visit: &Visit<'_>, Sight { unseen, seen_images }: Sight) -> Unseen {
        let mut files = visit.capture.live.as_ref().map(|live| live.files.clone()).unwrap_or_default();
        for address in seen_images {
            files.remove(&address_digest(visit.access.site, &address));
        }
        Unseen { markup: unseen, files }
    }

    /// A digest of the addresses at which the sites have other images or fonts.
    pub fn file_change(&self, new: &Unseen) -> Option<u64> {
        let changed = self.files.iter().filter(|(address, was)| new.files.get(address).is_some_and(|is| is != *was));
        let addresses = Vec::from_iter(changed.map(|(address, _)| address));
        (!addresses.is_empty()).then(|| quick_hash(addresses))
    }
}
