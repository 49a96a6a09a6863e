//! What every command that visits a site does: open the sites, work through a queue of jobs, and give a verdict.

pub mod context;
mod jobs;
mod needs;
mod retries;
pub mod session;
pub mod sites;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use futures::StreamExt;
use futures::future::try_join_all;
use futures::stream::FuturesUnordered;

use self::context::{ResolvedContext, resolve_context, share_features};
pub use self::jobs::JobQueue;
use self::needs::Needs;
pub use self::retries::with_retries;
use self::session::{Painting, Session};
use self::sites::NamedSite;
use super::Observer;
use super::options::{Edits, RunOptions};
use super::output::artifacts::Artifacts;
use super::output::finish::{Finished, Finisher, announce};
use super::output::outcomes::skipped;
use crate::capture::model::{Failure, INTERRUPTED, Note, NoteKind};
use crate::capture::reader::SiteReader;
use crate::rules::RuleSet;
use crate::sources::context::Context;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::addresses::without_query;
use crate::support::error::{Error, Result};
use crate::verdict::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};

pub const DEFAULT_PARALLEL: usize = 4;

pub struct Runner<'a> {
    pub project: &'a Project,
    pub options: &'a RunOptions,
    pub session: Session,
    pub artifacts: Arc<Artifacts>,
    pub rules: BTreeMap<ComparedFile, RuleSet>,
    pub observer: &'a dyn Observer,
    pub needs: Needs,
    /// One, or the baseline and the target.
    sites: &'a [NamedSite<'a>],
    finisher: Finisher<'a>,
    has_failed: Cell<bool>,
}

impl<'a> Runner<'a> {
    /// The last run's files stay until [`Self::clear_artifacts`], so that a usage error leaves them for `--rejudge`.
    pub async fn open(
        finisher: Finisher<'a>,
        options: &'a RunOptions,
        sites: &'a [NamedSite<'a>],
        painting: Painting,
        rules: BTreeMap<ComparedFile, RuleSet>,
        observer: &'a dyn Observer,
    ) -> Result<Runner<'a>> {
        let project = finisher.project;
        let session = match Session::open(project, sites, options, painting).await {
            Err(error @ Error::Broken(_)) => return Artifacts::cleared(project, &options.outputs).and(Err(error)),
            opened => opened?,
        };
        let artifacts = Arc::new(Artifacts::open(project, &options.outputs)?);
        Ok(Runner {
            project,
            options,
            session,
            artifacts,
            rules,
            observer,
            needs: Needs::default(),
            sites,
            finisher,
            has_failed: Cell::new(false),
        })
    }

    pub fn clear_artifacts(&self) -> Result<()> {
        self.artifacts.clear()
    }

    pub async fn sign_in<'r>(&self, readers: impl IntoIterator<Item = &'r SiteReader>) -> Result<()> {
        let sign_in = async |reader: &SiteReader| {
            let Err(Failure { file, line, step, message, url, .. }) = reader.sign_in().await else { return Ok(()) };
            let place = file.map(|file| format!("{file}:{line}: ")).unwrap_or_default();
            let mut message = format!("cannot sign in to {}: {place}{step}: {message}", reader.site.label);
            // A query may hold a code that signs in.
            message.extend(url.iter().map(|url| format!("\nThe page was at {}", without_query(url))));
            if let Some(png) = reader.failed_sign_in.get() {
                message +=
                    &format!("\nScreenshot: {}/{}", self.artifacts.shown, self.artifacts.write("login.png", png)?);
            }
            Err(Error::Broken(reader.site.secrets.redact(&message)))
        };
        try_join_all(readers.into_iter().map(&sign_in)).await.map(drop)
    }

    pub async fn resolve_context(
        &self,
        site: &NamedSite<'_>,
        reader: &SiteReader,
        scripts: &[Script],
    ) -> ResolvedContext {
        resolve_context(self.project, site, Some(reader), &self.options.context, scripts).await
    }

    /// Gives a run with no results yet, and the contexts that its scripts are to see. `resolved` has one for each site.
    pub fn begin(&self, mut resolved: Vec<ResolvedContext>, scripts: &[Script]) -> (UnjudgedRun, Vec<Context>) {
        let mut run = UnjudgedRun { may_skip_everything: self.options.allow_all_skipped, ..UnjudgedRun::default() };
        let description = match (&mut resolved[..], self.sites) {
            ([old, new], [baseline, target]) => {
                run.baseline = Some(baseline.label.clone());
                run.notes = share_features([old, new], [&baseline.label, &target.label]);
                match old.description == new.description {
                    true => new.description.clone(),
                    false => format!("baseline: {}; target: {}", old.description, new.description),
                }
            }
            (only, _) => only.iter().map(|site| &*site.description).collect(),
        };
        if context::matters(self.project, &self.options.context, scripts) {
            self.observer.say(&format!("context: {description}"));
        }
        run.context = Some(description);
        run.target = self.sites.last().map(|site| site.label.clone()).unwrap_or_default();
        // With a site's features unknown, journeys would be skipped for no good reason.
        for failure in resolved.iter().filter_map(|site| site.probe_failure.as_ref()) {
            run.may_skip_everything = false;
            // An API may have no home page, and so no features. A comparison that lacks one has not found its site.
            if !failure.page_is_missing || run.baseline.is_some() {
                run.problems.push(failure.message.clone());
            }
        }
        (run, resolved.into_iter().map(|site| site.context).collect())
    }

    /// For a command with one site: signs in and begins. Gives the scripts that apply too; the others are in the run.
    pub async fn begin_on_one_site<'s>(
        &self,
        scripts: &'s [Script],
    ) -> Result<(UnjudgedRun, Vec<Context>, Vec<&'s Script>)> {
        self.clear_artifacts()?;
        self.session.start_browser(false).await?;
        self.sign_in(&self.session.readers).await?;
        let resolved = self.resolve_context(&self.sites[0], self.only_reader(), scripts).await;
        let (mut run, contexts) = self.begin(vec![resolved], scripts);
        let mut applicable = Vec::new();
        for script in scripts {
            match self.session.skip_reason(script, &contexts) {
                Some(reason) => run.results.push(skipped(script, reason)),
                None => applicable.push(script),
            }
        }
        self.session.start_browser(applicable.iter().any(|script| script.needs_browser())).await?;
        Ok((run, contexts, applicable))
    }

    pub fn only_reader(&self) -> &SiteReader {
        &self.session.readers[0]
    }

    /// `work` gives `None` for a job that was interrupted.
    pub async fn run_list<'s, J>(
        &self,
        jobs: impl IntoIterator<Item = (&'s Script, J)>,
        run: &mut UnjudgedRun,
        work: impl AsyncFn(&Script, &J) -> Result<Option<UnjudgedResult>>,
    ) -> Result<()> {
        let waiting = VecDeque::from_iter(jobs);
        waiting.iter().for_each(|(script, _)| self.needs.expect(script));
        let work = async |(script, job): &(&Script, J)| {
            let result = match self.needs.wait_for_those_of(script).await {
                Some(reason) => Ok(Some(skipped(script, reason))),
                None => work(script, job).await,
            };
            self.needs.note_end(script, result.as_ref().ok().and_then(Option::as_ref));
            result
        };
        let announced = run.results.iter().filter(|result| result.outcome.skip_reason.is_none()).count();
        let list = jobs::JobList { planned: announced + waiting.len(), waiting };
        self.run_jobs(list, self.options.parallel.unwrap_or(DEFAULT_PARALLEL), run, work).await
    }

    /// Jobs are begun while their weights add up to less than `capacity`. After an interruption, an error or under
    /// `--fail-fast` a failure, none is begun, and those under way end with their clean-up.
    pub async fn run_jobs<Q: JobQueue>(
        &self,
        mut queue: Q,
        capacity: usize,
        run: &mut UnjudgedRun,
        work: impl AsyncFn(&Q::Job) -> Result<Q::Output>,
    ) -> Result<()> {
        let work = async |job: Q::Job| (work(&job).await, job);
        let (mut running, mut load, mut first_error) = (FuturesUnordered::new(), 0, None);
        loop {
            self.observer.planned(queue.planned());
            while load < capacity
                && first_error.is_none()
                && !self.must_stop()
                && let Some(job) = queue.next_job()
            {
                load += queue.weight(&job);
                running.push(work(job));
            }
            let Some((output, job)) = running.next().await else { if queue.refill() { continue } else { break } };
            load -= queue.weight(&job);
            match output.map(|output| queue.complete(job, output)) {
                Ok(result) => result.into_iter().for_each(|result| self.add_result(run, result)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        if self.options.interrupted.is_cancelled() {
            run.problems.push(format!("{INTERRUPTED}; this is what had finished"));
        } else if queue.next_job().is_some() {
            run.stopped_early = true;
            run.notes.push(Note::new(NoteKind::NotCompared, "--fail-fast stopped the run at its first failure"));
        }
        run.results.sort_by(|one, other| one.outcome.id.cmp(&other.outcome.id));
        first_error.map_or(Ok(()), Err)
    }

    fn must_stop(&self) -> bool {
        self.options.interrupted.is_cancelled() || (self.options.fail_fast && self.has_failed.get())
    }

    /// Tells the observer of it too.
    pub fn add_result(&self, run: &mut UnjudgedRun, result: UnjudgedResult) {
        let fails = announce(&result, &self.rules, self.observer);
        self.has_failed.set(self.has_failed.get() || fails);
        run.results.push(result);
    }

    /// Closes the browser, however the run went, and then gives the verdict.
    pub async fn finish(self, run: Result<UnjudgedRun>, edits: &Edits) -> Result<(Finished, Arc<Artifacts>)> {
        self.session.close().await;
        let finished = self.finisher.finish(&run?, self.rules, edits, &self.artifacts)?;
        Ok((finished, self.artifacts))
    }
}
