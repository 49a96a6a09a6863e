//! A page is read once its slow work is done, whatever failed to settle before.

use crate::scene::{Reply, Scene, json, page, script};

#[test]
fn a_request_that_never_ends_does_not_cut_short_the_wait_for_the_next_page() {
    let scene = Scene::new();
    scene.serve("/", page("<img alt=Tracker src=/never.png>"));
    scene.serve("/never.png", json("").after(60_000));
    // A sound holds back the load event, but as a stream it is not waited for as a request.
    scene.serve("/jingle.mp3", Reply::new("audio/mpeg", "ID3 rest").pausing_before("rest"));
    let priced = |price: u32| {
        page(&format!(
            "<audio preload=auto src=/jingle.mp3></audio><p id=cost></p><script>onload = () => cost.textContent = {price}</script>"
        ))
    };
    scene.serve_each("/next", priced(4), priced(40));
    scene.journey("open /\nopen /next\nsnapshot");
    scene.compare(&[]).exits(1).says(r#""4" -> "40""#);
}

#[test]
fn a_page_that_polls_without_a_pause_is_still_waited_for_after_a_click() {
    let scene = Scene::new();
    let code = "(async () => { for (;;) await (await fetch('/poll')).text() })();\
                ask.onclick = () => setTimeout(async () => cost.textContent = await (await fetch('/price')).text(), 400)";
    scene.serve("/", page(&format!("<button id=ask>Ask</button><p id=cost></p><script>{code}</script>")));
    scene.serve("/poll", json("0").after(100));
    scene.serve_each("/price", json("4").after(2500), json("40").after(2500));
    scene.journey("open /\nclick #ask\nsnapshot");
    scene.rules("changed StaticText \"4\" -> \"40\"");
    scene.compare(&[]).exits(0);
}

#[test]
fn a_worker_that_is_slow_to_start_or_to_answer_is_waited_for() {
    let crunch = "for (const end = Date.now() + 3500; Date.now() < end;);";
    for slow in [
        script("postMessage('Ready')").after(3500),
        script(&format!("onmessage = () => {{ {crunch} postMessage('Ready') }}")),
        script(&format!("onmessage = () => {{ postMessage('Working'); {crunch} postMessage('Ready') }}")),
    ] {
        let scene = Scene::new();
        let code = "const worker = new Worker('/search.js'); worker.postMessage('index');\
                    worker.onmessage = ({data}) => state.textContent = data";
        scene.serve("/", page(&format!("<p id=state>Starting</p><script>{code}</script>")));
        scene.serve_each("/search.js", script("postMessage('Ready')"), slow);
        scene.journey("open /\nsnapshot");
        scene.compare(&[]).exits(0).never_says("noise");
    }
}
