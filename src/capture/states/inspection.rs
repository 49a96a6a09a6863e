//! `harm`: each control and text of a page with what keeps a visitor from it; and the controls that can be operated.

use serde::Deserialize;

use super::unseen::{Sight, Unseen};
use super::{Control, call, install};
use crate::browser::{BrowserError, BrowserResult};
use crate::capture::facts::Fact;
use crate::capture::links::ACTING_MARKUP;
use crate::capture::model::{Content, HARM, Node, NoteKind, SectionKind};
use crate::capture::visit::Visit;

pub const FACT: Fact = Fact::of_the_document(|visit| Box::pin(read(visit)));

/// See `finding` in `harm.js`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Finding {
    role: String,
    name: String,
    /// Empty if nothing is wrong, and then so is the rest.
    harm: String,
    detail: String,
    label: String,
    landmarks: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Inspection {
    controls: Vec<Control>,
    sight: Option<Sight>,
    findings: Vec<Finding>,
}

async fn read(visit: &mut Visit<'_>) -> BrowserResult {
    let reads = visit.reads;
    if !reads.harm && !reads.controls {
        return Ok(());
    }
    let triggers = visit.capture.live.as_ref().map(|live| &live.triggers[..]).unwrap_or_default();
    let inspect = async {
        install(&visit.page).await?;
        call(&visit.page, "inspect", (reads.controls.then_some(triggers), ACTING_MARKUP, reads.harm)).await
    };
    let Inspection { controls, sight, findings } = match inspect.await {
        // A timer has taken the page elsewhere, or its scripts have replaced what ours need.
        Err(error @ (BrowserError::Refused(_) | BrowserError::Failed(_))) => {
            let detail = format!("the controls of a page, which could not be read: {}", error.into_message());
            visit.page.note(NoteKind::NotCompared, detail);
            Inspection::default()
        }
        inspected => inspected?,
    };
    visit.capture.controls = controls;
    visit.capture.unseen = Unseen::of(visit, sight.unwrap_or_default());
    if reads.harm {
        record(visit, findings);
    }
    Ok(())
}

/// A field's value is the word for its harm, if it has any.
pub(super) fn record(visit: &mut Visit<'_>, findings: Vec<Finding>) {
    let to_field = |Finding { role, name, harm, detail, label, landmarks }| match harm.is_empty() {
        true => Node { role, name, ..Node::default() },
        false => {
            let mut field = field(&role, &name, &label, &landmarks).with_value(harm);
            field.attrs.push(("detail".into(), detail));
            field
        }
    };
    visit.record(HARM, 0, SectionKind::Harm, Content::Fields(findings.into_iter().map(to_field).collect()));
}

/// An element as a field, with its `label` and the landmarks that it is `within`.
pub(super) fn field(role: &str, name: &str, label: &str, landmarks: &[String]) -> Node {
    let attrs = vec![("label".into(), label.into()), ("within".into(), landmarks.join(" "))];
    Node { attrs, ..Node::new(role, name) }
}
