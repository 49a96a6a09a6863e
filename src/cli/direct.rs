//! `journeys direct`: one brief after the other, each with its own report.

use super::arguments::DirectArguments;
use super::commands::tell;
use super::say;
use super::signals::cancel_on_signal;
use crate::mcp::director::{DirectOptions, Model, assignments, direct};
use crate::pipeline::block_on;
use crate::reports::phrases::spending;
use crate::reports::terminal::Terminal;
use crate::sources::project::Project;
use crate::support::error::Result;
use crate::verdict::model::Assessment;

pub fn direct_briefs(project: Project, arguments: DirectArguments) -> Result<u8> {
    let DirectArguments { briefs, model, model_url, profile, text_only, max_steps, max_tokens, max_time, flags } =
        arguments;
    let (run, model) = (flags.resolve()?, Model::named(&model, model_url.as_ref())?);
    let options =
        DirectOptions { briefs, profile, model, sends_screenshots: !text_only, max_steps, max_tokens, max_time };
    let assignments = assignments(&project, &run, &options)?;
    block_on(async || {
        cancel_on_signal(run.interrupted.clone());
        let mut worst = 0;
        for assignment in &assignments {
            let finished = direct(&project, assignment, &options).await?;
            finished.report.assessment.iter().for_each(show);
            worst = worst.max(tell(finished, &Terminal::new(flags.output.verbose, false), &flags.output)?);
            if run.fail_fast && worst > 0 {
                break;
            }
        }
        Ok(worst)
    })
}

fn show(assessment: &Assessment) {
    say(&assessment.goal);
    for criterion in &assessment.criteria {
        say(&format!("  {:12}  {}", criterion.verdict, criterion.text));
    }
    say(&format!("Summary: {}", assessment.summary));
    assessment.spent.iter().for_each(|spent| say(&spending(spent)));
}
