//! One site of a run: signs in to it, and starts scripts and plain requests on it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::OnceCell;
use url::Url;

use super::client::site_client;
use super::http::{self, CookieJar, Fetched};
use super::linked_files::LinkedFiles;
use super::live::files::KnownBodies;
use super::model::{Capture, Failure};
use super::plan::ReadPlan;
use super::resources::{SharedResources, SiteAccess};
use super::run::ScriptRun;
use super::served::ServedFiles;
use crate::browser::SessionState;
use crate::sources::context::Context;
use crate::sources::moves::Moves;
use crate::sources::patterns::UrlGlob;
use crate::sources::script::Script;
use crate::sources::site::{Site, Writes};
use crate::sources::window::Window;
use crate::support::error::Result;

/// A page that turns everyone away must not have the run sign in for ever.
const MOST_SIGN_INS: usize = 10;

pub struct SiteReader {
    pub site: Site,
    /// The same, for the files that `--allow-mutations` lets write.
    writable_site: Site,
    pub other: Option<Site>,
    pub resources: Arc<SharedResources>,
    client: reqwest::Client,
    /// For a target.
    pub moves: OnceLock<Moves>,
    pub files: LinkedFiles,
    bodies: KnownBodies,
    pub(super) served_files: ServedFiles,
    pub login: Option<Script>,
    /// One for each run of `login`. Scripts that are under way keep the one that they began with.
    sign_ins: [OnceCell<Result<SessionState, Failure>>; MOST_SIGN_INS],
    current_sign_in: AtomicUsize,
    /// A PNG of the page at which `login` failed.
    pub failed_sign_in: OnceLock<Vec<u8>>,
}

impl SiteReader {
    pub fn new(
        site: Site,
        other: Option<Site>,
        login: Option<Script>,
        resources: Arc<SharedResources>,
    ) -> Result<SiteReader> {
        Ok(SiteReader {
            client: site_client(&site)?,
            writable_site: Site { writes: Writes::All, ..site.clone() },
            site,
            other,
            resources,
            moves: OnceLock::new(),
            failed_sign_in: OnceLock::new(),
            files: LinkedFiles::default(),
            bodies: KnownBodies::default(),
            served_files: ServedFiles::default(),
            login,
            sign_ins: Default::default(),
            current_sign_in: AtomicUsize::new(0),
        })
    }

    /// Where a page is on this site, if it has moved. Both are relative to the base URL.
    pub fn moved(&self, page: &str) -> Option<String> {
        self.moves.get()?.new_address(page)
    }

    pub fn needs_browser(&self) -> bool {
        self.login.as_ref().is_some_and(Script::needs_browser)
    }

    /// A plain GET, signed in if the site has been.
    pub async fn get(&self, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        self.get_as(&self.site, url, max_bytes).await
    }

    /// The same, but a redirect to another host is not followed.
    pub async fn get_from_own_hosts(&self, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        self.get_as(&self.site.on_its_own_hosts(), url, max_bytes).await
    }

    async fn get_as(&self, site: &Site, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        let latest = self.sign_ins.iter().rev().find_map(|sign_in| sign_in.get()?.as_ref().ok());
        let cookies = latest.map(|state| state.cookies.clone()).unwrap_or_default();
        let cookies = CookieJar::new(cookies).header_for(&url);
        http::get(site, &self.client, url, Some(&cookies), max_bytes).await
    }

    /// Counts the times that the site was signed in to again.
    pub fn current_sign_in(&self) -> usize {
        self.current_sign_in.load(Ordering::Relaxed)
    }

    /// For when sign-in number `lapsed` no longer works. Returns whether there is a newer one to try.
    pub fn renew_sign_in(&self, lapsed: usize) -> bool {
        let can_renew = self.login.is_some() && lapsed + 1 < MOST_SIGN_INS;
        if can_renew {
            self.current_sign_in.fetch_max(lapsed + 1, Ordering::Relaxed);
        }
        can_renew
    }

    /// Runs the site's `login` file, once however often it is asked for, until [`Self::renew_sign_in`].
    pub async fn sign_in(&self) -> Result<Option<&SessionState>, Failure> {
        let Some(login) = &self.login else { return Ok(None) };
        let sign_in = || self.run_login(login);
        self.sign_ins[self.current_sign_in()].get_or_init(sign_in).await.as_ref().map(Some).map_err(Failure::clone)
    }

    async fn run_login(&self, login: &Script) -> Result<SessionState, Failure> {
        let mut site = self.site.clone();
        // The form may go to the site, and to the hosts that the file allows by name, such as an identity provider.
        let named = login.journey().map_or(&[][..], |journey| &journey.allow);
        let hosts = named.iter().map(ToString::to_string).filter(|host| host != "*");
        let hosts = hosts.map(|host| format!("https://{host}/**")).chain([format!("{}/**", site.origin())]);
        if let Writes::Only(globs) | Writes::Local(globs) = &mut site.writes {
            globs.extend(hosts.filter_map(|glob| UrlGlob::new(&glob, false).ok()));
        }
        let contexts = [Context { env: site.env.clone(), ..Context::default() }];
        let mut plan = ReadPlan::steps_only(&contexts, Window::default());
        plan.recording.evidence.on_failure = true;
        let mut run =
            ScriptRun::start(SiteAccess { moves: None, ..self.access_to(&site) }, login, plan, Ok(None)).await;
        let signed_in = run.sign_in().await;
        if let Some(png) = run.failure_screenshot() {
            self.failed_sign_in.get_or_init(|| png);
        }
        signed_in
    }

    pub async fn read(&self, script: &Script, plan: ReadPlan<'_>) -> Capture {
        let mut run = self.start(script, plan).await;
        while run.continue_to_screenshot().await.is_some() {}
        run.finish().await
    }

    /// For a caller that looks at the page on the way.
    pub async fn start<'a>(&'a self, script: &'a Script, plan: ReadPlan<'a>) -> ScriptRun<'a> {
        let may_write = self.resources.allow_mutations && script.metadata().mutates;
        let site = if may_write { &self.writable_site } else { &self.site };
        ScriptRun::start(self.access_to(site), script, plan, self.sign_in().await).await
    }

    fn access_to<'a>(&'a self, site: &'a Site) -> SiteAccess<'a> {
        SiteAccess {
            site,
            other: self.other.as_ref(),
            client: &self.client,
            moves: self.moves.get(),
            files: &self.files,
            bodies: &self.bodies,
            resources: &self.resources,
        }
    }
}
