//! Pairs the sections of two captures, and hands each pair to its differ.

use std::sync::Arc;

use super::align::{Pairing, Traits, align};
use super::capture_diff::{CaptureDiff, ChangedImage};
use super::difference::{Difference, ImageRegions, SectionName, Subject, Value, Verb, check_count};
use super::harm::{diff_harm, diff_outcomes};
use super::later::with_only_own_losses;
use super::lines::{TextKind, diff_lines};
use super::looks::diff_looks;
use super::page_fields::{keep_changed_files, keep_lost_anchors, note_page_title};
use super::pixels::{diff_pictures, picture_from_png};
use super::response::diff_responses;
use super::tree::diff_trees;
use super::visual::diff_shots;
use super::words::hash_with;
use crate::capture::model::Side::{self, Baseline, Target};
use crate::capture::model::{Body, Capture, Content, Node, Response, Section, SectionKind};
use crate::sources::pages::SNAPSHOT;
use crate::sources::states::without_state_tags;

#[derive(Clone, Copy, Default)]
pub struct DiffOptions {
    /// The largest difference in a colour channel that counts as none.
    pub threshold: u8,
    /// A lost or new page is one difference, not one for everything on it.
    pub is_page: bool,
}

pub fn diff_captures(baseline: &Capture, target: &Capture, options: DiffOptions) -> Result<CaptureDiff, String> {
    let mut lists = [&baseline.sections[..], &target.sections[..]];
    let mut is_new_page = false;
    let was_out_of_reach = |list: &[Section]| outcome_in(list).is_some_and(|outcome| outcome == "unreachable");
    // What a failed run did not reach is not missing from the site.
    if baseline.failure.is_some() || target.failure.is_some() {
        let reached =
            lists[Baseline].iter().zip(lists[Target]).take_while(|(old, new)| old.heading == new.heading).count();
        lists = lists.map(|list| &list[..reached]);
    } else if lists.into_iter().any(was_out_of_reach) {
        lists = lists
            .map(|list| &list[..list.iter().position(|it| it.kind == SectionKind::Outcome).map_or(0, |at| at + 1)]);
    } else if options.is_page && is_another_sort_of_page(lists) {
        lists = lists.map(|list| &list[..list.len().min(1)]);
        is_new_page = target.statuses().all(|status| status < 400) && baseline.statuses().any(|status| status >= 400);
    }
    let [old, new] = lists.map(|list| list.iter().map(|section| hash_with(0, &section.heading)).collect::<Vec<_>>());
    // Only a request may be reworded and still be the same one.
    let traits = |side: Side, index: usize| match lists[side][index].content {
        Content::Response(_) => Traits::default(),
        _ => Traits { kind: hash_with(0, side.label()), ..Traits::default() },
    };

    let mut diff = CaptureDiff::default();
    let mut screenshots = Vec::new();
    for pairing in align(&old, &new, traits) {
        let mut one_sided = |side: Side, index: usize| {
            let name = name_of(&lists[side][index], [index; 2], Vec::new());
            diff.differences.push(Difference::new(&name, Verb::only_on(side), Subject::Section));
        };
        match pairing {
            Pairing::Removed(i) => one_sided(Baseline, i),
            Pairing::Added(j) => one_sided(Target, j),
            Pairing::Moved(i, j) => {
                one_sided(Baseline, i);
                one_sided(Target, j);
            }
            Pairing::Same(i, j) if matches!(lists[Baseline][i].content, Content::Screenshot(_)) => {
                screenshots.push([i, j])
            }
            Pairing::Same(i, j) if lists[Baseline][i].kind == SectionKind::Later => {
                let (old, new) = (&lists[Baseline][i], &lists[Target][j]);
                diff.add_pair(
                    &with_only_own_losses(old, target, new),
                    &with_only_own_losses(new, baseline, old),
                    [i, j],
                    options,
                );
            }
            Pairing::Same(i, j) if options.is_page && lists[Baseline][i].kind == SectionKind::Anchors => {
                let mut anchors = CaptureDiff::default();
                anchors.add_pair(&lists[Baseline][i], &lists[Target][j], [i, j], options);
                diff.lost_ids = keep_lost_anchors(&mut anchors.differences, [baseline, target]);
                diff.differences.extend(anchors.differences);
            }
            Pairing::Same(i, j) | Pairing::Edited(i, j) => {
                diff.add_pair(&lists[Baseline][i], &lists[Target][j], [i, j], options)
            }
        }
    }
    if is_new_page {
        diff.add_errors_of_a_new_page(target, options);
    }
    check_count(&diff.differences)?;
    // Last, since what they show is tied to the differences in the trees.
    for [i, j] in screenshots {
        let (Content::Screenshot(old), Content::Screenshot(new)) =
            (&lists[Baseline][i].content, &lists[Target][j].content)
        else {
            continue;
        };
        let shows_the_same = |index: &usize| {
            matches!(lists[Target][*index].content, Content::Tree(_))
                && lists[Target][*index].document() == lists[Target][j].document()
        };
        let mut snapshots: Vec<usize> = (0..lists[Target].len()).filter(shows_the_same).collect();
        snapshots.sort_by_key(|index| index.abs_diff(j));
        let headings = snapshots.iter().flat_map(|index| headings_of(&lists[Target][*index])).collect();
        let name = name_of(&lists[Target][j], [i, j], headings);
        diff_shots(&name, [old, new], &snapshots, options.threshold, &mut diff)?;
    }
    if options.is_page {
        diff.keep_only_a_dead_control(lists[Target]);
        note_page_title(&mut diff.differences, baseline);
    }
    Ok(diff)
}

/// What operating a control did, if one was.
fn outcome_in(sections: &[Section]) -> Option<&str> {
    sections.iter().find_map(|section| match &section.content {
        Content::Fields(fields) if section.kind == SectionKind::Outcome => Some(&*fields.first()?.value),
        _ => None,
    })
}

/// With that of the same read at rest, whose rules hold in every state.
fn headings_of(section: &Section) -> Vec<String> {
    let at_rest = Some(without_state_tags(&section.heading)).filter(|_| !state_of(section).is_empty());
    at_rest.into_iter().chain([&*section.heading]).map(str::to_owned).collect()
}

fn state_of(section: &Section) -> String {
    section.state.as_ref().map(|state| state.phrase.clone()).unwrap_or_default()
}

/// The first section, which is the `open`, then tells the whole story. It never does where it is equal on both sites.
fn is_another_sort_of_page([old, new]: [&[Section]; 2]) -> bool {
    let opened = |list: &[Section]| match list.first()? {
        Section { content: Content::Status(status), url, .. } => Some((*status, url.clone())),
        _ => None,
    };
    let (Some(was), Some(is)) = (opened(old), opened(new)) else { return false };
    (was.0 >= 400) != (is.0 >= 400) || (old.len() != new.len() && was != is)
}

fn name_of(section: &Section, indexes: [usize; 2], snapshots: Vec<String>) -> Arc<SectionName> {
    let is_screenshot = matches!(section.content, Content::Screenshot(_));
    Arc::new(SectionName {
        heading: section.heading.clone(),
        line: section.line,
        actions: actions_before(section),
        state: state_of(section),
        indexes,
        is_screenshot,
        snapshots,
        ..Default::default()
    })
}

fn actions_before(section: &Section) -> Vec<String> {
    section.state.as_ref().map(|state| state.actions.clone()).unwrap_or_default()
}

impl CaptureDiff {
    /// That a control does nothing says all that is then missing. Its errors may say why.
    fn keep_only_a_dead_control(&mut self, sections: &[Section]) {
        let kind_of = |it: &Difference| sections.get(it.section.indexes[Target]).map(|section| section.kind);
        if self.differences.iter().any(|it| kind_of(it) == Some(SectionKind::Outcome)) {
            self.differences.retain(|it| matches!(kind_of(it), Some(SectionKind::Outcome | SectionKind::Errors)));
        }
    }

    /// For the fields that stand for elements of the page, where an `ignore` for a part of the tree holds too.
    fn add_elements(&mut self, section: &Section, name: &SectionName, [old, new]: [&[Node]; 2], options: DiffOptions) {
        let name = Arc::new(SectionName { has_fields: false, snapshots: vec![SNAPSHOT.into()], ..name.clone() });
        let both_ways = !options.is_page;
        match (section.kind, old.first().zip(new.first())) {
            (SectionKind::Harm, _) => self.differences.extend(diff_harm(&name, [old, new], both_ways)),
            (SectionKind::Outcome, Some(fields)) => {
                self.differences.extend(diff_outcomes(&name, fields.into(), both_ways))
            }
            (_, Some((old, new))) => self.differences.extend(diff_looks(&name, old, new)),
            (_, None) => {}
        }
    }

    /// A new page has nothing to be compared with, so whatever goes wrong on it is a difference.
    fn add_errors_of_a_new_page(&mut self, target: &Capture, options: DiffOptions) {
        for (index, section) in target.sections.iter().enumerate() {
            let nothing = match section.kind {
                SectionKind::Errors => Content::Text(String::new()),
                SectionKind::Files => Content::Fields(Vec::new()),
                _ => continue,
            };
            self.add_pair(&Section { content: nothing, ..section.clone() }, section, [index; 2], options);
        }
    }

    fn add_pair(&mut self, baseline: &Section, target: &Section, indexes: [usize; 2], options: DiffOptions) {
        let name = Arc::new(SectionName {
            heading: baseline.heading.clone(),
            line: target.line,
            actions: actions_before(target),
            state: state_of(target),
            indexes,
            is_page: options.is_page,
            has_fields: matches!(baseline.content, Content::Fields(_)),
            ..Default::default()
        });
        let changed = |subject, old: Option<String>, new: Option<String>| {
            (old != new).then(|| Difference::of_values(&name, subject, old.map(Value::text), new.map(Value::text)))
        };
        self.differences.extend(changed(
            Subject::Request,
            Some(baseline.heading.clone()),
            Some(target.heading.clone()),
        ));
        self.differences.extend(changed(Subject::Url, baseline.url.clone(), target.url.clone()));
        let found = match (&baseline.content, &target.content) {
            (Content::Status(old), Content::Status(new)) => {
                changed(Subject::Status, Some(old.to_string()), Some(new.to_string())).into_iter().collect()
            }
            (Content::Tree(old), Content::Tree(new)) => diff_trees(&name, old, new),
            (Content::Fields(old), Content::Fields(new))
                if matches!(baseline.kind, SectionKind::Harm | SectionKind::Outcome | SectionKind::Looks) =>
            {
                return self.add_elements(baseline, &name, [old, new], options);
            }
            (Content::Fields(old), Content::Fields(new)) => {
                let mut found = diff_trees(&name, old, new);
                if options.is_page && baseline.kind == SectionKind::Files {
                    keep_changed_files(&mut found);
                }
                found
            }
            (Content::Text(old), Content::Text(new)) => diff_lines(
                &name,
                old,
                new,
                if baseline.kind == SectionKind::Html { TextKind::Markup } else { TextKind::Plain },
            ),
            (Content::Response(old), Content::Response(new)) => {
                let mut found = diff_responses(&name, old, new);
                if let Some(binary) = found.iter_mut().find(|it| matches!(it.subject, Subject::Binary)) {
                    binary.shown_in =
                        self.draw_image_bodies(format!("response-{}", indexes[Target] + 1), [old, new], options);
                }
                found
            }
            _ => [Verb::Removed, Verb::Added].map(|verb| Difference::new(&name, verb, Subject::Section)).into(),
        };
        self.differences.extend(found);
    }

    /// The bodies differ by their digests already, so an image that cannot be decoded only goes without a picture.
    fn draw_image_bodies(
        &mut self,
        name: String,
        responses: [&Response; 2],
        options: DiffOptions,
    ) -> Option<ImageRegions> {
        let [old, new] = responses.map(|response| match &response.body {
            Body::Binary(binary) => picture_from_png(binary.image.clone()).ok(),
            _ => None,
        });
        let pictures = [old?, new?].map(Arc::new);
        let drawn = diff_pictures(&pictures[Baseline], &pictures[Target], options.threshold).ok()??;
        let shown =
            ImageRegions { image: self.images.len(), regions: drawn.regions.clone(), ..ImageRegions::default() };
        self.images.push(ChangedImage::from_plain(name, pictures, drawn));
        Some(shown)
    }
}
