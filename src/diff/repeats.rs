//! A change that shows in several states of a page is told once, in the first.

use std::collections::HashSet;

use super::difference::{Aspect, Difference, Subject, Value, Verb};
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Node, TEXT_ROLE};
use crate::support::digest::quick_hash;
use crate::support::fingerprints::without_fingerprints;

/// Past this many, a changed line is found only as a whole.
const MOST_LINES_SEARCHED: usize = 300;

/// What the states that were compared so far have shown.
#[derive(Default)]
pub struct Told {
    signatures: HashSet<u64>,
    /// The same without their digits, of what is noise.
    noise: HashSet<u64>,
    /// The letters of each name that a side lost or gained.
    names: [HashSet<String>; 2],
    /// The letters of each changed line on each side, such as one of hidden text.
    lines: Vec<[String; 2]>,
    /// The letters of the name of each element that is harmed or gone.
    out_of_reach: HashSet<String>,
}

impl Told {
    pub fn add(&mut self, differences: &[Difference]) {
        for difference in differences {
            self.signatures.insert(signature(difference, &|text| text.to_owned()));
            self.noise.extend(difference.is_noise().then(|| signature(difference, &without_digits)));
            if difference.is_harm() {
                self.out_of_reach.extend(difference.node().map(|subject| letters(&subject.node.name)));
                continue;
            }
            let [old, new] = Side::BOTH.map(|side| words_on(difference, side));
            if matches!(difference.subject, Subject::Line) && self.lines.len() < MOST_LINES_SEARCHED {
                self.lines.push([old.concat(), new.concat()]);
            }
            self.out_of_reach.extend(old.iter().filter(|_| difference.verb == Verb::Removed).cloned());
            self.names[Baseline].extend(old);
            self.names[Target].extend(new);
        }
    }

    pub fn has(&self, difference: &Difference) -> bool {
        self.signatures.contains(&signature(difference, &|text| text.to_owned()))
            || self.noise.contains(&signature(difference, &without_digits))
            || (difference.is_noise() && !self.noise.is_empty())
            || self.has_the_words_of(difference)
            || self.explains_why_it_is_out_of_reach(difference)
            || is_a_renamed_file(difference)
    }

    fn has_the_words_of(&self, difference: &Difference) -> bool {
        let words = Side::BOTH.map(|side| words_on(difference, side));
        let is_changed = difference.verb == Verb::Changed;
        let is_told = |side: Side, word: &String| {
            let is_in =
                |line: &[String; 2]| line[side].contains(word) && (is_changed || !line[side.other()].contains(word));
            self.names[side].contains(word) || self.lines.iter().any(is_in)
        };
        words[Baseline] != words[Target]
            && Side::BOTH.iter().all(|side| words[*side].iter().all(|it| is_told(*side, it)))
    }

    fn explains_why_it_is_out_of_reach(&self, difference: &Difference) -> bool {
        let is_out_of_reach = difference.is_harm() && text_of(&difference.new).ends_with("operated");
        is_out_of_reach && difference.node().is_some_and(|it| self.out_of_reach.contains(&letters(&it.node.name)))
    }
}

fn text_of(value: &Option<Value>) -> &str {
    value.as_ref().map_or("", |value| &value.text)
}

/// The same for one change in any state. Sizes and pixels follow the window, so their values are left out.
fn signature(difference: &Difference, tidy: &dyn Fn(&str) -> String) -> u64 {
    let values = [&difference.old, &difference.new].map(|value| tidy(text_of(value)));
    let Some(subject) = difference.node() else { return quick_hash((difference.section.heading_at_rest(), values)) };
    let element = tidy(&subject.node.headline());
    match &subject.aspect {
        // One edit to a style sheet is one change, whichever elements show it.
        Aspect::Visual { name, .. } if name.starts_with("style:") => quick_hash((name, values)),
        Aspect::Visual { name, label, .. } if name == "size" || name == "pixels" => {
            quick_hash((difference.verb, element, label))
        }
        Aspect::Visual { .. } if difference.is_harm() && values[Target].contains("sideways") => quick_hash("sideways"),
        Aspect::Visual { name, .. } | Aspect::Field { name, .. } => quick_hash((element, name, values)),
        Aspect::Whole | Aspect::Reparented(_) => quick_hash((difference.verb, tidy(&subject.node.outline()))),
    }
}

/// The letters of each text that `side` has and the other has not.
fn words_on(difference: &Difference, side: Side) -> Vec<String> {
    let of_the_value = || vec![letters(text_of(difference.value_on(side)))];
    let mut words = match (&difference.subject, difference.node().map(|subject| (&subject.aspect, &subject.node))) {
        (Subject::Line, _) => of_the_value(),
        (_, Some((Aspect::Field { name, .. } | Aspect::Visual { name, .. }, _))) => {
            if matches!(&**name, "name" | "text" | "url") { of_the_value() } else { Vec::new() }
        }
        (_, Some((Aspect::Whole, node))) if difference.verb == Verb::only_on(side) => {
            let says_its_own = |node: &&Node| node.role == TEXT_ROLE || node.children.is_empty();
            node.descendants().filter(says_its_own).map(|node| letters(&node.name)).collect()
        }
        _ => Vec::new(),
    };
    words.retain(|word| !word.is_empty());
    words
}

/// At rest, such files are compared by their content.
fn is_a_renamed_file(difference: &Difference) -> bool {
    let is_an_address =
        matches!(difference.node().map(|it| &it.aspect), Some(Aspect::Field { name, .. }) if name == "url");
    is_an_address && without_fingerprints(text_of(&difference.old)) == without_fingerprints(text_of(&difference.new))
}

/// A line of text and the nodes that make it differ in spaces and, under `text-transform`, in case.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn without_digits(text: &str) -> String {
    text.chars().filter(|c| !c.is_ascii_digit()).collect()
}
