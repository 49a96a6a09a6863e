//! Runs a journey or an `.http` file on one site, between its set-up and its clean-up.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::chrome::{Chrome, Evidence, Moment, Purpose, SignedIn, Twin, Visit, VisitSettings};
use super::client::site_client;
use super::http::{self, CookieJar, Fetched, HttpOptions, HttpRun};
use super::model::{Capture, Content, Failure, FailureKind, INTERRUPTED, Note, NoteKind, Section};
use crate::sources::context::Context;
use crate::sources::journey::{ColorScheme, Viewport};
use crate::sources::patterns::UrlGlob;
use crate::sources::script::{Hook, Script, ScriptBody};
use crate::sources::site::{Site, Writes};
use crate::support::digest::quick_hash;
use crate::support::error::Result;
use crate::support::secrets::Secrets;

const PROGRAM_PATIENCE: Duration = Duration::from_secs(300);
/// A page that turns everyone away must not have the run sign in for ever.
const MOST_SIGN_INS: usize = 10;

/// What both sites of a run share.
pub struct Equipment {
    pub chrome: Chrome,
    pub root: PathBuf,
    pub http: HttpOptions,
    pub evidence: Evidence,
    /// Files marked `@mutates` may write, although the run as a whole may not.
    pub allow_mutations: bool,
    pub interrupted: CancellationToken,
}

pub struct SiteReader {
    pub site: Site,
    /// The same, for the files that `--allow-mutations` lets write.
    writable_site: Site,
    pub other: Option<Site>,
    pub equipment: Arc<Equipment>,
    client: reqwest::Client,
    pub login: Option<Script>,
    /// One for each run of `login`. Scripts that are under way keep the one that they began with.
    sign_ins: [OnceCell<Result<SignedIn, Failure>>; MOST_SIGN_INS],
    current_sign_in: AtomicUsize,
}

/// How to read a script this once.
pub struct Reading<'a> {
    pub purpose: Purpose,
    pub contexts: &'a [Context],
    pub viewport: Viewport,
    pub color_scheme: ColorScheme,
    pub moment: Option<Moment>,
    pub twin: Option<Twin>,
    /// It only confirms an earlier reading, so it keeps no evidence and uses no cache.
    pub is_repeat: bool,
    pub wants_links: bool,
}

impl<'a> Reading<'a> {
    pub fn plain(contexts: &'a [Context]) -> Reading<'a> {
        let (viewport, color_scheme) = (Viewport::DESKTOP, ColorScheme::Light);
        Reading {
            purpose: Purpose::Check,
            contexts,
            viewport,
            color_scheme,
            moment: None,
            twin: Some(Twin::None),
            is_repeat: false,
            wants_links: false,
        }
    }
}

/// One script with its hooks. They share a tab if any of them is a journey, and cookies in any case.
pub struct Run<'a> {
    reader: &'a SiteReader,
    site: &'a Site,
    pub visit: Option<Visit<'a>>,
    jar: CookieJar,
    /// What was read over plain HTTP.
    capture: Capture,
    /// What its `.http` files came by. Other scripts run at other times on each site, so they do not share these.
    secrets: Secrets,
    seed: u64,
    now: jiff::Timestamp,
}

impl SiteReader {
    pub fn new(
        site: Site,
        other: Option<Site>,
        login: Option<Script>,
        equipment: Arc<Equipment>,
    ) -> Result<SiteReader> {
        Ok(SiteReader {
            client: site_client(&site)?,
            writable_site: Site { writes: Writes::All, ..site.clone() },
            site,
            other,
            equipment,
            login,
            sign_ins: Default::default(),
            current_sign_in: AtomicUsize::new(0),
        })
    }

    pub fn needs_browser(&self) -> bool {
        self.login.as_ref().is_some_and(Script::needs_browser)
    }

    /// A plain GET, signed in if the site has been.
    pub async fn get(&self, url: Url, max_bytes: usize) -> Result<Fetched, String> {
        let latest = self.sign_ins.iter().rev().find_map(|sign_in| sign_in.get()?.as_ref().ok());
        let cookies = latest.map(|state| state.cookies.clone()).unwrap_or_default();
        let pairs: Vec<String> =
            CookieJar::new(cookies).pairs_for(&url).iter().map(|(name, value)| format!("{name}={value}")).collect();
        http::get(&self.site, &self.client, url, Some(&pairs.join("; ")), max_bytes).await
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
    pub async fn sign_in(&self) -> Result<Option<&SignedIn>, Failure> {
        let Some(login) = &self.login else { return Ok(None) };
        let sign_in = async || {
            let mut site = self.site.clone();
            // The form may go to the site, and to the hosts that the file allows by name, such as an identity provider.
            let named = if let ScriptBody::Journey(journey) = &login.body { &journey.allow[..] } else { &[] };
            let hosts = named.iter().map(ToString::to_string).filter(|host| host != "*");
            let hosts = hosts.map(|host| format!("https://{host}/**")).chain([format!("{}/**", site.origin())]);
            if let Writes::Only(globs) | Writes::Local(globs) = &mut site.writes {
                globs.extend(hosts.filter_map(|glob| UrlGlob::new(&glob, false).ok()));
            }
            let contexts = [Context { env: site.env.clone(), ..Context::default() }];
            let mut run =
                self.begin(&site, login, Reading { is_repeat: true, ..Reading::plain(&contexts) }, None).await?;
            run.perform(login).await.map_err(|failure| Failure {
                file: Some(login.file.clone()),
                kind: FailureKind::Broken,
                ..failure
            })?;
            if let Some(Section { heading, line, content: Content::Response(last), .. }) = run.capture.sections.last()
                && last.status >= 400
                && !last.status_expected
            {
                let refusal = Failure::broken(heading, format!("the site answers {}", last.status));
                return Err(Failure { file: Some(login.file.clone()), line: *line, ..refusal });
            }
            self.site.secrets.absorb(&run.secrets);
            match &run.visit {
                Some(visit) => visit.signed_in().await.map_err(|error| Failure::broken("sign in", error)),
                None => Ok(SignedIn::with_cookies(run.jar.cookies())),
            }
        };
        self.sign_ins[self.current_sign_in()].get_or_init(sign_in).await.as_ref().map(Some).map_err(Failure::clone)
    }

    pub async fn read(&self, script: &Script, reading: Reading<'_>) -> Capture {
        let mut run = match self.open(script, reading).await {
            Ok(run) => run,
            Err(failure) => return Capture { failure: Some(failure), ..Capture::default() },
        };
        let walk = async {
            run.set_up(script).await?;
            run.perform(script).await?;
            match (&mut run.visit, &script.body) {
                (Some(visit), ScriptBody::Journey(journey)) => visit.read_the_rest(journey).await,
                _ => Ok(()),
            }
        };
        let done = self.equipment.interrupted.run_until_cancelled(walk).await;
        run.finish(script, done.unwrap_or_else(|| Err(Failure::broken("run", INTERRUPTED)))).await
    }

    /// For a caller that takes the steps itself.
    pub async fn open<'a>(&'a self, script: &Script, reading: Reading<'a>) -> Result<Run<'a>, Failure> {
        let may_write = self.equipment.allow_mutations && script.metadata().mutates;
        let site = if may_write { &self.writable_site } else { &self.site };
        self.begin(site, script, reading, self.sign_in().await?).await
    }

    async fn begin<'a>(
        &'a self,
        site: &'a Site,
        script: &Script,
        reading: Reading<'a>,
        signed_in: Option<&'a SignedIn>,
    ) -> Result<Run<'a>, Failure> {
        let Reading { purpose, contexts, viewport, color_scheme, moment, twin, is_repeat, wants_links } = reading;
        let settings = VisitSettings {
            site,
            other: self.other.as_ref(),
            client: &self.client,
            purpose,
            contexts,
            viewport,
            color_scheme,
            moment,
            folder: PathBuf::new(),
            root: &self.equipment.root,
            twin,
            evidence: if is_repeat { Evidence::default() } else { self.equipment.evidence },
            signed_in,
            wants_links,
            // Going to another fragment of the page that a tab still shows would load nothing.
            may_reuse_tab: purpose == Purpose::Page
                && !is_repeat
                && !script.id.contains('#')
                && !self.equipment.evidence.video,
        };
        let visit =
            if script.needs_browser() { Some(Visit::begin(&self.equipment.chrome, settings).await?) } else { None };
        let now = moment
            .and_then(|moment| jiff::Timestamp::from_millisecond(moment.epoch).ok())
            .unwrap_or_else(jiff::Timestamp::now);
        let jar = CookieJar::new(signed_in.map(|state| state.cookies.clone()).unwrap_or_default());
        let seed = moment.map_or_else(|| fastrand::u64(..), |moment| quick_hash((moment.epoch, &script.id)));
        Ok(Run { reader: self, site, visit, jar, capture: Capture::default(), secrets: Secrets::default(), seed, now })
    }
}

impl Run<'_> {
    pub async fn set_up(&mut self, script: &Script) -> Result<(), Failure> {
        for hook in &script.before {
            let blocked = |failure: Failure| Failure {
                kind: if failure.kind == FailureKind::Step { FailureKind::Blocked } else { failure.kind },
                ..failure
            };
            self.hook(hook).await.map_err(blocked)?;
        }
        if let Some(visit) = &mut self.visit {
            visit.clear_logs();
        }
        Ok(())
    }

    /// Cleans up, whatever `done` says.
    pub async fn finish(mut self, script: &Script, mut done: Result<(), Failure>) -> Capture {
        if let Some(visit) = &mut self.visit {
            // The other site may be waiting to hear of a screenshot that will not come.
            visit.settings.twin = None;
        }
        for hook in &script.after {
            match self.hook(hook).await {
                Err(Failure { step, message, .. }) if done.is_err() => {
                    let detail = self.site.secrets.redact(&format!("the clean-up failed too: {step}: {message}"));
                    self.capture.notes.push(Note::new(NoteKind::NotCompared, detail));
                }
                cleaned => done = done.and(cleaned),
            }
        }
        let Some(visit) = self.visit else { return Capture { failure: done.err(), ..self.capture } };
        let mut capture = visit.finish(done.err()).await;
        capture.redact(&self.secrets);
        capture.absorb(self.capture);
        capture
    }

    /// What a hook reads is not compared.
    async fn hook(&mut self, hook: &Hook) -> Result<(), Failure> {
        match hook {
            Hook::Script(script) => {
                let kept = (
                    self.capture.sections.len(),
                    self.capture.setbacks,
                    self.visit.as_mut().map(Visit::set_reads_aside),
                );
                let done = self.perform(script).await;
                self.capture.sections.truncate(kept.0);
                self.capture.setbacks = kept.1;
                self.visit.iter_mut().zip(kept.2).for_each(|(visit, reads)| visit.restore_reads(reads));
                done.map_err(|failure| Failure { file: Some(script.file.clone()), ..failure })
            }
            Hook::Program { path, file } => {
                self.capture.wrote = true;
                let done = run_program(path, self.site).await;
                done.map_err(|message| Failure {
                    kind: FailureKind::Step,
                    ..Failure::broken(file, self.site.secrets.redact(&message))
                })
            }
        }
    }

    async fn perform(&mut self, script: &Script) -> Result<(), Failure> {
        let file = match (&script.body, &mut self.visit) {
            (ScriptBody::Journey(journey), visit) => {
                let visit = visit.as_mut().expect("a journey has a tab");
                visit.settings.folder = script.folder().to_owned();
                return visit.walk(journey).await;
            }
            (ScriptBody::Http(file), _) => file,
        };
        let sharing = |error| Failure::broken("share cookies", error);
        if let Some(visit) = &self.visit {
            self.jar = CookieJar::new(visit.cookies().await.map_err(sharing)?);
        }
        let SiteReader { other, client, equipment, .. } = self.reader;
        let (site, folder, seed, now) = (self.site, script.folder(), self.seed, self.now);
        let (root, options) = (&*equipment.root, &equipment.http);
        let mut read = http::run(
            file,
            &HttpRun {
                site,
                other_site: other.as_ref(),
                client,
                folder,
                root,
                options,
                seed,
                now,
                jar: &self.jar,
                secrets: &self.secrets,
            },
        )
        .await;
        let failure = read.failure.take();
        self.capture.absorb(read);
        if let Some(visit) = &self.visit {
            visit.replace_cookies(&self.jar.cookies()).await.map_err(sharing)?;
        }
        failure.map_or(Ok(()), Err)
    }
}

async fn run_program(path: &Path, site: &Site) -> Result<(), String> {
    let mut command = tokio::process::Command::new(path);
    command.env("JOURNEYS_URL", site.base.as_str()).env("JOURNEYS_ENV", site.env.as_deref().unwrap_or_default());
    command.current_dir(path.parent().unwrap_or(path)).stdin(Stdio::null()).kill_on_drop(true);
    let ended = tokio::time::timeout(PROGRAM_PATIENCE, command.output()).await;
    let output = ended
        .map_err(|_| format!("it did not end within {PROGRAM_PATIENCE:?}"))?
        .map_err(|error| format!("cannot run it: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end()))
    }
}
