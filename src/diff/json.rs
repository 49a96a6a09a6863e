//! Differences between two JSON values. Keys have no order, and numbers compare by exact value.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::align::{Pairing, Traits, align};
use super::difference::{
    BodySubject, Difference, MAX_DIFFERENCES, ReplacedItem, SectionName, Subject, TreePath, Value, Verb,
};
use super::excerpt::BodyExcerpt;
use super::words::{MAX_FEATURES, combine, hash_with, word_hashes};
use crate::capture::model::Side::{self, Baseline, Target};
use crate::support::json::{Json, PathStep, canonical_number};

/// A changed array item is kept, for rules that call it removed and added, up to this many values.
const MAX_KEPT_ITEM: usize = 200;

/// So many differences of one body keep the lines around them.
const MAX_EXCERPTS: usize = 200;

fn hash(json: &Json) -> u64 {
    match json {
        Json::Null => 1,
        Json::Bool(value) => 2 + u64::from(*value),
        Json::Number(number) => hash_with(4, &canonical_number(number)),
        Json::String(text) => hash_with(5, text),
        Json::Array(items) => items.iter().fold(6, |so_far, item| combine(so_far, hash(item))),
        Json::Object(members) => {
            combine(7, members.iter().fold(0, |sum, (key, value)| hash_with(hash(value), key).wrapping_add(sum)))
        }
    }
}

fn traits(json: &Json) -> Traits {
    let (kind, features) = match json {
        Json::Object(members) => {
            (1, members.iter().take(MAX_FEATURES).map(|(key, value)| hash_with(hash(value), key)).collect())
        }
        Json::Array(items) => (2, items.iter().take(MAX_FEATURES).map(hash).collect()),
        scalar => (3, word_hashes(&scalar.text()).take(MAX_FEATURES).collect()),
    };
    Traits { kind, features, identity: None }
}

/// Whether two paired items are plainly one item, edited, so that no rule may call it removed and added.
fn is_one_item(old: &Json, new: &Json) -> bool {
    let (Json::Object(old_members), Json::Object(new_members)) = (old, new) else { return false };
    if let (Some(old_id), Some(new_id)) = (old.get("id"), new.get("id")) {
        return old_id == new_id;
    }
    let shared = old_members.iter().filter(|(key, value)| new.get(key) == Some(value)).count();
    2 * shared > old_members.len().max(new_members.len())
}

/// Takes `json`'s values out of `allowance`; `None` if there are too many.
pub(super) fn fits(json: &Json, allowance: usize) -> Option<usize> {
    let allowance = allowance.checked_sub(1)?;
    match json {
        Json::Array(items) => items.iter().try_fold(allowance, |left, item| fits(item, left)),
        Json::Object(members) => members.iter().try_fold(allowance, |left, (_, value)| fits(value, left)),
        _ => Some(allowance),
    }
}

struct JsonDiffer<'a> {
    section: &'a Arc<SectionName>,
    paths: [Vec<PathStep>; 2],
    tree_paths: [TreePath; 2],
    item: Option<Arc<ReplacedItem>>,
    found: Vec<Difference>,
}

pub fn diff_json(section: &Arc<SectionName>, baseline: &Json, target: &Json) -> Vec<Difference> {
    let mut differ = JsonDiffer {
        section,
        paths: Default::default(),
        tree_paths: Default::default(),
        item: None,
        found: Vec::new(),
    };
    differ.values(baseline, target);
    for difference in differ.found.iter_mut().take(MAX_EXCERPTS) {
        let [old, new] = &difference.tree_paths;
        if !(old.is_empty() && new.is_empty()) {
            difference.bodies =
                Some(Arc::new([BodyExcerpt::of(baseline, old, new), BodyExcerpt::of(target, new, old)]));
        }
    }
    differ.found
}

impl JsonDiffer<'_> {
    fn values(&mut self, old: &Json, new: &Json) {
        match (old, new) {
            _ if self.found.len() > MAX_DIFFERENCES => {}
            (Json::Array(old), Json::Array(new)) => self.arrays(old, new),
            (Json::Object(old), Json::Object(new)) => {
                let mut places: HashMap<&str, usize> =
                    new.iter().enumerate().map(|(j, (key, _))| (&**key, j)).collect();
                for (i, (key, value)) in old.iter().enumerate() {
                    let step = || PathStep::Key(key.to_string());
                    match places.remove(&**key) {
                        Some(j) => self.inside([step(), step()], [i, j], |differ| differ.values(value, &new[j].1)),
                        None => self.one_sided(Baseline, step(), i, value),
                    }
                }
                for (j, (key, value)) in new.iter().enumerate().filter(|(_, (key, _))| places.contains_key(&**key)) {
                    self.one_sided(Target, PathStep::Key(key.to_string()), j, value);
                }
            }
            _ if hash(old) == hash(new) => {}
            _ => self.report(
                Verb::Changed,
                self.paths[Baseline].clone(),
                self.tree_paths.clone(),
                [Some(old), Some(new)],
            ),
        }
    }

    fn arrays(&mut self, old: &[Json], new: &[Json]) {
        let hashes = |items: &[Json]| items.par_iter().with_min_len(4096).map(hash).collect::<Vec<_>>();
        let (old_hashes, new_hashes) = (hashes(old), hashes(new));
        for pairing in align(&old_hashes, &new_hashes, |side, index| traits(&[old, new][side][index])) {
            match pairing {
                _ if self.found.len() > MAX_DIFFERENCES => break,
                Pairing::Same(..) => {}
                Pairing::Removed(i) => self.one_sided(Baseline, PathStep::Index(i), i, &old[i]),
                Pairing::Added(j) => self.one_sided(Target, PathStep::Index(j), j, &new[j]),
                Pairing::Edited(i, j) => self.edited_item([i, j], &old[i], &new[j]),
                Pairing::Moved(i, j) => {
                    self.moved_item([i, j], &old[i], &new[j]);
                    if old_hashes[i] != new_hashes[j] {
                        self.edited_item([i, j], &old[i], &new[j]);
                    }
                }
            }
        }
    }

    fn replaced(&self, old: &Json, new: &Json) -> Arc<ReplacedItem> {
        Arc::new(ReplacedItem { paths: self.paths.clone(), values: [old, new].map(Value::json) })
    }

    fn edited_item(&mut self, indexes: [usize; 2], old: &Json, new: &Json) {
        self.inside(indexes.map(PathStep::Index), indexes, |differ| {
            let is_small = [old, new].iter().all(|item| fits(item, MAX_KEPT_ITEM).is_some());
            let item = (is_small && !is_one_item(old, new)).then(|| differ.replaced(old, new));
            let outer = std::mem::replace(&mut differ.item, item);
            differ.values(old, new);
            differ.item = outer;
        });
    }

    fn moved_item(&mut self, indexes: [usize; 2], old: &Json, new: &Json) {
        self.inside(indexes.map(PathStep::Index), indexes, |differ| {
            let subject = BodySubject { path: differ.paths[Baseline].clone(), item: Some(differ.replaced(old, new)) };
            let [old, new] = indexes.map(|index| Some(Value::text(index.to_string())));
            let moved = Difference::new(differ.section, Verb::Moved, Subject::Body(subject));
            differ.found.push(Difference { old, new, tree_paths: differ.tree_paths.clone(), ..moved });
        });
    }

    fn inside(&mut self, steps: [PathStep; 2], indexes: [usize; 2], visit: impl FnOnce(&mut Self)) {
        for (side, step) in Side::BOTH.into_iter().zip(steps) {
            self.paths[side].push(step);
            self.tree_paths[side].push(indexes[side] as u32);
        }
        visit(self);
        for side in Side::BOTH {
            self.paths[side].pop();
            self.tree_paths[side].pop();
        }
    }

    fn one_sided(&mut self, side: Side, step: PathStep, index: usize, value: &Json) {
        if self.found.len() > MAX_DIFFERENCES {
            return;
        }
        let mut tree_paths = self.tree_paths.clone();
        tree_paths[side].push(index as u32);
        let mut values = [None, None];
        values[side] = Some(value);
        let path = self.paths[side].iter().cloned().chain([step]).collect();
        self.report(Verb::only_on(side), path, tree_paths, values);
    }

    fn report(&mut self, verb: Verb, path: Vec<PathStep>, tree_paths: [TreePath; 2], [old, new]: [Option<&Json>; 2]) {
        let difference =
            Difference::new(self.section, verb, Subject::Body(BodySubject { path, item: self.item.clone() }));
        self.found.push(Difference { old: old.map(Value::json), new: new.map(Value::json), tree_paths, ..difference });
    }
}
