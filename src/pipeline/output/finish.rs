//! The end of every run: the verdict, the edits to rule files, and the reports.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use super::artifacts::{Artifacts, DIFFERENCES_FILE, REPORT_FILES};
use super::encoding::encode;
use super::recording::{load_rules, prune, record};
use crate::pipeline::Observer;
use crate::pipeline::options::{Edits, Outputs};
use crate::reports::{history, html, junit};
use crate::rules::RuleSet;
use crate::sources::project::Project;
use crate::support::error::Result;
use crate::support::files::write_output;
use crate::verdict::judge::Judged;
use crate::verdict::model::{Outcome, Report};
use crate::verdict::unjudged::{ComparedFile, UnjudgedResult, UnjudgedRun};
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
    let changes: Vec<_> =
        group(if unjudged.page.is_some() { &[] } else { &judged }).into_iter().map(|group| group.change).collect();
    observer.finished(&Outcome { status, ..unjudged.outcome.clone() }, &changes);
    status.exit_code() > 0
}

fn judge_all<'a>(run: &'a UnjudgedRun, rules: &'a BTreeMap<ComparedFile, RuleSet>) -> Vec<Judged<'a>> {
    run.results
        .par_iter()
        .map(|it| Judged::new(it, it.compared_file.as_ref().and_then(|compared_file| rules.get(compared_file))))
        .collect()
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
