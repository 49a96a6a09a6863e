//! Writes the rule that would explain a difference, and no difference with other content.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::pattern::{DIGEST_PREFIX, exactly, in_backticks, with_open_words};
use super::select::stored_node_digest;
use crate::capture::model::Node;
use crate::diff::substitution::Substitution;
use crate::diff::words::{steady_parts, word_ranges};
use crate::diff::{Aspect, Difference, Form, NodeSubject, StyleOrigin, Subject, Value, Verb};
use crate::support::digest::short_digest;
use crate::support::json::{PathStep, format_path};
use crate::support::wording::{cut, has_log_command, is_unprintable, printable};

/// Longer values are named by their digest.
const LONGEST_IN_FULL: usize = 200;
/// A regular expression for a much longer text would be refused when it is read back.
const LONGEST_EXPRESSION: usize = 10_000;
const PREVIEW: usize = 60;
/// This many items of an array with the same change share one rule.
const FEWEST_FOR_ANY_INDEX: usize = 3;

/// A suggested rule, in the forms that let several differences share one.
#[derive(Clone, Debug)]
pub struct SuggestedRule {
    /// One line; two for an edited line of text.
    pub rule: String,
    pub style: Option<StyleRuleParts>,
}

#[derive(Clone, Debug)]
pub struct StyleRuleParts {
    /// The role of the element.
    pub role: String,
    /// The rule's end, such as `[style:color] "#000000" -> "#333333"`, which is the same for any element.
    pub ending: String,
}

pub fn suggest_all(differences: &[&Difference]) -> Vec<SuggestedRule> {
    let mut suggestions: Vec<SuggestedRule> = differences.iter().map(|difference| suggest(difference, false)).collect();
    let mut by_general_rule: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, difference) in differences.iter().enumerate().filter(|(_, it)| matches!(it.subject, Subject::Body(_))) {
        by_general_rule
            .entry((Arc::as_ptr(&difference.section), suggest(difference, true).rule))
            .or_default()
            .push(index);
    }
    for ((_, rule), indexes) in by_general_rule.iter().filter(|(_, indexes)| indexes.len() >= FEWEST_FOR_ANY_INDEX) {
        indexes.iter().for_each(|index| suggestions[*index].rule = rule.clone());
    }
    suggestions
}

pub fn suggest_one(difference: &Difference) -> SuggestedRule {
    suggest(difference, false)
}

pub fn suggest_substitution(Substitution { old, new }: &Substitution) -> String {
    format!("changed words {} -> {}", exactly(old), exactly(new))
}

/// The rule that fits every style that changed through a custom property, if its name is a plain word.
pub fn suggest_custom_property(origin: &StyleOrigin) -> Option<String> {
    let StyleOrigin::CustomProperty { name, .. } = origin else { return None };
    name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)).then(|| format!("changed * [style:{name}]"))
}

/// The rule that fits all the differences of this sort in the same list, table or array. Only a digest makes it exact.
pub fn suggest_batch(difference: &Difference) -> Option<String> {
    let verb = difference.verb.word();
    let subject = match &difference.subject {
        Subject::Body(body) => {
            let path = with_any_index(&body.path);
            return (path != body.path).then(|| format!("{verb} {}", body_target(&path)));
        }
        Subject::Node(subject) => subject,
        _ => return None,
    };
    let field = match &subject.aspect {
        Aspect::Whole | Aspect::Reparented(_) => String::new(),
        Aspect::Field { name, .. } => format!(" [{name}]"),
        Aspect::Visual { .. } => return None,
    };
    let writer = RuleWriter { difference, varying: HashSet::new() };
    let place: String = difference.collection()?.into_iter().map(|node| writer.term(node) + " ").collect();
    Some(format!("{verb} {place}{}{field}", role_word(&subject.node)))
}

/// `rule` with `maybe` before each of its lines.
pub fn as_optional(rule: &str) -> String {
    let lines = rule.lines().map(|line| format!("maybe {}", line.strip_prefix("maybe ").unwrap_or(line)));
    lines.collect::<Vec<_>>().join("\n")
}

/// What goes after `## ` to match `heading` alone.
pub fn suggest_heading(heading: &str) -> String {
    let would_be_misread = has_log_command(heading)
        || heading.contains(|c| c == '*' || is_unprintable(c))
        || heading.starts_with(['`', '#'])
        || heading.trim() != heading
        || (heading.ends_with(')') && ["(on", "(except", "(seen", "(only"].iter().any(|start| heading.contains(start)))
        || heading.split(char::is_whitespace).any(|word| word == "#");
    if would_be_misread { in_backticks(heading) } else { heading.to_owned() }
}

fn suggest(difference: &Difference, any_index: bool) -> SuggestedRule {
    let writer = RuleWriter { difference, varying: difference.varying_words.iter().map(String::as_str).collect() };
    let verb = difference.verb.word();
    let keyed = |key: &str| format!("{verb} {key}{}", writer.values());
    let mut style = None;
    let rule = match &difference.subject {
        Subject::Section => verb.to_owned(),
        Subject::Url => keyed("url"),
        Subject::Status => {
            let [old, new] = [&difference.old, &difference.new].map(|it| it.as_ref().map_or("", |it| &it.text));
            let [old_code, new_code] = [old, new].map(|status| status.split(' ').next().unwrap_or_default());
            if old_code == new_code { keyed("status") } else { format!("changed status {old_code} -> {new_code}") }
        }
        Subject::Request => keyed("request"),
        Subject::Binary => keyed("binary"),
        Subject::Text => keyed("text"),
        Subject::Header(name) => {
            keyed(&format!("header {}", if name.contains(['*', '`', '#']) { in_backticks(name) } else { name.clone() }))
        }
        Subject::Line if difference.is_whole_text() => keyed("text"),
        Subject::Line => {
            let lines = [("removed", &difference.old), ("added", &difference.new)];
            let rules = lines
                .iter()
                .filter_map(|(verb, line)| Some(format!("{verb} text {}", writer.line(&line.as_ref()?.text))));
            rules.collect::<Vec<_>>().join("\n")
        }
        Subject::Body(body) if any_index => keyed(&body_target(&with_any_index(&body.path))),
        Subject::Body(body) => keyed(&body_target(&body.path)),
        Subject::Node(subject) => {
            if let Aspect::Visual { name, .. } = &subject.aspect
                && (name.starts_with("style:") || difference.is_harm())
            {
                style = Some(StyleRuleParts {
                    role: role_word(&subject.node),
                    ending: format!("[{name}]{}", writer.values()),
                });
            }
            format!("{verb} {}", writer.node_rule(subject))
        }
    };
    SuggestedRule { rule, style }
}

fn with_any_index(path: &[PathStep]) -> Vec<PathStep> {
    path.iter().map(|step| if matches!(step, PathStep::Index(_)) { PathStep::AnyIndex } else { step.clone() }).collect()
}

fn body_target(path: &[PathStep]) -> String {
    let path = format_path(path);
    let would_be_misread = has_log_command(&path) || path.contains(|c: char| c.is_whitespace() || is_unprintable(c));
    format!("body {}", if would_be_misread { in_backticks(&path) } else { path })
}

struct RuleWriter<'a> {
    difference: &'a Difference,
    varying: HashSet<&'a str>,
}

impl RuleWriter<'_> {
    fn varying_in(&self, text: &str) -> Vec<Range<usize>> {
        if self.varying.is_empty() {
            return Vec::new();
        }
        word_ranges(text).into_iter().filter(|word| self.varying.contains(&text[word.clone()])).collect()
    }

    /// A pattern with the varying words of `text` left open, if it has any.
    fn open_pattern(&self, text: &str) -> Option<String> {
        if text.len() > LONGEST_EXPRESSION {
            return None;
        }
        let words = self.varying_in(text);
        let parts = steady_parts(text, &words);
        let spaces = |text: &str| text.matches(char::is_whitespace).count();
        (!words.is_empty()).then(|| with_open_words(&parts, spaces(text) > parts.iter().map(|part| spaces(part)).sum()))
    }

    fn text(&self, text: &str) -> String {
        self.open_pattern(text).unwrap_or_else(|| exactly(text))
    }

    fn value(&self, value: &Value) -> String {
        let literal = value.literal();
        match self.open_pattern(&value.text).filter(|_| value.form != Form::JsonContainer) {
            Some(pattern) => pattern,
            None if literal.len() > LONGEST_IN_FULL => format!("{DIGEST_PREFIX}{}", short_digest(&*literal)),
            None if value.form == Form::Text => exactly(&literal),
            None => in_backticks(&literal),
        }
    }

    fn line(&self, text: &str) -> String {
        if text.len() > LONGEST_EXPRESSION {
            format!("{DIGEST_PREFIX}{}  # {}", short_digest(text), printable(&cut(text, PREVIEW)))
        } else {
            self.text(text)
        }
    }

    /// ` OLD -> NEW` or ` = VALUE`, with a comment where a digest hides what it stands for.
    fn values(&self) -> String {
        let Difference { verb, old, new, .. } = self.difference;
        let text = match (old, new, verb) {
            (Some(old), Some(new), Verb::Changed) => format!(" {} -> {}", self.value(old), self.value(new)),
            // A new object with a varying field in it has no one content.
            (_, Some(value), _) | (Some(value), None, _)
                if value.form == Form::JsonContainer && !self.varying.is_empty() =>
            {
                String::new()
            }
            (_, Some(value), _) | (Some(value), None, _) => format!(" = {}", self.value(value)),
            (None, None, _) => String::new(),
        };
        if text.contains(&format!(" {DIGEST_PREFIX}")) {
            format!("{text}  # {}", printable(&self.difference.values(true)))
        } else {
            text
        }
    }

    fn term(&self, node: &Node) -> String {
        match &*node.name {
            "" => role_word(node),
            name if name.len() > LONGEST_IN_FULL && self.varying.is_empty() => {
                format!("{} {}", role_word(node), starting_like(name))
            }
            name => format!("{} {}", role_word(node), self.text(name)),
        }
    }

    fn node_rule(&self, subject: &NodeSubject) -> String {
        // A control's name may hold the very words that vary, or change with them.
        let outer = |node: &&Arc<Node>| if self.varying.is_empty() { self.term(node) } else { role_word(node) };
        let place: String = subject.place().iter().map(|node| outer(node) + " ").collect();
        let node = &*subject.node;
        let rule = match &subject.aspect {
            Aspect::Whole if self.difference.section.has_fields => self.whole_field(node) + &self.values(),
            Aspect::Whole | Aspect::Reparented(_) => {
                self.whole(node, matches!(subject.aspect, Aspect::Whole)) + &self.values()
            }
            Aspect::Field { name, .. } if name == "name" && self.difference.verb == Verb::Changed => {
                // Only a node with a value has another text that these two could be taken for.
                let field = if node.value.is_empty() && node.attrs.is_empty() { "" } else { " [name]" };
                format!("{}{field}{}", role_word(node), self.values())
            }
            Aspect::Field { name, .. } | Aspect::Visual { name, .. } => {
                format!("{} [{name}]{}", self.term(node), self.values())
            }
        };
        // Alone, these words are targets of their own.
        let is_keyword = place.is_empty() && matches!(&*node.role, "text" | "url");
        format!(
            "{place}{}",
            if is_keyword { rule.replacen(&node.role, &format!("{} [role={0}]", node.role), 1) } else { rule }
        )
    }

    /// A field is known by its name. What one that went held no longer matters, and the value of one that came follows.
    fn whole_field(&self, field: &Node) -> String {
        let is_told_in_full = self.difference.verb == Verb::Removed || field.children.is_empty();
        match self.filters(field).filter(|_| is_told_in_full && field.name.len() <= LONGEST_IN_FULL) {
            Some(filters) => self.term(field) + &filters,
            None if self.varying.is_empty() => format!("{} [digest={}]", self.term(field), stored_node_digest(field)),
            None => self.term(field),
        }
    }

    fn whole(&self, outer: &Node, may_unwrap: bool) -> String {
        let (wrappers, inner) = if may_unwrap { outer.unwrapped() } else { (Vec::new(), outer) };
        let is_plain = inner.children.is_empty() && inner.value.is_empty() && inner.name.len() <= LONGEST_IN_FULL;
        let terms = wrappers.iter().copied().chain([inner]).map(|node| Some(self.term(node) + &self.filters(node)?));
        if let Some(terms) = terms.collect::<Option<Vec<_>>>().filter(|_| is_plain) {
            return format!("{} exactly", terms.join(" "));
        }
        let content = outer.content();
        match self.open_pattern(&content) {
            Some(pattern) => format!("{} containing {pattern}", role_word(outer)),
            None if !self.varying.is_empty() => format!("{} containing {}", role_word(outer), exactly(&content)),
            None if outer.name.is_empty() && !content.is_empty() => {
                format!(
                    "{} containing {} [digest={}]",
                    role_word(outer),
                    starting_like(&content),
                    stored_node_digest(outer)
                )
            }
            None => format!("{} [digest={}]", self.term(outer), stored_node_digest(outer)),
        }
    }

    /// `None` if an attribute cannot be written as one word.
    fn filters(&self, node: &Node) -> Option<String> {
        let filter = |(key, value): &(String, String)| {
            let is_word = !has_log_command(value)
                && !value.contains(|c: char| c == '*' || c.is_whitespace() || is_unprintable(c))
                && value.len() <= LONGEST_IN_FULL;
            is_word.then(|| format!(" [{key}={}]", steady_parts(value, &self.varying_in(value)).join("*")))
        };
        node.attrs.iter().map(filter).collect()
    }
}

/// A pattern that shows how `text` begins. A digest beside it makes the rule exact.
fn starting_like(text: &str) -> String {
    let start: String = text.chars().take_while(|c| *c != '*' && !is_unprintable(*c)).take(PREVIEW).collect();
    // Quotes have no escape for a CI system's command, so the preview ends before one.
    let start = if has_log_command(&start) { start.split(['#', ':']).next().unwrap_or_default().into() } else { start };
    if start == text { exactly(text) } else { crate::capture::model::quoted(&(start + "*")) }
}

/// Roles come from Chrome, but tags come from the page.
fn role_word(node: &Node) -> String {
    let is_word = node.role.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
        && !matches!(&*node.role, "" | "exactly" | "containing" | "->");
    if is_word { node.role.clone() } else { "*".into() }
}
