//! A rule's regular expression, which is compiled only for a text that may match it.
//!
//! Compiled, `/^Order 17 for \w+$/` takes over 100 KB, and a project may have thousands like it. But it cannot match a
//! text without "Order 17 for ", and it is valid if `/^Order 16 for \w+$/` was.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, OnceLock};

use fancy_regex::{Expr, Regex};
use xxhash_rust::xxh3::xxh3_128;

use crate::sources::patterns::{invalid_regex, user_regex};

/// An expression that is asked about more texts than this stays compiled.
const REMEMBERED_ANSWERS: usize = 8;

/// A text that matches contains at least one of these.
pub type Alternatives = Vec<String>;

#[derive(Debug)]
pub struct LazyRegex {
    source: String,
    /// Folded, if any of the expression ignores case.
    needed: Vec<Alternatives>,
    ignores_case: bool,
    /// By the hash of the text.
    answers: Mutex<Vec<(u128, bool)>>,
    compiled: OnceLock<Box<Regex>>,
}

impl LazyRegex {
    /// # Errors
    /// If the expression does not compile.
    pub fn new(source: &str) -> Result<LazyRegex, String> {
        let tree = Expr::parse_tree(source).map_err(|error| invalid_regex(source, &error))?.expr;
        check(source, &tree)?;
        let ignores_case = tree.has_descendant_or_self(|part| matches!(part, Expr::Literal { casei: true, .. }));
        let mut needed = needed_by(&tree);
        if ignores_case {
            needed.iter_mut().flatten().for_each(|text| *text = fold_case(text));
        }
        let (answers, compiled) = Default::default();
        Ok(LazyRegex { source: source.to_owned(), needed, ignores_case, answers, compiled })
    }

    pub fn needed(&self) -> &[Alternatives] {
        &self.needed
    }

    pub fn is_match(&self, text: &str) -> bool {
        // An expression that runs out of steps explains nothing.
        let run = |regex: &Regex| regex.is_match(text).unwrap_or(false);
        if let Some(regex) = self.compiled.get() {
            return run(regex);
        }
        if !self.may_match(text) {
            return false;
        }
        let hash = xxh3_128(text.as_bytes());
        let mut answers = self.answers.lock().expect("no thread panics with the lock");
        if let Some((_, answer)) = answers.iter().find(|(asked, _)| *asked == hash) {
            return *answer;
        }
        let Ok(regex) = user_regex(&self.source) else { return false };
        let answer = run(&regex);
        if answers.len() < REMEMBERED_ANSWERS {
            answers.push((hash, answer));
        } else {
            self.compiled.get_or_init(|| Box::new(regex));
        }
        answer
    }

    fn may_match(&self, text: &str) -> bool {
        let folded = self.ignores_case.then(|| fold_case(text));
        let text = folded.as_deref().unwrap_or(text);
        self.needed.iter().all(|alternatives| alternatives.iter().any(|part| text.contains(part)))
    }
}

/// Gives all the cases of a letter one spelling. It goes letter by letter, so a part of a text stays a part of it.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Lower case alone would keep σ and ς apart, and upper case alone ß and ẞ.
    text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Compiles the expression, unless one that differs only in its plain letters has compiled before.
fn check(source: &str, tree: &Expr) -> Result<(), String> {
    static VALID_SHAPES: LazyLock<Mutex<HashSet<u128>>> = LazyLock::new(Mutex::default);
    let mut shape = tree.clone();
    blank_letters(&mut shape);
    let shape = xxh3_128(format!("{shape:?}").as_bytes());
    let mut valid_shapes = VALID_SHAPES.lock().expect("no thread panics with the lock");
    if !valid_shapes.contains(&shape) {
        user_regex(source)?;
        valid_shapes.insert(shape);
    }
    Ok(())
}

fn blank_letters(expression: &mut Expr) {
    if let Expr::Literal { val, .. } = expression {
        *val = "x".repeat(val.len());
    }
    expression.children_iter_mut().for_each(blank_letters);
}

/// What every text that matches contains. Anything that is not known to need a text needs none.
fn needed_by(expression: &Expr) -> Vec<Alternatives> {
    match expression {
        Expr::Literal { val, .. } => vec![vec![val.clone()]],
        Expr::Group(inner) => needed_by(inner),
        Expr::Repeat { child, lo: 1.., .. } => needed_by(child),
        Expr::Concat(parts) => {
            let runs = parts.chunk_by(|one, next| literal(one).is_some() && literal(next).is_some());
            let needed_by_run = |run: &[Expr]| match run {
                [only] => needed_by(only),
                letters => vec![vec![letters.iter().filter_map(literal).collect()]],
            };
            runs.flat_map(needed_by_run).collect()
        }
        Expr::Alt(branches) => {
            let shortest = |alternatives: &Alternatives| alternatives.iter().map(String::len).min();
            let most_telling = |branch| needed_by(branch).into_iter().max_by_key(shortest);
            let of_each_branch: Option<Vec<Alternatives>> = branches.iter().map(most_telling).collect();
            of_each_branch.map(|lists| lists.concat()).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn literal(expression: &Expr) -> Option<&str> {
    if let Expr::Literal { val, .. } = expression { Some(val) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_expression_stays_compiled_only_once_many_texts_may_match_it() {
        let regex = LazyRegex::new(r"^Order 17 for \w+$").unwrap();
        for number in 0..100 {
            assert!(!regex.is_match(&format!("Order 16 for tea{number}")));
            assert!(regex.is_match("Order 17 for tea"));
        }
        assert!(regex.compiled.get().is_none());
        assert!((0..100).all(|number| regex.is_match(&format!("Order 17 for tea{number}"))));
        assert!(regex.compiled.get().is_some());
    }

    #[test]
    fn a_bad_expression_is_an_error_after_a_good_one_like_it() {
        for (good, bad) in [("", "("), ("a[b-c]", "a[c-b]"), (r"\p{L}", r"\p{Q}"), (r"(a)\1", r"(a)\2")] {
            assert!(LazyRegex::new(good).is_ok());
            assert_eq!(LazyRegex::new(bad).unwrap_err(), user_regex(bad).unwrap_err());
        }
    }

    fn expression() -> impl Strategy<Value = String> {
        let atom = prop::sample::select(vec!["a", "k", "S", "ß", "σ", "ak", ".", "^", r"\w", "[ab]", "", "(?i)"]);
        let wrappers = ["(_)", "(?:_)?", "(?:_)+", "(?:_){0,2}", "(?i:_)", "(?=_)", "(?!_)", "(?>_)"];
        atom.prop_map(str::to_owned).prop_recursive(3, 12, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
                prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.join("|")),
                (prop::sample::select(wrappers.to_vec()), inner).prop_map(|(outer, inner)| outer.replace('_', &inner)),
            ]
        })
    }

    proptest! {
        #[test]
        fn it_answers_as_the_compiled_expression_does(
            source in expression(),
            texts in prop::collection::vec("[aAbk\u{212a}sSſßẞσςΣ]{0,5}", 8),
        ) {
            let (lazy, compiled) = (LazyRegex::new(&source), user_regex(&source));
            prop_assert_eq!(lazy.is_ok(), compiled.is_ok());
            if let (Ok(lazy), Ok(compiled)) = (lazy, compiled) {
                for text in texts {
                    prop_assert_eq!(lazy.is_match(&text), compiled.is_match(&text).unwrap(), "{}", text);
                }
            }
        }
    }
}
