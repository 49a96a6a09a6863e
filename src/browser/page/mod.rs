//! A page in a tab of its own. Each submodule adds one group of its methods.

mod dom_snapshot;
mod downloads;
mod elements;
mod emulation;
mod events;
mod keyboard;
mod layout;
mod markup;
mod mouse;
mod navigation;
mod recording;
mod screenshot;
mod scrollers;
mod settle;
mod storage;
mod tabs;
mod tiles;
mod tree;
mod video;

use chromiumoxide::cdp::browser_protocol::page::ScriptIdentifier;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::chrome::Chrome;
use super::error::BrowserResult;
use super::guard::policy::{OffSite, RequestPolicy};
use super::launch::painting::Painting;
use super::scripts::ScriptSettings;
use super::tab::Tab;
use crate::archive::Traffic;
use crate::sources::site::{Site, Writes};
use crate::sources::window::{Medium, Window};
pub use downloads::SavedFile;
pub use elements::{Choice, ElementQuery, NOTHING_MATCHES};
pub use markup::MarkupNode;
pub use mouse::Point;
pub use navigation::Arrival;
pub use screenshot::Area;
pub use settle::{HORIZON_AFTER_ACTION, HORIZON_AT_END, LOAD_TIMEOUT};
pub use storage::SessionState;
pub use tree::{RARE_STATES, UNPRINTED};

/// The page's clock moves on by this much with each document, so that it never runs backwards after being wound on.
const CLOCK_STEP_MS: i64 = 3000;

/// The start of the page's clock, in milliseconds since 1970, and the seed of its random numbers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PageClock {
    pub epoch: i64,
    pub seed: u32,
}

impl PageClock {
    /// The same, as if the page had drawn this many random numbers already. It may be a negative count.
    pub fn after_draws(self, draws: i32) -> PageClock {
        /// What `clock.js` adds to its state with each draw.
        const STEP: u32 = 0x9e37_79b9;
        PageClock { seed: self.seed.wrapping_add(STEP.wrapping_mul(draws.cast_unsigned())), ..self }
    }
}

/// Why a page is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The user asked for it.
    Asked,
    /// We look at it in another state, so it may write nothing, and a write that it tries fails nothing.
    Exploring,
    /// The same, with the mouse and the keyboard.
    Operating,
    /// It stays blank and parses markup, in a tab that no site's content security policy has reached.
    Parsing,
}

pub struct PageOptions<'a> {
    pub site: &'a Site,
    /// A site that the page must not go to.
    pub other_site: Option<&'a Site>,
    pub off_site: OffSite,
    pub window: Window,
    /// With none, the page has the real time and real random numbers.
    pub clock: Option<PageClock>,
    pub session: Option<&'a SessionState>,
    /// A tab that another page has used will do, wiped of all but its HTTP cache.
    pub may_reuse_tab: bool,
    pub purpose: Purpose,
    pub traffic: Traffic,
}

pub struct Page<'a> {
    chrome: &'a Chrome,
    tab: Tab,
    site: &'a Site,
    /// Which pages may have the tab next, if any.
    reuse_key: Option<String>,
    window: Window,
    clock: Option<PageClock>,
    painting: Painting,
    defers_painting: bool,
    scrolls_through: bool,
    is_offline: bool,
    is_held: bool,
    opened_at: Instant,
    first_document: u32,
    /// The script that gives the first document the signed-in storage.
    storage_seed: Option<ScriptIdentifier>,
    rest: settle::Rest,
    /// Where the element that the running step acts on is, if not in the page itself.
    chosen_in: Option<elements::InnerFrame>,
}

impl<'a> Page<'a> {
    pub async fn open(chrome: &'a Chrome, options: PageOptions<'a>) -> BrowserResult<Page<'a>> {
        let PageOptions { site, other_site, off_site, window, clock, session, may_reuse_tab, purpose, traffic } =
            options;
        let mut policy = RequestPolicy::new(site.clone(), other_site.cloned(), off_site);
        let is_replayed = traffic.replay().is_some();
        policy.traffic = traffic;
        policy.is_exploring = purpose != Purpose::Asked;
        if policy.is_exploring {
            policy.site.writes = Writes::Only(Vec::new());
        }
        // What its guard lets through is fixed. The rest is set anew, as even an idle tab costs Chrome 60 frames a second.
        let stays_blank = purpose == Purpose::Parsing;
        let reuse_key = may_reuse_tab.then(|| format!("{site:p} {:?} {is_replayed} {stays_blank}", policy.site.writes));
        let spare = match reuse_key.as_ref().and_then(|key| chrome.take_spare_tab(key, window)) {
            Some(tab) => tab.made_ready_for(window).await,
            None => None,
        };
        let is_new = spare.is_none();
        let tab = match spare {
            Some(tab) => {
                tab.activity.update(|activity| activity.start_over(policy));
                tab
            }
            None => Tab::open(chrome.browser().await?, policy).await?,
        };
        let mut page = Page {
            chrome,
            first_document: tab.document(),
            tab,
            site,
            reuse_key,
            window,
            clock,
            painting: Painting::Window,
            defers_painting: false,
            scrolls_through: true,
            is_offline: false,
            is_held: false,
            opened_at: Instant::now(),
            storage_seed: None,
            rest: settle::Rest::new(),
            chosen_in: None,
        };
        if is_new {
            page.apply_presets().await?;
        } else {
            page.take_over_tab().await?;
        }
        page.tab.window = window;
        page.tab.may_have_mouse = purpose == Purpose::Operating && window.medium != Medium::Phone;
        if chrome.painting == Painting::WholePage {
            page.painting = *page.tab.browser.painting.get_or_try_init(|| page.find_painting()).await?;
        }
        if !is_replayed {
            page.restore_session(session).await?;
        }
        Ok(page)
    }

    /// Hands the tab on to another page if that is allowed and it can be wiped. Dropping the page closes the tab.
    pub async fn recycle(mut self, is_inert: bool) {
        if let Some(key) = self.reuse_key.take()
            && self.wipe(is_inert).await.is_ok_and(|is_clean| is_clean)
        {
            self.chrome.keep_spare_tab(key, self.tab);
        }
    }

    /// Sets the clock and the random numbers that the next document starts with.
    pub async fn prepare_next_document(&mut self) -> BrowserResult {
        if self.is_in_a_popup() {
            return Ok(());
        }
        let documents = self.documents_shown();
        let elapsed_steps = self.opened_at.elapsed().as_millis() as i64 / CLOCK_STEP_MS;
        let steps = if documents == 0 { 0 } else { elapsed_steps.max(documents.into()) };
        let settings = ScriptSettings {
            epoch: self.clock.map(|clock| clock.epoch + steps * CLOCK_STEP_MS),
            seed: self.clock.map(|clock| clock.seed.wrapping_add(documents)),
            horizon: settle::HORIZON_AFTER_LOAD,
            defers_painting: self.defers_painting,
        };
        self.tab.install(settings).await
    }

    /// Has later documents draw nothing until a screenshot or [`Self::start_painting`], which saves much time.
    pub fn defer_painting(&mut self, is_deferred: bool) {
        self.defers_painting = is_deferred;
    }

    pub async fn start_painting(&self) -> BrowserResult {
        if self.defers_painting {
            self.call_in_frames::<()>("picture.startPainting", ()).await?;
        }
        Ok(())
    }

    pub fn url(&self) -> String {
        self.tab.url()
    }

    pub fn window(&self) -> Window {
        self.window
    }

    /// A number that changes with each document of the main frame.
    pub fn document(&self) -> u32 {
        self.tab.document()
    }

    pub fn documents_shown(&self) -> u32 {
        self.tab.document() - self.first_document
    }

    pub async fn evaluate<T: DeserializeOwned>(&self, expression: impl Into<String>) -> BrowserResult<T> {
        self.tab.evaluate(expression).await
    }

    /// Runs the body of a function, in which the page's globals do not hide the browser's own classes.
    pub async fn run_function<T: DeserializeOwned>(&self, body: &str) -> BrowserResult<T> {
        self.evaluate(super::scripts::function_call(body)).await
    }

    /// Calls one of our page scripts, such as `clock.setHorizon`, in the main frame with a tuple of arguments.
    pub async fn call<T: DeserializeOwned>(&self, name: &str, arguments: impl Serialize) -> BrowserResult<T> {
        self.tab.call(name, arguments).await
    }

    /// The same in every frame at once, the main frame first.
    pub async fn call_in_frames<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> BrowserResult<Vec<T>> {
        self.tab.call_in_frames(name, arguments).await
    }

    /// Runs axe-core, whose source this is, on the page or on what a selector matches.
    pub async fn audit<T: DeserializeOwned>(&self, axe: &str, within: Option<&str>) -> BrowserResult<T> {
        self.evaluate(super::scripts::audit_call(axe, within)).await
    }
}
