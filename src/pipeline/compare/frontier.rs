//! The pages that a crawl knows of and has not come to. Each section of the site takes its turn, and within it each
//! subsection, so that a short crawl sees every kind of page.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;

use crate::support::regexes::expression;

const MOST_LEVELS: usize = 12;

#[derive(Default)]
pub struct Frontier {
    /// Those whose address ends here.
    pages: VecDeque<String>,
    sections: HashMap<String, Frontier>,
    /// Of the sections that have a page waiting.
    turns: BTreeSet<Turn>,
    taken: usize,
    own_taken: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    taken: usize,
    /// Among equals, a folder goes before a single page.
    is_a_leaf: bool,
    section: String,
}

impl Frontier {
    pub fn add(&mut self, page: String) {
        self.add_under(&sections_of(&page), page);
    }

    fn add_under(&mut self, sections: &[String], page: String) {
        let Some((name, below)) = sections.split_first() else { return self.pages.push_back(page) };
        let section = self.sections.entry(name.clone()).or_default();
        self.turns.remove(&section.turn(name.clone()));
        section.add_under(below, page);
        self.turns.insert(section.turn(name.clone()));
    }

    fn turn(&self, section: String) -> Turn {
        Turn { taken: self.taken, is_a_leaf: self.sections.is_empty(), section }
    }

    pub fn take(&mut self) -> Option<String> {
        self.taken += usize::from(!self.is_empty());
        if !self.pages.is_empty() && self.turns.first().is_none_or(|next| self.own_taken <= next.taken) {
            self.own_taken += 1;
            return self.pages.pop_front();
        }
        let name = self.turns.pop_first()?.section;
        let section = self.sections.get_mut(&name)?;
        let page = section.take();
        self.turns.extend((!section.is_empty()).then(|| section.turn(name)));
        page
    }

    pub fn is_empty(&self) -> bool {
        self.pages.is_empty() && self.turns.is_empty()
    }

    /// How many wait in each folder, such as `/teas/*`, the most first.
    pub fn count_by_kind(&self) -> Vec<(usize, String)> {
        let (mut counts, mut pending) = (Vec::new(), vec![(String::new(), self)]);
        while let Some((path, folder)) = pending.pop() {
            let own = if path.is_empty() { folder.pages.len() } else { 0 };
            counts.push((own + folder.sections.values().map(|it| it.pages.len()).sum::<usize>(), format!("{path}/*")));
            pending.extend(folder.sections.iter().map(|(name, section)| (format!("{path}/{name}"), section)));
        }
        counts.retain(|(pages, _)| *pages > 0);
        counts.sort_by(|one, other| (other.0, &one.1).cmp(&(one.0, &other.1)));
        counts
    }
}

/// The parts of an address, with `*` for numbers and hashes. A route and a query lie below their page.
fn sections_of(page: &str) -> Vec<String> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| expression(r"=[^&]*|\b[0-9a-f-]{7,}\d[0-9a-f-]*\b|\d+"));
    let general = VALUE.replace_all(page, "*").replace('#', "/#/").replace('?', "/?");
    general.split('/').filter(|part| !part.is_empty()).take(MOST_LEVELS).map(str::to_owned).collect()
}

#[test]
fn every_kind_of_page_comes_before_more_of_one() {
    let mut frontier = Frontier::default();
    for number in 0..60 {
        frontier.add(format!("api#/users/call-{}", char::from(b'a' + number % 26).to_string().repeat(number.into())));
        frontier.add(format!("teas/{number}"));
        frontier.add(format!("teas/{number}/reviews?page=2"));
    }
    frontier.add("terms".into());
    let first: Vec<String> = (0..5).filter_map(|_| frontier.take()).collect();
    assert_eq!([&first[1], &first[2], &first[4]], ["teas/0", "terms", "teas/0/reviews?page=2"]);
    assert_eq!(frontier.count_by_kind()[..2], [(59, "/teas/*".to_owned()), (59, "/teas/*/reviews/*".to_owned())]);
    assert_eq!(std::iter::from_fn(|| frontier.take()).count(), 176);
}
