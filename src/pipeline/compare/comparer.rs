//! Compares one job: reads it on both sites, finds what differs, and has that confirmed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use super::confirm::{Confirmer, FirstReading, Flap};
use super::job::{Job, JobSource};
use super::ladder::{FileProofs, Ladder, digests_of, proof_of};
use super::site_facts;
use super::site_pair::SitePair;
use super::states::Explorer;
use crate::capture::model::{Capture, Content, Failure, Link, Note, NoteKind, Side};
use crate::capture::plan::{PageClock, Screenshots};
use crate::diff::page_fields::fragment_key;
use crate::diff::{CaptureDiff, DiffOptions, Difference, diff_captures};
use crate::pipeline::options::CompareOptions;
use crate::pipeline::output::outcomes::{add_capture, count_reads, empty_result, off_thread, save_images};
use crate::pipeline::runner::{Runner, with_retries};
use crate::sources::journey::Command;
use crate::sources::pages::{SCREENSHOT, SNAPSHOT};
use crate::sources::states::Exploration;
use crate::support::error::Result;
use crate::verdict::model::Status;
use crate::verdict::unjudged::{ImageMode, PageSummary, UnjudgedResult};
use crate::verdict::{check_both_answered, shared_errors, shared_interstitial, summarize_page};

/// How often a job is read from the start while a site flaps.
pub const MOST_ATTEMPTS: usize = 4;

pub struct Comparer<'a> {
    pub runner: &'a Runner<'a>,
    pub options: &'a CompareOptions,
    pub sites: &'a SitePair<'a>,
    pub confirmer: Confirmer<'a>,
    /// As the user chose it, if at all.
    pub image_mode: Option<ImageMode>,
    pub exploration: Exploration,
    pub explorer: Explorer,
    pub file_proofs: FileProofs,
    /// Of the site as a whole, in a crawl.
    pub site_differences: Option<Vec<Difference>>,
}

#[derive(Default)]
pub struct JobOutput {
    /// `None` if only links were read, or the run was interrupted first.
    pub result: Option<UnjudgedResult>,
    pub links: Vec<Link>,
}

/// The reading of both sites that is compared.
struct Attempt {
    captures: [Capture; 2],
    clock: PageClock,
    was_retried: bool,
    began: Instant,
}

impl Comparer<'_> {
    pub async fn compare(&self, job: &Job) -> Result<JobOutput> {
        let ticket = job.page().map(|_| self.explorer.ticket());
        let mut flaps: Vec<Flap> = Vec::new();
        for _ in 0..MOST_ATTEMPTS {
            let slot = self.sites.concurrency.slot().await;
            if flaps.is_empty()
                && let Some(output) = self.prove_by_files(job).await
            {
                return Ok(output);
            }
            let Some(Attempt { mut captures, clock, was_retried, began }) = self.read(job).await else {
                return Ok(JobOutput::default());
            };
            drop(slot);
            if flaps.iter().any(|flap| flap.recurs_in(&captures)) {
                continue;
            }
            let mut result = self.describe(job, &mut captures)?;
            let links = captures.iter().flat_map(|capture| capture.links.clone()).collect();
            let captures = captures.map(Arc::new);
            let first = FirstReading { job, captures: &captures, clock, at: Instant::now() };
            if let Some(flap) = self.find_differences(first, &mut result).await? {
                flaps.push(flap);
                continue;
            }

            if let Some(differences) = self.site_differences.as_ref().filter(|_| job.page() == Some("/")) {
                result.headings.push(site_facts::HEADING.into());
                result.differences.extend_from_slice(differences);
            }
            result.notes.extend(self.sites.note_of_reuse(job));
            if let Some(ticket) = ticket.filter(|_| result.exploration != Exploration::Nothing) {
                self.explorer.explore(self, job, captures, &mut result, ticket).await?;
            }
            result.notes.extend(flaps.iter().map(|flap| Note::new(NoteKind::Flap, format!("{}: {flap}", job.id()))));
            if was_retried || !flaps.is_empty() {
                result.outcome.status = result.outcome.status.max(Status::Flaky);
            }
            result.outcome.seconds = began.elapsed().as_secs_f64();
            return Ok(JobOutput { result: Some(result), links });
        }
        let flap = flaps.last().expect("only a flap leads to another attempt");
        let message = format!("{flap}, and no healthy reading of it could be compared");
        Ok(self.not_compared(job, Some(flap.side), Failure::broken("compare", message)))
    }

    /// `None` if the run was interrupted.
    async fn read(&self, job: &Job) -> Option<Attempt> {
        if self.runner.options.interrupted.is_cancelled() {
            return None;
        }
        let (began, clock, ladder) = (Instant::now(), self.sites.clock_for(job), self.ladder_for(job));
        let screenshots =
            if self.image_mode_for(job) == ImageMode::Off { Screenshots::Skipped } else { Screenshots::Pictures };
        let plan = self.sites.first_plan(job, clock, screenshots, &ladder);
        let (captures, was_retried) =
            with_retries(self.runner.options.retries, async || self.sites.read_both(job, &plan, &ladder).await).await;
        self.sites.concurrency.note_latency(captures[Side::Baseline].latency_ms.max(captures[Side::Target].latency_ms));
        if captures.iter().filter_map(|capture| capture.failure.as_ref()).any(Failure::is_interruption) {
            return None;
        }
        self.file_proofs.note_reading(captures.each_ref());
        Some(Attempt { captures, clock, was_retried, began })
    }

    fn ladder_for(&self, job: &Job) -> Ladder {
        Ladder {
            draws_all: self.options.draw_all,
            explores: self.exploration != Exploration::Nothing,
            explores_data: !self.explorer.has_explored_data(job.variant.window),
            at_rest: None,
        }
    }

    fn image_mode_for(&self, job: &Job) -> ImageMode {
        self.image_mode.unwrap_or(if job.page().is_some() { ImageMode::Fail } else { ImageMode::Report })
    }

    pub fn screenshots_of_a_state(&self) -> Screenshots {
        if self.image_mode == Some(ImageMode::Off) { Screenshots::Skipped } else { Screenshots::Pictures }
    }

    pub fn empty_result(&self, job: &Job) -> UnjudgedResult {
        UnjudgedResult {
            compared_file: Some(job.compared_file.clone()),
            page: job.page().map(str::to_owned),
            window: job.script.journey().map(|_| job.variant.window),
            image_mode: self.image_mode_for(job),
            exploration: self.exploration,
            ..empty_result(&job.script, job.id())
        }
    }

    fn not_compared(&self, job: &Job, side: Option<Side>, failure: Failure) -> JobOutput {
        let mut result = self.empty_result(job);
        result.outcome.add_failure(&job.script, side, failure, None);
        JobOutput { result: Some(result), links: Vec::new() }
    }

    /// All of the result but its differences.
    fn describe(&self, job: &Job, captures: &mut [Capture; 2]) -> Result<UnjudgedResult> {
        let script = &job.script;
        let mut result = self.empty_result(job);
        for (capture, side) in captures.iter_mut().zip(Side::BOTH) {
            add_capture(&mut result, script, capture, Some(side), &self.runner.artifacts)?;
        }
        result.headings =
            captures.iter().flat_map(|capture| &capture.sections).map(|section| section.heading.clone()).collect();
        if job.page().is_some() && digests_of(captures.each_ref()).is_some() {
            result.headings.extend([SNAPSHOT, SCREENSHOT].map(String::from));
            result.outcome.proof = proof_of(captures.each_ref()).filter(|_| result.image_mode != ImageMode::Off);
        }
        result.headings.sort();
        result.headings.dedup();
        result.linked_fragments = fragment_keys(captures);

        let is_gone = |capture: &Capture| {
            matches!(capture.sections.first().map(|it| &it.content), Some(Content::Status(404 | 410)))
        };
        if job.source == JobSource::Crawl && script.id != "/" && captures.iter().all(is_gone) {
            result.notes = vec![Note::new(NoteKind::NotCompared, format!("{} is missing from both sites", script.id))];
            result.outcome.skip("missing from both sites".into());
            return Ok(result);
        }
        let has_expectations = script.has_step(|command| matches!(command, Command::Expect(_)));
        let interstitial = shared_interstitial(captures.each_ref()).filter(|_| script.only_opens_and_reads());
        let has_login = self.sites.readers.iter().any(|reader| reader.login.is_some());
        if let Some(failure) = check_both_answered(captures.each_ref(), has_expectations) {
            result.outcome.add_failure(script, None, failure, None);
        } else if let Some(interstitial) = interstitial.filter(|_| has_login) {
            let message = format!(
                "both sites show {interstitial} in place of this, even after signing in again, so it is not compared. \
                 Check the `login` file and what its user may see, or leave the page out with --exclude"
            );
            result.outcome.add_failure(script, None, Failure::broken("open", message), None);
            return Ok(result);
        } else {
            result.notes.extend(shared_errors(captures.each_ref()));
            result.interstitial = interstitial;
        }
        if script.only_opens_and_reads() {
            result.navigations = captures.each_ref().map(|capture| capture.navigations.clone());
        }
        result.summary = result.page.as_ref().and_then(|_| summarize_page(captures.each_ref()));
        if matches!(result.summary, Some(PageSummary::Blank { .. })) {
            result.notes.push(Note::new(NoteKind::NotCompared, format!("{} is blank on both sites", script.id)));
        }
        let shorter = captures.iter().min_by_key(|capture| capture.sections.len());
        result.outcome.compared = shorter.map(count_reads).unwrap_or_default();
        Ok(result)
    }

    /// Gives up, with the flap, if a site's first reading turns out to have had a fault that passed.
    async fn find_differences(&self, first: FirstReading<'_>, result: &mut UnjudgedResult) -> Result<Option<Flap>> {
        if result.outcome.status == Status::Skipped {
            return Ok(None);
        }
        let options = DiffOptions { threshold: self.options.threshold, is_page: first.job.page().is_some() };
        let [old, new] = first.captures.clone();
        let diff = off_thread(move || diff_captures(&old, &new, options)).await;
        let CaptureDiff { differences, images, lost_ids } = diff.unwrap_or_else(|message| {
            result.outcome.add_failure(&first.job.script, None, Failure::broken("compare", message), None);
            CaptureDiff::default()
        });
        result.differences = differences;
        result.lost_ids = lost_ids;
        let may_confirm = !self.options.noise_fails && !first.captures.iter().any(|capture| capture.wrote);
        if result.is_complete()
            && may_confirm
            && let Some(flap) = self.confirmer.confirm(first, result).await
        {
            return Ok(Some(flap));
        }
        if !images.is_empty() {
            result.outcome.images = save_images(&result.outcome.id, images, &self.runner.artifacts).await?;
        }
        Ok(None)
    }
}

pub fn fragment_keys(captures: &[Capture]) -> Vec<u64> {
    let links = captures.iter().flat_map(|capture| &capture.linked_fragments);
    let keys = links.filter_map(|link| link.split_once('#')).map(|(page, id)| fragment_key(page, id));
    BTreeSet::from_iter(keys).into_iter().collect()
}
