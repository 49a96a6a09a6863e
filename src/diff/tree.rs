//! Differences between two accessibility trees, or between two lists of named fields.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::align::{Pairing, Traits, align, align_by_key};
use super::difference::{
    Aspect, Difference, NodeSubject, SectionName, Sentence, Subject, TreePath, Value, Verb, below,
};
use super::rows::RowKeys;
use super::sentences::{is_wording, sentences, shared_by};
use super::timings::align_timings;
use super::words::{MAX_FEATURES, combine, hash_with, word_hashes};
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Node, TEXT_ROLE};

/// A changed node keeps its subtree, for rules that call it removed and added, up to this many nodes.
const MAX_KEPT_SUBTREE: usize = 200;

struct HashedNode<'a> {
    node: &'a Node,
    hash: u64,
    size: usize,
    children: Vec<HashedNode<'a>>,
}

impl<'a> HashedNode<'a> {
    fn new(node: &'a Node) -> HashedNode<'a> {
        let children: Vec<HashedNode> = node.children.iter().map(HashedNode::new).collect();
        let attributes = node.attrs.iter().flat_map(|(key, value)| [key, value]);
        let own = [&node.role, &node.name, &node.value]
            .into_iter()
            .chain(attributes)
            .fold(0, |hash, text| hash_with(hash, text));
        let hash = children.iter().fold(own, |hash, child| combine(hash, child.hash));
        HashedNode { node, hash, size: 1 + children.iter().map(|child| child.size).sum::<usize>(), children }
    }

    fn traits(&self) -> Traits {
        let texts = self.node.descendants().flat_map(|node| [&*node.name, &node.value]);
        let urls =
            self.node.descendants().take(MAX_FEATURES).filter_map(|node| node.attr("url")).map(|url| hash_with(1, url));
        let features = texts.take(4 * MAX_FEATURES).flat_map(word_hashes).take(MAX_FEATURES).chain(urls).collect();
        // An item that holds only a link is that link; a landmark stays itself whatever it holds.
        let link = if self.node.role == "listitem" { self.node.unwrapped().1 } else { self.node };
        Traits {
            kind: hash_with(0, &self.node.role),
            features,
            identity: link.attr("url").map(|url| hash_with(0, url)),
        }
    }

    /// The text of each cell, if this is a row or an item.
    fn cells(&self) -> Vec<&'a str> {
        if !matches!(&*self.node.role, "row" | "LayoutTableRow" | "listitem" | "article") {
            return Vec::new();
        }
        let leaves = self.node.descendants().take(MAX_FEATURES).filter(|node| node.children.is_empty());
        leaves.filter(|node| !node.is_decoration()).map(|node| &*node.name).collect()
    }

    fn kept(&self) -> Arc<Node> {
        Arc::new(if self.size <= MAX_KEPT_SUBTREE { self.node.clone() } else { self.node.without_children() })
    }
}

/// A child, or a child of a wrapper that only one side has.
struct Member<'a> {
    item: &'a HashedNode<'a>,
    index: usize,
    wrapper: Option<(usize, &'a HashedNode<'a>)>,
}

impl Member<'_> {
    fn tree_path(&self, parent: &[u32]) -> TreePath {
        match self.wrapper {
            Some((outer, _)) => below(&below(parent, outer), self.index),
            None => below(parent, self.index),
        }
    }
}

/// `own`, with the children of each wrapper in its place. A wrapper has a role that `other` lacks, and most of its
/// children are what `other` has at this level and `own` does not.
fn members<'a>(own: &'a [HashedNode<'a>], other: &[HashedNode]) -> Vec<Member<'a>> {
    let own_hashes: HashSet<u64> = own.iter().map(|item| item.hash).collect();
    let lost = other.iter().filter(|item| !own_hashes.contains(&item.hash));
    let lost: HashSet<(&str, &str)> = lost.map(|item| (&*item.node.role, &*item.node.name)).collect();
    let other_roles: HashSet<&str> = other.iter().map(|item| &*item.node.role).collect();
    let is_wrapper = |node: &Node| {
        let inside = || node.children.iter().filter(|child| !child.is_decoration());
        let found_again = || inside().filter(|child| lost.contains(&(&*child.role, &*child.name))).count();
        !other_roles.contains(&*node.role) && 2 * found_again() > inside().count()
    };
    let mut members = Vec::with_capacity(own.len());
    for (index, item) in own.iter().enumerate() {
        if is_wrapper(item.node) {
            let wrapper = Some((index, item));
            members.extend(item.children.iter().enumerate().map(|(index, item)| Member { item, index, wrapper }));
        } else {
            members.push(Member { item, index, wrapper: None });
        }
    }
    members
}

struct TreeDiffer<'a> {
    section: &'a Arc<SectionName>,
    ancestors: [Vec<Arc<Node>>; 2],
    /// Each with the hash of its subtree, if it is about a whole one.
    found: Vec<(Difference, Option<u64>)>,
}

/// Whether the children are in order, or are fields that go by their names, is for `section` to say.
pub fn diff_trees(section: &Arc<SectionName>, baseline: &[Node], target: &[Node]) -> Vec<Difference> {
    let [baseline, target] = [baseline, target].map(|nodes| nodes.iter().map(HashedNode::new).collect::<Vec<_>>());
    let mut differ = TreeDiffer { section, ancestors: Default::default(), found: Vec::new() };
    differ.children([&baseline, &target], &Default::default());
    join_moves(differ.found)
}

/// Takes two nodes to be the same one, however unlike they are.
pub fn diff_pair(
    section: &Arc<SectionName>,
    ancestors: [Vec<Arc<Node>>; 2],
    baseline: &Node,
    target: &Node,
) -> Vec<Difference> {
    let mut differ = TreeDiffer { section, ancestors, found: Vec::new() };
    differ.pair(&HashedNode::new(baseline), &HashedNode::new(target), &Default::default());
    join_moves(differ.found)
}

impl TreeDiffer<'_> {
    fn children(&mut self, [old, new]: [&[HashedNode]; 2], parents: &[TreePath; 2]) {
        if self.section.has_fields {
            return self.fields([old, new], parents);
        }
        let lists = [members(old, new), members(new, old)];
        let hashes = lists.each_ref().map(|list| list.iter().map(|member| member.item.hash).collect::<Vec<_>>());
        for (side, list) in Side::BOTH.into_iter().zip(&lists) {
            for (index, wrapper) in list.iter().filter(|member| member.index == 0).filter_map(|member| member.wrapper) {
                self.wrapper(side, wrapper.node, one_sided_paths(side, below(&parents[side], index), parents));
            }
        }
        let keys = RowKeys::find([&hashes[Baseline], &hashes[Target]], |side, index| lists[side][index].item.cells());
        let traits = |side, index| keys.traits(side, index).unwrap_or_else(|| lists[side][index].item.traits());
        let lone_text = |side: Side, index: usize| {
            let item = lists[side][index].item;
            let is_alike = item.node.role == lists[side.other()][index].item.node.role;
            item.node.descendants().last().filter(|_| is_alike && item.size <= 2).map(|node| &*node.name)
        };
        let pairings = align_timings([&hashes[Baseline], &hashes[Target]], lone_text)
            .unwrap_or_else(|| align(&hashes[Baseline], &hashes[Target], traits));
        let nodes = lists.each_ref().map(|list| list.iter().map(|member| member.item.node).collect::<Vec<_>>());
        let parent_role = self.ancestors[Baseline].last().map_or("", |parent| &parent.role);
        let sentences = sentences([&nodes[Baseline], &nodes[Target]], &pairings, parent_role);
        let sentence_of = |pairing: &Pairing| {
            let pieces = || Side::BOTH.into_iter().filter_map(|side| Some((side, pairing.index_on(side)?)));
            let sentence = shared_by(pieces().map(|(side, index)| sentences[side][index].clone()));
            sentence.filter(|_| pieces().all(|(side, index)| is_wording(nodes[side][index])))
        };
        let one_sided = |pairing: &Pairing| match pairing {
            Pairing::Removed(i) => Some((Baseline, &lists[Baseline][*i])),
            Pairing::Added(j) => Some((Target, &lists[Target][*j])),
            _ => None,
        };
        let is_space = |member: &Member| member.item.node.role == TEXT_ROLE && member.item.node.is_decoration();
        let mut has_own_content = [false; 2];
        let is_regrouped = |pairing: &&Pairing| matches!(sentence_of(pairing).as_deref(), Some(Sentence::Regrouped(_)));
        for (side, member) in pairings.iter().filter(|pairing| !is_regrouped(pairing)).filter_map(one_sided) {
            has_own_content[side] |= !is_space(member);
        }
        for pairing in &pairings {
            let known = self.found.len();
            match (*pairing, one_sided(pairing)) {
                // The space between two links comes and goes with one of them.
                (_, Some((side, member))) if is_space(member) && has_own_content[side] && !is_regrouped(&pairing) => {}
                (_, Some((side, member))) => self.inside([(side, member)], |differ| {
                    let tree_paths = one_sided_paths(side, member.tree_path(&parents[side]), parents);
                    differ.whole(Verb::only_on(side), member.item, tree_paths);
                }),
                (Pairing::Edited(i, j) | Pairing::Moved(i, j), _) => {
                    let (old, new) = (&lists[Baseline][i], &lists[Target][j]);
                    let tree_paths = [old.tree_path(&parents[Baseline]), new.tree_path(&parents[Target])];
                    self.inside([(Baseline, old), (Target, new)], |differ| {
                        if matches!(pairing, Pairing::Moved(..)) {
                            differ.whole(Verb::Moved, old.item, tree_paths.clone());
                            let (moved, _) = differ.found.last_mut().expect("just added");
                            moved.old = Some(place_among(&lists[Baseline], i));
                            moved.new = Some(place_among(&lists[Target], j));
                        }
                        if old.item.hash != new.item.hash {
                            differ.pair(old.item, new.item, &tree_paths);
                        }
                    });
                }
                _ => {}
            }
            if let Some(sentence) = sentence_of(pairing) {
                self.put_in_sentence(known, &sentence);
            }
        }
    }

    /// For the differences from the index `first` on. Those inside a formatting element get the sentence around it.
    fn put_in_sentence(&mut self, first: usize, sentence: &Arc<Sentence>) {
        for (difference, _) in &mut self.found[first..] {
            if !difference.is_regrouping() && difference.node().is_some_and(|subject| is_wording(&subject.node)) {
                difference.sentence = Some(sentence.clone());
            }
        }
    }

    fn fields(&mut self, lists: [&[HashedNode]; 2], parents: &[TreePath; 2]) {
        let keyed = |item: &HashedNode| (hash_with(hash_with(0, &item.node.role), &item.node.name), item.hash);
        let [old, new] = lists.map(|list| list.iter().map(keyed).collect::<Vec<_>>());
        for pairing in align_by_key([&old, &new], |side, index| lists[side][index].traits()) {
            match pairing {
                Pairing::Removed(i) => self.lone_field(Baseline, lists[Baseline][i].node, i, parents),
                Pairing::Added(j) => self.lone_field(Target, lists[Target][j].node, j, parents),
                Pairing::Edited(i, j) => {
                    let tree_paths = [below(&parents[Baseline], i), below(&parents[Target], j)];
                    self.pair(&lists[Baseline][i], &lists[Target][j], &tree_paths);
                }
                Pairing::Same(..) | Pairing::Moved(..) => {}
            }
        }
    }

    /// A field that came is told with its value. One that went is not, so that it is one change on all pages.
    fn lone_field(&mut self, side: Side, field: &Node, index: usize, parents: &[TreePath; 2]) {
        let (ancestors, node) = (self.ancestors[side].clone(), Arc::new(field.clone()));
        let subject = Subject::Node(NodeSubject { ancestors, node, aspect: Aspect::Whole });
        let new = field.field("value").filter(|_| side == Target).map(Value::text);
        let difference = Difference { new, ..Difference::new(self.section, Verb::only_on(side), subject) };
        self.found.push((difference.at(one_sided_paths(side, below(&parents[side], index), parents)), None));
    }

    /// Visits members, each given with its side, with their wrappers among the ancestors.
    fn inside<const N: usize>(&mut self, members: [(Side, &Member); N], visit: impl FnOnce(&mut Self)) {
        let depths = self.ancestors.each_ref().map(Vec::len);
        for (side, member) in members {
            self.ancestors[side].extend(member.wrapper.map(|(_, wrapper)| Arc::new(wrapper.node.without_children())));
        }
        visit(self);
        self.ancestors.iter_mut().zip(depths).for_each(|(ancestors, depth)| ancestors.truncate(depth));
    }

    /// The wrapper alone came or went. Its value says how far it reaches.
    fn wrapper(&mut self, side: Side, node: &Node, tree_paths: [TreePath; 2]) {
        let reach = match &node.children[..] {
            [first, .., last] => format!("{} to {}", first.headline(), last.headline()),
            only => only.iter().map(Node::headline).collect(),
        };
        let mut values = [None, None];
        values[side] = Some(Value::text(format!("around {reach}")));
        let [old, new] = values;
        let (ancestors, node) = (self.ancestors[side].clone(), Arc::new(node.without_children()));
        let subject = Subject::Node(NodeSubject { ancestors, node, aspect: Aspect::Whole });
        self.found.push((Difference::of_values(self.section, subject, old, new).at(tree_paths), None));
    }

    fn whole(&mut self, verb: Verb, item: &HashedNode, tree_paths: [TreePath; 2]) {
        let side = if verb == Verb::Added { Target } else { Baseline };
        let ancestors = self.ancestors[side].clone();
        let subject = NodeSubject { ancestors, node: Arc::new(item.node.clone()), aspect: Aspect::Whole };
        let is_distinct =
            verb != Verb::Moved && item.node.descendants().any(|node| node.name.contains(char::is_alphanumeric));
        self.found.push((
            Difference::new(self.section, verb, Subject::Node(subject)).at(tree_paths),
            is_distinct.then_some(item.hash),
        ));
    }

    fn pair(&mut self, old: &HashedNode, new: &HashedNode, tree_paths: &[TreePath; 2]) {
        let mut names = vec!["role", "name", "value"];
        for (key, _) in old.node.attrs.iter().chain(&new.node.attrs) {
            if !names.contains(&key.as_str()) {
                names.push(key);
            }
        }
        for name in names.into_iter().filter(|name| old.node.field(name) != new.node.field(name)) {
            let is_complete = old.size.max(new.size) <= MAX_KEPT_SUBTREE;
            let aspect = Aspect::Field { name: name.to_owned(), counterpart: new.kept(), is_complete };
            let subject =
                Subject::Node(NodeSubject { ancestors: self.ancestors[Baseline].clone(), node: old.kept(), aspect });
            let [was, is] = [old, new].map(|item| item.node.field(name).map(Value::text));
            self.found.push((Difference::of_values(self.section, subject, was, is).at(tree_paths.clone()), None));
        }
        for (ancestors, item) in self.ancestors.iter_mut().zip([old, new]) {
            ancestors.push(Arc::new(item.node.without_children()));
        }
        self.children([&old.children, &new.children], tree_paths);
        self.ancestors.iter_mut().for_each(|ancestors| drop(ancestors.pop()));
    }
}

fn one_sided_paths(side: Side, own: TreePath, parents: &[TreePath; 2]) -> [TreePath; 2] {
    match side {
        Baseline => [own, parents[Target].clone()],
        Target => [parents[Baseline].clone(), own],
    }
}

fn place_among(list: &[Member], index: usize) -> Value {
    let before = index.checked_sub(1).map(|before| list[before].item.node.headline());
    Value::text(before.map_or("first".into(), |before| format!("after {before}")))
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
        let are_both_regrouped = added.is_regrouping() && found[index].as_ref().is_some_and(Difference::is_regrouping);
        let (Some(removed), Subject::Node(arrived)) = (&mut found[index], added.subject) else { continue };
        let Subject::Node(left) = &mut removed.subject else { continue };
        let describe_parent = |subject: &NodeSubject| {
            let path: Vec<String> = subject.ancestors.iter().map(|node| node.headline()).collect();
            Some(Value::text(if path.is_empty() { "at the top".into() } else { format!("in {}", path.join(" > ")) }))
        };
        removed.old = describe_parent(left);
        removed.new = describe_parent(&arrived);
        left.aspect = Aspect::Reparented(arrived.ancestors);
        let [_, in_target] = added.tree_paths;
        removed.verb = Verb::Moved;
        removed.sentence = removed.sentence.take().filter(|_| are_both_regrouped);
        removed.tree_paths[Target] = in_target;
    }
    found.into_iter().flatten().collect()
}
