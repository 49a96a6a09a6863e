//! What an attribute can change. One that is not known here is taken to be drawn.

use std::borrow::Cow;

use crate::capture::resources::SiteAccess;

const PLACEHOLDER: &str = "{origin}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Drawing,
    /// How and when a script runs.
    Scripts,
    /// What a click or a key does.
    Wiring,
    /// The accessibility tree, or a fact of the page.
    Semantics,
    Metadata,
}

/// Where no style rule asks about the attribute. `tag` is in lower case.
pub fn effect_of(tag: &str, name: &str, value: &str) -> Effect {
    let is_link = matches!(tag, "a" | "area");
    match name {
        "href" if is_link && (value.starts_with('#') || value.starts_with("javascript:")) => Effect::Wiring,
        "href" if is_link || tag == "base" => Effect::Semantics,
        "role" | "tabindex" | "for" | "name" | "form" | "popovertarget" | "commandfor" | "command" => Effect::Wiring,
        _ if name.starts_with("aria-") || name.starts_with("data-") || name.starts_with("on") => Effect::Wiring,
        "title" | "action" | "method" | "rel" | "target" | "download" | "accesskey" | "hreflang" => Effect::Semantics,
        "nonce" | "itemprop" | "itemtype" | "itemid" | "datetime" | "cite" => Effect::Metadata,
        _ => Effect::Drawing,
    }
}

/// The origins of the sites under comparison, which read alike.
pub struct OwnOrigins(Vec<String>);

impl OwnOrigins {
    pub fn of(access: SiteAccess) -> OwnOrigins {
        OwnOrigins(access.other.into_iter().chain([access.site]).map(|site| site.origin() + "/").collect())
    }

    pub fn remove_from<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for origin in &self.0 {
            if text.contains(origin) {
                text = text.replace(origin, PLACEHOLDER).into();
            }
        }
        text
    }
}
