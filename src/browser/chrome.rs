//! The one browser of a run: started when first needed, and again if it dies.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use url::Url;

use super::instance::Browser;
use super::launch::painting::Painting;
use super::launch::trust::trust_flags;
use super::tab::Tab;
use crate::sources::site::Site;
use crate::sources::window::Window;
use crate::support::error::Result;

pub struct Chrome {
    remote: Option<Url>,
    sites: Vec<Site>,
    /// What it is asked for.
    pub(super) painting: Painting,
    running: tokio::sync::Mutex<Option<Arc<Browser>>>,
    /// Tabs that have been wiped after a page, by site and guard. Their caches are warm.
    spare_tabs: Mutex<HashMap<String, Vec<Tab>>>,
}

impl Chrome {
    pub fn new(remote: Option<Url>, sites: &[Site], painting: Painting) -> Chrome {
        Chrome { remote, sites: sites.to_vec(), painting, running: Default::default(), spare_tabs: Mutex::default() }
    }

    /// Starts the browser now, so that a missing one is said once. Gives its name and version.
    pub async fn start(&self) -> Result<String> {
        Ok(self.browser().await?.user_agent.clone())
    }

    pub(super) async fn browser(&self) -> Result<Arc<Browser>> {
        let mut running = self.running.lock().await;
        match running.take() {
            Some(browser) if !browser.session.gone.is_cancelled() => return Ok(running.insert(browser).clone()),
            Some(dead) => dead.close().await,
            None => {}
        }
        let mut flags = trust_flags(&self.sites).await;
        flags.push(self.painting.flag());
        let features = [
            // Tiles that are drawn ahead of a screenshot would change the order in which images are scaled.
            Some("SmallerInterestArea:size_in_pixels/0"),
            // Cookies go to every port of their host otherwise.
            self.sites.iter().any(|site| !site.cookies.is_empty()).then_some("EnablePortBoundCookies"),
            // It saves every request a trip between processes. On Linux that process has no sandbox to lose.
            (cfg!(target_os = "linux") && self.remote.is_none()).then_some("NetworkServiceInProcess2"),
        ];
        flags.push(format!("--enable-features={}", Vec::from_iter(features.into_iter().flatten()).join(",")));
        Ok(running.insert(Arc::new(Browser::start(self.remote.as_ref(), &flags).await?)).clone())
    }

    /// One that has this window already, if there is one.
    pub(super) fn take_spare_tab(&self, key: &str, window: Window) -> Option<Tab> {
        let mut spare = self.spare_tabs.lock().expect("no panic under this lock");
        let tabs = spare.get_mut(key)?;
        tabs.retain(|tab| !tab.session.gone.is_cancelled());
        let index = tabs.iter().rposition(|tab| tab.window == window).or(tabs.len().checked_sub(1))?;
        Some(tabs.remove(index))
    }

    pub(super) fn keep_spare_tab(&self, key: String, tab: Tab) {
        self.spare_tabs.lock().expect("no panic under this lock").entry(key).or_default().push(tab);
    }

    pub async fn close(&self) {
        if let Some(browser) = self.running.lock().await.take() {
            browser.close().await;
        }
        self.spare_tabs.lock().expect("no panic under this lock").clear();
    }
}
