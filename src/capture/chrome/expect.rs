//! `expect` and `wait`: the steps that poll until something holds.

use std::time::Duration;

use serde_json::{Value, json};

use super::elements::{ELEMENT_PATIENCE, Needs, Polling, collapse};
use super::fault::{Outcome, unless_gone};
use super::requests::{Request, RequestState};
use super::settle::LOAD_PATIENCE;
use super::visit::Visit;
use crate::capture::model::quoted;
use crate::sources::journey::{Comparison, Expect, Expected, Locator, Matcher, RequestFilter, State, Wait};
use crate::sources::patterns::{UrlGlob, user_regex};
use crate::support::wording::{count, cut};

/// One look at the page.
struct Observation {
    /// `None` when it cannot be told, which satisfies neither the plain form nor `--not`.
    holds: Option<bool>,
    seen: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Exact,
    Collapsed,
    Classes,
    Url,
}

impl Visit<'_> {
    pub(super) async fn expect(&mut self, expect: &Expect) -> Outcome {
        let patience = expect.timeout_ms.map_or(ELEMENT_PATIENCE, |ms| Duration::from_millis(ms.into()));
        let mut polling = Polling::new(patience);
        loop {
            let Observation { holds, seen } = self.observe(&expect.matcher).await?;
            if holds == Some(!expect.negated) {
                return Ok(());
            }
            if !polling.again(self).await? {
                return Err(format!("still not so after {patience:?}: {seen}").into());
            }
        }
    }

    pub(super) async fn wait(&mut self, wait: &Wait) -> Outcome {
        match wait {
            Wait::Milliseconds(milliseconds) => {
                self.set_horizon(None).await?;
                tokio::time::sleep(Duration::from_millis((*milliseconds).into())).await;
            }
            Wait::Visible(locator) => drop(self.choose(locator, Needs::VISIBLE).await?),
            Wait::Url(glob) => {
                let mut polling = Polling::new(LOAD_PATIENCE);
                while !glob.matches(&self.tab.url()) {
                    if !polling.again(self).await? {
                        return Err(
                            format!("waited {LOAD_PATIENCE:?}, but the page is still at {}", self.tab.url()).into()
                        );
                    }
                }
                self.ensure_settled().await?;
            }
            // A page at rest has reached every load state, for its current view too.
            Wait::Load(_) => self.settle().await?,
        }
        Ok(())
    }

    async fn observe(&mut self, matcher: &Matcher) -> Outcome<Observation> {
        let (locator, what, name, expected, reading) = match matcher {
            Matcher::State(locator, state) => return self.observe_state(locator, *state).await,
            Matcher::Request(filter) => return self.observe_requests(filter),
            Matcher::SameDocument => {
                let holds = self.tab.document() == self.same_document;
                let seen = if holds { "no new document was loaded" } else { "a new document was loaded" };
                return Ok(Observation { holds: Some(holds), seen: seen.into() });
            }
            Matcher::Count(locator, wanted) => {
                let found = self.read_first(locator, "", Value::Null).await?.map(|reading| reading.count);
                let seen = format!("found {}", count(found.unwrap_or(0) as usize, "element"));
                return Ok(Observation { holds: found.map(|found| found == *wanted), seen });
            }
            Matcher::Url(expected) => return self.judge(&self.tab.url(), expected, Reading::Url),
            Matcher::Title(expected) => {
                return match unless_gone(self.tab.evaluate::<String>("document.title").await)? {
                    Some(title) => self.judge(&title, expected, Reading::Collapsed),
                    None => Ok(unknown()),
                };
            }
            Matcher::Text { target, inner_text, expected } => {
                (target, if *inner_text { "text" } else { "content" }, "", Some(expected), Reading::Collapsed)
            }
            Matcher::Value(target, expected) => (target, "value", "", Some(expected), Reading::Exact),
            Matcher::Class(target, expected) => (target, "attribute", "class", Some(expected), Reading::Classes),
            Matcher::Attribute { target, name, expected } => {
                (target, "attribute", &**name, expected.as_ref(), Reading::Exact)
            }
        };
        let first = self.read_first(locator, what, json!(name)).await?.filter(|first| first.count > 0);
        match (first.map(|first| first.value), expected) {
            (None, _) => Ok(unknown()),
            (Some(None), _) => Ok(Observation { holds: Some(false), seen: format!("it has no {name} attribute") }),
            (Some(Some(_)), None) => Ok(Observation { holds: Some(true), seen: format!("it has a {name} attribute") }),
            (Some(Some(actual)), Some(expected)) => self.judge(&actual, expected, reading),
        }
    }

    async fn observe_state(&mut self, locator: &Locator, state: State) -> Outcome<Observation> {
        let Some(first) = self.read_first(locator, "state", json!(state)).await? else { return Ok(unknown()) };
        Ok(match (first.value.map(|value| value == "true"), state) {
            (Some(holds), _) => {
                let seen = format!("it is {}{}", if holds { "" } else { "not " }, format!("{state:?}").to_lowercase());
                Observation { holds: Some(holds), seen }
            }
            (None, State::Visible | State::Attached | State::Hidden) => {
                Observation { holds: Some(state == State::Hidden), ..unknown() }
            }
            (None, _) => unknown(),
        })
    }

    fn observe_requests(&self, filter: &RequestFilter) -> Outcome<Observation> {
        let addressed: Vec<Request> = self.tab.watch.read(|activity| {
            activity.requests.since_clear().iter().filter(|request| request.is_addressed_by(filter)).cloned().collect()
        });
        let has_ended = |request: &&Request| request.state == RequestState::Ended || request.response.is_some();
        for request in addressed.iter().filter(has_ended).filter(|request| request.passes(filter)) {
            let body = String::from_utf8_lossy(&request.body);
            if filter.body.as_ref().map_or(Ok(true), |expected| self.fits(&body, expected, Reading::Exact))? {
                return Ok(Observation { holds: Some(true), seen: format!("saw {}", request.line()) });
            }
        }
        let seen = addressed
            .last()
            .map_or("no such request was sent".into(), |last| format!("the nearest is {}", last.line()));
        Ok(Observation { holds: addressed.iter().all(|request| has_ended(&request)).then_some(false), seen })
    }

    fn judge(&self, actual: &str, expected: &Expected, reading: Reading) -> Outcome<Observation> {
        let holds = Some(self.fits(actual, expected, reading)?);
        // Redacted before it is cut, or half a secret would remain.
        let shown = self.settings.site.secrets.redact(actual);
        let shown = if reading == Reading::Collapsed { collapse(&shown) } else { shown };
        Ok(Observation { holds, seen: format!("found {}", quoted(&cut(&shown, 200))) })
    }

    fn fits(&self, actual: &str, expected: &Expected, reading: Reading) -> Outcome<bool> {
        let wanted = self.reveal(&expected.text)?;
        let tidy = |text: &str| {
            let text = if reading == Reading::Collapsed { collapse(text) } else { text.to_owned() };
            if expected.ignore_case { text.to_lowercase() } else { text }
        };
        Ok(match (expected.comparison, reading) {
            (Comparison::Regex, _) => {
                let regex = user_regex(&format!("{}{wanted}", if expected.ignore_case { "(?i)" } else { "" }))?;
                regex
                    .is_match(actual)
                    .map_err(|_| "the regular expression takes too much work on this text".to_owned())?
            }
            (Comparison::Equals, Reading::Url) => UrlGlob::new(&wanted, expected.ignore_case)?.matches(actual),
            (Comparison::Equals, _) => tidy(actual) == tidy(&wanted),
            (Comparison::Contains, Reading::Classes) => {
                wanted.split_whitespace().all(|class| actual.split_whitespace().any(|present| present == class))
            }
            (Comparison::Contains, _) => tidy(actual).contains(&tidy(&wanted)),
        })
    }
}

fn unknown() -> Observation {
    Observation { holds: None, seen: "nothing matches".into() }
}
