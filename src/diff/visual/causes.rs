//! What differs between the paired boxes, and so may be why their pixels differ.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::box_tree::BoxTree;
use super::styles::{StyleChange, sizing, style_changes};
use crate::capture::model::Pane;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::pixels::RegionFinder;
use crate::support::digest::short_digest;
use crate::support::geometry::Rect;

pub enum Reason {
    /// A box with all below it is on one side only; `boxes` says which.
    OneSided,
    /// The same, for a box around content that both sides have.
    Wrapper,
    Reordered,
    Text,
    Style(StyleChange),
    /// A picture or a line of text takes another amount of room, and nothing in its styles says why.
    Size,
    /// It has another place or size in its parent, and nothing says why.
    Position,
    /// It makes the target's boxes in `content` unreadable, and no style of either says why.
    Occludes {
        how: Occlusion,
        content: Vec<usize>,
    },
    /// Pixels differ, and nothing else about the element does.
    Pixels,
    /// Text that shows each site's own address, or the numbers of a list that grew.
    Harmless,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Occlusion {
    Covers,
    CutsOff,
}

pub struct Cause {
    pub reason: Reason,
    /// In the baseline and in the target.
    pub boxes: [Option<usize>; 2],
    /// It may have moved other boxes.
    pub displaces: bool,
    pub evidence: PixelEvidence,
}

/// What a scan found of a cause.
#[derive(Default)]
pub struct PixelEvidence {
    pub is_seen: bool,
    pub pixels: u64,
    /// The first diff image that shows it, and where.
    pub image: Option<usize>,
    pub finder: RegionFinder,
    pub regions: Vec<Rect>,
    /// Where to look for it in the baseline's picture and in the target's.
    pub outline: Option<[Rect; 2]>,
    /// Over its pixels on each side, measured from its own corner, so that it stays the same when the element moves.
    pub fingerprints: [Sha256; 2],
    pub likeness: Option<f64>,
    /// The most that a channel of any of its pixels differs by.
    pub contrast: u8,
    /// One of its pixels differs by more than Chrome's rounding can account for.
    pub exceeds_rounding: bool,
}

impl Cause {
    pub fn is_rounding(&self) -> bool {
        matches!(self.reason, Reason::Pixels) && !self.evidence.exceeds_rounding
    }

    pub fn is_displacing_style(&self) -> bool {
        self.displaces && matches!(self.reason, Reason::Style(_))
    }
}

pub struct Causes {
    pub all: Vec<Cause>,
    /// For each side and box, the causes that may change its pixels.
    pub painting: [Vec<Vec<usize>>; 2],
    /// For each side and box, the causes that are about that very box.
    pub on_box: [Vec<Vec<usize>>; 2],
    unexplained: HashMap<usize, usize>,
    occlusions: HashMap<(usize, Occlusion), usize>,
}

impl Causes {
    pub fn find(pages: &[BoxTree; 2], reordered: &[usize]) -> Causes {
        let painting = Side::BOTH.map(|side| vec![Vec::new(); pages[side].partner.len()]);
        let mut causes = Causes {
            all: Vec::new(),
            on_box: painting.clone(),
            painting,
            unexplained: HashMap::new(),
            occlusions: HashMap::new(),
        };
        for side in Side::BOTH {
            causes.find_one_sided(&pages[side], side);
        }
        for new in reordered {
            causes.add(Reason::Reordered, [pages[Target].partner[*new], Some(*new)], true);
        }
        // What each box hands down to its children: causes, each with the change as that box has it.
        let mut handed_down: Vec<Vec<(usize, StyleChange)>> = vec![Vec::new(); pages[Target].partner.len()];
        for new in 1..handed_down.len() {
            let inherited = handed_down[pages[Target].at(new).parent].clone();
            handed_down[new] = match pages[Target].partner[new] {
                Some(old) => causes.compare(pages, [old, new], inherited),
                None => inherited,
            };
        }
        causes.find_unexplained_moves(pages, &handed_down);
        causes
    }

    /// Boxes that moved or grew inside a parent in which nothing else has changed. No shift accounts for those.
    fn find_unexplained_moves(&mut self, pages: &[BoxTree; 2], handed_down: &[Vec<(usize, StyleChange)>]) {
        let page = &pages[Target];
        let mut is_disturbed = vec![false; page.partner.len()];
        for Cause { boxes: [old, new], .. } in
            self.all.iter().filter(|cause| cause.displaces || !matches!(cause.reason, Reason::Style(_)))
        {
            let place = new.or_else(|| {
                pages[Baseline].self_and_ancestors((*old)?).find_map(|outer| pages[Baseline].partner[outer])
            });
            page.self_and_ancestors(place.unwrap_or(0)).for_each(|outer| is_disturbed[outer] = true);
        }
        for (new, inherited) in handed_down.iter().enumerate().skip(1) {
            let parent = page.at(new).parent;
            let (Some(old), Some(old_parent)) = (page.partner[new], page.partner[parent]) else { continue };
            let inherits_a_change = inherited.iter().any(|(_, change)| change.may_move_things());
            if !is_disturbed[parent]
                && !inherits_a_change
                && moved_within_parent(pages, [old, new], [old_parent, parent])
            {
                let cause = self.add(Reason::Position, [Some(old), Some(new)], true);
                self.paints([old, new], cause);
                is_disturbed[parent] = true;
            }
        }
    }

    fn add(&mut self, reason: Reason, boxes: [Option<usize>; 2], displaces: bool) -> usize {
        let cause = self.all.len();
        self.all.push(Cause { reason, boxes, displaces, evidence: PixelEvidence::default() });
        for side in Side::BOTH {
            if let Some(index) = boxes[side] {
                self.on_box[side][index].push(cause);
            }
        }
        cause
    }

    fn paints(&mut self, pair: [usize; 2], cause: usize) {
        for side in Side::BOTH {
            self.painting[side][pair[side]].push(cause);
        }
    }

    fn find_one_sided(&mut self, page: &BoxTree, side: Side) {
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            if page.partner[index].is_some() {
                pending.extend(page.children[index].iter().rev());
                continue;
            }
            let mut boxes = [None, None];
            boxes[side] = Some(index);
            if page.partner[index..page.end[index]].iter().any(Option::is_some) {
                let cause = self.add(Reason::Wrapper, boxes, !page.at(index).sizing.is_empty());
                self.painting[side][index].push(cause);
                pending.extend(page.children[index].iter().rev());
            } else {
                let takes_room = page.has_area(index)
                    || page.at(index).tag == "br"
                    || sizing(page, index).keys().any(|name| name.starts_with("margin"));
                let cause = self.add(Reason::OneSided, boxes, takes_room && page.is_in_flow(index));
                self.painting[side][index..page.end[index]].iter_mut().for_each(|causes| causes.push(cause));
            }
        }
    }

    /// Returns what the box hands down.
    fn compare(
        &mut self,
        pages: &[BoxTree; 2],
        pair: [usize; 2],
        inherited: Vec<(usize, StyleChange)>,
    ) -> Vec<(usize, StyleChange)> {
        let [old, new] = Side::BOTH.map(|side| pages[side].at(pair[side]));
        let boxes = pair.map(Some);
        let mut handed_down: Vec<_> = inherited.iter().filter(|(_, change)| change.reaches_inside()).cloned().collect();
        handed_down.iter().for_each(|(cause, _)| self.paints(pair, *cause));
        let is_text = pages[Target].is_text(pair[Target]);
        for change in style_changes(pages, pair).into_iter().filter(|change| !is_text || change.is_inherited()) {
            let source = inherited
                .iter()
                .find(|(_, above)| above.is_inherited() && above.accounts_for(&change))
                .map(|(cause, _)| *cause);
            let cause = source
                .unwrap_or_else(|| self.add(Reason::Style(change.clone()), boxes, displaces(pages, pair, &change)));
            // A container's own fill owes nothing to the colour or font of its text.
            let shows_itself = !change.is_inherited()
                || pages[Target].children[pair[Target]].is_empty()
                || change.name == "color"
                || change.name == "visibility";
            if !change.only_places() && shows_itself {
                self.paints(pair, cause);
            }
            if change.is_inherited() || change.reaches_inside() {
                handed_down.push((cause, change));
            }
        }

        let reason = if !old.text.split_whitespace().eq(new.text.split_whitespace())
            || (is_respaced(pages, pair) && is_resized(pages, pair))
        {
            if new.tag == "::marker" && is_renumbered(pages, pair) { Reason::Harmless } else { Reason::Text }
        } else if new.text.contains("{origin}") || new.text.contains("{base}") {
            Reason::Harmless
        } else if handed_down.is_empty()
            && self.all.last().is_none_or(|last| last.boxes != boxes)
            && resized_by_itself(pages, pair)
        {
            Reason::Size
        } else {
            return handed_down;
        };
        let cause = self.add(reason, boxes, is_resized(pages, pair));
        self.paints(pair, cause);
        handed_down
    }

    /// The cause that stands for the differing pixels of the target's box `new`, when nothing else does.
    pub fn unexplained_in(&mut self, pages: &[BoxTree; 2], new: usize) -> usize {
        if let Some(cause) = self.unexplained.get(&new) {
            return *cause;
        }
        let cause = self.add(Reason::Pixels, [pages[Target].partner[new], Some(new)], false);
        *self.unexplained.entry(new).or_insert(cause)
    }

    /// The cause that stands for all the content that the target's box `by` occludes in this way.
    pub fn occlusion_by(&mut self, pages: &[BoxTree; 2], by: usize, how: Occlusion, occluded: usize) -> usize {
        let cause = self.occlusions.get(&(by, how)).copied().unwrap_or_else(|| {
            self.add(Reason::Occludes { how, content: Vec::new() }, [pages[Target].partner[by], Some(by)], false)
        });
        self.occlusions.insert((by, how), cause);
        if let Reason::Occludes { content, .. } = &mut self.all[cause].reason {
            content.push(occluded);
        }
        cause
    }

    /// The causes on two of the target's boxes and on their ancestors, but for those that hold both.
    pub fn apart_from_shared(&self, pages: &[BoxTree; 2], boxes: [usize; 2]) -> Vec<usize> {
        pages[Target].unshared_ancestors(boxes).flat_map(|outer| &self.on_box[Target][outer]).copied().collect()
    }

    /// Content that can be scrolled to on one side only is a change, even where the page's own pixels are equal.
    pub fn note_scrolling(&mut self, page: &BoxTree, side: Side, pane: &Pane) {
        let Some(scroller) = page.index_of(pane.scroller) else { return };
        let [.., width, height] = page.at(scroller).bounds;
        let scrolls = |overflow: &str| matches!(overflow, "auto" | "scroll");
        for &cause in &self.on_box[side][scroller] {
            let Cause { reason: Reason::Style(change), evidence, .. } = &mut self.all[cause] else { continue };
            let has_more_content = match &*change.name {
                "overflow-x" => pane.picture.width as f32 > width * pane.scale,
                "overflow-y" => pane.picture.height as f32 > height * pane.scale,
                _ => false,
            };
            evidence.is_seen |= has_more_content && scrolls(&change.old) != scrolls(&change.new);
        }
    }

    pub fn into_seen(self) -> Vec<Cause> {
        self.all.into_iter().filter(|cause| cause.evidence.is_seen).collect()
    }
}

impl PixelEvidence {
    pub fn digests(&self) -> [String; 2] {
        self.fingerprints.clone().map(|fingerprint| short_digest(fingerprint.finalize()))
    }
}

/// Where spaces collapse, source that was only wrapped anew reads the same.
fn is_respaced(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    let [old, new] = Side::BOTH.map(|side| &pages[side].at(pair[side]).text);
    let is_space = |c: char| c.is_ascii_whitespace();
    let collapses = pages[Target].is_text(pair[Target])
        && matches!(pages[Target].style(pair[Target], "white-space"), "normal" | "nowrap");
    let collapsed = |text: &'_ str| {
        (
            text.starts_with(is_space),
            text.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
            text.ends_with(is_space),
        )
    };
    old != new && (!collapses || collapsed(old) != collapsed(new))
}

fn is_resized(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    let [old, new] = Side::BOTH.map(|side| pages[side].at(pair[side]).bounds);
    (old[2] - new[2]).abs() > 0.01 || (old[3] - new[3]).abs() > 0.01
}

fn displaces(pages: &[BoxTree; 2], pair: [usize; 2], change: &StyleChange) -> bool {
    let can_displace = if change.is_overflow() {
        change.toggles_clipping() && fits_its_content_differently(pages, pair)
    } else {
        change.may_move_things()
    };
    can_displace && geometry_differs(pages, pair)
}

/// A box that clips holds its children's margins and floats, keeps clear of floats beside it, may shrink below its
/// content, and has its baseline at its bottom. Those are the only ways in which `overflow` moves anything.
fn fits_its_content_differently(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    let measure = |side: Side| {
        let (page, it) = (&pages[side], pages[side].at(pair[side]));
        let [_, top, width, height] = it.bounds;
        let children = page.children[pair[side]].iter().filter(|child| page.is_in_flow(**child));
        let edges = children.map(|child| page.at(*child).bounds).map(|[_, y, _, height]| (y, y + height));
        let (content_top, content_bottom) =
            edges.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1))).unwrap_or((top, top));
        [content_top - top, top + height - content_bottom, height, width, page.at(it.parent).bounds[2] - width]
    };
    let (old, new) = (measure(Baseline), measure(Target));
    let [gap_above, gap_below, height, width, room_beside] = std::array::from_fn(|at| (old[at] - new[at]).abs() > 0.01);
    let sits_on_a_line = pages[Target].style(pair[Target], "display").starts_with("inline-");
    gap_above || (height && gap_below) || (width && room_beside) || sits_on_a_line
}

/// Whether the box, or one that touches it, is not where or as large as it was among the others.
fn geometry_differs(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    let shift = |new: usize| {
        let (old, new) = (pages[Baseline].at(pages[Target].partner[new]?).bounds, pages[Target].at(new).bounds);
        Some([new[0] - old[0], new[1] - old[1]].map(|distance| (distance * 16.0).round() as i32))
    };
    let parents = Side::BOTH.map(|side| pages[side].at(pair[side]).parent);
    let following = (pages[Target].end[pair[Target]]..pages[Target].end.len())
        .find(|index| pages[Target].partner[*index].is_some());
    let inside = (pair[Target] + 1..pages[Target].end[pair[Target]]).take(1000);
    let is_shifted = inside
        .chain(following)
        .chain([parents[Target], 0])
        .filter_map(shift)
        .any(|other| Some(other) != shift(pair[Target]));
    is_shifted || is_resized(pages, pair) || is_resized(pages, parents)
}

fn resized_by_itself(pages: &[BoxTree; 2], pair: [usize; 2]) -> bool {
    let [old, new] = Side::BOTH.map(|side| pages[side].at(pair[side]));
    let grew = |axis: usize| (old.bounds[axis] - new.bounds[axis]).abs() > 1.0;
    if pages[Target].is_text(pair[Target]) {
        // A space at either end is dropped or kept according to what stands beside it.
        let is_one_line = old.fragments.len() == 1 && new.fragments.len() == 1 && new.text.trim() == new.text;
        return is_one_line
            && grew(2)
            && pages[Target].style(pair[Target], "text-align") != "justify"
            && !new.text.contains('\t');
    }
    let follows_its_parent = new.sizing.contains('%')
        && pages[Target].self_and_ancestors(pair[Target]).skip(1).take(4).any(|outer| {
            pages[Target].partner[outer]
                .is_some_and(|old| (pages[Baseline].at(old).bounds[2] - pages[Target].at(outer).bounds[2]).abs() > 0.01)
        });
    pages[Target].is_replaced(pair[Target]) && (grew(2) || grew(3)) && !follows_its_parent
}

fn moved_within_parent(pages: &[BoxTree; 2], pair: [usize; 2], parents: [usize; 2]) -> bool {
    let page = &pages[Target];
    let offset =
        |side: Side, axis: usize| pages[side].at(pair[side]).bounds[axis] - pages[side].at(parents[side]).bounds[axis];
    // The others are placed by what lies outside their parent too.
    let follows_its_parent = || {
        let holds_its_own = matches!(
            page.style(parents[Target], "display"),
            "block" | "flex" | "grid" | "inline-block" | "inline-flex"
        );
        let is_block = !page.is_text(pair[Target]) && page.style(pair[Target], "display") != "inline";
        holds_its_own
            && is_block
            && matches!(page.style(pair[Target], "position"), "static" | "relative")
            && page.has_area(pair[Target])
    };
    let length = |side: Side, axis: usize| pages[side].at(pair[side]).bounds[axis + 2];
    let differs = |axis: usize| {
        (offset(Baseline, axis) - offset(Target, axis)).abs().max((length(Baseline, axis) - length(Target, axis)).abs())
            > 1.5
    };
    (0..2).any(differs) && !is_resized(pages, parents) && follows_its_parent()
}

fn is_renumbered(pages: &[BoxTree; 2], markers: [usize; 2]) -> bool {
    let place = |side: Side| {
        let item = pages[side].at(markers[side]).parent;
        pages[side].children[pages[side].at(item).parent].binary_search(&item)
    };
    place(Baseline) != place(Target)
}
