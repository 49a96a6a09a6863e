//! A page's document as its scripts have left it, reduced to digests. Two that have the same digests look the same.
//!
//! What Chrome draws follows from the nodes and their state, the style rules, and the images and fonts. Whatever has a
//! state that cannot be read, such as a canvas, makes the document opaque, and an opaque one is always drawn.

mod attributes;
mod code;
pub mod files;
mod hidden;
mod nodes;
mod styles;
mod unloaded_files;

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::attributes::OwnOrigins;
use self::code::Code;
use self::files::FileDigests;
use self::hidden::HiddenElements;
pub use self::nodes::META_THAT_IS_DRAWN;
use self::nodes::Nodes;
pub use self::styles::PageRule;
use self::styles::{LiveSheet, Styles};
use self::unloaded_files::UnloadedFiles;
use super::states::Trigger;
use super::visit::Visit;
use crate::browser::{BrowserResult, unless_gone};
use crate::sources::window::{Medium, Viewport, Window};
use crate::support::digest::quick_hash;

#[derive(Clone, Debug)]
pub struct LiveDocument {
    pub digests: Digests,
    /// The style rules that may apply to it, in any window.
    pub rules: Vec<PageRule>,
    /// Those that its scripts asked about.
    pub media_queries: Vec<String>,
    /// By a digest of the tag, classes and inline style.
    pub element_kinds: HashMap<u64, ElementKind>,
    pub hidden_elements: HiddenElements,
    pub code: Code,
    /// The images and fonts that it has loaded, or may load in this window.
    pub files: FileDigests,
    pub files_for_a_dense_screen: FileDigests,
    pub triggers: Vec<Trigger>,
    /// What a phone lays it out at. One that was not made for a phone is wider than that, which zooms out.
    pub phone_width: u32,
}

#[derive(Clone, Debug)]
pub struct ElementKind {
    /// What selectors know it by.
    pub names: Vec<u64>,
    /// It has a `z-index`, and so may lie over a menu that opens elsewhere.
    pub is_stacked: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests {
    /// Elements, with the attributes and states that can be drawn, and the images and fonts that were loaded.
    pub structure: u64,
    /// The same without their order and number: each sort of element in each sort of place, and the images and fonts.
    pub building_blocks: u64,
    /// The sum of a digest of each text, so that two pages differ by as much as their changed texts do.
    pub text: u64,
    /// Where each box and text is.
    pub layout: u64,
    /// Which nodes are visible, and with what text.
    pub shown: u64,
    /// The style rules that may apply in this window.
    pub active_rules: u64,
    pub sheets: u64,
    pub scripts: u64,
    /// The images and fonts that it names and has not loaded.
    pub unloaded_files: u64,
    /// What its scripts have fetched from the site.
    pub data: u64,
    /// The attributes and templates that are not drawn, and that scripts or the keyboard go by.
    pub wiring: u64,
    /// All else that an accessibility tree can show, such as where links lead.
    pub semantics: u64,
    /// The head, and the tooltips of links that have a text of their own.
    pub metadata: u64,
    pub is_opaque: bool,
    /// It may be a sign-in form, a challenge or an empty shell, which only its tree can tell.
    pub may_be_placeholder: bool,
    pub is_wordless: bool,
    /// Scrolling through it loaded or showed something.
    pub grows_by_scrolling: bool,
}

/// See `read` in `live.js`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameState {
    sheets: Vec<LiveSheet>,
    /// Empty for an inline one.
    script_urls: Vec<String>,
    state: String,
    templates: Vec<String>,
    media_queries: Vec<String>,
    phone_width: u32,
    has_hidden_state: bool,
    grows_by_scrolling: bool,
}

/// Into the capture, with all that scrolling brings.
pub async fn record(visit: &mut Visit<'_>) -> BrowserResult {
    visit.page.ensure_settled().await?;
    visit.page.reveal_whole_page().await?;
    visit.capture.live = read(visit).await?;
    visit.capture.digests = visit.capture.live.as_ref().map(|live| live.digests);
    Ok(())
}

/// `None` if the page went elsewhere meanwhile, or its scripts keep ours from reading it.
async fn read(visit: &Visit<'_>) -> BrowserResult<Option<Arc<LiveDocument>>> {
    let page = &visit.page;
    let Viewport { width, height, .. } = Window::PHONE.viewport;
    let phone = (json!({"width": width, "height": height}), page.window().medium == Medium::Phone);
    let (markup, frames) = tokio::join!(page.markup(), page.call_in_frames::<FrameState>("live.read", phone));
    let (Some(markup), Ok(frames)) = (unless_gone(markup)?, frames) else { return Ok(None) };
    let origins = OwnOrigins::of(visit.access);
    let documents = Vec::from_iter(markup.documents());
    let (loaded, data) = tokio::try_join!(files::loaded_by(visit), files::digest_of_data(visit))?;
    let sheets = frames.iter().flat_map(|frame| &frame.sheets);
    let styles = Styles::read(visit, sheets, &documents, &loaded).await;
    let unloaded = UnloadedFiles::read(visit, &documents, &styles.other_files, &loaded).await;
    let nodes = Nodes::read(&documents, &styles.attributes, &origins);
    let (pictures, script_files) = (loaded.pictures(&origins), loaded.scripts());

    let script_urls = frames.iter().flat_map(|frame| &frame.script_urls);
    let script_order = Vec::from_iter(script_urls.map(|url| loaded.digest_of_script(url)));
    let script_places = nodes.script_places();
    let states = Vec::from_iter(frames.iter().map(|frame| &frame.state));
    let templates = Vec::from_iter(frames.iter().flat_map(|frame| &frame.templates).map(|it| origins.remove_from(it)));
    let has_lost_a_sheet = page.lost_files().iter().any(|file| file.kind == "Stylesheet");
    let was_redirected = visit.capture.navigations.iter().any(|navigation| navigation.redirected_to.is_some());
    let phone_width = frames.first().map_or(width, |frame| frame.phone_width);
    let digests = Digests {
        structure: quick_hash((nodes.structure.digest(), states, pictures)),
        building_blocks: quick_hash((&nodes.building_blocks, pictures)),
        text: nodes.text,
        layout: nodes.layout.digest(),
        shown: nodes.shown.digest(),
        active_rules: styles.active_digest(page.window().as_laid_out(phone_width)),
        sheets: quick_hash((&styles.sheet_digests, Vec::from_iter(styles.rules.iter().map(|rule| rule.digest)))),
        scripts: quick_hash((nodes.script_elements.digest(), &script_places, &script_order, &script_files)),
        unloaded_files: quick_hash(&unloaded),
        data,
        wiring: quick_hash((nodes.wiring.digest(), templates)),
        semantics: quick_hash((nodes.semantics.digest(), origins.remove_from(&page.url()))),
        metadata: nodes.metadata.digest(),
        is_opaque: nodes.is_opaque
            || markup.is_partial
            || styles.is_partial
            || pictures.is_none()
            || has_lost_a_sheet
            || frames.is_empty()
            || frames.iter().any(|frame| frame.has_hidden_state),
        may_be_placeholder: nodes.may_be_placeholder() || was_redirected,
        is_wordless: nodes.words_of_content == 0,
        grows_by_scrolling: frames.iter().any(|frame| frame.grows_by_scrolling),
    };
    let files = unloaded.shown_later.into_iter().chain(loaded.picture_digests(visit.access.site)).collect();
    let mut code = nodes.code;
    code.script_places.extend(script_places);
    code.add_sequence(styles.sheet_digests);
    code.add_sequence(script_order);
    script_files.into_iter().for_each(|file| code.add_sequence([file]));
    Ok(Some(Arc::new(LiveDocument {
        digests,
        triggers: Trigger::all_in(styles.rules.iter().map(|rule| &*rule.source)),
        rules: styles.rules,
        media_queries: frames.into_iter().flat_map(|frame| frame.media_queries).collect(),
        element_kinds: nodes.element_kinds,
        hidden_elements: hidden::read(&documents, &files, visit.access),
        code,
        files_for_a_dense_screen: unloaded.for_a_dense_screen,
        files,
        phone_width,
    })))
}

/// Of the images and fonts that the page has loaded so far. `None` if Chrome no longer has one of them.
pub async fn pictures(visit: &Visit<'_>) -> BrowserResult<Option<u64>> {
    Ok(files::loaded_by(visit).await?.pictures(&OwnOrigins::of(visit.access)))
}
