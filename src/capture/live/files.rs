//! The files that a page has loaded, by the bytes that it received.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use futures::future::try_join_all;
use tokio::sync::OnceCell;
use url::Url;

use super::attributes::OwnOrigins;
use crate::browser::{BrowserResult, Request, RequestState};
use crate::capture::css::Sheet;
use crate::capture::visit::Visit;
use crate::sources::site::Site;
use crate::support::addresses::without_query;
use crate::support::digest::quick_hash;

/// Digests of the contents of files, by those of their addresses.
pub type FileDigests = BTreeMap<u64, u64>;

#[derive(Clone)]
pub struct Body {
    pub digest: u64,
    pub sheet: Option<Arc<Sheet>>,
}

/// The bodies that one site has served, by their addresses and versions. Each is taken from Chrome once in a run.
#[derive(Default)]
pub struct KnownBodies(Mutex<HashMap<u64, Arc<OnceCell<Body>>>>);

pub struct LoadedFile {
    kind: String,
    /// The address that was asked for, and the one that answered.
    pub urls: [String; 2],
    /// `None` if Chrome no longer has it.
    pub body: Option<Body>,
}

pub struct LoadedFiles(Vec<LoadedFile>);

/// Its style sheets, scripts, images and fonts.
pub async fn loaded_by(visit: &Visit<'_>) -> BrowserResult<LoadedFiles> {
    answers_to(visit, is_a_file).await
}

/// A digest of the data that its scripts have had from the site, as far as Chrome still holds it.
pub async fn digest_of_data(visit: &Visit<'_>) -> BrowserResult<u64> {
    let site = visit.access.site;
    let is_ours = |request: &Request| Url::parse(&request.url).is_ok_and(|url| site.is_own_origin(&url));
    let is_data = |request: &Request| {
        matches!(&*request.kind, "Fetch" | "XHR") && request.state == RequestState::Ended && is_ours(request)
    };
    let LoadedFiles(answers) = answers_to(visit, is_data).await?;
    let digest = |it: &LoadedFile| Some((address_digest(site, without_query(&it.urls[0])), it.body.as_ref()?.digest));
    Ok(quick_hash(BTreeSet::from_iter(answers.iter().filter_map(digest))))
}

/// The same on both sites for the same place.
pub fn address_digest(site: &Site, address: &str) -> u64 {
    quick_hash(Url::parse(address).ok().as_ref().and_then(|url| site.relative(url)).unwrap_or(address))
}

async fn answers_to(visit: &Visit<'_>, is_wanted: impl Fn(&Request) -> bool) -> BrowserResult<LoadedFiles> {
    // A redirect's hops have one id.
    let mut hops: Vec<(String, Request)> = Vec::new();
    visit.page.with_requests(|requests| {
        let mut positions: HashMap<&str, usize> = HashMap::new();
        for request in requests.iter().filter(|request| is_wanted(request)) {
            match positions.get(&*request.id) {
                Some(position) => hops[*position].1 = request.clone(),
                None => {
                    positions.insert(&request.id, hops.len());
                    hops.push((request.url.clone(), request.clone()));
                }
            }
        }
    });
    let load = async |(asked, request): (String, Request)| {
        let body = body_of(visit, &request).await?;
        BrowserResult::Ok(LoadedFile { kind: request.kind, urls: [asked, request.url], body })
    };
    Ok(LoadedFiles(try_join_all(hops.into_iter().map(&load)).await?))
}

fn is_a_file(request: &Request) -> bool {
    // What `<use>` draws from another file is of no other kind.
    let is_svg = request.response.as_ref().is_some_and(|response| response.mime_type == "image/svg+xml");
    let is_a_worker = request.loader.is_empty();
    !is_a_worker && (is_svg || matches!(&*request.kind, "Stylesheet" | "Script" | "Image" | "Font"))
}

async fn body_of(visit: &Visit<'_>, request: &Request) -> BrowserResult<Option<Body>> {
    let answer = request.response.as_ref().filter(|it| matches!(it.status, 200 | 304) && request.error.is_none());
    let Some(response) = answer else {
        let digest = quick_hash((request.status(), &request.error));
        return Ok(Some(Body { digest, sheet: None }).filter(|_| request.state == RequestState::Ended));
    };
    let take = async || {
        let is_empty = response.header("content-length") == Some("0");
        let text = visit.page.response_body(&request.id).await?.filter(|text| is_empty || !text.is_empty());
        BrowserResult::Ok(text.map(|text| Body {
            digest: quick_hash((&text, Some(&response.mime_type).filter(|_| request.kind != "Script"))),
            sheet: (request.kind == "Stylesheet").then(|| Arc::new(Sheet::parse(&encoding_rs::UTF_8.decode(&text).0))),
        }))
    };
    let version = ["etag", "last-modified"].map(|name| response.header(name));
    let may_be_cached =
        response.header("cache-control").is_some_and(|it| it.contains("max-age") && !it.contains("max-age=0"));
    if version == [None, None] && !may_be_cached {
        return take().await;
    }
    // A file that comes from a tab's cache has no body any more, and another tab may yet have it.
    let key = quick_hash((&request.url, &request.kind, version));
    let known = visit.access.bodies.0.lock().expect("no panic under this lock").entry(key).or_default().clone();
    match known.get_or_try_init(async || take().await.map_err(Some)?.ok_or(None)).await {
        Ok(body) => Ok(Some(body.clone())),
        Err(error) => error.map_or(Ok(None), Err),
    }
}

impl LoadedFiles {
    pub fn sheet_at(&self, url: &str) -> Option<&LoadedFile> {
        self.find("Stylesheet", url)
    }

    /// 0 if the page has no such file.
    pub fn digest_of_script(&self, url: &str) -> u64 {
        self.find("Script", url).and_then(|file| file.body.as_ref()).map_or(0, |body| body.digest)
    }

    fn find(&self, kind: &str, url: &str) -> Option<&LoadedFile> {
        let url = url.split('#').next().unwrap_or_default();
        self.0.iter().rfind(|file| file.kind == kind && file.urls[0] == url)
    }

    /// Of the images and fonts with their addresses. `None` if one is unknown.
    pub fn pictures(&self, origins: &OwnOrigins) -> Option<u64> {
        let digest =
            |file: &LoadedFile| Some(quick_hash((origins.remove_from(&file.urls[0]), file.body.as_ref()?.digest)));
        self.images_and_fonts().map(digest).collect::<Option<BTreeSet<_>>>().map(quick_hash)
    }

    /// Of each image and font that is known.
    pub fn picture_digests(&self, site: &Site) -> FileDigests {
        let digest = |file: &LoadedFile| Some((address_digest(site, &file.urls[0]), file.body.as_ref()?.digest));
        self.images_and_fonts().filter_map(digest).collect()
    }

    fn images_and_fonts(&self) -> impl Iterator<Item = &LoadedFile> {
        self.0.iter().filter(|file| !matches!(&*file.kind, "Stylesheet" | "Script"))
    }

    pub fn known_addresses(&self) -> HashSet<&str> {
        self.0.iter().filter(|file| file.body.is_some()).map(|file| &*file.urls[0]).collect()
    }

    /// Our own reading lays out what is hidden, which may start one.
    pub fn pending_fonts(&self) -> impl Iterator<Item = Url> {
        let pending = self.0.iter().filter(|file| file.kind == "Font" && file.body.is_none());
        pending.filter_map(|file| Url::parse(&file.urls[0]).ok())
    }

    /// A script that is unknown has a digest like no other.
    pub fn scripts(&self) -> BTreeSet<u64> {
        let scripts = self.0.iter().filter(|file| file.kind == "Script");
        scripts.map(|file| file.body.as_ref().map_or_else(|| fastrand::u64(..), |body| body.digest)).collect()
    }
}
