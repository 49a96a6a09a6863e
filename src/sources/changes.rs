//! `--changed-only`: which scripts a branch's edits may concern.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::git::git;
use super::pages::PAGES_JOURNEY;
use super::project::Project;
use super::script::Script;
use crate::support::error::{Error, Result};

pub struct Changes<'a> {
    project: &'a Project,
    files: HashSet<PathBuf>,
    /// A rule file has changed that is no one script's own, so any of them may load it.
    has_shared_rules: bool,
}

impl<'a> Changes<'a> {
    pub fn since(revision: &str, project: &'a Project, all: &[Script]) -> Result<Changes<'a>> {
        let files = changed_files(&project.root, revision)?;
        let pages = project.home.join(PAGES_JOURNEY);
        let owners = all.iter().flat_map(Script::with_hooks).map(|script| &script.path).chain([&pages]);
        let owned: HashSet<PathBuf> = owners.flat_map(|path| own_rules(project, path)).collect();
        let is_shared = |file: &PathBuf| file.to_string_lossy().ends_with(".differences") && !owned.contains(file);
        Ok(Changes { project, has_shared_rules: files.iter().any(is_shared), files })
    }

    /// Whether the script at `path` or its rules have changed.
    pub fn touch(&self, path: &Path) -> bool {
        self.has_shared_rules
            || self.files.contains(path)
            || own_rules(self.project, path).iter().any(|file| self.files.contains(file))
    }

    pub fn concern(&self, script: &Script) -> bool {
        script.with_hooks().any(|part| self.touch(&part.path))
            || script.inputs(&self.project.root).iter().any(|file| self.files.contains(file))
    }
}

fn own_rules(project: &Project, script: &Path) -> [PathBuf; 2] {
    [script.with_extension("differences"), project.recorded_rules_of(script)]
}

/// Since the branch left `revision`, with what is not committed yet.
fn changed_files(root: &Path, revision: &str) -> Result<HashSet<PathBuf>> {
    let git = |arguments: &[&str]| match git(root, "--changed-only", arguments)? {
        Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
        Err(complaint) => Err(Error::Usage(format!("--changed-only {revision}: {complaint}"))),
    };
    let start = git(&["merge-base", "--end-of-options", revision, "HEAD"])?;
    let listed = git(&["diff", "--name-only", "--relative", "-z", start.trim()])?
        + &git(&["ls-files", "--others", "--exclude-standard", "-z"])?;
    Ok(listed.split_terminator('\0').map(|name| root.join(name)).collect())
}
