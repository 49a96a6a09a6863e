//! Text contrast, measured against a *backdrop*: the same page drawn without its text. That judges text over images
//! and gradients, which styles alone cannot.

use std::collections::{BTreeMap, HashSet};

use super::{Example, Observation};
use crate::capture::model::{Bounds, Layout, Node, Picture, quoted};
use crate::diff::colour::parse_colour;
use crate::diff::pixels::Rows;
use crate::support::geometry::Rect;
use crate::support::wording::cut;
use crate::verdict::model::Severity;

/// Text is judged against the worst of its background, less this share, which a border or an underline may take.
const WORST_SHARE_IGNORED: f64 = 0.2;
/// How far rounding may take a channel of a glyph's edge.
const ROUNDING: f64 = 3.0;

/// Text under WCAG's AA contrast, by its colour.
pub fn low_contrast(layout: &Layout, picture: &Picture, backdrop: &Picture) -> Result<Vec<Observation>, String> {
    let (width, height) = (picture.width.min(backdrop.width) as i32, picture.height.min(backdrop.height) as i32);
    let (mut with_text, mut without_text) = (Rows::new(picture), Rows::new(backdrop));
    let exempt = ExemptText::of(layout);
    // By the text's colour and ten times the ratio that it needs.
    let mut failing: BTreeMap<(String, u8), Vec<Example>> = BTreeMap::new();
    for (index, text) in layout.boxes.iter().enumerate() {
        if text.tag != "#text" || !text.text.contains(char::is_alphanumeric) || exempt.holds(layout, index) {
            continue;
        }
        let Some((colour, alpha)) = parse_colour(layout.style_of(index, "color")) else { continue };
        let opacity = layout.ancestors(index).filter_map(|at| number(layout, at, "opacity")).product::<f64>();
        let opacity = opacity * f64::from(alpha);
        let visible = layout
            .clipping_ancestors(index)
            .fold(Rect { x: 0, y: 0, width, height }, |area, at| area.intersection(rect(layout.boxes[at].bounds)));
        let (mut ratios, mut foreign) = (Vec::new(), 0);
        for area in text.fragments.iter().map(|it| rect(*it).intersection(visible)).filter(|area| !area.is_empty()) {
            let span = area.x as usize..area.right() as usize;
            for y in area.y as u32..area.bottom() as u32 {
                let pixels = with_text.row(y)?[span.clone()].iter().zip(&without_text.row(y)?[span.clone()]);
                for (ink, behind) in pixels.filter(|(ink, behind)| ink != behind) {
                    let [ink, behind] = [ink, behind].map(|pixel| [0, 1, 2].map(|channel| f64::from(pixel[channel])));
                    let shown = [0, 1, 2].map(|at| f64::from(colour[at]) * opacity + behind[at] * (1.0 - opacity));
                    if is_between(ink, behind, shown) { ratios.push(contrast(shown, behind)) } else { foreign += 1 }
                }
            }
        }
        // Mostly another colour's glyphs: this text lies under something with a text of its own.
        if foreign >= ratios.len() {
            continue;
        }
        ratios.sort_by(f64::total_cmp);
        let ratio = ratios[(ratios.len() as f64 * WORST_SHARE_IGNORED) as usize];
        let needed = tenths_needed(layout, index);
        if ratio * 10.0 < f64::from(needed) {
            let example = Example { name: quoted(&cut(text.text.trim(), 30)), contrast: Some(ratio) };
            let alpha = if alpha < 1.0 { hex::encode([(alpha * 255.0).round() as u8]) } else { String::new() };
            failing.entry((hex::encode(colour) + &alpha, needed)).or_default().push(example);
        }
    }
    let tell = |((colour, needed), examples): ((String, u8), Vec<Example>)| {
        let subject = format!("text coloured #{colour} has a contrast under {}:1", f64::from(needed) / 10.0);
        Observation::new(Severity::Warn, subject).with(examples)
    };
    Ok(failing.into_iter().map(tell).collect())
}

/// Text that is meant to be faint: in a disabled control, or under an overlay such as a dialog's backdrop.
struct ExemptText {
    disabled: HashSet<u32>,
    overlays: Vec<(u32, Rect)>,
}

impl ExemptText {
    fn of(layout: &Layout) -> ExemptText {
        let nodes = layout.tree.iter().flat_map(Node::descendants);
        let disabled = nodes.filter(|node| node.dom > 0 && node.attr("disabled").is_some()).map(|node| node.dom);
        let is_overlay = |at: &usize| {
            let is_filled = || parse_colour(layout.style_of(*at, "background-color")).is_some_and(|(_, it)| it > 0.0);
            let is_gone = |at: usize| number(layout, at, "opacity") == Some(0.0);
            layout.boxes[*at].tag != "#text"
                && matches!(layout.style_of(*at, "position"), "fixed" | "absolute")
                && layout.style_of(*at, "visibility") == "visible"
                && is_filled()
                && !layout.ancestors(*at).chain([*at]).any(is_gone)
        };
        let overlay = |at: usize| {
            let clip = |area: Rect, outer: usize| area.intersection(rect(layout.boxes[outer].bounds));
            (layout.boxes[at].layer, layout.clipping_ancestors(at).fold(rect(layout.boxes[at].bounds), clip))
        };
        ExemptText {
            disabled: disabled.collect(),
            overlays: (1..layout.boxes.len()).filter(is_overlay).map(overlay).collect(),
        }
    }

    fn holds(&self, layout: &Layout, index: usize) -> bool {
        let text = &layout.boxes[index];
        let area = rect(text.bounds);
        let (x, y) = (area.x + area.width / 2, area.y + area.height / 2);
        let covers = |(layer, overlay): &(u32, Rect)| {
            *layer > text.layer
                && (overlay.x..overlay.right()).contains(&x)
                && (overlay.y..overlay.bottom()).contains(&y)
        };
        self.overlays.iter().any(covers)
            || layout.ancestors(index).any(|at| self.disabled.contains(&layout.boxes[at].dom))
    }
}

fn rect(bounds: Bounds) -> Rect {
    let [x, y, width, height] = bounds.map(|length| length.round() as i32);
    Rect { x, y, width, height }
}

fn number(layout: &Layout, index: usize, style: &str) -> Option<f64> {
    layout.style_of(index, style).trim_end_matches("px").parse().ok()
}

/// Large text is 18 points, or 14 in bold.
fn tenths_needed(layout: &Layout, index: usize) -> u8 {
    let is_bold = number(layout, index, "font-weight").is_some_and(|weight| weight >= 700.0);
    let large = if is_bold { 18.66 } else { 24.0 };
    if number(layout, index, "font-size").is_some_and(|size| size >= large) { 30 } else { 45 }
}

/// Whether `ink` can be an edge or the inside of a glyph coloured `shown`.
fn is_between(ink: [f64; 3], behind: [f64; 3], shown: [f64; 3]) -> bool {
    (0..3).all(|at| (behind[at].min(shown[at]) - ROUNDING..=behind[at].max(shown[at]) + ROUNDING).contains(&ink[at]))
}

fn contrast(one: [f64; 3], other: [f64; 3]) -> f64 {
    let (one, other) = (luminance(one) + 0.05, luminance(other) + 0.05);
    one.max(other) / one.min(other)
}

fn luminance(colour: [f64; 3]) -> f64 {
    let [red, green, blue] = colour
        .map(|channel| channel / 255.0)
        .map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) });
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}
