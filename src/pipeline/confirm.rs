//! Reads both sites again, as far as the doubt needs, to tell noise from change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pair::{Comparer, Job, KeptBaseline};
use crate::capture::chrome::{Moment, Twin};
use crate::capture::model::{Capture, Note, NoteKind};
use crate::diff::Subject;
use crate::diff::noise::{Judgement, Variation, judge};
use crate::verdict::examined::Examined;
use crate::verdict::judge::Judged;
use crate::verdict::model::Standing;

/// A value that takes turns among a few may well be the same twice, so a site that is not static is read thrice.
const READINGS_OF_A_LIVE_SITE: u32 = 2;
/// While something varies on one site and has not yet on the other.
const MOST_READINGS: u32 = 8;
/// A server's clock that shows seconds has ticked by then.
const CLOCK_TICK: Duration = Duration::from_millis(1100);

impl Comparer<'_> {
    pub async fn confirm(
        &self,
        job: &Job,
        first: &[Arc<Capture>; 2],
        examined: &mut Examined,
        baseline: &mut KeptBaseline,
        is_reused: bool,
        read_at: Instant,
    ) {
        let needed = match first.iter().all(|capture| capture.is_static) {
            true if first.iter().all(|capture| capture.is_inert) => return,
            true => 1,
            false => READINGS_OF_A_LIVE_SITE,
        };
        let judged = Judged::new(examined, self.rules.get(&job.owner), self.options.image_mode);
        if !judged.standings.contains(&Standing::Unexplained) {
            return;
        }
        let signed = judged
            .suggestions()
            .into_iter()
            .zip(&examined.differences)
            .map(|(it, difference)| format!("{}\n{}", difference.section.heading, it.rule));
        let mut doubts: Vec<(usize, String)> =
            signed.enumerate().filter(|(index, _)| judged.standings[*index] == Standing::Unexplained).collect();
        let reported: Vec<usize> =
            (0..judged.standings.len()).filter(|index| judged.standings[*index] == Standing::Reported).collect();

        let mut target = Variation::default();
        let mut is_unclear = false;
        for reading in 1..=MOST_READINGS {
            doubts.retain(|(index, signature)| {
                !examined.differences[*index].is_noise && !self.confirmed.borrow().contains(signature)
            });
            if doubts.is_empty() || (reading > needed && !is_unclear) {
                break;
            }
            if reading >= READINGS_OF_A_LIVE_SITE {
                tokio::time::sleep_until((read_at + CLOCK_TICK).into()).await;
            }
            // A kept baseline is visited only for what varies on the target and is not known to on the baseline.
            let reads_baseline = !is_reused || is_unclear;
            let needs_pixels = doubts.iter().any(|(index, _)| examined.differences[*index].section.is_screenshot);
            let moment = Moment {
                epoch: baseline.moment.epoch + i64::from(reading) * CLOCK_TICK.as_millis() as i64,
                ..baseline.moment
            };
            let slot = self.slots.acquire().await;
            let (old, new) = tokio::join!(
                async {
                    if reads_baseline {
                        self.learn(job, 0, &first[0], moment, needs_pixels, &mut baseline.variation).await
                    } else {
                        Ok(())
                    }
                },
                self.learn(job, 1, &first[1], moment, needs_pixels, &mut target),
            );
            drop(slot);
            if let Err(cause) = old.and(new) {
                examined
                    .notes
                    .push(Note::new(NoteKind::Unsettled, format!("differences could not be confirmed: {cause}")));
                return;
            }
            is_unclear = false;
            for index in doubts.iter().map(|(index, _)| *index).chain(reported.iter().copied().filter(|_| needs_pixels))
            {
                let difference = &mut examined.differences[index];
                let judgement = judge(difference, [&baseline.variation, &target]);
                difference.is_noise = judgement == Judgement::Noise;
                is_unclear |= judgement == Judgement::Unclear && !reported.contains(&index);
            }
        }
        if !is_unclear {
            let steady = doubts.into_iter().filter(|(index, _)| !examined.differences[*index].is_noise);
            self.confirmed.borrow_mut().extend(steady.map(|(_, signature)| signature));
        }
    }

    async fn learn(
        &self,
        job: &Job,
        side: usize,
        first: &Arc<Capture>,
        moment: Moment,
        with_pixels: bool,
        variation: &mut Variation,
    ) -> Result<(), String> {
        let again = self.read(job, side, moment, with_pixels.then_some(Twin::Unknown), true).await;
        if let Some(failure) = &again.failure {
            return Err(format!("{}: {}", failure.step, failure.message));
        }
        let mut varied = self.diff_with_itself(first.clone(), again).await?;
        varied.retain(|difference| !matches!(difference.subject, Subject::Section));
        variation.learn(&varied);
        Ok(())
    }

    async fn diff_with_itself(
        &self,
        first: Arc<Capture>,
        again: Capture,
    ) -> Result<Vec<crate::diff::Difference>, String> {
        let options = crate::diff::DiffOptions { threshold: self.options.threshold, is_page: false };
        super::outcomes::off_thread(move || Ok(crate::diff::diff_captures(&first, &again, options)?.differences)).await
    }
}
