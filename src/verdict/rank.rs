//! How bad a change is. This orders the reports, and decides no verdict.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::model::{Change, Occurrence, Outcome, Rank};
use crate::diff::{Aspect, Difference, NodeSubject, Subject, Verb};
use crate::support::regexes::expression;

/// The roles that a visitor acts with. A link is not among them: most only lead to more content.
const CONTROL_ROLES: [&str; 12] = [
    "button",
    "checkbox",
    "combobox",
    "form",
    "listbox",
    "menuitem",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "textbox",
];

/// How unlike two areas are taken to look when nothing measured it, from 0 to 1.
const USUAL_CONTRAST: f64 = 0.5;

pub fn rank_of(difference: &Difference) -> Rank {
    let is_gone = difference.verb == Verb::Removed;
    match &difference.subject {
        _ if difference.is_harm() => Rank::Broken,
        Subject::Status if is_now_an_error(difference) => Rank::Broken,
        Subject::Line | Subject::Text if difference.section.heading_at_rest() == "errors" => {
            if is_gone {
                Rank::Metadata
            } else {
                Rank::Broken
            }
        }
        Subject::Header(_) | Subject::Request => Rank::Metadata,
        Subject::Node(subject) if difference.section.has_fields => rank_of_fact(difference, subject),
        Subject::Node(subject) => rank_of_node(difference, subject),
        Subject::Section if is_gone => Rank::Broken,
        _ => Rank::Content,
    }
}

/// Whether the target's value starts with an HTTP status of 400 or more.
fn is_now_an_error(difference: &Difference) -> bool {
    let status = difference.new.as_ref().and_then(|value| value.text.split(' ').next()?.parse::<u16>().ok());
    status.is_some_and(|status| status >= 400)
}

fn rank_of_fact(difference: &Difference, subject: &NodeSubject) -> Rank {
    let is_gone = difference.verb == Verb::Removed;
    let breaks = match (&*subject.node.role, &subject.aspect) {
        ("form", Aspect::Field { name, .. }) => name == "action" || name == "method",
        ("form" | "field", Aspect::Whole) => is_gone,
        ("file", _) => is_now_an_error(difference),
        _ => false,
    };
    if breaks { Rank::Broken } else { Rank::Metadata }
}

fn rank_of_node(difference: &Difference, subject: &NodeSubject) -> Rank {
    let is_control = |role: &str| CONTROL_ROLES.contains(&role);
    let is_dead = match (&subject.aspect, difference.verb) {
        (Aspect::Visual { .. }, _) if !difference.is_in_drawn_words() => return Rank::Looks,
        // A wrapper that went has a value, which says what it was around. What was in it is still there.
        (Aspect::Whole, Verb::Removed) if difference.old.is_none() => {
            subject.node.descendants().any(|node| is_control(&node.role))
        }
        (Aspect::Field { name, counterpart, .. }, verb) => match &**name {
            "disabled" => verb == Verb::Added,
            "url" => verb == Verb::Removed,
            "role" => is_control(&subject.node.role) && !is_control(&counterpart.role) && counterpart.role != "link",
            _ => false,
        },
        _ => false,
    };
    if is_dead { Rank::Broken } else { Rank::Content }
}

/// Those that fail first, then by rank, and looks by how much they show. Changes that tie keep their order.
pub fn sort_worst_first(changes: &mut [Change], outcomes: &[Outcome]) {
    let outcomes: HashMap<&str, &Outcome> = outcomes.iter().map(|outcome| (&*outcome.id, outcome)).collect();
    changes.sort_by_cached_key(|change| {
        let noticed = if change.rank == Rank::Looks { noticeability(change, &outcomes) } else { 0 };
        (change.standing, change.rank, Reverse(noticed))
    });
}

/// The area of a change on the page where it is largest, weighted by how unlike its two sides look.
fn noticeability(change: &Change, outcomes: &HashMap<&str, &Outcome>) -> u64 {
    let area = |occurrence: &Occurrence| -> Option<u64> {
        if occurrence.regions.is_empty() {
            return Some(outcomes.get(&*occurrence.outcome)?.images.get(occurrence.image?)?.changed_pixels);
        }
        Some(occurrence.regions.iter().map(|region| region.width as u64 * region.height as u64).sum())
    };
    let largest = change.occurrences.iter().filter_map(area).max().unwrap_or(0);
    let contrast = colour_distance(change).or_else(|| unlikeness(&change.summary)).unwrap_or(USUAL_CONTRAST);
    // A shade that nobody can tell from the old one stays unnoticed however large its area, so contrast counts twice.
    (largest as f64 * contrast * contrast * 100.0) as u64
}

/// The distance in Oklab, where black and white are 1 apart and equal steps look about equal.
fn colour_distance(change: &Change) -> Option<f64> {
    let oklab = |value: &Option<String>| {
        let colour = csscolorparser::parse(value.as_deref().filter(|text| text.starts_with('#'))?).ok()?;
        let over_white = |channel: f32| 1.0 - colour.a * (1.0 - channel);
        Some(
            csscolorparser::Color::new(over_white(colour.r), over_white(colour.g), over_white(colour.b), 1.0)
                .to_oklaba(),
        )
    };
    let squares = oklab(&change.old)?.into_iter().zip(oklab(&change.new)?).map(|(old, new)| (old - new).powi(2));
    Some(f64::from(squares.sum::<f32>().sqrt()))
}

/// From the score of `image-compare`, which ends the summary of a change that is known only by its pixels.
fn unlikeness(summary: &str) -> Option<f64> {
    static SCORE: LazyLock<Regex> = LazyLock::new(|| expression(r", (\d+)% alike"));
    Some(1.0 - SCORE.captures(summary)?[1].parse::<f64>().ok()? / 100.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diff::tests::{differences_of, snapshot};

    #[test]
    fn a_control_that_is_gone_is_broken_and_other_changes_are_content() {
        let rank = |old, new| rank_of(&differences_of(&snapshot(old), &snapshot(new))[0]);
        assert_eq!(rank("heading 'Basket'; button 'Pay now'", "heading 'Basket'"), Rank::Broken);
        assert_eq!(rank("heading 'Basket'", "heading 'Basket'; button 'Pay now'"), Rank::Content);
        assert_eq!(rank("button 'Pay now'", "button 'Pay here'"), Rank::Content);
        assert_eq!(rank("heading 'Basket'; link 'Help'", "heading 'Basket'"), Rank::Content);
    }

    #[test]
    fn looks_go_by_how_much_they_show_and_follow_all_other_ranks() {
        let change = |summary: &str, rank: &str, [old, new]: [&str; 2], side: i32| -> Change {
            let regions = [json!({ "x": 0, "y": 0, "width": side, "height": side })];
            let change = json!({
                "summary": summary, "step": "", "standing": "unexplained", "rank": rank, "old": old, "new": new,
                "explained_by": [], "occurrences": [{ "outcome": "/", "line": 0, "count": 1, "regions": regions }],
            });
            serde_json::from_value(change).unwrap()
        };
        let worst_first = [
            change("a version number", "content", ["1", "2"], 1),
            change("another picture, 40% alike", "looks", ["", ""], 300),
            change("a button's colour", "looks", ["#2f5743", "#a8481f"], 100),
            change("the same picture encoded anew, 99% alike", "looks", ["", ""], 600),
            change("the page's shade", "looks", ["#ffffff", "#fefefe"], 1000),
        ];
        let mut changes: Vec<Change> = worst_first.iter().rev().cloned().collect();
        sort_worst_first(&mut changes, &[]);
        let summaries = |changes: &[Change]| Vec::from_iter(changes.iter().map(|change| change.summary.clone()));
        assert_eq!(summaries(&changes), summaries(&worst_first));
    }
}
