//! All of a comparison that can be known, and found wrong, before a site is visited.

use std::collections::BTreeMap;
use std::path::Path;

use crate::pipeline::options::{CompareOptions, RunOptions};
use crate::pipeline::output::recording::{
    check_record_target, compared_file_at, compared_file_of, load_rules, pages_file,
};
use crate::pipeline::runner::sites::NamedSite;
use crate::rules::RuleSet;
use crate::sources::discovery::Suite;
use crate::sources::http::DEFAULT_HOST_VARIABLE;
use crate::sources::journey::Command;
use crate::sources::page_list::{PageList, read_page_list};
use crate::sources::project::{COMPARE_FOLDER, Project};
use crate::sources::script::{Script, ScriptBody};
use crate::support::diagnostic::Diagnostic;
use crate::support::error::{Error, Result};
use crate::verdict::unjudged::{ComparedFile, ImageMode};

const DEFAULT_SITES: [&str; 2] = ["prod", "edge"];

pub struct ComparePlan<'a> {
    pub sites: [NamedSite<'a>; 2],
    pub scripts: Vec<Script>,
    pub page_list: Option<PageList>,
    pub crawls: bool,
}

impl<'a> ComparePlan<'a> {
    /// Gives the rules too.
    pub fn make(
        project: &'a Project,
        run: &RunOptions,
        options: &CompareOptions,
    ) -> Result<(ComparePlan<'a>, BTreeMap<ComparedFile, RuleSet>)> {
        let sites = find_sites(project, options)?;
        let wants_pages = options.pages.crawl || options.pages.list.is_some();
        let suite = Suite::load(project, &run.selection, if wants_pages { &[] } else { &[COMPARE_FOLDER] })?;
        let crawls = options.pages.crawl || (!wants_pages && suite.is_empty());
        let picks = run.selection.areas.len() + run.selection.ids.len() + run.selection.tags.len() > 0
            || run.selection.changed_since.is_some();
        if suite.is_empty() && picks {
            return Err(Error::Usage(format!(
                "there are no journeys in {COMPARE_FOLDER} to pick from; pages are picked with --include"
            )));
        }
        let suite = if suite.is_empty() { suite } else { suite.select(project, &run.selection)? };
        let page_list = options.pages.list.as_ref().map(|path| load_page_list(project, path)).transpose()?;
        let mut errors = suite.errors();
        let plan = ComparePlan { sites, scripts: suite.scripts, page_list, crawls };

        let host = run.http.host_variable.as_deref().unwrap_or(DEFAULT_HOST_VARIABLE);
        errors.extend(plan.scripts.iter().filter_map(|script| check_goes_to_the_sites(script, host).err()));
        let broken = suite.invalid.iter().map(|(path, _)| compared_file_at(project, path));
        let compared_files = plan
            .scripts
            .iter()
            .map(compared_file_of)
            .chain(broken)
            .chain(plan.has_pages().then(|| pages_file(project)));
        let rules = match load_rules(project, compared_files) {
            Err(Error::Invalid(found)) => return Err([errors, found].concat().into()),
            Ok(_) if !errors.is_empty() => return Err(errors.into()),
            loaded => loaded?,
        };
        check_record_target(project, &options.edits, &rules)?;
        let has_screenshots =
            plan.has_pages() || plan.scripts.is_empty() || plan.scripts.iter().any(Script::takes_screenshots);
        if options.image_mode == Some(ImageMode::Fail) && !has_screenshots {
            return Err(Error::Usage(
                "--image-diff fail has no screenshot to compare: add `screenshot NAME.png --full` to a journey".into(),
            ));
        }
        Ok((plan, rules))
    }

    pub fn has_pages(&self) -> bool {
        self.crawls || self.page_list.is_some()
    }

    /// Both sites have one address, as when a site is upgraded between two runs.
    pub fn is_in_place(&self) -> bool {
        let [baseline, target] = &self.sites;
        baseline.address == target.address
    }

    /// Neither site is a folder that we serve.
    pub fn has_servers(&self) -> bool {
        self.sites.iter().all(|site| !site.is_a_folder())
    }

    pub fn reads_timings(&self) -> bool {
        self.scripts.iter().flat_map(Script::with_hooks).any(|script| script.has_step(Command::is_timed))
    }
}

fn find_sites<'a>(project: &'a Project, options: &CompareOptions) -> Result<[NamedSite<'a>; 2]> {
    let ([baseline_word, target_word], [prod, edge]) = (&options.sites, DEFAULT_SITES);
    let baseline = NamedSite::find(project, baseline_word.as_deref().unwrap_or(prod))?;
    let target = NamedSite::find(project, target_word.as_deref().unwrap_or(edge))?;
    let was_typed_twice = target_word.is_some() && baseline_word == target_word;
    if baseline.address == target.address && !was_typed_twice {
        let (baseline, target) = (baseline.label, target.label);
        return Err(Error::Usage(format!(
            "the baseline, {baseline}, and the target, {target}, are the same site. Name two, or the same one twice"
        )));
    }
    Ok([baseline, target])
}

pub(super) fn load_page_list(project: &Project, path: &Path) -> Result<PageList> {
    let (located, name) = (project.locate(path), path.display().to_string());
    if !located.exists() {
        return Err(Error::Usage(format!("--pages: there is no file {name}")));
    }
    read_page_list(&located, &name)
}

fn check_goes_to_the_sites(script: &Script, host: &str) -> Result<(), Diagnostic> {
    match &script.body {
        ScriptBody::Http(file) if !file.depends_on_site(host) => {
            let message = format!(
                "no request here goes to the sites, so nothing would be compared. Start a URL with {{{{{host}}}}} or /, or name the variable with --host-variable"
            );
            Err(script.error(file.requests.first().map_or(1, |request| request.line), message))
        }
        _ => Ok(()),
    }
}
