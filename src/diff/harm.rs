//! What breaks a page for a visitor on the target and did not on the baseline.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::difference::{Aspect, Difference, NodeSubject, SectionName, Subject, Value, Verb};
use crate::capture::model::Side::{Baseline, Target};
use crate::capture::model::{HARM, Node};

/// The path of a side that has no field for the element.
const NOWHERE: u32 = u32::MAX;

/// As it is said after one element or several. `field` has the word for the harm as its value.
fn wording(field: &Node) -> String {
    let detail = field.attr("detail").unwrap_or_default();
    match &*field.value {
        "covered" if detail.contains(':') => format!("can no longer be clicked, for {detail}"),
        "covered" => format!("can no longer be clicked, under {detail}"),
        "hidden" => format!("can no longer be read, under {detail}"),
        "off-screen" => "can no longer be reached, off the screen".into(),
        "cut-away" => format!("can no longer be seen, cut off by {detail}"),
        "cut-short" | "shortened" => format!("can no longer be seen whole, cut off by {detail}"),
        "overlapped" => "can no longer be read, as other text overlaps".into(),
        "unreadable" => format!("can no longer be read, at {detail}"),
        "unreachable" => "can no longer be reached by keyboard".into(),
        "sideways" => format!("made the page scroll sideways, to a width of {detail}px"),
        "no-ring" => "lost the focus ring".into(),
        "trap" => "can no longer be left with the Tab key".into(),
        other => other.into(),
    }
}

/// A new text may have these by mistake. The others are how new slides, drawers and skip links are built.
fn is_never_meant(field: &Node) -> bool {
    matches!(&*field.value, "unreadable" | "overlapped" | "cut-short" | "sideways")
}

/// The same for the same harm to elements that are built alike, whatever they say.
fn cause_of(field: &Node) -> (&str, Option<&str>) {
    let cause = match &*field.value {
        "sideways" => None,
        "overlapped" => field.attr("label"),
        _ => field.attr("detail"),
    };
    (&field.value, cause)
}

/// A difference in how the element that `field` stands for looks or works.
pub(super) fn about(section: &Arc<SectionName>, field: &Node, name: &str, detail: String) -> Difference {
    let landmarks = field.attr("within").unwrap_or_default().split_whitespace();
    let ancestors = landmarks.map(|role| Arc::new(Node::new(role, ""))).collect();
    let label = field.attr("label").and_then(|label| Some(&label[label.find(['.', '#'])?..]));
    let label = label.filter(|_| field.name.is_empty()).unwrap_or_default().to_owned();
    let aspect = Aspect::Visual { name: name.to_owned(), label, detail };
    let subject = NodeSubject { ancestors, node: Arc::new(Node::new(&field.role, &field.name)), aspect };
    Difference::new(section, Verb::Changed, Subject::Node(subject))
}

pub(super) fn harm_to(section: &Arc<SectionName>, field: &Node) -> Difference {
    harm_in_words(section, field, wording(field))
}

fn harm_in_words(section: &Arc<SectionName>, field: &Node, wording: String) -> Difference {
    Difference { verb: Verb::Added, new: Some(Value::text(&wording)), ..about(section, field, HARM, wording) }
}

/// For two readings of one site, `both_ways` also gives the harm that went away.
pub fn diff_harm(section: &Arc<SectionName>, [old, new]: [&[Node]; 2], both_ways: bool) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (was, is) in new_harm(old, new) {
        differences.push(harm_to(section, &new[is]).at([vec![was], vec![is as u32]]));
    }
    for (is, was) in if both_ways { new_harm(new, old) } else { Vec::new() } {
        differences.push(harm_to(section, &old[was]).at([vec![was as u32], vec![is]]));
    }
    differences
}

/// The index of each field of `new` that is newly harmed, after that of its sound namesake in `old`.
fn new_harm(old: &[Node], new: &[Node]) -> Vec<(u32, usize)> {
    let is_harmed = |field: &Node| !field.value.is_empty();
    let known_causes: HashSet<_> = old.iter().filter(|field| is_harmed(field)).map(cause_of).collect();
    // For each role and name: the sound ones that the target has fewer of, and how many were harmed already.
    let mut namesakes: HashMap<(&str, &str), (Vec<usize>, usize)> = HashMap::new();
    for (index, field) in old.iter().enumerate() {
        let (sound, harmed) = namesakes.entry((&field.role, &field.name)).or_default();
        if is_harmed(field) { *harmed += 1 } else { sound.push(index) }
    }
    for field in new.iter().filter(|field| !is_harmed(field)) {
        namesakes.get_mut(&(&*field.role, &*field.name)).and_then(|(sound, _)| sound.pop());
    }
    let mut found = Vec::new();
    for (index, field) in new.iter().enumerate().filter(|(_, field)| is_harmed(field)) {
        let (sound, harmed) = namesakes.entry((&field.role, &field.name)).or_default();
        let is_known = known_causes.contains(&cause_of(field));
        if *harmed > 0 && (is_known || sound.is_empty()) && field.value != "sideways" {
            *harmed -= 1;
        } else if let Some(was) = sound.pop().filter(|_| field.value != "sideways") {
            found.push((was as u32, index));
        } else if is_never_meant(field) && !is_known {
            found.push((NOWHERE, index));
        }
    }
    found
}

/// For a control that was operated. A field's value is what that did.
pub fn diff_outcomes(section: &Arc<SectionName>, fields: [&Node; 2], both_ways: bool) -> Option<Difference> {
    let wording = match (&*fields[Baseline].value, &*fields[Target].value) {
        (was, is) if was == is => return None,
        ("opens", "nothing" | "closes") => "no longer opens anything",
        ("closes", "nothing") => "no longer closes anything",
        ("opens" | "closes", "unreachable") => "can no longer be operated",
        _ if both_ways => "does something else",
        _ => return None,
    };
    Some(harm_in_words(section, fields[Baseline], wording.into()).at([vec![0], vec![0]]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each field is `NAME` or `NAME HARM DETAIL`.
    fn found(old: &[&str], new: &[&str]) -> Vec<String> {
        let field = |text: &&str| match Vec::from_iter(text.split(' '))[..] {
            [name, harm, detail] => {
                Node { attrs: vec![("detail".into(), detail.into())], ..Node::new("text", name).with_value(harm) }
            }
            _ => Node::new("text", text),
        };
        let [old, new] = [old, new].map(|fields| Vec::from_iter(fields.iter().map(field)));
        diff_harm(&Arc::default(), [&old, &new], false).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn harm_to_what_was_sound_is_new() {
        assert_eq!(found(&["Buy"], &["Buy covered div"]), [r#"text "Buy" can no longer be clicked, under div"#]);
        assert_eq!(found(&["Buy", "Buy covered div"], &["Buy covered div", "Buy covered div"]).len(), 1);
        assert_eq!(found(&[], &["Sale unreadable white"]).len(), 1);
    }

    #[test]
    fn harm_that_the_baseline_had_is_not() {
        assert_eq!(found(&["Buy covered div"], &["Buy covered aside"]), [""; 0]);
        assert_eq!(found(&["1920 unreadable white"], &["1921 unreadable white"]), [""; 0]);
        assert_eq!(found(&["main sideways 500"], &["table sideways 510"]), [""; 0]);
        assert_eq!(found(&["Teas"], &["Teas", "Teas off-screen -", "Skip off-screen -"]), [""; 0]);
    }
}
