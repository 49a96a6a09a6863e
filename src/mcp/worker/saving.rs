//! `save_journey`: the steps that worked, as a file.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use url::Url;

use super::Worker;
use crate::capture::model::quoted;
use crate::mcp::evidence::Answer;
use crate::sources::context::is_name;
use crate::sources::journey::{Command, Step};
use crate::sources::site::Site;
use crate::support::error::{Error, Result};
use crate::support::files::write_atomically;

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
        let refuse = |message: String| Err(Error::Usage(message));
        let (project, name) = (self.limits.project, name.strip_suffix(".journey").unwrap_or(name));
        if !name.split('/').all(|part| is_name(part, "-_")) {
            return refuse("a name is made of lower-case letters, digits, - and _, with / between folders".into());
        }
        let path = self.limits.journeys_folder().join(name).with_added_extension("journey");
        let file = project.name_of(&path);
        if !self.limits.holds(&path) {
            return refuse(format!("{file} is reached through a link or a hidden folder"));
        }
        // A login journey may write to its site.
        let mut logins = project.config.sites.values().filter_map(|site| site.get_ref().login.as_ref());
        if logins.any(|login| project.home.join(login) == path) {
            return refuse(format!("{file} is a site's login journey: choose another name"));
        }
        match (path.exists(), self.saved.contains(&path)) {
            (true, false) => return refuse(format!("{file} exists: choose another name")),
            (true, true) if !replace => return refuse(format!("{file} exists: choose another name, or pass replace")),
            _ => {}
        }
        if let Some(unknown) = leave_out.iter().find(|id| self.steps.iter().all(|step| step.id != **id)) {
            return refuse(format!("{unknown} is not among the steps that worked since open_site"));
        }
        let steps: Vec<_> = self.steps.iter().filter(|step| !leave_out.contains(&step.id)).collect();
        if !steps.iter().any(|step| matches!(step.command, Command::Open(_))) {
            return refuse("there is nothing to save: a journey needs an `open` that worked".into());
        }
        let mut files = steps.iter().flat_map(|step| step.command.uploads());
        if let Some(missing) = files.find(|upload| !path.with_file_name(upload).is_file()) {
            return refuse(format!("{file} would not find {missing} beside it: choose a name with no folder"));
        }
        let text: String = steps.iter().map(|step| format!("{}\n", step.line)).collect();
        write_atomically(&path, text.as_bytes())?;
        let mut answer = Answer::saying(format!("Saved {file}:\n{text}"));
        if !steps.iter().any(|step| matches!(step.command, Command::Expect(_))) {
            answer.say("It has no `expect`, so `journeys run` checks only that its steps can be done.".into());
        }
        self.saved.push(path);
        Ok(answer)
    }
}
