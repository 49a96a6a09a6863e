//! Finds the few rules that may fit a difference. Recorded rules are exact, and there may be thousands of them.

use std::borrow::Cow;
use std::collections::HashMap;

use super::select::stored_node_digest;
use super::syntax::{Rule, Target, Values};
use crate::diff::{Aspect, Difference, Subject};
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
    }

    pub fn is_empty(&self) -> bool {
        self.general.is_empty() && self.by_text.is_empty() && self.by_digest.is_empty()
    }

    /// Every rule that selects `difference`, among others.
    pub fn near(&self, difference: &Difference) -> impl Iterator<Item = &IndexedRule<'a>> {
        let mut lists = vec![&self.general];
        let mut look_up = |text: &str| lists.extend(self.by_text.get(text));
        for value in difference.old.iter().chain(&difference.new).filter(|_| !self.by_text.is_empty()) {
            look_up(&value.text);
            look_up(&value.literal());
        }
        match &difference.subject {
            Subject::Body(body) if !self.by_text.is_empty() => look_up(&format_path(&body.path)),
            Subject::Node(subject) => {
                let counterpart = match &subject.aspect {
                    Aspect::Field { counterpart, .. } => Some(counterpart),
                    _ => None,
                };
                for node in [&subject.node].into_iter().chain(counterpart) {
                    lists.extend(self.by_text.get(&*node.name));
                    if !self.by_digest.is_empty() {
                        lists.extend(self.by_digest.get(&*stored_node_digest(node)));
                    }
                }
            }
            _ => {}
        }
        lists.into_iter().flatten()
    }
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
