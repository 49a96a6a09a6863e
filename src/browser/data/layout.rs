use serde::{Deserialize, Serialize};

use super::Node;
use crate::support::digest::quick_hash;

/// The computed styles that a layout holds, as far as they decide what a visitor sees.
#[rustfmt::skip]
pub const STYLE_NAMES: &[&str] = &[
    "color", "font-family", "font-size", "font-weight", "font-style", "font-stretch", "font-variant", "line-height",
    "letter-spacing", "word-spacing", "text-align", "text-indent", "text-transform", "text-shadow", "white-space",
    "word-break", "overflow-wrap", "direction", "visibility", "list-style-type", "list-style-position", "fill",
    "stroke", "stroke-width", "accent-color", "color-scheme", "border-collapse", "border-spacing", "writing-mode",
    // Those above are inherited.
    "background-color", "background-image", "background-position", "background-size", "background-repeat",
    "border-top", "border-right", "border-bottom", "border-left", "border-radius", "box-shadow", "outline-style",
    "outline-width", "outline-color", "opacity", "filter", "backdrop-filter", "mix-blend-mode", "clip-path",
    "mask-image", "text-decoration-line", "text-decoration-style", "text-decoration-color", "text-overflow",
    "object-fit", "object-position", "appearance", "z-index", "rotate", "scale", "overflow-x", "overflow-y",
    // Those below only place things.
    "display", "position", "float", "clear", "box-sizing", "vertical-align", "translate", "flex-direction",
    "flex-wrap", "flex-grow", "flex-shrink", "flex-basis", "justify-content", "align-items", "align-self", "order",
    "row-gap", "column-gap", "column-count", "grid-area", "aspect-ratio", "justify-self", "justify-items",
    "align-content", "grid-auto-flow", "table-layout",
];

/// The boxes of a page, with what decides their pixels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    /// In document order; the first is the document, and a frame's document lies under its element.
    pub boxes: Vec<LayoutBox>,
    /// The distinct lists of values for [`STYLE_NAMES`].
    pub styles: Vec<Vec<String>>,
    /// The whole accessibility tree, which gives boxes their names.
    pub tree: Vec<Node>,
    /// The style rules that apply to any box, in the order of their sheets. They are read only where styles differ.
    pub rules: Vec<StyleRule>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StyleRule {
    /// Empty for a `style` attribute.
    pub selector: String,
    /// Names and values.
    pub declarations: Vec<(String, String)>,
}

impl StyleRule {
    /// A `;` inside a value cuts it short, which at worst leaves a change without the name of its rule.
    pub fn new(selector: &str, declarations: &str) -> StyleRule {
        let pairs = declarations.split(';').filter_map(|declaration| declaration.split_once(':'));
        let declarations = pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect();
        StyleRule { selector: selector.to_owned(), declarations }
    }
}

/// Left, top, width and height in CSS pixels, from the top left of the page.
pub type Bounds = [f32; 4];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LayoutBox {
    pub parent: usize,
    pub dom: u32,
    /// In lower case: `div`, `#text`, `::before`.
    pub tag: String,
    /// `#id` or `.class`, for naming an element that has no role.
    pub label: String,
    /// The text, or a control's value.
    pub text: String,
    pub bounds: Bounds,
    /// One for each line of a text.
    pub fragments: Vec<Bounds>,
    /// An index into [`Layout::styles`].
    pub style: usize,
    /// Sizes, margins and the like as the author gave them: `name:value;…`. Those left alone are absent.
    pub sizing: String,
    /// Indexes into [`Layout::rules`].
    pub rules: Vec<usize>,
    /// Higher is painted later.
    pub layer: u32,
    #[serde(default)]
    pub images: ImageFiles,
}

/// The image files that a box draws, as an `img` or through its styles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageFiles {
    #[default]
    None,
    /// The browser no longer had the bytes of one.
    Unknown,
    /// Of the bytes of all of them.
    Hash(u64),
}

impl Layout {
    pub fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        self.tree.iter_mut().for_each(|node| node.edit_text(edit));
        self.boxes.iter_mut().map(|it| &mut it.text).filter(|text| !text.is_empty()).for_each(edit);
        self.styles.iter_mut().flatten().filter(|value| value.contains("url(")).for_each(edit);
        for StyleRule { selector, declarations } in &mut self.rules {
            declarations.iter_mut().map(|(_, value)| value).chain([selector]).for_each(edit);
        }
    }

    /// Of each box's styles in turn, on a site at `origin`.
    pub fn digest_of_styles(&self, origin: &str) -> u64 {
        let styles = Vec::from_iter(self.styles.iter().map(|values| quick_hash(values.join(";").replace(origin, ""))));
        quick_hash(Vec::from_iter(self.boxes.iter().map(|it| (styles[it.style], &it.sizing))))
    }

    pub fn style_of(&self, index: usize, name: &str) -> &str {
        let position = STYLE_NAMES.iter().position(|known| *known == name).expect("a listed style");
        self.styles[self.boxes[index].style].get(position).map_or("", String::as_str)
    }

    /// From the parent outwards, without the document.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |inner: &usize| Some(self.boxes[*inner].parent);
        std::iter::successors(parent(&index), parent).take_while(|outer| *outer > 0)
    }

    /// The ancestors that hide what lies outside them. A positioned box escapes those up to the one that places it.
    pub fn clipping_ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let position = |at: usize| if self.boxes[at].tag == "#text" { "static" } else { self.style_of(at, "position") };
        let mut inner = position(index);
        self.ancestors(index).filter(move |at| {
            if inner == "fixed" || (inner == "absolute" && position(*at) == "static") {
                return false;
            }
            inner = position(*at);
            !self.is_root(*at) && !matches!(self.style_of(*at, "overflow-x"), "visible" | "")
        })
    }

    /// The overflow of these two belongs to the window.
    pub fn is_root(&self, index: usize) -> bool {
        matches!(&*self.boxes[index].tag, "html" | "body")
    }
}
