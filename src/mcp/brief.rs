//! What an agent is asked to find out.

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use crate::pipeline::runner::sites::NamedSite;
use crate::sources::markdown::FenceLanguage;
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::read_text;
use crate::support::secrets::Secrets;

pub struct Brief {
    pub file: String,
    pub goal: String,
    pub criteria: Vec<String>,
    pub profile: Option<String>,
    pub site: Option<String>,
    /// The only environment variables that the agent may name.
    pub secrets: Vec<String>,
    /// The name under which `journeys direct` saves the steps.
    pub journey: Option<String>,
    /// A journey with no steps, and the brief's `@before` and `@after`.
    pub hooks: Script,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    goal: Spanned<String>,
    criteria: Spanned<Vec<Spanned<String>>>,
    profile: Option<String>,
    site: Option<Spanned<String>>,
    #[serde(default)]
    secrets: Vec<Spanned<String>>,
    journey: Option<String>,
}

impl Brief {
    pub fn load(project: &Project, path: &Path, allow_programs: bool) -> Result<Brief> {
        let path = project.locate(path);
        let file = project.name_of(&path);
        if !path.is_file() {
            return Err(Error::Usage(format!("there is no file {file} to read a brief from")));
        }
        let text = read_text(&path, &file)?;
        // The line is not shown, as it may hold a password.
        let error_at = |offset: usize, message: &str| {
            Diagnostic::new(&file, text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1, message, "")
        };
        let Written { goal, criteria, profile, site, secrets, journey } = toml::from_str(&text)
            .map_err(|error| error_at(error.span().map_or(0, |span| span.start), error.message()))?;

        let blanks = criteria.get_ref().iter().chain([&goal]).filter(|words| words.get_ref().trim().is_empty());
        let mut errors: Vec<_> =
            blanks.map(|empty_result| error_at(empty_result.span().start, "this text is empty")).collect();
        if criteria.get_ref().is_empty() {
            errors.push(error_at(criteria.span().start, "a brief needs at least one criterion"));
        }
        errors.extend(site.iter().filter_map(|site| {
            Some(error_at(site.span().start, &NamedSite::find(project, site.get_ref()).err()?.to_string()))
        }));
        errors.extend(secrets.iter().filter_map(|name| {
            Some(error_at(name.span().start, &Secrets::default().resolve(&format!("$env:{name}")).err()?))
        }));
        let mut hooks = Script::parse(String::new(), &path, &file, FenceLanguage::Journey, hook_lines(&text))?;
        errors.extend(hooks.load_hooks(project, allow_programs));
        if !errors.is_empty() {
            errors.sort();
            return Err(errors.into());
        }
        let trimmed = |words: Spanned<String>| words.get_ref().trim().to_owned();
        Ok(Brief {
            file,
            goal: trimmed(goal),
            criteria: criteria.into_inner().into_iter().map(trimmed).collect(),
            profile,
            site: site.map(Spanned::into_inner),
            secrets: secrets.into_iter().map(Spanned::into_inner).collect(),
            journey,
            hooks,
        })
    }

    /// From now on `secrets` hides this brief's too, even before a step uses them.
    pub fn hide_secrets(&self, secrets: &Secrets) -> Result<()> {
        self.references().try_for_each(|word| secrets.resolve(&word).map(drop).map_err(Error::Usage))
    }

    fn references(&self) -> impl Iterator<Item = String> {
        self.secrets.iter().map(|name| format!("$env:{name}"))
    }

    pub fn prompt(&self) -> String {
        let criteria: String = (1..).zip(&self.criteria).map(|(number, text)| format!("\n{number}. {text}")).collect();
        let secrets = self.references().collect::<Vec<_>>().join(", ");
        let parts = [
            Some(format!("Test a website with the journeys tools.\n\nGoal: {}", self.goal)),
            self.profile.as_ref().map(|profile| format!("Act as this tester: {}", profile.trim())),
            Some(format!("Pass criteria:{criteria}")),
            (!secrets.is_empty()).then(|| format!("To type a secret, write its name as the text: {secrets}")),
            Some(
                "Begin with open_site. Check each criterion yourself, with `expect` where you can. End with \
                 give_verdict, citing evidence ids for every criterion."
                    .to_owned(),
            ),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}

/// `text` with all its other lines blank.
fn hook_lines(text: &str) -> String {
    let is_a_hook = |line: &str| {
        let word = line.trim().strip_prefix('#').and_then(|comment| comment.split_whitespace().next());
        matches!(word, Some("@before" | "@after"))
    };
    text.lines().map(|line| format!("{}\n", if is_a_hook(line) { line } else { "" })).collect()
}
