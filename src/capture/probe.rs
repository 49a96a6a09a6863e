//! Asks a site, over plain HTTP, whether it is up and what its page says about it.

use std::collections::BTreeSet;
use std::time::Duration;

use scraper::Html;
use serde::{Deserialize, Serialize};

use super::links::selector;
use super::reader::SiteReader;
use crate::sources::config::ProbeConfig;
use crate::support::error::{Error, Result};

const MAX_PAGE_BYTES: usize = 8 << 20;
const DEFAULT_BUILD_TYPE: &str = "assembler";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probed {
    pub build_type: String,
    pub features: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeFailure {
    pub message: String,
    /// The site works, and has no such page.
    pub page_is_missing: bool,
}

fn read_page(html: &str, names: &ProbeConfig) -> Probed {
    let document = Html::parse_document(html);
    let (metas, body) = (selector("meta[name][content]"), selector("body"));
    let meta = |name: &str| document.select(&metas).find(|meta| meta.attr("name") == Some(name))?.attr("content");
    let mut classes = document.select(&body).filter_map(|body| body.attr("class")).flat_map(str::split_whitespace);
    let build_type =
        meta(&names.build_type_meta).or_else(|| classes.find_map(|class| class.strip_prefix("build-type-")));
    let features = meta(&names.features_meta).unwrap_or_default().split(|c: char| c == ',' || c.is_whitespace());
    Probed {
        build_type: build_type.unwrap_or(DEFAULT_BUILD_TYPE).trim().to_owned(),
        features: features.filter(|feature| !feature.is_empty()).map(str::to_owned).collect(),
    }
}

impl SiteReader {
    pub async fn probe(&self, page: &str, names: &ProbeConfig) -> Result<Probed, ProbeFailure> {
        let failure = |cause: String| ProbeFailure {
            message: format!("the probe of {} failed: {cause}", self.site.label),
            page_is_missing: false,
        };
        let url = self.site.base.join(page).map_err(|error| failure(format!("{page} is not a URL: {error}")))?;
        match self.get(url.clone(), MAX_PAGE_BYTES).await.map_err(failure)? {
            fetched if fetched.status < 300 => Ok(read_page(&String::from_utf8_lossy(&fetched.body), names)),
            fetched => Err(ProbeFailure {
                page_is_missing: fetched.status == 404,
                ..failure(format!("{url} answered {}", fetched.status))
            }),
        }
    }

    /// A preview answers 404 or 503 until it is deployed.
    pub async fn wait_until_up(&self, patience: Duration) -> Result<()> {
        let mut last = "no answer".to_owned();
        let poll = async {
            loop {
                match self.get(self.site.base.clone(), 0).await {
                    Ok(fetched) if fetched.status < 500 && fetched.status != 404 => return,
                    Ok(fetched) => last = format!("status {}", fetched.status),
                    Err(cause) => last = cause,
                }
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
        };
        let answered = tokio::time::timeout(patience, poll).await;
        answered.map_err(|_| Error::Broken(format!("{} was not up within {patience:?}: {last}", self.site.label)))
    }
}

#[test]
fn the_build_type_falls_back_to_a_body_class_and_then_to_the_default() {
    let read = |html| read_page(html, &ProbeConfig::default());
    let page = read(
        "<!-- <meta name=docs:features content=old> --><META content='a, b c' name=\"docs:features\"><body class='x build-type-codex'>",
    );
    assert_eq!((&*page.build_type, Vec::from_iter(page.features)), ("codex", vec!["a".into(), "b".into(), "c".into()]));
    assert_eq!(read("<p>Tea").build_type, "assembler");
}
