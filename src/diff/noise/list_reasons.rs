//! The tests by which a [varying list](VaryingList) accounts for a difference. Each gives its reason.

use super::evidence::{NoiseEvidence, SideEvidence};
use super::list::VaryingList;
use super::subject::{contents, is_move, member_hash, parent};
use super::value_reasons::in_a_sentence;
use crate::capture::model::Side;
use crate::diff::difference::below;
use crate::diff::words::hash_with;

/// How far below its list the values of a member usually lie.
const CARD_DEPTH: usize = 3;

/// A member, the thing itself or one around it, that a later reading lacked.
struct DepartedMember {
    /// The length of its list's path.
    depth: usize,
    kind: u64,
}

impl<'a> SideEvidence<'a> {
    fn changing_list(&self, path: &[u32]) -> Option<&'a VaryingList> {
        self.list_at(path).filter(|list| list.keeps_changing(self.section.readings))
    }

    /// The outermost.
    fn departed_member(&self) -> Option<DepartedMember> {
        (0..self.path.len()).find_map(|depth| {
            let kind = *self.list_at(&self.path[..depth])?.departures.get(&self.path[depth])?;
            Some(DepartedMember { depth, kind })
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
pub fn members_come_and_go(evidence: &NoiseEvidence) -> Option<String> {
    Side::BOTH.into_iter().find_map(|side| {
        let (ours, theirs) = (&evidence.sides[side], &evidence.sides[side.other()]);
        let DepartedMember { depth, kind } = ours.departed_member().filter(|_| ours.has_the_thing)?;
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
pub fn member_comes_from_one_pool(evidence: &NoiseEvidence) -> Option<String> {
    let side = Side::BOTH.into_iter().find(|side| !evidence.sides[*side].has_the_thing)?;
    let (lacking, having) = (&evidence.sides[side], &evidence.sides[side.other()]);
    let is_noise = lacking.own_list()?.arrivals.contains_key(&member_hash(evidence.difference))
        && having.list_at(parent(having.path))?.has_turnover()
        && having.varies_beside();
    is_noise.then(|| format!("comes and goes: the {} had it too when read again", side.label()))
}

/// By chance, a member of a random choice stays for a few readings, or is taken for an edit of another.
pub fn content_is_shown_by_both(evidence: &NoiseEvidence) -> Option<String> {
    let NoiseEvidence { difference, sides, .. } = evidence;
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
pub fn members_are_shuffled(evidence: &NoiseEvidence) -> Option<String> {
    let is_shuffled = |side: &SideEvidence| {
        side.changing_list(parent(side.path)).is_some_and(|list| !list.moves.is_empty()) && side.varies_beside()
    };
    (is_move(evidence.difference) && evidence.sides.iter().all(is_shuffled))
        .then(|| "is in a list that both sites shuffle".into())
}

/// Whether a list around the difference varies so that more readings may pass one of the tests above.
pub fn may_yet_explain(NoiseEvidence { difference, sides, .. }: &NoiseEvidence) -> bool {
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
