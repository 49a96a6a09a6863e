//! Makes one change of several.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::verdict::change_group::{ChangeGroup, MAX_REGIONS};
use crate::verdict::model::{Occurrence, Suggestion};

/// The first of `parts` gives the change its step and its values.
pub fn merge(summary: String, mut parts: Vec<ChangeGroup>) -> ChangeGroup {
    let folded = folded_lines(&summary, &parts);
    let suggestion = joined_suggestion(&parts);
    let occurrences = joined_occurrences(&mut parts);
    let mut parts = parts.into_iter();
    let mut whole = parts.next().expect("a change has a part");
    for part in parts {
        whole.change.rank = whole.change.rank.min(part.change.rank);
        whole.origin = whole.origin.filter(|own| part.origin == Some(own));
        whole.is_style &= part.is_style;
        whole.boxes.extend(part.boxes);
        whole.styles.extend(part.styles);
        whole.over_limit_remark = whole.over_limit_remark.or(part.over_limit_remark);
    }
    (whole.found_in, whole.change.occurrences) = occurrences.into_iter().unzip();
    let remark = whole.over_limit_remark.as_ref().filter(|remark| !summary.contains(*remark));
    whole.change.summary = remark.map(|remark| format!("{summary} ({remark})")).unwrap_or(summary);
    whole.change.folded = folded;
    whole.change.suggestion = suggestion;
    whole
}

/// Each part's summary, and only then what the parts have under them, since a terminal shows the first few.
fn folded_lines(summary: &str, parts: &[ChangeGroup]) -> Vec<String> {
    let summaries = parts.iter().map(|part| &part.change.summary);
    let lines = summaries.chain(parts.iter().flat_map(|part| &part.change.folded));
    let is_in_summary =
        |line: &str| summary.strip_prefix(line).is_some_and(|rest| rest.is_empty() || rest.starts_with(", and "));
    let mut seen = HashSet::new();
    lines.filter(|line| !is_in_summary(line) && seen.insert(*line)).cloned().collect()
}

/// Rules under another heading than the first part's follow a `##` line, as they do in a file.
fn joined_suggestion(parts: &[ChangeGroup]) -> Option<Suggestion> {
    let mut positions: HashMap<&str, usize> = HashMap::new();
    let mut sections: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut seen = HashSet::new();
    for suggestion in parts.iter().filter_map(|part| part.change.suggestion.as_ref()) {
        for (heading, rule) in suggestion.rules().filter(|rule| seen.insert(*rule)) {
            let position = *positions.entry(heading).or_insert(sections.len());
            if position == sections.len() {
                sections.push((heading, Vec::new()));
            }
            sections[position].1.push(rule);
        }
    }
    let ((heading, rules), others) = sections.split_first()?;
    let others = others.iter().map(|(heading, rules)| format!("\n## {heading}\n{}", rules.join("\n")));
    Some(Suggestion { heading: (*heading).to_owned(), rule: rules.join("\n") + &others.collect::<String>() })
}

/// By the index of the result.
fn joined_occurrences(parts: &mut [ChangeGroup]) -> BTreeMap<usize, Occurrence> {
    let mut joined: BTreeMap<usize, Occurrence> = BTreeMap::new();
    for part in parts {
        for (result, occurrence) in part.found_in.iter().zip(std::mem::take(&mut part.change.occurrences)) {
            let Some(known) = joined.get_mut(result) else {
                joined.insert(*result, occurrence);
                continue;
            };
            known.count += occurrence.count;
            known.image = known.image.or(occurrence.image);
            if known.image == occurrence.image {
                let room = MAX_REGIONS.saturating_sub(known.regions.len());
                known.regions.extend(occurrence.regions.into_iter().take(room));
                let room = MAX_REGIONS.saturating_sub(known.outlines.len());
                known.outlines.extend(occurrence.outlines.into_iter().take(room));
            }
        }
    }
    joined
}
