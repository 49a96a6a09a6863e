//! How bad a change is. This orders the reports, and decides no verdict.

use super::model::Rank;
use crate::diff::{Difference, Subject};

pub fn rank_of(difference: &Difference) -> Rank {
    if difference.is_harm() || matches!(difference.subject, Subject::Status) {
        Rank::Broken
    } else if difference.section.is_screenshot {
        Rank::Looks
    } else if difference.section.has_fields {
        Rank::Metadata
    } else {
        Rank::Content
    }
}
