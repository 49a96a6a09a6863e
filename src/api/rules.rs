use std::collections::BTreeSet;
use std::path::Path;

use crate::diff::Difference;
use crate::rules::{Dialect, Loader, RuleEditor, RuleSet, Staleness, suggest_all, suggest_heading};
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
    /// As they read for trees, and for JSON.
    sets: [RuleSet; 2],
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
        Rules { sets: [Dialect::Journey, Dialect::Http].map(|dialect| RuleSet::new(dialect, set.rules.clone())) }
    }

    /// Finds what is left over: of the differences, and of the rules.
    pub fn apply(&self, differences: &[Difference]) -> Applied {
        let (mut unexplained, mut used) = (Vec::new(), BTreeSet::new());
        for (set, is_for_trees) in self.sets.iter().zip([true, false]) {
            let own: Vec<&Difference> = differences.iter().filter(|it| it.node().is_some() == is_for_trees).collect();
            let explanations = set.explain(&own, "");
            used.extend(set.used(&own, &explanations));
            unexplained
                .extend(own.into_iter().zip(explanations).filter(|(_, by)| by.is_empty()).map(|(it, _)| it.clone()));
        }
        let set = &self.sets[0];
        let is_stale = |index: &usize| {
            !used.contains(index) && !set.rules[*index].0.maybe && set.rules[*index].1 != Staleness::Never
        };
        Applied {
            unexplained,
            stale: (0..set.rules.len()).filter(is_stale).map(|index| rule_line(set, index)).collect(),
        }
    }

    /// For each difference, the rule that explains it and no difference with other content.
    pub fn suggest(differences: &[Difference]) -> Vec<Suggestion> {
        let rules = suggest_all(&differences.iter().collect::<Vec<_>>()).into_iter().zip(differences);
        rules
            .map(|(it, difference)| Suggestion { heading: suggest_heading(&difference.section.heading), rule: it.rule })
            .collect()
    }

    /// Appends the suggested rules to the file at `path`, and says how many were new.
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
        let rules: Vec<_> = Rules::suggest(differences).into_iter().map(|it| (it.heading, it.rule)).collect();
        RuleEditor::open(&project.root)?.record(&path, "the target", &rules)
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
        let set = &rules.sets[0];
        let doomed = (0..set.rules.len()).filter(|index| stale.contains(&rule_line(set, *index)));
        let doomed = doomed.map(|index| set.rules[index].0.identity()).collect();
        RuleEditor::open(&project.root)?.prune(&path, &doomed)
    }
}

fn locate(path: &Path) -> Result<(Project, std::path::PathBuf)> {
    let path = crate::support::files::normalize(&std::path::absolute(path).map_err(Error::file("find", path))?);
    Ok((Project::find(path.parent().unwrap_or(&path))?, path))
}
