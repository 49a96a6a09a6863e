//! The ways out of a page that are no ordinary request.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, UdpSocket};
use std::process::{Command, Stdio};

use super::everywhere;
use crate::scene::{Scene, page};

fn udp_listener() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

fn got_a_packet(socket: &UdpSocket) -> bool {
    socket.recv(&mut [0; 2048]).is_ok()
}

#[test]
fn no_frame_worker_or_popup_can_open_a_web_transport() {
    let scene = Scene::new();
    let server = udp_listener();
    let address = format!("https://{}/live", server.local_addr().unwrap());
    everywhere(&scene, &format!("new WebTransport('{address}?key=1').ready.catch(() => {{}})"));
    scene.journey("open ./\nwait 2000\nget title");
    scene.run(&["run", &scene.target.url]).exits(0).says(&format!("WebTransport {address}"));
    let ran = scene.target.take_requests().iter().filter(|request| request.path == "/ran").count();
    assert_eq!((ran, got_a_packet(&server)), (6, false));

    scene.run(&["run", &scene.target.url, "--allow-writes"]).exits(0);
    assert!(got_a_packet(&server));
}

#[test]
fn webrtc_reaches_no_server() {
    let scene = Scene::new();
    let (stun, turn) = (udp_listener(), TcpListener::bind("127.0.0.1:0").unwrap());
    turn.set_nonblocking(true).unwrap();
    let servers = format!(
        "{{iceServers: [{{urls: 'stun:{}'}}, {{urls: 'turn:{}?transport=tcp', username: 'a', credential: 'b'}}]}}",
        stun.local_addr().unwrap(),
        turn.local_addr().unwrap()
    );
    let code = format!(
        "const later = new webkitRTCPeerConnection(); later.setConfiguration({servers});
        const all = [later, new RTCPeerConnection({servers}), new frames[0].RTCPeerConnection({servers})];
        for (const connection of all) {{ connection.createDataChannel('chat'); connection.setLocalDescription() }}
        document.title = 'Calling'"
    );
    scene.serve("/", page(&format!("<iframe></iframe><script>{code}</script>")));
    scene.journey("open ./\nwait 1500\nexpect title Calling");
    scene.run(&["run", &scene.target.url]).exits(0).says("WebRTC connection");
    assert!(!got_a_packet(&stun) && turn.accept().is_err());

    scene.run(&["run", &scene.target.url, "--allow-writes"]).exits(0);
    assert!(got_a_packet(&stun));
}

/// Chrome sends reports only to a server with a certificate that it trusts. This one prints its port, then each write.
const REPORTING_SITE: &str = r#"
const fs = require("fs");
const options = { key: fs.readFileSync("site.key"), cert: fs.readFileSync("site.pem") };
const upload = `backgroundFetch.fetch("upload" + Math.random(), new Request("/background", { method: "POST", body: "x" }))`;
const worker = `onmessage = () => registration.${upload}`;
const server = require("https").createServer(options, (request, response) => {
  if (request.method !== "GET") console.log(request.url);
  const origin = `https://${request.headers.host}`;
  response.writeHead(200, {
    "content-type": request.url.endsWith(".js") ? "text/javascript" : "text/html",
    "report-to": JSON.stringify({ group: "errors", max_age: 600, endpoints: [{ url: `${origin}/nel` }] }),
    nel: JSON.stringify({ report_to: "errors", max_age: 600, success_fraction: 1 }),
    "reporting-endpoints": `policy="${origin}/report-to"`,
    "content-security-policy": "img-src 'none'; report-to policy",
    "content-security-policy-report-only": "img-src 'none'; report-uri /report-uri",
  });
  response.end(request.url === "/worker.js" ? worker : request.url !== "/" ? "" : `<img src=/logo><a ping=/ping href=#top>Top</a><script>
    document.links[0].click();
    navigator.serviceWorker.register("/worker.js");
    navigator.serviceWorker.ready
      .then((registration) => (registration.active.postMessage("go"), registration.${upload}))
      .finally(() => (document.title = "Tried"));
  </script>`);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", () => process.exit());
"#;

/// The paths that full Chrome writes to during a run with these flags.
fn writes_of_full_chrome(flags: &[&str]) -> Vec<String> {
    let mut scene = Scene::new();
    let new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let authority = format!("{new_key} -subj /CN=authority -keyout ca.key -out ca.pem");
    let site = format!(
        "{new_key} -subj /CN=shop -CA ca.pem -CAkey ca.key -keyout site.key -out site.pem \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    );
    for arguments in [authority, site] {
        let made = Command::new("openssl").args(arguments.split_whitespace()).current_dir(&scene.root).output();
        assert!(made.unwrap().status.success());
    }
    let mut node = Command::new("node");
    node.args(["-e", REPORTING_SITE]).current_dir(&scene.root).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = node.spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let port = lines.next().unwrap();

    let full_chrome = ["chromium", "google-chrome"].iter().find_map(|name| which::which(name).ok()).unwrap();
    scene.env.push(("CDP_CHROME", full_chrome.display().to_string()));
    scene.env.push(("JOURNEYS_CHROME_FLAGS", "--short-reporting-delay".into()));
    scene.write("journeys.toml", format!("[sites.edge]\nurl = 'https://127.0.0.1:{port}'\nca-file = 'ca.pem'"));
    // Granting one permission replaces all that were set before.
    scene.journey("open /\nexpect title Tried\nwait 1000\nset geo 52.4 4.9\nopen /\nexpect title Tried\nwait 1000");
    scene.run(&[&["run", "edge"], flags].concat()).exits(0);
    // This closes the server's input, at which it ends.
    server.wait().unwrap();
    lines.collect()
}

#[test]
fn full_chrome_sends_no_report_ping_or_background_fetch() {
    assert_eq!(writes_of_full_chrome(&[]), [""; 0]);
    let unguarded = writes_of_full_chrome(&["--allow-writes"]);
    for path in ["/nel", "/report-to", "/report-uri", "/ping", "/background"] {
        assert!(unguarded.iter().any(|written| written == path), "{path} is not in {unguarded:?}");
    }
}
