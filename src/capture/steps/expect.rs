//! `expect` and `wait`: the steps that poll until something holds.

use std::time::Duration;

use futures::future::OptionFuture;
use serde_json::{Value, json};

use crate::browser::{BrowserResult, LOAD_TIMEOUT, NOTHING_MATCHES, Request, RequestState, unless_gone};
use crate::capture::locate::{ELEMENT_TIMEOUT, Needs, Polling, choose, nearest, read_first};
use crate::capture::model::quoted;
use crate::capture::visit::Visit;
use crate::sources::journey::{Comparison, Expect, Expected, Locator, Matcher, RequestFilter, State, Wait};
use crate::sources::patterns::{UrlGlob, user_regex};
use crate::support::wording::{as_typed, collapse, count, cut};

/// One look at the page.
struct Check {
    /// `None` when it cannot be told, which satisfies neither the plain form nor `--not`.
    holds: Option<bool>,
    seen: String,
}

/// How a text is compared with what is expected.
#[derive(Clone, Copy, PartialEq)]
enum TextForm {
    Exact,
    Collapsed,
    Classes,
    Url,
}

pub async fn expect(visit: &mut Visit<'_>, expect: &Expect) -> BrowserResult {
    let timeout = expect.timeout_ms.map_or(ELEMENT_TIMEOUT, |ms| Duration::from_millis(ms.into()));
    let mut polling = Polling::new(timeout);
    loop {
        let Check { holds, seen } = observe(visit, &expect.matcher).await?;
        if holds == Some(!expect.negated) {
            return Ok(());
        }
        if !polling.again(&mut visit.page).await? {
            let unmatched = expect.matcher.target().filter(|_| seen == NOTHING_MATCHES);
            let nearest = OptionFuture::from(unmatched.map(|target| nearest(visit, target))).await.unwrap_or_default();
            return Err(format!("still not so after {timeout:?}: {seen}{nearest}").into());
        }
    }
}

/// For an `if`, which waits only as long as its `--timeout` says.
pub async fn holds(visit: &mut Visit<'_>, condition: &Expect) -> BrowserResult<bool> {
    visit.page.ensure_settled().await?;
    let mut polling = condition.timeout_ms.map(|ms| Polling::new(Duration::from_millis(ms.into())));
    loop {
        if observe(visit, &condition.matcher).await?.holds == Some(!condition.negated) {
            return Ok(true);
        }
        let Some(polling) = &mut polling else { return Ok(false) };
        if !polling.again(&mut visit.page).await? {
            return Ok(false);
        }
    }
}

pub async fn wait(visit: &mut Visit<'_>, wait: &Wait) -> BrowserResult {
    match wait {
        Wait::Milliseconds(milliseconds) => {
            visit.page.set_horizon(None).await?;
            tokio::time::sleep(Duration::from_millis((*milliseconds).into())).await;
        }
        Wait::Visible(locator) => drop(choose(visit, locator, Needs::VISIBLE).await?),
        Wait::Url(glob) => {
            let mut polling = Polling::new(LOAD_TIMEOUT);
            while !glob.matches(&visit.page.url()) {
                if !polling.again(&mut visit.page).await? {
                    return Err(
                        format!("waited {LOAD_TIMEOUT:?}, but the page is still at {}", visit.page.url()).into()
                    );
                }
            }
            visit.page.ensure_settled().await?;
        }
        // A page at rest has reached every load state, for its current view too.
        Wait::Load(_) => visit.page.settle().await?,
    }
    Ok(())
}

async fn observe(visit: &Visit<'_>, matcher: &Matcher) -> BrowserResult<Check> {
    let (locator, what, name, expected, form) = match matcher {
        Matcher::State(locator, state) => return observe_state(visit, locator, *state).await,
        Matcher::Request(filter) => return observe_requests(visit, filter),
        Matcher::SameDocument => {
            let holds = visit.page.document() == visit.same_document;
            let seen = if holds { "no new document was loaded" } else { "a new document was loaded" };
            return Ok(Check { holds: Some(holds), seen: seen.into() });
        }
        Matcher::Count(locator, wanted) => {
            let found = read_first(&visit.page, locator, "", Value::Null).await?.map(|form| form.count);
            let seen = format!("found {}", count(found.unwrap_or(0) as usize, "element"));
            return Ok(Check { holds: found.map(|found| found == *wanted), seen });
        }
        Matcher::Url(expected) => return judge(visit, &visit.page.url(), expected, TextForm::Url),
        Matcher::Title(expected) => {
            return match unless_gone(visit.page.evaluate::<String>("document.title").await)? {
                Some(title) => judge(visit, &title, expected, TextForm::Collapsed),
                None => Ok(unknown()),
            };
        }
        Matcher::Text { target, inner_text, expected } => {
            (target, if *inner_text { "text" } else { "content" }, "", Some(expected), TextForm::Collapsed)
        }
        Matcher::Value(target, expected) => (target, "value", "", Some(expected), TextForm::Exact),
        Matcher::Class(target, expected) => (target, "attribute", "class", Some(expected), TextForm::Classes),
        Matcher::Attribute { target, name, expected } => {
            (target, "attribute", &**name, expected.as_ref(), TextForm::Exact)
        }
    };
    let first = read_first(&visit.page, locator, what, json!(name)).await?.filter(|first| first.count > 0);
    match (first.map(|first| first.value), expected) {
        (None, _) => Ok(unknown()),
        (Some(None), _) => Ok(Check { holds: Some(false), seen: format!("it has no {name} attribute") }),
        (Some(Some(_)), None) => Ok(Check { holds: Some(true), seen: format!("it has a {name} attribute") }),
        (Some(Some(actual)), Some(expected)) => judge(visit, &actual, expected, form),
    }
}

async fn observe_state(visit: &Visit<'_>, locator: &Locator, state: State) -> BrowserResult<Check> {
    let Some(first) = read_first(&visit.page, locator, "state", json!(state)).await? else { return Ok(unknown()) };
    Ok(match (first.value.map(|value| value == "true"), state) {
        (Some(holds), _) => {
            let seen = format!("it is {}{}", if holds { "" } else { "not " }, format!("{state:?}").to_lowercase());
            Check { holds: Some(holds), seen }
        }
        (None, State::Visible | State::Attached | State::Hidden) => {
            Check { holds: Some(state == State::Hidden), ..unknown() }
        }
        (None, _) => unknown(),
    })
}

fn observe_requests(visit: &Visit<'_>, filter: &RequestFilter) -> BrowserResult<Check> {
    let addressed: Vec<Request> = visit.page.with_recent_requests(|requests| {
        requests.iter().filter(|request| filter.addresses(request)).cloned().collect()
    });
    let has_ended = |request: &&Request| request.state == RequestState::Ended || request.response.is_some();
    for request in addressed.iter().filter(has_ended).filter(|request| filter.passes(request)) {
        let body = String::from_utf8_lossy(&request.body);
        if filter.body.as_ref().map_or(Ok(true), |expected| fits(visit, &body, expected, TextForm::Exact))? {
            return Ok(Check { holds: Some(true), seen: format!("saw {}", request.line()) });
        }
    }
    let seen =
        addressed.last().map_or("no such request was sent".into(), |last| format!("the nearest is {}", last.line()));
    Ok(Check { holds: addressed.iter().all(|request| has_ended(&request)).then_some(false), seen })
}

fn judge(visit: &Visit<'_>, actual: &str, expected: &Expected, form: TextForm) -> BrowserResult<Check> {
    let holds = Some(fits(visit, actual, expected, form)?);
    // Redacted before it is cut, or half a secret would remain.
    let shown = visit.access.site.secrets.redact(actual);
    let shown = if form == TextForm::Collapsed { collapse(&shown) } else { shown };
    Ok(Check { holds, seen: format!("found {}", quoted(&cut(&shown, 200))) })
}

fn fits(visit: &Visit<'_>, actual: &str, expected: &Expected, form: TextForm) -> BrowserResult<bool> {
    let wanted = visit.resolve(&expected.text)?;
    let tidy = |text: &str| {
        let text = if form == TextForm::Collapsed { collapse(&as_typed(text)) } else { as_typed(text) };
        if expected.ignore_case { text.to_lowercase() } else { text }
    };
    Ok(match (expected.comparison, form) {
        (Comparison::Regex, _) => {
            let regex =
                user_regex(&format!("{}{}", if expected.ignore_case { "(?i)" } else { "" }, as_typed(&wanted)))?;
            let too_hard = |_| "the regular expression takes too much work on this text".to_owned();
            regex.is_match(actual).map_err(too_hard)? || regex.is_match(&as_typed(actual)).map_err(too_hard)?
        }
        (Comparison::Equals, TextForm::Url) => UrlGlob::new(&wanted, expected.ignore_case)?.matches(actual),
        (Comparison::Equals, _) => tidy(actual) == tidy(&wanted),
        (Comparison::Contains, TextForm::Classes) => {
            wanted.split_whitespace().all(|class| actual.split_whitespace().any(|present| present == class))
        }
        (Comparison::Contains, _) => tidy(actual).contains(&tidy(&wanted)),
    })
}

fn unknown() -> Check {
    Check { holds: None, seen: NOTHING_MATCHES.into() }
}
