//! Turns differences and rules into a result.

pub mod model;
