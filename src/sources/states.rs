//! The states that a page is compared in beyond its first, as the headings of rules name them.
//!
//! ```text
//! ## /basket: screenshot @phone @click button Menu
//! ```

use serde::{Deserialize, Serialize};

const TAG_START: &str = " @";
/// The tags that name what a visitor does. All others name a window.
const ACTION_TAGS: [&str; 3] = ["click", "hover", "focus"];

/// What a state is called. All of it is empty for a page at rest in its first window.
#[derive(Clone, Debug, Default)]
pub struct StateName {
    /// What goes after the heading of each read, such as ` @phone`.
    pub tags: String,
    /// As in "on a phone".
    pub phrase: String,
    /// That of the state which it was reached from.
    pub phrase_before: String,
    /// The steps of a journey that lead there, but for its `open`.
    pub steps: Vec<String>,
}

impl StateName {
    /// `tag` may hold a page's words. Only its letters and digits are kept, which no rule takes for more than text.
    pub fn new(tag: &str, phrase: &str, step: impl Into<String>) -> StateName {
        let words = Vec::from_iter(tag.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
        StateName {
            tags: format!("{TAG_START}{}", words.join(" ")),
            phrase: phrase.to_owned(),
            phrase_before: String::new(),
            steps: vec![step.into()],
        }
    }

    /// The state that `next` leads to from this one.
    pub fn then(&self, next: StateName) -> StateName {
        let phrase = if self.phrase.is_empty() { next.phrase } else { format!("{}, {}", self.phrase, next.phrase) };
        StateName {
            tags: self.tags.clone() + &next.tags,
            phrase,
            phrase_before: self.phrase.clone(),
            steps: [&self.steps[..], &next.steps].concat(),
        }
    }
}

/// Which of a page's states are compared. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exploration {
    #[default]
    Nothing,
    /// Harm, opened things, hover and focus, in the windows that the user named.
    NamedWindows,
    AllWindows,
}

impl Exploration {
    /// The least that reads what is under a page's `heading`, if that has a state's tag.
    pub fn needed_for(heading: &str) -> Option<Exploration> {
        let (_, tags) = heading.split_once(TAG_START)?;
        let is_action = ACTION_TAGS.iter().any(|action| tags.starts_with(action));
        Some(if is_action { Exploration::NamedWindows } else { Exploration::AllWindows })
    }
}

pub fn without_state_tags(heading: &str) -> &str {
    heading.split_once(TAG_START).map_or(heading, |(at_rest, _)| at_rest)
}
