//! How a control looks in one state, such as hovered, where that is not how it looks at rest.

use std::sync::Arc;

use super::colour::with_hex_colours;
use super::difference::{Difference, SectionName, Value};
use super::harm::{about, harm_to};
use crate::capture::model::Node;

/// Harm is told in place of the styles that do it.
pub fn diff_looks(section: &Arc<SectionName>, old: &Node, new: &Node) -> Vec<Difference> {
    if !new.value.is_empty() && new.value != old.value {
        return vec![harm_to(section, new).at([vec![0], vec![0]])];
    }
    let of_styles = Arc::new(SectionName { is_screenshot: true, ..SectionName::clone(section) });
    let is_as_at_rest = |style: &Node| style.attr("at-rest") == Some(&style.value);
    let colours = [old, new].map(|field| field.children.iter().find(|style| style.name == "color"));
    let mut differences = Vec::new();
    for was in &old.children {
        let Some(is) = new.children.iter().find(|style| style.name == was.name) else { continue };
        // Borders, outlines and labels take the text's colour unless they have their own.
        let follows_colour = matches!(colours, [Some(before), Some(now)]
            if was.name != "color" && was.value.replace(&before.value, &now.value) == is.value);
        if was.value != is.value && !(is_as_at_rest(was) && is_as_at_rest(is)) && !follows_colour {
            let [old_value, new_value] = [was, is].map(|style| Some(Value::text(with_hex_colours(&style.value))));
            let difference = about(&of_styles, old, &format!("style:{}", was.name), String::new());
            differences.push(Difference { old: old_value, new: new_value, ..difference }.at([vec![0], vec![0]]));
        }
    }
    differences
}
