//! One site of a run: signs in to it, and starts scripts and plain requests on it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::OnceCell;
use url::Url;

use super::archiving::NamedFiles;
use super::client::{SiteClient, site_client};
use super::facts::undrawn;
use super::http::{self, CookieJar, Fetched};
use super::linked_files::LinkedFiles;
use super::live::files::KnownBodies;
use super::model::{Capture, Failure};
use super::plan::ReadPlan;
use super::resources::{SharedResources, SiteAccess};
use super::run::ScriptRun;
use super::served::{ServedFiles, ServedMarkup};
use crate::archive::{Reading, Source, Traffic};
use crate::browser::{OffSite, Page, PageOptions, Purpose, SessionState};
use crate::sources::context::Context;
use crate::sources::moves::Moves;
use crate::sources::patterns::UrlGlob;
use crate::sources::script::Script;
use crate::sources::site::{Site, Writes};
use crate::sources::window::Window;
use crate::support::error::Result;

/// A page that turns everyone away must not have the run sign in for ever.
const MOST_SIGN_INS: usize = 10;
/// What a capture files the requests under that are of no page or journey.
const PLAIN_REQUESTS: &str = "site";

pub struct SiteReader {
    pub site: Site,
    /// The same, for the files that `--allow-mutations` lets write.
    writable_site: Site,
    pub other: Option<Site>,
    pub resources: Arc<SharedResources>,
    client: SiteClient,
    pub source: Source,
    named_files: NamedFiles,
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
            source: Source::default(),
            named_files: NamedFiles::default(),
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
        self.get_as(&self.site, url, max_bytes, Reading::default()).await
    }

    /// The same for a page that a crawl has heard of. A redirect to another host is not followed.
    pub async fn get_crawled(&self, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        let reading = Reading { crawled_page: Some(url.to_string()), ..Reading::default() };
        self.get_as(&self.site.on_its_own_hosts(), url, max_bytes, reading).await
    }

    /// The same from the site's archive alone, if it has one.
    pub async fn get_as_it_was(&self, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        let client = self.client.with(self.source.traffic(PLAIN_REQUESTS, Reading::default()));
        self.get_by(&client, &self.site.on_its_own_hosts(), url, max_bytes).await
    }

    async fn get_as(&self, site: &Site, url: Url, max_bytes: usize, reading: Reading) -> Result<Fetched, String> {
        let client = self.client.with(self.source.traffic(PLAIN_REQUESTS, reading));
        let fetched = self.get_by(&client, site, url.clone(), max_bytes).await;
        if !client.has_met_a_gap() || !self.source.may_visit() {
            return fetched;
        }
        self.sign_in().await.map_err(|failure| failure.message)?;
        self.get_by(&self.client.with(self.source.network(PLAIN_REQUESTS)), site, url, max_bytes).await
    }

    async fn get_by(&self, client: &SiteClient, site: &Site, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        let latest = self.sign_ins.iter().rev().find_map(|sign_in| sign_in.get()?.as_ref().ok());
        let cookies = latest.map(|state| state.cookies.clone()).unwrap_or_default();
        let cookies = CookieJar::new(cookies).header_for(&url);
        http::get(site, client, url, Some(&cookies), max_bytes).await
    }

    /// Counts the times that the site was signed in to again.
    pub fn current_sign_in(&self) -> usize {
        self.current_sign_in.load(Ordering::Relaxed)
    }

    /// For when sign-in number `lapsed` no longer works. Returns whether there is a newer one to try.
    pub fn renew_sign_in(&self, lapsed: usize) -> bool {
        let can_renew = self.login.is_some() && self.source.may_visit() && lapsed + 1 < MOST_SIGN_INS;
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
        let mut run = ScriptRun::start(
            SiteAccess { moves: None, ..self.access_to(&site) },
            self.client.clone(),
            login,
            plan,
            Ok(None),
        )
        .await;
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
        let traffic = self.source.traffic(&script.id, plan.reading.clone());
        let session = if traffic.replay().is_some() { Ok(None) } else { self.sign_in().await };
        ScriptRun::start(self.access_to(site), self.client.with(traffic), script, plan, session).await
    }

    /// See [`undrawn::read`]. It asks the site for nothing.
    pub async fn read_undrawn(&self, pages: [&ServedMarkup; 2], window: Window) -> Option<[Capture; 2]> {
        let options = PageOptions {
            site: &self.site,
            other_site: self.other.as_ref(),
            off_site: OffSite::IsRecorded,
            window,
            clock: None,
            session: None,
            may_reuse_tab: true,
            purpose: Purpose::Parsing,
            traffic: Traffic::Live,
        };
        let page = Page::open(&self.resources.chrome, options).await.ok()?;
        let captures = undrawn::read(&page, self.access_to(&self.site), pages).await.ok()?;
        page.recycle(true).await;
        captures
    }

    fn access_to<'a>(&'a self, site: &'a Site) -> SiteAccess<'a> {
        SiteAccess {
            site,
            other: self.other.as_ref(),
            named_files: &self.named_files,
            moves: self.moves.get(),
            files: &self.files,
            bodies: &self.bodies,
            resources: &self.resources,
        }
    }
}
