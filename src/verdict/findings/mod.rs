//! What a tour notices at a checkpoint, beyond axe's violations.

mod contrast;
mod merging;

use std::collections::BTreeMap;

pub use contrast::low_contrast;
pub use merging::{Example, Observation, Observations};

use super::model::Severity;
use crate::capture::model::{LANDMARK_ROLES, Layout, Node, quoted};

const CONTROLS: [&str; 10] =
    ["button", "checkbox", "combobox", "link", "menuitem", "radio", "searchbox", "switch", "tab", "textbox"];

/// Controls that a screen reader or a voice command cannot tell apart. Links to one address are one control.
pub fn ambiguous_controls(nodes: &[Node], container: &str, found: &mut Vec<Observation>) {
    let mut controls: BTreeMap<(&str, &str), Vec<Option<&str>>> = BTreeMap::new();
    let mut pending: Vec<&Node> = nodes.iter().collect();
    while let Some(node) = pending.pop() {
        let is_container = LANDMARK_ROLES.contains(&&*node.role)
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
        let subject = format!("{} controls in {container} are all {role} {}", targets.len(), quoted(name));
        Observation::new(Severity::Info, subject)
    }));
}

/// Names the outermost element that sticks out of a window `width` wide.
pub fn sideways_overflow(layout: &Layout, page_width: u32, width: u32) -> Option<Observation> {
    // The window takes its overflow from the first of these two that sets one.
    let roots = (0..layout.boxes.len()).filter(|at| layout.is_root(*at)).take(2);
    let of_window = roots.map(|at| layout.style_of(at, "overflow-x")).find(|overflow| *overflow != "visible");
    if page_width <= width + 1 || matches!(of_window, Some("hidden" | "clip")) {
        return None;
    }
    let sticks_out = |index: &usize| {
        let [x, _, own_width, _] = layout.boxes[*index].bounds;
        x + own_width > width as f32 + 1.0
            && layout.style_of(*index, "position") != "fixed"
            && layout.clipping_ancestors(*index).next().is_none()
    };
    let culprit = (1..layout.boxes.len()).find(sticks_out).map(|index| &layout.boxes[index]);
    let cause = culprit.map(|it| format!(", starting with {}{}", it.tag, it.label)).unwrap_or_default();
    let observation = Observation::new(Severity::Warn, format!("the page scrolls sideways{cause}"));
    Some(observation.with([Example::named(format!("{page_width} px in a window of {width}"))]))
}
