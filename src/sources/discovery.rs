//! Finds the files of a run, and picks among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::changes::Changes;
use super::project::Project;
use super::script::{Script, is_markdown, language_of};
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::normalize;
use crate::support::wording::did_you_mean;

/// Which journeys to run. Each list that is not empty narrows the choice.
#[derive(Clone, Default)]
pub struct Selection {
    /// Files, folders or globs, in place of the command's own folders.
    pub journeys: Vec<String>,
    pub areas: Vec<String>,
    pub ids: Vec<String>,
    pub tags: Vec<String>,
    /// A git revision.
    pub changed_since: Option<String>,
    pub allow_programs: bool,
}

pub struct Suite {
    /// Ordered by id, but each after those that it needs.
    pub scripts: Vec<Script>,
    /// The files that do not parse, each with its errors.
    pub invalid: Vec<(PathBuf, Vec<Diagnostic>)>,
}

/// Every file below `folder`, without hidden folders and those that builds fill.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() && !folder.is_symlink() {
        return Ok(Vec::new());
    }
    files_of(&walker(folder))
}

/// The files that a glob matches, but for those that a `.gitignore` of the project leaves out.
fn files_matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let folder = pattern.ancestors().find(|folder| folder.is_dir()).unwrap_or(pattern);
    let rest = pattern.strip_prefix(folder).unwrap_or(pattern);
    let text = rest.to_string_lossy();
    let glob = GlobBuilder::new(&text).literal_separator(true).build();
    let glob = glob.map_err(|error| Error::Usage(format!("--journeys {text}: {}", error.kind())))?.compile_matcher();
    let depth = (!text.contains("**")).then(|| rest.components().count());
    // A user's own ignore files are not heeded, so that every checkout runs the same journeys.
    let mut files = files_of(walker(folder).git_ignore(true).parents(true).max_depth(depth))?;
    files.retain(|file| file.strip_prefix(folder).is_ok_and(|rest| glob.is_match(rest)));
    Ok(files)
}

fn walker(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).follow_links(true);
    walk.filter_entry(|entry| !is_filled_by_builds(entry.path()));
    walk
}

fn files_of(walk: &WalkBuilder) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => files.push(entry.into_path()),
            Err(error) if may_hide_scripts(&error) => {
                return Err(Error::Usage(format!("cannot look for journeys: {error}")));
            }
            _ => {}
        }
    }
    Ok(files)
}

/// A link that leads nowhere may stand for a folder of journeys, as in a submodule that is not checked out.
fn may_hide_scripts(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::WithDepth { err, .. } => may_hide_scripts(err),
        ignore::Error::WithPath { path, .. } => {
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            !is_hidden && !is_filled_by_builds(path) && (is_script(path) || path.extension().is_none() || path.is_dir())
        }
        other => other.is_io(),
    }
}

/// `bin` and `obj` count only in a .NET project; elsewhere they are areas like any other.
fn is_filled_by_builds(path: &Path) -> bool {
    let is_project_file = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().ends_with("proj");
    let is_in_project = || path.with_file_name("").read_dir().into_iter().flatten().flatten().any(is_project_file);
    path.ends_with("node_modules") || ((path.ends_with("bin") || path.ends_with("obj")) && is_in_project())
}

fn is_script(path: &Path) -> bool {
    let kind = path.file_stem().map(Path::new).and_then(Path::extension).and_then(|kind| kind.to_str());
    language_of(path).is_some() && !matches!(kind, Some("verified" | "received"))
}

fn files_named(project: &Project, pattern: &str) -> Result<Vec<PathBuf>> {
    let path = project.locate(pattern);
    let found: Vec<PathBuf> = if path.is_file() {
        Some(path).into_iter().filter(|path| language_of(path).is_some() || is_markdown(path)).collect()
    } else if path.is_dir() {
        files_below(&path)?.into_iter().filter(|path| is_script(path)).collect()
    } else {
        let is_wanted = |file: &PathBuf| is_script(file) || (is_markdown(file) && is_markdown(&path));
        files_matching(&path)?.into_iter().filter(is_wanted).collect()
    };
    if found.is_empty() {
        Err(Error::Usage(format!("--journeys {pattern} names no journey, .http or Markdown file")))
    } else {
        Ok(found)
    }
}

impl Suite {
    /// Loads what `selection.journeys` names, or else all in `folders` of the home folder.
    pub fn load(project: &Project, selection: &Selection, folders: &[&str]) -> Result<Suite> {
        let mut paths = BTreeSet::new();
        for pattern in &selection.journeys {
            paths.extend(files_named(project, pattern)?);
        }
        for folder in folders.iter().filter(|_| selection.journeys.is_empty()) {
            paths.extend(files_below(&project.home.join(folder))?.into_iter().filter(|path| is_script(path)));
        }
        let loaded: Vec<_> =
            paths.into_par_iter().map(|path| (Script::load(project, &path, selection.allow_programs), path)).collect();
        let mut suite = Suite { scripts: Vec::new(), invalid: Vec::new() };
        for (scripts, path) in loaded {
            match scripts {
                Ok(scripts) => suite.scripts.extend(scripts),
                Err(Error::Invalid(errors)) => suite.invalid.push((path, errors)),
                Err(other) => return Err(other),
            }
        }
        if suite.is_empty() && !selection.journeys.is_empty() {
            let named = selection.journeys.join(", ");
            return Err(Error::Usage(format!("there is no code fence marked journey or http in {named}")));
        }
        // Files that serve others are not journeys of their own, unless they are named.
        let logins = project.config.sites.values().filter_map(|site| site.get_ref().login.as_ref());
        let hooks = suite.scripts.iter().flat_map(|script| script.with_hooks().skip(1));
        let mut helpers: HashSet<PathBuf> = hooks.map(|hook| hook.path.clone()).collect();
        helpers.extend(logins.map(|path| normalize(&project.home.join(path))));
        helpers.retain(|path| selection.journeys.iter().all(|named| project.locate(named) != *path));
        suite.scripts.retain(|script| !helpers.contains(&script.path));

        // `a.http` beside `a.journey` keeps its extension.
        let mut uses = HashMap::new();
        suite.scripts.iter().for_each(|script| *uses.entry(script.id.clone()).or_insert(0) += 1);
        for script in suite.scripts.iter_mut().filter(|script| script.journey().is_none() && uses[&script.id] > 1) {
            script.id = format!("{}.{}", script.id, script.path.extension().unwrap_or_default().display());
        }
        suite.scripts.sort_by(|one, other| one.id.cmp(&other.id));
        suite.resolve_needs(project);
        Ok(suite)
    }

    pub fn is_empty(&self) -> bool {
        self.scripts.is_empty() && self.invalid.is_empty()
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        self.invalid.iter().flat_map(|(_, errors)| errors.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// What `selection` asks for. It is empty only when nothing has changed.
    pub fn select(&self, project: &Project, selection: &Selection) -> Result<Suite> {
        let invalid_ids: Vec<String> = self.invalid.iter().map(|(path, _)| project.id_of(path)).collect();
        let ids = || self.scripts.iter().map(|script| script.id.as_str()).chain(invalid_ids.iter().map(String::as_str));
        let area_of = |id: &'_ str| id.split_once('/').map_or(String::new(), |(area, _)| area.to_owned());
        // `area/name` names a journey in a folder below its area too, and in a comparison the name will do.
        let names = |wanted: &String, id: &str| {
            let in_its_area = format!("{}/{}", area_of(id), id.rsplit('/').next().unwrap_or(id));
            wanted == id || *wanted == in_its_area || id.strip_prefix("compare/") == Some(wanted)
        };
        if let Some(unknown) = selection.ids.iter().find(|wanted| !ids().any(|id| names(wanted, id))) {
            return Err(Error::Usage(format!("there is no journey {unknown}{}", did_you_mean(unknown, ids()))));
        }
        let areas: BTreeSet<String> = ids().map(area_of).collect();
        if let Some(unknown) = selection.areas.iter().find(|area| !areas.contains(*area)) {
            return Err(Error::Usage(format!(
                "there is no area {unknown}; there are: {}",
                Vec::from_iter(areas.clone()).join(", ")
            )));
        }
        let is_chosen = |id: &str| {
            (selection.areas.is_empty() || selection.areas.contains(&area_of(id)))
                && (selection.ids.is_empty() || selection.ids.iter().any(|wanted| names(wanted, id)))
        };
        let has_tag = |script: &Script| {
            selection.tags.is_empty() || script.metadata().tags.iter().any(|tag| selection.tags.contains(tag))
        };
        let mut chosen = Suite {
            scripts: self.scripts.iter().filter(|script| is_chosen(&script.id) && has_tag(script)).cloned().collect(),
            invalid: self
                .invalid
                .iter()
                .zip(&invalid_ids)
                .filter(|(_, id)| is_chosen(id))
                .map(|(file, _)| file.clone())
                .collect(),
        };
        if chosen.is_empty() {
            return Err(Error::Usage("no journey has all that --area, --only and --tag ask for".into()));
        }
        if let Some(revision) = &selection.changed_since {
            let changes = Changes::since(revision, project, &self.scripts)?;
            chosen.scripts.retain(|script| changes.concern(script));
            chosen.invalid.retain(|(path, _)| changes.touch(path));
        }
        chosen.scripts = self.with_needs(&chosen.scripts);
        Ok(chosen)
    }
}
