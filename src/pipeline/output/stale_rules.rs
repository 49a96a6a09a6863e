//! What becomes of rules that explained nothing: some are excused, and `--prune` takes the others out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::recording::{RulesByFile, Usages, describe, insert, path_for};
use super::unread_files::UnreadFiles;
use crate::pipeline::options::RuleDestination;
use crate::rules::{Rule, RuleEditor, changes_files, rules_in};
use crate::sources::git::Base;
use crate::sources::journey::Window;
use crate::sources::project::Project;
use crate::support::diagnostic::Location;
use crate::support::error::Result;
use crate::support::wording::count;
use crate::verdict::judge::rule_line;
use crate::verdict::model::RuleLine;

/// Stale rules that do not fail the run.
#[derive(Default)]
pub struct Excused {
    /// They were there at `--base`.
    pub inherited: BTreeSet<RuleLine>,
    /// Those, and the rules in the changes folder that may be for a journey that did not run.
    locations: HashSet<Location>,
}

impl Excused {
    pub fn find(project: &Project, base: Option<&str>, usages: &Usages) -> Result<Excused> {
        let stale: Vec<_> = usages.values().flat_map(|usage| usage.stale().map(move |index| (usage, index))).collect();
        let has_changes_rule = stale.iter().any(|(usage, index)| usage.is_from_changes_folder(*index));
        let unread = has_changes_rule.then(|| UnreadFiles::find(project, usages)).transpose()?;
        let base =
            base.filter(|_| !stale.is_empty()).map(|revision| Base::find(&project.root, revision)).transpose()?;

        let mut at_base = HashMap::new();
        if let Some(base) = base {
            for name in stale.iter().map(|(usage, index)| &usage.rule(*index).location.file).collect::<HashSet<_>>() {
                let rules: HashSet<_> = base.versions_of(name)?.iter().flat_map(|text| rules_in(text)).collect();
                at_base.insert(name, rules);
            }
        }
        let mut excused = Excused::default();
        for (usage, index) in stale {
            let rule = usage.rule(index);
            if usage.is_from_changes_folder(index) && unread.as_ref().is_some_and(|it| it.that_may_need(rule).is_some())
            {
                excused.locations.insert(rule.location.clone());
            } else if at_base.get(&rule.location.file).is_some_and(|rules| rules.contains(&rule.identity())) {
                excused.locations.insert(rule.location.clone());
                excused.inherited.insert(rule_line(usage.rules, index));
            }
        }
        Ok(excused)
    }

    pub fn is_empty(&self) -> bool {
        self.locations.is_empty()
    }

    pub fn contains(&self, rule: &Rule) -> bool {
        self.locations.contains(&rule.location)
    }
}

/// Takes out only what is stale for every file that loads it, so a file that did not run keeps what it may need.
/// What was there at `base` stays too: branches that each pruned it would conflict.
pub fn prune(project: &Project, file: &RuleDestination, base: Option<&str>, usages: &Usages) -> Result<Vec<String>> {
    let unread = UnreadFiles::find(project, usages)?;
    let inherited: HashSet<Location> =
        Excused::find(project, base, usages)?.inherited.into_iter().map(|rule| rule.location).collect();
    let (mut stale, mut of_unknown_window, mut needed) = (RulesByFile::new(), RulesByFile::new(), RulesByFile::new());
    let mut held_by = BTreeMap::new();
    for usage in usages.values() {
        for index in usage.stale().filter(|index| !inherited.contains(&usage.rule(*index).location)) {
            let rule = usage.rule(index);
            if usage.may_be_for_another_window(index) {
                insert(&mut of_unknown_window, rule);
            } else if let Some(compared_file) = unread.that_may_need(rule) {
                held_by.insert(&rule.location.file, compared_file);
            } else {
                insert(&mut stale, rule);
            }
        }
        for index in (0..usage.rules.rules.len()).filter(|index| usage.may_need(*index)) {
            insert(&mut needed, usage.rule(index));
        }
    }

    let mut paths: BTreeSet<PathBuf> =
        usages.keys().map(|compared_file| path_for(project, file, compared_file)).collect();
    if matches!(file, RuleDestination::Own) {
        paths.extend(changes_files(&project.home)?);
    }
    let editor = RuleEditor::open(&project.root)?;
    let mut lines = Vec::new();
    for path in paths {
        let name = project.name_of(&path);
        let doomed = &stale.remove(&name).unwrap_or_default() - &needed.remove(&name).unwrap_or_default();
        if !doomed.is_empty() {
            let pruned = count(editor.prune(&path, &doomed)?, "rule");
            let is_required = usages.values().any(|usage| usage.rules.required_files.contains(&path));
            let is_deleted = !is_required && editor.delete_if_empty(&path)?;
            lines.push(format!("pruned {pruned} from {name}{}", if is_deleted { ", and deleted it" } else { "" }));
        } else if let Some(compared_file) = held_by.get(&name) {
            let loader = describe(project, compared_file);
            lines.push(format!("pruned nothing from {name}, as {loader} loads it too and was not read whole"));
        }
        if let Some(kept) = of_unknown_window.get(&name) {
            lines.push(format!(
                "kept {} in {name} that may be for another window: prune with --viewport {} and the light scheme too",
                count(kept.len(), "rule"),
                Window::default().viewport
            ));
        }
    }
    Ok(lines)
}
