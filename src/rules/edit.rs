//! Adds rules to a file and takes them out, leaving everything else in it as it is.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use url::Url;

use super::parse::{parse, parse_rule};
use super::syntax::RuleIdentity;
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, read_text, write_atomically};

const RECORDING_COMMENT: &str = "# recorded against ";

/// How many rules a recording wrote, and how many it took out.
pub struct Recorded {
    pub added: usize,
    pub replaced: usize,
}

/// While one exists, no other run edits this project's files.
pub struct RuleEditor {
    root: PathBuf,
    _lock: File,
}

pub fn rules_in(text: &str) -> HashSet<RuleIdentity> {
    parse(text, "").0.rules.iter().map(|rule| rule.identity()).collect()
}

/// `text` with the rules, each a heading and a line, at its end.
fn with_rules<'a>(text: &str, target: &str, rules: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut sections: BTreeMap<&str, String> = BTreeMap::new();
    for (heading, line) in rules {
        *sections.entry(heading).or_insert_with(|| format!("## {heading}\n")) += &format!("{line}\n");
    }
    if sections.is_empty() {
        return text.to_owned();
    }
    let before = if text.trim().is_empty() { String::new() } else { format!("{}\n\n", text.trim_end_matches('\n')) };
    let sections: Vec<String> = sections.into_values().collect();
    format!("{before}{RECORDING_COMMENT}{}\n{}", shareable_name(target), sections.join("\n"))
}

/// `text` without these rules and the sections that they leave empty, and how many rules went.
fn without_rules(text: &str, rules: &HashSet<RuleIdentity>) -> (String, usize) {
    if rules.is_empty() {
        return (text.to_owned(), 0);
    }
    let file = parse(text, "").0;
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let going = file.rules.iter().filter(|rule| rules.contains(&rule.identity()));
    let mut doomed: HashSet<usize> = going.map(|rule| rule.location.line).collect();
    let count = doomed.len();
    let rule_lines: Vec<usize> = file.rules.iter().map(|rule| rule.location.line).collect();
    let ends = file.heading_lines.iter().skip(1).copied().chain([lines.len() + 1]);
    for (start, end) in file.heading_lines.iter().copied().zip(ends) {
        let rules_before = |limit: usize| rule_lines.partition_point(|line| *line < limit);
        let own = &rule_lines[rules_before(start)..rules_before(end)];
        if let Some(last) = own.last().filter(|_| own.iter().all(|line| doomed.contains(line))) {
            // Comments after its last rule belong to the next section.
            let blank = (last + 1..end).take_while(|line| lines[line - 1].trim().is_empty());
            doomed.extend((start..=*last).chain(blank));
        }
    }
    let mut remaining =
        (1..).zip(lines).filter(|(number, _)| !doomed.contains(number)).map(|(_, line)| line).peekable();
    let mut kept = String::new();
    while let Some(line) = remaining.next() {
        let heads_a_section = remaining.peek().is_some_and(|next| next.starts_with("##"));
        if heads_a_section || !line.starts_with(RECORDING_COMMENT) {
            kept += line;
        }
    }
    match kept.trim_end_matches('\n') {
        _ if count == 0 => (text.to_owned(), 0),
        "" => (String::new(), count),
        rest => (format!("{rest}\n"), count),
    }
}

/// Rule files are checked in, so of a site's address they get no local path, password, path or query.
fn shareable_name(site: &str) -> String {
    let is_name = site.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    match Url::parse(site) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url.origin().ascii_serialization(),
        _ if is_name && !site.is_empty() => site.to_owned(),
        _ => "the target".to_owned(),
    }
}

impl RuleEditor {
    pub fn open(root: &Path) -> Result<RuleEditor> {
        Ok(RuleEditor { root: root.to_owned(), _lock: crate::support::files::lock_project(root)? })
    }

    /// Appends each rule under its heading, unless it is there already, and deletes the `outgrown` ones in the same step.
    pub fn record(
        &self,
        path: &Path,
        target: &str,
        rules: &[(String, String)],
        outgrown: &HashSet<RuleIdentity>,
    ) -> Result<Recorded> {
        let identity = |heading: &str, line: &str| {
            (heading.to_owned(), parse_rule(heading, line).map_or_else(|| line.to_owned(), |rule| rule.text))
        };
        let lines = rules.iter().flat_map(|(heading, rule)| rule.lines().map(move |line| (&**heading, line)));
        let mut new: Vec<(RuleIdentity, &str)> = lines.map(|(heading, line)| (identity(heading, line), line)).collect();
        let mut outgrown = outgrown.clone();
        for (identity, _) in &new {
            outgrown.remove(identity);
        }
        let mut recorded = Recorded { added: 0, replaced: 0 };
        self.edit(path, |text| {
            let (text, replaced) = without_rules(text, &outgrown);
            let mut known = rules_in(&text);
            new.retain(|(identity, _)| known.insert(identity.clone()));
            recorded = Recorded { added: new.len(), replaced };
            let new = new.iter().map(|((heading, _), line)| (&**heading, *line));
            with_rules(&text, target, new)
        })?;
        Ok(recorded)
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
    pub fn prune(&self, path: &Path, stale: &HashSet<RuleIdentity>) -> Result<usize> {
        let mut count = 0;
        self.edit(path, |text| {
            let (kept, deleted) = without_rules(text, stale);
            count = deleted;
            kept
        })?;
        Ok(count)
    }

    /// Deletes a file that has no rule and no include, with its comments. Returns whether it did.
    pub fn delete_if_empty(&self, path: &Path) -> Result<bool> {
        let file = parse(&read_text(path, &display_path(path, &self.root))?, "").0;
        let is_empty = file.rules.is_empty() && file.includes.is_empty() && !path.is_symlink();
        if is_empty {
            std::fs::remove_file(path).map_err(Error::file("delete", path))?;
        }
        Ok(is_empty)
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
