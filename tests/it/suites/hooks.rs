use super::{FAILING_PING, on_target, paths_asked, shop, statuses};
use crate::scene::{json, page};

const CLEAN: &str = "GET {{host}}/clean\n";

#[test]
fn set_up_and_clean_up_share_the_cookies_and_not_the_reads() {
    let mut scene = shop();
    scene.env.push(("SNAPSHOT_ACCEPT", "1".into()));
    scene.target.serve("/seed", json("{}").header("set-cookie", "a=1; HttpOnly"));
    scene.target.serve("/visit", page("<script>document.cookie = 'b=2'; throw new Error('not ours')</script>"));
    scene.write("journeys/parts/seed.http", "GET {{host}}/seed");
    scene.write("journeys/parts/visit.journey", "open /visit\nget title");
    scene.write("journeys/parts/clean.http", CLEAN);
    let hooks = "# @before parts/seed.http\n# @before parts/visit.journey\n# @after parts/clean.http";
    scene.write("journeys/home.journey", format!("{hooks}\nopen /\nerrors"));
    on_target(&scene, "test", &[]).exits(0);
    assert_eq!(statuses(&scene), ["home Passed"]);
    let sent: Vec<String> =
        scene.target.take_requests().iter().map(|it| format!("{} {}", it.path, it.header("cookie"))).collect();
    assert_eq!(sent, ["/seed ", "/visit a=1", "/ a=1; b=2", "/clean a=1; b=2"]);
    assert_eq!(scene.read(".snapshots/journeys/home.verified.journey"), "## errors\nurl: {origin}/\n>\n");
}

#[test]
fn a_failed_set_up_blocks_and_clean_up_runs_whatever_happened() {
    let scene = shop();
    scene.write("journeys/wrong.http", FAILING_PING);
    scene.write("journeys/clean.http", CLEAN);
    scene.write("journeys/a.http", "# @before wrong.http\n# @after clean.http\nGET {{host}}/never");
    scene.write("journeys/b.journey", "# @after wrong.http\n# @after clean.http\nexpect --timeout 1 title Cafe");
    scene.write("journeys/c.http", "# @after wrong.http\nGET {{host}}/c");
    on_target(&scene, "run", &["--parallel", "1"])
        .exits(1)
        .says("journeys/wrong.http:")
        .says("the clean-up failed too");
    assert_eq!(statuses(&scene), ["a Blocked", "b Failed", "c Failed"]);
    assert_eq!(paths_asked(&scene), ["/", "/clean", "/", "/clean", "/c", "/"]);
}

#[test]
fn a_set_up_that_mutates_makes_its_journey_mutate() {
    let scene = shop();
    scene.write("journeys/seed.http", "# @mutates\nPOST {{host}}/seed");
    scene.write("journeys/a.http", "# @before seed.http\nGET {{host}}/");
    on_target(&scene, "run", &["--allow-all-skipped"]).exits(0).says("@mutates");
    assert!(scene.target.take_requests().is_empty());
    on_target(&scene, "run", &["--allow-mutations"]).exits(0);
    assert_eq!(scene.target.take_writes(), ["POST /seed"]);
}

#[test]
fn a_hook_that_is_missing_nested_or_outside_the_project_does_not_parse() {
    let scene = shop();
    scene.write("journeys/a.journey", "# @before gone.http\n# @after ../../away.journey\n# @after a.journey\nopen /");
    let ran = scene.run(&["check"]).exits(2).says("no file journeys/gone.http").says("journeys/a.journey:2");
    ran.says("cannot have @before or @after itself");
}

#[cfg(unix)]
#[test]
fn a_program_runs_only_when_allowed_and_is_told_the_site() {
    use std::os::unix::fs::PermissionsExt;
    let scene = shop();
    scene.write("journeys/seed.sh", "#!/bin/sh\necho $JOURNEYS_URL $JOURNEYS_ENV > told\necho no stock >&2\nexit 4");
    std::fs::set_permissions(scene.root.join("journeys/seed.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    scene.write("journeys/a.http", "# @before seed.sh\nGET {{host}}/");
    on_target(&scene, "run", &[]).exits(1).says("--allow-scripts");
    assert!(!scene.root.join("journeys/told").exists());
    on_target(&scene, "run", &["--allow-scripts"]).exits(1).says("no stock");
    assert_eq!(statuses(&scene), ["a Blocked"]);
    assert_eq!(scene.read("journeys/told"), format!("{}/ local\n", scene.target.url));
}

#[cfg(unix)]
#[test]
fn clean_up_runs_after_ctrl_c() {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let scene = shop();
    let (opened, has_opened) = std::sync::mpsc::channel();
    scene.target.answer("/", move |_| opened.send(()).map(|()| page("Teas")).unwrap());
    scene.write("journeys/clean.journey", "open /clean");
    scene.write("journeys/a.journey", "# @after clean.journey\nopen /\nwait 600000");
    let mut run = scene.command(&["run", &scene.target.url]).process_group(0).stdout(Stdio::null()).spawn().unwrap();
    has_opened.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    // As a terminal does, so that a browser in the same group would die of it.
    kill_process_group(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(3));
    assert_eq!(paths_asked(&scene), ["/", "/clean"]);
}

#[test]
fn a_set_up_runs_only_where_it_may() {
    let scene = shop();
    scene.write("journeys/wipe.http", "# @requires !env:prod\n# @mutates\nPOST /wipe");
    scene.write("journeys/home.http", "# @before wipe.http\nGET /");
    on_target(&scene, "run", &["--env", "prod", "--allow-mutations"]).exits(1).says("@requires !env:prod");
    assert_eq!(scene.target.take_writes(), [""; 0]);
}

#[test]
fn the_secrets_of_a_set_up_stay_hidden_in_what_follows_it() {
    let scene = shop();
    scene.write(".env", "KEY=kettle-4711 # for the tests\n");
    scene.serve_each("/me", page("<p>none</p>"), page("<p>kettle-4711</p>"));
    scene.write("journeys/compare/key.http", "GET /?key={{$dotenv KEY}}");
    scene.write("journeys/compare/api.http", "# @before key.http\nGET /me");
    scene.journey("# @before key.http\nopen /me\nsnapshot");
    scene.compare(&["--record"]).exits(0).never_says("kettle");
    for file in scene.files().iter().filter(|file| *file != ".env") {
        assert!(!String::from_utf8_lossy(&std::fs::read(scene.root.join(file)).unwrap()).contains("kettle"), "{file}");
    }
}
