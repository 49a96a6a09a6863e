//! `journeys review` after a comparison: rules for just the changes that a person accepts.

pub mod server;

use std::collections::HashSet;
use std::path::PathBuf;

use super::offline::merge::load;
use super::options::Outputs;
use super::output::artifacts::{Artifacts, DIFFERENCES_FILE};
use super::output::finish::{judge_all, report_of, write_reports};
use super::output::recording::load_rules;
use crate::rules::{CHANGES_FOLDER, RuleEditor, is_changes_file};
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::support::files::resolve_within;
use crate::support::wording::count;
use crate::verdict::model::{Change, Report, Standing};
use crate::verdict::staleness::usage_by_file;

/// The last comparison. It is read anew for each question, since rules and runs may come in between.
pub struct Review {
    project: Project,
    outputs: Outputs,
    /// The file that the user chose for the rules, by its path from the root.
    file: Option<String>,
}

/// The last comparison by today's rules.
pub struct Reviewed {
    pub report: Report,
    /// The journeys and pages whose changes can get no rule, as their file was not read whole.
    incomplete: HashSet<String>,
}

impl Reviewed {
    /// The changes that can be accepted, worst first. Each has a suggestion.
    pub fn waiting(&self) -> Vec<&Change> {
        let is_waiting = |change: &&Change| {
            change.standing == Standing::Unexplained
                && change.suggestion.is_some()
                && !change.occurrences.iter().any(|occurrence| self.incomplete.contains(&occurrence.outcome))
        };
        self.report.changes.iter().filter(is_waiting).filter(|_| self.report.problems.is_empty()).collect()
    }
}

impl Review {
    pub fn new(project: Project, outputs: Outputs, file: Option<&str>) -> Result<Review> {
        let check = |file: &str| {
            let path = project.root.join(file.trim_start_matches("//"));
            let folder = project.name_of(&project.home.join(CHANGES_FOLDER));
            match is_changes_file(&project.home, &path) {
                true => Ok(project.name_of(&path)),
                false => Err(Error::Usage(format!("review --record takes a file such as {folder}/NAME.differences"))),
            }
        };
        let file = file.map(check).transpose()?;
        Ok(Review { project, outputs, file })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn folder(&self) -> PathBuf {
        Artifacts::folder_for(&self.project, &self.outputs)
    }

    pub fn has_a_comparison(&self) -> bool {
        self.folder().join(DIFFERENCES_FILE).exists()
    }

    pub fn judge(&self) -> Result<Reviewed> {
        let run = load(&self.folder())?;
        if run.shard.is_some() {
            return Err(Error::Usage("this is one shard of a comparison: review what `journeys merge` gives".into()));
        }
        // A run that ended without a verdict has left the differences of the one before, and no report.
        let json = std::fs::read(self.folder().join("report.json")).unwrap_or_default();
        let Report { command, started, seconds, base, .. } = serde_json::from_slice(&json).unwrap_or_default();
        let rules = load_rules(&self.project, run.results.iter().filter_map(|result| result.compared_file.clone()))?;
        let mut report =
            Report { command, started, seconds, ..report_of(&self.project, base.as_deref(), &run, &rules)? };
        report.rule_file = report.rule_file.map(|of_the_branch| self.file.clone().unwrap_or(of_the_branch));

        let judged = judge_all(&run, &rules);
        let usages = usage_by_file(&run, &judged);
        let incomplete = run.results.iter().filter(|result| {
            result.compared_file.as_ref().and_then(|file| usages.get(file)).is_none_or(|usage| !usage.is_complete)
        });
        Ok(Reviewed { report, incomplete: incomplete.map(|result| result.outcome.id.clone()).collect() })
    }

    /// Writes the rules with these digests, or none if any is not waiting. Then writes the reports anew.
    pub fn accept(&self, digests: &HashSet<String>) -> Result<Report> {
        let artifacts = Artifacts::open(&self.project, &self.outputs)?;
        let reviewed = self.judge()?;
        let mut chosen: Vec<_> = reviewed.waiting().into_iter().flat_map(|change| &change.suggestion).collect();
        chosen.retain(|suggestion| digests.contains(&suggestion.digest()));
        let are_all_waiting = chosen.iter().map(|suggestion| suggestion.digest()).collect::<HashSet<_>>() == *digests;
        let Some(name) = reviewed.report.rule_file.as_ref().filter(|_| are_all_waiting && !chosen.is_empty()) else {
            return Err(Error::Usage(
                "nothing was written: the comparison or the rules have changed, or a failed step left the reading incomplete".into(),
            ));
        };
        let path = resolve_within(&self.project.root, &self.project.home.join("rules"), &format!("//{name}"))
            .map_err(Error::Usage)?;
        let rules = chosen.iter().flat_map(|suggestion| suggestion.rules());
        let rules: Vec<_> = rules.map(|(heading, rule)| (heading.to_owned(), rule.to_owned())).collect();
        let editor = RuleEditor::open(&self.project.root)?;
        let added = editor.record(&path, &reviewed.report.target, &rules, &HashSet::new())?.added;

        let edits = vec![format!("recorded {} in {name}", count(added, "rule"))];
        let report = Report { edits, ..self.judge()?.report };
        write_reports(&report, &artifacts).map(|()| report)
    }
}
