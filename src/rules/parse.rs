//! Reads a `.differences` file, reporting every bad line.

use std::sync::Arc;

use pest::Parser;
use pest::iterators::Pair;

use super::pattern::{DIGEST_PREFIX, Pattern, unescape};
use super::syntax::{Heading, Include, Rule, RuleFile, Values};
use super::target::{http_target, journey_target};
use crate::diff::Verb;
use crate::sources::patterns::user_regex;
use crate::support::diagnostic::{Diagnostic, Location};
use crate::support::digest::SHORT_DIGEST;
use crate::support::wording::{cut, did_you_mean};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "grammar/differences.pest"]
    pub struct Grammar;
}
use grammar::{Grammar, Rule as Syntax};

const VERBS: [&str; 5] = ["added", "removed", "changed", "moved", "ignore"];

pub enum Token<'a> {
    Word(&'a str),
    /// In quotes, slashes or backticks; the text of a quoted one is kept.
    Enclosed(Pattern, Option<String>),
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        matches!(self, Token::Word(own) if *own == word)
    }

    pub fn pattern(&self) -> Pattern {
        match self {
            Token::Word(word) => match word.strip_prefix(DIGEST_PREFIX).filter(|digest| digest.len() == SHORT_DIGEST) {
                Some(digest) => Pattern::Digest(digest.to_owned()),
                None => Pattern::glob(word),
            },
            Token::Enclosed(pattern, _) => pattern.clone(),
        }
    }

    pub fn is_enclosed_or_digest(&self) -> bool {
        matches!(self, Token::Enclosed(..)) || matches!(self.pattern(), Pattern::Digest(_))
    }

    /// The text, unless it is a regular expression.
    pub fn text(&self) -> Option<&str> {
        match self {
            Token::Word(word) => Some(word),
            Token::Enclosed(_, text) => text.as_deref(),
        }
    }
}

pub fn parse(text: &str, file: &str) -> (RuleFile, Vec<Diagnostic>) {
    let (mut parsed, mut errors) = (RuleFile::default(), Vec::new());
    let mut heading = None;
    let lines = Grammar::parse(Syntax::file, text).expect("every line parses as something").flat_map(Pair::into_inner);
    for (line, number) in lines.zip(1..) {
        let source = line.as_str();
        let Some(statement) = line.into_inner().next() else { continue };
        let read = match statement.as_rule() {
            Syntax::heading => {
                parsed.heading_lines.push(number);
                let (read, problem) = read_heading(statement);
                heading = Some(Arc::new(read));
                problem.map_or(Ok(()), Err)
            }
            Syntax::include if heading.is_some() => Err("an include belongs above the first ## heading".to_owned()),
            Syntax::include => read_include(statement, number).map(|include| parsed.includes.push(include)),
            _ => {
                let location = Location { file: file.to_owned(), line: number };
                read_rule(statement, location, heading.clone()).map(|rule| parsed.rules.push(Arc::new(rule)))
            }
        };
        errors.extend(read.err().map(|message| Diagnostic::new(file, number, message, source)));
    }
    (parsed, errors)
}

fn read_heading(statement: Pair<Syntax>) -> (Heading, Option<String>) {
    let inside = statement.into_inner().next().expect("a heading has its text");
    let text = inside.as_str().to_owned();
    let is_empty = text.is_empty() || text == "#" || text.starts_with("# ");
    let pattern = match inside.as_rule() {
        Syntax::literal => Pattern::Literal(unescape(inside.into_inner().as_str(), '`')),
        _ => Pattern::glob(&text),
    };
    (Heading { text, pattern }, is_empty.then(|| "## needs a heading after it; a comment starts with one #".to_owned()))
}

fn read_include(statement: Pair<Syntax>, line: usize) -> Result<Include, String> {
    let source = statement.as_str().to_owned();
    let mut parts = statement.into_inner().map(|part| part.as_str());
    let (keyword, written) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let path = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(written);
    if path.is_empty() {
        return Err(format!("{keyword} needs the path of a .differences file"));
    }
    Ok(Include { path: path.to_owned(), is_optional: keyword.ends_with('?'), line, source })
}

fn read_token(pair: Pair<'_, Syntax>) -> Result<Token<'_>, String> {
    let source = pair.as_str();
    let inside = |delimiter| unescape(&source[1..source.len() - 1], delimiter);
    Ok(match pair.as_rule() {
        Syntax::word => Token::Word(source),
        Syntax::quoted => Token::Enclosed(Pattern::glob(&inside('"')), Some(inside('"'))),
        Syntax::literal => Token::Enclosed(Pattern::Literal(inside('`')), Some(inside('`'))),
        Syntax::regex => Token::Enclosed(Pattern::Regex(Box::new(user_regex(&inside('/'))?)), None),
        Syntax::run_on if source.starts_with('/') => {
            return Err(format!("{} goes on after its closing /; put a path in double quotes", cut(source, 40)));
        }
        Syntax::run_on => return Err(format!("{} needs a space after its closing quote", cut(source, 40))),
        _ => return Err(format!("the {} is not closed", &source[..1])),
    })
}

fn read_rule(statement: Pair<Syntax>, location: Location, heading: Option<Arc<Heading>>) -> Result<Rule, String> {
    let (source, start) = (statement.as_str(), statement.as_span().start());
    let pairs: Vec<_> = statement.into_inner().filter(|pair| pair.as_rule() != Syntax::comment).collect();
    let text = source[..pairs.last().map_or(0, |last| last.as_span().end() - start)].to_owned();
    let tokens = pairs.into_iter().map(read_token).collect::<Result<Vec<_>, _>>()?;
    let maybe = tokens[0].is("maybe");
    let (verb, rest) = tokens[usize::from(maybe)..].split_first().ok_or("maybe needs a rule after it")?;
    let verb = match verb {
        Token::Word("added") => Some(Verb::Added),
        Token::Word("removed") => Some(Verb::Removed),
        Token::Word("changed") => Some(Verb::Changed),
        Token::Word("moved") => Some(Verb::Moved),
        Token::Word("ignore") => None,
        other => {
            let hint = did_you_mean(other.text().unwrap_or_default(), VERBS.into_iter().chain(["maybe", "include"]));
            return Err(format!("a rule starts with one of {}{hint}", VERBS.join(", ")));
        }
    };
    let (target, values) = match rest {
        [target @ .., old, arrow, new] if verb == Some(Verb::Changed) && arrow.is("->") => {
            (target, Values::Both(old.pattern(), new.pattern()))
        }
        [target @ .., equals, value] if verb.is_some() && equals.is("=") => (target, Values::One(value.pattern())),
        target => (target, Values::Any),
    };
    if verb == Some(Verb::Changed) && target.iter().any(|token| token.is("->")) {
        return Err("-> stands between one old value and one new value, at the end of the rule".into());
    }
    if target.is_empty() && heading.is_none() {
        return Err("a rule with no target needs a ## heading above it".into());
    }
    Ok(Rule {
        location,
        text,
        heading,
        maybe,
        verb,
        values,
        journey_target: journey_target(target),
        http_target: http_target(target),
    })
}
