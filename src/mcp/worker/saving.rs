//! `save_journey`: the steps that worked, as a file.

use std::path::Path;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use url::Url;

use super::Worker;
use crate::capture::model::quoted;
use crate::mcp::evidence::Answer;
use crate::sources::journey::{Command, Step};
use crate::sources::site::Site;
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, write_atomically};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveJourney {
    /// Such as shop/basket or compare/basket: lower-case letters, digits, - and _, with / between folders.
    name: String,
    /// The evidence ids of steps to leave out, such as reads that only served to look around.
    #[serde(default)]
    leave_out: Vec<String>,
    /// Replaces the journey that you saved under this name earlier. No other file is ever replaced.
    #[serde(default)]
    replace: bool,
}

pub struct KeptStep {
    id: String,
    line: String,
    command: Command,
}

impl KeptStep {
    /// An address on the site is made relative, so that the journey runs on any deployment.
    pub fn new(id: String, Step { heading, command, .. }: Step, site: &Site) -> KeptStep {
        let url = if let Command::Open(address) = &command { Url::parse(address).ok() } else { None };
        let line = match url.as_ref().and_then(|url| site.relative(url)) {
            Some(page) if page.contains(['\'', '"', '\\']) => format!("open {}", quoted(&format!("./{page}"))),
            Some(page) => format!("open ./{page}"),
            None => heading,
        };
        KeptStep { id, line: site.secrets.redact(&line), command }
    }
}

impl Worker<'_> {
    pub fn save(&mut self, SaveJourney { name, leave_out, replace }: &SaveJourney) -> Result<Answer> {
        let path = self.limits.journey_path(name)?;
        let file = self.limits.project.name_of(&path);
        match (path.exists(), self.saved.contains(&path)) {
            (true, false) => return refuse(format!("{file} exists: choose another name")),
            (true, true) if !replace => return refuse(format!("{file} exists: choose another name, or pass replace")),
            _ => {}
        }
        let text = self.walked(&path, leave_out)?;
        write_atomically(&path, text.as_bytes())?;
        let mut answer = Answer::saying(format!("Saved {file}:\n{text}"));
        if !self.steps.iter().any(|step| matches!(step.command, Command::Expect(_)) && !leave_out.contains(&step.id)) {
            answer.say("It has no `expect`, so `journeys run` checks only that its steps can be done.".into());
        }
        self.saved.push(path);
        Ok(answer)
    }

    /// The steps that worked, as the text of a journey at `path`.
    pub(super) fn walked(&self, path: &Path, leave_out: &[String]) -> Result<String> {
        let project = self.limits.project;
        if let Some(unknown) = leave_out.iter().find(|id| self.steps.iter().all(|step| step.id != **id)) {
            return refuse(format!("{unknown} is not among the steps that worked since open_site"));
        }
        let steps: Vec<_> = self.steps.iter().filter(|step| !leave_out.contains(&step.id)).collect();
        if !steps.iter().any(|step| matches!(step.command, Command::Open(_))) {
            return refuse("there is nothing to save: a journey needs an `open` that worked".into());
        }
        let mut files = steps.iter().flat_map(|step| step.command.uploads());
        if let Some(missing) = files.find(|upload| !path.with_file_name(upload).is_file()) {
            let file = project.name_of(path);
            return refuse(format!("{file} would not find {missing} beside it: choose a name with no folder"));
        }
        let hooks = self.limits.brief.iter().flat_map(|it| [("before", &it.hooks.before), ("after", &it.hooks.after)]);
        let directives = hooks.flat_map(|(directive, hooks)| {
            hooks.iter().map(move |hook| format!("# @{directive} //{}\n", display_path(hook.path(), &project.root)))
        });
        Ok(directives.chain(steps.iter().map(|step| format!("{}\n", step.line))).collect())
    }
}

fn refuse<T>(message: String) -> Result<T> {
    Err(Error::Usage(message))
}
