//! The style rules that may apply to a page, out of all its sheets and what they import.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use url::Url;

use super::files::LoadedFiles;
use super::unloaded_files::{MOST_FETCHED, fetch_digests, may_fetch};
use crate::browser::MarkupNode;
use crate::capture::css::{Rule, Selector, Sheet, media};
use crate::capture::visit::Visit;
use crate::sources::window::Window;
use crate::support::digest::quick_hash;

const DEEPEST_IMPORT: usize = 8;
const MOST_SHEETS: usize = 5000;

/// See `describeSheet` in `live.js`.
#[derive(Deserialize)]
pub struct LiveSheet {
    /// Which document or shadow tree of its frame has it.
    root: usize,
    media: String,
    /// Its own, or its document's.
    url: String,
    /// `None` for a file that is as it was served.
    text: Option<String>,
}

#[derive(Clone, Debug)]
pub struct PageRule {
    pub source: Arc<Rule>,
    /// The queries of the element or the imports that brought its sheet.
    sheet_media: Arc<[String]>,
    /// With the place of its sheet, and the images that it names.
    pub digest: u64,
}

impl PageRule {
    /// Stands for what a script or a `source` element does under `queries`.
    pub fn standing_for(queries: &str) -> PageRule {
        PageRule { source: Arc::default(), sheet_media: [queries.to_owned()].into(), digest: quick_hash(queries) }
    }

    pub fn media(&self) -> impl Iterator<Item = &String> {
        self.sheet_media.iter().chain(&self.source.media)
    }
}

#[derive(Default)]
pub struct Styles {
    pub rules: Vec<PageRule>,
    pub sheet_digests: Vec<u64>,
    /// The attributes that the rules ask about, each with whether its value matters.
    pub attributes: HashMap<String, bool>,
    /// Some sheet could not be read.
    pub is_partial: bool,
    /// Fonts, and the images of animations and of rules for classes that the page may yet get.
    pub other_files: Vec<Url>,
    /// The tags, ids and classes of the page.
    names: HashSet<u64>,
    /// With the index of the rule that names each.
    images: Vec<(usize, Url)>,
}

/// Where a sheet stands in the page.
#[derive(Clone)]
struct Place {
    root: usize,
    url: Option<Url>,
    media: Vec<String>,
    depth: usize,
}

impl Styles {
    pub async fn read<'s>(
        visit: &Visit<'_>,
        sheets: impl Iterator<Item = &'s LiveSheet>,
        documents: &[Vec<MarkupNode<'_>>],
        loaded: &LoadedFiles,
    ) -> Styles {
        let elements = || documents.iter().flatten().filter(|node| node.is_element());
        let mut styles = Styles { names: elements().flat_map(MarkupNode::names).collect(), ..Styles::default() };
        // Each copy of a component has the same sheet.
        let mut parsed: HashMap<&str, Sheet> = HashMap::new();
        for LiveSheet { root, media, url, text } in sheets {
            let media = Vec::from_iter(Some(media.clone()).filter(|media| !media.is_empty()));
            let place = Place { root: *root, url: Url::parse(url).ok(), media, depth: 0 };
            match text {
                Some(text) => {
                    let sheet = parsed.entry(text).or_insert_with(|| Sheet::parse(text));
                    styles.add_sheet(sheet, quick_hash(text), &place, loaded);
                }
                None => styles.add_file(url, place, loaded),
            }
        }
        elements().for_each(|element| styles.add_conditions_of(element));
        styles.add_digests_of_images(visit).await;
        styles
    }

    pub fn active_digest(&self, window: Window) -> u64 {
        let mut answers: HashMap<&str, bool> = HashMap::new();
        let mut digests = Vec::new();
        for rule in &self.rules {
            if rule.media().all(|it| *answers.entry(it).or_insert_with(|| media::may_hold(it, window))) {
                digests.push(rule.digest);
            }
        }
        quick_hash(digests)
    }

    fn add_file(&mut self, url: &str, place: Place, loaded: &LoadedFiles) {
        let file =
            loaded.sheet_at(url).filter(|_| place.depth <= DEEPEST_IMPORT && self.sheet_digests.len() < MOST_SHEETS);
        let Some((file, body)) = file.and_then(|file| Some((file, file.body.as_ref()?))) else {
            self.is_partial = true;
            return;
        };
        if let Some(sheet) = &body.sheet {
            self.add_sheet(sheet, body.digest, &Place { url: Url::parse(&file.urls[1]).ok(), ..place }, loaded);
        }
    }

    fn add_sheet(&mut self, sheet: &Sheet, digest: u64, place: &Place, loaded: &LoadedFiles) {
        let resolve = |address: &str| place.url.as_ref()?.join(address).ok();
        for import in &sheet.imports {
            let conditions = Some(import.conditions.clone()).filter(|conditions| !conditions.is_empty());
            let media = place.media.iter().cloned().chain(conditions).collect();
            let url = resolve(&import.url).map(String::from).unwrap_or_default();
            self.add_file(&url, Place { media, depth: place.depth + 1, ..place.clone() }, loaded);
        }
        self.sheet_digests.push(quick_hash((digest, &place.media)));
        let sheet_media: Arc<[String]> = place.media.clone().into();
        for rule in &sheet.rules {
            let may_match = |selector: &Selector| selector.may_match(&self.names);
            let files = rule.files().filter_map(|address| resolve(address));
            if rule.selectors.iter().any(may_match) {
                self.images.extend(files.map(|url| (self.rules.len(), url)));
            } else {
                self.other_files.extend(files);
                if !rule.selectors.is_empty() {
                    continue;
                }
            }
            for (name, value_matters) in rule.attributes(may_match) {
                *self.attributes.entry(name.clone()).or_default() |= value_matters;
            }
            // Two sheets with the same text draw other images from other folders.
            let folder = resolve(".").filter(|_| !rule.urls.is_empty() && !rule.selectors.is_empty());
            let digest = quick_hash((rule.digest, place.root, &sheet_media, folder.as_ref().map(Url::path)));
            self.rules.push(PageRule { source: rule.clone(), sheet_media: sheet_media.clone(), digest });
            if rule.follows_color_scheme {
                self.rules.push(dark_colours());
            }
        }
    }

    fn add_conditions_of(&mut self, element: &MarkupNode) {
        let (queries, sources) = (element.attribute("media"), element.attribute("srcset"));
        if !queries.is_empty() && !sources.is_empty() {
            let first = sources.split_whitespace().next().and_then(|it| element.resolve(it.trim_end_matches(',')));
            self.images.extend(first.map(|url| (self.rules.len(), url)));
            self.rules.push(PageRule::standing_for(queries));
        } else if element.attribute("name") == "color-scheme" && element.attribute("content").contains("dark") {
            self.rules.push(dark_colours());
        }
    }

    /// An image that shows only in another state has not been loaded, and may be all that differs there.
    async fn add_digests_of_images(&mut self, visit: &Visit<'_>) {
        let images = self.images.drain(..).filter(|(_, url)| may_fetch(visit, url)).take(MOST_FETCHED);
        let (rules, urls): (Vec<usize>, Vec<Url>) = images.unzip();
        for (rule, image) in rules.into_iter().zip(fetch_digests(visit, &urls).await) {
            self.rules[rule].digest = quick_hash((self.rules[rule].digest, image));
        }
    }
}

/// Stands for the colours that Chrome itself chooses in the dark.
fn dark_colours() -> PageRule {
    PageRule::standing_for("(prefers-color-scheme: dark)")
}
