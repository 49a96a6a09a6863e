//! What is painted where in one picture.

use std::collections::BTreeSet;

use super::box_tree::BoxTree;
use super::styles::lengths;
use crate::capture::model::{Bounds, Pane};
use crate::diff::colour::parse_colour;
use crate::support::geometry::Rect;

const BUCKET_ROWS: i32 = 32;
/// Glyphs reach a little outside their line's box.
const GLYPH_OVERHANG: i32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paint {
    /// Backgrounds, borders, shadows and controls.
    Decoration,
    Text,
    /// An image, a canvas or the like, of which only the pixels are known.
    Picture,
}

/// One box's paint, or one line of a text's.
pub struct Layer {
    pub index: usize,
    /// Which line of a text.
    pub part: usize,
    pub paint: Paint,
    /// All that it may touch, as far as it is not clipped.
    pub ink: Rect,
    /// Where it is a single colour, which looks the same however far it moves.
    pub flat: Rect,
    /// That colour, if nothing shows through it.
    pub opaque: Option<[u8; 3]>,
    /// It is the background of the whole picture, whatever the place of its box.
    pub is_backdrop: bool,
}

pub struct DisplayList<'a> {
    pub page: &'a BoxTree<'a>,
    pane: &'a Pane,
    pub canvas: Rect,
    /// The topmost first.
    pub layers: Vec<Layer>,
    buckets: Vec<Vec<usize>>,
}

impl<'a> DisplayList<'a> {
    /// `causes` has, for each box, the causes that may change its pixels.
    pub fn new(page: &'a BoxTree<'a>, pane: &'a Pane, causes: &[Vec<usize>]) -> DisplayList<'a> {
        let canvas = Rect { x: 0, y: 0, width: pane.picture.width as i32, height: pane.picture.height as i32 };
        let buckets = vec![Vec::new(); (canvas.height / BUCKET_ROWS + 1) as usize];
        let mut list = DisplayList { page, pane, canvas, layers: Vec::new(), buckets };
        let root = page.index_of(pane.scroller).unwrap_or(0);
        // For each box from the root on: the clip of its children in the flow, and of those placed absolutely.
        let mut clips = vec![[canvas; 2]; page.end[root] - root];
        for index in root + 1..page.end[root] {
            let [in_flow, absolute] = clips[page.at(index).parent - root];
            let position = if page.is_text(index) { "static" } else { page.style(index, "position") };
            let clip = match position {
                "fixed" => canvas,
                "absolute" => absolute,
                _ => in_flow,
            };
            let is_hidden = page.style(index, "opacity") == "0" && !page.is_text(index);
            let inner = if is_hidden { Rect::default() } else { list.clip_inside(index, clip) };
            clips[index - root] = [inner, if position == "static" && !is_hidden { absolute } else { inner }];
            // A drawing is one picture, but for the shapes in it that are known to have changed.
            let is_part_of_a_picture = page.is_inside_svg[index] && causes[index].is_empty();
            if !is_hidden && !is_part_of_a_picture && page.style(index, "visibility") == "visible" {
                list.add_layers(index, clip);
            }
        }
        list.layers
            .sort_by_key(|it| std::cmp::Reverse((page.at(it.index).layer, it.paint != Paint::Decoration, it.index)));
        list.add_backdrop(root);
        for (number, layer) in list.layers.iter().enumerate() {
            (layer.ink.y / BUCKET_ROWS..=(layer.ink.bottom() - 1) / BUCKET_ROWS)
                .for_each(|bucket| list.buckets[bucket as usize].push(number));
        }
        list
    }

    /// In the picture's pixels, unrounded.
    pub fn place(&self, [x, y, width, height]: Bounds) -> Bounds {
        [x - self.pane.origin.0, y - self.pane.origin.1, width, height].map(|length| length * self.pane.scale)
    }

    pub fn rect(&self, bounds: Bounds) -> Rect {
        // Boxes snap to CSS pixels, whatever the screen's density.
        let [x, y, width, height] = bounds;
        let snap = |edge: f32, origin: f32| ((edge.round() - origin) * self.pane.scale).round().clamp(-1e8, 1e8) as i32;
        let (left, top) = self.pane.origin;
        Rect::from_edges(snap(x, left), snap(y, top), snap(x + width, left), snap(y + height, top))
    }

    /// The layers that touch row `y`, the topmost first.
    pub fn layers_on(&self, y: i32) -> impl Iterator<Item = &Layer> {
        let bucket = usize::try_from(y).ok().and_then(|y| self.buckets.get(y / BUCKET_ROWS as usize));
        bucket
            .into_iter()
            .flatten()
            .map(|number| &self.layers[*number])
            .filter(move |layer| layer.ink.contains(layer.ink.x, y))
    }

    /// The first row below `y` on which other layers may show.
    pub fn next_edge_below(&self, y: i32) -> i32 {
        let layers = self.buckets[(y / BUCKET_ROWS) as usize].iter().map(|number| &self.layers[*number]);
        let edges = layers.flat_map(|it| [it.ink.y, it.ink.bottom(), it.flat.y, it.flat.bottom()]);
        edges.filter(|edge| *edge > y).fold((y / BUCKET_ROWS + 1) * BUCKET_ROWS, i32::min)
    }

    /// The first column right of `x` on which other layers may show.
    pub fn next_edge_after(&self, x: i32, y: i32) -> i32 {
        let edges = self.layers_on(y).flat_map(|it| [it.ink.x, it.ink.right(), it.flat.x, it.flat.right()]);
        edges.filter(|edge| *edge > x).min().unwrap_or(i32::MAX / 2)
    }

    /// Whether the box is part of what this picture is of.
    pub fn shows(&self, index: usize) -> bool {
        let root = self.page.index_of(self.pane.scroller).unwrap_or(0);
        (root..self.page.end[root]).contains(&index)
    }

    pub fn scale(&self) -> f32 {
        self.pane.scale
    }

    /// All the layers at a point, hidden ones too, the topmost first.
    pub fn layers_at(&self, (x, y): (i32, i32)) -> impl Iterator<Item = &Layer> {
        self.layers_on(y).filter(move |layer| layer.ink.contains(x, y))
    }

    /// The layers that lie above number `depth` and reach into `area`, which is part of that layer.
    pub fn layers_above(&self, depth: usize, area: Rect) -> impl Iterator<Item = &Layer> {
        let buckets = &self.buckets[(area.y / BUCKET_ROWS) as usize..=((area.bottom() - 1) / BUCKET_ROWS) as usize];
        let above = buckets.iter().flat_map(|bucket| bucket.iter().take_while(|number| **number < depth));
        let touching: BTreeSet<&usize> =
            above.filter(|number| !self.layers[**number].ink.intersection(area).is_empty()).collect();
        touching.into_iter().map(|number| &self.layers[*number])
    }

    /// For each box, whether it or a box inside it paints anything in this picture.
    pub fn painted_subtrees(&self) -> Vec<bool> {
        let mut is_painted = vec![false; self.page.end.len()];
        self.layers.iter().for_each(|layer| is_painted[layer.index] = true);
        for index in (1..is_painted.len()).rev() {
            is_painted[self.page.at(index).parent] |= is_painted[index];
        }
        is_painted
    }

    /// Of the widest side.
    pub fn border_width(&self, index: usize) -> i32 {
        let borders = ["border-top", "border-right", "border-bottom", "border-left"];
        borders.iter().map(|side| self.reach(index, &[side])).max().unwrap_or(0)
    }

    /// No less than the largest one.
    pub fn corner_radius(&self, index: usize) -> i32 {
        let height = self.rect(self.page.at(index).bounds).height;
        let is_relative = self.page.style(index, "border-radius").contains('%');
        if is_relative { height } else { self.reach(index, &["border-radius"]).min(height) }
    }

    /// The layers that show at a point, the topmost first.
    pub fn stack_at(&self, x: i32, y: i32) -> Vec<&Layer> {
        let mut stack = Vec::new();
        for layer in self.layers_at((x, y)) {
            stack.push(layer);
            if layer.opaque.is_some() && layer.flat.contains(x, y) {
                break;
            }
        }
        stack
    }

    fn clip_inside(&self, index: usize, clip: Rect) -> Rect {
        let it = self.page.at(index);
        let overflows = |axis: &str| !matches!(self.page.style(index, axis), "visible" | "");
        let clips = !matches!(&*it.tag, "html" | "body" | "#text" | "#document")
            && self.page.style(index, "display") != "inline";
        if it.tag == "iframe" || (clips && (overflows("overflow-x") || overflows("overflow-y"))) {
            clip.intersection(self.rect(it.bounds))
        } else {
            clip
        }
    }

    fn reach(&self, index: usize, names: &[&str]) -> i32 {
        let reach: f32 = names.iter().flat_map(|name| lengths(self.page.style(index, name))).map(f32::abs).sum();
        (reach * self.pane.scale).ceil().min(400.0) as i32
    }

    fn add_layers(&mut self, index: usize, clip: Rect) {
        let (page, it) = (self.page, self.page.at(index));
        let style = |name: &str| page.style(index, name);
        let mut layers = Vec::new();
        let overhang = if it.fragments.is_empty() {
            0
        } else {
            GLYPH_OVERHANG + self.reach(index, &["text-shadow"]) + self.reach(index, &["font-size"]) / 8
        };
        for (part, fragment) in it.fragments.iter().enumerate().filter(|_| !it.text.trim().is_empty()) {
            layers.push((part, Paint::Text, self.rect(*fragment).grown(overhang), Rect::default(), None));
        }
        let area = self.rect(it.bounds);
        if !page.is_text(index) && !area.is_empty() {
            let border = self.border_width(index);
            let outline = if style("outline-style") == "none" { 0 } else { self.reach(index, &["outline-width"]) + 4 };
            let shared_border = if style("border-collapse") == "collapse" { border } else { 0 };
            let spill = outline.max(self.reach(index, &["box-shadow", "filter"]) * 3 / 2) + shared_border;
            let fill = parse_colour(style("background-color")).unwrap_or(([0; 3], 0.5));
            let is_drawn = page.is_drawn_by_the_browser(index)
                || style("background-image") != "none"
                || style("mask-image") != "none";
            let is_shape = page.children[index].is_empty() && page.is_inside_svg[index];
            if page.is_replaced(index)
                || (style("background-image").contains("url(") && !style("background-image").contains("gradient"))
            {
                layers.push((0, Paint::Picture, area.grown(spill), Rect::default(), None));
            } else if is_shape {
                layers.push((
                    0,
                    Paint::Picture,
                    area.grown(1 + self.reach(index, &["stroke-width"])),
                    Rect::default(),
                    None,
                ));
            } else if is_drawn || border + spill > 0 || fill.1 > 0.0 {
                let is_flat = !is_drawn
                    && !style("box-shadow").contains("inset")
                    && !it.sizing.contains("transform")
                    && style("display") != "inline";
                let flat = if is_flat {
                    area.grown(-border - self.corner_radius(index) - 1).intersection(clip)
                } else {
                    Rect::default()
                };
                let is_solid = fill.1 == 1.0
                    && page.self_and_ancestors(index).all(|outer| matches!(page.style(outer, "opacity"), "1" | ""));
                layers.push((0, Paint::Decoration, area.grown(spill), flat, is_solid.then_some(fill.0)));
            }
        }
        let clipped = layers.into_iter().map(|(part, paint, ink, flat, opaque)| Layer {
            index,
            part,
            paint,
            ink: ink.intersection(clip),
            flat,
            opaque,
            is_backdrop: false,
        });
        self.layers.extend(clipped.filter(|layer| !layer.ink.is_empty()));
    }

    /// Under everything lies the scroller's own background, or the page's, which fills the window whatever its box.
    fn add_backdrop(&mut self, root: usize) {
        let page = self.page;
        let is_filled = |index: &usize| {
            page.style(*index, "background-image") != "none"
                || parse_colour(page.style(*index, "background-color")).is_none_or(|(_, opacity)| opacity > 0.0)
        };
        let html = page.children[0].first().copied();
        let body =
            html.and_then(|html| page.children[html].iter().copied().find(|child| page.at(*child).tag == "body"));
        let around = page.self_and_ancestors(root).filter(|index| *index > 0).chain(html).chain(body);
        for index in around.collect::<Vec<_>>() {
            let is_plain = page.style(index, "background-image") == "none";
            let opaque = parse_colour(page.style(index, "background-color"))
                .filter(|(_, opacity)| *opacity == 1.0)
                .map(|(colour, _)| colour);
            let flat = if is_plain { self.canvas } else { Rect::default() };
            self.layers.push(Layer {
                index,
                part: 0,
                paint: Paint::Decoration,
                ink: self.canvas,
                flat,
                opaque,
                is_backdrop: true,
            });
            if is_filled(&index) {
                break;
            }
        }
        self.layers.push(Layer {
            index: 0,
            part: 0,
            paint: Paint::Decoration,
            ink: self.canvas,
            flat: self.canvas,
            opaque: Some([255; 3]),
            is_backdrop: true,
        });
    }
}
