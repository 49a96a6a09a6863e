//! Finds the elements that a locator names, and waits for them.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::model::quoted;
use super::visit::Visit;
use crate::browser::{BrowserResult, Choice, ElementQuery, NOTHING_MATCHES, Page, Point};
use crate::sources::journey::Locator;
use crate::support::wording::{as_typed, cut};

pub const ELEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_CANDIDATE: usize = 80;
const LEAST_LIKENESS: f64 = 0.45;
const MOST_SUGGESTIONS: usize = 3;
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
        let problem = match visit.page.choose(&query_for(locator), json!(needs)).await? {
            Some(Choice { problem: Some(problem), .. }) => problem,
            Some(Choice { point, .. }) => return Ok(point),
            None => "no page is open".to_owned(),
        };
        if !polling.again(&mut visit.page).await? {
            let nearest = if problem == NOTHING_MATCHES { nearest(visit, locator).await } else { String::new() };
            let problem = visit.excerpt(&problem, 120);
            return Err(format!("waited {ELEMENT_TIMEOUT:?} for {locator}, but {problem}{nearest}").into());
        }
    }
}

/// `what` and `name` are as `elements.read` takes them. `None` while the page is between documents.
pub async fn read_first(page: &Page<'_>, locator: &Locator, what: &str, name: Value) -> BrowserResult<Option<Matches>> {
    page.read_matches(&query_for(locator), json!([what, name]), |matches: &Matches| matches.count > 0).await
}

/// The end of a message about a locator that finds nothing: what the page has that is most like it.
pub async fn nearest(visit: &Visit<'_>, locator: &Locator) -> String {
    let wanted = match locator {
        Locator::Role { value, name, .. } => name.as_ref().unwrap_or(value),
        Locator::Css { value } | Locator::Nth { value, .. } | Locator::TestId { value } => value,
        Locator::Text { value, .. } | Locator::Label { value, .. } | Locator::Attribute { value, .. } => value,
    };
    let wanted = cut(&as_typed(wanted).to_lowercase(), LONGEST_CANDIDATE);
    let candidates = visit.page.candidates(&query_for(locator)).await.unwrap_or_default();
    let mut scored: Vec<(f64, String)> = Vec::new();
    for (role, text) in BTreeSet::from_iter(candidates) {
        let text = visit.excerpt(&text, LONGEST_CANDIDATE);
        let lower = text.to_lowercase();
        let likeness =
            strsim::normalized_damerau_levenshtein(&wanted, &lower).max(strsim::sorensen_dice(&wanted, &lower));
        let has_the_role = matches!(locator, Locator::Role { value, .. } if value.eq_ignore_ascii_case(&role));
        if likeness >= LEAST_LIKENESS {
            scored.push((likeness + if has_the_role { 0.2 } else { 0.0 }, format!("{role} {}", quoted(&text))));
        }
    }
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    let shown = Vec::from_iter(scored.iter().take(MOST_SUGGESTIONS).map(|(_, candidate)| candidate.trim_start()));
    if shown.is_empty() { String::new() } else { format!(". Nearest: {}", shown.join(", ")) }
}

fn query_for(locator: &Locator) -> ElementQuery<'_> {
    match locator {
        Locator::Role { value, name, exact } => {
            ElementQuery::Role { role: value, name: name.as_deref(), exact: *exact }
        }
        other => ElementQuery::Script(json!(other)),
    }
}
