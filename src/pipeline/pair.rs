//! Reads one journey or page on both sites, and finds what differs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::artifacts::Artifacts;
use super::confirm::{Confirmations, FirstReading};
use super::kept::Keep;
use super::options::{CompareOptions, Variant};
use super::outcomes::{blank, count_reads, off_thread, save_images, take_in, with_retries};
use super::session::Session;
use crate::capture::chrome::{Moment, Purpose, Twin};
use crate::capture::model::{Capture, Content, Failure, FailureKind, Link, Node, Note, NoteKind};
use crate::capture::reader::Reading;
use crate::diff::noise::Variation;
use crate::diff::normalize::{Addresses, tidy_logs};
use crate::diff::{CaptureDiff, DiffOptions, diff_captures};
use crate::rules::RuleSet;
use crate::sources::context::Context;
use crate::sources::journey::{Command, Window};
use crate::sources::script::Script;
use crate::support::digest::quick_hash;
use crate::support::error::Result;
use crate::verdict::examined::{Examined, Facade, ImageMode, Owner};
use crate::verdict::model::{Side, Status};
use crate::verdict::{check_both_answered, facade_of, shared_errors};

/// The same in every run, so that a recorded rule for a page with random content holds in the next.
const SEED: u32 = 0x5eed_7ea5;

const SLOW_ANSWER_MS: u32 = 200;

pub struct Job {
    pub script: Script,
    pub variant: Variant,
    pub owner: Owner,
    pub origin: Origin,
}

/// Where a job came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    File,
    PageList,
    Crawl,
}

pub struct Comparer<'a> {
    pub session: &'a Session,
    pub options: &'a CompareOptions,
    /// As the user chose it, if at all.
    pub image_mode: Option<ImageMode>,
    pub contexts: Vec<Context>,
    pub rules: &'a BTreeMap<Owner, RuleSet>,
    pub artifacts: Arc<Artifacts>,
    pub keep: &'a Keep,
    pub browser_version: String,
    pub addresses: Addresses,
    pub retries: u32,
    pub wants_links: bool,
    /// Slots that are added, one at a time, while the sites are slow enough to leave the cores idle.
    pub spare_slots: Cell<usize>,
    /// One for each journey that may be on the sites at once.
    pub slots: Semaphore,
    pub confirmations: Confirmations,
}

/// A baseline's first reading, with all that a later run needs to compare with it.
#[derive(Serialize, Deserialize)]
pub struct KeptBaseline {
    pub capture: Arc<Capture>,
    pub moment: Moment,
    pub variation: Variation,
}

impl KeptBaseline {
    fn note(&self) -> Note {
        let read_at = jiff::Timestamp::from_millisecond(self.moment.epoch).unwrap_or_default().strftime("%F %R UTC");
        Note::new(NoteKind::NotCompared, format!("the baseline as it is now; its reading of {read_at} was reused"))
    }
}

impl Job {
    pub fn id(&self) -> String {
        format!("{}{}", self.script.id, self.variant.suffix)
    }
}

impl Comparer<'_> {
    pub async fn read(&self, job: &Job, side: usize, moment: Moment, twin: Option<Twin>, is_repeat: bool) -> Capture {
        let purpose = if job.origin == Origin::File { Purpose::Compare } else { Purpose::Page };
        let Window { viewport, color_scheme } = job.variant.window;
        let reading = Reading {
            purpose,
            contexts: &self.contexts,
            viewport,
            color_scheme,
            moment: Some(moment),
            twin,
            is_repeat,
            wants_links: self.wants_links && job.origin != Origin::File && !is_repeat,
        };
        let reader = &self.session.readers[side];
        let mut capture = reader.read(&job.script, reading).await;
        // From here on, links are relative to the base URL.
        capture.links.retain_mut(|link| super::page_queue::make_relative(link, &reader.site));
        self.addresses.scrub(&mut capture, &reader.site);
        tidy_logs(&mut capture);
        capture
    }

    fn image_mode_for(&self, job: &Job) -> ImageMode {
        self.image_mode.unwrap_or(if job.origin == Origin::File { ImageMode::Report } else { ImageMode::Fail })
    }

    pub async fn diff(&self, job: &Job, captures: [Arc<Capture>; 2]) -> Result<CaptureDiff, String> {
        let options = DiffOptions { threshold: self.options.threshold, is_page: job.origin != Origin::File };
        off_thread(move || diff_captures(&captures[0], &captures[1], options)).await
    }

    /// Only the links, of a page that another shard compares.
    pub async fn links_of(&self, job: &Job) -> Vec<Link> {
        let _slot = self.slots.acquire().await;
        let moment = Moment { epoch: jiff::Timestamp::now().as_millisecond(), seed: SEED };
        let (baseline, target) =
            tokio::join!(self.read(job, 0, moment, None, false), self.read(job, 1, moment, None, false));
        [baseline.links, target.links].concat()
    }

    /// `None` if the run was interrupted first.
    pub async fn examine(&self, job: &Job) -> Result<Option<(Examined, Vec<Link>)>> {
        let source = job
            .script
            .with_hooks()
            .fold(format!("{:?} {:?}", job.variant.window, self.contexts), |all, it| all + &it.text);
        let inputs = job.script.inputs(&self.session.equipment.root).into_iter().map(|path| std::fs::read(path).ok());
        let source = format!("{source}{}{}", quick_hash(inputs.collect::<Vec<_>>()), self.browser_version);
        let mut kept: Option<KeptBaseline> = self.keep.reuse(&job.id(), &source);
        loop {
            let slot = self.slots.acquire().await;
            if self.session.equipment.interrupted.is_cancelled() {
                return Ok(None);
            }
            let began = Instant::now();
            // On a whole second, so that both pages' clocks tick together.
            let moment = kept
                .as_ref()
                .map_or(Moment { epoch: jiff::Timestamp::now().as_second() * 1000, seed: SEED }, |it| it.moment);
            let (mut captures, was_retried) =
                with_retries(self.retries, async || self.first_reading(job, moment, kept.as_ref()).await).await;
            drop(slot);
            if captures.iter().any(|capture| capture.latency_ms >= SLOW_ANSWER_MS) && self.spare_slots.get() > 0 {
                self.spare_slots.update(|spare| spare - 1);
                self.slots.add_permits(1);
            }
            if captures.iter().filter_map(|capture| capture.failure.as_ref()).any(Failure::is_interruption) {
                return Ok(None);
            }
            if kept.is_some() && self.lacks_a_needed_layout(job, &captures) {
                kept = None;
                continue;
            }

            let mut examined = self.describe(job, &mut captures)?;
            let links = captures.iter().flat_map(|capture| capture.links.clone()).collect();
            let captures = captures.map(Arc::new);
            let is_reused = kept.is_some();
            examined.notes.extend(kept.as_ref().map(KeptBaseline::note));
            let mut baseline = KeptBaseline {
                capture: captures[0].clone(),
                moment,
                variation: kept.map(|it| it.variation).unwrap_or_default(),
            };
            let readings_before = baseline.variation.readings;
            if examined.outcome.status != Status::Skipped {
                self.find_differences(job, &captures, &mut examined, &mut baseline, is_reused).await?;
            }
            if captures[0].failure.is_some() || examined.outcome.status == Status::Broken {
                self.keep.forget(&job.id());
            } else if !is_reused || baseline.variation.readings > readings_before {
                self.keep.keep(&job.id(), &source, &baseline)?;
            }
            let outcome = &mut examined.outcome;
            outcome.status = if was_retried { outcome.status.max(Status::Flaky) } else { outcome.status };
            outcome.seconds = began.elapsed().as_secs_f64();
            return Ok(Some((examined, links)));
        }
    }

    fn lacks_a_needed_layout(&self, job: &Job, [baseline, target]: &[Capture; 2]) -> bool {
        let mut shots = baseline.shots().zip(target.shots());
        let outline =
            |capture: &Capture| capture.first_tree().map(|tree| Vec::from_iter(tree.iter().map(Node::outline)));
        // With equal trees, only the layout can tell whether a page's words have changed.
        shots.any(|(old, new)| old.layout.is_none() && old.quick_hash() != new.quick_hash())
            && (self.image_mode_for(job) == ImageMode::Fail
                || (job.origin != Origin::File && outline(baseline) == outline(target)))
    }

    async fn first_reading(&self, job: &Job, moment: Moment, kept: Option<&KeptBaseline>) -> [Capture; 2] {
        let mode = self.image_mode_for(job);
        let twin = |twin: Twin| (mode != ImageMode::Off).then_some(twin);
        if let Some(kept) = kept {
            return [Capture::clone(&kept.capture), self.read(job, 1, moment, twin(Twin::Unknown), false).await];
        }
        // A baseline that may be reused needs its layout for whatever target it meets then.
        let is_for_later =
            if job.origin == Origin::File { mode == ImageMode::Fail } else { self.options.reuse_baseline };
        let (old, new) = if is_for_later { (Twin::Unknown, Twin::Unknown) } else { Twin::pair() };
        tokio::join!(self.read(job, 0, moment, twin(old), false), self.read(job, 1, moment, twin(new), false)).into()
    }

    fn describe(&self, job: &Job, captures: &mut [Capture; 2]) -> Result<Examined> {
        let script = &job.script;
        let mut examined = blank(script, job.id());
        (examined.owner, examined.page) =
            (Some(job.owner.clone()), (job.origin != Origin::File).then(|| script.id.clone()));
        examined.window = script.journey().map(|_| job.variant.window);
        examined.image_mode = self.image_mode_for(job);
        for (capture, side) in captures.iter_mut().zip([Side::Baseline, Side::Target]) {
            take_in(&mut examined, script, capture, Some(side), &self.artifacts)?;
        }
        examined.headings =
            captures.iter().flat_map(|capture| &capture.sections).map(|section| section.heading.clone()).collect();
        examined.headings.sort();
        examined.headings.dedup();

        let is_gone = |capture: &Capture| {
            matches!(capture.sections.first().map(|it| &it.content), Some(Content::Status(404 | 410)))
        };
        if job.origin == Origin::Crawl && script.id != "/" && captures.iter().all(is_gone) {
            examined.notes =
                vec![Note::new(NoteKind::NotCompared, format!("{} is missing from both sites", script.id))];
            (examined.outcome.status, examined.outcome.skip_reason) =
                (Status::Skipped, Some("missing from both sites".into()));
            return Ok(examined);
        }
        let has_expectations = script.has_step(|command| matches!(command, Command::Expect(_)));
        if let Some(failure) = check_both_answered(captures.each_ref(), has_expectations) {
            examined.outcome.add_failure(script, None, failure, None);
        } else {
            examined.notes.extend(shared_errors(captures.each_ref()));
        }
        // A journey that acts, or says what it expects, may well mean to be sent to a login form.
        if !has_expectations && !script.has_step(|command| matches!(command, Command::Act(..))) {
            examined.landings = captures.each_ref().map(|capture| capture.landings.clone());
        }
        examined.facade = examined.page.as_ref().and_then(|_| facade_of(captures.each_ref()));
        if matches!(examined.facade, Some(Facade::Blank { .. })) {
            examined.notes.push(Note::new(NoteKind::NotCompared, format!("{} is blank on both sites", script.id)));
        }
        examined.outcome.compared =
            count_reads(&captures[usize::from(captures[1].sections.len() < captures[0].sections.len())]);
        Ok(examined)
    }

    async fn find_differences(
        &self,
        job: &Job,
        captures: &[Arc<Capture>; 2],
        examined: &mut Examined,
        baseline: &mut KeptBaseline,
        is_reused: bool,
    ) -> Result<()> {
        let read_at = Instant::now();
        match self.diff(job, captures.clone()).await {
            Ok(CaptureDiff { differences, images }) => {
                examined.differences = differences;
                if !images.is_empty() {
                    examined.outcome.images = save_images(&examined.outcome.id, images, &self.artifacts).await?;
                }
            }
            Err(message) => {
                let failure = Failure {
                    kind: FailureKind::Broken,
                    file: None,
                    line: 0,
                    step: "compare".into(),
                    message,
                    url: None,
                };
                examined.outcome.add_failure(&job.script, None, failure, None);
            }
        }
        if examined.is_complete() && !self.options.noise_fails && !captures.iter().any(|capture| capture.wrote) {
            self.confirm(FirstReading { job, captures, at: read_at, baseline_is_kept: is_reused }, examined, baseline)
                .await;
        }
        Ok(())
    }
}
