//! The tests by which a [varying value](VaryingValue) accounts for a difference. Each gives its reason.

use std::sync::LazyLock;

use regex::Regex;

use super::evidence::NoiseEvidence;
use super::subject::{shown_area, text};
use super::value::VaryingValue;
use crate::capture::model::{Side, quoted};
use crate::diff::difference::{Form, Value};
use crate::diff::words::{changed_words, word_ranges};
use crate::support::regexes::expression;
use crate::support::wording::cut;

/// One moving dot does not account for a whole picture in another colour.
const AREA_MARGIN: u64 = 3;
const MOST_VALUES_SHOWN: usize = 4;
const LONGEST_VALUE_SHOWN: usize = 40;

/// `Order 8f1 is ready` against `Order c07 is ready`, where that word keeps changing on both sites.
pub fn varies_in_the_same_words(evidence: &NoiseEvidence) -> Option<String> {
    let [baseline, target] = values_that_keep_changing(evidence).filter(|_| !is_about_pixels(evidence))?;
    let was_replaced = |side: Side| [baseline, target][side].was_replaced(evidence.sides[side].section.readings);
    let is_noise = json_form(&baseline.first) == json_form(&target.first)
        && baseline.template() == target.template()
        && !Side::BOTH.into_iter().any(was_replaced)
        && !share_only_a_fallback([baseline, target])
        && !is_an_edit_of_what_varies_whole([baseline, target]);
    is_noise.then(|| values_taken(evidence))
}

/// Each site has shown the value that the other had first.
pub fn takes_turns_among_the_same_values(evidence: &NoiseEvidence) -> Option<String> {
    let [baseline, target] = evidence.values().filter(|_| !is_about_pixels(evidence))?;
    (baseline.was_later(&target.first) && target.was_later(&baseline.first)).then(|| values_taken(evidence))
}

/// An element's pixels keep changing on both sites, over about as large an area as differs between them.
pub fn pixels_vary_as_widely(evidence: &NoiseEvidence) -> Option<String> {
    let [baseline, target] = evidence.values().filter(|_| is_about_pixels(evidence))?;
    let have_swapped = baseline.was_later(&target.first) && target.was_later(&baseline.first);
    let keep_changing = values_that_keep_changing(evidence).is_some_and(|values| !share_only_a_fallback(values));
    let is_wide_enough = shown_area(evidence.difference) <= AREA_MARGIN * (baseline.area + target.area);
    ((have_swapped || keep_changing) && is_wide_enough).then(|| {
        let [old, new] = [baseline, target].map(|value| value.distinct().len());
        format!("was drawn in {old} ways on the baseline, and in {new} on the target")
    })
}

/// Now and then Chrome scales an image by way of another size that the page shows it in.
pub fn image_was_rescaled(evidence: &NoiseEvidence) -> Option<String> {
    let difference = evidence.difference;
    difference.shown_in.as_ref().filter(|shown| shown.is_faint)?;
    let drew_the_other = |side: &Side| {
        evidence.sides[*side].value.is_some_and(|value| value.was_later(difference.value_on(side.other())))
    };
    let side = Side::BOTH.into_iter().find(drew_the_other)?;
    Some(format!("differs too faintly to see, and the {} drew exactly the other's when read again", side.label()))
}

/// The minute turned between the two sites' readings, and the earlier one has caught up since.
pub fn minute_turned(evidence: &NoiseEvidence) -> Option<String> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| expression(r"\d+(:\d\d)+|\d+ ?(min|minutes?|hours?|days?) ago"));
    let difference = evidence.difference;
    let has_caught_up = |side: Side| {
        let steady = difference.value_on(side.other());
        evidence.sides[side.other()].value.is_none()
            && evidence.sides[side].value.is_some_and(|value| value.later.iter().all(|later| later == steady))
    };
    let differ_only_in_times = || TIME.split(text(&difference.old)).eq(TIME.split(text(&difference.new)));
    (Side::BOTH.into_iter().any(has_caught_up) && differ_only_in_times())
        .then(|| "is a time, and the minute turned between the two sites' readings".into())
}

fn is_about_pixels(evidence: &NoiseEvidence) -> bool {
    evidence.value_name.as_deref() == Some("pixels")
}

fn values_that_keep_changing<'a>(evidence: &NoiseEvidence<'a>) -> Option<[&'a VaryingValue; 2]> {
    let values = evidence.values()?;
    Side::BOTH.iter().all(|side| values[*side].keeps_changing(evidence.sides[*side].section.readings)).then_some(values)
}

/// A random number that became a random string has changed.
fn json_form(value: &Option<Value>) -> Option<Form> {
    value.as_ref().map(|value| value.form).filter(|form| *form != Form::Text)
}

/// 4 and 0 against 40 and 0: each site has one value of its own, and now and then shows the same other one.
fn share_only_a_fallback(values: [&VaryingValue; 2]) -> bool {
    let [baseline, target] = values.map(VaryingValue::distinct);
    baseline.len() == 2 && target.len() == 2 && baseline[1] == target[1]
}

/// `Sencha costs 4` against `Sencha costs 40`, where later readings keep no word of either. Two values drawn at random
/// would not be that much alike.
fn is_an_edit_of_what_varies_whole([baseline, target]: [&VaryingValue; 2]) -> bool {
    let (old, new) = (text(&baseline.first), text(&target.first));
    let words = word_ranges(old).len();
    let keeps_no_word = |later: &Option<Value>| changed_words(old, text(later)).len() == words;
    2 * changed_words(old, new).len() <= words && baseline.later.iter().all(keeps_no_word)
}

/// `took 3, 5 and 1 on the baseline, and 4 and 6 on the target`, without the words that all of them have at each end.
fn values_taken(evidence: &NoiseEvidence) -> String {
    let [old, new] = evidence.sides.each_ref().map(|side| {
        let values = side.value.map(VaryingValue::distinct).unwrap_or_default();
        let parts = values.iter().take(MOST_VALUES_SHOWN).map(|value| varying_part(value, &values));
        in_a_sentence(parts.collect())
    });
    format!("took {old} on the baseline, and {new} on the target")
}

fn varying_part(value: &str, all: &[&str]) -> String {
    let words = all.iter().flat_map(|other| changed_words(value, other));
    let span = words.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
    let part = cut(span.map_or(value, |span| &value[span]), LONGEST_VALUE_SHOWN);
    if part.is_empty() || part.contains([' ', ',']) { quoted(&part) } else { part }
}

/// `a, b and c`.
pub fn in_a_sentence(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Harm is named only where it lasts. The differences that do it are judged by themselves.
pub fn harm_comes_and_goes(evidence: &NoiseEvidence) -> Option<String> {
    let varies = evidence.sides.iter().any(|side| side.varies_here());
    (evidence.difference.is_harm() && varies).then(|| "comes and goes from one reading to the next".into())
}
