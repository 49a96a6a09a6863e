//! The commands of a journey, carried out on a page.

mod actions;
mod expect;
mod har;
mod navigation;
mod reads;
mod settings;

use futures::future::LocalBoxFuture;
use tokio::time::Instant;

use super::evidence::{clear_log, screenshot_after_step};
use super::model::{Content, EventKind, Failure, Section};
use super::visit::Visit;
use crate::browser::BrowserResult;
use crate::sources::context::{Context, first_unmet};
use crate::sources::journey::{Command, Journey, Read, Step};

pub enum PlannedStep<'a> {
    Take(&'a Step),
    /// Stands for a `feature` block that does not apply.
    Skipped(Box<Section>),
}

impl<'a> PlannedStep<'a> {
    pub fn step(&self) -> Option<&'a Step> {
        match self {
            PlannedStep::Take(step) => Some(step),
            PlannedStep::Skipped(_) => None,
        }
    }
}

pub fn plan_steps<'a>(journey: &'a Journey, contexts: &[Context]) -> Vec<PlannedStep<'a>> {
    let mut planned = Vec::new();
    for steps in journey.steps.chunk_by(|one, next| one.block == next.block) {
        let block = steps[0].block.map(|index| &journey.blocks[index]);
        match block.and_then(|block| Some((block, first_unmet(contexts, &block.conditions)?))) {
            None => planned.extend(steps.iter().map(PlannedStep::Take)),
            Some((block, unmet)) => {
                let heading = block.conditions.iter().fold("feature".to_owned(), |text, it| format!("{text} {it}"));
                let section = Section::new(heading, None, Content::Text(format!("skipped: {unmet}")));
                planned.push(PlannedStep::Skipped(Box::new(Section { line: block.line, ..section })));
            }
        }
    }
    planned
}

pub async fn take(visit: &mut Visit<'_>, step: &Step) -> Result<(), Failure> {
    let done = begin(visit, step).await;
    end(visit, step, done).await
}

/// All of a step but its [`end`]. After a screenshot, the page is still held as the picture shows it.
pub fn begin<'v>(visit: &'v mut Visit<'_>, step: &'v Step) -> LocalBoxFuture<'v, BrowserResult> {
    // Boxed, since an optimised build would compile all commands again for each part of the crate that awaits one.
    Box::pin(carry_out(visit, step))
}

async fn carry_out(visit: &mut Visit<'_>, step: &Step) -> BrowserResult {
    if step.is_conditional && !visit.condition_holds {
        return Ok(());
    }
    visit.log(Instant::now(), EventKind::Step, &step.heading, None);
    let only_reads = matches!(step.command, Command::Read(_) | Command::Screenshot(_) | Command::Checkpoint(_));
    if !only_reads || visit.page.documents_shown() == 0 {
        visit.page.prepare_next_document().await?;
    }
    let works_unpainted = matches!(
        step.command,
        Command::Open(_) | Command::Screenshot(_) | Command::Read(Read::Title | Read::Snapshot(_))
    );
    if !works_unpainted {
        visit.page.start_painting().await?;
    }
    if step.command.changes_the_page() {
        visit.note_action(&step.heading);
    }
    match &step.command {
        Command::Open(address) => navigation::open(visit, step, address).await,
        Command::History(direction) => navigation::travel(visit, *direction).await,
        Command::Read(read) => reads::read(visit, &step.heading, step.line, read).await,
        Command::Screenshot(screenshot) => reads::screenshot(visit, &step.heading, step.line, screenshot).await,
        Command::Checkpoint(name) => reads::checkpoint(visit, step, name).await,
        Command::Expect(expect) => expect::expect(visit, expect).await,
        Command::If(condition) => expect::holds(visit, condition).await.map(|holds| visit.condition_holds = holds),
        Command::Tab(number) => visit.page.move_to_tab(*number as usize).await,
        Command::AcceptDialog(word) => {
            let text = word.as_deref().map(|word| visit.resolve(word)).transpose()?;
            visit.page.accept_next_dialog(text);
            Ok(())
        }
        Command::Wait(wait) => expect::wait(visit, wait).await,
        Command::Set(setting) => settings::set(visit, setting).await,
        Command::Act(locator, action) => actions::act(visit, locator, action).await,
        Command::Drag { from, to } => actions::drag(visit, from, to).await,
        Command::Scroll { dx, dy, within } => actions::scroll(visit, *dx, *dy, within.as_ref()).await,
        Command::Press(chord) => actions::press(visit, chord).await,
        Command::TypeKeys(text) => actions::type_keys(visit, text).await,
        Command::InsertText(text) => actions::insert_text(visit, text).await,
        Command::HarStop(path) => har::stop(visit, path),
        Command::HarStart => {
            har::start(visit);
            Ok(())
        }
        Command::Clear(log) => {
            clear_log(visit, *log);
            Ok(())
        }
    }
}

pub async fn end(visit: &mut Visit<'_>, step: &Step, done: BrowserResult) -> Result<(), Failure> {
    // A popup may close itself once it has been used.
    let has_closed = visit.page.leave_closed_tab();
    let mut done = if has_closed && step.command.changes_the_page() { visit.page.settle().await } else { done };
    if step.command.may_open_a_dialog() && (!step.is_conditional || visit.condition_holds) {
        done = done.and(visit.page.check_dialogs_came());
    }
    let released = visit.page.release().await;
    visit.page.stop_seeding_storage();
    // A blocked request is the cause of whatever else went wrong.
    let done = visit.page.take_refusal().and(released).and(done);
    screenshot_after_step(visit, done.is_err()).await;
    done.map_err(|error| Failure {
        line: step.line,
        url: Some(visit.page.url()),
        ..Failure::in_browser(&step.heading, error)
    })
}
