//! A parsed `.differences` file.

use std::sync::{Arc, LazyLock};

use super::batch::BatchLimit;
use super::pattern::Pattern;
use super::scope::{Limit, Scope};
use crate::diff::{HARM, Verb};
use crate::sources::journey::Window;
use crate::support::diagnostic::Location;
use crate::support::json::PathStep;

/// The two kinds of file that rules are written for. A target means something else in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Dialect {
    /// Journeys and pages.
    Journey,
    /// `.http` files.
    Http,
}

#[derive(Debug, Default)]
pub struct RuleFile {
    pub includes: Vec<Include>,
    pub rules: Vec<Arc<Rule>>,
    /// The lines that start a section.
    pub heading_lines: Vec<usize>,
}

#[derive(Debug)]
pub struct Include {
    pub path: String,
    pub is_optional: bool,
    pub line: usize,
    pub source: String,
}

#[derive(Debug)]
pub struct Heading {
    /// As written, with its scope and without its comment.
    pub text: String,
    /// The same without its scope.
    pub glob: String,
    pub pattern: Pattern,
    pub scope: Scope,
}

/// A rule's heading and text, by which it is found again in a file that has been edited since.
pub type RuleIdentity = (String, String);

#[derive(Debug)]
pub struct Rule {
    pub location: Location,
    /// As written, without its comment.
    pub text: String,
    /// The same without `maybe` and without its limit.
    pub pattern: String,
    pub heading: Option<Arc<Heading>>,
    pub limit: Option<Limit>,
    /// The same limit with its digests, if it has any.
    pub batch: Option<BatchLimit>,
    pub maybe: bool,
    /// `None` is `ignore`.
    pub verb: Option<Verb>,
    pub values: Values,
    pub journey_target: Result<Target, String>,
    pub http_target: Result<Target, String>,
}

#[derive(Debug)]
pub enum Values {
    Any,
    /// `OLD -> NEW`.
    Both(Pattern, Pattern),
    /// `= VALUE`: the target's value, or the baseline's if the target has none.
    One(Pattern),
}

#[derive(Debug)]
pub enum Target {
    /// The section as a whole.
    None,
    Url,
    Text,
    Line(Pattern),
    /// Any text in which the old value became the new one.
    Words,
    Status,
    Header(Pattern),
    Body(Vec<PathStep>),
    Binary,
    Request,
    Nodes(Selector),
}

/// The last term is the subject; the others are its ancestors, at any distance.
#[derive(Debug)]
pub struct Selector(pub Vec<Term>);

#[derive(Debug)]
pub struct Term {
    pub role: Pattern,
    pub name: Option<Pattern>,
    pub filters: Vec<Filter>,
    /// `containing TEXT`.
    pub content: Option<Pattern>,
    /// `exactly`: the node has nothing that the term does not list.
    pub is_closed: bool,
}

#[derive(Debug)]
pub struct Filter {
    pub key: String,
    pub value: Option<Pattern>,
}

impl Filter {
    /// It names something that only a screenshot shows.
    pub fn is_visual(&self) -> bool {
        matches!(&*self.key, "pixels" | "size" | "text" | HARM) || self.key.starts_with("style:")
    }
}

impl Rule {
    pub fn target(&self, dialect: Dialect) -> &Result<Target, String> {
        if dialect == Dialect::Journey { &self.journey_target } else { &self.http_target }
    }

    pub fn heading_text(&self) -> &str {
        self.heading.as_ref().map_or("", |heading| &heading.glob)
    }

    pub fn scope(&self) -> &Scope {
        static EVERYWHERE: LazyLock<Scope> = LazyLock::new(Scope::default);
        self.heading.as_ref().map_or(&EVERYWHERE, |heading| &heading.scope)
    }

    /// The windows that it is for, if it says. Recording gives every rule a limit, and names no default window.
    pub fn windows(&self) -> Option<Vec<Window>> {
        match &self.scope().windows[..] {
            [] => self.limit.as_ref().map(|_| vec![Window::default()]),
            named => Some(named.to_vec()),
        }
    }

    /// The one heading that it applies under, if there is only one.
    pub fn exact_heading(&self) -> Option<&str> {
        self.heading.as_ref()?.pattern.as_exact()
    }

    pub fn identity(&self) -> RuleIdentity {
        (self.heading.as_ref().map(|heading| heading.text.clone()).unwrap_or_default(), self.text.clone())
    }

    pub fn applies_under(&self, heading: &str) -> bool {
        self.heading.as_ref().is_none_or(|own| own.pattern.matches(heading))
    }

    pub fn names_a_look(&self) -> bool {
        let Ok(Target::Nodes(Selector(terms))) = &self.journey_target else { return false };
        terms.iter().flat_map(|term| &term.filters).any(Filter::is_visual)
    }

    /// Whether it may be there for a screenshot's sake alone.
    pub fn may_be_about_pixels(&self) -> bool {
        let masks = self.verb.is_none() && matches!(self.journey_target, Ok(Target::Nodes(_)));
        masks || self.names_a_look() || self.heading_text().contains("screenshot")
    }
}
