use super::{each_fails, transcript};
use crate::scene::{Reply, Scene, page};

const FORM: &str = r#"<form action=/in><input id=word name=word type=password oninput="echo.textContent = this.value; console.log(this.value)">
    </form><p id=echo></p><input id=plain>"#;

fn assert_no_file_holds(scene: &Scene, text: &str) {
    for file in scene.files() {
        let content = std::fs::read(scene.root.join(&file)).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains(text), "{text} is in {file}");
    }
}

#[test]
fn a_secret_reaches_the_page_and_no_output_or_file() {
    let mut scene = Scene::new();
    scene.env.push(("WORD", "darjeeling & \"milk\"/2".into()));
    scene.target.serve("/", page(FORM));
    let steps = "network har start\nopen /\nfill #word $env:WORD\nexpect text #echo $env:WORD\nget html #echo\nsnapshot -c\nconsole
        press Enter\nget url\nnetwork requests\nnetwork har stop all.har";
    let written = transcript(&mut scene, steps);
    assert!(written.contains("> {origin}/in?word=$env:WORD\n") && written.contains("> [log] $env:WORD\n"), "{written}");
    assert!(scene.target.take_requests().iter().any(|request| request.path.starts_with("/in?word=darjeeling")));
    assert_no_file_holds(&scene, "darjeeling");

    scene.write("journeys/steps.journey", format!("{steps}\nexpect --timeout 1 url elsewhere"));
    scene.env.extend([("GITHUB_ACTIONS", "true".into()), ("GITHUB_STEP_SUMMARY", "summary.md".into())]);
    scene
        .run(&["run", &scene.target.url, "-v", "--junit", "junit.xml"])
        .exits(1)
        .says("word=$env:WORD")
        .never_says("darjeeling");
    assert_no_file_holds(&scene, "darjeeling");
}

#[test]
fn a_secret_stays_hidden_on_a_page_with_no_charset() {
    let mut scene = Scene::new();
    scene.env.push(("WORD", "thé-darjeeling".into()));
    scene.target.serve("/", Reply::new("text/html", FORM));
    let steps = "network har start\nopen /\nfill #word $env:WORD\npress Enter\nget url\nnetwork har stop all.har";
    assert!(transcript(&mut scene, steps).contains("> {origin}/in?word=$env:WORD\n"));
    assert_no_file_holds(&scene, "darjeeling");
}

#[test]
fn tokens_inside_stored_json_are_hidden_and_the_state_beside_them_is_compared() {
    let scene = Scene::new();
    let sign_in = |word: &str, theme: &str, price: &str| {
        page(&format!(
            "<script>const state = (token) => JSON.stringify({{user: {{token}}, theme: '{theme}', price: '{price}'}});
            localStorage.app = JSON.stringify({{persisted: state('darjeeling-{word}')}});
            sessionStorage.app = btoa(state('darjeeling-2-{word}'));
            document.cookie = 'app=' + encodeURIComponent(state('darjeeling-3-{word}'))</script>"
        ))
    };
    scene.serve_each("/in", sign_in("old", "midnight-blue-2", "1,299.00"), sign_in("new", "sand-dune-2", "1,399.00"));
    let show = "<script>const stored = [JSON.parse(localStorage.app).persisted, atob(sessionStorage.app),
        decodeURIComponent(document.cookie.slice(4))].map((text) => JSON.parse(text));
        for (const {user} of stored) document.write(`<p><a href='/bill?t=${user.token}'>${user.token}</a>`);
        document.write(`<h1>${stored[0].theme}</h1><h2>${stored[0].price}</h2>`)</script>";
    scene.serve("/", page(show));
    scene.write("login.journey", "open /in");
    let site = |name: &str, url: &str| format!("[sites.{name}]\nurl = '{url}'\nlogin = 'login.journey'\n");
    scene.write("journeys.toml", site("prod", &scene.baseline.url) + &site("edge", &scene.target.url));
    scene.journey("open /\nsnapshot");
    let ran = scene.run(&["compare"]).exits(1).never_says("darjeeling").never_says("{token}");
    ran.says(r#""midnight-blue-2" -> "sand-dune-2""#).says(r#""1,299.00" -> "1,399.00""#);
    assert_no_file_holds(&scene, "darjeeling");
}

#[test]
fn a_literal_password_and_an_unusable_secret_are_refused() {
    let mut scene = Scene::new();
    scene.env.push(("SHORT", "abc".into()));
    scene.target.serve("/", page(FORM));
    each_fails(
        &scene,
        &[
            ("fill #word hunter2", "write $env:NAME"),
            ("type #word hunter2", "write $env:NAME"),
            ("fill #plain $env:NEVER_SET", "NEVER_SET is not set"),
            ("fill #plain $env:SHORT", "under 4 characters"),
        ],
    );
}
