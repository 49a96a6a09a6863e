//! Reads a `.differences` file, reporting every bad line.

use std::sync::Arc;

use pest::Parser;
use pest::iterators::Pair;

use super::batch::{Batch, BatchLimit};
use super::pattern::{DIGEST_PREFIX, Pattern, unescape};
use super::scope::{Limit, PageSet, Scope, parse_window};
use super::syntax::{Heading, Include, Rule, RuleFile, Target, Values};
use super::target::{http_target, journey_target};
use super::token::Token;
use crate::diff::Verb;
use crate::support::diagnostic::{Diagnostic, Location};
use crate::support::wording::{cut, did_you_mean};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "grammar/differences.pest"]
    pub struct Grammar;
}
use grammar::{Grammar, Rule as Syntax};

const VERBS: [&str; 5] = ["added", "removed", "changed", "moved", "ignore"];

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

/// One rule, under exactly this heading.
pub fn parse_rule(heading: &str, line: &str) -> Option<Rule> {
    parse_rule_under(heading, Pattern::Literal(heading.to_owned()), line)
}

pub fn parse_rule_under(heading: &str, pattern: Pattern, line: &str) -> Option<Rule> {
    let statement = Grammar::parse(Syntax::rule, line).ok()?.next()?;
    let heading = Heading { text: heading.to_owned(), glob: heading.to_owned(), pattern, scope: Scope::default() };
    read_rule(statement, Location::default(), Some(Arc::new(heading))).ok()
}

fn read_heading(statement: Pair<Syntax>) -> (Heading, Option<String>) {
    let mut parts = statement.into_inner();
    let name = parts.next().expect("a heading has its text");
    let brackets = parts.find(|part| part.as_rule() == Syntax::scope);
    let glob = name.as_str().to_owned();
    let text = brackets.as_ref().map_or_else(|| glob.clone(), |scope| format!("{glob} {}", scope.as_str()));
    let mut scope = Scope::default();
    let problem = if glob.is_empty() || glob == "#" || glob.starts_with("# ") {
        Some("## needs a heading after it; a comment starts with one #".to_owned())
    } else {
        brackets.and_then(|brackets| read_scope(brackets, &mut scope).err())
    };
    (Heading { text, glob, pattern: literal_or_glob(name), scope }, problem)
}

fn literal_or_glob(pair: Pair<Syntax>) -> Pattern {
    match pair.as_rule() {
        Syntax::literal => Pattern::Literal(unescape(pair.into_inner().as_str(), '`')),
        _ => Pattern::glob(pair.as_str()),
    }
}

fn read_scope(brackets: Pair<Syntax>, scope: &mut Scope) -> Result<(), String> {
    for clause in brackets.into_inner() {
        match clause.as_rule() {
            Syntax::on => read_pages(clause, &mut scope.on),
            Syntax::except => read_pages(clause, &mut scope.except),
            kind => {
                scope.is_only_in_windows |= kind == Syntax::only_at;
                for window in clause.into_inner() {
                    scope.windows.push(parse_window(window.as_str())?);
                }
            }
        }
    }
    Ok(())
}

fn read_pages(clause: Pair<Syntax>, pages: &mut PageSet) {
    for page in clause.into_inner() {
        pages.insert(literal_or_glob(page));
    }
}

fn read_times(times: Pair<Syntax>) -> Result<Batch, String> {
    let count = match times.as_str().split_whitespace().next().unwrap_or_default() {
        "once" => 1,
        number => number.parse().map_err(|_| format!("{} is too high a limit", cut(number, 40)))?,
    };
    let digests = times.into_inner().map(|digest| digest.as_str()[DIGEST_PREFIX.len()..].to_lowercase());
    Ok(Batch { times: count, digests: digests.collect() })
}

/// The counts, and the same with their digests if there are any.
fn read_limit(brackets: Pair<Syntax>) -> Result<(Limit, Option<BatchLimit>), String> {
    let mut parts = brackets.into_inner();
    let usual = read_times(parts.next().expect("a limit starts with its count"))?;
    let mut exceptions = Vec::new();
    while let (Some(times), Some(on)) = (parts.next(), parts.next()) {
        let mut pages = PageSet::default();
        read_pages(on, &mut pages);
        exceptions.push((read_times(times)?, pages));
    }
    let counts = exceptions.iter().map(|(batch, pages)| (batch.times, pages.clone())).collect();
    let limit = Limit { times: usual.times, exceptions: counts };
    let has_digests = exceptions.iter().map(|(batch, _)| batch).chain([&usual]).any(|it| !it.digests.is_empty());
    Ok((limit, has_digests.then_some(BatchLimit { usual, exceptions })))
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
        Syntax::regex => Token::Enclosed(Pattern::regex(&inside('/'))?, None),
        Syntax::run_on if source.starts_with('/') => {
            return Err(format!("{} goes on after its closing /; put a path in double quotes", cut(source, 40)));
        }
        Syntax::run_on => return Err(format!("{} needs a space after its closing quote", cut(source, 40))),
        _ => return Err(format!("the {} is not closed", &source[..1])),
    })
}

fn read_rule(statement: Pair<Syntax>, location: Location, heading: Option<Arc<Heading>>) -> Result<Rule, String> {
    let (source, start) = (statement.as_str(), statement.as_span().start());
    let mut pairs: Vec<_> = statement.into_inner().filter(|pair| pair.as_rule() != Syntax::comment).collect();
    let written = |pairs: &[Pair<Syntax>]| &source[..pairs.last().map_or(0, |last| last.as_span().end() - start)];
    let text = written(&pairs).to_owned();
    let (limit, batch) = pairs.pop_if(|last| last.as_rule() == Syntax::limit).map(read_limit).transpose()?.unzip();
    let without_limit = written(&pairs);
    let pattern = without_limit.strip_prefix("maybe").unwrap_or(without_limit).trim_start().to_owned();
    let tokens = pairs.into_iter().map(read_token).collect::<Result<Vec<_>, _>>()?;
    let (maybe, verb, rest) = match &tokens[..] {
        [Token::Word("maybe"), verb, rest @ ..] => (true, verb, rest),
        [] | [Token::Word("maybe")] => return Err("maybe needs a rule after it".into()),
        [verb, rest @ ..] => (false, verb, rest),
    };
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
    let journey_target = journey_target(target);
    let names_two_texts = matches!(&values, Values::Both(old, new) if old.as_exact().and(new.as_exact()).is_some());
    if matches!(journey_target, Ok(Target::Words)) && !names_two_texts {
        return Err("words takes two texts with no wildcards, as in: changed words \"Tea\" -> \"Chai\"".into());
    }
    Ok(Rule {
        location,
        text,
        pattern,
        heading,
        limit,
        batch: batch.flatten(),
        maybe,
        verb,
        values,
        journey_target,
        http_target: http_target(target),
    })
}
