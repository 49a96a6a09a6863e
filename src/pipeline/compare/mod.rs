//! `journeys compare`.

pub mod capturing;
mod comparer;
mod concurrency;
mod confirm;
mod frontier;
mod job;
mod kept;
mod ladder;
mod page_queue;
mod plan;
mod same_files;
mod schedule;
mod site_facts;
mod site_pair;
mod states;

use xxhash_rust::xxh3::xxh3_64;

use self::comparer::Comparer;
use self::concurrency::AdaptiveConcurrency;
use self::confirm::Confirmer;
use self::kept::KeptBaseline;
use self::ladder::FileProofs;
use self::page_queue::PageQueue;
use self::plan::ComparePlan;
use self::schedule::{Schedule, WEIGHT_OF_A_SLOT};
use self::site_facts::SiteFacts;
use self::site_pair::SitePair;
use self::states::Explorer;
use super::options::{CompareOptions, RunOptions};
use super::output::artifacts::Artifacts;
use super::output::finish::{Finished, Finisher};
use super::runner::session::Painting;
use super::runner::{DEFAULT_PARALLEL, Runner};
use super::{Observer, cores};
use crate::capture::crawl::SiteMap;
use crate::capture::model::{FailureKind, INTERRUPTED, Side};
use crate::capture::reader::SiteReader;
use crate::diff::normalize::Addresses;
use crate::sources::moves::Moves;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::sources::states::Exploration;
use crate::support::error::{Error, Result};
use crate::verdict::unjudged::UnjudgedRun;

const MOST_PAGES_AT_ONCE: usize = 8;

pub async fn compare(
    project: &Project,
    run: &RunOptions,
    options: &CompareOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let run = &run.with_windows_of(&project.config);
    let finisher = Finisher::begin_afresh("compare", project, &run.outputs)?;
    if options.shard.is_some() {
        // An earlier result must not be merged in place of one that failed to start.
        Artifacts::cleared(project, &run.outputs)?;
    }
    let (plan, rules) = ComparePlan::make(project, run, options)?;
    if plan.scripts.is_empty() && !plan.has_pages() {
        return finisher.finish_unchanged(&plan.sites[Side::Target].label, observer);
    }
    let painting = if plan.reads_timings() { Painting::Window } else { Painting::WholePage };
    let mut runner = Runner::open(finisher, run, &plan.sites, painting, rules, observer).await?;
    let (baseline, reader) = (&plan.sites[Side::Baseline], &mut runner.session.readers[..][Side::Baseline]);
    let kept =
        KeptBaseline::attach(&runner.artifacts.folder, baseline, reader, options.reuse_baseline, plan.is_in_place())?;
    let mut compared = compare_all(&runner, &plan, options).await;
    if let (Some(kept), Ok(run)) = (kept, &compared) {
        let mut failures = run.results.iter().flat_map(|result| &result.outcome.failures);
        let has_failed = !run.problems.is_empty()
            || failures.any(|it| it.side != Some(Side::Target) && it.failure.kind == FailureKind::Broken);
        compared =
            kept.save(&runner.session.readers[..][Side::Baseline], has_failed && !plan.is_in_place()).and(compared);
    }
    runner.finish(compared, &options.edits).await.map(|(finished, _)| finished)
}

async fn compare_all(runner: &Runner<'_>, plan: &ComparePlan<'_>, options: &CompareOptions) -> Result<UnjudgedRun> {
    let (project, scripts) = (runner.project, &plan.scripts);
    let readers = Side::BOTH.map(|side| &runner.session.readers[..][side]);
    let sites = readers.map(|reader| &reader.site);
    let listed = plan.page_list.as_ref().map(|list| list.pages_under(sites));
    let listed_moves = plan.page_list.iter().flat_map(|list| list.moves_under(sites));
    let moves = readers[Side::Target].moves.get_or_init(|| Moves::new(listed_moves, &project.config.moved));
    let mut queue = PageQueue::listed(&options.pages, listed.unwrap_or_default());
    if plan.has_pages() && !plan.crawls && queue.shared_pages().is_empty() {
        return Err(Error::Usage("--pages leaves no page to compare".into()));
    }
    runner.clear_artifacts()?;
    let image_mode = options.image_mode.or(project.config.image_diff);
    runner.session.start_browser(plan.has_pages() || scripts.iter().any(Script::needs_browser)).await?;
    // A kept baseline signs in only if it is visited after all.
    runner.sign_in(readers.into_iter().filter(|reader| reader.source.archive.is_none())).await?;
    let resolve_context = |side: Side| runner.resolve_context(&plan.sites[side], readers[side], scripts);
    let (old, new) = tokio::join!(resolve_context(Side::Baseline), resolve_context(Side::Target));
    let (run, contexts) = runner.begin(vec![old, new], scripts);
    let mut run = UnjudgedRun { image_mode, shard: options.shard, ..run };
    let addresses = Addresses::of_comparison(sites.map(|site| &site.base)).without_queries_of(&sites);
    let mut site_differences = None;
    if plan.crawls {
        let crawl = async {
            let mut maps = read_site_maps(readers, options).await;
            let by_old_address = |page: &String| moves.old_address(page).unwrap_or_else(|| page.clone());
            maps[Side::Target].pages = maps[Side::Target].pages.iter().map(by_old_address).collect();
            run.problems.extend(queue.crawl(sites, maps.each_ref()));
            let is_crawled = &|page: &str| queue.may_visit(page);
            let facts = SiteFacts { readers, maps: maps.each_ref(), compares_servers: plan.has_servers(), is_crawled };
            facts.differences(&addresses).await
        };
        let differences = runner.options.interrupted.run_until_cancelled(crawl).await;
        site_differences = Some(differences.ok_or_else(|| Error::Broken(INTERRUPTED.into()))?);
    }
    readers.iter().for_each(|reader| reader.files.leave_out(queue.file_filter()));

    let site_pair = SitePair {
        readers,
        contexts,
        addresses,
        compares_servers: plan.has_servers(),
        evidence: runner.options.evidence,
        is_crawl: plan.crawls,
        reuses_baseline: options.reuse_baseline && plan.sites[Side::Baseline].archive.is_none(),
        concurrency: match runner.options.parallel {
            Some(parallel) => AdaptiveConcurrency::new(parallel, parallel),
            None if scripts.is_empty() => {
                AdaptiveConcurrency::new(cores().clamp(2, MOST_PAGES_AT_ONCE), MOST_PAGES_AT_ONCE)
            }
            None => AdaptiveConcurrency::new(DEFAULT_PARALLEL, DEFAULT_PARALLEL),
        },
    };
    let comparer = Comparer {
        runner,
        options,
        sites: &site_pair,
        confirmer: Confirmer::new(&site_pair, &runner.rules, options.threshold),
        image_mode,
        exploration: exploration_of(runner, options),
        explorer: Explorer::default(),
        file_proofs: FileProofs::new(),
        site_differences,
    };
    let schedule = Schedule::new(&comparer, scripts, &mut queue, &mut run);
    let capacity = site_pair.concurrency.initial_slots * WEIGHT_OF_A_SLOT;
    runner.run_jobs(schedule, capacity, &mut run, async |task| task.run(&comparer).await).await?;

    comparer.confirmer.mark_noisy_places(&mut run.results);
    let ids = scripts.iter().map(|script| &script.id).chain(queue.shared_pages());
    run.all_ids = ids.fold(0, |sum, id| xxh3_64(id.as_bytes()).wrapping_add(sum));
    run.notes.extend(queue.notes());
    run.has_only_some_pages = queue.left_some_out();
    if options.shard.is_none() {
        run.add_lost_anchors();
    }
    Ok(run)
}

fn exploration_of(runner: &Runner, options: &CompareOptions) -> Exploration {
    if options.no_explore || runner.project.config.explore == Some(false) {
        Exploration::Nothing
    } else if runner.options.viewports.is_empty() && runner.options.color_schemes.is_empty() {
        Exploration::AllWindows
    } else {
        Exploration::NamedWindows
    }
}

async fn read_site_maps([baseline, target]: [&SiteReader; 2], options: &CompareOptions) -> [SiteMap; 2] {
    let is_excluded = |path: &str| options.pages.excludes_by_name(path);
    tokio::join!(baseline.site_map(&target.site, is_excluded), target.site_map(&baseline.site, is_excluded)).into()
}
