use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::support::wording::cut;

pub const TEXT_ROLE: &str = "StaticText";
pub const LANDMARK_ROLES: [&str; 8] =
    ["banner", "complementary", "contentinfo", "form", "main", "navigation", "region", "search"];

/// A node of an accessibility tree, with Chrome's role and name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// `link`, `heading`, `StaticText` and so on.
    pub role: String,
    /// Empty when the node has no name.
    pub name: String,
    /// In print order. A bare flag such as `selected` has the value `true`.
    pub attrs: Vec<(String, String)>,
    /// Empty when the node has no value.
    pub value: String,
    /// In document order.
    pub children: Vec<Node>,
    /// Chrome's id of the DOM node, which ties the node to its pixels; 0 if unknown.
    pub dom: u32,
}

const BARE_FLAGS: [&str; 6] = ["selected", "disabled", "required", "readonly", "invalid", "multiselectable"];

impl Node {
    /// A node with no attributes, value or children.
    pub fn new(role: &str, name: &str) -> Node {
        Node { role: role.to_owned(), name: name.to_owned(), ..Node::default() }
    }

    /// The same node with these children.
    pub fn with_children(self, children: impl IntoIterator<Item = Node>) -> Node {
        Node { children: children.into_iter().collect(), ..self }
    }

    pub(crate) fn with_value(self, value: impl Into<String>) -> Node {
        Node { value: value.into(), ..self }
    }

    pub(crate) fn attr(&self, key: &str) -> Option<&str> {
        self.attrs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// `role`, `name`, `value` or an attribute, if the node has it.
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        match name {
            "role" => Some(&*self.role),
            "name" => Some(&*self.name).filter(|text| !text.is_empty()),
            "value" => Some(&*self.value).filter(|text| !text.is_empty()),
            key => self.attr(key),
        }
    }

    /// The role and the start of the name.
    pub(crate) fn headline(&self) -> String {
        if self.name.is_empty() { self.role.clone() } else { format!("{} {}", self.role, quoted(&cut(&self.name, 60))) }
    }

    /// Bullets, line breaks and spaces, which come and go with what they stand beside.
    pub(crate) fn is_decoration(&self) -> bool {
        matches!(&*self.role, "ListMarker" | "LineBreak") || (self.role == TEXT_ROLE && self.name.trim().is_empty())
    }

    /// What the subtree says: the names and values of its outermost named nodes, with single spaces.
    pub(crate) fn content(&self) -> String {
        let mut words: Vec<&str> = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            words.extend([&node.name, &node.value].into_iter().flat_map(|text| text.split_whitespace()));
            if node.name.is_empty() || std::ptr::eq(node, self) {
                pending.extend(node.children.iter().rev().filter(|child| !child.is_decoration()));
            }
        }
        words.join(" ")
    }

    pub(crate) fn without_children(&self) -> Node {
        let Node { role, name, attrs, value, dom, children: _ } = self;
        let (role, name, attrs, value) = (role.clone(), name.clone(), attrs.clone(), value.clone());
        Node { role, name, attrs, value, dom: *dom, children: Vec::new() }
    }

    pub(crate) fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        [&mut self.name, &mut self.value].into_iter().filter(|text| !text.is_empty()).for_each(edit);
        self.attrs.iter_mut().filter(|(key, _)| key == "url").for_each(|(_, url)| edit(url));
        self.children.iter_mut().for_each(|child| child.edit_text(edit));
    }

    /// For a field, any of whose attributes may hold the page's text.
    pub(crate) fn edit_all_text(&mut self, edit: &impl Fn(&mut String)) {
        [&mut self.name, &mut self.value]
            .into_iter()
            .chain(self.attrs.iter_mut().map(|(_, value)| value))
            .for_each(edit);
        self.children.iter_mut().for_each(|child| child.edit_all_text(edit));
    }

    /// This node and all below it, in document order.
    pub(crate) fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// The subtree as a transcript prints it: a line a node, each ending in a newline.
    pub(crate) fn outline(&self) -> String {
        let mut text = String::new();
        let mut pending = vec![(0, self)];
        while let Some((indent, node)) = pending.pop() {
            writeln!(text, "{:indent$}- {node}", "").expect("a string takes any text");
            pending.extend(node.children.iter().rev().map(|child| (indent + 2, child)));
        }
        text
    }
}

/// In double quotes, with the escapes that transcripts and rules share.
pub fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t"))
}

/// The node's own line: `role "name" [level=2, selected]: value`.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.role)?;
        if !self.name.is_empty() {
            write!(f, " {}", quoted(&self.name))?;
        }
        if !self.attrs.is_empty() {
            let show = |(key, value): &(String, String)| {
                if BARE_FLAGS.contains(&key.as_str()) { key.clone() } else { format!("{key}={value}") }
            };
            write!(f, " [{}]", self.attrs.iter().map(show).collect::<Vec<_>>().join(", "))?;
        }
        if !self.value.is_empty() {
            write!(f, ": {}", self.value.replace('\r', r"\r").replace('\n', r"\n"))?;
        }
        Ok(())
    }
}
