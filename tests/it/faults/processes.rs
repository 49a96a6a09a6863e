use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::scene::{Scene, Site, page};

fn descendants(pid: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let listed: String = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok()).collect();
    listed
        .split_whitespace()
        .map(|child| child.parse().unwrap())
        .flat_map(|child| [vec![child], descendants(child)].concat())
        .collect()
}

fn is_alive(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn signal(name: &str, pid: u32) {
    Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).stderr(Stdio::null()).status().unwrap();
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let came_true = (0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        holds()
    });
    assert!(came_true);
}

fn start_until_it_asks_for(scene: &Scene, site: &Site, path: &str) -> Child {
    let run = scene.command(&["run", &site.url, "--parallel", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    eventually(|| site.take_requests().iter().any(|request| request.path == path));
    run
}

fn scene_with_own_temporary_folder() -> Scene {
    let mut scene = Scene::new();
    scene.write("tmp/.keep", "");
    scene.env.push(("TMPDIR", scene.root.join("tmp").to_string_lossy().into_owned()));
    scene.serve("*", page("<h1>Teas</h1>"));
    scene.write("journeys/a.journey", "open quick");
    scene
}

fn profiles(scene: &Scene) -> usize {
    scene.files().iter().filter(|file| file.ends_with("journeys.lock")).count()
}

#[test]
fn an_interrupted_run_reports_what_finished_and_leaves_nothing_behind() {
    let scene = scene_with_own_temporary_folder();
    scene.write("journeys/b.journey", "open slow\nwait 600000");
    for name in ["INT", "TERM"] {
        let run = start_until_it_asks_for(&scene, &scene.target, "/slow");
        let browser = descendants(run.id());
        signal(name, run.id());
        let output = run.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert!(String::from_utf8_lossy(&output.stdout).contains("interrupted"));
        assert_eq!(scene.report().outcomes.iter().map(|outcome| &*outcome.id).collect::<Vec<_>>(), ["a"]);
        eventually(|| !browser.iter().copied().any(is_alive));
        assert_eq!(profiles(&scene), 0);
    }
}

#[test]
fn a_killed_run_takes_its_browser_along_and_the_next_sweeps_its_profile() {
    let scene = scene_with_own_temporary_folder();
    scene.write("journeys/b.journey", "open slow\nwait 600000");
    let mut run = start_until_it_asks_for(&scene, &scene.target, "/slow");
    let browser = descendants(run.id());
    run.kill().unwrap();
    run.wait().unwrap();
    eventually(|| !browser.iter().copied().any(is_alive));
    assert_eq!(profiles(&scene), 1);
    scene.run(&["run", &scene.target.url, "--only", "a"]).exits(0);
    assert_eq!(profiles(&scene), 0);
}

#[test]
fn a_browser_that_dies_is_started_again() {
    let scene = scene_with_own_temporary_folder();
    scene.write("journeys/b.journey", "open slow\nexpect --timeout 600000 title Again");
    scene.write("journeys/c.journey", "open quick");
    let run = start_until_it_asks_for(&scene, &scene.target, "/slow");
    scene.target.serve("/slow", page("<script>document.title = 'Again'</script>"));
    let is_chrome = |pid: &u32| {
        std::fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.contains("--user-data-dir"))
    };
    descendants(run.id()).into_iter().filter(is_chrome).for_each(|pid| signal("KILL", pid));
    let output = run.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(scene.report().outcomes.len(), 3);
}
