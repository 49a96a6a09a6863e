//! Turns `@monitor` journeys and `.http` files into an Elastic Synthetics project.
//!
//! `project/` holds the files that every export gets as they are.

mod browser_expects;
mod browser_locators;
mod browser_steps;
mod folder;
mod http_steps;
mod http_templates;
mod monitor;
mod monitor_script;
mod policy;
mod script;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::json;
use url::Url;

use self::folder::ProjectFile;
use self::monitor::{Monitor, id_of};
use crate::sources::context::Context;
use crate::sources::http::HttpFile;
use crate::sources::journey::{Journey, Viewport};
use crate::sources::metadata::Metadata;
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::wording::count;

/// A parsed file that may become a monitor.
pub struct MonitorSource<'a> {
    /// Its path under the journeys root, with `/` separators and no extension.
    pub name: String,
    /// What errors call it.
    pub file: String,
    /// The folder that holds it.
    pub folder: PathBuf,
    pub body: MonitorBody<'a>,
}

#[derive(Clone, Copy)]
pub enum MonitorBody<'a> {
    Journey(&'a Journey),
    Http(&'a HttpFile),
}

pub struct SyntheticsOptions {
    /// The site that the monitors visit.
    pub url: Url,
    pub out: PathBuf,
    /// Where the search for `http-client.env.json` ends.
    pub root: PathBuf,
    /// Decides `@requires` and `feature` blocks. It must name an environment.
    pub context: Context,
    /// Elastic's project id; by default the site's host and the environment.
    pub project: Option<String>,
    pub kibana_url: Option<String>,
    pub space: Option<String>,
    /// Lets `@alert pagerduty` take effect.
    pub paging: bool,
    pub allow_empty: bool,
    pub dry_run: bool,
}

impl MonitorSource<'_> {
    fn metadata(&self) -> &Metadata {
        match self.body {
            MonitorBody::Journey(journey) => &journey.metadata,
            MonitorBody::Http(file) => &file.metadata,
        }
    }

    fn error(&self, line: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&self.file, line, message, "")
    }

    fn unexportable(&self, line: usize, step: &str, reason: &str) -> Diagnostic {
        Diagnostic::new(&self.file, line, format!("cannot export: {reason}"), step)
    }

    fn skip_reason(&self, context: &Context) -> Option<String> {
        let unmet = context.first_unmet(&self.metadata().requires).map(|condition| format!("@requires {condition}"));
        unmet.or_else(|| self.metadata().mutates.then(|| "@mutates".to_owned()))
    }
}

/// Writes the project, or nothing if any monitor has an error. Gives the lines to print. `unselected` names the
/// monitors that a filter left out.
pub fn export_synthetics(
    inputs: &[MonitorSource],
    unselected: &[&str],
    options: &SyntheticsOptions,
) -> Result<Vec<String>> {
    let env = check_options(options)?;
    let mut sources: Vec<_> = inputs.iter().filter(|source| source.metadata().monitor.is_some()).collect();
    sources.sort_by_key(|source| &source.name);
    let mut lines = Vec::new();
    sources.retain(|source| {
        let skipped = source.skip_reason(&options.context).map(|reason| format!("skipped {}: {reason}", source.name));
        skipped.map(|line| lines.push(line)).is_none()
    });
    if sources.is_empty() && !options.allow_empty {
        lines.push(format!(
            "no file with @monitor applies to {env}, and pushing an empty project deletes all its monitors; \
             if that is the aim, pass --allow-empty"
        ));
        return Err(Error::Usage(lines.join("\n")));
    }
    if let Some(name) = unselected.iter().find(|name| folder::has_monitor(&options.out, name)) {
        return Err(Error::Usage(format!(
            "the selection leaves out {name}, and the next push would delete its monitor. Export them all, or to another --out"
        )));
    }
    let monitors = generate(&sources, options)?;
    lines.extend(monitors.iter().map(|monitor| format!("monitor {}: {}", monitor.name, monitor.file.path)));
    let total = count(monitors.len(), "monitor");
    let stale = folder::write(&options.out, &project_files(monitors, env, options), options.dry_run)?;
    let (removed, wrote) = if options.dry_run { ("would remove", "would write") } else { ("removed", "wrote") };
    lines.extend(stale.iter().map(|path| format!("{removed} {path}")));
    lines.push(format!("{wrote} {total} for {env} to {}", options.out.display()));
    Ok(lines)
}

/// Gives the environment's name.
fn check_options(options: &SyntheticsOptions) -> Result<&str> {
    let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
    if !matches!(options.url.scheme(), "http" | "https") {
        return refuse("monitors need a site with an http or https URL");
    }
    if !options.url.username().is_empty() || options.url.password().is_some() {
        return refuse("the URL's credentials would be written into the project: use 'set credentials' instead");
    }
    match options.context.env.as_deref() {
        None => refuse("the site's environment is unknown: name it with --env"),
        Some(env) if options.paging && !env.eq_ignore_ascii_case("prod") => {
            refuse(&format!("--paging is for the environment prod, and this is {env}"))
        }
        Some(env) => Ok(env),
    }
}

fn generate(sources: &[&MonitorSource], options: &SyntheticsOptions) -> Result<Vec<Monitor>> {
    let (mut monitors, mut errors) = (Vec::new(), Vec::new());
    let mut files_by_id = HashMap::new();
    for source in sources {
        let id = id_of(&source.name);
        if let Some(other) = files_by_id.insert(id.clone(), &source.file) {
            errors.push(source.error(1, format!("{other} has the monitor id '{id}' too: rename one of them")));
        }
        let needs = source.metadata().needs.first();
        errors.extend(
            needs.map(|need| source.error(need.line, "cannot export: each monitor runs alone, so it has no @needs")),
        );
        match Monitor::generate(source, options) {
            Ok(monitor) => monitors.push(monitor),
            Err(found) => errors.extend(found),
        }
    }
    errors.sort();
    if errors.is_empty() { Ok(monitors) } else { Err(errors.into()) }
}

fn project_files(monitors: Vec<Monitor>, env: &str, options: &SyntheticsOptions) -> Vec<ProjectFile> {
    let host = options.url.host_str().unwrap_or_default();
    let project = options.project.clone().unwrap_or_else(|| id_of(&format!("{host}-{env}")));
    let listed: Vec<_> = monitors.iter().map(|m| json!({ "name": m.name, "file": m.file.path })).collect();
    let manifest = json!({ "project": project, "env": env, "monitors": listed });
    let config = json!({
        "params": { "url": options.url.as_str(), "environment": env },
        "playwrightOptions": {
            "ignoreHTTPSErrors": false,
            "extraHTTPHeaders": {},
            "serviceWorkers": "block",
            "viewport": { "width": Viewport::DESKTOP.width, "height": Viewport::DESKTOP.height },
        },
        "monitor": { "schedule": 15, "locations": ["germany", "us_east"], "privateLocations": [] },
        "project": {
            "id": project,
            "url": options.kibana_url.as_deref().unwrap_or_default(),
            "space": options.space.as_deref().unwrap_or("default"),
        },
    });
    let mut files = folder::fixed_files();
    files.push(ProjectFile::script("synthetics.config.ts", &format!("export default () => ({config:#});\n")));
    files.push(ProjectFile::manifest(format!("{manifest:#}\n")));
    files.extend(monitors.into_iter().map(|monitor| monitor.file));
    files
}
