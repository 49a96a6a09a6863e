//! What a run keeps for a reader: its timeline, screenshots of its steps, and a video.

use std::time::Duration;

use tokio::time::Instant;

use super::model::{Attachment, EventKind, FAILURE_SCREENSHOT, Note, NoteKind};
use super::video::encode_video;
use super::visit::Visit;
use crate::sources::journey::Log;

/// A page that has crashed or hangs has nothing to show.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(5);

/// What is cleared stays in the timeline.
pub fn clear_log(visit: &mut Visit, log: Log) {
    let messages = match log {
        Log::Console => visit.page.take_console(),
        Log::Errors => visit.page.take_uncaught_errors(),
        Log::Requests => return visit.page.clear_requests(),
    };
    messages.iter().for_each(|message| visit.log(message.at, EventKind::Console, &message.text, None));
}

pub fn complete_timeline(visit: &mut Visit) {
    for message in [visit.page.uncaught_errors(), visit.page.console()].concat() {
        visit.log(message.at, EventKind::Console, &message.text, None);
    }
    let requests = visit.page.with_requests(|all| Vec::from_iter(all.iter().map(|it| (it.started, it.line()))));
    requests.iter().for_each(|(at, line)| visit.log(*at, EventKind::Request, line, None));
    visit.capture.timeline.sort_by_key(|event| event.at_ms);
}

pub async fn screenshot_after_step(visit: &mut Visit<'_>, has_failed: bool) {
    let (options, attachments) = (visit.recording.evidence, &visit.capture.attachments);
    // A clean-up that fails too must not replace the picture of the first failure.
    let has_picture = attachments.iter().any(|attachment| attachment.path == FAILURE_SCREENSHOT);
    let path = if has_failed && options.on_failure && !has_picture {
        FAILURE_SCREENSHOT.to_owned()
    } else if options.every_step {
        let earlier = attachments.iter().filter(|attachment| attachment.path.starts_with("steps/"));
        format!("steps/{:03}.png", earlier.count() + 1)
    } else {
        return;
    };
    if let Ok(Ok(content)) = tokio::time::timeout(SCREENSHOT_TIMEOUT, visit.page.window_png()).await {
        attach(visit, "screenshot", path, content);
    }
}

pub async fn save_video(visit: &mut Visit<'_>) {
    let frames = visit.page.take_video_frames().await;
    match encode_video(&frames, visit.page.window().viewport).await {
        Ok(content) => attach(visit, "video", "video.webm".into(), content),
        Err(error) => visit.capture.notes.push(Note::new(NoteKind::NotCompared, format!("no video: {error}"))),
    }
}

fn attach(visit: &mut Visit, what: &str, path: String, content: Vec<u8>) {
    visit.log(Instant::now(), EventKind::Evidence, what, Some(path.clone()));
    visit.capture.attachments.push(Attachment { path, content });
}
