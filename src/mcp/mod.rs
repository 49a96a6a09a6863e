//! `journeys mcp`: the pipeline as tools for a coding agent, on standard input and output.
//!
//! A tab's futures cannot move between threads, so the protocol's handlers pass each call to one [`Worker`].

mod assessment;
mod brief;
#[cfg(feature = "direct")]
pub mod director;
mod evidence;
mod limits;
mod server;
mod worker;

use std::path::Path;

use rmcp::ServiceExt;
use tokio::sync::mpsc;

use self::brief::Brief;
use self::server::Server;
use self::worker::Worker;
use crate::pipeline::options::RunOptions;
use crate::sources::project::Project;
use crate::support::error::{Error, Result};

/// Serves until the client hangs up. The exit code says whether the run worked, whatever the agent's verdict.
pub async fn serve(project: &Project, options: &RunOptions, brief: Option<&Path>) -> Result<u8> {
    let brief = brief.map(|path| Brief::load(project, path, options.selection.allow_programs)).transpose()?;
    let (sender, calls) = mpsc::unbounded_channel();
    let over = options.interrupted.child_token();
    let worker = Worker::new("mcp", project, options, brief.as_ref(), calls, over.clone())?;
    let talk = async {
        let _ends_the_worker = over.clone().drop_guard();
        match Server::new(sender, brief.as_ref()).serve_with_ct(rmcp::transport::stdio(), over.clone()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| Error::Broken(error.to_string())),
            Err(_) if over.is_cancelled() => Ok(()),
            Err(error) => Err(Error::Usage(format!("no MCP client began a session on standard input: {error}"))),
        }
    };
    let (talked, exit_code) = tokio::join!(talk, worker.work());
    talked.and(exit_code)
}
