//! Talks to Chrome over a port on loopback, since the standard library cannot pass it pipes here.

use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use super::remote::open_socket;
use crate::browser::protocol::connection::Transport;

pub struct Running(Child);

pub async fn spawn(mut command: Command, profile: &Path) -> io::Result<(Running, Transport)> {
    let running = Running(command.arg("--remote-debugging-port=0").spawn()?);
    for _ in 0..600 {
        let announced = std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
        if let Some((port, path)) = announced.split_once('\n') {
            let address = format!("ws://127.0.0.1:{}{}", port.trim(), path.trim());
            return Ok((running, open_socket(&address).await.map_err(io::Error::other)?));
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Err(io::ErrorKind::TimedOut.into())
}

impl Drop for Running {
    fn drop(&mut self) {
        // These fail only if Chrome has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
