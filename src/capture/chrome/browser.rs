//! The one browser of a run: started when first needed, and again if it dies.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::fetch;
use futures::future::join_all;
use tokio::time::Instant;
use url::Url;

use super::connection::Session;
use super::launch::{FLAGS, Process};
use super::painting::Painting;
use super::remote::{self, WebDriverSession};
use super::router::{Router, auto_attach};
use super::tab::Tab;
use super::trust::trust_flags;
use crate::sources::site::Site;
use crate::support::error::{Error, Result};

const NO_SANDBOX_ADVICE: &str = "This system does not let it make its sandbox: allow user namespaces, or for sites \
                                 that you trust, set JOURNEYS_CHROME_FLAGS=--no-sandbox";

pub struct Chrome {
    remote: Option<Url>,
    sites: Vec<Site>,
    /// What it is asked for.
    pub(super) painting: Painting,
    running: tokio::sync::Mutex<Option<Arc<Browser>>>,
    /// Tabs that have been wiped after a page, by site and viewport. Their caches are warm.
    spare_tabs: Mutex<HashMap<String, Vec<Tab>>>,
}

pub struct Browser {
    pub session: Session,
    pub router: Arc<Router>,
    pub user_agent: String,
    /// Found by its first tab.
    pub painting: tokio::sync::OnceCell<Painting>,
    /// Set once its first read-only tab has shown that the guard holds.
    pub guard_is_proven: tokio::sync::OnceCell<()>,
    /// How often each URL has failed to end, so that a long poll is not waited out on every page.
    pub stuck_requests: Mutex<HashMap<String, u32>>,
    /// Until when each origin that answered 429 is left alone.
    pub pauses: Mutex<HashMap<url::Origin, Instant>>,
    process: Mutex<Option<Process>>,
    web_driver: Option<WebDriverSession>,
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

    pub(super) fn take_spare_tab(&self, key: &str) -> Option<Tab> {
        let mut spare = self.spare_tabs.lock().expect("no panic under this lock");
        std::iter::from_fn(|| spare.get_mut(key)?.pop()).find(|tab| !tab.session.gone.is_cancelled())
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

impl Browser {
    async fn start(remote: Option<&Url>, flags: &[String]) -> Result<Browser> {
        let (transport, process, web_driver) = match remote {
            Some(address) => {
                // The server's own driver needs a window.
                let usual = FLAGS.iter().filter(|flag| **flag != "--no-startup-window").map(|flag| flag.to_string());
                let flags: Vec<String> =
                    usual.chain(flags.iter().cloned()).chain(super::launch::user_flags()).collect();
                let (transport, web_driver) = remote::connect(address, &flags).await?;
                (transport, None, web_driver)
            }
            None => Process::start(flags).await.map(|(process, transport)| (transport, Some(process), None))?,
        };
        let router = Arc::new(Router::default());
        let events = router.clone();
        let session = Session::connect(transport, move |browser, event| {
            events.route(browser, &event);
        });
        // On the browser itself, interception reaches every frame, worker and popup.
        let guard = session.call(fetch::EnableParams { patterns: None, handle_auth_requests: Some(true) });
        let ready = tokio::try_join!(session.call(GetVersionParams::default()), guard, session.call(auto_attach()));
        let process = Mutex::new(process);
        let mut browser = Browser {
            session,
            router,
            user_agent: String::new(),
            painting: Default::default(),
            guard_is_proven: Default::default(),
            stuck_requests: Mutex::default(),
            pauses: Mutex::default(),
            process,
            web_driver,
        };
        match ready {
            Ok((version, ..)) => {
                browser.user_agent = version.user_agent;
                Ok(browser)
            }
            Err(fault) => {
                let said = browser.process.lock().expect("no panic under this lock").as_ref().map(Process::log_tail);
                browser.close().await;
                let (cause, said) = (fault.into_parts().1, said.unwrap_or_default());
                let advice =
                    if said.contains("sandbox") { NO_SANDBOX_ADVICE } else { "Set CDP_CHROME to one that runs" };
                Err(Error::Broken(format!("Chrome did not start: {cause}. {advice}\n{said}")))
            }
        }
    }

    async fn close(&self) {
        let process = self.process.lock().expect("no panic under this lock").take();
        if process.is_none() {
            // A remote browser lives on, so its pages must end while the guard still holds.
            join_all(self.router.contexts().into_iter().map(|context| self.router.dispose(&self.session, context)))
                .await;
        }
        drop(process);
        if let Some(session) = &self.web_driver {
            session.delete().await;
        }
        self.session.gone.cancel();
    }
}
