//! Finds the sentence that each piece of text belongs to.
//!
//! A tree has a node for the text in each element, so `<span>sudo</span> apt` is two nodes and `sudo apt` is one. The
//! pieces remain the differences, since rules name them. The sentence says whether they are a change, and how to tell it.

use std::ops::Range;
use std::sync::Arc;

use super::align::{Pairing, Traits, align};
use super::difference::Sentence;
use super::words::{MAX_FEATURES, hash_with, word_hashes};
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Node, TEXT_ROLE};
use crate::support::wording::cut;

/// Each of its pieces is stored with a copy.
const LONGEST_SENTENCE: usize = 2000;
const PREVIEW: usize = 60;

const FORMATTING_ROLES: [&str; 10] =
    ["strong", "emphasis", "code", "mark", "time", "subscript", "superscript", "deletion", "insertion", "Abbr"];
/// The text directly in one of these runs on. Elsewhere, two pieces may come from two blocks.
const PROSE_ROLES: [&str; 4] = ["paragraph", "code", "blockquote", "caption"];

/// For each side and sibling, its sentence.
pub type Sentences = [Vec<Option<Arc<Sentence>>>; 2];

fn is_text(node: &Node) -> bool {
    node.role == TEXT_ROLE || node.role == "LineBreak"
}

/// Text, or an element that only formats text.
pub fn is_wording(node: &Node) -> bool {
    is_text(node) || (FORMATTING_ROLES.contains(&&*node.role) && node.name.is_empty())
}

fn is_inline(node: &Node) -> bool {
    is_text(node) || ((is_wording(node) || node.role == "link") && !text_of(node).contains('\n'))
}

fn text_of(node: &Node) -> String {
    if node.name.is_empty() { node.children.iter().map(text_of).collect() } else { node.name.clone() }
}

pub fn sentences(siblings: [&[&Node]; 2], pairings: &[Pairing], parent_role: &str) -> Sentences {
    let mut found = siblings.map(|nodes| vec![None; nodes.len()]);
    for run in changed_runs(siblings, pairings, is_inline) {
        let is_prose = PROSE_ROLES.contains(&parent_role);
        let nodes = Side::BOTH.map(|side| &siblings[side][run[side].clone()]);
        for (side, of_run) in Side::BOTH.into_iter().zip(reworded(nodes, is_prose)) {
            found[side][run[side].clone()].clone_from_slice(&of_run);
        }
    }
    for run in changed_runs(siblings, pairings, is_text) {
        if let Some(sentence) = regrouped(Side::BOTH.map(|side| &siblings[side][run[side].clone()])) {
            Side::BOTH.into_iter().for_each(|side| found[side][run[side].clone()].fill(Some(sentence.clone())));
        }
    }
    found
}

/// The siblings on each side between two that stayed and are no `is_part`, if they differ and both sides have some.
fn changed_runs(siblings: [&[&Node]; 2], pairings: &[Pairing], is_part: fn(&Node) -> bool) -> Vec<[Range<usize>; 2]> {
    let ends = pairings.iter().filter_map(|pairing| match *pairing {
        Pairing::Same(i, j) | Pairing::Edited(i, j) => {
            (!is_part(siblings[Baseline][i]) || !is_part(siblings[Target][j])).then_some([i, j])
        }
        _ => None,
    });
    let mut runs = Vec::new();
    let mut start = [0, 0];
    for end in ends.chain([siblings.map(<[_]>::len)]) {
        let run = Side::BOTH.map(|side| start[side]..end[side]);
        let [old, new] = Side::BOTH.map(|side| siblings[side][run[side].clone()].iter().map(|node| text_of(node)));
        let has_wording =
            Side::BOTH.iter().any(|side| siblings[*side][run[*side].clone()].iter().any(|it| is_wording(it)));
        if has_wording && run.iter().all(|range| !range.is_empty()) && old.ne(new) {
            runs.push(run);
        }
        start = end.map(|index| index + 1);
    }
    runs
}

fn regrouped(pieces: [&[&Node]; 2]) -> Option<Arc<Sentence>> {
    if !pieces.iter().copied().flatten().all(|node| is_text(node)) {
        return None;
    }
    let [old, new] = pieces.map(|nodes| {
        let mut text = String::new();
        for node in nodes {
            // `1` beside `23` may be two numbers, and then is not `12` beside `3`.
            if text.ends_with(char::is_numeric) && node.name.starts_with(char::is_numeric) {
                text.push('\n');
            }
            text += &node.name;
        }
        text
    });
    (old == new).then(|| Arc::new(Sentence::Regrouped(cut(&old, PREVIEW))))
}

/// The text of some siblings, and the lines of it that each has words on.
struct Passage {
    text: String,
    lines_of: Vec<Range<usize>>,
}

impl Passage {
    fn new(nodes: &[&Node], runs_on: bool) -> Passage {
        let mut passage = Passage { text: String::new(), lines_of: Vec::new() };
        let (mut line, mut previous) = (0, String::new());
        for node in nodes {
            let piece = if is_inline(node) { text_of(node) } else { "\n".to_owned() };
            if !runs_on && may_be_two_blocks(&previous, &piece) {
                passage.text.push('\n');
                line += 1;
            }
            let breaks = |text: &str| text.matches('\n').count();
            let words = piece.trim_end();
            let first = line + breaks(words) - breaks(words.trim_start());
            passage.lines_of.push(first..line + breaks(words) + 1);
            line += breaks(&piece);
            passage.text += &piece;
            previous = piece;
        }
        passage
    }
}

/// Both have words, and neither a space nor a mark joins them.
fn may_be_two_blocks(before: &str, after: &str) -> bool {
    [before, after].iter().all(|text| text.contains(char::is_alphanumeric))
        && !before.ends_with(|c: char| c.is_whitespace() || "([".contains(c))
        && !after.starts_with(|c: char| c.is_whitespace() || ".,;:!?)]".contains(c))
}

fn reworded(nodes: [&[&Node]; 2], is_prose: bool) -> Sentences {
    let is_preformatted =
        nodes.iter().copied().flatten().any(|node| node.role == TEXT_ROLE && node.name.contains('\n'));
    let runs_on = is_prose || is_preformatted;
    let passages = nodes.map(|nodes| Passage::new(nodes, runs_on));
    let lines = passages.each_ref().map(|passage| passage.text.split('\n').collect::<Vec<_>>());
    let sentence = |texts: [String; 2]| {
        let fits = texts.iter().all(|text| !text.trim().is_empty() && text.len() <= LONGEST_SENTENCE);
        (fits && texts[Baseline].trim() != texts[Target].trim()).then(|| Arc::new(Sentence::Reworded(texts)))
    };

    // A piece with several lines may have changed in any of them.
    if passages.iter().flat_map(|passage| &passage.lines_of).any(|lines| lines.len() > 1) {
        let whole = sentence(without_equal_ends(&lines).map(|lines| lines.join("\n")));
        return nodes.map(|nodes| vec![whole.clone(); nodes.len()]);
    }
    let [old, new] = lines.each_ref().map(|lines| lines.iter().map(|line| hash_with(0, line)).collect::<Vec<_>>());
    let traits = |side: Side, index: usize| Traits {
        features: word_hashes(lines[side][index]).take(MAX_FEATURES).collect(),
        ..Traits::default()
    };
    let mut by_line = lines.each_ref().map(|lines| vec![None; lines.len()]);
    for pairing in align(&old, &new, traits) {
        if let Pairing::Edited(i, j) = pairing {
            by_line[Baseline][i] = sentence([lines[Baseline][i].to_owned(), lines[Target][j].to_owned()]);
            by_line[Target][j] = by_line[Baseline][i].clone();
        }
    }
    Side::BOTH.map(|side| passages[side].lines_of.iter().map(|lines| by_line[side][lines.start].clone()).collect())
}

fn without_equal_ends<'a>([old, new]: &'a [Vec<&'a str>; 2]) -> [&'a [&'a str]; 2] {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    [&old[..old.len() - tail], &new[..new.len() - tail]]
}

/// The sentence of a difference that has a piece on each of these sides. Only if all are regrouped is it so itself.
pub fn shared_by(sentences: impl IntoIterator<Item = Option<Arc<Sentence>>>) -> Option<Arc<Sentence>> {
    let mut sentences = sentences.into_iter();
    let first = sentences.next()??;
    sentences.all(|other| other.is_some_and(|other| Arc::ptr_eq(&first, &other))).then_some(first)
}
