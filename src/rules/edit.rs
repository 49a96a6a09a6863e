//! Adds rules to a file and takes them out, leaving everything else in it as it is.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::parse::parse;
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, read_text, write_atomically};
use crate::support::wording::printable;

/// While one exists, no other run edits this project's files.
pub struct RuleEditor {
    root: PathBuf,
    _lock: File,
}

impl RuleEditor {
    pub fn open(root: &Path) -> Result<RuleEditor> {
        Ok(RuleEditor { root: root.to_owned(), _lock: crate::support::files::lock_project(root)? })
    }

    /// Appends each rule under its heading, unless it is there already. Returns how many it added.
    pub fn record(&self, path: &Path, target: &str, rules: &[(String, String)]) -> Result<usize> {
        let mut added = 0;
        self.edit(path, |text| {
            let identity = |heading: &str, line: &str| {
                let rule = parse(&format!("## *\n{line}"), "").0.rules.pop();
                (heading.to_owned(), rule.map_or_else(|| line.to_owned(), |rule| rule.text.clone()))
            };
            let known = parse(text, "").0.rules;
            let mut known: HashSet<(String, String)> = known.iter().map(|rule| rule.identity()).collect();
            let lines = rules.iter().flat_map(|(heading, rule)| rule.lines().map(move |line| (heading, line)));
            let mut new: Vec<(&String, &str)> =
                lines.filter(|(heading, line)| known.insert(identity(heading, line))).collect();
            new.sort_by_key(|(heading, _)| *heading);
            added = new.len();
            if new.is_empty() {
                return text.to_owned();
            }
            let sections = new.chunk_by(|one, next| one.0 == next.0).map(|section| {
                section.iter().fold(format!("## {}\n", section[0].0), |text, (_, line)| text + line + "\n")
            });
            let before =
                if text.trim().is_empty() { String::new() } else { format!("{}\n\n", text.trim_end_matches('\n')) };
            format!("{before}# recorded against {}\n{}", printable(target), sections.collect::<Vec<_>>().join("\n"))
        })?;
        Ok(added)
    }

    /// Makes `sidecar` load `recorded`, which lies in the root.
    pub fn include(&self, sidecar: &Path, recorded: &Path) -> Result<()> {
        let path = format!("//{}", display_path(recorded, &self.root));
        self.edit(sidecar, |text| match parse(text, "").0.includes.iter().any(|include| include.path == path) {
            true => text.to_owned(),
            false if path.contains(char::is_whitespace) => format!("include? \"{path}\"\n{text}"),
            false => format!("include? {path}\n{text}"),
        })
    }

    /// Deletes the rules with these headings and texts, and each section that this leaves empty. Returns how many.
    pub fn prune(&self, path: &Path, stale: &HashSet<(String, String)>) -> Result<usize> {
        let mut count = 0;
        self.edit(path, |text| {
            let file = parse(text, "").0;
            let lines: Vec<&str> = text.split_inclusive('\n').collect();
            let is_stale = |rule: &&std::sync::Arc<super::syntax::Rule>| stale.contains(&rule.identity());
            let mut doomed: HashSet<usize> =
                file.rules.iter().filter(is_stale).map(|rule| rule.location.line).collect();
            count = doomed.len();
            let rule_lines: Vec<usize> = file.rules.iter().map(|rule| rule.location.line).collect();
            let ends = file.heading_lines.iter().skip(1).copied().chain([lines.len() + 1]);
            for (start, end) in file.heading_lines.iter().copied().zip(ends) {
                let own = &rule_lines
                    [rule_lines.partition_point(|line| *line < start)..rule_lines.partition_point(|line| *line < end)];
                if let Some(last) = own.last().filter(|_| own.iter().all(|line| doomed.contains(line))) {
                    // Comments after its last rule belong to the next section.
                    let blank = (last + 1..end).take_while(|line| lines[line - 1].trim().is_empty());
                    doomed.extend((start..=*last).chain(blank));
                }
            }
            let kept: Vec<&str> =
                (1..).zip(&lines).filter(|(number, _)| !doomed.contains(number)).map(|(_, line)| *line).collect();
            let heads_nothing = |index: usize| {
                kept[index].starts_with("# recorded against ")
                    && kept.get(index + 1).is_none_or(|next| !next.starts_with("##"))
            };
            let kept: String =
                (0..kept.len()).filter(|index| !heads_nothing(*index)).map(|index| kept[index]).collect();
            match kept.trim_end_matches('\n') {
                _ if count == 0 => text.to_owned(),
                "" => String::new(),
                rest => format!("{rest}\n"),
            }
        })?;
        Ok(count)
    }

    /// `change` sees and gives LF line ends; the file keeps its own.
    fn edit(&self, path: &Path, change: impl FnOnce(&str) -> String) -> Result<()> {
        let (path, text) = match path.canonicalize() {
            Ok(real) => (real, read_text(path, &display_path(path, &self.root))?),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => (path.to_owned(), String::new()),
            Err(error) => return Err(Error::file("read", path)(error)),
        };
        let before = text.replace("\r\n", "\n").replace('\r', "\n");
        let after = change(&before);
        if after == before {
            return Ok(());
        }
        write_atomically(&path, if text.contains("\r\n") { after.replace('\n', "\r\n") } else { after }.as_bytes())
    }
}
