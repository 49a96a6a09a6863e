//! A site names itself by its bare host too, in a meta tag, a hidden field or a content security policy.

use url::Position;

use crate::capture::model::Node;
use crate::capture::resources::SiteAccess;

const PLACEHOLDER: &str = "{host}";

/// Those of the sites under comparison, with and without their ports.
#[derive(Default)]
pub struct OwnHosts(Vec<String>);

impl OwnHosts {
    pub fn of(access: SiteAccess) -> OwnHosts {
        let bases = access.other.into_iter().chain([access.site]).map(|site| &site.base);
        let ends = [Position::AfterPort, Position::AfterHost];
        OwnHosts(bases.flat_map(|base| ends.map(|end| base[Position::BeforeHost..end].to_owned())).collect())
    }

    /// Where a host is the whole value.
    pub fn replace_in_fields(&self, fields: &mut [Node]) {
        for field in fields {
            if self.0.contains(&field.value) {
                field.value = PLACEHOLDER.to_owned();
            }
            self.replace_in_fields(&mut field.children);
        }
    }

    /// A source in a policy is `[SCHEME://]HOST[/PATH]`. One site may have HTTPS and the other not.
    pub fn replace_in_source(&self, source: &str) -> String {
        let (scheme, rest) = source.split_once("://").unwrap_or(("", source));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        match scheme {
            _ if !self.0.iter().any(|own| own == host) => source.to_owned(),
            "ws" | "wss" => format!("ws://{PLACEHOLDER}{path}"),
            _ => format!("{PLACEHOLDER}{path}"),
        }
    }
}
