//! `--record`: which rules go into which files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::unread_files::UnreadFiles;
use crate::pipeline::options::{Edits, RuleDestination};
use crate::rules::{
    CHANGES_FOLDER, Dialect, Loader, Rule, RuleEditor, RuleIdentity, RuleSet, as_optional, is_changes_file, sidecar_of,
    suggest_heading,
};
use crate::sources::git::Base;
use crate::sources::markdown::FenceLanguage;
use crate::sources::pages::PAGES_JOURNEY;
use crate::sources::project::Project;
use crate::sources::script::{Script, language_of};
use crate::support::error::{Error, Result};
use crate::support::files::{normalize, resolve_within};
use crate::support::wording::count;
use crate::verdict::judge::Judged;
use crate::verdict::staleness::{RuleUsage, usage_by_file};
use crate::verdict::suggesting::NewRule;
use crate::verdict::unjudged::{ComparedFile, UnjudgedRun};
use crate::verdict::{EVERY_STEP, conclude};

pub fn compared_file_of(script: &Script) -> ComparedFile {
    ComparedFile {
        file: script.file.clone(),
        dialect: if script.journey().is_some() { Dialect::Journey } else { Dialect::Http },
    }
}

pub fn compared_file_at(project: &Project, path: &Path) -> ComparedFile {
    ComparedFile {
        file: project.name_of(path),
        dialect: if language_of(path) == Some(FenceLanguage::Http) { Dialect::Http } else { Dialect::Journey },
    }
}

pub fn pages_file(project: &Project) -> ComparedFile {
    compared_file_at(project, &project.home.join(PAGES_JOURNEY))
}

pub fn load_rules(
    project: &Project,
    compared_files: impl Iterator<Item = ComparedFile>,
) -> Result<BTreeMap<ComparedFile, RuleSet>> {
    let mut loader = Loader::with_changes_folder(&project.root, &project.home)?;
    let load = |compared_file: ComparedFile| {
        Ok((compared_file.clone(), loader.load(&project.root.join(&compared_file.file), compared_file.dialect)?))
    };
    let rules = compared_files.collect::<BTreeSet<_>>().into_iter().map(load).collect::<Result<_>>()?;
    let errors = loader.finish();
    if errors.is_empty() { Ok(rules) } else { Err(errors.into()) }
}

pub(super) fn path_for(project: &Project, file: &RuleDestination, compared_file: &ComparedFile) -> PathBuf {
    let compared = project.root.join(&compared_file.file);
    match file {
        RuleDestination::Own => project.recorded_rules_of(&compared),
        RuleDestination::Named(path) => normalize(
            &project.root.join(
                path.trim_start_matches("//")
                    .replace("{name}", &compared.file_stem().unwrap_or_default().to_string_lossy()),
            ),
        ),
    }
}

/// Whether `rules` would have what is recorded at `path`.
fn loads(project: &Project, rules: &RuleSet, path: &Path) -> bool {
    rules.optional_files.contains(path) || is_changes_file(&project.home, path)
}

/// Checks `--base` too. Rules recorded into a file that nothing loads would explain nothing.
pub fn check_record_target(project: &Project, edits: &Edits, rules: &BTreeMap<ComparedFile, RuleSet>) -> Result<()> {
    if let Some(revision) = &edits.base {
        Base::find(&project.root, revision)?;
    }
    let Some(file) = &edits.record else { return Ok(()) };
    for compared_file in rules.keys() {
        let name = project.name_of(&path_for(project, file, compared_file));
        resolve_within(&project.root, &project.root.join(&compared_file.file), &format!("//{name}"))
            .map_err(|message| Error::Usage(format!("--record: {message}")))?;
    }
    let is_loaded =
        |(compared_file, set): (&ComparedFile, &RuleSet)| loads(project, set, &path_for(project, file, compared_file));
    match (file, rules.keys().next()) {
        (RuleDestination::Named(_), Some(first)) if !rules.iter().any(is_loaded) => {
            Err(Error::Usage(not_included(project, file, first)))
        }
        _ => Ok(()),
    }
}

fn not_included(project: &Project, file: &RuleDestination, compared_file: &ComparedFile) -> String {
    let (name, sidecar) =
        (project.name_of(&path_for(project, file, compared_file)), sidecar_of(Path::new(&compared_file.file)));
    format!(
        "--record writes only to a file in {}/, or one that the rules load with include?. Put `include? //{name}` in {}, or give --record no file",
        project.name_of(&project.home.join(CHANGES_FOLDER)),
        sidecar.display()
    )
}

pub(super) type Usages<'a> = BTreeMap<&'a ComparedFile, RuleUsage<'a>>;

/// Rules, by the name of the file that holds them.
pub(super) type RulesByFile = HashMap<String, HashSet<RuleIdentity>>;

pub(super) fn insert(rules: &mut RulesByFile, rule: &Rule) {
    rules.entry(rule.location.file.clone()).or_default().insert(rule.identity());
}

pub(super) fn contains(rules: &RulesByFile, rule: &Rule) -> bool {
    rules.get(&rule.location.file).is_some_and(|rules| rules.contains(&rule.identity()))
}

/// Gives a line for each file that it wrote, or did not.
pub fn record(project: &Project, file: &RuleDestination, run: &UnjudgedRun, judged: &[Judged]) -> Result<Vec<String>> {
    let usages = usage_by_file(run, judged);
    let mut verdict = conclude(run, judged);
    let is_sound = verdict.report.problems.is_empty();
    let mut outgrown = RulesByFile::new();
    if is_sound {
        outgrown = outgrown_rules(project, file, &usages, &verdict.to_record)?;
    }
    // Without the rules that are to be replaced, their changes get new rules for all the places that they are in now.
    let remaining: BTreeMap<&ComparedFile, RuleSet>;
    if !outgrown.is_empty() {
        remaining = usages
            .iter()
            .map(|(compared_file, it)| (*compared_file, it.rules.without(|rule| contains(&outgrown, rule))))
            .collect();
        let rules_of = |one: &Judged| remaining.get(one.unjudged.compared_file.as_ref()?);
        let judged: Vec<Judged> = judged.iter().map(|one| Judged::new(one.unjudged, rules_of(one))).collect();
        verdict = conclude(run, &judged);
    }

    let editor = RuleEditor::open(&project.root)?;
    let (mut lines, mut by_file) = (Vec::new(), BTreeMap::<PathBuf, Vec<NewRule>>::new());
    for (compared_file, rules) in &verdict.to_record {
        let (path, usage) = (path_for(project, file, compared_file), &usages[compared_file]);
        let is_loaded = loads(project, usage.rules, &path);
        if !usage.is_complete || !is_sound {
            lines.push(format!(
                "recorded nothing for {}, as the reading was not whole",
                describe(project, compared_file)
            ));
        } else if !is_loaded && !matches!(file, RuleDestination::Own) {
            lines.push(not_included(project, file, compared_file));
        } else {
            if !is_loaded {
                editor.include(&sidecar_of(&project.root.join(&compared_file.file)), &path)?;
            }
            by_file.entry(path).or_default().extend(rules.iter().cloned());
        }
    }
    let mut loaders: HashMap<&PathBuf, Vec<_>> = HashMap::new();
    for (compared_file, usage) in &usages {
        usage
            .rules
            .optional_files
            .iter()
            .for_each(|path| loaders.entry(path).or_default().push((compared_file, usage)));
    }
    for (path, mut rules) in by_file {
        for &(compared_file, usage) in loaders.get(&path).into_iter().flatten() {
            make_unneeded_optional(&mut rules, usage, verdict.to_record.get(compared_file).map_or(&[], Vec::as_slice));
        }
        let name = project.name_of(&path);
        let rules: Vec<_> = rules.into_iter().map(|rule| (rule.full_heading(), rule.line)).collect();
        let edit = editor.record(&path, &run.target, &rules, &outgrown.remove(&name).unwrap_or_default())?;
        lines.push(match edit.replaced {
            0 => format!("recorded {} in {name}", count(edit.added, "rule")),
            replaced => format!("recorded {} in {name}, in place of {replaced}", count(edit.added, "rule")),
        });
    }
    Ok(lines)
}

/// The recorded rules whose changes have spread past their limits, pages or windows. A rule stays if the run did not
/// read all that it is about, or if a file that loads it is not recorded into the same place.
fn outgrown_rules(
    project: &Project,
    file: &RuleDestination,
    usages: &Usages,
    to_record: &BTreeMap<&ComparedFile, Vec<NewRule>>,
) -> Result<RulesByFile> {
    let mut outgrown = RulesByFile::new();
    for (compared_file, new_rules) in to_record {
        let usage = &usages[compared_file];
        let patterns: HashSet<&str> = new_rules.iter().map(|rule| &*rule.pattern).collect();
        for &index in &usage.used {
            let rule = usage.rule(index);
            if rule.limit.is_some() && (usage.exceeded.contains(&index) || patterns.contains(&*rule.pattern)) {
                insert(&mut outgrown, rule);
            }
        }
    }
    if outgrown.is_empty() {
        return Ok(outgrown);
    }
    for (compared_file, usage) in usages {
        let path = path_for(project, file, compared_file);
        let recorded_file = loads(project, usage.rules, &path).then(|| project.name_of(&path));
        for (index, (rule, _)) in usage.rules.rules.iter().enumerate() {
            if let Some(rules) = outgrown.get_mut(&rule.location.file)
                && !(recorded_file.as_ref() == Some(&rule.location.file) && usage.read_all_of(index))
            {
                rules.remove(&rule.identity());
            }
        }
    }
    let unread = UnreadFiles::find(project, usages)?;
    for rule in usages.values().flat_map(|usage| &usage.rules.rules).map(|(rule, _)| rule) {
        if let Some(rules) = outgrown.get_mut(&rule.location.file)
            && unread.that_may_need(rule).is_some()
        {
            rules.remove(&rule.identity());
        }
    }
    outgrown.retain(|_, rules| !rules.is_empty());
    Ok(outgrown)
}

/// In a shared file, a rule that one of its journeys has no use for would be stale there.
fn make_unneeded_optional(rules: &mut [NewRule], usage: &RuleUsage, needed: &[NewRule]) {
    let headings: HashSet<String> =
        usage.headings.iter().map(|heading| suggest_heading(heading)).chain([EVERY_STEP.into()]).collect();
    let needed: HashSet<&NewRule> = needed.iter().collect();
    for rule in rules.iter_mut().filter(|rule| headings.contains(&rule.heading) && !needed.contains(&**rule)) {
        rule.line = as_optional(&rule.line);
    }
}

pub(super) fn describe(project: &Project, compared_file: &ComparedFile) -> String {
    if *compared_file == pages_file(project) { "the pages".into() } else { compared_file.file.clone() }
}
