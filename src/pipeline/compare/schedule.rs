//! Which of a comparison's journeys and pages are this shard's, and how many of them are under way at once.

use std::collections::{HashMap, VecDeque};

use xxhash_rust::xxh3::xxh3_64;

use super::comparer::{Comparer, JobOutput};
use super::job::{Job, JobSource};
use super::page_queue::{PageQueue, QueuedPage};
use crate::capture::model::Link;
use crate::pipeline::options::Variant;
use crate::pipeline::output::outcomes::skipped;
use crate::pipeline::output::recording::{compared_file_of, pages_file};
use crate::pipeline::runner::JobQueue;
use crate::sources::needs;
use crate::sources::pages::page_script;
use crate::sources::script::Script;
use crate::support::error::Result;
use crate::verdict::unjudged::{UnjudgedResult, UnjudgedRun};

/// A job that waits for a clock to tick holds no slot, so each slot takes several: four in a browser, or ninety-six of
/// plain requests, which are over in a fraction of the tick and keep no screenshots meanwhile.
pub const WEIGHT_OF_A_SLOT: usize = 96;
const WEIGHT_IN_A_BROWSER: usize = 24;
/// Of those that only differ. One change to a footer would otherwise keep the requests of every page.
const MOST_TIMELINES_OF_PAGES: usize = 200;

pub struct Task {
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
    comparer: &'a Comparer<'a>,
    queue: &'a mut PageQueue<'q>,
    variants: Vec<Variant>,
    waiting: VecDeque<Task>,
    /// For each page under way: how many of its tasks are, and the links that the others found.
    open_pages: HashMap<usize, (usize, Vec<Link>)>,
    /// How many results there will be for the scripts, and for the first `pages_counted` shared pages.
    planned: usize,
    pages_counted: usize,
    timelines_of_pages: usize,
}

impl Task {
    pub async fn run(&self, comparer: &Comparer<'_>) -> Result<JobOutput> {
        let links = match self.work {
            Work::Compare => return self.compare(comparer).await,
            Work::RenderLinks => comparer.sites.rendered_links(&self.job).await,
            Work::FetchLinks => comparer.sites.served_links(&self.job).await,
        };
        Ok(JobOutput { result: None, links })
    }

    async fn compare(&self, comparer: &Comparer<'_>) -> Result<JobOutput> {
        let (needs, script) = (&comparer.runner.needs, &self.job.script);
        let output = match needs.wait_for_those_of(script).await {
            Some(reason) => {
                let mut result = comparer.empty_result(&self.job);
                result.outcome.skip(reason);
                Ok(JobOutput { result: Some(result), links: Vec::new() })
            }
            None => comparer.compare(&self.job).await,
        };
        needs.note_end(script, output.as_ref().ok().and_then(|output| output.result.as_ref()));
        output
    }
}

impl JobQueue for Schedule<'_, '_> {
    type Job = Task;
    type Output = JobOutput;

    fn next_job(&mut self) -> Option<Task> {
        while self.waiting.is_empty() {
            let page = self.queue.next_page()?;
            self.add_page(page);
        }
        self.waiting.pop_front()
    }

    fn refill(&mut self) -> bool {
        self.queue.go_on_alone()
    }

    fn planned(&mut self) -> usize {
        let new_pages = &self.queue.shared_pages()[self.pages_counted..];
        let ours = new_pages.iter().filter(|page| self.is_in_shard(&format!("/{page}"))).count();
        self.planned += ours * self.variants.len();
        self.pages_counted += new_pages.len();
        self.planned + self.queue.own_page_count() * self.variants.len()
    }

    fn weight(&self, task: &Task) -> usize {
        match task.job.script.needs_browser() {
            _ if self.comparer.runner.options.fail_fast => WEIGHT_OF_A_SLOT,
            true => WEIGHT_IN_A_BROWSER,
            false => 1,
        }
    }

    fn complete(&mut self, task: Task, JobOutput { mut result, links }: JobOutput) -> Option<UnjudgedResult> {
        match task.page {
            Some(page) if task.has_own_links => self.queue.take_own_links(page, links),
            Some(page) => self.take_links(page, links),
            None => {}
        }
        result.iter_mut().for_each(|result| self.drop_needless_timeline(result));
        result
    }
}

impl<'a, 'q> Schedule<'a, 'q> {
    /// For `scripts`, and then the pages. Those of the scripts that do not apply go straight into `run`.
    pub fn new(
        comparer: &'a Comparer<'a>,
        scripts: &[Script],
        queue: &'a mut PageQueue<'q>,
        run: &mut UnjudgedRun,
    ) -> Self {
        let mut schedule = Schedule {
            comparer,
            queue,
            variants: comparer.runner.options.variants(),
            waiting: VecDeque::new(),
            open_pages: HashMap::new(),
            planned: 0,
            pages_counted: 0,
            timelines_of_pages: 0,
        };
        schedule.add_scripts(scripts, run);
        schedule.waiting.iter().for_each(|task| comparer.runner.needs.expect(&task.job.script));
        schedule.planned = schedule.waiting.len();
        schedule
    }

    fn is_in_shard(&self, id: &str) -> bool {
        let is_ours = |(number, shards)| xxh3_64(id.as_bytes()) % u64::from(shards) + 1 == u64::from(number);
        self.comparer.options.shard.is_none_or(is_ours)
    }

    fn add_scripts(&mut self, scripts: &[Script], run: &mut UnjudgedRun) {
        let runner = self.comparer.runner;
        let groups = needs::groups(scripts);
        for script in scripts {
            if !self.is_in_shard(groups[&*script.id]) {
                continue;
            }
            let job = |variant| Job::new(script.clone(), variant, compared_file_of(script), JobSource::File);
            let task = |variant| Task { job: job(variant), work: Work::Compare, page: None, has_own_links: false };
            match runner.session.skip_reason(script, &self.comparer.sites.contexts) {
                Some(reason) => run
                    .results
                    .push(UnjudgedResult { compared_file: Some(compared_file_of(script)), ..skipped(script, reason) }),
                None => self.waiting.extend(runner.options.variants_for(script).into_iter().map(task)),
            }
        }
    }

    fn add_page(&mut self, QueuedPage { number, path, is_listed, is_shared, leads_on }: QueuedPage) {
        let options = self.comparer.options;
        let is_sharded = is_shared && options.shard.is_some_and(|(_, shards)| shards > 1);
        let task = |variant: &Variant, work| {
            let source = if is_listed { JobSource::PageList } else { JobSource::Crawl };
            let job = Job::new(page_script(&path), variant.clone(), pages_file(self.comparer.runner.project), source);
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

    fn drop_needless_timeline(&mut self, result: &mut UnjudgedResult) {
        if result.page.is_some() && result.outcome.failures.is_empty() {
            self.timelines_of_pages += usize::from(!result.differences.is_empty());
            if result.differences.is_empty() || self.timelines_of_pages > MOST_TIMELINES_OF_PAGES {
                result.outcome.timeline = Vec::new();
            }
        }
    }
}
