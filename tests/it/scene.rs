//! A throwaway repository with a baseline site, a target site and a third party.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Response};
use futures::StreamExt;

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delay: Duration,
    pause_at: Option<usize>,
}

impl Reply {
    pub fn new(media_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        let headers = vec![("content-type".into(), media_type.into())];
        Reply { status: 200, headers, body: body.into(), delay: Duration::ZERO, pause_at: None }
    }

    pub fn redirect(to: &str) -> Reply {
        Reply::new("text/plain", "").status(302).header("location", to)
    }

    pub fn status(self, status: u16) -> Reply {
        Reply { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends the body in two parts, the second starting with `text`.
    pub fn pausing_before(self, text: &str) -> Reply {
        Reply { pause_at: String::from_utf8_lossy(&self.body).find(text), ..self }
    }

    pub fn after(self, milliseconds: u64) -> Reply {
        Reply { delay: Duration::from_millis(milliseconds), ..self }
    }
}

/// A whole HTML page around `body`.
pub fn page(body: &str) -> Reply {
    let head =
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop</title><link rel="icon" href="data:,">"#;
    Reply::new(
        "text/html; charset=utf-8",
        format!("{head}<style>body{{margin:0;font:16px/24px sans-serif}}</style>{body}"),
    )
}

/// What differs in old files is confirmed in fewer readings, which also keeps a test short.
pub fn as_a_file(reply: Reply) -> Reply {
    reply.header("last-modified", "Mon, 01 Jan 2024 00:00:00 GMT")
}

pub fn json(text: &str) -> Reply {
    Reply::new("application/json", text)
}

pub fn script(code: &str) -> Reply {
    Reply::new("text/javascript", code)
}

/// A square of one colour.
pub fn png(colour: [u8; 3], side: u32) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(side, side, image::Rgb(colour)).write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

type Route = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct Served {
    routes: HashMap<String, Route>,
    seen: Vec<Request>,
}

/// A server that remembers every request. The path `*` answers for any other.
pub struct Site {
    pub url: String,
    served: Arc<Mutex<Served>>,
    server: tokio::task::JoinHandle<std::io::Result<()>>,
}

impl Site {
    fn start(host: &str) -> Site {
        let listener = std::net::TcpListener::bind((host, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let served = Arc::<Mutex<Served>>::default();
        let router = axum::Router::new().fallback(answer).with_state(served.clone());
        let server = RUNTIME.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await });
        Site { url, served, server }
    }

    pub fn serve(&self, path: &str, reply: Reply) {
        self.answer(path, move |_| reply.clone());
    }

    pub fn answer(&self, path: &str, route: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.served.lock().unwrap().routes.insert(path.into(), Arc::new(route));
    }

    /// Gives each reply once, and the last for good.
    pub fn serve_in_turn(&self, path: &str, replies: &[Reply]) {
        let (replies, asked) = (replies.to_vec(), AtomicUsize::new(0));
        self.answer(path, move |_| replies[asked.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone());
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.served.lock().unwrap().seen)
    }

    /// `METHOD path` of each request since the last call that was not a read.
    pub fn take_writes(&self) -> Vec<String> {
        let writes = self.take_requests().into_iter().filter(|it| !["GET", "HEAD", "OPTIONS"].contains(&&*it.method));
        writes.map(|request| format!("{} {}", request.method, request.path)).collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(State(served): State<Arc<Mutex<Served>>>, request: axum::extract::Request) -> Response<Body> {
    let (head, body) = request.into_parts();
    let body = String::from_utf8_lossy(&axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default()).into_owned();
    let request = Request { method: head.method.to_string(), path: head.uri.to_string(), headers: head.headers, body };
    let route = {
        let mut served = served.lock().unwrap();
        served.seen.push(request.clone());
        served.routes.get(head.uri.path()).or(served.routes.get("*")).cloned()
    };
    let reply = route.map_or_else(|| page("Not found").status(404), |route| route(&request));
    tokio::time::sleep(reply.delay).await;
    let response = reply.headers.iter().fold(Response::builder(), |it, (name, value)| it.header(name, value));
    let response = response.status(reply.status);
    let Some(at) = reply.pause_at else { return response.body(reply.body.into()).unwrap() };
    let parts = [(0, reply.body[..at].to_vec()), (500, reply.body[at..].to_vec())];
    let parts = futures::stream::iter(parts).then(|(pause, part)| async move {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        Ok::<_, std::io::Error>(part)
    });
    response.body(Body::from_stream(parts)).unwrap()
}

pub struct Scene {
    pub baseline: Site,
    pub target: Site,
    /// Another site, as far as a browser is concerned.
    pub third: Site,
    pub root: PathBuf,
    pub env: Vec<(&'static str, String)>,
    explores: bool,
    _folder: tempfile::TempDir,
}

impl Scene {
    pub fn new() -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repo");
        std::fs::create_dir_all(root.join(".git")).unwrap();
        let (baseline, target, third) = (Site::start("127.0.0.1"), Site::start("127.0.0.1"), Site::start("127.0.0.2"));
        Scene { baseline, target, third, root, env: Vec::new(), explores: false, _folder: folder }
    }

    /// Other states take several more loads of each page, so only the tests that are about them read them.
    pub fn exploring() -> Scene {
        Scene { explores: true, ..Scene::new() }
    }

    /// The same on both sites.
    pub fn serve(&self, path: &str, reply: Reply) {
        self.serve_each(path, reply.clone(), reply);
    }

    pub fn serve_each(&self, path: &str, baseline: Reply, target: Reply) {
        self.baseline.serve(path, baseline);
        self.target.serve(path, target);
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Every file in the repository, by its path from the root.
    pub fn files(&self) -> Vec<String> {
        let entries = ignore::WalkBuilder::new(&self.root).standard_filters(false).build().flatten();
        let files = entries.filter(|entry| entry.path().is_file());
        files.map(|entry| entry.path().strip_prefix(&self.root).unwrap().to_string_lossy().into_owned()).collect()
    }

    pub fn journey(&self, text: &str) {
        self.write("journeys/compare/home.journey", text);
    }

    pub fn rules(&self, text: &str) {
        self.write("journeys/compare/home.differences", text);
    }

    pub fn report(&self) -> journeys::report::Report {
        serde_json::from_str(&self.read(".artifacts/journeys/report.json")).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_journeys"));
        for inherited in ["CI", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "SNAPSHOT_ACCEPT"] {
            command.env_remove(inherited);
        }
        command.args(arguments).current_dir(&self.root).envs(self.env.clone()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ran { exit_code: output.status.code(), said }
    }

    /// `journeys compare` on the two sites.
    pub fn compare(&self, flags: &[&str]) -> Ran {
        let states: &[&str] = if self.explores { &[] } else { &["--no-explore"] };
        self.run(&[&["compare", &self.baseline.url, &self.target.url], states, flags].concat())
    }
}

pub struct Ran {
    pub exit_code: Option<i32>,
    /// Standard output, then standard error.
    pub said: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.exit_code, Some(code), "{}", self.said);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.said.contains(text), "no {text:?} in:\n{}", self.said);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Ran {
        assert!(!self.said.contains(text), "{text:?} in:\n{}", self.said);
        self
    }
}
