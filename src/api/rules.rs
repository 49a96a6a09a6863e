use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::diff::Difference;
use crate::rules::{Dialect, Draft, Limit, Loader, PageAndWindow, RuleEditor, RuleSet, suggest_all, suggest_heading};
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::verdict::judge::rule_line;
use crate::verdict::model::{RuleLine, Suggestion};

/// The rules of a `.differences` file.
///
/// ```
/// use journeys::{Node, Rules, diff_trees};
///
/// let differences = diff_trees(&[], &[Node::new("link", "Gifts"), Node::new("link", "Casino")]);
/// let applied = Rules::parse("added link \"Gifts\"\nremoved banner")?.apply(&differences);
/// assert_eq!(applied.unexplained[0].to_string(), r#"added link "Casino""#);
/// assert_eq!(applied.stale[0].text, "removed banner");
/// assert_eq!(Rules::suggest(&applied.unexplained)[0].rule, r#"added link "Casino" exactly"#);
/// # Ok::<(), journeys::Error>(())
/// ```
pub struct Rules {
    /// A target reads differently for each.
    for_trees: RuleSet,
    for_json: RuleSet,
}

/// What rules made of some differences.
pub struct Applied {
    /// The differences that no rule explains.
    pub unexplained: Vec<Difference>,
    /// The rules that explained nothing, but for those marked `maybe` and those from an `include` file.
    pub stale: Vec<RuleLine>,
}

impl Rules {
    /// Rules that include no others.
    ///
    /// # Errors
    /// With every line that does not parse.
    pub fn parse(text: &str) -> Result<Rules> {
        Ok(Rules::of(RuleSet::from_text(text, "rules")?))
    }

    /// A file's rules with those that it includes. A file that does not exist has none.
    ///
    /// # Errors
    /// If a file cannot be read or does not parse, or an include leaves the repository.
    pub fn load(path: impl AsRef<Path>) -> Result<Rules> {
        let (project, path) = locate(path.as_ref())?;
        let mut loader = Loader::new(&project.root);
        let set = loader.load_file(&path)?;
        let errors = loader.finish();
        if errors.is_empty() { Ok(Rules::of(set)) } else { Err(errors.into()) }
    }

    fn of(set: RuleSet) -> Rules {
        Rules {
            for_trees: RuleSet::new(Dialect::Journey, set.rules.clone()),
            for_json: RuleSet::new(Dialect::Http, set.rules),
        }
    }

    /// Finds what is left over: of the differences, and of the rules.
    pub fn apply(&self, differences: &[Difference]) -> Applied {
        let (mut unexplained, mut used) = (Vec::new(), BTreeSet::new());
        for set in [&self.for_trees, &self.for_json] {
            let own = of_dialect(differences, set.dialect);
            let applied = set.apply(&own, PageAndWindow::default());
            used.extend(applied.used);
            let left_over =
                own.into_iter().zip(applied.explanations).filter(|(it, rules)| rules.is_empty() && !it.is_no_change());
            unexplained.extend(left_over.map(|(difference, _)| difference.clone()));
        }
        let stale = self.for_trees.unused(&used).map(|index| rule_line(&self.for_trees, index)).collect();
        Applied { unexplained, stale }
    }

    /// For each difference, the rule that explains it and no difference with other content.
    pub fn suggest(differences: &[Difference]) -> Vec<Suggestion> {
        let rules = suggest_all(&differences.iter().collect::<Vec<_>>()).into_iter().zip(differences);
        rules
            .map(|(it, difference)| Suggestion { heading: suggest_heading(&difference.section.heading), rule: it.rule })
            .collect()
    }

    /// Appends the suggested rules to the file at `path`, each limited to as often as it fits `differences`, and says
    /// how many were new. A new rule replaces the same rule with another limit.
    ///
    /// ```no_run
    /// # let differences = journeys::diff_trees(&[], &[]);
    /// use journeys::Rules;
    ///
    /// let path = "rules/menu.differences";
    /// let applied = Rules::load(path)?.apply(&differences);
    /// Rules::prune(path, &applied.stale)?;
    /// Rules::record(path, &applied.unexplained)?;
    /// # Ok::<(), journeys::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be written; it is then as it was.
    pub fn record(path: impl AsRef<Path>, differences: &[Difference]) -> Result<usize> {
        let (project, path) = locate(path.as_ref())?;
        let (mut rules, mut patterns) = (Vec::new(), HashSet::new());
        for dialect in [Dialect::Journey, Dialect::Http] {
            let own = of_dialect(differences, dialect);
            let (mut headings, mut drafts) = (Vec::new(), Vec::new());
            for (suggested, difference) in suggest_all(&own).iter().zip(&own) {
                let step = &difference.section.heading;
                for draft in suggested.rule.lines().filter_map(|line| Draft::new(step, line)) {
                    if patterns.insert((suggest_heading(step), draft.text().to_owned())) {
                        headings.push(suggest_heading(step));
                        drafts.push(draft);
                    }
                }
            }
            let counts = Draft::count_all(&drafts.iter().collect::<Vec<_>>(), &own, dialect);
            for ((heading, draft), times) in headings.into_iter().zip(drafts).zip(counts) {
                rules.push((heading, draft.with_limit(&Limit { times, exceptions: Vec::new() })));
            }
        }
        let known = Rules::load(&path)?.for_trees.rules.into_iter().map(|(rule, _)| rule);
        let outgrown = known
            .filter(|rule| rule.limit.is_some() && patterns.contains(&(rule.identity().0, rule.pattern.clone())))
            .map(|rule| rule.identity());
        Ok(RuleEditor::open(&project.root)?.record(&path, "", &rules, &outgrown.collect())?.added)
    }

    /// Deletes those of `stale` that stand in the file at `path`, and says how many.
    ///
    /// # Errors
    /// If the file cannot be written; it is then as it was.
    pub fn prune(path: impl AsRef<Path>, stale: &[RuleLine]) -> Result<usize> {
        let rules = Rules::load(&path)?;
        let (project, path) = locate(path.as_ref())?;
        let name = project.name_of(&path);
        let stale: BTreeSet<&RuleLine> = stale.iter().filter(|line| line.location.file == name).collect();
        let set = &rules.for_trees;
        let doomed = (0..set.rules.len()).filter(|index| stale.contains(&rule_line(set, *index)));
        let doomed = doomed.map(|index| set.rules[index].0.identity()).collect();
        RuleEditor::open(&project.root)?.prune(&path, &doomed)
    }
}

fn of_dialect(differences: &[Difference], dialect: Dialect) -> Vec<&Difference> {
    let dialect_of = |it: &Difference| if it.node().is_some() { Dialect::Journey } else { Dialect::Http };
    differences.iter().filter(|it| dialect_of(it) == dialect).collect()
}

fn locate(path: &Path) -> Result<(Project, std::path::PathBuf)> {
    let path = crate::support::files::normalize(&std::path::absolute(path).map_err(Error::file("find", path))?);
    Ok((Project::find(path.parent().unwrap_or(&path))?, path))
}
