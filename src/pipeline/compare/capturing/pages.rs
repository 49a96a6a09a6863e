//! Has the site serve all that a later comparison of one page or journey may ask for. Nothing is drawn or compared.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::Instant;

use crate::capture::archiving::NAMED_FILES;
use crate::capture::interstitial::interstitial_in;
use crate::capture::model::{Capture, Failure, Link, Note, NoteKind, Side};
use crate::capture::plan::{PageClock, ReadPlan, Screenshots};
use crate::capture::reader::SiteReader;
use crate::capture::states::Control;
use crate::capture::states::probe::Probe;
use crate::pipeline::compare::confirm::{CLOCK_TICK, clock_of_reading};
use crate::pipeline::compare::job::{Job, JobSource};
use crate::pipeline::compare::ladder::{FileProofs, Ladder};
use crate::pipeline::compare::site_pair::{SitePair, make_links_relative};
use crate::pipeline::compare::states::state::State;
use crate::pipeline::compare::states::{MOST_INNER_CONTROLS, MOST_OPENED, windows_that_scripts_ask_about};
use crate::pipeline::output::outcomes::{add_capture, empty_result};
use crate::pipeline::runner::{Runner, with_retries};
use crate::sources::window::{Medium, Window};
use crate::support::digest::quick_hash;
use crate::support::error::Result;
use crate::verdict::unjudged::UnjudgedResult;

/// Of what may vary, and of what does.
const READINGS: u32 = 3;
const READINGS_OF_NOISE: u32 = 6;
const MOST_WINDOWS: usize = 6;
const EXPLORING: Ladder = Ladder { explores: true, ..Ladder::NONE };

pub struct Capturer<'a> {
    runner: &'a Runner<'a>,
    sites: &'a SitePair<'a>,
    reader: &'a SiteReader,
    explores: bool,
    taken_at: i64,
    file_proofs: FileProofs,
    /// A digest of each window and control that has shown that it asks for nothing that depends on the page.
    done: RefCell<HashSet<u64>>,
}

impl<'a> Capturer<'a> {
    pub fn new(runner: &'a Runner<'a>, sites: &'a SitePair<'a>, explores: bool, taken_at: i64) -> Capturer<'a> {
        let (reader, file_proofs) = (runner.only_reader(), FileProofs::new());
        Capturer { runner, sites, reader, explores, taken_at, file_proofs, done: RefCell::default() }
    }

    /// `jobs` are of one page or script. Gives a page's links too.
    pub async fn capture(&self, jobs: &[Job]) -> Result<(UnjudgedResult, Vec<Link>)> {
        let (began, script) = (Instant::now(), &jobs[0].script);
        let mut result =
            UnjudgedResult { page: jobs[0].page().map(str::to_owned), ..empty_result(script, script.id.clone()) };
        let mut links = Vec::new();
        match self.runner.needs.wait_for_those_of(script).await {
            Some(reason) => result.outcome.skip(reason),
            None => {
                for job in jobs {
                    let mut capture = self.read(job).await;
                    result.interstitial = interstitial_in(&capture).filter(|_| job.page().is_some());
                    capture.timeline.clear();
                    add_capture(&mut result, script, &mut capture, None, &self.runner.artifacts)?;
                    links.extend(capture.links.into_iter().filter(|_| self.sites.is_crawl));
                }
            }
        }
        self.runner.needs.note_end(script, Some(&result));
        result.outcome.seconds = began.elapsed().as_secs_f64();
        Ok((result, links))
    }

    /// A comparison takes it for any page that the site turns out not to have had.
    pub async fn read_missing_page(&self, job: &Job) {
        self.read_once(job, &self.plan_for(job)).await;
    }

    fn clock_for(&self, job: &Job) -> PageClock {
        self.reader.source.clock_for(&job.script.id, self.taken_at);
        self.sites.clock_for(job)
    }

    fn plan_for(&self, job: &Job) -> ReadPlan<'a> {
        // A journey's screenshot may scroll, and so load more.
        let screenshots = if job.page().is_some() { Screenshots::Skipped } else { Screenshots::Pictures };
        let mut plan = self.sites.first_plan(
            job,
            self.clock_for(job),
            screenshots,
            if self.explores { &EXPLORING } else { &Ladder::NONE },
        );
        plan.reads.harm = false;
        plan.facts.insert(0, NAMED_FILES);
        plan
    }

    async fn read_once(&self, job: &Job, plan: &ReadPlan<'_>) -> Capture {
        let _slot = self.sites.concurrency.slot().await;
        let read = async || [self.sites.read_one(job, Side::Baseline, plan).await];
        let ([capture], _) = with_retries(self.runner.options.retries, read).await;
        self.sites.concurrency.note_latency(capture.latency_ms);
        capture
    }

    async fn read(&self, job: &Job) -> Capture {
        if let Some(capture) = self.read_as_files(job).await {
            return capture;
        }
        let mut first = self.read_once(job, &self.plan_for(job)).await;
        self.file_proofs.note_reading([&first; 2]);
        let status = first.statuses().next().unwrap_or_default();
        let must_be_there = job.source == JobSource::PageList || job.page() == Some("/");
        if first.failure.is_none() && must_be_there && status >= 400 {
            first.failure =
                Some(Failure::broken("open", format!("the site answers {status}, so there is nothing to capture")));
        }
        if first.failure.is_some() || first.wrote {
            return first;
        }
        if !first.is_static {
            self.read_again(job, &first).await;
        }
        if self.explores && job.page().is_some() && !first.is_inert && status < 400 {
            let notes = self.explore(job, &first).await;
            first.notes.extend(notes);
        }
        first
    }

    /// A page with no script has then been read for every window and state.
    async fn read_as_files(&self, job: &Job) -> Option<Capture> {
        let page =
            job.page().filter(|page| *page != "/" && !page.contains('#') && self.file_proofs.are_worth_trying())?;
        let _slot = self.sites.concurrency.slot().await;
        let served = self.reader.served_page(&page[1..]).await.filter(|page| !page.is_short);
        self.file_proofs.note_attempt(served.is_some());
        let mut capture = served.map(|it| Capture { links: it.links, notes: it.notes, ..Capture::default() })?;
        make_links_relative(&mut capture, self.reader);
        Some(capture)
    }

    /// With the clocks that a comparison will give its later readings.
    async fn read_again(&self, job: &Job, first: &Capture) {
        let mut readings = READINGS;
        for number in (1..READINGS_OF_NOISE).take_while(|_| !self.runner.options.interrupted.is_cancelled()) {
            if number >= readings {
                break;
            } else if number < READINGS {
                tokio::time::sleep(CLOCK_TICK).await;
            }
            let clock = clock_of_reading(self.clock_for(job), number);
            let mut plan = self.sites.later_plan(job, clock, Screenshots::Skipped, first.reads);
            (plan.may_reuse_tab, plan.reads.harm) = (self.sites.may_reuse_tab(job), false);
            if self.read_once(job, &plan).await.recorded.has_varied {
                readings = READINGS_OF_NOISE;
            }
        }
    }

    async fn explore(&self, job: &Job, at_rest: &Capture) -> Vec<Note> {
        let mut notes = self.open_controls(job, State::at_rest(job.variant.window), at_rest).await;
        let Some(live) = at_rest.live.as_ref().filter(|_| job.variant.window == Window::default()) else {
            return notes;
        };
        let is_new =
            |window: &Window| self.done.borrow_mut().insert(quick_hash((format!("{window:?}"), live.code.digest())));
        let others = windows_that_scripts_ask_about(live).into_iter().take(MOST_WINDOWS).filter(is_new);
        for state in Vec::from_iter([Window::PHONE].into_iter().chain(others).map(State::in_window)) {
            let in_window = job.in_state(&state);
            let capture = self.read_once(&in_window, &self.plan_for(&in_window)).await;
            if capture.recorded.has_new_data {
                self.read_again(&in_window, &capture).await;
            }
            let unread = |it: &Failure| {
                Note::new(NoteKind::NotCompared, format!("{} {}: {}", job.id(), state.name.phrase, it.message))
            };
            notes.extend(capture.failure.as_ref().map(unread));
            if state.window.medium != Medium::Print {
                notes.extend(self.open_controls(job, state, &capture).await);
            }
        }
        notes
    }

    async fn open_controls(&self, job: &Job, state: State, capture: &Capture) -> Vec<Note> {
        let Some(live) = &capture.live else { return Vec::new() };
        let may_be_opened = |control: &&Control| control.may_be_opened(state.window.medium);
        let key = |it: &Control| quick_hash((format!("{:?}", state.window), it.identity(), &it.wiring, it.content));
        let controls =
            capture.controls.iter().filter(may_be_opened).filter(|it| !self.done.borrow().contains(&key(it)));
        let controls = Vec::from_iter(controls.take(MOST_OPENED * 2));
        let job = job.in_state(&state.opening(Vec::new()));
        let mut notes = Vec::new();
        // What they fetch may vary, and may be the page's own.
        for number in (0..READINGS).take_while(|_| !controls.is_empty()) {
            let _slot = self.sites.concurrency.slot().await;
            let plan = self.sites.probing_plan(&job, clock_of_reading(self.clock_for(&job), number));
            let mut probe = Probe::new(self.reader, &job.script, plan, &live.triggers);
            for outer in controls.iter().map(|control| (*control).clone()) {
                let inside = probe.effect_of(std::slice::from_ref(&outer)).await.controls;
                for inner in inside.iter().filter(may_be_opened).take(MOST_INNER_CONTROLS * 2) {
                    probe.effect_of(&[outer.clone(), inner.clone()]).await;
                }
            }
            let probed = probe.finish().await;
            notes.extend(probed.notes);
            if number == 0 && !probed.recorded.has_new_data {
                self.done.borrow_mut().extend(controls.iter().map(|control| key(control)));
                break;
            }
        }
        notes
    }
}
