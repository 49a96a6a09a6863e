use super::*;
use crate::scene::script;

const TOGGLING: &str = "<script>addEventListener('click', ({target}) => { const id = target.dataset.uiToggle;\
    if (id) target.ariaExpanded = !document.getElementById(id).toggleAttribute('hidden') })</script>";

#[test]
fn a_dead_phone_menu_has_its_pictures_and_the_journey_that_shows_it() {
    let scene = scene_of(&format!(
        "<style>@media (min-width: 600px) {{ nav {{ display: none }} }}</style><h1>Teas</h1>\
         <nav><button aria-expanded=false {{{{data-ui-toggle|data-toggle}}}}=menu>Menu</button><p id=menu hidden>Pots</nav>{TOGGLING}"
    ));
    finds_only(&scene, &[r#"on a phone, navigation > button "Menu" no longer opens anything"#]);
    let report = scene.report();
    let found = &report.changes[0].occurrences[0];
    assert!(scene.files().iter().any(|file| file.ends_with(&report.outcomes[0].images[found.image.unwrap()].baseline)));

    scene.compare(&["--rejudge", "--record"]).exits(0);
    scene.compare(&["--no-explore"]).exits(0);
    scene.run(&["compare", &scene.baseline.url, &scene.baseline.url]).exits(1).says("1 stale rule");

    scene.journey(&format!("{}\nexpect --timeout 100 visible #menu", found.actions.join("\n")));
    scene.compare(&[]).exits(1).says("expect --timeout 100 visible #menu (on the target)");
}

#[test]
fn what_opens_by_markup_or_style_alone_is_compared_two_levels_deep() {
    let scene = scene_of(
        "<style>.sub, #drawer, .panel { display: none } li{{:hover|.open}} > .sub, #drawer:checked ~ .panel { display: block }\
         [popover] b { color: {{green|navy}} }</style><ul><li>Teas<ul class=sub><li>Sencha</ul></ul>\
         <input type=checkbox id=drawer><label for={{drawer|draw}}>Filters</label><p class=panel>By origin</p>\
         <details><summary>Delivery</summary><button popovertarget=rates>Rates</button></details><p popover id=rates><b>Free</b>",
    );
    scene.compare(&["--viewport", "1280x800"]).exits(1);
    let summaries = Vec::from_iter(scene.report().changes.into_iter().map(|change| change.summary)).join("\n");
    for expected in [
        r#"listitem "Teas" no longer opens anything"#,
        r#"label "Filters" no longer opens anything"#,
        r#"after a click on summary "Delivery", after a click on button "Rates", b: color #008000 -> #000080"#,
    ] {
        assert!(summaries.contains(expected), "no {expected:?} in:\n{summaries}");
    }
}

#[test]
fn a_shared_header_is_explored_once_and_a_page_that_wires_it_otherwise_is_found() {
    let scene = Scene::exploring();
    let counting = "<script>addEventListener('click', () => fetch('/clicked' + location.pathname))//{{1|2}}\n</script>";
    for (name, hook) in [("a", "menu"), ("b", "menu"), ("c", "{{menu|}}"), ("d", "menu")] {
        let [old, new] = versions(&format!(
            "<header><button aria-expanded=false data-ui-toggle='{hook}'>Menu</button><p id=menu hidden>Pots</header>\
             <main>Page {name}</main>{TOGGLING}{counting}"
        ));
        scene.serve_each(&format!("/{name}"), old, new);
    }
    scene.serve("*", for_phones(""));
    scene.write("pages.txt", "a\nb\nc\nd");
    scene.write("journeys.toml", "viewport = ['1280x800']");
    scene
        .compare(&["--pages", "pages.txt"])
        .exits(1)
        .says("1 unexplained change")
        .says("no longer opens anything  (/c)");
    let clicked =
        scene.target.take_requests().into_iter().filter_map(|it| Some(it.path.strip_prefix("/clicked/")?.to_owned()));
    assert_eq!(std::collections::BTreeSet::from_iter(clicked), ["a", "c"].map(String::from).into());
}

#[test]
fn nothing_that_acts_is_pressed_and_a_write_is_listed_even_where_writes_are_allowed() {
    let scene = scene_of(
        "<button onclick=fetch('/act/1')>Go</button><button aria-haspopup=dialog onclick=fetch('/act/2')>Cancel order</button>\
         <form action=/act/3><button aria-expanded=false>Next</button></form><button aria-pressed=false data-toggle=x onclick=fetch('/act/4')>Mute</button>\
         <button aria-expanded=false onclick=\"location = '/act/5'\">Away</button><button aria-expanded=false onclick=window.open('/act/6')>Help</button>\
         <button aria-expanded=false onclick=\"fetch('/seen', {method: 'POST'}).catch(() => {})\">More</button><script>{{1|2}}</script>",
    );
    scene
        .compare(&["--allow-writes", "--viewport", "1280x800"])
        .exits(0)
        .says("blocked write: POST")
        .says("\"Cancel order\"");
    let requests = scene.target.take_requests();
    assert!(requests.iter().all(|it| it.method == "GET" && !it.path.starts_with("/act")), "{requests:?}");
}

#[test]
fn a_change_inside_a_menu_is_told_once_and_one_state_does_not_reach_the_next() {
    let scene = scene_of(&format!(
        "<button aria-haspopup=dialog onclick=\"localStorage.seen = 1; offer.showModal()\">Offer</button><dialog id=offer>Half price</dialog>\
         <button aria-expanded=false data-ui-toggle=menu>Menu</button><p id=menu hidden>{{{{Pots|Cups}}}}</p>{TOGGLING}\
         <button aria-expanded=false onclick=\"stock.textContent = localStorage.seen ? 'Seen' : '{{{{Four|No}}}} left'\">Stock</button><p id=stock>"
    ));
    finds_only(
        &scene,
        &[
            r#"changed text "Pots" -> "Cups""#,
            r#"after a click on button "Stock", changed text "Four left" -> "No left""#,
        ],
    );
}

#[test]
fn a_label_whose_checkbox_has_another_id_is_found_though_nothing_else_differs() {
    let scene = scene_of(
        "<style>input, .panel { display: none } input:checked ~ .panel { display: block }</style>\
         <input type=checkbox id={{drawer|sidebar}}><div><label for=drawer>Filters</label></div><p class=panel>By origin",
    );
    scene.compare(&["--viewport", "1280x800"]).exits(1).says(r#"label "Filters" no longer opens anything"#);
}

#[test]
fn new_content_before_a_script_opens_no_menu_and_a_script_that_moved_does() {
    let button = "<button aria-expanded=false onclick='menu.hidden ^= 1'>Shop</button>";
    let (panel, script) = ("<p hidden>Teas</p>", "<script id=menus>const menu = document.querySelector('p')</script>");
    let scene = scene_of(&format!("{button}{panel}<p>Assam</p>{}{script}", "{{|<p>Keemun</p>}}"));
    finds_only(&scene, &["Keemun"]);
    assert_eq!(scene.report().outcomes[0].compared.states, 1, "only the phone");

    let script = script.replace(" id=menus", "");
    scene.serve_each(
        "/",
        for_phones(&[button, panel, &script].concat()),
        for_phones(&[button, &script, panel].concat()),
    );
    scene.compare(&[]).exits(1).says(r#"button "Shop" no longer opens anything"#);
}

#[test]
fn a_page_whose_scripts_changed_places_does_not_take_the_answer_of_another() {
    let scene = Scene::exploring();
    scene.serve("/find.js", script("const menu = document.querySelector('p')"));
    scene.serve("/one.js", script("toggle = () => {}"));
    scene.serve("/two.js", script("toggle = () => menu.hidden ^= 1"));
    let [find, one, two] = ["find", "one", "two"].map(|name| format!("<script src=/{name}.js></script>"));
    let serve = |path: &str, rest: String| {
        let [old, new] = versions(&format!("<button aria-expanded=false onclick='toggle()'>Shop</button>{rest}"));
        scene.serve_each(path, old, new);
    };
    let (panel, token) = ("<p hidden>Teas</p>", "<script>token = '{{a1b2c3d4e5|f6a7b8c9d0}}'</script>");
    serve("/", format!("{panel}{find}{one}{two}{token}"));
    serve("/moved", format!("{{{{{panel}{find}|{find}{panel}}}}}{one}{two}{token}"));
    serve("/swapped", format!("{panel}{find}{{{{{one}{two}|{two}{one}}}}}"));
    scene.write("pages.txt", "/\n/moved\n/swapped");
    let ran = scene.compare(&["--pages", "pages.txt", "--viewport", "1280x800"]).exits(1);
    ran.says("FAIL  /moved").says("FAIL  /swapped").says("2 failed, 1 passed").says("no longer opens anything");
}

#[test]
fn a_button_may_be_known_only_by_its_name_or_its_icon() {
    let scene = scene_of(
        "<button id=a aria-label='open drawer'>+</button> <button id=b aria-label=More><i class=fa-bars></i></button>\
         <script>a.onclick = b.onclick = () => {{document.body.append('Oolong')|0}}</script>",
    );
    let ran = scene.compare(&["--viewport", "1280x800"]).exits(1);
    ran.says(r#"button "open drawer" no longer opens"#).says(r#"button "More" no longer opens"#);
}

#[test]
fn an_accordion_is_tried_without_a_load_for_each_part_and_its_one_broken_part_is_found() {
    let part = |name: &str| format!("<button aria-expanded=false>{name}</button><p hidden>About {name}</p>");
    let parts =
        ["Assam", "Ceylon", "Keemun", "Matcha", "Oolong", "Sencha"].map(part).concat().replacen(" hidden", "", 1);
    let html = |broken: &str| {
        format!(
            "<nav>{parts}</nav><script>onclick = ({{ target }}) => {{ const panel = target.nextSibling;\
             if (target.innerText == '{broken}') return;\
             for (const p of document.querySelectorAll('p')) p.hidden = p != panel || !p.hidden }}</script>"
        )
    };
    let scene = Scene::exploring();
    scene.serve_each("/", for_phones(&html("")), for_phones(&html("Coffee")));
    scene.compare(&[]).exits(0);
    // At rest, on a phone, for the accordion in each of those, and for hover and focus.
    assert_eq!(scene.target.take_requests().iter().filter(|request| request.path == "/").count(), 5);
    scene.target.serve("/", for_phones(&html("Oolong")));
    finds_only(&scene, &[r#"button "Oolong" no longer opens anything"#]);
}

#[test]
fn a_menu_under_a_banner_is_found_although_an_earlier_control_takes_the_banner_away() {
    let scene = scene_of(
        "<style>#banner { position: fixed; inset: 100px 0 auto; height: 200px; z-index: {{1|3}} }\
         #menu { position: absolute; top: 150px; z-index: 2 }</style>\
         <nav><button aria-expanded=false onclick='choices.hidden ^= 1; banner.hidden = true'>Cookies</button>\
         <button aria-expanded=false onclick='menu.hidden ^= 1'>Shop</button>\
         <p id=choices hidden>None are set</p><a id=menu href=#teas hidden>Teas</a></nav><div id=banner></div>",
    );
    scene.compare(&[]).exits(1).says(r#"after a click on button "Shop""#).says("div#banner");
}
