//! One monitor's file: its settings around its steps.

use super::folder::ProjectFile;
use super::script::{comment, object, string, strings};
use super::{MonitorBody, MonitorSource, SyntheticsOptions, browser_steps, http_steps};
use crate::support::diagnostic::Diagnostic;

const SCHEDULES: [u32; 11] = [1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 240];
const LOCATIONS: [&str; 10] = [
    "japan",
    "india",
    "singapore",
    "australia_east",
    "united_kingdom",
    "germany",
    "canada_east",
    "brazil",
    "us_east",
    "us_west",
];

pub(super) struct Monitor {
    pub name: String,
    pub file: ProjectFile,
}

pub(super) fn id_of(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let chars: Vec<char> = name.chars().collect();
    chars.chunk_by(|a, b| !is_kept(*a) && !is_kept(*b)).map(|run| if is_kept(run[0]) { run[0] } else { '-' }).collect()
}

impl Monitor {
    pub fn generate(source: &MonitorSource, options: &SyntheticsOptions) -> Result<Monitor, Vec<Diagnostic>> {
        let mut errors = header_errors(source);
        let script = match source.body {
            MonitorBody::Journey(journey) => browser_steps::script(journey, source, options, &mut errors),
            MonitorBody::Http(file) => http_steps::script(file, source, options, &mut errors),
        };
        if errors.is_empty() && script.steps.iter().all(|step| step.trim_start().starts_with("//")) {
            errors.push(source.error(1, "no step is left for the monitor to run, so it could never fail"));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let (name, id) = (string(&source.name), string(&id_of(&source.name)));
        let (support, imported) = script.support;
        let up = "../".repeat(source.name.split('/').count());
        let code = format!(
            "import {{ expect, journey, monitor, step }} from \"@elastic/synthetics\";\n\
             import {{ {imported} }} from \"{up}support/{support}\";\n\n\
             journey({{ name: {name}, id: {id} }}, (tools) => {{\n{}  monitor.use({});\n{}\n{}}});\n",
            comment(&format!("From {}", source.file)),
            settings(source, options.paging),
            script.opening,
            script.steps.join("\n"),
        );
        let path = format!("journeys/{}.{}", source.name, script.extension);
        Ok(Monitor { name: source.name.clone(), file: ProjectFile::script(&path, &code) })
    }
}

fn header_errors(source: &MonitorSource) -> Vec<Diagnostic> {
    let metadata = source.metadata();
    let hooks = metadata.before.iter().chain(&metadata.after);
    let mut errors: Vec<_> = hooks.map(|hook| source.error(hook.line, "a monitor has no @before or @after")).collect();
    if source.name.split(['/', '\\']).any(|segment| matches!(segment, "" | "." | "..")) {
        errors.push(source.error(1, format!("'{}' is no path below the journeys folder", source.name)));
    }
    let Some(monitor) = &metadata.monitor else { return errors };
    if let Some(minutes) = monitor.schedule.filter(|minutes| !SCHEDULES.contains(minutes)) {
        let known = SCHEDULES.map(|minutes| minutes.to_string()).join(", ");
        errors.push(source.error(monitor.line, format!("Elastic has no schedule={minutes}; use one of: {known}")));
    }
    for unknown in monitor.locations.iter().filter(|location| !LOCATIONS.contains(&location.as_str())) {
        let known = LOCATIONS.join(", ");
        errors.push(source.error(monitor.line, format!("Elastic has no location '{unknown}'; use one of: {known}")));
    }
    errors
}

fn settings(source: &MonitorSource, paging: bool) -> String {
    let metadata = source.metadata();
    let monitor = metadata.monitor.clone().unwrap_or_default();
    let pages = paging && metadata.alerts.iter().any(|channel| channel == "pagerduty");
    let tags = metadata.tags.iter().map(String::as_str).chain(pages.then_some("alert:pagerduty"));
    object([
        ("id", Some(string(&id_of(&source.name)))),
        ("schedule", monitor.schedule.map(|minutes| minutes.to_string())),
        ("locations", (!monitor.locations.is_empty()).then(|| strings(&monitor.locations))),
        ("tags", Some(strings(tags))),
        ("alert", Some(format!("{{ status: {{ enabled: {pages} }} }}"))),
    ])
    .unwrap_or_default()
}
