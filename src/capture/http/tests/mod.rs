//! Runs files against a server on loopback that answers as each request's query tells it to.

mod fetching;
mod requests;
mod responses;
mod safety;

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri};

use super::*;
use crate::capture::client::site_client;
use crate::capture::model::{Body, Capture, Content, Failure, FailureKind, Response};
use crate::sources::http::parse;
use crate::sources::site::Writes;

#[derive(Clone)]
struct Seen {
    method: Method,
    uri: String,
    headers: HeaderMap,
    body: Bytes,
}

impl Seen {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

struct Fixture {
    site: Site,
    other_site: Option<Site>,
    options: HttpOptions,
    jar: CookieJar,
    root: tempfile::TempDir,
    seen: Arc<Mutex<Vec<Seen>>>,
}

/// `status`, `hang`, and a `body`, `json` or `hex` in the query shape the answer; any other key is a header of it.
async fn answer(uri: Uri) -> axum::response::Response {
    let (mut response, mut body) = (axum::response::Response::builder(), Vec::new());
    for (key, value) in url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned() {
        match key.as_str() {
            "status" => response = response.status(value.as_str()),
            "body" => body = value.into_bytes(),
            "hex" => body = hex::decode(value).unwrap(),
            "json" => (response, body) = (response.header("content-type", "application/json"), value.into_bytes()),
            "hang" => std::future::pending().await,
            _ => response = response.header(key, value),
        }
    }
    response.body(body.into()).unwrap()
}

/// A path whose answer is described by `pairs`.
fn reply(pairs: &[(&str, &str)]) -> String {
    format!("/?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}

impl Fixture {
    async fn start() -> Fixture {
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = seen.clone();
        let app = axum::Router::new().fallback(move |method, uri: Uri, headers, body| {
            log.lock().unwrap().push(Seen { method, uri: uri.to_string(), headers, body });
            answer(uri)
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Site::at(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());
        let root = tempfile::tempdir().unwrap();
        Fixture { site, other_site: None, options: HttpOptions::default(), jar: CookieJar::default(), root, seen }
    }

    async fn writable() -> Fixture {
        let mut fixture = Fixture::start().await;
        fixture.site.writes = Writes::All;
        fixture
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.root.path().join(name), content).unwrap();
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    fn uris(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.uri).collect()
    }

    async fn run(&self, text: &str) -> Capture {
        fn sendable<T: Send>(future: T) -> T {
            future
        }
        let http_run = HttpRun {
            site: &self.site,
            other_site: self.other_site.as_ref(),
            client: &site_client(&self.site).unwrap(),
            folder: self.root.path(),
            root: self.root.path(),
            options: &self.options,
            seed: 7,
            now: "2030-01-31T04:05:06.789Z".parse().unwrap(),
            jar: &self.jar,
            secrets: &Secrets::default(),
        };
        sendable(run(&parse(text, "a.http").unwrap(), &http_run)).await
    }

    async fn passes(&self, text: &str) -> Capture {
        let capture = self.run(text).await;
        assert_eq!(capture.failure, None);
        capture
    }

    async fn fails(&self, text: &str, kind: FailureKind, message: &str) -> Failure {
        let failure = self.run(text).await.failure.unwrap_or_else(|| panic!("{text} passed"));
        assert!(failure.kind == kind && failure.message.contains(message), "{failure:?}");
        failure
    }

    async fn response_to(&self, pairs: &[(&str, &str)]) -> Response {
        response(&self.passes(&format!("GET {}", reply(pairs))).await, 0).clone()
    }
}

fn response(capture: &Capture, index: usize) -> &Response {
    let Content::Response(response) = &capture.sections[index].content else { panic!("not a response") };
    response
}
