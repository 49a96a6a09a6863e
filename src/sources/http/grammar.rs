use pest::Parser;
use pest::iterators::{Pair, Pairs};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/http.pest"]
struct Grammar;

pub fn parse_all(rule: Rule, text: &str) -> Option<Pairs<'_, Rule>> {
    Grammar::parse(rule, text).ok()
}

/// Which alternative of `rule` matched, and the texts of its parts, with `""` for any it lacks.
pub fn classify<const N: usize>(rule: Rule, text: &str) -> (Rule, [&str; N]) {
    parse_all(rule, text)
        .and_then(|mut pairs| pairs.next())
        .map_or((Rule::other, [""; N]), |pair| (pair.as_rule(), parts(pair)))
}

pub fn parts<const N: usize>(pair: Pair<'_, Rule>) -> [&str; N] {
    let mut inner = pair.into_inner();
    std::array::from_fn(|_| inner.next().map_or("", |part| part.as_str()))
}

/// The inside of a match of the rule `quoted`.
pub fn unquote(quoted: &str) -> &str {
    &quoted[1..quoted.len() - 1]
}
