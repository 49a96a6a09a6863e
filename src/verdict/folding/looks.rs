//! The passes that fold changes of style.

use std::collections::BTreeSet;

use super::{Groups, fold_by};
use crate::support::wording::count;
use crate::verdict::change_group::ChangeGroup;
use crate::verdict::sharing::Sharing;

const MAX_NAMED_STYLES: usize = 3;

/// `--brand #2f5743 -> #a8481f, 212 elements`
pub fn by_custom_property(groups: Groups) -> Groups {
    fold_by(
        groups,
        |group| group.origin.filter(|_| group.has_custom_property()),
        |origin, parts| {
            let is_told = matches!(parts, [ChangeGroup { sharing: Sharing::CustomProperty, .. }]);
            (!is_told).then(|| format!("{origin}, {}", elements_of(parts)))
        },
    )
}

/// Several styles of the very same elements, such as `overflow-x` and `overflow-y`.
pub fn by_elements(groups: Groups) -> Groups {
    fold_by(
        groups,
        |group| (!group.styles.is_empty() && !group.has_custom_property()).then(|| group.boxes.clone()),
        |_, parts| {
            let [first, _, ..] = parts else { return None };
            let (elements, _) = first.change.summary.rsplit_once(&first.first.visual_change()?)?;
            Some(format!("{elements}: {}", as_shorthand(parts).unwrap_or_else(|| styles_of(parts))))
        },
    )
}

/// `style rule .card: padding-top 4px -> 8px, width 10px -> 20px, 12 elements`. A change that is alone with its rule has that said under it.
pub fn by_style_rule(mut groups: Groups) -> Groups {
    for group in groups.iter_mut().filter(|group| !group.has_custom_property()) {
        group.change.folded.extend(group.origin.map(|origin| format!("by the {origin}")));
    }
    fold_by(
        groups,
        |group| group.origin.filter(|_| !group.has_custom_property()),
        |origin, parts| (parts.len() > 1).then(|| format!("{origin}: {}, {}", styles_of(parts), elements_of(parts))),
    )
}

fn elements_of(parts: &[ChangeGroup]) -> String {
    count(parts.iter().flat_map(|part| &part.boxes).collect::<BTreeSet<_>>().len(), "element")
}

/// `color #000000 -> #333333, width 4px -> 5px`
fn styles_of(parts: &[ChangeGroup]) -> String {
    let all = distinct_styles(parts);
    let named: Vec<String> =
        all.iter().take(MAX_NAMED_STYLES).map(|(name, values)| format!("{name} {values}")).collect();
    match all.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// Each property with its old and new value.
fn distinct_styles<'a>(parts: &[ChangeGroup<'a>]) -> BTreeSet<(&'a str, String)> {
    let styles = parts.iter().flat_map(|part| &part.styles);
    styles.filter_map(|style| Some((style.style_name()?, style.values(false)))).collect()
}

/// `overflow visible -> hidden`, if the parts are all the longhands of one property and changed alike.
fn as_shorthand(parts: &[ChangeGroup]) -> Option<String> {
    let styles = distinct_styles(parts);
    let (first_name, values) = styles.first()?;
    let (shorthand, _) = first_name.split_once('-')?;
    let ends: Option<Vec<&str>> = styles.iter().map(|(name, _)| name.strip_prefix(shorthand)).collect();
    let is_complete = matches!(ends?[..], ["-x", "-y"] | ["-bottom", "-left", "-right", "-top"]);
    (is_complete && styles.iter().all(|(_, other)| other == values)).then(|| format!("{shorthand} {values}"))
}
