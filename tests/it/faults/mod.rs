//! Hostile pages, dying browsers, signals, full disks and other people's files.

mod both_chromes;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(unix)]
mod remote_browsers;

use crate::scene::{Scene, json, page};

#[test]
fn a_page_that_crashes_its_renderer_fails_alone() {
    let mut scene = Scene::new();
    scene.env.push(("JOURNEYS_CHROME_FLAGS", "--js-flags=--max-old-space-size=32".into()));
    scene.serve("/greedy", page("<script>const all = []; for (;;) all.push(new Array(1e5).fill({}))</script>"));
    let odd = "<script>alert(1); confirm(2); console.log('\\ud83d'); document.title = '\\udc00'; let e = document.documentElement;\
               for (let i = 0; i < 400; i++) e = e.appendChild(document.createElement('article'))</script>";
    scene.serve_each("/odd", page(&format!("{odd}Hi")), page(&format!("{odd}Hello")));
    scene.write("pages.txt", "greedy\nodd");
    scene
        .compare(&["--pages", "pages.txt"])
        .exits(3)
        .says("/greedy: open")
        .says("crashed")
        .says("Hello")
        .says("dismissed dialog: alert");
}

#[test]
fn a_missing_browser_names_the_command_that_installs_one() {
    let mut scene = Scene::new();
    scene.journey("open ./");
    scene.env.push(("CDP_CHROME", "/no/such/chrome".into()));
    scene.compare(&[]).exits(3).says("CDP_CHROME").says("journeys browser install");
    scene.env.push(("CDP_CHROME", "false".into()));
    scene.compare(&[]).exits(3).says("Chrome did not start");
}

#[test]
fn clearing_artifacts_spares_what_the_run_did_not_write() {
    let scene = Scene::new();
    scene.serve_each("*", page("<h1>Teas</h1>"), page("<h1>Pots</h1>"));
    scene.write("pages.txt", "one\ntwo\n..%2f..%2f..%2fescape?x=/../..");
    scene.write(".gitignore", "target\n");
    scene.write("pages/one/notes.txt", "mine");
    scene.compare(&["--pages", "pages.txt", "--artifacts", "."]).exits(1);
    assert_eq!(
        scene.files().iter().filter(|file| file.starts_with("pages/") && file.ends_with(".diff.png")).count(),
        3
    );
    scene.write("pages/two/page.diff.png", "edited");

    scene.serve("*", page("<h1>Teas</h1>"));
    scene.compare(&["--pages", "pages.txt", "--artifacts", "."]).exits(0);
    let mut left: Vec<String> = scene.files().into_iter().filter(|file| file.starts_with("pages/")).collect();
    left.sort();
    assert_eq!(left, ["pages/one/notes.txt", "pages/two/page.diff.png"]);
    assert_eq!(scene.read(".gitignore"), "target\n");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit_with_the_true_verdict() {
    let scene = Scene::new();
    scene.serve_each("/", json("1"), json("2"));
    scene.write("journeys/compare/home.http", "GET /");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = scene.command(&["compare", &scene.baseline.url, &scene.target.url]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(1), "".into()));
}

#[cfg(unix)]
#[test]
fn a_rule_file_that_cannot_be_written_whole_stays_as_it_was() {
    let scene = Scene::new();
    scene.serve_each("/", json("1"), json("2"));
    scene.write("journeys/compare/home.http", "GET /");
    scene.rules("include? //rules/compare/home.differences");
    let rules = "# Kept by hand.\n".repeat(20_000);
    scene.write("rules/compare/home.differences", &rules);
    // A limit on file size fails a write halfway, as a full disk does.
    let limited = "trap '' XFSZ; ulimit -f 200; exec \"$@\"";
    let arguments = [
        "-c",
        limited,
        "sh",
        env!("CARGO_BIN_EXE_journeys"),
        "compare",
        &scene.baseline.url,
        &scene.target.url,
        "--record",
    ];
    let output = std::process::Command::new("sh").args(arguments).current_dir(&scene.root).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    assert_eq!(scene.read("rules/compare/home.differences"), rules);
    assert_eq!(scene.files().iter().filter(|file| file.starts_with("rules/")).count(), 1);
}

#[test]
fn input_past_a_limit_is_refused_or_compared_more_coarsely() {
    let scene = Scene::new();
    let nested = |value: &str| json(&format!("{}{value}{}", "[".repeat(100_000), "]".repeat(100_000)));
    scene.serve_each("/", nested("1"), nested("2"));
    scene.write("journeys/compare/home.http", "GET /");
    scene.rules(r"ignore text /^(\[+)+\1x$/");
    scene.compare(&["--noise", "fail"]).exits(1).says("changed text");
    std::fs::File::create(scene.root.join("journeys/compare/home.differences")).unwrap().set_len(1 << 30).unwrap();
    scene.compare(&[]).exits(2).says("home.differences:1: the file is over the limit of 64 MB");
}

#[test]
fn a_report_of_the_users_own_is_not_overwritten() {
    let scene = Scene::new();
    scene.write("journeys/compare/teas.http", "GET /teas");
    scene.write("docs/report.html", "mine");
    scene.compare(&["--artifacts", "docs"]).exits(2).says("docs/report.html is not from a run");
    assert_eq!(scene.read("docs/report.html"), "mine");

    scene.compare(&["--artifacts", "out"]).exits(0);
    scene.write("out/report.html", "restored from a cache");
    scene.compare(&["--artifacts", "out"]).exits(0);
}
