//! Cookies and storage: handing them from one run to the next, and wiping them between pages.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::network::{CookieParam, TimeSinceEpoch};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams, ResetNavigationHistoryParams,
};
use chromiumoxide::cdp::browser_protocol::storage::{
    ClearCookiesParams, ClearDataForOriginParams, GetCookiesParams, SetCookiesParams,
};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use crate::browser::data::Cookie;
use crate::browser::error::BrowserResult;
use crate::support::safety::{is_secret_cookie, tokens_in};

/// A shorter value is hidden only as a named token, since a page has much text that it could garble.
const MIN_UNNAMED_SECRET_LENGTH: usize = 12;

const ANY_PORT: i64 = -1;

/// What a site's `login` journey left in the browser. It exists in memory only.
#[derive(Clone, Default)]
pub struct SessionState {
    pub cookies: Vec<Cookie>,
    storage: WebStorage,
}

#[derive(Clone, Default, Deserialize)]
struct WebStorage {
    local: BTreeMap<String, String>,
    session: BTreeMap<String, String>,
}

impl WebStorage {
    fn entries(&self) -> impl Iterator<Item = (&String, &String)> {
        self.local.iter().chain(&self.session)
    }
}

impl SessionState {
    pub fn with_cookies(cookies: Vec<Cookie>) -> SessionState {
        SessionState { cookies, ..SessionState::default() }
    }
}

impl Page<'_> {
    pub async fn cookies(&self) -> BrowserResult<Vec<Cookie>> {
        let params = GetCookiesParams { browser_context_id: Some(self.tab.context.clone()) };
        let reply: Value = self.tab.browser.session.call_as(params).await?;
        let cookie = |it: &Value| {
            let [name, value, domain, path] =
                ["name", "value", "domain", "path"].map(|key| it[key].as_str().unwrap_or_default().to_owned());
            let (secure, http_only) = (it["secure"] == true, it["httpOnly"] == true);
            let (same_site, expires) =
                (it["sameSite"].as_str().map(str::to_owned), it["expires"].as_f64().filter(|at| *at > 0.0));
            Cookie { name, value, domain, path, secure, http_only, same_site, expires }
        };
        Ok(reply["cookies"].as_array().into_iter().flatten().map(cookie).collect())
    }

    pub async fn replace_cookies(&self, cookies: &[Cookie]) -> BrowserResult {
        self.tab
            .browser
            .session
            .call(ClearCookiesParams { browser_context_id: Some(self.tab.context.clone()) })
            .await?;
        self.add_cookies(cookies.iter().map(cookie_param).collect()).await
    }

    async fn add_cookies(&self, cookies: Vec<CookieParam>) -> BrowserResult {
        if cookies.is_empty() {
            return Ok(());
        }
        for cookie in &cookies {
            self.hide_stored(&cookie.name, &cookie.value, cookie.http_only == Some(true));
        }
        let params = SetCookiesParams { cookies, browser_context_id: Some(self.tab.context.clone()) };
        self.tab.browser.session.call(params).await.map(drop)
    }

    /// Hides the secrets in a cookie or an entry of storage.
    fn hide_stored(&self, name: &str, value: &str, http_only: bool) {
        let hide = |name: &str, value: &str| self.site.secrets.hide(value, &format!("{{{name}}}"));
        // JSON as a whole is state, which a page may show.
        let is_json = value.starts_with(['{', '[', '"']);
        if !is_json && value.len() >= MIN_UNNAMED_SECRET_LENGTH && is_secret_cookie(name, value, http_only) {
            hide(name, value);
        }
        for token in tokens_in(name, value) {
            hide(&token.name, &token.value);
        }
    }

    pub async fn session_state(&self) -> BrowserResult<SessionState> {
        let origin = json!(self.site.origin());
        let read = format!(
            "location.origin === {origin} ? {{local: {{...localStorage}}, session: {{...sessionStorage}}}} : null"
        );
        let storage = self.evaluate::<Option<WebStorage>>(read).await?.unwrap_or_default();
        for (name, value) in storage.entries() {
            self.hide_stored(name, value, false);
        }
        Ok(SessionState { cookies: self.cookies().await?, storage })
    }

    /// Gives the tab the site's own cookies, and the state that its `login` journey left.
    pub(super) async fn restore_session(&mut self, session: Option<&SessionState>) -> BrowserResult {
        let site = self.site;
        let configured = site.cookies.iter().map(|(name, value)| CookieParam {
            url: Some(site.origin()),
            source_port: site.base.port_or_known_default().map(i64::from),
            ..CookieParam::new(name, value)
        });
        let signed_in = session.iter().flat_map(|state| &state.cookies).map(cookie_param);
        self.add_cookies(configured.chain(signed_in).collect()).await?;
        if let Some(SessionState { storage, .. }) = session.filter(|it| it.storage.entries().count() > 0) {
            let script = format!(
                "if (location.origin === {}) {{
                    for (const entry of Object.entries({})) localStorage.setItem(...entry);
                    for (const entry of Object.entries({})) sessionStorage.setItem(...entry);
                }}",
                json!(site.origin()),
                json!(storage.local),
                json!(storage.session),
            );
            self.storage_seed =
                Some(self.tab.session.call(AddScriptToEvaluateOnNewDocumentParams::new(script)).await?.identifier);
        }
        Ok(())
    }

    /// Once the first document has had the signed-in storage, later ones get what it left.
    pub fn stop_seeding_storage(&mut self) {
        let has_been_used = self.documents_shown() > 0;
        if let Some(seed) = self.storage_seed.take_if(|_| has_been_used) {
            self.tab.session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(seed));
        }
    }

    /// Leaves nothing of this page for the next but the HTTP cache. Returns false where that cannot be done.
    pub(super) async fn wipe(&mut self, is_inert: bool) -> BrowserResult<bool> {
        let (session, browser) = (&self.tab.session, &self.tab.browser.session);
        let (origins, has_unobserved_targets) =
            self.tab.activity.read(|activity| (activity.origins.clone(), activity.has_unobserved_targets));
        let origins: Vec<&String> = origins.iter().filter(|origin| origin.starts_with("http")).collect();
        // Another origin's frame has storage under a key of its own.
        if has_unobserved_targets || origins.len() > 1 || self.storage_seed.is_some() {
            return Ok(false);
        }
        if !is_inert {
            // The page goes first, since it may store something as it closes. A blank page that it opens itself is of
            // its origin, and so can reach the storage that only this tab has.
            if !self.tab.go_blank().await? {
                return Ok(false);
            }
            let origin: String =
                self.evaluate("(window.name = '', sessionStorage.clear(), localStorage.clear(), origin)").await?;
            if origins.iter().any(|used| **used != origin) {
                return Ok(false);
            }
            try_join_all(origins.iter().map(|origin| session.call(ClearDataForOriginParams::new(*origin, "all"))))
                .await?;
        }
        let cookies = browser.call(ClearCookiesParams { browser_context_id: Some(self.tab.context.clone()) });
        tokio::try_join!(cookies, session.call(ResetNavigationHistoryParams::default()))?;
        Ok(self.tab.activity.read(|activity| !activity.has_unobserved_targets))
    }
}

fn cookie_param(cookie: &Cookie) -> CookieParam {
    let is_for_one_host = !cookie.domain.starts_with('.');
    let scheme = if cookie.secure { "https" } else { "http" };
    CookieParam {
        url: is_for_one_host.then(|| format!("{scheme}://{}", cookie.domain)),
        domain: (!is_for_one_host).then(|| cookie.domain.clone()),
        path: Some(cookie.path.clone()),
        source_port: Some(ANY_PORT),
        secure: Some(cookie.secure),
        http_only: Some(cookie.http_only),
        same_site: cookie.same_site.as_ref().and_then(|it| it.parse().ok()),
        expires: cookie.expires.map(TimeSinceEpoch::new),
        ..CookieParam::new(&cookie.name, &cookie.value)
    }
}
