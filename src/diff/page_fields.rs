//! Which differences in the anchors and files of a listed or crawled page matter. The rest would only repeat what its
//! tree tells, or be no loss to anyone.

use std::collections::HashSet;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::difference::{Aspect, Difference, SectionName, Verb};
use super::tree::diff_trees;
use crate::capture::model::{Capture, Content, Node};
use crate::sources::pages::TITLE;
use crate::support::addresses::without_query;
use crate::support::digest::quick_hash;

/// Keeps the anchors that lead nowhere now, and gives the other ids that the page has lost.
pub fn keep_lost_anchors(differences: &mut Vec<Difference>, [baseline, target]: [&Capture; 2]) -> Vec<String> {
    let remaining: HashSet<&str> = target.ids.iter().map(String::as_str).collect();
    differences.retain(|difference| difference.verb == Verb::Removed && !remaining.contains(name_of(difference)));
    let reported: HashSet<&str> = differences.iter().map(name_of).collect();
    baseline
        .ids
        .iter()
        .filter(|id| !remaining.contains(id.as_str()) && !reported.contains(id.as_str()))
        .cloned()
        .collect()
}

/// A file that came or went did so with its link, unless the new link is broken.
pub fn keep_changed_files(differences: &mut Vec<Difference>) {
    differences.retain(|difference| {
        let is_whole = difference.node().is_some_and(|subject| matches!(subject.aspect, Aspect::Whole));
        let status = difference.new.as_ref().and_then(|answer| answer.text.parse::<u16>().ok());
        !is_whole || status.is_some_and(|status| status >= 400)
    });
}

/// So that rules can say `{title}` for it.
pub fn note_page_title(differences: &mut [Difference], baseline: &Capture) {
    let title = baseline.sections.iter().find(|section| section.heading == TITLE);
    let Some(Content::Text(title)) = title.map(|section| &section.content) else { return };
    for of_section in differences.chunk_by_mut(|one, next| Arc::ptr_eq(&one.section, &next.section)) {
        let section = Arc::new(SectionName { page_title: title.clone(), ..SectionName::clone(&of_section[0].section) });
        of_section.iter_mut().for_each(|difference| difference.section = section.clone());
    }
}

fn name_of(difference: &Difference) -> &str {
    difference.node().map_or("", |subject| &subject.node.name)
}

/// The same for every spelling of a page's path under the base URL, and of a fragment in it.
pub fn fragment_key(page: &str, fragment: &str) -> u64 {
    let page = without_query(page).trim_end_matches(".html").trim_end_matches("index").trim_matches('/');
    quick_hash((page, percent_decode_str(fragment).decode_utf8_lossy()))
}

/// For fields that were not read with a page, and are told with it.
pub fn diff_fields_under(heading: &str, baseline: &[Node], target: &[Node]) -> Vec<Difference> {
    let section =
        SectionName { heading: heading.to_owned(), has_fields: true, is_page: true, ..SectionName::default() };
    diff_trees(&Arc::new(section), baseline, target)
}
