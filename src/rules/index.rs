//! Finds the few rules that may fit a difference. Recorded rules are exact, and there may be thousands of them.
//!
//! A rule with a glob or a regular expression is found by the rarest piece of plain text that it needs.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::lazy_regex::{Alternatives, fold_case};
use super::pattern::Pattern;
use super::select::stored_node_digest;
use super::syntax::{Rule, Selector, Target, Values};
use crate::capture::model::Node;
use crate::diff::{Aspect, Difference, NodeSubject, Subject};
use crate::support::json::{PathStep, format_path};

#[derive(Clone, Copy)]
pub struct IndexedRule<'a> {
    /// Its place in the rule set.
    pub number: usize,
    pub rule: &'a Rule,
    pub target: &'a Target,
}

#[derive(Default)]
pub struct RuleIndex<'a> {
    general: Vec<IndexedRule<'a>>,
    /// Of `general`. It is built at the first look-up, when all the rules are in.
    by_piece: OnceLock<PieceIndex>,
    /// By a name, line, path or value that a difference must have.
    by_text: HashMap<Cow<'a, str>, Vec<IndexedRule<'a>>>,
    by_digest: HashMap<&'a str, Vec<IndexedRule<'a>>>,
}

impl<'a> RuleIndex<'a> {
    pub fn insert(&mut self, entry: IndexedRule<'a>) {
        let list = match (needed_digest(entry), needed_text(entry)) {
            (Some(digest), _) => self.by_digest.entry(digest).or_default(),
            (None, Some(text)) => self.by_text.entry(text).or_default(),
            (None, None) => &mut self.general,
        };
        list.push(entry);
        self.by_piece.take();
    }

    pub fn is_empty(&self) -> bool {
        self.general.is_empty() && self.by_text.is_empty() && self.by_digest.is_empty()
    }

    /// Every rule that selects `difference`, among others.
    pub fn near(&self, difference: &Difference) -> impl Iterator<Item = &IndexedRule<'a>> {
        let mut lists = Vec::new();
        let mut look_up = |text: &str| lists.extend(self.by_text.get(text));
        for value in difference.old.iter().chain(&difference.new).filter(|_| !self.by_text.is_empty()) {
            look_up(&value.text);
            look_up(&value.literal());
        }
        match &difference.subject {
            Subject::Body(body) if !self.by_text.is_empty() => look_up(&format_path(&body.path)),
            Subject::Node(subject) => {
                for node in own_nodes(subject) {
                    lists.extend(self.by_text.get(&*node.name));
                    if !self.by_digest.is_empty() {
                        lists.extend(self.by_digest.get(&*stored_node_digest(node)));
                    }
                }
            }
            _ => {}
        }
        let general = self.by_piece.get_or_init(|| PieceIndex::new(&self.general)).near(difference);
        general.into_iter().map(|place| &self.general[place]).chain(lists.into_iter().flatten())
    }
}

/// Places in a list of rules, by the pieces of text that they need. Case is ignored.
struct PieceIndex {
    /// Those that need none.
    always: Vec<usize>,
    pieces: AhoCorasick,
    /// One list for each of `pieces`.
    needing: Vec<Vec<usize>>,
    /// A rule asks for all the text inside a node, which is costly to gather.
    needs_content: bool,
}

impl PieceIndex {
    fn new(rules: &[IndexedRule]) -> PieceIndex {
        let needed: Vec<Vec<Alternatives>> = rules.iter().map(|rule| needed_pieces(*rule)).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in needed.iter().flatten().flatten() {
            *uses.entry(piece).or_default() += 1;
        }
        let commonness = |pieces: &&Alternatives| pieces.iter().map(|piece| uses[&**piece]).sum::<usize>();
        let mut always = Vec::new();
        let mut by_piece: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, choices) in needed.iter().enumerate() {
            match choices.iter().min_by_key(commonness) {
                Some(rarest) => {
                    rarest.iter().for_each(|piece| by_piece.entry(fold_case(piece)).or_default().push(place))
                }
                None => always.push(place),
            }
        }
        let (pieces, needing): (Vec<String>, _) = by_piece.into_iter().unzip();
        // The index serves one section, so the automaton that is quickest to build is the best.
        let pieces = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(pieces);
        let needs_content = rules.iter().any(|rule| needed_content(*rule).is_some());
        PieceIndex { always, pieces: pieces.expect("the rules hold less than 2 GB of text"), needing, needs_content }
    }

    fn near(&self, difference: &Difference) -> Vec<usize> {
        let mut found = BTreeSet::new();
        let mut search = |text: &str| {
            found.extend(self.pieces.find_overlapping_iter(&fold_case(text)).map(|piece| piece.pattern().as_usize()));
        };
        if !self.needing.is_empty() {
            difference.old.iter().chain(&difference.new).for_each(|value| search(&value.text));
            if let Some(subject) = difference.node() {
                subject.ancestors.iter().for_each(|ancestor| search(&ancestor.name));
                for node in own_nodes(subject) {
                    search(&node.name);
                    if self.needs_content {
                        search(&node.content());
                    }
                }
            }
        }
        let needing = found.into_iter().flat_map(|piece| &self.needing[piece]);
        self.always.iter().chain(needing).copied().collect()
    }
}

/// The node, and what it became.
fn own_nodes(subject: &NodeSubject) -> impl Iterator<Item = &Arc<Node>> {
    let counterpart = match &subject.aspect {
        Aspect::Field { counterpart, .. } => Some(counterpart),
        _ => None,
    };
    [&subject.node].into_iter().chain(counterpart)
}

/// What the texts that [`PieceIndex::near`] searches have to contain.
fn needed_pieces(entry: IndexedRule) -> Vec<Alternatives> {
    let mut patterns: Vec<&Pattern> = match &entry.rule.values {
        Values::Any => Vec::new(),
        Values::Both(old, new) => vec![old, new],
        Values::One(value) => vec![value],
    };
    match entry.target {
        Target::Line(line) => patterns.push(line),
        Target::Nodes(Selector(terms)) => patterns.extend(terms.iter().filter_map(|term| term.name.as_ref())),
        _ => {}
    }
    patterns.into_iter().chain(needed_content(entry)).flat_map(Pattern::needed).collect()
}

fn needed_content(IndexedRule { rule, target, .. }: IndexedRule<'_>) -> Option<&Pattern> {
    let (Some(_), Target::Nodes(selector)) = (rule.verb, target) else { return None };
    selector.subject().content.as_ref()
}

fn needed_digest(IndexedRule { rule, target, .. }: IndexedRule<'_>) -> Option<&str> {
    let (Some(_), Target::Nodes(selector)) = (rule.verb, target) else { return None };
    selector.subject().filters.iter().find(|filter| filter.key == "digest")?.value.as_ref()?.as_exact()
}

fn needed_text(IndexedRule { rule, target, .. }: IndexedRule<'_>) -> Option<Cow<'_, str>> {
    let value = match &rule.values {
        Values::Any => None,
        Values::Both(pattern, _) | Values::One(pattern) => pattern.as_exact(),
    };
    let is_plain = |step: &PathStep| matches!(step, PathStep::Key(_) | PathStep::Index(_));
    match target {
        Target::Line(line) => line.as_exact().map(Cow::from),
        // `ignore` covers what is below its subject too.
        _ if rule.verb.is_none() => None,
        Target::Body(path) if path.iter().all(is_plain) => Some(format_path(path).into()),
        Target::Body(_) => value.map(Cow::from),
        Target::Nodes(selector) => {
            selector.subject().name.as_ref().and_then(|it| it.as_exact()).or(value).map(Cow::from)
        }
        _ => None,
    }
}
