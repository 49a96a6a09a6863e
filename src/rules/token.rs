//! One word of a rule, bare or enclosed.

use super::pattern::{DIGEST_PREFIX, Pattern};
use crate::support::digest::SHORT_DIGEST;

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
