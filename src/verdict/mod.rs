//! Turns differences and rules into a result.

pub mod examined;
mod facade;
pub mod findings;
mod grouping;
pub mod judge;
pub mod model;
mod soundness;
pub mod staleness;
pub mod suggesting;
#[cfg(test)]
mod tests;

pub use facade::{facade_of, shared_interstitial};
pub use grouping::{EVERY_STEP, conclude, group};
pub use soundness::{check_both_answered, shared_errors};
