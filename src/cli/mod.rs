//! The command line. Nothing outside this module sees clap.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod arguments;
mod commands;
mod flags;
mod init;
mod review;
mod signals;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::reports::phrases::printable_lines;

/// The whole of the `journeys` program.
pub fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::return_large_blocks();
    let command = arguments::Cli::parse().command;
    ExitCode::from(commands::dispatch(command).unwrap_or_else(|error| {
        complain(&error);
        error.exit_code()
    }))
}

fn complain(error: &crate::Error) {
    let prefix = if matches!(error, crate::Error::Invalid(_)) { "" } else { "error: " };
    // With nobody reading, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{prefix}{}", printable_lines(&error.to_string()));
}
