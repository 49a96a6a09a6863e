//! Attributes a cause to the differences in the accessibility tree that report the same change.
//!
//! An attributed cause needs no rule of its own: the rule that explains the node explains its pixels.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::box_tree::BoxTree;
use super::causes::{Cause, Reason};
use super::naming::DifferenceBuilder;
use super::regrouping::BlockLooks;
use super::rounding::SCALING_ERROR;
use crate::capture::model::Node;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::difference::{Aspect, Difference, ImageRegions, SectionName, Verb};
use crate::diff::tree::diff_trees;

/// A change of state, such as `expanded`, restyles the parts of a control, but not a whole region.
const MAX_BOXES_IN_CONTROL: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum NodeChange {
    /// The node came, went or moved.
    Presence,
    /// Its name or value changed.
    Wording,
    /// Its role or a state changed.
    State,
}

/// Differences in a tree, by the boxes and the text that they are about.
#[derive(Default)]
struct TreeChangeIndex<'a> {
    by_box: [HashMap<usize, Vec<(usize, NodeChange)>>; 2],
    by_text: [HashMap<&'a str, usize>; 2],
    /// The name and value, in lower case, of each box whose wording changed.
    wording: [HashMap<usize, String>; 2],
    /// The baseline's box of each node that moved, with the difference. Sorted.
    moves: Vec<(usize, usize)>,
    /// The baseline's boxes that were seen to change places, each after its parent.
    reordered: BTreeSet<(usize, usize)>,
}

/// Attributes each cause to a difference in `differences`, or else adds a difference for it.
pub fn report_causes(
    section: &Arc<SectionName>,
    pages: &[BoxTree; 2],
    causes: Vec<Cause>,
    snapshots: &[usize],
    differences: &mut Vec<Difference>,
) {
    let builder = DifferenceBuilder::new(pages);
    let causes: Vec<&Cause> = causes.iter().filter(|cause| !matches!(cause.reason, Reason::Harmless)).collect();
    let in_snapshot = |difference: &Difference| {
        !difference.section.is_screenshot && snapshots.contains(&difference.section.indexes[Target])
    };
    let (unattributed, _) = attribute(pages, &builder, causes, differences, in_snapshot);
    if unattributed.is_empty() {
        return;
    }
    // The journey may have no snapshot of this part of the page; the screenshot has one of its own.
    let mut own = diff_trees(section, &pages[Baseline].layout.tree, &pages[Target].layout.tree);
    let (unattributed, used) = attribute(pages, &builder, unattributed, &mut own, |_| true);
    differences.extend(
        own.into_iter().enumerate().filter(|(number, _)| used.contains(number)).map(|(_, difference)| difference),
    );
    differences.extend(unattributed.into_iter().map(|cause| {
        let mut difference = builder.difference(section, cause);
        show_in(&mut difference, cause);
        difference
    }));
}

/// Returns the causes that are left, and the differences that took one.
fn attribute<'c>(
    pages: &[BoxTree; 2],
    builder: &DifferenceBuilder,
    causes: Vec<&'c Cause>,
    differences: &mut [Difference],
    counts: impl Fn(&Difference) -> bool,
) -> (Vec<&'c Cause>, BTreeSet<usize>) {
    let counted = differences.iter().enumerate().filter(|(_, difference)| counts(difference));
    let changes = TreeChangeIndex::new(pages, &causes, counted);
    let matches: Vec<(&Cause, BTreeSet<usize>)> =
        causes.into_iter().map(|cause| (cause, changes.about(pages, builder, cause))).collect();
    let (mut unattributed, mut used) = (Vec::new(), BTreeSet::new());
    let mut looks = BlockLooks::new(pages);
    for (cause, numbers) in matches {
        let is_regrouping = !numbers.is_empty() && numbers.iter().all(|number| differences[*number].is_regrouping());
        if is_regrouping && looks.is_same_around(cause) {
            continue;
        }
        unattributed.extend(numbers.is_empty().then_some(cause));
        numbers.iter().for_each(|number| show_in(&mut differences[*number], cause));
        used.extend(numbers);
    }
    (unattributed, used)
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_lowercase()
}

fn show_in(difference: &mut Difference, cause: &Cause) {
    let Some(image) = cause.evidence.image else { return };
    let shown = difference.shown_in.get_or_insert(ImageRegions { image, is_faint: true, ..ImageRegions::default() });
    shown.is_faint &= matches!(cause.reason, Reason::Pixels) && cause.evidence.contrast <= SCALING_ERROR;
    if shown.image == image {
        shown.regions.extend(&cause.evidence.regions);
        shown.outlines.extend(cause.evidence.outline);
    }
}

impl<'a> TreeChangeIndex<'a> {
    fn new(
        pages: &[BoxTree; 2],
        causes: &[&Cause],
        differences: impl Iterator<Item = (usize, &'a Difference)>,
    ) -> TreeChangeIndex<'a> {
        let reordered = causes
            .iter()
            .filter(|cause| matches!(cause.reason, Reason::Reordered))
            .filter_map(|cause| cause.boxes[Baseline])
            .map(|index| (pages[Baseline].at(index).parent, index))
            .collect();
        let mut changes = TreeChangeIndex { reordered, ..TreeChangeIndex::default() };
        for (number, difference) in differences {
            let Some(subject) = difference.node() else { continue };
            let mut note = |side: Side, node: &'a Node, change: NodeChange| {
                let index = pages[side].index_of(node.dom);
                index.iter().for_each(|index| changes.by_box[side].entry(*index).or_default().push((number, change)));
                if change == NodeChange::Wording {
                    changes.wording[side]
                        .extend(index.map(|index| (index, without_spaces(&format!("{}{}", node.name, node.value)))));
                }
                if change != NodeChange::State {
                    changes.by_text[side].insert(node.name.trim(), number);
                }
            };
            match (&subject.aspect, difference.verb) {
                (Aspect::Field { name, .. }, _) if name == "url" => {}
                (Aspect::Field { name, counterpart, .. }, _) => {
                    let change =
                        if name == "name" || name == "value" { NodeChange::Wording } else { NodeChange::State };
                    note(Baseline, &subject.node, change);
                    note(Target, counterpart, change);
                }
                (Aspect::Visual { .. }, _) => {}
                (Aspect::Reparented(_), _) => {
                    subject.node.descendants().for_each(|node| note(Baseline, node, NodeChange::Presence));
                    changes.by_text[Target].extend(subject.node.descendants().map(|node| (node.name.trim(), number)));
                }
                (Aspect::Whole, Verb::Moved) => {
                    changes.moves.extend(
                        subject
                            .node
                            .descendants()
                            .find_map(|node| pages[Baseline].index_of(node.dom))
                            .map(|index| (index, number)),
                    );
                }
                (Aspect::Whole, verb) => {
                    let side = if verb == Verb::Added { Target } else { Baseline };
                    subject.node.descendants().for_each(|node| note(side, node, NodeChange::Presence));
                }
            }
        }
        changes.moves.sort_unstable();
        changes
    }

    fn moves_in(&self, boxes: Range<usize>) -> &[(usize, usize)] {
        let [start, end] = [boxes.start, boxes.end].map(|edge| self.moves.partition_point(|(index, _)| *index < edge));
        &self.moves[start..end]
    }

    /// The moves that tell of the baseline's box `index` having changed places.
    ///
    /// Of two that swapped, the tree may name one and the layout the other, so any move in the parent will do. The
    /// reordered siblings share those moves out: to give each all of them would take quadratic time and room.
    fn moves_for(&self, page: &BoxTree, index: usize) -> &[(usize, usize)] {
        let parent = page.at(index).parent;
        let is_first = self.reordered.range((parent, 0)..(parent, index)).next().is_none();
        let next = self.reordered.range((parent, index + 1)..(parent + 1, 0)).next();
        let start = if is_first { parent } else { index };
        let end = next.map_or(page.end[parent], |(_, sibling)| *sibling);
        let share = self.moves_in(start..end);
        if !share.is_empty() {
            return share;
        }
        let nearest = self.moves_in(parent..start).last().or(self.moves_in(end..page.end[parent]).first());
        nearest.map_or(&[], std::slice::from_ref)
    }

    fn on(&self, side: Side, index: usize, wanted: &[NodeChange]) -> BTreeSet<usize> {
        self.by_box[side]
            .get(&index)
            .into_iter()
            .flatten()
            .filter(|(_, change)| wanted.contains(change))
            .map(|(number, _)| *number)
            .collect()
    }

    /// The differences that tell of the box's content: on itself, on the nearest node around it, or with its words.
    fn covering(&self, page: &BoxTree, builder: &DifferenceBuilder, side: Side, index: usize) -> BTreeSet<usize> {
        let text = without_spaces(&page.at(index).text);
        let wanted = |outer: usize| match outer == index
            || self.wording[side].get(&outer).is_some_and(|said| said.contains(&text))
        {
            true => &[NodeChange::Presence, NodeChange::Wording][..],
            false => &[NodeChange::Presence],
        };
        let has_node = builder.is_in_the_tree(side, index);
        // Text with no node of its own is in the name of a node around it.
        let around = page
            .self_and_ancestors(index)
            .take(if has_node { 1 } else { 6 })
            .map(|outer| self.on(side, outer, wanted(outer)));
        let by_words = || {
            self.by_text[side]
                .get(page.at(index).text.trim())
                .filter(|_| !page.at(index).text.trim().is_empty())
                .copied()
        };
        around.into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| by_words().into_iter().collect())
    }

    fn about(&self, pages: &[BoxTree; 2], builder: &DifferenceBuilder, cause: &Cause) -> BTreeSet<usize> {
        let sides = || Side::BOTH.into_iter().filter_map(|side| Some((side, cause.boxes[side]?)));
        let by_state = |side: Side, index: usize| {
            let control = pages[side]
                .self_and_ancestors(index)
                .take_while(|outer| *outer == index || pages[side].end[*outer] - outer <= MAX_BOXES_IN_CONTROL);
            control.flat_map(move |outer| self.on(side, outer, &[NodeChange::State])).collect::<Vec<_>>()
        };
        match &cause.reason {
            Reason::Harmless | Reason::Position | Reason::Occludes { .. } => BTreeSet::new(),
            Reason::Text => {
                sides().flat_map(|(side, index)| self.covering(&pages[side], builder, side, index)).collect()
            }
            Reason::Wrapper => {
                sides().flat_map(|(side, index)| self.on(side, index, &[NodeChange::Presence])).collect()
            }
            Reason::Style(_) => {
                // Boxes may pair where their nodes do not; a node that is reported as new may look as it likes.
                let is_new = sides().flat_map(|(side, index)| {
                    self.on(side, index, &[NodeChange::Presence]).into_iter().filter(move |_| side == Target)
                });
                sides().flat_map(|(side, index)| by_state(side, index)).chain(is_new).collect()
            }
            Reason::Size | Reason::Pixels => sides()
                .flat_map(|(side, index)| {
                    self.on(side, index, &[NodeChange::Presence, NodeChange::Wording])
                        .into_iter()
                        .chain(by_state(side, index))
                })
                .collect(),
            Reason::Reordered => {
                let moves = self.moves_for(&pages[Baseline], cause.boxes[Baseline].unwrap_or(0));
                moves.iter().map(|(_, number)| *number).collect()
            }
            Reason::OneSided => {
                let (side, index) = sides().next().expect("a cause has a box");
                let page = &pages[side];
                let mut found: BTreeSet<usize> = by_state(side, index).into_iter().collect();
                for inner in index..page.end[index] {
                    let text = if page.at(inner).tag == "::marker" { "" } else { page.at(inner).text.trim() };
                    let says_something = page.is_text(inner) && text.contains(char::is_alphanumeric);
                    let covering = self.covering(page, builder, side, inner);
                    // A block with content that no difference tells of is more than those differences.
                    if covering.is_empty()
                        && (says_something
                            || (page.is_replaced(inner) && builder.is_in_the_tree(side, inner) && index == inner))
                    {
                        return BTreeSet::new();
                    }
                    if !text.is_empty() || builder.is_in_the_tree(side, inner) {
                        found.extend(covering);
                    }
                }
                // A decoration inside a node that came or went.
                found.extend(
                    page.self_and_ancestors(index)
                        .flat_map(|outer| self.on(side, outer, &[NodeChange::Presence]))
                        .take(1),
                );
                found
            }
        }
    }
}
