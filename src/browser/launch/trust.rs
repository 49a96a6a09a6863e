//! Has Chrome accept the certificates that a site's `ca-file` vouches for.
//!
//! Chrome takes no CA file. It can only be given keys, and it then checks nothing about a chain that holds one of them.
//! The CA's own key will not do: most servers leave it out of their chain, and where one sends it, an expired or
//! misnamed certificate would pass. So each certificate is verified here first, and Chrome gets the keys that passed.

use std::collections::BTreeSet;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::join_all;
use reqwest::tls::TlsInfo;
use reqwest::{Certificate, redirect};
use rustls_pki_types::CertificateDer;
use sha2::{Digest, Sha256};
use url::Url;

use crate::sources::site::Site;
use crate::support::http_client::client_builder;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Chrome's flags for these sites. It asks their servers, so it belongs just before Chrome starts.
pub async fn trust_flags(sites: &[Site]) -> Vec<String> {
    let with_ca = sites.iter().filter_map(|site| Some((site, site.ca_pem.as_deref()?)));
    let checks = with_ca.flat_map(|(site, ca_pem)| addresses(site).into_iter().map(|url| verified_key(url, ca_pem)));
    let keys: Vec<String> = join_all(checks).await.into_iter().flatten().collect();
    let flag = format!("--ignore-certificate-errors-spki-list={}", keys.join(","));
    if keys.is_empty() { Vec::new() } else { vec![flag] }
}

/// The site itself, its aliases, and the hosts that its allow list names in full.
fn addresses(site: &Site) -> BTreeSet<Url> {
    let listed = site.allow.iter().map(ToString::to_string).filter(|host| !host.contains('*'));
    let hosts = site.aliases.iter().cloned().chain(listed);
    let others = hosts.filter_map(|host| Url::parse(&format!("https://{host}/")).ok());
    others.chain([site.base.clone()]).filter(|url| url.scheme() == "https").collect()
}

/// The SHA-256 of the server's public key in Base64. A server that fails is left to Chrome, which then says why.
async fn verified_key(url: Url, ca_pem: &[u8]) -> Option<String> {
    let client = client_builder().tls_certs_only(Certificate::from_pem_bundle(ca_pem).ok()?).tls_info(true);
    let client = client.redirect(redirect::Policy::none()).timeout(TIMEOUT).build().ok()?;
    let response = client.get(url).send().await.ok()?;
    let certificate = CertificateDer::from(response.extensions().get::<TlsInfo>()?.peer_certificate()?);
    let key = webpki::EndEntityCert::try_from(&certificate).ok()?.subject_public_key_info();
    Some(STANDARD.encode(Sha256::digest(key)))
}
