use std::path::{Path, PathBuf};

use include_dir::Dir;

use crate::pipeline::compare::compare;
use crate::pipeline::options::{CompareOptions, RuleDestination, RunOptions};
use crate::pipeline::{Silent, block_on};
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::support::files::DEFAULT_ARTIFACTS;
use crate::verdict::model::{Report, Standing};
use crate::verdict::unjudged::ImageMode;

/// A comparison of two sites, with the defaults of `journeys compare`.
///
/// ```no_run
/// use journeys::{Comparison, ImageMode};
///
/// let report = Comparison::new("https://shop.example", "target/site")
///     .pages("pages.txt")
///     .image_diff(ImageMode::Fail)
///     .run()?;
/// for change in &report.changes {
///     println!("{}", change.summary);
/// }
/// # Ok::<(), journeys::Error>(())
/// ```
#[must_use]
pub struct Comparison {
    folder: PathBuf,
    embedded: Option<&'static Dir<'static>>,
    allow: Vec<String>,
    run: RunOptions,
    options: CompareOptions,
}

impl Comparison {
    /// Each site is a name from `journeys.toml`, a URL or a folder.
    pub fn new(baseline: impl Into<String>, target: impl Into<String>) -> Comparison {
        let options =
            CompareOptions { sites: [Some(baseline.into()), Some(target.into())], ..CompareOptions::default() };
        Comparison { folder: ".".into(), embedded: None, allow: Vec::new(), run: RunOptions::default(), options }
    }

    /// Runs as if started in `folder`.
    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder = folder.as_ref().to_owned();
        self
    }

    /// Runs the journeys in this file, folder or glob, and not those in `journeys/compare`. May be repeated.
    pub fn journeys(mut self, pattern: impl Into<String>) -> Self {
        self.run.selection.journeys.push(pattern.into());
        self
    }

    /// Takes the project's own files from the program: a folder that holds `journeys/`, and perhaps `rules/` and
    /// `journeys.toml`. Sites, page lists and artifacts are still found from the working folder.
    pub fn embedded(mut self, project: &'static Dir<'static>) -> Self {
        self.embedded = Some(project);
        self
    }

    /// Compares the pages that `list` names, one on each line.
    pub fn pages(mut self, list: impl AsRef<Path>) -> Self {
        self.options.pages.list = Some(list.as_ref().to_owned());
        self
    }

    /// Compares every page that the sitemaps or the links lead to.
    pub fn crawl(mut self) -> Self {
        self.options.pages.crawl = true;
        self
    }

    /// What a difference in pixels means for the verdict.
    pub fn image_diff(mut self, mode: ImageMode) -> Self {
        self.options.image_mode = Some(mode);
        self
    }

    /// Compares pages only as they load, as `--no-explore` does.
    pub fn no_explore(mut self) -> Self {
        self.options.no_explore = true;
        self
    }

    /// Lets pages load from this host, and so from no host that is not allowed. May be repeated.
    pub fn allow(mut self, host_pattern: impl Into<String>) -> Self {
        self.allow.push(host_pattern.into());
        self
    }

    /// Turns a feature on for `@requires` and `feature` blocks. May be repeated.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.run.context.features.get_or_insert_default().push(name.into());
        self
    }

    /// Where reports and images go.
    pub fn artifacts(mut self, folder: impl AsRef<Path>) -> Self {
        self.run.outputs.artifacts = Some(folder.as_ref().to_owned());
        self
    }

    /// Writes a rule for each unexplained difference, as a bare `--record` does.
    pub fn record(mut self) -> Self {
        self.options.edits.record = Some(RuleDestination::Own);
        self
    }

    /// Deletes the recorded rules that are stale, as a bare `--prune` does.
    pub fn prune(mut self) -> Self {
        self.options.edits.prune = Some(RuleDestination::Own);
        self
    }

    /// Lets no stale rule fail that was already there at this git revision, as `--base` does.
    pub fn base(mut self, revision: impl Into<String>) -> Self {
        self.options.edits.base = Some(revision.into());
        self
    }

    /// Blocks until the comparison is over. It has threads of its own, so an async test may call it too.
    ///
    /// # Errors
    /// If a file does not parse, the request makes no sense, or there is no browser. Sites that differ are no error.
    pub fn run(mut self) -> Result<Report> {
        self.run.site.allow =
            self.allow.iter().map(|host| host.parse()).collect::<Result<_, _>>().map_err(Error::Usage)?;
        let mut project = Project::find(&self.folder)?;
        let unpacked = self.embedded.map(unpack).transpose()?;
        if let Some(folder) = &unpacked {
            if self.options.edits.record.is_some() || self.options.edits.prune.is_some() {
                return Err(Error::Usage("embedded rules cannot be recorded or pruned".into()));
            }
            self.run.outputs.artifacts.get_or_insert(project.home.join(DEFAULT_ARTIFACTS));
            project = Project { working_folder: project.working_folder, ..Project::find(folder.path())? };
        }
        block_on(async || Ok(compare(&project, &self.run, &self.options, &Silent).await?.report))
    }
}

fn unpack(files: &Dir) -> Result<tempfile::TempDir> {
    let unpack = || {
        let folder = tempfile::tempdir()?;
        files.extract(folder.path())?;
        // It is a root of its own, wherever temporary files are kept.
        std::fs::create_dir_all(folder.path().join(".git"))?;
        Ok::<_, std::io::Error>(folder)
    };
    unpack().map_err(Error::file("unpack the embedded journeys in", &std::env::temp_dir()))
}

impl Report {
    /// Whether everything was compared and is explained.
    pub fn passed(&self) -> bool {
        self.exit_code == 0
    }

    /// For a test.
    ///
    /// # Panics
    /// Unless the run passed, with every reason why not.
    #[track_caller]
    pub fn assert_passed(&self) {
        let unexplained = self.changes.iter().filter(|change| change.standing == Standing::Unexplained);
        let changes = unexplained.map(|change| format!("{}: {}", change.occurrences[0].outcome, change.summary));
        let failures = self.outcomes.iter().flat_map(|it| {
            it.failures.iter().map(|failed| format!("{}: {}: {}", it.id, failed.failure.step, failed.failure.message))
        });
        let stale = self.stale_rules.iter().map(|rule| format!("{}: stale rule: {}", rule.location, rule.text));
        let reasons = self.problems.iter().cloned().chain(failures).chain(changes).chain(stale);
        let reasons: String =
            reasons.map(|reason| format!("\n  {}", crate::support::wording::printable(&reason))).collect();
        assert!(self.passed(), "the comparison did not pass:{reasons}");
    }
}
