//! Which styles differ between two boxes, leaving out those that only follow from another.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::box_tree::BoxTree;
use crate::capture::model::STYLE_NAMES;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::diff::colour::with_hex_colours;
use crate::support::regexes::expression;

#[derive(Clone, Debug, PartialEq)]
pub struct StyleChange {
    pub name: String,
    pub old: String,
    pub new: String,
}

static LENGTH: LazyLock<Regex> = LazyLock::new(|| expression(r"(-?[\d.]+)px"));
static URL: LazyLock<Regex> = LazyLock::new(|| expression(r#"url\("(?:[^"\\]|\\.)*"\)"#));

fn position(name: &str) -> Option<usize> {
    STYLE_NAMES.iter().position(|known| *known == name)
}

pub fn is_inherited(name: &str) -> bool {
    position(name).is_some_and(|at| Some(at) < position("background-color"))
}

impl StyleChange {
    pub fn is_inherited(&self) -> bool {
        is_inherited(&self.name)
    }

    /// It decides where things are, or which of them show, and nothing about their colours.
    pub fn only_places(&self) -> bool {
        let is_layout = position(&self.name).is_none_or(|at| Some(at) >= position("display"));
        (is_layout && self.name != "transform") || self.name == "z-index" || self.is_overflow()
    }

    pub fn is_overflow(&self) -> bool {
        matches!(&*self.name, "overflow-x" | "overflow-y")
    }

    /// Scroll bars are hidden, so every `overflow` but `visible` looks the same.
    pub fn toggles_clipping(&self) -> bool {
        self.is_overflow() && (self.old == "visible" || self.new == "visible")
    }

    /// It can change the order in which boxes are painted.
    pub fn may_restack(&self) -> bool {
        let names = ["z-index", "position", "float", "order", "display", "translate", "backdrop-filter"];
        names.contains(&&*self.name) || (self.reaches_inside() && !self.name.starts_with("text-"))
    }

    /// It changes nothing of a box's background or border.
    pub fn only_styles_text(&self) -> bool {
        ["font-", "text-", "word-", "letter-", "line-", "white-space", "overflow-wrap", "list-"]
            .iter()
            .any(|start| self.name.starts_with(start))
    }

    /// It can change the middle of a plain background, where there is neither text nor border.
    pub fn repaints_fills(&self) -> bool {
        let is_of_text = self.is_inherited() || self.only_styles_text();
        let is_of_edges = self.name.starts_with("border-") || self.name == "box-shadow";
        matches!(&*self.name, "visibility" | "color-scheme") || !(is_of_text || is_of_edges)
    }

    pub fn may_move_things(&self) -> bool {
        let is_paint = [
            "color",
            "background",
            "shadow",
            "outline",
            "radius",
            "decoration",
            "opacity",
            "filter",
            "fill",
            "stroke",
            "z-index",
        ];
        let keeps_width = self.name.starts_with("border-") && self.old.split(' ').next() == self.new.split(' ').next();
        !keeps_width && !is_paint.iter().any(|part| self.name.contains(part))
    }

    /// It changes how everything inside the box is drawn.
    pub fn reaches_inside(&self) -> bool {
        [
            "opacity",
            "filter",
            "mix-blend",
            "clip-path",
            "mask",
            "text-decoration",
            "text-overflow",
            "transform",
            "rotate",
            "scale",
        ]
        .iter()
        .any(|start| self.name.starts_with(start))
    }

    /// It can change how a bitmap looks, which a font, a text colour or a clip cannot.
    pub fn repaints_bitmaps(&self) -> bool {
        let parts = [
            "opacity",
            "filter",
            "blend",
            "clip-path",
            "mask",
            "transform",
            "rotate",
            "scale",
            "object-",
            "background-",
            "border-",
            "shadow",
            "outline",
            "visibility",
        ];
        !self.name.starts_with("text-") && parts.iter().any(|part| self.name.contains(part))
    }

    /// Whether a child's change is this one, handed down.
    pub fn accounts_for(&self, child: &StyleChange) -> bool {
        self.name == child.name && (self == child || ratio(self).is_some_and(|factor| scales_by(child, factor)))
    }
}

pub fn lengths(value: &str) -> impl Iterator<Item = f32> {
    LENGTH.captures_iter(value).filter_map(|found| found[1].parse().ok())
}

fn ratio(change: &StyleChange) -> Option<f32> {
    Some(lengths(&change.new).next()? / lengths(&change.old).next()?)
}

fn scales_by(change: &StyleChange, factor: f32) -> bool {
    LENGTH.replace_all(&change.old, "") == LENGTH.replace_all(&change.new, "")
        && lengths(&change.old).zip(lengths(&change.new)).all(|(old, new)| (old * factor - new).abs() < 0.05)
}

/// The value, or `None` where it cannot show.
fn effective<'a>(page: &BoxTree<'a>, index: usize, name: &str) -> Option<&'a str> {
    let value = page.style(index, name);
    let switch = match name {
        "outline-width" | "outline-color" => "outline-style",
        "text-decoration-style" | "text-decoration-color" => "text-decoration-line",
        "background-position" | "background-size" | "background-repeat" => "background-image",
        _ if name.starts_with("border-") && value.starts_with("0px none") => return Some("0px none"),
        _ => return Some(value),
    };
    (page.style(index, switch) != "none").then_some(value)
}

pub fn sizing<'a>(page: &BoxTree<'a>, index: usize) -> BTreeMap<&'a str, &'a str> {
    page.at(index).sizing.split(';').filter_map(|entry| entry.split_once(':')).collect()
}

pub fn style_changes(pages: &[BoxTree; 2], pair: [usize; 2]) -> Vec<StyleChange> {
    let [old, new] = Side::BOTH.map(|side| pages[side].at(pair[side]));
    let mut changes = Vec::new();
    let mut note = |name: &str, old: &str, new: &str| {
        // An image at another address may be the same image; its pixels will tell.
        if old != new && URL.replace_all(old, "") != URL.replace_all(new, "") {
            changes.push(StyleChange { name: name.to_owned(), old: with_hex_colours(old), new: with_hex_colours(new) });
        }
    };
    if pages[Baseline].layout.styles[old.style] != pages[Target].layout.styles[new.style] {
        for name in STYLE_NAMES {
            if let [Some(old), Some(new)] = Side::BOTH.map(|side| effective(&pages[side], pair[side], name)) {
                note(name, old, new);
            }
        }
    }
    if old.sizing != new.sizing {
        let [old, new] = Side::BOTH.map(|side| sizing(&pages[side], pair[side]));
        for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
            let unset = if name.starts_with("margin") || name.starts_with("padding") { "0px" } else { "auto" };
            note(name, old.get(name).unwrap_or(&unset), new.get(name).unwrap_or(&unset));
        }
    }
    without_consequences(changes)
}

/// Borders follow `color` unless they have their own, and lengths in `em` follow `font-size`.
fn without_consequences(mut changes: Vec<StyleChange>) -> Vec<StyleChange> {
    let named = |name: &str| changes.iter().find(|change| change.name == name).cloned();
    let (colour, growth) = (named("color"), named("font-size").as_ref().and_then(ratio));
    changes.retain(|change| {
        let follows_colour = |colour: &StyleChange| change.old.replace(&colour.old, &colour.new) == change.new;
        matches!(&*change.name, "color" | "font-size")
            || !(change.name != "background-color" && colour.as_ref().is_some_and(follows_colour)
                || growth.is_some_and(|factor| scales_by(change, factor)))
    });
    changes
}
