//! Frames, dialogs, tabs and downloads, and steps that depend on what is there.

use super::{each_fails, passes};
use crate::scene::{Reply, Scene, page};

#[test]
fn steps_reach_into_frames() {
    let scene = Scene::new();
    let form = "<p style='height:900px'></p><label>Card <input></label> <button onclick=\"this.after(' Paid ' + \
                document.querySelector('input').value)\">Pay</button>";
    scene.third.serve("/pay", page(form));
    scene.serve(
        "/middle",
        page(&format!("<p>Checkout</p><iframe style='padding:20px' src='{}/pay'></iframe>", scene.third.url)),
    );
    let frame = "<p style='height:2000px'></p><iframe width=600 height=400 src=/middle></iframe>";
    scene.serve("/", page(&format!("<iframe hidden srcdoc='<button>Pay</button>'></iframe>{frame}")));
    passes(
        &scene,
        "open /\nfind label Card fill 4242\nfind role button click --name Pay\nexpect visible find text 'Paid 4242'\n\
         expect value input 4242\nscreenshot button pay.png",
    );
    scene.serve("/", page(&format!("{frame}<div id=wall style='position:fixed;inset:0'></div>")));
    each_fails(&scene, &[("find text Pay click", "covered by div#wall")]);
}

#[test]
fn a_dialog_is_accepted_with_its_text() {
    let scene = Scene::new();
    scene.serve(
        "/",
        page("<button id=a onclick=\"this.append(prompt('Name?', 'Ada'))\"></button><button id=b>Nothing</button>"),
    );
    passes(&scene, "open /\ndialog accept Bo\nclick #a\ndialog accept\nclick #a\nclick #a\nexpect text #a BoAdanull");
    each_fails(
        &scene,
        &[("dialog accept\nclick #b", "opened no dialog"), ("click #a\ndialog accept", "goes before the step")],
    );
}

#[test]
fn a_journey_moves_to_a_new_tab_and_back() {
    let scene = Scene::new();
    scene.serve("/", page("<a href=/help target=_blank>Help</a> <button onclick=\"window.open('/consent')\">Sign in</button><p id=o></p>"));
    scene.serve("/help", page("<h1>Help</h1><form method=post><button>Send</button></form>").after(300));
    scene.serve("/consent", page("<button onclick=\"opener.o.append('Welcome'); window.close()\">Agree</button>"));
    passes(
        &scene,
        "open /\nclick a\ntab 2\nexpect url **/help\nexpect text h1 Help\nscreenshot help.png\ntab 1\nclick button\ntab 3\n\
         find text Agree click\nexpect text #o Welcome",
    );
    each_fails(&scene, &[("tab 2", "the last tab is number 1"), ("click a\ntab 2\nclick button", "Blocked POST")]);
    assert_eq!(scene.target.take_writes(), [""; 0]);
}

#[test]
fn new_tabs_and_downloads_are_compared() {
    let scene = Scene::new();
    let made = |text: &str| {
        page(&format!(
            "<a id=a href=/teas.csv download>Export</a> <a id=b href=/help target=_blank>Help</a> <a id=c download=note.txt>Note</a>\
             <script>c.href = URL.createObjectURL(new Blob(['{text}']))</script>"
        ))
    };
    scene.serve("/", made("Sencha"));
    scene.serve("/teas.csv", Reply::new("text/csv", "tea,price\n"));
    scene.serve("/help", page("Help"));
    scene.journey("open ./\nclick #a\nclick #c\nclick #b");
    scene.compare(&[]).exits(0).never_says("Not covered");
    scene.target.serve("/", made("Assam"));
    scene.target.serve("/teas.csv", page("Gone").status(404));
    scene.target.serve("/help", page("Gone").status(404));
    scene.compare(&[]).exits(1).says("teas.csv, 404").says(r#""200" -> "404""#).says("note.txt, sha256");
    scene.compare(&["--record"]);
    scene.compare(&[]).exits(0);
}

#[test]
fn a_step_may_depend_on_what_is_there() {
    let scene = Scene::new();
    scene.serve_each("/", page("<h1>Teas</h1><button onclick=this.remove()>Accept</button>"), page("<h1>Teas</h1>"));
    scene.journey(
        "open ./\nif visible button\n  click button\nend\nif --not text h1 Teas\n  click #absent\nend\nsnapshot -c",
    );
    scene.compare(&[]).exits(0);
    scene.run(&["tour", "--all", "--url", &scene.target.url]).exits(0).never_says("the walk ended");
}

#[test]
fn a_journey_is_skipped_if_one_that_it_needs_did_not_pass() {
    let scene = Scene::new();
    scene.serve("/", page("<h1>Teas</h1>").after(200));
    scene.write("journeys/compare/basket.journey", "# @needs search\nopen /?basket");
    scene.write("journeys/compare/search.journey", "open /\nexpect --timeout 1 text h1 Teas");
    scene.compare(&["--only", "basket"]).exits(0).says("2 journeys");
    assert_eq!(Vec::from_iter(scene.target.take_requests().into_iter().map(|it| it.path)), ["/", "/?basket"]);
    scene.target.serve("/", page("<h1>Closed</h1>"));
    scene.compare(&["--parallel", "1"]).exits(1).says("@needs compare/search, which did not pass");
    scene.run(&["run", &scene.target.url]).exits(1).says("@needs compare/search, which did not pass");
    scene.write("journeys/compare/search.journey", "# @needs basket\nopen /");
    scene.compare(&[]).exits(2).says("search.journey:1: these @needs lead in a circle");
    scene.write("journeys/compare/search.journey", "# @needs compare/baskt\nopen /");
    scene.compare(&[]).exits(2).says("did you mean");
}

#[test]
fn text_matches_in_any_spelling_and_a_miss_names_the_nearest() {
    let scene = Scene::new();
    scene.serve(
        "/",
        page("<button id=basket>The\u{301} 5\u{a0}€</button><input value='5\u{202f}€'><a href=/>Checkout</a>"),
    );
    passes(
        &scene,
        "open /\nfind role button --name 'Thé 5 €' --exact\nfind text 'Thé 5\u{a0}€'\nexpect text button 'Thé 5 €'\nexpect value input '5 €'",
    );
    each_fails(
        &scene,
        &[
            ("find role button --name Checkout", "Nearest: link \"Checkout\""),
            ("expect --timeout 1 visible find text Chekout", "Nearest: \"Checkout\""),
            ("click #baskte", "Nearest: \"#basket\""),
        ],
    );
}

#[test]
fn a_failed_login_shows_where_it_ended() {
    let scene = Scene::new();
    scene.serve("/login", Reply::redirect("/closed?code=1"));
    scene.serve("/closed", page("<h1>Closed</h1>"));
    scene.write("journeys.toml", format!("[sites.edge]\nurl = '{}'\nlogin = 'login.journey'", scene.target.url));
    scene.write("login.journey", "open /login\nexpect --timeout 1 text h1 Welcome");
    scene.journey("open /");
    scene.run(&["run", "edge"]).exits(3).says("/closed\n").says(".artifacts/journeys/login.png");
    assert!(scene.files().contains(&".artifacts/journeys/login.png".to_owned()));
}
