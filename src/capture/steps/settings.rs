//! `set`.

use crate::browser::BrowserResult;
use crate::capture::visit::Visit;
use crate::sources::journey::Setting;
use crate::sources::site::Credentials;

pub async fn set(visit: &mut Visit<'_>, setting: &Setting) -> BrowserResult {
    let page = &mut visit.page;
    match setting {
        Setting::Viewport(viewport) => page.set_viewport(*viewport).await?,
        Setting::Device(device) => page.set_device(device).await?,
        Setting::ColorScheme(scheme) => page.set_color_scheme(*scheme).await?,
        Setting::Print => page.set_print_media().await?,
        Setting::UserAgent(user_agent) => page.set_user_agent(user_agent.clone()).await?,
        Setting::Geolocation { latitude, longitude } => page.set_geolocation(*latitude, *longitude).await?,
        Setting::Offline(wanted) => page.set_offline(wanted.unwrap_or(!page.is_offline())).await?,
        Setting::Headers(headers) => page.set_headers(headers.clone()),
        Setting::Credentials { user, password: reference } => {
            let credentials = Credentials { user: visit.resolve(user)?, password: visit.resolve(reference)? };
            visit.access.site.secrets.hide(&credentials.basic_token(), reference);
            visit.page.set_credentials(credentials);
        }
    }
    visit.page.next_frame().await?;
    visit.page.settle().await
}
