//! `journeys merge` and `compare --rejudge`: a verdict from stored differences and today's rules, with no browser.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::pipeline::Observer;
use crate::pipeline::options::{CompareOptions, Edits, Outputs};
use crate::pipeline::output::artifacts::{Artifacts, DIFFERENCES_FILE, path_inside};
use crate::pipeline::output::encoding::decode;
use crate::pipeline::output::finish::{Finished, Finisher, announce};
use crate::pipeline::output::recording::{check_record_target, load_rules};
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::verdict::model::Status;
use crate::verdict::unjudged::{ImageMode, UnjudgedResult, UnjudgedRun};

pub fn load(folder: &Path) -> Result<UnjudgedRun> {
    let path = folder.join(DIFFERENCES_FILE);
    let bytes = std::fs::read(&path)
        .map_err(|error| Error::Broken(format!("{} holds no finished comparison: {error}", folder.display())))?;
    let stored = decode::<(String, UnjudgedRun)>(&bytes).filter(|(version, _)| version == env!("CARGO_PKG_VERSION"));
    stored.map(|(_, run)| run).ok_or_else(|| {
        Error::Broken(format!("{} is damaged, or from another version of journeys: compare again", path.display()))
    })
}

fn judge(
    finisher: &Finisher,
    project: &Project,
    run: &UnjudgedRun,
    edits: &Edits,
    artifacts: &Artifacts,
    observer: &dyn Observer,
) -> Result<Finished> {
    let rules = load_rules(project, run.results.iter().filter_map(|unjudged| unjudged.compared_file.clone()))?;
    check_record_target(project, edits, &rules)?;
    for unjudged in
        run.results.iter().filter(|unjudged| unjudged.page.is_none() && unjudged.outcome.skip_reason.is_none())
    {
        announce(unjudged, &rules, observer);
    }
    finisher.finish(run, rules, edits, artifacts)
}

/// The sites that `options` names, if any, must be the last run's.
pub fn rejudge(
    project: &Project,
    outputs: &Outputs,
    options: &CompareOptions,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin("compare", project, outputs);
    let artifacts = Artifacts::open(project, outputs)?;
    let run = load(&artifacts.folder)?;
    // Pixels that were only reported were not confirmed, so they cannot be made to fail now.
    if options.image_mode == Some(ImageMode::Fail) && run.results.iter().any(UnjudgedResult::lets_pixels_pass) {
        return Err(Error::Usage("--rejudge: the last run was not made with --image-diff fail".into()));
    }
    for (named, stored) in options.sites.iter().zip([run.baseline.as_ref(), Some(&run.target)]) {
        let label = named
            .as_ref()
            .map(|word| crate::pipeline::runner::sites::NamedSite::find(project, word))
            .transpose()?
            .map(|site| site.label);
        if label.as_ref().is_some_and(|label| Some(label) != stored) {
            return Err(Error::Usage(format!(
                "--rejudge: the last run compared {} with {}",
                run.baseline.as_deref().unwrap_or_default(),
                run.target
            )));
        }
    }
    judge(&finisher, project, &run, &options.edits, &artifacts, observer)
}

pub fn merge(
    project: &Project,
    folders: &[PathBuf],
    outputs: &Outputs,
    edits: &Edits,
    observer: &dyn Observer,
) -> Result<Finished> {
    let finisher = Finisher::begin("merge", project, outputs);
    let folders: Vec<PathBuf> = folders.iter().map(|folder| project.locate(folder)).collect();
    if folders.contains(&Artifacts::folder_for(project, outputs)) {
        return Err(Error::Usage(
            "the merged report needs a folder that is not one of the shards: give --artifacts".into(),
        ));
    }
    let mut shards = folders.iter().map(|folder| load(folder)).collect::<Result<Vec<_>>>()?;
    let mut merged = UnjudgedRun { may_skip_everything: true, ..UnjudgedRun::default() };
    check_they_are_one_run(&shards, &folders, &mut merged.problems)?;
    drop_repeated_pages(&mut shards);

    let artifacts = Artifacts::cleared(project, outputs)?;
    for (shard, folder) in shards.into_iter().zip(&folders) {
        for outcome in shard.results.iter().map(|unjudged| &unjudged.outcome) {
            let images = outcome.images.iter().flat_map(|set| [&set.baseline, &set.target, &set.diff]);
            let evidence = outcome.timeline.iter().filter_map(|event| event.file.as_ref());
            for name in images.chain(evidence).chain(outcome.failures.iter().filter_map(|it| it.screenshot.as_ref())) {
                let path = path_inside(folder, name)
                    .ok_or_else(|| Error::Broken(format!("{name} lies outside {}", folder.display())))?;
                artifacts.write(name, &std::fs::read(&path).map_err(Error::file("read", &path))?)?;
            }
        }
        (merged.baseline, merged.target, merged.context, merged.image_mode) =
            (shard.baseline, shard.target, shard.context, shard.image_mode);
        merged.has_only_some_pages |= shard.has_only_some_pages;
        merged.stopped_early |= shard.stopped_early;
        merged.may_skip_everything &= shard.may_skip_everything;
        merged.problems.extend(shard.problems);
        merged.notes.extend(shard.notes);
        merged.results.extend(shard.results);
    }
    merged.add_lost_anchors();
    merged.problems.sort();
    merged.problems.dedup();
    merged.results.sort_by(|one, other| one.outcome.id.cmp(&other.outcome.id));
    judge(&finisher, project, &merged, edits, &artifacts, observer)
}

/// Several shards may have followed a link that only shows in the browser. The result that fared worst counts.
fn drop_repeated_pages(shards: &mut [UnjudgedRun]) {
    let mut worst: HashMap<String, (Status, usize, usize)> = HashMap::new();
    for (shard, run) in shards.iter().enumerate() {
        for unjudged in &run.results {
            let changes = unjudged.differences.iter().filter(|difference| !difference.is_noise()).count();
            let result = (unjudged.outcome.status, changes, shard);
            let kept = worst.entry(unjudged.outcome.id.clone()).or_insert(result);
            *kept = result.max(*kept);
        }
    }
    for (shard, run) in shards.iter_mut().enumerate() {
        run.results.retain(|unjudged| matches!(worst[&unjudged.outcome.id], (.., kept) if kept == shard));
    }
}

fn check_they_are_one_run(shards: &[UnjudgedRun], folders: &[PathBuf], problems: &mut Vec<String>) -> Result<()> {
    let identity = |run: &UnjudgedRun| {
        (run.baseline.clone(), run.target.clone(), run.image_mode, run.shard.map(|(_, shards)| shards))
    };
    let number = |run: &UnjudgedRun| run.shard.map_or(1, |(number, _)| number);
    for (index, (shard, folder)) in shards.iter().zip(folders).enumerate() {
        if identity(shard) != identity(&shards[0]) {
            return Err(Error::Broken(format!(
                "{} and {} are not shards of one comparison",
                folders[0].display(),
                folder.display()
            )));
        }
        if shards[..index].iter().any(|earlier| number(earlier) == number(shard)) {
            return Err(Error::Usage(format!("{} is shard {} again", folder.display(), number(shard))));
        }
    }
    let total = identity(&shards[0]).3.unwrap_or(1);
    let missing = (1..=total).filter(|wanted| shards.iter().all(|shard| number(shard) != *wanted));
    problems.extend(missing.map(|number| format!("shard {number}/{total} is missing")));
    if problems.is_empty() && shards.iter().any(|shard| shard.all_ids != shards[0].all_ids) {
        problems.push("the shards found different pages or journeys, so some may have fallen between them".into());
    }
    Ok(())
}
