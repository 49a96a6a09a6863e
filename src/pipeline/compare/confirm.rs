//! Reads both sites again, as often as it takes to tell noise from change.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::sync::Notify;

use super::job::Job;
use super::site_pair::SitePair;
use crate::capture::model::{Capture, Note, NoteKind, SectionKind, Side};
use crate::capture::plan::{PageClock, ReadPlan, Screenshots};
use crate::diff::noise::{Judgement, NoisyPlaces, Variation, judge, needs_another_reading};
use crate::diff::{Difference, Subject};
use crate::pipeline::output::outcomes::off_thread;
use crate::rules::RuleSet;
use crate::verdict::judge::Judged;
use crate::verdict::model::Standing;
use crate::verdict::unjudged::{ComparedFile, UnjudgedResult};

/// A kept baseline is visited only if this many later readings of the target leave something unclear.
const READINGS_BEFORE_A_KEPT_BASELINE: u32 = 3;
/// A server's clock that shows seconds has ticked by then.
pub const CLOCK_TICK: Duration = Duration::from_millis(1100);

/// `number` is 0 for the first.
pub fn clock_of_reading(first: PageClock, number: u32) -> PageClock {
    PageClock { epoch: first.epoch + i64::from(number) * CLOCK_TICK.as_millis() as i64, ..first }
}

pub struct Confirmer<'a> {
    sites: &'a SitePair<'a>,
    rules: &'a BTreeMap<ComparedFile, RuleSet>,
    threshold: u8,
    /// By signature. A difference that one page has confirmed needs no confirming on the next.
    steady: RefCell<HashSet<String>>,
    under_way: RefCell<HashSet<String>>,
    one_ended: Notify,
    places: RefCell<NoisyPlaces>,
}

/// A difference that no rule explains, and that may yet be noise.
struct Unconfirmed {
    /// An index into the differences.
    difference: usize,
    /// The same wherever the same difference is found.
    signature: String,
}

/// The first reading of both sites, which later ones are compared with.
pub struct FirstReading<'a> {
    pub job: &'a Job,
    pub captures: &'a [Arc<Capture>; 2],
    pub at: Instant,
    pub clock: PageClock,
}

struct LaterReading<'a> {
    first: &'a FirstReading<'a>,
    plan: ReadPlan<'a>,
    candidates: Vec<&'a Difference>,
    /// How many later readings came before it.
    number: u32,
}

impl LaterReading<'_> {
    /// A site that draws more random numbers than the other has other random content from then on. Each site is first
    /// given the other's numbers, and then new ones, which shows what is random.
    fn plan_for(&self, side: Side) -> ReadPlan<'_> {
        let captures = self.first.captures;
        let lead = captures[side.other()].random_draws - captures[side].random_draws;
        let clock = self.plan.clock.map(|clock| clock.after_draws(lead + lead.signum() * self.number.cast_signed()));
        ReadPlan { clock, ..self.plan.clone() }
    }
}

/// A fault in a site's first reading that a later one did not have.
#[derive(Clone)]
pub struct Flap {
    pub side: Side,
    fault: String,
}

impl Flap {
    fn between(first: &Capture, later: &Capture, side: Side) -> Option<Flap> {
        let (were, are) = (first.faults(), later.faults());
        let is_healthier = are.len() < were.len();
        let fault = were.into_iter().find(|fault| is_healthier && !are.contains(fault))?;
        Some(Flap { side, fault })
    }

    pub fn recurs_in(&self, captures: &[Capture; 2]) -> bool {
        captures[self.side].faults().contains(&self.fault)
    }
}

impl fmt::Display for Flap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}, though not when it was read again", self.side.label(), self.fault)
    }
}

/// Why the later readings ended while something was still unclear.
enum EarlyEnd {
    Flap(Flap),
    /// A later reading failed or was another page, and so was the next.
    Unusable(String),
}

impl<'a> Confirmer<'a> {
    pub fn new(sites: &'a SitePair<'a>, rules: &'a BTreeMap<ComparedFile, RuleSet>, threshold: u8) -> Confirmer<'a> {
        let (steady, under_way, one_ended, places) = Default::default();
        Confirmer { sites, rules, threshold, steady, under_way, one_ended, places }
    }

    /// For the pages that were confirmed before another showed the place of a difference to be noisy.
    pub fn mark_noisy_places(&self, results: &mut [UnjudgedResult]) {
        results.iter_mut().for_each(|result| self.places.borrow().mark(&mut result.differences));
    }

    /// Marks the noise among the differences, unless it finds a flap.
    pub async fn confirm(&self, first: FirstReading<'_>, result: &mut UnjudgedResult) -> Option<Flap> {
        if first.captures.iter().all(|capture| capture.is_static && capture.is_inert) {
            return None;
        }
        if let Some(tree) = first.captures[Side::Baseline].first_tree().filter(|_| first.job.page().is_some()) {
            NoisyPlaces::locate(&mut result.differences, tree);
            self.places.borrow().mark(&mut result.differences);
        }
        let judged = Judged::new(result, self.rules.get(&first.job.compared_file));
        let standing_as = |standing| {
            (0..judged.standings.len()).filter(|index| judged.standings[*index] == standing).collect::<Vec<_>>()
        };
        let (unexplained, reported) = (standing_as(Standing::Unexplained), standing_as(Standing::Reported));
        if unexplained.is_empty() {
            return None;
        }
        let suggestions = judged.suggestions();
        let signature = |index: usize| {
            let Difference { section, subject, .. } = &result.differences[index];
            // That one page is broken for good says nothing of the next.
            let page = if matches!(subject, Subject::Status | Subject::Url) { &*result.outcome.id } else { "" };
            format!("{page}\n{}\n{}", section.heading, suggestions[index].rule)
        };
        let mut unconfirmed: Vec<Unconfirmed> = unexplained
            .into_iter()
            .map(|index| Unconfirmed { difference: index, signature: signature(index) })
            .collect();

        let Confirmer { steady, under_way, one_ended, .. } = self;
        loop {
            unconfirmed.retain(|candidate| !steady.borrow().contains(&candidate.signature));
            if unconfirmed.is_empty()
                || unconfirmed.iter().any(|candidate| !under_way.borrow().contains(&candidate.signature))
            {
                break;
            }
            one_ended.notified().await;
        }
        let claimed: Vec<String> = unconfirmed
            .iter()
            .map(|it| it.signature.clone())
            .filter(|it| under_way.borrow_mut().insert(it.clone()))
            .collect();
        let mut flap = None;
        match self.read_until_clear(&first, &mut unconfirmed, &reported, &mut result.differences).await {
            Ok(true) => steady.borrow_mut().extend(unconfirmed.into_iter().map(|candidate| candidate.signature)),
            Ok(false) => {}
            Err(EarlyEnd::Flap(found)) => flap = Some(found),
            Err(EarlyEnd::Unusable(_)) if self.sites.readers[Side::Target].resources.interrupted.is_cancelled() => {}
            Err(EarlyEnd::Unusable(cause)) => {
                let detail = format!("differences could not be checked for noise: when read again, {cause}");
                result.notes.push(Note::new(NoteKind::Unsettled, detail));
            }
        }
        self.places.borrow_mut().learn(&result.differences);
        for signature in claimed {
            under_way.borrow_mut().remove(&signature);
        }
        one_ended.notify_waiters();
        flap
    }

    /// Marks the noise and takes it out of `unconfirmed`. Returns whether nothing varies where the rest are.
    async fn read_until_clear(
        &self,
        first: &FirstReading<'_>,
        unconfirmed: &mut Vec<Unconfirmed>,
        reported: &[usize],
        differences: &mut [Difference],
    ) -> Result<bool, EarlyEnd> {
        let is_static = first.captures.iter().all(|capture| capture.is_static);
        let [mut baseline, mut target] = [Variation::default(), Variation::default()];
        let source = &self.sites.readers[Side::Baseline].source;
        let is_kept = source.replays(&first.job.script.id) && source.may_visit();
        let (mut done, mut is_unclear, mut was_unusable) = (0, false, false);
        let mut last_tick = first.at;
        while !unconfirmed.is_empty() && needs_another_reading(done, is_unclear, is_static) {
            let first_of_the_baseline = if is_kept { READINGS_BEFORE_A_KEPT_BASELINE } else { 0 };
            // A site's second and third later readings each show its clock at another second.
            let needs_a_tick = [0, first_of_the_baseline].iter().any(|start| (start + 1..=start + 2).contains(&done));
            if was_unusable || (needs_a_tick && !is_static) {
                tokio::time::sleep_until((last_tick + CLOCK_TICK).into()).await;
                last_tick = Instant::now();
            }
            let candidates: Vec<&Difference> =
                unconfirmed.iter().map(|candidate| &differences[candidate.difference]).collect();
            let needs_pixels = candidates.iter().any(|difference| difference.section.is_screenshot);
            let screenshots = if needs_pixels { Screenshots::PicturesAndLayouts } else { Screenshots::Skipped };
            let (clock, reads) = (clock_of_reading(first.clock, done + 1), first.captures[Side::Target].reads);
            let mut plan = self.sites.later_plan(first.job, clock, screenshots, reads);
            plan.reading.number = done + 1;
            // A cache hides nothing where all files are old.
            plan.may_reuse_tab = is_static && self.sites.may_reuse_tab(first.job);
            let sections = &first.captures[Side::Target].sections;
            let kind_of =
                |difference: &Difference| sections.get(difference.section.indexes[Side::Target]).map(|it| it.kind);
            let of_files = candidates.iter().filter(|it| kind_of(it) == Some(SectionKind::Files));
            plan.files_to_fetch_again = of_files.filter_map(|it| Some(it.node()?.node.name.to_string())).collect();
            let again = LaterReading { first, plan, candidates, number: done };
            if is_kept && done == first_of_the_baseline {
                source.visit(&first.job.script.id);
            }
            let sides = [(Side::Target, &mut target), (Side::Baseline, &mut baseline)];
            let slot = self.sites.concurrency.slot().await;
            let learned =
                join_all(sides.into_iter().map(|(side, variation)| self.learn(&again, side, variation))).await;
            drop(slot);
            // A flap on one site comes before an unusable reading of the other.
            let stop =
                learned.into_iter().filter_map(Result::err).min_by_key(|stop| matches!(stop, EarlyEnd::Unusable(_)));

            let mut is_still_unclear =
                |index: usize| judge(&mut differences[index], [&baseline, &target]) == Judgement::Unclear;
            is_unclear = unconfirmed.iter().filter(|candidate| is_still_unclear(candidate.difference)).count() > 0;
            for index in reported.iter().filter(|_| needs_pixels) {
                is_still_unclear(*index);
            }
            unconfirmed.retain(|candidate| !differences[candidate.difference].is_noise());
            match stop {
                None => (done, was_unusable) = (done + 1, false),
                Some(EarlyEnd::Unusable(_)) if !was_unusable => was_unusable = true,
                Some(stop) => return Err(stop),
            }
        }
        Ok(!is_unclear)
    }

    /// Reads one site again, and adds what varied to `variation`.
    async fn learn(&self, again: &LaterReading<'_>, side: Side, variation: &mut Variation) -> Result<(), EarlyEnd> {
        let unusable = |cause: &str| EarlyEnd::Unusable(format!("the {} {cause}", side.label()));
        let first = again.first.captures[side].clone();
        let later = self.sites.read_one(again.first.job, side, &again.plan_for(side)).await;
        if later.repeats_a_reading || later.lacks_an_answer {
            return Ok(());
        }
        if let Some(failure) = &later.failure {
            return Err(unusable(&format!("failed at {}: {}", failure.step, failure.message)));
        }
        if let Some(flap) = Flap::between(&first, &later, side) {
            self.sites.readers[side].source.note_flap(&again.first.job.script.id);
            return Err(EarlyEnd::Flap(flap));
        }
        let (mut taken, threshold) = (std::mem::take(variation), self.threshold);
        let other_pages;
        (other_pages, *variation) = off_thread(move || (taken.learn(&first, &later, threshold), taken)).await;
        let candidates: HashSet<usize> =
            again.candidates.iter().map(|difference| difference.section.indexes[side]).collect();
        let other_pages = other_pages.map_err(|cause| unusable(&cause))?;
        match other_pages.iter().find(|(section, _)| candidates.contains(section)) {
            Some((_, reason)) => Err(unusable(reason)),
            None => Ok(()),
        }
    }
}
