//! What an agent may ask for. A page can talk an agent into anything, so its arguments are trusted no more than a page.

use std::path::{Path, PathBuf};

use super::brief::Brief;
use crate::pipeline::options::{RunOptions, Writing};
use crate::pipeline::output::artifacts::path_inside;
use crate::pipeline::runner::sites::{Address, NamedSite};
use crate::sources::context::is_name;
use crate::sources::journey::{self, Step};
use crate::sources::project::{CONFIG_FILE, Project};
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};

const MAX_STEPS_PER_CALL: usize = 50;
/// What errors call the text of a call.
const COMMANDS: &str = "commands";

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub project: &'a Project,
    pub options: &'a RunOptions,
    pub brief: Option<&'a Brief>,
}

impl<'a> Limits<'a> {
    /// Where uploads are looked for, and journeys are saved.
    pub fn journeys_folder(&self) -> PathBuf {
        self.project.home.join("journeys")
    }

    /// Where a journey of this name may be saved.
    pub fn journey_path(&self, name: &str) -> Result<PathBuf> {
        let refuse = |message: String| Err(Error::Usage(message));
        let (project, name) = (self.project, name.strip_suffix(".journey").unwrap_or(name));
        if !name.split('/').all(|part| is_name(part, "-_")) {
            return refuse("a name is made of lower-case letters, digits, - and _, with / between folders".into());
        }
        let path = self.journeys_folder().join(name).with_added_extension("journey");
        let file = project.name_of(&path);
        if !self.holds(&path) {
            return refuse(format!("{file} is reached through a link or a hidden folder"));
        }
        // A login journey may write to its site.
        let mut logins = project.config.sites.values().filter_map(|site| site.get_ref().login.as_ref());
        if logins.any(|login| project.home.join(login) == path) {
            return refuse(format!("{file} is a site's login journey: choose another name"));
        }
        Ok(path)
    }

    /// A site is always allowed to itself, and gets the run's headers, so choosing one is a way around both limits.
    pub fn site(&self, word: &str) -> Result<NamedSite<'a>> {
        let Limits { project, options, brief } = *self;
        let named = NamedSite::find(project, word)?;
        let configured = || project.config.sites.values().map(toml::Spanned::get_ref);
        if self.was_given(&named) {
            return Ok(named);
        }
        let is_entrusted = brief.is_some_and(|brief| !brief.secrets.is_empty())
            || !options.site.headers.is_empty()
            || !options.site.writable.is_empty()
            || !options.http.variables.is_empty()
            || !matches!(options.site.writing, Writing::AsConfigured | Writing::Never);
        let mut allowed: Vec<_> = options.site.allow.iter().collect();
        if allowed.is_empty() {
            let of_sites = configured().flat_map(|config| config.allow.iter().flatten());
            allowed.extend(project.config.allow.iter().chain(of_sites).map(|pattern| &pattern.0));
        }
        let is_listed = |host: &str| allowed.is_empty() || allowed.iter().any(|pattern| pattern.matches(host));
        let refusal = match &named.address {
            _ if is_entrusted => "this server has secrets or may write, which is only for the sites that it was given",
            Address::Url(url) if !url.host_str().is_some_and(is_listed) => "its host is not on the allow list",
            Address::Folder(folder) | Address::Capture(folder) if !self.holds_folder(folder) => {
                "it is hidden, or outside the project"
            }
            _ => return Ok(named),
        };
        Err(Error::Usage(format!(
            "cannot use {}: {refusal}. The user can name it in {CONFIG_FILE} or in the brief",
            named.label
        )))
    }

    /// Whether the user named the site, in `journeys.toml` or in the brief.
    pub fn was_given(&self, named: &NamedSite) -> bool {
        let briefed = self.brief.and_then(|brief| NamedSite::find(self.project, brief.site.as_ref()?).ok());
        self.project.config.sites.values().any(|config| std::ptr::eq(config.get_ref(), named.config))
            || briefed.is_some_and(|site| site.address == named.address)
    }

    fn holds_folder(&self, real_path: &Path) -> bool {
        self.project.root.canonicalize().is_ok_and(|root| real_path.strip_prefix(root).is_ok_and(is_in_plain_sight))
    }

    /// Whether `path` lies in the project, and is neither hidden nor reached through a link.
    pub fn holds(&self, path: &Path) -> bool {
        let root = &self.project.root;
        path.strip_prefix(root)
            .is_ok_and(|inside| is_in_plain_sight(inside) && path_inside(root, &inside.to_string_lossy()).is_some())
    }

    /// The steps in `text`, unless any of it asks for too much.
    pub fn steps(&self, text: &str) -> Result<Vec<Step>> {
        let journey = journey::parse(text, COMMANDS)?;
        let is_directive = |line: &str| line.trim().strip_prefix('#').is_some_and(|rest| rest.trim().starts_with('@'));
        if !journey.allow.is_empty() || !journey.blocks.is_empty() || text.lines().any(is_directive) {
            return Err(Error::Usage("only steps can run here: no `allow`, `feature`, `if` or `# @` lines".into()));
        }
        if !(1..=MAX_STEPS_PER_CALL).contains(&journey.steps.len()) {
            return Err(Error::Usage(format!("give from 1 to {MAX_STEPS_PER_CALL} commands, one to a line")));
        }
        let refuse = |step: &Step| Some(Diagnostic::new(COMMANDS, step.line, self.refusal(step)?, &step.heading));
        let errors: Vec<_> = journey.steps.iter().filter_map(refuse).collect();
        if errors.is_empty() { Ok(journey.steps) } else { Err(errors.into()) }
    }

    fn refusal(&self, step: &Step) -> Option<String> {
        let listed = self.brief.map_or(&[][..], |brief| &brief.secrets);
        // The heading has each word as the step will see it, however it was quoted.
        let mut names = step.heading.split("$env:").skip(1).filter_map(|rest| rest.split([' ', '"']).next());
        if let Some(name) = names.find(|name| !listed.iter().any(|it| it == name)) {
            return Some(format!("$env:{name} is not among the secrets of the brief"));
        }
        let stray = step.command.uploads().iter().find(|name| !self.holds(&self.journeys_folder().join(name)))?;
        Some(format!("{stray} is hidden or a link; only plain files in journeys/ can be uploaded"))
    }
}

fn is_in_plain_sight(relative: &Path) -> bool {
    relative.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."))
}
