//! Runs the files in `tests/synthetics` with Elastic's own runner. Needs npm and Chrome.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::net::{TcpListener, UdpSocket};
use tokio::process::Command;

use super::{SyntheticsOptions, export, options, read};

const SECRET: &str = "Old (Town) & more";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/synthetics")
}

/// The site at `/shop/`, a copy with one word changed at `/broken/`, a WebSocket, and a port for WebTransport and WebRTC.
#[derive(Default)]
struct Site {
    socket_port: u16,
    udp_port: u16,
    writes: Mutex<Vec<String>>,
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    if request.uri().path().ends_with("/search") {
        return echo(request).await.into_response();
    }
    if request.uri().path().ends_with("/abroad") {
        let host = request.headers()["host"].to_str().unwrap().replace("127.0.0.1", "localhost");
        return Redirect::temporary(&format!("http://{host}/shop/stock.json")).into_response();
    }
    if !request.method().is_safe() || request.headers().contains_key("x-api-key") {
        site.writes.lock().unwrap().push(format!("{} {}", request.method(), request.uri()));
    }
    if request.uri().path().ends_with("/sign-in") {
        return [("set-cookie", "sid=a1b2c3d4e5f6; HttpOnly")].into_response();
    }
    let (copy, file) = request.uri().path()[1..].split_once('/').unwrap_or_default();
    let (file, media_type) = match file.rsplit_once('.') {
        _ if file == "private" && request.headers().contains_key("authorization") => return "welcome".into_response(),
        _ if file == "private" => return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response(),
        _ if file.is_empty() => ("index.html", "text/html"),
        Some((_, "js")) => (file, "text/javascript"),
        Some((_, "json")) => (file, "application/json"),
        _ => (file, "text/html"),
    };
    let Ok(text) = fs::read_to_string(fixtures().join("site").join(file)) else {
        return (StatusCode::NOT_FOUND, "not here").into_response();
    };
    let text = text.replace("SOCKET_PORT", &site.socket_port.to_string());
    let text = text.replace("UDP_PORT", &site.udp_port.to_string());
    let text = if copy == "broken" { text.replace("Seed shop", "Error").replace("Basil", "Weed") } else { text };
    ([("content-type", media_type)], text).into_response()
}

async fn echo(request: Request) -> String {
    let login = request.headers()["authorization"].to_str().unwrap().to_owned();
    let query = request.uri().query().map(str::to_owned);
    let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
    json!({ "login": login, "query": query, "body": String::from_utf8_lossy(&body) }).to_string()
}

async fn serve() -> (String, Arc<Site>) {
    let listen = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (pages, sockets) = (listen().await, listen().await);
    let origin = format!("http://{}", pages.local_addr().unwrap());
    let packets = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let site = Arc::new(Site {
        socket_port: sockets.local_addr().unwrap().port(),
        udp_port: packets.local_addr().unwrap().port(),
        ..Site::default()
    });
    tokio::spawn(log_first_packet(packets, site.clone()));
    tokio::spawn(axum::serve(pages, axum::Router::new().fallback(answer).with_state(site.clone())).into_future());
    tokio::spawn(log_socket_messages(sockets, site.clone()));
    (origin, site)
}

async fn log_first_packet(socket: UdpSocket, site: Arc<Site>) {
    socket.recv(&mut [0; 2048]).await.unwrap();
    site.writes.lock().unwrap().push("a UDP packet".into());
}

async fn log_socket_messages(listener: TcpListener, site: Arc<Site>) {
    while let Ok((stream, _)) = listener.accept().await {
        let site = site.clone();
        tokio::spawn(async move {
            if let Ok(mut socket) = async_tungstenite::tokio::accept_async(stream).await
                && let Some(Ok(message)) = socket.next().await
                && message.is_text()
            {
                site.writes.lock().unwrap().push(format!("socket message {message}"));
            }
        });
    }
}

fn export_fixtures(options: &SyntheticsOptions) {
    let mut files = Vec::new();
    for folder in ["passing", "failing"] {
        for entry in fixtures().join(folder).read_dir().unwrap().flatten() {
            let name = format!("{folder}/{}", entry.file_name().display());
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    export(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>(), options).unwrap();
}

/// The events of the runner's JSON report.
async fn run(project: &Path, arguments: &[&str]) -> Vec<Value> {
    let names = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome"];
    let installed = || names.iter().find_map(|name| which::which(name).ok());
    let chrome = std::env::var_os("CDP_CHROME").map(PathBuf::from).or_else(installed).expect("set CDP_CHROME");
    let output = Command::new("node")
        .args([
            "node_modules/@elastic/synthetics/dist/cli.js",
            "journeys",
            "--reporter",
            "json",
            "--screenshots",
            "off",
        ])
        .args(["--playwright-options", &json!({ "executablePath": chrome }).to_string()])
        .args(arguments)
        .env("TOWN", SECRET)
        .current_dir(project)
        .output();
    let output = output.await.unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(!report.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!report.contains(SECRET), "{report}");
    report.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The error of each journey that ran, by name; empty for a pass.
fn outcomes(events: &[Value]) -> BTreeMap<&str, String> {
    let ends = events.iter().filter(|event| event["type"] == "journey/end");
    let error_of =
        |end: &Value| if end["journey"]["status"] == "succeeded" { String::new() } else { end["error"].to_string() };
    ends.map(|end| (end["journey"]["name"].as_str().unwrap(), error_of(end))).collect()
}

#[tokio::test]
async fn monitors_pass_fail_and_never_write() {
    let (origin, site) = serve().await;
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    export_fixtures(&SyntheticsOptions { url: format!("{origin}/shop").parse().unwrap(), ..options(project) });
    let mut npm = Command::new(which::which("npm").expect("npm is installed"));
    let install = npm.args(["ci", "--ignore-scripts", "--prefer-offline", "--no-audit"]).current_dir(project).output();
    let install = install.await.unwrap();
    assert!(install.status.success(), "{}", String::from_utf8_lossy(&install.stderr));

    let broken_copy = json!({ "url": format!("{origin}/broken/") }).to_string();
    let on_broken_copy = ["--match", "passing/s*", "--params", &broken_copy];
    let (registered, working, broken) =
        tokio::join!(run(project, &["--dry-run"]), run(project, &[]), run(project, &on_broken_copy));

    let manifest: Value = serde_json::from_str(&read(project, "manifest.json")).unwrap();
    let listed: Vec<_> = manifest["monitors"].as_array().unwrap().iter().map(|monitor| &monitor["name"]).collect();
    let mut registered: Vec<_> = registered.iter().filter_map(|event| event["journey"]["name"].as_str()).collect();
    registered.sort();
    assert_eq!(registered, listed);

    let working = outcomes(&working);
    assert_eq!(working.len(), listed.len());
    for (name, error) in &working {
        assert_eq!(error.is_empty(), name.starts_with("passing/"), "{name}: {error}");
    }
    for (name, cause) in [
        ("order", "Blocked POST"),
        ("submit", "Blocked POST"),
        ("secret", "$env:TOWN"),
        ("cookie", "sid={{cookie sid}}"),
        ("gone", "404"),
        ("price", "2.50"),
        ("abroad", "Blocked POST"),
        ("private", "turned away"),
    ] {
        assert!(working[format!("failing/{name}").as_str()].contains(cause), "{working:#?}");
    }
    assert!(outcomes(&broken)["passing/stock"].contains("Weed"), "{broken:#?}");
    assert!(outcomes(&broken)["passing/shop"].contains("Seed shop"), "{broken:#?}");
    assert_eq!(*site.writes.lock().unwrap(), [""; 0]);
}
