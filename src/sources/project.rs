//! Where a project's files are.

use std::path::{Path, PathBuf};

use super::config::Config;
use crate::support::error::{Error, Result};
use crate::support::files::{display_path, normalize, read_text};

pub const COMPARE_FOLDER: &str = "journeys/compare";
pub const CONFIG_FILE: &str = "journeys.toml";

pub struct Project {
    /// What relative paths on the command line start from.
    pub working_folder: PathBuf,
    /// The repository: includes may not leave it, and messages name files from it.
    pub root: PathBuf,
    /// The folder with `journeys.toml`, `journeys/`, `rules/` and `.snapshots/`; usually the root.
    pub home: PathBuf,
    pub config: Config,
}

impl Project {
    pub fn find(working_folder: &Path) -> Result<Project> {
        let working_folder =
            normalize(&std::path::absolute(working_folder).map_err(Error::file("find", working_folder))?);
        let nearest = |holds: &dyn Fn(&Path) -> bool| working_folder.ancestors().find(|folder| holds(folder));
        let repository = nearest(&|folder| folder.join(".git").exists());
        let is_inside = |folder: &&Path| repository.is_none_or(|repository| folder.starts_with(repository));
        let configured = nearest(&|folder| folder.join(CONFIG_FILE).is_file()).filter(is_inside);
        let root = repository.or(configured).unwrap_or(&working_folder).to_owned();
        let with_journeys =
            nearest(&|folder| folder.join("journeys").is_dir()).filter(|folder| folder.starts_with(&root));
        let home = configured.or(with_journeys).unwrap_or(&root).to_owned();
        let config = match configured.map(|folder| folder.join(CONFIG_FILE)) {
            Some(path) => Config::parse(&read_text(&path, &display_path(&path, &root))?, &display_path(&path, &root))?,
            None => Config::default(),
        };
        Ok(Project { working_folder, root, home, config })
    }

    /// A path from the command line, made absolute.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        normalize(&self.working_folder.join(path))
    }

    /// The file that a setting of `journeys.toml` names.
    pub fn configured_file(&self, setting: &str, path: &Path) -> Result<PathBuf> {
        let path = normalize(&self.home.join(path));
        if !path.is_file() {
            return Err(Error::Usage(format!("{CONFIG_FILE}: the {setting} {} does not exist", self.name_of(&path))));
        }
        Ok(path)
    }

    pub fn name_of(&self, path: &Path) -> String {
        display_path(path, &self.root)
    }

    /// `path` under `journeys/`, or else under the home folder, without its extension: `area/name`.
    pub fn id_of(&self, path: &Path) -> String {
        let starts = [self.home.join("journeys"), self.home.clone(), self.root.clone()];
        let outside = || path.parent().and_then(Path::parent).unwrap_or(Path::new(""));
        let start = starts.iter().map(PathBuf::as_path).find(|start| path.starts_with(start)).unwrap_or_else(outside);
        display_path(&path.with_extension(""), start)
    }

    /// Where a bare `--record` writes the rules of the script at `path`.
    pub fn recorded_rules_of(&self, path: &Path) -> PathBuf {
        self.home.join("rules").join(self.id_of(path)).with_added_extension("differences")
    }
}
