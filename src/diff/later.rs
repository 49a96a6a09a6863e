//! Of the text that timers take away, only what the other site leaves standing counts. A notice that was reworded, or
//! that only one site has, is a difference in the tree already.

use std::cell::LazyCell;

use super::repeats::letters;
use crate::capture::model::{Capture, Content, GONE_LATER, Section};

/// `later` as it is compared. `other` is the other site's capture, and `its_later` that one's section.
pub fn with_only_own_losses(later: &Section, other: &Capture, its_later: &Section) -> Section {
    let (Content::Text(text), Content::Text(its_text)) = (&later.content, &its_later.content) else {
        return later.clone();
    };
    let trees =
        other.sections.iter().filter_map(|it| if let Content::Tree(tree) = &it.content { Some(tree) } else { None });
    let it_shows = LazyCell::new(|| trees.flatten().map(|node| letters(&node.content())).collect::<String>());
    let it_loses: String = its_text.lines().filter_map(|line| line.strip_prefix(GONE_LATER)).map(letters).collect();
    let counts = |gone: String| !it_loses.contains(&gone) && (it_shows.is_empty() || it_shows.contains(&gone));
    let lines: Vec<&str> =
        text.lines().filter(|line| line.strip_prefix(GONE_LATER).map(letters).is_none_or(counts)).collect();
    Section { content: Content::Text(lines.join("\n")), ..later.clone() }
}
