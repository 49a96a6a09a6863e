//! What a selector asks of a page.

use std::collections::HashSet;

use cssparser::{ParseError, Parser, Token};

use crate::support::digest::quick_hash;

/// Nesting multiplies the length of selectors. One that is longer is taken to match anything.
const LONGEST_NESTED: usize = 4000;

/// One member of a selector list.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub text: String,
    /// It matches nothing on a page that lacks one of these tags, classes and ids. Each is a [`name_hash`].
    needs: Vec<u64>,
    /// Those, and the ones inside `:not()`, `:has()` and the like.
    pub names: Vec<u64>,
    /// The attributes that it asks about, each with whether the value matters.
    pub attributes: Vec<(String, bool)>,
}

/// `prefix` is `.` for a class, `#` for an id, and empty for a tag. Case is left out, as it is in quirks mode.
pub fn name_hash(prefix: &str, name: &str) -> u64 {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        quick_hash((prefix, name.to_ascii_lowercase()))
    } else {
        quick_hash((prefix, name))
    }
}

impl Selector {
    /// `parents` are the selectors of the rule that the list is nested in, if any.
    pub fn parse_list(list: &str, parents: &[Selector]) -> Vec<Selector> {
        let parent = match parents {
            [only] => only.text.clone(),
            _ => format!(":is({})", Vec::from_iter(parents.iter().map(|parent| &*parent.text)).join(",")),
        };
        let nested = |text: &str| match text {
            _ if parents.is_empty() => text.to_owned(),
            _ if parent.len() * text.matches('&').count().max(1) > LONGEST_NESTED => text.replace('&', "*"),
            _ if text.contains('&') => text.replace('&', &parent),
            _ => format!("{parent} {text}"),
        };
        let members = Parser::new(list).parse_comma_separated_ignoring_errors(|parser| {
            let start = parser.position();
            while parser.next().is_ok() {}
            Ok::<_, ParseError<()>>(parser.slice_from(start).trim())
        });
        let parse = |text: &str| {
            let text = nested(text);
            let mut selector = Selector::default();
            selector.read(&mut Parser::new(&text), true);
            selector.attributes.extend(parents.iter().flat_map(|parent| parent.attributes.iter().cloned()));
            selector.attributes.sort();
            selector.attributes.dedup();
            Selector { text, ..selector }
        };
        members.into_iter().map(parse).collect()
    }

    /// `names` are those of all the page's elements.
    pub fn may_match(&self, names: &HashSet<u64>) -> bool {
        self.needs.iter().all(|name| names.contains(name))
    }

    fn read(&mut self, parser: &mut Parser, is_outermost: bool) {
        let mut previous = Token::Comma;
        while let Ok(token) = parser.next_including_whitespace().cloned() {
            let name = match (&previous, &token) {
                (Token::Delim('.'), Token::Ident(class)) => Some(name_hash(".", class)),
                (Token::Colon, Token::Ident(_)) => None,
                (_, Token::Ident(tag)) => Some(name_hash("", tag)),
                (_, Token::IDHash(id)) => Some(name_hash("#", id)),
                _ => None,
            };
            self.names.extend(name);
            self.needs.extend(name.filter(|_| is_outermost));
            match token {
                // What came before was a namespace, and no tag.
                Token::Delim('|') => self.needs.clear(),
                Token::Function(_) | Token::ParenthesisBlock => {
                    super::sheet::inside(parser, |parser| self.read(parser, false))
                }
                Token::SquareBracketBlock => super::sheet::inside(parser, |parser| self.read_attribute(parser)),
                _ => {}
            }
            previous = token;
        }
    }

    fn read_attribute(&mut self, parser: &mut Parser) {
        let mut name = String::new();
        while let Ok(token) = parser.next() {
            match token {
                Token::Ident(ident) => name = ident.to_ascii_lowercase(),
                Token::Delim('*' | '|') => {}
                _ => return self.attributes.push((name, true)),
            }
        }
        self.attributes.push((name, false));
    }
}
