//! Pages that are equal on both sites because neither shows them.

use crate::scene::{Ran, Scene, page};

fn compare_pages(bodies: [&str; 3]) -> Ran {
    let scene = Scene::new();
    for (path, body) in ["/orders", "/basket", "/help"].into_iter().zip(bodies) {
        scene.serve(path, page(body));
    }
    scene.write("pages.txt", "/orders\n/basket\n/help");
    scene.compare(&["--pages", "pages.txt"])
}

#[test]
fn an_app_that_starts_on_neither_site_is_not_compared() {
    let shell = "<div id=root></div><script src=/app.js></script>";
    compare_pages([shell; 3]).exits(3).says("every page is blank on both sites");
    let wordless = "<div style='height:9px;background:red'></div>";
    compare_pages([shell, wordless, wordless]).exits(0).says("/orders is blank").never_says("/help is blank");
}

#[test]
fn a_login_form_in_place_of_the_pages_is_not_compared() {
    let form = "<input type=password aria-label=Kennwort>";
    let returning_to = |path| format!("{form}<a href='/reset?next={path}'>Reset</a>");
    compare_pages([&returning_to("orders"), &returning_to("basket"), "Help"]).exits(3).says("the same login form");
    compare_pages([&format!("{form}Orders"), &format!("{form}Basket"), form]).exits(0);
}

#[test]
fn data_that_fails_on_both_sites_is_listed() {
    let scene = Scene::new();
    scene.serve("/", page("Orders<script>fetch('/api/orders?page=1')</script>"));
    scene.serve("/api/orders", page("").status(503));
    scene.compare(&[]).exits(0).says("what {origin}/api/orders would have shown; it fails on both sites");
}

#[test]
fn one_page_under_every_address_is_listed() {
    compare_pages(["Back soon"; 3]).exits(0).says("the one page that all 3 addresses show");
    compare_pages(["Back soon", "Back soon", "Help"]).exits(0).never_says("the one page");
}
