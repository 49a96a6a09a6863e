use super::{each_fails, passes};
use crate::scene::{Scene, json, page};

fn shop() -> Scene {
    let scene = Scene::new();
    scene.target.serve(
        "/",
        page(
            r#"<h1 class="big green" data-kind=Tea> Green
          <span hidden>loose </span>tea </h1><p id=unseen hidden>x</p><p id=blank> </p>
        <input id=on type=checkbox checked><input id=off type=checkbox><input id=name value="Ann " autofocus>
        <fieldset disabled><input id=locked></fieldset><input id=fixed readonly><a id=again href=/>Again</a>
        <script>fetch('/api/teas'); fetch('/api/gone')</script>"#,
        ),
    );
    scene.target.serve("/api/teas", json("[]"));
    scene
}

/// A matcher that holds and what `--not` then says; one that does not hold and what it says.
const MATCHERS: [[&str; 4]; 19] = [
    ["visible h1", "it is visible", "visible #unseen", "it is not visible"],
    ["hidden #none", "nothing matches", "hidden h1", "it is not hidden"],
    ["attached #unseen", "it is attached", "attached #none", "nothing matches"],
    ["checked #on", "it is checked", "checked #off", "it is not checked"],
    ["unchecked #off", "it is unchecked", "unchecked #on", "it is not unchecked"],
    ["enabled #name", "it is enabled", "enabled #locked", "it is not enabled"],
    ["disabled #locked", "it is disabled", "disabled #name", "it is not disabled"],
    ["focused #name", "it is focused", "focused #on", "it is not focused"],
    ["editable #name", "it is editable", "editable #fixed", "it is not editable"],
    ["empty #blank", "it is empty", "empty #name", "it is not empty"],
    ["text h1 \"Green loose tea\"", "found \"Green loose tea\"", "text h1 Green", "found \"Green loose tea\""],
    ["value #name \"Ann \"", "found \"Ann \"", "value #name Ann", "found \"Ann \""],
    ["attr h1 data-kind", "it has a data-kind attribute", "attr h1 lang", "it has no lang attribute"],
    ["class h1 \"big green\"", "found \"big green\"", "class h1 gree --contains", "found \"big green\""],
    ["count input 5", "found 5 elements", "count h1 0", "found 1 element"],
    ["title Shop", "found \"Shop\"", "title shop", "found \"Shop\""],
    ["url http://*/", "found \"http://127.0.0.1:", "url /", "found \"http://127.0.0.1:"],
    ["request **/teas", "/api/teas (Fetch) 200", "request **/teas --failed", "the nearest is GET"],
    ["same-document", "no new document", "request **/never", "no such request"],
];

#[test]
fn each_matcher_passes_when_it_holds_and_with_not_when_it_does_not() {
    let steps = MATCHERS.map(|[holds, _, does_not, _]| format!("expect {holds}\nexpect --not {does_not}\n")).concat();
    passes(
        &shop(),
        &format!(
            r#"open /
        {steps}
        expect text h1 "Green tea" --inner-text
        expect text h1 "LOOSE TEA" --contains --ignore-case
        expect text h1 --regex "^ Green\n\s+loose(?= tea)"
        expect value #name nn --contains
        expect attr h1 data-kind tea --ignore-case
        expect --not attr h1 data-kind tea
        expect class h1 "green big" --contains
        expect title --regex ^Sh
        expect url --contains 127.0.0.1
        expect url HTTP://** --ignore-case
        expect request **/gone --failed --status 4xx --method get --type xhr,fetch
        network requests --clear
        expect --not request **/gone
        click #again
        expect --not same-document"#
        ),
    );
}

#[test]
fn each_matcher_fails_with_what_it_saw() {
    let both = MATCHERS.iter().flat_map(|[holds, denied, does_not, seen]| {
        [(format!("expect --not --timeout 1 {holds}"), *denied), (format!("expect --timeout 1 {does_not}"), *seen)]
    });
    let without_element = ["text #none x", "checked #none", "attr #none id"]
        .map(|matcher| (format!("expect --not --timeout 1 {matcher}"), "nothing matches"));
    let cases: Vec<(String, &str)> = both.chain(without_element).collect();
    each_fails(&shop(), &cases.iter().map(|(step, message)| (step.as_str(), *message)).collect::<Vec<_>>());
}

#[test]
fn a_request_is_judged_by_its_body_and_size() {
    let scene = Scene::new();
    scene
        .target
        .serve("/", page("<script>fetch('/order', { method: 'POST', body: 'thé=' + 'x'.repeat(2043) })</script>"));
    scene.target.serve("/order", json("{}"));
    scene.write(
        "journeys/order.journey",
        r#"open /
        expect request **/order --method post --body-contains thé= --larger-than 1.5KB
        expect request **/order --body-regex "x{2043}$"
        expect --not request **/order --larger-than 2kb
        expect --not request **/order --body-contains coffee"#,
    );
    scene.run(&["run", &scene.target.url, "--writable", "**/order"]).exits(0);
}
