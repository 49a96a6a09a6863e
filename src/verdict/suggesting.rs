//! Gives each change the rule that explains it where it was found, and in no more places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::change_group::{ChangeGroup, EVERY_STEP};
use super::judge::Judged;
use super::model::{Standing, Suggestion};
use super::sharing::{MOST_PAGES_WITH_OWN_DIGESTS, Sharing};
use super::unjudged::{ComparedFile, UnjudgedResult};
use crate::diff::Subject;
use crate::rules::{Batch, BatchLimit, Draft, Limit, Scope, TemplateThreshold, as_optional, suggest_heading};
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

impl Suggestion {
    /// Each rule with its heading. A change with others folded under it may have `##` lines among its rules.
    pub fn rules(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut heading = &*self.heading;
        self.rule.lines().filter_map(move |line| match line.strip_prefix("## ") {
            Some(next) => {
                heading = next;
                None
            }
            None => Some((heading, line)),
        })
    }
}

/// One line of a change's rule.
struct DraftLine {
    text: String,
    /// None if the line gets no limit.
    draft: Option<Draft>,
    /// What it fits, by the index of each result that has the change.
    fits: HashMap<usize, Batch>,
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
        let line = |text: &str, draft| DraftLine { text: text.to_owned(), draft, fits: HashMap::new() };
        let needs_limit = first.window.is_some() || may_recur_in_http_file(group);
        let draft = |text: &str| match &*group.change.step {
            _ if !needs_limit => None,
            EVERY_STEP => Draft::for_every_step(text),
            step if first.page.is_some() => Draft::for_pages(step, text),
            step => Draft::new(step, text),
        };
        match group.change.standing {
            _ if first.compared_file.is_none() => Vec::new(),
            Standing::Explained => Vec::new(),
            Standing::Noise => as_optional(&group.rule).lines().map(|text| line(text, None)).collect(),
            _ => group.rule.lines().map(|text| line(text, draft(text))).collect(),
        }
    }

    /// A rule may fit more than the differences that it was written for, so it is tried on them all.
    fn count(&self, groups: &[ChangeGroup], lines: &mut [Vec<DraftLine>]) {
        // For each result, the lines that are to be tried on it, by the index of their group and their index in that.
        let mut to_try: Vec<Vec<(usize, usize)>> = vec![Vec::new(); self.judged.len()];
        for (number, (group, lines)) in groups.iter().zip(&*lines).enumerate() {
            for &result in &group.found_in {
                to_try[result].extend((0..lines.len()).filter(|at| lines[*at].draft.is_some()).map(|at| (number, at)));
            }
        }
        let try_on = |(one, to_try): (&Judged, Vec<(usize, usize)>)| {
            let Some(file) = one.unjudged.compared_file.as_ref().filter(|_| !to_try.is_empty()) else {
                return Vec::new();
            };
            let (page, differences) = (one.unjudged.page.as_deref(), one.counted_differences());
            let drafts = |places: &[(usize, usize)]| -> Vec<&Draft> {
                places.iter().filter_map(|(group, at)| lines[*group][*at].draft.as_ref()).collect()
            };
            let (plain, shared): (Vec<_>, Vec<_>) =
                to_try.into_iter().partition(|(group, _)| matches!(groups[*group].sharing, Sharing::Equal));
            let counts = Draft::count_on(page, &drafts(&plain), &differences, file.dialect);
            let counts = counts.into_iter().map(|times| Batch { times, ..Batch::default() });
            let batches = Draft::batches_on(page, &drafts(&shared), &differences, file.dialect);
            plain.into_iter().zip(counts).chain(shared.into_iter().zip(batches)).collect()
        };
        let found: Vec<Vec<_>> = self.judged.par_iter().zip(to_try).map(try_on).collect();
        for (result, found) in found.into_iter().enumerate() {
            for ((group, at), batch) in found {
                lines[group][at].fits.insert(result, batch);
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
            [page] if step != EVERY_STEP => suggest_heading(&format!("{page}: {step}")),
            _ => format!("*: {step}"),
        };

        let mut scope = Scope::default();
        if group.change.standing != Standing::Noise {
            if pages.len() > 1 || step == EVERY_STEP {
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
                Some(draft) => (draft.with_limit(&self.limit_of(group, line, found_in)), draft.text()),
                None => (line.text.clone(), &*line.text),
            };
            NewRule { heading: heading.clone(), scope: scope.clone(), line: text, pattern: pattern.to_owned() }
        };
        lines.iter().map(new_rule).collect()
    }

    fn limit_of(&self, group: &ChangeGroup, line: &DraftLine, found_in: &[usize]) -> String {
        let mut by_page: BTreeMap<Option<&str>, Batch> = BTreeMap::new();
        for index in found_in {
            let widest = by_page.entry(self.result(*index).page.as_deref()).or_default();
            line.fits.get(index).into_iter().for_each(|batch| widest.include(batch));
        }
        let with_digests = BatchLimit::of(&by_page);
        match group.sharing {
            Sharing::Batch | Sharing::CustomProperty => with_digests.to_string(),
            // A substitution says what each text becomes, so its counts alone admit no other content.
            Sharing::Substitution { .. } if with_digests.exceptions.len() <= MOST_PAGES_WITH_OWN_DIGESTS => {
                with_digests.to_string()
            }
            _ => {
                let counts = by_page.into_iter().map(|(page, batch)| (page, batch.times.max(1))).collect();
                Limit::of_counts(&counts, group.is_style).to_string()
            }
        }
    }
}
