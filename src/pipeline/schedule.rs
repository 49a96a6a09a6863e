//! Which of a comparison's journeys and pages are this shard's, and how many of them are under way at once.

use std::collections::{HashMap, VecDeque};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use xxhash_rust::xxh3::xxh3_64;

use super::Observer;
use super::finish::{announce, note_early_end};
use super::options::{RunOptions, Variant};
use super::outcomes::skipped;
use super::page_queue::{PageQueue, QueuedPage};
use super::pair::{Comparer, Job, Origin};
use super::recording::{owner_of, pages_owner};
use crate::capture::model::Link;
use crate::sources::pages::page_script;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::error::Result;
use crate::verdict::examined::{Examined, ExaminedRun};

/// A job that waits for a clock to tick holds no slot, so each slot takes several: three in a browser, or ninety-six of
/// plain requests, which are over in a fraction of the tick and keep no screenshots meanwhile.
const LOAD_OF_A_SLOT: usize = 96;
const LOAD_IN_A_BROWSER: usize = 32;
/// Of those that only differ. One change to a footer would otherwise keep the requests of every page.
const MOST_TIMELINES_OF_PAGES: usize = 200;

struct Task {
    job: Job,
    work: Work,
    /// Its number in the queue.
    page: Option<usize>,
    /// Other shards do not see its links.
    has_own_links: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Compare,
    /// For a page that is left out, and leads to some that are not.
    RenderLinks,
    /// Over plain HTTP.
    FetchLinks,
}

pub struct Schedule<'a, 'q> {
    project: &'a Project,
    run: &'a RunOptions,
    comparer: &'a Comparer<'a>,
    queue: &'a mut PageQueue<'q>,
    variants: Vec<Variant>,
    waiting: VecDeque<Task>,
    /// For each page under way: how many of its tasks are, and the links that the others found.
    open_pages: HashMap<usize, (usize, Vec<Link>)>,
    timelines_of_pages: usize,
}

impl<'a, 'q> Schedule<'a, 'q> {
    pub fn new(
        project: &'a Project,
        run: &'a RunOptions,
        comparer: &'a Comparer<'a>,
        queue: &'a mut PageQueue<'q>,
    ) -> Self {
        let (variants, waiting, open_pages) = (run.variants(), VecDeque::new(), HashMap::new());
        Schedule { project, run, comparer, queue, variants, waiting, open_pages, timelines_of_pages: 0 }
    }

    /// Runs `scripts`, then the pages, into `result`.
    pub async fn work_through(
        mut self,
        scripts: &[Script],
        result: &mut ExaminedRun,
        observer: &dyn Observer,
    ) -> Result<()> {
        let Schedule { run, comparer, .. } = self;
        self.add_scripts(scripts, result);
        let work = async |task: Task| {
            let found = match task.work {
                Work::Compare => comparer.examine(&task.job).await.map(|it| it.map(|(it, links)| (Some(it), links))),
                Work::RenderLinks => Ok(Some((None, comparer.rendered_links(&task.job).await))),
                Work::FetchLinks => Ok(Some((None, comparer.served_links(&task.job).await))),
            };
            (task, found)
        };
        let load_of = |task: &Task| match task.job.script.needs_browser() {
            _ if run.fail_fast => LOAD_OF_A_SLOT,
            true => LOAD_IN_A_BROWSER,
            false => 1,
        };
        let most_load = comparer.slots.available_permits() * LOAD_OF_A_SLOT;
        let (mut running, mut load, mut has_failed) = (FuturesUnordered::new(), 0, false);
        let (mut planned, mut pages_counted) = (self.waiting.len(), 0);
        loop {
            let new_pages = &self.queue.shared_pages()[pages_counted..];
            planned +=
                new_pages.iter().filter(|page| self.is_in_shard(&format!("/{page}"))).count() * self.variants.len();
            pages_counted += new_pages.len();
            observer.planned(planned + self.queue.own_page_count() * self.variants.len());
            while load < most_load
                && !(run.interrupted.is_cancelled() || has_failed && run.fail_fast)
                && let Some(task) = self.next_task()
            {
                load += load_of(&task);
                running.push(work(task));
            }
            let Some((task, found)) = running.next().await else {
                if self.queue.go_on_alone() { continue } else { break }
            };
            load -= load_of(&task);
            let (examined, links) = found?.unwrap_or_default();
            match task.page {
                Some(page) if task.has_own_links => self.queue.take_own_links(page, links),
                Some(page) => self.take_links(page, links),
                None => {}
            }
            if let Some(mut examined) = examined {
                self.drop_needless_timeline(&mut examined);
                has_failed |= announce(&examined, comparer.rules, observer);
                result.examined.push(examined);
            }
        }
        note_early_end(result, run, !self.waiting.is_empty() || self.queue.next_page().is_some());
        Ok(())
    }

    fn is_in_shard(&self, id: &str) -> bool {
        let is_ours = |(number, shards)| xxh3_64(id.as_bytes()) % u64::from(shards) + 1 == u64::from(number);
        self.comparer.options.shard.is_none_or(is_ours)
    }

    fn add_scripts(&mut self, scripts: &[Script], result: &mut ExaminedRun) {
        for script in scripts {
            if !self.is_in_shard(&script.id) {
                continue;
            }
            let job = |variant| Job { script: script.clone(), variant, owner: owner_of(script), origin: Origin::File };
            let task = |variant| Task { job: job(variant), work: Work::Compare, page: None, has_own_links: false };
            match self.comparer.session.skip_reason(script, &self.comparer.contexts) {
                Some(reason) => {
                    result.examined.push(Examined { owner: Some(owner_of(script)), ..skipped(script, reason) })
                }
                None => self.waiting.extend(self.run.variants_for(script).into_iter().map(task)),
            }
        }
    }

    /// `None` for now, until more links come in.
    fn next_task(&mut self) -> Option<Task> {
        while self.waiting.is_empty() {
            let page = self.queue.next_page()?;
            self.add_page(page);
        }
        self.waiting.pop_front()
    }

    fn add_page(&mut self, QueuedPage { number, path, is_listed, is_shared, leads_on }: QueuedPage) {
        let options = self.comparer.options;
        let is_sharded = is_shared && options.shard.is_some_and(|(_, shards)| shards > 1);
        let task = |variant: &Variant, work| {
            let origin = if is_listed { Origin::PageList } else { Origin::Crawl };
            let job =
                Job { script: page_script(&path), variant: variant.clone(), owner: pages_owner(self.project), origin };
            Task { job, work, page: Some(number), has_own_links: is_sharded && work != Work::FetchLinks }
        };
        let mut tasks = Vec::new();
        if !is_sharded || self.is_in_shard(&format!("/{path}")) {
            let work = if options.pages.includes(&path) { Work::Compare } else { Work::RenderLinks };
            tasks.extend(self.variants.iter().map(|variant| task(variant, work)));
        }
        if is_sharded && leads_on {
            tasks.push(task(&self.variants[0], Work::FetchLinks));
        }
        match tasks.iter().filter(|task| !task.has_own_links).count() {
            0 => self.queue.take_links(number, Vec::new()),
            unfinished => drop(self.open_pages.insert(number, (unfinished, Vec::new()))),
        }
        self.waiting.extend(tasks);
    }

    /// The queue gets a page's links once all its tasks are done.
    fn take_links(&mut self, page: usize, found: Vec<Link>) {
        let (unfinished, mut links) = self.open_pages.remove(&page).expect("the page is under way");
        links.extend(found);
        if unfinished > 1 {
            self.open_pages.insert(page, (unfinished - 1, links));
        } else {
            self.queue.take_links(page, links);
        }
    }

    fn drop_needless_timeline(&mut self, examined: &mut Examined) {
        if examined.page.is_some() && examined.outcome.failures.is_empty() {
            self.timelines_of_pages += usize::from(!examined.differences.is_empty());
            if examined.differences.is_empty() || self.timelines_of_pages > MOST_TIMELINES_OF_PAGES {
                examined.outcome.timeline = Vec::new();
            }
        }
    }
}
