//! Reads both sites again, as far as the doubt needs, to tell noise from change.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::outcomes::off_thread;
use super::pair::{Comparer, Job, KeptBaseline};
use crate::capture::chrome::{Moment, Twin};
use crate::capture::model::{Capture, Note, NoteKind};
use crate::diff::noise::{Judgement, MOST_READINGS, Variation, judge};
use crate::diff::{DiffOptions, Subject, diff_captures};
use crate::verdict::examined::Examined;
use crate::verdict::judge::Judged;
use crate::verdict::model::Standing;

/// A value that takes turns among a few may well be the same twice, so a site that is not static is read thrice.
const READINGS_OF_A_LIVE_SITE: u32 = 2;
/// A server's clock that shows seconds has ticked by then.
const CLOCK_TICK: Duration = Duration::from_millis(1100);

/// A difference that one page has confirmed needs no confirming on the next.
#[derive(Default)]
pub struct Confirmations {
    steady: RefCell<HashSet<String>>,
    under_way: RefCell<HashSet<String>>,
    one_ended: Notify,
}

struct Doubt {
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
    pub baseline_is_kept: bool,
}

impl Comparer<'_> {
    pub async fn confirm(&self, first: FirstReading<'_>, examined: &mut Examined, baseline: &mut KeptBaseline) {
        if first.captures.iter().all(|capture| capture.is_static && capture.is_inert) {
            return;
        }
        let judged = Judged::new(examined, self.rules.get(&first.job.owner));
        let standing_as = |standing| {
            (0..judged.standings.len()).filter(|index| judged.standings[*index] == standing).collect::<Vec<_>>()
        };
        let (unexplained, reported) = (standing_as(Standing::Unexplained), standing_as(Standing::Reported));
        if unexplained.is_empty() {
            return;
        }
        let suggestions = judged.suggestions();
        let signature =
            |index: usize| format!("{}\n{}", examined.differences[index].section.heading, suggestions[index].rule);
        let mut doubts: Vec<Doubt> =
            unexplained.into_iter().map(|index| Doubt { difference: index, signature: signature(index) }).collect();

        let Confirmations { steady, under_way, one_ended } = &self.confirmations;
        loop {
            doubts.retain(|doubt| !steady.borrow().contains(&doubt.signature));
            if doubts.is_empty() || doubts.iter().any(|doubt| !under_way.borrow().contains(&doubt.signature)) {
                break;
            }
            one_ended.notified().await;
        }
        let claimed: Vec<String> = doubts
            .iter()
            .map(|it| it.signature.clone())
            .filter(|it| under_way.borrow_mut().insert(it.clone()))
            .collect();
        match self.settle_doubts(&first, &mut doubts, &reported, examined, baseline).await {
            Ok(true) => steady.borrow_mut().extend(doubts.into_iter().map(|doubt| doubt.signature)),
            Ok(false) => {}
            Err(_) if self.session.equipment.interrupted.is_cancelled() => {}
            Err(cause) => examined
                .notes
                .push(Note::new(NoteKind::Unsettled, format!("differences could not be confirmed: {cause}"))),
        }
        for signature in claimed {
            under_way.borrow_mut().remove(&signature);
        }
        one_ended.notify_waiters();
    }

    /// Marks the noise and takes it out of `doubts`. Returns whether nothing varies where the rest are.
    async fn settle_doubts(
        &self,
        first: &FirstReading<'_>,
        doubts: &mut Vec<Doubt>,
        reported: &[usize],
        examined: &mut Examined,
        baseline: &mut KeptBaseline,
    ) -> Result<bool, String> {
        let needed = if first.captures.iter().all(|capture| capture.is_static) { 1 } else { READINGS_OF_A_LIVE_SITE };
        let mut target = Variation::default();
        let mut is_unclear = false;
        for reading in 1..=MOST_READINGS {
            if doubts.is_empty() || (reading > needed && !is_unclear) {
                break;
            }
            if reading >= READINGS_OF_A_LIVE_SITE {
                tokio::time::sleep_until((first.at + CLOCK_TICK).into()).await;
            }
            let needs_pixels = doubts.iter().any(|doubt| examined.differences[doubt.difference].section.is_screenshot);
            let moment = Moment {
                epoch: baseline.moment.epoch + i64::from(reading) * CLOCK_TICK.as_millis() as i64,
                ..baseline.moment
            };
            // A kept baseline is visited only for what varies on the target and is not known to on the baseline.
            let baseline_variation = Some(&mut baseline.variation).filter(|_| !first.baseline_is_kept || is_unclear);
            let slot = self.slots.acquire().await;
            let (old, new) = tokio::join!(
                self.learn(first, 0, moment, needs_pixels, baseline_variation),
                self.learn(first, 1, moment, needs_pixels, Some(&mut target)),
            );
            drop(slot);
            old.and(new)?;

            let mut is_still_unclear = |index: usize| {
                let difference = &mut examined.differences[index];
                let judgement = judge(difference, [&baseline.variation, &target]);
                difference.noise_reason = (judgement == Judgement::Noise).then(|| "it varies on both sites".into());
                judgement == Judgement::Unclear
            };
            is_unclear = doubts.iter().filter(|doubt| is_still_unclear(doubt.difference)).count() > 0;
            for index in reported.iter().filter(|_| needs_pixels) {
                is_still_unclear(*index);
            }
            doubts.retain(|doubt| !examined.differences[doubt.difference].is_noise());
        }
        Ok(!is_unclear)
    }

    /// Reads one site again, unless it has no `variation` to add to.
    async fn learn(
        &self,
        first: &FirstReading<'_>,
        side: usize,
        moment: Moment,
        with_pixels: bool,
        variation: Option<&mut Variation>,
    ) -> Result<(), String> {
        let before = first.captures[side].clone();
        let Some(variation) = variation else { return Ok(()) };
        let read = || self.read(first.job, side, moment, with_pixels.then_some(Twin::Unknown), true);
        let mut again = read().await;
        if is_spoiled(&again, &before) {
            tokio::time::sleep(CLOCK_TICK).await;
            again = read().await;
        }
        if let Some(failure) = &again.failure {
            return Err(format!("{}: {}", failure.step, failure.message));
        } else if is_spoiled(&again, &before) {
            return Err(format!("{} gave errors when it was read again", self.session.readers[side].site.label));
        }
        let options = DiffOptions { threshold: self.options.threshold, is_page: false };
        let mut varied = off_thread(move || diff_captures(&before, &again, options)).await?.differences;
        // A reading without screenshots lacks their sections.
        varied.retain(|difference| !matches!(difference.subject, Subject::Section));
        variation.learn(&varied);
        Ok(())
    }
}

/// A rate limit or a lapsed session takes everything off the page, which would make all of it look like noise.
fn is_spoiled(again: &Capture, first: &Capture) -> bool {
    let errors = |capture: &Capture| capture.statuses().filter(|status| *status >= 400).count();
    again.setbacks > first.setbacks || errors(again) > errors(first)
}
