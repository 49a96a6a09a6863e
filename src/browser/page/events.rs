//! What has happened on the page: its requests, messages and errors, and what the guard stopped.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::performance;

use super::Page;
use crate::browser::data::{LostFile, Note, NoteKind};
use crate::browser::error::BrowserResult;
use crate::browser::events::activity::{Activity, Message, SharedActivity};
use crate::browser::events::lost_files::LostFiles;
use crate::browser::events::requests::Request;

impl Page<'_> {
    /// All its requests in the order of their start, one for each redirect hop.
    pub fn with_requests<T>(&self, look: impl FnOnce(&[Request]) -> T) -> T {
        self.tab.activity.read(|activity| look(&activity.requests.all))
    }

    /// Those since [`Self::clear_requests`].
    pub fn with_recent_requests<T>(&self, look: impl FnOnce(&[Request]) -> T) -> T {
        self.tab.activity.read(|activity| look(activity.requests.since_clear()))
    }

    /// The `Set-Cookie` headers of a navigation and of the redirects that led to it.
    pub fn cookies_set_for(&self, navigation: &Request) -> Vec<String> {
        self.tab.activity.read(|activity| activity.requests.cookies_set_for(navigation))
    }

    pub fn clear_requests(&self) {
        self.tab.activity.read(|activity| activity.requests.cleared = activity.requests.all.len());
    }

    pub fn console(&self) -> Vec<Message> {
        self.tab.activity.read(|activity| activity.console.clone())
    }

    pub fn take_console(&self) -> Vec<Message> {
        self.tab.activity.read(|activity| std::mem::take(&mut activity.console))
    }

    pub fn uncaught_errors(&self) -> Vec<Message> {
        self.visited_tabs().iter().flat_map(|tab| tab.read(|activity| activity.errors.clone())).collect()
    }

    /// The others are not waited for, so what has happened in them is a matter of chance.
    fn visited_tabs(&self) -> Vec<Arc<SharedActivity>> {
        self.tabs().into_iter().filter(|tab| tab.read(|it| it.opened_at.is_none() || it.was_entered)).collect()
    }

    /// Forgets the lost files too.
    pub fn take_uncaught_errors(&self) -> Vec<Message> {
        let take = |activity: &mut Activity| {
            activity.lost_files = LostFiles::default();
            std::mem::take(&mut activity.errors)
        };
        self.visited_tabs().iter().flat_map(|tab| tab.read(take)).collect()
    }

    /// The site's own files and data that did not load.
    pub fn lost_files(&self) -> Vec<LostFile> {
        self.visited_tabs().iter().flat_map(|tab| tab.read(|activity| activity.lost_files.of_site(self.site))).collect()
    }

    /// The first request that the guard stopped since the last call, if it was one that the page needs.
    pub fn take_refusal(&self) -> BrowserResult {
        self.tabs().iter().find_map(|tab| tab.read(|activity| activity.refusal.take())).map_or(Ok(()), Err)
    }

    /// The other host that the page wanted to go to, under [`OffSite::IsRecorded`](crate::browser::OffSite).
    pub fn left_for(&self) -> Option<String> {
        self.tab.activity.read(|activity| activity.left_for.clone())
    }

    /// Whether it has sent anything that may have changed the site.
    pub fn has_written(&self) -> bool {
        self.tabs().iter().any(|tab| tab.read(|activity| activity.wrote))
    }

    pub fn has_sockets(&self) -> bool {
        self.tab.activity.read(|activity| activity.has_sockets)
    }

    /// Chrome's own counters and timers for the page, by name.
    pub async fn metrics(&self) -> BrowserResult<Vec<(String, f64)>> {
        self.tab.session.call(performance::EnableParams::default()).await?;
        let metrics = self.tab.session.call(performance::GetMetricsParams::default()).await?.metrics;
        Ok(metrics.into_iter().map(|metric| (metric.name, metric.value)).collect())
    }

    pub fn note(&self, kind: NoteKind, detail: impl Into<String>) {
        self.tab.activity.read(|activity| activity.notes.insert(Note::new(kind, detail)));
    }

    pub fn notes(&self) -> Vec<Note> {
        self.tabs().iter().flat_map(|tab| tab.read(|activity| activity.notes.clone())).collect()
    }
}
