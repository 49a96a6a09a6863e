//! A part of a page, in a form that tells whether two pages have had the same change to it.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::support::digest::quick_hash;

#[derive(Clone, Debug, Default, Deserialize, Hash, PartialEq)]
pub struct MarkupFacts {
    /// Digests of the attributes and such that it has anywhere. An edit to a template changes these alike on all pages.
    rough: BTreeSet<u64>,
    /// Digests of its elements, with their words and their order.
    exact: BTreeSet<u64>,
}

impl MarkupFacts {
    /// A digest of the change, if there is one.
    pub fn change_to(&self, new: &MarkupFacts) -> Option<u64> {
        [&self.rough ^ &new.rough, &self.exact ^ &new.exact].iter().find(|change| !change.is_empty()).map(quick_hash)
    }
}
