//! The first Ctrl-C or SIGTERM lets a run clean up and report; the second ends it at once.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

const CLEAN_UP_PATIENCE: Duration = Duration::from_secs(60);
const KILLED_BY_INTERRUPT: i32 = 130;

/// Must be called on the runtime.
pub fn cancel_on_signal(interrupted: CancellationToken) {
    let mut signalled = listen();
    tokio::spawn(async move {
        signalled.recv().await;
        interrupted.cancel();
        let _ = tokio::time::timeout(CLEAN_UP_PATIENCE, signalled.recv()).await;
        std::process::exit(KILLED_BY_INTERRUPT);
    });
}

fn listen() -> tokio::sync::mpsc::Receiver<()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];

    let (sender, receiver) = tokio::sync::mpsc::channel(2);
    for mut signal in signals.map(|signal| signal.expect("these signals can be handled")) {
        let sender = sender.clone();
        tokio::spawn(async move { while signal.recv().await.is_some() && sender.send(()).await.is_ok() {} });
    }
    receiver
}
