//! Gathers the rules of one journey: folder files, its sidecar, the changes folder, and what they include.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::parse::parse;
use super::syntax::{Dialect, Include, Rule, RuleFile, Target};
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, read_text, resolve_within};

const MAX_INCLUDE_CHAIN: usize = 16;

/// Every journey and page loads the rule files in this folder, so that each branch can add a file of its own.
pub const CHANGES_FOLDER: &str = "rules/changes";

/// When a rule that explained nothing fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Staleness {
    /// Folder files and `include` files.
    Never,
    /// Files in [`CHANGES_FOLDER`]: as the next, but only if no other journey or page may need it.
    UnlessNeededElsewhere,
    /// `include?` files: only if the run has a section under its heading.
    WhereItApplies,
    /// The sidecar.
    Always,
}

#[derive(Clone, Debug)]
pub struct RuleSet {
    pub dialect: Dialect,
    pub rules: Vec<(Arc<Rule>, Staleness)>,
    /// The files that an `include?` names, whether or not they exist.
    pub optional_files: BTreeSet<PathBuf>,
    /// The files that an `include` names, which must exist.
    pub required_files: BTreeSet<PathBuf>,
    /// The numbers of the rules under each exact heading; all others are under `None`.
    by_heading: OnceLock<HashMap<Option<String>, Vec<usize>>>,
    has_limits: OnceLock<bool>,
}

/// Reads each file once, however many journeys load it.
pub struct Loader {
    root: PathBuf,
    files: HashMap<PathBuf, Option<Arc<RuleFile>>>,
    changes_files: Vec<PathBuf>,
    errors: BTreeSet<Diagnostic>,
}

struct IncludeWalk {
    set: RuleSet,
    chain: Vec<PathBuf>,
    visited: HashSet<(PathBuf, Staleness)>,
    takes_both_kinds: bool,
}

impl IncludeWalk {
    fn new(dialect: Option<Dialect>) -> IncludeWalk {
        let set = RuleSet::new(dialect.unwrap_or(Dialect::Journey), Vec::new());
        IncludeWalk { set, chain: Vec::new(), visited: HashSet::new(), takes_both_kinds: dialect.is_none() }
    }
}

pub fn sidecar_of(file: &Path) -> PathBuf {
    file.with_extension("differences")
}

/// Whether a file at `path` is loaded for being in the changes folder of the project in `home`. Hidden files are not,
/// since editors and archivers leave such files beside the real ones.
pub fn is_changes_file(home: &Path, path: &Path) -> bool {
    path.parent() == Some(&home.join(CHANGES_FOLDER))
        && path.extension().is_some_and(|extension| extension == "differences")
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

pub fn changes_files(home: &Path) -> Result<Vec<PathBuf>> {
    let folder = home.join(CHANGES_FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(Error::file("read", &folder))?;
    files.retain(|path| is_changes_file(home, path));
    files.sort();
    Ok(files)
}

impl RuleSet {
    pub fn new(dialect: Dialect, rules: Vec<(Arc<Rule>, Staleness)>) -> RuleSet {
        RuleSet {
            dialect,
            rules,
            optional_files: BTreeSet::new(),
            required_files: BTreeSet::new(),
            by_heading: OnceLock::new(),
            has_limits: OnceLock::new(),
        }
    }

    pub fn without(&self, is_left_out: impl Fn(&Rule) -> bool) -> RuleSet {
        let rules = self.rules.iter().filter(|(rule, _)| !is_left_out(rule)).cloned().collect();
        RuleSet { optional_files: self.optional_files.clone(), ..RuleSet::new(self.dialect, rules) }
    }

    /// The same rules under the same numbers, of which those that are `excused` are never stale.
    pub fn excusing(&self, is_excused: impl Fn(&Rule) -> bool) -> RuleSet {
        let mut set = self.clone();
        for (_, staleness) in set.rules.iter_mut().filter(|(rule, _)| is_excused(rule)) {
            *staleness = Staleness::Never;
        }
        set
    }

    pub(super) fn has_limits(&self) -> bool {
        *self.has_limits.get_or_init(|| self.rules.iter().any(|(rule, _)| rule.limit.is_some()))
    }

    /// The numbers of every rule that applies under one of `headings`, among others. Each page has its own headings.
    pub(super) fn near<'a>(&self, headings: impl Iterator<Item = &'a String>) -> BTreeSet<usize> {
        let by_heading = self.by_heading.get_or_init(|| {
            let mut lists: HashMap<_, Vec<usize>> = HashMap::new();
            for (number, (rule, _)) in self.rules.iter().enumerate() {
                lists.entry(rule.exact_heading().map(str::to_owned)).or_default().push(number);
            }
            lists
        });
        let keys = headings.map(|heading| Some(heading.clone())).chain([None]);
        keys.filter_map(|key| by_heading.get(&key)).flatten().copied().collect()
    }

    /// Rules that stand in no file of the project, with no includes.
    pub fn from_text(text: &str, name: &str) -> Result<RuleSet> {
        let ((file, mut errors), dialect) = (parse(text, name), Dialect::Journey);
        let refuse =
            |it: &Include| Diagnostic::new(name, it.line, "only a file on disk can include another", &it.source);
        errors.extend(file.includes.iter().map(refuse));
        errors.extend(
            file.rules.iter().filter(|rule| rule.http_target.is_err()).filter_map(|rule| target_error(rule, dialect)),
        );
        let rules = file.rules.into_iter().map(|rule| (rule, Staleness::Always)).collect();
        if errors.is_empty() { Ok(RuleSet::new(dialect, rules)) } else { Err(errors.into()) }
    }
}

fn target_error(rule: &Rule, dialect: Dialect) -> Option<Diagnostic> {
    let message = rule.target(dialect).as_ref().err()?;
    Some(Diagnostic::new(&rule.location.file, rule.location.line, message, &rule.text))
}

impl Loader {
    pub fn new(root: &Path) -> Loader {
        Loader { root: root.to_owned(), files: HashMap::new(), changes_files: Vec::new(), errors: BTreeSet::new() }
    }

    /// A loader that gives every journey the rules in the changes folder of the project in `home` too.
    pub fn with_changes_folder(root: &Path, home: &Path) -> Result<Loader> {
        let mut loader = Loader::new(root);
        for path in changes_files(home)? {
            let name = display_path(&path, root);
            match resolve_within(root, &home.join("rules"), &format!("//{name}")) {
                Ok(_) => loader.changes_files.push(path),
                Err(message) => drop(loader.errors.insert(Diagnostic::new(&name, 1, message, ""))),
            }
        }
        Ok(loader)
    }

    /// The rules for the journey or `.http` file at `path`. What is wrong with them is kept for [`Loader::finish`].
    pub fn load(&mut self, path: &Path, dialect: Dialect) -> Result<RuleSet> {
        let mut gathering = IncludeWalk::new(Some(dialect));
        let folders: Vec<&Path> =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root)).collect();
        for folder in folders.iter().rev() {
            self.gather(&folder.join(".differences"), Staleness::Never, &mut gathering)?;
        }
        // A journey and an `.http` file of one name share their sidecar, and so do the fences of a Markdown file.
        let others: &[&str] = if dialect == Dialect::Journey { &["http", "rest", "md"] } else { &["journey", "md"] };
        let sidecar = sidecar_of(path);
        let is_shared =
            self.read(&sidecar)?.is_some() && others.iter().any(|extension| path.with_extension(extension).is_file());
        self.gather(&sidecar, if is_shared { Staleness::WhereItApplies } else { Staleness::Always }, &mut gathering)?;
        for file in self.changes_files.clone() {
            self.gather(&file, Staleness::UnlessNeededElsewhere, &mut gathering)?;
        }

        // A file that is loaded in two ways counts once, in the stricter.
        let mut rules = gathering.set.rules;
        rules.sort_by_key(|(_, staleness)| std::cmp::Reverse(*staleness));
        let mut seen = HashSet::new();
        rules.retain(|(rule, _)| seen.insert(Arc::as_ptr(rule)));
        Ok(RuleSet { rules, ..gathering.set })
    }

    /// One file with what it includes, for either kind of target.
    pub fn load_file(&mut self, path: &Path) -> Result<RuleSet> {
        let mut gathering = IncludeWalk::new(None);
        self.gather(path, Staleness::Always, &mut gathering).map(|()| gathering.set)
    }

    /// Every error in every file that was loaded.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.errors.into_iter().collect()
    }

    fn read(&mut self, path: &Path) -> Result<Option<Arc<RuleFile>>> {
        if let Some(known) = self.files.get(path) {
            return Ok(known.clone());
        }
        let name = display_path(path, &self.root);
        let read = path.is_file().then(|| match read_text(path, &name) {
            Ok(text) => Ok(parse(&text, &name)),
            Err(Error::Invalid(errors)) => Ok((RuleFile::default(), errors)),
            Err(other) => Err(other),
        });
        let file = read.transpose()?.map(|(file, errors)| {
            self.errors.extend(errors);
            Arc::new(file)
        });
        self.files.insert(path.to_owned(), file.clone());
        Ok(file)
    }

    fn gather(&mut self, path: &Path, staleness: Staleness, gathering: &mut IncludeWalk) -> Result<()> {
        let Some(file) = self.read(path)?.filter(|_| gathering.visited.insert((path.to_owned(), staleness))) else {
            return Ok(());
        };
        let dialect = gathering.set.dialect;
        for rule in &file.rules {
            // `header NAME` and `body PATH` happen to read as selectors too.
            let is_for_http =
                matches!(rule.http_target, Ok(Target::Header(_) | Target::Body(_) | Target::Binary | Target::Request))
                    && !rule.names_a_look();
            let is_for_the_other = if dialect == Dialect::Journey {
                is_for_http
            } else {
                rule.http_target.is_err() && rule.journey_target.is_ok()
            };
            if staleness == Staleness::Always || gathering.takes_both_kinds || !is_for_the_other {
                self.errors
                    .extend(target_error(rule, dialect).filter(|_| !(gathering.takes_both_kinds && is_for_the_other)));
                gathering.set.rules.push((rule.clone(), staleness));
            }
        }
        gathering.chain.push(path.to_owned());
        for include in &file.includes {
            match self.resolve(include, &gathering.chain) {
                Ok(included) if include.is_optional => {
                    self.gather(&included, Staleness::WhereItApplies, gathering)?;
                    gathering.set.optional_files.insert(included);
                }
                Ok(included) => {
                    self.gather(&included, Staleness::Never, gathering)?;
                    gathering.set.required_files.insert(included);
                }
                Err(message) => drop(self.errors.insert(Diagnostic::new(
                    &display_path(path, &self.root),
                    include.line,
                    message,
                    &include.source,
                ))),
            }
        }
        gathering.chain.pop();
        Ok(())
    }

    fn resolve(&self, include: &Include, chain: &[PathBuf]) -> Result<PathBuf, String> {
        let path = resolve_within(&self.root, chain.last().expect("the including file"), &include.path)?;
        if chain.contains(&path) {
            Err(format!("{} includes itself", display_path(&path, &self.root)))
        } else if chain.len() >= MAX_INCLUDE_CHAIN {
            Err(format!("includes are nested more than {MAX_INCLUDE_CHAIN} deep"))
        } else if path.is_dir() {
            Err(format!("{} is a folder", include.path))
        } else if !include.is_optional && !path.is_file() {
            Err(format!("there is no file {}; write include? if it may be missing", display_path(&path, &self.root)))
        } else {
            Ok(path)
        }
    }
}
