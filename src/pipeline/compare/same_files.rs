//! The ladder's first two rungs: a page that is proved the same by its files, without being loaded.

use std::time::Instant;

use super::comparer::{Comparer, JobOutput, fragment_keys};
use super::job::Job;
use super::site_pair::make_links_relative;
use crate::capture::facts::headings_of_a_page;
use crate::capture::model::{Capture, Link, Navigation, Side};
use crate::capture::plan::EvidenceOptions;
use crate::capture::served::ServedPage;
use crate::diff::{DiffOptions, Difference, Subject, diff_captures};
use crate::verdict::model::Proof;
use crate::verdict::unjudged::UnjudgedResult;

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
        let proved = match old.zip(new) {
            Some((old, new)) if old.digest == new.digest => Some((Proof::SameFiles, Vec::new(), [old, new])),
            Some((old, new)) => {
                let differences = self.undrawn_differences(job, [&old, &new]).await;
                differences.map(|differences| (Proof::SameMarkup, differences, [old, new]))
            }
            None => None,
        };
        self.file_proofs.note_attempt(proved.is_some());
        let (proof, differences, served) = proved?;
        if served[Side::Target].is_short && !self.file_proofs.has_pages_with_other_words() {
            return None;
        }
        let (mut result, links) = self.describe_served(job, served);
        result.differences = differences;
        result.notes.extend(self.sites.note_of_reuse(job));
        result.outcome.proof = Some(proof);
        result.outcome.seconds = began.elapsed().as_secs_f64();
        Some(JobOutput { result: Some(result), links: if self.sites.is_crawl { links } else { Vec::new() } })
    }

    /// `None` unless these are all that differs, and are judged as they would be if the page were loaded.
    async fn undrawn_differences(&self, job: &Job, [old, new]: [&ServedPage; 2]) -> Option<Vec<Difference>> {
        let markup = [old.markup.as_ref()?, new.markup.as_ref()?];
        if !markup[Side::Baseline].is_written_like(markup[Side::Target]) {
            return None;
        }
        let mut captures = self.sites.readers[Side::Target].read_undrawn(markup, job.variant.window).await?;
        for (capture, reader) in captures.iter_mut().zip(self.sites.readers) {
            capture.redact(&reader.site.secrets);
            self.sites.addresses.scrub(capture, &reader.site);
        }
        let options = DiffOptions { threshold: self.options.threshold, is_page: true };
        let differences = diff_captures(&captures[Side::Baseline], &captures[Side::Target], options).ok()?.differences;
        // The tooltips are only a part of the hidden text.
        let (rules, page) = (self.runner.rules.get(&job.compared_file), job.page()?);
        let needs_whole_text = |it: &Difference| {
            matches!(it.subject, Subject::Line)
                && (it.is_whole_text() || rules.is_some_and(|rules| rules.reads_whole_text(page, &it.section.heading)))
        };
        (!differences.iter().any(needs_whole_text)).then_some(differences)
    }

    /// The same links lead to the same pages, and the same files load, only under the same path and scheme.
    fn may_prove_by_files(&self) -> bool {
        let [old, new] = self.sites.readers.map(|reader| &reader.site.base);
        let wants_a_browser = self.options.draw_all || self.sites.evidence != EvidenceOptions::default();
        // Equal bytes would hide a link that still leads to a page's old address.
        let has_moves = self.sites.readers[Side::Target].moves.get().is_some_and(|moves| !moves.is_empty());
        (old.scheme(), old.path()) == (new.scheme(), new.path()) && !wants_a_browser && !has_moves
    }

    /// All of the result but its proof and its differences; and the links of both, since a tooltip may say that one acts.
    fn describe_served(&self, job: &Job, served: [ServedPage; 2]) -> (UnjudgedResult, Vec<Link>) {
        let address_on = |side: Side| format!("{}{}", self.sites.readers[side].site.base, &job.script.id[1..]);
        let captures = Side::BOTH.map(|side| {
            let (links, own_address) = (served[side].links.clone(), address_on(side));
            let urls = links.iter().map(|link| link.url.clone());
            let linked_fragments = urls.filter(|url| url.split_once('#').is_some_and(|(page, _)| page != own_address));
            let mut capture = Capture { linked_fragments: linked_fragments.collect(), links, ..Capture::default() };
            make_links_relative(&mut capture, self.sites.readers[side]);
            capture
        });

        let mut result = self.empty_result(job);
        let steps = job.script.journey().into_iter().flat_map(|journey| &journey.steps);
        result.headings = steps.map(|step| step.heading.clone()).chain(headings_of_a_page()).collect();
        result.linked_fragments = fragment_keys(&captures);
        let mut requested = address_on(Side::Target).trim_end_matches('/').to_owned();
        self.sites.addresses.scrub_text(&mut requested);
        result.navigations = Side::BOTH.map(|_| vec![Navigation { requested: requested.clone(), redirected_to: None }]);
        result.notes = served[Side::Target].notes.clone();
        result.outcome.compared.responses = 1;
        (result, captures.into_iter().flat_map(|capture| capture.links).collect())
    }
}
