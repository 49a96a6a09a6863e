//! Reads a job on the baseline, the target or both, and decides what is read.

use futures::future::join_all;
use url::Url;

use super::concurrency::AdaptiveConcurrency;
use super::job::{Job, JobSource};
use super::kept::note_of_reuse;
use super::ladder::Ladder;
use super::page_queue::make_relative;
use super::states::state::{Activity, State};
use crate::capture::facts;
use crate::capture::interstitial::interstitial_in;
use crate::capture::model::{Capture, Link, Note, Side};
use crate::capture::plan::{
    Addresses, Detail, EvidenceOptions, OffSite, PageClock, Purpose, ReadPlan, Reading, Reads, Recording, Screenshots,
};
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
    /// What the last run kept of the baseline is replayed, as far as it goes.
    pub reuses_baseline: bool,
    pub concurrency: AdaptiveConcurrency,
}

impl SitePair<'_> {
    /// That of a capture, if either site is one. It starts on a whole second, so that both pages' clocks tick together.
    pub fn clock_for(&self, job: &Job) -> PageClock {
        let sources = self.readers.map(|reader| &reader.source);
        let source =
            sources.into_iter().find(|source| source.replays(&job.script.id)).unwrap_or(sources[Side::Baseline]);
        PageClock { epoch: source.clock_for(&job.script.id, jiff::Timestamp::now().as_second() * 1000), seed: SEED }
    }

    /// For a job whose baseline came from the last run.
    pub fn note_of_reuse(&self, job: &Job) -> Option<Note> {
        let archive = self.readers[Side::Baseline].source.archive.as_ref()?;
        let is_reused = self.reuses_baseline && self.readers[Side::Baseline].source.replays(&job.script.id);
        is_reused.then(|| note_of_reuse(archive.summary.taken_at))
    }

    pub fn first_plan(&self, job: &Job, clock: PageClock, screenshots: Screenshots, ladder: &Ladder) -> ReadPlan<'_> {
        let mut plan = self.later_plan(job, clock, screenshots, Reads::default());
        if job.state.is_none() {
            plan.recording.evidence = self.evidence;
        }
        plan.may_reuse_tab = self.may_reuse_tab(job);
        if job.page().is_some() {
            plan.reads = ladder.most();
            if self.is_crawl && job.state.is_none() {
                plan.facts.insert(0, facts::LINKS);
            }
        }
        plan
    }

    /// Going to another fragment of the page that a tab still shows would load nothing.
    pub fn may_reuse_tab(&self, job: &Job) -> bool {
        let may_share = job.state.as_ref().is_none_or(State::may_share_a_tab);
        job.page().is_some_and(|page| !page.contains('#')) && may_share && !self.evidence.video
    }

    /// It reads nothing, and leaves the page to be operated.
    pub fn probing_plan(&self, job: &Job, clock: PageClock) -> ReadPlan<'_> {
        ReadPlan { facts: Vec::new(), ..self.first_plan(job, clock, Screenshots::Skipped, &Ladder::NONE) }
    }

    /// For a reading that confirms the first. It keeps no evidence, and has no cache that could hide what varies.
    /// It has a tree in any case, which tells whether it is the same page.
    pub fn later_plan(&self, job: &Job, clock: PageClock, screenshots: Screenshots, first: Reads) -> ReadPlan<'_> {
        let (purpose, facts) = match job.state.as_ref().map(|state| state.activity) {
            Some(Activity::Loading) => (Purpose::Exploring, facts::OF_A_WINDOW.to_vec()),
            Some(Activity::Opening) => (Purpose::Operating, facts::OF_AN_OPENED_CONTROL.to_vec()),
            Some(Activity::HoveringAndFocusing) => (Purpose::Operating, facts::OF_HOVER_AND_FOCUS.to_vec()),
            None if job.page().is_none() => (Purpose::Asked, facts::OF_A_JOURNEY.to_vec()),
            None if self.compares_servers => (Purpose::Asked, [&[facts::RESPONSE], facts::OF_A_PAGE].concat()),
            None => (Purpose::Asked, facts::OF_A_PAGE.to_vec()),
        };
        let (off_site, addresses) = match job.page() {
            Some(_) => (OffSite::IsRecorded, Addresses::WithOpen),
            None => (OffSite::IsBroken, Addresses::WithEachRead),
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
            reads: Reads { live: false, tree: true, controls: false, ..first },
            purpose,
            reading: Reading {
                is_of_looks: job.state.as_ref().is_some_and(|state| state.activity == Activity::HoveringAndFocusing),
                ..Reading::default()
            },
            state_name: job.state.as_ref().map(|state| state.name.clone()).unwrap_or_default(),
            controls: Vec::new(),
            facts,
            files_to_fetch_again: Vec::new(),
        }
    }

    pub async fn read_one(&self, job: &Job, side: Side, plan: &ReadPlan<'_>) -> Capture {
        let sign_in = self.readers[side].current_sign_in();
        let capture = self.readers[side].read(&job.script, self.on_side(plan, job, side)).await;
        self.complete(job, side, plan, sign_in, capture).await
    }

    /// The two go on together. A page's live documents decide what more is read of it. A layout is read only where
    /// the pictures differ, and its rules where the styles do.
    pub async fn read_both(&self, job: &Job, plan: &ReadPlan<'_>, ladder: &Ladder) -> [Capture; 2] {
        let sign_ins = self.readers.map(SiteReader::current_sign_in);
        let start = async |side: Side| {
            let mut run = self.readers[side].start(&job.script, self.on_side(plan, job, side)).await;
            let digests = if plan.reads.live { run.continue_to_live_document().await } else { None };
            (run, digests)
        };
        let ((mut baseline, was), (mut target, is)) = tokio::join!(start(Side::Baseline), start(Side::Target));
        if plan.reads.live {
            let mut reads = ladder.reads_for(was.zip(is).map(Into::into));
            // An equal link may lead to a page's old address.
            reads.tree |=
                job.state.is_none() && self.readers[Side::Target].moves.get().is_some_and(|it| !it.is_empty());
            baseline.read_only(reads);
            target.read_only(reads);
        }
        let (mut old, mut new) = tokio::join!(baseline.continue_to_screenshot(), target.continue_to_screenshot());
        while old.is_some() || new.is_some() {
            let needs_layouts =
                plan.recording.screenshots == Screenshots::Pictures && old.is_some() && new.is_some() && old != new;
            if needs_layouts {
                let (old_styles, new_styles) = tokio::join!(baseline.read_layout(), target.read_layout());
                if old_styles != new_styles {
                    tokio::join!(baseline.read_rules(), target.read_rules());
                }
            }
            (old, new) = tokio::join!(baseline.continue_to_screenshot(), target.continue_to_screenshot());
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
        let was_replayed = capture.lacks_an_answer || reader.source.replays(&job.script.id);
        let must_visit =
            was_replayed && (was_turned_away || capture.lacks_an_answer) && reader.source.visit(&job.script.id);
        if must_visit || (!was_replayed && was_turned_away && !capture.wrote && reader.renew_sign_in(sign_in)) {
            let mut plan = ReadPlan { reads: capture.reads, ..self.on_side(plan, job, side) };
            if plan.recording.screenshots == Screenshots::Pictures {
                plan.recording.screenshots = Screenshots::PicturesAndLayouts;
            }
            capture = reader.read(&job.script, plan).await;
        }
        make_links_relative(&mut capture, reader);
        if let Some(moves) = self.readers[Side::Target].moves.get().filter(|_| side == Side::Baseline) {
            capture.edit_text(&|text| moves.update_addresses(reader.site.base.as_str(), text));
        }
        self.addresses.scrub(&mut capture, &reader.site);
        tidy_logs(&mut capture);
        capture
    }

    /// A page's links, as the browser has them.
    pub async fn rendered_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.concurrency.slot().await;
        let plan = self.first_plan(job, self.clock_for(job), Screenshots::Skipped, &Ladder::NONE);
        let captures = self.read_both(job, &plan, &Ladder::NONE).await;
        captures.into_iter().flat_map(|capture| capture.links).collect()
    }

    /// A page's links, as its HTML has them.
    pub async fn served_links(&self, job: &Job) -> Vec<Link> {
        let _slot = self.concurrency.slot().await;
        let fetch = async |reader: &SiteReader| {
            let links = reader.served_links(job.script.id.trim_start_matches('/')).await;
            let mut capture = Capture { links, ..Capture::default() };
            make_links_relative(&mut capture, reader);
            capture.links
        };
        join_all(self.readers.map(&fetch)).await.concat()
    }

    fn on_side<'p>(&self, plan: &ReadPlan<'p>, job: &Job, side: Side) -> ReadPlan<'p> {
        let mut plan =
            ReadPlan { controls: job.state.iter().flat_map(|state| state.controls_on(side)).collect(), ..plan.clone() };
        plan.reading.crawled_page = (job.source == JobSource::Crawl)
            .then(|| format!("{}{}", self.readers[side].site.base, &job.script.id[1..]));
        plan
    }
}

/// To the base URL. A page that moved goes by its old address.
pub fn make_links_relative(capture: &mut Capture, reader: &SiteReader) {
    capture.links.retain_mut(|link| make_relative(link, &reader.site));
    let relative = |link: &String| Some(reader.site.relative(&Url::parse(link).ok()?)?.to_owned());
    capture.linked_fragments = capture.linked_fragments.iter().filter_map(relative).collect();
    for page in capture.links.iter_mut().map(|link| &mut link.url).chain(&mut capture.linked_fragments) {
        if let Some(old) = reader.moves.get().and_then(|moves| moves.old_address(page)) {
            *page = old;
        }
    }
}
