//! Serves the report on loopback, and writes the rules that its reader accepts.
//!
//! Any page in the user's browser can send requests to loopback. So every path starts with a random token, a request
//! must name this very host, which one through a rebound DNS name does not, and none may come from another origin.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tower_http::services::ServeFile;

use super::Review;
use crate::pipeline::output::artifacts::path_inside;
use crate::pipeline::output::outcomes::off_thread;
use crate::reports::html::{self, Home};
use crate::support::digest::short_digest;
use crate::support::error::{Error, Result};
use crate::verdict::model::Report;

const MAX_BODY_BYTES: usize = 1 << 20;
/// No other page may frame the report, and so get its buttons clicked.
const REPORT_POLICY: &str = "frame-ancestors 'none'";
/// The other files come from the compared sites, and must not act as this origin.
const FILE_POLICY: &str = "sandbox";

pub struct ReviewServer {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    review: Review,
    /// `127.0.0.1:PORT`.
    host: String,
    token: String,
    /// What has been written so far.
    edits: Mutex<Vec<String>>,
    on_write: fn(&Report),
}

impl ReviewServer {
    /// `on_write` gets the new result after rules were written.
    pub async fn bind(review: Review, on_write: fn(&Report)) -> Result<ReviewServer> {
        let listener = TcpListener::bind(("127.0.0.1", 0)).await.map_err(cannot_serve)?;
        let host = listener.local_addr().map_err(cannot_serve)?.to_string();
        let token = uuid::Uuid::new_v4().simple().to_string();
        Ok(ReviewServer {
            listener,
            shared: Arc::new(Shared { review, host, token, edits: Mutex::default(), on_write }),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/report.html", self.shared.host, self.shared.token)
    }

    /// Serves until it is dropped.
    pub async fn run(self) -> Result<()> {
        axum::serve(self.listener, axum::Router::new().fallback(answer).with_state(self.shared))
            .await
            .map_err(cannot_serve)
    }
}

fn cannot_serve(error: std::io::Error) -> Error {
    Error::Broken(format!("cannot serve the report: {error}"))
}

impl Shared {
    /// What follows the token, if the request may be answered.
    fn admit(&self, path: &str, headers: &HeaderMap) -> Option<String> {
        let (token, name) = path.strip_prefix('/')?.split_once('/')?;
        // The time that it takes to compare digests tells nothing of the token.
        let has_token = short_digest(token) == short_digest(&self.token);
        let is_for_this_host = headers.get(header::HOST).is_some_and(|host| *host == *self.host);
        let is_from_here = headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{}", self.host));
        (has_token && is_for_this_host && is_from_here)
            .then(|| percent_decode_str(name).decode_utf8_lossy().into_owned())
    }

    fn page(&self) -> Result<Response> {
        let edits = self.edits.lock().expect("no panic under this lock").clone();
        Ok(Html(html::render(&Report { edits, ..self.review.judge()?.report }, Home::ReviewServer)).into_response())
    }

    fn accept(&self, body: &[u8]) -> Result<Response> {
        let digests: HashSet<String> = serde_json::from_slice(body)
            .map_err(|error| Error::Usage(format!("this is no list of rules' digests: {error}")))?;
        let report = self.review.accept(&digests)?;
        (self.on_write)(&report);
        self.edits.lock().expect("no panic under this lock").extend(report.edits);
        Ok(StatusCode::NO_CONTENT.into_response())
    }

    async fn file(&self, name: &str, request: Request) -> Result<Response> {
        let is_hidden = name.split('/').any(|part| part.starts_with('.'));
        let Some(path) = path_inside(&self.review.folder(), name).filter(|path| !is_hidden && path.is_file()) else {
            return Ok(StatusCode::NOT_FOUND.into_response());
        };
        Ok(ServeFile::new(&path).try_call(request).await.map_err(Error::file("read", &path))?.into_response())
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let Some(name) = shared.admit(request.uri().path(), request.headers()) else {
        return (StatusCode::FORBIDDEN, "Open the address that `journeys review` printed.").into_response();
    };
    let result = match (request.method().clone(), &*name) {
        (Method::GET, "report.html") => off_thread(move || shared.page()).await,
        (Method::GET, _) => shared.file(&name, request).await,
        (Method::POST, "accept") => match axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES).await {
            Ok(body) => off_thread(move || shared.accept(&body)).await,
            Err(_) => Ok(StatusCode::PAYLOAD_TOO_LARGE.into_response()),
        },
        _ => Ok(StatusCode::METHOD_NOT_ALLOWED.into_response()),
    };
    let mut response = result.unwrap_or_else(|error| (StatusCode::CONFLICT, error.to_string()).into_response());
    for (header, value) in [
        (header::CONTENT_SECURITY_POLICY, if name == "report.html" { REPORT_POLICY } else { FILE_POLICY }),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(header, HeaderValue::from_static(value));
    }
    response
}
