//! Which rules explain which differences.
//!
//! A rule need not tell a change as the differ does. A wrapper is explained by rules for all that is in it, and a
//! change or a move by a removal and an addition; the other way round too.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::load::RuleSet;
use super::select::selects;
use super::syntax::{Rule, Target};
use crate::capture::model::Node;
use crate::diff::tree::diff_pair;
use crate::diff::{Aspect, BodySubject, Difference, Form, NodeSubject, Subject, Value, Verb};
use crate::support::json::{Json, PathStep};

/// How many removed and added siblings are tried against each other as one changed node.
const MAX_REPAIRINGS: usize = 1024;

/// Indexes into the rule set.
pub type Explanation = BTreeSet<usize>;

/// The rules that apply under one heading.
struct Candidates<'a> {
    general: Vec<(usize, &'a Rule, &'a Target)>,
    /// Recorded rules name their node exactly, and there may be thousands of them.
    by_name: HashMap<&'a str, Vec<(usize, &'a Rule, &'a Target)>>,
}

impl RuleSet {
    /// For each difference, every rule that explains it. `prefix` goes before each heading.
    pub fn explain(&self, differences: &[&Difference], prefix: &str) -> Vec<Explanation> {
        let mut explanations = Vec::with_capacity(differences.len());
        for section in differences.chunk_by(|one, next| Arc::ptr_eq(&one.section, &next.section)) {
            let candidates = self.candidates(section[0], prefix);
            let mut found: Vec<Explanation> = section.iter().map(|it| candidates.explain(it)).collect();
            candidates.explain_as_changes(section, &mut found);
            explanations.extend(found);
        }
        explanations
    }

    /// Rules for single lines count only where they, or other rules, leave no line of that text over.
    pub fn used(&self, differences: &[&Difference], explanations: &[Explanation]) -> BTreeSet<usize> {
        let is_line = |index: &usize| matches!(differences[*index].subject, Subject::Line);
        let section = |index: usize| Arc::as_ptr(&differences[index].section);
        let left_over = (0..differences.len())
            .filter(is_line)
            .filter(|index| explanations[*index].is_empty() && !differences[*index].is_noise);
        let unfinished: BTreeSet<_> = left_over.map(section).collect();
        let counts = |index: &usize| !(is_line(index) && unfinished.contains(&section(*index)));
        (0..differences.len()).filter(counts).flat_map(|index| explanations[index].iter().copied()).collect()
    }

    fn candidates(&self, difference: &Difference, prefix: &str) -> Candidates<'_> {
        let heading = format!("{prefix}{}", difference.section.heading);
        let snapshots: Vec<String> =
            difference.section.snapshots.iter().map(|heading| format!("{prefix}{heading}")).collect();
        let mut candidates = Candidates { general: Vec::new(), by_name: HashMap::new() };
        for (index, (rule, _)) in self.rules.iter().enumerate() {
            let Ok(target) = rule.target(self.dialect) else { continue };
            let masks = rule.verb.is_none() && matches!(target, Target::Nodes(_));
            if !(rule.applies_under(&heading) || (masks && snapshots.iter().any(|heading| rule.applies_under(heading))))
            {
                continue;
            }
            let name = match target {
                Target::Nodes(selector) if !masks => selector.0.last().and_then(|term| term.name.as_ref()?.as_exact()),
                _ => None,
            };
            name.map_or(&mut candidates.general, |name| candidates.by_name.entry(name).or_default())
                .push((index, rule, target));
        }
        candidates
    }
}

impl Candidates<'_> {
    fn explain(&self, difference: &Difference) -> Explanation {
        if self.general.is_empty() && self.by_name.is_empty() {
            return Explanation::new();
        }
        let names = difference.node().into_iter().flat_map(|it| match &it.aspect {
            Aspect::Field { counterpart, .. } => vec![&*it.node.name, &counterpart.name],
            _ => vec![&*it.node.name],
        });
        let candidates = self.general.iter().chain(names.filter_map(|name| self.by_name.get(name)).flatten());
        let mut found: Explanation = candidates
            .filter(|(_, rule, target)| selects(rule, target, difference))
            .map(|(index, ..)| *index)
            .collect();
        found.extend(self.explain_all(parts_of(difference)));
        found.extend(self.explain_all(halves_of(difference).into_iter().flatten().map(|half| (half, false))));
        found
    }

    /// Nothing unless every part is explained; a part marked as optional needs no rule.
    fn explain_all(&self, parts: impl Iterator<Item = (Difference, bool)>) -> Explanation {
        let (mut found, mut has_needed_part) = (Explanation::new(), false);
        for (part, is_optional) in parts {
            let explanation = self.explain(&part);
            if explanation.is_empty() && !is_optional {
                return Explanation::new();
            }
            has_needed_part |= !is_optional;
            found.extend(explanation);
        }
        if has_needed_part { found } else { Explanation::new() }
    }

    /// A node that the differ calls removed, with an added sibling, may be what a rule calls changed.
    fn explain_as_changes(&self, differences: &[&Difference], found: &mut [Explanation]) {
        let open = |verb: Verb, found: &[Explanation]| -> Vec<usize> {
            let is_whole =
                |it: &Difference| it.verb == verb && it.node().is_some_and(|it| matches!(it.aspect, Aspect::Whole));
            (0..differences.len()).filter(|index| found[*index].is_empty() && is_whole(differences[*index])).collect()
        };
        let mut rules = self.general.iter().chain(self.by_name.values().flatten());
        if !rules.any(|(_, rule, _)| rule.verb == Some(Verb::Changed)) {
            return;
        }
        let mut added: HashMap<&[u32], Vec<usize>> = HashMap::new();
        open(Verb::Added, found)
            .into_iter()
            .for_each(|index| added.entry(&differences[index].spots[0]).or_default().push(index));
        let siblings = |removed: usize| {
            let spot = &differences[removed].spots[0];
            added.get(&spot[..spot.len() - 1]).into_iter().flatten().map(move |added| (removed, *added))
        };
        for (removed, added) in open(Verb::Removed, found).into_iter().flat_map(siblings).take(MAX_REPAIRINGS) {
            if let ([Some(old), Some(new)], true) = (
                [removed, added].map(|index| differences[index].node()),
                found[removed].is_empty() && found[added].is_empty(),
            ) {
                let parts = diff_pair(
                    &differences[removed].section,
                    [old.ancestors.clone(), new.ancestors.clone()],
                    &old.node,
                    &new.node,
                );
                found[removed] = self.explain_all(parts.into_iter().map(|part| (part, false)));
                found[added] = found[removed].clone();
            }
        }
    }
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

/// A change or a move, told as a removal and an addition.
fn halves_of(difference: &Difference) -> Option<[Difference; 2]> {
    const HALVES: [Verb; 2] = [Verb::Removed, Verb::Added];
    Some(match (&difference.subject, difference.verb) {
        (line @ Subject::Line, Verb::Changed) => {
            let lines = [difference.old.as_ref()?, difference.new.as_ref()?];
            [0, 1].map(|side| one_sided(difference, HALVES[side], line.clone(), lines[side].clone()))
        }
        (Subject::Body(BodySubject { item: Some(item), .. }), _) => [0, 1].map(|side| {
            one_sided(difference, HALVES[side], body_at(item.paths[side].clone()), item.values[side].clone())
        }),
        (Subject::Node(NodeSubject { ancestors, node, aspect }), verb) => {
            let (now_under, now) = match aspect {
                Aspect::Field { counterpart, is_complete: true, .. } => (ancestors, counterpart),
                Aspect::Rehomed(now_under) => (now_under, node),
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
