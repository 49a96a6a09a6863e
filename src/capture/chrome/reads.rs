//! The steps that record something.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::performance;
use serde_json::{Value, json};

use super::activity::Message;
use super::elements::Needs;
use super::fault::Outcome;
use super::lost_files::LostFiles;
use super::requests::Request;
use super::visit::{Purpose, Visit};
use crate::capture::model::Content;
use crate::sources::journey::{
    ElementRead, Locator, Log, PerformanceKind, Read, Screenshot, ScreenshotArea, SnapshotOptions, State, Step,
};

impl Visit<'_> {
    pub(super) async fn read(&mut self, read: &Read) -> Outcome<Content> {
        self.ensure_settled().await?;
        let lines = |messages: &[Message]| messages.iter().map(|it| &*it.text).collect::<Vec<_>>().join("\n");
        Ok(Content::Text(match read {
            Read::Snapshot(options) => {
                if self.settings.purpose != Purpose::Check && options.within.is_none() {
                    self.reveal_whole_page().await?;
                }
                return Ok(Content::Tree(self.snapshot(options).await?));
            }
            Read::Title => self.tab.evaluate("document.title").await?,
            Read::Url => self.tab.url(),
            Read::Element(locator, what) => self.read_element(locator, what).await?,
            Read::Console => self.tab.watch.read(|activity| lines(&activity.console)),
            Read::Errors => self.tab.watch.read(|activity| {
                let mut errors = Vec::from_iter(activity.errors.iter().map(|error| error.text.clone()));
                if self.settings.purpose != Purpose::Check {
                    errors.extend(activity.lost_files.lines(self.settings.site));
                }
                errors.join("\n")
            }),
            Read::Requests { filter, strict } => {
                let listed = self.tab.watch.read(|activity| {
                    let passing = activity.requests.since_clear().iter().filter(|request| request.passes(filter));
                    passing.map(Request::line).collect::<Vec<_>>().join("\n")
                });
                strictly(*strict && !listed.is_empty(), listed)?
            }
            Read::A11y { within, strict } => {
                let violations = self.audit(within.as_deref()).await?;
                strictly(*strict && !violations.is_empty(), super::audit::listing(&violations))?
            }
            Read::Links { within, external, all, strict } => {
                let (listing, broken) = self.check_links(within.as_deref(), *external, *all).await?;
                strictly(*strict && broken > 0, listing)?
            }
            Read::Performance { kind, budgets } => self.read_performance(*kind, budgets).await?,
        }))
    }

    /// In a comparison or a test, a checkpoint is its three reads.
    pub(super) async fn checkpoint(&mut self, step: &Step, name: &str) -> Outcome {
        let screenshot =
            Screenshot { path: format!("{name}.png"), area: ScreenshotArea::FullPage, outlines: Vec::new() };
        let tree = self.read(&Read::Snapshot(SnapshotOptions { compact: true, ..SnapshotOptions::default() })).await?;
        let violations = self.read(&Read::A11y { within: None, strict: false }).await?;
        let picture = self.screenshot(&screenshot).await?;
        for (read, content) in [("snapshot", Some(tree)), ("a11y", Some(violations)), ("screenshot", picture)] {
            if let Some(content) = content {
                self.record(format!("{}: {read}", step.heading), step.line, content);
            }
        }
        Ok(())
    }

    /// After a set-up, so that the journey reads only its own messages and requests.
    pub fn clear_logs(&mut self) {
        for log in [Log::Console, Log::Errors, Log::Requests] {
            self.forget(log);
        }
    }

    pub(super) fn clear(&mut self, log: Log) -> Outcome {
        self.forget(log);
        Ok(())
    }

    fn forget(&mut self, log: Log) {
        self.keep_messages_for_timeline(log);
        self.tab.watch.read(|activity| match log {
            Log::Console => activity.console.clear(),
            Log::Errors => (activity.errors, activity.lost_files) = (Vec::new(), LostFiles::default()),
            Log::Requests => activity.requests.cleared = activity.requests.all.len(),
        });
    }

    async fn read_element(&mut self, locator: &Locator, read: &ElementRead) -> Outcome<String> {
        if !matches!(read, ElementRead::Count | ElementRead::Is(State::Visible | State::Enabled)) {
            self.choose(locator, Needs::ATTACHED).await?;
            self.ensure_settled().await?;
        }
        let (what, name, absent) = match read {
            ElementRead::Count => ("", Value::Null, ""),
            ElementRead::Text => ("text", Value::Null, ""),
            ElementRead::Html => ("html", Value::Null, ""),
            ElementRead::Value => ("value", Value::Null, ""),
            ElementRead::Box => ("box", Value::Null, ""),
            ElementRead::Styles => ("styles", Value::Null, ""),
            ElementRead::Attribute(name) => ("attribute", json!(name), "null"),
            ElementRead::Is(state) => ("state", json!(state), "false"),
        };
        let reading = self.read_first(locator, what, name).await?.ok_or("no page is open".to_owned())?;
        Ok(if *read == ElementRead::Count { reading.count.to_string() } else { reading.value.unwrap_or(absent.into()) })
    }

    async fn read_performance(&mut self, kind: PerformanceKind, budgets: &[(String, f64)]) -> Outcome<String> {
        let (readings, names): (BTreeMap<String, Option<f64>>, _) = if kind == PerformanceKind::Metrics {
            self.tab.session.call(performance::EnableParams::default()).await?;
            let metrics = self.tab.session.call(performance::GetMetricsParams::default()).await?.metrics;
            (metrics.into_iter().map(|metric| (metric.name, Some(metric.value))).collect(), None)
        } else {
            // A paint is timed once it has reached the screen.
            for _ in 0..3 {
                self.next_frame().await?;
            }
            let readings =
                self.tab.ask::<Option<_>>("readPerformance", ()).await?.ok_or("no page is open".to_owned())?;
            (readings, kind.readings())
        };
        let show = |name: &str, value: Option<f64>| match value {
            None => "-".to_owned(),
            Some(value) if name == "cls" => format!("{}", (value * 1e4).round() / 1e4),
            Some(value) => format!("{}{}", (value * 10.0).round() / 10.0, if names.is_some() { "ms" } else { "" }),
        };
        let value_of = |name: &str| readings.get(name).copied().flatten();
        if budgets.is_empty() {
            let names: Vec<&str> = names.map_or_else(|| readings.keys().map(String::as_str).collect(), <[_]>::to_vec);
            return Ok(names
                .iter()
                .map(|name| format!("{name}: {}", show(name, value_of(name))))
                .collect::<Vec<_>>()
                .join("\n"));
        }
        let check = |(name, limit): &(String, f64)| match value_of(name) {
            Some(value) if value <= *limit => Ok(format!("{name} ok (<= {})", show(name, Some(*limit)))),
            None => Err(format!("the page has no {name} reading")),
            over => Err(format!("{name} is {}, over its budget of {}", show(name, over), show(name, Some(*limit)))),
        };
        Ok(budgets.iter().map(check).collect::<Result<Vec<_>, _>>()?.join("\n"))
    }
}

fn strictly(fails: bool, listing: String) -> Outcome<String> {
    if fails { Err(format!("--strict allows none of this:\n{listing}").into()) } else { Ok(listing) }
}
