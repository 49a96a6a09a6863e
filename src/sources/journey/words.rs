//! Between a line and its words, in both directions.

use std::borrow::Cow;

use pest::Parser;
use pest::iterators::Pair;

const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/journey.pest"]
struct Grammar;

pub(super) enum Line<'a> {
    Directive { name: &'a str, value: &'a str },
    Words(Vec<Cow<'a, str>>),
}

pub(super) fn split(line: &str) -> Result<Line<'_>, String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("the line is over the limit of {} MB", MAX_LINE_BYTES >> 20));
    }
    let mut words = Vec::new();
    for pair in Grammar::parse(Rule::line, line).map_err(|error| error.variant.message().into_owned())? {
        match pair.as_rule() {
            Rule::directive => {
                let mut parts = pair.into_inner().map(|part| part.as_str());
                let (name, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
                return Ok(Line::Directive { name, value });
            }
            Rule::word => words.push(unquote(pair)),
            Rule::unclosed if pair.as_str().starts_with('"') => return Err("a double quote is never closed".into()),
            Rule::unclosed => {
                return Err("a single quote is never closed; put a word with an apostrophe in double quotes".into());
            }
            _ => {}
        }
    }
    Ok(Line::Words(words))
}

fn unquote(word: Pair<'_, Rule>) -> Cow<'_, str> {
    word.into_inner().fold(Cow::Borrowed(""), |text, part| text + part.as_str())
}

/// The one spelling of a command that headings and failures use. Splitting it gives `words` back.
pub fn normalize(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| quote_if_needed(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn quote_if_needed(word: &str) -> Cow<'_, str> {
    if word.is_empty() || word == "#" || word.contains(|c: char| c.is_whitespace() || "\"'\\".contains(c)) {
        Cow::Owned(format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"")))
    } else {
        Cow::Borrowed(word)
    }
}
