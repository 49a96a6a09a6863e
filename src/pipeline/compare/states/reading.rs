//! Reads states of one page on both sites, and finds what differs in them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Instant;

use super::state::State;
use super::wishes::{View, may_be_opened, pair};
use crate::capture::live::Digests;
use crate::capture::model::{Capture, Failure, Note, NoteKind, Side};
use crate::capture::plan::PageClock;
use crate::capture::states::Control;
use crate::capture::states::looks::SECTIONS_OF_A_CONTROL;
use crate::capture::states::operating::Outcome;
use crate::capture::states::probe::{Effect, Probe};
use crate::diff::repeats::Told;
use crate::diff::{CaptureDiff, ChangedImage, DiffOptions, Difference, ImageRegions, diff_captures};
use crate::pipeline::compare::comparer::{Comparer, MOST_ATTEMPTS};
use crate::pipeline::compare::confirm::FirstReading;
use crate::pipeline::compare::job::Job;
use crate::pipeline::compare::ladder::{Ladder, may_differ_in_other_states};
use crate::pipeline::output::outcomes::{off_thread, save_images};
use crate::pipeline::runner::with_retries;
use crate::support::digest::short_digest;
use crate::support::error::Result;
use crate::verdict::model::{ImageSet, StepFailure};
use crate::verdict::unjudged::{ImageMode, UnjudgedResult};

/// Inside what one control opens.
pub const MOST_INNER_CONTROLS: usize = 8;

pub struct StateReader<'a> {
    pub comparer: &'a Comparer<'a>,
    pub page: &'a Job,
    pub at_rest: [Digests; 2],
    /// The restylings that a full reading has shown to make no difference that is not told already.
    pub harmless: &'a RefCell<HashSet<u64>>,
}

/// A state as the probe found it.
struct Probed {
    /// The controls that lead there.
    path: Vec<[Control; 2]>,
    /// `None` if it differs in more than styles and pictures.
    restylings: Option<HashSet<u64>>,
}

/// What one state showed, with those inside it.
#[derive(Default)]
pub struct Findings {
    states: usize,
    differences: Vec<Difference>,
    images: Vec<ImageSet>,
    notes: Vec<Note>,
    failures: Vec<StepFailure>,
}

impl Findings {
    /// Without what is `told` already. The pictures, like the work, belong to the page that the state was read on.
    pub fn add_to(&self, result: &mut UnjudgedResult, told: &mut Told, was_read_there: bool) {
        let outcome = &mut result.outcome;
        let mut new = Vec::from_iter(self.differences.iter().filter(|it| !told.has(it)).cloned());
        told.add(&new);
        if was_read_there {
            outcome.compared.states += self.states;
            self.failures.iter().for_each(|failed| outcome.add_step_failure(failed.clone()));
        }
        if was_read_there && !new.is_empty() {
            shift_images(&mut new, outcome.images.len());
            outcome.images.extend_from_slice(&self.images);
        } else {
            new.iter_mut().for_each(|difference| difference.shown_in = None);
        }
        result.differences.extend(new);
        result.notes.extend_from_slice(&self.notes);
    }

    fn append(&mut self, mut other: Findings) {
        shift_images(&mut other.differences, self.images.len());
        self.states += other.states;
        self.differences.extend(other.differences);
        self.images.extend(other.images);
        self.notes.extend(other.notes);
        self.failures.extend(other.failures);
    }
}

fn shift_images(differences: &mut [Difference], by: usize) {
    differences.iter_mut().filter_map(|it| it.shown_in.as_mut()).for_each(|shown| shown.image += by);
}

impl StateReader<'_> {
    /// Gives the captures too, if both sites could be read.
    pub async fn compare(&self, state: &State, told: &Told) -> Result<(Findings, Option<[Arc<Capture>; 2]>)> {
        let [old, new] = self.at_rest;
        let compares_image_sizes = state.window != self.page.variant.window && old.unloaded_files != new.unloaded_files;
        let (comparer, job) = (self.comparer, self.page.in_state(&State { compares_image_sizes, ..state.clone() }));
        let mut attempts = 0;
        loop {
            attempts += 1;
            let Some((captures, clock)) = self.read(&job).await else { return Ok((Findings::default(), None)) };
            let mut result = comparer.empty_result(&job);
            let notes = captures.iter().flat_map(|capture| capture.notes.iter().cloned()).collect();
            if captures.iter().any(|capture| capture.failure.is_some()) {
                return Ok((self.unread(&job, state, &captures, notes), None));
            }
            let options = DiffOptions { threshold: comparer.options.threshold, is_page: true };
            let [old, new] = captures.clone();
            let CaptureDiff { differences, images, .. } = match off_thread(move || diff_captures(&old, &new, options))
                .await
            {
                Ok(diff) => diff,
                Err(message) => {
                    result.outcome.add_failure(&job.script, None, Failure::broken(&state.name.phrase, message), None);
                    return Ok((Findings { failures: result.outcome.failures, ..Findings::default() }, None));
                }
            };
            let is_wanted = |it: &Difference| result.image_mode != ImageMode::Off || !it.section.is_screenshot;
            result.differences = differences.into_iter().filter(|it| is_wanted(it) && !told.has(it)).collect();
            let first = FirstReading { job: &job, captures: &captures, clock, at: Instant::now() };
            let may_confirm = !comparer.options.noise_fails;
            if may_confirm && comparer.confirmer.confirm(first, &mut result).await.is_some() && attempts < MOST_ATTEMPTS
            {
                continue;
            }
            let UnjudgedResult { mut differences, notes: of_confirming, .. } = result;
            differences.retain(|difference| !told.has(difference));
            let images = self.save(state, &mut differences, images).await?;
            let notes = [notes, of_confirming].concat();
            return Ok((Findings { states: 1, differences, images, notes, failures: Vec::new() }, Some(captures)));
        }
    }

    /// `None` if the run was interrupted.
    async fn read(&self, job: &Job) -> Option<([Arc<Capture>; 2], PageClock)> {
        let Comparer { sites, runner, options, .. } = self.comparer;
        let _slot = sites.concurrency.slot().await;
        let ladder =
            Ladder { draws_all: options.draw_all, explores: true, explores_data: true, at_rest: Some(self.at_rest) };
        let clock = sites.clock_for(job);
        let plan = sites.first_plan(job, clock, self.comparer.screenshots_of_a_state(), &ladder);
        let (captures, _) =
            with_retries(runner.options.retries.max(1), async || sites.read_both(job, &plan, &ladder).await).await;
        (!runner.options.interrupted.is_cancelled()).then_some((captures.map(Arc::new), clock))
    }

    /// A state that fails on one site only cannot pass. One that fails on both is no difference between them.
    fn unread(&self, job: &Job, state: &State, captures: &[Arc<Capture>; 2], mut notes: Vec<Note>) -> Findings {
        let mut outcome = self.comparer.empty_result(job).outcome;
        let place = if state.name.phrase.is_empty() { "on hover and focus" } else { &state.name.phrase };
        let lacks_an_answer = captures.iter().any(|capture| capture.lacks_an_answer);
        match captures.each_ref().map(|capture| capture.failure.clone()) {
            // The last run kept only the states that it read.
            [Some(_), None] if lacks_an_answer && self.comparer.sites.reuses_baseline => {
                let detail = format!(
                    "{} {place}, as the baseline has been replaced; `journeys capture` keeps every state",
                    job.id()
                );
                notes.push(Note::new(NoteKind::NotCompared, detail));
            }
            [Some(_), Some(failure)] if !lacks_an_answer => {
                notes.push(Note::new(NoteKind::NotCompared, format!("{} {place}: {}", job.id(), failure.message)));
            }
            failures => {
                for (failure, side) in failures.into_iter().zip(Side::BOTH).filter_map(|(it, side)| Some((it?, side))) {
                    outcome.add_failure(&job.script, Some(side), Failure { step: place.to_owned(), ..failure }, None);
                }
            }
        }
        Findings { notes, failures: outcome.failures, ..Findings::default() }
    }

    /// Saves the pictures if anything is left to show in them. What has no place in them is shown by the whole of the first.
    async fn save(
        &self,
        state: &State,
        differences: &mut [Difference],
        mut images: Vec<ChangedImage>,
    ) -> Result<Vec<ImageSet>> {
        if differences.is_empty() || images.is_empty() {
            return Ok(Vec::new());
        }
        for difference in differences {
            difference.shown_in.get_or_insert(ImageRegions::default());
        }
        let controls = Vec::from_iter(state.controls.iter().map(|[control, _]| control.identity()));
        let digest = short_digest(format!("{} {controls:?}", state.name.tags));
        let first_word = state.name.tags.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty());
        for image in &mut images {
            image.name = format!("{}.{}-{}", image.name, first_word.unwrap_or_default(), &digest[..6]);
        }
        save_images(&self.page.id(), images, &self.comparer.runner.artifacts).await
    }

    /// One for each pair of controls.
    pub async fn hover_and_focus(
        &self,
        view: &View,
        controls: Vec<[Control; 2]>,
        told: &Told,
    ) -> Result<Vec<Findings>> {
        let mut each = Vec::from_iter(controls.iter().map(|_| Findings::default()));
        let (all, captures) = self.compare(&view.state.hovering_and_focusing(controls), told).await?;
        let first_section =
            captures.map_or(0, |[old, _]| old.sections.iter().position(|it| it.is_of_looks()).unwrap_or(0));
        each.iter_mut().for_each(|findings| findings.states = all.states * SECTIONS_OF_A_CONTROL);
        for difference in all.differences {
            let control =
                difference.section.indexes[Side::Baseline].saturating_sub(first_section) / SECTIONS_OF_A_CONTROL;
            let last = each.len() - 1;
            each[control.min(last)].differences.push(difference);
        }
        each[0].append(Findings { notes: all.notes, failures: all.failures, ..Findings::default() });
        Ok(each)
    }

    /// One for each pair of controls, with what the controls inside it open.
    pub async fn open(&self, view: &View, controls: Vec<[Control; 2]>, told: &Told) -> Result<Vec<Findings>> {
        let mut each = Vec::new();
        for (mut findings, probed) in self.probe(view, controls).await {
            for Probed { path, restylings } in probed {
                // A new theme restyles every menu alike, mostly in ways that do not show.
                if restylings.as_ref().is_some_and(|it| it.is_subset(&self.harmless.borrow()))
                    && !self.comparer.options.draw_all
                {
                    continue;
                }
                let (found, captures) = self.compare(&view.state.opening(path), told).await?;
                if found.differences.is_empty() && captures.is_some() {
                    self.harmless.borrow_mut().extend(restylings.into_iter().flatten());
                }
                findings.append(Findings { states: 0, ..found });
            }
            each.push(findings);
        }
        Ok(each)
    }

    /// Gives, for each pair of controls, the states that it leads to.
    async fn probe(&self, view: &View, controls: Vec<[Control; 2]>) -> Vec<(Findings, Vec<Probed>)> {
        let sites = self.comparer.sites;
        let _slot = sites.concurrency.slot().await;
        let job = self.page.in_state(&view.state.opening(Vec::new()));
        let plan = sites.probing_plan(&job, sites.clock_for(&job));
        let [mut baseline, mut target] = Side::BOTH
            .map(|side| Probe::new(sites.readers[side], &job.script, plan.clone(), &view.live[side].triggers));
        let mut effects_of = async |path: &[[Control; 2]]| {
            let [old, new] = Side::BOTH.map(|side| Vec::from_iter(path.iter().map(|pair| pair[side].clone())));
            <[Effect; 2]>::from(tokio::join!(baseline.effect_of(&old), target.effect_of(&new)))
        };

        let (mut each, mut blocked) = (Vec::new(), BTreeSet::new());
        for outer in controls {
            let (mut findings, mut probed) = (Findings::default(), Vec::new());
            let mut paths = vec![vec![outer.clone()]];
            while let Some(path) = paths.pop() {
                let effects = effects_of(&path).await;
                if effects.iter().all(|effect| effect.outcome == Outcome::Unreachable) {
                    blocked.extend(path.last().map(|[control, _]| control.headline()));
                    continue;
                }
                findings.states += 1;
                let inner = inner_controls(&effects, view, &mut findings.notes);
                paths.extend(inner.into_iter().rev().map(|inner| vec![outer.clone(), inner]));
                probed.push(Probed { path, restylings: effects[Side::Baseline].restylings(&effects[Side::Target]) });
            }
            each.push((findings, probed));
        }
        let (old, new) = tokio::join!(baseline.finish(), target.finish());
        let blocked = Note::naming("what these open, as something is in their way on both sites", blocked);
        each[0].0.notes.extend(old.notes.into_iter().chain(new.notes).chain(blocked));
        each
    }
}

/// Those that are wired differently come first.
fn inner_controls([old, new]: &[Effect; 2], view: &View, notes: &mut Vec<Note>) -> Vec<[Control; 2]> {
    let mut inner = pair(&old.controls, &new.controls);
    inner.retain(|controls| may_be_opened(controls, view.state.window.medium));
    // Data that may show nowhere is not worth a second level, unless it has changed that.
    if !may_differ_in_other_states(view.live.each_ref().map(|live| live.digests)) {
        inner.retain(|[was, is]| was.wiring != is.wiring);
    }
    let mut kinds = HashSet::new();
    inner.sort_by_cached_key(|[was, is]| (was.wiring == is.wiring, !kinds.insert(was.kind)));
    let left_out = inner.split_off(inner.len().min(MOST_INNER_CONTROLS));
    let reason = format!("only {MOST_INNER_CONTROLS} controls are opened inside another, which leaves out");
    let note = Note::naming(&reason, left_out.iter().map(|[control, _]| control.headline()).collect());
    notes.extend(note.map(|note| Note { kind: NoteKind::Limit, ..note }));
    inner
}
