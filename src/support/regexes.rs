//! Regular expressions that are part of the program.

use regex::Regex;

/// # Panics
/// If `source` does not compile, so it is not for what a user wrote.
pub fn expression(source: &str) -> Regex {
    Regex::new(source).expect("a valid expression")
}
