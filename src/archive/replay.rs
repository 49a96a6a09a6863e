//! Answers one reading's requests from a capture.

use std::sync::{Arc, Mutex, MutexGuard};

use super::exchange::{Destination, Outcome, Request};
use super::index::{Archive, Entry};
use super::matching::Asker;
use super::source::{Occurrences, Reading};
use crate::support::secrets::Secrets;

/// An answer that was the same this often is taken to be steady.
const FEWEST_STEADY_READINGS: usize = 3;

pub struct Replay {
    pub(super) archive: Arc<Archive>,
    pub(super) occurrences: Occurrences,
    pub(super) reading: Reading,
    pub(super) gaps: Mutex<Gaps>,
}

/// Where a capture fell short of a reading.
#[derive(Clone, Default)]
pub struct Gaps {
    /// The method and address of each request that the reading needs and the capture lacks.
    pub lacking: Vec<(String, String)>,
    /// The pages that were taken to be missing from the site, as no link led to them.
    pub unlinked: Vec<String>,
    /// The capture has no further reading of something that may vary.
    pub is_exhausted: bool,
}

impl Replay {
    /// `None` if the capture lacks it. `secrets` are those that the request may hold.
    pub fn answer(&self, request: Request, secrets: &Secrets) -> Option<Outcome> {
        let (request, occurrence) = self.occurrences.count(request.without(secrets));
        let scope = &self.occurrences.scope;
        let asker = Asker { scope, occurrence, clock: self.archive.summary.clock_of(scope) };
        let answers = self.archive.answers_to(&request, &asker);
        let Some(last) = answers.last() else { return self.as_a_missing_page(request, &asker) };
        let recorded = answers.get(self.reading.number as usize);
        self.gaps().is_exhausted |= recorded.is_none() && !is_steady(&answers);
        self.archive.outcome_of(recorded.unwrap_or(last)).ok()
    }

    /// A whole crawl has found every page that the site linked to. One that only the other site has is new there.
    fn as_a_missing_page(&self, request: Request, asker: &Asker) -> Option<Outcome> {
        let is_the_page = self
            .reading
            .crawled_page
            .as_ref()
            .is_some_and(|page| request.url.split('?').next() == page.split(['?', '#']).next());
        let url = self.archive.summary.missing_page.clone().filter(|_| is_the_page)?;
        let missing = Request::new("GET", &url, [], &[], Destination::Document).without(&Secrets::default());
        let outcome = self.archive.outcome_of(self.archive.answers_to(&missing, asker).first()?).ok()?;
        matches!(&outcome, Outcome::Answered(response) if matches!(response.status, 404 | 410)).then(|| {
            self.gaps().unlinked.push(request.url);
            outcome
        })
    }

    /// Returns whether that keeps the reading from being compared.
    pub fn note_lack(&self, method: &str, url: &str) -> bool {
        if !self.reading.is_of_looks {
            self.gaps().lacking.push((method.to_owned(), url.to_owned()));
        }
        !self.reading.is_of_looks
    }

    pub fn gaps(&self) -> MutexGuard<'_, Gaps> {
        self.gaps.lock().expect("no panic under this lock")
    }
}

fn is_steady(answers: &[&Entry]) -> bool {
    let is_a_file = answers[0].exchange.scope.is_empty() || answers[0].exchange.request.is_for(Destination::Resource);
    is_a_file || (answers.len() >= FEWEST_STEADY_READINGS && answers.iter().all(|it| it.body_at == answers[0].body_at))
}
