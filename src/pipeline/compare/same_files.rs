//! The ladder's first rung: a page that is proved the same by its files, with no browser.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::cache::{Entry, note_of_reuse};
use super::comparer::{Comparer, JobOutput, fragment_keys};
use super::job::Job;
use super::site_pair::{clock_now, make_links_relative};
use crate::capture::facts::headings_of_a_page;
use crate::capture::model::{Capture, Navigation, Side};
use crate::capture::plan::{EvidenceOptions, PageClock};
use crate::capture::served::ServedPage;
use crate::support::error::Result;
use crate::verdict::model::Proof;

/// What is kept of the baseline's page, for `--reuse-baseline`.
#[derive(Serialize, Deserialize)]
struct KeptPage {
    digest: u64,
    clock: PageClock,
}

impl Comparer<'_> {
    /// `None` if the page needs a browser.
    pub async fn prove_by_files(&self, job: &Job) -> Result<Option<JobOutput>> {
        // The first page carries the differences of the site as a whole.
        let Some(page) = job.page().filter(|page| *page != "/" && !page.contains('#') && self.may_prove_by_files())
        else {
            return Ok(None);
        };
        let (began, entry) = (Instant::now(), Entry::of_served_page(job));
        let kept: Option<KeptPage> = self.cache.get(&entry);
        if kept.is_none() && !self.file_proofs.are_worth_trying() {
            return Ok(None);
        }
        let [baseline, target] = self.sites.readers;
        let old_digest = async {
            match &kept {
                Some(kept) => Some(kept.digest),
                None => Some(baseline.served_page(&page[1..]).await?.digest),
            }
        };
        let fetch = async { tokio::join!(old_digest, target.served_page(&page[1..])) };
        let (old_digest, served) = self.runner.options.interrupted.run_until_cancelled(fetch).await.unwrap_or_default();
        let served = served.filter(|served| Some(served.digest) == old_digest);
        self.file_proofs.note_attempt(served.is_some());
        let Some(served) = served else { return Ok(None) };
        if kept.is_none() {
            self.cache.put(&entry, &KeptPage { digest: served.digest, clock: clock_now() })?;
        }
        let mut output = self.output_of(job, served);
        if let Some(result) = &mut output.result {
            result.notes.extend(kept.map(|kept| note_of_reuse(kept.clock)));
            result.outcome.seconds = began.elapsed().as_secs_f64();
        }
        Ok(Some(output))
    }

    /// The same links lead to the same pages, and the same files load, only under the same path and scheme.
    fn may_prove_by_files(&self) -> bool {
        let [old, new] = self.sites.readers.map(|reader| &reader.site.base);
        let wants_a_browser = self.options.draw_all || self.sites.evidence != EvidenceOptions::default();
        // Equal bytes would hide a link that still leads to a page's old address.
        let has_moves = self.sites.readers[Side::Target].moves.get().is_some_and(|moves| !moves.is_empty());
        (old.scheme(), old.path()) == (new.scheme(), new.path()) && !wants_a_browser && !self.is_in_place && !has_moves
    }

    fn output_of(&self, job: &Job, ServedPage { links, notes, .. }: ServedPage) -> JobOutput {
        let target = self.sites.readers[Side::Target];
        let own_address = format!("{}{}", target.site.base, &job.script.id[1..]);
        let with_fragments = links.iter().map(|link| link.url.clone());
        let linked_fragments =
            with_fragments.filter(|url| url.split_once('#').is_some_and(|(page, _)| page != own_address));
        let mut capture = Capture { linked_fragments: linked_fragments.collect(), links, ..Capture::default() };
        make_links_relative(&mut capture, target);

        let mut result = self.empty_result(job);
        let steps = job.script.journey().into_iter().flat_map(|journey| &journey.steps);
        result.headings = steps.map(|step| step.heading.clone()).chain(headings_of_a_page()).collect();
        result.linked_fragments = fragment_keys(std::slice::from_ref(&capture));
        let mut requested = own_address.trim_end_matches('/').to_owned();
        self.sites.addresses.scrub_text(&mut requested);
        result.navigations = Side::BOTH.map(|_| vec![Navigation { requested: requested.clone(), redirected_to: None }]);
        result.notes = notes;
        result.outcome.compared.responses = 1;
        result.outcome.proof = Some(Proof::SameFiles);
        JobOutput { result: Some(result), links: if self.sites.is_crawl { capture.links } else { Vec::new() } }
    }
}
