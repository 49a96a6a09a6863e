//! Reads a job on the baseline, the target or both, and decides what is read.

use futures::future::join_all;
use url::Url;

use super::concurrency::AdaptiveConcurrency;
use super::job::Job;
use super::page_queue::make_relative;
use crate::capture::facts;
use crate::capture::interstitial::interstitial_in;
use crate::capture::model::{Capture, Link, Side};
use crate::capture::plan::{Addresses, Detail, EvidenceOptions, OffSite, PageClock, ReadPlan, Recording, Screenshots};
use crate::capture::reader::SiteReader;
use crate::capture::run::ScriptRun;
use crate::diff::normalize::{self, tidy_logs};
use crate::sources::context::Context;

/// The same in every run, so that a recorded rule for a page with random content holds in the next.
const SEED: u32 = 0x5eed_7ea5;

pub struct SitePair<'a> {
    pub readers: [&'a SiteReader; 2],
    pub contexts: Vec<Context>,
    pub addresses: normalize::Addresses,
    pub evidence: EvidenceOptions,
    pub is_crawl: bool,
    /// Neither site is a folder that we serve.
    pub compares_servers: bool,
    /// Both have one address, so a baseline that was kept cannot be read again: it has been upgraded since.
    pub baseline_is_gone: bool,
    pub concurrency: AdaptiveConcurrency,
}

/// On a whole second, so that both pages' clocks tick together.
pub fn clock_now() -> PageClock {
    PageClock { epoch: jiff::Timestamp::now().as_second() * 1000, seed: SEED }
}

impl SitePair<'_> {
    pub fn first_plan(&self, job: &Job, clock: PageClock, screenshots: Screenshots) -> ReadPlan<'_> {
        let mut plan = self.later_plan(job, clock, screenshots);
        plan.recording.evidence = self.evidence;
        if let Some(page) = job.page() {
            // Going to another fragment of the page that a tab still shows would load nothing.
            plan.may_reuse_tab = !page.contains('#') && !self.evidence.video;
            if self.is_crawl {
                plan.facts.insert(0, facts::LINKS);
            }
        }
        plan
    }

    /// For a reading that confirms the first. It keeps no evidence, and has no cache that could hide what varies.
    pub fn later_plan(&self, job: &Job, clock: PageClock, screenshots: Screenshots) -> ReadPlan<'_> {
        let (off_site, addresses, facts) = match job.page() {
            Some(_) if self.compares_servers => {
                (OffSite::IsRecorded, Addresses::WithOpen, [&[facts::RESPONSE], facts::OF_A_PAGE].concat())
            }
            Some(_) => (OffSite::IsRecorded, Addresses::WithOpen, facts::OF_A_PAGE.to_vec()),
            None => (OffSite::IsBroken, Addresses::WithEachRead, facts::OF_A_JOURNEY.to_vec()),
        };
        ReadPlan {
            contexts: &self.contexts,
            window: job.variant.window,
            clock: Some(clock),
            off_site,
            may_reuse_tab: false,
            recording: Recording {
                detail: Detail::Comparison,
                addresses,
                screenshots,
                evidence: EvidenceOptions::default(),
                compares_servers: self.compares_servers,
            },
            facts,
            files_to_fetch_again: Vec::new(),
        }
    }

    pub async fn read_one(&self, job: &Job, side: Side, plan: &ReadPlan<'_>) -> Capture {
        let sign_in = self.readers[side].current_sign_in();
        let capture = self.readers[side].read(&job.script, plan.clone()).await;
        self.complete(job, side, plan, sign_in, capture).await
    }

    /// The two go from screenshot to screenshot together, and a layout is read only where the pictures differ.
    pub async fn read_both(&self, job: &Job, plan: &ReadPlan<'_>) -> [Capture; 2] {
        let sign_ins = self.readers.map(SiteReader::current_sign_in);
        let start = async |side: Side| {
            let mut run = self.readers[side].start(&job.script, plan.clone()).await;
            let screenshot = run.continue_to_screenshot().await;
            (run, screenshot)
        };
        let ((mut baseline, mut old), (mut target, mut new)) = tokio::join!(start(Side::Baseline), start(Side::Target));
        while old.is_some() || new.is_some() {
            let needs_layouts =
                plan.recording.screenshots == Screenshots::Pictures && old.is_some() && new.is_some() && old != new;
            let go_on = async |run: &mut ScriptRun<'_>| {
                if needs_layouts {
                    run.read_layout().await;
                }
                run.continue_to_screenshot().await
            };
            (old, new) = tokio::join!(go_on(&mut baseline), go_on(&mut target));
        }
        let finish = async |side: Side, run: ScriptRun<'_>| {
            let capture = run.finish().await;
            self.complete(job, side, plan, sign_ins[side], capture).await
        };
        tokio::join!(finish(Side::Baseline, baseline), finish(Side::Target, target)).into()
    }

    /// Reads again if sign-in number `sign_in` has lapsed, and takes out what differs between any two deployments.
    async fn complete(
        &self,
        job: &Job,
        side: Side,
        plan: &ReadPlan<'_>,
        sign_in: usize,
        mut capture: Capture,
    ) -> Capture {
        let reader = self.readers[side];
        let was_turned_away = job.script.only_opens_and_reads() && interstitial_in(&capture).is_some();
        if was_turned_away && !capture.wrote && reader.renew_sign_in(sign_in) {
            let mut plan = plan.clone();
            if plan.recording.screenshots == Screenshots::Pictures {
                plan.recording.screenshots = Screenshots::PicturesAndLayouts;
            }
            capture = reader.read(&job.script, plan).await;
        }
        // From here on, links are relative to the base URL.
        capture.links.retain_mut(|link| make_relative(link, &reader.site));
        let relative = |link: &String| Some(reader.site.relative(&Url::parse(link).ok()?)?.to_owned());
        capture.linked_fragments = capture.linked_fragments.iter().filter_map(relative).collect();
        self.addresses.scrub(&mut capture, &reader.site);
        tidy_logs(&mut capture);
        capture
    }

    /// A page's links, as the browser has them.
    pub async fn rendered_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.concurrency.slot().await;
        let captures = self.read_both(job, &self.first_plan(job, clock_now(), Screenshots::Skipped)).await;
        captures.into_iter().flat_map(|capture| capture.links).collect()
    }

    /// A page's links, as its HTML has them.
    pub async fn served_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.concurrency.slot().await;
        let fetch = async |reader: &SiteReader| {
            let mut links = reader.served_links(job.script.id.trim_start_matches('/')).await;
            links.retain_mut(|link| make_relative(link, &reader.site));
            links
        };
        join_all(self.readers.map(&fetch)).await.concat()
    }
}
