//! Pairs the boxes of two layouts.

use super::box_tree::BoxTree;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::align::{Pairing, Traits, align};
use crate::diff::rows::RowKeys;
use crate::diff::timings::align_timings;
use crate::diff::words::{MAX_FEATURES, combine, hash_with, word_hashes};

/// How many layers of new or lost wrapper elements are seen through.
const MAX_UNWRAPPING: usize = 4;

/// Sets each box's partner. Returns the target's boxes that changed places with their siblings.
pub fn pair_boxes(pages: &mut [BoxTree; 2]) -> Vec<usize> {
    let mut reordered = Vec::new();
    let mut pending = vec![(0, 0)];
    while let Some((old, new)) = pending.pop() {
        pages[Baseline].partner[old] = Some(new);
        pages[Target].partner[new] = Some(old);
        let lists = [pages[Baseline].children[old].clone(), pages[Target].children[new].clone()];
        if pages[Baseline].hash[old] == pages[Target].hash[new] && lists[Baseline].len() == lists[Target].len() {
            pending.extend(lists[Baseline].iter().copied().zip(lists[Target].iter().copied()));
        } else {
            pair_lists(pages, lists, 0, &mut pending, &mut reordered);
        }
    }
    reordered
}

fn pair_lists(
    pages: &[BoxTree; 2],
    lists: [Vec<usize>; 2],
    depth: usize,
    pairs: &mut Vec<(usize, usize)>,
    reordered: &mut Vec<usize>,
) {
    // Among boxes with no text, such as spacers and pictures, the class is all that tells one from the next.
    let hash = |side: Side, index: usize| {
        let page = &pages[side];
        if page.children[index].is_empty() {
            combine(page.hash[index], hash_with(0, &page.at(index).label))
        } else {
            page.hash[index]
        }
    };
    let [old, new] = Side::BOTH.map(|side| lists[side].iter().map(|index| hash(side, *index)).collect::<Vec<_>>());
    let mut gap: [Vec<usize>; 2] = Default::default();
    let mut gaps = Vec::new();
    let keys = RowKeys::find([&old, &new], |side, place| cells(&pages[side], lists[side][place]));
    let traits_of = |side, place| keys.traits(side, place).unwrap_or_else(|| traits(&pages[side], lists[side][place]));
    let lone_text = |side: Side, place: usize| {
        let (page, index) = (&pages[side], lists[side][place]);
        let is_alike = page.at(index).tag == pages[side.other()].at(lists[side.other()][place]).tag;
        (is_alike && page.end[index] - index <= 2).then(|| &*page.at(page.end[index] - 1).text)
    };
    for pairing in align_timings([&old, &new], lone_text).unwrap_or_else(|| align(&old, &new, traits_of)) {
        match pairing {
            Pairing::Removed(i) => gap[Baseline].push(lists[Baseline][i]),
            Pairing::Added(j) => gap[Target].push(lists[Target][j]),
            Pairing::Edited(i, j)
                if depth < MAX_UNWRAPPING && is_wrapping(pages, [lists[Baseline][i], lists[Target][j]]) =>
            {
                gap[Baseline].push(lists[Baseline][i]);
                gap[Target].push(lists[Target][j]);
            }
            Pairing::Same(i, j) | Pairing::Edited(i, j) | Pairing::Moved(i, j) => {
                pairs.push((lists[Baseline][i], lists[Target][j]));
                reordered.extend(matches!(pairing, Pairing::Moved(..)).then_some(lists[Target][j]));
                gaps.push(std::mem::take(&mut gap));
            }
        }
    }
    for gap in
        gaps.into_iter().chain([gap]).filter(|gap| depth < MAX_UNWRAPPING && gap.iter().all(|side| !side.is_empty()))
    {
        let opened = Side::BOTH.map(|side| {
            gap[side].iter().flat_map(|index| unwrap(pages, side, *index, &gap[side.other()])).collect::<Vec<_>>()
        });
        if opened != gap {
            pair_lists(pages, opened, depth + 1, pairs, reordered);
        } else if gap.iter().all(|side| side.len() == 1) && is_wrapping(pages, [gap[Baseline][0], gap[Target][0]]) {
            pairs.push((gap[Baseline][0], gap[Target][0]));
        }
    }
}

/// Whether one of the two holds the other's like, and so is a wrapper around it and not the same element.
fn is_wrapping(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    Side::BOTH.into_iter().any(|side| {
        let page = &pages[side];
        let other_page = &pages[side.other()];
        let other = pair[side.other()];
        let has_another_tag = page.at(pair[side]).tag != other_page.at(other).tag;
        let is_like = |inner: usize| {
            page.hash[inner] == other_page.hash[other]
                || (has_another_tag && page.at(inner).tag == other_page.at(other).tag)
        };
        (pair[side] + 1..page.end[pair[side]]).take(MAX_FEATURES).any(is_like)
    })
}

/// The box's children if it wraps something that the other side has bare; else the box.
fn unwrap(pages: &[BoxTree; 2], side: Side, index: usize, others: &[usize]) -> Vec<usize> {
    let (page, other) = (&pages[side], &pages[side.other()]);
    let is_bare = |inner: usize| {
        others
            .iter()
            .take(MAX_FEATURES)
            .any(|it| other.hash[*it] == page.hash[inner] || other.at(*it).tag == page.at(inner).tag)
    };
    let wraps = !page.is_replaced(index) && (index + 1..page.end[index]).take(MAX_FEATURES).any(is_bare);
    if wraps { page.children[index].clone() } else { vec![index] }
}

/// The text of each cell, if the box is a row or an item.
fn cells<'a>(page: &BoxTree<'a>, index: usize) -> Vec<&'a str> {
    if !matches!(&*page.at(index).tag, "tr" | "li" | "article") {
        return Vec::new();
    }
    let texts = (index..page.end[index]).take(MAX_FEATURES).filter(|inner| page.is_text(*inner));
    texts.map(|inner| &*page.at(inner).text).collect()
}

fn traits(page: &BoxTree, index: usize) -> Traits {
    let inside = (index..page.end[index]).take(4 * MAX_FEATURES);
    let label = Some(&page.at(index).label).filter(|label| !label.is_empty()).map(|label| hash_with(1, label));
    // Text is never mistaken for the element around it.
    let seed = u64::from(page.is_text(index));
    let words = inside.flat_map(|inner| word_hashes(&page.at(inner).text)).take(MAX_FEATURES).map(|word| word ^ seed);
    Traits { kind: hash_with(0, &page.at(index).tag), features: words.chain(label).collect(), identity: None }
}
