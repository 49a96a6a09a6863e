//! Turns a cause into a difference that names its element as rules name nodes.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::box_tree::{BoxTree, have_same_image_files};
use super::causes::{Cause, Occlusion, Reason};
use super::drawing::{describe_pixels, no_cause_found};
use super::origin::origin_of;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Node, TEXT_ROLE, quoted};
use crate::diff::difference::{Aspect, Difference, NodeSubject, SectionName, Subject, Value, Verb};
use crate::support::digest::short_digest;
use crate::support::geometry::Rect;
use crate::support::wording::cut;

pub struct DifferenceBuilder<'a> {
    pages: &'a [BoxTree<'a>; 2],
    /// For each side, the accessibility nodes by DOM id.
    nodes: [HashMap<u32, &'a Node>; 2],
}

impl<'a> DifferenceBuilder<'a> {
    pub fn new(pages: &'a [BoxTree<'a>; 2]) -> DifferenceBuilder<'a> {
        let nodes = Side::BOTH.map(|side| {
            pages[side].layout.tree.iter().flat_map(Node::descendants).map(|node| (node.dom, node)).collect()
        });
        DifferenceBuilder { pages, nodes }
    }

    pub fn is_in_the_tree(&self, side: Side, index: usize) -> bool {
        self.nodes[side].contains_key(&self.pages[side].at(index).dom)
    }

    pub fn difference(&self, section: &Arc<SectionName>, cause: &Cause) -> Difference {
        let side = if cause.boxes[Baseline].is_some() { Baseline } else { Target };
        let (page, index) = (&self.pages[side], cause.boxes[side].expect("a cause has a box"));
        let both = |value_of: &dyn Fn(Side, usize) -> String| {
            Side::BOTH.map(|side| cause.boxes[side].map(|index| Value::text(value_of(side, index))))
        };
        let evidence = &cause.evidence;
        let area = evidence.regions.iter().copied().fold(Rect::default(), Rect::union);
        let verb = Verb::between(&cause.boxes[Baseline], &cause.boxes[Target]);
        let pixels = |detail: String, digests: [String; 2]| {
            ("pixels".to_owned(), detail, both(&|side, _| digests[side].clone()))
        };
        let (name, detail, [old, new]) = match &cause.reason {
            Reason::Style(change) => (
                format!("style:{}", change.name),
                String::new(),
                [&change.old, &change.new].map(|it| Some(Value::text(it))),
            ),
            Reason::Text | Reason::Harmless => {
                ("text".into(), String::new(), both(&|side, index| self.pages[side].at(index).text.clone()))
            }
            Reason::Size => (
                "size".into(),
                String::new(),
                both(&|side, index| {
                    let [.., width, height] = self.pages[side].at(index).bounds;
                    format!("{width:.0}x{height:.0}")
                }),
            ),
            Reason::Position => {
                let offsets = Side::BOTH.map(|side| {
                    let it = self.pages[side].at(cause.boxes[side].unwrap_or(0));
                    let around = self.pages[side].at(it.parent).bounds;
                    let [x, y, width, height] = it.bounds;
                    format!("{width:.0}x{height:.0} at {:.0},{:.0}", x - around[0], y - around[1])
                });
                pixels(
                    format!("{} -> {} in its parent, for no cause that was found", offsets[Baseline], offsets[Target]),
                    offsets.map(short_digest),
                )
            }
            Reason::Reordered => {
                let digests = Side::BOTH.map(|side| {
                    let (page, index) = (&self.pages[side], cause.boxes[side].unwrap_or(0));
                    let place = page.children[page.at(index).parent].binary_search(&index).unwrap_or(0);
                    short_digest(format!("{place} {}", self.text_inside(side, index)))
                });
                pixels("moved among its neighbours".into(), digests)
            }
            Reason::OneSided | Reason::Wrapper => {
                let ([.., width, height], text) = (page.at(index).bounds, self.text_inside(side, index));
                let saying = if text.is_empty() { text } else { format!(" with \"{}\"", cut(&text, 60)) };
                pixels(format!("{} a box of {width:.0}x{height:.0}{saying}", verb.word()), evidence.digests())
            }
            Reason::Occludes { how, content } => {
                // The words may vary from one reading to the next, so the rule holds the elements.
                let target = &self.pages[Target];
                let element =
                    |index: &usize| target.at(if target.is_text(*index) { target.at(*index).parent } else { *index });
                let elements: BTreeSet<String> =
                    content.iter().map(element).map(|it| format!("{}{}", it.tag, it.label)).collect();
                let action = match how {
                    Occlusion::Covers => "now lies over",
                    Occlusion::CutsOff => "now cuts off",
                };
                let digests =
                    [short_digest(""), short_digest(format!("{action} {}", Vec::from_iter(elements).join(" ")))];
                let words = self.text_inside(Target, content[0]);
                let what = if words.is_empty() { "a picture".to_owned() } else { quoted(&cut(&words, 60)) };
                pixels(format!("{action} {what}, {}", describe_pixels(evidence.pixels, area, None)), digests)
            }
            Reason::Pixels if cause.boxes[Target].is_some_and(|new| have_same_image_files(self.pages, new)) => pixels(
                format!(
                    "the same image drawn differently, {}",
                    describe_pixels(evidence.pixels, area, evidence.likeness)
                ),
                evidence.digests(),
            ),
            Reason::Pixels if page.is_replaced(index) => pixels(
                format!("another picture, {}", describe_pixels(evidence.pixels, area, evidence.likeness)),
                evidence.digests(),
            ),
            Reason::Pixels => pixels(no_cause_found(evidence.pixels, area, evidence.likeness), evidence.digests()),
        };

        // Text is named by its element.
        let element = page.self_and_ancestors(index).find(|outer| !page.is_text(*outer)).unwrap_or(0);
        let node_of = |index: usize| self.nodes[side].get(&page.at(index).dom).filter(|node| node.role != TEXT_ROLE);
        let mut ancestors: Vec<Arc<Node>> = page
            .self_and_ancestors(element)
            .skip(1)
            .filter_map(node_of)
            .map(|node| Arc::new(node.without_children()))
            .collect();
        ancestors.reverse();
        let (node, label) = match node_of(element) {
            Some(node) => (node.without_children(), String::new()),
            None if element == 0 => (Node::new("page", ""), String::new()),
            None => (Node::new(&page.at(element).tag, ""), page.at(element).label.clone()),
        };
        let subject = NodeSubject { ancestors, node: Arc::new(node), aspect: Aspect::Visual { name, label, detail } };
        let tree_paths = Side::BOTH.map(|side| {
            let own =
                cause.boxes[side].or_else(|| page.self_and_ancestors(index).find_map(|outer| page.partner[outer]));
            // Apart from the paths of the screenshot's own tree.
            vec![u32::MAX, own.unwrap_or(0) as u32]
        });
        let origin = match (&cause.reason, cause.boxes) {
            (Reason::Style(change), [Some(old), Some(new)]) => origin_of(self.pages, [old, new], &change.name),
            _ => None,
        };
        Difference { old, new, tree_paths, origin, ..Difference::new(section, verb, Subject::Node(subject)) }
    }

    fn text_inside(&self, side: Side, index: usize) -> String {
        let page = &self.pages[side];
        (index..page.end[index])
            .flat_map(|inner| page.at(inner).text.split_whitespace())
            .take(40)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
