//! Gives each change the rule that explains it where it was found, and in no more places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::change_group::{ChangeGroup, EVERY_STEP};
use super::judge::Judged;
use super::model::{Standing, Suggestion};
use super::unjudged::{ComparedFile, UnjudgedResult};
use crate::diff::Subject;
use crate::rules::{Draft, Limit, Scope, TemplateThreshold, as_optional, suggest_heading};
use crate::sources::journey::Window;

/// One line for a rule file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NewRule {
    pub heading: String,
    /// What follows the heading in brackets, if anything.
    pub scope: String,
    pub line: String,
    /// The line without its limit and comment.
    pub pattern: String,
}

impl NewRule {
    pub fn full_heading(&self) -> String {
        format!("{}{}", self.heading, self.scope)
    }
}

/// One line of a change's rule.
struct DraftLine {
    text: String,
    /// None if the line gets no limit.
    draft: Option<Draft>,
    /// How often it fits, by the index of each result that has the change.
    counts: HashMap<usize, usize>,
}

struct Suggester<'j, 'a> {
    judged: &'j [Judged<'a>],
    /// The pages that both sites have, sorted.
    compared_pages: Vec<&'a str>,
    windows: Vec<Window>,
    has_only_some_pages: bool,
}

/// Sets the suggestion of each change, and returns for each file the rules that would explain what fails in it.
pub fn suggest<'a>(
    groups: &mut [ChangeGroup<'a>],
    judged: &[Judged<'a>],
    has_only_some_pages: bool,
) -> BTreeMap<&'a ComparedFile, Vec<NewRule>> {
    let all = || judged.iter().map(|one| one.unjudged);
    let compared_pages: BTreeSet<&str> =
        all().filter(|it| is_on_both_sites(it)).flat_map(|it| it.page.as_deref()).collect();
    let compared_pages = compared_pages.into_iter().collect();
    let suggester = Suggester { judged, compared_pages, windows: windows_of(all()), has_only_some_pages };

    let mut lines: Vec<Vec<DraftLine>> = groups.par_iter().map(|group| suggester.lines_of(group)).collect();
    suggester.count(groups, &mut lines);
    let mut to_record: BTreeMap<&ComparedFile, Vec<NewRule>> = BTreeMap::new();
    for (group, lines) in groups.iter_mut().zip(&lines).filter(|(_, lines)| !lines.is_empty()) {
        let rules = suggester.rules_for(group, lines, &group.found_in);
        let rule = rules.iter().map(|rule| &*rule.line).collect::<Vec<_>>().join("\n");
        group.change.suggestion = Some(Suggestion { heading: rules[0].full_heading(), rule });
        if group.change.standing == Standing::Unexplained {
            for (file, found_in) in suggester.by_file(&group.found_in) {
                to_record.entry(file).or_default().extend(suggester.rules_for(group, lines, &found_in));
            }
        }
    }
    to_record
}

/// A response has one status, one value for each header, and one for each path without a wildcard.
fn may_recur_in_http_file(group: &ChangeGroup) -> bool {
    let may_recur_in_response = match group.first.subject {
        Subject::Line => !group.rule.starts_with("changed"),
        Subject::Body(_) => group.rule.contains("[*]"),
        _ => false,
    };
    let has_recurred = group.change.occurrences.iter().any(|it| it.count > 1);
    group.change.step != EVERY_STEP && (may_recur_in_response || has_recurred)
}

fn is_on_both_sites(result: &UnjudgedResult) -> bool {
    result.is_complete() && !result.differences.iter().any(|it| matches!(it.subject, Subject::Status))
}

fn windows_of<'a>(results: impl Iterator<Item = &'a UnjudgedResult>) -> Vec<Window> {
    let mut windows = Vec::new();
    for window in results.filter_map(|result| result.window) {
        if !windows.contains(&window) {
            windows.push(window);
        }
    }
    windows
}

impl<'a> Suggester<'_, 'a> {
    fn result(&self, index: usize) -> &'a UnjudgedResult {
        self.judged[index].unjudged
    }

    fn by_file(&self, found_in: &[usize]) -> BTreeMap<&'a ComparedFile, Vec<usize>> {
        let mut by_file: BTreeMap<&ComparedFile, Vec<usize>> = BTreeMap::new();
        for &index in found_in {
            if let Some(file) = &self.result(index).compared_file {
                by_file.entry(file).or_default().push(index);
            }
        }
        by_file
    }

    /// None for a change that needs no rule, or can have none.
    fn lines_of(&self, group: &ChangeGroup) -> Vec<DraftLine> {
        let first = self.result(group.found_in[0]);
        let line = |text: &str, draft| DraftLine { text: text.to_owned(), draft, counts: HashMap::new() };
        let needs_limit = first.window.is_some() || may_recur_in_http_file(group);
        let draft = |text: &str| needs_limit.then(|| Draft::new(&group.change.step, text)).flatten();
        match group.change.standing {
            _ if first.compared_file.is_none() => Vec::new(),
            Standing::Explained => Vec::new(),
            Standing::Noise => as_optional(&group.rule).lines().map(|text| line(text, None)).collect(),
            _ => group.rule.lines().map(|text| line(text, draft(text))).collect(),
        }
    }

    /// A rule may fit more than the differences that it was written for, so it is tried on them all.
    fn count(&self, groups: &[ChangeGroup], lines: &mut [Vec<DraftLine>]) {
        let mut drafts: Vec<Vec<&Draft>> = vec![Vec::new(); self.judged.len()];
        for (group, lines) in groups.iter().zip(&*lines) {
            for &index in &group.found_in {
                drafts[index].extend(lines.iter().filter_map(|line| line.draft.as_ref()));
            }
        }
        let count_in = |(one, drafts): (&Judged, &Vec<&Draft>)| match &one.unjudged.compared_file {
            Some(file) if !drafts.is_empty() => Draft::count_all(drafts, &one.counted_differences(), file.dialect),
            _ => Vec::new(),
        };
        let mut counts: Vec<_> = self.judged.par_iter().zip(&drafts).map(count_in).map(Vec::into_iter).collect();
        // The counts come in the order in which the drafts were handed out.
        for (group, lines) in groups.iter().zip(lines) {
            for &index in &group.found_in {
                for line in lines.iter_mut().filter(|line| line.draft.is_some()) {
                    line.counts.extend(counts[index].next().map(|times| (index, times)));
                }
            }
        }
    }

    fn rules_for(&self, group: &ChangeGroup, lines: &[DraftLine], found_in: &[usize]) -> Vec<NewRule> {
        let results = || found_in.iter().map(|index| self.result(*index));
        let pages: BTreeSet<&str> = results().filter_map(|result| result.page.as_deref()).collect();
        let pages: Vec<&str> = pages.into_iter().collect();
        let step = &group.change.step;
        let heading = match pages[..] {
            [] if step == EVERY_STEP => EVERY_STEP.to_owned(),
            [] => suggest_heading(step),
            [page] => suggest_heading(&format!("{page}: {step}")),
            _ => format!("*: {step}"),
        };

        let mut scope = Scope::default();
        if group.change.standing != Standing::Noise {
            if pages.len() > 1 {
                let threshold = TemplateThreshold::of(group.first, self.has_only_some_pages);
                scope = Scope::of_pages(&pages, &self.compared_pages, threshold);
            }
            scope.windows = windows_of(results());
            scope.is_only_in_windows = !scope.windows.is_empty() && scope.windows.len() < self.windows.len();
            if !scope.is_only_in_windows && scope.windows == [Window::default()] {
                scope.windows.clear();
            }
        }

        let scope = scope.to_string();
        let new_rule = |line: &DraftLine| {
            let (text, pattern) = match &line.draft {
                Some(draft) => (draft.with_limit(&self.limit_of(line, found_in, group.is_style)), draft.text()),
                None => (line.text.clone(), &*line.text),
            };
            NewRule { heading: heading.clone(), scope: scope.clone(), line: text, pattern: pattern.to_owned() }
        };
        lines.iter().map(new_rule).collect()
    }

    fn limit_of(&self, line: &DraftLine, found_in: &[usize], is_style: bool) -> Limit {
        let mut by_page = BTreeMap::new();
        for index in found_in {
            let highest = by_page.entry(self.result(*index).page.as_deref()).or_insert(1);
            *highest = line.counts.get(index).map_or(*highest, |times| usize::max(*highest, *times));
        }
        Limit::of_counts(&by_page, is_style)
    }
}
