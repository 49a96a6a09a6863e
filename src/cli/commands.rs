//! From each command's arguments to the pipeline, and from its result to the terminal.

use std::io::Write;
use std::path::Path;

use clap::CommandFactory;

use super::arguments::{
    Browser, CaptureArguments, Cli, Command, CompareArguments, Export, ImageDiff, Noise, RunArguments,
    SyntheticsArguments, TourArguments,
};
use super::flags::OutputFlags;
use super::signals::cancel_on_signal;
use super::{complain, init, review, say};
use crate::browser::downloads::install_browser;
use crate::capture::http::HeaderScope;
use crate::export::SyntheticsOptions;
use crate::pipeline::compare::capturing::{CaptureOptions, capture};
use crate::pipeline::compare::compare;
use crate::pipeline::offline::image_files::compare_image_files;
use crate::pipeline::offline::listing::{Listed, check_files, export_monitors, monitor_context};
use crate::pipeline::offline::merge::{merge, rejudge};
use crate::pipeline::one_site::transcripts::{Pending, Transcripts};
use crate::pipeline::one_site::{load_suite, run_suite};
use crate::pipeline::options::{CompareOptions, Edits, RunOptions, Writing};
use crate::pipeline::tour::tour;
use crate::pipeline::{Finished, Observer, block_on};
use crate::reports::github;
use crate::reports::terminal::{Terminal, print};
use crate::sources::discovery::Selection;
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::verdict::model::{Change, Outcome};
use crate::verdict::unjudged::ImageMode;

impl Observer for Terminal {
    fn say(&self, line: &str) {
        self.say(line);
    }

    fn planned(&self, total: usize) {
        self.planned(total);
    }

    fn finished(&self, outcome: &Outcome, changes: &[Change]) {
        self.finished(outcome, changes);
    }
}

fn project() -> Result<Project> {
    Project::find(Path::new("."))
}

pub fn dispatch(command: Command) -> Result<u8> {
    match command {
        Command::Compare(arguments) => return compare_sites(*arguments),
        Command::Capture(arguments) => return capture_site(*arguments),
        Command::Run(arguments) => return check_site(*arguments, None),
        Command::Test { run, variant } => return check_site(*run, Some(variant)),
        Command::Tour(arguments) => return tour_site(*arguments),
        Command::List { json, selection } => return list(&selection.resolve(true), json),
        Command::Merge { shards, edits, output } => {
            let (project, outputs, edits) = (project()?, output.resolve()?, edits.resolve()?);
            return reporting(&RunOptions::default(), &output, &edits, async |terminal| {
                merge(&project, &shards, &outputs, &edits, terminal)
            });
        }
        Command::ImageDiff { baseline, target, out, image_threshold } => {
            let mut said = Vec::new();
            let exit_code = compare_image_files(&baseline, &target, out.as_deref(), image_threshold, &mut said);
            print(&String::from_utf8_lossy(&said));
            return exit_code;
        }
        Command::Review(arguments) => review::review(project()?, arguments)?,
        Command::Accept(chosen) => review::settle_all(&project()?, &chosen.ids, "accepted", Pending::accept)?,
        Command::Reject(chosen) => {
            review::settle_all(&project()?, &chosen.ids, "rejected", |pending, _| pending.reject())?
        }
        Command::Check { journeys } => {
            say(&check_files(&project()?, &Selection { journeys, allow_programs: true, ..Selection::default() })?)
        }
        Command::Export(Export::Synthetics(arguments)) => export(*arguments)?,
        #[cfg(feature = "mcp")]
        Command::Mcp(arguments) => {
            let (project, options) = (project()?, arguments.flags.resolve()?);
            return block_on(async || {
                cancel_on_signal(options.interrupted.clone());
                crate::mcp::serve(&project, &options, arguments.brief.as_deref()).await
            });
        }
        #[cfg(feature = "direct")]
        Command::Direct(arguments) => return super::direct::direct_briefs(project()?, *arguments),
        Command::Init { baseline, target } => init::init(Path::new("."), [baseline, target])?,
        Command::Browser(Browser::Install { mirror }) => {
            say(&block_on(async || install_browser(mirror.as_deref()).await)?.to_string_lossy())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "journeys", &mut script);
            print(&String::from_utf8_lossy(&script));
        }
        Command::Man => print(&manual_page()),
    }
    Ok(0)
}

/// Runs `work` under a progress line, and tells its result in every way that was asked for.
fn reporting(
    options: &RunOptions,
    output: &OutputFlags,
    edits: &Edits,
    work: impl AsyncFnOnce(&Terminal) -> Result<Finished> + Send,
) -> Result<u8> {
    block_on(async move || {
        cancel_on_signal(options.interrupted.clone());
        let terminal = Terminal::new(output.verbose, edits.record.is_some());
        tell(work(&terminal).await?, &terminal, output)
    })
}

pub(super) fn tell(
    Finished { report, artifacts, artifacts_shown }: Finished,
    terminal: &Terminal,
    output: &OutputFlags,
) -> Result<u8> {
    if std::env::var_os("GITHUB_ACTIONS").is_some() {
        github::annotations(&report).iter().for_each(|annotation| print(&format!("{annotation}\n")));
    }
    terminal.summarize(&report, &artifacts, &artifacts_shown);
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let file = std::fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(github::summary(&report).as_bytes()))
            .map_err(Error::file("write", Path::new(&path)))?;
    }
    if output.open
        && let Err(error) = open::that_detached(artifacts.join("report.html"))
    {
        complain(&Error::Broken(format!("cannot open the report: {error}")));
    }
    Ok(report.exit_code)
}

fn compare_sites(arguments: CompareArguments) -> Result<u8> {
    let CompareArguments { baseline, target, pages, flags, .. } = arguments;
    let (project, mut run) = (project()?, flags.resolve()?);
    run.http.shapes = arguments.shapes && !arguments.values;
    let options = CompareOptions {
        sites: [baseline, target],
        pages: pages.resolve(),
        image_mode: arguments.image_diff.map(|mode| match mode {
            ImageDiff::Report => ImageMode::Report,
            ImageDiff::Fail => ImageMode::Fail,
            ImageDiff::Off => ImageMode::Off,
        }),
        threshold: arguments.image_threshold,
        noise_fails: arguments.noise == Noise::Fail,
        reuse_baseline: arguments.reuse_baseline,
        no_explore: arguments.no_explore,
        draw_all: arguments.draw_all,
        shard: arguments.shard,
        edits: arguments.edits.resolve()?,
    };
    reporting(&run, &flags.output, &options.edits, async |terminal| match arguments.rejudge {
        true => rejudge(&project, &run.outputs, &options, terminal),
        false => compare(&project, &run, &options, terminal).await,
    })
}

fn capture_site(CaptureArguments { site, out, pages, no_explore, flags }: CaptureArguments) -> Result<u8> {
    let (project, run) = (project()?, flags.resolve()?);
    let options = CaptureOptions { site, out, pages: pages.resolve(), no_explore };
    reporting(&run, &flags.output, &Edits::default(), async |terminal| {
        capture(&project, &run, &options, terminal).await
    })
}

/// `test` has a variant, which may be none; `run` has not.
fn check_site(RunArguments { site, url, flags }: RunArguments, test: Option<Option<String>>) -> Result<u8> {
    let (project, mut options) = (project()?, flags.resolve()?);
    let is_set = |name: &str| std::env::var(name).is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
    let transcripts = test.map(|variant| Transcripts {
        project: &project,
        variant,
        accepts: is_set("SNAPSHOT_ACCEPT") && !is_set("CI"),
        addresses: Default::default(),
    });
    if transcripts.is_some() {
        options.http.headers = HeaderScope::Transcript;
        options.site.writing =
            if options.site.writing == Writing::AsConfigured { Writing::Locally } else { options.site.writing };
    }
    reporting(&options, &flags.output, &Edits::default(), async |terminal| {
        run_suite(&project, site.or(url).as_deref(), &options, transcripts.as_ref(), terminal).await
    })
}

fn tour_site(TourArguments { ids, all, url, flags }: TourArguments) -> Result<u8> {
    let (project, mut options) = (project()?, flags.resolve()?);
    let selection = &mut options.selection;
    selection.ids.extend(ids);
    if !all && selection.ids.is_empty() && selection.areas.is_empty() && selection.tags.is_empty() {
        let listed = list(selection, false);
        say("Name the journeys to walk, or pass --all.");
        return listed;
    }
    reporting(&options, &flags.output, &Edits::default(), async |terminal| {
        tour(&project, url.as_deref(), &options, terminal).await
    })
}

fn list(selection: &Selection, as_json: bool) -> Result<u8> {
    let (_, suite) = load_suite(&project()?, selection)?;
    let listed: Vec<Listed> = suite.scripts.iter().map(Listed::of).collect();
    if as_json {
        print(&format!("{}\n", serde_json::to_string_pretty(&listed).expect("a list is plain data")));
    } else {
        let width = listed.iter().map(|entry| entry.id.chars().count()).max().unwrap_or(0);
        listed.iter().for_each(|entry| say(format!("{:width$}  {}", entry.id, entry.details()).trim_end()));
    }
    if !suite.invalid.is_empty() {
        complain(&suite.errors().into());
    }
    Ok(u8::from(!suite.invalid.is_empty()))
}

fn export(arguments: SyntheticsArguments) -> Result<()> {
    let SyntheticsArguments {
        url,
        out,
        project: id,
        kibana_url,
        space,
        paging,
        allow_empty,
        dry_run,
        selection,
        context,
    } = arguments;
    let (project, selection) = (project()?, selection.resolve(true));
    let (url, resolved) = block_on(async || monitor_context(&project, &url, &selection, context.resolve()).await)?;
    say(&format!("context: {}", resolved.description));
    let (root, context) = (project.root.clone(), resolved.context);
    let options =
        SyntheticsOptions { url, out, root, context, project: id, kibana_url, space, paging, allow_empty, dry_run };
    export_monitors(&project, &selection, &options).map(|lines| lines.iter().for_each(|line| say(line)))
}

/// One page, with a section for each command.
fn manual_page() -> String {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let mut page = Vec::new();
    let mut write = || {
        clap_mangen::Man::new(program.clone()).render(&mut page)?;
        let mut commands: Vec<&clap::Command> = program.get_subcommands().collect();
        commands.extend(program.get_subcommands().flat_map(clap::Command::get_subcommands));
        for command in commands.into_iter().filter(|command| !command.has_subcommands()) {
            writeln!(page, ".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase())?;
            let mut options = Vec::new();
            clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
            page.extend(String::from_utf8_lossy(&options).replace(".SH ", ".SS ").bytes());
        }
        Ok::<_, std::io::Error>(())
    };
    write().expect("memory takes any text");
    String::from_utf8_lossy(&page).into_owned()
}
