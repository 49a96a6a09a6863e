//! Whether two readings are of the same page. A bot challenge, a sign-in form, an empty shell or a throttled API takes
//! everything off the page, and would make all of it look like noise.
//!
//! Words alone cannot decide, as a page may be nothing but a random choice. Two readings are different pages where
//! most of the words *and* much of the structure are gone.

use std::collections::HashSet;
use std::mem::discriminant;

use crate::capture::interstitial::interstitial_in;
use crate::capture::model::{Body, Capture, Content, Node, Response, Section};
use crate::diff::words::{hash_with, word_hashes};
use crate::support::addresses::without_query;
use crate::support::json::Json;

/// The sections of `first`, by index: those that `later` has as the same page, and those that it has as another, each
/// with the reason. Requests are judged one by one, and what a browser read as a whole.
pub fn sections_of_the_same_page(first: &Capture, later: &Capture) -> (Vec<usize>, Vec<(usize, String)>) {
    let is_request = |section: &Section| matches!(section.content, Content::Response(_));
    let of_the_whole = if first.sections.iter().all(is_request) { None } else { why_another_page(first, later) };
    if let Some(reason) = of_the_whole {
        return (Vec::new(), (0..first.sections.len()).map(|index| (index, reason.clone())).collect());
    }
    let (mut same, mut others) = (Vec::new(), Vec::new());
    for (index, counterpart) in counterparts(first, later) {
        match why_another_response(&first.sections[index], counterpart) {
            Some(reason) => others.push((index, reason)),
            None => same.push(index),
        }
    }
    (same, others)
}

/// What `later` did in place of showing what `first` shows, as in "answered 502".
fn why_another_page(first: &Capture, later: &Capture) -> Option<String> {
    if let Some(interstitial) = interstitial_in(later).filter(|_| interstitial_in(first).is_none()) {
        return Some(format!("showed {interstitial}"));
    }
    let of_a_section = counterparts(first, later).find_map(|(index, counterpart)| {
        let section = &first.sections[index];
        why_another_response(section, counterpart).or_else(|| why_another_document(section, counterpart))
    });
    of_a_section.or_else(|| (later.failed_requests > first.failed_requests).then(|| "had requests that failed".into()))
}

/// Each section of `first` that `later` has too. Either may lack a tree or a screenshot that the other has.
fn counterparts<'a>(first: &'a Capture, later: &'a Capture) -> impl Iterator<Item = (usize, &'a Section)> {
    let mut rest = &later.sections[..];
    first.sections.iter().enumerate().filter_map(move |(index, section)| {
        let unread =
            usize::from(rest.first().is_some_and(|next| !first.reads.tree && matches!(next.content, Content::Tree(_))));
        let (counterpart, after) = rest[unread..].split_first().filter(|(next, _)| next.heading == section.heading)?;
        rest = after;
        Some((index, counterpart))
    })
}

fn why_another_response(first: &Section, later: &Section) -> Option<String> {
    let (Content::Response(was), Content::Response(is)) = (&first.content, &later.content) else { return None };
    if was.status != is.status {
        return Some(format!("answered {} to {}", is.status, later.heading));
    }
    (!has_the_same_body(was, is)).then(|| format!("gave another kind of answer to {}", later.heading))
}

fn has_the_same_body(first: &Response, later: &Response) -> bool {
    match (&first.body, &later.body) {
        (was, is) if was == is => true,
        (Body::Json(was), Body::Json(is)) => match (Json::parse(was), Json::parse(is)) {
            (Some(was), Some(is)) => keeps_most(&field_names(&was), &field_names(&is)),
            (was, is) => was.is_some() == is.is_some(),
        },
        (was, is) => discriminant(was) == discriminant(is),
    }
}

fn why_another_document(first: &Section, later: &Section) -> Option<String> {
    let [asked, landed] = [first, later].map(|section| section.url.as_deref().map(without_query));
    match (&first.content, &later.content) {
        (Content::Status(was), Content::Status(is)) if was != is => Some(format!("answered {is}")),
        // An address may hold a session or an order number, so it decides nothing by itself.
        (Content::Tree(was), Content::Tree(is)) if !has_the_same_tree(was, is) => Some(match landed {
            Some(landed) if asked != Some(landed) => format!("led to {landed}"),
            _ if is.is_empty() => "showed an empty page".into(),
            _ => "showed another page".into(),
        }),
        _ => None,
    }
}

fn has_the_same_tree(first: &[Node], later: &[Node]) -> bool {
    // An error is often shown between the site's usual header and footer.
    fn main_content(tree: &[Node]) -> Option<&[Node]> {
        tree.iter().flat_map(Node::descendants).find(|node| node.role == "main").map(|main| &main.children[..])
    }
    let (first, later) = main_content(first).zip(main_content(later)).unwrap_or((first, later));
    let words = |tree| Vec::from_iter(texts_in(tree).flat_map(word_hashes));
    first.is_empty() || keeps_most(&words(first), &words(later)) || keeps_most(&structure(first), &structure(later))
}

fn texts_in(tree: &[Node]) -> impl Iterator<Item = &str> {
    tree.iter().flat_map(Node::descendants).flat_map(|node| [&*node.name, &node.value])
}

/// For each node, a hash of its role, its level and those of its ancestors.
fn structure(tree: &[Node]) -> Vec<u64> {
    let mut hashes = Vec::new();
    let mut pending: Vec<(u64, &Node)> = tree.iter().map(|node| (0, node)).collect();
    while let Some((parent, node)) = pending.pop() {
        let hash = hash_with(hash_with(parent, &node.role), node.attr("level").unwrap_or_default());
        hashes.push(hash);
        pending.extend(node.children.iter().map(|child| (hash, child)));
    }
    hashes
}

/// For each scalar, a hash of the nearest key above it.
fn field_names(json: &Json) -> Vec<u64> {
    let mut hashes = Vec::new();
    let mut pending = vec![(0, json)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Json::Array(items) => pending.extend(items.iter().map(|item| (name, item))),
            Json::Object(members) => pending.extend(members.iter().map(|(key, value)| (hash_with(0, key), value))),
            _ => hashes.push(name),
        }
    }
    hashes
}

fn keeps_most(first: &[u64], later: &[u64]) -> bool {
    let later: HashSet<&u64> = later.iter().collect();
    first.is_empty() || 2 * first.iter().filter(|hash| later.contains(hash)).count() > first.len()
}

/// Hashes of the words that hold no digit, which leaves out times, counts and ids.
pub fn lettered_words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic)).map(|word| hash_with(0, word))
}

/// The [`lettered_words`] anywhere in a section.
pub fn words_of(section: &Section) -> HashSet<u64> {
    let tree = match &section.content {
        Content::Tree(tree) | Content::Fields(tree) => &tree[..],
        Content::Screenshot(shot) => shot.layout.as_ref().map_or(&[][..], |layout| &layout.tree),
        Content::Text(text)
        | Content::Response(Response { body: Body::Json(text) | Body::Events(text) | Body::Text(text), .. }) => {
            return lettered_words(text).collect();
        }
        Content::Status(_) | Content::Response(_) => &[],
    };
    let urls = tree.iter().flat_map(Node::descendants).filter_map(|node| node.attr("url"));
    texts_in(tree).chain(urls).flat_map(lettered_words).collect()
}
