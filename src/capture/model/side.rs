use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// One of the two sites. It indexes a pair that holds the baseline's value and then the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The site that visitors have now.
    Baseline,
    /// The site that is about to be released.
    Target,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::Baseline, Side::Target];

    pub(crate) fn other(self) -> Side {
        match self {
            Side::Baseline => Side::Target,
            Side::Target => Side::Baseline,
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Side::Baseline => "baseline",
            Side::Target => "target",
        }
    }
}

impl<T> Index<Side> for [T] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T] {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}
