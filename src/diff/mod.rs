//! Finds the differences between two captures.

pub mod pixels;
