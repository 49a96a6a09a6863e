//! The HTTP client behind `.http` files, probes, crawls and link checks.

mod bodies;

use std::sync::Arc;

use hyper::ext::ReasonPhrase;
use reqwest::{Certificate, Client, RequestBuilder, ResponseBuilderExt, redirect};
use url::Url;

use self::bodies::{RecordedBody, ReplayedBody};
use super::http::RequestError;
use crate::archive::{self, Outcome, Recording, Replay, Traffic};
use crate::sources::site::{Site, UserAgent};
use crate::support::error::{Error, Result};
use crate::support::http_client::client_builder;
use crate::support::secrets::Secrets;
use crate::support::wording::root_cause;

#[derive(Clone)]
pub struct SiteClient {
    pub http: Client,
    pub traffic: Traffic,
}

/// A client that follows no redirect, so that its caller decides at each hop which headers go along.
pub fn site_client(site: &Site) -> Result<SiteClient> {
    let mut builder = client_builder().redirect(redirect::Policy::none());
    if let UserAgent::Custom(user_agent) = &site.user_agent {
        builder = builder.user_agent(user_agent);
    }
    let unusable = |error: reqwest::Error| Error::Usage(format!("{}: {}", site.label, root_cause(&error)));
    if let Some(pem) = &site.ca_pem {
        builder = builder.tls_certs_merge(Certificate::from_pem_bundle(pem).map_err(unusable)?);
    }
    Ok(SiteClient { http: builder.build().map_err(unusable)?, traffic: Traffic::Live })
}

impl SiteClient {
    /// It shares this one's connections.
    pub fn with(&self, traffic: Traffic) -> SiteClient {
        SiteClient { http: self.http.clone(), traffic }
    }

    pub async fn send(
        &self,
        request: RequestBuilder,
        as_recorded: archive::Request,
        url: &Url,
        secrets: &Secrets,
    ) -> Result<reqwest::Response, RequestError> {
        if let Some(replay) = self.traffic.replay() {
            return replayed(replay, as_recorded, url, secrets);
        }
        let answer = request.send().await;
        match (answer, self.traffic.recording()) {
            (Ok(response), Some(recording)) => Ok(recorded(recording, as_recorded, response)),
            (Ok(response), None) => Ok(response),
            (Err(error), _) => Err(RequestError::no_answer(url, &error)),
        }
    }

    /// Whether it replays, and has asked for something that the capture lacks.
    pub fn has_met_a_gap(&self) -> bool {
        self.traffic.replay().is_some_and(|replay| !replay.gaps().lacking.is_empty())
    }
}

fn recorded(recording: &Arc<Recording>, request: archive::Request, response: reqwest::Response) -> reqwest::Response {
    let own_reason = response.extensions().get::<ReasonPhrase>().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let header = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    let head = archive::Response {
        status: response.status().as_u16(),
        reason: own_reason.unwrap_or(response.status().canonical_reason().unwrap_or_default().into()).into_owned(),
        headers: response.headers().iter().map(header).collect(),
        ..archive::Response::default()
    };
    let Some(begun) = recording.begin(request, Some(&head)) else { return response };
    let url = response.url().clone();
    let (parts, inner) = http::Response::from(response).into_parts();
    let response = archive::Response { is_truncated: true, ..head };
    response_at(
        url,
        parts,
        reqwest::Body::wrap(RecordedBody { inner, recording: recording.clone(), begun: Some(begun), response }),
    )
}

fn replayed(
    replay: &Arc<Replay>,
    request: archive::Request,
    url: &Url,
    secrets: &Secrets,
) -> Result<reqwest::Response, RequestError> {
    let note_lack = {
        let (replay, method, url) = (replay.clone(), request.method.clone(), url.to_string());
        move || _ = replay.note_lack(&method, &url)
    };
    let Some(Outcome::Answered(response)) = replay.answer(request, secrets) else {
        note_lack();
        return Err(RequestError::broken(format!("the capture has no answer from {url}")));
    };
    let (mut parts, ()) = http::Response::new(()).into_parts();
    parts.status = response.status.try_into().unwrap_or_default();
    parts
        .headers
        .extend(response.headers.iter().filter_map(|(name, value)| super::http::header_pair(name, value).ok()));
    if let Some(reason) = ReasonPhrase::try_from(response.reason.clone()).ok().filter(|_| !response.reason.is_empty()) {
        parts.extensions.insert(reason);
    }
    let body = ReplayedBody {
        announced_length: response.header("content-length").and_then(|length| length.parse().ok()),
        on_truncation: response.is_truncated.then(|| Box::new(note_lack) as _),
        bytes: Some(response.body.into()),
    };
    Ok(response_at(url.clone(), parts, reqwest::Body::wrap(body)))
}

fn response_at(url: Url, mut parts: http::response::Parts, body: reqwest::Body) -> reqwest::Response {
    let with_url = http::Response::builder().url(url).body(()).expect("a response with no headers is valid");
    parts.extensions.extend(with_url.into_parts().0.extensions);
    http::Response::from_parts(parts, body).into()
}
