//! Every page, and where each change and gap was found, for `scripts/places.js`. What is usual is left out.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use crate::reports::{gaps, phrases};
use crate::support::geometry::Rect;
use crate::support::wording::printable;
use crate::verdict::model::{ImageSet, Occurrence, Outcome, Report, Status};

/// The first places of a change have so many of their regions, and the later ones fewer.
const FIRST_PLACES: usize = 20;
const MAX_REGIONS: usize = 200;
const MAX_LATER_REGIONS: usize = 10;

#[derive(Serialize)]
struct ReportData<'a> {
    pages: Vec<Page<'a>>,
    /// By the link of each change.
    changes: Vec<(&'a str, Vec<Place<'a>>)>,
    gaps: Vec<Vec<usize>>,
}

#[derive(Serialize)]
struct Page<'a> {
    id: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<Images>,
}

#[derive(Serialize)]
struct Images {
    /// The address of the three files, before `.baseline.png`, `.target.png` and `.diff.png`.
    stem: String,
    sizes: [(u32, u32); 2],
    pixels: u64,
}

#[derive(Serialize)]
struct Place<'a> {
    page: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    actions: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    regions: Vec<[i32; 4]>,
    /// The same places in the baseline, if they are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    before: Vec<[i32; 4]>,
}

/// Safe inside a `<script>`.
pub fn json(report: &Report, change_links: &[String]) -> String {
    let pages: HashMap<&str, usize> = report.outcomes.iter().map(|outcome| &*outcome.id).zip(0..).collect();
    let changes = change_links.iter().zip(&report.changes).map(|(link, change)| {
        let places = change.occurrences.iter().enumerate();
        (&**link, places.filter_map(|(position, it)| Some(place(it, *pages.get(&*it.outcome)?, position))).collect())
    });
    let data = ReportData {
        pages: report.outcomes.iter().map(page).collect(),
        changes: changes.collect(),
        gaps: gaps::places(report),
    };
    serde_json::to_string(&data).expect("a report is plain data").replace('<', r"\u003c")
}

fn page(outcome: &Outcome) -> Page<'_> {
    let notices = outcome.skip_reason.iter().cloned().chain(outcome.failures.iter().map(phrases::failure));
    Page {
        id: printable(&outcome.id),
        result: (outcome.status != Status::Passed || outcome.trend.is_some()).then(|| phrases::result(outcome)),
        notices: notices.map(|notice| printable(&notice).into_owned()).collect(),
        images: outcome.images.iter().map(images).collect(),
    }
}

fn images(set: &ImageSet) -> Images {
    let stem = phrases::link(set.diff.strip_suffix(".diff.png").unwrap_or(&set.diff));
    Images { stem, sizes: [set.baseline_size, set.target_size], pixels: set.changed_pixels }
}

fn place(occurrence: &Occurrence, page: usize, position: usize) -> Place<'_> {
    let most_regions = if position < FIRST_PLACES { MAX_REGIONS } else { MAX_LATER_REGIONS };
    let (before, after): (Vec<Rect>, Vec<Rect>) = occurrence.outlines.iter().map(|[old, new]| (old, new)).unzip();
    Place {
        page,
        times: Some(occurrence.count).filter(|times| *times > 1),
        actions: occurrence.actions.iter().map(|action| printable(action)).collect(),
        image: occurrence.image,
        regions: boxes(if after.is_empty() { &occurrence.regions } else { &after }, most_regions),
        before: boxes(&before, most_regions),
    }
}

fn boxes(regions: &[Rect], most: usize) -> Vec<[i32; 4]> {
    regions.iter().take(most).map(|region| [region.x, region.y, region.width, region.height]).collect()
}
