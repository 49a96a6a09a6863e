//! `get head`, `get forms` and the like: what a page holds that neither its tree nor its pixels show.

use super::document::{self, Document};
use super::{Fact, dependencies, files, response};
use crate::browser::{BrowserResult, unless_gone};
use crate::capture::model::{Content, Node, SectionKind};
use crate::capture::visit::{Detail, Visit};
use crate::sources::journey::PageFact;

/// All of them but the response, for a listed or crawled page.
pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(record_all(visit)));

async fn record_all(visit: &mut Visit<'_>) -> BrowserResult {
    // A timer may be taking the page elsewhere just now.
    let document = match unless_gone(document::read(visit).await)? {
        Some(document) => document,
        None => {
            visit.page.settle().await?;
            document::read(visit).await?
        }
    };
    for fact in PageFact::ALL.into_iter().filter(|fact| *fact != PageFact::Response) {
        let content = content_of(visit, fact, &document).await?;
        visit.record(fact.command(), 0, SectionKind::of_fact(fact), content);
    }
    visit.capture.ids = document.ids;
    visit.capture.linked_fragments = document.linked_elsewhere;
    Ok(())
}

/// For a step.
pub async fn read(visit: &mut Visit<'_>, fact: PageFact) -> BrowserResult<Content> {
    if visit.page.documents_shown() == 0 {
        return Err("no page is open; put an `open` step before this one".to_owned().into());
    }
    let document = document::read(visit).await?;
    Ok(match (content_of(visit, fact, &document).await?, visit.recording.detail) {
        (Content::Fields(fields), Detail::Transcript) => {
            Content::Text(fields.iter().map(Node::outline).collect::<String>().trim_end().to_owned())
        }
        (content, _) => content,
    })
}

async fn content_of(visit: &mut Visit<'_>, fact: PageFact, document: &Document) -> BrowserResult<Content> {
    Ok(Content::fields(match fact {
        PageFact::Head => document.head.clone(),
        PageFact::Response => response::read(visit),
        PageFact::Forms => document.forms.clone(),
        PageFact::Anchors => document.anchors.clone(),
        PageFact::Files => files::read(visit, &document.head_files, &document.downloads).await?,
        PageFact::Dependencies => dependencies::read(visit.access, &document.embedded),
        PageFact::HiddenText => return Ok(Content::Text(document.hidden_text.join("\n"))),
    }))
}
