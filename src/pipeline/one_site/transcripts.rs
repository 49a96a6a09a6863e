//! Verified transcripts: comparing with them, and accepting or rejecting what a test received.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::capture::model::{Capture, Content, Failure, FailureCause, FailureKind, Note, NoteKind, Section};
use crate::capture::transcript::{journey, responses};
use crate::diff::normalize::{Addresses, tidy_logs};
use crate::diff::{DiffOptions, Difference, diff_captures};
use crate::sources::discovery::Suite;
use crate::sources::project::Project;
use crate::sources::script::{Script, language_of};
use crate::sources::site::Site;
use crate::support::error::{Error, Result};
use crate::support::files::{DEFAULT_ARTIFACTS, display_path, lock_project, read_text, write_atomically};
use crate::verdict::unjudged::UnjudgedResult;

const VERIFIED_FOLDER: &str = ".snapshots";
const RECEIVED_FOLDER: &str = "received";

pub struct Transcripts<'a> {
    pub project: &'a Project,
    pub variant: Option<String>,
    /// What is received becomes the verified file at once.
    pub accepts: bool,
    /// Of the run's one site.
    pub addresses: OnceLock<Addresses>,
}

/// A transcript that differs from its verified file, or has none.
pub struct Pending {
    pub received: PathBuf,
    pub verified: PathBuf,
    /// `area/name`, with its variant.
    pub id: String,
}

fn read_back(text: &str, path: &Path, name: &str) -> Result<Capture> {
    let is_journey = path.extension().is_some_and(|extension| extension == "journey");
    let sections: Vec<Section> = if is_journey { journey::parse(text, name) } else { responses::parse(text, name) }?;
    let mut capture = Capture { sections, ..Capture::default() };
    tidy_logs(&mut capture);
    Ok(capture)
}

fn differences(verified: &Capture, received: &Capture) -> Result<Vec<Difference>> {
    Ok(diff_captures(verified, received, DiffOptions::default()).map_err(Error::Broken)?.differences)
}

fn safe_name(name: &str) -> String {
    name.replace(|c: char| !(c.is_ascii_alphanumeric() || "._-".contains(c)), "_")
}

fn extension_for(script: &Script) -> &'static str {
    if script.journey().is_some() { "journey" } else { "responses" }
}

fn received_folder(project: &Project) -> PathBuf {
    project.home.join(DEFAULT_ARTIFACTS).join(RECEIVED_FOLDER)
}

fn all_files(folder: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries = walk.standard_filters(false).sort_by_file_path(Path::cmp).build().flatten();
    entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
}

impl Transcripts<'_> {
    /// The script's folder and name, as its transcripts have them.
    fn stem(&self, script: &Script) -> PathBuf {
        // A fence has its number in its id.
        let name = if language_of(&script.path).is_some() {
            script.path.file_stem().unwrap_or_default().to_string_lossy()
        } else {
            script.id.rsplit('/').next().unwrap_or_default().into()
        };
        script.folder().strip_prefix(&self.project.home).unwrap_or(Path::new("elsewhere")).join(safe_name(&name))
    }

    /// Two scripts with one transcript would each overwrite what the other accepted.
    pub fn check_names(&self, suite: &Suite) -> Result<()> {
        let mut compared_files = HashMap::new();
        for script in &suite.scripts {
            if let Some(other) = compared_files.insert((self.stem(script), extension_for(script)), &script.file) {
                return Err(Error::Usage(format!("{other} and {} would share a transcript: rename one", script.file)));
            }
        }
        Ok(())
    }

    pub fn verify(
        &self,
        script: &Script,
        suffix: &str,
        mut capture: Capture,
        site: &Site,
        result: &mut UnjudgedResult,
    ) -> Result<()> {
        let project = self.project;
        self.addresses.get_or_init(|| Addresses::of_transcript(site)).scrub(&mut capture, site);
        for scrubber in &project.config.scrubbers {
            capture.edit_text(&|text| scrubber.apply(text));
        }
        let text = match script.journey() {
            Some(_) => journey::render(&capture.sections),
            None => responses::render(&capture.sections),
        };
        let extension = extension_for(script);
        let variant =
            self.variant.iter().map(|variant| format!(".{variant}")).collect::<String>() + &suffix.replace('@', ".");
        let file = |folder: PathBuf, kind: &str| {
            PathBuf::from(format!("{}{variant}.{kind}.{extension}", folder.join(self.stem(script)).display()))
        };
        let (verified, received) =
            (file(project.home.join(VERIFIED_FOLDER), "verified"), file(received_folder(project), "received"));
        let name = project.name_of(&verified);

        // Both are read back from text, so that they have lost the same things.
        let mut now = read_back(&text, &verified, &name)?;
        let lines = capture.sections.iter().filter(|section| !matches!(section.content, Content::Screenshot(_)));
        now.sections.iter_mut().zip(lines).for_each(|(section, live)| section.line = live.line);
        let before = verified.exists().then(|| read_back(&read_text(&verified, &name)?, &verified, &name));
        let found = before.map(|before| differences(&before?, &now));
        if self.accepts && !matches!(&found, Some(Ok(found)) if found.is_empty()) {
            write_atomically(&verified, text.as_bytes())?;
        } else {
            let problem = match found {
                None => Some(format!("there is no {name} yet")),
                Some(Err(Error::Invalid(errors))) => Some(format!("{}: {}", errors[0].location, errors[0].message)),
                Some(found) => {
                    result.differences = found?;
                    None
                }
            };
            if let Some(message) = problem {
                let cause = Some(FailureCause::Unverified);
                let failure = Failure { cause, ..Failure::new(FailureKind::Step, "verify", message) };
                result.outcome.add_failure(script, None, failure, None);
            }
        }
        if result.differences.is_empty() && result.outcome.failures.is_empty() {
            // There is one only if the last test failed.
            let _ = std::fs::remove_file(received);
            return Ok(());
        }
        let _lock = lock_project(&project.home)?;
        write_atomically(&received, text.as_bytes())
    }

    /// A note for each verified file that belongs to no script.
    pub fn orphans(&self, suite: &Suite) -> Vec<Note> {
        let folder = self.project.home.join(VERIFIED_FOLDER);
        let stems: HashSet<(PathBuf, &str)> =
            suite.scripts.iter().map(|script| (folder.join(self.stem(script)), extension_for(script))).collect();
        let has_script = |path: &PathBuf| {
            let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
            let without_last_part = |path: &PathBuf| path.extension().map(|_| path.with_extension(""));
            std::iter::successors(Some(path.clone()), without_last_part).any(|stem| stems.contains(&(stem, extension)))
        };
        let orphans = all_files(&folder)
            .into_iter()
            .filter(|path| path.to_string_lossy().contains(".verified.") && !has_script(path));
        orphans
            .map(|path| {
                Note::new(
                    NoteKind::NotCompared,
                    format!("{} is an orphan: no journey has it", self.project.name_of(&path)),
                )
            })
            .collect()
    }
}

impl Pending {
    /// Those that `ids` name, or all with no ids.
    pub fn find(project: &Project, ids: &[String]) -> Result<Vec<Pending>> {
        let folder = received_folder(project);
        let pending = |received: PathBuf| {
            let relative = display_path(&received, &folder);
            let (stem, extension) = relative.rsplit_once(".received.")?;
            let verified = project.home.join(VERIFIED_FOLDER).join(format!("{stem}.verified.{extension}"));
            Some(Pending { id: stem.strip_prefix("journeys/").unwrap_or(stem).to_owned(), verified, received })
        };
        let mut all: Vec<Pending> = all_files(&folder).into_iter().filter_map(pending).collect();
        let names = |id: &String, it: &Pending| {
            let (folder, name) = id.split_at(id.rfind('/').map_or(0, |slash| slash + 1));
            let stem = format!("{folder}{}", safe_name(name));
            it.id.strip_prefix(&stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(unknown) = ids.iter().find(|id| !all.iter().any(|it| names(id, it))) {
            return Err(Error::Usage(format!("no transcript of {unknown} is waiting")));
        }
        all.retain(|it| ids.is_empty() || ids.iter().any(|id| names(id, it)));
        Ok(all)
    }

    /// The verified text, which is empty if there is none, and the received text.
    pub fn texts(&self, project: &Project) -> Result<[String; 2]> {
        let read =
            |path: &Path| if path.exists() { read_text(path, &project.name_of(path)) } else { Ok(String::new()) };
        Ok([read(&self.verified)?, read(&self.received)?])
    }

    pub fn accept(&self, project: &Project) -> Result<()> {
        let _lock = lock_project(&project.home)?;
        match std::fs::read(&self.received) {
            Ok(text) => write_atomically(&self.verified, &text).and_then(|()| self.reject()),
            // Another run was quicker.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Error::file("read", &self.received)(error)),
        }
    }

    pub fn reject(&self) -> Result<()> {
        std::fs::remove_file(&self.received).map_err(Error::file("remove", &self.received))
    }
}
