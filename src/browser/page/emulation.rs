//! What the page is made to believe about its window, its visitor and its network.

use chromiumoxide::cdp::browser_protocol::emulation::{
    MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams, SetFocusEmulationEnabledParams,
    SetGeolocationOverrideParams, SetLocaleOverrideParams, SetPageScaleFactorParams, SetTimezoneOverrideParams,
    SetTouchEmulationEnabledParams, UserAgentBrandVersion, UserAgentMetadata,
};
use chromiumoxide::cdp::browser_protocol::network::{OverrideNetworkStateParams, SetUserAgentOverrideParams};
use serde_json::json;

use super::{Page, Point};
use crate::browser::error::{BrowserResult, unless_gone};
use crate::browser::guard::side_channels::network_rules;
use crate::browser::protocol::connection::RawCommand;
use crate::sources::patterns::HostPattern;
use crate::sources::site::{Credentials, Site, UserAgent};
use crate::sources::window::{ColorScheme, Device, Medium, Viewport};
use crate::support::http_client::USER_AGENT_MARK;

const LOCALE: &str = "en-US";

impl Page<'_> {
    pub(super) async fn apply_presets(&mut self) -> BrowserResult {
        let tab = &self.tab;
        let (zone, locale, focus, window, agent) = tokio::join!(
            tab.emulate(SetTimezoneOverrideParams::new("UTC")),
            tab.emulate(SetLocaleOverrideParams { locale: Some(LOCALE.into()) }),
            tab.emulate(SetFocusEmulationEnabledParams::new(true)),
            self.apply_window(),
            self.set_user_agent(self.preset_user_agent(&tab.browser.user_agent)),
        );
        // Chrome refuses these two when another page of the same process has set them.
        unless_gone(zone)?;
        unless_gone(locale)?;
        focus.and(window).and(agent)?;
        if self.window.medium == Medium::Phone { self.set_touch(true).await } else { Ok(()) }
    }

    /// A tab remembers where the mouse was.
    pub(super) async fn take_over_tab(&mut self) -> BrowserResult {
        if self.tab.may_have_mouse {
            self.move_mouse(Point::OUTSIDE).await?;
        }
        if self.tab.window != self.window {
            self.apply_window().await?;
        }
        let [was_a_phone, is_a_phone] = [self.tab.window, self.window].map(|window| window.medium == Medium::Phone);
        if was_a_phone == is_a_phone { Ok(()) } else { self.set_touch(is_a_phone).await }
    }

    pub(super) async fn apply_window(&self) -> BrowserResult {
        let is_a_phone = self.window.medium == Medium::Phone;
        tokio::try_join!(self.resize(self.window.viewport, is_a_phone), self.emulate_media()).map(drop)
    }

    /// A touch screen in place of the mouse, or the mouse again.
    async fn set_touch(&mut self, has_touch: bool) -> BrowserResult {
        self.tab.has_had_touch |= has_touch;
        self.tab.emulate(SetTouchEmulationEnabledParams::new(has_touch)).await?;
        // After touch, Chrome goes back to its own setting, which is that there is no mouse.
        if self.tab.has_had_touch && !has_touch { self.reapply_launch_settings().await } else { Ok(()) }
    }

    /// A phone zooms out to fit a wide page, and its pixels are then no longer the page's.
    pub(super) async fn zoom_in_on_a_phone(&self) -> BrowserResult {
        if self.window.medium == Medium::Phone {
            self.tab.session.call(SetPageScaleFactorParams::new(1.0)).await?;
        }
        Ok(())
    }

    pub async fn set_print_media(&mut self) -> BrowserResult {
        self.window.medium = Medium::Print;
        self.emulate_media().await
    }

    /// From now on, the page stays at its document, whatever it asks for.
    pub fn forbid_leaving(&self) {
        self.tab.activity.read(|activity| activity.policy.must_stay = true);
    }

    pub async fn set_viewport(&mut self, viewport: Viewport) -> BrowserResult {
        self.window.viewport = viewport;
        self.resize(viewport, false).await
    }

    pub async fn set_device(&mut self, device: &Device) -> BrowserResult {
        self.window.viewport = device.viewport;
        self.resize(device.viewport, device.mobile).await?;
        self.set_touch(device.mobile).await?;
        match device.user_agent {
            Some(user_agent) => self.set_user_agent(self.preset_user_agent(user_agent)).await,
            None => Ok(()),
        }
    }

    pub async fn set_color_scheme(&mut self, scheme: ColorScheme) -> BrowserResult {
        self.window.color_scheme = scheme;
        self.emulate_media().await
    }

    pub async fn set_geolocation(&self, latitude: f64, longitude: f64) -> BrowserResult {
        let grant =
            json!({"permission": {"name": "geolocation"}, "setting": "granted", "browserContextId": self.tab.context});
        self.tab.browser.session.run(&RawCommand::raw("Browser.setPermission", &grant)).await?;
        let place = SetGeolocationOverrideParams::builder().latitude(latitude).longitude(longitude);
        self.tab.emulate(place.accuracy(1.0).build()).await
    }

    /// They go to the site's own origin only, as do the credentials.
    pub fn set_headers(&self, headers: Vec<(String, String)>) {
        self.tab.activity.read(|activity| activity.policy.headers = headers);
    }

    pub fn set_credentials(&self, credentials: Credentials) {
        self.tab.activity.read(|activity| activity.policy.credentials = Some(credentials));
    }

    pub fn allow_hosts(&self, hosts: &[HostPattern]) {
        self.tab.activity.update(|activity| activity.policy.site.allow.extend_from_slice(hosts));
        if !hosts.is_empty() {
            self.tab.session.send_raw(&network_rules(&self.site(), self.is_offline));
        }
    }

    /// The site, with the hosts that have been allowed since.
    pub fn site(&self) -> Site {
        self.tab.activity.read(|activity| activity.policy.site.clone())
    }

    pub fn is_offline(&self) -> bool {
        self.is_offline
    }

    fn preset_user_agent(&self, own: &str) -> String {
        match &self.site.user_agent {
            UserAgent::Marked => format!("{own} {USER_AGENT_MARK}"),
            UserAgent::Real => own.replace("HeadlessChrome", "Chrome"),
            UserAgent::Custom(custom) => custom.clone(),
        }
    }

    pub async fn set_user_agent(&self, user_agent: String) -> BrowserResult {
        let (accept_language, user_agent_metadata) = (Some(format!("{LOCALE},en")), client_hints(&user_agent));
        let plain = SetUserAgentOverrideParams::new(user_agent);
        self.tab.emulate(SetUserAgentOverrideParams { accept_language, user_agent_metadata, ..plain }).await
    }

    async fn resize(&self, Viewport { width, height, scale }: Viewport, mobile: bool) -> BrowserResult {
        let (screen_width, screen_height) = (Some(width.into()), Some(height.into()));
        let metrics = SetDeviceMetricsOverrideParams::new(width, height, scale, mobile);
        self.tab.session.call(SetDeviceMetricsOverrideParams { screen_width, screen_height, ..metrics }).await.map(drop)
    }

    async fn emulate_media(&self) -> BrowserResult {
        let feature = MediaFeature::new("prefers-color-scheme", self.window.color_scheme.to_string());
        let media = (self.window.medium == Medium::Print).then(|| "print".to_owned());
        self.tab.emulate(SetEmulatedMediaParams { media, features: Some(vec![feature]) }).await
    }

    pub async fn set_offline(&mut self, offline: bool) -> BrowserResult {
        self.is_offline = offline;
        self.tab.activity.read(|activity| activity.policy.is_offline = offline);
        let rules = self.tab.activity.read(|activity| network_rules(&activity.policy.site, offline));
        self.tab.session.run(&rules).await?;
        self.tab.session.call(OverrideNetworkStateParams::new(offline, 0.0, -1.0, -1.0)).await.map(drop)
    }
}

/// What a browser with this user agent says in `Sec-CH-UA` and `navigator.userAgentData`. Only Chrome says anything.
fn client_hints(user_agent: &str) -> Option<UserAgentMetadata> {
    let version = user_agent.split_once("Chrome/")?.1.split(' ').next()?;
    let brands = |version: &str| ["Chromium", "Google Chrome"].map(|it| UserAgentBrandVersion::new(it, version)).into();
    let platforms = [("Android", "Android"), ("Windows", "Windows"), ("Macintosh", "macOS"), ("CrOS", "Chrome OS")];
    let platform = platforms.iter().find(|(sign, _)| user_agent.contains(sign)).map_or("Linux", |(_, name)| name);
    let hints = UserAgentMetadata::builder().platform(platform).platform_version("").architecture("").model("");
    let hints = hints.mobile(user_agent.contains("Mobile")).build().ok()?;
    Some(UserAgentMetadata {
        brands: Some(brands(version.split('.').next()?)),
        full_version_list: Some(brands(version)),
        ..hints
    })
}
