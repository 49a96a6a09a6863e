//! Pages that answer 200 and show nothing of their own: an app that did not start, or one that wants a login first.

use std::collections::{BTreeSet, HashMap};

use super::examined::{Examined, Facade};
use super::model::Status;
use crate::capture::addresses::is_sign_in;
use crate::capture::model::{Capture, Content, Node, NoteKind, Section};
use crate::diff::pixels::is_of_one_colour;
use crate::support::digest::quick_hash;

/// What a listed or crawled page shows in place of itself, if it does on both sites.
pub fn facade_of([baseline, target]: [&Capture; 2]) -> Option<Facade> {
    let is_blank = |capture: &Capture| {
        capture.first_tree().is_some_and(<[Node]>::is_empty)
            && capture.shots().flat_map(|shot| &shot.panes).all(|pane| is_of_one_colour(&pane.picture))
    };
    if is_blank(baseline) && is_blank(target) {
        return Some(Facade::Blank { has_faults: has_faults(baseline) || has_faults(target) });
    }
    let form = target.first_tree().filter(|_| baseline.asks_for_password && target.asks_for_password)?;
    // Not its links, which often name the page to return to.
    let words: Vec<&str> = form.iter().flat_map(Node::descendants).map(|node| &*node.name).collect();
    Some(Facade::LoginForm(quick_hash(words)))
}

fn has_faults(capture: &Capture) -> bool {
    let lists_errors =
        |it: &Section| it.heading == "errors" && matches!(&it.content, Content::Text(text) if !text.is_empty());
    capture.setbacks > 0
        || capture.sections.iter().any(lists_errors)
        || capture.notes.iter().any(|note| note.kind == NoteKind::RefusedHost)
}

pub fn facade_problem(examined: &[Examined]) -> Option<&'static str> {
    let read = || examined.iter().filter(|it| it.page.is_some() && it.outcome.status != Status::Skipped);
    let is_dead = |it: &Examined| {
        it.facade == Some(Facade::Blank { has_faults: true }) && it.is_complete() && it.differences.is_empty()
    };
    if read().next().is_some() && read().all(is_dead) {
        return Some(
            "every page is blank on both sites, so nothing is compared. A script or request failed, or needs a host that is not allowed",
        );
    }
    let pages: BTreeSet<&String> = read().filter_map(|it| it.page.as_ref()).collect();
    let mut by_form: HashMap<u64, BTreeSet<&String>> = HashMap::new();
    for one in read() {
        if let Some(Facade::LoginForm(form)) = one.facade {
            by_form.entry(form).or_default().extend(one.page.iter().filter(|page| !is_sign_in(page)));
        }
    }
    by_form.values().any(|behind| behind.len() > 1 && behind.len() * 2 >= pages.len()).then_some(
        "the pages show one and the same login form, so they are not compared. Give the sites a `login` journey in journeys.toml",
    )
}
