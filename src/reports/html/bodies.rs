//! What each kind of entry shows when it is selected.

use std::collections::HashMap;

use askama::Template;

use super::word_diff::{self, DiffRow};
use crate::capture::model::{Event, EventKind};
use crate::reports::phrases;
use crate::support::geometry::Rect;
use crate::verdict::model::{
    Assessment, Change, Checkpoint, Finding, Gap, ImageSet, Outcome, RuleLine, Standing, StepFailure,
};

/// These bound an entry's size. What they leave out is counted, and is in `report.json`.
const MAX_PLACES: usize = 20;
const MAX_REGIONS: usize = 200;
const MAX_GAPS: usize = 200;
/// Requests and console messages; steps and evidence are always shown.
const MAX_BACKGROUND_EVENTS: usize = 200;

pub type OutcomesById<'a> = HashMap<&'a str, &'a Outcome>;

/// A journey or page, with the screenshots that the viewer shows for it.
#[derive(Template)]
#[template(path = "place.html")]
struct PlaceLabel<'a> {
    name: &'a str,
    times: usize,
    /// The steps that led to the change there.
    actions: &'a [String],
    images: Option<&'a ImageSet>,
    regions: &'a [Rect],
}

#[derive(Template)]
#[template(path = "change.html")]
pub struct ChangeBody<'a> {
    change: &'a Change,
    extent: String,
    rows: Vec<DiffRow>,
    places: Vec<PlaceLabel<'a>>,
}

impl<'a> ChangeBody<'a> {
    pub fn new(change: &'a Change, outcomes: &OutcomesById<'a>) -> Self {
        let places = change.occurrences.iter().take(MAX_PLACES).map(|occurrence| PlaceLabel {
            name: &occurrence.outcome,
            times: occurrence.count,
            actions: &occurrence.actions,
            images: occurrence.image.and_then(|index| outcomes.get(occurrence.outcome.as_str())?.images.get(index)),
            regions: &occurrence.regions,
        });
        let is_journey = |id: &str| outcomes.get(id).is_some_and(|outcome| outcome.file.is_some());
        let ids: Vec<_> =
            change.occurrences.chunk_by(|a, b| a.outcome == b.outcome).map(|run| &run[0].outcome).collect();
        let journeys = ids.iter().filter(|id| is_journey(id)).count();
        ChangeBody {
            change,
            extent: phrases::counts([(journeys, "journey"), (ids.len() - journeys, "page")]),
            rows: word_diff::rows(change.old.as_deref(), change.new.as_deref()),
            places: places.collect(),
        }
    }

    /// "12 pages".
    pub fn extent(&self) -> &str {
        &self.extent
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
    /// Its changes, each with its index in the report.
    pub changes: &'a [(usize, &'a Change)],
}

impl OutcomeBody<'_> {
    fn compared(&self) -> String {
        phrases::compared(std::slice::from_ref(self.outcome))
    }

    fn places(&self) -> impl Iterator<Item = PlaceLabel<'_>> {
        let images = self.outcome.images.iter();
        images.map(|set| PlaceLabel {
            name: &set.name,
            times: 1,
            actions: &[],
            images: Some(set),
            regions: &set.regions,
        })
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
}

#[derive(Template)]
#[template(path = "gaps.html")]
pub struct GapsBody<'a> {
    pub label: &'a str,
    pub gaps: &'a [&'a Gap],
}

#[derive(Template)]
#[template(path = "assessment.html")]
pub struct AssessmentBody<'a> {
    pub assessment: &'a Assessment,
}
