//! Finds the custom property or the style rule through which a style changed.
//!
//! The cascade is not worked out. Of all that an element's rules declare for the property, it is enough that one rule
//! differs between the sides, or else one custom property that they use. Where several do, none is named.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::box_tree::BoxTree;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::difference::StyleOrigin;
use crate::support::regexes::expression;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| expression(r"var\(\s*(--[^\s,)]+)"));

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Declaration<'a> {
    selector: &'a str,
    name: &'a str,
    value: &'a str,
}

pub fn origin_of(pages: &[BoxTree; 2], pair: [usize; 2], property: &str) -> Option<StyleOrigin> {
    let [old, new] = Side::BOTH.map(|side| {
        declarations(&pages[side], pair[side]).filter(|it| may_set(it.name, property)).collect::<BTreeSet<_>>()
    });
    if old != new {
        let selectors: BTreeSet<&str> = old.symmetric_difference(&new).map(|it| it.selector).collect();
        let selector = selectors.first().filter(|selector| selectors.len() == 1 && !selector.is_empty())?;
        return Some(StyleOrigin::Rule { selector: (*selector).to_owned() });
    }

    let mut pending: Vec<&str> = new.iter().flat_map(|it| variables_in(it.value)).collect();
    let (mut seen, mut changed) = (BTreeSet::new(), Vec::new());
    while let Some(name) = pending.pop() {
        if !seen.insert(name) {
            continue;
        }
        let values = Side::BOTH.map(|side| definitions(&pages[side], pair[side], name));
        if values[Baseline] == values[Target] {
            pending.extend(values[Target].iter().flat_map(|value| variables_in(value)));
        } else {
            let [old, new] = Side::BOTH.map(|side| {
                let own = values[side].iter().rfind(|value| !values[side.other()].contains(value));
                own.or(values[side].last()).map_or("unset", |value| value).to_owned()
            });
            changed.push(StyleOrigin::CustomProperty { name: name.to_owned(), old, new });
        }
    }
    changed.pop().filter(|_| changed.is_empty())
}

fn declarations<'a>(page: &BoxTree<'a>, index: usize) -> impl Iterator<Item = Declaration<'a>> {
    let rules = &page.layout.rules;
    page.at(index).rules.iter().map(|rule| &rules[*rule]).flat_map(|rule| {
        rule.declarations.iter().map(|(name, value)| Declaration { selector: &rule.selector, name, value })
    })
}

/// The values that the nearest box to define the custom property gives it.
fn definitions<'a>(page: &BoxTree<'a>, index: usize, name: &str) -> Vec<&'a str> {
    let on_box = |outer| declarations(page, outer).filter(|it| it.name == name).map(|it| it.value).collect::<Vec<_>>();
    page.self_and_ancestors(index).map(on_box).find(|values| !values.is_empty()).unwrap_or_default()
}

fn variables_in(value: &str) -> impl Iterator<Item = &str> {
    VARIABLE.captures_iter(value).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Whether `declared` is the property, a shorthand for it, or a part of it.
fn may_set(declared: &str, property: &str) -> bool {
    let is_part_of = |part: &str, whole: &str| part.strip_prefix(whole).is_some_and(|rest| rest.starts_with('-'));
    let is_side = |name: &str| matches!(name.rsplit('-').next(), Some("top" | "right" | "bottom" | "left"));
    match (declared, property) {
        ("border", "border-radius") | ("color", "color-scheme") | ("color-scheme", "color") => false,
        _ if declared == property || is_part_of(property, declared) || is_part_of(declared, property) => true,
        ("border-color" | "border-width" | "border-style", _) => is_part_of(property, "border") && is_side(property),
        ("gap", "row-gap" | "column-gap") | ("font", "line-height") => true,
        ("inset", "top" | "right" | "bottom" | "left") => true,
        _ => match declared.split_once("-inline").or(declared.split_once("-block")) {
            Some((family, _)) => is_part_of(property, family) && is_side(property),
            None => false,
        },
    }
}
