//! `network har`: a tab's requests in HAR 1.2 form, without bodies.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::browser::{BrowserResult, Headers, Request};
use crate::capture::model::Attachment;
use crate::capture::visit::Visit;
use crate::support::safety::is_credential;

pub fn start(visit: &mut Visit<'_>) {
    visit.har_from = Some(visit.page.with_requests(<[Request]>::len));
}

pub fn stop(visit: &mut Visit<'_>, path: &str) -> BrowserResult {
    let from = visit.har_from.take().ok_or("no `network har start` came before this".to_owned())?;
    let entries: Vec<Value> = visit.page.with_requests(|requests| requests[from..].iter().map(entry).collect());
    let creator = json!({"name": "journeys", "version": env!("CARGO_PKG_VERSION")});
    let har = json!({"log": {"version": "1.2", "creator": creator, "entries": entries}});
    let content = visit.access.site.secrets.redact(&format!("{har:#}\n")).into_bytes();
    visit.capture.attachments.push(Attachment { path: path.to_owned(), content });
    Ok(())
}

fn entry(request: &Request) -> Value {
    let response = request.response.clone().unwrap_or_default();
    let milliseconds = (request.last_heard - request.started).as_secs_f64() * 1000.0;
    let pair = |(name, value): (_, _)| json!({"name": name, "value": value});
    let query: Vec<Value> = url::Url::parse(&request.url).iter().flat_map(|url| url.query_pairs().map(pair)).collect();
    json!({
        "startedDateTime": (Timestamp::now() - request.started.elapsed()).to_string(),
        "time": milliseconds,
        "request": {
            "method": request.method, "url": request.url, "httpVersion": response.protocol, "cookies": [],
            "headers": headers(&request.headers), "queryString": query, "headersSize": -1, "bodySize": request.body.len(),
        },
        "response": {
            "status": response.status, "statusText": response.status_text, "httpVersion": response.protocol,
            "cookies": [], "headers": headers(&response.headers),
            "content": {"size": request.received_bytes, "mimeType": response.mime_type},
            "redirectURL": response.header("location").unwrap_or_default(), "headersSize": -1, "bodySize": -1,
            "_error": request.error,
        },
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    })
}

fn headers(headers: &Headers) -> Vec<Value> {
    let header = |(name, value): (&String, &String)| {
        let shown = if is_credential(&name.to_ascii_lowercase()) { "[redacted]" } else { value };
        json!({"name": name, "value": shown})
    };
    headers.iter().map(header).collect()
}
