//! Explains why two screenshots differ, from the boxes and styles behind them.
//!
//! The boxes of the two pages are paired ([`matching`]), and what differs between a pair is a possible cause
//! ([`causes`]). Each pixel is then compared with the place that its box came from ([`pixel_scan`]), so that a shift leaves
//! nothing, and a pixel that still differs is put down to a cause or else to its element. A cause that a difference in
//! the accessibility tree already reports is attributed to that difference ([`attribution`]) and shares its fate.
//!
//! Three refinements keep a cause true. A clip or a stacking order counts only where it shows ([`stacking`]), a shift
//! that makes content unreadable is a change ([`occlusion`]), and Chrome's own rounding is none ([`rounding`]).
//!
//! Aligning rows of pixels alone was rejected here: it cannot tell which rule a changed region belongs to.

mod attribution;
mod blame;
mod box_tree;
mod causes;
mod display_list;
mod drawing;
mod matching;
mod naming;
mod occlusion;
mod origin;
mod pixel_scan;
mod regrouping;
mod rounding;
mod scan_state;
mod smoothing;
mod stacking;
mod styles;

use std::collections::HashSet;
use std::sync::Arc;

use super::capture_diff::{CaptureDiff, ChangedImage};
use super::difference::{Aspect, Difference, ImageRegions, NodeSubject, SectionName, Subject, Value, Verb};
use super::pixels::{diff_pictures, differs};
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Layout, Node, Pane, Shot};
use crate::support::digest::short_digest;
use box_tree::BoxTree;
use causes::{Cause, Causes};
use scan_state::PixelScan;

/// A list of the nodes that a control has opened ends at these.
const EMBEDDING: [&str; 5] = ["svg", "math", "select", "iframe", "object"];

/// Adds to `diff` what the screenshots show. `snapshots` are the target's sections with a tree of the same document.
pub fn diff_shots(
    section: &Arc<SectionName>,
    shots: [&Shot; 2],
    snapshots: &[usize],
    threshold: u8,
    diff: &mut CaptureDiff,
) -> Result<(), String> {
    let mut are_equal = shots[Baseline].panes.len() == shots[Target].panes.len();
    for (old, new) in shots[Baseline].panes.iter().zip(&shots[Target].panes) {
        are_equal = are_equal && !differs(&old.picture, &new.picture, threshold)?;
    }
    if are_equal {
        return Ok(());
    }
    if let (Some(old), Some(new)) = (&shots[Baseline].layout, &shots[Target].layout)
        && [old, new].iter().all(|layout| !layout.boxes.is_empty())
        && explain(section, shots, [old, new], snapshots, threshold, diff)?
    {
        return Ok(());
    }
    unexplained(section, shots, threshold, diff)
}

fn image_name(shot: &Shot, pane: usize) -> String {
    let stem = &shot.path[..shot.path.len() - ".png".len()];
    if pane == 0 { stem.to_owned() } else { format!("{stem}.scroller-{pane}") }
}

/// Returns whether the causes that were found account for the difference.
fn explain(
    section: &Arc<SectionName>,
    shots: [&Shot; 2],
    layouts: [&Layout; 2],
    snapshots: &[usize],
    threshold: u8,
    diff: &mut CaptureDiff,
) -> Result<bool, String> {
    let mut pages = layouts.map(BoxTree::new);
    let reordered = matching::pair_boxes(&mut pages);
    let mut causes = Causes::find(&pages, &reordered);
    let first_image = diff.images.len();
    let mut are_all_paired = shots[Baseline].panes.len() == shots[Target].panes.len();
    let mut anything_moved = false;
    for (index, new) in shots[Target].panes.iter().enumerate() {
        let Some(old) = counterpart(&pages, shots, index) else {
            are_all_paired = false;
            continue;
        };
        if differs(&old.picture, &new.picture, threshold)? {
            let image = PixelScan::run(&pages, [old, new], &mut causes, threshold, diff.images.len())?;
            anything_moved |= image.anything_moved;
            diff.images.push(ChangedImage {
                name: image_name(shots[Target], index),
                pictures: [old.picture.clone(), new.picture.clone()],
                diff_png: image.png,
                changed_pixels: image.changed_pixels,
                regions: image.regions,
            });
        }
    }
    for side in Side::BOTH {
        for pane in &shots[side].panes {
            causes.note_scrolling(&pages[side], side, pane);
        }
    }
    let (rounding, seen): (Vec<_>, Vec<_>) = causes.into_seen().into_iter().partition(Cause::is_rounding);
    if let [Some(old), Some(new)] = shots.map(|shot| shot.subject.as_ref()) {
        let subjects = [old, new].map(|ids| HashSet::from_iter(ids.iter().copied()));
        let of_the_subject = seen.into_iter().filter(|cause| is_about(cause, &pages, &subjects)).collect();
        attribution::report_causes(section, &pages, of_the_subject, snapshots, &mut diff.differences);
        return Ok(true);
    }
    if seen.is_empty() {
        diff.images.truncate(first_image);
        return Ok(!rounding.is_empty() && !anything_moved && are_all_paired);
    }
    attribution::report_causes(section, &pages, seen, snapshots, &mut diff.differences);
    Ok(true)
}

/// Whether the cause lies in one of the nodes with these DOM ids, in its `::before` or `::after`, or in what it embeds.
fn is_about(cause: &Cause, pages: &[BoxTree; 2], subjects: &[HashSet<u32>; 2]) -> bool {
    Side::BOTH.into_iter().any(|side| {
        let Some(index) = cause.boxes[side] else { return false };
        let own = pages[side].at(index);
        let element = if own.tag.starts_with("::") { pages[side].at(own.parent) } else { own };
        let around = pages[side].self_and_ancestors(index).map(|outer| pages[side].at(outer));
        let embedding = around.filter(|outer| EMBEDDING.contains(&&*outer.tag));
        embedding.chain([element]).any(|it| subjects[side].contains(&it.dom))
    })
}

/// The baseline's picture of what the target's pane number `index` shows.
fn counterpart<'s>(pages: &[BoxTree; 2], shots: [&'s Shot; 2], index: usize) -> Option<&'s Pane> {
    let Some(scroller) = pages[Target].index_of(shots[Target].panes[index].scroller) else {
        return shots[Baseline].panes.get(index);
    };
    let old = pages[Target].partner[scroller]?;
    shots[Baseline].panes.iter().find(|pane| pages[Baseline].index_of(pane.scroller) == Some(old))
}

/// With no cause to name, the difference is the pictures themselves.
fn unexplained(
    section: &Arc<SectionName>,
    shots: [&Shot; 2],
    threshold: u8,
    diff: &mut CaptureDiff,
) -> Result<(), String> {
    let mut report = |detail: String, pixels: [u64; 2], shown_in| {
        let aspect = Aspect::Visual { name: "pixels".into(), label: String::new(), detail };
        let subject = NodeSubject { ancestors: Vec::new(), node: Arc::new(Node::new("page", "")), aspect };
        let [old, new] = pixels.map(|hash| Some(Value::text(short_digest(hash.to_le_bytes()))));
        diff.differences.push(Difference {
            old,
            new,
            shown_in,
            ..Difference::new(section, Verb::Changed, Subject::Node(subject))
        });
    };
    let fingerprints = shots.map(Shot::quick_hash);
    if shots[Baseline].panes.len() != shots[Target].panes.len() {
        let [old, new] = shots.map(|shot| shot.panes.len() - 1);
        report(format!("the areas that scroll inside it went from {old} to {new}"), fingerprints, None);
    }
    for (index, (old, new)) in shots[Baseline].panes.iter().zip(&shots[Target].panes).enumerate() {
        let Some(drawn) = diff_pictures(&old.picture, &new.picture, threshold)? else { continue };
        let image = ChangedImage::from_plain(
            image_name(shots[Target], index),
            [old.picture.clone(), new.picture.clone()],
            drawn,
        );
        let area = image.regions.iter().copied().reduce(|all, region| all.union(region)).unwrap_or_default();
        let alike = drawing::likeness([&old.picture, &new.picture], [area; 2]);
        let shown =
            ImageRegions { image: diff.images.len(), regions: image.regions.clone(), ..ImageRegions::default() };
        report(drawing::no_cause_found(image.changed_pixels, area, alike), fingerprints, Some(shown));
        diff.images.push(image);
    }
    Ok(())
}
