//! Random trees, texts and JSON, full of what a rule must quote, and random edits to them.

use fastrand::Rng;
use serde_json::Value;

use super::*;
use crate::capture::model::Node;

const PIECES: &[&str] = &[
    "tea",
    "pot",
    "cup",
    "12",
    " ",
    " ",
    "*",
    "\"",
    "`",
    "'",
    "#",
    " # ",
    "->",
    " -> ",
    "=",
    " = ",
    "\\",
    "\\n",
    "/",
    "[",
    " [",
    "]",
    ".",
    "$",
    "\n",
    "\r",
    "\t",
    "\0",
    "\u{1b}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "茶",
    "🍵",
    "exactly",
    "containing",
    "sha256:0123456789abcdef",
    "\\u{41}",
    "<b>",
    "## ",
];
const ROLES: &[&str] = &[
    "link",
    "link",
    "button",
    "main",
    "list",
    "listitem",
    "listitem",
    "StaticText",
    "text",
    "url",
    "status",
    "exactly",
    "ListMarker",
    "odd role",
];
const ATTRIBUTES: &[&str] = &["level", "url", "checked"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn nasty(rng: &mut Rng) -> String {
    let pieces = if rng.u8(..20) == 0 { 150 } else { rng.usize(..4) };
    (0..pieces).map(|_| pick(rng, PIECES)).collect()
}

/// Content of some kind, which can be edited at random and read as a capture.
pub trait Sample: Clone {
    fn random(rng: &mut Rng) -> Self;
    /// Whatever it adds or changes holds `text`.
    fn write(&mut self, rng: &mut Rng, text: String);
    /// Adds, takes out or moves something.
    fn rearrange(&mut self, rng: &mut Rng);
    fn capture(&self, heading: &str) -> Capture;

    fn edited(&self, rng: &mut Rng) -> Self {
        let mut edited = self.clone();
        for _ in 0..rng.usize(1..5) {
            let text = nasty(rng);
            if rng.bool() { edited.write(rng, text) } else { edited.rearrange(rng) }
        }
        edited
    }
}

fn rearrange<T>(items: &mut Vec<T>, rng: &mut Rng, new: T) {
    let taken = (!items.is_empty() && rng.bool()).then(|| items.remove(rng.usize(..items.len())));
    if taken.is_none() || rng.bool() {
        items.insert(rng.usize(..=items.len()), taken.unwrap_or(new));
    }
}

fn random_node(rng: &mut Rng, depth: usize) -> Node {
    let mut node = Node::new(pick(rng, ROLES), &nasty(rng));
    if rng.u8(..4) == 0 {
        node.attrs.push((pick(rng, ATTRIBUTES).into(), nasty(rng)));
    }
    if rng.u8(..6) == 0 {
        node.value = nasty(rng);
    }
    node.with_children((0..rng.usize(..=depth)).map(|_| random_node(rng, depth - 1)))
}

fn some_node<'a>(node: &'a mut Node, rng: &mut Rng) -> &'a mut Node {
    if node.children.is_empty() || node.is_decoration() || rng.u8(..3) == 0 {
        return node;
    }
    let index = rng.usize(..node.children.len());
    some_node(&mut node.children[index], rng)
}

impl Sample for Node {
    fn random(rng: &mut Rng) -> Node {
        Node::new("group", "").with_children((0..3).map(|_| random_node(rng, 3)))
    }

    fn write(&mut self, rng: &mut Rng, text: String) {
        let node = some_node(self, rng);
        match rng.u8(..4) {
            // A bullet comes and goes with its list item, whatever it shows.
            _ if node.is_decoration() => *node = Node::new("heading", &text),
            0 => node.name = text,
            1 => node.value = text,
            2 => node.attrs = vec![(pick(rng, ATTRIBUTES).into(), text)],
            _ => node.children.push(Node::new("link", &text)),
        }
    }

    fn rearrange(&mut self, rng: &mut Rng) {
        if rng.u8(..5) == 0 {
            let parent = some_node(self, rng);
            parent.children = vec![random_node(rng, 0).with_children(std::mem::take(&mut parent.children))];
        }
        let new = some_node(self, rng).children.pop_if(|_| rng.bool()).unwrap_or_else(|| random_node(rng, 2));
        rearrange(&mut some_node(self, rng).children, rng, new);
    }

    fn capture(&self, heading: &str) -> Capture {
        read(heading, Content::Tree(vec![self.clone()]))
    }
}

impl Sample for Vec<String> {
    fn random(rng: &mut Rng) -> Self {
        (0..rng.usize(..8)).map(|_| nasty(rng)).collect()
    }

    fn write(&mut self, rng: &mut Rng, text: String) {
        let index = rng.usize(..=self.len());
        match self.get_mut(index) {
            Some(line) => *line += &text,
            None => self.push(text),
        }
    }

    fn rearrange(&mut self, rng: &mut Rng) {
        let new = nasty(rng);
        rearrange(self, rng, new);
    }

    fn capture(&self, heading: &str) -> Capture {
        read(heading, Content::Text(self.join("\n")))
    }
}

fn random_json(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 4 } else { 9 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i8(-2..13).into(),
        3 => nasty(rng).into(),
        4..=6 => (0..rng.usize(..5)).map(|_| random_json(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (nasty(rng), random_json(rng, depth - 1))).collect(),
    }
}

fn some_value<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if count == 0 || rng.u8(..4) == 0 {
        return value;
    }
    let inside = match value {
        Value::Object(members) => members.values_mut().nth(rng.usize(..count)).unwrap(),
        items => &mut items[rng.usize(..count)],
    };
    some_value(inside, rng)
}

impl Sample for Value {
    fn random(rng: &mut Rng) -> Value {
        (0..3).map(|_| random_json(rng, 3)).collect()
    }

    fn write(&mut self, rng: &mut Rng, text: String) {
        match some_value(self, rng) {
            Value::Array(items) => items.push(text.into()),
            Value::Object(members) => drop(members.insert(text, 1.into())),
            scalar => *scalar = text.into(),
        }
    }

    fn rearrange(&mut self, rng: &mut Rng) {
        let new = random_json(rng, 2);
        match some_value(self, rng) {
            Value::Array(items) => rearrange(items, rng, new),
            other => *other = new,
        }
    }

    fn capture(&self, heading: &str) -> Capture {
        read(heading, Content::Response(Response { body: Body::Json(self.to_string()), ..Response::default() }))
    }
}
