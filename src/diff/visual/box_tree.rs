//! One side's layout, indexed for walking.

use std::collections::HashMap;

use crate::capture::model::Side::{Baseline, Target};
use crate::capture::model::{ImageFiles, Layout, LayoutBox};
use crate::diff::words::{combine, hash_with};

/// Elements whose pixels come from somewhere other than their styles.
const REPLACED: [&str; 7] = ["img", "canvas", "video", "svg", "embed", "object", "iframe"];
const CONTROLS: [&str; 7] = ["input", "button", "select", "textarea", "progress", "meter", "audio"];

pub struct BoxTree<'a> {
    pub layout: &'a Layout,
    pub children: Vec<Vec<usize>>,
    /// One past the last box below each.
    pub end: Vec<usize>,
    /// Of tags and text only, so that a restyled subtree is still the same one.
    pub hash: Vec<u64>,
    /// The same box on the other side.
    pub partner: Vec<Option<usize>>,
    /// Whether each is inside an `svg`.
    pub is_inside_svg: Vec<bool>,
    by_dom: HashMap<u32, usize>,
}

impl<'a> BoxTree<'a> {
    pub fn new(layout: &'a Layout) -> BoxTree<'a> {
        let count = layout.boxes.len();
        let mut children = vec![Vec::new(); count];
        // Spaces between elements paint nothing, and only get in the way of pairing.
        let is_blank = |it: &LayoutBox| it.tag == "#text" && it.text.trim().is_empty();
        (1..count)
            .filter(|index| !is_blank(&layout.boxes[*index]))
            .for_each(|index| children[layout.boxes[index].parent].push(index));
        let (mut end, mut hash): (Vec<usize>, _) = ((1..=count).collect(), vec![0; count]);
        for (index, it) in layout.boxes.iter().enumerate().rev() {
            end[it.parent] = end[it.parent].max(end[index]);
            // A list's numbers change with every insertion above them.
            let words = it.text.split_whitespace().filter(|_| it.tag != "::marker");
            let own = words.fold(hash_with(0, &it.tag), hash_with);
            hash[index] = children[index].iter().fold(own, |so_far, child| combine(so_far, hash[*child]));
        }
        let mut is_inside_svg = vec![false; count];
        for (index, it) in layout.boxes.iter().enumerate().skip(1) {
            is_inside_svg[index] = is_inside_svg[it.parent] || layout.boxes[it.parent].tag == "svg";
        }
        let by_dom = layout.boxes.iter().enumerate().map(|(index, it)| (it.dom, index)).collect();
        BoxTree { layout, children, end, hash, partner: vec![None; count], is_inside_svg, by_dom }
    }

    pub fn at(&self, index: usize) -> &'a LayoutBox {
        &self.layout.boxes[index]
    }

    pub fn style(&self, index: usize, name: &str) -> &'a str {
        self.layout.style_of(index, name)
    }

    pub fn index_of(&self, dom: u32) -> Option<usize> {
        self.by_dom.get(&dom).copied().filter(|_| dom != 0)
    }

    /// The box itself, then each ancestor.
    pub fn self_and_ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| (*index > 0).then(|| self.at(*index).parent))
    }

    /// Each of the two boxes with its ancestors, up to the first that holds both.
    pub fn unshared_ancestors(&self, [one, other]: [usize; 2]) -> impl Iterator<Item = usize> {
        let without = move |start: usize, rest: usize| {
            self.self_and_ancestors(start).take_while(move |outer| !(*outer..self.end[*outer]).contains(&rest))
        };
        without(one, other).chain(without(other, one))
    }

    pub fn is_text(&self, index: usize) -> bool {
        self.at(index).tag == "#text"
    }

    /// A frame whose document is in the layout is looked into instead.
    pub fn is_replaced(&self, index: usize) -> bool {
        let tag = self.at(index).tag.as_str();
        REPLACED.contains(&tag) && (tag != "iframe" || self.children[index].is_empty())
    }

    /// A control or a list marker, whose text and parts have no boxes of their own here.
    pub fn is_drawn_by_the_browser(&self, index: usize) -> bool {
        let tag = self.at(index).tag.as_str();
        CONTROLS.contains(&tag) || tag == "::marker"
    }

    pub fn has_area(&self, index: usize) -> bool {
        let [.., width, height] = self.at(index).bounds;
        width > 0.0 && height > 0.0
    }

    pub fn is_in_flow(&self, index: usize) -> bool {
        self.is_text(index) || !matches!(self.style(index, "position"), "absolute" | "fixed")
    }
}

/// Whether the target's box `new` is known to draw the same image files as its partner.
pub fn have_same_image_files(pages: &[BoxTree; 2], new: usize) -> bool {
    let images = pages[Target].at(new).images;
    let old_images = pages[Target].partner[new].map(|old| pages[Baseline].at(old).images);
    // A canvas or a video draws more than its background.
    let draws_only_files = pages[Target].at(new).tag == "img" || !pages[Target].is_replaced(new);
    draws_only_files && matches!(images, ImageFiles::Hash(_)) && old_images == Some(images)
}
