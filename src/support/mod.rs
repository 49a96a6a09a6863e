//! Small pieces that every stage uses and that depend on none of them.

pub mod addresses;
pub mod diagnostic;
pub mod digest;
pub mod error;
pub mod files;
pub mod fingerprints;
pub mod geometry;
pub mod http_client;
pub mod json;
pub mod regexes;
pub mod safety;
pub mod secrets;
pub mod spellings;
pub mod wording;
