//! Which of a comparison's journeys and pages are this shard's, and how many of them are under way at once.

use std::collections::{HashMap, VecDeque};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use xxhash_rust::xxh3::xxh3_64;

use super::Observer;
use super::finish::{announce, note_early_end};
use super::options::{RunOptions, Variant};
use super::outcomes::skipped;
use super::page_queue::PageQueue;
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
    /// Its number in the queue.
    page: Option<usize>,
    /// Otherwise it is read only for its links.
    is_compared: bool,
}

pub struct Schedule<'a, 'q> {
    project: &'a Project,
    run: &'a RunOptions,
    comparer: &'a Comparer<'a>,
    queue: &'a mut PageQueue<'q>,
    /// How many of the queue's first pages come from `--pages`.
    listed_pages: usize,
    variants: Vec<Variant>,
    waiting: VecDeque<Task>,
    /// For each page under way: how many of its variants are, and the links that the others found.
    open_pages: HashMap<usize, (usize, Vec<Link>)>,
    timelines_of_pages: usize,
}

impl<'a, 'q> Schedule<'a, 'q> {
    pub fn new(
        project: &'a Project,
        run: &'a RunOptions,
        comparer: &'a Comparer<'a>,
        queue: &'a mut PageQueue<'q>,
        listed_pages: usize,
    ) -> Self {
        let (variants, waiting, open_pages) = (run.variants(), VecDeque::new(), HashMap::new());
        Schedule { project, run, comparer, queue, listed_pages, variants, waiting, open_pages, timelines_of_pages: 0 }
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
            let found = match task.is_compared {
                true => comparer.examine(&task.job).await.map(|found| found.map(|(it, links)| (Some(it), links))),
                false => Ok(Some((None, comparer.links_of(&task.job).await))),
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
            let new_pages = &self.queue.known_pages()[pages_counted..];
            planned +=
                new_pages.iter().filter(|page| self.is_in_shard(&format!("/{page}"))).count() * self.variants.len();
            pages_counted += new_pages.len();
            observer.planned(planned);
            while load < most_load
                && !(run.interrupted.is_cancelled() || has_failed && run.fail_fast)
                && let Some(task) = self.next_task()
            {
                load += load_of(&task);
                running.push(work(task));
            }
            let Some((task, found)) = running.next().await else { break };
            load -= load_of(&task);
            let (examined, links) = found?.unwrap_or_default();
            if let Some(page) = task.page {
                self.take_links(page, links);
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
            let task = |variant| Task { job: job(variant), page: None, is_compared: true };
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
            let (number, page) = self.queue.next_page()?;
            let is_compared = self.is_in_shard(&format!("/{page}")) && self.queue.is_wanted(&page);
            if is_compared || self.queue.follows_links {
                let origin = if number < self.listed_pages { Origin::PageList } else { Origin::Crawl };
                let job =
                    |variant| Job { script: page_script(&page), variant, owner: pages_owner(self.project), origin };
                let task = |variant| Task { job: job(variant), page: Some(number), is_compared };
                self.waiting.extend(self.variants.iter().cloned().map(task));
                self.open_pages.insert(number, (self.variants.len(), Vec::new()));
            }
        }
        self.waiting.pop_front()
    }

    /// The queue gets a page's links once all its variants have been read.
    fn take_links(&mut self, page: usize, found: Vec<Link>) {
        let (unfinished, mut links) = self.open_pages.remove(&page).expect("the page is under way");
        links.extend(found);
        if unfinished > 1 {
            self.open_pages.insert(page, (unfinished - 1, links));
        } else {
            // A link that acts is refused before another to the same place can be followed.
            links.sort_by(|one, other| (!one.acts, &one.url).cmp(&(!other.acts, &other.url)));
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
