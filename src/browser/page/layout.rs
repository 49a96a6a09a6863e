//! Reads the boxes and styles of a page, which explain its pixels.

use std::collections::{HashMap, HashSet};

use chromiumoxide::cdp::browser_protocol::dom_snapshot::CaptureSnapshotParams;
use serde_json::Value;

use super::Page;
use super::dom_snapshot::{Document, Snapshot};
use crate::browser::data::{Bounds, ImageFiles, Layout, LayoutBox, STYLE_NAMES, StyleRule};
use crate::browser::error::{BrowserResult, unless_gone};
use crate::browser::scripts::helper_call;
use crate::support::digest::quick_hash;

struct Builder<'a> {
    snapshot: &'a Snapshot,
    /// By DOM id.
    sizing: HashMap<u32, String>,
    style_ids: HashMap<&'a [i64], usize>,
    /// The boxes that draw image files, with the URLs of those.
    image_urls: Vec<(usize, Vec<&'a str>)>,
    layout: Layout,
}

impl<'a> Builder<'a> {
    fn string(&self, index: i64) -> &'a str {
        self.snapshot.string(index)
    }

    fn attribute(&self, attributes: &[i64], name: &str) -> &'a str {
        attributes.chunks_exact(2).find(|pair| self.string(pair[0]) == name).map_or("", |pair| self.string(pair[1]))
    }

    fn style_id(&mut self, values: &'a [i64]) -> usize {
        if let Some(id) = self.style_ids.get(values) {
            return *id;
        }
        self.layout.styles.push(values.iter().map(|value| self.string(*value).to_owned()).collect());
        *self.style_ids.entry(values).or_insert(self.layout.styles.len() - 1)
    }

    fn urls_in(&self, style: &[i64]) -> Vec<&'a str> {
        let values = STYLE_NAMES.iter().zip(style).filter(|(name, _)| name.ends_with("-image"));
        let after_openings = values.flat_map(|(_, value)| self.string(*value).split("url(\"").skip(1));
        after_openings.filter_map(|rest| rest.split_once("\")")).map(|(url, _)| url).collect()
    }

    /// Adds a document's boxes under `owner`, moved by `shift` into the page's coordinates.
    fn add_document(&mut self, document: &'a Document, owner: Option<usize>, shift: (f32, f32)) {
        let Document { nodes, layout: boxes, text_boxes, .. } = document;
        let place = |[x, y, width, height]: Bounds| [x + shift.0, y + shift.1, width, height];
        let mut boxes_of = vec![Vec::new(); nodes.parent_index.len()];
        boxes.node_index.iter().enumerate().for_each(|(index, node)| boxes_of[*node].push(index));
        let mut fragments_of = vec![Vec::new(); boxes.node_index.len()];
        text_boxes.layout_index.iter().zip(&text_boxes.bounds).for_each(|(of, it)| fragments_of[*of].push(place(*it)));

        // For each node, its own box or else its nearest ancestor's.
        let mut nearest = vec![0; nodes.parent_index.len()];
        for (node, own) in boxes_of.iter().enumerate() {
            let parent = usize::try_from(nodes.parent_index[node]).map_or(owner.unwrap_or(0), |parent| nearest[parent]);
            nearest[node] = parent;
            let Some(&first) = own.first() else { continue };
            let (dom, attributes) = (nodes.backend_node_id[node], &nodes.attributes[node]);
            let value = nodes.input_value.get(node).or(nodes.text_value.get(node));
            let text = match value {
                Some(value) if self.string(value).is_empty() => self.attribute(attributes, "placeholder").to_owned(),
                Some(_) if self.attribute(attributes, "type").eq_ignore_ascii_case("password") => String::new(),
                Some(value) => self.string(value).to_owned(),
                None => own.iter().map(|index| self.string(boxes.text[*index])).collect(),
            };
            let label =
                match (self.attribute(attributes, "id"), self.attribute(attributes, "class").split_whitespace().next())
                {
                    ("", None) => String::new(),
                    ("", Some(class)) => format!(".{class}"),
                    (id, _) => format!("#{id}"),
                };
            let layer = boxes.paint_orders.get(first).copied().unwrap_or(0);
            let added = LayoutBox {
                parent,
                dom,
                tag: self.string(nodes.node_name[node]).to_ascii_lowercase(),
                label,
                text,
                bounds: place(boxes.bounds[first]),
                fragments: own.iter().flat_map(|index| fragments_of[*index].iter().copied()).collect(),
                style: self.style_id(&boxes.styles[first]),
                sizing: self.sizing.remove(&dom).unwrap_or_default(),
                rules: Vec::new(),
                layer: owner.map_or(layer, |owner| self.layout.boxes[owner].layer),
                images: ImageFiles::None,
            };
            let mut urls = self.urls_in(&boxes.styles[first]);
            urls.extend(nodes.current_source_url.get(node).map(|url| self.string(url)).filter(|url| !url.is_empty()));
            if !urls.is_empty() && added.tag != "#text" {
                self.image_urls.push((self.layout.boxes.len(), urls));
            }
            nearest[node] = self.layout.boxes.len();
            self.layout.boxes.push(added);
            if let Some(inner) =
                nodes.content_document_index.get(node).and_then(|it| self.snapshot.documents.get(it as usize))
            {
                self.add_frame(inner, nearest[node]);
            }
        }
    }

    fn add_frame(&mut self, document: &'a Document, owner: usize) {
        let [x, y, ..] = self.layout.boxes[owner].bounds;
        let border = |side: &str| self.layout.style_of(owner, side).split("px").next().and_then(|it| it.parse().ok());
        let (left, top): (f32, f32) = (border("border-left").unwrap_or(0.0), border("border-top").unwrap_or(0.0));
        self.add_document(
            document,
            Some(owner),
            (x + left - document.scroll_offset_x, y + top - document.scroll_offset_y),
        );
    }
}

impl Page<'_> {
    /// Without its tree and its rules.
    pub async fn layout(&self) -> BrowserResult<Layout> {
        let names = STYLE_NAMES.iter().map(|name| name.to_string()).collect();
        let params = CaptureSnapshotParams { include_paint_order: Some(true), ..CaptureSnapshotParams::new(names) };
        let snapshot: Snapshot = self.tab.session.call_as(params).await?;
        // A snapshot gives sizes as layout made them, which cannot tell a new width from the room that a neighbour left.
        let sized = self.lists_of_frames("picture.sizing").await?;
        let mut builder = Builder {
            snapshot: &snapshot,
            sizing: sized.iter().flat_map(|list| texts_by_dom_id(list)).map(|(dom, it)| (dom, it.to_owned())).collect(),
            style_ids: HashMap::new(),
            image_urls: Vec::new(),
            layout: Layout::default(),
        };
        snapshot.documents.iter().take(1).for_each(|page| builder.add_document(page, None, (0.0, 0.0)));
        let Builder { mut layout, image_urls, .. } = builder;
        let hashes = self.image_hashes(image_urls.iter().flat_map(|(_, urls)| urls).copied().collect()).await?;
        for (index, urls) in image_urls {
            let all: Option<Vec<&u64>> = urls.iter().map(|url| hashes.get(url)).collect();
            layout.boxes[index].images = all.map_or(ImageFiles::Unknown, |all| ImageFiles::Hash(quick_hash(all)));
        }
        Ok(layout)
    }

    /// Of the bytes that the page itself received, as far as Chrome still holds them. Nothing is requested again.
    async fn image_hashes<'u>(&self, urls: HashSet<&'u str>) -> BrowserResult<HashMap<&'u str, u64>> {
        let mut hashes = HashMap::new();
        for url in urls {
            if url.starts_with("data:") {
                hashes.insert(url, quick_hash(url));
            } else if let Some(id) = self.tab.activity.read(|activity| activity.image_requests.get(url).cloned()) {
                let body = self.response_body(&id).await?.filter(|body| !body.is_empty());
                hashes.extend(body.map(|body| (url, quick_hash(body))));
            }
        }
        Ok(hashes)
    }

    /// Adds the rules that gave the boxes their styles. That is slow with a large style sheet.
    pub async fn add_rules(&self, layout: &mut Layout) -> BrowserResult {
        let mut of_elements: HashMap<u32, Vec<usize>> = HashMap::new();
        for list in self.lists_of_frames("picture.rules").await? {
            let [of_frame, elements @ ..] = &list[..] else { continue };
            let known = layout.rules.len();
            let texts: Vec<&str> = of_frame["value"].as_str().unwrap_or_default().split('\0').collect();
            layout.rules.extend(texts.chunks_exact(2).map(|rule| StyleRule::new(rule[0], rule[1])));
            for (dom, indexes) in texts_by_dom_id(elements) {
                let indexes = indexes.split(' ').filter_map(|index| Some(known + index.parse::<usize>().ok()?));
                of_elements.insert(dom, indexes.filter(|index| *index < layout.rules.len()).collect());
            }
        }
        layout.boxes.iter_mut().for_each(|it| it.rules = of_elements.remove(&it.dom).unwrap_or_default());
        Ok(())
    }

    /// What one of our helpers lists in each frame that a snapshot covers.
    async fn lists_of_frames(&self, helper: &str) -> BrowserResult<Vec<Vec<Value>>> {
        let mut lists = Vec::new();
        for frame in self.tab.frames().iter().filter(|frame| frame.session.id == self.tab.session.id) {
            lists.extend(unless_gone(frame.list_with_dom_ids(helper_call(helper, ())).await)?);
        }
        Ok(lists)
    }
}

/// From a list in which each element is followed by a text.
fn texts_by_dom_id(list: &[Value]) -> impl Iterator<Item = (u32, &str)> {
    list.chunks_exact(2)
        .filter_map(|pair| Some((pair[0]["value"]["backendNodeId"].as_u64()? as u32, pair[1]["value"].as_str()?)))
}
