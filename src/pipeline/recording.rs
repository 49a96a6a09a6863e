//! `--record` and `--prune`: which rules go into which files, and which come out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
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
use crate::verdict::conclude;
use crate::verdict::examined::{ExaminedRun, Owner};
use crate::verdict::judge::Judged;
use crate::verdict::staleness::{Usage, usage_by_owner};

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
        RuleFile::Own => project.home.join("rules").join(project.id_of(&compared)).with_added_extension("differences"),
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
            lines.push(format!("recorded nothing for {}, as it was not read whole", describe(project, owner)));
        } else if !is_loaded && !matches!(file, RuleFile::Own) {
            lines.push(not_included(project, file, owner));
        } else {
            if !is_loaded {
                editor.include(&sidecar_of(&project.root.join(&owner.file)), &path)?;
            }
            by_file.entry(path).or_default().extend(rules.iter().cloned());
        }
    }
    for (path, mut rules) in by_file {
        for (owner, usage) in usages.iter().filter(|(_, usage)| usage.rules.optional_files.contains(&path)) {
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
    let headings: HashSet<String> = usage.headings.iter().map(|heading| suggest_heading(heading)).collect();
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
    let on_disk = files_below(&project.home.join(COMPARE_FOLDER))
        .filter(|path| language_of(path).is_some())
        .map(|path| owner_at(project, &path));
    let pages = Some(pages_owner(project)).filter(|pages| sidecar_of(&project.root.join(&pages.file)).exists());
    let absent = load_rules(project, on_disk.chain(pages).filter(|owner| !usages.contains_key(owner)))?;
    let unfinished = usages.iter().filter(|(_, usage)| !usage.is_complete).map(|(owner, usage)| (*owner, usage.rules));
    let unsure: Vec<(&Owner, &RuleSet)> = absent.iter().chain(unfinished).collect();

    let editor = RuleEditor::open(&project.root)?;
    let mut lines = Vec::new();
    for path in usages.keys().map(|owner| path_for(project, file, owner)).collect::<BTreeSet<_>>() {
        let name = project.name_of(&path);
        let rules_that = |fits: &dyn Fn(&Usage) -> Vec<usize>| -> HashSet<(String, String)> {
            let rules = usages.values().flat_map(|usage| fits(usage).into_iter().map(|at| &usage.rules.rules[at].0));
            rules.filter(|rule| rule.location.file == name).map(|rule| rule.identity()).collect()
        };
        let needed = rules_that(&|usage| (0..usage.rules.rules.len()).filter(|at| usage.may_need(*at)).collect());
        let stale = &rules_that(&|usage| usage.stale().collect()) - &needed;
        match unsure.iter().find(|(_, rules)| rules.rules.iter().any(|(rule, _)| rule.location.file == name)) {
            _ if stale.is_empty() => {}
            Some((owner, _)) => lines.push(format!(
                "pruned nothing from {name}, as {} loads it too and was not read whole",
                describe(project, owner)
            )),
            None => lines.push(format!("pruned {} from {name}", count(editor.prune(&path, &stale)?, "rule"))),
        }
    }
    Ok(lines)
}
