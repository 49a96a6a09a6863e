//! Differences between two accessibility trees.

use std::collections::HashMap;
use std::sync::Arc;

use super::align::{Pairing, Traits, align};
use super::difference::{Aspect, Difference, NodeSubject, SectionName, Spot, Subject, Value, Verb, below};
use super::words::{MAX_FEATURES, combine, hash_with, word_hashes};
use crate::capture::model::Node;

/// A changed node keeps its subtree, for rules that call it removed and added, up to this many nodes.
const MAX_KEPT_SUBTREE: usize = 200;

struct Hashed<'a> {
    node: &'a Node,
    hash: u64,
    size: usize,
    children: Vec<Hashed<'a>>,
}

impl<'a> Hashed<'a> {
    fn new(node: &'a Node) -> Hashed<'a> {
        let children: Vec<Hashed> = node.children.iter().map(Hashed::new).collect();
        let attributes = node.attrs.iter().flat_map(|(key, value)| [key, value]);
        let own = [&node.role, &node.name, &node.value]
            .into_iter()
            .chain(attributes)
            .fold(0, |hash, text| hash_with(hash, text));
        let hash = children.iter().fold(own, |hash, child| combine(hash, child.hash));
        Hashed { node, hash, size: 1 + children.iter().map(|child| child.size).sum::<usize>(), children }
    }

    fn traits(&self) -> Traits {
        let texts = self.node.descendants().flat_map(|node| [&*node.name, &node.value]);
        let urls =
            self.node.descendants().take(MAX_FEATURES).filter_map(|node| node.attr("url")).map(|url| hash_with(1, url));
        let features = texts.take(4 * MAX_FEATURES).flat_map(word_hashes).take(MAX_FEATURES).chain(urls).collect();
        Traits {
            kind: hash_with(0, &self.node.role),
            features,
            identity: self.node.attr("url").map(|url| hash_with(0, url)),
        }
    }

    fn kept(&self) -> Arc<Node> {
        Arc::new(if self.size <= MAX_KEPT_SUBTREE { self.node.clone() } else { self.node.without_children() })
    }
}

struct Walk<'a> {
    section: &'a Arc<SectionName>,
    ancestors: [Vec<Arc<Node>>; 2],
    /// Each with the hash of its subtree, if it is about a whole one.
    found: Vec<(Difference, Option<u64>)>,
}

pub fn diff_trees(section: &Arc<SectionName>, baseline: &[Node], target: &[Node]) -> Vec<Difference> {
    let [baseline, target] = [baseline, target].map(|nodes| nodes.iter().map(Hashed::new).collect::<Vec<_>>());
    let mut walk = Walk { section, ancestors: Default::default(), found: Vec::new() };
    walk.children([&baseline, &target], &Default::default());
    join_moves(walk.found)
}

/// Takes two nodes to be the same one, however unlike they are.
pub fn diff_pair(
    section: &Arc<SectionName>,
    ancestors: [Vec<Arc<Node>>; 2],
    baseline: &Node,
    target: &Node,
) -> Vec<Difference> {
    let mut walk = Walk { section, ancestors, found: Vec::new() };
    walk.pair(&Hashed::new(baseline), &Hashed::new(target), &Default::default());
    join_moves(walk.found)
}

impl Walk<'_> {
    fn children(&mut self, lists: [&[Hashed]; 2], parents: &[Spot; 2]) {
        let [old, new] = lists.map(|list| list.iter().map(|item| item.hash).collect::<Vec<_>>());
        for pairing in align(&old, &new, |side, index| lists[side][index].traits()) {
            let spots = |i, j| [below(&parents[0], i), below(&parents[1], j)];
            match pairing {
                Pairing::Same(..) => {}
                Pairing::Removed(i) => {
                    self.whole(Verb::Removed, &lists[0][i], [below(&parents[0], i), parents[1].clone()])
                }
                Pairing::Added(j) => self.whole(Verb::Added, &lists[1][j], [parents[0].clone(), below(&parents[1], j)]),
                Pairing::Edited(i, j) => self.pair(&lists[0][i], &lists[1][j], &spots(i, j)),
                Pairing::Moved(i, j) => {
                    self.whole(Verb::Moved, &lists[0][i], spots(i, j));
                    let place = |index: usize, list: &[Hashed]| Some(Value::text(place_among(list, index)));
                    let (moved, _) = self.found.last_mut().expect("just added");
                    (moved.old, moved.new) = (place(i, lists[0]), place(j, lists[1]));
                    if old[i] != new[j] {
                        self.pair(&lists[0][i], &lists[1][j], &spots(i, j));
                    }
                }
            }
        }
    }

    fn whole(&mut self, verb: Verb, item: &Hashed, spots: [Spot; 2]) {
        let ancestors = self.ancestors[usize::from(verb == Verb::Added)].clone();
        let subject = NodeSubject { ancestors, node: Arc::new(item.node.clone()), aspect: Aspect::Whole };
        let is_distinct =
            verb != Verb::Moved && item.node.descendants().any(|node| node.name.contains(char::is_alphanumeric));
        self.found.push((
            Difference::new(self.section, verb, Subject::Node(subject)).at(spots),
            is_distinct.then_some(item.hash),
        ));
    }

    fn pair(&mut self, old: &Hashed, new: &Hashed, spots: &[Spot; 2]) {
        let mut names = vec!["role", "name", "value"];
        for (key, _) in old.node.attrs.iter().chain(&new.node.attrs) {
            if !names.contains(&key.as_str()) {
                names.push(key);
            }
        }
        for name in names.into_iter().filter(|name| old.node.field(name) != new.node.field(name)) {
            let is_complete = old.size.max(new.size) <= MAX_KEPT_SUBTREE;
            let aspect = Aspect::Field { name: name.to_owned(), counterpart: new.kept(), is_complete };
            let subject = Subject::Node(NodeSubject { ancestors: self.ancestors[0].clone(), node: old.kept(), aspect });
            let [was, is] = [old, new].map(|item| item.node.field(name).map(Value::text));
            self.found.push((Difference::of_values(self.section, subject, was, is).at(spots.clone()), None));
        }
        for (ancestors, item) in self.ancestors.iter_mut().zip([old, new]) {
            ancestors.push(Arc::new(item.node.without_children()));
        }
        self.children([&old.children, &new.children], spots);
        self.ancestors.iter_mut().for_each(|ancestors| drop(ancestors.pop()));
    }
}

fn place_among(list: &[Hashed], index: usize) -> String {
    index.checked_sub(1).map_or("first".into(), |before| format!("after {}", list[before].node.headline()))
}

/// A subtree that left one parent and turned up under another has moved.
fn join_moves(found: Vec<(Difference, Option<u64>)>) -> Vec<Difference> {
    let mut arrivals: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, (_, hash)) in found.iter().enumerate().rev().filter(|(_, (it, _))| it.verb == Verb::Added) {
        hash.iter().for_each(|hash| arrivals.entry(*hash).or_default().push(index));
    }
    let hashes: Vec<Option<u64>> = found.iter().map(|(it, hash)| hash.filter(|_| it.verb == Verb::Removed)).collect();
    let mut found: Vec<Option<Difference>> = found.into_iter().map(|(difference, _)| Some(difference)).collect();
    for (index, hash) in hashes.into_iter().enumerate() {
        let Some(added) = hash.and_then(|hash| found[arrivals.get_mut(&hash)?.pop()?].take()) else { continue };
        let (Some(removed), Subject::Node(arrived)) = (&mut found[index], added.subject) else { continue };
        let Subject::Node(left) = &mut removed.subject else { continue };
        let home = |subject: &NodeSubject| {
            let path: Vec<String> = subject.ancestors.iter().map(|node| node.headline()).collect();
            Some(Value::text(if path.is_empty() { "at the top".into() } else { format!("in {}", path.join(" > ")) }))
        };
        (removed.old, removed.new) = (home(left), home(&arrived));
        left.aspect = Aspect::Rehomed(arrived.ancestors);
        let [_, spot] = added.spots;
        (removed.verb, removed.spots[1]) = (Verb::Moved, spot);
    }
    found.into_iter().flatten().collect()
}
