//! Pages that have another address on the target than on the baseline. Addresses here are relative to the base URL.

use std::collections::{BTreeMap, HashMap};

use regex::Regex;
use serde::Deserialize;

/// `[moved]` in `journeys.toml`.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct MovedSections(Vec<[Template; 2]>);

/// An address in which `*` is any text without `/`, and `**` any text.
#[derive(Clone)]
struct Template {
    regex: Regex,
    wildcards: Vec<usize>,
    /// What stands around the wildcards.
    texts: Vec<String>,
}

#[derive(Default)]
pub struct Moves {
    forward: Mapping,
    back: Mapping,
}

#[derive(Default)]
struct Mapping {
    pages: HashMap<String, String>,
    sections: Vec<[Template; 2]>,
}

impl TryFrom<BTreeMap<String, String>> for MovedSections {
    type Error = String;

    fn try_from(table: BTreeMap<String, String>) -> Result<MovedSections, String> {
        let mut sections = Vec::new();
        for (old, new) in &table {
            let [from, to] = [Template::parse(old)?, Template::parse(new)?];
            if from.wildcards != to.wildcards {
                return Err(format!("{old} and {new} need the same * and **, in the same order"));
            }
            sections.push([from, to]);
        }
        Ok(MovedSections(sections))
    }
}

impl Template {
    fn parse(written: &str) -> Result<Template, String> {
        if !written.starts_with('/') {
            return Err(format!("{written} is no path: start it with /"));
        }
        let encoded = url::Url::parse(&format!("http://site.invalid{written}")).map_err(|error| error.to_string())?;
        let mut rest = &encoded[url::Position::BeforePath..][1..];
        let (mut pattern, mut wildcards, mut texts) = ("^".to_owned(), Vec::new(), Vec::new());
        while let Some((text, after)) = rest.split_once('*') {
            rest = after.strip_prefix('*').unwrap_or(after);
            wildcards.push(1 + after.len() - rest.len());
            pattern += &(regex::escape(text) + if rest.len() < after.len() { "([^?#]*)" } else { "([^/?#]*)" });
            texts.push(text.to_owned());
        }
        texts.push(rest.to_owned());
        let regex = Regex::new(&format!("{pattern}{}$", regex::escape(rest))).map_err(|_| "the path is too long")?;
        Ok(Template { regex, wildcards, texts })
    }
}

impl Moves {
    /// `pages` are old and new addresses, and come before any pattern.
    pub fn new(pages: impl IntoIterator<Item = (String, String)>, MovedSections(sections): &MovedSections) -> Moves {
        let pages = Vec::from_iter(pages);
        let reversed = sections.iter().map(|[old, new]| [new.clone(), old.clone()]).collect();
        Moves {
            back: Mapping::new(pages.iter().map(|(old, new)| (new.clone(), old.clone())).collect(), reversed),
            forward: Mapping::new(pages.into_iter().collect(), sections.clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.forward.pages.is_empty() && self.forward.sections.is_empty()
    }

    pub fn new_address(&self, old: &str) -> Option<String> {
        self.forward.apply(old)
    }

    pub fn old_address(&self, new: &str) -> Option<String> {
        self.back.apply(new)
    }

    /// Gives each address under `base` in `text` as it should be on the target.
    pub fn update_addresses(&self, base: &str, text: &mut String) {
        if self.is_empty() || !text.contains(base) {
            return;
        }
        let update = |after_base: &str| {
            let end = after_base.find(|c: char| c.is_whitespace() || "\"<>".contains(c));
            let (page, rest) = after_base.split_at(end.unwrap_or(after_base.len()));
            format!("{base}{}{rest}", self.new_address(page).as_deref().unwrap_or(page))
        };
        let mut parts = text.split(base);
        *text = parts.next().unwrap_or_default().to_owned() + &parts.map(update).collect::<String>();
    }
}

impl Mapping {
    /// The pattern with the most fixed text is tried first.
    fn new(pages: HashMap<String, String>, mut sections: Vec<[Template; 2]>) -> Mapping {
        sections.sort_by_key(|[from, _]| std::cmp::Reverse(from.texts.concat().len()));
        Mapping { pages, sections }
    }

    /// A fragment, and then a query, go along unless the move names them.
    fn apply(&self, address: &str) -> Option<String> {
        let ends = [Some(address.len()), address.find('#'), address.find('?')];
        let mut splits = ends.into_iter().flatten().map(|end| address.split_at(end));
        splits.find_map(|(page, rest)| Some(self.apply_to_whole(page)? + rest))
    }

    fn apply_to_whole(&self, page: &str) -> Option<String> {
        let by_pattern = |[from, to]: &[Template; 2]| {
            let found = from.regex.captures(page)?;
            let values = found.iter().skip(1).flatten().map(|value| value.as_str()).chain([""]);
            Some(to.texts.iter().zip(values).flat_map(|(text, value)| [text, value]).collect())
        };
        self.pages.get(page).cloned().or_else(|| self.sections.iter().find_map(by_pattern))
    }
}

#[test]
fn the_most_exact_move_holds_in_both_directions() {
    let sections = toml::from_str("'/blog/**' = '/news/**'\n'/blog/tags/*.php' = '/thé/*/'").unwrap();
    let moves = Moves::new([("blog/x?id=3".to_owned(), "about".to_owned())], &sections);
    for (old, new) in
        [("blog/a/b?c#d", "news/a/b?c#d"), ("blog/tags/red.php", "th%C3%A9/red/"), ("blog/x?id=3#y", "about#y")]
    {
        assert_eq!((moves.new_address(old).unwrap(), moves.old_address(new).unwrap()), (new.into(), old.into()));
    }
    let mut text = "See http://a/blog/b and http://a/shop".to_owned();
    moves.update_addresses("http://a/", &mut text);
    assert_eq!(text, "See http://a/news/b and http://a/shop");
    assert!(toml::from_str::<MovedSections>("'/blog/**' = '/news/*'").is_err());
}
