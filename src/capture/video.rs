//! Makes a video of a page's frames, with ffmpeg.

use std::fmt::Write;
use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::browser::Message;
use crate::sources::window::Viewport;
use crate::support::error::{Error, Result};

/// A journey is over too quickly to watch, so each frame is shown for at least this many seconds.
const SHORTEST_FRAME: f64 = 0.15;

pub fn check_video_is_possible() -> Result<()> {
    let missing =
        |_| Error::Usage("--video needs ffmpeg, and there is none on PATH. Install it, or leave --video out".into());
    which::which("ffmpeg").map(drop).map_err(missing)
}

pub async fn encode_video(frames: &[Message], Viewport { width, height, .. }: Viewport) -> std::io::Result<Vec<u8>> {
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
