//! Reads one journey or page on both sites, and finds what differs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::artifacts::Artifacts;
use super::confirm::{Confirmations, FirstReading, Flap};
use super::kept::Keep;
use super::options::{CompareOptions, Variant};
use super::outcomes::{blank, count_reads, off_thread, save_images, take_in, with_retries};
use super::page_queue::make_relative;
use super::session::Session;
use crate::capture::chrome::{Moment, Purpose, Twin};
use crate::capture::interstitial::interstitial_in;
use crate::capture::model::{Capture, Content, Failure, Link, Node, Note, NoteKind};
use crate::capture::reader::{Reading, SiteReader};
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
use crate::verdict::{check_both_answered, facade_of, shared_errors, shared_interstitial};

/// The same in every run, so that a recorded rule for a page with random content holds in the next.
const SEED: u32 = 0x5eed_7ea5;

const SLOW_ANSWER_MS: u32 = 200;
/// How often a site that flaps is tried for a healthy reading.
const TRIES_AFTER_A_FLAP: usize = 3;
const NO_KEPT_BASELINE: &str = "no reading from before is kept for this as it is now, and the baseline's address is the \
    target's, so the site would be compared with itself. Undo the change to its files or flags, or serve the old release";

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
    /// Both sites have one address, so a baseline that was kept cannot be read again: it has been upgraded since.
    pub is_in_place: bool,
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
    /// Signs in again if the session has lapsed.
    pub async fn read(&self, job: &Job, side: Side, moment: Moment, twin: Option<Twin>, is_repeat: bool) -> Capture {
        let purpose = if job.origin == Origin::File { Purpose::Compare } else { Purpose::Page };
        let Window { viewport, color_scheme } = job.variant.window;
        let reading = |twin| Reading {
            purpose,
            contexts: &self.contexts,
            viewport,
            color_scheme,
            moment: Some(moment),
            twin,
            is_repeat,
            wants_links: self.wants_links && job.origin != Origin::File && !is_repeat,
        };
        let reader = &self.session.readers[..][side];
        let (sign_in, twin_of_a_retry) = (reader.current_sign_in(), twin.as_ref().map(|_| Twin::Unknown));
        let mut capture = reader.read(&job.script, reading(twin)).await;
        let was_turned_away = job.script.only_opens_and_reads() && interstitial_in(&capture).is_some();
        if was_turned_away && !capture.wrote && reader.renew_sign_in(sign_in) {
            capture = reader.read(&job.script, reading(twin_of_a_retry)).await;
        }
        // From here on, links are relative to the base URL.
        capture.links.retain_mut(|link| make_relative(link, &reader.site));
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

    /// Only the links, as the browser has them.
    pub async fn rendered_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.slots.acquire().await;
        let moment = Moment { epoch: jiff::Timestamp::now().as_millisecond(), seed: SEED };
        let captures = join_all(Side::BOTH.map(|side| self.read(job, side, moment, None, false))).await;
        captures.into_iter().flat_map(|capture| capture.links).collect()
    }

    /// Only the links, as the page's HTML has them.
    pub async fn served_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.slots.acquire().await;
        let fetch = async |reader: &SiteReader| {
            let mut links = reader.served_links(&job.script.id[1..]).await;
            links.retain_mut(|link| make_relative(link, &reader.site));
            links
        };
        join_all(self.session.readers.iter().map(&fetch)).await.concat()
    }

    /// Whether the baseline may be visited, or only what was kept of it be used.
    pub fn may_read_baseline(&self) -> bool {
        !(self.is_in_place && self.options.reuse_baseline)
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
        if kept.is_none() && !self.may_read_baseline() {
            let mut examined = self.blank(job);
            examined.outcome.add_failure(
                &job.script,
                None,
                Failure::broken("reuse the baseline", NO_KEPT_BASELINE),
                None,
            );
            return Ok(Some((examined, Vec::new())));
        }
        let mut flaps: Vec<Flap> = Vec::new();
        let mut tries_left = TRIES_AFTER_A_FLAP;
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
            if kept.is_some() && self.may_read_baseline() && self.lacks_a_needed_layout(job, &captures) {
                kept = None;
                continue;
            }
            let recurring = flaps.iter().find(|flap| tries_left == 0 || flap.recurs_in(&captures)).cloned();
            if recurring.is_some() && tries_left > 1 {
                tries_left -= 1;
                continue;
            }

            let mut examined = self.describe(job, &mut captures)?;
            let links = captures.iter().flat_map(|capture| capture.links.clone()).collect();
            let captures = captures.map(Arc::new);
            let is_reused = kept.is_some();
            examined.notes.extend(kept.as_ref().map(KeptBaseline::note));
            let mut baseline = KeptBaseline {
                capture: captures[Side::Baseline].clone(),
                moment,
                variation: kept.as_ref().map(|it| it.variation.clone()).unwrap_or_default(),
            };
            let readings_before = baseline.variation.readings;
            if let Some(flap) = recurring {
                let message = format!("{flap}, and no healthy reading of it could be compared");
                examined.outcome.add_failure(&job.script, Some(flap.side), Failure::broken("compare", message), None);
            } else if examined.outcome.status != Status::Skipped
                && let Some(flap) =
                    self.find_differences(job, &captures, &mut examined, &mut baseline, is_reused).await?
            {
                kept.take_if(|_| flap.side == Side::Baseline);
                // A site with another fault in each reading must not be read for ever.
                tries_left -= usize::from(!flaps.is_empty());
                flaps.push(flap);
                continue;
            }
            let is_faulty = captures[Side::Baseline].failure.is_some() || examined.outcome.status == Status::Broken;
            if is_faulty && self.may_read_baseline() {
                self.keep.forget(&job.id());
            } else if !is_reused || baseline.variation.readings > readings_before {
                self.keep.keep(&job.id(), &source, &baseline)?;
            }
            examined.notes.extend(flaps.iter().map(|flap| Note::new(NoteKind::Flap, format!("{}: {flap}", job.id()))));
            let outcome = &mut examined.outcome;
            if was_retried || !flaps.is_empty() {
                outcome.status = outcome.status.max(Status::Flaky);
            }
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
            return [
                Capture::clone(&kept.capture),
                self.read(job, Side::Target, moment, twin(Twin::Unknown), false).await,
            ];
        }
        // A baseline that may be reused needs its layout for whatever target it meets then.
        let is_for_later = if job.origin == Origin::File {
            mode == ImageMode::Fail
        } else {
            self.options.reuse_baseline || self.is_in_place
        };
        let (old, new) = if is_for_later { (Twin::Unknown, Twin::Unknown) } else { Twin::pair() };
        tokio::join!(
            self.read(job, Side::Baseline, moment, twin(old), false),
            self.read(job, Side::Target, moment, twin(new), false)
        )
        .into()
    }

    fn blank(&self, job: &Job) -> Examined {
        Examined {
            owner: Some(job.owner.clone()),
            page: (job.origin != Origin::File).then(|| job.script.id.clone()),
            window: job.script.journey().map(|_| job.variant.window),
            image_mode: self.image_mode_for(job),
            ..blank(&job.script, job.id())
        }
    }

    fn describe(&self, job: &Job, captures: &mut [Capture; 2]) -> Result<Examined> {
        let script = &job.script;
        let mut examined = self.blank(job);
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
        let interstitial = shared_interstitial(captures.each_ref()).filter(|_| script.only_opens_and_reads());
        let has_login = self.session.readers.iter().any(|reader| reader.login.is_some());
        if let Some(failure) = check_both_answered(captures.each_ref(), has_expectations) {
            examined.outcome.add_failure(script, None, failure, None);
        } else if let Some(interstitial) = interstitial.filter(|_| has_login) {
            let message = format!(
                "both sites show {interstitial} in place of this, even after signing in again, so it is not compared. \
                 Check the `login` file and what its user may see, or leave the page out with --exclude"
            );
            examined.outcome.add_failure(script, None, Failure::broken("open", message), None);
            return Ok(examined);
        } else {
            examined.notes.extend(shared_errors(captures.each_ref()));
            examined.interstitial = interstitial;
        }
        if script.only_opens_and_reads() {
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

    /// Gives up, with the flap, if a site's first reading turns out to have had a fault that passed.
    async fn find_differences(
        &self,
        job: &Job,
        captures: &[Arc<Capture>; 2],
        examined: &mut Examined,
        baseline: &mut KeptBaseline,
        is_reused: bool,
    ) -> Result<Option<Flap>> {
        let first = FirstReading { job, captures, at: Instant::now(), baseline_is_kept: is_reused };
        let CaptureDiff { differences, images } = self.diff(job, captures.clone()).await.unwrap_or_else(|message| {
            examined.outcome.add_failure(&job.script, None, Failure::broken("compare", message), None);
            CaptureDiff::default()
        });
        examined.differences = differences;
        let may_confirm = !self.options.noise_fails && !captures.iter().any(|capture| capture.wrote);
        if examined.is_complete()
            && may_confirm
            && let Some(flap) = self.confirm(first, examined, baseline).await
        {
            return Ok(Some(flap));
        }
        if !images.is_empty() {
            examined.outcome.images = save_images(&examined.outcome.id, images, &self.artifacts).await?;
        }
        Ok(None)
    }
}
