//! `journeys direct`: a model walks each brief with the server's own tools.

mod conversation;
mod model;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::mpsc;

use self::conversation::Conversation;
pub use self::model::Model;
use super::brief::Brief;
use super::limits::Limits;
use super::server::Server;
use super::worker::Worker;
use crate::pipeline::Finished;
use crate::pipeline::options::{Outputs, RunOptions};
use crate::pipeline::output::artifacts::Artifacts;
use crate::sources::discovery::files_below;
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::support::files::read_text;

pub struct DirectOptions {
    /// Files, or folders of them.
    pub briefs: Vec<PathBuf>,
    /// For the briefs that have no profile of their own.
    pub profile: Option<PathBuf>,
    pub model: Model,
    pub sends_screenshots: bool,
    /// These three hold for each brief.
    pub max_steps: u64,
    pub max_tokens: u64,
    pub max_time: Duration,
}

pub enum Ending {
    Judged,
    /// The limit that was reached.
    OutOf(&'static str),
    Broken(String),
}

/// A brief, and where its results go.
pub struct Assignment {
    brief: Brief,
    journey: PathBuf,
    run: RunOptions,
}

/// Reads every brief, so that none is paid for while another has a mistake.
pub fn assignments(project: &Project, run: &RunOptions, options: &DirectOptions) -> Result<Vec<Assignment>> {
    let profile = options.profile.as_ref().map(|path| read_text(&project.locate(path), &path.to_string_lossy()));
    let profile = profile.transpose().map_err(|error| Error::Usage(error.to_string()))?;
    let mut paths = Vec::new();
    for path in options.briefs.iter().map(|path| project.locate(path)) {
        paths.extend(if path.is_dir() { briefs_below(project, &path)? } else { vec![path] });
    }
    let (mut assignments, mut names) = (Vec::new(), HashSet::new());
    for path in &paths {
        let mut brief = Brief::load(project, path, run.selection.allow_programs)?;
        brief.profile = brief.profile.or_else(|| profile.clone());
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        if !names.insert(name.clone()) {
            return Err(Error::Usage(format!("two briefs are named {name}: rename {}", brief.file)));
        }
        let journey =
            Limits { project, options: run, brief: None }.journey_path(brief.journey.as_ref().unwrap_or(&name));
        let journey = journey.map_err(|error| Error::Usage(format!("{}: journey: {error}", brief.file)))?;
        let outputs = if paths.len() == 1 { run.outputs.clone() } else { outputs_of(&name, project, &run.outputs) };
        assignments.push(Assignment { brief, journey, run: RunOptions { outputs, ..run.clone() } });
    }
    Ok(assignments)
}

fn briefs_below(project: &Project, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files_below(folder)?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    if paths.is_empty() {
        return Err(Error::Usage(format!("there is no brief in {}: each is a .toml file", project.name_of(folder))));
    }
    Ok(paths)
}

/// For one brief of several.
fn outputs_of(name: &str, project: &Project, outputs: &Outputs) -> Outputs {
    Outputs {
        artifacts: Some(Artifacts::folder_for(project, outputs).join("briefs").join(name)),
        junit: outputs.junit.as_ref().map(|path| path.with_extension(format!("{name}.xml"))),
        history: outputs.history.as_ref().map(|folder| folder.join(name)),
    }
}

pub async fn direct(project: &Project, assignment: &Assignment, options: &DirectOptions) -> Result<Finished> {
    let Assignment { brief, journey, run } = assignment;
    let (sender, calls) = mpsc::unbounded_channel();
    let over = run.interrupted.child_token();
    let mut worker = Worker::new("direct", project, run, Some(brief), calls, over.clone())?;
    let mut conversation = Conversation::new(Server::new(sender, Some(brief)), brief, options);
    let talk = async {
        let _ends_the_worker = over.clone().drop_guard();
        match over.run_until_cancelled(tokio::time::timeout(options.max_time, conversation.hold(&over))).await {
            Some(Ok(ending)) => ending,
            Some(Err(_)) => Ending::OutOf("--max-time"),
            None => Ending::Broken("the run was interrupted".into()),
        }
    };
    let (ending, ()) = tokio::join!(talk, worker.serve_calls());
    worker.conclude(ending, conversation.spent, journey).await
}
