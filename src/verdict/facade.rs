//! Pages that answer 200 and show nothing of their own: an app that did not start, or one that wants a login first.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::examined::{Examined, Facade};
use super::model::Status;
use crate::capture::addresses::is_sign_in;
use crate::capture::interstitial::{Interstitial, interstitial_in};
use crate::capture::model::{Capture, Content, ERRORS, Node, Note, NoteKind, Section};
use crate::diff::pixels::is_of_one_colour;
use crate::support::digest::quick_hash;

const FEWEST_ALIKE: usize = 3;

pub fn facade_of([baseline, target]: [&Capture; 2]) -> Option<Facade> {
    let is_blank = |capture: &Capture| {
        capture.first_tree().is_some_and(<[Node]>::is_empty)
            && capture.shots().flat_map(|shot| &shot.panes).all(|pane| is_of_one_colour(&pane.picture))
    };
    if is_blank(baseline) && is_blank(target) {
        return Some(Facade::Blank { has_faults: has_faults(baseline) || has_faults(target) });
    }
    // Not its links, which often name the page to return to.
    let words: Vec<&str> = target.first_tree()?.iter().flat_map(Node::descendants).map(|node| &*node.name).collect();
    let asks_for_password = baseline.asks_for_password && target.asks_for_password;
    Some(Facade::Words { hash: quick_hash(words), asks_for_password })
}

fn has_faults(capture: &Capture) -> bool {
    let lists_errors =
        |it: &Section| it.heading == ERRORS && matches!(&it.content, Content::Text(text) if !text.is_empty());
    capture.setbacks > 0
        || capture.sections.iter().any(lists_errors)
        || capture.notes.iter().any(|note| note.kind == NoteKind::RefusedHost)
}

fn pages_read(examined: &[Examined]) -> impl Iterator<Item = &Examined> {
    examined.iter().filter(|it| it.page.is_some() && it.outcome.status != Status::Skipped)
}

pub fn shared_interstitial([baseline, target]: [&Capture; 2]) -> Option<Interstitial> {
    interstitial_in(baseline).and(interstitial_in(target))
}

/// Names the pages that were equal only because neither site showed them.
pub fn sameness_note(examined: &[Examined]) -> Vec<Note> {
    let mut behind: BTreeMap<Interstitial, BTreeSet<String>> = BTreeMap::new();
    for one in examined {
        if let Some(interstitial) = one.interstitial {
            behind.entry(interstitial).or_default().insert(one.page.clone().unwrap_or(one.outcome.id.clone()));
        }
    }
    let notes = behind.into_iter().filter_map(|(kind, pages)| Note::naming(&format!("pages behind {kind}"), pages));
    notes.chain(one_page_note(examined)).collect()
}

/// As with an age gate or a notice of maintenance. A site may also have one page under many addresses.
fn one_page_note(examined: &[Examined]) -> Option<Note> {
    let first = pages_read(examined).next()?.facade.filter(|it| matches!(it, Facade::Words { .. }));
    let pages: BTreeSet<_> = pages_read(examined).map(|it| &it.page).collect();
    (first.is_some() && pages.len() >= FEWEST_ALIKE && pages_read(examined).all(|it| it.facade == first)).then(|| {
        Note::new(
            NoteKind::NotCompared,
            format!("what lies behind the one page that all {} addresses show", pages.len()),
        )
    })
}

/// Without its first page, nothing leads into the site.
pub fn base_url_problem(examined: &[Examined]) -> Option<String> {
    let interstitial = examined.iter().filter(|it| it.page.as_deref() == Some("/")).find_map(|it| it.interstitial)?;
    let remedy = match interstitial {
        Interstitial::SignInForm => "Give the sites a `login` journey in journeys.toml",
        Interstitial::BotChallenge => {
            "Have the sites let this run through, as by a secret in `headers` in journeys.toml"
        }
    };
    Some(format!("the base URL shows {interstitial} on both sites, so what lies behind it is not compared. {remedy}"))
}

pub fn facade_problem(examined: &[Examined]) -> Option<&'static str> {
    let read = || pages_read(examined);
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
        if let Some(Facade::Words { hash, asks_for_password: true }) = one.facade {
            by_form.entry(hash).or_default().extend(one.page.iter().filter(|page| !is_sign_in(page)));
        }
    }
    by_form.values().any(|behind| behind.len() > 1 && behind.len() * 2 >= pages.len()).then_some(
        "the pages show one and the same login form, so they are not compared. Give the sites a `login` journey in journeys.toml",
    )
}
