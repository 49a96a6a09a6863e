//! A capture as a file.

use super::*;

pub fn unpacked(scene: &Scene) -> String {
    std::io::read_to_string(flate2::read::MultiGzDecoder::new(std::fs::File::open(scene.root.join(FILE)).unwrap()))
        .unwrap()
}

#[test]
fn a_capture_is_whole_or_not_written_and_replaces_only_another() {
    let scene = Scene::new();
    let words = "Green tea. ".repeat(80);
    scene.target.serve("*", file("text/html", format!("<a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a> {words}")));
    scene.write(FILE, "My notes");
    capture(&scene, &[]).exits(2).says("is not a capture");
    compare(&scene, &[]).exits(2).says("before.warc.gz is not a capture");
    std::fs::remove_file(scene.root.join(FILE)).unwrap();
    capture(&scene, &[]).exits(0);
    assert_eq!(unpacked(&scene).matches(&words).count(), 1);
    compare(&scene, &[]).exits(0).says("3 pages by the same files");

    let whole = std::fs::read(scene.root.join(FILE)).unwrap();
    scene.target.serve("/", page("Down").status(503));
    capture(&scene, &[]).exits(3).says("before.warc.gz was not written");
    assert_eq!(std::fs::read(scene.root.join(FILE)).unwrap(), whole);
    assert_eq!(Vec::from_iter(scene.files().into_iter().filter(|name| !name.starts_with(".artifacts"))), [FILE]);
    scene.write(FILE, &whole[..whole.len() - 1]);
    compare(&scene, &[]).exits(2).says("before.warc.gz is cut short or damaged");
}

#[test]
fn a_capture_of_version_1_still_opens() {
    let scene = Scene::new();
    let released = |path: &str| format!("{}/tests/released/{path}", env!("CARGO_MANIFEST_DIR"));
    let compare_with = |site| scene.run(&["compare", &released("0.4.0/prod.warc.gz"), &released(site), "--no-explore"]);
    compare_with("0.2.0/prod").exits(0);
    compare_with("0.2.0/edge").exits(1).says("new page");
}
