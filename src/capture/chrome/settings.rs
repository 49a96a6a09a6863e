//! The browser's settings: those of the run, and those that `set` changes.

use chromiumoxide::cdp::browser_protocol::emulation::{
    MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams, SetFocusEmulationEnabledParams,
    SetGeolocationOverrideParams, SetLocaleOverrideParams, SetTimezoneOverrideParams, SetTouchEmulationEnabledParams,
};
use chromiumoxide::cdp::browser_protocol::network::{OverrideNetworkStateParams, SetUserAgentOverrideParams};
use serde_json::json;

use super::connection::Prepared;
use super::fault::{Outcome, unless_gone};
use super::guard::side_channels::{offline_rules, socket_rules};
use super::visit::Visit;
use crate::sources::journey::{ColorScheme, Setting, Viewport};
use crate::sources::site::{Credentials, USER_AGENT_MARK, UserAgent};

const LOCALE: &str = "en-US";

impl Visit<'_> {
    pub(super) async fn apply_presets(&mut self) -> Outcome {
        let tab = &self.tab;
        let (zone, locale, focus, viewport, scheme, agent) = tokio::join!(
            tab.emulate(SetTimezoneOverrideParams::new("UTC")),
            tab.emulate(SetLocaleOverrideParams { locale: Some(LOCALE.into()) }),
            tab.emulate(SetFocusEmulationEnabledParams::new(true)),
            self.resize(self.viewport, false),
            self.set_color_scheme(self.settings.color_scheme),
            self.set_user_agent(self.preset_user_agent(&tab.browser.user_agent)),
        );
        // Chrome refuses these two when another page of the same process has set them.
        unless_gone(zone)?;
        unless_gone(locale)?;
        focus.and(viewport).and(scheme).and(agent)
    }

    pub(super) async fn set(&mut self, setting: &Setting) -> Outcome {
        match setting {
            Setting::Viewport(viewport) => {
                self.viewport = *viewport;
                self.resize(*viewport, false).await?;
            }
            Setting::Device(device) => {
                self.viewport = device.viewport;
                self.resize(device.viewport, device.mobile).await?;
                self.tab.emulate(SetTouchEmulationEnabledParams::new(device.mobile)).await?;
                if let Some(user_agent) = device.user_agent {
                    self.set_user_agent(self.preset_user_agent(user_agent)).await?;
                }
            }
            Setting::ColorScheme(scheme) => self.set_color_scheme(*scheme).await?,
            Setting::UserAgent(user_agent) => self.set_user_agent(user_agent.clone()).await?,
            Setting::Geolocation { latitude, longitude } => {
                let permission = json!({"permissions": ["geolocation"], "browserContextId": self.tab.context});
                self.tab.browser.session.run(&Prepared::raw("Browser.grantPermissions", &permission)).await?;
                let place = SetGeolocationOverrideParams::builder().latitude(*latitude).longitude(*longitude);
                self.tab.emulate(place.accuracy(1.0).build()).await?;
            }
            Setting::Offline(wanted) => self.set_offline(wanted.unwrap_or(!self.is_offline)).await?,
            Setting::Headers(headers) => self.tab.watch.read(|activity| activity.policy.headers = headers.clone()),
            Setting::Credentials { user, password: reference } => {
                let credentials = Credentials { user: self.reveal(user)?, password: self.reveal(reference)? };
                self.settings.site.secrets.hide(&credentials.basic_token(), reference);
                self.tab.watch.read(|activity| activity.policy.credentials = Some(credentials));
            }
        }
        self.next_frame().await?;
        self.settle().await
    }

    fn preset_user_agent(&self, own: &str) -> String {
        match &self.settings.site.user_agent {
            UserAgent::Marked => format!("{own} {USER_AGENT_MARK}"),
            UserAgent::Real => own.replace("HeadlessChrome", "Chrome"),
            UserAgent::Custom(custom) => custom.clone(),
        }
    }

    async fn set_user_agent(&self, user_agent: String) -> Outcome {
        let accept_language = Some(format!("{LOCALE},en"));
        self.tab
            .emulate(SetUserAgentOverrideParams { accept_language, ..SetUserAgentOverrideParams::new(user_agent) })
            .await
    }

    async fn resize(&self, Viewport { width, height, scale }: Viewport, mobile: bool) -> Outcome {
        let (screen_width, screen_height) = (Some(width.into()), Some(height.into()));
        let metrics = SetDeviceMetricsOverrideParams::new(width, height, scale, mobile);
        self.tab.session.call(SetDeviceMetricsOverrideParams { screen_width, screen_height, ..metrics }).await.map(drop)
    }

    async fn set_color_scheme(&self, scheme: ColorScheme) -> Outcome {
        let feature = MediaFeature::new("prefers-color-scheme", scheme.to_string());
        self.tab.emulate(SetEmulatedMediaParams { media: None, features: Some(vec![feature]) }).await
    }

    async fn set_offline(&mut self, offline: bool) -> Outcome {
        self.is_offline = offline;
        // One list of rules serves both, so going online must put the read-only rules back.
        let rules = offline_rules(&if offline { vec![String::new()] } else { Vec::new() });
        let read_only = self.tab.watch.read(|activity| socket_rules(&activity.policy.site)).filter(|_| !offline);
        self.tab.session.run(&read_only.unwrap_or(rules)).await?;
        self.tab.session.call(OverrideNetworkStateParams::new(offline, 0.0, -1.0, -1.0)).await.map(drop)
    }
}
