use serde_json::json;

use super::client::Agent;
use crate::scene::{Scene, page};

#[tokio::test]
async fn an_agent_explores_the_shop_saves_a_journey_then_compares_records_and_confirms() {
    let scene = Scene::new();
    let shop = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shop");
    let site = |name: &str| format!("[sites.{name}]\npath = '{}'\n", shop.join(name).display());
    scene.write("journeys.toml", site("prod") + &site("edge"));
    let agent = Agent::start(&scene, &[]).await;
    let mut tools: Vec<_> = agent.client.list_all_tools().await.unwrap().into_iter().map(|it| it.name).collect();
    tools.sort();
    assert_eq!(tools, ["compare", "open_site", "record_rules", "run_commands", "save_journey"]);

    agent.run("get title").await.fails("call open_site");
    agent.call("open_site", json!({"site": "edge"})).await.works().says(r#"link "Gifts""#);
    agent.run("clik a").await.fails("commands:1: unknown command");
    agent.run("expect --timeout 50 visible #nothing\nget title").await.fails("Line 2 and those after it did not run");
    agent.run("find role link click --name Teas --exact\nexpect url **/teas.html").await.works();
    let shot = agent.run("screenshot teas.png").await.works();
    let image = shot.result.content.iter().find_map(|block| block.as_image()).unwrap();
    assert!(image.mime_type == "image/png" && image.data.starts_with("iVBORw0KGgo"));
    agent.call("save_journey", json!({"name": "compare/teas", "leave_out": [shot.id()]})).await.works();
    assert_eq!(
        scene.read("journeys/compare/teas.journey"),
        "open ./\nsnapshot -c\nfind role link click --name Teas --exact\nexpect url **/teas.html\n"
    );
    scene.run(&["run", "edge"]).exits(0).says("1 passed");

    agent.call("record_rules", json!({})).await.fails("call compare");
    agent.call("compare", json!({})).await.works().says("Failed: ").says(r#"added link "Gifts""#);
    agent.call("record_rules", json!({})).await.works().says("in rules/compare/teas.differences");
    agent.call("compare", json!({})).await.works().says("Passed: ").never_says("unexplained");
    assert_eq!(agent.hang_up().await, Some(0));
    assert_eq!(scene.report().command, "mcp");
    assert!(scene.read("rules/compare/teas.differences").contains("Gifts"));
}

#[tokio::test]
async fn a_saved_journey_is_portable_and_replaces_nothing_unasked() {
    let scene = Scene::new();
    scene.serve("*", page("<h1>Teas</h1>"));
    let config = format!("[sites.staff]\nurl = '{}'\nlogin = 'journeys/login.journey'\n", scene.baseline.url);
    scene.write("journeys.toml", config);
    scene.write("journeys/mine.journey", "open ./\n");
    let agent = Agent::start(&scene, &[]).await;
    agent.call("save_journey", json!({"name": "early"})).await.fails("nothing to save");
    let address = format!("{}/teas?kind=green", scene.target.url);
    agent.call("open_site", json!({"site": scene.target.url, "page": address})).await.works();

    for name in ["../outside", "/tmp/outside", ".git/hook", "a//b", ""] {
        agent.call("save_journey", json!({ "name": name })).await.fails("a name is made of");
    }
    agent.call("save_journey", json!({"name": "mine", "replace": true})).await.fails("exists");
    agent.call("save_journey", json!({"name": "login"})).await.fails("login journey");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(scene.root.parent().unwrap(), scene.root.join("journeys/link")).unwrap();
        agent.call("save_journey", json!({"name": "link/outside"})).await.fails("through a link");
    }
    agent.call("save_journey", json!({"name": "teas"})).await.works().says("no `expect`");
    agent.run("expect text h1 Teas").await.works();
    agent.call("save_journey", json!({"name": "teas"})).await.fails("pass replace");
    agent.call("save_journey", json!({"name": "teas", "replace": true})).await.works();
    agent.hang_up().await;
    assert_eq!(scene.read("journeys/teas.journey"), "open ./teas?kind=green\nsnapshot -c\nexpect text h1 Teas\n");
    assert_eq!(scene.read("journeys/mine.journey"), "open ./\n");
}

#[tokio::test]
async fn page_text_is_bounded_and_cannot_close_its_fence() {
    let scene = Scene::new();
    scene.serve("*", page(&format!("<input><pre>{}</pre>", "tea ".repeat(20_000))));
    let agent = Agent::start(&scene, &[]).await;
    let opened = agent.call("open_site", json!({"site": scene.target.url})).await.works().says("characters were cut");
    assert!(opened.text.len() < 42_000);

    let closing_tag = opened.text.lines().find(|line| line.starts_with("</untrusted-")).unwrap();
    let echoed = agent.run(&format!("fill input {closing_tag}\nget value input")).await.works();
    let [opening, text, closing] = echoed.text.lines().skip(2).collect::<Vec<_>>()[..] else {
        panic!("{}", echoed.text)
    };
    assert_eq!((text, &*closing.replace('/', "")), (closing_tag, opening));
    assert_ne!(closing, closing_tag);
    agent.hang_up().await;
}
