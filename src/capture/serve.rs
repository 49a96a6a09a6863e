//! Serves a folder on loopback for the length of a run.

use std::path::{Component, Path, PathBuf};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use percent_encoding::percent_decode_str;
use tokio_util::task::AbortOnDropHandle;
use tower_http::services::{ServeDir, ServeFile};
use url::Url;

use crate::support::error::{Error, Result};

/// Stops serving when dropped.
pub struct FolderServer {
    pub url: Url,
    _task: AbortOnDropHandle<std::io::Result<()>>,
}

pub async fn serve_folder(folder: &Path) -> Result<FolderServer> {
    let start = async {
        let root = folder.canonicalize()?;
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", 0)).await?;
        let url = Url::parse(&format!("http://{}/", listener.local_addr()?)).expect("an address is a URL");
        // Failing to set this only makes small responses slower.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server = axum::serve(listener, axum::Router::new().fallback(answer).with_state(root));
        Ok::<_, std::io::Error>(FolderServer { url, _task: AbortOnDropHandle::new(tokio::spawn(server.into_future())) })
    };
    start.await.map_err(Error::file("serve", folder))
}

/// Whether `path` exists, lies in `root` once links are followed, and is not hidden, as `.git` and `.env` are.
fn is_public(root: &Path, path: &Path) -> bool {
    let is_hidden =
        |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".") && part.as_os_str() != ".well-known";
    path.canonicalize()
        .is_ok_and(|real| real.strip_prefix(root).is_ok_and(|inside| !inside.components().any(is_hidden)))
}

async fn answer(State(root): State<PathBuf>, request: Request) -> Response {
    let decoded = percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    let path = root.join(decoded.trim_start_matches('/'));
    let page = if path.is_dir() { path.join("index.html") } else { path.clone() };
    let (with_extension, not_found) = (path.with_added_extension("html"), root.join("404.html"));
    let served = if is_public(&root, &page) {
        ServeDir::new(&root).try_call(request).await.map(IntoResponse::into_response)
    } else if is_public(&root, &with_extension) {
        ServeFile::new(with_extension).try_call(request).await.map(IntoResponse::into_response)
    } else if is_public(&root, &not_found) {
        std::fs::read(not_found).map(|page| (StatusCode::NOT_FOUND, axum::response::Html(page)).into_response())
    } else {
        Ok((StatusCode::NOT_FOUND, "Not found").into_response())
    };
    served.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
