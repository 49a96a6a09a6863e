//! Nothing writes to a live site, and nothing secret leaves its own.

mod side_channels;

use std::time::Duration;

use crate::scene::{Reply, Scene, page, script};
use crate::sockets::SocketServer;

const POST: &str = "fetch('/write', {method: 'POST', body: 'x'}).catch(() => {})";

fn no_write_arrived(scene: &Scene) {
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!([&scene.baseline, &scene.target, &scene.third].map(|site| site.take_writes()).concat(), [""; 0]);
}

/// A page that runs `code` in itself, a foreign frame, a popup, and each kind of worker. Each then asks for `/ran`.
fn everywhere(scene: &Scene, code: &str) {
    let code = format!("{code}; fetch('/ran')");
    scene.third.serve("/frame", page(&format!("<script>{code}</script>")));
    scene.serve("/popup", page(&format!("<script>{code}</script>")));
    scene.serve("/worker.js", script(&code));
    scene.serve("/outer.js", script("new Worker('/worker.js')"));
    let start = "new Worker('/worker.js'); new Worker('/outer.js'); new SharedWorker('/worker.js'); \
                 navigator.serviceWorker.register('/worker.js'); open('/popup')";
    scene.serve(
        "/",
        page(&format!("<iframe src='{}/frame'></iframe><script>{code}; {start}</script>", scene.third.url)),
    );
}

#[test]
fn no_frame_worker_or_popup_can_write() {
    let scene = Scene::new();
    everywhere(&scene, &format!("setTimeout(() => {POST}, 50)"));
    scene.journey("open ./\nwait 500\nget title");
    scene.compare(&[]).exits(1).says("Blocked POST").says("--writable '**/write'");
    no_write_arrived(&scene);
}

#[test]
fn no_frame_worker_or_popup_can_send_on_a_socket() {
    let scene = Scene::new();
    let server = SocketServer::start("", "");
    everywhere(
        &scene,
        &format!("self.live = new WebSocket('{}/live'); live.onopen = () => live.send('order')", server.url),
    );
    scene.journey("open ./\nwait 2000\nget title");
    scene.run(&["run", &scene.target.url]).exits(0).says("WebSocket message");
    let ran = scene.target.take_requests().iter().filter(|request| request.path == "/ran").count();
    assert_eq!((ran, server.take_messages()), (6, vec![]));

    scene.run(&["run", &scene.target.url, "--allow-writes"]).exits(0);
    assert!(!server.take_messages().is_empty());
}

#[test]
fn a_page_cannot_get_a_sockets_own_send_from_a_new_frame() {
    let scene = Scene::new();
    let server = SocketServer::start("", "");
    let code = format!(
        "const live = new WebSocket('{}/live');
         live.onopen = () => document.body.appendChild(document.createElement('iframe')).contentWindow.WebSocket.prototype.send.call(live, 'order')",
        server.url
    );
    scene.serve("/", page(&format!("<h1>Teas</h1><script>{code}</script>")));
    scene.journey("open ./\nwait 1000\nexpect count iframe 1");
    scene.run(&["run", &scene.target.url]).exits(0);
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(server.take_messages(), [""; 0]);
}

#[test]
fn a_form_is_not_posted_unless_its_url_is_writable() {
    let scene = Scene::new();
    scene.serve("/", page("<form method=post action='/order?from=home'><button>Order</button></form>"));
    scene.serve("/order", page("<h1>Thanks</h1>"));
    scene.journey("open ./\nclick button\nget text h1");
    scene.compare(&[]).exits(1).says("--writable '**/order?*'");
    no_write_arrived(&scene);

    // What wrote is never read again, though it differs.
    scene.target.serve("/order", page("<h1>Thank you</h1>"));
    scene.compare(&["--writable", "**/order?*"]).exits(1).says("Thank you");
    assert_eq!(scene.target.take_writes(), ["POST /order?from=home"]);
}

#[test]
fn beacons_and_third_party_writes_are_listed_without_failing() {
    let scene = Scene::new();
    let code = format!(
        "navigator.sendBeacon('/stats', 'x'); fetch('{}/t', {{method: 'POST'}}).catch(() => {{}})",
        scene.third.url
    );
    scene.serve(
        "/",
        page(&format!(
            "<script>{code}; addEventListener('pagehide', () => navigator.sendBeacon('/bye', 'x'))</script>"
        )),
    );
    scene.write("pages.txt", "/\n/?again\n/?and-again");
    scene
        .compare(&["--pages", "pages.txt", "--parallel", "1"])
        .exits(0)
        .says("/stats")
        .says("blocked write: POST http://127.0.0.2");
    no_write_arrived(&scene);
}

#[cfg(unix)]
#[test]
fn killing_the_run_lets_no_write_out() {
    let scene = Scene::new();
    let code =
        format!("setInterval(() => {POST}, 5); addEventListener('pagehide', () => navigator.sendBeacon('/bye', 'x'))");
    scene.third.serve("/frame", page(&format!("<script>{code}; fetch('/ran')</script>")));
    scene.serve("/", page(&format!("<iframe src='{}/frame'></iframe>", scene.third.url)));
    scene.journey("open ./\nwait 60000");
    let mut run = scene.command(&["run", &scene.target.url]).stdout(std::process::Stdio::null()).spawn().unwrap();
    while scene.third.take_requests().iter().all(|request| request.path != "/ran") {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    std::thread::sleep(Duration::from_secs(1));
    no_write_arrived(&scene);
}

#[test]
fn a_sites_headers_do_not_follow_a_redirect_to_another_origin() {
    let scene = Scene::new();
    scene.serve("/", page("<img alt='' src='/moved'><h1>Teas</h1>"));
    scene.serve("/moved", Reply::redirect(&format!("{}/image", scene.third.url)));
    scene.journey("open ./\nget title");
    scene.compare(&["--header", "x-bypass: open-sesame"]).exits(0);
    assert!(scene.target.take_requests().iter().all(|request| request.header("x-bypass") == "open-sesame"));
    let elsewhere = scene.third.take_requests();
    assert!(!elsewhere.is_empty() && elsewhere.iter().all(|request| request.header("x-bypass").is_empty()));
    assert!(elsewhere.iter().all(|request| request.header("user-agent").contains("journeys/")));
}

#[test]
fn an_allow_list_holds_in_frames_and_workers() {
    let scene = Scene::new();
    scene.serve("/worker.js", script(&format!("fetch('{}/data').catch(() => postMessage(0))", scene.third.url)));
    scene.serve(
        "/",
        page(&format!("<iframe src='{}/frame'></iframe><script>new Worker('/worker.js')</script>", scene.third.url)),
    );
    scene.journey("open ./\nget title");
    scene.compare(&["--allow", "127.0.0.1"]).exits(0).says("refused host: 127.0.0.2");
    assert!(scene.third.take_requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_served_folder_exposes_nothing_outside_or_hidden() {
    let scene = Scene::new();
    scene.write("secret.txt", "outside");
    scene.write("site/.env", "hidden");
    scene.write("site/about.html", "public");
    std::os::unix::fs::symlink(scene.root.join("secret.txt"), scene.root.join("site/link.txt")).unwrap();
    let refused = ["/link.txt", "/..%2fsecret.txt", "/%2e%2e/secret.txt", "/.env"];
    let requests = refused.map(|path| format!("###\n# @expect status 404\nGET {path}\n")).concat();
    scene.write("http/folder.http", requests + "###\n# @expect status 200\nGET /about\n");
    scene.run(&["run", "site"]).exits(0);
}

#[test]
fn a_sites_cookies_do_not_reach_another_port_of_its_host() {
    let scene = Scene::new();
    scene.serve("/", page(&format!("<img alt='' src='{}/logo'>", scene.baseline.url)));
    scene.write(
        "journeys.toml",
        format!("[sites.edge]\nurl = '{}'\ncookies = {{ sid = 'open-sesame' }}", scene.target.url),
    );
    scene.journey("open ./");
    scene.run(&["run", "edge"]).exits(0);
    assert_eq!(scene.target.take_requests()[0].header("cookie"), "sid=open-sesame");
    assert_eq!(scene.baseline.take_requests()[0].header("cookie"), "");
}

#[test]
fn a_retry_repeats_no_write_that_worked() {
    let scene = Scene::new();
    scene.write("journeys/compare/order.http", "# @expect status 200\nPOST /order");
    scene.baseline.serve("/order", page("Thanks"));
    scene.compare(&["--allow-writes", "--retries", "2"]).exits(1);
    assert_eq!(scene.baseline.take_writes(), ["POST /order"]);
}

#[test]
fn checking_links_follows_none_that_may_act() {
    let scene = Scene::new();
    scene.serve("*", page("<a href=/users/5/delete>Ada</a>"));
    scene.journey("open /\nlinks");
    scene.compare(&["--header", "Authorization: Bearer kettle"]).exits(0).says("may act");
    assert!(scene.target.take_requests().iter().all(|request| request.path == "/"));
}

#[test]
fn text_from_a_page_is_no_command_to_a_ci_system() {
    let mut scene = Scene::new();
    scene.env.push(("GITHUB_ACTIONS", "true".into()));
    let forged = "<pre>##[error]a ##vso[task.complete] ##teamcity[message]\n::add-mask::b</pre>";
    scene.serve_each("/", page("<pre>Teas</pre>"), page(forged));
    scene.journey("open ./\nsnapshot\nget text pre\nexpect --timeout 1 text pre Teas");
    let ran = scene.compare(&["-v"]).exits(1).says("task.complete");
    let ran = ran.never_says("##[").never_says("##vso[").never_says("##teamcity[");
    assert!(!ran.said.lines().any(|line| line.trim_start().starts_with("::add-mask")), "{}", ran.said);
}

#[test]
fn a_rule_for_such_text_works_as_printed() {
    let scene = Scene::new();
    scene.serve_each("/", page("<h1>Teas</h1>"), page("<h1>##[error] ##vso[task.complete]</h1>"));
    scene.journey("open ./\nsnapshot");
    let said = scene.compare(&[]).exits(1).said;
    let suggestion = said.lines().map(str::trim).skip_while(|line| !line.starts_with("## ")).take(2);
    scene.rules(&suggestion.collect::<Vec<_>>().join("\n"));
    scene.compare(&[]).exits(0);
}
