//! Whether words that are in other elements now still look the same.
//!
//! Chrome rounds the width of each piece of text, so the glyphs after a `<span>` land a fraction of a pixel elsewhere
//! even if the span has no style. The pixels cannot tell that from a change, and the styles and places can.

use std::collections::HashMap;

use super::box_tree::BoxTree;
use super::causes::{Cause, Reason};
use super::styles::is_inherited;
use crate::capture::model::STYLE_NAMES;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::words::{combine, hash_with};

/// What an inline element has if it adds nothing to the look of its text.
const PLAIN_STYLES: [(&str, &str); 17] = [
    ("display", "inline"),
    ("position", "static"),
    ("vertical-align", "baseline"),
    ("background-color", "rgba(0, 0, 0, 0)"),
    ("background-image", "none"),
    ("border-top", "0px"),
    ("border-right", "0px"),
    ("border-bottom", "0px"),
    ("border-left", "0px"),
    ("box-shadow", "none"),
    ("outline-style", "none"),
    ("opacity", "1"),
    ("filter", "none"),
    ("mix-blend-mode", "normal"),
    ("clip-path", "none"),
    ("mask-image", "none"),
    ("text-decoration-line", "none"),
];

/// In CSS pixels.
const ROUNDING: f32 = 1.0;

pub struct BlockLooks<'p, 'a> {
    pages: &'p [BoxTree<'a>; 2],
    /// By the target's box.
    known: HashMap<usize, bool>,
}

impl<'p, 'a> BlockLooks<'p, 'a> {
    pub fn new(pages: &'p [BoxTree<'a>; 2]) -> Self {
        BlockLooks { pages, known: HashMap::new() }
    }

    /// Whether the block around the cause has the same characters, in the same styles, over the same area.
    pub fn is_same_around(&mut self, cause: &Cause) -> bool {
        let pages = self.pages;
        let block_on = |side: Side| {
            let page = &pages[side];
            let is_block = |outer: &usize| !page.is_text(*outer) && page.style(*outer, "display") != "inline";
            let mut blocks = page.self_and_ancestors(cause.boxes[side]?).filter(is_block);
            let (own, partner) = blocks.find_map(|outer| Some((outer, page.partner[outer]?)))?;
            Some(if side == Baseline { [own, partner] } else { [partner, own] })
        };
        let is_about_pieces = matches!(cause.reason, Reason::Text | Reason::OneSided | Reason::Wrapper | Reason::Size);
        let Some(pair) = block_on(Baseline).or_else(|| block_on(Target)).filter(|_| is_about_pieces) else {
            return false;
        };
        *self.known.entry(pair[Target]).or_insert_with(|| {
            let [old, new] = Side::BOTH.map(|side| text_edges(&pages[side], pair[side]));
            let is_in_place = old.iter().zip(new).all(|(old, new)| (old - new).abs() < ROUNDING);
            is_in_place && styled_text(&pages[Baseline], pair[Baseline]).eq(styled_text(&pages[Target], pair[Target]))
        })
    }
}

fn is_plain(page: &BoxTree, index: usize) -> bool {
    page.at(index).sizing.is_empty()
        && PLAIN_STYLES.iter().all(|(name, plain)| {
            let rest = page.style(index, name).strip_prefix(plain);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        })
}

/// Each character in the block, with a hash of its own styles and those of the elements that decorate it.
fn styled_text(page: &BoxTree, block: usize) -> impl Iterator<Item = (char, u64)> {
    (block..page.end[block]).filter(|index| page.is_text(*index)).flat_map(move |text| {
        let styles = |index: usize| STYLE_NAMES.iter().zip(&page.layout.styles[page.at(index).style]);
        let own =
            styles(text).filter(|(name, _)| is_inherited(name)).fold(0, |hash, (_, value)| hash_with(hash, value));
        let around = page.self_and_ancestors(text).skip(1).take_while(|outer| *outer != block);
        let decorations = around
            .filter(|outer| !is_plain(page, *outer))
            .map(|outer| styles(outer).fold(0, |hash, (_, value)| hash_with(hash, value)));
        let look = decorations.fold(own, combine);
        page.at(text).text.chars().filter(|c| !c.is_whitespace()).map(move |c| (c, look))
    })
}

/// The left, top, right and bottom of all the text in the block, from the block's own corner.
fn text_edges(page: &BoxTree, block: usize) -> [f32; 4] {
    let [block_x, block_y, ..] = page.at(block).bounds;
    let lines = (block..page.end[block]).flat_map(|inner| &page.at(inner).fragments);
    let edges =
        lines.map(|[x, y, width, height]| [x - block_x, y - block_y, x + width - block_x, y + height - block_y]);
    let union = |all: [f32; 4], [left, top, right, bottom]: [f32; 4]| {
        [all[0].min(left), all[1].min(top), all[2].max(right), all[3].max(bottom)]
    };
    edges.reduce(union).unwrap_or_default()
}
