//! The states that a page is compared in beyond its first, as the headings of rules name them.
//!
//! ```text
//! ## /basket: screenshot @phone @click button Menu
//! ```

use serde::{Deserialize, Serialize};

const TAG_START: &str = " @";
/// The tags that name what a visitor does. All others name a window.
const ACTION_TAGS: [&str; 3] = ["click", "hover", "focus"];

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
