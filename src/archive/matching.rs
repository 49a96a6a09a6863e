//! Finds the recorded answers to a request.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::exchange::{DESTINATION, Destination, Outcome, Request};
use super::index::{Archive, Entry};
use crate::support::addresses::without_query;
use crate::support::digest::quick_hash;
use crate::support::regexes::expression;

/// A time this near to that of the capture is the page's clock, and names no date that was asked for.
const CLOCK_RANGE_SECONDS: i64 = 3600;

/// The same for all requests that may have one answer.
pub fn key_of(request: &Request) -> u64 {
    quick_hash((&request.method, decoded(without_query(&request.url))))
}

/// What stands in for a secret is encoded anew when a page puts it into an address.
fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

fn parameters(url: &str) -> impl Iterator<Item = Cow<'_, str>> {
    url.split_once('?').into_iter().flat_map(|(_, query)| query.split('&')).map(decoded)
}

/// Whether its value is only there to get past caches. `clock` is in milliseconds.
fn busts_caches(parameter: &str, clock: i64) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        expression("(?i)^(_|_?cb|_rsc|_dc|no[-_]?cache|cache[-_]?bust(er)?|bust|ra?nd(om)?|request[-_]?id)$")
    });
    let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
    let is_now =
        |time: i64| [time, time / 1000].iter().any(|it| it.abs_diff(clock / 1000) < CLOCK_RANGE_SECONDS as u64);
    let is_random = value.len() > 12 && value.starts_with("0.") && value.parse::<f64>().is_ok();
    NAME.is_match(name) || is_random || value.parse().is_ok_and(is_now)
}

/// Where in a run a request is made.
pub struct Asker<'a> {
    pub scope: &'a str,
    pub occurrence: u32,
    pub clock: i64,
}

impl Archive {
    /// The answers of each reading that made the request most like this one, the earliest first.
    pub(super) fn answers_to(&self, request: &Request, asker: &Asker) -> Vec<&Entry> {
        let entries = self.entries_for(key_of(request));
        let lasting = |url| Vec::from_iter(parameters(url).filter(|it| !busts_caches(it, asker.clock)));
        let wanted = lasting(&request.url);
        let mut found = Vec::from_iter(
            entries.iter().filter(|it| it.may_answer(request) && lasting(&it.exchange.request.url) == wanted),
        );
        if found.is_empty() && !request.is_for(Destination::Written) && entries.iter().all(|entry| entry.is_a_pixel) {
            found.extend(entries.first());
        }
        let Some(best) = found.iter().rev().max_by_key(|entry| entry.fitness(request, asker)).map(|it| &it.exchange)
        else {
            return found;
        };
        let place = (&best.request.headers, &best.scope, best.occurrence);
        let is_another_reading =
            |it: &Entry| (&it.exchange.request.headers, &it.exchange.scope, it.exchange.occurrence) == place;
        let has_an_answer = found.iter().any(|it| is_another_reading(it) && it.is_whole());
        found.into_iter().filter(|it| is_another_reading(it) && (it.is_whole() || !has_an_answer)).collect()
    }
}

impl Entry {
    fn is_whole(&self) -> bool {
        !self.is_truncated && !matches!(self.exchange.outcome, Outcome::Aborted)
    }

    fn may_answer(&self, request: &Request) -> bool {
        let recorded = &self.exchange.request;
        let is_the_same = |name: &str| recorded.headers.get(name) == request.headers.get(name);
        let has_same_headers =
            match request.is_for(Destination::Written) {
                true => recorded.headers == request.headers,
                // A page sends a credential only if it has a cookie or storage, which a capture leaves out.
                false => self.varies_by.iter().map(|name| &**name).chain(["range"]).all(|name| {
                    is_the_same(name) || name == DESTINATION || crate::support::safety::is_credential(name)
                }),
            };
        let needs_no_more = request.is_for(Destination::Plain) || request.is_for(Destination::Written);
        has_same_headers && recorded.body_key() == request.body_key() && (!self.is_truncated || needs_no_more)
    }

    /// The same point of the same journey is best. Failing that, what no journey had prepared is.
    fn fitness(&self, request: &Request, asker: &Asker) -> impl Ord {
        let (recorded, scope, occurrence) = (&self.exchange.request, &self.exchange.scope, self.exchange.occurrence);
        let names = recorded.headers.keys().chain(request.headers.keys());
        let other_headers = names.filter(|name| recorded.headers.get(*name) != request.headers.get(*name)).count();
        let is_ours = scope == asker.scope;
        let nearness = Reverse(occurrence.abs_diff(asker.occurrence));
        let is_exact = is_ours && occurrence == asker.occurrence;
        (self.is_whole(), Reverse(other_headers), is_exact, scope.is_empty(), is_ours, scope.starts_with('/'), nearness)
    }
}
