//! The end of every run: the verdict, the edits to rule files, and the reports.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use super::Observer;
use super::artifacts::{Artifacts, DIFFERENCES_FILE, REPORT_FILES};
use super::kept::encode;
use super::options::{Edits, Outputs, RunOptions};
use super::recording::{load_rules, prune, record};
use crate::capture::model::{INTERRUPTED, Note, NoteKind};
use crate::reports::{history, html, junit};
use crate::rules::RuleSet;
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::support::files::write_output;
use crate::verdict::examined::{Examined, ExaminedRun, Owner};
use crate::verdict::judge::Judged;
use crate::verdict::model::{Outcome, Report};
use crate::verdict::{conclude, group};

const NO_VERDICT: &str = "the run ended before it had a verdict";

pub struct Finished {
    pub report: Report,
    pub artifacts: PathBuf,
    /// The same folder as the user would type it.
    pub artifacts_shown: String,
}

pub struct Finisher<'a> {
    command: &'static str,
    project: &'a Project,
    outputs: &'a Outputs,
    started: jiff::Timestamp,
    began: Instant,
}

/// Tells `observer` of one result. Returns whether it fails.
pub fn announce(examined: &Examined, rules: &BTreeMap<Owner, RuleSet>, observer: &dyn Observer) -> bool {
    let judged = [Judged::new(examined, examined.owner.as_ref().and_then(|owner| rules.get(owner)))];
    let status = judged[0].status();
    // A page's changes are told at the end, once for all the pages that share them.
    let changes: Vec<_> =
        group(if examined.page.is_some() { &[] } else { &judged }).into_iter().map(|group| group.change).collect();
    observer.finished(&Outcome { status, ..examined.outcome.clone() }, &changes);
    status.exit_code() > 0
}

pub fn note_early_end(run: &mut ExaminedRun, options: &RunOptions, has_work_left: bool) {
    if options.interrupted.is_cancelled() {
        run.problems.push(format!("{INTERRUPTED}; this is what had finished"));
    } else if has_work_left {
        run.stopped_early = true;
        run.notes.push(Note::new(NoteKind::NotCompared, "--fail-fast stopped the run at its first failure"));
    }
    run.examined.sort_by(|one, other| one.outcome.id.cmp(&other.outcome.id));
}

fn judge_all<'a>(run: &'a ExaminedRun, rules: &'a BTreeMap<Owner, RuleSet>) -> Vec<Judged<'a>> {
    run.examined.par_iter().map(|it| Judged::new(it, it.owner.as_ref().and_then(|owner| rules.get(owner)))).collect()
}

impl<'a> Finisher<'a> {
    pub fn begin(command: &'static str, project: &'a Project, outputs: &'a Outputs) -> Finisher<'a> {
        Finisher { command, project, outputs, started: jiff::Timestamp::now(), began: Instant::now() }
    }

    /// For a run that visits the sites. It may end before it has a verdict, and the last run's must not pass for it.
    /// The last run's differences stay for `--rejudge`, until this run is known to be no usage error.
    pub fn begin_afresh(command: &'static str, project: &'a Project, outputs: &'a Outputs) -> Result<Finisher<'a>> {
        if Artifacts::folder_for(project, outputs).exists() {
            Artifacts::open(project, outputs)?.remove(|name| REPORT_FILES.contains(&name))?;
        }
        if let Some(path) = outputs.junit.as_ref().map(|path| project.locate(path)).filter(|path| path.is_file()) {
            write_output(
                &path,
                junit::render(&Report { problems: vec![NO_VERDICT.into()], ..Report::default() }).as_bytes(),
            )?;
        }
        Ok(Finisher::begin(command, project, outputs))
    }

    /// Takes the result of opening the sites, which is the last step that can be a usage error.
    pub fn clear_artifacts_unless_misused<T>(&self, opened: Result<T>) -> Result<(T, Artifacts)> {
        if let Err(error @ (Error::Usage(_) | Error::Invalid(_))) = opened {
            return Err(error);
        }
        let artifacts = Artifacts::cleared(self.project, self.outputs)?;
        Ok((opened?, artifacts))
    }

    pub fn finish(
        &self,
        run: &ExaminedRun,
        mut rules: BTreeMap<Owner, RuleSet>,
        edits: &Edits,
        artifacts: &Artifacts,
    ) -> Result<Finished> {
        if run.baseline.is_some() {
            artifacts.write(DIFFERENCES_FILE, &encode(&(env!("CARGO_PKG_VERSION"), run)))?;
        }
        // The verdict is that of the rules as they are after each edit.
        let mut edited = Vec::new();
        if let Some(file) = &edits.record {
            edited.extend(record(self.project, file, run, &judge_all(run, &rules))?);
            rules = load_rules(self.project, rules.into_keys())?;
        }
        if let Some(file) = &edits.prune {
            edited.extend(prune(self.project, file, run, &judge_all(run, &rules))?);
            rules = load_rules(self.project, rules.into_keys())?;
        }
        self.publish(Report { edits: edited, ..conclude(run, &judge_all(run, &rules)).report }, artifacts)
    }

    /// For a run in which `--changed-only` left nothing to do.
    pub fn finish_unchanged(&self, target: &str) -> Result<Finished> {
        let artifacts = Artifacts::cleared(self.project, self.outputs)?;
        self.finish(
            &ExaminedRun { target: target.to_owned(), may_skip_everything: true, ..Default::default() },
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
        let (json, page) = rayon::join(
            || serde_json::to_vec_pretty(&report).expect("a report is plain data"),
            || html::render(&report),
        );
        artifacts.write("report.json", &json)?;
        artifacts.write("report.html", page.as_bytes())?;
        if let Some(path) = &self.outputs.junit {
            write_output(&self.project.locate(path), junit::render(&report).as_bytes())?;
        }
        Ok(Finished { report, artifacts: artifacts.folder.clone(), artifacts_shown: artifacts.shown.clone() })
    }
}
