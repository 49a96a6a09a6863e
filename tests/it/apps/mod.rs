//! Applications, whose content comes by POST, over a socket or from a stream.

mod false_alarms;

use crate::scene::{Reply, Scene, json, page};
use crate::sockets::SocketServer;

fn app(code: &str) -> Reply {
    page(&format!("<h1>Teas</h1><p id=o>Please wait</p><script>{code}</script>"))
}

#[test]
fn a_graphql_query_is_sent_and_a_mutation_is_not() {
    let scene = Scene::new();
    let asking = |query: &str| {
        app(&format!(
            "fetch('/graphql', {{method: 'POST', headers: {{'content-type': 'application/json'}}, body: '{{\"query\": \"{query}\"}}'}})
                .then((it) => it.json()).then((it) => o.textContent = it.name)"
        ))
    };
    scene.serve("/", asking("{ name }"));
    scene.serve_each("/graphql", json(r#"{"name": "Sencha"}"#), json(r#"{"name": "Assam"}"#));
    scene.compare(&[]).exits(1).says("Assam");
    scene.target.take_requests();
    scene.serve("/", asking("mutation { clear }"));
    scene.compare(&[]).exits(3).says("--writable '**/graphql'");
    assert_eq!(scene.target.take_writes(), [""; 0]);
}

#[test]
fn a_blocked_write_stops_a_page_only_if_it_uses_the_answer() {
    let scene = Scene::new();
    let post = "fetch('/count', {method: 'POST'})";
    let unused = [post.to_owned(), format!("{post}.then((it) => it.ok && it.json())")];
    let used = [
        format!("{post}.then((it) => it.json()).then((it) => o.textContent = it.views)"),
        format!("{post}.then((it) => it.text()).then((it) => o.textContent = it)"),
        format!("{post}.then((it) => o.textContent = it.ok ? 'Counted' : 'Lost')"),
        "const x = new XMLHttpRequest(); x.open('POST', '/count'); x.onload = () => o.append(JSON.parse(x.responseText).a); x.send()".into(),
    ];
    let pages = Vec::from_iter(unused.iter().chain(&used).enumerate().map(|(number, code)| {
        scene.serve(&format!("/{number}"), app(code));
        format!("/{number}")
    }));
    scene.write("pages.txt", pages.join("\n"));
    let ran = scene
        .compare(&["--pages", "pages.txt"])
        .exits(3)
        .says("--without '**/count'")
        .says("the same on 3 other pages");
    assert_eq!(ran.said.matches("To let it through").count(), 1);
    let failed = scene.report().outcomes.into_iter().filter(|it| !it.failures.is_empty()).map(|it| it.id);
    assert_eq!(Vec::from_iter(failed), pages[unused.len()..]);
    scene.compare(&["--pages", "pages.txt", "--without", "**/count"]).exits(0).says("blocked write: POST");
    assert_eq!(scene.target.take_writes(), [""; 0]);
}

fn over_a_socket(server: &SocketServer, path: &str, on_open: &str) -> Reply {
    let url = &server.url;
    app(&format!(
        "const s = new WebSocket('{url}{path}'); s.onopen = () => {on_open}; s.onmessage = (it) => o.textContent = it.data"
    ))
}

#[test]
fn what_a_socket_brings_is_waited_for() {
    let scene = Scene::new();
    let [old, new] = ["120 sold", "Sold out"].map(|greeting| SocketServer::start(greeting, ""));
    scene.serve_each(
        "/",
        over_a_socket(&old, "/live", "s.send('ping')"),
        over_a_socket(&new, "/live", "s.send('ping')"),
    );
    scene.compare(&["--noise", "fail"]).exits(1).says(r#""120 sold" -> "Sold out""#);
    assert_eq!(new.take_messages(), [""; 0]);
}

#[test]
fn a_page_that_must_send_on_its_socket_needs_a_flag() {
    let scene = Scene::new();
    let [old, new] = ["120 sold", "Sold out"].map(|answer| SocketServer::start("", answer));
    let serve = |path| {
        scene.serve_each("/", over_a_socket(&old, path, "s.send('draw')"), over_a_socket(&new, path, "s.send('draw')"))
    };
    serve("/stream");
    scene.compare(&[]).exits(3).says("--writable '**/stream'");
    assert_eq!(new.take_messages(), [""; 0]);
    scene.compare(&["--writable", "**/stream"]).exits(1).says(r#""120 sold" -> "Sold out""#);
    serve("/_next/webpack-hmr");
    scene.compare(&[]).exits(0);
}

#[test]
fn a_socket_keeps_to_the_allow_list() {
    let scene = Scene::new();
    let other = scene.third.url.replace("http", "ws");
    scene.serve("/", app(&format!("new WebSocket('{other}/live')")));
    scene.compare(&["--allow", "127.0.0.1"]).exits(0).says("refused host: 127.0.0.2");
    assert!(scene.third.take_requests().is_empty());
}

#[test]
fn server_sent_events_are_waited_for() {
    let scene = Scene::new();
    scene.serve("/", app("const s = new EventSource('/events'); s.onmessage = (it) => o.textContent = it.data; s.onerror = () => s.close()"));
    let events =
        |last| Reply::new("text/event-stream", format!("data: Counting\n\ndata: {last}\n\n")).pausing_before("\n\n");
    scene.serve_each("/events", events("120 sold"), events("Sold out"));
    scene.compare(&["--noise", "fail"]).exits(1).says(r#""120 sold" -> "Sold out""#);
}
