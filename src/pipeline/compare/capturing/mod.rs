//! `journeys capture`: reads one site as a comparison would, and writes what it served.

mod pages;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use self::pages::Capturer;
use super::MOST_PAGES_AT_ONCE;
use super::concurrency::AdaptiveConcurrency;
use super::job::{Job, JobSource};
use super::page_queue::PageQueue;
use super::plan::load_page_list;
use super::site_pair::SitePair;
use crate::archive::{Recorder, Source, Summary, is_a_capture};
use crate::capture::crawl::MISSING_PAGE;
use crate::capture::model::{Link, Note, NoteKind};
use crate::diff::normalize::Addresses;
use crate::pipeline::options::{Edits, PageOptions, RunOptions, Variant};
use crate::pipeline::output::finish::{Finished, Finisher, report_of};
use crate::pipeline::output::outcomes::skipped;
use crate::pipeline::output::recording::{compared_file_of, pages_file};
use crate::pipeline::runner::context::COMPARE_FEATURE;
use crate::pipeline::runner::session::Painting;
use crate::pipeline::runner::sites::NamedSite;
use crate::pipeline::runner::{JobQueue, Runner};
use crate::pipeline::{Observer, cores};
use crate::sources::discovery::Suite;
use crate::sources::page_list::PageList;
use crate::sources::pages::page_script;
use crate::sources::project::{COMPARE_FOLDER, Project};
use crate::sources::script::Script;
use crate::support::error::{Error, Result};
use crate::verdict::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};

const SIGNED_IN: &str = "It holds no cookie or credential, but it does hold what the signed-in visitor saw.";

pub struct CaptureOptions {
    pub site: String,
    pub out: PathBuf,
    pub pages: PageOptions,
    pub no_explore: bool,
}

pub async fn capture(
    project: &Project,
    run: &RunOptions,
    options: &CaptureOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let run = &run.with_windows_of(&project.config);
    let finisher = Finisher::begin_afresh("capture", project, &run.outputs)?;
    let sites = [NamedSite::find(project, &options.site)?];
    let (out, name) = (project.locate(&options.out), options.out.display());
    if sites[0].archive.is_some() {
        return Err(Error::Usage(format!("{} is a capture already", options.site)));
    }
    check_may_replace(&out, &options.out)?;
    let suite = Suite::load(project, &run.selection, &[COMPARE_FOLDER])?;
    let suite = if suite.is_empty() { suite } else { suite.select(project, &run.selection)? };
    if !suite.invalid.is_empty() {
        return Err(suite.errors().into());
    }
    let list = options.pages.list.as_ref().map(|path| load_page_list(project, path)).transpose()?;

    let recorder = Recorder::new(out.parent().unwrap_or(&project.working_folder), true)?;
    let mut runner = Runner::open(finisher, run, &sites, Painting::WholePage, BTreeMap::new(), observer).await?;
    let reader = &mut runner.session.readers[0];
    reader.source = Source::new(None, Some(recorder), sites[0].folder_origin(&reader.site));
    let mut summary = sites[0].summary_of(&reader.site);
    let read_and_write = async {
        let mut read = read_all(&runner, &sites[0], &suite.scripts, list, options, &mut summary).await?;
        let reader = runner.only_reader();
        if report_of(project, None, &read, &BTreeMap::new())?.exit_code > 0 {
            read.notes.push(Note::new(
                NoteKind::NotCompared,
                format!("anything: {name} was not written, as it would not be whole"),
            ));
            return Ok(read);
        }
        check_may_replace(&out, &options.out)?;
        let bytes = reader.source.save(&out, summary, &reader.site.secrets)?.unwrap_or_default();
        observer.say(&format!("Wrote {name}, {} kB.", bytes.div_ceil(1000)));
        if reader.site.is_signed_in {
            observer.say(SIGNED_IN);
        }
        Ok(read)
    };
    let read = read_and_write.await;
    runner.finish(read, &Edits::default()).await.map(|(finished, _)| finished)
}

fn check_may_replace(path: &Path, name: &Path) -> Result<()> {
    match path.symlink_metadata().is_err() || is_a_capture(path) {
        true => Ok(()),
        false => Err(Error::Usage(format!(
            "{} is there already, and is not a capture: choose another --out",
            name.display()
        ))),
    }
}

async fn read_all(
    runner: &Runner<'_>,
    named: &NamedSite<'_>,
    scripts: &[Script],
    list: Option<PageList>,
    options: &CaptureOptions,
    summary: &mut Summary,
) -> Result<UnjudgedRun> {
    let reader = runner.only_reader();
    let site = &reader.site;
    runner.clear_artifacts()?;
    runner.session.start_browser(true).await?;
    runner.sign_in([reader]).await?;
    let mut resolved = runner.resolve_context(named, reader, scripts).await;
    resolved.context.features.insert(COMPARE_FEATURE.into());
    let (mut run, contexts) = runner.begin(vec![resolved], scripts);

    let crawls = options.pages.crawl || list.is_none();
    let mut pages = PageQueue::listed(&options.pages, list.map(|list| list.pages_under([site; 2])).unwrap_or_default());
    if crawls {
        let map = reader.site_map(site, |path| options.pages.excludes_by_name(path)).await;
        run.problems.extend(BTreeSet::from_iter(pages.crawl([site; 2], [&map; 2])));
    }
    reader.files.leave_out(pages.file_filter());
    // One more than a comparison starts with, since each of its pages is open twice.
    let at_once = runner.options.parallel.unwrap_or((cores() + 1).min(MOST_PAGES_AT_ONCE));
    let sites = SitePair {
        readers: [reader; 2],
        contexts,
        addresses: Addresses::of_comparison([&site.base; 2]),
        evidence: runner.options.evidence,
        is_crawl: crawls,
        compares_servers: true,
        reuses_baseline: false,
        concurrency: AdaptiveConcurrency::new(at_once, runner.options.parallel.unwrap_or(MOST_PAGES_AT_ONCE)),
    };
    let explores = !options.no_explore && runner.project.config.explore != Some(false);
    let capturer = Capturer::new(runner, &sites, explores, summary.taken_at);

    let mut queue = Queue {
        waiting: VecDeque::new(),
        pages,
        variants: runner.options.variants(),
        file: pages_file(runner.project),
        planned: 0,
    };
    for script in scripts {
        match runner.session.skip_reason(script, &sites.contexts) {
            Some(reason) => run.results.push(skipped(script, reason)),
            None => {
                runner.needs.expect(script);
                queue.add(script, runner.options.variants_for(script), compared_file_of(script), JobSource::File, None);
            }
        }
    }
    // Most of them wait for a clock to tick, and hold no slot meanwhile.
    runner.run_jobs(&mut queue, at_once * 4, &mut run, async |(jobs, _)| capturer.capture(jobs).await).await?;
    if crawls && !queue.pages.left_some_out() {
        capturer
            .read_missing_page(&Job::new(
                page_script(MISSING_PAGE),
                queue.variants[0].clone(),
                queue.file.clone(),
                JobSource::Crawl,
            ))
            .await;
        summary.missing_page = Some(format!("{}{MISSING_PAGE}", summary.url.split('?').next().unwrap_or_default()));
    }
    run.notes.extend(queue.pages.notes());
    Ok(run)
}

/// The scripts, and then the pages.
struct Queue<'a> {
    /// Each in every window that was named, with its number if it is a page.
    waiting: VecDeque<(Vec<Job>, Option<usize>)>,
    pages: PageQueue<'a>,
    variants: Vec<Variant>,
    file: ComparedFile,
    planned: usize,
}

impl Queue<'_> {
    fn add(
        &mut self,
        script: &Script,
        variants: Vec<Variant>,
        file: ComparedFile,
        source: JobSource,
        page: Option<usize>,
    ) {
        let jobs =
            variants.into_iter().map(|variant| Job::new(script.clone(), variant, file.clone(), source)).collect();
        self.waiting.push_back((jobs, page));
        self.planned += usize::from(page.is_none());
    }
}

impl JobQueue for &mut Queue<'_> {
    type Job = (Vec<Job>, Option<usize>);
    type Output = (UnjudgedResult, Vec<Link>);

    fn next_job(&mut self) -> Option<Self::Job> {
        if self.waiting.is_empty() {
            let page = self.pages.next_page()?;
            let source = if page.is_listed { JobSource::PageList } else { JobSource::Crawl };
            self.add(&page_script(&page.path), self.variants.clone(), self.file.clone(), source, Some(page.number));
        }
        self.waiting.pop_front()
    }

    fn complete(&mut self, (_, page): Self::Job, (result, links): Self::Output) -> Option<UnjudgedResult> {
        page.into_iter().for_each(|page| self.pages.take_links(page, links.clone()));
        Some(result)
    }

    fn planned(&mut self) -> usize {
        self.planned + self.pages.shared_pages().len()
    }
}
