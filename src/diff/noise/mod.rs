//! Tells noise from change, by comparing each site with later readings of itself.

mod facts;
mod variation;

use std::sync::LazyLock;

use regex::Regex;

use super::difference::{Difference, Form, Subject, Value, Verb};
use super::words::steady_parts;
use facts::{contents, is_move, member, parent, shown_area, text, value_name};
pub use variation::Variation;
use variation::VaryingValue;

/// While something varies on one site and has not yet on the other.
pub const MOST_READINGS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Noise,
    /// Nothing varies there.
    Steady,
    /// Something varies there, but not so as to account for the difference. More readings may.
    Unclear,
}

/// Also notes in `difference` which of its words vary, so that its suggested rule can leave them open.
pub fn judge(difference: &mut Difference, sides: [&Variation; 2]) -> Judgement {
    let (sections, spots) = (difference.section.indexes, &difference.spots);
    let name = value_name(difference);
    let values = [0, 1].map(|side| sides[side].values.get(&(sections[side], spots[side].clone(), name.clone()?)));
    let is_move = is_move(difference);
    let is_here = [Verb::Added, Verb::Removed].map(|lacking| difference.verb != lacking || name.is_some() || is_move);
    let touched = [0, 1].map(|side| sides[side].touched.get(&(sections[side], spots[side].clone())));
    let unsteady_lists = [0, 1].map(|side| sides[side].unsteady_list(sections[side], &spots[side]));
    // A tree has no node for most wrappers, so a list that varies may hold the steady rest of the page too.
    let is_beside_variation = |side: usize| sides[side].varies_beside(sections[side], &spots[side]);

    // It is a member of a list whose members come and go on both sites.
    let is_churn = (0..2).filter(|side| is_here[*side]).any(|side| {
        let Some(depth) = unsteady_lists[side] else { return false };
        let other = 1 - side;
        let list = &spots[other][..depth.min(spots[other].len())];
        let varies_there_too = !is_here[other] || touched[other].is_some() || unsteady_lists[other].is_some();
        sides[other].churns(sections[other], list) && varies_there_too
    });
    // The other site draws it from the same pool, though this one happened to show it every time.
    let is_from_one_pool = (0..2).filter(|side| !is_here[*side]).any(|lacking| {
        let having = 1 - lacking;
        sides[lacking].arrivals.contains(&(sections[lacking], spots[lacking].clone(), member(difference)))
            && sides[having].churns(sections[having], &parent(&spots[having]))
            && is_beside_variation(having)
    });
    // In a shuffled list, which member counts as the one that moved is arbitrary.
    let shuffles =
        [0, 1].map(|side| is_move && sides[side].shuffling.contains_key(&(sections[side], parent(&spots[side]))));
    let is_shuffle = shuffles == [true; 2] && (0..2).all(is_beside_variation);
    // By chance, a member of a random choice stays for a few readings, or is taken for an edit of another.
    let is_among_churn = (0..2).all(|side| sides[side].churns_near(sections[side], &spots[side]));
    let varies_in_place =
        (0..2).any(|side| is_here[side] && (touched[side].is_some() || unsteady_lists[side].is_some()));
    let is_shown_by_both = is_among_churn
        && varies_in_place
        && !is_move
        && (0..2).all(|side| {
            contents(difference, side).into_iter().all(|it| sides[1 - side].shown.contains(&(sections[1 - side], it)))
        });
    let may_be_noise = !matches!(difference.subject, Subject::Status | Subject::Section);
    if may_be_noise
        && (is_churn || is_from_one_pool || is_shown_by_both || is_shuffle || varies_alike(difference, values))
    {
        difference.varying_words = varying_words(difference, values);
        return Judgement::Noise;
    }
    let may_be_churn =
        is_among_churn || (is_move && (0..2).any(|side| sides[side].churns(sections[side], &parent(&spots[side]))));
    let is_unsteady = unsteady_lists.iter().any(Option::is_some) || shuffles.contains(&true) || may_be_churn;
    let (varies, words) = match name {
        Some(_) => (
            values.iter().any(Option::is_some),
            varying_words(difference, values).into_iter().filter(|_| values.iter().all(Option::is_some)).collect(),
        ),
        None => {
            let own = (0..2).filter(|side| is_here[*side]).filter_map(|side| touched[side]);
            (touched.iter().any(Option::is_some), own.flatten().cloned().collect())
        }
    };
    difference.varying_words = words;
    if varies || is_unsteady { Judgement::Unclear } else { Judgement::Steady }
}

fn varying_words(difference: &Difference, values: [Option<&VaryingValue>; 2]) -> Vec<String> {
    let texts = [text(&difference.old), text(&difference.new)];
    let of_side = |side: usize| {
        values[side]
            .into_iter()
            .flat_map(move |value| value.words.iter().filter_map(move |word| texts[side].get(word.clone())))
    };
    of_side(0).chain(of_side(1)).map(str::to_owned).collect()
}

const AREA_MARGIN: u64 = 3;

fn varies_alike(difference: &Difference, values: [Option<&VaryingValue>; 2]) -> bool {
    let (old, new) = (text(&difference.old), text(&difference.new));
    let kind = |value: &Option<Value>| value.as_ref().map(|value| value.form).filter(|form| *form != Form::Text);
    match values {
        // A random number that became a random string has changed.
        _ if kind(&difference.old) != kind(&difference.new) => false,
        // One moving dot does not account for a whole picture in another colour.
        [Some(baseline), Some(target)] if value_name(difference).is_some_and(|name| name == "pixels") => {
            shown_area(difference) <= AREA_MARGIN * (baseline.area + target.area)
        }
        [Some(baseline), Some(target)] => {
            let is_interchangeable =
                baseline.later.iter().any(|it| it == new) && target.later.iter().any(|it| it == old);
            let parts = |text, value: &VaryingValue| {
                steady_parts(text, &value.words).iter().map(|part| trim_token(part)).collect::<Vec<_>>()
            };
            is_interchangeable || parts(old, baseline) == parts(new, target)
        }
        [Some(varying), None] | [None, Some(varying)] => {
            let steady = if values[0].is_some() { new } else { old };
            if difference.shown_in.as_ref().is_some_and(|sighting| sighting.is_faint) {
                // Now and then Chrome scales an image by way of another size that the page shows it in.
                varying.later.iter().any(|later| later == steady)
            } else {
                // The minute turned between the two sites' readings, and the earlier one has caught up since.
                varying.later.iter().all(|later| later == steady) && differ_only_in_times(old, new)
            }
        }
        [None, None] => false,
    }
}

fn differ_only_in_times(old: &str, new: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+(:\d\d)+").expect("a valid expression"));
    TIME.split(old).eq(TIME.split(new))
}

/// A token in Base64 may begin or end with a mark.
fn trim_token(part: &str) -> &str {
    part.trim_matches(['_', '+', '/', '=', '-'])
}
