//! A text that a page or a request is expected to have.

use super::arguments::{Parsed, text_or_secret};
use super::syntax::{Comparison, Expected};
use crate::sources::patterns::user_regex;

pub(super) fn expected(text: &str, comparison: Comparison, ignore_case: bool) -> Parsed<Expected> {
    let text = text_or_secret(text)?;
    if comparison == Comparison::Regex {
        user_regex(&text)?;
    }
    Ok(Expected { text, comparison, ignore_case })
}
