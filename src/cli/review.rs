//! `review`, `accept` and `reject`.

use console::{Key, Style, Term};
use similar::{ChangeTag, TextDiff};

use super::arguments::ReviewArguments;
use super::{review_changes, say};
use crate::pipeline::one_site::transcripts::Pending;
use crate::pipeline::options::Outputs;
use crate::pipeline::review::Review;
use crate::reports::terminal::{is_fancy, print};
use crate::sources::project::Project;
use crate::support::error::{Error, Result};
use crate::support::wording::{count, printable};

const NOTHING_WAITS: &str = "No transcript is waiting.";

pub fn settle_all(
    project: &Project,
    ids: &[String],
    done: &str,
    settle: impl Fn(&Pending, &Project) -> Result<()>,
) -> Result<()> {
    let waiting = Pending::find(project, ids)?;
    if waiting.is_empty() {
        say(NOTHING_WAITS);
    }
    waiting.iter().try_for_each(|pending| {
        settle(pending, project).map(|()| say(&format!("{done} {}", project.name_of(&pending.verified))))
    })
}

pub fn review(project: Project, arguments: ReviewArguments) -> Result<()> {
    let ReviewArguments { serve, open, record, artifacts } = arguments;
    let is_for_a_comparison = serve || open || record.is_some() || artifacts.is_some();
    let review = Review::new(project, Outputs { artifacts, ..Outputs::default() }, record.as_deref())?;
    if is_for_a_comparison && !review.has_a_comparison() {
        let folder = review.project().name_of(&review.folder());
        return Err(Error::Usage(format!("{folder} holds no comparison: run `journeys compare` first")));
    }
    if serve || open {
        return review_changes::in_the_browser(review, open);
    }
    let transcripts = if is_for_a_comparison { Vec::new() } else { Pending::find(review.project(), &[])? };
    if !transcripts.is_empty() {
        review_transcripts(review.project(), &transcripts)?;
    }
    if review.has_a_comparison() {
        review_changes::in_the_terminal(&review)?;
    } else if transcripts.is_empty() {
        say(&format!("{NOTHING_WAITS} There is no comparison to review either."));
    }
    Ok(())
}

fn review_transcripts(project: &Project, waiting: &[Pending]) -> Result<()> {
    let (mut accepted, mut rejected) = (0, 0);
    for (pending, number) in waiting.iter().zip(1..) {
        say("");
        say(&format!("[{number}/{}] {}", waiting.len(), project.name_of(&pending.verified)));
        show_changes(&pending.texts(project)?);
        say("a accept, r reject, s skip, q quit");
        match choice()? {
            'a' => pending.accept(project).map(|()| accepted += 1)?,
            'r' => pending.reject().map(|()| rejected += 1)?,
            's' => {}
            _ => break,
        }
    }
    say(&format!(
        "{accepted} accepted, {rejected} rejected, {} still waiting",
        count(waiting.len() - accepted - rejected, "transcript")
    ));
    Ok(())
}

fn show_changes([verified, received]: &[String; 2]) {
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(verified, received);
    for (index, hunk) in diff.grouped_ops(3).iter().enumerate() {
        print(if index > 0 { "  ...\n" } else { "" });
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let style = match change.tag() {
                ChangeTag::Delete => Style::new().red(),
                ChangeTag::Insert => Style::new().green(),
                ChangeTag::Equal => Style::new().dim(),
            };
            let line = format!("{} {}", change.tag(), printable(change.value().trim_end_matches(['\r', '\n'])));
            print(&format!("{}\n", style.force_styling(is_fancy()).apply_to(line)));
        }
    }
}

/// A key on a terminal, and else a line of standard input.
pub fn choice() -> Result<char> {
    let unreadable = |error: std::io::Error| Error::Broken(format!("cannot read the answer: {error}"));
    loop {
        let key = if std::io::IsTerminal::is_terminal(&std::io::stdin()) && Term::stdout().is_term() {
            Term::stdout().read_key_raw().map_err(unreadable)?
        } else {
            let line = std::io::stdin().lines().next().transpose().map_err(unreadable)?;
            line.map_or(Key::Escape, |line| Key::Char(line.trim().chars().next().unwrap_or(' ')))
        };
        match key {
            Key::Char(answer @ ('a' | 'r' | 's' | 'q')) => return Ok(answer),
            Key::Escape | Key::CtrlC => return Ok('q'),
            _ => {}
        }
    }
}
