//! The command line. Nothing outside this module sees clap.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod arguments;
mod commands;
#[cfg(feature = "direct")]
mod direct;
mod flags;
mod init;
mod review;
mod review_changes;
mod signals;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::browser::downloads::install_browser;
use crate::browser::launch::NO_BROWSER;
use crate::pipeline::block_on;
use crate::reports::phrases::printable_lines;
use crate::reports::terminal::print;
use crate::sources::site::without_secrets;
use crate::support::wording::printable;

/// The whole of the `journeys` program.
pub fn main() -> ExitCode {
    let parse = || arguments::Cli::try_parse().unwrap_or_else(|error| exit_with(&error)).command;
    let command = parse();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    match command {
        arguments::Command::ImageDiff { .. } => allocator::use_huge_pages(),
        _ => allocator::return_large_blocks(),
    }
    let result = match commands::dispatch(command) {
        Err(error) if error.to_string() == NO_BROWSER && agrees_to_install() => {
            let mirror = std::env::var("JOURNEYS_BROWSER_MIRROR").ok();
            block_on(async || install_browser(mirror.as_deref()).await).and_then(|_| commands::dispatch(parse()))
        }
        result => result,
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        complain(&error);
        error.exit_code()
    }))
}

fn agrees_to_install() -> bool {
    let terminal = console::Term::stderr();
    let question = "No Chrome was found. Download its headless shell, about 120 MB, and go on? [y/N]";
    std::io::stdin().is_terminal()
        && terminal.is_term()
        && terminal.write_line(question).and_then(|()| terminal.read_char()).is_ok_and(|key| matches!(key, 'y' | 'Y'))
}

fn say(line: &str) {
    print(&format!("{}\n", printable(line)));
}

fn complain(error: &crate::Error) {
    let prefix = if matches!(error, crate::Error::Invalid(_)) { "" } else { "error: " };
    // With nobody reading, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{prefix}{}", printable_lines(&hide_typed_secrets(error.to_string())));
}

fn exit_with(error: &clap::Error) -> ! {
    let message = error.to_string();
    let hidden = hide_typed_secrets(message.clone());
    if hidden == message {
        error.exit();
    }
    let _ = write!(std::io::stderr(), "{hidden}");
    std::process::exit(error.exit_code())
}

/// An error repeats the argument that it is about, and that may be a URL with a password.
fn hide_typed_secrets(mut message: String) -> String {
    for argument in std::env::args_os().skip(1).filter_map(|argument| argument.into_string().ok()) {
        let value = argument.strip_prefix("--").and_then(|flag| flag.split_once('=')).map_or(&*argument, |it| it.1);
        if value.contains("://") || value.split_once(':').is_some_and(|(_, rest)| rest.contains('@')) {
            message = message.replace(value, &without_secrets(value));
        }
    }
    message
}
