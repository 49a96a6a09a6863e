//! `get response`: the redirects on the way to a page, the headers that are its policy, and the cookies that it sets.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::Fact;
use super::own_hosts::OwnHosts;
use crate::browser::{Request, Response};
use crate::capture::http::describe_cookie;
use crate::capture::model::{Content, Node, SectionKind};
use crate::capture::visit::Visit;
use crate::sources::journey::PageFact;
use crate::support::regexes::expression;

/// A redirect to another host leaves no document, and has a status all the same.
pub const FACT: Fact = Fact::of_any_answer(|visit| {
    let content = Content::fields(read(visit));
    visit.record(PageFact::Response.command(), 0, SectionKind::Plain, content);
    Box::pin(std::future::ready(Ok(())))
});

pub const POLICY_HEADERS: [&str; 17] = [
    "access-control-allow-credentials",
    "access-control-allow-origin",
    "cache-control",
    "clear-site-data",
    "content-disposition",
    "content-language",
    "content-security-policy",
    "content-type",
    "cross-origin-embedder-policy",
    "cross-origin-opener-policy",
    "cross-origin-resource-policy",
    "permissions-policy",
    "referrer-policy",
    "strict-transport-security",
    "x-content-type-options",
    "x-frame-options",
    "x-robots-tag",
];

/// Those of CDNs, load balancers and the protection of previews.
static COOKIE_OF_THE_HOSTING: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        "^(__cf|_cfuvid|cf_|CF_|AWS[AE]LB|aws-waf|_+vercel|nf_|ARRAffinity|GCLB|GAESA|BIGipServer|TS01|incap_|visid_incap\
         |nlbi_|ak_bmsc|bm_|_abck|datadome|INGRESSCOOKIE|SERVERID|ROUTEID)",
    )
});

pub fn read(visit: &Visit) -> Vec<Node> {
    let hops: Vec<Request> = visit.page.with_requests(|requests| {
        let navigations = requests.iter().filter(|request| request.is_navigation);
        let loader = navigations.clone().next_back().map(|last| &last.loader);
        navigations.filter(|request| Some(&request.loader) == loader).cloned().collect()
    });
    let Some(last) = hops.last() else { return Vec::new() };
    // A site may trade the token in its URL for a cookie, and redirect to the same path.
    let redirects = hops.windows(2).filter(|pair| pair[0].address() != pair[1].address());
    let redirect =
        |pair: &[Request]| Some(Node::new("redirect", pair[0].address()).with_value(pair[0].status()?.to_string()));
    let hosts = OwnHosts::of(visit.access);
    let mut fields: Vec<Node> = redirects.filter_map(redirect).collect();
    fields.extend(last.response.iter().flat_map(|response| policy_headers(response, &hosts)));
    fields.extend(last.response.iter().filter_map(|response| links_for_search_engines(response.header("link")?)));
    if let Ok(url) = Url::parse(&last.url) {
        fields.extend(visit.page.cookies_set_for(last).iter().filter_map(|set_cookie| cookie(set_cookie, &url)));
    }
    fields.sort_by_cached_key(Node::to_string);
    fields.dedup();
    fields
}

fn policy_headers(response: &Response, hosts: &OwnHosts) -> impl Iterator<Item = Node> {
    POLICY_HEADERS.into_iter().filter_map(|name| {
        let value = response.header(name)?;
        let value =
            if name == "content-security-policy" { normalize_policy(value, hosts) } else { normalize_list(value) };
        Some(Node::new("http-header", name).with_value(value))
    })
}

/// The other members of a `Link` header preload the files of one build.
fn links_for_search_engines(header: &str) -> Option<Node> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| expression("<[^>]*>[^<,\n]*"));
    static RELATION: LazyLock<Regex> = LazyLock::new(|| expression(r#"(?i);\s*(rel="?canonical|hreflang=)"#));
    let links = LINK.find_iter(header).map(|link| link.as_str()).filter(|link| RELATION.is_match(link));
    let mut links = Vec::from_iter(links.map(|link| link.replace([' ', '"'], "")));
    links.sort();
    (!links.is_empty()).then(|| Node::new("http-header", "link").with_value(links.join(", ")))
}

/// The order, case and spacing of its members mean nothing. Chrome joins a repeated header with line ends.
fn normalize_list(value: &str) -> String {
    let member = |member: &str| Vec::from_iter(member.split(';').map(str::trim)).join("; ").to_lowercase();
    let mut members: Vec<String> = value.split([',', '\n']).map(member).collect();
    members.sort();
    members.dedup();
    members.join(", ")
}

/// A content security policy in one order, without the nonces of the visit and the hashes of the build.
pub fn normalize_policy(policy: &str, hosts: &OwnHosts) -> String {
    let source = |source: &str| match source.split_once('-') {
        Some(("'nonce", _)) => "'nonce'".to_owned(),
        Some(("'sha256" | "'sha384" | "'sha512", _)) => "'hash'".to_owned(),
        _ => hosts.replace_in_source(source),
    };
    let directive = |text: &str| {
        let mut words = text.split_whitespace();
        // Where reports go is nothing that a visitor notices, and often names the release.
        let name = words.next().map(str::to_lowercase).filter(|name| !name.starts_with("report-"))?;
        let mut sources: Vec<String> = words.map(source).collect();
        sources.sort();
        sources.dedup();
        Some([vec![name], sources].concat().join(" "))
    };
    let mut directives: Vec<String> = policy.split([';', ',', '\n']).filter_map(directive).collect();
    directives.sort();
    directives.join("; ")
}

fn cookie(set_cookie: &str, url: &Url) -> Option<Node> {
    /// Some applications name their cookie by a hash of the site's address.
    static HASH: LazyLock<Regex> = LazyLock::new(|| expression("[0-9a-f]{16,}"));
    let described = describe_cookie(set_cookie, url);
    let (name, attributes) = described.split_once("; ").unwrap_or((&described, ""));
    (!COOKIE_OF_THE_HOSTING.is_match(name))
        .then(|| Node::new("cookie", &HASH.replace_all(name, "{hash}")).with_value(attributes))
}

#[test]
fn a_policy_is_the_same_in_any_order_and_with_any_nonce() {
    assert_eq!(
        normalize_policy(
            "script-src 'nonce-a1' 'self' 'sha256-b' 'sha256-c';IMG-SRC *; report-uri /csp?release=7",
            &OwnHosts::default()
        ),
        "img-src *; script-src 'hash' 'nonce' 'self'"
    );
}
