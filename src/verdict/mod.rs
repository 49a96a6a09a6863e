//! Turns differences and rules into a result.

pub mod examined;
pub mod findings;
mod grouping;
pub mod judge;
pub mod model;
mod soundness;
pub mod staleness;

pub use grouping::{EVERY_STEP, conclude, group};
pub use soundness::check_both_answered;
