//! The `.journey` language.

mod syntax;

pub use syntax::*;
