//! The `.journey` language.

mod arguments;
mod commands;
mod expect;
mod expected;
mod file;
mod locator;
mod reads;
mod requests;
mod settings;
mod syntax;
#[cfg(test)]
mod tests;
mod words;

pub use file::parse;
pub use syntax::*;
