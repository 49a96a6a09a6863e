//! `network requests`, and the filters that it shares with `expect request`.

use crate::browser::{Page, Request};
use crate::sources::journey::{RequestFilter, UrlFilter};

/// A line for each request since the log was last cleared.
pub fn read(page: &Page, filter: &RequestFilter) -> String {
    page.with_recent_requests(|requests| {
        Vec::from_iter(requests.iter().filter(|request| filter.passes(request)).map(Request::line)).join("\n")
    })
}

impl RequestFilter {
    /// The filters that can be judged while the request is still under way.
    pub fn addresses(&self, request: &Request) -> bool {
        let url_fits = match &self.url {
            Some(UrlFilter::Glob(glob)) => glob.matches(&request.url),
            Some(UrlFilter::Substring(text)) => request.url.contains(text),
            None => true,
        };
        let type_fits = self.types.is_empty() || self.types.contains(&request.kind.to_ascii_lowercase());
        url_fits && type_fits && self.method.as_ref().is_none_or(|method| *method == request.method)
    }

    /// Every filter but the one on the body's text.
    pub fn passes(&self, request: &Request) -> bool {
        let failed = request.status().is_some_and(|status| status >= 400) || request.has_failed_on_the_way();
        self.addresses(request)
            && (failed || !self.failed)
            && self.status.as_ref().is_none_or(|range| request.status().is_some_and(|status| range.contains(&status)))
            && self.larger_than.is_none_or(|size| request.body.len() as u64 > size)
    }
}
