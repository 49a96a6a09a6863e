//! What a tour notices at a checkpoint, beyond axe's violations.

use std::collections::BTreeMap;

use crate::capture::model::{Layout, Node, Picture, quoted};
use crate::diff::colour::parse_colour;
use crate::diff::pixels::Rows;
use crate::support::geometry::Rect;
use crate::support::wording::{count, cut};

const CONTROLS: [&str; 10] =
    ["button", "checkbox", "combobox", "link", "menuitem", "radio", "searchbox", "switch", "tab", "textbox"];
/// Text is judged against the worst of its background, less this share, which a border or an underline may take.
const WORST_SHARE_IGNORED: f64 = 0.2;
const EXAMPLES: usize = 3;

/// Controls that a screen reader or a voice command cannot tell apart. Links to one address are one control.
pub fn ambiguous_controls(nodes: &[Node], container: &str, found: &mut Vec<String>) {
    let mut controls: BTreeMap<(&str, &str), Vec<Option<&str>>> = BTreeMap::new();
    let mut pending: Vec<&Node> = nodes.iter().collect();
    while let Some(node) = pending.pop() {
        let is_container = crate::capture::model::LANDMARK_ROLES.contains(&&*node.role)
            || matches!(
                &*node.role,
                "dialog" | "group" | "radiogroup" | "row" | "article" | "menu" | "tablist" | "toolbar" | "Iframe"
            );
        if is_container {
            ambiguous_controls(&node.children, &node.headline(), found);
        } else if CONTROLS.contains(&&*node.role) && node.name.contains(char::is_alphanumeric) {
            let targets = controls.entry((&node.role, node.name.trim())).or_default();
            targets.extend(Some(node.attr("url")).filter(|url| url.is_none() || !targets.contains(url)));
        } else {
            pending.extend(&node.children);
        }
    }
    let repeated = controls.iter().filter(|(_, targets)| targets.len() > 1);
    found.extend(repeated.map(|((role, name), targets)| {
        format!("{} controls in {container} are all {role} {}", targets.len(), quoted(name))
    }));
}

/// Names the outermost element that sticks out of a window `width` wide.
pub fn sideways_overflow(layout: &Layout, page_width: u32, width: u32) -> Option<String> {
    let is_clipped = |index: usize| {
        let ancestors = std::iter::successors(Some(layout.boxes[index].parent), |at| Some(layout.boxes[*at].parent))
            .take_while(|at| *at > 0);
        ancestors
            .filter(|at| !matches!(&*layout.boxes[*at].tag, "html" | "body"))
            .any(|at| layout.style_of(at, "overflow-x") != "visible")
    };
    let sticks_out = |index: &usize| {
        let [x, _, own_width, _] = layout.boxes[*index].bounds;
        x + own_width > width as f32 + 1.0 && layout.style_of(*index, "position") != "fixed" && !is_clipped(*index)
    };
    let culprit = (1..layout.boxes.len()).find(sticks_out).map(|index| &layout.boxes[index]);
    let cause = culprit.map(|it| format!(", starting with {}{}", it.tag, it.label)).unwrap_or_default();
    (page_width > width + 1)
        .then(|| format!("the page scrolls sideways: it is {page_width} px wide in a window of {width}{cause}"))
}

fn luminance(colour: [f64; 3]) -> f64 {
    let [red, green, blue] = colour
        .map(|channel| channel / 255.0)
        .map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) });
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

/// Text under WCAG's AA contrast, measured against `backdrop`: the same page as `picture`, drawn without its text.
pub fn low_contrast(layout: &Layout, picture: &Picture, backdrop: &Picture) -> Result<Vec<String>, String> {
    let canvas = Rect {
        x: 0,
        y: 0,
        width: picture.width.min(backdrop.width) as i32,
        height: picture.height.min(backdrop.height) as i32,
    };
    let (mut with_text, mut without_text) = (Rows::new(picture), Rows::new(backdrop));
    // By the text's colour and the ratio that it needs.
    let mut failing: BTreeMap<(String, u8), Vec<(f64, &str)>> = BTreeMap::new();
    for (index, text) in
        layout.boxes.iter().enumerate().filter(|(_, it)| it.tag == "#text" && it.text.contains(char::is_alphanumeric))
    {
        let Some((colour, opacity)) = parse_colour(layout.style_of(index, "color")) else { continue };
        let number = |at: usize, name: &str| layout.style_of(at, name).trim_end_matches("px").parse::<f64>().ok();
        let ancestors =
            std::iter::successors(Some(text.parent), |at| Some(layout.boxes[*at].parent)).take_while(|at| *at > 0);
        let opacity = ancestors.filter_map(|at| number(at, "opacity")).product::<f64>() * f64::from(opacity);
        let (mut ratios, mut inked) = (Vec::new(), 0);
        for [x, y, width, height] in text.fragments.iter().map(|fragment| fragment.map(|length| length.round() as i32))
        {
            let area = Rect { x, y, width, height }.intersection(canvas);
            for y in (area.y..area.bottom()).filter(|_| !area.is_empty()) {
                let span = area.x as usize..area.right() as usize;
                // Only where a glyph is drawn: covered or clipped text has no such pixels.
                for (_, behind) in with_text.row(y as u32)?[span.clone()]
                    .iter()
                    .zip(&without_text.row(y as u32)?[span])
                    .filter(|(ink, behind)| ink != behind)
                {
                    let behind = [0, 1, 2].map(|channel| f64::from(behind[channel]));
                    let shown = [0, 1, 2]
                        .map(|channel| f64::from(colour[channel]) * opacity + behind[channel] * (1.0 - opacity));
                    let (one, other) = (luminance(shown) + 0.05, luminance(behind) + 0.05);
                    ratios.push(one.max(other) / one.min(other));
                    inked += 1;
                }
            }
        }
        ratios.sort_by(f64::total_cmp);
        let (size, weight) =
            (number(index, "font-size").unwrap_or(16.0), number(index, "font-weight").unwrap_or(400.0));
        let needed_tenths = if size >= 24.0 || (size >= 18.66 && weight >= 700.0) { 30 } else { 45 };
        if let Some(ratio) = ratios
            .get((inked as f64 * WORST_SHARE_IGNORED) as usize)
            .filter(|ratio| **ratio * 10.0 < f64::from(needed_tenths))
        {
            failing.entry((hex::encode(colour), needed_tenths)).or_default().push((*ratio, text.text.trim()));
        }
    }
    let tell = |((colour, needed), mut texts): ((String, u8), Vec<(f64, &str)>)| {
        texts.sort_by(|one, other| one.0.total_cmp(&other.0));
        let examples: Vec<String> = texts.iter().take(EXAMPLES).map(|(_, text)| quoted(&cut(text, 30))).collect();
        let (worst, needed) = ((texts[0].0 * 10.0).floor() / 10.0, f64::from(needed) / 10.0);
        format!(
            "low contrast in {} coloured #{colour}, down to {worst}:1 where {needed}:1 is needed: {}",
            count(texts.len(), "text"),
            examples.join(", ")
        )
    };
    Ok(failing.into_iter().map(tell).collect())
}
