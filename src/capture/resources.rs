//! What a script is run with.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::{Origin, Url};

use super::archiving::NamedFiles;
use super::http::HttpOptions;
use super::linked_files::LinkedFiles;
use super::live::files::KnownBodies;
use crate::browser::Chrome;
use crate::sources::moves::Moves;
use crate::sources::site::Site;

/// What all the sites of a run share.
pub struct SharedResources {
    pub chrome: Chrome,
    pub root: PathBuf,
    pub http: HttpOptions,
    /// Files marked `@mutates` may write, although the run as a whole may not.
    pub allow_mutations: bool,
    pub rate_limits: RateLimits,
    pub interrupted: CancellationToken,
}

/// One site, with the means of reading it.
#[derive(Clone, Copy)]
pub struct SiteAccess<'a> {
    pub site: &'a Site,
    /// The site that it is compared with.
    pub other: Option<&'a Site>,
    pub moves: Option<&'a Moves>,
    pub files: &'a LinkedFiles,
    pub bodies: &'a KnownBodies,
    pub named_files: &'a NamedFiles,
    pub resources: &'a SharedResources,
}

/// Until when each origin that answered 429 is left alone.
#[derive(Default)]
pub struct RateLimits(Mutex<HashMap<Origin, Instant>>);

impl RateLimits {
    pub async fn wait_for(&self, url: &Url) {
        let until = self.0.lock().expect("no panic under this lock").get(&url.origin()).copied();
        if let Some(until) = until {
            tokio::time::sleep_until(until).await;
        }
    }

    pub fn pause(&self, url: &Url, until: Instant) {
        self.0.lock().expect("no panic under this lock").insert(url.origin(), until);
    }
}
