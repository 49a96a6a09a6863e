//! The terminal's view: results as they come, then a summary that says what to do next.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write as _;
use std::io::{IsTerminal, Write};
use std::path::Path;

use console::Style;
use indicatif::{ProgressBar, ProgressStyle};

use super::{gaps, phrases};
use crate::capture::model::{FailureCause, NoteKind};
use crate::support::wording::{count, cut, printable};
use crate::verdict::model::{Change, Outcome, Report, Standing, Status, StepFailure};

/// Lists end here unless the run is verbose; `report.html` has the rest.
const MAX_CHANGES: usize = 20;
const MAX_MINOR_CHANGES: usize = 8;
/// Of the symptoms or examples under one change.
const MAX_FOLDED: usize = 3;
const MAX_RULES: usize = 3;
const MAX_LISTED_PAGES: usize = 10;
const MAX_NAMED_PAGES: usize = 400;
/// A reason for skipping is shown with its journeys' names up to this many.
const MAX_NAMED_SKIPS: usize = 3;
const LONGEST_DETAIL: usize = 300;
const WIDTH: usize = 110;

pub struct Terminal {
    is_verbose: bool,
    is_fancy: bool,
    /// Differences will get their rules at the end, so they are no failures.
    is_recording: bool,
    pages_finished: Cell<usize>,
    progress: ProgressBar,
    /// Changes that a journey has shown already, by step and summary.
    shown: RefCell<HashSet<(String, String)>>,
}

/// Writes to standard output. If nobody reads it any more, the run still ends as it would have.
pub fn print(text: &str) {
    let _ = std::io::stdout().lock().write_all(text.as_bytes());
}

pub fn is_fancy() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    std::io::stdout().is_terminal()
        && !is_set("CI")
        && !is_set("NO_COLOR")
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Lines under construction. Whatever goes in is made printable.
struct Lines<'a> {
    terminal: &'a Terminal,
    text: String,
}

impl Lines<'_> {
    fn line(&mut self, indent: usize, style: Style, text: &str) {
        self.parts(indent, [(style, text)]);
    }

    fn parts<const N: usize>(&mut self, indent: usize, parts: [(Style, &str); N]) {
        self.text.push_str(&" ".repeat(indent));
        for (style, text) in parts.into_iter().filter(|(_, text)| !text.is_empty()) {
            write!(self.text, "{}", style.force_styling(self.terminal.is_fancy).apply_to(printable(text)))
                .expect("a string takes any text");
        }
        self.text.push('\n');
    }

    fn heading(&mut self, text: &str) {
        self.text.push('\n');
        self.line(0, Style::new().bold(), text);
    }

    fn limited<T>(&mut self, indent: usize, items: &[T], limit: usize, mut show: impl FnMut(&mut Self, &T)) {
        let limit = if self.terminal.is_verbose { usize::MAX } else { limit };
        items.iter().take(limit).for_each(|item| show(self, item));
        if items.len() > limit {
            self.line(indent, dim(), &format!("and {} more, in the report", items.len() - limit));
        }
    }

    fn change(&mut self, indent: usize, change: &Change, place: &str) {
        let (style, label) = match change.standing {
            Standing::Unexplained => (Style::new().red(), String::new()),
            Standing::Reported => (Style::new().yellow(), "pixels: ".to_owned()),
            Standing::Noise => (dim(), "noise: ".to_owned()),
            Standing::Explained => (dim(), "explained: ".to_owned()),
        };
        let by = change.explained_by.first().map(|rule| format!("  by {}", rule.location)).unwrap_or_default();
        self.parts(indent, [(dim(), &label), (style, &change.summary), (dim(), &format!("  {place}{by}"))]);
        self.limited(indent + 2, &change.folded, MAX_FOLDED, |lines, folded| lines.line(indent + 2, dim(), folded));
        change.noise_reason.iter().for_each(|reason| self.line(indent + 4, dim(), &format!("It {reason}.")));
        if let Some(suggestion) =
            change.suggestion.as_ref().filter(|_| change.standing != Standing::Reported || self.terminal.is_verbose)
        {
            let rules = suggestion.rules().count();
            if rules > MAX_RULES && !self.terminal.is_verbose {
                return self.line(indent + 4, dim(), &format!("{rules} rules, in the report and with --verbose"));
            }
            self.line(indent + 4, Style::new().cyan(), &format!("## {}", suggestion.heading));
            suggestion.rule.lines().for_each(|rule| self.line(indent + 4, Style::new().cyan(), rule));
        }
    }

    fn failure(&mut self, outcome: &Outcome, failed: &StepFailure) {
        let place = failed.location.as_ref().map_or(outcome.id.clone(), ToString::to_string);
        let side = failed.side.map(|side| format!(" (on the {})", side.label())).unwrap_or_default();
        self.parts(2, [(Style::new().bold(), &place), (Style::new(), &format!(": {}{side}", failed.failure.step))]);
        for (number, text) in &failed.excerpt {
            let is_the_step = *number == failed.failure.line;
            let line = format!("{} {number:>3} | {}", if is_the_step { ">" } else { " " }, text.replace('\t', " "));
            self.line(2, if is_the_step { Style::new() } else { dim() }, &line);
        }
        failed.failure.message.lines().take(40).for_each(|line| self.line(4, Style::new().red(), &cut(line, 600)));
        failed.failure.url.iter().for_each(|url| self.line(4, dim(), &format!("last page: {url}")));
    }

    fn wrapped<'w>(&mut self, words: impl Iterator<Item = &'w str>) {
        let mut line = String::new();
        for word in words {
            if !line.is_empty() && line.len() + word.len() > WIDTH {
                self.line(1, Style::new(), &std::mem::take(&mut line));
            }
            line.extend([" ", word]);
        }
        self.line(1, Style::new(), &line);
    }
}

/// Each with the number of other listed or crawled pages that fail in the same words.
fn distinct_failures(report: &Report) -> Vec<(&Outcome, &StepFailure, usize)> {
    let mut distinct: Vec<(&Outcome, &StepFailure, usize)> = Vec::new();
    let mut first_told = HashMap::new();
    for outcome in &report.outcomes {
        for failed in &outcome.failures {
            let words = (&failed.failure.message, failed.side);
            match first_told.get(&words).filter(|_| outcome.file.is_none()).map(|first: &usize| &mut distinct[*first]) {
                Some((_, _, other_pages)) => *other_pages += 1,
                None => {
                    first_told.extend(outcome.file.is_none().then_some((words, distinct.len())));
                    distinct.push((outcome, failed, 0));
                }
            }
        }
    }
    distinct
}

/// "2 times, snapshot".
fn step_of(change: &Change) -> String {
    let step = cut(&change.step, 50);
    match change.occurrences[0].count {
        0 | 1 => step,
        times => format!("{times} times, {step}"),
    }
}

fn is_on_pages(change: &Change) -> bool {
    change.occurrences[0].outcome.starts_with('/')
}

/// "(3 pages, such as /teas)", or for a journey "(compare/home: snapshot)".
fn place_of(change: &Change) -> String {
    let first = &change.occurrences[0].outcome;
    let (noun, first) = if is_on_pages(change) {
        ("page", first.clone())
    } else {
        ("journey", format!("{first}: {}", step_of(change)))
    };
    match change.occurrences.len() {
        1 => format!("({first})"),
        many => format!("({}, such as {first})", count(many, noun)),
    }
}

fn dim() -> Style {
    Style::new().dim()
}

impl Terminal {
    pub fn new(is_verbose: bool, is_recording: bool) -> Terminal {
        let is_fancy = is_fancy();
        let progress = if is_fancy { ProgressBar::no_length() } else { ProgressBar::hidden() };
        progress.set_style(
            ProgressStyle::with_template("{spinner} {pos}/{len} {bar:24.dim} {elapsed}").expect("a valid template"),
        );
        Terminal {
            is_verbose,
            is_fancy,
            is_recording,
            pages_finished: Cell::new(0),
            progress,
            shown: RefCell::default(),
        }
    }

    fn write(&self, fill: impl FnOnce(&mut Lines)) {
        let mut lines = Lines { terminal: self, text: String::new() };
        fill(&mut lines);
        self.progress.suspend(|| print(&lines.text));
    }

    pub fn say(&self, line: &str) {
        self.write(|lines| lines.line(0, dim(), line));
    }

    pub fn planned(&self, total: usize) {
        if self.is_fancy && self.progress.length().is_none() {
            self.progress.enable_steady_tick(std::time::Duration::from_millis(120));
        }
        self.progress.set_length(total as u64);
    }

    pub fn finished(&self, outcome: &Outcome, changes: &[Change]) {
        self.progress.inc(1);
        if outcome.file.is_none() && !self.is_verbose && !self.lists_page(outcome) {
            return;
        }
        let (word, style) = match outcome.status {
            Status::Passed => ("ok", Style::new().green()),
            Status::Skipped => ("skip", dim()),
            Status::Flaky => ("flaky", Style::new().yellow()),
            Status::Failed if self.is_recording && outcome.failures.is_empty() => ("diff", Style::new().yellow()),
            Status::Failed => ("FAIL", Style::new().red().bold()),
            Status::Blocked => ("BLOCKED", Style::new().red().bold()),
            Status::Broken => ("BROKEN", Style::new().red().bold()),
        };
        self.write(|lines| {
            lines.parts(
                0,
                [
                    (style, &format!("{word:<5} ")),
                    (Style::new(), &outcome.id),
                    (dim(), &format!("  {:.1}s", outcome.seconds)),
                ],
            );
            for event in outcome.timeline.iter().filter(|_| self.is_verbose) {
                lines.line(6, dim(), &format!("{:>5} ms  {}", event.at_ms, event.text));
            }
            let is_new =
                |change: &&Change| self.shown.borrow_mut().insert((change.step.clone(), change.summary.clone()));
            // What fails is told at the end, worst first over all journeys. What is being recorded is explained by then.
            let (for_later, changes): (Vec<&Change>, Vec<&Change>) =
                changes.iter().partition(|it| it.standing == Standing::Unexplained && !self.is_recording);
            if !for_later.is_empty() {
                lines.line(6, dim(), &format!("{}, told below", count(for_later.len(), "difference")));
            }
            let (new, repeated): (Vec<&Change>, Vec<&Change>) = changes.into_iter().partition(is_new);
            let (failing, others): (Vec<&Change>, Vec<&Change>) =
                new.into_iter().partition(|it| it.standing == Standing::Unexplained);
            for (changes, limit) in [(failing, MAX_CHANGES), (others, MAX_MINOR_CHANGES)] {
                lines.limited(6, &changes, limit, |lines, change| {
                    lines.change(6, change, &format!("({})", step_of(change)))
                });
            }
            if !repeated.is_empty() {
                lines.line(6, dim(), &format!("{} as told above", count(repeated.len(), "change")));
            }
        });
    }

    /// A whole site has too many pages for a line each; a log still shows that the run is alive.
    fn lists_page(&self, outcome: &Outcome) -> bool {
        if outcome.status == Status::Skipped {
            return false;
        }
        self.pages_finished.update(|pages| pages + 1);
        let pages = self.pages_finished.get();
        if pages == MAX_LISTED_PAGES + 1 {
            self.say("More pages follow. The summary covers them all, and --verbose lists each one.");
        } else if !self.is_fancy && pages.is_multiple_of(250) {
            self.say(&format!("{pages} pages so far"));
        }
        pages <= MAX_LISTED_PAGES
    }

    /// For a person to decide on. `shown` is the artifacts folder.
    pub fn change_in_full(&self, number: &str, change: &Change, report: &Report, shown: &str) {
        self.write(|lines| {
            lines.heading(&format!("{number} {}", change.rank.label()));
            lines.change(2, change, &place_of(change));
            // The summary has a short value whole.
            for (sign, value, style) in
                [("-", &change.old, Style::new().red()), ("+", &change.new, Style::new().green())]
            {
                let value: Vec<_> =
                    value.iter().filter(|it| !change.summary.contains(*it)).flat_map(|it| it.lines()).collect();
                lines.limited(4, &value, MAX_MINOR_CHANGES, |lines, line| {
                    lines.line(4, style.clone(), &format!("{sign} {}", cut(line, LONGEST_DETAIL)))
                });
            }
            let Some(first) = change.occurrences.first() else { return };
            first.actions.iter().for_each(|action| lines.line(4, dim(), &format!("after {action}")));
            let outcome = report.outcomes.iter().find(|outcome| outcome.id == first.outcome);
            if let Some(images) = outcome.zip(first.image).and_then(|(outcome, index)| outcome.images.get(index)) {
                lines.line(4, dim(), &format!("{shown}/{}", images.diff));
            }
        });
    }

    /// `folder` is the artifacts folder, and `shown` its name for the user.
    pub fn summarize(&self, report: &Report, folder: &Path, shown: &str) {
        self.progress.finish_and_clear();
        self.write(|lines| {
            lines.skips(report);
            let failures = distinct_failures(report);
            if !failures.is_empty() {
                lines.heading("Failures");
            }
            lines.limited(2, &failures, MAX_CHANGES, |lines, (outcome, failed, other_pages)| {
                lines.failure(outcome, failed);
                if *other_pages > 0 {
                    lines.line(4, dim(), &format!("the same on {}", count(*other_pages, "other page")));
                }
                if let Some(screenshot) = &failed.screenshot {
                    lines.line(4, dim(), &format!("{shown}/{screenshot}"));
                    #[cfg(feature = "terminal-images")]
                    if self.is_fancy {
                        print(&std::mem::take(&mut lines.text));
                        super::terminal_image::draw(&folder.join(screenshot));
                    }
                }
            });
            lines.changes(report);
            lines.images(report, shown);
            lines.findings(report);
            lines.stale_rules(report);
            lines.gaps(report);
            lines.verdict(report, shown);
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

impl Lines<'_> {
    fn skips(&mut self, report: &Report) {
        let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for outcome in report.outcomes.iter().filter(|outcome| outcome.file.is_some()) {
            outcome.skip_reason.iter().for_each(|reason| by_reason.entry(reason).or_default().push(&outcome.id));
        }
        for (reason, ids) in by_reason {
            let who = if ids.len() > MAX_NAMED_SKIPS && !self.terminal.is_verbose {
                count(ids.len(), "journey")
            } else {
                ids.join(", ")
            };
            self.line(0, dim(), &format!("skip  {who}: {reason}"));
        }
    }

    fn changes(&mut self, report: &Report) {
        let failed_journeys =
            report.outcomes.iter().filter(|it| it.file.is_some() && it.status.exit_code() > 0).count();
        let sections = [
            (Standing::Unexplained, "Unexplained changes", MAX_CHANGES * failed_journeys.max(1)),
            (Standing::Reported, "Visual changes, which do not fail the run", MAX_MINOR_CHANGES),
            (Standing::Noise, "Noise, which varies by itself on both sites", MAX_MINOR_CHANGES),
        ];
        for (standing, title, limit) in sections {
            // A journey has told those that do not fail already.
            let is_untold = |change: &&Change| standing == Standing::Unexplained || is_on_pages(change);
            let changes: Vec<&Change> =
                report.changes.iter().filter(|change| change.standing == standing).filter(is_untold).collect();
            if changes.is_empty() {
                continue;
            }
            self.heading(title);
            let names_ranks = standing == Standing::Unexplained && changes.iter().any(|it| it.rank != changes[0].rank);
            let mut last_rank = None;
            self.limited(2, &changes, limit, |lines, change| {
                if names_ranks && last_rank.replace(change.rank) != Some(change.rank) {
                    let total = changes.iter().filter(|it| it.rank == change.rank).count();
                    lines.line(1, Style::new().bold(), &format!("{} ({total})", change.rank.label()));
                }
                lines.change(2, change, &place_of(change));
            });
            // Pages that only share a change with many others need no mention of their own.
            let is_common = |change: &&&Change| change.occurrences.len() > MAX_NAMED_PAGES / 4;
            let pages: BTreeSet<&str> = changes
                .iter()
                .filter(|it| is_on_pages(it) && !is_common(it))
                .flat_map(|it| &it.occurrences)
                .map(|it| &*it.outcome)
                .collect();
            if standing == Standing::Unexplained
                && (changes.len() > limit || changes.iter().any(|it| it.occurrences.len() > 1))
                && !pages.is_empty()
            {
                self.heading(&format!(
                    "{} with those changes{}",
                    count(pages.len(), "page"),
                    if changes.iter().any(|it| is_common(&it)) { ", apart from the widespread ones" } else { "" }
                ));
                self.wrapped(
                    pages.iter().copied().take(MAX_NAMED_PAGES).chain((pages.len() > MAX_NAMED_PAGES).then_some("…")),
                );
            }
        }
    }

    fn images(&mut self, report: &Report, shown: &str) {
        let mut images: Vec<_> = report.outcomes.iter().flat_map(|outcome| &outcome.images).collect();
        images.sort_by_key(|image| std::cmp::Reverse(image.changed_pixels));
        if !images.is_empty() {
            self.heading("Diff images");
        }
        self.limited(2, &images, MAX_MINOR_CHANGES, |lines, image| {
            let [(old_width, old_height), (width, height)] = [image.baseline_size, image.target_size];
            let resized = if image.baseline_size == image.target_size {
                String::new()
            } else {
                format!(", {old_width}x{old_height} -> {width}x{height}")
            };
            lines.parts(
                2,
                [
                    (Style::new(), &format!("{shown}/{}", image.diff)),
                    (dim(), &format!("  {}{resized}", count(image.changed_pixels as usize, "pixel"))),
                ],
            );
        });
    }

    fn findings(&mut self, report: &Report) {
        for outcome in report.outcomes.iter().filter(|outcome| !outcome.findings.is_empty()) {
            self.heading(&format!("Findings in {}", outcome.id));
            self.limited(2, &outcome.findings, MAX_CHANGES, |lines, finding| {
                let severity = format!("{}  ", phrases::severity(&finding.severity));
                lines.parts(
                    2,
                    [
                        (Style::new().yellow(), &severity),
                        (dim(), &format!("{}: ", finding.place)),
                        (Style::new(), &cut(&finding.message, 200)),
                    ],
                );
            });
        }
    }

    fn stale_rules(&mut self, report: &Report) {
        if !report.stale_rules.is_empty() {
            self.heading("Stale rules, which explained nothing");
        }
        self.limited(2, &report.stale_rules, MAX_CHANGES, |lines, rule| {
            lines.line(2, Style::new().red(), &format!("{}: {}", rule.location, cut(&rule.text, 200)))
        });
        if let Some(base) = report.base.as_ref().filter(|_| !report.inherited_rules.is_empty()) {
            self.heading(&format!("Stale rules that {base} had already, which do not fail this branch"));
        }
        self.limited(2, &report.inherited_rules, MAX_MINOR_CHANGES, |lines, rule| {
            lines.line(2, dim(), &format!("{}: {}", rule.location, cut(&rule.text, 200)))
        });
    }

    fn gaps(&mut self, report: &Report) {
        if !report.not_covered.is_empty() {
            self.heading("Not covered");
        }
        let mut gaps: Vec<_> = report.not_covered.iter().zip(gaps::places(report)).collect();
        gaps.sort_by_key(|(gap, _)| gap.count > 0);
        self.limited(2, &gaps, MAX_CHANGES, |lines, (gap, places)| {
            let first = places.first().map(|index| &report.outcomes[*index].id);
            let times = match first {
                Some(first) if gap.count > 1 => format!(" ({} times, such as in {first})", gap.count),
                Some(first) if !gap.note.detail.starts_with(first) => format!(" (in {first})"),
                _ => String::new(),
            };
            let is_cut = !lines.terminal.is_verbose && gap.note.detail.chars().count() > LONGEST_DETAIL;
            let detail = match is_cut {
                true => format!("{} (the rest is in the report)", cut(&gap.note.detail, LONGEST_DETAIL)),
                false => gap.note.detail.clone(),
            };
            lines.line(2, dim(), &format!("{}: {detail}{times}", gap.note.kind.label()));
        });
        // Too many things are left out on purpose for one line to help with them all.
        let kinds: BTreeSet<_> = report.not_covered.iter().map(|gap| gap.note.kind).collect();
        for kind in kinds.into_iter().filter(|kind| !matches!(kind, NoteKind::NotCompared | NoteKind::Limit)) {
            self.line(2, dim(), gaps::remedy(kind));
        }
    }

    fn verdict(&mut self, report: &Report, shown: &str) {
        self.text.push('\n');
        report.edits.iter().for_each(|edit| self.line(0, Style::new().cyan(), edit));
        report.problems.iter().for_each(|problem| self.line(0, Style::new().red(), problem));
        let style = if report.exit_code == 0 { Style::new().green().bold() } else { Style::new().red().bold() };
        let (headline, tally) = (phrases::headline(report), phrases::tally(report));
        self.parts(
            0,
            [
                (style, phrases::verdict(report)),
                (Style::new(), &format!("{} {headline}", if headline == tally { "." } else { ":" })),
            ],
        );
        let compared = Some(phrases::compared(&report.outcomes))
            .filter(|it| !it.is_empty())
            .map(|it| format!("Compared {it}. "))
            .unwrap_or_default();
        let tally = if tally == headline { String::new() } else { format!("{tally}. ") };
        self.line(0, dim(), &format!("{tally}{compared}Took {:.1}s.", report.seconds));
        let proofs = phrases::proofs(&report.outcomes);
        if !proofs.is_empty() {
            self.line(0, dim(), &format!("Proved to look the same, without drawing: {proofs}."));
        }
        let has_unexplained = phrases::unexplained(report).next().is_some();
        let awaits_review = has_unexplained
            || report
                .outcomes
                .iter()
                .flat_map(|it| &it.failures)
                .any(|it| it.failure.cause == Some(FailureCause::Unverified));
        let advice = [
            (
                report.command == "test" && awaits_review,
                "To look at the transcripts, run `journeys review`; to take them all, `journeys accept --all`.",
            ),
            (
                report.baseline.is_some() && has_unexplained && report.problems.is_empty(),
                "To accept changes one at a time, run `journeys review`. To accept them all, add --record.",
            ),
            (!report.stale_rules.is_empty(), "Delete the stale rules, or add --prune for those that were recorded."),
        ];
        advice.iter().filter(|(applies, _)| *applies).for_each(|(_, text)| self.line(0, Style::new(), text));
        let summary = if report.command == "tour" { format!(" and {shown}/summary.md") } else { String::new() };
        self.line(0, dim(), &format!("Report: {shown}/report.html{summary}"));
        if report.exit_code == 0 && report.changes.iter().any(|change| change.standing == Standing::Reported) {
            self.line(0, Style::new().yellow(), phrases::SCREENSHOTS_DIFFER);
        }
    }
}
