mod aligning;
mod noise;
mod normalizing;

use super::{DiffOptions, Difference, diff_captures};
use crate::capture::model::{Body, Capture, Content, Node, Response, Section, SectionKind};
use crate::capture::transcript;

/// Reads a tree written on one line, as in `main(link 'Teas' [url=/teas]; textbox: 3)`.
pub fn tree(outline: &str) -> Vec<Node> {
    let (mut text, mut depth) = (String::from("## snapshot\nurl: /\n"), 0);
    for piece in outline.replace('\'', "\"").split_inclusive(['(', ')', ';']) {
        let node = piece.trim_end_matches(['(', ')', ';']).trim();
        if !node.is_empty() {
            text += &format!("{}- {node}\n", "  ".repeat(depth));
        }
        depth = depth + usize::from(piece.ends_with('(')) - usize::from(piece.ends_with(')'));
    }
    let Content::Tree(nodes) = transcript::journey::parse(&text, outline).unwrap().remove(0).content else {
        panic!("{outline} is no tree");
    };
    nodes
}

pub fn differences_of(baseline: &Capture, target: &Capture) -> Vec<Difference> {
    diff_captures(baseline, target, DiffOptions::default()).unwrap().differences
}

pub fn read(heading: &str, content: Content) -> Capture {
    let section = Section { kind: SectionKind::of_command(heading), ..Section::new(heading, None, content) };
    Capture { sections: vec![section], ..Capture::default() }
}

pub fn snapshot(outline: &str) -> Capture {
    read("snapshot", Content::Tree(tree(outline)))
}

pub fn console(text: &str) -> Capture {
    read("console", Content::Text(text.into()))
}

pub fn answer(response: Response) -> Capture {
    read("GET /", Content::Response(response))
}

pub fn json(text: &str) -> Capture {
    answer(Response { status: 200, body: Body::Json(text.into()), ..Response::default() })
}

fn described(baseline: &Capture, target: &Capture) -> Vec<String> {
    differences_of(baseline, target).iter().map(ToString::to_string).collect()
}
