//! One thing to run: a journey, an `.http` file, or a code fence of either in a Markdown file.

use std::path::{Path, PathBuf};

use super::context::Condition;
use super::http::{self, BodyPart, HttpFile, environment};
use super::journey::{self, Command, Journey};
use super::markdown::{FenceLanguage, fences};
use super::metadata::{HookPath, Metadata};
use super::project::Project;
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::{normalize, read_text, resolve_within};

#[derive(Clone)]
pub struct Script {
    pub id: String,
    pub path: PathBuf,
    /// The path as messages show it.
    pub file: String,
    pub text: String,
    pub body: ScriptBody,
    pub before: Vec<Hook>,
    pub after: Vec<Hook>,
}

#[derive(Clone)]
pub enum ScriptBody {
    Journey(Journey),
    Http(HttpFile),
}

/// A `@before` or `@after`.
#[derive(Clone)]
pub enum Hook {
    Script(Box<Script>),
    Program { path: PathBuf, file: String },
}

impl Hook {
    pub fn path(&self) -> &Path {
        match self {
            Hook::Script(script) => &script.path,
            Hook::Program { path, .. } => path,
        }
    }
}

pub fn language_of(path: &Path) -> Option<FenceLanguage> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "journey" => Some(FenceLanguage::Journey),
        "http" | "rest" => Some(FenceLanguage::Http),
        _ => None,
    }
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md" || extension == "markdown")
}

/// With old Mac line ends, a file that starts with a comment would be nothing else.
fn read_lines(path: &Path, file: &str) -> Result<String> {
    let text = read_text(path, file)?;
    if text.trim_end().contains('\r') && !text.trim_end().contains('\n') {
        return Err(Diagnostic::new(file, 1, "its lines end in CR alone: save it with LF or CRLF", "").into());
    }
    Ok(text)
}

impl Script {
    /// The scripts in a file, with their hooks. Programs among those are refused unless `allow_programs`.
    pub fn load(project: &Project, path: &Path, allow_programs: bool) -> Result<Vec<Script>> {
        let (id, file) = (project.id_of(path), project.name_of(path));
        let text = read_lines(path, &file)?;
        let parts = match language_of(path) {
            Some(language) => vec![(id, language, text)],
            None => fences(&text)
                .into_iter()
                .zip(1..)
                .map(|(fence, number)| (format!("{id}.{number}"), fence.language, fence.text))
                .collect(),
        };
        let (mut scripts, mut errors) = (Vec::new(), Vec::new());
        for (id, language, text) in parts {
            match Script::parse(id, path, &file, language, text) {
                Ok(script) if script.does_nothing() => {
                    let line = 1 + script.text.lines().position(|line| !line.is_empty()).unwrap_or(0);
                    errors.push(script.error(line, "there is no step or request here, so it could never fail"));
                }
                Ok(mut script) => {
                    errors.extend(script.load_hooks(project, allow_programs));
                    scripts.push(script);
                }
                Err(found) => errors.extend(found),
            }
        }
        if errors.is_empty() { Ok(scripts) } else { Err(errors.into()) }
    }

    /// `path` is as `journeys.toml` has it.
    pub fn load_login(project: &Project, path: &Path) -> Result<Script> {
        Script::load_helper(project, &project.configured_file("login", path)?)
    }

    /// A file that serves another: a hook, or a site's `login`.
    pub fn load_helper(project: &Project, path: &Path) -> Result<Script> {
        let file = project.name_of(path);
        let language =
            language_of(path).ok_or_else(|| Error::Usage(format!("{file} is neither a journey nor an .http file")))?;
        let script = Script::parse(project.id_of(path), path, &file, language, read_lines(path, &file)?)?;
        match script.metadata().before.iter().chain(&script.metadata().after).next() {
            Some(hook) => Err(script
                .error(hook.line, "a file that sets up or cleans up cannot have @before or @after itself")
                .into()),
            None => Ok(script),
        }
    }

    pub fn parse(
        id: String,
        path: &Path,
        file: &str,
        language: FenceLanguage,
        text: String,
    ) -> Result<Script, Vec<Diagnostic>> {
        let body = match language {
            FenceLanguage::Journey => ScriptBody::Journey(journey::parse(&text, file)?),
            FenceLanguage::Http => ScriptBody::Http(http::parse(&text, file)?),
        };
        Ok(Script {
            id,
            path: path.to_owned(),
            file: file.to_owned(),
            text,
            body,
            before: Vec::new(),
            after: Vec::new(),
        })
    }

    /// Loads the files that its `@before` and `@after` name, and gives what is wrong with them.
    pub fn load_hooks(&mut self, project: &Project, allow_programs: bool) -> Vec<Diagnostic> {
        let (Metadata { before, after, .. }, mut errors) = (self.metadata().clone(), Vec::new());
        let mut hooks = |paths: Vec<HookPath>| -> Vec<Hook> {
            let loaded = paths.iter().map(|hook| self.load_hook(project, hook, allow_programs));
            loaded.filter_map(|hook| hook.map_err(|found| errors.extend(found)).ok()).collect()
        };
        (self.before, self.after) = (hooks(before), hooks(after));
        self.inherit_from_hooks();
        errors
    }

    fn load_hook(&self, project: &Project, hook: &HookPath, allow_programs: bool) -> Result<Hook, Vec<Diagnostic>> {
        let refuse = |message: String| vec![self.error(hook.line, message)];
        let path = resolve_within(&project.root, &self.path, &hook.path).map_err(refuse)?;
        let file = project.name_of(&path);
        match language_of(&path) {
            _ if !path.is_file() => Err(refuse(format!("there is no file {file}"))),
            None if allow_programs => Ok(Hook::Program { path, file }),
            None => Err(refuse(format!(
                "{file} is neither a journey nor an .http file; to run it as a program, pass --allow-scripts"
            ))),
            Some(_) => {
                Script::load_helper(project, &path).map(|script| Hook::Script(Box::new(script))).map_err(|error| {
                    match error {
                        Error::Invalid(errors) => errors,
                        other => refuse(other.to_string()),
                    }
                })
            }
        }
    }

    fn does_nothing(&self) -> bool {
        let is_empty = match &self.body {
            ScriptBody::Journey(journey) => journey.steps.is_empty(),
            ScriptBody::Http(file) => file.requests.is_empty(),
        };
        is_empty && self.metadata().before.is_empty() && self.metadata().after.is_empty()
    }

    /// A script cannot run without its set-up and clean-up, so their `@mutates` and `@requires` are its own.
    fn inherit_from_hooks(&mut self) {
        let mutates = self.with_hooks().any(|part| part.metadata().mutates);
        let requires = self.with_hooks().flat_map(|part| part.metadata().requires.clone()).collect();
        let metadata = self.metadata_mut();
        (metadata.mutates, metadata.requires) = (mutates, requires);
    }

    pub(super) fn metadata_mut(&mut self) -> &mut Metadata {
        match &mut self.body {
            ScriptBody::Journey(journey) => &mut journey.metadata,
            ScriptBody::Http(file) => &mut file.metadata,
        }
    }

    /// The ids of the scripts that must have passed before it runs.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.metadata().needs.iter().map(|need| &*need.path)
    }

    pub fn error(&self, line: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&self.file, line, message, self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default())
    }

    pub fn metadata(&self) -> &Metadata {
        match &self.body {
            ScriptBody::Journey(journey) => &journey.metadata,
            ScriptBody::Http(file) => &file.metadata,
        }
    }

    pub fn journey(&self) -> Option<&Journey> {
        if let ScriptBody::Journey(journey) = &self.body { Some(journey) } else { None }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn area(&self) -> &str {
        self.id.split_once('/').map_or("", |(area, _)| area)
    }

    /// Itself, then the journeys and `.http` files among its hooks.
    pub fn with_hooks(&self) -> impl Iterator<Item = &Script> {
        let hooks = self.before.iter().chain(&self.after);
        [self]
            .into_iter()
            .chain(hooks.filter_map(|hook| if let Hook::Script(script) = hook { Some(&**script) } else { None }))
    }

    /// The files that it and its hooks may read, themselves aside. Some need not exist.
    pub fn inputs(&self, root: &Path) -> Vec<PathBuf> {
        let own = |script: &Script| -> Vec<PathBuf> {
            let at = |name: &String| normalize(&script.folder().join(name));
            match &script.body {
                ScriptBody::Journey(journey) => {
                    journey.steps.iter().flat_map(|step| step.command.uploads()).map(at).collect()
                }
                ScriptBody::Http(file) => {
                    let bodies = file.requests.iter().flat_map(|request| &request.body).filter_map(|part| match part {
                        BodyPart::File(path) | BodyPart::TemplateFile { path, .. } => Some(at(path)),
                        BodyPart::Text(_) => None,
                    });
                    bodies.chain(environment::possible_files(script.folder(), root)).collect()
                }
            }
        };
        self.with_hooks().flat_map(own).collect()
    }

    pub fn needs_browser(&self) -> bool {
        self.with_hooks().any(|script| script.journey().is_some())
    }

    pub fn has_step(&self, is_wanted: impl Fn(&Command) -> bool) -> bool {
        self.journey().is_some_and(|journey| journey.steps.iter().any(|step| is_wanted(&step.command)))
    }

    /// A journey that acts, or says what it expects, may well mean to be sent to a sign-in form.
    pub fn only_opens_and_reads(&self) -> bool {
        !self.has_step(|command| matches!(command, Command::Act(..) | Command::Expect(_)))
    }

    pub fn takes_screenshots(&self) -> bool {
        self.has_step(|command| matches!(command, Command::Screenshot(_) | Command::Checkpoint(_)))
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let blocks = self.with_hooks().filter_map(Script::journey).flat_map(|journey| &journey.blocks);
        self.metadata().requires.iter().chain(blocks.flat_map(|block| &block.conditions))
    }

    /// The lines around `line`, each with its number.
    pub fn excerpt(&self, line: usize) -> Vec<(usize, String)> {
        let near =
            (1..).zip(self.text.lines()).skip(line.saturating_sub(3)).take_while(|(number, _)| *number <= line + 1);
        near.filter(|(_, text)| line > 0 && !text.trim().is_empty())
            .map(|(number, text)| (number, text.to_owned()))
            .collect()
    }
}
