use std::fs::File;

use super::{PING, on_target, shop};
use crate::scene::{Scene, json, page};

const VERIFIED: &str = ".snapshots/journeys/shop/home.verified.journey";

fn files_with(scene: &Scene, part: &str) -> Vec<String> {
    let names = scene.files().into_iter().filter(|path| path.contains(part));
    let mut names: Vec<String> = names.map(|path| path.rsplit('/').next().unwrap().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn a_transcript_fails_until_it_is_accepted_and_again_when_the_page_changes() {
    let scene = shop();
    scene.write("journeys/shop/home.journey", "open /\nsnapshot");
    on_target(&scene, "test", &[]).exits(1).says(VERIFIED).says("journeys review");
    scene.run(&["accept", "shop/hom"]).exits(2);
    scene.run(&["accept", "shop/home"]).exits(0);
    let accepted = scene.read(VERIFIED);
    assert_eq!(accepted, "## snapshot\nurl: {origin}/\n- heading \"Teas\" [level=1]\n");
    scene.write(VERIFIED, format!("\u{feff}{}", accepted.replace('\n', "\r\n")));
    on_target(&scene, "test", &[]).exits(0);

    scene.target.serve("/", page("<h1>Coffees</h1>"));
    on_target(&scene, "test", &[]).exits(1).says("Coffees");
    scene.run(&["reject", "--all"]).exits(0);
    assert!(scene.read(VERIFIED).contains("Teas") && files_with(&scene, ".received.").is_empty());
}

#[test]
fn snapshot_accept_writes_variants_but_never_in_ci_or_after_a_failure() {
    let mut scene = shop();
    scene.write("http/my ping.http", PING);
    scene.write("http/wrong.http", super::FAILING_PING);
    scene.env.extend([("SNAPSHOT_ACCEPT", "1".into()), ("CI", "true".into())]);
    on_target(&scene, "test", &[]).exits(1);
    assert!(files_with(&scene, ".verified.").is_empty());
    scene.env.pop();
    on_target(&scene, "test", &[]).exits(1);
    scene.env.pop();
    let only = ["--only", "http/my ping"];
    on_target(&scene, "test", &only).exits(0);
    on_target(&scene, "test", &[&only[..], &["--variant", "linux"]].concat()).exits(1);
    scene.run(&["accept", "http/my ping"]).exits(0);
    assert_eq!(files_with(&scene, ".verified."), ["my_ping.linux.verified.responses", "my_ping.verified.responses"]);
}

#[test]
fn scrubbers_hide_what_varies_and_orphans_are_listed() {
    let scene = shop();
    scene.write("journeys.toml", "[[scrubbers]]\nregex = '(order) \\d+'\nreplacement = '$1 N'");
    scene.target.serve("/", page("<p>Your order 4711</p>"));
    scene.write("journeys/shop/home.journey", "open /\nget text p\nsnapshot -c");
    let tree = "## snapshot -c\nurl: {origin}/\n- paragraph\n  - StaticText \"Your order N\"\n";
    scene.write(VERIFIED, format!("## get text p\nurl: {{origin}}/\n> Your order N\n\n{tree}"));
    scene.write(".snapshots/journeys/shop/home.linux.verified.journey", "");
    scene.write(".snapshots/journeys/shop/home.verified.responses", "");
    scene.write(".snapshots/journeys/shop/gone.verified.journey", "");
    let ran = on_target(&scene, "test", &[]).exits(0).says("gone.verified.journey is an orphan");
    ran.says("home.verified.responses is an orphan").never_says("linux");
}

#[test]
fn two_files_may_not_share_a_transcript() {
    let scene = shop();
    scene.write("http/thé.http", PING);
    scene.write("http/thè.http", PING);
    on_target(&scene, "test", &[]).exits(2).says("http/thé.http").says("http/thè.http");
}

#[test]
fn review_takes_its_answers_from_standard_input() {
    let scene = shop();
    scene.target.serve("/", json("{\"tea\": 1}"));
    for name in ["a", "b", "c", "d"] {
        scene.write(&format!("http/{name}.http"), PING);
    }
    scene.run(&["review"]).exits(0).says("No transcript is waiting");
    on_target(&scene, "test", &[]).exits(1);
    scene.write("answers", "a\r\nwhat?\nreject\ns\n");
    let output = scene.command(&["review"]).stdin(File::open(scene.root.join("answers")).unwrap()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("\n+ ") && said.contains("1 accepted, 1 rejected, 2 transcripts still waiting"), "{said}");
    assert_eq!(files_with(&scene, ".verified."), ["a.verified.responses"]);
    assert_eq!(files_with(&scene, ".received."), ["c.received.responses", "d.received.responses"]);
}
