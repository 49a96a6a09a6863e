use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use futures::StreamExt;

use crate::scene::{Reply, Scene, page};

/// Ends with its whole process group.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        Command::new("sh").args(["-c", &format!("kill -s KILL -- -{}", self.0.id())]).status().unwrap();
        self.0.wait().unwrap();
    }
}

/// Starts `command`, and gives what follows `announcement` in its output.
fn start(command: &mut Command, announcement: &str) -> (Server, String) {
    let (output, writer) = std::io::pipe().unwrap();
    std::os::unix::process::CommandExt::process_group(command, 0);
    let server =
        Server(command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut lines = BufReader::new(output).lines().map_while(Result::ok);
    let announced = lines.find_map(|line| Some(line.split_once(announcement)?.1.to_owned())).unwrap();
    std::thread::spawn(move || lines.count());
    (server, announced)
}

fn compares_and_stays_read_only(scene: &Scene, browser: &str) {
    let pay = |label: &str| {
        page(&format!(
            "<button aria-label={label}>&gt;</button><script>fetch('/w', {{method: 'POST'}}).catch(() => {{}})</script>"
        ))
    };
    scene.third.serve("/old", pay("Pay"));
    scene.third.serve("/new", pay("Cancel"));
    let framing = |path: &str| page(&format!("<iframe title=Payment src={}{path}></iframe>", scene.third.url));
    scene.serve_each("/", framing("/old"), framing("/new"));
    scene.journey("open ./\nsnapshot -c\nscreenshot page.png --full");
    scene
        .compare(&["--browser", browser])
        .exits(1)
        .says(r#"changed button "Pay" -> "Cancel""#)
        .says("blocked write: POST");
    assert!(scene.third.take_writes().is_empty());
}

/// A Chrome that has none of our flags, and the address of its socket.
fn start_chrome(scene: &Scene) -> (Server, String) {
    let chrome = std::env::var("CDP_CHROME").unwrap_or("chromium-headless-shell".into());
    let mut command = Command::new(chrome);
    command.args([
        "--headless",
        "--no-sandbox",
        "--site-per-process",
        "--disable-background-networking",
        "--remote-debugging-port=0",
    ]);
    command.arg(format!("--user-data-dir={}", scene.root.join("profile").display()));
    start(&mut command, "DevTools listening on ")
}

#[test]
fn a_cdp_endpoint_with_frames_in_their_own_processes() {
    let scene = Scene::new();
    let (_server, socket) = start_chrome(&scene);
    compares_and_stays_read_only(&scene, &socket);
    compares_and_stays_read_only(&scene, &socket.replace("ws:", "http:")[..socket.find("/devtools").unwrap() + 2]);
}

#[test]
fn a_webdriver_session_is_created_and_deleted() {
    let mut scene = Scene::new();
    scene.env.push(("JOURNEYS_CHROME_FLAGS", "--no-sandbox".into()));
    let log = scene.root.join("driver.log");
    let mut command = Command::new("chromedriver");
    let (_server, port) =
        start(command.arg("--port=0").arg(format!("--log-path={}", log.display())), "started successfully on port ");
    compares_and_stays_read_only(&scene, &format!("http://127.0.0.1:{}", port.trim_end_matches('.')));
    assert!(scene.read("driver.log").contains("COMMAND Quit"));
}

/// A CDP endpoint in front of `chrome` that replaces text in each command, as a Chrome that ignores a parameter would.
fn rewriting_proxy(runtime: &tokio::runtime::Runtime, chrome: &str, from: &'static str, to: &'static str) -> String {
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("ws://{}", listener.local_addr().unwrap());
    let chrome = chrome.to_owned();
    runtime.spawn(async move {
        let client = async_tungstenite::tokio::accept_async(listener.accept().await.unwrap().0).await.unwrap();
        let (to_client, commands) = StreamExt::split(client);
        let (to_chrome, replies) = StreamExt::split(async_tungstenite::tokio::connect_async(chrome).await.unwrap().0);
        let commands = commands.map(|command| Ok(command?.into_text()?.replace(from, to).into()));
        futures::future::select(commands.forward(to_chrome), replies.forward(to_client)).await;
    });
    address
}

#[test]
fn a_browser_that_does_not_obey_the_guard_opens_no_page() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1>"));
    scene.journey("open ./");
    let (_chrome, socket) = start_chrome(&scene);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let run =
        |from, to| scene.run(&["run", &scene.target.url, "--browser", &rewriting_proxy(&runtime, &socket, from, to)]);

    run(r#""offline":true"#, r#""offline":false"#).exits(3).says("a WebSocket got past the guard");
    run("Fetch.enable", "Fetch.disable").exits(3).says("a POST got past the guard");
    assert!(scene.target.take_requests().iter().all(|request| !request.header("user-agent").contains("Chrome")));
    run("muteSockets(writable, (", "void (writable, (").exits(3).says("a WebSocket message would get past the guard");
    run("no such text", "").exits(0).never_says("127.0.0.1:1/");
}

#[test]
fn a_token_and_credentials_in_the_address_are_sent() {
    let scene = Scene::new();
    scene.journey("open ./");
    let run = |browser: &str| scene.run(&["run", &scene.target.url, "--browser", browser]);
    scene.third.serve("/grid/session", Reply::new("text/plain", "Unauthorized").status(401));
    let address = scene.third.url.replace("//", "//ada:le%40f@");
    run(&format!("{address}/grid/?token=abc")).exits(3).says("401").says("credentials").never_says("token=abc");
    run(&address.replace("http", "ws")).exits(3).never_says("le%40f");
    let requests = scene.third.take_requests();
    let asked: Vec<_> = requests.iter().map(|request| &request.path).collect();
    assert_eq!(asked, ["/grid/json/version?token=abc", "/grid/session?token=abc", "/"]);
    assert!(requests.iter().all(|request| request.header("authorization") == "Basic YWRhOmxlQGY="));
    assert_eq!(requests[1].header("content-type"), "application/json; charset=utf-8");
}
