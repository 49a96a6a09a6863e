//! Lists that differ only in timings, as in `Page: 5ms Template: 3ms`. That two of those are equal is chance, so they
//! are paired by place.

use std::sync::LazyLock;

use regex::Regex;

use super::align::Pairing;
use crate::capture::model::Side;
use crate::support::regexes::expression;

static TIMING: LazyLock<Regex> = LazyLock::new(|| expression(r"^\s*[\d.,]+ ?[mµμ]?s\s*$"));

/// `None` for any other lists. `lone_text` gives the text of an item that holds nothing else.
pub fn align_timings<'a>(
    [old, new]: [&[u64]; 2],
    lone_text: impl Fn(Side, usize) -> Option<&'a str>,
) -> Option<Vec<Pairing>> {
    let is_a_timing = |side, index| lone_text(side, index).is_some_and(|text| TIMING.is_match(text));
    let pair = |index: usize| match old[index] == new[index] {
        true => Some(Pairing::Same(index, index)),
        false => Side::BOTH.iter().all(|side| is_a_timing(*side, index)).then_some(Pairing::Edited(index, index)),
    };
    (old.len() == new.len()).then(|| (0..old.len()).map(pair).collect())?
}
