//! The commands that read the project's files and visit nothing: `list`, `check` and `export synthetics`.

use std::collections::HashSet;

use serde::Serialize;
use url::Url;

use crate::export::{MonitorBody, MonitorSource, SyntheticsOptions, export_synthetics};
use crate::pipeline::one_site::{SUITE_FOLDERS, load_suite};
use crate::pipeline::options::{ContextOptions, RunOptions};
use crate::pipeline::output::recording::{compared_file_at, compared_file_of, load_rules, pages_file};
use crate::pipeline::runner::context::{ResolvedContext, needs_probe, resolve_context};
use crate::pipeline::runner::session::{Painting, Session};
use crate::pipeline::runner::sites::{Address, NamedSite};
use crate::sources::discovery::{Selection, Suite};
use crate::sources::metadata::Monitor;
use crate::sources::project::Project;
use crate::sources::script::{Script, ScriptBody};
use crate::sources::site::Site;
use crate::support::error::{Error, Result};
use crate::support::wording::count;

/// A line of `list --json`.
#[derive(Serialize)]
pub struct Listed<'a> {
    pub id: &'a str,
    pub area: &'a str,
    pub file: &'a str,
    pub tags: &'a [String],
    pub requires: Vec<String>,
    pub monitor: &'a Option<Monitor>,
    pub alerts: &'a [String],
    pub mutates: bool,
}

impl<'a> Listed<'a> {
    pub fn of(script: &'a Script) -> Listed<'a> {
        let metadata = script.metadata();
        let (tags, monitor, alerts, mutates) = (&metadata.tags, &metadata.monitor, &metadata.alerts, metadata.mutates);
        let requires = metadata.requires.iter().map(ToString::to_string).collect();
        Listed { id: &script.id, area: script.area(), file: &script.file, tags, requires, monitor, alerts, mutates }
    }

    /// All but the id.
    pub fn details(&self) -> String {
        let list = |name: &str, words: &[String]| (!words.is_empty()).then(|| format!("@{name} {}", words.join(" ")));
        let monitor = self.monitor.as_ref().map(|Monitor { schedule, locations, .. }| {
            let places =
                if locations.is_empty() { String::new() } else { format!(" locations={}", locations.join(",")) };
            format!("@monitor{}{places}", schedule.map(|minutes| format!(" schedule={minutes}")).unwrap_or_default())
        });
        let parts = [
            list("tags", self.tags),
            list("requires", &self.requires),
            monitor,
            list("alert", self.alerts),
            self.mutates.then(|| "@mutates".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
    }
}

/// Parses every journey, `.http` file and rule, and says how many there are.
pub fn check_files(project: &Project, selection: &Selection) -> Result<String> {
    let suite = Suite::load(project, selection, &SUITE_FOLDERS)?;
    let logins = project.config.sites.values().filter_map(|site| site.get_ref().login.as_ref());
    let broken = suite.invalid.iter().map(|(path, _)| compared_file_at(project, path));
    let rules =
        load_rules(project, suite.scripts.iter().map(compared_file_of).chain(broken).chain([pages_file(project)]));
    let rule_count = rules.as_ref().map_or(0, |rules| {
        rules.values().flat_map(|set| &set.rules).map(|(rule, _)| &rule.location).collect::<HashSet<_>>().len()
    });
    let mut errors = suite.errors();
    for checked in logins.map(|path| Script::load_login(project, path).map(drop)).chain([rules.map(drop)]) {
        match checked {
            Err(Error::Invalid(found)) => errors.extend(found),
            other => other?,
        }
    }
    errors.sort();
    errors.dedup();
    match errors.is_empty() {
        true if suite.is_empty() && rule_count == 0 => {
            Err(Error::Usage("there are no journeys in journeys/ or http/, and no rules".into()))
        }
        true => Ok(format!("{} and {} parse", count(suite.scripts.len(), "journey"), count(rule_count, "rule"))),
        false => Err(errors.into()),
    }
}

/// The URL that monitors visit, and what is known of that site.
pub async fn monitor_context(
    project: &Project,
    site: &str,
    selection: &Selection,
    context: ContextOptions,
) -> Result<(Url, ResolvedContext)> {
    let named = NamedSite::find(project, site)?;
    let Address::Url(url) = named.address.clone() else {
        return Err(Error::Usage("monitors need a site with a URL".into()));
    };
    // A query may hold a token, which must not be written into the monitors.
    let url = Site::at(url).base;
    let mut scripts = load_suite(project, selection)?.1.scripts;
    scripts.retain(|script| script.metadata().monitor.is_some());
    let options = RunOptions { context, ..RunOptions::default() };
    // Only a probe needs the site's secrets.
    let session = match needs_probe(project, &named, &options.context, &scripts) {
        true => Some(Session::open(project, std::slice::from_ref(&named), &options, Painting::Window).await?),
        false => None,
    };
    let reader = session.as_ref().map(|session| &session.readers[0]);
    let resolved = resolve_context(project, &named, reader, &options.context, &scripts).await;
    // With its features unknown, monitors would be left out, and deleted by the next push.
    resolved.probe_failure.clone().map_or(Ok((url, resolved)), |failure| Err(Error::Broken(failure.message)))
}

pub fn export_monitors(project: &Project, selection: &Selection, options: &SyntheticsOptions) -> Result<Vec<String>> {
    let (all, suite) = load_suite(project, selection)?;
    if !suite.invalid.is_empty() {
        return Err(suite.errors().into());
    }
    let sources = suite.scripts.iter().map(|script| {
        let body = match &script.body {
            ScriptBody::Journey(journey) => MonitorBody::Journey(journey),
            ScriptBody::Http(file) => MonitorBody::Http(file),
        };
        MonitorSource { name: script.id.clone(), file: script.file.clone(), folder: script.folder().to_owned(), body }
    });
    let chosen: HashSet<&String> = suite.scripts.iter().map(|script| &script.id).collect();
    let unselected =
        all.scripts.iter().filter(|script| script.metadata().monitor.is_some() && !chosen.contains(&script.id));
    export_synthetics(&sources.collect::<Vec<_>>(), &unselected.map(|script| &*script.id).collect::<Vec<_>>(), options)
}
