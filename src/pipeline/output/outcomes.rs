//! From captures to the outcome of one journey or page, and its files.

use std::sync::{Arc, LazyLock};

use tokio::sync::Semaphore;

use super::artifacts::{Artifacts, folder_of};
use crate::capture::model::{Capture, Content, FAILURE_SCREENSHOT, Failure, FailureKind, SectionKind};
use crate::diff::ChangedImage;
use crate::diff::pixels::to_png;
use crate::pipeline::cores;
use crate::sources::script::Script;
use crate::support::diagnostic::Location;
use crate::support::error::{Error, Result};
use crate::verdict::model::{Compared, ImageSet, Outcome, Side, Status, StepFailure};
use crate::verdict::unjudged::UnjudgedResult;

pub fn empty_result(script: &Script, id: String) -> UnjudgedResult {
    let outcome = Outcome { id, file: Some(script.file.clone()).filter(|file| !file.is_empty()), ..Outcome::default() };
    UnjudgedResult { outcome, takes_screenshots: script.takes_screenshots(), ..UnjudgedResult::default() }
}

pub fn skipped(script: &Script, reason: String) -> UnjudgedResult {
    let mut result = empty_result(script, script.id.clone());
    result.outcome.skip(reason);
    result
}

impl Outcome {
    pub(crate) fn skip(&mut self, reason: String) {
        self.status = Status::Skipped;
        self.skip_reason = Some(reason);
    }

    pub(crate) fn add_failure(
        &mut self,
        script: &Script,
        side: Option<Side>,
        failure: Failure,
        screenshot: Option<String>,
    ) {
        let source = script.with_hooks().find(|part| Some(&part.file) == failure.file.as_ref()).unwrap_or(script);
        let location = (failure.line > 0)
            .then(|| Location { file: failure.file.clone().unwrap_or(script.file.clone()), line: failure.line });
        self.add_step_failure(StepFailure {
            side,
            location,
            excerpt: source.excerpt(failure.line),
            failure,
            screenshot,
        });
    }

    pub(crate) fn add_step_failure(&mut self, failed: StepFailure) {
        self.status = self.status.max(match failed.failure.kind {
            FailureKind::Step => Status::Failed,
            FailureKind::Blocked => Status::Blocked,
            FailureKind::Broken => Status::Broken,
        });
        self.failures.push(failed);
    }
}

/// Moves a capture's failure, notes, timeline and attachments into the outcome.
pub fn add_capture(
    result: &mut UnjudgedResult,
    script: &Script,
    capture: &mut Capture,
    side: Option<Side>,
    artifacts: &Artifacts,
) -> Result<()> {
    let folder = folder_of(&result.outcome.id) + if side == Some(Side::Baseline) { "/baseline" } else { "" };
    let mut screenshot = None;
    for attachment in std::mem::take(&mut capture.attachments) {
        let written = artifacts.write(&format!("{folder}/{}", attachment.path), &attachment.content)?;
        screenshot = screenshot.or(Some(written).filter(|_| attachment.path == FAILURE_SCREENSHOT));
    }
    if let Some(failure) = capture.failure.clone() {
        let is_the_same =
            |it: &&mut StepFailure| (it.failure.line, &it.failure.message) == (failure.line, &failure.message);
        match result.outcome.failures.iter_mut().find(is_the_same) {
            Some(on_both) => on_both.side = None,
            None => result.outcome.add_failure(script, side, failure, screenshot),
        }
    }
    result.notes.extend(capture.notes.iter().cloned());
    result.notes.sort();
    result.notes.dedup();
    let mut timeline = std::mem::take(&mut capture.timeline);
    if side != Some(Side::Baseline) {
        timeline.iter_mut().filter_map(|event| event.file.as_mut()).for_each(|file| *file = format!("{folder}/{file}"));
        result.outcome.timeline.extend(timeline);
    }
    Ok(())
}

pub fn count_reads(capture: &Capture) -> Compared {
    let mut compared = Compared::default();
    for section in &capture.sections {
        *match &section.content {
            Content::Fields(fields) if section.kind == SectionKind::Opened && fields.is_empty() => continue,
            Content::Tree(_) => &mut compared.trees,
            Content::Fields(_) => &mut compared.facts,
            Content::Text(_) => &mut compared.texts,
            Content::Status(_) | Content::Response(_) => &mut compared.responses,
            Content::Screenshot(_) => &mut compared.screenshots,
        } += 1;
    }
    compared
}

pub fn save_screenshots(id: &str, capture: &Capture, artifacts: &Artifacts) -> Result<()> {
    capture.shots().try_for_each(|shot| {
        let png = to_png(&shot.panes[0].picture).map_err(Error::Broken)?;
        artifacts.write(&format!("{}/{}", folder_of(id), shot.path), &png).map(drop)
    })
}

pub async fn save_images(id: &str, images: Vec<ChangedImage>, artifacts: &Arc<Artifacts>) -> Result<Vec<ImageSet>> {
    let (folder, artifacts) = (folder_of(id), artifacts.clone());
    let save = move || {
        let mut sets: Vec<ImageSet> = Vec::new();
        for ChangedImage { name, pictures, diff_png, changed_pixels, regions } in images {
            // A journey may give two screenshots one name.
            let is_repeated = sets.iter().any(|set| set.name == format!("{name}.png"));
            let name = if is_repeated { format!("{name}.{}", sets.len() + 1) } else { name };
            let write = |kind: &str, png: &[u8]| artifacts.write(&format!("{folder}/{name}.{kind}.png"), png);
            let [baseline_size, target_size] = pictures.each_ref().map(|picture| (picture.width, picture.height));
            let baseline = write("baseline", &to_png(&pictures[0]).map_err(Error::Broken)?)?;
            let target = write("target", &to_png(&pictures[1]).map_err(Error::Broken)?)?;
            let diff = write("diff", &diff_png)?;
            sets.push(ImageSet {
                name: format!("{name}.png"),
                baseline,
                target,
                diff,
                baseline_size,
                target_size,
                changed_pixels,
                regions,
            });
        }
        Ok(sets)
    };
    off_thread(save).await
}

/// Keeps long work off the thread that answers the browser. Each piece may hold two decoded screenshots and use two
/// cores, so more of them at once would only take more memory.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static TURNS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores().div_ceil(2)));
    let _turn = TURNS.acquire().await;
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
