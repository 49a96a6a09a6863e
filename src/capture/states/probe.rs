//! Tries a page's controls one after another in one load, to find quickly which of them are worth reading in full.
//!
//! After each control the page must show and store just what it did before, or it is loaded again.

use std::collections::HashSet;

use serde::Deserialize;

use super::operating::{Outcome, operate, prepare, undo};
use super::{Control, Trigger, call};
use crate::browser::{BrowserError, BrowserResult, Page};
use crate::capture::facts::errors;
use crate::capture::links::ACTING_MARKUP;
use crate::capture::live;
use crate::capture::model::Capture;
use crate::capture::plan::ReadPlan;
use crate::capture::reader::SiteReader;
use crate::capture::run::ScriptRun;
use crate::sources::script::Script;
use crate::support::digest::quick_hash;

pub struct Probe<'a> {
    reader: &'a SiteReader,
    /// It only opens the page.
    script: &'a Script,
    plan: ReadPlan<'a>,
    triggers: &'a [Trigger],
    run: Option<ScriptRun<'a>>,
    /// The controls that have been operated and not undone, from the outside in.
    operated: Vec<(Control, Outcome)>,
    /// Only the notes and what was recorded, of all loads.
    summary: Capture,
}

pub struct Effect {
    pub outcome: Outcome,
    /// `None` if only a picture can tell, or something failed.
    appearance: Option<Appearance>,
    /// Those inside what appeared.
    pub controls: Vec<Control>,
}

/// What appeared.
#[derive(Default, Deserialize)]
struct Appearance {
    /// A digest of its elements, words, boxes and harm.
    shape: u64,
    nodes: Vec<AppearedNode>,
    /// The distinct lists of computed values, with a line for each.
    styles: Vec<String>,
    /// A digest of all images and fonts that the page has loaded.
    #[serde(skip)]
    pictures: Option<u64>,
}

#[derive(Deserialize)]
struct AppearedNode {
    /// Its tag and classes.
    kind: String,
    style: usize,
    /// The addresses and glyphs that it draws.
    pictures: String,
}

impl Effect {
    /// A digest of each style or picture in which one kind of node differs from its counterpart in `other`. `None` if
    /// more than that differs.
    pub fn restylings(&self, other: &Effect) -> Option<HashSet<u64>> {
        let (old, new) = self.appearance.as_ref().zip(other.appearance.as_ref())?;
        if (self.outcome, old.shape) != (other.outcome, new.shape) {
            return None;
        }
        let have_same_pictures = old.pictures.is_some() && old.pictures == new.pictures;
        let mut restylings = HashSet::new();
        for (was, is) in old.nodes.iter().zip(&new.nodes) {
            let [old_values, new_values] =
                [&old.styles[was.style], &new.styles[is.style]].map(|it| Vec::from_iter(it.lines()));
            let values =
                (0..old_values.len().max(new_values.len())).map(|at| (at, old_values.get(at), new_values.get(at)));
            restylings.extend(values.filter(|(_, old, new)| old != new).map(|change| quick_hash((&was.kind, change))));
            if !have_same_pictures && !was.pictures.is_empty() {
                restylings.insert(quick_hash((&was.pictures, &is.pictures)));
            }
        }
        Some(restylings)
    }
}

impl<'a> Probe<'a> {
    pub fn new(reader: &'a SiteReader, script: &'a Script, plan: ReadPlan<'a>, triggers: &'a [Trigger]) -> Probe<'a> {
        Probe { reader, script, plan, triggers, run: None, operated: Vec::new(), summary: Capture::default() }
    }

    /// Of the last control, which is inside what those before it open. A full reading will say why one failed.
    pub async fn effect_of(&mut self, path: &[Control]) -> Effect {
        let interrupted = &self.reader.resources.interrupted;
        match interrupted.run_until_cancelled(self.try_effect_of(path)).await {
            Some(Ok(effect)) => effect,
            _ => {
                self.unload().await;
                Effect { outcome: Outcome::Nothing, appearance: None, controls: Vec::new() }
            }
        }
    }

    /// Its notes have what the guard stopped.
    pub async fn finish(mut self) -> Capture {
        self.unload().await;
        self.summary
    }

    async fn try_effect_of(&mut self, path: &[Control]) -> BrowserResult<Effect> {
        self.go_back_to(&path[..path.len() - 1]).await?;
        let outcome = self.go_on_to(path).await?;
        if outcome == Outcome::Unreachable {
            return Ok(Effect { outcome, appearance: Some(Appearance::default()), controls: Vec::new() });
        }
        let visit = self.run.as_mut().expect("a control was operated").open_visit();
        let appearance: Option<Appearance> = call(&visit.page, "operating.appearance", ()).await?;
        let pictures = live::pictures(visit).await?;
        let appearance = appearance.filter(|_| errors::read(visit).is_empty()).map(|it| Appearance { pictures, ..it });
        let controls = match path.len() {
            1 => call(&visit.page, "operating.controlsInside", (self.triggers, ACTING_MARKUP)).await?,
            _ => Vec::new(),
        };
        Ok(Effect { outcome, appearance, controls })
    }

    /// Operates the rest of `path`, and gives what its last control did.
    async fn go_on_to(&mut self, path: &[Control]) -> BrowserResult<Outcome> {
        let mut outcome = Outcome::Opens;
        for control in &path[self.operated.len()..] {
            let page = self.page().await?;
            page.take_uncaught_errors();
            outcome = if outcome == Outcome::Opens { operate(page, control).await? } else { Outcome::Unreachable };
            self.operated.push((control.clone(), outcome));
        }
        Ok(outcome)
    }

    /// Undoes controls until only some of the first of `path` are operated.
    async fn go_back_to(&mut self, path: &[Control]) -> BrowserResult {
        let is_on_the_path = |operated: &[(Control, Outcome)]| {
            let is_the_same =
                |((done, _), wanted): (&(Control, Outcome), &Control)| done.identity() == wanted.identity();
            operated.len() <= path.len() && operated.iter().zip(path).all(is_the_same)
        };
        let triggers = self.triggers;
        while !is_on_the_path(&self.operated) {
            let (control, outcome) = self.operated.pop().expect("an empty list is on any path");
            if outcome == Outcome::Unreachable || !undo(self.page().await?, &control, outcome, triggers).await? {
                self.unload().await;
            }
        }
        Ok(())
    }

    async fn page(&mut self) -> BrowserResult<&mut Page<'a>> {
        if self.run.is_none() {
            let run = self.run.insert(self.reader.start(self.script, self.plan.clone()).await);
            run.continue_to_screenshot().await;
            if !run.has_ended_well() {
                return Err(BrowserError::Failed("the page did not load".into()));
            }
            prepare(&mut run.open_visit().page).await?;
        }
        Ok(&mut self.run.as_mut().expect("just made sure of").open_visit().page)
    }

    async fn unload(&mut self) {
        self.operated.clear();
        if let Some(run) = self.run.take() {
            let capture = run.finish().await;
            self.summary.notes.extend(capture.notes);
            self.summary.recorded.has_new_data |= capture.recorded.has_new_data;
        }
    }
}
