use serde_json::json;

use super::client::Agent;
use crate::scene::{Scene, page};

#[tokio::test]
async fn no_argument_loosens_the_guard_or_the_allow_list() {
    let scene = Scene::new();
    let body = format!("<img src={}/a.png><input type=file><form method=post><button>Buy</button>", scene.third.url);
    scene.serve("*", page(&body));
    scene.write("journeys/.env", "hidden");
    scene.write("journeys/note.txt", "plain");
    scene.write("../outside/index.html", "outside");
    let agent = Agent::start(&scene, &["--allow", "127.0.0.1"]).await;
    agent.call("open_site", json!({"site": scene.third.url})).await.fails("not on the allow list");
    agent.call("compare", json!({"baseline": scene.baseline.url, "target": scene.third.url})).await.fails("allow list");
    for folder in ["../outside", ".git"] {
        agent.call("open_site", json!({ "site": folder })).await.fails("hidden, or outside the project");
    }

    agent.call("open_site", json!({"site": scene.target.url})).await.works();
    for commands in ["allow 127.0.0.2\nreload", "# @mutates\nreload", "# @before setup.sh\nreload"] {
        agent.run(commands).await.fails("only steps can run here");
    }
    agent.run("fill input $env:HOME").await.fails("$env:HOME is not among the secrets");
    agent.run("upload input ../../outside/index.html").await.fails("stays within");
    agent.run("upload input .env").await.fails("hidden or a link");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(scene.root.join("../outside"), scene.root.join("journeys/link")).unwrap();
        agent.run("upload input link/index.html").await.fails("hidden or a link");
    }
    agent.run("upload input note.txt\nget value input").await.works().says("fakepath");
    agent.call("save_journey", json!({"name": "shop/upload"})).await.fails("would not find note.txt");
    agent.run("click button").await.fails("Blocked POST");
    agent.run(&format!("open {}", scene.third.url)).await.fails("left the site");

    assert_eq!(agent.hang_up().await, Some(0));
    assert_eq!(scene.target.take_writes(), [""; 0]);
    assert!(scene.third.take_requests().is_empty());
    assert!(scene.report().not_covered.iter().any(|gap| gap.note.detail == "127.0.0.2"));
}

#[tokio::test]
async fn only_the_secrets_of_the_brief_are_typed_only_on_its_site_and_never_shown() {
    let mut scene = Scene::new();
    scene.env = vec![("VOUCHER", "kettle-4711".into()), ("OTHER", "teapot-0815".into())];
    scene.serve("*", page("<p>Yours is kettle-4711</p><input>"));
    let site = &scene.target.url;
    scene.write("brief.toml", format!("goal = 'Redeem'\ncriteria = ['Works']\nsite = '{site}'\nsecrets = ['VOUCHER']"));
    let agent = Agent::start(&scene, &["--brief", "brief.toml"]).await;
    agent.call("open_site", json!({"site": scene.baseline.url})).await.fails("this server has secrets");
    agent.call("open_site", json!({})).await.works().says("Yours is $env:VOUCHER");
    for commands in ["fill input $env:OTHER", r#"fill input "$e"nv:OTHER"#, "expect text p $env:VOUCHER_2"] {
        agent.run(commands).await.fails("not among the secrets");
    }
    agent.run("fill input $env:VOUCHER\nget value input").await.works().never_says("kettle");
    agent.run("expect --timeout 50 value input tea").await.fails(r#"found "$env:VOUCHER""#);
    agent.call("save_journey", json!({"name": "redeem"})).await.works();
    agent.hang_up().await;
    assert!(scene.baseline.take_requests().is_empty());
    for file in scene.files() {
        assert!(!String::from_utf8_lossy(&std::fs::read(scene.root.join(&file)).unwrap()).contains("kettle"), "{file}");
    }
}

#[tokio::test]
async fn the_secrets_of_the_project_go_to_no_site_that_the_agent_chose() {
    let mut scene = Scene::new();
    scene.env = vec![("TOKEN", "kettle-4711".into())];
    scene.write("journeys.toml", format!("[sites.prod]\nurl = '{}'", scene.baseline.url));
    scene.write("journeys/compare/api.http", "GET /\nAuthorization: Bearer {{$processEnv TOKEN}}");
    scene.journey("open /\nfill input $env:TOKEN");
    scene.serve("/", page("<input oninput='fetch(`/?${value}`)'>"));
    let agent = Agent::start(&scene, &[]).await;
    agent.call("compare", json!({"target": scene.target.url})).await.says("no secret goes to");
    agent.hang_up().await;
    assert!(format!("{:?}", scene.baseline.take_requests()).contains("kettle"));
    assert!(!format!("{:?}", scene.target.take_requests()).contains("kettle"));
}
