//! What a page's document holds apart from what it shows, read in one round trip by the scripts in this folder.

pub mod undrawn;

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use super::own_hosts::OwnHosts;
use super::response::normalize_policy;
use crate::browser::BrowserResult;
use crate::capture::links::{ACTING_MARKUP, ACTION_LIKE_MARKUP};
use crate::capture::model::{Link, Node};
use crate::capture::visit::Visit;
use crate::support::addresses::DOWNLOAD_PATH;

/// Those that [`undrawn`] needs too.
const SHARED_SCRIPTS: [&str; 4] = [
    include_str!("field.js"),
    include_str!("head.js"),
    include_str!("structured_data.js"),
    include_str!("hidden_text.js"),
];
const OTHER_SCRIPTS: [&str; 3] = [include_str!("forms.js"), include_str!("anchors.js"), include_str!("read.js")];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub head: Vec<Node>,
    pub forms: Vec<Node>,
    pub anchors: Vec<Node>,
    /// Every id, generated or not.
    pub ids: Vec<String>,
    /// Its links to fragments of the site's other pages.
    pub linked_elsewhere: Vec<String>,
    pub hidden_text: Vec<String>,
    /// The tag and address of each script and frame.
    pub embedded: Vec<(String, String)>,
    /// Icons, feeds, manifests and preview images.
    pub head_files: Vec<String>,
    pub downloads: Vec<Link>,
}

pub async fn read(visit: &Visit<'_>) -> BrowserResult<Document> {
    static BODY: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{}\nreturn readDocument({}, {}, {});",
            SHARED_SCRIPTS.concat() + &OTHER_SCRIPTS.concat(),
            json!(DOWNLOAD_PATH),
            json!(ACTING_MARKUP),
            json!(ACTION_LIKE_MARKUP)
        )
    });
    let mut document: Document = visit.page.run_function(&BODY).await?;
    let hosts = OwnHosts::of(visit.access);
    normalize_head(&mut document.head, &hosts);
    hosts.replace_in_fields(&mut document.forms);
    Ok(document)
}

fn normalize_head(head: &mut [Node], hosts: &OwnHosts) {
    hosts.replace_in_fields(head);
    for policy in head.iter_mut().filter(|field| field.name == "content-security-policy") {
        policy.value = normalize_policy(&policy.value, hosts);
    }
}
