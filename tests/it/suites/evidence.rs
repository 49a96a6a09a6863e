use std::sync::atomic::{AtomicBool, Ordering};

use super::{FAILING_PING, PING, on_target, paths_asked, shop, statuses};
use crate::scene::{json, page};

#[test]
fn a_failure_reaches_the_terminal_junit_and_github() {
    let mut scene = shop();
    scene.env.extend([("GITHUB_ACTIONS", "true".into()), ("GITHUB_STEP_SUMMARY", "summary.md".into())]);
    scene.write("journeys/shop/home.journey", "open /\nexpect --timeout 1 text h1 <Coffees>");
    scene.write("http/good.http", PING);
    scene.write("http/order.http", format!("# @mutates\n{PING}"));
    let ran = on_target(&scene, "run", &["--junit", "out/junit.xml"]).exits(1).says("found \"Teas\"").says("open /");
    ran.says("::error ").says("file=journeys/shop/home.journey,line=2");
    let junit = scene.read("out/junit.xml");
    for part in ["tests=\"3\"", "<failure", "<skipped", "&lt;Coffees&gt;"] {
        assert!(junit.contains(part), "no {part} in {junit}");
    }
    assert!(scene.read("summary.md").contains("| shop/home | failed |"));
    assert!(scene.files().iter().all(|file| !file.ends_with(".png")));
}

#[test]
fn screenshots_a_video_and_a_timeline_are_kept_on_request() {
    let scene = shop();
    scene.target.serve("/", page("<script>console.log('ready')</script>"));
    scene.write("journeys/home.journey", "open /\nget title\nexpect --timeout 1 title Cafe");
    on_target(&scene, "run", &["--screenshot-on-failure", "--auto-screenshot", "--video"]).exits(1);
    let folder = scene.root.join(".artifacts/journeys/home");
    for name in ["steps/001.png", "steps/002.png", "failure.png"] {
        assert_eq!(image::image_dimensions(folder.join(name)).unwrap(), (1280, 800));
    }
    assert!(std::fs::read(folder.join("video.webm")).unwrap().starts_with(b"\x1a\x45\xdf\xa3"));
    let timeline = scene.report().outcomes.remove(0).timeline;
    for part in ["open /", "(Document) 200", "[log] ready"] {
        assert!(timeline.iter().any(|event| event.text.contains(part)), "no {part} in {timeline:?}");
    }
}

#[test]
fn a_video_without_ffmpeg_is_a_usage_error() {
    let mut scene = shop();
    scene.env.push(("PATH", String::new()));
    scene.write("journeys/home.journey", "open /");
    on_target(&scene, "run", &["--video"]).exits(2).says("needs ffmpeg");
}

#[test]
fn a_pass_on_a_retry_is_flaky() {
    let scene = shop();
    let is_warm = AtomicBool::new(false);
    scene
        .target
        .answer("/cold", move |_| json("{}").status(if is_warm.swap(true, Ordering::SeqCst) { 200 } else { 503 }));
    scene.write("http/cold.http", "# @expect status 200\nGET {{host}}/cold");
    on_target(&scene, "run", &["--retries", "2"]).exits(0).says("flaky");
    assert_eq!(paths_asked(&scene).len(), 2);
    scene.write("http/cold.http", FAILING_PING);
    on_target(&scene, "run", &["--retries", "2"]).exits(1);
    assert_eq!(paths_asked(&scene).len(), 3);
}

#[test]
fn fail_fast_begins_nothing_after_a_failure() {
    let scene = shop();
    scene.write("http/a.http", FAILING_PING);
    scene.write("http/b.http", PING);
    on_target(&scene, "run", &["--fail-fast", "--parallel", "1"]).exits(1).says("--fail-fast");
    assert_eq!(statuses(&scene), ["http/a Failed"]);
}

#[test]
fn earlier_reports_tell_what_broke_and_what_was_fixed() {
    let scene = shop();
    scene.write("http/a.http", FAILING_PING);
    scene.write("http/b.http", PING);
    on_target(&scene, "run", &["--artifacts", "history/1"]).exits(1);
    scene.write("http/a.http", PING);
    scene.write("http/b.http", FAILING_PING);
    on_target(&scene, "run", &["--history", "history"]).exits(1);
    let trends: Vec<String> = scene.report().outcomes.iter().map(|it| format!("{:?}", it.trend.unwrap())).collect();
    assert_eq!(trends, ["Fixed", "NewlyFailing"]);
}
