//! Runs a program that is a script's `@before` or `@after`.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::sources::site::Site;

const TIMEOUT: Duration = Duration::from_secs(300);

pub async fn run_program(path: &Path, site: &Site) -> Result<(), String> {
    let mut command = tokio::process::Command::new(path);
    command.env("JOURNEYS_URL", site.base.as_str()).env("JOURNEYS_ENV", site.env.as_deref().unwrap_or_default());
    command.current_dir(path.parent().unwrap_or(path)).stdin(Stdio::null()).kill_on_drop(true);
    let ended = tokio::time::timeout(TIMEOUT, command.output()).await;
    let output = ended
        .map_err(|_| format!("it did not end within {TIMEOUT:?}"))?
        .map_err(|error| format!("cannot run it: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end()))
    }
}
