//! A list that varies: the children of a node, the items or members of a JSON value, or the lines of a text.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, SideEvidence};
use super::same_page::lettered_words;
use super::subject::{contents, is_move, member_hash, member_kind, parent};
use super::value::in_a_sentence;
use crate::capture::model::{Side, quoted};
use crate::diff::difference::{Difference, below};
use crate::diff::words::hash_with;
use crate::support::digest::quick_hash;
use crate::support::wording::cut;

const MOST_VARIED_WORDS: usize = 64;
const MOST_EXAMPLES: usize = 3;
/// How far below its list the values of a member usually lie.
const CARD_DEPTH: usize = 3;
/// A list that gained this many words for good shows something else now, such as an error message.
const WORDS_OF_A_REPLACEMENT: usize = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VaryingList {
    /// A hash for each later reading in which anything in it was not as in the first.
    states: Vec<u64>,
    /// The words that all of those had and the first reading had not.
    lasting_words: HashSet<u64>,
    /// The members that a later reading lacked, by index, each with its [kind](member_kind).
    departures: HashMap<u32, u64>,
    /// The members that a later reading had and the first had not, by [hash](member_hash), each with its kind.
    arrivals: HashMap<u64, u64>,
    /// For each member that changed places, the stretch that it crossed.
    moves: Vec<RangeInclusive<u32>>,
    /// What some of the members that came or went say.
    examples: Vec<String>,
    /// Words of the first reading that varied anywhere in it.
    pub varied_words: Vec<String>,
}

/// How a list differs from the first reading in one later reading.
#[derive(Default)]
pub struct ListState {
    hash: u64,
    new_words: HashSet<u64>,
}

impl ListState {
    pub fn of(difference: &Difference, known_words: &HashSet<u64>) -> ListState {
        let arrived = if is_move(difference) { Vec::new() } else { contents(difference, Side::Target) };
        let words = arrived.iter().flat_map(|text| lettered_words(text));
        ListState {
            hash: quick_hash((&difference.spots, difference.verb, member_hash(difference))),
            new_words: words.filter(|word| !known_words.contains(word)).collect(),
        }
    }

    pub fn add(&mut self, other: &ListState) {
        self.hash = self.hash.wrapping_add(other.hash);
        self.new_words.extend(&other.new_words);
    }
}

impl VaryingList {
    pub fn add_state(&mut self, state: ListState) {
        if self.states.is_empty() {
            self.lasting_words = state.new_words;
        } else {
            self.lasting_words.retain(|word| state.new_words.contains(word));
        }
        self.states.push(state.hash);
    }

    pub fn add_arrival(&mut self, difference: &Difference) {
        self.arrivals.insert(member_hash(difference), member_kind(difference));
        self.add_example(difference, Side::Target);
    }

    pub fn add_departure(&mut self, difference: &Difference) {
        self.departures.insert(index_on(difference, Side::Baseline), member_kind(difference));
        self.add_example(difference, Side::Baseline);
    }

    pub fn add_move(&mut self, difference: &Difference) {
        let [from, to] = Side::BOTH.map(|side| index_on(difference, side));
        self.moves.push(from.min(to)..=from.max(to));
    }

    pub fn remember_words(&mut self, words: &[String]) {
        let room = MOST_VARIED_WORDS.saturating_sub(self.varied_words.len());
        self.varied_words.extend(words.iter().take(room).cloned());
    }

    fn add_example(&mut self, difference: &Difference, side: Side) {
        let mut said = contents(difference, side).into_iter().filter(|text| text.contains(char::is_alphanumeric));
        let example = said.next().map(|text| quoted(&cut(&text, 30)));
        if let Some(example) = example.filter(|it| self.examples.len() < MOST_EXAMPLES && !self.examples.contains(it)) {
            self.examples.push(example);
        }
    }

    /// The later readings disagree among themselves, and have not settled on other words than the first had.
    fn keeps_changing(&self, readings: u32) -> bool {
        let came_back = self.states.len() < readings as usize;
        came_back || (self.has_several_later_states() && self.lasting_words.len() < WORDS_OF_A_REPLACEMENT)
    }

    /// It does more than go back and forth between two states.
    fn has_several_later_states(&self) -> bool {
        self.states.iter().any(|state| *state != self.states[0])
    }

    fn has_turnover(&self) -> bool {
        !self.arrivals.is_empty() || !self.departures.is_empty()
    }

    fn has_turnover_of(&self, kind: u64) -> bool {
        self.arrivals.values().chain(self.departures.values()).any(|other| *other == kind)
    }
}

fn index_on(difference: &Difference, side: Side) -> u32 {
    difference.spots[side].last().copied().unwrap_or(0)
}

/// A member, the thing itself or one around it, that a later reading lacked.
struct Departed {
    /// The length of its list's path.
    depth: usize,
    kind: u64,
}

impl<'a> SideEvidence<'a> {
    fn changing_list(&self, path: &[u32]) -> Option<&'a VaryingList> {
        self.list_at(path).filter(|list| list.keeps_changing(self.section.readings))
    }

    /// The outermost.
    fn departed_member(&self) -> Option<Departed> {
        (0..self.path.len()).find_map(|depth| {
            let kind = *self.list_at(&self.path[..depth])?.departures.get(&self.path[depth])?;
            Some(Departed { depth, kind })
        })
    }

    fn varies_in_place(&self) -> bool {
        self.own_list().is_some() || self.departed_member().is_some()
    }

    /// Whether this member or one next to it varies, or another has moved past it. A tree has no node for most
    /// wrappers, so a list that varies may hold the steady rest of the page too.
    fn varies_beside(&self) -> bool {
        let Some((&index, list)) = self.path.split_last() else { return false };
        let mut neighbours = index.saturating_sub(1)..=index + 1;
        neighbours.any(|neighbour| self.list_at(&below(list, neighbour as usize)).is_some())
            || self.list_at(list).is_some_and(|list| list.moves.iter().any(|crossed| crossed.contains(&index)))
    }

    /// The lists with turnover that the thing could be part of a member of.
    fn turnover_nearby(&self) -> impl Iterator<Item = &'a VaryingList> {
        let depths = self.path.len().saturating_sub(CARD_DEPTH)..=self.path.len();
        depths.filter_map(|depth| self.list_at(&self.path[..depth])).filter(|list| list.has_turnover())
    }
}

/// It is a member, or lies in one, of a list that both sites fill anew for each reading.
pub fn members_come_and_go(evidence: &Evidence) -> Option<String> {
    Side::BOTH.into_iter().find_map(|side| {
        let (ours, theirs) = (&evidence.sides[side], &evidence.sides[side.other()]);
        let Departed { depth, kind } = ours.departed_member().filter(|_| ours.has_the_thing)?;
        let our_list = ours.changing_list(&ours.path[..depth])?;
        let their_list = theirs.changing_list(&theirs.path[..depth.min(theirs.path.len())])?;
        let is_noise = our_list.has_several_later_states()
            && their_list.has_several_later_states()
            && their_list.has_turnover_of(kind)
            && (!theirs.has_the_thing || theirs.varies_in_place());
        is_noise.then(|| format!("is in a list whose members come and go on both sites{}", such_as(our_list)))
    })
}

/// The site that lacked the member showed it later, though the other may have shown it every time.
pub fn member_comes_from_one_pool(evidence: &Evidence) -> Option<String> {
    let side = Side::BOTH.into_iter().find(|side| !evidence.sides[*side].has_the_thing)?;
    let (lacking, having) = (&evidence.sides[side], &evidence.sides[side.other()]);
    let is_noise = lacking.own_list()?.arrivals.contains_key(&member_hash(evidence.difference))
        && having.list_at(parent(having.path))?.has_turnover()
        && having.varies_beside();
    is_noise.then(|| format!("comes and goes: the {} had it too when read again", side.label()))
}

/// By chance, a member of a random choice stays for a few readings, or is taken for an edit of another.
pub fn content_is_shown_by_both(evidence: &Evidence) -> Option<String> {
    let Evidence { difference, sides, .. } = evidence;
    let [baseline_list, target_list] =
        sides.each_ref().map(|side| side.turnover_nearby().find(|list| list.keeps_changing(side.section.readings)));
    let list = baseline_list.and(target_list)?;
    let is_shown_by_the_other = |side: Side| {
        let shown = &sides[side.other()].section.shown;
        contents(difference, side).iter().all(|text| shown.contains(&hash_with(0, text)))
    };
    let is_noise = !is_move(difference)
        && sides.iter().any(|side| side.has_the_thing && side.varies_in_place())
        && Side::BOTH.into_iter().all(is_shown_by_the_other);
    is_noise.then(|| format!("was shown by both sites, in a list whose members come and go{}", such_as(list)))
}

/// In a shuffled list, which member counts as the one that moved is arbitrary.
pub fn members_are_shuffled(evidence: &Evidence) -> Option<String> {
    let is_shuffled = |side: &SideEvidence| {
        side.changing_list(parent(side.path)).is_some_and(|list| !list.moves.is_empty()) && side.varies_beside()
    };
    (is_move(evidence.difference) && evidence.sides.iter().all(is_shuffled))
        .then(|| "is in a list that both sites shuffle".into())
}

/// Whether a list around the difference varies so that more readings may pass one of the tests above.
pub fn may_yet_explain(Evidence { difference, sides, .. }: &Evidence) -> bool {
    let is_reordered = |side: &SideEvidence| {
        side.list_at(parent(side.path)).is_some_and(|list| list.has_turnover() || !list.moves.is_empty())
    };
    sides.iter().any(|side| side.departed_member().is_some())
        || sides.iter().all(|side| side.turnover_nearby().next().is_some())
        || (is_move(difference) && sides.iter().any(is_reordered))
}

fn such_as(list: &VaryingList) -> String {
    if list.examples.is_empty() { String::new() } else { format!(", such as {}", in_a_sentence(list.examples.clone())) }
}
