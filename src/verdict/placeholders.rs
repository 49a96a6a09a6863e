//! Pages that answer 200 and show nothing of their own: an app that did not start, or one that wants a login first.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::model::Status;
use super::unjudged::{PageSummary, UnjudgedResult};
use crate::capture::interstitial::{Interstitial, interstitial_in};
use crate::capture::model::{Capture, Content, Node, Note, NoteKind, Section, SectionKind};
use crate::diff::pixels::is_of_one_colour;
use crate::support::addresses::is_sign_in;
use crate::support::digest::quick_hash;

const FEWEST_ALIKE: usize = 3;

pub fn summarize_page([baseline, target]: [&Capture; 2]) -> Option<PageSummary> {
    let is_blank = |capture: &Capture| {
        capture.first_tree().is_some_and(<[Node]>::is_empty)
            && capture.shots().flat_map(|shot| &shot.panes).all(|pane| is_of_one_colour(&pane.picture))
    };
    if is_blank(baseline) && is_blank(target) {
        return Some(PageSummary::Blank { has_faults: has_faults(baseline) || has_faults(target) });
    }
    // Not its links, which often name the page to return to.
    let words =
        |tree: &[Node]| quick_hash(Vec::from_iter(tree.iter().flat_map(Node::descendants).map(|node| &node.name)));
    let hash = target.first_tree().map(words).or(target.digests.map(|digests| digests.text))?;
    let asks_for_password = baseline.asks_for_password && target.asks_for_password;
    Some(PageSummary::Words { hash, asks_for_password })
}

fn has_faults(capture: &Capture) -> bool {
    let lists_errors =
        |it: &Section| it.kind == SectionKind::Errors && matches!(&it.content, Content::Text(text) if !text.is_empty());
    capture.failed_requests > 0
        || capture.sections.iter().any(lists_errors)
        || capture.notes.iter().any(|note| note.kind == NoteKind::RefusedHost)
}

fn pages_read(results: &[UnjudgedResult]) -> impl Iterator<Item = &UnjudgedResult> {
    results.iter().filter(|it| it.page.is_some() && it.outcome.status != Status::Skipped)
}

pub fn shared_interstitial([baseline, target]: [&Capture; 2]) -> Option<Interstitial> {
    interstitial_in(baseline).and(interstitial_in(target))
}

/// Names the pages that were equal only because neither site showed them.
pub fn placeholder_notes(results: &[UnjudgedResult]) -> Vec<Note> {
    let mut behind: BTreeMap<Interstitial, BTreeSet<String>> = BTreeMap::new();
    for result in results {
        if let Some(interstitial) = result.interstitial {
            behind.entry(interstitial).or_default().insert(result.page.clone().unwrap_or(result.outcome.id.clone()));
        }
    }
    let notes = behind.into_iter().filter_map(|(kind, pages)| Note::naming(&format!("pages behind {kind}"), pages));
    notes.chain(one_page_note(results)).collect()
}

/// As with an age gate or a notice of maintenance. A site may also have one page under many addresses.
fn one_page_note(results: &[UnjudgedResult]) -> Option<Note> {
    let first = pages_read(results).next()?.summary.filter(|it| matches!(it, PageSummary::Words { .. }));
    let pages: BTreeSet<_> = pages_read(results).map(|it| &it.page).collect();
    (first.is_some() && pages.len() >= FEWEST_ALIKE && pages_read(results).all(|it| it.summary == first)).then(|| {
        Note::new(
            NoteKind::NotCompared,
            format!("what lies behind the one page that all {} addresses show", pages.len()),
        )
    })
}

/// Without its first page, nothing leads into the site.
pub fn base_url_problem(results: &[UnjudgedResult]) -> Option<String> {
    let interstitial = results.iter().filter(|it| it.page.as_deref() == Some("/")).find_map(|it| it.interstitial)?;
    let remedy = match interstitial {
        Interstitial::SignInForm => "Give the sites a `login` journey in journeys.toml",
        Interstitial::BotChallenge => {
            "Have the sites let this run through, as by a secret in `headers` in journeys.toml"
        }
    };
    Some(format!("the base URL shows {interstitial} on both sites, so what lies behind it is not compared. {remedy}"))
}

pub fn placeholder_problem(results: &[UnjudgedResult]) -> Option<&'static str> {
    let read = || pages_read(results);
    let is_dead = |it: &UnjudgedResult| {
        it.summary == Some(PageSummary::Blank { has_faults: true }) && it.is_complete() && it.differences.is_empty()
    };
    if read().next().is_some() && read().all(is_dead) {
        return Some(
            "every page is blank on both sites, so nothing is compared. A script or request failed, or needs a host that is not allowed",
        );
    }
    let pages: BTreeSet<&String> = read().filter_map(|it| it.page.as_ref()).collect();
    let mut by_form: HashMap<u64, BTreeSet<&String>> = HashMap::new();
    for result in read() {
        if let Some(PageSummary::Words { hash, asks_for_password: true }) = result.summary {
            by_form.entry(hash).or_default().extend(result.page.iter().filter(|page| !is_sign_in(page)));
        }
    }
    by_form.values().any(|behind| behind.len() > 1 && behind.len() * 2 >= pages.len()).then_some(
        "the pages show one and the same login form, so they are not compared. Give the sites a `login` journey in journeys.toml",
    )
}
