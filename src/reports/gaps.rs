//! What the reports say about each thing that was not covered: where, why, and what to do.

use crate::capture::model::NoteKind;
use crate::verdict::model::Report;

/// For each of [`Report::not_covered`], the indexes of the outcomes that it concerns.
pub fn places(report: &Report) -> Vec<Vec<usize>> {
    let mut places = vec![Vec::new(); report.not_covered.len()];
    for (index, outcome) in report.outcomes.iter().enumerate() {
        for gap in &outcome.not_covered {
            places.get_mut(*gap).into_iter().for_each(|places| places.push(index));
        }
    }
    places
}

pub fn reason(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::RefusedHost => "These hosts are not on the allow list, so what they add to a page was not compared.",
        NoteKind::BlockedWrite => "A run is read-only, so these were not sent, and what they lead to was not compared.",
        NoteKind::Unsettled => "The page was still busy when it was read, so what came later was not compared.",
        NoteKind::Dialog => "These dialogs were dismissed, so what follows from accepting them was not compared.",
        NoteKind::Flap => "A site failed once and answered when it was read again. The healthy reading was compared.",
        NoteKind::Limit => "The run reached a limit, and did not compare in full what lies beyond it.",
        NoteKind::NotCompared => {
            "The run left these out, or neither site showed them, so the verdict says nothing of them."
        }
    }
}

pub fn remedy(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::RefusedHost => "To load from a host, add --allow HOST.",
        NoteKind::BlockedWrite => "If a request is safe to send, add --writable with its URL.",
        NoteKind::Unsettled => "To compare what comes later, write a journey with a `wait` for it.",
        NoteKind::Dialog => "To accept one, put `dialog accept` before the step that opens it.",
        NoteKind::Flap => "Look for the fault in that site's logs, since visitors may meet it too.",
        NoteKind::Limit => "For more pages, raise --max-pages. The other limits are in docs/limits.md.",
        NoteKind::NotCompared => {
            "Name a page that was left out in --pages, or read it in a journey. Repair what fails on both sites."
        }
    }
}
