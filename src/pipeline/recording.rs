//! `--record` and `--prune`: which rules go into which files, and which come out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::compare::COMPARE_FOLDER;
use super::options::{Edits, RuleFile};
use crate::rules::{Dialect, Loader, RuleEditor, RuleSet, as_optional, sidecar_of, suggest_heading};
use crate::sources::discovery::files_below;
use crate::sources::markdown::FenceLanguage;
use crate::sources::pages::PAGES_OWNER;
use crate::sources::project::Project;
use crate::sources::script::{Script, language_of};
use crate::support::error::{Error, Result};
use crate::support::files::{normalize, resolve_within};
use crate::support::wording::count;
use crate::verdict::examined::{ExaminedRun, Owner};
use crate::verdict::judge::Judged;
use crate::verdict::staleness::{Usage, usage_by_owner};
use crate::verdict::{EVERY_STEP, conclude};

pub fn owner_of(script: &Script) -> Owner {
    Owner {
        file: script.file.clone(),
        dialect: if script.journey().is_some() { Dialect::Journey } else { Dialect::Http },
    }
}

pub fn owner_at(project: &Project, path: &Path) -> Owner {
    Owner {
        file: project.name_of(path),
        dialect: if language_of(path) == Some(FenceLanguage::Http) { Dialect::Http } else { Dialect::Journey },
    }
}

pub fn pages_owner(project: &Project) -> Owner {
    owner_at(project, &project.home.join(PAGES_OWNER))
}

pub fn load_rules(project: &Project, owners: impl Iterator<Item = Owner>) -> Result<BTreeMap<Owner, RuleSet>> {
    let mut loader = Loader::new(&project.root);
    let load = |owner: Owner| Ok((owner.clone(), loader.load(&project.root.join(&owner.file), owner.dialect)?));
    let rules = owners.collect::<BTreeSet<_>>().into_iter().map(load).collect::<Result<_>>()?;
    let errors = loader.finish();
    if errors.is_empty() { Ok(rules) } else { Err(errors.into()) }
}

fn path_for(project: &Project, file: &RuleFile, owner: &Owner) -> PathBuf {
    let compared = project.root.join(&owner.file);
    match file {
        RuleFile::Own => project.recorded_rules_of(&compared),
        RuleFile::Named(path) => normalize(
            &project.root.join(
                path.trim_start_matches("//")
                    .replace("{name}", &compared.file_stem().unwrap_or_default().to_string_lossy()),
            ),
        ),
    }
}

/// Rules recorded into a file that nothing loads would explain nothing.
pub fn check_record_target(project: &Project, edits: &Edits, rules: &BTreeMap<Owner, RuleSet>) -> Result<()> {
    let Some(file) = &edits.record else { return Ok(()) };
    for owner in rules.keys() {
        let name = project.name_of(&path_for(project, file, owner));
        resolve_within(&project.root, &project.root.join(&owner.file), &format!("//{name}"))
            .map_err(|message| Error::Usage(format!("--record: {message}")))?;
    }
    let is_loaded = |(owner, set): (&Owner, &RuleSet)| set.optional_files.contains(&path_for(project, file, owner));
    match (file, rules.keys().next()) {
        (RuleFile::Named(_), Some(first)) if !rules.iter().any(is_loaded) => {
            Err(Error::Usage(not_included(project, file, first)))
        }
        _ => Ok(()),
    }
}

fn not_included(project: &Project, file: &RuleFile, owner: &Owner) -> String {
    let (name, sidecar) = (project.name_of(&path_for(project, file, owner)), sidecar_of(Path::new(&owner.file)));
    format!(
        "--record writes only to a file that the rules load with include?. Put `include? //{name}` in {}, or give --record no file",
        sidecar.display()
    )
}

/// Gives a line for each file that it wrote, or did not.
pub fn record(project: &Project, file: &RuleFile, run: &ExaminedRun, judged: &[Judged]) -> Result<Vec<String>> {
    let verdict = conclude(run, judged);
    let usages = usage_by_owner(run, judged);
    let editor = RuleEditor::open(&project.root)?;
    let (mut lines, mut by_file) = (Vec::new(), BTreeMap::<PathBuf, Vec<(String, String)>>::new());
    for (owner, rules) in &verdict.to_record {
        let (path, usage) = (path_for(project, file, owner), &usages[owner]);
        let is_loaded = usage.rules.optional_files.contains(&path);
        if !usage.is_complete || !verdict.report.problems.is_empty() {
            lines.push(format!("recorded nothing for {}, as the reading was not whole", describe(project, owner)));
        } else if !is_loaded && !matches!(file, RuleFile::Own) {
            lines.push(not_included(project, file, owner));
        } else {
            if !is_loaded {
                editor.include(&sidecar_of(&project.root.join(&owner.file)), &path)?;
            }
            by_file.entry(path).or_default().extend(rules.iter().cloned());
        }
    }
    let mut loaders: HashMap<&PathBuf, Vec<_>> = HashMap::new();
    for (owner, usage) in &usages {
        usage.rules.optional_files.iter().for_each(|path| loaders.entry(path).or_default().push((owner, usage)));
    }
    for (path, mut rules) in by_file {
        for &(owner, usage) in loaders.get(&path).into_iter().flatten() {
            make_unneeded_optional(&mut rules, usage, verdict.to_record.get(owner).map_or(&[], Vec::as_slice));
        }
        lines.push(format!(
            "recorded {} in {}",
            count(editor.record(&path, &run.target, &rules)?, "rule"),
            project.name_of(&path)
        ));
    }
    Ok(lines)
}

/// In a shared file, a rule that one of its journeys has no use for would be stale there.
fn make_unneeded_optional(rules: &mut [(String, String)], usage: &Usage, needed: &[(String, String)]) {
    let headings: HashSet<String> =
        usage.headings.iter().map(|heading| suggest_heading(heading)).chain([EVERY_STEP.into()]).collect();
    let needed: HashSet<&(String, String)> = needed.iter().collect();
    for rule in rules.iter_mut().filter(|rule| headings.contains(&rule.0) && !needed.contains(&**rule)) {
        rule.1 = as_optional(&rule.1);
    }
}

fn describe(project: &Project, owner: &Owner) -> String {
    if *owner == pages_owner(project) { "the pages".into() } else { owner.file.clone() }
}

/// Takes out only what is stale for every file that loads it, so a file that did not run keeps what it may need.
pub fn prune(project: &Project, file: &RuleFile, run: &ExaminedRun, judged: &[Judged]) -> Result<Vec<String>> {
    let usages = usage_by_owner(run, judged);
    let on_disk = scripts_beside(project, usages.keys().copied())?;
    let pages = Some(pages_owner(project)).filter(|pages| sidecar_of(&project.root.join(&pages.file)).exists());
    let absent = load_rules(project, on_disk.into_iter().chain(pages).filter(|owner| !usages.contains_key(owner)))?;
    let unfinished = usages.iter().filter(|(_, usage)| !usage.is_complete).map(|(owner, usage)| (*owner, usage.rules));
    let mut unsure_for: HashMap<&str, &Owner> = HashMap::new();
    for (owner, set) in absent.iter().chain(unfinished) {
        for (rule, _) in &set.rules {
            unsure_for.entry(&rule.location.file).or_insert(owner);
        }
    }
    // For each rule file, the rules that some file may need, and those that are stale for some.
    let mut fates: HashMap<&str, [HashSet<(String, String)>; 2]> = HashMap::new();
    for usage in usages.values() {
        let needed = (0..usage.rules.rules.len()).filter(|at| usage.may_need(*at)).map(|at| (0, at));
        for (fate, at) in needed.chain(usage.stale().map(|at| (1, at))) {
            let rule = &usage.rules.rules[at].0;
            fates.entry(&rule.location.file).or_default()[fate].insert(rule.identity());
        }
    }

    let editor = RuleEditor::open(&project.root)?;
    let mut lines = Vec::new();
    for path in usages.keys().map(|owner| path_for(project, file, owner)).collect::<BTreeSet<_>>() {
        let name = project.name_of(&path);
        let stale = fates.get(&*name).map(|[needed, stale]| stale - needed).unwrap_or_default();
        match unsure_for.get(&*name) {
            _ if stale.is_empty() => {}
            Some(owner) => lines.push(format!(
                "pruned nothing from {name}, as {} loads it too and was not read whole",
                describe(project, owner)
            )),
            None => lines.push(format!("pruned {} from {name}", count(editor.prune(&path, &stale)?, "rule"))),
        }
    }
    Ok(lines)
}

/// The scripts in the compare folder, and in each top folder from which `--journeys` picked one of `ran`.
fn scripts_beside<'a>(project: &Project, ran: impl Iterator<Item = &'a Owner>) -> Result<Vec<Owner>> {
    let usual = project.home.join(COMPARE_FOLDER);
    let elsewhere = ran.map(|owner| project.root.join(&owner.file)).filter(|path| !path.starts_with(&usual));
    let top_folder = |path: PathBuf| {
        let folders = path.ancestors().skip(1);
        folders.take_while(|folder| !project.home.starts_with(folder)).last().or(path.parent()).map(Path::to_owned)
    };
    let mut owners = Vec::new();
    for folder in elsewhere.filter_map(top_folder).chain([usual.clone()]).collect::<BTreeSet<_>>() {
        let scripts = files_below(&folder)?.into_iter().filter(|path| language_of(path).is_some());
        owners.extend(scripts.map(|path| owner_at(project, &path)));
    }
    Ok(owners)
}
