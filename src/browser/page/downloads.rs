//! The files that a journey's steps have the browser save.

use super::Page;
use super::settle::LOAD_TIMEOUT;
use crate::browser::error::BrowserResult;
use crate::browser::events::downloads::{Download, DownloadState};

pub struct SavedFile {
    pub url: String,
    pub name: String,
    /// `None` if it failed, or if the browser is on another machine.
    pub content: Option<Vec<u8>>,
    pub is_too_large: bool,
}

impl Page<'_> {
    /// Waits for them to end, and takes them off the disk.
    pub async fn take_downloads(&self) -> BrowserResult<Vec<SavedFile>> {
        let all = || Vec::from_iter(self.tabs().iter().flat_map(|tab| tab.read(|activity| activity.downloads.clone())));
        let have_ended = || all().iter().all(|download| download.state != DownloadState::InProgress).then_some(());
        self.tab.poll(LOAD_TIMEOUT, have_ended).await?;
        let folder = self.tab.browser.download_folder();
        let take = |Download { guid, url, suggested_filename: name, state, is_too_large, .. }| {
            let path = folder.as_ref().filter(|_| state == DownloadState::Completed).map(|folder| folder.join(guid));
            let content =
                path.and_then(|path| std::fs::read(&path).ok().inspect(|_| drop(std::fs::remove_file(&path))));
            SavedFile { url, name, content, is_too_large }
        };
        Ok(all().into_iter().map(take).collect())
    }

    pub fn keeps_downloads(&self) -> bool {
        self.tab.browser.download_folder().is_some()
    }
}
