//! A download, as the browser tells of it.

use serde::Deserialize;

const MAX_BYTES: f64 = (64 << 20) as f64;

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Download {
    /// Also the name of its file.
    pub guid: String,
    pub frame_id: String,
    pub url: String,
    pub suggested_filename: String,
    pub state: DownloadState,
    received_bytes: f64,
    #[serde(skip)]
    pub is_too_large: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DownloadState {
    #[default]
    InProgress,
    Completed,
    Canceled,
}

impl Download {
    pub fn note_progress(&mut self, progress: &Download) {
        self.state = progress.state;
        self.is_too_large |= progress.received_bytes > MAX_BYTES;
    }
}
