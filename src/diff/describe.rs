//! Says a difference as a person would.

use std::fmt;
use std::sync::Arc;

use super::difference::{Aspect, Difference, Form, NodeSubject, StyleOrigin, Subject, Value, Verb};
use super::previews::is_usual_for_a_preview;
use super::role_words::{spoken_role, with_spoken_roles};
use crate::capture::model::Side;
use crate::capture::model::{LANDMARK_ROLES, Node, TEXT_ROLE, quoted};
use crate::support::json::{Json, format_path};
use crate::support::wording::cut;

const SHOWN: usize = 90;
/// Characters kept before the first change in a long value.
const LEAD: usize = 30;
/// Reports keep this much of a value or subtree.
const KEPT: usize = 20_000;

const COLLECTION_ROLES: [&str; 12] = [
    "list",
    "DescriptionList",
    "table",
    "LayoutTable",
    "grid",
    "treegrid",
    "combobox",
    "listbox",
    "menu",
    "tree",
    "tablist",
    "feed",
];
/// The fields of which a page may have many that are alike.
const LISTED_FIELDS: [&str; 5] = ["anchor", "field", "option", "file", "property"];

impl NodeSubject {
    /// The ancestors that tell a person where the node is: landmarks, dialogs and frames, and controls and fields around it.
    pub fn place(&self) -> Vec<&Arc<Node>> {
        places_among(&self.ancestors)
    }
}

fn places_among(ancestors: &[Arc<Node>]) -> Vec<&Arc<Node>> {
    let is_region = |node: &Node| {
        LANDMARK_ROLES.contains(&&*node.role) || matches!(&*node.role, "dialog" | "alertdialog" | "Iframe")
    };
    let is_control =
        |node: &Node| matches!(&*node.role, "button" | "link" | "combobox" | "listbox" | "alert" | "status" | "tab");
    let is_field = |node: &Node| matches!(&*node.role, "json-ld" | "property" | "field" | "sitemap");
    ancestors.iter().filter(|node| is_region(node) || is_control(node) || is_field(node)).collect()
}

impl Difference {
    /// The list, table or menu that this is an item of, after the ancestors that tell where that is. Fields, and the
    /// pieces of regrouped text, are a collection by themselves.
    pub(crate) fn collection(&self) -> Option<Vec<&Arc<Node>>> {
        let subject = self.node()?;
        let is_listed_field = self.section.has_fields && LISTED_FIELDS.contains(&&*subject.node.role);
        if is_listed_field || self.is_regrouping() {
            return Some(subject.place());
        }
        let depth = subject.ancestors.iter().rposition(|node| COLLECTION_ROLES.contains(&&*node.role))?;
        let mut path = places_among(&subject.ancestors[..depth]);
        path.push(&subject.ancestors[depth]);
        Some(path)
    }

    /// What a summary says before the change itself: the state of the page, the read, and each of `place`.
    pub(crate) fn lead_in(&self, place: &[&Arc<Node>]) -> String {
        let state = if self.section.state.is_empty() { String::new() } else { format!("{}, ", self.section.state) };
        let read = match self.section.heading_at_rest() {
            _ if !self.section.is_page => "",
            "get title" => "title > ",
            "get hidden-text" => "hidden text > ",
            _ => "",
        };
        place.iter().fold(state + read, |text, ancestor| format!("{text}{} > ", ancestor.spoken_headline()))
    }

    /// How its own summary begins.
    pub(crate) fn place_in_words(&self) -> String {
        self.lead_in(&self.node().map(NodeSubject::place).unwrap_or_default())
    }

    /// Tells the whole sentence that this is a piece of.
    pub(crate) fn as_sentence(&self, [old, new]: &[String; 2]) -> String {
        let [old, new] = [old, new].map(|text| Some(Value::text(text.trim())));
        let whole = Difference::of_values(&self.section, Subject::Text, old, new);
        format!("{}changed text {}", self.place_in_words(), whole.values(true))
    }
}

impl fmt::Display for StyleOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StyleOrigin::CustomProperty { name, old, new } => {
                write!(f, "{name} {} -> {}", cut(old, SHOWN), cut(new, SHOWN))
            }
            StyleOrigin::Rule { selector } => write!(f, "style rule {}", cut(selector, SHOWN)),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place_in_words())?;
        let verb = self.verb.word();
        let what = match &self.subject {
            Subject::Section => return write!(f, "{verb} the whole read"),
            Subject::Node(subject) if self.section.has_fields => return self.describe_field(f, subject),
            Subject::Node(subject) => return self.describe_node(f, subject),
            Subject::Body(body) if self.verb == Verb::Moved => {
                let item = body.item.as_ref().expect("a moved item is kept");
                return write!(
                    f,
                    "moved body {} to {}: {}",
                    format_path(&body.path),
                    format_path(&item.paths[Side::Target]),
                    cut(&item.values[Side::Baseline].literal(), SHOWN)
                );
            }
            Subject::Body(body) => format!("body {}", format_path(&body.path)),
            Subject::Header(name) => format!("header {name}"),
            Subject::Line | Subject::Text => "text".into(),
            Subject::Url => "url".into(),
            Subject::Status => {
                self.what_became_of_the_page().iter().try_for_each(|fate| write!(f, "{fate}: "))?;
                "status".into()
            }
            Subject::Request => "request".into(),
            Subject::Binary => "binary".into(),
        };
        write!(f, "{verb} {what} {}", self.values(!matches!(self.subject, Subject::Status)))
    }
}

impl Difference {
    /// For a change in the status of a listed or crawled page.
    fn what_became_of_the_page(&self) -> Option<&'static str> {
        let [old, new] = [&self.old, &self.new].map(|status| status.as_ref()?.text.parse::<u16>().ok());
        match old.zip(new).filter(|_| self.section.is_page)? {
            (404 | 410, ..400) => Some("new page"),
            (..400, 404 | 410) => Some("lost page"),
            (..400, 400..) => Some("broken page"),
            _ => None,
        }
    }

    fn describe_field(&self, f: &mut fmt::Formatter<'_>, subject: &NodeSubject) -> fmt::Result {
        let Node { role, name, .. } = &*subject.node;
        write!(f, "{} {role}", self.verb.word())?;
        // A name is often an address, which differs from the next at its end.
        if !name.is_empty() {
            write!(f, " {}", quoted(&cut(name, 2 * SHOWN)))?;
        }
        match &subject.aspect {
            Aspect::Field { name, .. } if name != "value" || self.verb != Verb::Changed => {
                write!(f, " {name} {}", self.values(false))?
            }
            _ if self.old.is_some() || self.new.is_some() => write!(f, ": {}", self.values(true))?,
            _ => subject.node.attr("action").iter().try_for_each(|action| write!(f, " that goes to {action}"))?,
        }
        f.write_str(if is_usual_for_a_preview(self) { " (usual for a preview)" } else { "" })
    }

    fn describe_node(&self, f: &mut fmt::Formatter<'_>, subject: &NodeSubject) -> fmt::Result {
        let (verb, node) = (self.verb.word(), &subject.node);
        match &subject.aspect {
            Aspect::Whole | Aspect::Reparented(_) if self.verb == Verb::Moved => {
                let place = self.new.as_ref().map_or("", |place| &place.text);
                write!(f, "moved {}, now {}", summary(node), with_spoken_roles(place))
            }
            Aspect::Whole | Aspect::Reparented(_) => {
                write!(f, "{verb} {}", summary(node))?;
                self.old.iter().chain(&self.new).try_for_each(|reach| write!(f, " {}", with_spoken_roles(&reach.text)))
            }
            Aspect::Field { name, .. } if name == "name" && self.verb == Verb::Changed => {
                write!(f, "changed {} {}", spoken_role(&node.role), self.values(true))
            }
            Aspect::Field { name, .. } if name == "role" => {
                write!(f, "{verb} {} role {}", node.spoken_headline(), with_spoken_roles(&self.values(false)))
            }
            Aspect::Field { name, .. } => {
                write!(f, "{verb} {} {name} {}", node.spoken_headline(), self.values(name == "name" || name == "value"))
            }
            Aspect::Visual { label, .. } => {
                write!(f, "{}{label}{}", node.spoken_headline(), self.visual_change().unwrap_or_default())
            }
        }
    }

    /// What differs in an element's look, as it is said after the element.
    pub(crate) fn visual_change(&self) -> Option<String> {
        let Aspect::Visual { name, detail, .. } = &self.node()?.aspect else { return None };
        Some(match detail.as_str() {
            "" => format!(": {} {}", name.trim_start_matches("style:"), self.values(name == "text")),
            _ if self.is_harm() => format!(" {detail}"),
            _ => format!(": {detail}"),
        })
    }

    /// `OLD -> NEW`, or the one that there is. Long values show the part around their first change.
    pub(crate) fn values(&self, in_quotes: bool) -> String {
        let shared = match (&self.old, &self.new) {
            (Some(old), Some(new)) if old.text.len().max(new.text.len()) > SHOWN => {
                old.text.chars().zip(new.text.chars()).take_while(|(old, new)| old == new).count()
            }
            _ => 0,
        };
        let show = |value: &Value| {
            let skipped = shared.saturating_sub(LEAD);
            let rest: String = value.text.chars().skip(skipped).take(SHOWN + 1).collect();
            let text = format!("{}{}", if skipped > 0 { "…" } else { "" }, cut(&rest, SHOWN));
            if value.form == Form::JsonString || (value.form == Form::Text && in_quotes) { quoted(&text) } else { text }
        };
        self.old.iter().chain(&self.new).map(show).collect::<Vec<_>>().join(" -> ")
    }

    /// The baseline's and the target's value, line or subtree, for a report to show at length.
    pub(crate) fn details(&self) -> [Option<String>; 2] {
        let at_length = |value: &Value| match Json::parse(&value.text)
            .filter(|_| value.form == Form::JsonContainer && value.text.len() < KEPT)
        {
            Some(json) => json.pretty(),
            None => cut(&value.literal(), KEPT),
        };
        match self.node().map(|subject| (&subject.aspect, &subject.node)) {
            Some((Aspect::Whole, node)) if self.verb != Verb::Moved => {
                let outline = Some(cut(node.outline().trim_end(), KEPT));
                if self.verb == Verb::Added { [None, outline] } else { [outline, None] }
            }
            Some((Aspect::Visual { name, .. }, _)) if name == "pixels" || self.is_harm() => [None, None],
            _ => [&self.old, &self.new].map(|value| value.as_ref().map(at_length)),
        }
    }
}

impl Node {
    /// The one thing inside nameless wrappers, with the wrappers from the outside in.
    pub(crate) fn unwrapped(&self) -> (Vec<&Node>, &Node) {
        let (mut wrappers, mut node) = (Vec::new(), self);
        while node.name.is_empty() && node.value.is_empty() {
            let mut inside = node.children.iter().filter(|child| !child.is_decoration());
            let (Some(only), None) = (inside.next(), inside.next()) else { break };
            wrappers.push(node);
            node = only;
        }
        (wrappers, node)
    }
}

fn summary(outer: &Node) -> String {
    let (wrappers, inner) = outer.unwrapped();
    let node = if inner.role == TEXT_ROLE { wrappers.last().copied().unwrap_or(inner) } else { inner };
    let said = if node.name.is_empty() { node.content() } else { node.name.clone() };
    if said.is_empty() {
        spoken_role(&node.role).to_owned()
    } else {
        format!("{} {}", spoken_role(&node.role), quoted(&cut(&said, SHOWN)))
    }
}
