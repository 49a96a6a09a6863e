//! Whether one rule's target selects one difference.

use std::sync::Arc;

use super::pattern::Pattern;
use super::syntax::{Filter, Rule, Selector, Target, Term, Values};
use crate::capture::model::Node;
use crate::diff::substitution::Substitution;
use crate::diff::{Aspect, Difference, NodeSubject, StyleOrigin, Subject, Value, Verb};
use crate::support::digest::short_digest;
use crate::support::json::PathStep;

pub fn is_for_whole_text(rule: &Rule, target: &Target) -> bool {
    matches!(target, Target::None | Target::Text) && matches!(rule.verb, None | Some(Verb::Changed))
}

/// Whether the rule is about a changed text as a whole, and fits these two.
pub fn selects_whole_text(rule: &Rule, target: &Target, [old, new]: &[String; 2]) -> bool {
    is_for_whole_text(rule, target)
        && match &rule.values {
            Values::Any => true,
            Values::Both(was, is) => was.matches(old) && is.matches(new),
            Values::One(is) => is.matches(new),
        }
}

pub fn selects(rule: &Rule, target: &Target, difference: &Difference) -> bool {
    let Difference { verb, subject, old, new, .. } = difference;
    if let (Target::Words, Values::Both(was, is)) = (target, &rule.values) {
        return was.as_exact().zip(is.as_exact()).is_some_and(|(was, is)| Substitution::explains(was, is, difference));
    }
    let ignores = rule.verb.is_none();
    let is_verb = ignores || rule.verb == Some(*verb);
    let is_selected = is_verb
        && match (target, subject) {
            (Target::None, Subject::Section) => true,
            (Target::None, Subject::Line) => false,
            (Target::None, _) => ignores || matches!(verb, Verb::Changed | Verb::Moved),
            (Target::Url, Subject::Url) | (Target::Text, Subject::Text) | (Target::Status, Subject::Status) => true,
            (Target::Binary, Subject::Binary) | (Target::Request, Subject::Request) => true,
            (Target::Header(pattern), Subject::Header(name)) => pattern.matches(name),
            (Target::Line(pattern), Subject::Line) => {
                old.iter().chain(new).all(|line| pattern.matches(&line.text)) && (ignores || *verb != Verb::Changed)
            }
            (Target::Line(pattern), Subject::Node(it)) => it.node.role == "text" && pattern.matches(&it.node.name),
            (Target::Body(path), Subject::Body(body)) => path_fits(path, &body.path, ignores),
            (Target::Nodes(selector), Subject::Node(it)) if selector.names_origin_of(difference) => {
                selector.matches(&it.ancestors, &it.node, "")
            }
            (Target::Nodes(selector), Subject::Node(it)) if ignores => selector.covers(it),
            (Target::Nodes(selector), Subject::Node(it)) => selector.selects(it, *verb),
            (Target::Nodes(selector), Subject::Status) => means_page_status(rule, selector),
            _ => false,
        };
    is_selected && values_fit(&rule.values, difference)
}

/// `status` is a role too, so it is the page's status only where the rule can mean nothing else.
fn means_page_status(rule: &Rule, Selector(terms): &Selector) -> bool {
    let [Term { role, name: None, content: None, is_closed: false, filters }] = &terms[..] else { return false };
    let is_under_open = rule.heading_text().split_whitespace().any(|word| word.trim_matches(['*', '`']) == "open");
    role.as_exact() == Some("status")
        && filters.is_empty()
        && (is_under_open || matches!(rule.values, Values::Both(..)))
}

fn values_fit(values: &Values, difference: &Difference) -> bool {
    let fits = |pattern: &Pattern, value: Option<&Value>| {
        let code =
            value.filter(|_| matches!(difference.subject, Subject::Status)).and_then(|it| it.text.split(' ').next());
        value.is_some_and(|value| pattern.matches_value(value)) || code.is_some_and(|code| pattern.matches(code))
    };
    let (old, new) = (difference.old.as_ref(), difference.new.as_ref());
    match values {
        Values::Any => true,
        Values::Both(was, is) => fits(was, old) && fits(is, new),
        Values::One(pattern) => fits(pattern, new.or(old)),
    }
}

/// With `or_below`, a path also fits everything under it.
fn path_fits(pattern: &[PathStep], path: &[PathStep], or_below: bool) -> bool {
    // How much of the path the steps so far can have used up.
    let mut reached = vec![0];
    for step in pattern {
        let fits = |at: &usize| match (step, &path[*at]) {
            (PathStep::AnyIndex, PathStep::Index(_)) | (PathStep::AnyKey, PathStep::Key(_)) => true,
            (PathStep::Descendant(wanted), PathStep::Key(key)) => wanted == key,
            (step, actual) => step == actual,
        };
        match (step, reached.first()) {
            (_, None) => return false,
            (PathStep::Descendant(_), Some(first)) => reached = (*first..path.len()).collect(),
            _ => reached.retain(|at| *at < path.len()),
        }
        reached.retain(fits);
        reached.iter_mut().for_each(|at| *at += 1);
    }
    reached.last().is_some_and(|used| or_below || *used == path.len())
}

/// What `[digest=…]` holds. Rule files store it, so neither the outline nor the hash may change.
pub fn stored_node_digest(node: &Node) -> String {
    short_digest(node.outline())
}

impl Term {
    /// `excused` is a field whose filter only names it, and so asks nothing of the node.
    fn matches(&self, node: &Node, excused: &str) -> bool {
        let passes = |filter: &Filter| match (&*filter.key, &filter.value) {
            (key, _) if key == excused || filter.is_visual() || (key == "attrs" && !excused.is_empty()) => true,
            ("digest", Some(digest)) => digest.matches(&stored_node_digest(node)),
            (key, value) => {
                node.field(key).is_some_and(|actual| value.as_ref().is_none_or(|value| value.matches(actual)))
            }
        };
        let has_nothing_else = || {
            let is_named_alike = node.name.is_empty() == self.name.is_none();
            is_named_alike
                && node.children.is_empty()
                && (node.value.is_empty() || self.lists("value"))
                && self.lists_attributes_of(node)
        };
        self.role.matches(&node.role)
            && self.name.as_ref().is_none_or(|name| !node.name.is_empty() && name.matches(&node.name))
            && self.content.as_ref().is_none_or(|content| content.matches(&node.content()))
            && self.filters.iter().all(passes)
            && (!self.is_closed || has_nothing_else())
    }

    fn lists(&self, key: &str) -> bool {
        self.filters.iter().any(|filter| filter.key == key)
    }

    fn lists_attributes_of(&self, node: &Node) -> bool {
        node.attrs.iter().all(|(key, _)| self.lists(key))
    }

    fn looks(&self) -> impl Iterator<Item = &Filter> {
        self.filters.iter().filter(|filter| filter.is_visual())
    }

    fn names_visual_aspect(&self, name: &str) -> bool {
        self.looks().any(|filter| Pattern::glob(&filter.key).matches(name))
    }
}

impl Selector {
    pub fn subject(&self) -> &Term {
        self.0.last().expect("a selector has a term")
    }

    pub fn is_exact(&self) -> bool {
        self.subject().is_closed || self.subject().lists("digest")
    }

    pub fn lists_attributes_of(&self, ancestor: &Node) -> bool {
        let outer = &self.0[..self.0.len() - 1];
        ancestor.attrs.is_empty()
            || outer.iter().any(|term| term.lists_attributes_of(ancestor) && term.matches(ancestor, ""))
    }

    fn matches(&self, ancestors: &[Arc<Node>], node: &Node, excused: &str) -> bool {
        let mut ancestors = ancestors.iter();
        let outer = &self.0[..self.0.len() - 1];
        self.subject().matches(node, excused)
            && outer.iter().all(|term| ancestors.any(|ancestor| term.matches(ancestor, "")))
    }

    /// Whether it has `[style:--NAME]` for the custom property through which a style changed.
    fn names_origin_of(&self, difference: &Difference) -> bool {
        let Some(StyleOrigin::CustomProperty { name, .. }) = &difference.origin else { return false };
        self.subject().lists(&format!("style:{name}"))
    }

    /// For `ignore`: the node itself, or anything above it.
    fn covers(&self, it: &NodeSubject) -> bool {
        let is_in_scope = self.subject().looks().next().is_none()
            || matches!(&it.aspect, Aspect::Visual { name, .. } if self.subject().names_visual_aspect(name));
        let within = |ancestors: &[Arc<Node>], node: &Node| {
            self.matches(ancestors, node, "")
                || (0..ancestors.len()).any(|depth| self.matches(&ancestors[..depth], &ancestors[depth], ""))
        };
        is_in_scope
            && match &it.aspect {
                Aspect::Field { counterpart, .. } => {
                    let keeps_role = it.node.role == counterpart.role;
                    within(&it.ancestors, &it.node) || (keeps_role && self.matches(&it.ancestors, counterpart, ""))
                }
                Aspect::Reparented(now) => within(&it.ancestors, &it.node) && within(now, &it.node),
                Aspect::Whole | Aspect::Visual { .. } => within(&it.ancestors, &it.node),
            }
    }

    fn selects(&self, NodeSubject { ancestors, node, aspect }: &NodeSubject, verb: Verb) -> bool {
        let term = self.subject();
        match aspect {
            Aspect::Visual { name, .. } => self.matches(ancestors, node, "") && term.names_visual_aspect(name),
            _ if term.looks().next().is_some() => false,
            Aspect::Whole | Aspect::Reparented(_) => self.matches(ancestors, node, ""),
            Aspect::Field { name, counterpart, .. } if verb == Verb::Changed => {
                let mut named = term.filters.iter().filter(|filter| filter.value.is_none()).peekable();
                let is_this_field = named.peek().is_none() || named.any(|filter| filter.key == *name);
                is_this_field
                    && (self.matches(ancestors, node, "")
                        || (name == "name" && self.matches(ancestors, counterpart, "")))
            }
            // Its filters describe a whole node, and name no attribute that came or went.
            Aspect::Field { .. } if term.is_closed => false,
            Aspect::Field { name, counterpart, .. } => {
                let is_only_attribute =
                    name != "name" && name != "value" && (node.attrs.is_empty() || counterpart.attrs.is_empty());
                let is_named = term
                    .filters
                    .iter()
                    .any(|filter| filter.key == *name || (filter.key == "attrs" && is_only_attribute));
                is_named && [node, counterpart].iter().any(|node| self.matches(ancestors, node, name))
            }
        }
    }
}
