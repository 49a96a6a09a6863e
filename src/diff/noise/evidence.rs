//! What each site's later readings say about the place of one difference.

use std::sync::LazyLock;

use super::Judgement;
use super::list::VaryingList;
use super::subject::{is_move, value_name};
use super::value::VaryingValue;
use super::variation::{SectionVariation, Variation};
use crate::capture::model::Side;
use crate::diff::difference::{Difference, Verb};

static NOTHING_VARIES: LazyLock<SectionVariation> = LazyLock::new(SectionVariation::default);

pub struct NoiseEvidence<'a> {
    pub difference: &'a Difference,
    /// `None` if the difference is about a whole member of a list.
    pub value_name: Option<String>,
    pub sides: [SideEvidence<'a>; 2],
}

pub struct SideEvidence<'a> {
    pub section: &'a SectionVariation,
    /// The thing's path, or its list's if this side lacks it.
    pub path: &'a [u32],
    pub has_the_thing: bool,
    pub value: Option<&'a VaryingValue>,
    is_about_a_value: bool,
}

impl<'a> NoiseEvidence<'a> {
    pub fn gather(difference: &'a Difference, variations: [&'a Variation; 2]) -> NoiseEvidence<'a> {
        let value_name = value_name(difference);
        let sides = Side::BOTH.map(|side| {
            let section = variations[side].of_section(difference.section.indexes[side]).unwrap_or(&NOTHING_VARIES);
            let path = &difference.tree_paths[side];
            let is_only_on_the_other = difference.verb == Verb::only_on(side.other()) && !is_move(difference);
            SideEvidence {
                section,
                path,
                has_the_thing: value_name.is_some() || !is_only_on_the_other,
                value: value_name.clone().and_then(|name| section.values.get(&(path.clone(), name))),
                is_about_a_value: value_name.is_some(),
            }
        });
        NoiseEvidence { difference, value_name, sides }
    }

    /// The value as it varied on each site, if it did on both.
    pub fn values(&self) -> Option<[&'a VaryingValue; 2]> {
        Some([self.sides[Side::Baseline].value?, self.sides[Side::Target].value?])
    }

    /// The words that a rule for the difference should leave open.
    pub fn varying_words(&self, judgement: Judgement) -> Vec<String> {
        let is_noise = judgement == Judgement::Noise;
        if self.value_name.is_none() && !is_noise {
            let having = self.sides.iter().filter(|side| side.has_the_thing);
            return having.filter_map(SideEvidence::own_list).flat_map(|list| list.varied_words.clone()).collect();
        }
        let keeps_changing =
            |side: &SideEvidence| side.value.is_some_and(|it| it.keeps_changing(side.section.readings));
        if !is_noise && !self.sides.iter().all(keeps_changing) {
            return Vec::new();
        }
        self.sides.iter().filter_map(|side| side.value).flat_map(VaryingValue::varying_words).collect()
    }
}

impl<'a> SideEvidence<'a> {
    /// Whether the very thing was ever different in a later reading.
    pub fn varies_here(&self) -> bool {
        if self.is_about_a_value { self.value.is_some() } else { self.own_list().is_some() }
    }

    pub fn own_list(&self) -> Option<&'a VaryingList> {
        self.list_at(self.path)
    }

    pub fn list_at(&self, path: &[u32]) -> Option<&'a VaryingList> {
        self.section.lists.get(path)
    }
}
