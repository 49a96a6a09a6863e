//! The passes that fold changes by what they say and where they are.

use std::collections::HashMap;
use std::sync::Arc;

use super::merging::merge;
use super::{Groups, fold_by};
use crate::capture::model::{Node, quoted};
use crate::diff::{Aspect, Difference, Sentence, Subject, Verb};
use crate::support::wording::count;
use crate::verdict::change_group::ChangeGroup;
use crate::verdict::model::Rank;
use crate::verdict::sharing::Sharing;

/// Fewer changes in one place than this are easier to read one by one.
const MANY: usize = 5;
const FEWEST_HIDDEN_LINES: usize = 4;
/// While there are no more changes than this, those of one page stay apart.
const SCREENFUL: usize = 15;
/// Symptoms are looked for under no more failed requests.
const MAX_CAUSES: usize = 100;

/// Whatever is broken stays in sight.
fn may_be_folded(group: &ChangeGroup) -> bool {
    group.change.rank != Rank::Broken && group.first.section.heading_at_rest() != "errors"
}

/// A custom property or a substitution is a cause by itself, wherever it first shows.
fn is_local(group: &ChangeGroup) -> bool {
    may_be_folded(group) && !group.has_custom_property() && !group.is_spread_out()
}

/// The pieces of one sentence, and all the text that only looks different for being in other elements.
pub fn by_sentence(groups: Groups) -> Groups {
    let mut groups = fold_by(
        groups,
        |group| match group.sentence {
            Some(Sentence::Reworded(texts)) => Some(texts),
            _ => None,
        },
        |texts, parts| Some(parts[0].first.as_sentence(texts)),
    );
    for group in &mut groups {
        if let Some(Sentence::Reworded(texts)) = group.sentence {
            [group.change.old, group.change.new] = texts.clone().map(Some);
            group.change.folded.clear();
        }
    }
    let mut groups = fold_by(
        groups,
        |group| group.first.is_regrouping().then_some(()),
        |(), parts| {
            let Sentence::Regrouped(words) = parts[0].first.sentence.as_deref()? else { return None };
            Some(format!("the same words look different, as in {}", quoted(words)))
        },
    );
    for ChangeGroup { change, .. } in groups.iter_mut().filter(|group| group.first.is_regrouping()) {
        change.rank = Rank::Looks;
        change.old = None;
        change.new = None;
        change.folded.clear();
    }
    groups
}

/// Changes that read alike, and differ only in what their summaries leave out, such as where a link leads.
pub fn by_summary(groups: Groups) -> Groups {
    let is_about_content = |group: &ChangeGroup| may_be_folded(group) && group.first.node().is_some();
    fold_by(
        groups,
        |group| is_about_content(group).then(|| (group.change.step.clone(), group.change.summary.clone())),
        |(_, summary), parts| (parts.len() > 1).then(|| summary.clone()),
    )
}

/// The rank of what may change when the file in this line of `errors` does not load, beside the page's looks.
fn worst_symptom(difference: &Difference) -> Option<Rank> {
    let is_new_error = difference.section.heading_at_rest() == "errors" && matches!(difference.subject, Subject::Line);
    let line = difference.new.as_ref().filter(|line| is_new_error && line.text.contains(" did not load: "))?;
    match line.text.split(' ').next()? {
        "Data" | "Script" | "Document" | "Stylesheet" => Some(Rank::Content),
        _ => Some(Rank::Looks),
    }
}

/// A change is taken for a symptom if it shows only where the request failed.
pub fn under_failed_requests(groups: Groups) -> Groups {
    let (causes, others): (Groups, Groups) = groups.into_iter().partition(|it| worst_symptom(it.first).is_some());
    let mut families: Vec<Groups> = causes.into_iter().map(|cause| vec![cause]).collect();
    let mut unrelated = Vec::new();
    for group in others {
        let is_symptom_of = |cause: &ChangeGroup| {
            let rank = group.change.rank;
            may_be_folded(&group)
                && (rank == Rank::Looks || Some(rank) == worst_symptom(cause.first))
                && group.change.standing == cause.change.standing
                && group.first.section.state == cause.first.section.state
                && !group.has_custom_property()
                && group.found_in.iter().all(|result| cause.found_in.binary_search(result).is_ok())
        };
        match families.iter_mut().take(MAX_CAUSES).find(|family| is_symptom_of(&family[0])) {
            Some(family) => family.push(group),
            None => unrelated.push(group),
        }
    }
    let mut groups = Vec::new();
    for family in families {
        let cause = &family[0].change.summary;
        match family.len() - 1 {
            0 => groups.extend(family),
            symptoms => groups.push(merge(format!("{cause}, and with it {}", count(symptoms, "change")), family)),
        }
    }
    groups.extend(unrelated);
    groups
}

fn has_changed_role(difference: &Difference) -> bool {
    difference.node().is_some_and(|it| matches!(&it.aspect, Aspect::Field { name, .. } if name == "role"))
}

/// A node with another role has other fields too.
pub fn by_changed_role(groups: Groups) -> Groups {
    let is_field = |group: &ChangeGroup| group.first.node().is_some_and(|it| matches!(it.aspect, Aspect::Field { .. }));
    fold_by(
        groups,
        |group| {
            let node = (Arc::as_ptr(&group.first.section), &group.first.tree_paths);
            (is_local(group) && is_field(group) && component_of(group.first).is_none()).then_some(node)
        },
        |_, parts| Some(parts.iter().find(|part| has_changed_role(part.first))?.change.summary.clone()),
    )
}

/// The header or footer that a difference is in or about, or else the nearest menu, dialog or sidebar with a name.
fn component_of(difference: &Difference) -> Option<&Node> {
    let subject = difference.node().filter(|_| !difference.section.has_fields)?;
    let mut nodes = subject.ancestors.iter().chain([&subject.node]).map(|node| &**node);
    let is_frame = |node: &&Node| matches!(&*node.role, "banner" | "contentinfo" | "sectionheader" | "sectionfooter");
    let is_named_part = |node: &&Node| {
        !node.name.is_empty() && matches!(&*node.role, "navigation" | "dialog" | "complementary" | "search" | "region")
    };
    nodes.clone().find(is_frame).or_else(|| nodes.rfind(is_named_part))
}

/// Nodes that stayed have other parents or roles.
fn is_restructuring(difference: &Difference) -> bool {
    let is_wrapper = difference.verb != Verb::Moved && (difference.old.is_some() || difference.new.is_some());
    match difference.node().map(|subject| &subject.aspect) {
        Some(Aspect::Reparented(_)) => true,
        Some(Aspect::Whole) => is_wrapper,
        _ => has_changed_role(difference),
    }
}

/// `header: restructured, 5 changes`
pub fn by_component(groups: Groups) -> Groups {
    let name_of = |group: &ChangeGroup| Some(component_of(group.first).filter(|_| is_local(group))?.spoken_headline());
    let mut widest: HashMap<String, Vec<usize>> = HashMap::new();
    for (name, group) in groups.iter().filter_map(|group| Some((name_of(group)?, group))) {
        let pages = widest.entry(name).or_default();
        if group.found_in.len() > pages.len() {
            pages.clone_from(&group.found_in);
        }
    }
    fold_by(
        groups,
        |group| {
            // On pages that lack its most widespread change, a component of the same name may be another one.
            let name = name_of(group)?;
            let is_apart = group.found_in.iter().all(|result| widest[&name].binary_search(result).is_err());
            Some((name, is_apart.then_some(group.found_in[0])))
        },
        |(component, _), parts| {
            let is_restructured = parts.len() > 1 && parts.iter().any(|part| is_restructuring(part.first));
            let how = if is_restructured { "restructured, " } else { "" };
            (is_restructured || parts.len() >= MANY).then(|| format!("{component}: {how}{}", changes_in(parts)))
        },
    )
}

/// The changes in one list, table or form, and those of one field that has another value on each page.
pub fn by_collection(groups: Groups) -> Groups {
    let place_of = |difference: &Difference| match (difference.collection(), difference.node()) {
        (Some(path), _) if !path.is_empty() => Some(difference.lead_in(&path).trim_end_matches(" > ").to_owned()),
        (Some(_), Some(subject)) => Some(format!("{}s", subject.node.role)),
        (None, Some(subject)) if difference.section.has_fields => {
            Some(difference.place_in_words() + &subject.node.spoken_headline())
        }
        _ => None,
    };
    fold_by(
        groups,
        |group| {
            let is_content = is_local(group) && !group.first.section.is_screenshot && !group.first.is_regrouping();
            Some((group.change.step.clone(), place_of(group.first).filter(|_| is_content)?))
        },
        |(_, place), parts| {
            let has_batch = parts.iter().any(|part| matches!(part.sharing, Sharing::Batch));
            (parts.len() >= if has_batch { 2 } else { MANY }).then(|| format!("{place}: {}", changes_in(parts)))
        },
    )
}

/// Hidden text has no tree to say which lines belong together, but those of one panel are on the same pages.
pub fn by_hidden_text(groups: Groups) -> Groups {
    fold_by(
        groups,
        |group| (group.change.step == "get hidden-text" && is_local(group)).then(|| group.found_in.clone()),
        |_, parts| (parts.len() >= FEWEST_HIDDEN_LINES).then(|| format!("hidden text: {}", changes_in(parts))),
    )
}

/// In a long list, all that is left of one page's own changes, and the looks that changed on just the same pages.
pub fn by_page(groups: Groups) -> Groups {
    if groups.len() <= SCREENFUL || groups.iter().all(|group| group.found_in == groups[0].found_in) {
        return groups;
    }
    fold_by(
        groups,
        |group| {
            let is_own = group.found_in.len() == 1 || group.change.rank == Rank::Looks;
            (group.is_page && is_own && may_be_folded(group)).then(|| group.found_in.clone())
        },
        |_, parts| (parts.len() > 2).then(|| format!("{}, and {} more", parts[0].change.summary, parts.len() - 1)),
    )
}

fn changes_in(parts: &[ChangeGroup]) -> String {
    count(parts.len(), "change")
}
