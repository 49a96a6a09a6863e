//! The commands that record something.

use super::arguments::{Flags, Parsed, decimal, integer, unknown, usage};
use super::locator::css;
use super::syntax::{ElementRead, PageFact, PerformanceKind, Read, SnapshotOptions, State};

pub(super) fn snapshot(words: &[&str]) -> Parsed<Read> {
    let flags = Flags { switches: &["--interactive", "--compact", "--urls"], with_value: &["--depth", "--selector"] };
    let arguments = flags.take_only("snapshot", words)?;
    if !arguments.positional.is_empty() {
        return usage("snapshot [-i] [-c] [-u] [-d DEPTH] [-s SELECTOR]");
    }
    Ok(Read::Snapshot(SnapshotOptions {
        interactive: arguments.has("--interactive"),
        compact: arguments.has("--compact"),
        urls: arguments.has("--urls"),
        depth: arguments.value("--depth").map(integer).transpose()?,
        within: arguments.within()?,
    }))
}

pub(super) fn get(words: &[&str]) -> Parsed<Read> {
    const PROPERTIES: [&str; 9] = ["title", "url", "text", "html", "value", "count", "box", "styles", "attr"];
    if let Some(fact) = PageFact::ALL.into_iter().find(|fact| words == [fact.word()]) {
        return Ok(Read::Fact(fact));
    }
    let known = [&PROPERTIES[..], &PageFact::ALL.map(PageFact::word)].concat();
    let (target, read) = match words {
        ["title"] => return Ok(Read::Title),
        ["url"] => return Ok(Read::Url),
        ["text", target] => (target, ElementRead::Text),
        ["html", target] => (target, ElementRead::Html),
        ["value", target] => (target, ElementRead::Value),
        ["count", target] => (target, ElementRead::Count),
        ["box", target] => (target, ElementRead::Box),
        ["styles", target] => (target, ElementRead::Styles),
        ["attr", target, name] => (target, ElementRead::Attribute((*name).to_owned())),
        [property, ..] if !known.contains(property) => return unknown("property", property, &known),
        _ => {
            return usage(
                "get title|url|head|response|forms|anchors|files|dependencies|hidden-text, get text|html|value|count|box|styles SELECTOR, or get attr SELECTOR NAME",
            );
        }
    };
    Ok(Read::Element(css(target)?, read))
}

pub(super) fn is(words: &[&str]) -> Parsed<Read> {
    let (target, state) = match words {
        ["visible", target] => (target, State::Visible),
        ["enabled", target] => (target, State::Enabled),
        ["checked", target] => (target, State::Checked),
        _ => return usage("is visible|enabled|checked SELECTOR"),
    };
    Ok(Read::Element(css(target)?, ElementRead::Is(state)))
}

pub(super) fn a11y(words: &[&str]) -> Parsed<Read> {
    let arguments = Flags { switches: &["--strict"], with_value: &["--selector"] }.take_only("a11y", words)?;
    if !arguments.positional.is_empty() {
        return usage("a11y [-s SELECTOR] [--strict]");
    }
    Ok(Read::A11y { within: arguments.within()?, strict: arguments.has("--strict") })
}

pub(super) fn links(words: &[&str]) -> Parsed<Read> {
    let flags = Flags { switches: &["--external", "--all", "--strict"], with_value: &["--selector"] };
    let arguments = flags.take_only("links", words)?;
    if !arguments.positional.is_empty() {
        return usage("links [-s SELECTOR] [--external] [--all] [--strict]");
    }
    Ok(Read::Links {
        within: arguments.within()?,
        external: arguments.has("--external"),
        all: arguments.has("--all"),
        strict: arguments.has("--strict"),
    })
}

pub(super) fn performance(kind: PerformanceKind, name: &str, words: &[&str]) -> Parsed<Read> {
    let budgets = match words {
        [] => Vec::new(),
        ["--budget", .., last] if *last != "--budget" => {
            words.iter().filter(|word| **word != "--budget").map(|word| budget(kind, word)).collect::<Parsed<_>>()?
        }
        _ => return usage(&format!("{name} [--budget NAME=LIMIT...]")),
    };
    Ok(Read::Performance { kind, budgets })
}

fn budget(kind: PerformanceKind, word: &str) -> Parsed<(String, f64)> {
    let parts = word.split_once('=').and_then(|(name, limit)| Some((name, decimal(limit)?)));
    let Some((name, limit)) = parts.filter(|(name, limit)| !name.is_empty() && *limit >= 0.0) else {
        return Err(format!("'{word}' is not a budget: write a name and a number, as in fcp=1800"));
    };
    match kind.readings() {
        Some(known) if !known.contains(&name) => unknown("reading", name, known),
        _ => Ok((name.to_owned(), limit)),
    }
}

impl PerformanceKind {
    /// The names of its readings, in print order; those of `metrics` are up to Chrome.
    pub fn readings(self) -> Option<&'static [&'static str]> {
        match self {
            PerformanceKind::Timings => {
                Some(&["ttfb", "first-paint", "fcp", "dom-interactive", "dom-content-loaded", "load"])
            }
            PerformanceKind::Vitals => Some(&["ttfb", "fcp", "lcp", "cls", "inp"]),
            PerformanceKind::Metrics => None,
        }
    }
}
