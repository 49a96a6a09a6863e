//! The directives at the head of a journey or an `.http` file.

use serde::Serialize;

use super::context::{Condition, is_flag, is_name};
use crate::support::wording::did_you_mean;

pub const DIRECTIVES: [&str; 8] = ["tags", "requires", "needs", "monitor", "alert", "mutates", "before", "after"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub tags: Vec<String>,
    pub requires: Vec<Condition>,
    /// The journeys that must have passed. Once the suite is loaded, each has its full id.
    pub needs: Vec<HookPath>,
    pub monitor: Option<Monitor>,
    pub alerts: Vec<String>,
    pub mutates: bool,
    pub before: Vec<HookPath>,
    pub after: Vec<HookPath>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Monitor {
    /// In minutes.
    pub schedule: Option<u32>,
    pub locations: Vec<String>,
    #[serde(skip)]
    pub line: usize,
}

/// The file that a `@before`, `@after` or `@needs` directive names.
#[derive(Clone, Debug, PartialEq)]
pub struct HookPath {
    pub path: String,
    pub line: usize,
}

impl Metadata {
    /// Applies the directive `@name rest`, found on `line`.
    pub fn apply(&mut self, name: &str, rest: &str, line: usize) -> Result<(), String> {
        let words: Vec<&str> = rest.split_whitespace().collect();
        match name {
            "tags" | "requires" | "needs" | "alert" | "before" | "after" if words.is_empty() => {
                return Err(format!("@{name} needs a value"));
            }
            "tags" => add_names(&mut self.tags, &words, "a tag", |word| is_name(word, "._-"))?,
            "alert" => add_names(&mut self.alerts, &words, "an alert channel", is_flag)?,
            "requires" => self.requires.extend(words.iter().map(|word| word.parse()).collect::<Result<Vec<_>, _>>()?),
            "needs" => self.needs.extend(words.iter().map(|word| HookPath { path: (*word).to_owned(), line })),
            "monitor" if self.monitor.is_some() => return Err("a file has at most one @monitor".into()),
            "monitor" => self.monitor = Some(parse_monitor(&words, line)?),
            "mutates" if words.is_empty() => self.mutates = true,
            "mutates" => return Err("@mutates takes no value".into()),
            "before" | "after" => {
                let hooks = if name == "before" { &mut self.before } else { &mut self.after };
                hooks.push(HookPath { path: rest.trim().trim_matches('"').to_owned(), line });
            }
            _ => return Err(format!("unknown directive '@{name}'{}", did_you_mean(name, DIRECTIVES))),
        }
        Ok(())
    }
}

fn add_names(names: &mut Vec<String>, words: &[&str], what: &str, is_valid: fn(&str) -> bool) -> Result<(), String> {
    for word in words {
        if !is_valid(word) {
            return Err(format!("'{word}' is not {what}: write lower-case letters, digits and hyphens"));
        }
        if !names.iter().any(|name| name == word) {
            names.push((*word).to_owned());
        }
    }
    Ok(())
}

fn parse_monitor(words: &[&str], line: usize) -> Result<Monitor, String> {
    let mut monitor = Monitor { line, ..Monitor::default() };
    for word in words {
        match word.split_once('=') {
            Some(("schedule", minutes)) => {
                let minutes = minutes.parse().ok().filter(|minutes| *minutes > 0);
                monitor.schedule = Some(minutes.ok_or_else(|| format!("'{word}' needs minutes, as in schedule=10"))?);
            }
            Some(("locations", names)) => {
                let names: Vec<&str> = names.split(',').collect();
                add_names(&mut monitor.locations, &names, "a location", |name| is_name(name, "_-"))?;
            }
            _ => return Err(format!("'{word}' is not a @monitor option: write schedule=MINUTES or locations=A,B")),
        }
    }
    Ok(monitor)
}
