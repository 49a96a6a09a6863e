//! The text form of a capture, which `journeys test` keeps as a verified file.

pub mod journey;
pub mod responses;
