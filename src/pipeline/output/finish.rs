//! The end of every run: the verdict, the edits to rule files, and the reports.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use super::artifacts::{Artifacts, DIFFERENCES_FILE, REPORT_FILES, SUMMARY_FILE};
use super::encoding::encode;
use super::recording::{load_rules, record};
use super::stale_rules::{Excused, prune};
use crate::pipeline::Observer;
use crate::pipeline::options::{Edits, Outputs};
use crate::reports::{comment, history, html, junit};
use crate::rules::{CHANGES_FOLDER, RuleSet};
use crate::sources::git::current_branch;
use crate::sources::project::Project;
use crate::support::error::Result;
use crate::support::files::write_output;
use crate::verdict::judge::Judged;
use crate::verdict::model::{Outcome, Report, Standing};
use crate::verdict::staleness::usage_by_file;
use crate::verdict::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};
use crate::verdict::{conclude, group, sort_worst_first};

const NO_VERDICT: &str = "the run ended before it had a verdict";

pub struct Finished {
    pub report: Report,
    pub artifacts: PathBuf,
    /// The same folder as the user would type it.
    pub artifacts_shown: String,
}

pub struct Finisher<'a> {
    command: &'static str,
    pub project: &'a Project,
    outputs: &'a Outputs,
    started: jiff::Timestamp,
    began: Instant,
}

/// Tells `observer` of one result. Returns whether it fails.
pub fn announce(unjudged: &UnjudgedResult, rules: &BTreeMap<ComparedFile, RuleSet>, observer: &dyn Observer) -> bool {
    let judged =
        [Judged::new(unjudged, unjudged.compared_file.as_ref().and_then(|compared_file| rules.get(compared_file)))];
    let status = judged[0].status();
    // A page's changes are told at the end, once for all the pages that share them.
    let mut changes: Vec<_> =
        group(if unjudged.page.is_some() { &[] } else { &judged }).into_iter().map(|group| group.change).collect();
    sort_worst_first(&mut changes, std::slice::from_ref(&unjudged.outcome));
    observer.finished(&Outcome { status, ..unjudged.outcome.clone() }, &changes);
    status.exit_code() > 0
}

pub fn judge_all<'a>(run: &'a UnjudgedRun, rules: &'a BTreeMap<ComparedFile, RuleSet>) -> Vec<Judged<'a>> {
    run.results
        .par_iter()
        .map(|it| Judged::new(it, it.compared_file.as_ref().and_then(|compared_file| rules.get(compared_file))))
        .collect()
}

/// The result of a run by `rules`. Stale rules that were there at the git revision `base` do not fail it.
pub fn report_of(
    project: &Project,
    base: Option<&str>,
    run: &UnjudgedRun,
    rules: &BTreeMap<ComparedFile, RuleSet>,
) -> Result<Report> {
    let mut judged = judge_all(run, rules);
    let excused = Excused::find(project, base, &usage_by_file(run, &judged))?;
    let lenient: BTreeMap<&ComparedFile, RuleSet>;
    if !excused.is_empty() {
        lenient = rules.iter().map(|(file, set)| (file, set.excusing(|rule| excused.contains(rule)))).collect();
        for one in &mut judged {
            one.rules = one.unjudged.compared_file.as_ref().and_then(|file| lenient.get(file));
        }
    }
    let mut report = conclude(run, &judged).report;
    sort_worst_first(&mut report.changes, &report.outcomes);
    let gaps: BTreeMap<_, _> = report.not_covered.iter().map(|gap| &gap.note).zip(0..).collect();
    for (outcome, result) in report.outcomes.iter_mut().zip(&run.results) {
        outcome.not_covered = result.notes.iter().filter_map(|note| gaps.get(note).copied()).collect();
    }
    let needs_rules = run.baseline.is_some()
        && report.problems.is_empty()
        && report.changes.iter().any(|it| it.standing == Standing::Unexplained);
    Ok(Report {
        base: base.map(str::to_owned),
        inherited_rules: excused.inherited.into_iter().collect(),
        rule_file: needs_rules.then(|| rule_file_of_branch(project)),
        ..report
    })
}

/// The file in the changes folder that is named after the git branch.
fn rule_file_of_branch(project: &Project) -> String {
    let branch = current_branch(&project.root).unwrap_or_else(|| "accepted".into());
    let name = branch.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    project.name_of(&project.home.join(CHANGES_FOLDER).join(format!("{name}.differences")))
}

impl<'a> Finisher<'a> {
    pub fn begin(command: &'static str, project: &'a Project, outputs: &'a Outputs) -> Finisher<'a> {
        Finisher { command, project, outputs, started: jiff::Timestamp::now(), began: Instant::now() }
    }

    /// For a run that visits the sites. It may end before it has a verdict, and the last run's must not pass for it.
    /// The last run's differences stay for `--rejudge`, until this run is known to be no usage error.
    pub fn begin_afresh(command: &'static str, project: &'a Project, outputs: &'a Outputs) -> Result<Finisher<'a>> {
        if Artifacts::folder_for(project, outputs).exists() {
            Artifacts::open(project, outputs)?.remove(|name| REPORT_FILES.contains(&name) || name == SUMMARY_FILE)?;
        }
        if let Some(path) = outputs.junit.as_ref().map(|path| project.locate(path)).filter(|path| path.is_file()) {
            write_output(
                &path,
                junit::render(&Report { problems: vec![NO_VERDICT.into()], ..Report::default() }).as_bytes(),
            )?;
        }
        Ok(Finisher::begin(command, project, outputs))
    }

    pub fn finish(
        &self,
        run: &UnjudgedRun,
        mut rules: BTreeMap<ComparedFile, RuleSet>,
        edits: &Edits,
        artifacts: &Artifacts,
    ) -> Result<Finished> {
        if run.baseline.is_some() {
            artifacts.write(DIFFERENCES_FILE, &encode(&(env!("CARGO_PKG_VERSION"), run)))?;
        }
        // The verdict is that of the rules as they are after each edit.
        let mut edited = Vec::new();
        let base = edits.base.as_deref();
        if let Some(file) = &edits.record {
            edited.extend(record(self.project, file, run, &judge_all(run, &rules))?);
            rules = load_rules(self.project, rules.into_keys())?;
        }
        if let Some(file) = &edits.prune {
            edited.extend(prune(self.project, file, base, &usage_by_file(run, &judge_all(run, &rules)))?);
            rules = load_rules(self.project, rules.into_keys())?;
        }
        self.publish(Report { edits: edited, ..report_of(self.project, base, run, &rules)? }, artifacts)
    }

    /// For a run in which `--changed-only` left nothing to do.
    pub fn finish_unchanged(&self, target: &str, observer: &dyn Observer) -> Result<Finished> {
        observer.say("No journey has changed.");
        let artifacts = Artifacts::cleared(self.project, self.outputs)?;
        self.finish(
            &UnjudgedRun { target: target.to_owned(), may_skip_everything: true, ..Default::default() },
            BTreeMap::new(),
            &Edits::default(),
            &artifacts,
        )
    }

    pub fn publish(&self, mut report: Report, artifacts: &Artifacts) -> Result<Finished> {
        (report.command, report.started) = (self.command.to_owned(), self.started.to_string());
        report.seconds = self.began.elapsed().as_secs_f64();
        if let Some(folder) = &self.outputs.history {
            history::add_trends(&mut report, &self.project.locate(folder))?;
        }
        write_reports(&report, artifacts)?;
        if let Some(path) = &self.outputs.junit {
            write_output(&self.project.locate(path), junit::render(&report).as_bytes())?;
        }
        Ok(Finished { report, artifacts: artifacts.folder.clone(), artifacts_shown: artifacts.shown.clone() })
    }
}

pub fn write_reports(report: &Report, artifacts: &Artifacts) -> Result<()> {
    let (json, page) = rayon::join(
        || serde_json::to_vec_pretty(report).expect("a report is plain data"),
        || html::render(report, html::Home::Disk),
    );
    artifacts.write("report.json", &json)?;
    artifacts.write("report.html", page.as_bytes())?;
    // A folder named by `--artifacts` may have a file of the user's under so plain a name.
    if report.baseline.is_some() && !artifacts.is_the_users(SUMMARY_FILE) {
        artifacts.write(SUMMARY_FILE, comment::render(report).as_bytes())?;
    }
    Ok(())
}
