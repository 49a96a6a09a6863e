//! Cookies and storage: handing them from one run to the next, and wiping them between pages.

use std::collections::BTreeMap;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::network::{CookieParam, TimeSinceEpoch};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, ResetNavigationHistoryParams,
};
use chromiumoxide::cdp::browser_protocol::storage::{
    ClearCookiesParams, ClearDataForOriginParams, GetCookiesParams, SetCookiesParams,
};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::activity::Progress;
use super::fault::{Outcome, unless_gone};
use super::visit::Visit;
use crate::capture::http::Cookie;
use crate::support::error::Result;
use crate::support::safety::{is_secret_cookie, tokens_in};

/// A shorter value is hidden only as a named token, since a page has much text that it could garble.
const MIN_UNNAMED_SECRET_LENGTH: usize = 12;

const ANY_PORT: i64 = -1;

/// What a site's `login` journey left in the browser. It exists in memory only.
#[derive(Clone, Default)]
pub struct SignedIn {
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

impl SignedIn {
    pub fn with_cookies(cookies: Vec<Cookie>) -> SignedIn {
        SignedIn { cookies, ..SignedIn::default() }
    }
}

impl Visit<'_> {
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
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

    pub async fn replace_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        self.tab
            .browser
            .session
            .call(ClearCookiesParams { browser_context_id: Some(self.tab.context.clone()) })
            .await?;
        Ok(self.add_cookies(cookies.iter().map(cookie_param).collect()).await?)
    }

    async fn add_cookies(&self, cookies: Vec<CookieParam>) -> Outcome {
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
        let hide = |name: &str, value: &str| self.settings.site.secrets.hide(value, &format!("{{{name}}}"));
        // JSON as a whole is state, which a page may show.
        let is_json = value.starts_with(['{', '[', '"']);
        if !is_json && value.len() >= MIN_UNNAMED_SECRET_LENGTH && is_secret_cookie(name, value, http_only) {
            hide(name, value);
        }
        for token in tokens_in(name, value) {
            hide(&token.name, &token.value);
        }
    }

    pub async fn signed_in(&self) -> Result<SignedIn> {
        let origin = json!(self.settings.site.origin());
        let read = format!(
            "location.origin === {origin} ? {{local: {{...localStorage}}, session: {{...sessionStorage}}}} : null"
        );
        let storage = self.tab.evaluate::<Option<WebStorage>>(read).await?.unwrap_or_default();
        for (name, value) in storage.entries() {
            self.hide_stored(name, value, false);
        }
        Ok(SignedIn { cookies: self.cookies().await?, storage })
    }

    /// Gives the tab the site's own cookies, and the state that its `login` journey left.
    pub(super) async fn restore_sign_in(&mut self) -> Outcome {
        let site = self.settings.site;
        let configured = site.cookies.iter().map(|(name, value)| CookieParam {
            url: Some(site.origin()),
            source_port: site.base.port_or_known_default().map(i64::from),
            ..CookieParam::new(name, value)
        });
        let signed_in = self.settings.signed_in.iter().flat_map(|state| &state.cookies).map(cookie_param);
        self.add_cookies(configured.chain(signed_in).collect()).await?;
        if let Some(SignedIn { storage, .. }) = self.settings.signed_in.filter(|it| it.storage.entries().count() > 0) {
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

    /// Leaves nothing of this page for the next but the HTTP cache. Returns false where that cannot be done.
    pub(super) async fn wipe(&mut self, is_inert: bool) -> Outcome<bool> {
        let (session, browser) = (&self.tab.session, &self.tab.browser.session);
        let (origins, has_company) = self.tab.watch.read(|activity| (activity.origins.clone(), activity.has_company));
        let origins: Vec<&String> = origins.iter().filter(|origin| origin.starts_with("http")).collect();
        // Another origin's frame has storage under a key of its own.
        if has_company || origins.len() > 1 || self.storage_seed.is_some() {
            return Ok(false);
        }
        if !is_inert {
            // The page goes first, since it may store something as it closes. A blank page that it opens itself is of
            // its origin, and so can reach the storage that only this tab has.
            let before = self.tab.document();
            unless_gone(self.tab.evaluate::<()>("void location.replace('about:blank')").await)?;
            let is_blank = |it: &mut super::activity::Activity| {
                (it.document != before && it.progress == Progress::Loaded).then(|| it.url == "about:blank")
            };
            if self.tab.wait_for(Duration::from_secs(5), is_blank).await? != Some(true) {
                return Ok(false);
            }
            let origin: String =
                self.tab.evaluate("(window.name = '', sessionStorage.clear(), localStorage.clear(), origin)").await?;
            if origins.iter().any(|used| **used != origin) {
                return Ok(false);
            }
            try_join_all(origins.iter().map(|origin| session.call(ClearDataForOriginParams::new(*origin, "all"))))
                .await?;
        }
        let cookies = browser.call(ClearCookiesParams { browser_context_id: Some(self.tab.context.clone()) });
        tokio::try_join!(cookies, session.call(ResetNavigationHistoryParams::default()))?;
        Ok(self.tab.watch.read(|activity| !activity.has_company))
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
