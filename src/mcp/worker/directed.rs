//! The end of a run of `journeys direct`: the walk is replayed and saved, and the verdict decides the exit code.

use std::path::Path;
use std::time::Instant;

use super::{Exploration, Worker};
use crate::mcp::director::Ending;
use crate::pipeline::Finished;
use crate::sources::markdown::FenceLanguage;
use crate::sources::script::Script;
use crate::support::error::Result;
use crate::support::files::write_atomically;
use crate::verdict::model::Spent;

/// In the artifacts folder, whether or not it replayed.
const WALK_FILE: &str = "walked.journey";

impl Worker<'_> {
    pub async fn conclude(mut self, ending: Ending, spent: Spent, journey: &Path) -> Result<Finished> {
        let (mut problems, mut edits) = (Vec::new(), Vec::new());
        let walk = self.walked(journey, &[]);
        match (&ending, &walk) {
            (Ending::Broken(cause), _) => problems.push(self.evidence.redact(cause)),
            (Ending::Judged, Ok(text)) => match self.replay_and_save(text, journey).await {
                Ok(said) => edits.push(said),
                Err(error) => problems.push(self.evidence.redact(&error.to_string())),
            },
            (Ending::Judged, Err(error)) => edits.push(format!("No journey was saved: {error}")),
            (Ending::OutOf(_), _) => {}
        }
        self.publish_with(|report, artifacts| {
            let assessment = report.assessment.as_mut().expect("a directed run has a brief");
            if let Ending::OutOf(limit) = ending {
                assessment.summary = format!("The agent reached {limit} before it gave a verdict.");
            }
            assessment.spent = Some(spent);
            let of_the_verdict = u8::from(assessment.verdict != "passed");
            report.exit_code = if problems.is_empty() { report.exit_code.max(of_the_verdict) } else { 3 };
            report.problems.extend(problems);
            report.edits.extend(edits);
            walk.iter().try_for_each(|text| artifacts.write(WALK_FILE, text.as_bytes()).map(drop))
        })
    }

    /// Says what became of the journey.
    async fn replay_and_save(&mut self, text: &str, path: &Path) -> Result<String> {
        let (project, began) = (self.limits.project, Instant::now());
        let file = project.name_of(path);
        let mut script = Script::parse("replay".into(), path, &file, FenceLanguage::Journey, text.into())?;
        let errors = script.load_hooks(project, self.limits.options.selection.allow_programs);
        if !errors.is_empty() {
            return Err(errors.into());
        }
        let session = self.session_on(self.last_site.as_ref()).await?;
        let capture = session.readers[0].read(&script, self.read_plan()).await;
        session.close().await;
        let (has_failed, site) = (capture.failure.is_some(), session.readers[0].site.label.clone());
        self.explorations.push(Exploration { script, site, capture, seconds: began.elapsed().as_secs_f64() });
        Ok(if has_failed {
            format!("The steps did not replay, so {file} was not written. They are in {WALK_FILE}, beside the report")
        } else if path.symlink_metadata().is_ok() {
            format!("The steps replayed. {file} was kept as it is; the new ones are in {WALK_FILE}, beside the report")
        } else {
            write_atomically(path, text.as_bytes())?;
            format!("The steps replayed, and are saved as {file}")
        })
    }
}
