//! `get dependencies`: the scripts and frames that a page takes from third parties.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use url::{Position, Url};

use crate::capture::model::Node;
use crate::capture::resources::SiteAccess;
use crate::support::fingerprints::without_fingerprints;
use crate::support::regexes::expression;

/// One of these usually brings the others, and a preview usually has none, so together they are one dependency.
static ANALYTICS: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        "(^|\\.)(googletagmanager|google-analytics|googleadservices|doubleclick|plausible|usefathom|simpleanalyticscdn\
         |cloudflareinsights|segment|hotjar|clarity|mixpanel|mxpnl|amplitude|heapanalytics|posthog|matomo|umami\
         |fullstory|newrelic|nr-data|hs-analytics|adobedtm|licdn|ads-twitter)\\.[a-z]+$|^connect\\.facebook\\.net$",
    )
});

/// `embedded` has the tag and address of each script and frame.
pub fn read(access: SiteAccess, embedded: &[(String, String)]) -> Vec<Node> {
    let is_own = |url: &Url| access.other.into_iter().chain([access.site]).any(|site| site.is_own_domain(url));
    let (mut dependencies, mut analytics) = (BTreeSet::new(), BTreeSet::new());
    for (tag, address) in embedded {
        let Some(url) = Url::parse(address).ok().filter(|url| url.scheme().starts_with("http") && !is_own(url)) else {
            continue;
        };
        let (host, address) = (url.host_str().unwrap_or_default(), &url[..Position::AfterPath]);
        if ANALYTICS.is_match(host) {
            analytics.insert(host.to_owned());
        } else if tag == "iframe" {
            dependencies.insert(("frame", without_fingerprints(address).into_owned()));
        } else if without_fingerprints(address) == address {
            dependencies.insert(("script", address.to_owned()));
        } else {
            // Which bundles there are is the build's business.
            dependencies.insert(("script", format!("{}/…", &url[..Position::BeforePath])));
        }
    }
    let mut fields = Vec::from_iter(dependencies.iter().map(|(role, address)| Node::new(role, address)));
    if !analytics.is_empty() {
        fields.push(Node::new("script", "analytics").with_value(Vec::from_iter(analytics).join(", ")));
    }
    fields
}
