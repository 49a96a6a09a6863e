//! Reads a rule's target, once as a journey's and once as an `.http` file's.

use super::pattern::Pattern;
use super::syntax::{Filter, Selector, Target, Term};
use super::token::Token;
use crate::support::json::parse_path;

pub fn journey_target(tokens: &[Token]) -> Result<Target, String> {
    Ok(match tokens {
        [] => Target::None,
        [Token::Word("url")] => Target::Url,
        [Token::Word("words")] => Target::Words,
        [Token::Word("text")] => Target::Text,
        [Token::Word("text"), line] if line.is_enclosed_or_digest() => Target::Line(line.pattern()),
        _ => Target::Nodes(selector(tokens)?),
    })
}

pub fn http_target(tokens: &[Token]) -> Result<Target, String> {
    Ok(match tokens {
        [] => Target::None,
        [Token::Word("status")] => Target::Status,
        [Token::Word("binary")] => Target::Binary,
        [Token::Word("request")] => Target::Request,
        [Token::Word("text")] => Target::Text,
        [Token::Word("text"), line] if line.is_enclosed_or_digest() => Target::Line(line.pattern()),
        [Token::Word("header"), Token::Enclosed(Pattern::Literal(name), _)] => Target::Header(Pattern::Literal(name.to_lowercase())),
        [Token::Word("header"), name] => {
            Target::Header(Pattern::glob(&name.text().ok_or("a header is named by a glob, not a regular expression")?.to_lowercase()))
        }
        [Token::Word("body")] => Target::Body(Vec::new()),
        [Token::Word("body"), path] => Target::Body(parse_path(path.text().unwrap_or_default())?),
        _ => return Err("the target of a rule for an .http file is status, header NAME, body [PATH], text [\"LINE\"], binary or request".into()),
    })
}

fn selector(tokens: &[Token]) -> Result<Selector, String> {
    let mut terms: Vec<Term> = Vec::new();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match (token, terms.last_mut()) {
            (Token::Word("exactly"), Some(term)) => term.is_closed = true,
            (Token::Word("containing"), Some(Term { content: Some(_), .. })) => {
                return Err("a role takes one containing; use a glob or a regular expression for more".into());
            }
            (Token::Word("containing"), Some(term)) => {
                term.content = Some(tokens.next().ok_or("containing needs the text after it")?.pattern());
            }
            (Token::Word(word), Some(term)) if word.starts_with('[') => term.filters.push(filter(word)?),
            (Token::Word(word), _) if word.starts_with('(') => {
                return Err("a limit ends the rule, and reads (once), (3 times) or (once, 2 times on /basket)".into());
            }
            (Token::Word(name), Some(term)) if term.name.is_none() && takes_a_bare_name(term) => {
                term.name = Some(Pattern::glob(name));
            }
            (Token::Word(role), _) if !role.starts_with('[') => {
                terms.push(Term {
                    role: Pattern::glob(role),
                    name: None,
                    filters: Vec::new(),
                    content: None,
                    is_closed: false,
                });
            }
            (_, None) => return Err("a selector starts with a role, such as link, or * for any".into()),
            (_, Some(Term { name: Some(_), .. })) => {
                return Err("a role takes one name; a change is written OLD -> NEW".into());
            }
            (name, Some(term)) => term.name = Some(name.pattern()),
        }
    }
    let mut of_ancestors = terms.iter().rev().skip(1).flat_map(|term| &term.filters);
    match of_ancestors.find(|filter| filter.is_visual()) {
        Some(visual) => Err(format!("[{}] belongs to the last role of a selector", visual.key)),
        None => Ok(Selector(terms)),
    }
}

/// These fields have no children, so a word after one is its name, as in `meta description`.
fn takes_a_bare_name(term: &Term) -> bool {
    matches!(term.role.as_exact(), Some("meta" | "http-header" | "cookie" | "anchor"))
}

fn filter(word: &str) -> Result<Filter, String> {
    let inside =
        word[1..].strip_suffix(']').ok_or_else(|| format!("{word} needs a ] at its end, and may hold no spaces"))?;
    let (key, value) = inside.split_once('=').map_or((inside, None), |(key, value)| (key, Some(Pattern::glob(value))));
    if key.is_empty() {
        return Err("[] needs an attribute in it, as in [level=2]".into());
    }
    let filter = Filter { key: key.to_owned(), value };
    if filter.is_visual() && filter.value.is_some() {
        return Err(format!("[{key}] takes no value; write [{key}] OLD -> NEW"));
    }
    Ok(filter)
}
