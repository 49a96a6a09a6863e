//! The facts about a site that `@requires` and `feature` conditions test.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Context {
    pub env: Option<String>,
    pub build_type: Option<String>,
    pub features: BTreeSet<String>,
}

impl Context {
    pub fn first_unmet<'a>(&self, conditions: &'a [Condition]) -> Option<&'a Condition> {
        conditions.iter().find(|condition| !condition.holds(self))
    }
}

/// The first of `conditions` that fails in any of `contexts`, of which a comparison has two.
pub fn first_unmet<'a>(contexts: &[Context], conditions: &'a [Condition]) -> Option<&'a Condition> {
    contexts.iter().find_map(|context| context.first_unmet(conditions))
}

/// `gift-wrap`, `!env:prod` or `build-type:a,b`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub negated: bool,
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Feature(String),
    BuildType(Vec<String>),
    Env(Vec<String>),
}

impl Condition {
    pub fn holds(&self, context: &Context) -> bool {
        let is_among = |actual: &Option<String>, values: &[String]| {
            actual.as_ref().is_some_and(|actual| values.iter().any(|value| value.eq_ignore_ascii_case(actual)))
        };
        self.negated
            != match &self.fact {
                Fact::Feature(flag) => context.features.contains(flag),
                Fact::BuildType(values) => is_among(&context.build_type, values),
                Fact::Env(values) => is_among(&context.env, values),
            }
    }
}

/// Lower-case letters and digits, with `punctuation` after the first character.
pub fn is_name(word: &str, punctuation: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    word.starts_with(plain) && word.chars().all(|c| plain(c) || punctuation.contains(c))
}

pub fn is_flag(word: &str) -> bool {
    is_name(word, "-") && word.starts_with(|c: char| c.is_ascii_lowercase())
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let (negated, rest) = word.strip_prefix('!').map_or((false, word), |rest| (true, rest));
        let values = |list: &str| {
            let values: Vec<String> = list.split(',').map(str::to_owned).collect();
            let valid = values.iter().all(|value| is_name(value, "_-"));
            valid.then_some(values).ok_or_else(|| format!("'{word}' needs lower-case values with commas between them"))
        };
        let fact = match rest.split_once(':') {
            Some(("env", list)) => Fact::Env(values(list)?),
            Some(("build-type", list)) => Fact::BuildType(values(list)?),
            None if is_flag(rest) => Fact::Feature(rest.to_owned()),
            _ => {
                return Err(format!(
                    "'{word}' is not a condition: write a lower-case flag, env:NAME or build-type:NAME, or ! and one of them"
                ));
            }
        };
        Ok(Condition { negated, fact })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.negated { "!" } else { "" })?;
        match &self.fact {
            Fact::Feature(flag) => f.write_str(flag),
            Fact::BuildType(values) => write!(f, "build-type:{}", values.join(",")),
            Fact::Env(values) => write!(f, "env:{}", values.join(",")),
        }
    }
}
