//! Which rules explained nothing, in a run that read all that they are about.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::judge::Judged;
use super::unjudged::{ComparedFile, ImageMode, UnjudgedRun};
use crate::diff::HARM;
use crate::rules::{Rule, RuleSet, Staleness};
use crate::sources::journey::Window;
use crate::sources::states::Exploration;
use crate::support::diagnostic::Location;

/// How one file's rules fared, over all its windows or all pages. Rules go by their indexes in `rules`.
pub struct RuleUsage<'a> {
    pub rules: &'a RuleSet,
    pub used: BTreeSet<usize>,
    /// The rules that are over their limits somewhere.
    pub exceeded: BTreeSet<usize>,
    pub headings: BTreeSet<String>,
    /// Every read was made, so a rule that explained nothing had its chance.
    pub is_complete: bool,
    /// The rules from the changes folder that some file of the run used, or might have.
    needed_in_the_run: BTreeSet<usize>,
    pages: BTreeSet<&'a str>,
    windows: Vec<Window>,
    has_only_some_pages: bool,
    lacks_pixels: bool,
    /// The least of any page.
    exploration: Exploration,
}

pub fn usage_by_file<'a>(run: &UnjudgedRun, judged: &[Judged<'a>]) -> BTreeMap<&'a ComparedFile, RuleUsage<'a>> {
    let mut usages = BTreeMap::new();
    for Judged { unjudged: result, rules, applied, .. } in judged {
        let (Some(file), Some(rules)) = (&result.compared_file, rules) else { continue };
        let usage = usages.entry(file).or_insert_with(|| RuleUsage {
            rules,
            used: BTreeSet::new(),
            exceeded: BTreeSet::new(),
            headings: BTreeSet::new(),
            is_complete: run.problems.is_empty() && run.shard.is_none() && !run.stopped_early,
            needed_in_the_run: BTreeSet::new(),
            pages: BTreeSet::new(),
            windows: Vec::new(),
            has_only_some_pages: result.page.is_some() && run.has_only_some_pages,
            lacks_pixels: false,
            exploration: Exploration::AllWindows,
        });
        usage.used.extend(&applied.used);
        usage.exceeded.extend(&applied.exceeded);
        let prefix = result.prefix();
        usage.headings.extend(result.headings.iter().map(|heading| format!("{prefix}{heading}")));
        usage.pages.extend(result.page.as_deref());
        usage.windows.extend(result.window.filter(|window| !usage.windows.contains(window)));
        // A page that both sites lack has nothing for a rule to explain.
        usage.is_complete &= result.is_complete() || (result.page.is_some() && result.outcome.skip_reason.is_some());
        if result.page.is_some() {
            usage.exploration = usage.exploration.min(result.exploration);
        }
        usage.lacks_pixels |= result.takes_screenshots && result.image_mode == ImageMode::Off;
    }
    let mut needed: HashSet<&Location> = HashSet::new();
    for usage in usages.values() {
        let indexes = usage.changes_rules().filter(|index| usage.used.contains(index) || !usage.read_all_of(*index));
        needed.extend(indexes.map(|index| &usage.rule(index).location));
    }
    for usage in usages.values_mut() {
        usage.needed_in_the_run =
            usage.changes_rules().filter(|index| needed.contains(&usage.rule(*index).location)).collect();
    }
    usages
}

impl<'a> RuleUsage<'a> {
    pub fn rule(&self, index: usize) -> &'a Rule {
        &self.rules.rules[index].0
    }

    pub fn is_from_changes_folder(&self, index: usize) -> bool {
        self.rules.rules[index].1 == Staleness::UnlessNeededElsewhere
    }

    fn changes_rules(&self) -> impl Iterator<Item = usize> {
        (0..self.rules.rules.len()).filter(|index| self.is_from_changes_folder(*index))
    }

    pub fn stale(&self) -> impl Iterator<Item = usize> {
        let unused = self.rules.unused(&self.used).filter(|index| !self.needed_in_the_run.contains(index));
        unused.filter(|index| self.read_all_of(*index) && self.is_expected_here(*index))
    }

    /// Whether the rule was used, or might have been in a run with other pages, windows or screenshots.
    pub fn may_need(&self, index: usize) -> bool {
        self.used.contains(&index) || !self.read_all_of(index) || self.may_be_for_another_window(index)
    }

    /// A rule that names no window was most likely written for the default one.
    pub fn may_be_for_another_window(&self, index: usize) -> bool {
        self.rule(index).windows().is_none() && !self.read_window(&Window::default())
    }

    /// Whether the run read every page, window and screenshot that the rule is known to be about.
    pub fn read_all_of(&self, index: usize) -> bool {
        let rule = self.rule(index);
        let named = &rule.scope().on;
        let read_its_pages = self.pages.is_empty() || named.paths.iter().all(|page| self.pages.contains(&**page));
        // A rule for any page may be needed on one that was left out.
        let is_for_any_page = rule.exact_heading().is_none() && !named.is_a_list();
        self.is_complete
            && read_its_pages
            && rule.windows().iter().flatten().all(|window| self.read_window(window))
            && !(self.has_only_some_pages && is_for_any_page)
            && !(self.lacks_pixels && rule.may_be_about_pixels())
            && self.exploration_for(rule) <= self.exploration
    }

    /// How far pages must be explored to read what the rule is about.
    fn exploration_for(&self, rule: &Rule) -> Exploration {
        let heading = if self.pages.is_empty() { "" } else { rule.heading_text().trim_end_matches('`') };
        let at_rest = if heading.ends_with(HARM) { Exploration::NamedWindows } else { Exploration::Nothing };
        Exploration::needed_for(heading).unwrap_or(at_rest)
    }

    /// An `.http` file reads the same in any window.
    fn read_window(&self, window: &Window) -> bool {
        self.windows.is_empty() || self.windows.contains(window)
    }

    fn is_expected_here(&self, index: usize) -> bool {
        let (rule, staleness) = &self.rules.rules[index];
        if *staleness == Staleness::Always && !self.has_only_some_pages {
            return true;
        }
        let scope = rule.scope();
        let is_in_scope = scope.includes_page(None) || self.pages.iter().any(|page| scope.includes_page(Some(page)));
        is_in_scope
            && match rule.exact_heading() {
                // A state is read only where it can differ, so one that was not read has nothing to explain.
                Some(heading) if self.exploration_for(rule) > Exploration::Nothing => {
                    heading.split_once(": ").is_some_and(|(page, _)| self.pages.contains(page))
                }
                None if self.exploration_for(rule) > Exploration::Nothing => true,
                Some(heading) => self.headings.contains(heading),
                None => rule.heading.is_none() || self.headings.iter().any(|heading| rule.applies_under(heading)),
            }
    }
}
