//! `review`, for the changes of the last comparison.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;

use super::review::choice;
use super::signals::cancel_on_signal;
use super::{complain, say};
use crate::pipeline::block_on;
use crate::pipeline::review::Review;
use crate::pipeline::review::server::ReviewServer;
use crate::reports::phrases;
use crate::reports::terminal::Terminal;
use crate::support::error::{Error, Result};
use crate::support::wording::count;
use crate::verdict::model::Report;

pub fn in_the_terminal(review: &Review) -> Result<()> {
    let reviewed = block_on(async || review.judge())?;
    let (report, waiting) = (&reviewed.report, reviewed.waiting());
    let held_back = phrases::unexplained(report).count() - waiting.len();
    if held_back > 0 {
        say(&format!("{} cannot be accepted, as the reading was not whole.", count(held_back, "change")));
    }
    let Some(file) = report.rule_file.as_ref().filter(|_| !waiting.is_empty()) else {
        say("No change is waiting.");
        return Ok(());
    };
    say(&format!("The rules of the changes that you accept go to {file}."));
    let (terminal, folder) = (Terminal::new(false, false), review.project().name_of(&review.folder()));
    let mut accepted = HashSet::new();
    for (change, number) in waiting.iter().zip(1..) {
        terminal.change_in_full(&format!("[{number}/{}]", waiting.len()), change, report, &folder);
        say("a accept, s skip, q quit");
        match choice()? {
            'a' => accepted.extend(change.suggestion.iter().map(|suggestion| suggestion.digest())),
            'q' => break,
            _ => {}
        }
    }
    say("");
    if accepted.is_empty() {
        say("Nothing was accepted.");
    } else {
        tell_result(&block_on(async || review.accept(&accepted))?);
    }
    Ok(())
}

pub fn in_the_browser(review: Review, opens_the_page: bool) -> Result<()> {
    block_on(async move || {
        // What is wrong with the rules is better told here than in the browser.
        review.judge()?;
        let interrupted = CancellationToken::new();
        cancel_on_signal(interrupted.clone());
        let server = ReviewServer::bind(review, tell_result).await?;
        say(&format!("Review the changes at {}", server.url()));
        say("Ctrl-C ends it.");
        if opens_the_page && let Err(error) = open::that_detached(server.url()) {
            complain(&Error::Broken(format!("cannot open the report: {error}")));
        }
        interrupted.run_until_cancelled(server.run()).await.unwrap_or(Ok(()))
    })
}

fn tell_result(report: &Report) {
    report.edits.iter().for_each(|edit| say(edit));
    say(&format!("{}: {}", phrases::verdict(report), phrases::headline(report)));
}
