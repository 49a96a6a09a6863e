//! Pages that are proved the same without being drawn, and pages that only seem to be.

mod mutations;
mod undrawn;

use journeys::report::Proof;

use crate::scene::{Reply, Scene, as_a_file, page, png};

fn article(rest: &str) -> Reply {
    as_a_file(page(&format!("<main>{}</main>{rest}", "<p>Each leaf is picked by hand in spring.".repeat(20))))
}

#[test]
fn each_page_stops_at_the_cheapest_rung_that_proves_it() {
    let scene = Scene::exploring();
    let sheet = |css: &str| as_a_file(Reply::new("text/css", css));
    let image = |colour| as_a_file(Reply::new("image/png", png(colour, 40)));
    scene.serve("/site.css", sheet("@import 'more.css'; .unused { background: url(missing.png) }"));
    scene.serve("/more.css", sheet("p { color: green }"));
    for path in ["/first", "/plain"] {
        scene.serve(path, article("<link rel=stylesheet href=site.css>"));
    }
    scene.serve("/scripted", article("<script>document.title = 'Teas'</script>"));
    scene.serve_each("/tooltip", article("<a href=first title=1>Home</a>"), article("<a href=first title=2>Home</a>"));
    scene.serve_each("/comment", article("<!-- Monday -->"), article("<!-- Friday -->"));
    scene.serve("/unused", article("<link rel=stylesheet href=unused.css>"));
    scene.serve_each("/unused.css", sheet("table { color: red }"), sheet("table { color: blue }"));
    scene.serve("/phone", article("<style>@media (pointer: coarse) { main { background: url(leaf.png) } }</style>"));
    scene.serve_each("/leaf.png", image([200, 255, 200]), image([200, 200, 255]));
    scene.serve("/policy", article(""));
    scene.target.serve("/policy", article("").header("x-robots-tag", "noindex"));
    scene.write("pages.txt", "first\nplain\ncomment\nscripted\ntooltip\nunused\nphone\npolicy");

    let flags = ["--pages", "pages.txt", "--parallel", "1"];
    let ran = scene.compare(&flags).exits(1).says("3 unexplained changes").says("1 page by the same files");
    ran.says("tooltip: 2").says("noindex").says("on a phone, main");
    let proofs =
        Vec::from_iter(scene.report().outcomes.into_iter().map(|outcome| (outcome.id, outcome.proof.unwrap())));
    let expected = [
        ("/comment", Proof::SameMarkup),
        ("/first", Proof::SameDocument),
        ("/phone", Proof::SameStyles),
        ("/plain", Proof::SameFiles),
        ("/policy", Proof::SameDocument),
        ("/scripted", Proof::SameDocument),
        ("/tooltip", Proof::SameDocument),
        ("/unused", Proof::SameStyles),
    ];
    assert_eq!(proofs, expected.map(|(id, proof)| (id.to_owned(), proof)));

    scene.baseline.take_requests();
    scene.write("pages.txt", "first\nplain\nscripted");
    scene.target.serve("/scripted", article("<p>New"));
    scene.compare(&[&flags[..], &["--reuse-baseline"]].concat()).exits(1).says("New");
    let visited = scene.baseline.take_requests();
    assert!(visited.iter().all(|request| !["/first", "/plain"].contains(&&*request.path)), "{visited:?}");
}

#[test]
fn a_short_page_is_proved_by_its_files_unless_it_may_stand_in_for_another() {
    let scene = Scene::exploring();
    let flags = ["--pages", "pages.txt", "--parallel", "1"];
    scene.write("pages.txt", "a\nb\nc\nd");
    for path in ["/a", "/b", "/c", "/d"] {
        scene.serve(path, as_a_file(page("<h1>Closed for stocktaking</h1>")));
    }
    scene.compare(&flags).never_says("by the same files");
    scene.serve("/b", as_a_file(page("<h1>Teas</h1>")));
    scene.serve("/d", as_a_file(page("<h1>Just a <b>moment</b></h1>")));
    scene.compare(&flags).says("1 page by the same files").says("pages behind a bot challenge: /d");
}

#[test]
fn the_first_page_of_a_run_is_read_once_if_it_is_only_old_files() {
    let scene = Scene::new();
    scene.serve_each("/teas", article("Assam"), article("Ceylon"));
    scene.write("pages.txt", "teas");
    scene.compare(&["--pages", "pages.txt"]).exits(1);
    assert_eq!(scene.target.take_requests().iter().filter(|request| request.path == "/teas").count(), 1);
}

#[test]
fn neither_a_file_that_is_kept_from_pages_nor_a_scrolled_field_is_proved_the_same() {
    let scene = Scene::new();
    let image = as_a_file(Reply::new("image/png", png([200, 0, 0], 40)));
    scene.serve("/first", article(""));
    scene.serve("/leaf", article("<img alt=Leaf src=leaf.png>"));
    scene.baseline.serve("/leaf.png", image.clone());
    scene
        .target
        .answer("/leaf.png", move |it| image.clone().status(if it.header("referer").is_empty() { 200 } else { 403 }));
    let [old, new] = [0, 30].map(|top| {
        article(&format!(
            "<textarea id=notes aria-label=Notes rows=1>a\nb\nc\nd</textarea><script>notes.scrollTop = {top}</script>"
        ))
    });
    scene.serve_each("/notes", old, new);
    scene.write("pages.txt", "first\nleaf\nnotes");
    scene.compare(&["--pages", "pages.txt", "--parallel", "1"]).exits(1).says("403").says(r#"textbox "Notes""#);
}
