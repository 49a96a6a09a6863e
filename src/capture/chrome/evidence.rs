//! What a run keeps for a reader: its timeline, screenshots of its steps, and a video.

use std::fmt::Write;
use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotFormat, CaptureScreenshotParams, StartScreencastFormat, StartScreencastParams,
};
use tokio::time::Instant;

use super::activity::Message;
use super::visit::Visit;
use crate::capture::model::{Attachment, Event, EventKind, FAILURE_SCREENSHOT, Note, NoteKind};
use crate::sources::journey::{Log, Viewport};
use crate::support::error::{Error, Result};
use crate::support::wording::cut;

const MAX_TIMELINE_EVENTS: usize = 2000;
/// A journey is over too quickly to watch, so each frame is shown for at least this many seconds.
const SHORTEST_FRAME: f64 = 0.15;

pub fn check_video_is_possible() -> Result<()> {
    let missing =
        |_| Error::Usage("--video needs ffmpeg, and there is none on PATH. Install it, or leave --video out".into());
    which::which("ffmpeg").map(drop).map_err(missing)
}

impl Visit<'_> {
    pub(super) fn log(&mut self, kind: EventKind, text: &str, file: Option<String>) {
        self.log_at(Instant::now(), kind, text, file);
    }

    fn log_at(&mut self, at: Instant, kind: EventKind, text: &str, file: Option<String>) {
        if self.capture.timeline.len() < MAX_TIMELINE_EVENTS {
            let at_ms = at.saturating_duration_since(self.began).as_millis() as u64;
            let text = cut(&self.settings.site.secrets.redact(text), 300);
            self.capture.timeline.push(Event { at_ms, kind, text, file });
        }
    }

    pub(super) fn keep_messages_for_timeline(&mut self, log: Log) {
        let messages = self.tab.watch.read(|activity| match log {
            Log::Console => activity.console.clone(),
            Log::Errors => activity.errors.clone(),
            Log::Requests => Vec::new(),
        });
        messages.iter().for_each(|message| self.log_at(message.at, EventKind::Console, &message.text, None));
    }

    pub(super) fn complete_timeline(&mut self) {
        self.keep_messages_for_timeline(Log::Errors);
        self.keep_messages_for_timeline(Log::Console);
        let requests: Vec<_> =
            self.tab.watch.read(|it| it.requests.all.iter().map(|it| (it.started, it.line())).collect());
        requests.iter().for_each(|(at, line)| self.log_at(*at, EventKind::Request, line, None));
        self.capture.timeline.sort_by_key(|event| event.at_ms);
    }

    pub(super) async fn shoot_evidence(&mut self, has_failed: bool) {
        let evidence = self.settings.evidence;
        // A clean-up that fails too must not replace the picture of the first failure.
        let has_picture = self.capture.attachments.iter().any(|attachment| attachment.path == FAILURE_SCREENSHOT);
        let path = match has_failed && evidence.on_failure && !has_picture {
            true => FAILURE_SCREENSHOT.to_owned(),
            false if evidence.every_step => {
                let earlier = self.capture.attachments.iter().filter(|it| it.path.starts_with("steps/"));
                format!("steps/{:03}.png", earlier.count() + 1)
            }
            false => return,
        };
        // A page that has crashed or hangs has nothing to show.
        if let Ok(Ok(content)) = tokio::time::timeout(std::time::Duration::from_secs(5), self.png(None, false)).await {
            self.attach("screenshot", path, content);
        }
    }

    fn attach(&mut self, what: &str, path: String, content: Vec<u8>) {
        self.log(EventKind::Evidence, what, Some(path.clone()));
        self.capture.attachments.push(Attachment { path, content });
    }

    pub(super) fn start_video(&self) {
        if self.settings.evidence.video {
            self.tab
                .session
                .send(StartScreencastParams::builder().format(StartScreencastFormat::Jpeg).quality(80).build());
        }
    }

    pub(super) async fn save_video(&mut self) {
        if !self.settings.evidence.video {
            return;
        }
        let mut frames = self.tab.watch.read(|activity| std::mem::take(&mut activity.video_frames));
        // The last view may not have been drawn yet.
        let last = CaptureScreenshotParams::builder().format(CaptureScreenshotFormat::Jpeg).build();
        let last = self.tab.session.call(last).await;
        frames.extend(last.map(|shot| Message { at: Instant::now(), text: shot.data.into() }));
        match encode_video(&frames, self.viewport).await {
            Ok(content) => self.attach("video", "video.webm".into(), content),
            Err(error) => self.capture.notes.push(Note::new(NoteKind::NotCompared, format!("no video: {error}"))),
        }
    }
}

async fn encode_video(frames: &[Message], Viewport { width, height, .. }: Viewport) -> std::io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let mut playlist = String::new();
    for (index, frame) in frames.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.jpg")), STANDARD.decode(&frame.text).unwrap_or_default())?;
        let seconds = frames.get(index + 1).map_or(1.0, |next| (next.at - frame.at).as_secs_f64().max(SHORTEST_FRAME));
        writeln!(playlist, "file {index}.jpg\nduration {seconds:.3}").expect("a string takes any text");
    }
    writeln!(playlist, "file {}.jpg", frames.len().saturating_sub(1)).expect("a string takes any text");
    std::fs::write(folder.path().join("frames.txt"), playlist)?;
    let fit = format!("scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height},fps=10");
    let encoded = tokio::process::Command::new("ffmpeg")
        .args(["-loglevel", "error", "-f", "concat", "-i", "frames.txt", "-vf", &fit])
        .args(["-c:v", "libvpx", "-deadline", "realtime", "-b:v", "2M", "video.webm"])
        .current_dir(folder.path())
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await?;
    if !encoded.status.success() {
        return Err(std::io::Error::other(format!("ffmpeg said: {}", String::from_utf8_lossy(&encoded.stderr).trim())));
    }
    std::fs::read(folder.path().join("video.webm"))
}
