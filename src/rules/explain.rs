//! Which rules explain which differences.
//!
//! A rule need not tell a change as the differ does. A wrapper is explained by rules for all that is in it, and a
//! change or a move by a removal and an addition; the other way round too. Those other readings hold only where it is
//! open which one is true, so that a rule for things that come and go excuses no change to a thing that stayed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::index::{IndexedRule, RuleIndex};
use super::load::RuleSet;
use super::own_values::with_placeholders;
use super::scope::PageAndWindow;
use super::select::{is_for_whole_text, selects, selects_whole_text};
use super::syntax::{Selector, Target, Values};
use crate::capture::model::Node;
use crate::diff::tree::diff_pair;
use crate::diff::{Aspect, BodySubject, Difference, Form, NodeSubject, Subject, Value, Verb};
use crate::support::json::{Json, PathStep};

/// How many removed and added nodes of one gap are tried against each other as one changed node.
const MAX_REPAIRINGS: usize = 256;
const FEWEST_FOR_A_THREAD: usize = 128;

/// Indexes into the rule set.
pub type Explanation = BTreeSet<usize>;

/// How often each rule fits, by its index in the rule set.
pub type Matches = BTreeMap<usize, usize>;

/// Picks rules by their indexes.
type RuleFilter<'a> = &'a dyn Fn(usize) -> bool;

/// The rules that apply under one heading.
#[derive(Default)]
struct Candidates<'a> {
    index: RuleIndex<'a>,
    /// The rules that explain the section's text as a whole, and so each of its lines.
    of_whole_text: Explanation,
    /// The selectors that stand for one node with one content, by their rules' numbers.
    exact: HashMap<usize, &'a Selector>,
    has_changed_rule: bool,
}

impl RuleSet {
    /// Whether a rule may go by all of the text under a page's `heading`, and not only by its lines.
    pub fn reads_whole_text(&self, page: &str, heading: &str) -> bool {
        let heading = PageAndWindow { page: Some(page), window: None }.prefix() + heading;
        self.near([&heading].into_iter()).into_iter().map(|number| &self.rules[number].0).any(|rule| {
            let is_for_it = rule.target(self.dialect).as_ref().is_ok_and(|target| is_for_whole_text(rule, target));
            is_for_it && !matches!(rule.values, Values::Any) && rule.applies_under(&heading)
        })
    }

    /// For each difference, every rule that explains it, whatever its limit.
    pub(super) fn explain(
        &self,
        differences: &[&Difference],
        place: PageAndWindow,
        is_tried: RuleFilter,
    ) -> Vec<Explanation> {
        let mut explanations = Vec::with_capacity(differences.len());
        for section in sections_of(differences) {
            let candidates = self.candidates(section[0], place, is_tried);
            let mut found: Vec<Explanation> = section
                .par_iter()
                .with_min_len(FEWEST_FOR_A_THREAD)
                .map(|it| candidates.explain_any_reading(it, place))
                .collect();
            candidates.explain_as_changes(section, &mut found);
            explanations.extend(found);
        }
        explanations
    }

    /// For each difference, the rules that fit it or a part of it, whether or not other rules explain the rest.
    pub(super) fn matches(
        &self,
        differences: &[&Difference],
        place: PageAndWindow,
        is_tried: RuleFilter,
    ) -> Vec<Matches> {
        let mut matches = Vec::with_capacity(differences.len());
        for section in sections_of(differences) {
            let candidates = self.candidates(section[0], place, is_tried);
            matches.par_extend(
                section
                    .par_iter()
                    .with_min_len(FEWEST_FOR_A_THREAD)
                    .map(|it| candidates.matches_any_reading(it, place)),
            );
        }
        matches
    }

    /// For each difference, the rules that fit it just as the differ tells it.
    pub(super) fn fits_as_reported(
        &self,
        differences: &[&Difference],
        place: PageAndWindow,
        is_tried: RuleFilter,
    ) -> Vec<Explanation> {
        let mut fitting = Vec::with_capacity(differences.len());
        for section in sections_of(differences) {
            let candidates = self.candidates(section[0], place, is_tried);
            fitting.extend(section.iter().map(|it| candidates.explain_as_reported(it)));
        }
        fitting
    }

    fn candidates(&self, difference: &Difference, place: PageAndWindow, is_tried: RuleFilter) -> Candidates<'_> {
        let prefix = place.prefix();
        // A rule for a read holds in every state of the page.
        let headings = [&*difference.section.heading, difference.section.heading_at_rest()];
        let headings = headings.map(|heading| format!("{prefix}{heading}"));
        let snapshots: Vec<String> =
            difference.section.snapshots.iter().map(|heading| format!("{prefix}{heading}")).collect();
        let mut candidates = Candidates::default();
        for number in self.near(snapshots.iter().chain(&headings)) {
            let rule = &self.rules[number].0;
            let Ok(target) = rule.target(self.dialect) else { continue };
            if !is_tried(number) || !rule.scope().includes(place) {
                continue;
            }
            let masks = rule.verb.is_none() && matches!(target, Target::Nodes(_));
            let masks_here = || masks && snapshots.iter().any(|heading| rule.applies_under(heading));
            if !headings.iter().any(|heading| rule.applies_under(heading)) && !masks_here() {
                continue;
            }
            if selects_whole_text(rule, target, &difference.section.texts) {
                candidates.of_whole_text.insert(number);
            }
            if let Target::Nodes(selector) = target
                && selector.is_exact()
            {
                candidates.exact.insert(number, selector);
            }
            candidates.has_changed_rule |= rule.verb == Some(Verb::Changed);
            candidates.index.insert(IndexedRule { number, rule, target });
        }
        candidates
    }
}

fn sections_of<'a, 'd>(differences: &'a [&'d Difference]) -> impl Iterator<Item = &'a [&'d Difference]> {
    differences.chunk_by(|one, next| Arc::ptr_eq(&one.section, &next.section))
}

/// Rules for what is inside a node say nothing of the node's own role or attributes.
fn is_own_field(difference: &Difference) -> bool {
    difference.node().is_some_and(|it| matches!(it.aspect, Aspect::Field { .. }))
}

impl Candidates<'_> {
    fn other_readings(&self, difference: &Difference, place: PageAndWindow) -> Vec<Difference> {
        if self.index.is_empty() { Vec::new() } else { with_placeholders(difference, place.page) }
    }

    fn explain_any_reading(&self, difference: &Difference, place: PageAndWindow) -> Explanation {
        let others = self.other_readings(difference, place);
        others.iter().chain([difference]).flat_map(|reading| self.explain(reading)).collect()
    }

    /// A rule that fits several readings counts as for the last.
    fn matches_any_reading(&self, difference: &Difference, place: PageAndWindow) -> Matches {
        let others = self.other_readings(difference, place);
        let mut found = Matches::new();
        others.iter().chain([difference]).for_each(|reading| found.extend(self.matches(reading)));
        found
    }

    fn matches(&self, difference: &Difference) -> Matches {
        if self.index.is_empty() {
            return Matches::new();
        }
        let as_reported =
            |it: &Difference| self.explain_as_reported(it).into_iter().map(|rule| (rule, 1)).collect::<Matches>();
        let of_half = |half| if is_own_field(difference) { as_reported(&half) } else { self.matches(&half) };
        let in_parts = parts_of(difference).flat_map(|(part, _)| self.matches(&part));
        let in_halves = halves_of(difference).into_iter().flatten().flat_map(of_half);
        let mut found = Matches::new();
        for (rule, times) in in_parts.chain(in_halves) {
            *found.entry(rule).or_default() += times;
        }
        // A rule that fits the whole fits once.
        found.extend(as_reported(difference));
        found
    }

    fn explain(&self, difference: &Difference) -> Explanation {
        if self.index.is_empty() {
            return Explanation::new();
        }
        let mut found = self.explain_as_reported(difference);
        found.extend(all_explained(parts_of(difference), |part| self.explain_part(part, difference)));
        let explain_half = |half: &Difference| {
            if is_own_field(difference) { self.explain_as_reported(half) } else { self.explain(half) }
        };
        found
            .extend(all_explained(halves_of(difference).into_iter().flatten().map(|half| (half, false)), explain_half));
        found
    }

    /// An exact rule speaks for the wrapper around its node only if it lists the wrapper's attributes too.
    fn explain_part(&self, part: &Difference, whole: &Difference) -> Explanation {
        let mut found = self.explain(part);
        if let Some(wrapper) = whole.node() {
            found.retain(|number| self.exact.get(number).is_none_or(|it| it.lists_attributes_of(&wrapper.node)));
        }
        found
    }

    fn explain_as_reported(&self, difference: &Difference) -> Explanation {
        let fitting = self.index.near(difference).filter(|entry| selects(entry.rule, entry.target, difference));
        let of_whole_text = self.of_whole_text.iter().filter(|_| matches!(difference.subject, Subject::Line));
        fitting.map(|entry| entry.number).chain(of_whole_text.copied()).collect()
    }

    /// A node that the differ calls removed, with a similar one added in its place, may be what a rule calls changed.
    fn explain_as_changes(&self, differences: &[&Difference], found: &mut [Explanation]) {
        if !self.has_changed_rule {
            return;
        }
        for SiblingGap { removed, added } in gaps_of(differences).into_values() {
            let pairs = removed.iter().flat_map(|removed| added.iter().map(move |added| (*removed, *added)));
            for (removed, added) in pairs.take(MAX_REPAIRINGS) {
                let (Some(old), Some(new)) = (differences[removed].node(), differences[added].node()) else { continue };
                let shares_name = !old.node.name.is_empty() && old.node.name == new.node.name;
                let is_similar = old.node.role == new.node.role || shares_name;
                if is_similar && found[removed].is_empty() && found[added].is_empty() {
                    let ancestors = [old.ancestors.clone(), new.ancestors.clone()];
                    let changes = diff_pair(&differences[removed].section, ancestors, &old.node, &new.node);
                    found[removed] = all_explained(changes.into_iter().map(|it| (it, false)), |it| self.explain(it));
                    found[added] = found[removed].clone();
                }
            }
        }
    }
}

/// Nothing unless every part is explained; a part marked as optional needs no rule.
fn all_explained(
    parts: impl Iterator<Item = (Difference, bool)>,
    explain: impl Fn(&Difference) -> Explanation,
) -> Explanation {
    let (mut found, mut has_needed_part) = (Explanation::new(), false);
    for (part, is_optional) in parts {
        let explanation = explain(&part);
        if explanation.is_empty() && !is_optional {
            return Explanation::new();
        }
        has_needed_part |= !is_optional;
        found.extend(explanation);
    }
    if has_needed_part { found } else { Explanation::new() }
}

/// The indexes of the nodes that went and came between two siblings that stayed.
#[derive(Default)]
struct SiblingGap {
    removed: Vec<usize>,
    added: Vec<usize>,
}

/// A parent's path in the baseline, and how many of its children that stayed come before the gap.
type GapPosition<'a> = (&'a [u32], u32);

fn parent_in_baseline(difference: &Difference) -> Option<&[u32]> {
    let [in_baseline, _] = &difference.tree_paths;
    in_baseline.split_last().map(|(_, parent)| parent)
}

/// A list that shuffles itself is all one gap.
fn gaps_of<'a>(differences: &[&'a Difference]) -> BTreeMap<GapPosition<'a>, SiblingGap> {
    let mut gaps: BTreeMap<GapPosition, SiblingGap> = BTreeMap::new();
    let mut seen: HashMap<(&[u32], Verb), u32> = HashMap::new();
    let noisy_moves = differences.iter().filter(|it| it.is_noise() && it.verb == Verb::Moved);
    let shuffled: HashSet<&[u32]> = noisy_moves.filter_map(|it| parent_in_baseline(it)).collect();
    for (index, difference) in differences.iter().enumerate() {
        let is_whole = difference.node().is_some_and(|it| matches!(it.aspect, Aspect::Whole));
        let [old, new] = &difference.tree_paths;
        let (parent, position) = match (difference.verb, &old[..], &new[..]) {
            (Verb::Removed, [parent @ .., position], _) if is_whole => (parent, position),
            (Verb::Added, parent, [.., position]) if is_whole => (parent, position),
            _ => continue,
        };
        let before = seen.entry((parent, difference.verb)).or_default();
        let stayed = if shuffled.contains(parent) { 0 } else { position.saturating_sub(*before) };
        let gap = gaps.entry((parent, stayed)).or_default();
        if difference.verb == Verb::Removed {
            gap.removed.push(index)
        } else {
            gap.added.push(index)
        }
        *before += 1;
    }
    gaps
}

fn whole_node(like: &Difference, verb: Verb, ancestors: &[Arc<Node>], node: &Arc<Node>) -> Difference {
    let subject = NodeSubject { ancestors: ancestors.to_vec(), node: node.clone(), aspect: Aspect::Whole };
    Difference::new(&like.section, verb, Subject::Node(subject))
}

fn one_sided(like: &Difference, verb: Verb, subject: Subject, value: Value) -> Difference {
    let (old, new) = if verb == Verb::Removed { (Some(value), None) } else { (None, Some(value)) };
    Difference::of_values(&like.section, subject, old, new)
}

fn body_at(path: Vec<PathStep>) -> Subject {
    Subject::Body(BodySubject { path, item: None })
}

/// A change or a move, reported as a removal and an addition.
fn halves_of(difference: &Difference) -> Option<[Difference; 2]> {
    Some(match (&difference.subject, difference.verb) {
        (Subject::Line, Verb::Changed) => [
            one_sided(difference, Verb::Removed, Subject::Line, difference.old.clone()?),
            one_sided(difference, Verb::Added, Subject::Line, difference.new.clone()?),
        ],
        (Subject::Body(BodySubject { item: Some(item), .. }), _) => {
            let [old_path, new_path] = item.paths.clone();
            let [old, new] = item.values.clone();
            [
                one_sided(difference, Verb::Removed, body_at(old_path), old),
                one_sided(difference, Verb::Added, body_at(new_path), new),
            ]
        }
        (Subject::Node(NodeSubject { ancestors, node, aspect }), verb) => {
            let (now_under, now) = match aspect {
                Aspect::Field { counterpart, is_complete: true, .. }
                    if node.role != counterpart.role || node.name != counterpart.name =>
                {
                    (ancestors, counterpart)
                }
                Aspect::Reparented(now_under) => (now_under, node),
                Aspect::Whole if verb == Verb::Moved => (ancestors, node),
                _ => return None,
            };
            [
                whole_node(difference, Verb::Removed, ancestors, node),
                whole_node(difference, Verb::Added, now_under, now),
            ]
        }
        _ => return None,
    })
}

/// What is inside a nameless wrapper or a JSON container, each with whether it may go unexplained.
fn parts_of(difference: &Difference) -> Box<dyn Iterator<Item = (Difference, bool)> + '_> {
    let Difference { verb, old, new, .. } = difference;
    match &difference.subject {
        Subject::Node(NodeSubject { ancestors, node, aspect: Aspect::Whole })
            if node.name.is_empty() && node.value.is_empty() =>
        {
            let inside: Vec<Arc<Node>> = ancestors.iter().cloned().chain([Arc::new(node.without_children())]).collect();
            Box::new(node.children.iter().map(move |child| {
                let part = whole_node(difference, *verb, &inside, &Arc::new(child.clone()));
                (Difference { old: old.clone(), new: new.clone(), ..part }, child.is_decoration())
            }))
        }
        Subject::Body(BodySubject { path, .. }) if matches!(verb, Verb::Added | Verb::Removed) => {
            let container = old.iter().chain(new).find(|value| value.form == Form::JsonContainer);
            let members: Vec<(PathStep, Json)> = match container.and_then(|value| Json::parse(&value.text)) {
                Some(Json::Object(members)) => {
                    members.into_iter().map(|(key, it)| (PathStep::Key(key.into_owned()), it)).collect()
                }
                Some(Json::Array(items)) => {
                    items.into_iter().enumerate().map(|(index, it)| (PathStep::Index(index), it)).collect()
                }
                _ => Vec::new(),
            };
            Box::new(members.into_iter().map(move |(step, value)| {
                let subject = body_at(path.iter().cloned().chain([step]).collect());
                (one_sided(difference, *verb, subject, Value::json(&value)), false)
            }))
        }
        _ => Box::new(std::iter::empty()),
    }
}
