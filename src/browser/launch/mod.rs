//! Finds Chrome and starts it with a profile of its own.

pub mod painting;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod platform;
mod profile;
pub mod remote;
pub mod trust;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use chromiumoxide::detection::{DetectionOptions, default_executable};

use crate::browser::downloads::installed_browser;
use crate::browser::protocol::connection::Transport;
use crate::support::error::{Error, Result};
use profile::Profile;

pub const NO_BROWSER: &str = "no Chrome was found. Run `journeys browser install`, or set CDP_CHROME to one";

pub const FLAGS: &[&str] = &[
    "--headless",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-dev-shm-usage",
    // As in the headless shell.
    "--disable-popup-blocking",
    // Nothing but the pages uses the network.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-quic",
    "--disable-sync",
    // Every tab runs at full speed.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-renderer-backgrounding",
    // A page is closed before V8's last tier of optimising has paid for itself.
    "--js-flags=--no-turbofan",
    // The same page gives the same pixels.
    "--disable-checker-imaging",
    "--disable-font-subpixel-positioning",
    "--disable-gpu",
    "--disable-lcd-text",
    "--disable-partial-raster",
    "--disable-smooth-scrolling",
    "--font-render-hinting=none",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--lang=en-US",
    // An image that is shown in several sizes is scaled from the one drawn before, so tiles are drawn in turn.
    "--num-raster-threads=1",
    // Chrome would leave a tile blank that is late, or past 512 MB, and that hides a change on both sites alike.
    "--run-all-compositor-stages-before-draw",
    "--force-gpu-mem-available-mb=4096",
    // Frames share their page's process, so that one layout covers them; and a page that is left really ends.
    "--disable-site-isolation-trials",
    "--disable-features=BackForwardCache,IsolateSandboxedIframes,Prerender2,Translate,OptimizationHints,MediaRouter,HttpsUpgrades,PaintHolding,RenderDocument",
];

/// A running Chrome, which is killed and its profile removed when this is dropped.
pub struct Process {
    // Dropped in this order.
    _running: platform::Running,
    profile: Profile,
}

impl Process {
    pub async fn start(extra_flags: &[String]) -> Result<(Process, Transport)> {
        let executable = find_executable()?;
        let profile = Profile::create()?;
        let mut command = Command::new(&executable);
        command.args(FLAGS).args(extra_flags).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args(user_flags());
        // Full Chrome would leave a folder of its own in the temporary one.
        command.env("TMPDIR", profile.path());
        command.env("TZ", "UTC").stdin(Stdio::null()).stdout(Stdio::null()).stderr(profile.log_file()?);
        let (running, transport) = platform::spawn(command, profile.path()).await.map_err(|error| {
            Error::Broken(format!(
                "cannot start {}: {error}. Set CDP_CHROME to a Chrome that runs",
                executable.display()
            ))
        })?;
        Ok((Process { _running: running, profile }, transport))
    }

    pub fn download_folder(&self) -> PathBuf {
        self.profile.path().join("downloads")
    }

    /// The end of what Chrome printed, which says why it would not start.
    pub fn log_tail(&self) -> String {
        let log = self.profile.read_log();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(6)..].join("\n")
    }
}

pub fn user_flags() -> Vec<String> {
    std::env::var("JOURNEYS_CHROME_FLAGS").unwrap_or_default().split_whitespace().map(str::to_owned).collect()
}

fn find_executable() -> Result<PathBuf> {
    if let Some(named) = std::env::var_os("CDP_CHROME").filter(|named| !named.is_empty()) {
        return which::which(&named).map_err(|_| {
            Error::Broken(format!(
                "CDP_CHROME names {}, which is not a program. Correct it, or unset it and run `journeys browser install`",
                named.display()
            ))
        });
    }
    installed_browser()
        .or_else(|| {
            ["chrome-headless-shell", "chromium-headless-shell"].iter().find_map(|name| which::which(name).ok())
        })
        .or_else(|| default_executable(DetectionOptions::default()).ok())
        .ok_or_else(|| Error::Broken(NO_BROWSER.into()))
}
