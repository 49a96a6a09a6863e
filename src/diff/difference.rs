//! One difference, with all that rules need to select it and reports need to tell it.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::excerpt::BodyExcerpt;
pub use crate::capture::model::HARM;
use crate::capture::model::{Node, Side};
use crate::sources::states::without_state_tags;
use crate::support::geometry::Rect;
use crate::support::json::{Json, PathStep, quote};

/// Past this many differences in one file, the comparison is refused.
pub const MAX_DIFFERENCES: usize = 1_000_000;

/// The differs stop just past the limit, so a list that long is incomplete.
pub fn check_count(differences: &[Difference]) -> Result<(), String> {
    if differences.len() > MAX_DIFFERENCES {
        return Err(format!("there are over {MAX_DIFFERENCES} differences, too many to judge"));
    }
    Ok(())
}

/// What happened to a thing between the baseline and the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Verb {
    /// Only the target has it.
    Added,
    /// Only the baseline has it.
    Removed,
    /// It has another value.
    Changed,
    /// It is in another place.
    Moved,
}

impl Verb {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Verb::Added => "added",
            Verb::Removed => "removed",
            Verb::Changed => "changed",
            Verb::Moved => "moved",
        }
    }

    /// For a thing that the other side lacks.
    pub(crate) fn only_on(side: Side) -> Verb {
        match side {
            Side::Baseline => Verb::Removed,
            Side::Target => Verb::Added,
        }
    }

    /// For a value that may be missing on either side.
    pub(crate) fn between<T>(old: &Option<T>, new: &Option<T>) -> Verb {
        match (old, new) {
            (None, _) => Verb::Added,
            (_, None) => Verb::Removed,
            _ => Verb::Changed,
        }
    }
}

/// Something that the target has differently from the baseline. It displays as a person would say it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// [`by_section`] stores this once for all its differences.
    #[serde(skip)]
    pub(crate) section: Arc<SectionName>,
    pub(crate) verb: Verb,
    pub(crate) subject: Subject,
    pub(crate) old: Option<Value>,
    pub(crate) new: Option<Value>,
    /// In the baseline and in the target. A side that lacks the thing has the path of its parent.
    pub(crate) tree_paths: [TreePath; 2],
    /// The baseline's and the target's JSON around it.
    pub(crate) bodies: Option<Arc<[BodyExcerpt; 2]>>,
    /// Words in it that vary by themselves.
    pub(crate) varying_words: Vec<String>,
    /// Why it is noise, if it varies by itself on both sites.
    pub(crate) noise_reason: Option<String>,
    /// For a text of a page that differs only in numbers, a digest of where it is, which other pages may share.
    #[serde(skip)]
    pub(crate) place: Option<u64>,
    pub(crate) shown_in: Option<ImageRegions>,
    /// For a piece of text, the whole that it is part of.
    pub(crate) sentence: Option<Arc<Sentence>>,
    /// For a style, the edit to a style sheet that changed it.
    pub(crate) origin: Option<StyleOrigin>,
}

/// A sentence or a line of code, which a tree has in as many pieces as the page has elements for it.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sentence {
    /// In the baseline and in the target.
    Reworded([String; 2]),
    /// Both sides say the same, in other pieces. This is how it begins.
    Regrouped(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StyleOrigin {
    CustomProperty { name: String, old: String, new: String },
    Rule { selector: String },
}

/// The pair of sections that a difference lies in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SectionName {
    pub heading: String,
    pub line: usize,
    /// The steps that had acted on the target's page when it was read, the latest last.
    #[serde(default)]
    pub actions: Vec<String>,
    /// As in "on a phone", if a listed or crawled page was read in another state than its first. The heading then ends
    /// in a tag for that state.
    pub state: String,
    /// Its index among the baseline's sections, and among the target's.
    pub indexes: [usize; 2],
    pub is_screenshot: bool,
    /// Its nodes are named fields, and no accessibility tree.
    pub has_fields: bool,
    /// It belongs to a listed or crawled page.
    pub is_page: bool,
    /// For a screenshot, the snapshots of the same document, whose `ignore` rules mask its pixels too.
    pub snapshots: Vec<String>,
    /// For a text, both in full.
    pub texts: [String; 2],
    /// The baseline's title of a listed or crawled page.
    pub page_title: String,
}

impl SectionName {
    /// The heading of the same read in the page's first state.
    pub fn heading_at_rest(&self) -> &str {
        if self.state.is_empty() { &self.heading } else { without_state_tags(&self.heading) }
    }

    pub fn state_tags(&self) -> &str {
        &self.heading[self.heading_at_rest().len()..]
    }
}

/// Child indexes from the top of a section.
pub type TreePath = Vec<u32>;

/// Where a difference shows in a diff image.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImageRegions {
    pub image: usize,
    pub regions: Vec<Rect>,
    /// What changed, as a box in the baseline's picture and one in the target's. Empty where no layout was read.
    pub outlines: Vec<[Rect; 2]>,
    /// It has no cause but its pixels, and they differ too little to see.
    pub is_faint: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subject {
    Section,
    Url,
    Status,
    Request,
    Binary,
    Header(String),
    /// A text as a whole.
    Text,
    /// One line of [`SectionName::texts`].
    Line,
    Body(BodySubject),
    Node(NodeSubject),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BodySubject {
    pub path: Vec<PathStep>,
    /// The array item around it, which a rule may call removed and added instead.
    pub item: Option<Arc<ReplacedItem>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReplacedItem {
    pub paths: [Vec<PathStep>; 2],
    pub values: [Value; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeSubject {
    /// From the top, without their children.
    pub ancestors: Vec<Arc<Node>>,
    /// The baseline's node, unless only the target has it.
    pub node: Arc<Node>,
    pub aspect: Aspect,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Aspect {
    /// The node with all below it.
    Whole,
    /// The same, moved to another parent, whose ancestry in the target this is.
    Reparented(Vec<Arc<Node>>),
    /// `role`, `name`, `value` or an attribute. Both nodes have their children if they are few.
    Field { name: String, counterpart: Arc<Node>, is_complete: bool },
    /// Something that only a screenshot shows: `style:color`, `text`, `size`, `pixels` or [`HARM`].
    Visual { name: String, label: String, detail: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// As globs see it: a JSON string without its quotes.
    pub text: String,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Text,
    JsonString,
    /// A number, a boolean or null.
    JsonAtom,
    JsonContainer,
}

impl Value {
    pub fn text(text: impl Into<String>) -> Value {
        Value { text: text.into(), form: Form::Text }
    }

    pub fn json(json: &Json) -> Value {
        let form = match json {
            Json::String(_) => Form::JsonString,
            Json::Array(_) | Json::Object(_) => Form::JsonContainer,
            _ => Form::JsonAtom,
        };
        Value { text: json.text().into_owned(), form }
    }

    /// As exact patterns see it: JSON as JSON, so that `1` and `"1"` are told apart.
    pub fn literal(&self) -> Cow<'_, str> {
        if self.form == Form::JsonString { quote(&self.text).into() } else { Cow::Borrowed(&self.text) }
    }
}

impl Difference {
    pub(crate) fn new(section: &Arc<SectionName>, verb: Verb, subject: Subject) -> Difference {
        Difference {
            section: section.clone(),
            verb,
            subject,
            old: None,
            new: None,
            tree_paths: Default::default(),
            bodies: None,
            varying_words: Vec::new(),
            noise_reason: None,
            place: None,
            shown_in: None,
            sentence: None,
            origin: None,
        }
    }

    /// A value that changed, came or went.
    pub(crate) fn of_values(
        section: &Arc<SectionName>,
        subject: Subject,
        old: Option<Value>,
        new: Option<Value>,
    ) -> Self {
        let verb = Verb::between(&old, &new);
        Difference { old, new, ..Difference::new(section, verb, subject) }
    }

    pub(crate) fn at(self, tree_paths: [TreePath; 2]) -> Difference {
        Difference { tree_paths, ..self }
    }

    /// What happened.
    pub fn verb(&self) -> Verb {
        self.verb
    }

    pub(crate) fn value_on(&self, side: Side) -> &Option<Value> {
        match side {
            Side::Baseline => &self.old,
            Side::Target => &self.new,
        }
    }

    pub(crate) fn is_noise(&self) -> bool {
        self.noise_reason.is_some()
    }

    /// For a line, whether it is all of the text on both sides.
    pub(crate) fn is_whole_text(&self) -> bool {
        let is_all = |side| self.value_on(side).as_ref().is_some_and(|line| line.text == self.section.texts[side]);
        Side::BOTH.into_iter().all(is_all)
    }

    pub(crate) fn is_regrouping(&self) -> bool {
        matches!(self.sentence.as_deref(), Some(Sentence::Regrouped(_)))
    }

    /// The same words in other elements, which no screenshot shows differently. It is kept for the rules that name it.
    pub(crate) fn is_no_change(&self) -> bool {
        self.is_regrouping() && self.shown_in.is_none()
    }

    /// For a change of style, the property.
    pub(crate) fn style_name(&self) -> Option<&str> {
        let Aspect::Visual { name, .. } = &self.node()?.aspect else { return None };
        name.strip_prefix("style:")
    }

    pub(crate) fn is_harm(&self) -> bool {
        matches!(self.node().map(|it| &it.aspect), Some(Aspect::Visual { name, .. }) if name == HARM)
    }

    /// A screenshot shows other letters or digits where the tree has none. An icon font's glyphs are neither.
    pub(crate) fn is_in_drawn_words(&self) -> bool {
        let [old, new] = [&self.old, &self.new].map(|it| it.as_ref().map_or("", |value| &value.text));
        let [old, new] = [old, new].map(|text| text.chars().filter(|it| it.is_alphanumeric()));
        matches!(self.node().map(|it| &it.aspect), Some(Aspect::Visual { name, .. }) if name == "text") && old.ne(new)
    }

    pub(crate) fn node(&self) -> Option<&NodeSubject> {
        if let Subject::Node(subject) = &self.subject { Some(subject) } else { None }
    }
}

/// `parent` with one more step.
pub fn below(parent: &[u32], index: usize) -> TreePath {
    parent.iter().copied().chain([index as u32]).collect()
}

/// For `#[serde(with)]` on a list of differences.
pub mod by_section {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(differences: &[Difference], serializer: S) -> Result<S::Ok, S::Error> {
        let sections = differences.chunk_by(|one, next| Arc::ptr_eq(&one.section, &next.section));
        sections.map(|section| (&section[0].section, section)).collect::<Vec<_>>().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Difference>, D::Error> {
        let sections = Vec::<(Arc<SectionName>, Vec<Difference>)>::deserialize(deserializer)?;
        let named = |(section, differences): (Arc<SectionName>, Vec<Difference>)| {
            differences.into_iter().map(move |difference| Difference { section: section.clone(), ..difference })
        };
        Ok(sections.into_iter().flat_map(named).collect())
    }
}
