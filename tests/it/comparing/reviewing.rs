//! `journeys review` after a comparison.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use crate::scene::{Scene, json};

const FILE: &str = "rules/changes/mine.differences";

/// `journeys review --serve`, until it is dropped.
pub struct ReviewServer {
    process: Child,
    /// `http://127.0.0.1:PORT/TOKEN/`.
    pub folder_url: String,
}

impl ReviewServer {
    pub fn start(scene: &Scene, flags: &[&str]) -> ReviewServer {
        let mut process =
            scene.command(&[&["review", "--serve"], flags].concat()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.split_whitespace().last().unwrap_or_default();
        ReviewServer { process, folder_url: url.trim_end_matches("report.html").to_owned() }
    }

    fn host_and_token(&self) -> (&str, &str) {
        self.folder_url.trim_start_matches("http://").trim_end_matches('/').split_once('/').unwrap()
    }

    /// The whole response.
    fn ask(&self, request: &str, headers: &str, body: &str) -> String {
        let mut connection = std::net::TcpStream::connect(self.host_and_token().0).unwrap();
        let length = body.len();
        write!(connection, "{request} HTTP/1.0\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for ReviewServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn after_three_changes() -> Scene {
    let scene = Scene::new();
    scene.write("journeys/compare/tea.http", "GET {{host}}/tea\n");
    scene.serve_each("/tea", json(r#"{"name":"a","price":4,"stock":1}"#), json(r#"{"name":"b","price":5,"stock":0}"#));
    scene.compare(&[]).exits(1);
    scene
}

fn review(scene: &Scene, answers: &str) -> String {
    let mut command = scene.command(&["review", "--record", FILE]);
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    let output = process.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn only_the_accepted_changes_get_rules() {
    let scene = after_three_changes();
    assert!(review(&scene, "").contains("Nothing was accepted") && !scene.root.join("rules").exists());
    assert!(review(&scene, "s\na\nq\n").contains("Failed: 2 unexplained changes"));
    let rules = scene.read(FILE);
    assert!(rules.contains("$.price") && !rules.contains("$.name") && !rules.contains("$.stock"), "{rules}");
    scene.compare(&[]).exits(1).says("2 unexplained changes");
    assert!(review(&scene, "a\na\n").contains("Passed") && scene.report().passed());
    scene.compare(&[]).exits(0);
    scene.run(&["review"]).exits(0).says("No change is waiting");
    scene.run(&["review", "--record", "rules/changes/../../x.differences"]).exits(2);
}

#[test]
fn a_changed_value_comes_with_both_bodies() {
    let scene = after_three_changes();
    let [baseline, target] = scene.report().changes.swap_remove(1).bodies.unwrap();
    assert_eq!([baseline.changed.unwrap(), target.changed.unwrap()], [r#"  "price": 4"#, r#"  "price": 5"#]);
    assert_eq!(target.below, [r#"  "stock": 0"#, "}"]);
    assert!(scene.read(".artifacts/journeys/report.html").contains(r#"<div class="ins">  &#34;price&#34;: 5</div>"#));
}

#[test]
fn nothing_is_accepted_from_a_file_with_a_failed_step() {
    let scene = after_three_changes();
    scene.write("journeys/compare/tea.http", "GET {{host}}/tea\n\n###\n# @expect status 200\nGET {{host}}/gone\n");
    scene.compare(&[]).exits(1);
    scene.run(&["review"]).exits(0).says("3 changes cannot be accepted");
}

#[test]
fn the_server_writes_only_for_its_own_page_and_only_the_rule_that_it_showed() {
    let scene = after_three_changes();
    let server = ReviewServer::start(&scene, &["--record", FILE]);
    let (host, token) = server.host_and_token();
    assert!(host.starts_with("127.0.0.1:"), "{host}");
    let own = format!("host: {host}\r\norigin: http://{host}");
    let page = server.ask(&format!("GET /{token}/report.html"), &own, "");
    let digest = page.split_once(r#"data-accept=""#).unwrap().1.split_once('"').unwrap().0;
    let (accept, chosen) = (format!("POST /{token}/accept"), format!(r#"["{digest}"]"#));

    let status = |request: &str, headers: &str, body: &str| server.ask(request, headers, body)[9..12].to_owned();
    assert_eq!(status("GET /report.html", &own, ""), "403");
    assert_eq!(status("POST /0123/accept", &own, &chosen), "403");
    assert_eq!(status(&accept, &format!("host: {host}\r\norigin: {}", scene.target.url), &chosen), "403");
    assert_eq!(status(&accept, &format!("host: {host}\r\norigin: null"), &chosen), "403");
    assert_eq!(status(&accept, "host: shop.example", &chosen), "403");
    assert_eq!(status(&format!("GET /{token}/../../journeys/compare/tea.http"), &own, ""), "404");
    assert_eq!(status(&accept, &own, &format!(r#"["{digest}", "another"]"#)), "409");
    assert!(!scene.root.join(FILE).exists());

    assert_eq!(status(&accept, &own, &chosen), "204");
    assert!(scene.read(FILE).contains("$.name") && !scene.read(FILE).contains("$.price"));
    assert_eq!(status(&accept, &own, &chosen), "409");
}
