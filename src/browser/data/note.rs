use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Something that a run did not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    /// What sort of gap it is.
    pub kind: NoteKind,
    /// The host, request or limit.
    pub detail: String,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, detail: impl Into<String>) -> Note {
        Note { kind, detail: detail.into() }
    }

    pub(crate) fn download() -> Note {
        Note::new(NoteKind::NotCompared, "the content of a download")
    }

    /// Lists what was not compared for one reason; `None` if there is nothing.
    pub(crate) fn naming(reason: &str, things: BTreeSet<String>) -> Option<Note> {
        let list = Vec::from_iter(things).join(", ");
        (!list.is_empty()).then(|| Note::new(NoteKind::NotCompared, format!("{reason}: {list}")))
    }
}

/// The sorts of gap in a run's coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// A host outside the allow list.
    RefusedHost,
    /// A beacon, socket or third-party write that the read-only guard stopped.
    BlockedWrite,
    /// A request that never ended, or a page that never came to rest.
    Unsettled,
    /// A dialog that was dismissed.
    Dialog,
    /// A fault that was gone when the site was read again. The healthy reading was compared.
    Flap,
    /// A limit that was reached.
    Limit,
    /// Something left out on purpose, such as a page that is missing from both sites.
    NotCompared,
}

impl NoteKind {
    pub(crate) fn label(self) -> &'static str {
        match self {
            NoteKind::RefusedHost => "refused host",
            NoteKind::BlockedWrite => "blocked write",
            NoteKind::Unsettled => "never settled",
            NoteKind::Dialog => "dismissed dialog",
            NoteKind::Flap => "passing fault",
            NoteKind::Limit => "limit reached",
            NoteKind::NotCompared => "not compared",
        }
    }
}
