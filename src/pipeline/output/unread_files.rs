//! The journeys that did not run, or not to their end. A rule that one of them may need is not taken out.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::recording::{Usages, compared_file_at, load_rules, pages_file};
use crate::rules::{Rule, Staleness, sidecar_of};
use crate::sources::discovery::files_below;
use crate::sources::project::{COMPARE_FOLDER, Project};
use crate::sources::script::{Script, ScriptBody, language_of};
use crate::support::diagnostic::Location;
use crate::support::error::Result;
use crate::verdict::unjudged::ComparedFile;

/// What a comparison reads at the end of any journey.
const IMPLICIT_HEADINGS: [&str; 2] = ["errors", "later"];

/// For each rule, the first such file that may need it.
pub struct UnreadFiles(HashMap<Location, ComparedFile>);

impl UnreadFiles {
    pub fn find(project: &Project, usages: &Usages) -> Result<UnreadFiles> {
        let on_disk = scripts_beside(project, usages.keys().copied())?;
        let pages = Some(pages_file(project)).filter(|pages| sidecar_of(&project.root.join(&pages.file)).exists());
        let absent = on_disk.into_iter().chain(pages).filter(|compared_file| !usages.contains_key(compared_file));
        let absent = load_rules(project, absent)?;
        let unfinished = usages.iter().filter(|(_, usage)| !usage.is_complete);
        let mut needs = HashMap::new();
        for (compared_file, set) in absent.iter().chain(unfinished.map(|(file, usage)| (*file, usage.rules))) {
            let reads = Reads::of(project, compared_file);
            for (rule, staleness) in &set.rules {
                // Every file loads the changes folder, so loading a rule from there is no sign of needing it.
                if *staleness != Staleness::UnlessNeededElsewhere || reads.may_be_under(rule) {
                    needs.entry(rule.location.clone()).or_insert_with(|| compared_file.clone());
                }
            }
        }
        Ok(UnreadFiles(needs))
    }

    pub fn that_may_need(&self, rule: &Rule) -> Option<&ComparedFile> {
        self.0.get(&rule.location)
    }
}

/// What a file would have read.
enum Reads {
    Pages,
    Headings(Vec<String>),
    /// It does not parse.
    Unknown,
}

impl Reads {
    fn of(project: &Project, compared_file: &ComparedFile) -> Reads {
        if *compared_file == pages_file(project) {
            return Reads::Pages;
        }
        let Ok(scripts) = Script::load(project, &project.root.join(&compared_file.file), true) else {
            return Reads::Unknown;
        };
        let mut headings = Vec::new();
        for script in scripts.iter().flat_map(Script::with_hooks) {
            match &script.body {
                ScriptBody::Http(file) => headings.extend(file.requests.iter().map(|it| it.heading.clone())),
                ScriptBody::Journey(journey) => {
                    headings.extend(journey.steps.iter().map(|it| it.heading.clone()));
                    headings.extend(IMPLICIT_HEADINGS.map(String::from));
                }
            }
        }
        Reads::Headings(headings)
    }

    fn may_be_under(&self, rule: &Rule) -> bool {
        match self {
            // A page's headings start with its path.
            Reads::Pages => {
                rule.heading.is_none() || rule.heading_text().trim_start_matches('`').starts_with(['/', '*'])
            }
            Reads::Headings(headings) => headings.iter().any(|heading| rule.applies_under(heading)),
            Reads::Unknown => true,
        }
    }
}

/// The scripts in the compare folder, and in each top folder from which `--journeys` picked one of `ran`.
fn scripts_beside<'a>(project: &Project, ran: impl Iterator<Item = &'a ComparedFile>) -> Result<Vec<ComparedFile>> {
    let usual = project.home.join(COMPARE_FOLDER);
    let elsewhere =
        ran.map(|compared_file| project.root.join(&compared_file.file)).filter(|path| !path.starts_with(&usual));
    let top_folder = |path: PathBuf| {
        let folders = path.ancestors().skip(1);
        folders.take_while(|folder| !project.home.starts_with(folder)).last().or(path.parent()).map(Path::to_owned)
    };
    let mut compared_files = Vec::new();
    for folder in elsewhere.filter_map(top_folder).chain([usual.clone()]).collect::<BTreeSet<_>>() {
        let scripts = files_below(&folder)?.into_iter().filter(|path| language_of(path).is_some());
        compared_files.extend(scripts.map(|path| compared_file_at(project, &path)));
    }
    Ok(compared_files)
}
