//! Tells noise from change, by comparing each site with later readings of itself.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::difference::{Aspect, Difference, Form, Spot, Subject, Value, Verb};
use super::words::{changed_words, hash_with, steady_parts};

/// A section's index in its capture, a spot in it, and which of the values there.
type Place = (usize, Spot, String);

/// What was seen to vary in one site's first reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variation {
    values: HashMap<Place, VaryingValue>,
    /// Things that were missing from their list in a later reading.
    unsteady: HashSet<(usize, Spot)>,
    /// Lists whose members came or went.
    churning: HashSet<(usize, Spot)>,
    /// Lists whose members changed places. That says nothing of what the members hold.
    shuffling: HashSet<(usize, Spot)>,
    /// Every spot with something varying at or below it, and the words that varied there.
    touched: HashMap<(usize, Spot), Vec<String>>,
    /// The members, as [`member`] tells them, that a later reading had and the first had not.
    arrivals: HashSet<(usize, Spot, u64)>,
    /// How many later readings this comes from.
    pub readings: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct VaryingValue {
    words: Vec<Range<usize>>,
    later: Vec<String>,
    /// How much of a screenshot varied with it.
    area: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Noise,
    /// Nothing varies there.
    Steady,
    /// Something varies there, but not so as to account for the difference. More readings may.
    Unclear,
}

/// The name of the value that a difference is about; `None` if it is about a whole member of a list.
fn value_name(difference: &Difference) -> Option<String> {
    let is_edit = difference.verb == Verb::Changed;
    match &difference.subject {
        Subject::Node(subject) => match &subject.aspect {
            Aspect::Field { name, .. } | Aspect::Look { name, .. } => Some(name.clone()),
            Aspect::Whole | Aspect::Rehomed(_) => None,
        },
        Subject::Line | Subject::Body(_) => is_edit.then(String::new),
        Subject::Header(name) => Some(format!("header {name}")),
        other => Some(format!("{other:?}")),
    }
}

fn text(value: &Option<Value>) -> &str {
    value.as_ref().map_or("", |value| &value.text)
}

fn is_move(difference: &Difference) -> bool {
    let is_half_of_a_move = matches!(difference.subject, Subject::Line)
        && difference.verb != Verb::Changed
        && difference.spots.iter().all(|spot| !spot.is_empty());
    difference.verb == Verb::Moved || is_half_of_a_move
}

/// A hash of the node or value that came or went.
fn member(difference: &Difference) -> u64 {
    let outline = difference.node().map(|subject| subject.node.outline()).unwrap_or_default();
    [&outline, text(&difference.old), text(&difference.new)].into_iter().filter(|it| !it.is_empty()).fold(0, hash_with)
}

fn parent(spot: &[u32]) -> Spot {
    spot[..spot.len().saturating_sub(1)].to_vec()
}

impl Variation {
    /// Takes in the differences between the first reading and a later one.
    pub fn learn(&mut self, differences: &[Difference]) {
        self.readings += 1;
        for difference in differences {
            let (section, spot) = (difference.section.indexes[0], &difference.spots[0]);
            let mut varied = Vec::new();
            if let Some(name) = value_name(difference) {
                let (first, later) = (text(&difference.old), text(&difference.new));
                let words = changed_words(first, later);
                varied.extend(words.iter().map(|word| first[word.clone()].to_owned()));
                let value = self.values.entry((section, spot.clone(), name)).or_default();
                value.words.extend(words);
                value.area += shown_area(difference);
                value.later.push(later.to_owned());
            } else if is_move(difference)
                && !difference.node().is_some_and(|it| matches!(it.aspect, Aspect::Rehomed(_)))
            {
                self.shuffling.insert((section, parent(spot)));
            } else if difference.verb == Verb::Added {
                self.churning.insert((section, spot.clone()));
                self.arrivals.insert((section, spot.clone(), member(difference)));
            } else {
                self.churning.insert((section, parent(spot)));
                self.unsteady.insert((section, spot.clone()));
            }
            for length in 0..=spot.len() {
                let words = self.touched.entry((section, spot[..length].to_vec())).or_default();
                words.extend(varied.iter().take(MAX_REMEMBERED_WORDS.saturating_sub(words.len())).cloned());
            }
        }
    }

    /// The list that holds `spot`, or one above it, from which it or an ancestor has been missing.
    fn unsteady_list(&self, section: usize, spot: &[u32]) -> Option<usize> {
        (1..=spot.len())
            .find(|length| self.unsteady.contains(&(section, spot[..*length].to_vec())))
            .map(|length| length - 1)
    }

    fn churns(&self, section: usize, spot: &[u32]) -> bool {
        self.churning.contains(&(section, spot.to_vec()))
    }
}

const MAX_REMEMBERED_WORDS: usize = 64;

/// Also notes in `difference` which of its words vary, so that its suggested rule can leave them open.
pub fn judge(difference: &mut Difference, sides: [&Variation; 2]) -> Judgement {
    let (sections, spots) = (difference.section.indexes, &difference.spots);
    let name = value_name(difference);
    let values = [0, 1].map(|side| sides[side].values.get(&(sections[side], spots[side].clone(), name.clone()?)));
    let is_move = is_move(difference);
    let is_here = [Verb::Added, Verb::Removed].map(|lacking| difference.verb != lacking || name.is_some() || is_move);
    let touched = [0, 1].map(|side| sides[side].touched.get(&(sections[side], spots[side].clone())));
    let unsteady_lists = [0, 1].map(|side| sides[side].unsteady_list(sections[side], &spots[side]));

    // It is a member of a list whose members come and go on both sites.
    let is_churn = (0..2).filter(|side| is_here[*side]).any(|side| {
        let Some(depth) = unsteady_lists[side] else { return false };
        let other = 1 - side;
        let list = &spots[other][..depth.min(spots[other].len())];
        let varies_there_too =
            !is_here[other] || is_move || touched[other].is_some() || unsteady_lists[other].is_some();
        sides[other].churns(sections[other], list) && varies_there_too
    });
    // The other site draws it from the same pool, though this one happened to show it every time.
    let is_from_one_pool = (0..2).filter(|side| !is_here[*side]).any(|lacking| {
        let having = 1 - lacking;
        sides[lacking].arrivals.contains(&(sections[lacking], spots[lacking].clone(), member(difference)))
            && sides[having].churns(sections[having], &parent(&spots[having]))
    });
    // In a shuffled list, which member counts as the one that moved is arbitrary.
    let shuffles =
        [0, 1].map(|side| is_move && sides[side].shuffling.contains(&(sections[side], parent(&spots[side]))));
    let is_shuffle = shuffles == [true; 2];
    let may_be_noise = !matches!(difference.subject, Subject::Status | Subject::Section);
    if may_be_noise && (is_churn || is_from_one_pool || is_shuffle || varies_alike(difference, values)) {
        difference.varying_words = varying_words(difference, values);
        return Judgement::Noise;
    }
    let may_be_churn = is_move && (0..2).any(|side| sides[side].churns(sections[side], &parent(&spots[side])));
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

fn shown_area(difference: &Difference) -> u64 {
    let regions = difference.shown_in.iter().flat_map(|sighting| &sighting.regions);
    regions.map(|region| region.width as u64 * region.height as u64).sum()
}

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
