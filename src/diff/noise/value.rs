//! A value that varies: a name, a line, a JSON scalar, a header, a style or an element's pixels.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::subject::{shown_area, text};
use crate::capture::model::{Side, quoted};
use crate::diff::difference::{Difference, Form, Value};
use crate::diff::words::{changed_words, steady_parts, word_ranges};
use crate::support::wording::cut;

/// One moving dot does not account for a whole picture in another colour.
const AREA_MARGIN: u64 = 3;
const MOST_VALUES_SHOWN: usize = 4;
const LONGEST_VALUE_SHOWN: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VaryingValue {
    first: Option<Value>,
    /// One for each later reading in which it was not as in the first.
    later: Vec<Option<Value>>,
    /// The words of `first` that any of those lacked.
    words: Vec<Range<usize>>,
    /// How much of a screenshot varied with it.
    area: u64,
}

impl VaryingValue {
    /// Takes the difference between the first reading and a later one, and gives the words that varied.
    pub fn add(&mut self, difference: &Difference) -> Vec<String> {
        let first = text(&difference.old);
        let words = changed_words(first, text(&difference.new));
        let varied = words.iter().map(|word| first[word.clone()].to_owned()).collect();
        self.first.clone_from(&difference.old);
        self.later.push(difference.new.clone());
        self.words.extend(words);
        self.area += shown_area(difference);
        varied
    }

    pub fn varying_words(&self) -> impl Iterator<Item = String> {
        self.words.iter().map(|word| text(&self.first)[word.clone()].to_owned())
    }

    /// The later readings disagree among themselves. A value that changed once and stayed so has not varied.
    pub fn keeps_changing(&self, readings: u32) -> bool {
        self.came_back(readings) || self.later.iter().any(|value| *value != self.later[0])
    }

    fn came_back(&self, readings: u32) -> bool {
        self.later.len() < readings as usize
    }

    /// Whether the later readings all have words that the first lacks, as "Blocked, ray 8f1" and "Blocked, ray c07" do.
    fn was_replaced(&self, readings: u32) -> bool {
        let second = text(&self.later[0]);
        let still_varying: Vec<_> = self.later.iter().flat_map(|value| changed_words(second, text(value))).collect();
        let is_lasting = |word: &Range<usize>| !still_varying.contains(word);
        !self.came_back(readings) && changed_words(second, text(&self.first)).iter().any(is_lasting)
    }

    /// In the order in which they were first seen.
    fn distinct(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        [&self.first].into_iter().chain(&self.later).map(text).filter(|value| seen.insert(*value)).collect()
    }

    fn was_later(&self, value: &Option<Value>) -> bool {
        self.later.contains(value)
    }

    /// The text around the words that vary.
    fn template(&self) -> Vec<&str> {
        // A token in Base64 may begin or end with a mark.
        let parts = steady_parts(text(&self.first), &self.words);
        parts.into_iter().map(|part| part.trim_matches(['_', '+', '/', '=', '-'])).collect()
    }
}

/// `Order 8f1 is ready` against `Order c07 is ready`, where that word keeps changing on both sites.
pub fn varies_in_the_same_words(evidence: &Evidence) -> Option<String> {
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
pub fn takes_turns_among_the_same_values(evidence: &Evidence) -> Option<String> {
    let [baseline, target] = evidence.values().filter(|_| !is_about_pixels(evidence))?;
    (baseline.was_later(&target.first) && target.was_later(&baseline.first)).then(|| values_taken(evidence))
}

/// An element's pixels keep changing on both sites, over about as large an area as differs between them.
pub fn pixels_vary_as_widely(evidence: &Evidence) -> Option<String> {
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
pub fn image_was_rescaled(evidence: &Evidence) -> Option<String> {
    let difference = evidence.difference;
    difference.shown_in.as_ref().filter(|sighting| sighting.is_faint)?;
    let drew_the_other = |side: &Side| {
        evidence.sides[*side].value.is_some_and(|value| value.was_later(difference.value_on(side.other())))
    };
    let side = Side::BOTH.into_iter().find(drew_the_other)?;
    Some(format!("differs too faintly to see, and the {} drew exactly the other's when read again", side.label()))
}

/// The minute turned between the two sites' readings, and the earlier one has caught up since.
pub fn minute_turned(evidence: &Evidence) -> Option<String> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+(:\d\d)+").expect("a valid expression"));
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

fn is_about_pixels(evidence: &Evidence) -> bool {
    evidence.value_name.as_deref() == Some("pixels")
}

fn values_that_keep_changing<'a>(evidence: &Evidence<'a>) -> Option<[&'a VaryingValue; 2]> {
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
fn values_taken(evidence: &Evidence) -> String {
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
