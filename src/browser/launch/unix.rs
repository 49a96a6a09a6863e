//! Talks to Chrome over a pair of pipes, which no other user of the machine can reach.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::sync::mpsc;

use crate::browser::protocol::connection::Transport;

pub struct Running {
    chrome: Child,
    watchdog: Child,
}

pub async fn spawn(mut command: Command, _profile: &Path) -> io::Result<(Running, Transport)> {
    let (chrome_reads, mut we_write) = io::pipe()?;
    let (we_read, chrome_writes) = io::pipe()?;
    if geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    let pipes = [(chrome_reads.into(), 3), (chrome_writes.into(), 4)];
    let pipes = pipes.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
    command.arg("--remote-debugging-pipe").process_group(0).fd_mappings(pipes.into()).map_err(io::Error::other)?;
    let chrome = command.spawn()?;

    // Were we killed, Chrome would see its pipes close, drop the read-only guard and let closing pages send their
    // beacons. This process holds the pipes open until it has killed Chrome.
    let watchdog = Command::new("/bin/sh")
        .args(["-c", &format!("read _; kill -s KILL -- -{}", chrome.id())])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(we_write.try_clone()?)
        .stderr(we_read.try_clone()?)
        .spawn()?;

    let (outgoing, mut to_write) = mpsc::unbounded_channel::<String>();
    std::thread::spawn(move || {
        while let Some(mut batch) = to_write.blocking_recv() {
            while let Ok(next) = to_write.try_recv() {
                batch.extend(["\0", &next]);
            }
            batch.push('\0');
            if we_write.write_all(batch.as_bytes()).is_err() {
                break;
            }
        }
    });
    let (read, incoming) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut messages = BufReader::with_capacity(1 << 18, we_read).split(0).map_while(Result::ok);
        messages.try_for_each(|message| read.send(message))
    });
    Ok((Running { chrome, watchdog }, Transport { outgoing, incoming }))
}

impl Drop for Running {
    fn drop(&mut self) {
        // Each of these fails only if the process has ended already.
        let _ = kill_process_group(Pid::from_child(&self.chrome), Signal::KILL);
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
        let _ = self.chrome.wait();
    }
}
