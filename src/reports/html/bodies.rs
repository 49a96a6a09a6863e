//! What each kind of entry shows when it is selected.

use std::collections::HashMap;

use askama::Template;

use super::word_diff::{self, DiffRow};
use crate::capture::model::{Event, EventKind, NoteKind};
use crate::reports::{gaps, phrases};
use crate::verdict::model::{
    Assessment, BodyExcerpt, Change, Checkpoint, Finding, Gap, ImageSet, Outcome, RuleLine, Standing, StepFailure,
};

/// Requests and console messages; steps and evidence are always shown.
const MAX_BACKGROUND_EVENTS: usize = 200;

pub type OutcomesById<'a> = HashMap<&'a str, &'a Outcome>;

#[derive(Template)]
#[template(path = "change.html")]
pub struct ChangeBody<'a> {
    change: &'a Change,
    extent: String,
    rows: Vec<DiffRow>,
    /// Those of its first place, for a viewer that runs no script.
    images: Option<&'a ImageSet>,
    may_be_accepted: bool,
    /// A journey's steps are the user's own words, and a page's are not.
    is_from_a_journey: bool,
}

impl<'a> ChangeBody<'a> {
    pub fn new(change: &'a Change, outcomes: &OutcomesById<'a>, has_rule_file: bool) -> Self {
        let first = change.occurrences.first();
        let is_journey = |id: &str| outcomes.get(id).is_some_and(|outcome| outcome.file.is_some());
        let ids: Vec<_> =
            change.occurrences.chunk_by(|a, b| a.outcome == b.outcome).map(|run| &run[0].outcome).collect();
        let journeys = ids.iter().filter(|id| is_journey(id)).count();
        ChangeBody {
            change,
            extent: phrases::counts([(journeys, "journey"), (ids.len() - journeys, "page")]),
            rows: word_diff::rows(change.old.as_deref(), change.new.as_deref()),
            images: first.and_then(|first| outcomes.get(&*first.outcome)?.images.get(first.image?)),
            is_from_a_journey: journeys > 0,
            may_be_accepted: has_rule_file && change.standing == Standing::Unexplained,
        }
    }

    /// "12 pages".
    pub fn extent(&self) -> &str {
        &self.extent
    }

    /// Each with its title, and the class of its changed line.
    fn bodies(&self) -> Vec<(&'static str, &'static str, &BodyExcerpt)> {
        let Some([baseline, target]) = &self.change.bodies else { return Vec::new() };
        vec![("Before", "del", baseline), ("After", "ins", target)]
    }

    fn standing(&self) -> &'static str {
        match self.change.standing {
            Standing::Unexplained => "Unexplained",
            Standing::Reported => "Visual change, not failing",
            Standing::Noise => "Varies by itself on both sites",
            Standing::Explained => "Explained",
        }
    }
}

#[derive(Template)]
#[template(path = "failure.html")]
pub struct FailureBody<'a> {
    pub outcome: &'a Outcome,
    pub failed: &'a StepFailure,
}

impl FailureBody<'_> {
    fn is_failed_line(&self, number: &usize) -> bool {
        *number == self.failed.location.as_ref().map_or(self.failed.failure.line, |location| location.line)
    }
}

#[derive(Template)]
#[template(path = "outcome.html")]
pub struct OutcomeBody<'a> {
    pub outcome: &'a Outcome,
}

impl OutcomeBody<'_> {
    fn compared(&self) -> String {
        phrases::compared(std::slice::from_ref(self.outcome))
    }

    fn findings(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.outcome.findings.iter().collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    fn checkpoints(&self) -> Vec<Vec<&Checkpoint>> {
        phrases::checkpoints(self.outcome)
    }

    fn events(&self) -> Vec<&Event> {
        let mut background = 0;
        let shown = |event: &&Event| {
            let is_background = matches!(event.kind, EventKind::Request | EventKind::Console);
            background += usize::from(is_background);
            !is_background || background <= MAX_BACKGROUND_EVENTS
        };
        self.outcome.timeline.iter().filter(shown).collect()
    }
}

fn event_kind(event: &Event) -> &'static str {
    match event.kind {
        EventKind::Step => "step",
        EventKind::Request => "request",
        EventKind::Console => "console",
        EventKind::Evidence => "evidence",
    }
}

#[derive(Template)]
#[template(path = "stale.html")]
pub struct StaleBody<'a> {
    pub rule: &'a RuleLine,
    /// The git revision that had it already.
    pub base: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "gaps.html")]
pub struct GapsBody<'a> {
    pub kind: NoteKind,
    /// Each with its index in the report.
    pub gaps: &'a [(usize, &'a Gap)],
}

#[derive(Template)]
#[template(path = "assessment.html")]
pub struct AssessmentBody<'a> {
    pub assessment: &'a Assessment,
}
