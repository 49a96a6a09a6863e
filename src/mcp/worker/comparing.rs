//! `compare` and `record_rules`.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::Worker;
use crate::mcp::evidence::Answer;
use crate::pipeline::compare::compare;
use crate::pipeline::offline::merge::rejudge;
use crate::pipeline::options::{CompareOptions, Edits, Outputs, PageOptions, RuleDestination, RunOptions};
use crate::pipeline::output::artifacts::Artifacts;
use crate::pipeline::{Finished, Silent};
use crate::reports::phrases;
use crate::support::error::{Error, Result};
use crate::verdict::model::{Change, Report};

/// In the artifacts folder, so that a comparison and the agent's verdict each keep their reports.
const FOLDER: &str = "comparison";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    /// The site that visitors have now: a name from journeys.toml, a URL, or a folder in the project. By default prod.
    baseline: Option<String>,
    /// The site that is about to be released. By default edge.
    target: Option<String>,
    /// Only these journeys, such as compare/basket.
    #[serde(default)]
    only: Vec<String>,
    /// Follows the sites' links and compares whole pages, in place of the journeys.
    #[serde(default)]
    crawl: bool,
}

impl Worker<'_> {
    pub async fn compare(&mut self, asked: Compare, interrupted: CancellationToken) -> Result<Answer> {
        self.has_compared = false;
        let sites = [asked.baseline.unwrap_or("prod".into()), asked.target.unwrap_or("edge".into())];
        let [baseline, target] = sites.each_ref().map(|word| self.limits.site(word));
        let (baseline, target) = (baseline?, target?);
        if baseline.address == target.address {
            return Err(Error::Usage("the baseline and the target are the same site".into()));
        }
        let mut run = RunOptions { outputs: self.comparison_outputs(), interrupted, ..self.limits.options.clone() };
        let untrusted = [&baseline, &target].into_iter().filter(|site| !self.limits.was_given(site));
        run.site.untrusted = untrusted.map(|site| site.label.clone()).collect();
        if !asked.only.is_empty() {
            run.selection.ids = asked.only;
        }
        let pages = PageOptions { crawl: asked.crawl, ..PageOptions::default() };
        let options = CompareOptions { sites: sites.map(Some), pages, ..CompareOptions::default() };
        let finished = compare(self.limits.project, &run, &options, &Silent).await?;
        self.has_compared = true;
        Ok(self.tell(&format!("compare {} {}", baseline.label, target.label), &finished))
    }

    /// Records what the agent was shown, and not what the sites may have become since.
    pub fn record(&mut self) -> Result<Answer> {
        if !self.has_compared {
            return Err(Error::Usage("there is no comparison to record: call compare".into()));
        }
        let options = CompareOptions {
            edits: Edits { record: Some(RuleDestination::Own), ..Edits::default() },
            ..CompareOptions::default()
        };
        let finished = rejudge(self.limits.project, &self.comparison_outputs(), &options, &Silent)?;
        Ok(self.tell("record rules", &finished))
    }

    fn comparison_outputs(&self) -> Outputs {
        let folder = Artifacts::folder_for(self.limits.project, &self.limits.options.outputs).join(FOLDER);
        Outputs { artifacts: Some(folder), ..Outputs::default() }
    }

    fn tell(&mut self, done: &str, Finished { report, artifacts_shown, .. }: &Finished) -> Answer {
        let mut answer = Answer::default();
        let result = format!("{done}. {}: {}", phrases::verdict(report), phrases::headline(report));
        self.evidence.give(&mut answer, &result, report.exit_code <= 1, &details(report));
        answer.say(format!("All of it, with diff images, is in {artifacts_shown}/report.json and report.html."));
        answer
    }
}

/// What needs attention comes first, as the end may be cut.
fn details(report: &Report) -> String {
    let mut lines = [&report.problems[..], &report.edits].concat();
    for outcome in &report.outcomes {
        lines.extend(outcome.failures.iter().map(|it| format!("failed in {}: {}", outcome.id, phrases::failure(it))));
    }
    lines.extend(report.stale_rules.iter().map(|rule| format!("stale rule at {}: {}", rule.location, rule.text)));
    lines.extend(report.changes.iter().filter_map(change));
    lines.extend(report.not_covered.iter().map(|gap| format!("{}: {}", gap.note.kind.label(), gap.note.detail)));
    lines.push(phrases::tally(report));
    lines.join("\n")
}

fn change(change: &Change) -> Option<String> {
    let (standing, places) = (phrases::open_standing(change)?, phrases::places(change));
    Some(format!("{standing}, in {places}, at `{}`: {}", change.step, change.summary))
}
