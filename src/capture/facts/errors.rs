//! `errors`: uncaught errors, and in a comparison the site's own files and data that did not load.

use std::collections::BTreeSet;

use super::Fact;
use crate::browser::BrowserResult;
use crate::capture::model::{Content, SectionKind};
use crate::capture::visit::{Detail, Visit};

pub const HEADING: &str = "errors";
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(record_unless_read(visit)));

async fn record_unless_read(visit: &mut Visit<'_>) -> BrowserResult {
    if visit.capture.sections.iter().all(|section| section.kind != SectionKind::Errors) {
        visit.page.ensure_settled().await?;
        visit.record(HEADING, 0, SectionKind::Errors, Content::Text(read(visit)));
    }
    Ok(())
}

pub fn read(visit: &Visit) -> String {
    let mut lines = Vec::from_iter(visit.page.uncaught_errors().into_iter().map(|error| error.text));
    if visit.recording.detail == Detail::Comparison {
        lines.extend(BTreeSet::from_iter(visit.page.lost_files().into_iter().map(|file| file.message)));
    }
    lines.join("\n")
}
