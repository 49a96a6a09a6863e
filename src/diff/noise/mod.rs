//! Tells noise from change, by comparing each site with later readings of itself.
//!
//! Noise must be earned. A later reading counts only if it is the [same page](same_page). What the readings show is
//! kept in two models, a [varying value](value) and a [varying list](list). Each has named tests, in
//! [`value_reasons`] and [`list_reasons`], that give the reason why a difference is noise:
//!
//! ```text
//! baseline  "took 3 ms"  "took 5 ms"  "took 1 ms"       noise: the same word keeps changing on both sites
//! target    "took 4 ms"  "took 2 ms"  "took 6 ms"
//!
//! baseline  "costs 4"    "Try later"  "Try later"       a change: both sites only went over to something else
//! target    "costs 40"   "Try later"  "Try later"
//! ```
//!
//! Taking whatever differs in a second reading for noise was rejected, as the second example then passes.

mod evidence;
mod list;
mod list_reasons;
mod places;
mod same_page;
mod subject;
mod value;
mod value_reasons;
mod variation;

use super::difference::{Difference, Subject};
use crate::capture::model::Side;
use evidence::NoiseEvidence;
pub use places::NoisyPlaces;
pub use variation::Variation;

/// A value that takes turns among a few may well be the same twice, so a site that is not static is read thrice.
const FEWEST_LIVE_READINGS: u32 = 2;
/// While something varies and does not yet account for the difference.
pub const MOST_READINGS: u32 = 8;

/// Gives the reason why a difference is noise, if it finds one.
type NoiseTest = fn(&NoiseEvidence) -> Option<String>;

const TESTS: [NoiseTest; 10] = [
    value_reasons::harm_comes_and_goes,
    value_reasons::varies_in_the_same_words,
    value_reasons::takes_turns_among_the_same_values,
    value_reasons::pixels_vary_as_widely,
    value_reasons::image_was_rescaled,
    value_reasons::minute_turned,
    list_reasons::members_come_and_go,
    list_reasons::member_comes_from_one_pool,
    list_reasons::content_is_shown_by_both,
    list_reasons::members_are_shuffled,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Noise,
    /// Nothing varies there.
    Steady,
    /// Something varies there, but not so as to account for the difference. More readings may.
    Unclear,
}

/// Notes in `difference` why it is noise, and which of its words vary, so that its suggested rule can leave them open.
pub fn judge(difference: &mut Difference, variations: [&Variation; 2]) -> Judgement {
    let evidence = NoiseEvidence::gather(difference, variations);
    let may_be_noise = !matches!(difference.subject, Subject::Status | Subject::Section);
    let reason = TESTS.iter().filter(|_| may_be_noise).find_map(|test| test(&evidence));
    let judgement = match reason {
        Some(_) => Judgement::Noise,
        None if Side::BOTH.iter().any(|side| evidence.sides[*side].varies_here()) => Judgement::Unclear,
        None if list_reasons::may_yet_explain(&evidence) => Judgement::Unclear,
        None => Judgement::Steady,
    };
    difference.varying_words = evidence.varying_words(judgement);
    difference.noise_reason = reason;
    judgement
}

/// Whether to read the sites again, after `done` later readings. `is_unclear` if any difference was judged so.
pub fn needs_another_reading(done: u32, is_unclear: bool, is_static: bool) -> bool {
    let fewest = if is_static { 1 } else { FEWEST_LIVE_READINGS };
    done < fewest || (is_unclear && done < MOST_READINGS)
}
