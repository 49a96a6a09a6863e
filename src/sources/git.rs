//! What a run asks of git.

use std::path::Path;
use std::process::Command;

use crate::support::error::{Error, Result};
use crate::support::files::decode_text;

/// What git prints, or else its complaint. `flag` is the option that needs it.
pub fn git(root: &Path, flag: &str, arguments: &[&str]) -> Result<Result<Vec<u8>, String>> {
    let output = Command::new("git").args(arguments).current_dir(root).output();
    let output = output.map_err(|error| Error::Broken(format!("{flag} needs git: {error}")))?;
    let complaint = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    Ok(if output.status.success() { Ok(output.stdout) } else { Err(complaint) })
}

fn first_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().to_owned()
}

/// None if no branch is checked out, or there is no git.
pub fn current_branch(root: &Path) -> Option<String> {
    // GitHub checks a pull request out as a commit that no branch points to.
    std::env::var("GITHUB_HEAD_REF").ok().filter(|name| !name.is_empty()).or_else(|| {
        let output = git(root, "", &["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()?.ok()?;
        Some(first_line(&output))
    })
}

/// What `--base` names.
pub struct Base<'a> {
    root: &'a Path,
    /// The revision, and the commit at which this branch left it: the branch still has files that were deleted since.
    commits: Vec<String>,
}

impl<'a> Base<'a> {
    pub fn find(root: &'a Path, revision: &str) -> Result<Base<'a>> {
        let commit = format!("{revision}^{{commit}}");
        let commit =
            git(root, "--base", &["rev-parse", "--verify", "--end-of-options", &commit])?.map_err(|complaint| {
                Error::Usage(format!(
                    "--base: git knows no commit {revision} here; a shallow clone must fetch it first ({complaint})"
                ))
            })?;
        let mut commits = vec![first_line(&commit)];
        // A shallow clone may not reach back to it.
        let fork = git(root, "--base", &["merge-base", &commits[0], "HEAD"])?.ok();
        commits.extend(fork.as_deref().map(first_line));
        commits.dedup();
        Ok(Base { root, commits })
    }

    /// The text of a file in each of the commits that has it. `name` is its path from the root.
    pub fn versions_of(&self, name: &str) -> Result<Vec<String>> {
        let mut versions = Vec::new();
        for commit in &self.commits {
            let bytes = git(self.root, "--base", &["cat-file", "blob", &format!("{commit}:./{name}")])?.ok();
            versions.extend(bytes.and_then(|bytes| decode_text(&bytes, name).ok()));
        }
        Ok(versions)
    }
}
