//! The browser, servers and clients of one run.

use std::sync::Arc;

use futures::future::try_join_all;

use super::sites::{NamedSite, OpenSite};
use crate::archive::Source;
use crate::browser::Chrome;
pub use crate::browser::Painting;
use crate::capture::reader::SiteReader;
use crate::capture::resources::{RateLimits, SharedResources};
use crate::capture::serve::FolderServer;
use crate::capture::video::check_video_is_possible;
use crate::pipeline::options::{RunOptions, Writing};
use crate::sources::context::{Context, first_unmet};
use crate::sources::project::Project;
use crate::sources::script::Script;
use crate::sources::site::Writes;
use crate::support::error::Result;
use crate::support::secrets::Secrets;

pub struct Session {
    /// One for each site.
    pub readers: Vec<SiteReader>,
    resources: Arc<SharedResources>,
    _servers: Vec<FolderServer>,
}

impl Session {
    /// Visits nothing yet, but for `--wait-for`.
    pub async fn open(
        project: &Project,
        named: &[NamedSite<'_>],
        options: &RunOptions,
        painting: Painting,
    ) -> Result<Session> {
        if options.evidence.video {
            check_video_is_possible()?;
        }
        // One list, so that one site's secret is hidden in what the other shows too.
        let secrets = Secrets::default();
        let opened =
            try_join_all(named.iter().map(|site| site.open(project, &options.site, &options.context, &secrets)))
                .await?;
        let sites: Vec<_> = opened.iter().map(|open| open.site.clone()).collect();
        let resources = Arc::new(SharedResources {
            chrome: Chrome::new(options.browser.clone(), &sites, painting),
            root: project.root.clone(),
            http: options.http.clone(),
            rate_limits: RateLimits::default(),
            allow_mutations: options.site.writing == Writing::WhereMarked,
            interrupted: options.interrupted.clone(),
        });
        let (mut readers, mut servers) = (Vec::new(), Vec::new());
        for (index, OpenSite { site, login, server }) in opened.into_iter().enumerate() {
            let other = (sites.len() == 2).then(|| sites[1 - index].clone());
            let mut reader = SiteReader::new(site, other, login, resources.clone())?;
            reader.source = Source::new(named[index].archive.clone(), None, None);
            readers.push(reader);
            servers.extend(server);
        }
        if let Some(patience) = options.wait_for {
            let all_up = try_join_all(readers.iter().map(|reader| reader.wait_until_up(patience)));
            options.interrupted.run_until_cancelled(all_up).await.transpose()?;
        }
        Ok(Session { readers, resources, _servers: servers })
    }

    pub async fn close(&self) {
        self.resources.chrome.close().await;
    }

    /// Gives the browser's name and version, or nothing if none is needed.
    pub async fn start_browser(&self, is_needed: bool) -> Result<String> {
        if is_needed || self.readers.iter().any(SiteReader::needs_browser) {
            self.resources.chrome.start().await
        } else {
            Ok(String::new())
        }
    }

    pub fn skip_reason(&self, script: &Script, contexts: &[Context]) -> Option<String> {
        let is_read_only = |reader: &SiteReader| matches!(reader.site.writes, Writes::Only(_));
        let may_mutate = self.resources.allow_mutations || !self.readers.iter().any(is_read_only);
        let unmet =
            first_unmet(contexts, &script.metadata().requires).map(|condition| format!("@requires {condition}"));
        unmet
            .or_else(|| (script.metadata().mutates && !may_mutate).then(|| "@mutates, and the run is read-only".into()))
    }
}
