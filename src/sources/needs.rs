//! `# @needs`: which scripts must have passed before another runs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use super::discovery::Suite;
use super::project::Project;
use super::script::Script;
use crate::support::diagnostic::Diagnostic;
use crate::support::files::normalize;
use crate::support::wording::did_you_mean;

impl Suite {
    /// Gives each need its full id, and puts each script after those that it needs. One that names nothing, or is part
    /// of a circle, makes its file invalid.
    pub(super) fn resolve_needs(&mut self, project: &Project) {
        let invalid_ids = self.invalid.iter().map(|(path, _)| project.id_of(path));
        let ids: HashSet<String> = self.scripts.iter().map(|script| script.id.clone()).chain(invalid_ids).collect();
        let mut errors: BTreeMap<PathBuf, Vec<Diagnostic>> = BTreeMap::new();
        for script in &mut self.scripts {
            let mut needs = script.metadata().needs.clone();
            for need in &mut needs {
                let beside = project.id_of(&normalize(&script.folder().join(&need.path)));
                match [beside, need.path.clone()].into_iter().find(|id| ids.contains(id)) {
                    Some(id) => need.path = id,
                    None => {
                        let hint = did_you_mean(&need.path, ids.iter().map(String::as_str));
                        let message = format!("{} is not among the journeys of this run{hint}", need.path);
                        errors.entry(script.path.clone()).or_default().push(script.error(need.line, message));
                    }
                }
            }
            script.metadata_mut().needs = needs;
        }
        let mut waiting = std::mem::take(&mut self.scripts);
        loop {
            let unplaced: HashSet<String> = waiting.iter().map(|script| script.id.clone()).collect();
            let ready = waiting.extract_if(.., |script| script.needs().all(|id| !unplaced.contains(id)));
            self.scripts.extend(ready);
            if waiting.len() == unplaced.len() || waiting.is_empty() {
                break;
            }
        }
        for script in waiting {
            let error = script.error(script.metadata().needs[0].line, "these @needs lead in a circle");
            errors.entry(script.path).or_default().push(error);
        }
        self.scripts.retain(|script| !errors.contains_key(&script.path));
        self.invalid.extend(errors);
    }

    /// `chosen` with all that they need, in this suite's order.
    pub(super) fn with_needs(&self, chosen: &[Script]) -> Vec<Script> {
        let mut wanted: HashSet<&str> = chosen.iter().map(|script| &*script.id).collect();
        for script in self.scripts.iter().rev() {
            if wanted.contains(&*script.id) {
                wanted.extend(script.needs());
            }
        }
        self.scripts.iter().filter(|script| wanted.contains(&*script.id)).cloned().collect()
    }
}

/// For each script, one id that it shares with all that it needs and all that need it.
pub fn groups(scripts: &[Script]) -> HashMap<&str, &str> {
    let mut groups: HashMap<&str, &str> = scripts.iter().map(|script| (&*script.id, &*script.id)).collect();
    for (script, need) in scripts.iter().flat_map(|script| script.needs().map(move |need| (script, need))) {
        let (own, joined) = (groups[&*script.id], groups.get(need).copied().unwrap_or(need));
        groups.values_mut().filter(|group| **group == own).for_each(|group| *group = joined);
    }
    groups
}
