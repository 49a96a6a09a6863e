//! Pages behind a sign-in form or a bot challenge.

use std::sync::Arc;

use super::*;

const FORM: &str = "<form><input type=password aria-label=Password><button>Sign in</button></form>";

fn compare_signed_in(scene: &Scene, pages: &str) -> crate::scene::Ran {
    let site = |name, url| format!("[sites.{name}]\nurl = '{url}'\nlogin = 'login.http'\n");
    scene.write("journeys.toml", site("prod", &scene.baseline.url) + &site("edge", &scene.target.url));
    scene.write("login.http", "POST /session");
    scene.write("pages.txt", pages);
    scene.run(&["compare", "--pages", "pages.txt", "--image-diff", "off", "--parallel", "1"])
}

#[test]
fn a_session_that_lapses_is_renewed() {
    let scene = Scene::new();
    scene.serve("/login", page(FORM));
    for (site, price) in [(&scene.baseline, "Four"), (&scene.target, "Forty")] {
        let sessions = Arc::new(AtomicU32::new(0));
        site.answer("/session", move |_| {
            page("").header("set-cookie", &format!("sid=session-{}", sessions.fetch_add(1, Ordering::SeqCst)))
        });
        site.answer("/teas", move |asked| match asked.header("cookie") {
            "sid=session-0" => Reply::redirect("/login?next=/teas"),
            _ => page(price),
        });
    }
    compare_signed_in(&scene, "/teas").exits(1).says("Forty");
}

#[test]
fn with_a_login_a_page_that_stays_behind_a_form_or_a_challenge_is_not_compared() {
    let scene = Scene::new();
    scene.serve("*", page("Teas"));
    scene.serve("/login", page(FORM));
    scene.serve("/orders", Reply::redirect("/login"));
    scene.serve("/account", page(FORM));
    scene.serve("/export", page("<h1>Verify you are human</h1>"));
    let ran = compare_signed_in(&scene, "/a\n/b\n/c\n/login\n/orders\n/account\n/export").exits(3);
    ran.says("/account: open").says("the same on 1 other page").says("/export: open").never_says("/login: open");
}

#[test]
fn with_no_login_such_pages_are_listed_and_the_base_url_must_not_be_one() {
    let scene = Scene::new();
    scene.serve("*", links(&["/teas", "/pots", "/orders"]));
    scene.serve("/login", page(&format!("{FORM}<a href=/teas>Teas</a> <a href=/pots>Pots</a>")));
    scene.serve("/orders", Reply::redirect("/login"));
    scene.compare(&QUICK).exits(0).says("pages behind a sign-in form: /orders");
    scene.serve("/", Reply::redirect("/login"));
    scene.serve("*", page("Teas"));
    scene.compare(&QUICK).exits(3).says("the base URL shows a sign-in form");
}
