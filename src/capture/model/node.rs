use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

pub const TEXT_ROLE: &str = "StaticText";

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

const BARE_FLAGS: [&str; 3] = ["selected", "disabled", "required"];

impl Node {
    /// A node with no attributes, value or children.
    pub fn new(role: &str, name: &str) -> Node {
        Node { role: role.to_owned(), name: name.to_owned(), ..Node::default() }
    }

    /// The same node with these children.
    pub fn with_children(self, children: impl IntoIterator<Item = Node>) -> Node {
        Node { children: children.into_iter().collect(), ..self }
    }

    pub(crate) fn attr(&self, key: &str) -> Option<&str> {
        self.attrs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn without_children(&self) -> Node {
        let Node { role, name, attrs, value, dom, children: _ } = self;
        let (role, name, attrs, value) = (role.clone(), name.clone(), attrs.clone(), value.clone());
        Node { role, name, attrs, value, dom: *dom, children: Vec::new() }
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
