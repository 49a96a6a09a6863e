//! Finds the elements that a locator names, and waits for them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::visit::Visit;
use crate::browser::{BrowserResult, ElementQuery, Page, Point};
use crate::sources::journey::Locator;

pub const ELEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What an element must be before a step can use it.
#[derive(Clone, Copy, Serialize)]
pub struct Needs {
    visible: bool,
    enabled: bool,
    /// Nothing covers the point where it would be clicked.
    pointer: bool,
}

impl Needs {
    pub const ATTACHED: Needs = Needs { visible: false, enabled: false, pointer: false };
    pub const VISIBLE: Needs = Needs { visible: true, ..Needs::ATTACHED };
    pub const READY: Needs = Needs { enabled: true, ..Needs::VISIBLE };
    pub const HOVERABLE: Needs = Needs { pointer: true, ..Needs::VISIBLE };
    pub const CLICKABLE: Needs = Needs { pointer: true, ..Needs::READY };
}

#[derive(Deserialize)]
struct Choice {
    #[serde(flatten)]
    point: Point,
    problem: Option<String>,
}

/// How many elements match, and what was read from the first.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Matches {
    pub count: u32,
    pub value: Option<String>,
}

/// The pace and the deadline of a step that waits for something.
pub struct Polling {
    deadline: Instant,
    has_waited: bool,
}

impl Polling {
    pub fn new(timeout: Duration) -> Polling {
        Polling { deadline: Instant::now() + timeout, has_waited: false }
    }

    /// Waits a moment, with the page's timers running freely. Returns false once the time is up.
    pub async fn again(&mut self, page: &mut Page<'_>) -> BrowserResult<bool> {
        page.take_refusal()?;
        if self.has_waited && Instant::now() >= self.deadline {
            return Ok(false);
        }
        page.set_horizon(None).await?;
        self.has_waited = true;
        tokio::time::sleep(POLL_INTERVAL).await;
        Ok(true)
    }
}

/// Waits for the first match that is fit for use, which the page scripts then know as the chosen one. Gives the point
/// where it would be clicked.
pub async fn choose(visit: &mut Visit<'_>, locator: &Locator, needs: Needs) -> BrowserResult<Point> {
    let mut polling = Polling::new(ELEMENT_TIMEOUT);
    loop {
        let problem = match visit.page.call_with_matches(query_for(locator), "choose", json!([needs])).await? {
            Some(Choice { problem: Some(problem), .. }) => problem,
            Some(Choice { point, .. }) => return Ok(point),
            None => "no page is open".to_owned(),
        };
        if !polling.again(&mut visit.page).await? {
            let problem = visit.excerpt(&problem, 120);
            return Err(format!("waited {ELEMENT_TIMEOUT:?} for {locator}, but {problem}").into());
        }
    }
}

/// `what` and `name` are as `elements.read` takes them. `None` while the page is between documents.
pub async fn read_first(page: &Page<'_>, locator: &Locator, what: &str, name: Value) -> BrowserResult<Option<Matches>> {
    page.call_with_matches(query_for(locator), "read", json!([what, name])).await
}

fn query_for(locator: &Locator) -> ElementQuery<'_> {
    match locator {
        Locator::Role { value, name, exact } => {
            ElementQuery::Role { role: value, name: name.as_deref(), exact: *exact }
        }
        other => ElementQuery::Script(json!(other)),
    }
}
