//! The ladder's first rung: a page that is proved the same by its files, with no browser.

use std::time::Instant;

use super::comparer::{Comparer, JobOutput, fragment_keys};
use super::job::Job;
use super::site_pair::make_links_relative;
use crate::capture::facts::headings_of_a_page;
use crate::capture::model::{Capture, Navigation, Side};
use crate::capture::plan::EvidenceOptions;
use crate::capture::served::ServedPage;
use crate::verdict::model::Proof;

impl Comparer<'_> {
    /// `None` if the page needs a browser.
    pub async fn prove_by_files(&self, job: &Job) -> Option<JobOutput> {
        // The first page carries the differences of the site as a whole.
        let page = job.page().filter(|page| *page != "/" && !page.contains('#') && self.may_prove_by_files())?;
        let (began, [baseline, target]) = (Instant::now(), self.sites.readers);
        // An archive may have a page only as plain files, and asking it costs the site nothing.
        let fetch = async {
            if baseline.source.archive.is_some() {
                let old = baseline.served_page(&page[1..]).await?;
                return Some((Some(old), target.served_page(&page[1..]).await));
            }
            self.file_proofs.are_worth_trying().then_some(())?;
            Some(tokio::join!(baseline.served_page(&page[1..]), target.served_page(&page[1..])))
        };
        let (old, new) = self.runner.options.interrupted.run_until_cancelled(fetch).await??;
        let served = new.filter(|new| old.is_some_and(|old| old.digest == new.digest));
        self.file_proofs.note_attempt(served.is_some());
        let served = served.filter(|page| !page.is_short || self.file_proofs.has_pages_with_other_words());
        let mut output = self.output_of(job, served?);
        if let Some(result) = &mut output.result {
            result.notes.extend(self.sites.note_of_reuse(job));
            result.outcome.seconds = began.elapsed().as_secs_f64();
        }
        Some(output)
    }

    /// The same links lead to the same pages, and the same files load, only under the same path and scheme.
    fn may_prove_by_files(&self) -> bool {
        let [old, new] = self.sites.readers.map(|reader| &reader.site.base);
        let wants_a_browser = self.options.draw_all || self.sites.evidence != EvidenceOptions::default();
        // Equal bytes would hide a link that still leads to a page's old address.
        let has_moves = self.sites.readers[Side::Target].moves.get().is_some_and(|moves| !moves.is_empty());
        (old.scheme(), old.path()) == (new.scheme(), new.path()) && !wants_a_browser && !has_moves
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
