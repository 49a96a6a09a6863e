//! Runs a file's requests in order, and stops at the first that fails.

use std::time::Instant;

use super::HttpRun;
use super::body::{MAX_BODY_BYTES, Payload, media_type, read_payload};
use super::exchange::{Exchange, Message};
use super::expand::Scope;
use super::redact::redact_capture;
use super::shape::shape_of;
use super::transport::{DEFAULT_TIMEOUT, OutgoingRequest, RequestError, Transport, within};
use super::{expect, headers};
use crate::archive::Destination;
use crate::capture::model::*;
use crate::sources::http::{HttpFile, Request};
use crate::support::addresses::was_turned_away;
use crate::support::safety::hide_cookie;

pub async fn run(file: &HttpFile, run: &HttpRun<'_>) -> Capture {
    let secrets = run.secrets.clone();
    let transport = Transport {
        destination: Destination::Written,
        ..Transport::new(run.site, run.other_site, run.client, secrets.clone())
    };
    run.site.cookies.iter().for_each(|(name, value)| hide_cookie(&secrets, name, value, false));
    run.jar.cookies().iter().for_each(|cookie| hide_cookie(&secrets, &cookie.name, &cookie.value, cookie.http_only));
    let mut capture = match Scope::new(file, run, secrets.clone()) {
        Ok(scope) => {
            Runner { run, scope, transport, capture: Capture::default(), began: Instant::now() }.all(file).await
        }
        Err(message) => Capture { failure: Some(failure(message.into(), &Request::default())), ..Capture::default() },
    };
    redact_capture(&mut capture, &secrets);
    capture
}

fn failure(error: RequestError, request: &Request) -> Failure {
    let line = error.line.unwrap_or(request.line);
    Failure { line, ..Failure::new(error.kind, &request.heading, error.message) }
}

struct Runner<'a> {
    run: &'a HttpRun<'a>,
    scope: Scope<'a>,
    transport: Transport<'a>,
    capture: Capture,
    began: Instant,
}

/// The last hop of a request, with its response read.
struct Answer {
    request: OutgoingRequest,
    response: reqwest::Response,
    payload: Payload,
}

impl Answer {
    fn text(&self) -> Option<&str> {
        match &self.payload {
            Payload::Text(text) => Some(text),
            Payload::Binary(_) => None,
        }
    }
}

impl Runner<'_> {
    async fn all(mut self, file: &HttpFile) -> Capture {
        for (index, request) in file.requests.iter().enumerate() {
            if let Err(error) = self.one(request).await {
                self.capture.failure = Some(failure(error, request));
                file.requests[index..].iter().for_each(|unsent| self.scope.hide_credentials_of(unsent));
                break;
            }
        }
        let mut capture = self.capture;
        capture.wrote = self.transport.wrote;
        capture.notes.extend(self.transport.refused_hosts.iter().map(|host| Note::new(NoteKind::RefusedHost, host)));
        capture.notes.sort();
        capture.notes.dedup();
        capture
    }

    async fn one(&mut self, request: &Request) -> Result<(), RequestError> {
        let outgoing = self.scope.prepare(request)?;
        let sent = (request.name.as_ref())
            .map(|_| Message::new(outgoing.headers.clone(), String::from_utf8(outgoing.body.clone()).ok()));
        let asked = outgoing.url.clone();
        let answer = self.send(request, outgoing).await?;
        let status = answer.response.status().as_u16();
        let has_failed = status >= 500 || was_turned_away(status, asked.as_str(), answer.request.url.as_str());
        self.capture.failed_requests += usize::from(has_failed && !request.expects_status());
        // Values are kept even if the checks fail, so that the tokens among them can be redacted.
        let kept = self.keep_values(request, sent, &answer);
        let checked = self.check(request, &answer);
        self.record(request, answer);
        checked.and(kept)
    }

    async fn send(&mut self, request: &Request, mut outgoing: OutgoingRequest) -> Result<Answer, RequestError> {
        let (url, at_ms) = (outgoing.url.clone(), self.began.elapsed().as_millis() as u64);
        let jar = (!request.no_cookie_jar).then_some(self.run.jar);
        let answer = within(request.timeout.unwrap_or(DEFAULT_TIMEOUT), &url, async {
            let mut response = self.transport.send(&mut outgoing, jar).await?;
            let payload = read_payload(&mut response, MAX_BODY_BYTES).await?;
            Ok(Answer { request: outgoing, response, payload })
        })
        .await;
        let outcome =
            answer.as_ref().map_or("failed".to_owned(), |answer| answer.response.status().as_str().to_owned());
        let text = format!("{} {url} {outcome}", request.method);
        self.capture.timeline.push(Event { at_ms, kind: EventKind::Request, text, file: None });
        if answer.is_ok() && self.run.other_site.is_some() && !self.run.site.is_own_origin(&url) {
            let detail = format!("{} goes to {}, not to the site", request.heading, url.origin().ascii_serialization());
            self.capture.notes.push(Note::new(NoteKind::NotCompared, detail));
        }
        answer
    }

    fn keep_values(&mut self, request: &Request, sent: Option<Message>, answer: &Answer) -> Result<(), RequestError> {
        if sent.is_none() && request.assignments.is_empty() {
            return Ok(());
        }
        let mut response = Message::new(answer.response.headers().clone(), answer.text().map(str::to_owned));
        let mut outcome = Ok(());
        for assignment in &request.assignments {
            match response.select(&assignment.selector) {
                Ok(value) => drop(self.scope.assigned.insert(assignment.variable.clone(), value)),
                Err(cause) => {
                    let message = format!("cannot set {}: {cause}", assignment.variable);
                    outcome = outcome.and(Err(RequestError::at(assignment.line)(message)));
                }
            }
        }
        if let Some((name, request)) = request.name.clone().zip(sent) {
            self.scope.exchanges.insert(name, Exchange { request, response });
        }
        outcome
    }

    fn check(&mut self, request: &Request, answer: &Answer) -> Result<(), RequestError> {
        let (status, headers) = (answer.response.status().as_u16(), answer.response.headers());
        expect::check(&request.expectations, status, headers, answer.text())?;
        #[cfg(feature = "openapi")]
        self.check_against_openapi(request, answer)?;
        Ok(())
    }

    #[cfg(feature = "openapi")]
    fn check_against_openapi(&mut self, request: &Request, answer: &Answer) -> Result<(), RequestError> {
        let Some(openapi) = &self.run.options.openapi else { return Ok(()) };
        let (status, headers) = (answer.response.status().as_u16(), answer.response.headers());
        let OutgoingRequest { method, url, .. } = &answer.request;
        match openapi.operation(method.as_str(), url, self.run.site) {
            Some(operation) => operation.check(status, &media_type(headers), answer.text())?,
            None => {
                let detail = format!("{} is not in the OpenAPI document", request.heading);
                self.capture.notes.push(Note::new(NoteKind::NotCompared, detail));
            }
        }
        Ok(())
    }

    fn record(&mut self, request: &Request, answer: Answer) {
        let options = self.run.options;
        let (status, headers) = (answer.response.status(), answer.response.headers());
        // hyper keeps the server's phrase only where it is not the standard one.
        let own_reason = answer.response.extensions().get::<hyper::ext::ReasonPhrase>();
        let reason = own_reason.map_or(status.canonical_reason().unwrap_or_default().into(), |it| {
            String::from_utf8_lossy(it.as_bytes()).into_owned()
        });
        let media_type = media_type(headers);
        let body = answer.payload.into_body(&media_type);
        if matches!(&body, Body::Binary(binary) if binary.length > MAX_BODY_BYTES as u64) {
            let detail = format!("{}: a body over {} MB is compared by digest", request.heading, MAX_BODY_BYTES >> 20);
            self.capture.notes.push(Note::new(NoteKind::Limit, detail));
        }
        let response = Response {
            status: status.as_u16(),
            reason,
            headers: headers::record(headers, &answer.request.url, options.headers, &options.record_headers),
            body: if options.shapes { shape_of(body, &media_type) } else { body },
            status_expected: request.expects_status(),
        };
        let section = Section::new(&request.heading, None, Content::Response(response));
        self.capture.sections.push(Section { line: request.line, ..section });
    }
}
