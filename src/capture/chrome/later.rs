//! What a comparison reads after a journey's last step: links, what timers still do, errors, and what a dialog covers.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::fault::{Outcome, unless_gone};
use super::settle::HORIZON_AT_END;
use super::visit::{Purpose, Visit, failure};
use crate::capture::links::{ACTING_MARKUP, ACTION_LIKE_MARKUP};
use crate::capture::model::{Content, ERRORS, Failure, GONE_LATER, LATER, Link, Note, NoteKind};
use crate::sources::journey::{Command, Journey, Read};

impl Visit<'_> {
    pub async fn read_the_rest(&mut self, journey: &Journey) -> Result<(), Failure> {
        let has_page = !self.shows_nothing && self.tab.watch.read(|activity| activity.left_for.is_none());
        if self.settings.purpose == Purpose::Check || !has_page || self.tab.document() == self.first_document {
            return Ok(());
        }
        let read = async {
            let refreshes = self.coming_refreshes().await?;
            if self.settings.wants_links {
                let arguments = ((), ACTING_MARKUP, ACTION_LIKE_MARKUP);
                self.capture.links = self.tab.ask_frames::<Vec<Link>>("elements.links", arguments).await?.concat();
                self.capture.links.extend(refreshes.iter().filter_map(|it| refresh_as_link(it, &self.tab.url())));
                self.capture.links.iter_mut().for_each(|link| self.settings.site.query.remove_from(&mut link.url));
            }
            self.capture.asks_for_password =
                self.is_page() && self.tab.ask_frames("elements.asksForPassword", ()).await?.contains(&true);
            let is_covered = self.is_covered().await?;
            let mut later = Vec::from_iter(refreshes.iter().map(|refresh| format!("refresh {refresh}")));
            later.extend(self.text_that_appears_later().await?);
            let is_dialog = |note: &&Note| note.kind == NoteKind::Dialog;
            later.extend(
                self.tab
                    .watch
                    .read(|it| it.notes.iter().filter(is_dialog).map(|note| note.detail.clone()).collect::<Vec<_>>()),
            );
            self.record(LATER.into(), 0, Content::Text(later.join("\n")));
            if !journey.steps.iter().any(|step| matches!(step.command, Command::Read(Read::Errors))) {
                let errors = self.read(&Read::Errors).await?;
                self.record(ERRORS.into(), 0, errors);
            }
            if is_covered { self.read_what_is_covered().await } else { Ok(()) }
        };
        read.await.map_err(|fault| failure(fault, 0, "read what appears later", Some(self.tab.url())))
    }

    async fn coming_refreshes(&self) -> Outcome<Vec<String>> {
        let in_page = unless_gone(self.tab.ask::<Option<String>>("settling.refresh", ()).await)?.flatten();
        let in_header = self.tab.watch.read(|activity| {
            let document = activity.requests.all.iter().rfind(|request| request.is_navigation)?;
            document.response.as_ref()?.header("refresh").map(str::to_owned)
        });
        Ok(in_page.into_iter().chain(in_header).filter(|it| !it.is_empty()).collect())
    }

    /// Banners and pop-ups that wait some seconds come too late for the journey's own reads.
    async fn text_that_appears_later(&mut self) -> Outcome<Vec<String>> {
        self.ensure_settled().await?;
        let before: Option<Vec<String>> = self.tab.ask("settling.linesIfWaiting", [HORIZON_AT_END]).await?;
        let Some(before) = before else { return Ok(Vec::new()) };
        self.set_horizon(Some(HORIZON_AT_END)).await?;
        self.settle().await?;
        if let Err(fault) = self.take_refusal() {
            self.note(NoteKind::NotCompared, format!("after the last step: {}", fault.into_parts().1));
        }
        let after = self.tab.ask::<Option<Vec<String>>>("settling.lines", ()).await?.unwrap_or_default();
        let [was, is] = [&before, &after].map(HashSet::<_>::from_iter);
        let gone = before.iter().filter(|line| !is.contains(line)).map(|line| format!("{GONE_LATER}{line}"));
        Ok(after.iter().filter(|line| !was.contains(line)).cloned().chain(gone).collect())
    }
}

/// Only within ten seconds: one that waits longer is likely to end the session.
fn refresh_as_link(refresh: &str, page: &str) -> Option<Link> {
    static SOON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)^\s*(?:\d(?:\.\d*)?|10)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)"#).expect("a valid expression")
    });
    let url = Url::parse(page).ok()?.join(&SOON.captures(refresh)?[1]).ok()?;
    Some(Link { url: url.into(), ..Link::default() })
}
