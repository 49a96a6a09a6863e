//! The headless shell and a full Chrome must give one transcript.

use crate::scene::{Reply, Scene, page};

#[test]
fn notifications_popups_and_pdf_links_are_the_same() {
    let mut scene = Scene::new();
    let script = "o.textContent = `${Notification.permission}, popup ${!!open('about:blank')}`";
    scene.serve("/", page(&format!("<p id=o></p><a href=/menu.pdf>Menu</a><script>{script}</script>")));
    scene.serve("/menu.pdf", Reply::new("application/pdf", "%PDF-1.4"));
    scene.journey("open ./\nexpect text #o \"denied, popup true\"\nclick a\nexpect url **/\nexpect visible a");
    scene.run(&["run", &scene.target.url]).exits(0);
    scene.env.push(("CDP_CHROME", "chromium".into()));
    scene.run(&["run", &scene.target.url]).exits(0);
}

#[test]
fn client_hints_follow_the_user_agent() {
    let scene = Scene::new();
    scene.serve("/", page("<p>Teas</p>"));
    scene.journey("open ./\nset device \"Pixel 7\"\nopen ./\nset device \"iPhone 15\"\nopen ./");
    scene.run(&["run", &scene.target.url]).exits(0);
    let mut requests = scene.target.take_requests();
    requests.retain(|request| request.path == "/" && request.header("user-agent").contains("Mozilla"));
    let hints: Vec<_> = requests.iter().map(|request| request.header("sec-ch-ua-mobile")).collect();
    assert_eq!(hints, ["?0", "?1", ""]);
    assert_eq!(requests[1].header("sec-ch-ua-platform"), "\"Android\"");
}
