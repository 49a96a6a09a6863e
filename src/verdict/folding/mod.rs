//! Tells changes that have one cause as one, with the rest folded under it.
//!
//! This comes after each change has its rule, and alters neither rules nor the verdict. A folded change is accepted by
//! the rules of all its parts. Each pass is one sort of cause, and later passes fold what earlier ones made.

mod content;
mod looks;
mod merging;

use std::collections::HashMap;
use std::hash::Hash;

use super::change_group::ChangeGroup;
use super::model::Standing;

type Groups<'a> = Vec<ChangeGroup<'a>>;

const PASSES: [fn(Groups) -> Groups; 11] = [
    content::by_sentence,
    content::by_summary,
    looks::by_custom_property,
    looks::by_elements,
    looks::by_style_rule,
    content::under_failed_requests,
    content::by_changed_role,
    content::by_component,
    content::by_collection,
    content::by_hidden_text,
    content::by_page,
];

pub fn fold(groups: Groups) -> Groups {
    let is_to_review =
        |group: &ChangeGroup| matches!(group.change.standing, Standing::Unexplained | Standing::Reported);
    let (to_review, settled): (Groups, Groups) = groups.into_iter().partition(is_to_review);
    let mut groups = PASSES.iter().fold(to_review, |groups, pass| pass(groups));
    groups.extend(settled);
    groups
}

/// Hands the groups with one key to `tell`, and if that has a summary for them, puts one group in their place.
fn fold_by<'a, K: Hash + Eq>(
    groups: Groups<'a>,
    key_of: impl Fn(&ChangeGroup<'a>) -> Option<K>,
    tell: impl Fn(&K, &[ChangeGroup<'a>]) -> Option<String>,
) -> Groups<'a> {
    let mut positions = HashMap::new();
    let mut alike: Vec<Groups> = Vec::new();
    for group in groups {
        // Journeys and pages have their rules in different files, and a state has a heading of its own.
        let place = (group.change.standing, group.is_page, group.first.section.state_tags());
        let position = key_of(&group).map_or(alike.len(), |key| *positions.entry((place, key)).or_insert(alike.len()));
        alike.resize_with(alike.len().max(position + 1), Vec::new);
        alike[position].push(group);
    }
    let keys: HashMap<usize, K> = positions.into_iter().map(|((_, key), position)| (position, key)).collect();
    let mut folded = Vec::new();
    for (position, parts) in alike.into_iter().enumerate() {
        match keys.get(&position).and_then(|key| tell(key, &parts)) {
            Some(summary) => folded.push(merging::merge(summary, parts)),
            None => folded.extend(parts),
        }
    }
    folded
}
