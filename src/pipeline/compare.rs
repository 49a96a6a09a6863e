//! `journeys compare`.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::Semaphore;
use xxhash_rust::xxh3::xxh3_64;

use super::artifacts::Artifacts;
use super::context::{settle, share_features};
use super::finish::{Finished, Finisher};
use super::kept::Keep;
use super::options::{CompareOptions, RunOptions};
use super::page_queue::PageQueue;
use super::pair::Comparer;
use super::recording::{check_record_target, load_rules, owner_at, owner_of, pages_owner};
use super::schedule::Schedule;
use super::session::{DEFAULT_PARALLEL, Session};
use super::sites::NamedSite;
use super::{Observer, cores};
use crate::capture::chrome::Painting;
use crate::capture::model::{INTERRUPTED, Side};
use crate::diff::normalize::Addresses;
use crate::rules::RuleSet;
use crate::sources::discovery::Suite;
use crate::sources::http::DEFAULT_HOST_VARIABLE;
use crate::sources::journey::Command;
use crate::sources::page_list::{PageList, read_page_list};
use crate::sources::project::Project;
use crate::sources::script::{Script, ScriptBody};
use crate::support::error::{Error, Result};
use crate::verdict::examined::{ExaminedRun, ImageMode, Owner};

pub const COMPARE_FOLDER: &str = "journeys/compare";
const DEFAULT_SITES: [&str; 2] = ["prod", "edge"];
const MOST_PAGES_AT_ONCE: usize = 8;

/// All that can be known before a site is visited.
struct Plan<'a> {
    project: &'a Project,
    run: &'a RunOptions,
    options: &'a CompareOptions,
    named: [NamedSite<'a>; 2],
    scripts: Vec<Script>,
    page_list: Option<PageList>,
    crawls: bool,
    rules: BTreeMap<Owner, RuleSet>,
}

pub async fn compare(
    project: &Project,
    run: &RunOptions,
    options: &CompareOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin_afresh("compare", project, &run.outputs)?;
    if options.shard.is_some() {
        // An earlier result must not be merged in place of one that failed to start.
        Artifacts::cleared(project, &run.outputs)?;
    }
    let plan = Plan::make(project, run, options)?;
    if plan.scripts.is_empty() && !plan.has_pages() {
        observer.say("No journey has changed.");
        return finisher.finish_unchanged(&plan.named[1].label);
    }
    let session = Session::open(project, &plan.named.each_ref(), run, plan.painting()).await;
    let (session, artifacts) = finisher.clear_artifacts_unless_misused(session)?;
    let artifacts = Arc::new(artifacts);
    let sites = Side::BOTH.map(|side| &session.readers[..][side].site);
    let listed = plan.page_list.as_ref().map(|list| list.pages_under(sites)).unwrap_or_default();
    let examined = session.closing(plan.examine_all(&session, listed, &artifacts, observer)).await?;
    finisher.finish(&examined, plan.rules, &options.edits, &artifacts)
}

impl<'a> Plan<'a> {
    fn make(project: &'a Project, run: &'a RunOptions, options: &'a CompareOptions) -> Result<Plan<'a>> {
        let [baseline, target] =
            [0, 1].map(|side| NamedSite::find(project, options.sites[side].as_deref().unwrap_or(DEFAULT_SITES[side])));
        let named = [baseline?, target?];
        if named[0].address == named[1].address && (options.sites[1].is_none() || options.sites[0] != options.sites[1])
        {
            let [baseline, target] = named.each_ref().map(|site| &site.label);
            return Err(Error::Usage(format!(
                "the baseline, {baseline}, and the target, {target}, are the same site. Name two, or the same one twice"
            )));
        }

        let wants_pages = options.pages.crawl || options.pages.list.is_some();
        let suite = Suite::load(project, &run.selection, if wants_pages { &[] } else { &[COMPARE_FOLDER] })?;
        let crawls = options.pages.crawl || (!wants_pages && suite.is_empty());
        let picks = run.selection.areas.len() + run.selection.ids.len() + run.selection.tags.len() > 0
            || run.selection.changed_since.is_some();
        if suite.is_empty() && picks {
            return Err(Error::Usage(format!(
                "there are no journeys in {COMPARE_FOLDER} to pick from; pages are picked with --include"
            )));
        }
        let suite = if suite.is_empty() { suite } else { suite.select(project, &run.selection)? };
        let page_list = options.pages.list.as_ref().map(|path| {
            let (path, name) = (project.locate(path), path.display().to_string());
            if path.exists() {
                read_page_list(&path, &name)
            } else {
                Err(Error::Usage(format!("--pages: there is no file {name}")))
            }
        });
        let mut errors = suite.errors();
        let mut plan = Plan {
            project,
            run,
            options,
            named,
            scripts: suite.scripts,
            page_list: page_list.transpose()?,
            crawls,
            rules: BTreeMap::new(),
        };

        let host = run.http.host_variable.as_deref().unwrap_or(DEFAULT_HOST_VARIABLE);
        for script in &plan.scripts {
            if let ScriptBody::Http(file) = &script.body
                && !file.depends_on_site(host)
            {
                let message = format!(
                    "no request here goes to the sites, so nothing would be compared. Start a URL with {{{{{host}}}}} or /, or name the variable with --host-variable"
                );
                errors.push(script.error(file.requests.first().map_or(1, |request| request.line), message));
            }
        }
        let broken = suite.invalid.iter().map(|(path, _)| owner_at(project, path));
        let owners =
            plan.scripts.iter().map(owner_of).chain(broken).chain(plan.has_pages().then(|| pages_owner(project)));
        match load_rules(project, owners) {
            Ok(rules) => plan.rules = rules,
            Err(Error::Invalid(found)) => errors.extend(found),
            Err(other) => return Err(other),
        }
        if !errors.is_empty() {
            return Err(errors.into());
        }
        check_record_target(project, &options.edits, &plan.rules)?;
        let has_screenshots =
            plan.has_pages() || plan.scripts.is_empty() || plan.scripts.iter().any(Script::takes_screenshots);
        if options.image_mode == Some(ImageMode::Fail) && !has_screenshots {
            return Err(Error::Usage(
                "--image-diff fail has no screenshot to compare: add `screenshot NAME.png --full` to a journey".into(),
            ));
        }
        Ok(plan)
    }

    fn has_pages(&self) -> bool {
        self.crawls || self.page_list.is_some()
    }

    fn painting(&self) -> Painting {
        let is_timed = |script: &Script| script.has_step(Command::is_timed);
        if self.scripts.iter().flat_map(Script::with_hooks).any(is_timed) {
            Painting::Window
        } else {
            Painting::WholePage
        }
    }

    async fn examine_all(
        &self,
        session: &Session,
        listed: Vec<String>,
        artifacts: &Arc<Artifacts>,
        observer: &dyn Observer,
    ) -> Result<ExaminedRun> {
        let Plan { project, run, options, named, scripts, .. } = self;
        let [baseline, target] = [0, 1].map(|side| &session.readers[side]);
        let site = &baseline.site;
        let image_mode = options.image_mode.or(project.config.image_diff);
        let conditions = format!(
            "{:?}",
            (
                &named[0].address,
                (
                    &site.headers,
                    site.credentials.as_ref().map(|it| &it.user),
                    baseline.login.as_ref().map(|it| &it.text)
                ),
                &site.cookies,
                &site.user_agent,
                &site.allow,
                &site.env,
                image_mode,
                run.http.shapes,
                &run.http.variables,
                &run.http.record_headers,
                (&run.http.host_variable, target.site.base.path())
            )
        );
        let is_in_place = named[Side::Baseline].address == named[Side::Target].address;
        let keep = Keep::new(&artifacts.folder, conditions, options.reuse_baseline);
        let browser_version =
            session.start_browser(self.has_pages() || scripts.iter().any(Script::needs_browser)).await?;
        // A kept baseline signs in only if it is visited after all.
        Session::sign_in(&session.readers[usize::from(options.reuse_baseline)..]).await?;

        let asked = format!(
            "{:?}",
            (
                &run.context.features,
                &run.context.build_type,
                &run.context.probe,
                &named[0].config.features,
                &project.config.features,
                scripts.iter().flat_map(Script::conditions).collect::<Vec<_>>()
            )
        );
        let (old, new) = tokio::join!(
            keep.reuse_or("context", &asked, settle(project, &named[0], Some(baseline), &run.context, scripts)),
            settle(project, &named[1], Some(target), &run.context, scripts),
        );
        let mut settled = [old?, new];
        if settled[0].probe_failure.is_some() {
            keep.forget("context");
        }
        let context = if settled[0].told == settled[1].told {
            settled[1].told.clone()
        } else {
            format!("baseline: {}; target: {}", settled[0].told, settled[1].told)
        };
        observer.say(&format!("context: {context}"));
        let mut result = ExaminedRun {
            baseline: Some(named[0].label.clone()),
            target: named[1].label.clone(),
            context: Some(context),
            image_mode,
            shard: options.shard,
            notes: share_features(&mut settled, named.each_ref().map(|site| &*site.label)),
            may_skip_everything: run.allow_all_skipped,
            // With its features unknown, journeys would be skipped for no good reason.
            problems: settled.iter().filter_map(|it| Some(it.probe_failure.clone()?.message)).collect(),
            ..ExaminedRun::default()
        };

        let mut queue = PageQueue::listed(&options.pages, listed);
        if self.crawls {
            let is_excluded = |path: &str| options.pages.excludes_by_name(path);
            let old = keep.reuse_or("sitemap", "", baseline.site_map(&target.site, is_excluded));
            let maps = async { tokio::join!(old, target.site_map(site, is_excluded)) };
            let (old, new) =
                run.interrupted.run_until_cancelled(maps).await.ok_or_else(|| Error::Broken(INTERRUPTED.into()))?;
            let old = old?;
            if !old.unavailable.is_empty() {
                keep.forget("sitemap");
            }
            result.problems.extend(queue.crawl([site, &target.site], [&old, &new]));
        } else if self.has_pages() && queue.shared_pages().is_empty() {
            return Err(Error::Usage("--pages leaves no page to compare".into()));
        }
        let (slots, most_slots) = match run.parallel {
            None if scripts.is_empty() => ((cores() + 1).min(MOST_PAGES_AT_ONCE), MOST_PAGES_AT_ONCE),
            chosen => (chosen.unwrap_or(DEFAULT_PARALLEL), chosen.unwrap_or(DEFAULT_PARALLEL)),
        };
        let comparer = Comparer {
            session,
            options,
            image_mode,
            contexts: settled.map(|it| it.context).into(),
            rules: &self.rules,
            artifacts: artifacts.clone(),
            keep: &keep,
            browser_version,
            addresses: Addresses::of_comparison([&site.base, &target.site.base])
                .without_queries_of(&[site, &target.site]),
            is_in_place,
            retries: run.retries,
            wants_links: queue.is_crawl,
            spare_slots: (most_slots - slots).into(),
            slots: Semaphore::new(slots),
            confirmations: Default::default(),
        };
        let schedule = Schedule::new(project, run, &comparer, &mut queue);
        schedule.work_through(scripts, &mut result, observer).await?;
        let ids = scripts.iter().map(|script| &script.id).chain(queue.shared_pages());
        result.all_ids = ids.fold(0, |sum, id| xxh3_64(id.as_bytes()).wrapping_add(sum));
        result.notes.extend(queue.notes());
        result.has_only_some_pages = queue.left_some_out();
        Ok(result)
    }
}
