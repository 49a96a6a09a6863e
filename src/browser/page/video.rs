//! Frames for a video of the page.

use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotFormat, CaptureScreenshotParams, StartScreencastFormat, StartScreencastParams,
};
use tokio::time::Instant;

use super::Page;
use crate::browser::events::activity::Message;

impl Page<'_> {
    pub fn start_video(&self) {
        self.tab.session.send(StartScreencastParams::builder().format(StartScreencastFormat::Jpeg).quality(80).build());
    }

    /// Each has a JPEG in Base64 as its text.
    pub async fn take_video_frames(&self) -> Vec<Message> {
        let mut frames = self.tab.activity.read(|activity| std::mem::take(&mut activity.video_frames));
        // The last view may not have been drawn yet.
        let last = CaptureScreenshotParams::builder().format(CaptureScreenshotFormat::Jpeg).build();
        let last = self.tab.session.call(last).await;
        frames.extend(last.map(|shot| Message { at: Instant::now(), text: shot.data.into() }));
        frames
    }
}
