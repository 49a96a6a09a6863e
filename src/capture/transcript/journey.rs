//! The transcript of a journey: a section per read, as `grammar/transcript.pest` shows.
//!
//! The text keeps less than a capture does (no DOM ids, and line breaks in a node's value stay escaped), so
//! compare a verified file with `parse(render(capture))`, not with the capture itself.

use pest::Parser;
use pest::iterators::Pair;

use crate::capture::model::{Content, Node, Section, SectionKind};
use crate::support::diagnostic::Diagnostic;

/// Dropping, cloning and comparing a tree recurse.
const MAX_DEPTH: usize = 1000;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/transcript.pest"]
struct Grammar;

/// Writes the trees and texts among `sections`.
pub fn render(sections: &[Section]) -> String {
    sections.iter().filter_map(render_section).collect::<Vec<_>>().join("\n")
}

fn render_section(section: &Section) -> Option<String> {
    let body: String = match &section.content {
        Content::Tree(nodes) => nodes.iter().map(Node::outline).collect(),
        Content::Text(text) => {
            let quote = |line: &str| if line.is_empty() { ">\n".to_owned() } else { format!("> {line}\n") };
            with_line_feeds(text).split('\n').map(quote).collect()
        }
        _ => return None,
    };
    // A quoted word may hold a carriage return, which would end the line when it is read back.
    let heading = section.heading.replace('\r', r"\r");
    Some(format!("## {heading}\nurl: {}\n{body}", section.url.as_deref().unwrap_or_default()))
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads a transcript, or gives the first error of each section that has one.
pub fn parse(text: &str, file: &str) -> Result<Vec<Section>, Vec<Diagnostic>> {
    let text = with_line_feeds(text.trim_start_matches('\u{feff}'));
    let mut lines = text.split('\n').zip(1..).peekable();
    let (mut sections, mut errors) = (Vec::new(), Vec::new());
    while let Some(first) = lines.find(|(line, _)| !line.trim().is_empty()) {
        let rest = std::iter::from_fn(|| lines.next_if(|(line, _)| !line.starts_with("## ")));
        match parse_section(first, &rest.collect::<Vec<_>>()) {
            Ok(section) => sections.push(section),
            Err(((line, number), message)) => errors.push(Diagnostic::new(file, number, message, line)),
        }
    }
    if errors.is_empty() { Ok(sections) } else { Err(errors) }
}

type NumberedLine<'a> = (&'a str, usize);
type LineError<'a> = (NumberedLine<'a>, String);

fn parse_line<'a>(line: NumberedLine<'a>, rule: Rule, wanted: &str) -> Result<Pair<'a, Rule>, LineError<'a>> {
    let pair = Grammar::parse(Rule::line, line.0).ok().and_then(|mut pairs| pairs.next());
    pair.filter(|pair| pair.as_rule() == rule).ok_or_else(|| (line, format!("expected {wanted}")))
}

fn parse_section<'a>(first: NumberedLine<'a>, rest: &[NumberedLine<'a>]) -> Result<Section, LineError<'a>> {
    let heading = parse_line(first, Rule::heading, "a heading, such as '## get title'")?.as_str().trim_end();
    let (url, body) = rest.split_first().unwrap_or((&first, &[]));
    let url = parse_line(*url, Rule::url, "'url: ...' on the line below the heading")?.as_str().trim();
    let (body, gap) = body.split_at(body.iter().position(|(line, _)| line.trim().is_empty()).unwrap_or(body.len()));
    let content = match body.first() {
        Some((line, _)) if line.starts_with('>') => {
            let text = |line: &NumberedLine<'a>| Ok(parse_line(*line, Rule::text, "'>' and a line of text")?.as_str());
            Content::Text(body.iter().map(text).collect::<Result<Vec<_>, _>>()?.join("\n"))
        }
        _ => Content::Tree(parse_tree(body)?),
    };
    for line in gap {
        parse_line(*line, Rule::blank, "a heading, since an empty line ends a section")?;
    }
    let section = Section::new(heading, (!url.is_empty()).then(|| url.to_owned()), content);
    Ok(Section { kind: SectionKind::of_command(heading), ..section })
}

fn parse_tree<'a>(lines: &[NumberedLine<'a>]) -> Result<Vec<Node>, LineError<'a>> {
    // The nodes that may still get children, below a stand-in for the parent of the top-level ones.
    let mut open = vec![Node::default()];
    for line in lines {
        let wanted = "a node, such as '- link \"Home\"', indented by two spaces a level";
        let (depth, node) = parse_node(parse_line(*line, Rule::node, wanted)?);
        if depth >= open.len() {
            return Err((*line, "this node is indented more than one level below the line above".into()));
        }
        if depth >= MAX_DEPTH {
            return Err((*line, format!("the tree is over the limit of {MAX_DEPTH} levels")));
        }
        close_down_to(depth, &mut open);
        open.push(node);
    }
    close_down_to(0, &mut open);
    Ok(open.remove(0).children)
}

fn close_down_to(depth: usize, open: &mut Vec<Node>) {
    for parent in (depth..open.len() - 1).rev() {
        let finished = open.remove(parent + 1);
        open[parent].children.push(finished);
    }
}

fn parse_node(pair: Pair<'_, Rule>) -> (usize, Node) {
    let (mut depth, mut node) = (0, Node::default());
    for part in pair.into_inner() {
        let text = part.as_str();
        match part.as_rule() {
            Rule::indent => depth = text.len() / 2,
            Rule::role => node.role = text.to_owned(),
            Rule::name => node.name = unescape(text),
            Rule::attr => {
                let (key, value) = text.split_once('=').unwrap_or((text, "true"));
                node.attrs.push((key.to_owned(), value.to_owned()));
            }
            Rule::link_target => node.attrs.push(("url".to_owned(), text.to_owned())),
            _ => node.value = text.to_owned(),
        }
    }
    (depth, node)
}

fn unescape(name: &str) -> String {
    let mut chars = name.chars();
    std::iter::from_fn(|| match chars.next()? {
        '\\' => chars.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn section(heading: &str, content: Content) -> Section {
        Section::new(heading, Some("{origin}/".into()), content)
    }

    fn tree_of(text: &str) -> Vec<Node> {
        let Content::Tree(nodes) = parse(text, "t").unwrap().remove(0).content else { panic!("no tree") };
        nodes
    }

    fn error_lines(text: &str) -> Vec<usize> {
        parse(text, "t").unwrap_err().iter().map(|error| error.location.line).collect()
    }

    #[test]
    fn writes_trees_and_texts_and_nothing_else() {
        let list = Node::new("list", "").with_children([Node::new("link", "A \"b\"")]);
        let sections = [
            section("open /", Content::Status(200)),
            section("snapshot", Content::Tree(vec![list])),
            section("snapshot -i", Content::Tree(Vec::new())),
            section("get text p", Content::Text("a \r\n\rb\n".into())),
            section("errors", Content::Text(String::new())),
        ];
        let text = "## snapshot\nurl: {origin}/\n- list\n  - link \"A \\\"b\\\"\"\n\n## snapshot -i\nurl: {origin}/\n\n\
            ## get text p\nurl: {origin}/\n> a \n>\n> b\n>\n\n## errors\nurl: {origin}/\n>\n";
        assert_eq!(render(&sections), text);
        assert_eq!(render(&parse(&format!("\u{feff}{}", text.replace('\n', "\r\n")), "t").unwrap()), text);
        assert_eq!(render(&parse("", "t").unwrap()), "");
    }

    #[test]
    fn reads_every_part_of_a_node() {
        let nodes = tree_of("## s\nurl: u\n- link \"a]: \\n\" [level=2, disabled, url=x:?a[]=1, 2]]: v [w]\n- cell: 3");
        let attrs = [("level", "2"), ("disabled", "true"), ("url", "x:?a[]=1, 2]")];
        assert_eq!(nodes[0].attrs, attrs.map(|(key, value)| (key.to_owned(), value.to_owned())));
        assert_eq!((nodes[0].name.as_str(), nodes[0].value.as_str()), ("a]: \n", "v [w]"));
        assert_eq!((nodes[1].role.as_str(), nodes[1].value.as_str()), ("cell", "3"));
    }

    #[test]
    fn reports_each_broken_section() {
        let text =
            "stray\n## a\n> no url\n## b\nurl: u\n- x\n    - y\n## c\nurl: u\n> t\n- x\n## d\nurl: u\n\n- x\n## e";
        assert_eq!(error_lines(text), [1, 3, 7, 11, 15, 16]);
        assert_eq!(error_lines("## a\nurl: u\n- x \"open\n## b\nurl: u\n - odd"), [3, 6]);
    }

    #[test]
    fn depth_is_bounded() {
        let nested = |levels: usize| {
            (0..levels).fold("## s\nurl: u\n".to_owned(), |text, depth| text + &"  ".repeat(depth) + "- group\n")
        };
        assert_eq!(tree_of(&nested(MAX_DEPTH))[0].descendants().count(), MAX_DEPTH);
        assert_eq!(error_lines(&nested(MAX_DEPTH + 5)), [MAX_DEPTH + 3]);
    }

    const AWKWARD: &str = "[a\"\\\\\\[\\]:,># \t\r\né-]{0,8}";

    fn any_node() -> impl Strategy<Value = Node> {
        let leaf = (AWKWARD, prop::option::of("[a\\[\\],=:]{1,6}(, a)?"), "[a\"\\[\\]: ]{0,5}");
        let leaf = leaf.prop_map(|(name, url, value)| {
            let attrs = url.map(|url| ("url".to_owned(), url)).into_iter().collect();
            Node { attrs, value, ..Node::new("link", &name) }
        });
        leaf.prop_recursive(4, 16, 3, |child| {
            prop::collection::vec(child, 0..3).prop_map(|children| Node::new("group", "").with_children(children))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_written_reads_back(nodes in prop::collection::vec(any_node(), 0..3), text in AWKWARD) {
            let written = render(&[section("a", Content::Tree(nodes.clone())), section("b", Content::Text(text))]);
            prop_assert_eq!(tree_of(&written), nodes);
            prop_assert_eq!(render(&parse(&written, "t").unwrap()), written);
        }
    }
}
