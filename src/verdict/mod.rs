//! Turns differences and rules into a result.

mod change_group;
pub mod findings;
mod folding;
mod grouping;
pub mod judge;
pub mod model;
mod placeholders;
mod rank;
mod sharing;
mod soundness;
pub mod staleness;
pub mod suggesting;
#[cfg(test)]
mod tests;
pub mod unjudged;

pub use change_group::EVERY_STEP;
pub use grouping::{conclude, group};
pub use placeholders::{shared_interstitial, summarize_page};
pub use rank::sort_worst_first;
pub use soundness::{check_both_answered, shared_errors};
