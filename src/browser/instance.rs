//! One running Chrome, whether we started it or not.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::fetch;
use futures::future::join_all;
use url::Url;

use super::launch::painting::Painting;
use super::launch::remote::{self, WebDriverSession};
use super::launch::{FLAGS, Process, user_flags};
use super::protocol::connection::Session;
use super::router::{Router, auto_attach};
use crate::support::error::{Error, Result};

const NO_SANDBOX_ADVICE: &str = "This system does not let it make its sandbox: allow user namespaces, or for sites \
                                 that you trust, set JOURNEYS_CHROME_FLAGS=--no-sandbox";

pub struct Browser {
    pub session: Session,
    pub router: Arc<Router>,
    pub user_agent: String,
    /// Found by its first tab.
    pub painting: tokio::sync::OnceCell<Painting>,
    /// Set once its first read-only tab has shown that the guard holds.
    pub guard_is_proven: tokio::sync::OnceCell<()>,
    /// How often each URL has failed to end, so that a long poll is not waited out on every page.
    pub unfinished_requests: Mutex<HashMap<String, u32>>,
    process: Mutex<Option<Process>>,
    web_driver: Option<WebDriverSession>,
}

impl Browser {
    pub async fn start(remote: Option<&Url>, flags: &[String]) -> Result<Browser> {
        let (transport, process, web_driver) = match remote {
            Some(address) => {
                // The server's own driver needs a window.
                let usual = FLAGS.iter().filter(|flag| **flag != "--no-startup-window").map(|flag| flag.to_string());
                let flags: Vec<String> = usual.chain(flags.iter().cloned()).chain(user_flags()).collect();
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
            unfinished_requests: Mutex::default(),
            process,
            web_driver,
        };
        match ready {
            Ok((version, ..)) => {
                browser.user_agent = version.user_agent;
                Ok(browser)
            }
            Err(error) => {
                let said = browser.process.lock().expect("no panic under this lock").as_ref().map(Process::log_tail);
                browser.close().await;
                let (cause, said) = (error.into_message(), said.unwrap_or_default());
                let advice =
                    if said.contains("sandbox") { NO_SANDBOX_ADVICE } else { "Set CDP_CHROME to one that runs" };
                Err(Error::Broken(format!("Chrome did not start: {cause}. {advice}\n{said}")))
            }
        }
    }

    /// `None` for a browser on another machine.
    pub fn download_folder(&self) -> Option<PathBuf> {
        self.process.lock().expect("no panic under this lock").as_ref().map(Process::download_folder)
    }

    pub async fn close(&self) {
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
