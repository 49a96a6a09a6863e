//! `{path}` and `{title}` in a rule, which stand for those of the page that the rule is tried on.
//!
//! A link to `#top` has another address on every page, and is one change. A difference is therefore also read with
//! these placeholders in it, and a rule may fit any of its readings.

use std::cell::Cell;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::capture::model::Node;
use crate::diff::{Aspect, Difference, Subject};
use crate::support::addresses::without_query;

/// What a path has escaped when it stands in a query.
const IN_A_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The difference with the page's path as a placeholder, and then with its title too, as far as it holds them.
pub fn with_placeholders(difference: &Difference, page: Option<&str>) -> Vec<Difference> {
    let Some(path) = page.map(without_query).filter(|path| !path.is_empty()) else { return Vec::new() };
    let encoded = utf8_percent_encode(path, IN_A_QUERY).to_string();
    let with_path = edited(difference, |text| {
        replace_whole(text, path, "{path}", is_whole_path)
            | replace_whole(text, &encoded, "{encoded-path}", is_whole_path)
    });
    let title = &difference.section.page_title;
    if title.is_empty() {
        return Vec::from_iter(with_path);
    }
    let with_title = edited(with_path.as_ref().unwrap_or(difference), |text| {
        replace_whole(text, title, "{title}", |before, _, after| {
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
        })
    });
    with_path.into_iter().chain(with_title).collect()
}

fn is_whole_path(before: &str, path: &str, after: &str) -> bool {
    let goes_on = after.starts_with(|c: char| c.is_alphanumeric() || "/%-_~".contains(c));
    // Any slash would do for the home page.
    !goes_on && (path != "/" || before.ends_with(|c: char| c.is_alphanumeric() || "}=".contains(c)))
}

/// Returns whether `text` had `own` in it. `is_whole` sees the text before it, itself, and the text after it.
fn replace_whole(text: &mut String, own: &str, placeholder: &str, is_whole: impl Fn(&str, &str, &str) -> bool) -> bool {
    let (mut replaced, mut from) = (String::new(), 0);
    for (start, _) in text.match_indices(own) {
        if is_whole(&text[..start], own, &text[start + own.len()..]) {
            replaced.extend([&text[from..start], placeholder]);
            from = start + own.len();
        }
    }
    if from > 0 {
        *text = replaced + &text[from..];
    }
    from > 0
}

/// None unless `edit` says that it changed something.
fn edited(difference: &Difference, edit: impl Fn(&mut String) -> bool) -> Option<Difference> {
    let has_changed = Cell::new(false);
    let edit = |text: &mut String| has_changed.set(edit(text) | has_changed.get());
    let edit_node = |node: &mut Arc<Node>| Arc::make_mut(node).edit_all_text(&edit);
    let mut reading = difference.clone();
    match &mut reading.subject {
        Subject::Node(subject) => {
            edit_node(&mut subject.node);
            if let Aspect::Field { counterpart, .. } = &mut subject.aspect {
                edit_node(counterpart);
            }
        }
        Subject::Line if difference.is_whole_text() => reading.subject = Subject::Text,
        Subject::Line | Subject::Text | Subject::Header(_) => {}
        // A rule that excused one lost or redirected page must not excuse the next.
        _ => return None,
    }
    reading.old.iter_mut().chain(&mut reading.new).for_each(|value| edit(&mut value.text));
    has_changed.get().then_some(reading)
}
